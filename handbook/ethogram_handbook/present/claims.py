"""A claim and its evidence, as every answer shows them."""

from collections.abc import Iterable, Iterator
from typing import NotRequired, TypedDict

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.words import listing


class Evidence(TypedDict):
    path: str
    symbol: str
    start: int
    end: int
    code: NotRequired[str]


class ClaimResult(TypedDict):
    id: str
    text: str
    author: str
    status: str
    evidence: list[Evidence]
    proved: list[str]
    change: NotRequired[str]
    """Why it is stale."""
    overrides: NotRequired[list[str]]
    """The methods that override one that it cites, and that it does not cover."""


def evidence_of(span: Span) -> Evidence:
    return {"path": span.path, "symbol": span.symbol, "start": span.start, "end": span.end}


def claim_result(claim: Claim) -> ClaimResult:
    result: ClaimResult = {
        "id": claim.id,
        "text": claim.text,
        "author": claim.author,
        "status": claim.status,
        "evidence": [*map(evidence_of, claim.evidence)],
        "proved": claim.proved,
    }
    if claim.change:
        result["change"] = claim.change
    if claim.overrides:
        result["overrides"] = list(claim.overrides)
    return result


def lines_of(start: int, end: int) -> str:
    return f"{start}-{end}" if end > start else str(start)


def cited(evidence: Iterable[Evidence], home: str = "") -> str:
    """`a.py:3-5,9 b.py:7`. The path `home` goes without saying."""
    lines: dict[str, list[str]] = {}
    for span in evidence:
        lines.setdefault(span["path"], []).append(lines_of(span["start"], span["end"]))
    return " ".join(f"{'' if path == home else path}:{','.join(spans)}" for path, spans in lines.items())


def claim_lines(claim: ClaimResult, marker: str = "-", home: str = "") -> Iterator[str]:
    """A derived claim is a fact, and so needs no status."""
    marks = [] if claim["author"] == "derived" else [claim["status"], claim["id"]]
    yield f"{marker} {claim['text']} [{' '.join([*marks, cited(claim['evidence'], home)])}]"
    if "change" in claim:
        yield f"    stale: {claim['change']}"
    if "overrides" in claim:
        yield f"    it does not cover the overrides {listing(claim['overrides'], 4)}"
    is_spread = len({span["path"] for span in claim["evidence"]}) > 1
    for span in claim["evidence"]:
        if is_spread and span.get("code"):
            yield f"    in {span['path']}"
        yield from (f"    {line}" for line in span.get("code", "").splitlines())
    if elsewhere := [proof for proof in claim["proved"] if not _is_cited(proof, claim["evidence"])]:
        yield f"    proved by: {'; '.join(elsewhere)}"


def _is_cited(proof: str, evidence: list[Evidence]) -> bool:
    """A proof ends in `(path:line)`. One that the evidence holds is not said twice."""
    path, _, line = proof.removesuffix(")").rpartition(":")
    return any(path.endswith(f"({one['path']}") and one["start"] <= int(line) <= one["end"] for one in evidence)
