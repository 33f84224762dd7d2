"""The slots of one body, and the transfers that its expressions make. `calls.py` adds those of its calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Final, NamedTuple

from ethogram_handbook.analysis.flow.implied import TAKEN_BY, ImpliedCalls
from ethogram_handbook.analysis.flow.transfers import (
    ANY,
    ELEMENT,
    END,
    RESULT,
    SENT,
    UNNAMED,
    AccessPath,
    Effect,
    Invocation,
    Key,
    Kind,
    Slot,
    Spread,
    Target,
    Transfer,
    Transfers,
)
from ethogram_handbook.analysis.literals import folded
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.edges import TOUCHING, Edge
from ethogram_handbook.model.ids import is_named_state, kind_of, node
from ethogram_handbook.model.operations import Body, Operation
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.trees import Expression

_TRANSPARENT: Final = frozenset({"await", "&", "&mut", "*", "?", "inner", "...", "**", "+"})
_BESIDE_A_FIELD: Final = 2.0
"""The cost of following an object, where the field that is read from it is known and followed by itself."""


class Location(NamedTuple):
    """Where an assignment puts a value."""

    slot: Slot
    keys: AccessPath = ()
    role: Role | None = "passes"
    resolved: bool = True


class Expressions:
    def __init__(self, transfers: Transfers, reader: Reader, path: str, index: int) -> None:
        self.transfers, self.reader, self.path = transfers, reader, path
        self.file = reader.graph.files[path]
        self.facts, self.links = self.file.facts, reader.graph.links(path)
        self.body: Body = self.facts.body(index)
        self.name = node(path, str(index))
        self.function = Slot(Kind.FUNCTION, node(path, self.facts.symbols[index].name))
        self.operation: Operation
        self.closures: dict[Slot, trees.Closure] = {}
        self.values: dict[int, Slot | None] = {}
        self.literals: dict[Slot, tuple[Operation, Expression]] = {}
        self.reads: dict[Slot, trees.Name] = {}
        self.reads_by_name: dict[str, list[Slot]] = defaultdict(list)
        self.options: set[int] = set()
        """The ids of the objects that are written out as arguments, whose entries stand for keywords."""
        self.explained: set[tuple[int, str]] = set()
        """The use and the target of each edge that has become a transfer."""

    def call(self, call: trees.Call) -> Slot:
        raise NotImplementedError

    # Slots and sites

    def callable(self, closure: trees.Closure | None) -> Slot:
        if closure is None:
            return self.function
        slot = Slot(Kind.FUNCTION, self.name, id(closure))
        self.closures[slot] = closure
        return slot

    def read(self, operation: Operation, name: str) -> Slot:
        return Slot(Kind.READ, f"{self.name} {name}", operation.index)

    def variable(self, kind: Kind, name: trees.Name) -> Slot | None:
        """A local variable of this function or of one around it."""
        home = self.facts.home_of(name.scope, name.name)
        if home is None:
            return None
        scope = self.facts.scopes[home]
        marks, sources = scope.names[name.name].marks, scope.names[name.name].sources
        is_imported = marks.is_import or (len(sources) == 1 and _is_an_import(sources[0].chain))
        if scope.is_class or marks.is_state or is_imported:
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
            case trees.Unary("not", trees.Unary("not", operand)):
                return self.value(operand)
            case trees.Unary("each" | "<-" | "entered" as taking, operand):
                self._taken(taking, operand, slot)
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

    def _taken(self, taking: str, operand: Expression, slot: Slot) -> None:
        """What a loop, a channel or `with` gives. A context manager may be a generator."""
        value, site = self.value(operand), self.site(operand)
        if taking == "entered":
            self.move(value, slot)
        if taking != "entered" or any(edge.kind == "calls" for edge in self.links.of_expression(operand)):
            self.move(value, slot, site, load=(SENT if taking == "<-" else ELEMENT,))
        for method, keys in TAKEN_BY.get(taking, {}).items():
            self.move(self.implied(operand, method), slot, site, load=(RESULT, *keys))

    def implied(self, subject: Expression, method: str, *arguments: Expression | None) -> Slot | None:
        """What is returned by a method of the project's that the language calls on the subject, if there is one."""
        targets = self._implied.targets(self.operation, subject, method)
        if not targets:
            return None
        invocation = self.invocation(subject, targets)
        self.fill_positions(filter(None, arguments), invocation, "passes")
        return invocation.as_(Kind.RETURNED)

    @cached_property
    def _implied(self) -> ImpliedCalls:
        return ImpliedCalls(self.facts, self.links, self.body)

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
        invocation = self.invocation(name, [Target(Slot(Kind.FUNCTION, getter.target), getter.resolved)])
        self.move(invocation.as_(Kind.RETURNED), slot, load=(RESULT,))

    def invocation(self, at: Expression, targets: list[Target], callee: Slot | None = None) -> Slot:
        """If its callee has to be searched for and is not found, it is taken for a library's."""
        slot = Slot(Kind.ARGUMENTS, self.name, len(self.transfers.invocations))
        self.transfers.invoke(Invocation(slot, self.site(at), targets, callee))
        if callee:
            outside = slot.as_(Kind.OUTSIDE)
            self.move(outside, slot.as_(Kind.RETURNED), self.site(at), (ANY,), (RESULT,), "mixes")
            self.move(outside, END, self.site(at, "uses"), (ANY,), escapes=True)
        return slot

    def _attribute(self, attribute: trees.Attribute, slot: Slot) -> Slot | None:
        holder, is_known = self.value(attribute.value), self._named(attribute, slot)
        is_known &= not all(kind_of(edge.target) == "key" for edge in self.links.of_expression(attribute))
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
        self.move(self.implied(item.value, "__getitem__", item.index), slot, self.site(item), load=(RESULT,))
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
            self.put(self.value(last), self.locations(first[0], (SENT,)), last)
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
            self.put(
                value,
                (one._replace(role="passes") for one in written) if id(record) in self.options else written,
                entry,
            )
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
            if looped := mapping_looped_over(definition):
                return self.value(looped)
        return None

    # Where values are put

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
        unnamed = [Location(UNNAMED, role=None)] if ANY in keys else []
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
                return [Location(variable, keys), *(unnamed if unnamed and self._is_receiver(holder) else ())]
        return [Location(END, role="uses"), *unnamed]

    def _is_receiver(self, name: trees.Name) -> bool:
        binding = self.facts.scopes[self.facts.home_of(name.scope, name.name) or ""].names[name.name]
        return any(source.chain.root is Root.SELF and not source.chain.steps for source in binding.sources)

    def is_parameter(self, name: Expression) -> bool:
        return type(name) is trees.Name and any(one.how == "parameter" for one in self.body.assignments(name))


def mapping_looped_over(definition: Operation) -> Expression | None:
    """If this gives a loop's variable each key of a mapping in turn."""
    match definition.value:
        case trees.Index(trees.Unary("each", trees.Call(callee, arguments)), trees.Constant(0)):
            if trees.last_name(callee) in ("items", "entries", "range"):
                return arguments[0] if arguments else getattr(callee, "value", None)
    return None


def _key(name: str) -> Key:
    """Rust reads a position as a field."""
    return int(name) if name.isascii() and name.isdigit() else name


def _is_an_import(value: Chain) -> bool:
    return value.root is Root.IMPORT and Op.CALLED not in value.steps
