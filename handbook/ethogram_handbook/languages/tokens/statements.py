"""A file as statements in any grammar, each with its own words and the statements inside it.

Comments, docstrings, punctuation that a formatter may change, visibility and plain types are no words.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from ethogram_handbook.languages.tokens import syntax
from ethogram_handbook.languages.tokens.syntax import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_LISTS = (
    "block",
    "body",
    "statements",
    "compound_statement",
    "body_statement",
    "statement_list",
    "declaration_list",
    "variant_list",
    "spec_list",
)
_RULES = ("decorator", "attribute_item", "inner_attribute_item")
_IMPORTS = ("import", "future_import", "use_declaration", "using_directive", "extern_crate", "package_")
_TYPE_NODES = """type type_annotation type_arguments type_parameters type_parameter type_parameter_list where_clause
    interface_declaration type_alias_declaration type_alias_statement type_item implements_clause function_signature
    method_signature type_predicate_annotation"""
_TYPED_NODES = """parameter parameter_declaration field_declaration let_declaration const_item static_item function_item
    function_declaration method_declaration func_literal closure_expression"""
_TYPES, _TYPED = frozenset(_TYPE_NODES.split()), frozenset(_TYPED_NODES.split())
_UNSAID = frozenset(
    {
        "(",
        ")",
        ",",
        "->",
        "pass",
        "export",
        "readonly",
        "visibility_modifier",
        "accessibility_modifier",
        "mutable_specifier",
    }
)
_LITERALS = ("string", "_literal", "string_fragment", "escape_sequence", "integer", "float", "number", "jsx_text")
_PARAMETERS = ("formal_parameters", "lambda_parameters", "closure_parameters", "parameter_list")


class Word(NamedTuple):
    text: str
    line: int
    role: Literal["name", "literal", "sign"]
    place: int = 0
    """Which parameter it is in. A sign has 1 if it follows what it acts on, and a literal if it is bytes or a float."""


class Statement(NamedTuple):
    node: "Node"
    subject: "Node"
    """What a decorator or an attribute stands before. Any other statement is its own."""
    start: int
    """The first line of the comments and attributes before its subject."""
    is_rule: bool = False
    """A decorator, an attribute, a tag, a directive, or an annotation with a call or a `Literal` in it."""

    @property
    def is_import(self) -> bool:
        """One that gives names. `import "x"`, `import _ "x"` and `import a.b` may be there only to be run."""
        node = self.node
        if node.type == "export_statement":
            return any(child.type in ("export_clause", "*") for child in node.children)
        if node.type == "mod_item":
            return node.child_by_field_name("body") is None
        parts = [child.type for child in node.named_children]
        is_package = node.type == "import_statement" and parts == ["dotted_name"] and node.children[1].child_count > 1
        is_run = is_package or parts == ["string"] or "blank_identifier" in parts
        return node.type.startswith(_IMPORTS) and not is_run

    @property
    def is_definition(self) -> bool:
        node = self.node.child_by_field_name("declaration") or self.node
        has_body = "expression" not in node.type and all(map(node.child_by_field_name, ("name", "body")))
        return has_body or node.type == "macro_definition"

    @property
    def subject_name(self) -> str:
        name = self.subject.child_by_field_name("name") if self.subject != self.node else None
        return syntax.text_of(name) if name else ""


def statements_of(file: Source) -> list[Statement]:
    tree = syntax.tree_of(file)
    return list(_listed(tree.root_node)) if tree else []


def _listed(holder: "Node") -> Iterator[Statement]:
    waiting: list[Node] = []
    for outer in holder.named_children:
        for node in outer.named_children if outer.type in ("decorated_definition", "statement_list") else [outer]:
            if node.type in _RULES[:2] or ("comment" in node.type and not _is_directive(node)):
                waiting.append(node)
                continue
            start = (waiting[0] if waiting else node).start_point.row + 1
            yield from (Statement(rule, node, start, is_rule=True) for rule in waiting if rule.type in _RULES)
            waiting = []
            if not _is_docstring(node) or _is_handed_over(holder.parent):
                yield Statement(node, node, start, node.type in _RULES or _is_directive(node))


def _is_directive(node: "Node") -> bool:
    return node.type == "comment" and (node.text or b"").startswith(b"//go:")


def _is_docstring(node: "Node") -> bool:
    inner = node.children[0] if node.type == "expression_statement" and node.child_count == 1 else node
    return inner.type == "ellipsis" or (inner.type == "string" and inner.children[0].type == "string_start")


def _is_handed_over(function: "Node | None") -> bool:
    """Whether a decorator takes a function, and may show its docstring to a model or a user, as a tool's does."""
    decorated = function.parent if function and function.type == "function_definition" else None
    decorators = decorated.children[:-1] if decorated and decorated.type == "decorated_definition" else []
    return any(not syntax.text_of(one).endswith(("property", "method", "setter")) for one in decorators)


def taken_apart(statement: Statement) -> tuple[list[Word], list[Statement]]:
    """Its own words, and the statements inside it."""
    words: list[Word] = []
    inner: list[Statement] = []
    pending = [(statement.node, 0)]
    while pending:
        node, place = pending.pop()
        if node != statement.node and not statement.is_rule and _is_rule(node):
            inner.append(Statement(node, node, node.start_point.row + 1, is_rule=True))
        elif node.type in _TYPES and node.is_named and not statement.is_rule:
            continue
        elif node.is_named and node.type.endswith(_LISTS) and node.child_count:
            inner += _listed(node)
        elif (text := syntax.leaf_text(node)) is not None:
            words += [_word(node, text, place)] if text.strip() else []
        else:
            children = _said(node)
            places = range(len(children)) if node.type in _PARAMETERS else [place] * len(children)
            pending += reversed(list(zip(children, places, strict=True)))
    return words, inner


def _is_rule(node: "Node") -> bool:
    if node.type == "type":
        return node.is_named and (b"Literal[" in (node.text or b"") or _has_call(node))
    is_tag = node.type.endswith("string_literal") and node.parent and node.parent.type == "field_declaration"
    return node.type in _RULES or bool(is_tag)


def _has_call(node: "Node") -> bool:
    return node.type == "call" or any(map(_has_call, node.named_children))


def _said(node: "Node") -> list["Node"]:
    """A parameter's default is left out too, as it is an assignment of its own."""
    if node.type == "token_tree":
        return [child for child in node.children if "comment" not in child.type and child.type != ","]
    fields = ["value"] if node.type.endswith("_parameter") else []
    if node.type in _TYPED and not _is_receiver(node):
        fields += ("type", "return_type", "result")
    unsaid = [node.child_by_field_name(field) for field in fields]
    children = syntax.kept_children(node)
    if node.type in ("as_expression", "satisfies_expression", "non_null_expression"):
        return children[:1]
    signs = (":", "=", "?") if fields else ()
    return [one for one in children if one.type not in _UNSAID and one.type not in signs and one not in unsaid]


def _is_receiver(parameter: "Node") -> bool:
    """Its type says whether the method is given a copy."""
    method = parameter.parent.parent if parameter.type == "parameter_declaration" and parameter.parent else None
    return method is not None and method.child_by_field_name("receiver") == parameter.parent


def _word(node: "Node", text: str, place: int) -> Word:
    line = node.start_point.row + 1
    is_key = node.type == "property_identifier" and node.parent is not None and node.parent.type == "pair"
    if is_key or (node.is_named and node.type.endswith(_LITERALS)):
        is_special = node.type.startswith("float") or text.startswith(('b"', 'br"'))
        return Word(text, line, "literal", int(is_special))
    if node.is_named:
        return Word(text, line, "name", place)
    return Word(text, line, "sign", int(text in ("++", "--") and node.prev_sibling is not None))


def managed_blocks(file: Source, start: int, end: int) -> Iterator[tuple[range, range]]:
    """The lines of the head, and of the body, of each `with` or bare block that starts on these lines."""
    for line, code in enumerate(file.lines[start - 1 : end], start):
        words = code.lstrip()
        is_head = words == "{" or words.startswith(("with ", "async with ", "unsafe {"))
        if is_head and (block := _block_at(file, line, len(code) - len(words))):
            yield block


def _block_at(file: Source, line: int, column: int) -> tuple[range, range] | None:
    tree = syntax.tree_of(file)
    first = tree.root_node.descendant_for_point_range((line - 1, column), (line - 1, column + 1)) if tree else None
    node = first.parent if first else None
    if node and node.type == "with_statement" and (body := node.child_by_field_name("body")):
        start, end = syntax.lines_of(body)
        return range(line, start), range(start, end + 1)
    if node and node.type.endswith("block") and node.parent and "statement" in node.parent.type:
        return range(line, line + 1), range(line + 1, syntax.lines_of(node)[1])
    return None
