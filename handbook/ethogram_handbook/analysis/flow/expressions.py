"""The transfers that a body's assignments, results, tests and expressions make. `calls.py` adds those of its calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from ethogram_handbook.analysis.flow.transfers import (
    ANY,
    ELEMENT,
    END,
    RESULT,
    AccessPath,
    Effect,
    Key,
    Kind,
    Slot,
    Spread,
    Transfer,
    Transfers,
)
from ethogram_handbook.analysis.literals import folded
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import TOUCHING, Edge
from ethogram_handbook.model.ids import is_named_state, kind_of, node
from ethogram_handbook.model.operations import Body, Operation
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.trees import Expression

_TRANSPARENT: Final = frozenset({"await", "&", "&mut", "*", "?", "inner", "entered", "...", "**", "+"})
_BESIDE_A_FIELD: Final = 2.0
"""The cost of following an object, where the field that is read from it is known and followed by itself."""


class Location(NamedTuple):
    """Where an assignment puts a value."""

    slot: Slot
    keys: AccessPath = ()
    role: Role | None = "passes"
    resolved: bool = True


class Expressions:
    """Builds the transfers of one body's operations, as they are asked for."""

    def __init__(self, transfers: Transfers, reader: Reader, path: str, index: int) -> None:
        self.transfers, self.reader, self.path = transfers, reader, path
        self.file = reader.graph.files[path]
        self.facts, self.links = self.file.facts, reader.graph.links(path)
        self.body: Body = self.facts.body(index)
        self.name = node(path, str(index))
        self.function = Slot(Kind.FUNCTION, node(path, self.facts.symbols[index].name))
        self.operation: Operation
        self._built: set[int] = set()
        self.closures: dict[Slot, trees.Closure] = {}
        self.values: dict[int, Slot | None] = {}
        self.literals: dict[Slot, tuple[Operation, Expression]] = {}
        self.reads: dict[Slot, trees.Name] = {}
        self.reads_by_name: dict[str, list[Slot]] = defaultdict(list)
        self.explained: set[tuple[int, str]] = set()
        """The use and the target of each edge that has become a transfer."""

    def call(self, call: trees.Call) -> Slot:
        raise NotImplementedError

    def build(self, operations: Iterable[Operation]) -> None:
        """With each, those that share its expressions: the calls inside it, and the patterns that take it apart."""
        pending, wanted = list(operations), dict[int, Operation]()
        while pending:
            operation = pending.pop()
            if operation.index not in self._built:
                self._built.add(operation.index)
                wanted[operation.index] = operation
                pending += self._sharing(operation)
        for _, self.operation in sorted(wanted.items()):
            self.add(self.operation)

    def _sharing(self, operation: Operation) -> Iterator[Operation]:
        """A call comes just before whatever takes its result. Building it first keeps the recursion shallow."""
        every, at = self.body.operations, operation.index
        yield from self.body.at(operation.start)
        yield from (one for one in every[at - 1 : at] if one.kind == "call" and one.end >= operation.start - 1)
        yield from every[at + 1 : at + 2] if operation.kind == "call" else ()
        if operation.kind == "test" and operation.how == "case":
            arms = (one.last for one in self.body.branches if one.last.kind == "case")
            yield from (one for arm in arms for one in self.body.at(arm.line))

    def add(self, operation: Operation) -> None:
        if operation.target:
            self.assign(operation.target, operation.value)
        elif operation.kind == "test" or operation.how in ("raise", "panic", "exit"):
            self.use(self.value(operation.value), operation.value)
        elif operation.kind == "return":
            self._give(operation, self.callable(operation.closure).as_(Kind.OUTPUTS))
        else:
            self.value(operation.value)

    def _give(self, operation: Operation, outputs: Slot) -> None:
        given = operation.value
        if operation.how in ("return", "yield"):
            keys = (RESULT,) if operation.how == "return" else (RESULT, ELEMENT)
            self.move(self.value(given), outputs, self.site(given, "passes"), store=keys)
        elif operation.how == "fail" and type(given) is trees.Items:  # the results beside an error
            results = Slot(Kind.VALUE, f"{self.name} results", operation.index)
            self.fill_positions(given.items[:-1], results, "passes")
            self.move(results, outputs, store=(RESULT,))

    # Slots and sites

    def callable(self, closure: trees.Closure | None) -> Slot:
        if closure is None:
            return self.function
        slot = Slot(Kind.FUNCTION, self.name, id(closure))
        self.closures[slot] = closure
        return slot

    def definition(self, operation: Operation) -> Slot:
        return Slot(Kind.DEFINITION, self.name, operation.index)

    def definitions_of(self, variable: Slot, name: str) -> Iterator[Slot]:
        for operation in self.body.operations:
            target = operation.target
            if type(target) is trees.Name and target.name == name and self.variable(variable.kind, target) == variable:
                yield self.definition(operation)

    def read(self, operation: Operation, name: str) -> Slot:
        return Slot(Kind.READ, f"{self.name} {name}", operation.index)

    def variable(self, kind: Kind, name: trees.Name) -> Slot | None:
        """A local variable of this function or of one around it."""
        home = self.facts.home_of(name.scope, name.name)
        if home is None:
            return None
        scope = self.facts.scopes[home]
        if scope.is_class or scope.names[name.name].marks.is_state or scope.names[name.name].marks.is_import:
            return None
        return Slot(kind, f"{node(self.path, home)} {name.name}") if home or self.body.assignments(name) else None

    def site(self, at: Expression | trees.Entry | None, role: Role | None = None, resolved: bool = True) -> Site:
        return Site(self.path, self.operation.owner, (at and at.line) or self.operation.start, role, resolved)

    def move(
        self,
        source: Slot | None,
        target: Slot,
        site: Site | None = None,
        load: AccessPath = (),
        store: AccessPath = (),
        effect: Effect = "copies",
        *,
        cost: float = 0.0,
        spread: Spread | None = None,
        escapes: bool = False,
        seconds: float = 0.0,
    ) -> None:
        if source:
            self.transfers.add(Transfer(source, target, site, load, store, effect, cost, spread, escapes, seconds))

    def use(self, source: Slot | None, at: Expression | None) -> None:
        self.move(source, END, self.site(at, "uses"), effect="derives")

    def derive(self, operands: Iterable[Expression], target: Slot, effect: Effect = "derives") -> None:
        for operand in operands:
            self.move(self.value(operand), target, self.site(operand, "uses"), effect=effect)

    def state_edges(self, edges: Iterable[Edge]) -> list[Edge]:
        found = [edge for edge in edges if edge.kind in TOUCHING and kind_of(edge.target) != "tag"]
        self.explained.update((edge.use, edge.target) for edge in found)
        return found

    def read_state(self, edges: Iterable[Edge], target: Slot, at: Expression) -> bool:
        found = self.state_edges(edges)
        for edge in found:
            self.move(Slot(Kind.STATE, edge.target), target, self.site(at, None, edge.resolved))
        return bool(found)

    # Expressions

    def value(self, expression: Expression | None) -> Slot | None:
        if expression is None:
            return None
        key = id(expression)
        if key not in self.values:
            if folded(expression, self.operation):
                literal = self.values[key] = Slot(Kind.LITERAL, self.name, key)
                self.literals[literal] = self.operation, expression
            else:
                self.values[key] = self._evaluate(expression, Slot(Kind.VALUE, self.name, key))
        return self.values[key]

    def _evaluate(self, expression: Expression, slot: Slot) -> Slot | None:
        match expression:
            case trees.Name():
                return self._name(expression, slot)
            case trees.Constant():
                return None
            case trees.Call():
                return self.call(expression)
            case trees.Closure():
                return self.callable(expression)
            case trees.Attribute():
                return self._attribute(expression, slot)
            case trees.Index():
                self._item(expression, slot)
            case trees.Setting():
                self.read_state(self.links.of_expression(expression), slot, expression)
            case trees.Unary(operator, operand) if operator in _TRANSPARENT:
                return self.value(operand)
            case trees.Unary("each" | "<-", operand):
                self.move(self.value(operand), slot, self.site(operand), load=(ELEMENT,))
            case trees.Unary("yield" | "yield from"):
                return None
            case trees.Binary():
                self._binary(expression, slot)
            case trees.Choice(_, then, otherwise):
                self.move(self.value(then), slot)
                self.move(self.value(otherwise), slot)
            case trees.Items(_, items):
                self.fill_positions(items, slot, "passes")
            case trees.Record():
                self._record(expression, slot)
            case trees.Comprehension(kind, element):
                keys = () if kind == "dict" else (ELEMENT,)
                self.move(self.value(element), slot, self.site(element), store=keys)
            case _:
                self.derive(trees.parts(expression), slot)
        return slot

    def _name(self, name: trees.Name, slot: Slot) -> Slot | None:
        return slot if self._named(name, slot) else self.local(name)

    def local(self, name: trees.Name) -> Slot | None:
        if not self.variable(Kind.UPDATED, name):
            return None
        read = self.read(self.operation, name.name)
        if read not in self.reads:
            self.reads[read] = name
            self.reads_by_name[name.name].append(read)
        return read

    def _named(self, name: trees.Name | trees.Attribute, slot: Slot) -> bool:
        """Connect the state or the function that a name stands for. Returns whether there is any."""
        edges = self.links.of_expression(name) if name.use != trees.NO_USE else []
        for edge in edges:
            if edge.kind == "refers":
                self.move(Slot(Kind.FUNCTION, edge.target), slot, self.site(name, None, edge.resolved))
            elif edge.kind == "calls":
                self.get(edge, name, slot)
        self.read_state(edges, slot, name)
        return bool(edges)

    def get(self, getter: Edge, name: Expression, slot: Slot) -> None:
        raise NotImplementedError

    def _attribute(self, attribute: trees.Attribute, slot: Slot) -> Slot | None:
        holder, is_known = self.value(attribute.value), self._named(attribute, slot)
        if not (holder or is_known):  # it is a library's
            return None
        if attribute.name == "length" and not is_known:
            self.derive([attribute.value], slot)
        cost = _BESIDE_A_FIELD if is_known else 0.0
        self.move(holder, slot, self.site(attribute), load=(_key(attribute.name),), cost=cost)
        if not is_known:
            self.move(Slot(Kind.UNTYPED, attribute.name), slot, self.site(attribute))
        return slot

    def _item(self, item: trees.Index, slot: Slot) -> None:
        holder = self.value(item.value)
        if type(item.index) is trees.Binary and item.index.operator in (":", ".."):
            self.derive(item.index.operands, slot)
            self.move(holder, slot, self.site(item, "uses"), effect="mixes")
            return
        if not self._is_beside_an_error(item.value):
            self.move(holder, slot, self.site(item), load=(self.key(item.index),))
        elif item.index == trees.Constant(0):
            self.move(holder, slot)
        is_named = self.read_state(self.links.of_expression(item), slot, item)
        if not (is_named and type(item.index) is trees.Constant):
            self.derive([item.index], slot, "names")

    def _is_beside_an_error(self, value: Expression) -> bool:
        """In Go, a setting that is looked up, and what a channel gives, may be the first of two results."""
        is_setting = type(value) is trees.Call and value.state != trees.NO_USE
        return self.file.language.family == "go" and (is_setting or getattr(value, "operator", "") == "<-")

    def _binary(self, binary: trees.Binary, slot: Slot) -> None:
        *first, last = binary.operands
        if binary.operator in ("or", "??", ":=", ","):
            for operand in binary.operands if binary.operator in ("or", "??") else (last,):
                self.move(self.value(operand), slot)
        elif binary.operator == "and":
            self.derive(first, slot)
            self.move(self.value(last), slot, self.site(last, "uses"))
        elif binary.operator == "<-":
            self.put(self.value(last), self.locations(first[0], (ELEMENT,)), last)
        else:
            units = (quantities.DURATION_CONSTANTS.get(trees.dotted(one), 0.0) for one in binary.operands)
            seconds = max(units) if binary.operator == "*" else 0.0
            effect: Effect = "mixes" if binary.operator in ("+", "|") else "derives"
            for operand in binary.operands:
                self.move(self.value(operand), slot, self.site(operand, "uses"), effect=effect, seconds=seconds)

    def fill_positions(self, items: Iterable[Expression], slot: Slot, role: Role | None) -> None:
        """After a spread, positions are no longer known."""
        is_counted = True
        for position, item in enumerate(items):
            site = self.site(item, role)
            if trees.is_spread(item):
                self.move(self.value(item), slot, site, spread=Spread(shift=position, takes_names=False))
                is_counted = False
            else:
                self.move(self.value(item), slot, site, store=(position if is_counted else ELEMENT,))

    def _record(self, record: trees.Record, slot: Slot) -> None:
        named = frozenset[str]()
        for entry in reversed(record.entries):  # a later entry replaces an earlier one
            value = self.value(entry.value)
            if not entry.name and not entry.key:
                self.move(value, slot, self.site(entry, "passes"), spread=Spread(without=named))
                continue
            named |= {entry.name}
            written = list(self.written(self.links.of_expression(entry)))
            self.put(value, written, entry)
            is_a_field = any(not is_named_state(one.slot.name) for one in written)
            if mapping := self.mapping_keyed_by(entry.key, entry.value):
                self.move(mapping, slot, self.site(entry, "passes"))
            elif not (is_a_field and record.of_type):
                key = self.key(entry.key) if entry.key else _key(entry.name)
                self.move(value, slot, self.site(entry, None if is_a_field else "passes"), store=(key,))
            self.use(self.value(entry.key), entry.key)

    def key(self, index: Expression) -> Key:
        """The name of a constant stands for its value."""
        if type(index) is trees.Constant and type(index.value) is int:
            return index.value if index.value >= 0 else ELEMENT
        if text := trees.text_of(index):
            return text
        return name if (name := trees.last_name(index)).isupper() else ANY

    def mapping_keyed_by(self, key: Expression | None, value: Expression | None) -> Slot | None:
        """The mapping whose entries keep their keys here: in `new[key] = old[key]`, or in a loop over its items."""
        match value:
            case trees.Index(mapping, same) | trees.Call(trees.Attribute(mapping, "get" | "pop"), (same, *_)):
                if type(key) is trees.Name and same == key and self.key(key) == ANY:
                    return self.value(mapping)
        for definition in self.body.reaching(key, self.operation) if type(key) is trees.Name else ():
            match definition.value:
                case trees.Index(trees.Unary("each", trees.Call(callee, arguments)), trees.Constant(0)):
                    if trees.last_name(callee) in ("items", "entries", "range"):
                        return self.value(arguments[0] if arguments else getattr(callee, "value", None))
        return None

    # Assignments

    def assign(self, target: Expression, expression: Expression | None) -> None:
        value = self.value(expression)
        at = target if self.operation.how in ("parameter", "fill") else expression
        if isinstance(target, trees.Name | trees.Attribute | trees.Setting | trees.Index):
            written = list(self.written(self.links.of_expression(target)))
            self.put(value, written, at)
        match target:
            case trees.Name() if not written:
                self.move(value, self.definition(self.operation), self.site(at, "passes"))
            case trees.Attribute(holder, name) if not written:
                untyped = Location(Slot(Kind.UNTYPED, name), role="stores")
                self.put(value, [untyped, *(one._replace(role=None) for one in self.locations(holder, (name,)))], at)
            case trees.Index(holder, index):
                self.put_item(value, holder, index, at)

    def put_item(self, value: Slot | None, holder: Expression, index: Expression, at: Expression | None) -> None:
        mapping = self.mapping_keyed_by(index, at)
        self.put(mapping or value, self.locations(holder, () if mapping else (self.key(index),)), at)
        self.use(self.value(index), index)

    def put(self, value: Slot | None, locations: Iterable[Location], at: Expression | trees.Entry | None) -> None:
        for slot, keys, role, resolved in locations:
            self.move(value, slot, self.site(at, role, resolved), store=keys)

    def written(self, edges: Iterable[Edge], keys: AccessPath = ()) -> Iterator[Location]:
        for edge in self.state_edges(edges):
            role: Role | None = "declares" if edge.kind == "defines" or self.operation.how == "fill" else "stores"
            if edge.kind != "defines" and is_named_state(edge.target):
                role = None if kind_of(edge.target) == "key" else "passes"
            yield Location(Slot(Kind.STATE, edge.target), keys, role, edge.resolved)

    def locations(self, holder: Expression, keys: AccessPath) -> list[Location]:
        """Where a value goes that is put into an object under these keys."""
        match holder:
            case trees.Unary(_, inner):
                return self.locations(inner, keys)
            case trees.Index(inner, index):
                return self.locations(inner, (self.key(index), *keys))
            case trees.Call(trees.Attribute(inner, "setdefault" | "get"), (index, *_)):
                return self.locations(inner, (self.key(index), *keys))
            case trees.Name() | trees.Attribute() if found := [*self.written(self.links.of_expression(holder), keys)]:
                return found
            case trees.Attribute(inner, name):
                return self.locations(inner, (_key(name), *keys))
            case trees.Name() if variable := self.variable(Kind.UPDATED, holder):
                return [Location(variable, keys)]
        return [Location(END, role="uses")]


def _key(name: str) -> Key:
    """Rust reads a position as a field."""
    return int(name) if name.isascii() and name.isdigit() else name
