"""What TypeScript's types allow a value to be."""

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.old.script.conventions import (
    CONVENTIONS,
    MAPPING_TYPES,
    SEQUENCE_TYPES,
    TRANSPARENT_TYPES,
)
from ethogram_handbook.languages.old.syntax.control import Control
from ethogram_handbook.languages.old.syntax.nodes import MemberFields, Nodes, field, first_part, parts_of
from ethogram_handbook.languages.old.syntax.walker import holding
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.flows import Sink
from ethogram_handbook.model.scopes import Slot

_AROUND_TYPES = words("type_annotation parenthesized_type readonly_type intersection_type")


class Types(Control):
    conventions = CONVENTIONS
    nodes = Nodes(
        names=words("identifier type_identifier shorthand_property_identifier this"),
        members={
            "member_expression": MemberFields("object", "property"),
            "nested_type_identifier": MemberFields("module", "name"),
        },
        wrappers=words("parenthesized_expression await_expression non_null_expression jsx_expression"),
        strings=words("string"),
        numbers=words("number"),
        truths=words("true false"),
        nothing=words("null undefined"),
        blocks=frozenset(),
        ignored=words("comment property_identifier jsx_text jsx_closing_element predefined_type literal_type regex"),
    )

    def types(self, node: Node | None) -> list[Chain]:
        """The values that a type allows, or none when it says nothing."""
        if node is None:
            return []
        kind = node.type
        if kind in ("type_identifier", "nested_type_identifier"):
            return [self.named_type(node)]
        if kind == "predefined_type":
            if self.text(node) in ("any", "unknown", "object"):
                return []
            return [NOTHING_CHAIN if self.text(node) == "void" else OPAQUE_CHAIN]
        if kind == "literal_type":
            value = self.visit(first_part(node))
            return [NOTHING_CHAIN if value == NOTHING_CHAIN else OPAQUE_CHAIN]
        if kind == "this_type" and self.klass:
            return [Chain(Root.SELF, self.klass)]
        if kind == "union_type":
            return self._union(node)
        if kind in _AROUND_TYPES:
            return self._any_of(parts_of(node))
        if kind == "array_type":
            return holding(self.types(first_part(node)) or [UNKNOWN_CHAIN], Op.LIST_OF)
        if kind == "generic_type":
            name = field(node, "name")
            arguments = [self.types(argument) for argument in parts_of(field(node, "type_arguments"))]
            if arguments and self.text(name) in TRANSPARENT_TYPES:
                return arguments[0]
            return self.container(self.text(name), arguments) or [self.named_type(name)]
        if kind == "object_type":
            return self._nameless_type(node)
        self.visit(node)
        return [UNKNOWN_CHAIN]

    def _any_of(self, nodes: list[Node]) -> list[Chain]:
        return list(dict.fromkeys(type_ for node in nodes for type_ in self.types(node)))

    def _union(self, node: Node) -> list[Chain]:
        options, pending = [], [node]
        while pending:
            current = pending.pop()
            if current.type == "union_type":
                pending += reversed(parts_of(current))
            else:
                options.append(current)
        name = self.current.short if self.current.kind == "variable" else ""
        self.enumeration("union", node, self.members_of(map(self._tag_of, options)), name)
        return self._any_of(options)

    def _tag_of(self, option: Node) -> Node:
        """An option such as `{type: "text"; text: string}` is known by its first literal."""
        if option.type == "object_type":
            for member in parts_of(option):
                type_ = first_part(field(member, "type"))
                if type_ and type_.type in ("literal_type", "nested_type_identifier"):
                    return type_
        return option

    def nameless_scope(self) -> str:
        scope = self.qualified(f"<type {len(self.facts.scopes)}>")
        self.bind(scope, Slot.OPEN)
        return scope

    def _nameless_type(self, node: Node) -> list[Chain]:
        """Its fields are no state of their own, but calls go through them, as in `deps.store.save()`."""
        scope = self.nameless_scope()
        for member in parts_of(node):
            if member.type == "index_signature":
                return holding(self.types(field(member, "type")) or [UNKNOWN_CHAIN], Op.DICT_OF)
            types = self.types(field(member, "type")) if member.type == "property_signature" else [OPAQUE_CHAIN]
            self.bind(scope, self.text(field(member, "name")), types or [UNKNOWN_CHAIN])
        return [Chain(Root.CLASS, scope, (Op.INSTANCE,))]

    def container(self, name: str, arguments: list[list[Chain]]) -> list[Chain]:
        """A list or a dictionary, if that is what the name with these type arguments is."""
        if arguments and SEQUENCE_TYPES.fullmatch(name):
            return holding(arguments[0] or [UNKNOWN_CHAIN], Op.LIST_OF)
        if arguments and name in MAPPING_TYPES:
            return holding(arguments[-1] or [UNKNOWN_CHAIN], Op.DICT_OF)
        return []

    def generics(self, node: Node) -> None:
        for generic in parts_of(field(node, "type_parameters")):
            bound = self.types(first_part(field(generic, "constraint")))
            self.declare(self.text(field(generic, "name")) or "_", bound or [UNKNOWN_CHAIN])

    def on_required_parameter(self, node: Node, sink: Sink) -> None:
        """A parameter inside a type, whose name is no variable."""
        self.visit(field(node, "type"))

    on_optional_parameter = on_required_parameter
