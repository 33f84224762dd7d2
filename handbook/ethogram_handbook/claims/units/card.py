"""L2: a unit's responsibility, inputs, outputs, dependencies and key state."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ethogram_handbook.claims.units.prose import told
from ethogram_handbook.claims.units.view import UnitView
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import label, place
from ethogram_handbook.model.words import listing

_MOST = 5
_LONGEST_SUMMARY = 110


@dataclass(frozen=True)
class Card:
    inputs: list[str]
    outputs: list[str]
    depends_on: list[str]
    state: list[str]
    called_by: list[str]


def summary_of(view: UnitView) -> str:
    """The leading function's own account, or that of its class or its file if the unit is most of that."""
    if not view.bodies:
        return ""
    leader, file = view.bodies[0], view.bodies[0].file
    beside = [body for body in view.bodies if body.file is file]
    in_class = sum(body.symbol.parent == leader.symbol.parent for body in beside)
    methods = sum(one.parent == leader.symbol.parent and one.kind == "function" for one in file.facts.symbols)
    owner = file.symbol(leader.symbol.parent) if leader.symbol.parent and 2 * in_class > methods else None
    module = file.facts.symbols[0] if 2 * len(beside) > max(file.functions, len(view.bodies)) else None
    doc = told(leader.symbol, _LONGEST_SUMMARY) or told(owner, _LONGEST_SUMMARY) or told(module, _LONGEST_SUMMARY)
    names = list(dict.fromkeys(body.name for body in view.bodies))
    return f"{doc} Led by {listing(names[: 1 if doc else 3])}.".strip()


def card_of(view: UnitView, unit_of: Callable[[str], str | None]) -> Card:
    inputs: Counter[str] = Counter()
    outputs: Counter[str] = Counter()
    called: Counter[str] = Counter()
    touched: Counter[str] = Counter()
    for body in view.bodies:
        for edge in body.edges:
            kind = edge.target.partition(":")[0] if "::" not in edge.target else ""
            if edge.kind == "effect":
                (inputs if kind == "input" else outputs)[
                    {"input": "the terminal", "model": "model calls"}.get(kind, kind)
                ] += 1
            elif edge.kind == "calls" and not view.holds(edge.target):
                called[edge.target] += 1
            elif kind in ("env", "flag", "table") or (edge.kind == "reads" and edge.target.endswith("::")):
                name = {"env": "${}", "table": "table {}"}.get(kind, "{}").format(label(edge.target))
                (outputs if edge.kind == "writes" else inputs)[name] += 1
            elif edge.kind in ("reads", "writes") and kind != "key":
                changed = edge.is_change and body.symbol.short not in CONSTRUCTORS
                touched[label(edge.target)] += 10 if changed else 4 if label(edge.target).isupper() else 1
    lead = view.bodies[0].symbol if view.bodies else None
    parameters = [one.name for one in lead.parameters if not one.is_rest] if lead else []
    units: Counter[str] = Counter()
    for target, count in called.most_common(40):
        if place(target).path and (other := unit_of(target)) and other != view.unit.id:
            units[other] += min(count, 3)
    origins = (view.graph.origin(edge) for body in view.bodies[:3] for edge in view.ways_in(body) if edge.resolved)
    callers = Counter(label(origin) for origin in origins if not view.holds(origin))
    return Card([*parameters[:3], *_top(inputs)][: _MOST + 1], _top(outputs), _top(units), _top(touched), _top(callers))


def _top(counts: Counter[str]) -> list[str]:
    return [name for name, _ in counts.most_common(_MOST)]
