"""Equal literals that feed the same state or parameter. They are compared by meaning: `days=3` is `hours=72`."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Bounds, Position, Search, Step
from ethogram_handbook.analysis.flow.transfers import Kind, Slot
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.literals import LiteralValue, Operand, operands_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.ids import kind_of, label, short_name
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing, parts, whole
from ethogram_handbook.source.paths import role_of

_NEARBY = Bounds(cost=6.5, steps=250, computing=1.0, finds_functions=False)
_MOST_SINKS = 12
_MOST_TWINS = 8
_MOST_NAMESAKE_FILES = 30


class Twin(NamedTuple):
    operand: Operand
    literal: LiteralValue  # as it arrives
    shared: tuple[str, ...]  # the names of what both feed
    is_by_name: bool = False  # they only go by the same name

    @property
    def site(self) -> Site:
        # A value that is bound to a statement of SQL is tied to all of its columns, so no one of several is certain.
        verb = "stands for" if self.is_by_name else "goes into one or more of" if self.shared[1:] else "goes into"
        note = f"has its own `{self.literal.written}`, which also {verb} {listing(f'`{one}`' for one in self.shared)}"
        return Site(self.operand.path, self.operand.owner, self.operand.line, "repeats", not self.is_by_name, note, 1)


def footprint_of_value(flows: FlowGraph, operand: Operand) -> Footprint:
    assert operand.literal is not None
    written = operand.literal.written
    own = Site(operand.path, operand.owner, operand.line, "declares", note=f"sets `{written}`")
    return Footprint(written, "value", [own, *(twin.site for twin in twins_of(flows, operand, operand.literal))])


def twins_of(flows: FlowGraph, operand: Operand, sought: LiteralValue) -> list[Twin]:
    """The literals equal to `sought` that go where an operand goes."""
    flows.roles = {"product", role_of(operand.path)}
    found: dict[tuple[str, int], Twin] = {}
    sinks = list(_sinks(flows, operand))
    flows.reader.allows(len(sinks), _MOST_SINKS, f"places take the value of `{operand.name or operand.path}`")
    for name, sink in sinks[:_MOST_SINKS]:
        equal = [one for one in _literals_feeding(flows, sink) if one.literal.means(sought.scaled(sink.seconds))]
        for twin in equal if flows.reader.allows(len(equal), _MOST_TWINS, f"equal values feed `{name}`") else ():
            known = found.get((twin.operand.path, twin.operand.line), twin)
            found[twin.operand.path, twin.operand.line] = known._replace(
                shared=(*dict.fromkeys([*known.shared, name]),)
            )
    for twin in _namesakes(flows, operand, sought):
        found.setdefault((twin.operand.path, twin.operand.line), twin)
    found.pop((operand.path, operand.line), None)
    return [found[key] for key in sorted(found) if role_of(key[0]) in flows.roles]


def _sinks(flows: FlowGraph, operand: Operand) -> Iterator[tuple[str, Step]]:
    """The state and the parameters that it goes into, by itself or as part of a sum, each with its name."""

    def is_an_end(slot: Slot) -> bool:
        """A constant or a setting is only on the value's way. What it is then written to is the end."""
        if slot.kind is not Kind.STATE:
            return False
        return bool(kind_of(slot.name)) or any(edge.is_change for edge in flows.edges(slot.name, ["writes"]))

    builder = flows.builder(operand.path, operand.owner)
    builder.build(builder.body.at(operand.line))
    nodes = (node for one in builder.body.at(operand.line) for node in trees.walk(one.value))
    slots = {builder.values.get(id(node)): None for node in nodes if node.line == operand.line and node == operand.node}
    search = Search(flows, True, _NEARBY, is_an_end=is_an_end).run(Step(Position(slot)) for slot in slots if slot)
    for slot, step in ((position.slot, step) for position, step in search.reached.items() if not position.path):
        if slot.kind is Kind.STATE and (kind_of(slot.name) != "key" or len(parts(short_name(slot.name))) > 1):
            yield label(slot.name), step
        elif slot.kind is Kind.DEFINITION:
            function = flows.builder_of(slot)
            if (definition := function.body.operations[slot.number]).how == "parameter":
                yield f"{label(function.function.name)}({trees.last_name(definition.target)})", step


def _literals_feeding(flows: FlowGraph, sink: Step) -> Iterator[Twin]:
    for position, step in Search(flows, False, _NEARBY).run([Step(Position(sink.position.slot))]).reached.items():
        if position.slot.kind is Kind.LITERAL and not position.path:
            builder = flows.builder_of(position.slot)
            operation, node = builder.literals[position.slot]
            for operand in operands_of(builder.file, [operation]):
                if operand.node is node and operand.literal:
                    yield Twin(operand, operand.literal.scaled(step.seconds), ())


def _namesakes(flows: FlowGraph, operand: Operand, sought: LiteralValue) -> Iterator[Twin]:
    """Equal literals under the same name of several words, as in a second front end or a config file."""
    term = whole(operand.name)
    paths = sorted(flows.graph.mentioning(operand.name)) if len(parts(operand.name)) > 1 else []
    paths = [path for path in paths if role_of(path) in flows.roles]
    is_rare = flows.reader.allows(len(paths), _MOST_NAMESAKE_FILES, f"files have `{operand.name}`")
    for file in (flows.graph.files[path] for path in paths if is_rare):
        operations = (one for owner in sorted(file.terms.by_symbol(term)) for one in file.facts.operations(owner))
        for other in operands_of(file, operations):
            if other.literal and other.literal.means(sought) and whole(other.name) == term:
                yield Twin(other, other.literal, (operand.name,), is_by_name=True)
