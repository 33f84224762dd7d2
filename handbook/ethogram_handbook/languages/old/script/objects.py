"""Objects with methods, which stand at the top of a file and are read as classes: services, stores and components."""

import dataclasses
from collections.abc import Iterator

from tree_sitter import Node

from ethogram_handbook.languages.old.script.classes import Classes, uncast
from ethogram_handbook.languages.old.script.conventions import MEMBER_GROUPS, OBJECT_WRAPPERS, STORE_MAKERS
from ethogram_handbook.languages.old.script.expressions import FUNCTIONS
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.languages.old.syntax.walker import ANY_ARGUMENTS
from ethogram_handbook.languages.script.declarations import STORE
from ethogram_handbook.model.chains import Chain, Op, Root, named
from ethogram_handbook.model.flows import Sink
from ethogram_handbook.model.scopes import Slot


@dataclasses.dataclass
class _Unwrapped:
    """An object, with what stands around it in `create<State>()(persist((set, get) => ({...}), options))`."""

    node: Node
    is_store: bool = False
    callees: list[Node] = dataclasses.field(default_factory=list)
    other_arguments: list[Node] = dataclasses.field(default_factory=list)
    type_arguments: list[Node] = dataclasses.field(default_factory=list)
    parameters: list[Node] = dataclasses.field(default_factory=list)


class Objects(Classes):
    def definition(self, short: str, node: Node, value: Node) -> Chain | None:
        if (defined := super().definition(short, node, value)) or self.in_function:
            return defined
        value, annotation = uncast(node, value)
        found = self._unwrapped(value)
        if found is None or not any(map(self._method_name, self._own_entries(found.node))):
            return None
        name = self.qualified(short)
        with self.symbol(name, "variable", node):
            self._object(name, found, self.types(annotation or next(iter(found.type_arguments), None)))
        return Chain(Root.CLASS, name, (Op.INSTANCE,))

    def _unwrapped(self, value: Node) -> _Unwrapped | None:
        found, node = _Unwrapped(value), value
        while node.type != "object":
            inner = None
            if node.type == "call_expression":
                inner = self._wrapped_by(node, found)
            elif node.type == "arrow_function" and found.callees:
                found.parameters = parts_of(field(node, "parameters")) or node.children_by_field_name("parameter")
                inner = field(node, "body")
            elif node.type == "parenthesized_expression":
                inner = first_part(node)
            if inner is None:
                return None
            node = inner
        found.node = node
        return found

    def _wrapped_by(self, call: Node, found: _Unwrapped) -> Node | None:
        callee = field(call, "function")
        head = callee if callee and callee.type == "call_expression" else call
        maker = field(head, "function")
        name = self.text(maker) if maker and maker.type == "identifier" else ""
        if maker is None or (name not in STORE_MAKERS and name not in OBJECT_WRAPPERS):
            return None
        arguments = parts_of(field(call, "arguments"))
        inner = next((one for one in arguments if one.type in ("object", "call_expression", *FUNCTIONS)), None)
        found.is_store |= name in STORE_MAKERS
        found.callees.append(maker)
        found.type_arguments += parts_of(field(head, "type_arguments"))
        found.other_arguments += (one for one in arguments if one != inner)
        return inner

    def _own_entries(self, node: Node) -> Iterator[Node]:
        for entry in parts_of(node):
            group = field(entry, "value")
            if group and group.type == "object" and self.text(field(entry, "key")) in MEMBER_GROUPS:
                yield from parts_of(group)
            else:
                yield entry

    def _method_name(self, entry: Node) -> str:
        name = self.text(field(entry, "key") or field(entry, "name")).strip("'\"")
        return name if name.isidentifier() and self.function_in(field(entry, "value") or entry) else ""

    def _object(self, name: str, found: _Unwrapped, types: list[Chain]) -> None:
        sink, entries = self.place(named(self.current.short)), list(self._own_entries(found.node))
        for callee in found.callees:
            self.called(callee, self.path(callee), ANY_ARGUMENTS)
        for argument in found.other_arguments:
            self.visit(argument)
        self.scope = self.klass = name
        self.bind(name, Slot.BASES, [type_.receiver for type_ in types if type_.last is Op.INSTANCE])
        self.bind(name, Slot.OPEN)
        self.keys(found.node, entries, sink)
        if found.is_store:
            self._store(name, found.parameters)
        for entry in entries:
            if method := self._method_name(entry):
                self.define_method(name, method, entry, field(entry, "value") or entry)
            elif found.is_store and not types and self.text(field(entry, "key")).isidentifier():
                self._field_of_store(entry)
            else:
                self._other_entry(entry, sink, types)

    def _other_entry(self, entry: Node, sink: Sink, types: list[Chain]) -> None:
        if not types and entry.type == "shorthand_property_identifier":
            self.bind(self.klass, self.text(entry), [self.visit(entry)])
            return
        alias = self.entry(entry, sink, types)
        if alias and not types:
            self.bind(self.klass, alias.key, [alias.value])
        if self.text(field(entry, "key")) == "builder" and (table := field(entry, "value")):  # a command of yargs
            self.flag_table(table)

    def _store(self, name: str, parameters: list[Node]) -> None:
        """The function that makes a store is given `set` and `get`, which are its `setState` and `getState`."""
        self.publish(STORE, name)
        itself = Chain(Root.CLASS, name, (Op.INSTANCE,))
        for parameter, method in zip(parameters, ("setState", "getState"), strict=False):
            self.declare(self.text(field(parameter, "pattern") or parameter), [itself.then(method)])

    def _field_of_store(self, entry: Node) -> None:
        short, sink = self.text(field(entry, "key")), undecided()
        with self.symbol(self.qualified(short), "variable", entry):
            settle(sink, self.state(self.klass, short, row(entry), self.values(field(entry, "value"), sink)))
