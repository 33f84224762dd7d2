"""Walks along edges: to subclasses, overrides and callees."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from math import inf

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.ids import place

Incoming = Callable[[str, Collection[EdgeKind]], list[Edge]]


def descendants(graph: Graph, target: str, kind: EdgeKind, incoming: Incoming | None = None) -> list[str]:
    """The subclasses of a class or the overrides of a method, at any depth. `incoming` may stand in for the graph's."""
    edges_to = incoming or graph.incoming
    return list(distances_from([target], lambda parent: map(graph.origin, edges_to(parent, [kind]))))[1:]


def ancestors(graph: Graph, target: str) -> list[str]:
    """The methods that a method overrides, nearest first."""
    return list(distances_from([target], partial(targets_of, graph, {"overrides"})))[1:]


def targets_of(graph: Graph, kinds: Collection[EdgeKind], origin: str) -> list[str]:
    """The nodes that a symbol's own edges lead to."""
    path, name = place(origin)
    index = graph.files[path].facts.named.get(name) if path in graph.files else None
    return [edge.target for edge in graph.links(path).of(index) if edge.kind in kinds] if index is not None else []


def distances_from(starts: Iterable[str], step: Callable[[str], Iterable[str]], most: float = inf) -> dict[str, int]:
    """The nodes within so many steps, nearest first."""
    distances = dict.fromkeys(starts, 0)
    pending = list(distances)
    for current in pending:
        for other in step(current) if distances[current] < most else ():
            if other not in distances:
                distances[other] = distances[current] + 1
                pending.append(other)
    return distances
