"""What an export says, whatever its format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ethogram_core import SEAL, EthogramError
from ethogram_handbook.claims.claim import PARTS, TOGETHER, Claim
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.stored.reading import Problem
from ethogram_handbook.claims.stored.review import Gain
from ethogram_handbook.claims.units.card import Card, own_summary
from ethogram_handbook.claims.units.harness import shown_by_facts
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.state import State, state_table
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.present.coverage import coverage_lines, coverage_result
from ethogram_handbook.present.export.flow import Step, steps_of
from ethogram_handbook.present.export.settings import Setting, settings_in
from ethogram_handbook.present.naming import find_stage
from ethogram_handbook.present.overview import system_summary
from ethogram_handbook.present.reports import WAY_IN

MARK = f"<!-- Made by ethogram export. {SEAL} -->"
CAVEAT = (
    "A verified claim says something that was checked against the code, and all that could be checked holds. A cited "
    "claim's code is there and unchanged, but what it says was not proved. A stale one rests on code that has changed."
)
_PLACES_OF_A_PART = 3

Sections = dict[str, list[Claim]]


@dataclass(frozen=True)
class Part:
    """One part of an agent's harness. Until it is written it has only the places that facts show."""

    title: str
    places: list[Span]
    claims: list[Claim]


@dataclass(frozen=True)
class Entry:
    """One written behaviour."""

    id: str
    name: str
    summary: str
    members: tuple[str, ...]
    paths: list[str]
    card: Card
    sections: Sections
    withdrawn: list[Problem]
    review: Sequence[Gain]

    @property
    def claims(self) -> list[Claim]:
        return [claim for claims in self.sections.values() for claim in claims]

    @property
    def stale(self) -> int:
        return sum(claim.stale for claim in self.claims)


@dataclass(frozen=True)
class Unwritten:
    """A class or a module that no behaviour covers."""

    id: str
    name: str
    summary: str
    span: Span


@dataclass(frozen=True)
class Contents:
    name: str
    summary: str
    steps: list[Step]
    withdrawn: list[Problem]
    anatomy: dict[str, Part]
    stages: dict[str, list[Entry]]
    """The behaviours, by the stage that their writer named."""
    reference: dict[str, list[Unwritten]]
    """The unwritten code, by folder."""
    coverage: list[str]
    settings: list[Setting]
    state: list[State]
    unread: list[tuple[str, str]]

    @cached_property
    def written(self) -> list[Entry]:
        return [entry for entries in self.stages.values() for entry in entries]

    @cached_property
    def units(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.written}

    @cached_property
    def unwritten(self) -> dict[str, Unwritten]:
        return {one.id: one for held in self.reference.values() for one in held}

    @cached_property
    def claims(self) -> list[Claim]:
        parts = (claim for part in self.anatomy.values() for claim in part.claims)
        return [*(step.claim for step in self.steps), *parts, *(c for entry in self.written for c in entry.claims)]

    @cached_property
    def together(self) -> list[tuple[Entry, Claim]]:
        return [(entry, claim) for entry in self.written for claim in entry.sections.get(_heading(TOGETHER), ())]

    def count(self, status: str) -> int:
        return sum(claim.status == status for claim in self.claims)

    @property
    def stale(self) -> int:
        return self.count("stale")

    @property
    def cited_files(self) -> set[str]:
        spans = [span for claim in self.claims for span in claim.evidence]
        spans += (site.span for row in self.state for site in (*row.writers, *row.readers))
        spans += (place for part in self.anatomy.values() for place in part.places)
        spans += (link.span for setting in self.settings for link in (*setting.links, *setting.elsewhere))
        spans += (gain.span for entry in self.written for gain in entry.review)
        spans += (one.span for one in self.unwritten.values())
        proofs = (proof.path for claim in self.claims for proof in claim.proofs)
        return {*(span.path for span in spans), *proofs, *(path for one in self.units.values() for path in one.paths)}

    @cached_property
    def settings_by_kind(self) -> dict[str, list[Setting]]:
        grouped: dict[str, list[Setting]] = {}
        for setting in self.settings:
            grouped.setdefault(setting.kind, []).append(setting)
        return grouped

    @cached_property
    def settings_by_unit(self) -> dict[str, list[Setting]]:
        """The settings that each unit's functions use."""
        unit_of = {member: entry.id for entry in self.units.values() for member in entry.members}
        grouped: dict[str, list[Setting]] = {unit: [] for unit in self.units}
        for setting in self.settings:
            for unit in {unit_of.get(node(use.span.path, use.span.symbol), "") for use in setting.uses} - {""}:
                grouped[unit].append(setting)
        return grouped

    def name_of(self, unit_id: str) -> str:
        found = self.units.get(unit_id) or self.unwritten.get(unit_id)
        return found.name if found else unit_id or "elsewhere"


def gather(snapshot: Snapshot, wanted: Sequence[str]) -> Contents:
    every = snapshot.stages
    stages = [find_stage(every, name) for name in wanted] or every
    paths = list(dict.fromkeys(path for stage in stages for path in stage.paths))
    if not paths:
        raise EthogramError(f"No functions or classes were found in {snapshot.graph.root}. Pass the project's --repo.")
    problems = ((path, file.facts.problem) for path, file in snapshot.graph.files.items() if is_code(path))
    behaviours: dict[str, list[Entry]] = {}
    for unit in snapshot.written_units():
        behaviours.setdefault(snapshot.written.units[unit.id].stage, []).append(_entry(Page(snapshot, unit)))
    reference = {stage.id: [_unwritten(snapshot, one) for one in snapshot.unwritten_units(stage)] for stage in stages}
    return Contents(
        name=snapshot.graph.root.name,
        summary=system_summary(snapshot),
        steps=steps_of(snapshot),
        withdrawn=_withdrawn(snapshot, OVERVIEW),
        anatomy=_anatomy(snapshot),
        stages=behaviours,
        reference={name: sorted(held, key=lambda one: one.id) for name, held in reference.items() if held},
        coverage=list(coverage_lines(coverage_result(snapshot))) if snapshot.written.files() else [WAY_IN],
        settings=settings_in(snapshot.graph, paths),
        state=state_table(snapshot.graph, paths),
        unread=[*snapshot.written.broken.items(), *sorted(pair for pair in problems if pair[1])],
    )


def _anatomy(snapshot: Snapshot) -> dict[str, Part]:
    reading, shown = snapshot.reading(OVERVIEW), shown_by_facts(snapshot.graph)
    parts = {}
    for name in PARTS:
        claims = reading.claims.get(name, []) if reading else []
        spans = [claim.evidence[0] for claim in claims] or [one.span for one in shown.get(name, ())]
        if places := list({span.ref: span for span in reversed(spans)}.values())[::-1]:
            parts[name] = Part(_heading(name), places[:_PLACES_OF_A_PART], claims)
    return parts


def _unwritten(snapshot: Snapshot, unit: Unit) -> Unwritten:
    path, name = place(unit.scope)
    symbol = snapshot.graph.symbol(unit.scope) if name else None
    span = Span(path, name, symbol.start, symbol.end) if symbol else Span(path, "", 1, 1)
    return Unwritten(unit.id, unit.title, own_summary(snapshot.graph, unit.scope), span)


def _entry(page: Page) -> Entry:
    unit, reading = page.unit, page.snapshot.reading(page.unit.id)
    return Entry(
        id=unit.id,
        name=unit.title,
        summary=page.summary,
        members=unit.members,
        paths=page.view.paths,
        card=page.card,
        sections=_sections(reading.claims if reading else {}),
        withdrawn=_withdrawn(page.snapshot, unit.id),
        review=reading.gains if reading else (),
    )


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _sections(claims: Mapping[str, list[Claim]]) -> Sections:
    return {_heading(name): held for name, held in claims.items() if held}


def _withdrawn(snapshot: Snapshot, unit_id: str) -> list[Problem]:
    reading = snapshot.reading(unit_id)
    return [problem for problem in reading.problems if problem.status == "withdrawn"] if reading else []


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Prose on one line, cut at its backticks, with whether each piece is code."""
    for at, piece in enumerate(re.split(r"`([^`]+)`", " ".join(text.split()))):
        if piece:
            yield piece, at % 2 == 1


def lines_of(span: Span) -> str:
    return str(span.start) if span.start == span.end else f"{span.start}-{span.end}"
