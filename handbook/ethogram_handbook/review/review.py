"""Puts a change through every rule, compares its behaviour, and finds its tests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ethogram_core.masking import Masker
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.model.ids import node
from ethogram_handbook.review.behaviour.changes import Change, behaviour_changes
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.claims import Outdated, one_sided, outdated_claims
from ethogram_handbook.review.difference import Unchecked
from ethogram_handbook.review.dismissals import Dismissal
from ethogram_handbook.review.finding import Finding, Line
from ethogram_handbook.review.reach import Reach, reach_of
from ethogram_handbook.review.rules.sure import sure_findings
from ethogram_handbook.review.rules.weighed.model import shipped
from ethogram_handbook.review.rules.weighed.weighing import weighed_findings
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.review.unread import unread_files
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import role_of

_WORTH_A_LOOK = 0.002
_BESIDE_A_LIKELY_ONE = 0.03  # the least chance of a possible place in a likely file
_POSSIBLE_PLACES = 4  # in one file
_SAME_PLACE = 3  # lines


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
    scored = ((model.chance(features), finding) for finding, features in weighed_findings(survey, history, request))
    weighed = [(chance, masker.hide(finding)) for chance, finding in scored if chance >= _WORTH_A_LOOK]
    ruled_out = {one.id: one for one in (*sure, *(finding for _, finding in weighed)) if one.id in dismissals}
    report.dismissed = [(finding, dismissals[id_].reason) for id_, finding in ruled_out.items()]
    report.files = sifted(sure, weighed, model.bar, [finding.left for finding in ruled_out.values()])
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


def sifted(
    sure: list[Finding], weighed: list[tuple[float, Finding]], bar: float, ruled_out: Iterable[Line] = ()
) -> list[Missed]:
    """A place keeps its surest finding, and to dismiss that one dismisses the place."""
    by_file: dict[str, list[Finding]] = defaultdict(list)
    if sure or any(chance >= bar and finding.rule.can_be_likely for chance, finding in weighed):
        bar /= 2  # a change that has missed one place has more probably missed another
    taken = {(line.path, line.number) for line in ruled_out}
    for chance, finding in [*((1.0, one) for one in sure), *sorted(weighed, key=lambda one: -one[0])]:
        (path, line), found = finding.left[:2], by_file[finding.left.path]
        is_likely = finding.rule.is_sure or (chance >= bar and finding.rule.can_be_likely)
        least = _BESIDE_A_LIKELY_ONE if found and found[0].is_likely else _WORTH_A_LOOK
        has_room = is_likely or (chance >= least and sum(not one.is_likely for one in found) < _POSSIBLE_PLACES)
        reach = 0 if finding.rule.is_sure else _SAME_PLACE
        if has_room and taken.isdisjoint((path, near) for near in range(line - reach, line + reach + 1)):
            taken.add((path, line))
            found.append(replace(finding, chance=chance, is_likely=is_likely))
    files = (Missed(path, sorted(found, key=lambda one: not one.is_likely)) for path, found in by_file.items() if found)
    return sorted(
        files,
        key=lambda one: (
            not one.is_likely,
            role_of(one.path) == "test",
            not one.is_broken,
            -round(sum(finding.chance for finding in one.findings), 9),
            one.path,
        ),
    )
