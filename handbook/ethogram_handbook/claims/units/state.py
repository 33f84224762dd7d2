"""The table of state: what the project changes as it runs, with who writes it and who reads it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from ethogram_handbook.claims.units.view import is_in_a_test
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import TOUCHING, Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import label, place

_KINDS = {"column": "column", "table": "table", "env": "environment", "key": "key"}


@dataclass(frozen=True)
class Site:
    span: Span
    inferred: bool
    sets_up: bool  # a definition, or the first value of a new object

    @property
    def name(self) -> str:
        return self.span.symbol or self.span.path


@dataclass(frozen=True)
class State:
    id: str
    name: str
    kind: str
    writers: list[Site]
    readers: list[Site]

    @property
    def files_changing(self) -> int:
        """State that several files change is where half-fixes happen. Keys of one name may be in different dicts."""
        return len({site.span.path for site in self.writers if not site.sets_up}) if self.kind != "key" else 0


def state_table(graph: Graph, paths: list[str]) -> list[State]:
    """Most widely changed first."""
    touches: dict[str, list[Edge]] = defaultdict(list)
    for path in paths:
        for edge in graph.links(path).edges:
            if edge.kind in TOUCHING and not is_in_a_test(graph, edge):
                touches[edge.target].append(edge)
    rows = []
    for target, edges in touches.items():
        if kind := _kind(graph, target):
            writers = _sites(graph, (edge for edge in edges if edge.kind != "reads"))
            through = (edge for other in _declared_above(graph, target) for edge in touches.get(other, ()))
            readers = _sites(graph, (edge for edge in (*edges, *through) if edge.kind == "reads"))
            if kind in ("column", "table") or (any(not one.sets_up for one in writers) and (readers or kind != "key")):
                rows.append(State(target, label(target), kind, writers, readers))
    return sorted(rows, key=lambda row: (-row.files_changing, row.kind == "key", -len(row.readers), row.name))


def _declared_above(graph: Graph, attribute: str) -> list[str]:
    """The same attribute of each class or Protocol that its own class stands in for. Code reads it through those."""
    path, name = place(attribute)
    owner, _, short = name.rpartition(".")
    index = graph.files[path].facts.named.get(owner) if path and owner else None
    if index is None:
        return []
    links, symbols = graph.links(path), graph.files[path].facts.symbols
    above = [edge.target for edge in links.of(index) if edge.kind == "inherits"]
    for member in takewhile(lambda at: symbols[at].start <= symbols[index].end, range(index + 1, len(symbols))):
        above += (edge.target.rpartition(".")[0] for edge in links.of(member) if edge.kind == "overrides")
    return [f"{parent}.{short}" for parent in dict.fromkeys(above)]


def _kind(graph: Graph, target: str) -> str:
    path, name = place(target)
    if not path:
        return _KINDS.get(target.partition(":")[0], "")
    symbol = graph.symbol(target)
    if not name or (symbol and symbol.kind != "variable"):
        return ""
    return "attribute" if "." in name else "variable"


def _sites(graph: Graph, edges: Iterable[Edge]) -> list[Site]:
    """One for each function."""
    found: dict[str, Site] = {}
    for edge in edges:
        owner = graph.files[edge.path].facts.symbols[edge.owner]
        sets_up = not edge.is_change or owner.kind != "function" or owner.short in CONSTRUCTORS
        span = Span(edge.path, owner.name, edge.line, edge.line)
        found.setdefault(span.ref, Site(span, not edge.resolved, sets_up and edge.kind != "reads"))
    return sorted(found.values(), key=lambda site: (site.sets_up, site.inferred))
