"""The places outside a unit that share its state and its values, which a change to the unit may have to follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.analysis.values import literals_in, spelled, twins_of
from ethogram_handbook.claims.units.claims.state import is_running_change
from ethogram_handbook.claims.units.view import UnitView
from ethogram_handbook.model.ids import kind_of, label, node
from ethogram_handbook.source.paths import role_of

_MOST_NUMBERS = 12


class Sharer(NamedTuple):
    verb: Literal["writes", "reads", "repeats"]
    path: str
    symbol: str
    line: int


@dataclass(frozen=True)
class Shared:
    name: str
    others: list[Sharer]  # one for each function, writers first


def shared_by(view: UnitView, reader: Reader) -> list[Shared]:
    """Repeated numbers first, since no search for a name finds them. Then state that others write too."""
    state = sorted(_state(view, reader), key=lambda one: one.others[0].verb != "writes")
    return [*{one.name: one for one in _numbers(view, reader)}.values(), *state]


def _state(view: UnitView, reader: Reader) -> Iterator[Shared]:
    graph = view.graph
    changed = (edge.target for body in view.bodies for edge in body.edges if is_running_change(graph, edge))
    for target in dict.fromkeys(target for target in changed if kind_of(target) in ("", "column", "env")):
        others: dict[str, Sharer] = {}
        for edge in sorted(reader.incoming(target, {"reads", "writes"}), key=lambda edge: edge.kind != "writes"):
            if role_of(edge.path) == "test" or not (edge.kind == "reads" or is_running_change(graph, edge)):
                continue
            owner = graph.files[edge.path].facts.symbols[edge.owner]
            if not owner.is_test and not view.holds(origin := graph.origin(edge)):
                verb: Literal["reads", "writes"] = "reads" if edge.kind == "reads" else "writes"
                others.setdefault(origin, Sharer(verb, edge.path, owner.name, edge.line))
        if others:
            yield Shared(label(target), list(others.values()))


def _numbers(view: UnitView, reader: Reader) -> Iterator[Shared]:
    literals = (
        literal
        for body in view.bodies
        for literal in literals_in(reader, body.file.path, body.file.facts.named[body.name])
        if type(literal.value.value) is float and (literal.value.unit or literal.value.value > 2)
    )
    for literal in islice(literals, _MOST_NUMBERS):
        others, into = [], ""
        for twin in twins_of(reader, literal):
            path, flow, _ = twin.literal
            symbol = view.graph.files[path].facts.symbols[flow.owner].name
            if not view.holds(node(path, symbol)):
                others.append(Sharer("repeats", path, symbol, flow.line))
                into = into or twin.shared[0]
        if others:
            yield Shared(f"{spelled(literal.value)} for {into}", others)
