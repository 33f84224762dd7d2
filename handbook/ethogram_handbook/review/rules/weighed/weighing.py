"""Runs the weighed rules, and gives each finding the numbers from which its chance is worked out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from ethogram_handbook.model.words import FILLER, terms
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.rules.weighed.copies import copy_findings
from ethogram_handbook.review.rules.weighed.siblings import sibling_findings
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import folder_of, stem_of

Features = dict[str, float]
_RULES = (sibling_findings, copy_findings)
_BEST_OF_A_RULE = 60
_LEAST_COMMITS = 2


def weighed_findings(survey: Survey, history: History, request: str) -> list[tuple[Finding, Features]]:
    if not survey.edits:
        return []
    by_rule = defaultdict(list)
    for finding in (*(one for rule in _RULES for one in rule(survey)), *_companions(survey, history)):
        by_rule[finding.rule].append(finding)
    for findings in by_rule.values():
        findings.sort(key=lambda finding: (-round(finding.strength, 9), finding.left))
    kept = [finding for findings in by_rule.values() for finding in findings[:_BEST_OF_A_RULE]]
    context = _Context(survey, history, request, kept)
    return [(finding, context.features(finding)) for finding in kept]


def _companions(survey: Survey, history: History) -> Iterator[Finding]:
    """The untouched files that have most often changed with an edited one."""
    for edit in survey.edits:
        others = {path: found for path, found in history.companions(edit.path).items() if path in survey.code}
        for path in sorted(others.keys() - survey.every_edit.keys(), key=lambda path: (-others[path][0], path))[:3]:
            chance, count = others[path]
            if count >= _LEAST_COMMITS:
                why = f"changed together with {edit.path} in {count} recent commits"
                yield Finding(
                    Rule.CO_CHANGE, why, Line.of(survey.graph.files[path], 1), edit.first_change(), None, chance
                )


class _Context:
    """What speaks for a place, besides the finding itself: other findings, the request and history."""

    def __init__(self, survey: Survey, history: History, request: str, findings: list[Finding]) -> None:
        self._survey, self._history = survey, history
        self._by_file: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            self._by_file[finding.left.path].append(finding)
        self._together, self._always = defaultdict[str, float](float), defaultdict[str, float](float)
        for edit in survey.edits:
            for path, (chance, _) in history.companions(edit.path).items():
                self._together[path] += chance / len(survey.edits)
                self._always[path] = max(chance, self._always[path])
        said = set(terms("\n".join(edit.text(added=side) for edit in survey.edits for side in (True, False))))
        self._asked, self._said = self._rarities(set(terms(request[:2000]))), self._rarities(said, most=60)
        self._unanswered = {term: rarity for term, rarity in self._asked.items() if term not in said}
        self._of_files = {path: self._of_file(path) for path in self._by_file}
        for name in ("request_file", "unanswered_file", "diff_file", "together", "support"):
            untouched = (found[name] for path, found in self._of_files.items() if path not in survey.every_edit)
            first, second, *_ = [*sorted(untouched, reverse=True), 0.0, 0.0]
            for found in self._of_files.values():
                found[f"{name}.lead"] = found[name] / (found[name] + (second if found[name] == first else first) + 1e-9)
        loose = {
            (one.changed, name)
            for one in findings
            for name in ("unused", "unsupplied", "has_home", "idle", "unbound")
            if one.measures.get(name) and one.measures.get("novel")
        }
        self._of_change = {f"any_{name}": float(count) for name, count in Counter(name for _, name in loose).items()}
        self._of_change["unanswered"] = sum(self._unanswered.values()) / (sum(self._asked.values()) or 1)

    def _rarities(self, words: set[str], most: int = 40) -> dict[str, float]:
        graph, code = self._survey.graph, self._survey.code
        counts = {
            word: len(code & graph.postings[word].keys()) for word in sorted(words - FILLER)[:400] if not word.isdigit()
        }
        found = {word: math.log(1 + len(code) / count) for word, count in counts.items() if count}
        return dict(Counter(found).most_common(most))

    def _of_file(self, path: str) -> Features:
        survey, findings = self._survey, self._by_file[path]
        best = {
            rule: max(one.strength for one in findings if one.rule is rule) for rule in {one.rule for one in findings}
        }
        in_path = set(terms(path))
        return {f"file.{rule}": strength for rule, strength in best.items()} | {
            "support": sum(min(1.0, strength) for _, strength in sorted(best.items())),
            "files_citing": len({one.changed.path for one in findings}) / len(survey.edits),
            "edited": path in survey.every_edit,
            "beside_an_edit": any(folder_of(edit.path) == folder_of(path) for edit in survey.edits),
            "same_name": any(stem_of(edit.path) == stem_of(path) and edit.path != path for edit in survey.edits),
            "together": self._together[path],
            "always": self._always[path],
            "heat": self._history.heat(path) if path in self._history.ages else 0.0,
            "request_file": self._share(self._asked, path),
            "unanswered_file": self._share(self._unanswered, path),
            "diff_file": self._share(self._said, path),
            "request_path": sum(r for term, r in self._asked.items() if term in in_path)
            / (sum(self._asked.values()) or 1),
        }

    def _share(self, rarities: dict[str, float], path: str, symbol: int | None = None) -> float:
        """How much of some words a file or a symbol has, as in BM25."""
        file, total = self._survey.graph.files[path], 0.0
        size = 1.2 if symbol is not None else 0.4 + file.summary.length / 4000
        for term, rarity in rarities.items():
            count = self._survey.graph.postings[term].get(path, 0)
            count = file.terms.by_symbol(term).get(symbol, 0) if count and symbol is not None else count
            total += rarity * count / (count + size)
        return total / (sum(rarities.values()) or 1)

    def features(self, finding: Finding) -> Features:
        path, line = finding.left.path, finding.left.number
        owner, edit = self._survey.graph.files[path].facts.owner_of(line, line), self._survey.every_edit.get(path)
        nearby = [one for one in self._by_file[path] if abs(one.left.number - line) <= 10]
        own = {
            f"rule.{finding.rule}": 1.0,
            "strength": finding.strength,
            "rules_nearby": len({one.rule for one in nearby}),
            "lines_citing": len({one.changed for one in nearby}),
            "edited_symbol": edit is not None and owner in edit.symbols,
            "edited_line": edit is not None and line in edit.added,
            "edit_nearby": edit is not None and not edit.added.isdisjoint(range(line - 6, line + 7)),
            "same_file": finding.changed.path == path,
            "request_symbol": self._share(self._asked, path, owner),
        }
        return {
            name: float(value)
            for name, value in (own | self._of_change | self._of_files[path] | dict(finding.measures)).items()
            if value
        }
