"""The places outside a unit that share its state, which a change to the unit may have to follow."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ethogram_handbook.claims.units.view import UnitView, is_in_a_test, is_running_change, span_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import kind_of, label


class Sharer(NamedTuple):
    verb: Literal["writes", "reads", "repeats"]
    span: Span


@dataclass(frozen=True)
class Shared:
    name: str
    others: list[Sharer]  # one for each function, writers first


def shared_by(view: UnitView) -> list[Shared]:
    """State that others write too comes first."""
    changed = (edge.target for body in view.bodies for edge in body.edges if is_running_change(view.graph, edge))
    state = (target for target in dict.fromkeys(changed) if kind_of(target) in ("", "column", "env"))
    shared = (Shared(label(target), others) for target in state if (others := _sharers(view, target)))
    return sorted(shared, key=lambda one: one.others[0].verb != "writes")


def _sharers(view: UnitView, target: str) -> list[Sharer]:
    graph, others = view.graph, dict[str, Sharer]()
    for edge in sorted(graph.incoming(target, {"reads", "writes"}), key=lambda edge: edge.kind != "writes"):
        is_shared = edge.kind == "reads" or is_running_change(graph, edge)
        if is_shared and not is_in_a_test(graph, edge) and not view.holds(origin := graph.origin(edge)):
            others.setdefault(origin, Sharer("reads" if edge.kind == "reads" else "writes", span_of(graph, edge)))
    return list(others.values())
