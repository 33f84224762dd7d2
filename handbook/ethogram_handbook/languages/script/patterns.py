"""Lowers the targets of assignments, and the patterns that take a value apart."""

from collections.abc import Callable, Sequence
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, narrowing
from ethogram_handbook.languages.script import expressions
from ethogram_handbook.languages.script.types import Script
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers
from ethogram_handbook.model.chains import NOTHING_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.scopes import STATE
from ethogram_handbook.model.trees import (
    NO_USE,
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
    is_spread,
)
from ethogram_handbook.model.uses import UseKind

PATTERNS: Final = ("object_pattern", "array_pattern")
Binder = Callable[[Node, list[Chain]], Expression]
"""Gives the target for one name in a pattern, which may hold these values."""


def pattern(
    out: Script, node: Node | None, values: list[Chain], bind: Binder, given: Expression | None = None
) -> Expression:
    """`given` is the value that it takes apart, if that is written beside it."""
    if node is None:
        return Name("_")
    kind, line = node.type, row(node)
    if kind.endswith("assignment_pattern"):
        default = out.value(field(node, "right"))
        return Binary("??", (pattern(out, field(node, "left"), values, bind), default), line)
    if kind == "rest_pattern":
        return Unary("...", pattern(out, first_part(node), [UNKNOWN_CHAIN], bind), line)
    if kind == "object_pattern":
        return Record(tuple(_taken(out, inner, values, bind) for inner in parts_of(node)), *rows(node))
    if kind != "array_pattern":
        return bind(node, values)
    items: list[Expression] = [Name("_", line)]
    for child in node.children:
        if child.type == ",":
            items.append(Name("_", line))
        elif child.is_named and not child.is_extra:
            half = (Op.FIRST, Op.SECOND)[len(items) - 1 :]
            held = [one.then(half[0]) for one in values] if half else [UNKNOWN_CHAIN]
            written = _items_of(given)[len(items) - 1 :]
            items[-1] = pattern(out, child, out.values(written[0]) if written else held, bind)
    return Items("list", tuple(items), line)


def _items_of(value: Expression | None) -> tuple[Expression, ...]:
    """Those of an array, or of the promises that are awaited together."""
    match value:
        case Unary("await", Call(Attribute(Name("Promise"), "all"), (Items(_, items),))) | Items(_, items):
            return () if any(map(is_spread, items)) else items
    return ()


def _taken(out: Script, node: Node, values: Sequence[Chain], bind: Binder) -> Entry:
    """Taking a field reads it."""
    key, inner, line = field(node, "key") or field(node, "left") or node, field(node, "value") or node, row(node)
    if "property_identifier" not in key.type:
        named = None if node.type == "rest_pattern" else out.value(key)
        return Entry("", pattern(out, inner, [UNKNOWN_CHAIN], bind), line, key=named)
    name, uses = out.text(key), []
    taken = [value.then(name) for value in values if value != NOTHING_CHAIN]
    for value in taken:
        if value.receiver.dotted in out.conventions.environments:
            uses.append(code.keyed(out, UseKind.READ, Constant(name, line), None, "env"))
        else:
            uses.append(out.use(UseKind.IMPORT if value.root is Root.IMPORT else UseKind.READ, line, value))
    return Entry(name, pattern(out, inner, taken, bind), line, next(iter(uses), NO_USE))


def names_in(node: Node | None) -> list[Node]:
    """Those that a pattern declares."""
    if node is None or node.type.endswith(("identifier", "identifier_pattern")):
        return [node] if node else []
    inner = field(node, "left") or field(node, "value")
    return [name for part in ([inner] if inner else parts_of(node)) for name in names_in(part)]


def declaring(out: Script) -> Binder:
    return lambda node, values: out.declare(out.text(node) or "_", row(node), values)


def target(out: Script, node: Node | None, values: list[Chain]) -> Expression:
    """Record a write of these values."""
    if node is None or node.type in PATTERNS:
        return pattern(out, node, [], lambda inner, _: target(out, inner, [UNKNOWN_CHAIN]))
    if node.type == "subscript_expression":
        return expressions.subscript(out, node, UseKind.WRITE)
    if node.type == "member_expression":
        tree = expressions.member(out, node, UseKind.WRITE)
    else:
        tree = common.name(out, node) if node.type == "shorthand_property_identifier_pattern" else out.path(node)
    if out.narrowed:
        narrowing.forget(out, tree)
    if type(tree) is Name and (out.is_local(tree) or tree.name in out.facts.scope(out.module).names):
        out.bind(tree.scope, tree.name, values)
    elif type(tree) is Attribute and out.klass and tree.value == Name("this") and out.is_local(tree.value):
        out.bind(out.klass, tree.name, values, STATE)
    return out.read(tree, UseKind.WRITE)


def assignment(out: Script, node: Node) -> Expression:
    value = out.value(field(node, "right"))
    return Binary(":=", (target(out, field(node, "left"), expressions.kept(out, value)), value), row(node))


def _augmented(out: Script, node: Node) -> Expression:
    how, value = out.text(field(node, "operator")), out.value(field(node, "right"))
    tree = target(out, field(node, "left"), expressions.kept(out, value) if how in ("??=", "||=") else [])
    code.reads_too(out, tree)
    return Binary(how, (tree, value), row(node))


def _update(out: Script, node: Node) -> Expression:
    code.reads_too(out, tree := target(out, field(node, "argument"), []))
    sign, one = out.text(field(node, "operator"))[:1], Constant(1, row(node))
    update = Binary(f"{sign}=", (tree, one), row(node))
    if node.children[0] == field(node, "operator") or _is_dropped(node):
        return update
    return Binary("-" if sign == "+" else "+", (update, one), row(node))  # `n++` gives the value from before


def _is_dropped(value: Node) -> bool:
    above = value.parent
    if above and above.type == "binary_expression" and field(above, "right") == value:
        above = above.parent
    return above is None or above.type in ("expression_statement", "for_statement", "sequence_expression")


def _unary(out: Script, node: Node) -> Expression:
    if not out.source.startswith(b"delete", node.start_byte):
        return common.unary(out, node)
    return Unary("delete", target(out, field(node, "argument"), []), row(node))


HANDLERS: Final[Handlers] = {
    "augmented_assignment_expression": _augmented,
    "update_expression": _update,
    "unary_expression": _unary,
}
