"""What a change means for the written handbook: the claims that it outdated, and those that bind two places."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.claims.claim import TOGETHER, Claim
from ethogram_handbook.claims.stored.reading import Problem
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import place
from ethogram_handbook.review.behaviour.changes import Change
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule

_SLACK = 2  # lines around the other side in which an edit counts as an edit of it


class Outdated(NamedTuple):
    unit: str
    problem: Problem


def outdated_claims(snapshot: Snapshot, edits: dict[str, Edit]) -> list[Outdated]:
    """The stale and withdrawn claims that rest on what was edited. Permission rules come first."""
    found = [
        Outdated(unit, problem)
        for unit, reading in snapshot.readings.items()
        for problem in reading.problems
        if any(_is_edited(ref, edits) for ref in problem.refs)
    ]
    return sorted(found, key=lambda one: (one.problem.field not in PERMISSIONS, one.problem.status != "withdrawn"))


PERMISSIONS = ("permission", "approval")


def _is_edited(ref: str, edits: dict[str, Edit]) -> bool:
    path, name = place(ref) if "::" in ref else (ref, "")
    if path not in edits or not name:
        return path in edits
    old, new = ((file, file.symbol(name)) for file in (edits[path].old, edits[path].new))
    was, now = (symbol and file.source(symbol.start, symbol.end) for file, symbol in (old, new))
    # A constant of the same file is not among the refs, although the claim rests on it.
    kinds = {edits[path].new.facts.symbols[index].kind for index in edits[path].symbols}
    return was != now or (now is not None and not kinds.isdisjoint(("variable", "module")))


class Permissions:
    """What the written permission rules cite."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._lines: set[tuple[str, int]] = set()
        self._symbols: set[tuple[str, str]] = set()
        """Those whose rules no longer stand, so that their lines are not known for sure."""
        for reading in snapshot.readings.values():
            spans = (
                span for field in PERMISSIONS for claim in reading.claims.get(field, ()) for span in claim.evidence
            )
            self._lines.update((span.path, line) for span in spans for line in range(span.start, span.end + 1))
            refs = (ref for problem in reading.problems if problem.field in PERMISSIONS for ref in problem.refs)
            self._symbols.update(map(place, refs))

    def bear_on(self, change: Change) -> bool:
        is_decision = change.kind in ("guard", "exit") and change.before is not None
        return (change.path, change.line) in self._lines or (
            is_decision and (change.path, change.symbol) in self._symbols
        )


def one_sided(snapshot: Snapshot, edits: dict[str, Edit]) -> Iterator[Finding]:
    """Each place that a `together` claim binds to an edited one. A rename or a new layout leaves the claim current."""
    for reading in snapshot.readings.values():
        refs = {problem.id: problem.refs for problem in reading.problems}
        for claim in (claim for claim in reading.claims.get(TOGETHER, ()) if claim.stale):
            if changed := _edit_of(claim, refs.get(claim.id, ()), edits):
                for span in (span for span in claim.evidence if not _touch(span, edits, _SLACK)):
                    left = Line.of(snapshot.graph.files[span.path], span.start)
                    yield Finding(Rule.TOGETHER, f"has to change with {changed.path}: {claim.text}", left, changed)


def _edit_of(claim: Claim, refs: tuple[str, ...], edits: dict[str, Edit]) -> Line | None:
    """The line of the diff that is on one of its sides. A side that was deleted is no longer among its spans."""
    touches = (_touch(span, edits, 0) for span in claim.evidence)
    gone = (ref for ref in refs if ref not in {span.ref for span in claim.evidence} and _is_edited(ref, edits))
    return next(filter(None, touches), None) or next(
        (edits[ref.partition("::")[0]].first_change() for ref in gone), None
    )


def _touch(span: Span, edits: dict[str, Edit], slack: int) -> Line | None:
    edit = edits.get(span.path)
    for hunk in edit.hunks if edit else ():
        last = hunk.came.stop - 1 if hunk.came else hunk.came.start
        if (
            edit
            and span.start - slack <= last
            and hunk.came.start <= span.end + max(slack, not (hunk.came and hunk.went))
        ):
            return edit.first_change(min(span.start, last))
    return None
