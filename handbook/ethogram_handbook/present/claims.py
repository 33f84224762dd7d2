"""A claim and its evidence, as every answer shows them."""

from collections.abc import Iterable, Iterator
from typing import NotRequired, TypedDict

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.refs import Span


class Evidence(TypedDict):
    path: str
    symbol: str
    start: int
    end: int
    code: NotRequired[str]


class ClaimResult(TypedDict):
    text: str
    author: str
    status: str
    evidence: list[Evidence]


def evidence_of(span: Span) -> Evidence:
    return {"path": span.path, "symbol": span.symbol, "start": span.start, "end": span.end}


def claim_result(claim: Claim) -> ClaimResult:
    status = claim.status
    return {
        "text": claim.text,
        "author": claim.author,
        "status": status,
        "evidence": [*map(evidence_of, claim.evidence)],
    }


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
    marks = [] if claim["author"] == "derived" else [claim["status"]]
    yield f"{marker} {claim['text']} [{' '.join([*marks, cited(claim['evidence'], home)])}]"
    for span in claim["evidence"]:
        yield from (f"    {line}" for line in span.get("code", "").splitlines())
