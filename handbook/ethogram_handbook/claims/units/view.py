"""A unit's code, gathered once for everything that is said about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.claims.units.derive import Unit
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Branch, Note, Symbol
from ethogram_handbook.model.ids import label, node, place
from ethogram_handbook.source.paths import role_of

FIELDS = ("trigger", "permission", "state_changes", "success_path", "failure_paths", "edge_cases")


@dataclass(frozen=True)
class Body:
    """One member, with the functions nested in it."""

    id: str
    file: File
    symbol: Symbol
    edges: list[Edge]
    notes: list[Note]
    branches: list[Branch]

    @property
    def name(self) -> str:
        return self.symbol.name

    def cite(self, start: int, end: int = 0) -> str:
        return f"{self.id}:{max(start, self.symbol.start)}-{min(end or start, self.symbol.end)}"


def body_of(graph: Graph, node_id: str) -> Body | None:
    symbol, path = graph.symbol(node_id), place(node_id).path
    if symbol is None:
        return None
    file, links = graph.files[path], graph.links(path)
    first = last = file.facts.named[symbol.name]
    while last + 1 < len(file.facts.symbols) and file.facts.symbols[last + 1].end <= symbol.end:
        last += 1
    edges = sorted((edge for index in range(first, last + 1) for edge in links.of(index)), key=lambda edge: edge.line)
    notes = [note for note in file.facts.notes if first <= note.owner <= last]
    return Body(node_id, file, symbol, edges, notes, [b for b in file.facts.branches if first <= b.owner <= last])


def cite(node_id: str, start: int, end: int) -> str:
    return f"{node_id.removesuffix('::')}:{start}-{end}"


def cite_edge(graph: Graph, edge: Edge, start: int = 0) -> str:
    return f"{graph.origin(edge).removesuffix('::')}:{start or edge.line}-{edge.line}"


def spelled(graph: Graph, edge: Edge) -> str:
    """The target as the code names it there."""
    use = graph.use_of(edge)
    if use is None or use.chain is None or not use.names:
        return label(edge.target)
    is_written = use.chain.dotted in graph.files[edge.path].lines[use.line - 1]
    return use.chain.dotted if is_written and len(use.chain.steps) == len(use.names) - 1 else use.names[-1]


class UnitView:
    def __init__(self, graph: Graph, unit: Unit) -> None:
        self.graph, self.unit = graph, unit
        self._members = frozenset(unit.members)

    @cached_property
    def bodies(self) -> list[Body]:
        return [body for id_ in self.unit.members if (body := body_of(self.graph, id_))]

    @cached_property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(place(id_).path for id_ in self.unit.members))

    def holds(self, node_id: str) -> bool:
        path, name = place(node_id)
        while name and node(path, name) not in self._members:
            name = name.rpartition(".")[0]
        return bool(name)

    def ways_in(self, body: Body) -> Iterator[Edge]:
        """Every call to a member from the product, directly or through a method that it overrides."""
        constructor = body.symbol.short in CONSTRUCTORS
        for target in (body.id, *(() if constructor else ancestors(self.graph, body.id))):
            for edge in self.graph.incoming(target, INVOKING):
                from_product = role_of(edge.path) == role_of(body.file.path)
                from_product &= not self.graph.files[edge.path].facts.symbols[edge.owner].is_test
                if from_product and (target == body.id or edge.manner != "super"):
                    yield edge
