"""A unit's code, gathered once for everything that is said about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.source.paths import role_of


@dataclass(frozen=True)
class Body:
    """One member, with the functions nested in it."""

    id: str
    file: File
    symbol: Symbol
    owners: range
    """The indexes of its symbol and of those inside it."""
    edges: list[Edge]

    @property
    def name(self) -> str:
        return self.symbol.name or self.file.path

    def span(self, start: int, end: int = 0) -> Span:
        return Span(self.file.path, self.symbol.name, start, end or start)


def body_of(graph: Graph, node_id: str) -> Body | None:
    symbol, path = graph.symbol(node_id), place(node_id).path
    if symbol is None:
        return None
    file, links = graph.files[path], graph.links(path)
    symbols = file.facts.symbols
    first = last = file.facts.named[symbol.name]
    # A property's getter and setter, or a function's overloads, share one name.
    while last + 1 < len(symbols) and f"{symbols[last + 1].name}.".startswith(f"{symbol.name}."):
        last += 1
    owners = range(first, last + 1)
    edges = sorted((edge for index in owners for edge in links.of(index)), key=lambda edge: edge.line)
    return Body(node_id, file, symbol, owners, edges)


def span_of(graph: Graph, edge: Edge) -> Span:
    return Span(edge.path, place(graph.origin(edge)).name, edge.line, edge.line)


def is_in_a_test(graph: Graph, edge: Edge) -> bool:
    return role_of(edge.path) == "test" or graph.files[edge.path].facts.symbols[edge.owner].is_test


def is_sure(graph: Graph, edge: Edge) -> bool:
    """Whether it is resolved, or at least the only match of its name."""
    return edge.resolved or sum(other.kind == edge.kind for other in graph.links(edge.path).at(edge.use)) <= 1


def is_running_change(graph: Graph, edge: Edge) -> bool:
    """Whether a function changes something that has already been set up."""
    owner = graph.files[edge.path].facts.symbols[edge.owner]
    return edge.is_change and owner.kind == "function" and owner.short not in CONSTRUCTORS


class UnitView:
    def __init__(self, graph: Graph, unit: Unit) -> None:
        self.graph, self.unit = graph, unit
        self._members = frozenset(unit.members)

    @cached_property
    def bodies(self) -> list[Body]:
        """A module's own statements are part of its unit."""
        top_level = [self.unit.scope] if self.unit.scope.endswith("::") else []
        return [body for id_ in (*self.unit.members, *top_level) if (body := body_of(self.graph, id_))]

    @property
    def focus(self) -> Body | None:
        """The member that the unit was asked for by."""
        return self.bodies[0] if self.unit.has_focus and self.bodies else None

    @cached_property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(place(id_).path for id_ in (self.unit.scope, *self.unit.members) if id_))

    def holds(self, node_id: str) -> bool:
        path, name = place(node_id)
        while name and node(path, name) not in self._members:
            name = name.rpartition(".")[0]
        return bool(name)

    def ways_in(self, body: Body) -> Iterator[Edge]:
        """Every call to a member, directly or through a method that it overrides. Those of tests are left out."""
        constructor = body.symbol.short in CONSTRUCTORS
        for target in (body.id, *(() if constructor else ancestors(self.graph, body.id))):
            for edge in self.graph.incoming(target, INVOKING):
                is_seen = role_of(body.file.path) == "test" or not is_in_a_test(self.graph, edge)
                if is_seen and (target == body.id or edge.manner != "super"):
                    yield edge
