"""Who can call whom in the product, as a NetworkX graph whose distances say how plain a way is."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import networkx as nx
from msgspec import msgpack

from ethogram_handbook.claims.units.anatomy.routines import Call, Routine, Way, routines_of
from ethogram_handbook.claims.units.caching import packed_per_file
from ethogram_handbook.claims.units.vocabulary import is_aside
from ethogram_handbook.index.graph import Graph

_ROUTINES = msgpack.Decoder(list[Routine])
_COSTS = {Way.CALLS: 1.0, Way.GUESSED: 1.5, Way.PASSES: 1.8, Way.READS: 2.0, Way.HOLDS: 2.0}
_CONDITION, _RECOVERY, _ASIDE, _OVERRIDE = 0.2, 3.0, 7.0, 0.1
_OWN_CLOSURE = 0.3
_SHUNNED = 12.0
_SOURCE = ""


@dataclass(frozen=True)
class AnyOverride:
    """A call of this method, before it is known which class answers it."""

    method: str


Node = str | AnyOverride
Costs = Mapping[Node, float] | Mapping[str, float]


@dataclass(frozen=True)
class Hop:
    caller: str
    call: Call
    callee: str  # the call's target, or an override of it


class Calls:
    def __init__(self, graph: Graph, paths: Sequence[str]) -> None:
        self.graph = graph
        packed = packed_per_file(graph, paths, routines_of)
        self.routines = {routine.id: routine for in_file in packed for routine in _ROUTINES.decode(in_file)}
        self.overriders: dict[str, list[str]] = defaultdict(list)
        for routine in self.routines.values():
            for method in routine.overrides:
                self.overriders[method].append(routine.id)
        self.overriders = dict(self.overriders)
        self.network: nx.DiGraph[Node] = nx.DiGraph()
        self.network.add_nodes_from(self.routines)
        for routine in self.routines.values():
            self._add_calls(routine)
        for method, overriders in self.overriders.items():
            for target in (method, *overriders):
                end = AnyOverride(target) if target != method and target in self.overriders else target
                if end != target or target in self.routines:
                    self.network.add_edge(AnyOverride(method), end, cost=_OVERRIDE + self._detour(method, target))

    def _add_calls(self, routine: Routine) -> None:
        cheapest: dict[Node, tuple[float, Call]] = {}
        for call in routine.calls:
            end = self.end_of(call)
            if end is not None:
                cost = self.cost(routine.id, call)
                if end not in cheapest or cost <= cheapest[end][0]:  # earlier calls tend to be the special cases
                    cheapest[end] = cost, call
        self.network.add_edges_from((routine.id, end, {"cost": c, "call": call}) for end, (c, call) in cheapest.items())

    def end_of(self, call: Call) -> Node | None:
        if call.target in self.overriders and not call.is_exact:
            return AnyOverride(call.target)
        return call.target if call.target in self.routines else None

    def cost(self, caller: str, call: Call) -> float:
        plain = _COSTS[call.way] * (_OWN_CLOSURE if call.target.startswith(f"{caller}.") else 1.0)
        plain += _CONDITION * min(call.conditions, 3) + _RECOVERY * (call.is_recovery or call.is_side_case)
        return plain + self._detour(caller, call.target)

    @staticmethod
    def _detour(caller: str, callee: str) -> float:
        return _ASIDE if is_aside(callee) and not is_aside(caller) else 0.0

    def callers(self, routine: str) -> set[str]:
        """Those that call it, or call a method that it overrides."""
        found: set[str] = set()
        pending: list[Node] = [routine]
        seen: set[Node] = {routine}
        for current in pending:
            for before in self.network.predecessors(current):
                if isinstance(before, str):
                    found.add(before)
                elif before not in seen:
                    seen.add(before)
                    pending.append(before)
        return found - {routine}

    def implementations(self, method: str) -> list[str]:
        """The overrides of a method, at any depth."""
        found = dict.fromkeys(self.overriders.get(method, ()))
        pending = list(found)
        for current in pending:
            fresh = [other for other in self.overriders.get(current, ()) if other not in found]
            found.update(dict.fromkeys(fresh))
            pending += fresh
        return list(found)

    def towards(self, goals: Costs, within: float | None = None, shunned: Collection[Node] = ()) -> "Field":
        """How far everything is from the nearest goal, whose own cost is added. A way through the `shunned` is long."""
        return self._search(self.network.reverse(copy=False), goals, within, shunned)

    def away_from(self, starts: Costs, within: float | None = None, shunned: Collection[Node] = ()) -> "Field":
        return self._search(self.network, starts, within, shunned)

    def _search(
        self, view: "nx.DiGraph[Node]", costs: Costs, within: float | None, shunned: Collection[Node]
    ) -> "Field":
        """One search serves all the nodes, from a source that is joined to each at that node's cost."""

        def cost(_: Node, reached: Node, edge: dict[str, Any]) -> float:
            return float(edge["cost"] + (_SHUNNED if reached in shunned else 0))

        joints = [(_SOURCE, end, amount) for end, amount in costs.items()]
        self.network.add_node(_SOURCE)
        self.network.add_weighted_edges_from(
            joints if view is self.network else [(b, a, c) for a, b, c in joints], "cost"
        )
        before, distance = nx.dijkstra_predecessor_and_distance(view, _SOURCE, within, cost)
        self.network.remove_node(_SOURCE)
        del distance[_SOURCE]
        return Field(distance, before)

    def hops(self, nodes: Iterable[Node]) -> list[Hop]:
        """The calls along a path, which starts at a routine."""
        found: list[Hop] = []
        for before, after in pairwise(nodes):
            callee = after if isinstance(after, str) else after.method
            if isinstance(before, str):
                found.append(Hop(before, self.network[before][after]["call"], callee))
            else:
                found[-1] = Hop(found[-1].caller, found[-1].call, callee)
        return found

    def continued(self, caller: str, call: Call, nodes: Sequence[Node]) -> list[Hop]:
        """The hops of a path that is entered by one particular call."""
        first, *rest = self.hops([caller, *nodes])
        return [Hop(caller, call, first.callee), *rest]


@dataclass(frozen=True)
class Field:
    """The shortest distances from some nodes, nearest first."""

    distance: dict[Node, float]
    before: dict[Node, list[Node]]

    def gap(self, node: Node) -> float:
        return self.distance.get(node, math.inf)

    def back_from(self, start: Node) -> list[Node]:
        """The path from a node back to the nearest of those that the field was made from."""
        path = [start]
        while (before := self.before[path[-1]][0]) != _SOURCE:
            path.append(before)
        return path
