"""What TypeScript's types allow a value to be, and what a walk over a script has to remember."""

from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.emitter import enumerations
from ethogram_handbook.languages.emitter.core import holding
from ethogram_handbook.languages.script.conventions import MAPPING_TYPES, SEQUENCE_TYPES, TRANSPARENT_TYPES
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Grammar, Walker
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.scopes import Slot

_AROUND_TYPES: Final = words("type_annotation parenthesized_type readonly_type intersection_type")
_NAMES: Final = ("type_identifier", "nested_type_identifier")


class Script(Walker):
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        super().__init__(grammar, source)
        self.overloaded: set[str] = set()
        self.returning = ""  # the function that a `return` belongs to, unless it has no name
        self.expected: list[Chain] = []  # what it is declared to return
        self.first: list[Chain] = []  # what the next closure's first parameter is given
        self.this = UNKNOWN_CHAIN  # what the next function is called on, unless it is a method of a class
        self.ahead: dict[int, str] = {}  # the scope of each local that is in sight before its place, by that place
        self.literals: dict[tuple[str, str], str] = {}
        """The locals that were made as `{...}`, by scope and name, each with the scope of the methods added to it."""


def types(out: Script, node: Node | None) -> list[Chain]:
    """The values that a type allows, or none when it says nothing."""
    if node is None:
        return []
    kind = node.type
    if kind in _NAMES:
        return [out.named_type(node)]
    if kind in ("predefined_type", "literal_type"):
        text = out.text(node)
        is_nothing = text in ("void", "null", "undefined")
        return [] if text in ("any", "unknown", "object") else [NOTHING_CHAIN if is_nothing else OPAQUE_CHAIN]
    if kind == "this_type" and out.klass:
        return [Chain(Root.SELF, out.klass)]
    if kind == "union_type":
        return _union(out, node)
    if kind in _AROUND_TYPES:
        return _any_of(out, parts_of(node))
    if kind == "array_type":
        return holding(types(out, first_part(node)) or [UNKNOWN_CHAIN], Op.LIST_OF)
    if kind == "generic_type":
        name = field(node, "name")
        arguments = [types(out, argument) for argument in parts_of(field(node, "type_arguments"))]
        if arguments and out.text(name) in TRANSPARENT_TYPES:
            return arguments[0]
        return container(out.text(name), arguments) or [out.named_type(name)]
    if kind == "object_type":
        return _nameless_type(out, node)
    if kind == "type_query" and (loaded := first_part(node)) and loaded.type == "call_expression":
        return [out.chain(out.value(loaded))]  # `typeof import("./a")`
    out.mention(node)
    return [UNKNOWN_CHAIN]


def _any_of(out: Script, nodes: list[Node]) -> list[Chain]:
    return list(dict.fromkeys(type_ for node in nodes for type_ in types(out, node)))


def _union(out: Script, node: Node) -> list[Chain]:
    options, pending = [], [node]
    while pending:
        current = pending.pop()
        if current.type == "union_type":
            pending += reversed(parts_of(current))
        else:
            options.append(current)
    members = [member for option in options if (member := _member_of(out, option))]
    enumerations.add(out, "union", members, rows(node), out.current.short if out.current.kind == "variable" else "")
    return _any_of(out, options)


def _member_of(out: Script, option: Node) -> Member | None:
    """An option such as `{type: "text"; text: string}` is known by its first literal."""
    if option.type == "object_type":
        fields = (first_part(field(member, "type")) for member in parts_of(option))
        option = next((one for one in fields if one and one.type in ("literal_type", _NAMES[1])), option)
    option = field(option, "name") or option if option.type == "generic_type" else option
    if option.type in _NAMES:
        return enumerations.member_of(out, out.path(option))
    inner = first_part(option) if option.type == "literal_type" else None
    text = common.unescaped(out.text(inner)[1:-1]) if inner and inner.type == "string" else ""
    return enumerations.text_member(text, row(option))


def nameless_scope(out: Script) -> str:
    scope = out.qualified(f"<type {len(out.facts.scopes)}>")
    out.bind(scope, Slot.OPEN)
    return scope


def _nameless_type(out: Script, node: Node) -> list[Chain]:
    """Its fields are no state of their own, but calls go through them, as in `deps.store.save()`."""
    scope = nameless_scope(out)
    for member in parts_of(node):
        if member.type == "index_signature":
            return holding(types(out, field(member, "type")) or [UNKNOWN_CHAIN], Op.DICT_OF)
        values = types(out, field(member, "type")) if member.type == "property_signature" else [OPAQUE_CHAIN]
        out.bind(scope, out.text(field(member, "name")), values or [UNKNOWN_CHAIN])
    return [Chain(Root.CLASS, scope, (Op.INSTANCE,))]


def container(name: str, arguments: list[list[Chain]]) -> list[Chain]:
    """A list or a dictionary, if that is what the name with these type arguments is."""
    if arguments and SEQUENCE_TYPES.fullmatch(name):
        return holding(arguments[0] or [UNKNOWN_CHAIN], Op.LIST_OF)
    if arguments and name in MAPPING_TYPES:
        return holding(arguments[-1] or [UNKNOWN_CHAIN], Op.DICT_OF)
    return []


def generics(out: Script, node: Node) -> None:
    for generic in parts_of(field(node, "type_parameters")):
        bound = types(out, first_part(field(generic, "constraint")))
        out.declare(out.text(field(generic, "name")) or "_", values=bound or [UNKNOWN_CHAIN])
