"""What matters about each function for deciding which unit it belongs to."""

import math

from msgspec import Struct

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import INVOKING, TOUCHING, Edge, Links
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.ids import node


class Member(Struct, frozen=True, array_like=True, gc=False):
    """A function with all that is nested in it, or a class that has no methods. It holds no line numbers."""

    id: str
    path: str
    name: str
    bulk: int  # the logarithm of its length, so that most edits leave it alone
    is_function: bool
    calls: tuple[str, ...]
    overrides: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    doc: str


def holders(facts: FileFacts) -> list[int]:
    """For each symbol, the outermost function around it, or else itself."""
    result: list[int] = []
    function = 0
    for index, symbol in enumerate(facts.symbols):
        if not (function and symbol.name.startswith(f"{facts.symbols[function].name}.")):
            function = index if symbol.kind == "function" else 0
        result.append(function or index)
    return result


def _is_sure(links: Links, edge: Edge) -> bool:
    """One of several guesses would tie together things that only share a name."""
    return edge.resolved or sum(other.kind == edge.kind for other in links.at(edge.use)) <= 1


def members_of(graph: Graph, path: str) -> tuple[Member, ...]:
    facts, links = graph.files[path].facts, graph.links(path)
    outer = holders(facts)
    with_methods = {symbol.parent for symbol in facts.symbols if symbol.kind == "function"}
    owned: dict[str, list[int]] = {}
    for index, symbol in enumerate(facts.symbols):
        holder = facts.symbols[outer[index]]
        if holder.is_test:
            continue
        if holder.kind == "function" or (holder.kind == "class" and holder.name not in with_methods):
            owned.setdefault(holder.name, []).append(index)
        elif symbol.kind == "variable" and symbol.parent in owned:
            owned[symbol.parent].append(index)
    members = []
    for name, indexes in owned.items():
        symbol = facts.symbols[indexes[0]]
        edges = [edge for index in indexes for edge in links.of(index) if _is_sure(links, edge)]
        state = [edge for edge in edges if edge.kind in TOUCHING]
        members.append(
            Member(
                node(path, name),
                path,
                name,
                round(math.log2(symbol.end - symbol.start + 2)),
                symbol.kind == "function",
                calls=tuple(sorted({edge.target for edge in edges if edge.kind in INVOKING})),
                overrides=tuple(edge.target for edge in edges if edge.kind in ("overrides", "inherits")),
                reads=tuple(sorted({edge.target for edge in state if edge.kind == "reads"})),
                writes=tuple(sorted({edge.target for edge in state if edge.kind != "reads"})),
                doc=symbol.doc,
            )
        )
    return tuple(members)
