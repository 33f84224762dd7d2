"""L2: a unit's inputs, outputs, dependencies and state."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ethogram_handbook.claims.units.view import UnitView, is_running_change
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import kind_of, label, place
from ethogram_handbook.model.words import clip

_MOST = 5
_LONGEST_SUMMARY = 110
_NAMED = {"env": "${}", "flag": "{}", "table": "table {}"}


@dataclass(frozen=True)
class Card:
    """Each list has the most frequent first, and ends by counting those that it leaves out."""

    inputs: list[str]
    outputs: list[str]
    depends_on: list[str]
    state: list[str]
    called_by: list[str]


def own_summary(graph: Graph, scope: str) -> str:
    """The first sentence of a class's or a module's documentation."""
    symbol = graph.symbol(scope)
    return clip(symbol.doc, _LONGEST_SUMMARY) if symbol else ""


def card_of(view: UnitView, unit_of: Callable[[str], str | None]) -> Card:
    inputs, outputs, units, state = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for edge in (edge for body in view.bodies for edge in body.edges):
        kind = kind_of(edge.target)
        if edge.kind == "effect":
            (inputs if kind == "input" else outputs)[kind] += 1
        elif kind in _NAMED:
            (outputs if edge.kind == "writes" else inputs)[_NAMED[kind].format(label(edge.target))] += 1
        elif edge.kind == "calls" and place(edge.target).path:
            units[unit_of(edge.target) or view.unit.id] += 1
        elif kind != "key" and is_running_change(view.graph, edge):
            state[label(edge.target)] += 1
    del units[view.unit.id]
    origins = (view.graph.origin(edge) for body in view.bodies for edge in view.ways_in(body) if edge.resolved)
    callers = Counter(label(origin) for origin in origins if not view.holds(origin))
    return Card(*map(_most_frequent, (inputs, outputs, units, state, callers)))


def _most_frequent(counts: Counter[str]) -> list[str]:
    rest = [f"and {len(counts) - _MOST} more"] if len(counts) > _MOST else []
    return [*(name for name, _ in counts.most_common(_MOST)), *rest]
