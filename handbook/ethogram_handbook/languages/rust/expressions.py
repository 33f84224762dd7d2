"""Lowers Rust's expressions, with the flags and the variables of the environment that some calls name."""

from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.rust import statements
from ethogram_handbook.languages.rust.conventions import (
    ENVIRONMENT_FUNCTIONS,
    FLAG_BUILDERS,
    FLAG_READERS,
    OVER_ITEMS,
    TRANSPARENT_TYPES,
    WRAPPING_VARIANTS,
)
from ethogram_handbook.languages.rust.types import Rust
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Op
from ethogram_handbook.model.trees import (
    OMITTED,
    Attribute,
    Binary,
    Call,
    Constant,
    Entry,
    Expression,
    Items,
    Name,
    Record,
    Unary,
    Unlowered,
    last_name,
    text_of,
)
from ethogram_handbook.model.uses import Named, UseKind


def _parts(node: Node | None) -> list[Node]:
    return [part for part in parts_of(node) if part.type != "attribute_item"]


def _cast(out: Rust, node: Node) -> Expression:
    """One that is apt to change the value, or how it divides, stays in sight."""
    out.mention(field(node, "type"))
    value = out.value(field(node, "value"))
    if out.text(field(node, "type")) in ("u8", "i8", "u16", "i16", "f32", "f64"):
        return Unlowered(f"({out.written(node)})", (value,), row(node), node.type)
    return out.typed(value, UNKNOWN_CHAIN)


def _reference(out: Rust, node: Node) -> Expression:
    value, is_mutable = out.value(field(node, "value")), has_child(node, "mutable_specifier")
    if is_mutable:
        code.mutated(out, value, last_row(node))
    return Unary("&mut" if is_mutable else "&", value, row(node))


def _range(out: Rust, node: Node) -> Expression:
    sign = next(child for child in node.children if not child.is_named)
    bounds = (out.value(sign.prev_named_sibling), out.value(sign.next_named_sibling))
    return Binary("..=" if sign.type == "..=" else "..", bounds, row(node))


def _tuple(out: Rust, node: Node) -> Expression:
    return Items("tuple", tuple(map(out.value, _parts(node))), row(node))


def _array(out: Rust, node: Node) -> Expression:
    items = [out.value(item) for item in _parts(node)]
    if field(node, "length") and len(items) == 2:
        return Binary("*", (Items("list", (items[0],), row(node)), items[1]), row(node))
    return listed(out, items, rows(node))


def listed(out: Rust, items: list[Expression], lines: code.Lines) -> Expression:
    """A table's rows are known by their first column."""
    tree = Items("list", tuple(items), lines[0])
    members = enumerations.members_of(out, (one.items[0] if type(one) is Items and one.items else one for one in items))
    if 2 * len(members) > len(items):
        enumerations.collection(out, "list", tree, members, lines)
    return tree


def _struct(out: Rust, node: Node) -> Expression:
    named = out.path(field(node, "name"))
    type_, entries = out.chain(named), []
    use = out.use(UseKind.CALL, row(node), type_, code.ANY_ARGUMENTS)
    for entry in _parts(field(node, "body")):
        value, line = field(entry, "value") or parts_of(entry)[-1], row(entry)
        if entry.type == "base_field_initializer":
            entries.append(Entry("", Unary("**", out.value(value), line), line))
        else:
            name = out.text(field(entry, "field") or value)
            write = out.use(UseKind.WRITE, line, type_.then(Op.EXPECTED, name))
            entries.append(code.entry(out, name, out.value(value), line, write))
    return out.typed(Record(tuple(entries), *rows(node), named, use), type_.then(Op.INSTANCE))


def _index(out: Rust, node: Node, kind: UseKind = UseKind.READ) -> Expression:
    holder, key, *_ = [*map(out.value, parts_of(node)), OMITTED, OMITTED]
    return code.index(out, holder, key, last_row(node), kind)


def _assignment(out: Rust, node: Node) -> None:
    left, how = field(node, "left"), out.text(field(node, "operator")) or "="
    is_item = left is not None and left.type == "index_expression"
    target = _index(out, left, UseKind.WRITE) if left and is_item else code.written(out, out.path(left))
    if how == "=":
        statements.into(out, field(node, "right"), lambda value, lines: code.assign(out, target, value, lines), node)
    else:
        code.reads_too(out, target)
        code.operate(out, how, target)
        code.assign(out, target, out.value(field(node, "right")), rows(node), how)


# Calls


def _call(out: Rust, node: Node) -> Expression:
    function = field(node, "function")
    callee, arguments = out.path(function), []
    for argument in _parts(field(node, "arguments")):
        is_given_items = (
            argument.type == "closure_expression" and type(callee) is Attribute and callee.name in OVER_ITEMS
        )
        if is_given_items and type(callee) is Attribute:
            arguments.append(statements.closure(out, argument, out.chain(callee.value).then(Op.ENTERED)))
        else:
            arguments.append(out.value(argument))
    return call(out, callee, arguments, (last_row(function or node), last_row(node)))


def call(out: Rust, callee: Expression, arguments: list[Expression], lines: code.Lines) -> Call:
    if _is_wrapping(callee):
        return out.typed(Call(callee, tuple(arguments), *lines), out.chain(arguments[0] if arguments else None))
    tree = code.call(out, callee, arguments, lines, shape=code.ANY_ARGUMENTS if out.in_macro else None)
    if arguments and type(callee) is Attribute:
        _known(out, tree, callee.name, last_name(callee.value))
    return tree


def _is_wrapping(callee: Expression) -> bool:
    """`Some(value)` and `Arc::new(value)` stand for the value."""
    if type(callee) is Attribute and callee.joint == "::" and callee.name in ("new", "clone", "pin"):
        return TRANSPARENT_TYPES.fullmatch(last_name(callee.value)) is not None
    return type(callee) is Name and callee.name in WRAPPING_VARIANTS


def _known(out: Rust, tree: Call, name: str, holder: str) -> None:
    """A variable of the environment, a flag that is read, or one link of `Arg::new("id").long("flag").env("NAME")`."""
    first = tree.arguments[0]
    if name in ENVIRONMENT_FUNCTIONS and holder == "env":
        tree.state = code.keyed(out, ENVIRONMENT_FUNCTIONS[name], first, None, "env")
    elif not (text := text_of(first)):
        return
    elif name in FLAG_READERS:
        tree.state = out.use_of_state(UseKind.READ, tree.line, Named("flag", text, holder=UNKNOWN_CHAIN))
    elif name in FLAG_BUILDERS and holder == "Arg":
        out.flag_id, out.flag = text, None
    elif name == "long":
        out.flag = code.flag(out, f"--{text}", tree.line, out.flag_id)
    elif out.flag and name in ("env", "default_value") and "Arg" in out.chain(tree.callee).names:
        if name == "env":
            code.fill(out, out.flag, code.setting(out, UseKind.READ, "env", text, tree.line))
        else:
            code.assign(out, out.flag, first, (tree.line, tree.line), "default")


HANDLERS: Final[Handlers] = {
    **each("string_literal raw_string_literal", common.string),
    **each("integer_literal float_literal", common.number),
    **each("unary_expression negative_literal", common.unary),
    **each("assignment_expression compound_assignment_expr", _assignment),
    **each("tuple_expression unit_expression", _tuple),
    "parenthesized_expression": common.wrapper,
    "boolean_literal": common.truth,
    "char_literal": common.character,
    "metavariable": lambda out, node: Constant(None, row(node), out.text(node)),
    "await_expression": common.prefixed("await"),
    "try_expression": lambda out, node: Unary("?", out.value(first_part(node)), last_row(node)),
    "binary_expression": common.binary,
    "type_cast_expression": _cast,
    "reference_expression": _reference,
    "range_expression": _range,
    "array_expression": _array,
    "struct_expression": _struct,
    "index_expression": _index,
    "call_expression": _call,
}
