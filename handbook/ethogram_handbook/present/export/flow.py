"""The traced request as a sequence diagram: a lane for each unit, and an arrow for each step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.hierarchy import ancestors, distances_from, targets_of
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import label, node, short_name
from ethogram_handbook.present.code import shortened

# In pixels. Lanes draw closer as they grow in number, so that the diagram keeps to one width.
_WIDTH, _MARGIN, _LABELS, _ROW = 490, 46, 200, 27
_NEAREST_LANES, _FARTHEST_LANES = 20, 64
_RISE_OF_A_LETTER = 4  # in a lane's slanted name


@dataclass(frozen=True)
class Step:
    origin: str | None  # the unit of its caller; None when it comes from outside, or no caller is known
    unit: str
    label: str
    claim: Claim


@dataclass(frozen=True)
class Lane:
    unit: str
    x: int
    name: str


@dataclass(frozen=True)
class Arrow:
    step: Step
    y: int
    path: str


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    top: int
    label_x: int
    lanes: list[Lane]
    arrows: list[Arrow]


def steps_of(snapshot: Snapshot) -> list[Step]:
    steps: list[Step] = []
    for unit, claim in snapshot.trace:
        callee = node(claim.evidence[0].path, claim.evidence[0].symbol)
        caller = _caller(snapshot, callee, steps)
        origin = (snapshot.unit_id_of(caller) or "") if caller else None
        steps.append(Step(origin, unit or "", shortened(short_name(callee) or label(callee), 30), claim))
    return steps


def _caller(snapshot: Snapshot, function: str, earlier: list[Step]) -> str | None:
    """Of the functions that call this one, the one that the latest possible step leads to."""
    graph = snapshot.graph
    targets = (function, *ancestors(graph, function))
    callers = {graph.origin(edge) for target in targets for edge in graph.incoming(target, INVOKING)} - {function}
    for step in reversed(earlier):
        cited = [node(span.path, span.symbol) for span in step.claim.evidence]
        if cited[0] == function:
            return function
        distances = distances_from(cited, partial(targets_of, graph, INVOKING))
        if reached := sorted(callers & distances.keys()):
            return min(reached, key=distances.__getitem__)
    return None


def lanes_of(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(unit for step in steps for unit in (step.origin, step.unit) if unit is not None))


def _lane_name(name: str) -> str:
    """Of a path, its end."""
    return shortened(name if " " in name else "/".join(name.split("/")[-2:]), 32)


def lay_out(steps: list[Step], name_of: Callable[[str], str]) -> Diagram:
    units = lanes_of(steps)
    gap = max(_NEAREST_LANES, min(_FARTHEST_LANES, (_WIDTH - _MARGIN - _LABELS) // max(1, len(units))))
    lanes = {unit: Lane(unit, _MARGIN + 16 + at * gap, _lane_name(name_of(unit))) for at, unit in enumerate(units)}
    top = 20 + _RISE_OF_A_LETTER * max((len(lane.name) for lane in lanes.values()), default=0)
    arrows = []
    for at, step in enumerate(steps):
        y, end = top + _ROW * (at + 1), lanes[step.unit].x
        start = end - 18 if step.origin is None else lanes[step.origin].x
        if start == end:
            path = f"M{start} {y - 5}h9a5 5 0 0 1 0 10h-7"
        else:
            path = f"M{start} {y}H{end + (2 if end < start else -2)}"
        arrows.append(Arrow(step, y, path))
    label_x = _MARGIN + 44 + (len(units) - 1) * gap
    width, height = max(_WIDTH, label_x + _LABELS), top + _ROW * len(steps) + 16
    return Diagram(width, height, top, label_x, list(lanes.values()), arrows)
