"""The facts of a Rust file: its modules, imports, types, functions and constants."""

import re
from functools import partial
from typing import Final

from msgspec.structs import replace
from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations, routes
from ethogram_handbook.languages.emitter.core import class_of, stamp
from ethogram_handbook.languages.rust import expressions, macros, statements
from ethogram_handbook.languages.rust.attributes import Attributes, flag_of, serialised_name, variable_of
from ethogram_handbook.languages.rust.conventions import CONVENTIONS, MACRO, TRAIT
from ethogram_handbook.languages.rust.types import PATHS, Rust, item_path, segment, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.comments import first_sentence
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.languages.syntax.parsing import parse
from ethogram_handbook.languages.syntax.walker import Grammar, each
from ethogram_handbook.languages.typed_resolver import PART
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.facts import FileFacts, Member, Parameter, ParameterKind
from ethogram_handbook.model.scopes import PLAIN, Marks, Slot
from ethogram_handbook.model.trees import Constant, Expression
from ethogram_handbook.model.uses import UseKind

_PRIVATE: Final = Marks(is_private=True)
_NO_ATTRIBUTES: Final = Attributes()


def extract(text: str) -> FileFacts:
    root, source, problem = parse(macros.LANGUAGE, text.encode(), lambda line: line)
    out = Rust(_GRAMMAR, source)
    out.source += macros.ENDING
    _declarations(out, root)
    # A field keeps a name that a method shares. The resolver then finds the method by its symbol.
    for klass, name in out.methods:
        if name not in out.facts.scope(klass).names:
            out.bind(klass, name, [Chain(Root.FUNCTION, f"{klass}.{name}")])
    # A private module and a public function may share a name, as in `mod parse; pub use parse::parse;`.
    for module, name in out.public_imports:
        names = out.facts.scope(module).names
        names[name] = replace(names[name], marks=replace(names[name].marks, is_private=False))
    if found := re.match(rb"(?:\s*//!.*\n)+", source[:2000]):
        out.amend(doc=first_sentence(found.group()))
    return code.finish(out, problem)


def _declarations(out: Rust, body: Node | None) -> None:
    items = _items(out, body)
    for item in items:
        if item.type == "impl_item":
            owner = out.qualified(_implemented(out, item))
            out.method_symbols.update(
                f"{owner}.{out.text(field(one, 'name'))}" for one in parts_of(field(item, "body"))
            )
    for item in items:
        out.run(item)


def _items(out: Rust, body: Node | None) -> list[Node]:
    items, above = [], list[Node]()
    for child in parts_of(body):
        if child.type == "attribute_item":
            above.append(child)
            continue
        items.append(child)
        if above:
            text = out.source[above[0].start_byte : above[-1].end_byte].decode(errors="replace")
            out.attributes[child.start_byte], above = Attributes(re.sub(r"(?m)^\s*//.*", "", text), row(above[0])), []
    return items


def _attributes(out: Rust, node: Node) -> Attributes:
    return out.attributes.get(node.start_byte, _NO_ATTRIBUTES)


def _apply(out: Rust, node: Node) -> dict[str, Expression]:
    """Mark a test, and record the functions and modules that attributes name in strings. Returns the calls by key."""
    attributes, calls = _attributes(out, node), {}
    if attributes.is_test:
        out.amend(is_test=True)
    for key, written, line in attributes.paths():
        path = None
        for name in written.split("::"):
            path = segment(out, path, name, line)
        assert path is not None
        if key == "with":
            stamp(path, out.use(UseKind.IMPORT, line, out.chain(path)))
        else:
            calls[key] = code.call(out, path, (), (line, line), shape=code.ANY_ARGUMENTS)
    return dict(calls)


def _visibility(out: Rust, node: Node) -> Marks:
    return PLAIN if out.source.startswith(b"pub", node.start_byte) else _PRIVATE


# Modules


def _use(out: Rust, node: Node | None, prefix: Expression | None, marks: Marks) -> None:
    if node is None:
        return
    if node.type in ("scoped_use_list", "use_list"):
        prefix = item_path(out, field(node, "path"), prefix)
        for inner in parts_of(field(node, "list") or node):
            _use(out, inner, prefix, marks)
    elif node.type == "use_wildcard":
        path = out.chain(item_path(out, first_part(node), prefix))
        out.bind(out.module, Slot.PRIVATE_STARS if marks.is_private else Slot.STAR_IMPORTS, [path])
    else:
        path = out.chain(item_path(out, field(node, "path") if node.type == "use_as_clause" else node, prefix))
        name = out.text(field(node, "alias")) or out.placed(path).chain.last_name or path.name or "_"
        if path.root is Root.NAME and path.name == name:  # `use anyhow::anyhow` starts at the crate
            path = Chain(Root.IMPORT, name, path.steps)
        out.use(UseKind.IMPORT, row(node), path)
        out.define(name, path, marks | Marks(is_import=True))
        if not marks.is_private and not out.in_function:
            out.public_imports.append((out.module, name))


def _extern_crate(out: Rust, node: Node) -> None:
    name = out.text(field(node, "name")) or "_"
    out.define(out.text(field(node, "alias")) or name, Chain(Root.IMPORT, "crate" if name == "self" else name))


def _module(out: Rust, node: Node) -> None:
    short, body = out.text(field(node, "name")) or "_", field(node, "body")
    name = out.qualified(short)
    if body is None:
        moved = _attributes(out, node).value("path")
        module = Chain(Root.IMPORT, f"./{moved}" if moved else f"self::{name.replace('.', '/')}")
        out.define(short, module, _visibility(out, node))
        out.use(UseKind.IMPORT, row(node), module)
        return
    out.define(short, Chain(Root.MODULE, name), _visibility(out, node))
    with out.symbol(name, "section", node):
        _apply(out, node)
        out.module = out.scope = name
        out.locals, out.in_function = {}, False
        _declarations(out, body)


# Types


def _generics(out: Rust, node: Node) -> None:
    clause = next((child for child in node.named_children if child.type == "where_clause"), None)
    bounds: dict[str, list[Chain]] = {}
    for generic in (*parts_of(field(node, "type_parameters")), *parts_of(clause)):
        name = out.text(field(generic, "name") or field(generic, "left"))
        if name.isidentifier() and name != "Self":
            bounds.setdefault(name, []).extend(types(out, field(generic, "bounds")))
    for name, values in bounds.items():
        out.declare(name, values=values or [UNKNOWN_CHAIN])


def _type(out: Rust, node: Node) -> None:
    short, body = out.text(field(node, "name")) or "_", field(node, "body")
    name, attributes = out.qualified(short), _attributes(out, node)
    out.define(short, Chain(Root.CLASS, name), _visibility(out, node))
    if node.type == "trait_item":
        out.publish(TRAIT, name)
    with out.symbol(name, "class", node):
        out.scope = out.klass = name
        out.in_function = False
        for call in _apply(out, node).values():
            code.evaluate(out, call, (call.line, call.line), "decorator")
        _generics(out, node)
        out.bind(name, Slot.BASES, map(class_of, types(out, field(node, "bounds"))))
        if body and body.type == "declaration_list":
            _declarations(out, body)
        elif body and body.type == "ordered_field_declaration_list":
            for at, type_ in enumerate(body.children_by_field_name("type")):
                out.bind(name, str(at), types(out, type_))
        else:
            members = [_member(out, member, attributes) for member in _items(out, body)]
            if node.type == "enum_item":
                enumerations.add(out, "enum", members, rows(node), short)


def _member(out: Rust, node: Node, of_type: Attributes) -> Member:
    short = out.text(field(node, "name")) or "_"
    read = _variant if node.type == "enum_variant" else _field
    if out.qualified(short) in out.method_symbols:  # a name stands for one symbol, and the method shows more
        read(out, short, node, of_type)
    else:
        with out.symbol(out.qualified(short), "variable", node):
            read(out, short, node, of_type)
    return Member(short, row(node), False, serialised_name(short, _attributes(out, node), of_type))


def _variant(out: Rust, short: str, node: Node, of_type: Attributes) -> None:
    """One with named fields is read as a subclass of its enum."""
    body, enum, name = field(node, "body"), out.klass, out.qualified(short)
    has_fields = body is not None and body.type == "field_declaration_list"
    place = out.state(enum, short, row(node), [Chain(Root.CLASS, name if has_fields else enum, (Op.INSTANCE,))])
    value = out.optional(field(node, "value"))
    code.assign(out, place, value, (row(node), row(node)), "=" if value else "declare")
    if has_fields:
        out.bind(name, Slot.BASES, [Chain(Root.CLASS, enum)])
        out.scope = out.klass = name
        for member in _items(out, body):
            _member(out, member, of_type.for_fields_of(_attributes(out, node)))
        out.scope = out.klass = enum
    elif body:
        held = [types(out, type_) for type_ in body.children_by_field_name("type")]
        out.bind(name, Slot.ARGUMENT_1, next(iter(held), ()))


def _field(out: Rust, short: str, node: Node, of_type: Attributes) -> None:
    own, line, calls = _attributes(out, node), row(node), _apply(out, node)
    place = out.state(out.klass, short, line, types(out, field(node, "type")))
    written, default = own.default, calls.pop("default", None)
    default = default or (None if written is None else Constant(written, line))
    code.assign(
        out, place, default, (min(line, default.line) if default else line, line), "=" if default else "declare"
    )
    for call in calls.values():
        code.evaluate(out, call, (call.line, call.line), "decorator")
    if key := serialised_name(short, own, of_type):
        is_read = of_type.has("Deserialize")
        named = code.setting(out, UseKind.READ if is_read else UseKind.WRITE, "key", key, line)
        if is_read:
            code.fill(out, place, named)
    if flag := flag_of(short, own, of_type):
        code.fill(out, place, code.flag(out, flag, line, short))
        out.bind(out.klass, Slot.COMMAND_LINE)
    if variable := variable_of(short, own):
        code.fill(out, place, code.setting(out, UseKind.READ, "env", variable, line))


def _implemented(out: Rust, node: Node) -> str:
    written = re.sub(r"<.*|'\w+|\b(?:dyn|mut)\b|\+.*", "", out.text(field(node, "type")), flags=re.DOTALL)
    return next(reversed(re.findall(r"\w+", written)), "_")


def _implementation(out: Rust, node: Node) -> None:
    saved, short, type_ = (out.scope, out.klass), _implemented(out, node), field(node, "type")
    while inner := field(type_, "type") or field(type_, "trait"):
        type_ = inner
    with out.nested():
        _generics(out, node)
        out.scope = out.klass = name = out.qualified(short)
        out.in_function = False
        out.bind(name, Slot.BASES, map(class_of, types(out, field(node, "trait"))))
        out.bind(name, Slot.PART_OF, [out.chain(item_path(out, type_))])
        out.publish(PART, short, name)
        _declarations(out, field(node, "body"))
    out.scope, out.klass = saved


# Functions and constants


def _function(out: Rust, node: Node) -> None:
    short = out.text(field(node, "name")) or "_"
    name, result = out.qualified(short), field(node, "return_type")
    if out.klass and out.scope == out.klass:
        out.methods.append((out.klass, short))
    else:
        out.define(short, Chain(Root.FUNCTION, name), _visibility(out, node))
    with out.symbol(name, "function", node):
        _apply(out, node)
        attributes = _attributes(out, node)
        routes.attribute(out, attributes.text, attributes.line)
        out.scope, out.in_function = name, True
        _generics(out, node)
        out.describe(filter(None, [_parameter(out, one) for one in parts_of(field(node, "parameters"))]))
        out.bind(name, Slot.RETURNS, types(out, result) or [OPAQUE_CHAIN])
        statements.into(out, field(node, "body"), partial(statements.returned if result else code.evaluate, out))
        enumerations.ladders(out, out.code)


def _parameter(out: Rust, node: Node) -> Parameter | None:
    if node.type == "self_parameter" or out.text(field(node, "pattern")) == "self":
        out.declare("self", values=[Chain(Root.SELF, out.klass)])
        out.bind(out.scope, Slot.RECEIVER)
        return None
    if node.type != "parameter":  # variadic, or under an attribute that may take it away
        return Parameter("_", ParameterKind.REST)
    return Parameter(statements.parameter(out, node))


def _macro(out: Rust, node: Node) -> None:
    short = out.text(field(node, "name")) or "_"
    out.bind("", f"{short}!", [Chain(Root.FUNCTION, out.qualified(short))])
    out.publish(MACRO, f"{short}!")
    with out.symbol(out.qualified(short), "function", node):
        out.describe([Parameter("tokens", ParameterKind.REST)])
        for rule in parts_of(node):
            if body := field(rule, "right"):
                macros.scan(out, body)


def _constant(out: Rust, node: Node) -> None:
    short = out.text(field(node, "name")) or "_"
    with out.nested() if out.in_function else out.symbol(out.qualified(short), "variable", node):
        declared, value = types(out, field(node, "type")), out.optional(field(node, "value"))
        values = [out.chain(value)] if out.chain(value).root is Root.STRING else declared
        if not out.in_function:
            marks = _visibility(out, node) | Marks(is_type=node.type == "type_item")
            place = out.state(out.scope, short, row(node), values, marks)
            code.assign(out, place, value, rows(node), "=" if value else "declare")
            return
    code.assign(out, out.declare(short, row(node), values), value, rows(node), "=" if value else "declare")


_GRAMMAR: Final = Grammar(
    "rust",
    CONVENTIONS,
    PATHS,
    {
        **expressions.HANDLERS,
        **statements.HANDLERS,
        **macros.HANDLERS,
        **each("line_comment block_comment attribute_item inner_attribute_item empty_statement", common.ignored),
        **each("associated_type shebang", common.ignored),
        **each("struct_item enum_item union_item trait_item", _type),
        **each("function_item function_signature_item", _function),
        **each("const_item static_item type_item", _constant),
        "use_declaration": lambda out, node: _use(out, field(node, "argument"), None, _visibility(out, node)),
        "foreign_mod_item": lambda out, node: _declarations(out, field(node, "body")),
        "extern_crate_declaration": _extern_crate,
        "mod_item": _module,
        "impl_item": _implementation,
        "macro_definition": _macro,
    },
)
