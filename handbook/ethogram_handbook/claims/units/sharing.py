"""The places outside a unit that share its state or repeat its numbers, which may have to change with it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.literals import Operand, operands_of
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.analysis.values import twins_of
from ethogram_handbook.claims.units.view import UnitView, is_in_a_test, is_running_change, span_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import kind_of, label

_MOST_NUMBERS = 12


class Sharer(NamedTuple):
    verb: Literal["writes", "reads", "repeats"]
    span: Span


@dataclass(frozen=True)
class Shared:
    name: str
    others: list[Sharer]  # one for each function, writers first


def shared_by(view: UnitView) -> list[Shared]:
    """Repeated numbers come first, since no search for a name finds them. Then comes state that others write too."""
    changed = (edge.target for body in view.bodies for edge in body.edges if is_running_change(view.graph, edge))
    state = (target for target in dict.fromkeys(changed) if kind_of(target) in ("", "column", "env"))
    shared = (Shared(label(target), others) for target in state if (others := _sharers(view, target)))
    symbols = [(body.file.path, owner) for body in view.bodies for owner in body.owners]
    repeated = {
        name: Shared(name, [Sharer("repeats", at) for at in twins]) for name, _, twins in repeats(view.graph, symbols)
    }
    return [*repeated.values(), *sorted(shared, key=lambda one: one.others[0].verb != "writes")]


def repeats(graph: Graph, symbols: Iterable[tuple[str, int]]) -> Iterator[tuple[str, Span, list[Span]]]:
    """Of the first few numbers in some code, each that has equals elsewhere which go to the same place."""
    flows, inside = FlowGraph(Reader(graph)), dict.fromkeys(symbols)
    files = ((graph.files[path], index) for path, index in inside)
    operands = (one for file, index in files for one in operands_of(file, file.facts.operations(index)))
    numbers = ((one, one.literal) for one in operands if one.literal and type(one.literal.value) is float)
    for operand, literal in islice((pair for pair in numbers if pair[1].is_distinctive), _MOST_NUMBERS):
        found = twins_of(flows, operand, literal)
        if twins := [twin for twin in found if (twin.operand.path, twin.operand.owner) not in inside]:
            yield (
                f"{literal.written} for {twins[0].shared[0]}",
                _span(graph, operand),
                [_span(graph, twin.operand) for twin in twins],
            )


def _span(graph: Graph, operand: Operand) -> Span:
    return Span(operand.path, graph.files[operand.path].facts.symbols[operand.owner].name, operand.line, operand.line)


def _sharers(view: UnitView, target: str) -> list[Sharer]:
    graph, others = view.graph, dict[str, Sharer]()
    for edge in sorted(graph.incoming(target, {"reads", "writes"}), key=lambda edge: edge.kind != "writes"):
        is_shared = edge.kind == "reads" or is_running_change(graph, edge)
        if is_shared and not is_in_a_test(graph, edge) and not view.holds(origin := graph.origin(edge)):
            others.setdefault(origin, Sharer("reads" if edge.kind == "reads" else "writes", span_of(graph, edge)))
    return list(others.values())
