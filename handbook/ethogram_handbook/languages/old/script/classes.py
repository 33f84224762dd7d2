"""TypeScript's and JavaScript's classes, interfaces, enums and type aliases."""

import re

from tree_sitter import Node

from ethogram_handbook.languages.old.script.conventions import COMPONENT_TYPES
from ethogram_handbook.languages.old.script.functions import Functions
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, has_child, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.languages.old.syntax.walker import class_of
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, Chain, Root
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import Argument, Sink
from ethogram_handbook.model.scopes import DECLARED, PLAIN, PROPERTY, Marks, Slot
from ethogram_handbook.model.uses import UseKind

_METHODS = frozenset({"method_definition", "method_signature", "abstract_method_signature"})
_FIELDS = frozenset({"public_field_definition", "field_definition", "property_signature"})
_MEMBER_NAME = re.compile(r"#?[\w$]+")


def uncast(node: Node, value: Node) -> tuple[Node, Node | None]:
    """A value without its `as` or `satisfies`, and the type that it is given by those or by its declaration."""
    annotation = field(node, "type")
    if value.type in ("as_expression", "satisfies_expression"):
        value, *cast = parts_of(value)
        annotation = annotation or next(iter(cast), None)
    return value, annotation


class Classes(Functions):
    def definition(self, short: str, node: Node, value: Node) -> Chain | None:
        """Read a value as a symbol of this name, if it is a function or a class."""
        name = self.qualified(short)
        value, annotation = uncast(node, value)
        if function := self.function_in(value):
            with self.symbol(name, "function", node):
                first = []
                if annotation and COMPONENT_TYPES.match(self.text(annotation)):
                    first = self.types(first_part(field(first_part(annotation), "type_arguments")))
                else:
                    self.visit(annotation)
                is_exact = not annotation and function == value and self.is_typed(function)
                self.function(name, function, first, is_exact=is_exact)
            return Chain(Root.FUNCTION, name)
        if value.type == "class":
            self._class(name, node, value)
            return Chain(Root.CLASS, name)
        return None

    def define_method(self, klass: str, short: str, node: Node, value: Node, prefix: str = "") -> None:
        defined = self.definition(f"{prefix}{short}", node, value)
        self.bind(klass, short, [defined] if defined else [])

    def on_class_declaration(self, node: Node, sink: Sink) -> None:
        short = self.text(field(node, "name")) or "default"
        self.define(short, Chain(Root.CLASS, self.qualified(short)))
        self._class(self.qualified(short), node, node)

    on_abstract_class_declaration = on_interface_declaration = on_enum_declaration = on_class_declaration

    def on_class(self, node: Node, sink: Sink) -> Chain:
        name = self.qualified(self.text(field(node, "name")) or "class")
        self._class(name, node, node)
        return Chain(Root.CLASS, name)

    def on_type_alias_declaration(self, node: Node, sink: Sink) -> None:
        short, value = self.text(field(node, "name")) or "_", field(node, "value")
        if value is None:
            return
        name = self.qualified(short)
        pieces = parts_of(value) if value.type == "intersection_type" else [value]
        if any(piece.type == "object_type" for piece in pieces):
            self.define(short, Chain(Root.CLASS, name))
            self._class(name, node, node, pieces)
        elif self.in_function:
            self.declare(short, self.types(value))
        else:
            with self.symbol(name, "variable", node):
                self.generics(node)
                self.state(self.module, short, row(node), self.types(value), Marks(is_type=True, is_declared=True))

    def _class(self, name: str, whole: Node, node: Node, pieces: list[Node] | None = None) -> None:
        with self.symbol(name, "class", whole):
            self.scope = self.klass = name
            self.generics(node)
            self.bind(name, Slot.BASES)
            heritage = [part for part in parts_of(node) if part.type in ("class_heritage", "extends_type_clause")]
            pending, bodies = pieces or heritage, node.children_by_field_name("body")
            for part in pending:
                if part.type.endswith(("_clause", "_heritage")):
                    pending += parts_of(part)
                elif part.type == "object_type":
                    bodies.append(part)
                elif part.type == "type_arguments":
                    self.visit(part)
                elif "type" in part.type:
                    self.bind(name, Slot.BASES, map(class_of, self.types(part)))
                else:
                    self.bind(name, Slot.BASES, [self.visit(part)])
            self._decorators(node.children_by_field_name("decorator"))
            for body in bodies:
                self._members(body)
                if body.type == "enum_body":
                    self.enumeration("enum", node, list(map(self._enum_member, parts_of(body))), self.current.short)

    def _enum_member(self, node: Node) -> Member:
        value = self.member_of(field(node, "value"))
        name = self.text(field(node, "name") or node).strip("'\"")
        return Member(name, row(node), is_text=False, value=value.name if value and value.is_text else "")

    def _decorators(self, decorators: list[Node]) -> None:
        for inner in (part for decorator in decorators for part in parts_of(decorator)):
            path = self.path(field(inner, "function") or inner)
            use = self.use(UseKind.DECORATE, row(inner), path)
            for position, argument in enumerate(parts_of(field(inner, "arguments"))):
                self.visit(argument, Argument(use, position, "", argument.type == "spread_element"))
            self.describe(decorators=[self.quote(inner)])

    def _members(self, body: Node) -> None:
        decorators: list[Node] = []
        for member in parts_of(body):
            kind = member.type
            if kind == "decorator":
                decorators.append(member)
                continue
            is_bare = body.type == "enum_body" and kind != "enum_assignment"
            short = self.text(member if is_bare else field(member, "name") or field(member, "property")).strip("'\"")
            if not _MEMBER_NAME.fullmatch(short):
                self.bind(self.klass, Slot.OPEN)
                self.visit(member)
            elif kind == "method_signature" and self.is_overload(member):
                self.overloaded.add(self.qualified(short))
            elif kind in _METHODS:
                self._method(short, member, member, decorators + member.children_by_field_name("decorator"))
            else:
                self._field(short, member, is_constant=kind not in _FIELDS)
            decorators = []

    def _method(self, short: str, whole: Node, node: Node, decorators: list[Node]) -> None:
        name = self.qualified(short)
        self.bind(self.klass, short, [Chain(Root.FUNCTION, name)], PROPERTY if has_child(node, "get", "set") else PLAIN)
        with self.symbol(name, "function", whole):
            self._decorators(decorators)
            self.function(name, node, [], is_exact=self.is_typed(node))

    def _field(self, short: str, node: Node, *, is_constant: bool) -> None:
        value, annotation = field(node, "value"), field(node, "type")
        type_ = first_part(annotation)
        if value and self.function_in(value):
            self.define_method(self.klass, short, node, value)
        elif type_ and type_.type == "function_type" and node.type == "property_signature" and self._is_port(node):
            self._method(short, node, type_, [])
        else:
            with self.symbol(self.qualified(short), "variable", node):
                self._decorators(node.children_by_field_name("decorator"))
                self.declare("this", [Chain(Root.SELF, self.klass)])
                types, sink = self.types(annotation), undecided()
                values = self.values(value, sink, types) or [OPAQUE_CHAIN if is_constant else NOTHING_CHAIN]
                settle(sink, self.state(self.klass, short, row(node), types or values, DECLARED if types else PLAIN))

    def _is_port(self, member: Node) -> bool:
        """Whether objects implement this function. Among a component's properties it is only a value passed in."""
        return not self.klass.endswith(("Props", "Options", "Params")) and not self.text(member).startswith("on")
