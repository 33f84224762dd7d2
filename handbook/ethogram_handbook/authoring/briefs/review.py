"""The brief of a second reader: each claim that the gate could not check, over the lines that it cites."""

import re
from collections.abc import Sequence

from ethogram_handbook.authoring.briefs.shapes import Brief, ToReview, text
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.units.coverage import LONGEST_CITATION
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.files import File
from ethogram_handbook.index.refs import Span
from ethogram_handbook.locate.pieces import LONGEST_LINE
from ethogram_handbook.present.claims import claim_result
from ethogram_handbook.present.code import outlined
from ethogram_handbook.present.result import paged

_LONGEST_STATEMENT = 15  # lines
_SWEEPING = re.compile(r"\b(?:only|always|never|every|regardless)\b", re.IGNORECASE)
"""A claim with such a word is the likeliest to be overstated, and is read first."""
_NEXT = "Correct what is false with submit_unit: send the claim with its `id` and add: true, or its id in `remove`."


def review_brief(snapshot: Snapshot, unit_ids: Sequence[str], offset: int, budget: int) -> Brief:
    readings = {unit_id: reading for unit_id in unit_ids if (reading := snapshot.reading(unit_id))}
    claims = [
        (unit_id, field, claim)
        for unit_id, reading in readings.items()
        for field, served in reading.claims.items()
        for claim in served
        if not (claim.stale or claim.is_proved_in_content)
    ]
    claims.sort(
        key=lambda entry: (not _SWEEPING.search(entry[2].text), entry[1] != "permission", -len(entry[2].doubts))
    )
    return claims_brief(snapshot, claims, offset, budget) | {"unit": unit_ids[0] if len(unit_ids) == 1 else None}


def claims_brief(snapshot: Snapshot, claims: Sequence[tuple[str, str, Claim]], offset: int, budget: int) -> Brief:
    """Each claim comes after its unit and its field."""

    def build(shown: Sequence[tuple[str, str, Claim]]) -> Brief:
        after = _NEXT if shown else "The gate has checked what every claim says, so there is nothing to review."
        return {"claims": [_to_review(snapshot, *entry) for entry in shown], "next": after}

    return paged(build, text, claims, offset, "more claim", budget)


def _to_review(snapshot: Snapshot, unit_id: str, field: str, claim: Claim) -> ToReview:
    result: ToReview = {**claim_result(claim), "unit": unit_id, "field": field}
    for span, evidence in zip(claim.evidence, result["evidence"], strict=True):
        evidence["code"] = _under_its_guards(snapshot.graph.files[span.path], span)
    return result


def _under_its_guards(file: File, span: Span) -> str:
    """A statement or a condition that is cited in part is shown whole."""
    last = min(span.end, span.start + LONGEST_CITATION - 1)
    guards = (guard for guard in file.facts.guards_at(span.start) if guard.kind != "exit" and guard.test)
    lines = {*(line for guard in guards for line in (guard.line, guard.start)), *range(span.start, last + 1)}
    statements = [
        one for line in lines for one in file.facts.operations_at(line) if one.end - one.start < _LONGEST_STATEMENT
    ]
    lines.update(line for one in statements for line in range(one.start, one.end + 1))
    rest = f"\nThe rest is {span.path}:{last + 1}-{span.end}" if last < span.end else ""
    return outlined(file, sorted(lines), LONGEST_LINE) + rest
