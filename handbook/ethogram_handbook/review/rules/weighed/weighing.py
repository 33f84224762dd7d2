"""Runs the weighed rules, and gives each file that they name the numbers from which its chance is worked out."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container
from typing import NamedTuple

from ethogram_handbook.model.words import FILLER, terms
from ethogram_handbook.review.finding import Finding
from ethogram_handbook.review.occurrences import key_of
from ethogram_handbook.review.rules.weighed.copies import copy_findings
from ethogram_handbook.review.rules.weighed.links import Links
from ethogram_handbook.review.rules.weighed.siblings import sibling_findings
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.history import History

Features = dict[str, float]
Scores = dict[str, float]
_MOST_FINDINGS = 20  # in one file
_LEADERS = 3  # the files that each kind of evidence puts forward
_MOST_WORDS = 60


class Suspect(NamedTuple):
    path: str
    findings: list[Finding]
    """The strongest first."""
    features: Features


def suspects(survey: Survey, history: History, request: str, sure: list[Finding]) -> list[Suspect]:
    if not survey.edits:
        return []
    by_file: dict[str, list[Finding]] = defaultdict(list)
    for finding in (*sibling_findings(survey), *copy_findings(survey)):
        by_file[finding.left.path].append(finding)
    for findings in by_file.values():
        findings.sort(key=lambda finding: (-round(finding.strength, 9), finding.left))
        del findings[_MOST_FINDINGS:]
    links = Links(survey, history)
    context = _Context(survey, history, request, by_file, links.scores, sure)
    for finding in links.findings([path for path in context.leaders if path not in by_file]):
        by_file[finding.left.path].append(finding)
    return [Suspect(path, found, context.features(path, found)) for path, found in sorted(by_file.items())]


class _Context:
    """What speaks for a file, besides its findings: links, the request and history."""

    def __init__(
        self,
        survey: Survey,
        history: History,
        request: str,
        by_file: dict[str, list[Finding]],
        links: dict[str, Scores],
        sure: list[Finding],
    ) -> None:
        self._survey, self._history = survey, history
        self._proved = {name for finding in sure for name in finding.names}
        best: dict[str, Scores] = defaultdict(dict)
        for one in (one for findings in by_file.values() for one in findings):
            best["loose" if one.measures.get("loose_lead") else one.rule.value].setdefault(one.left.path, one.strength)
        said = set(terms("\n".join(edit.text(added=side)[:8000] for edit in survey.edits for side in (True, False))))
        self._asked = self._rarities(set(terms(request[:2000])))
        answered = said.union(terms(" ".join(survey.every_edit)))
        self._unanswered = {term: rarity for term, rarity in self._asked.items() if term not in answered}
        self._scores = {**links, **best} | {
            "support": {path: sum(min(1.0, one.get(path, 0.0)) for one in best.values()) for path in by_file},
            "request_file": self._shares(self._asked),
            "unanswered_file": self._shares(self._unanswered),
            "diff_file": self._shares(self._rarities(said)),
            "request_commits": self._like_commits(),
        }
        self._best = {name: self._leading(scores) for name, scores in self._scores.items()}
        self.leaders = sorted({path for paths in self._best.values() for path in paths})
        """The untouched files that lead by any one score."""

    def _leading(self, scores: Scores) -> list[str]:
        untouched = (scores.keys() & self._survey.code) - self._survey.every_edit.keys()
        return heapq.nsmallest(_LEADERS, untouched, key=lambda path: (-round(scores[path], 9), path))

    def _rarities(self, words: set[str]) -> Scores:
        graph, total = self._survey.graph, len(self._survey.graph.files)
        counts = {word: len(graph.postings[word]) for word in sorted(words - FILLER)[:400] if not word.isdigit()}
        found = {word: math.log(1 + total / count) for word, count in counts.items() if count}
        return dict(Counter(found).most_common(_MOST_WORDS))

    def _shares(self, rarities: Scores) -> Scores:
        """How much of some words each file has, as in BM25."""
        graph, found, total = self._survey.graph, defaultdict[str, float](float), sum(rarities.values())
        for term, rarity in rarities.items():
            counts = graph.postings[term]
            for path in counts.keys() & self._survey.code:
                size = 0.4 + graph.files[path].summary.length / 4000
                found[path] += rarity / total * counts[path] / (counts[path] + size)
        return found

    def _like_commits(self) -> Scores:
        found, similar = defaultdict[str, float](float), self._history.similar(dict.fromkeys(self._asked, 1.0))
        for age, score in similar.items():
            for path in self._history.files[age]:
                found[path] += (score / max(similar.values())) ** 3 / len(self._history.files[age]) ** 0.4
        return found

    def features(self, path: str, findings: list[Finding]) -> Features:
        survey, file, found = self._survey, self._survey.graph.files[path], defaultdict[str, float](float)
        for name, scores in self._scores.items():
            own, rival = scores.get(path, 0.0), next((scores[one] for one in self._best[name] if one != path), 0.0)
            found |= {name: own, f"{name}.lead": own / (own + rival + 1e-9)}
        for name, value in (measure for finding in findings for measure in finding.measures.items()):
            found[name] = max(found[name], value)
        weighed, edit = [one for one in findings if one.rule.can_be_likely], survey.every_edit.get(path)
        owners = {file.facts.owner_of(one.left.number, one.left.number) for one in findings}
        in_symbols = {term for term in self._asked if not owners.isdisjoint(file.terms.by_symbol(term))}
        named = [name for one in weighed[:4] for name in one.names[-1:]]
        found |= {
            "strength": findings[0].strength,
            "is_leader": path in self.leaders,
            "files_citing": len({one.changed.path for one in weighed}) / len(survey.edits),
            "edited": edit is not None,
            "edited_symbol": edit is not None and not owners.isdisjoint(edit.symbols),
            "same_file": any(one.changed.path == path for one in findings),
            "heat": self._history.heat(path) if path in self._history.ages else 0.0,
            "length": file.summary.length,
            "lines_added": sum(len(edit.added) for edit in survey.edits),
            "sure_of_name": any(key_of(other).endswith(key_of(name)) for name in named for other in self._proved),
            "request_symbol": self._share_of(self._asked, in_symbols),
            "request_defined": self._share_of(self._asked, file.terms.in_names),
            "request_name": self._share_of(self._asked, set(terms(" ".join(named)))),
            "request_path": self._share_of(self._asked, set(terms(path))),
            "unanswered_path": self._share_of(self._unanswered, set(terms(path))),
            "unanswered": self._share_of(self._asked, self._unanswered),
        }
        return {name: float(value) for name, value in found.items() if value}

    def _share_of(self, rarities: Scores, held: Container[str]) -> float:
        return sum(rarity for term, rarity in rarities.items() if term in held) / (sum(self._asked.values()) or 1)
