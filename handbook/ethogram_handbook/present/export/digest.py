"""The handbook in a budget of characters, for a file that an agent reads at the start of every session."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.export import escaping as md
from ethogram_handbook.present.export.contents import Contents, Entry, lines_of

SMALLEST_BUDGET = 1000
_ROOM_FOR_THE_NOTE = 160
# What stops a behaviour, or must be true for it, tells an editor more than the order of its calls.
_DELAYS = {"Together": 0.0, "Permission": 0.0, "Failure paths": 0.2, "State changes": 0.4, "Edge cases": 1.0}
_OTHER_DELAY = 2.0


@dataclass(frozen=True)
class _Line:
    heading: str
    text: str
    need: tuple[int, float]  # the lowest goes in first
    is_unit: bool = False
    is_claim: bool = False


def as_digest(contents: Contents, budget: int) -> str:
    """The harness, the route, the units, and then their claims, while they fit."""
    opening = (
        f"## {md.text(clip(contents.name, 80))}: how it behaves\n\n{md.prose(clip(contents.summary, budget // 8))}\n"
    )
    lines = list(_lines(contents))
    room, chosen, headings = budget - len(opening) - _ROOM_FOR_THE_NOTE, set(), set()
    for at, line in sorted(enumerate(lines), key=lambda pair: pair[1].need):
        room -= len(line.text) + 1 + (0 if line.heading in headings else len(_heading(line)))
        if room < 0:
            break
        chosen.add(at)
        headings.add(line.heading)
    shown = [line for at, line in enumerate(lines) if at in chosen]
    body = [
        f"{_heading(line) if before is None or before.heading != line.heading else ''}{line.text}\n"
        for before, line in zip([None, *shown], shown, strict=False)
    ]
    return "".join([opening, *body, _note(lines, shown)])


def _heading(line: _Line) -> str:
    return f"\n### {line.heading}\n\n"


def _note(lines: list[_Line], shown: list[_Line]) -> str:
    units = sum(line.is_unit for line in lines) - sum(line.is_unit for line in shown)
    claims = sum(line.is_claim for line in lines) - sum(line.is_claim for line in shown)
    counts = " and ".join(f"{count:,} {name}" for name, count in (("units", units), ("claims", claims)) if count)
    left_out = f"Left out to fit: {counts}. " if counts else ""
    return f"\n{left_out}Line numbers are as of this export. `ethogram unit ID` gives the rest, live.\n"


def _lines(contents: Contents) -> Iterator[_Line]:
    """In the order of the document."""
    for part in contents.anatomy.values():
        if part.places:
            first = part.places[0]
            yield _Line("The harness", f"- {part.title}: {md.code(first.symbol or first.path)} {_cite(first)}", (0, 0))
    for at, step in enumerate(contents.steps, 1):
        yield _Line("One request, end to end", f"{at}. {_claim(step.claim)}", (1, at), is_claim=True)
    told = {step.claim for step in contents.steps}
    for rank, entry in enumerate(contents.units.values()):
        text = f"- **{md.text(entry.name)}** ({md.code(entry.id)}): {md.prose(entry.summary)}"
        yield _Line("Units", text, (2, rank), is_unit=True)
    for rank, code in enumerate(contents.unwritten.values()):
        text = f"- **{md.text(code.name)}** ({md.code(code.id)}): {md.prose(code.summary)}"
        yield _Line("Units", text, (7, rank), is_unit=True)
    for rank, entry in enumerate(contents.units.values()):
        yield from _claims(entry, rank, told)


def _claims(entry: Entry, rank: int, told: set[Claim]) -> Iterator[_Line]:
    heading = f"{md.text(entry.name)} ({md.code(entry.id)})"
    for section, claims in entry.sections.items():
        for at, claim in enumerate(claim for claim in claims if claim not in told):
            delay = (1 + at + _DELAYS.get(section, _OTHER_DELAY)) * (1 + rank / 2)
            tier = 8 if claim.stale else 6
            yield _Line(heading, f"- {_claim(claim)}", (tier, delay), is_claim=True)


def _cite(span: Span) -> str:
    return f"({md.code(f'{span.path}:{lines_of(span)}')})"


def _claim(claim: Claim) -> str:
    """With a place in each of its files, since both sides of a `together` claim matter."""
    firsts = (next(spans) for _, spans in groupby(claim.evidence, key=lambda span: span.path))
    cites = " ".join(map(_cite, firsts))
    return f"{'**Stale:** ' * claim.stale}{md.prose(claim.text)} {cites}"
