"""What an export says, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ethogram_core import EthogramError
from ethogram_handbook.claims.evidence.gate import Claim
from ethogram_handbook.claims.units.card import Card
from ethogram_handbook.claims.units.snapshot import Page, Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.stored.reading import Problem
from ethogram_handbook.claims.units.stored.review import Gain
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.ids import node
from ethogram_handbook.present import pages
from ethogram_handbook.present.export.flow import Step, steps_of
from ethogram_handbook.present.export.questions.answers import Question
from ethogram_handbook.present.export.questions.approval import who_approves
from ethogram_handbook.present.export.questions.failures import when_the_model_call_fails
from ethogram_handbook.present.export.questions.limits import where_limits_are
from ethogram_handbook.present.export.questions.stops import what_stops_the_loop
from ethogram_handbook.present.export.settings import Setting, Settings
from ethogram_handbook.present.export.state import State, state_table
from ethogram_handbook.present.importance import by_importance

MARK = "<!-- Made by ethogram export. Edits here will be overwritten. -->"
CAVEAT = (
    "Every claim cites code that existed when this was exported, and its structural facts were checked against that "
    "code. That cannot prove free prose. A stale claim cites code that has changed since the claim was written."
)


@dataclass(frozen=True)
class Part:
    """One part of an agent's anatomy."""

    title: str
    places: list[Span]


@dataclass(frozen=True)
class Entry:
    """One unit."""

    id: str
    name: str
    subtitle: str
    summary: str
    author: str
    members: tuple[str, ...]
    paths: list[str]
    card: Card
    sections: dict[str, list[Claim]]
    withdrawn: list[Problem]
    review: Sequence[Gain]

    @property
    def claims(self) -> list[Claim]:
        return [claim for claims in self.sections.values() for claim in claims]

    @property
    def stale(self) -> int:
        return sum(claim.stale for claim in self.claims)


@dataclass(frozen=True)
class Contents:
    name: str
    summary: str
    steps: list[Step]
    withdrawn: list[Problem]
    anatomy: dict[str, Part]
    questions: list[Question]
    ranked: list[Entry]
    """Every unit, the most important first."""
    stages: dict[str, list[Entry]]
    settings: list[Setting]
    state: list[State]
    unread: list[tuple[str, str]]

    @cached_property
    def units(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.ranked}

    @cached_property
    def claims(self) -> list[Claim]:
        return [*(step.claim for step in self.steps), *(c for entry in self.units.values() for c in entry.claims)]

    @property
    def stale(self) -> int:
        return sum(claim.stale for claim in self.claims)

    @property
    def cited_files(self) -> set[str]:
        spans = [span for claim in self.claims for span in claim.evidence]
        spans += (excerpt.span for question in self.questions for excerpt in question.excerpts)
        spans += (site.span for row in self.state for site in (*row.writers, *row.readers))
        spans += (place for part in self.anatomy.values() for place in part.places)
        spans += (link.span for setting in self.settings for link in (*setting.links, *setting.elsewhere))
        spans += (gain.span for entry in self.ranked for gain in entry.review)
        return {span.path for span in spans} | {path for entry in self.ranked for path in entry.paths}

    @cached_property
    def settings_by_kind(self) -> dict[str, list[Setting]]:
        grouped: dict[str, list[Setting]] = {}
        for setting in self.settings:
            grouped.setdefault(setting.kind, []).append(setting)
        return grouped

    @cached_property
    def settings_by_unit(self) -> dict[str, list[Setting]]:
        """The settings that each unit's functions use."""
        unit_of = {member: entry.id for entry in self.ranked for member in entry.members}
        grouped: dict[str, list[Setting]] = {unit: [] for unit in self.units}
        for setting in self.settings:
            for unit in {unit_of.get(node(use.span.path, use.span.symbol), "") for use in setting.uses} - {""}:
                grouped[unit].append(setting)
        return grouped

    def name_of(self, unit_id: str) -> str:
        return self.units[unit_id].name if unit_id in self.units else unit_id or "elsewhere"


def gather(snapshot: Snapshot, wanted: Sequence[str]) -> Contents:
    every = snapshot.derived_units.stages
    stages = [pages.find_stage(every, name) for name in wanted] or every
    paths = list(dict.fromkeys(path for stage in stages for path in stage.paths))
    if not paths:
        raise EthogramError(f"No functions or classes were found in {snapshot.graph.root}. Pass the project's --repo.")
    ranked = [_entry(snapshot.page(unit)) for unit in by_importance(snapshot, stages)]
    settings = Settings(snapshot.graph)
    questions = _questions(snapshot, paths, settings)
    settings.add_those_in(paths)
    problems = ((path, file.facts.problem) for path, file in snapshot.graph.files.items() if is_code(path))
    return Contents(
        name=snapshot.graph.root.name,
        summary=pages.overview(snapshot, None, 0, [])["summary"],
        steps=steps_of(snapshot),
        withdrawn=_withdrawn(snapshot, OVERVIEW),
        anatomy=_anatomy(snapshot),
        questions=questions,
        ranked=ranked,
        stages=_by_stage(snapshot, stages, ranked),
        settings=settings.all,
        state=state_table(snapshot.graph, paths),
        unread=[*snapshot.written.broken.items(), *sorted(pair for pair in problems if pair[1])],
    )


def _anatomy(snapshot: Snapshot) -> dict[str, Part]:
    return {
        part: Part(part.replace("_", " ").capitalize(), [Span(s.path, s.symbol, s.line, s.line) for s in sites])
        for part, sites in snapshot.anatomy.parts.items()
    }


def _questions(snapshot: Snapshot, paths: list[str], settings: Settings) -> list[Question]:
    if not snapshot.anatomy.parts:
        return []
    answered = [
        ask(snapshot.graph, snapshot.anatomy) for ask in (what_stops_the_loop, who_approves, when_the_model_call_fails)
    ]
    return [*answered, where_limits_are(snapshot, paths, settings)]


def _by_stage(snapshot: Snapshot, stages: Sequence[Stage], ranked: list[Entry]) -> dict[str, list[Entry]]:
    """The stage with the most important unit comes first. A written unit that spans stages is shown in one."""
    stage_of = {unit.id: stage.id for stage in reversed(stages) for unit in snapshot.units(stage)}
    grouped: dict[str, list[Entry]] = {}
    for entry in ranked:
        grouped.setdefault(stage_of[entry.id], []).append(entry)
    return grouped


def _entry(page: Page) -> Entry:
    unit = page.view.unit
    name, _, subtitle = unit.title.partition(": ") if page.author == "derived" else (unit.title, "", "")
    sections = {field.replace("_", " ").capitalize(): claims for field, claims in page.claims.items() if claims}
    reading = page.snapshot.reading(unit.id)
    return Entry(
        id=unit.id,
        name=name,
        subtitle=subtitle,
        summary=page.summary,
        author=page.author,
        members=unit.members,
        paths=page.view.paths,
        card=page.card,
        sections=sections,
        withdrawn=_withdrawn(page.snapshot, unit.id),
        review=reading.gains if reading else (),
    )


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
