"""Puts a change through every rule, compares its behaviour, and finds its tests."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from ethogram_core.masking import Masker
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.model.ids import node
from ethogram_handbook.review.behaviour.changes import Change, behaviour_changes
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.claims import Outdated, one_sided, outdated_claims
from ethogram_handbook.review.difference import Unchecked
from ethogram_handbook.review.dismissals import Dismissal
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.reach import Reach, reach_of
from ethogram_handbook.review.rules.sure import sure_findings
from ethogram_handbook.review.rules.weighed.model import shipped
from ethogram_handbook.review.rules.weighed.weighing import Suspect, suspects
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.review.unread import unread_files
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import role_of

_WORTH_A_LOOK = 0.002
_NEARLY = 0.8  # of the strongest finding in a likely file, from which another is likely too
_ALREADY_OPEN = 0.2  # an edited file ranks lower, as the author has seen it
_POSSIBLE_PLACES = 4  # in one file
_SAME_PLACE = 3  # lines
_LOOSE_ENDS = (Rule.UNDEFINED_NAME, Rule.UNUSED_NAME, Rule.UNUSED_SETTING)
"""These show that code is missing, and not always where. The other sure rules need no guesses beside them."""


@dataclass(frozen=True)
class Missed:
    path: str
    findings: list[Finding]
    """The likely ones first."""

    @property
    def is_likely(self) -> bool:
        return self.findings[0].is_likely

    @property
    def is_broken(self) -> bool:
        return any(finding.rule.is_proof for finding in self.findings)


@dataclass
class Report:
    snapshot: Snapshot
    """Of the code after the change."""
    masker: Masker
    """It also knows the secrets that the change removed."""
    edits: dict[str, Edit]
    unchecked: list[Unchecked]
    files: list[Missed] = field(default_factory=list)
    """The broken ones first, then the other likely ones, then the possible ones."""
    dismissed: list[tuple[Finding, str]] = field(default_factory=list)
    """Each with its reason."""
    behaviour: list[Change] = field(default_factory=list)
    claims: list[Outdated] = field(default_factory=list)
    reach: Reach = field(default_factory=Reach)


def review(
    snapshot: Snapshot, edits: list[Edit], history: History, request: str, dismissals: Mapping[str, Dismissal]
) -> Report:
    graph, masker = snapshot.graph, masker_of(snapshot.graph, (edit.old for edit in edits))
    report = Report(snapshot, masker, {edit.path: edit for edit in edits}, list(unread_files(graph, edits)))
    edits = [edit for edit in edits if not (edit.old.facts.skipped or edit.new.facts.skipped)]
    if not edits:
        return report
    survey = Survey(graph, edits)
    model = shipped()
    # An id is a hash of lines, and is committed, so it is that of the masked lines.
    sure = masker.hide([*sure_findings(survey), *one_sided(snapshot, survey.every_edit)])
    scored = ((model.chance(one.features), one) for one in suspects(survey, history, request, sure))
    weighed = [(chance, masker.hide(one.findings)) for chance, one in scored if is_worth_a_look(chance, one, sure)]
    ruled_out = {one.id: one for one in chain(sure, *(findings for _, findings in weighed)) if one.id in dismissals}
    report.dismissed = [(finding, dismissals[id_].reason) for id_, finding in ruled_out.items()]
    report.files = sifted(sure, weighed, model.bar, report.edits, [finding.left for finding in ruled_out.values()])
    report.unchecked += survey.passed_over()
    report.behaviour = behaviour_changes(graph, edits, masker)
    report.claims = outdated_claims(snapshot, report.edits)
    edited = dict.fromkeys(node(change.path, change.symbol) for change in report.behaviour)
    report.reach = reach_of(graph, edits, [one for one in edited if graph.symbol(one)] or _touched(survey))
    return report


def _touched(survey: Survey) -> list[str]:
    """A refactoring changes no behaviour, and still wants its tests run."""
    symbols = ((edit.path, edit.new.facts.symbols[index]) for edit in survey.edits for index in edit.symbols)
    return [node(path, symbol.name) for path, symbol in symbols if symbol.name and not symbol.is_test]


def is_worth_a_look(chance: float, suspect: Suspect, sure: list[Finding]) -> bool:
    return chance >= _WORTH_A_LOOK or any(finding.left.path == suspect.path for finding in sure)


def sifted(
    sure: list[Finding],
    weighed: list[tuple[float, list[Finding]]],
    bar: float,
    edited: Container[str],
    ruled_out: Iterable[Line] = (),
) -> list[Missed]:
    """`weighed` has each file's chance, with its findings. A place keeps its surest finding.

    To dismiss that one dismisses the place, and the file does not become likely for its lesser findings.
    """
    by_file: dict[str, list[Finding]] = defaultdict(list)
    is_unfinished = sure or any(chance >= bar and findings[0].rule.can_be_likely for chance, findings in weighed)
    if is_unfinished and all(one.left.path in edited for one in sure):
        bar /= 2  # something is missing, and no sure rule says from which other file
    candidates = list(sure)
    for chance, findings in weighed:
        rules = {one.rule for one in sure if one.left.path == findings[0].left.path}
        least = findings[0].strength * _NEARLY if chance >= bar and not rules else math.inf
        if not rules or not rules.isdisjoint(_LOOSE_ENDS):
            candidates += (replace(one, is_likely=one.rule.can_be_likely and one.strength >= least) for one in findings)
    taken = {(line.path, line.number) for line in ruled_out}
    for finding in candidates:
        (path, line), found = finding.left[:2], by_file[finding.left.path]
        is_wanted = finding.rule.can_be_likely or not found
        has_room = finding.is_likely or sum(not one.is_likely for one in found) < _POSSIBLE_PLACES
        reach = 0 if finding.rule.is_sure else _SAME_PLACE
        if is_wanted and has_room and taken.isdisjoint((path, near) for near in range(line - reach, line + reach + 1)):
            taken.add((path, line))
            found.append(finding)
    chances = {findings[0].left.path: chance for chance, findings in weighed}
    chances |= {path: chance * _ALREADY_OPEN for path, chance in chances.items() if path in edited}
    return sorted(
        (Missed(path, found) for path, found in by_file.items() if found),
        key=lambda one: (
            not one.is_likely,
            role_of(one.path) == "test",
            not one.is_broken,
            -round(chances.get(one.path, 0.0) + one.findings[0].rule.is_sure, 9),
            one.path,
        ),
    )
