"""The untouched files that a change may have missed, each with its findings and the numbers that are weighed."""

from collections import defaultdict
from dataclasses import dataclass

from ethogram_handbook.review.finding import Finding, Rule
from ethogram_handbook.review.patterns.arguments import argument_findings
from ethogram_handbook.review.patterns.copies import copy_findings
from ethogram_handbook.review.patterns.helpers import helper_findings
from ethogram_handbook.review.patterns.namesakes import old_name_findings, parallel_findings
from ethogram_handbook.review.patterns.siblings import sibling_findings
from ethogram_handbook.review.patterns.survey import Survey
from ethogram_handbook.review.resemblance import Resemblance

_RULES = (sibling_findings, argument_findings, copy_findings, helper_findings, parallel_findings, old_name_findings)
_LEADERS_BY_SIGNAL = 4
_LEADERS_BY_RULE = 12
_COMPARED = ("request_symbol", "diff_symbol", "unanswered_symbol")


@dataclass
class Candidate:
    path: str
    findings: list[Finding]
    """The strongest first."""
    features: dict[str, float]


def candidates(survey: Survey, resemblance: Resemblance) -> list[Candidate]:
    by_rule: dict[Rule, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    found = [finding for rule in _RULES for finding in rule(survey) if finding.strength]
    for finding in sorted(found, key=lambda finding: (-round(finding.strength, 9), finding.left)):
        by_rule[finding.rule][finding.left.path].append(finding)
    paths = resemblance.leaders(_LEADERS_BY_SIGNAL)
    paths.update(path for files in by_rule.values() for path in list(files)[:_LEADERS_BY_RULE])
    of_change = resemblance.of_change()
    chosen = [Candidate(path, [], of_change | resemblance.of_file(path)) for path in sorted(paths)]
    for rule, files in by_rule.items():
        for candidate in chosen:
            if findings := files.get(candidate.path):
                candidate.findings += findings
                candidate.features[rule] = findings[0].strength
                candidate.features[f"{rule}.all"] = sum(finding.strength for finding in findings)
                candidate.features |= {f"{rule}.{name}": float(value) for name, value in findings[0].measures.items()}
    for candidate in chosen:
        candidate.findings.sort(key=lambda finding: -finding.strength)
        candidate.features["rules"] = len({finding.rule for finding in candidate.findings})
        candidate.features["files_citing"] = len({finding.changed.path for finding in candidate.findings})
        candidate.features["findings"] = sum(candidate.features.get(rule, 0.0) for rule in by_rule)
    for name in (*by_rule, *resemblance.signals, *_COMPARED, "findings"):
        _add_leads(chosen, name)
    return chosen


def _add_leads(chosen: list[Candidate], name: str) -> None:
    """How each file compares with its best rival: above one half for the leader, and near one if it stands alone."""
    first, second, *_ = [*sorted((one.features.get(name, 0.0) for one in chosen), reverse=True), 0.0, 0.0]
    for candidate in chosen:
        if value := candidate.features.get(name):
            candidate.features[f"{name}.lead"] = value / (value + (second if value == first else first))
