"""What the facts say of a unit's code, as claims. Nothing is weighed, and nothing is left out."""

from collections.abc import Iterable, Iterator

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.units.view import FIELDS, Body, UnitView, span_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import label


def derived(text: str, evidence: Iterable[Span]) -> Claim:
    return Claim(text, "derived", tuple(dict.fromkeys(evidence)), ())


def derived_claims(view: UnitView) -> dict[str, list[Claim]]:
    claims: dict[str, list[Claim]] = {name: [] for name in FIELDS}
    for body in view.bodies:
        claims["trigger"] += _callers(view, body)
        for edge in body.edges:
            if edge.is_change or edge.kind == "calls":
                field = "state_changes" if edge.is_change else "success_path"
                claims[field].append(
                    derived(f"`{body.name}` {edge.kind} `{label(edge.target)}`.", [body.span(edge.line)])
                )
    return claims


def _callers(view: UnitView, body: Body) -> Iterator[Claim]:
    for edge in view.ways_in(body):
        if not view.holds(origin := view.graph.origin(edge)):
            yield derived(f"`{label(origin)}` calls `{body.name}`.", [span_of(view.graph, edge)])
