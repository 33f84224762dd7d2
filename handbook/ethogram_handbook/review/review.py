"""Puts a change through every rule. A sure finding makes its file likely, and the others must clear a high bar."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ethogram_core.masking import Masker
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.candidates import Candidate, candidates
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.difference import Unchecked
from ethogram_handbook.review.dismissals import Dismissal
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.model import Model, shipped
from ethogram_handbook.review.patterns.survey import Survey
from ethogram_handbook.review.resemblance import Resemblance
from ethogram_handbook.review.sure import sure_findings
from ethogram_handbook.review.unread import unread_files
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import role_of, stem_of, subject_of

_WORTH_A_LOOK = 0.002
_MOST_POSSIBLE = 20
_MOST_WEIGHED = 3  # findings shown for one file
_MOST_TESTS = 5


@dataclass(frozen=True)
class Missed:
    path: str
    is_likely: bool
    chance: float
    findings: list[Finding]

    @property
    def is_broken(self) -> bool:
        return any(finding.rule.is_proof for finding in self.findings)


@dataclass
class Report:
    graph: Graph
    """The one that its lines are in."""
    masker: Masker
    """It also knows the secrets that the change removed."""
    changed: set[str] = field(default_factory=set)
    files: list[Missed] = field(default_factory=list)
    """The broken ones first, then the other likely ones, then the possible ones."""
    tests: dict[str, str] = field(default_factory=dict)
    """The untouched tests of the edited code, each with why."""
    unchecked: list[Unchecked] = field(default_factory=list)
    dismissed: list[tuple[Finding, str]] = field(default_factory=list)
    """Each with its reason."""


def review(
    graph: Graph, edits: list[Edit], history: History, request: str, dismissals: Mapping[str, Dismissal]
) -> Report:
    masker = masker_of(graph, (edit.old for edit in edits))
    report = Report(graph, masker, {edit.path for edit in edits}, unchecked=list(unread_files(graph, edits)))
    edits = [edit for edit in edits if not (edit.old.facts.skipped or edit.new.facts.skipped)]
    if not edits:
        return report
    survey, sure = Survey(graph, edits), defaultdict[str, dict[int, Finding]](dict)
    ruled_out: set[str] = set()
    for finding in map(masker.hide, sure_findings(survey, edits)):  # an id is a hash, and is committed
        if finding.id in dismissals:
            report.dismissed.append((finding, dismissals[finding.id].reason))
            ruled_out.add(finding.left.path)
        else:
            sure[finding.left.path].setdefault(finding.left.number, finding)
    weighed = {}
    for missed in map(
        masker.hide, _weighed(survey, Resemblance(survey, history, request), history) if survey.edits else ()
    ):
        # Its findings were weighed together, so they fall together.
        if dismissed := [one for one in missed.findings if one.id in dismissals and missed.path not in ruled_out]:
            report.dismissed += ((finding, dismissals[finding.id].reason) for finding in dismissed)
        elif missed.path not in ruled_out:
            weighed[missed.path] = missed
    for path, findings in sure.items():
        chance = weighed[path].chance if path in weighed else 0.0
        weighed[path] = Missed(path, True, chance, list(findings.values()))
    report.files = sorted(
        weighed.values(),
        key=lambda one: (
            not one.is_likely,
            role_of(one.path) == "test",
            not one.is_broken,
            -round(one.chance, 9),
            one.path,
        ),
    )
    report.tests = _tests(survey)
    return report


def _weighed(survey: Survey, resemblance: Resemblance, history: History) -> Iterator[Missed]:
    model = shipped()
    scored = sorted(
        ((model.chance(one.features), one) for one in candidates(survey, resemblance)), key=lambda pair: -pair[0]
    )
    for at, (chance, candidate) in enumerate(scored):
        is_likely = chance >= model.bar and bool(candidate.findings)
        if is_likely or (chance > _WORTH_A_LOOK and at < _MOST_POSSIBLE):
            findings = _most_telling(model, candidate) or [_related(survey, resemblance, history, candidate.path)]
            yield Missed(candidate.path, is_likely, chance, findings)


def _most_telling(model: Model, candidate: Candidate) -> list[Finding]:
    """The findings without which the file's chance would fall furthest, one for each line."""
    whole = model.log_odds(candidate.features)
    worth = {}
    for rule in {finding.rule for finding in candidate.findings}:
        others = {name: value for name, value in candidate.features.items() if name.partition(".")[0] != rule}
        worth[rule] = (whole - model.log_odds(others) + 0.05) / candidate.features[rule]
    ranked = sorted(candidate.findings, key=lambda finding: -worth[finding.rule] * finding.strength)
    chosen: dict[int, Finding] = {}
    for finding in ranked:
        if not chosen or worth[finding.rule] * finding.strength > 0.6 * worth[ranked[0].rule] * ranked[0].strength:
            chosen.setdefault(finding.left.number, finding)
    return list(chosen.values())[:_MOST_WEIGHED]


def _related(survey: Survey, resemblance: Resemblance, history: History, path: str) -> Finding:
    """For a file with no finding, what little speaks for it."""
    file, edit = survey.graph.files[path], survey.edits[0]
    why = "has words of the change"
    for other in survey.edits[:5]:
        if (count := history.companions(other.path).get(path, (0.0, 0))[1]) > 1:
            edit, why = other, f"changed together with {other.path} in {count} commits"
            break
    start = next((file.facts.symbols[index].start for index, _ in resemblance.diff.symbols(path).most_common(1)), 1)
    return Finding(Rule.RELATED, why, Line.of(file, start), edit.first_change())


def _tests_by_subject(graph: Graph) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, file in graph.files.items():
        if file.language.is_code and role_of(path) == "test":
            found[subject_of(path)].append(path)
    return found


def _tests(survey: Survey) -> dict[str, str]:
    graph, named = survey.graph, survey.graph.summarised(_tests_by_subject)
    found, users = dict[str, str](), defaultdict[str, list[str]](list)
    for edit in survey.edits:
        if len(tests := named.get(stem_of(edit.path), [])) <= 2:
            found |= dict.fromkeys(tests, f"named after {edit.path}")
        for index, _ in edit.symbols.most_common(5):
            name = edit.new.facts.symbols[index].short
            holders = graph.mentioning(name) if len(name) > 5 and len(survey.mentioning(name)) <= 10 else ()
            for path in holders if len(holders) <= 30 else ():
                if role_of(path) == "test" and graph.files[path].language.is_code and name in graph.files[path].text:
                    users[path].append(f"`{name}`")
    found |= {
        path: f"uses {listing(users[path], 2)}" for path in sorted(users, key=lambda path: (-len(users[path]), path))
    }
    return dict([(path, why) for path, why in found.items() if path not in survey.edited][:_MOST_TESTS])
