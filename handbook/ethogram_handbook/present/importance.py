"""Which behaviours matter most, for whoever has time or room for only some."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

from ethogram_handbook.claims.units.anatomy.parts import Part
from ethogram_handbook.claims.units.derive import Unit
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import place

_LEADING_PARTS: tuple[Part, ...] = ("loop", "tool_dispatch", "model_call", "approval", "system_prompt", "limit")


def by_importance(snapshot: Snapshot, stages: Sequence[Stage]) -> list[Unit]:
    """An agent's loop and its other parts, the units on the route of a request, and then those nearest to these."""
    units = {unit.id: unit for stage in stages for unit in snapshot.units(stage)}
    unit_of = {member: unit.id for unit in units.values() for member in unit.members}
    parts = [site.node for part in _LEADING_PARTS for site in snapshot.anatomy.parts.get(part, [])[:1]]
    first = [*map(snapshot.unit_id_of, parts), *(unit_id for unit_id, _ in snapshot.trace)]
    leading = [unit_id for unit_id in dict.fromkeys(first) if unit_id and unit_id in units]
    on_route = [*parts, *(span.ref for _, claim in snapshot.trace for span in claim.evidence)]
    nearness = dict.fromkeys(units, 0.0)
    for function, calls in distances_from(snapshot, on_route).items():
        if function in unit_of:
            nearness[unit_of[function]] += math.exp2(-calls)
    others = sorted(units.keys() - set(leading), key=lambda id_: (-nearness[id_], -len(units[id_].members), id_))
    return [units[unit_id] for unit_id in (*leading, *others)]


def distances_from(snapshot: Snapshot, starts: Iterable[str]) -> dict[str, int]:
    """The fewest calls from any of these functions to each that they reach."""
    graph = snapshot.graph
    distances = dict.fromkeys(starts, 0)
    pending = deque(distances)
    while pending:
        caller = pending.popleft()
        path, name = place(caller)
        index = graph.files[path].facts.named.get(name) if path in graph.files else None
        for edge in graph.links(path).of(index) if index is not None else ():
            if edge.kind in INVOKING and edge.target not in distances:
                distances[edge.target] = distances[caller] + 1
                pending.append(edge.target)
    return distances
