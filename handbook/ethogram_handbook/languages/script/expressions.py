"""Lowers the expressions of JavaScript and TypeScript, other than calls and functions."""

from collections.abc import Iterator, Sequence
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations, narrowing
from ethogram_handbook.languages.emitter.core import only
from ethogram_handbook.languages.script.types import Script, nameless_scope, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.trees import (
    NO_USE,
    Attribute,
    Binary,
    Choice,
    Constant,
    Entry,
    Expression,
    Items,
    Name,
    Record,
    Template,
    Unary,
    parts,
)
from ethogram_handbook.model.uses import UseKind

FUNCTIONS: Final = frozenset({"arrow_function", "function_expression", "generator_function"})
OWN_EXPORTS: Final = Chain(Root.MODULE)
_DEEPEST_FIELD = 6


# Names


def _this(out: Script, node: Node) -> Expression:
    tree = out.name("this", row(node))
    return tree if out.is_local(tree) else out.typed(tree, UNKNOWN_CHAIN)


def _super(out: Script, node: Node) -> Expression:
    return out.typed(Name("super", row(node), out.module), Chain(Root.SUPER, out.klass) if out.klass else UNKNOWN_CHAIN)


def member(out: Script, node: Node, kind: UseKind = UseKind.READ) -> Expression:
    """`kind` is for a variable of the environment, as in `process.env.NAME`."""
    holder, last = out.path(node.child_by_field_name("object")), node.child_by_field_name("property") or node
    name, is_optional = out.text(last), out.source.startswith(b"?.", last.start_byte - 2)
    holder = narrowing.receiver(out, holder) if out.narrowed else holder
    tree = Attribute(holder, name, last_row(node), joint="?." if is_optional else ".")
    if type(holder) is Attribute and code.is_environment(out, holder) and name not in out.conventions.keyed_methods:
        tree.use = code.keyed(out, kind, Constant(name, tree.line), None, "env")
        out.typed(tree, OPAQUE_CHAIN)
    elif name == "exports" and holder == Name("module") and not out.is_local(holder):
        out.typed(tree, OWN_EXPORTS)
    return tree


def subscript(out: Script, node: Node, kind: UseKind = UseKind.READ) -> Expression:
    holder = out.value(field(node, "object"))
    tree = code.index(out, holder, out.value(field(node, "index")), last_row(node), kind)
    return out.typed(tree, OPAQUE_CHAIN) if code.is_environment(out, holder) else tree


# Literals


def _template(out: Script, node: Node) -> Expression:
    holes = [part for part in node.named_children if part.type == "template_substitution"]
    if not holes:
        return common.string(out, node)
    code.named_in(out, out.text(node)[1:-1], rows(node))
    pieces: list[str | Expression] = []
    start = node.start_byte + 1
    for hole in (*holes, None):
        text = out.source[start : hole.start_byte if hole else node.end_byte - 1].decode(errors="replace")
        pieces += [common.unescaped(text)] if text else []
        if hole:
            pieces.append(out.value(first_part(hole)))
            start = hole.end_byte
    return Template(tuple(pieces), row(node))


def _array(out: Script, node: Node) -> Expression:
    return code.items(out, "list", [out.value(item) for item in parts_of(node)], rows(node))


def _object(out: Script, node: Node) -> Expression:
    tree = Record(tuple(entry(out, one) for one in parts_of(node)), *rows(node))
    if not out.in_function:
        _keys(out, tree)
    return tree


def entry(out: Script, node: Node) -> Entry:
    key, line = node.child_by_field_name("key") or node.child_by_field_name("name") or node, row(node)
    if node.type == "spread_element":
        return Entry("", Unary("**", out.value(first_part(node)), line), line)
    value = out.value(field(node, "value") or node)
    if key.type.endswith("property_identifier"):
        return code.entry(out, out.text(key), value, line)
    if key.type == "string":
        return code.keyed_entry(out, out.value(key), value)
    return Entry("", value, line, key=out.value(key))


def _keys(out: Script, tree: Record) -> None:
    if len(tree.entries) > 1 and id(tree) not in out.unnamed:
        enumerations.collection(out, "keys", tree, enumerations.keys_of(out, tree.entries), (tree.line, tree.end))


def _options(tree: Expression | None) -> Iterator[Expression]:
    if type(tree) is Choice or (type(tree) is Binary and tree.operator in ("or", "??")):
        for option in parts(tree)[type(tree) is Choice :]:
            yield from _options(option)
    elif tree:
        yield tree


def kept(out: Script, tree: Expression | None, expected: Sequence[Chain] = ()) -> list[Chain]:
    """What a value may be, that is assigned or returned.

    The keys of such an object may be a table of a set, and calls go through it when it holds functions by name.
    """
    fills(out, tree, expected)
    for option in _options(tree):
        if type(option) is Record and option.of_type is None:
            _keys(out, option)
            if aliases := [one for one in option.entries if is_alias(out, one)]:
                scope = nameless_scope(out)
                for alias in aliases:
                    out.bind(scope, alias.name or out.facts.render(alias.key), [out.chain(alias.value)])
                out.typed(option, Chain(Root.CLASS, scope, (Op.INSTANCE,)))
    return out.values(tree)


def is_alias(out: Script, one: Entry) -> bool:
    """Whether its value is the name of something that is defined elsewhere, and may be a function."""
    return type(one.value) is Name and not out.is_local(one.value) and not one.value.name.isupper()


def fills(out: Script, tree: Expression | None, expected: Sequence[Chain]) -> None:
    """Each entry of an object writes that field of the types that the object is expected to have."""
    for option in _options(tree) if expected else ():
        if type(option) is Items:
            for item in option.items:
                fills(out, item, [type_.then(Op.EACH) for type_ in expected])
        elif type(option) is Record and option.of_type is None:
            holders = [type_ for type_ in expected[:2] if _may_have_fields(type_)]
            for one in option.entries if holders else ():
                if one.use == NO_USE and one.name.replace("$", "_").isidentifier():
                    writes = [out.use(UseKind.WRITE, one.line, each.then(Op.EXPECTED, one.name)) for each in holders]
                    one.use = writes[0]
                    fills(out, one.value, [holder.then(one.name) for holder in holders])


def _may_have_fields(type_: Chain) -> bool:
    return len(type_.steps) <= _DEEPEST_FIELD and (bool(type_.steps) or type_.root is Root.SELF)


# Operators


def _cast(out: Script, node: Node) -> Expression:
    first, second, *_ = [*parts_of(node), None, None]
    value, type_ = (second, first_part(first)) if node.type == "type_assertion" else (first, second)
    expected, tree = types(out, type_), out.value(value)
    if value and value.type != "as_expression":  # `as unknown as Config` says that it need not fit
        fills(out, tree, expected)
    return out.typed(tree, only(expected)) if expected and node.type != "satisfies_expression" else tree


def _ternary(out: Script, node: Node) -> Expression:
    test, then, otherwise = (out.value(field(node, side)) for side in ("condition", "consequence", "alternative"))
    return Choice(test, then, otherwise, row(node))


def _sequence(out: Script, node: Node) -> Expression:
    *earlier, last = parts_of(node)
    for part in earlier:
        out.run(part)
    return out.value(last)


def _yield(out: Script, node: Node) -> Expression:
    return Unary("yield from" if has_child(node, "*") else "yield", out.value(first_part(node)), row(node))


def _instantiation(out: Script, node: Node) -> Expression:
    out.mention(field(node, "type_arguments"))
    return out.value(first_part(node))


PATHS: Final[Handlers] = {
    **each("identifier type_identifier shorthand_property_identifier meta_property", common.name),
    "this": _this,
    "super": _super,
    "member_expression": member,
    "nested_type_identifier": common.member("module", "name"),
}
HANDLERS: Final[Handlers] = {
    **each("parenthesized_expression non_null_expression jsx_expression computed_property_name", common.wrapper),
    **each("true false", common.truth),
    **each("null undefined", common.nothing),
    **each("as_expression satisfies_expression type_assertion", _cast),
    "string": common.string,
    "number": common.number,
    "regex": lambda out, node: Constant(out.text(node), row(node), out.text(node)),
    "template_string": _template,
    "array": _array,
    "object": _object,
    "subscript_expression": subscript,
    "binary_expression": common.binary,
    "ternary_expression": _ternary,
    "sequence_expression": _sequence,
    "await_expression": common.prefixed("await"),
    "spread_element": common.prefixed("..."),
    "yield_expression": _yield,
    "instantiation_expression": _instantiation,
}
