"""What an export says, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ethogram_core import SEAL, EthogramError
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.stored.reading import Problem
from ethogram_handbook.claims.stored.review import Gain
from ethogram_handbook.claims.units.card import Card
from ethogram_handbook.claims.units.harness import model_calls
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.ids import node
from ethogram_handbook.present.export.flow import Step, steps_of
from ethogram_handbook.present.export.settings import Setting, Settings
from ethogram_handbook.present.export.state import State, state_table
from ethogram_handbook.present.naming import find_stage
from ethogram_handbook.present.overview import system_summary

MARK = f"<!-- Made by ethogram export. {SEAL} -->"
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
    ranked: list[Entry]
    """Every unit, the written ones first."""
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
    every = snapshot.stages
    stages = [find_stage(every, name) for name in wanted] or every
    paths = list(dict.fromkeys(path for stage in stages for path in stage.paths))
    if not paths:
        raise EthogramError(f"No functions or classes were found in {snapshot.graph.root}. Pass the project's --repo.")
    by_stage = _by_stage(snapshot, stages)
    ranked = [entry for entries in by_stage.values() for entry in entries]
    settings = Settings(snapshot.graph)
    settings.add_those_in(paths)
    problems = ((path, file.facts.problem) for path, file in snapshot.graph.files.items() if is_code(path))
    return Contents(
        name=snapshot.graph.root.name,
        summary=system_summary(snapshot),
        steps=steps_of(snapshot),
        withdrawn=_withdrawn(snapshot, OVERVIEW),
        anatomy=_anatomy(snapshot),
        ranked=ranked,
        stages=by_stage,
        settings=settings.all,
        state=state_table(snapshot.graph, paths),
        unread=[*snapshot.written.broken.items(), *sorted(pair for pair in problems if pair[1])],
    )


def _anatomy(snapshot: Snapshot) -> dict[str, Part]:
    calls = model_calls(snapshot.graph)
    return {"model_call": Part("Model call", [call.span for call in calls[:3]])} if calls else {}


def _by_stage(snapshot: Snapshot, stages: Sequence[Stage]) -> dict[str, list[Entry]]:
    grouped = {"": snapshot.written_units()}
    grouped |= {f"Unwritten {stage.id}".strip(): snapshot.unwritten_units(stage) for stage in stages}
    return {name: [_entry(Page(snapshot, unit)) for unit in units] for name, units in grouped.items() if units}


def _entry(page: Page) -> Entry:
    unit = page.view.unit
    name, subtitle = unit.title, "unwritten" if unit.is_unwritten else ""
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
