"""How near each untouched file is to a change: by words, names, folders and history.

None of this is a finding. It orders files, and weighs the findings that they have.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from os.path import commonprefix

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import FILLER, TOKEN, parts, terms, whole
from ethogram_handbook.review.patterns.survey import COMMON, Survey, product_code
from ethogram_handbook.review.patterns.text import Role
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import folder_of, stem_of

Scores = dict[str, float]
_MOST_TERMS = 60
_RARE = 14
_TYPICAL_SYMBOL = 120


def _sizes(graph: Graph) -> Scores:
    """The length of each file of product code, against the mean."""
    lengths = {path: graph.files[path].summary.length for path in graph.summarised(product_code)}
    mean = sum(lengths.values()) / max(1, len(lengths)) or 1.0
    return {path: length / mean for path, length in lengths.items()}


class _Query:
    """BM25 over the product code."""

    def __init__(self, survey: Survey, weights: Mapping[str, float]) -> None:
        self._graph, sizes = survey.graph, survey.graph.summarised(_sizes)
        holders = {term: sizes.keys() & self._graph.postings[term].keys() for term in weights}
        gains = {
            term: weights[term] * math.log(1 + len(sizes) / (len(paths) + 0.5))
            for term, paths in holders.items()
            if paths
        }
        self.gains = dict(Counter(gains).most_common(_MOST_TERMS))
        self.total = sum(self.gains.values()) or 1.0
        self.files: Scores = defaultdict(float)
        for term, gain in self.gains.items():
            counts = self._graph.postings[term]
            for path in holders[term]:
                self.files[path] += gain * counts[path] / (counts[path] + 0.4 + 0.8 * sizes[path]) / self.total

    def symbols(self, path: str) -> Counter[int]:
        counts, scores = self._graph.files[path].terms, defaultdict[int, float](float)
        for term, gain in self.gains.items():
            for index, count in counts.by_symbol(term).items():
                scores[index] += gain * count / (count + 0.6 + 0.6 * counts.lengths[index] / _TYPICAL_SYMBOL)
        return Counter(scores)

    def best_symbol(self, path: str) -> float:
        return max(self.symbols(path).values(), default=0.0) / self.total

    def share_of(self, held: Collection[str]) -> float:
        return sum(gain for term, gain in self.gains.items() if term in held) / self.total


def _meaningful(text: str) -> dict[str, float]:
    return {term: 1.0 for term in terms(text) if term not in FILLER and not term.isdigit()}


class Resemblance:
    def __init__(self, survey: Survey, history: History, request: str) -> None:
        self._survey, self._history = survey, history
        self._asked = _meaningful(request[:2000]) and dict.fromkeys(_meaningful(request[:2000]), 0.5) | _meaningful(
            request.partition("\n")[0][:100]
        )
        self._said = _meaningful(
            "\n".join(e.text(added=side)[:8000] for e in survey.edits[:12] for side in (True, False))
        )
        self._named = {name for name in TOKEN.findall(request[:2000]) if len(parts(name)) > 1 and "-" not in name}
        self._request, self.diff = _Query(survey, self._asked), _Query(survey, self._said)
        in_paths = set(terms(" ".join(survey.edited)))
        self._unanswered = _Query(
            survey, {t: w for t, w in self._asked.items() if t not in self._said and t not in in_paths}
        )
        self.signals: dict[str, Scores] = {
            "request": self._request.files,
            "diff": self.diff.files,
            "unanswered": self._unanswered.files,
            "similar_file": self._similar_files(),
            "loose_words": _Query(
                survey, _meaningful(" ".join(f"{end.name} {end.symbol.doc}" for end in survey.loose_ends))
            ).files,
            "loose_users": self._users_of_loose_ends(),
            "beside_all": self._beside_every_edit(),
            "knows_home": self._users_of_new_names_homes(),
            "joins": self._joining(),
            "with_all": self._changed_with_several(),
            **self._by_names(),
            **self._by_history(),
        }

    def leaders(self, count: int) -> set[str]:
        """The untouched files that lead by each signal."""
        found: set[str] = set()
        for scores in self.signals.values():
            untouched = [path for path in scores if path in self._survey.code and path not in self._survey.edited]
            found.update(sorted(untouched, key=lambda path: (-round(scores[path], 9), path))[:count])
        return found

    def of_change(self) -> Scores:
        survey = self._survey
        novel = [arrival for arrival in survey.arrivals if arrival.is_novel]
        return {
            "files_edited": len(survey.edits),
            "lines_added": sum(len(edit.added) for edit in survey.edits),
            "lines_removed": sum(len(edit.removed) for edit in survey.edits),
            "novel_names": len(novel),
            "novel_spread": max((len(arrival.paths) for arrival in novel), default=0),
            "novel_in_one_file": sum(len(one.paths) == 1 and len(one.sightings) == 1 for one in novel),
            "novel_only_read": sum(
                one.roles <= {Role.READS, Role.IMPORTS} and len(parts(one.name)) > 1 for one in novel
            ),
            "novel_never_read": sum(Role.READS not in one.roles for one in novel),
            "request_names_absent": sum(whole(name) not in self._said for name in self._named),
            "loose_ends": len(survey.loose_ends),
            **{f"loose_ends.{kind}": count for kind, count in Counter(end.kind for end in survey.loose_ends).items()},
            "new_symbols": sum(
                edit.old.symbol(edit.new.facts.symbols[i].name) is None for edit in survey.edits for i in edit.symbols
            ),
            "unanswered_share": self._unanswered.total / self._request.total if self._unanswered.gains else 0.0,
            "request_in_edited": max((self._request.files.get(path, 0.0) for path in survey.edited), default=0.0),
        }

    def of_file(self, path: str) -> Scores:
        survey, history, file = self._survey, self._history, self._survey.graph.files[path]
        own_words, ages = set(terms(stem_of(path))), history.ages.get(path, ())
        return {name: scores.get(path, 0.0) for name, scores in self.signals.items()} | {
            "request_symbol": self._request.best_symbol(path),
            "diff_symbol": self.diff.best_symbol(path),
            "unanswered_symbol": self._unanswered.best_symbol(path),
            "request_in_name": self._request.share_of(own_words),
            "unanswered_in_path": self._unanswered.share_of(set(terms(path)))
            * self._unanswered.total
            / self._request.total,
            "request_defined": self._request.share_of(file.terms.in_names),
            "folders_away": min((_steps(path, edit.path) for edit in survey.edits), default=0),
            "same_name": any(stem_of(edit.path) == stem_of(path) for edit in survey.edits),
            "size": survey.graph.summarised(_sizes)[path],
            "functions": file.functions,
            "heat": history.heat(path) if ages else 0.0,
            "recency": 1 / math.log(2 + ages[0]) if ages else 0.0,
        }

    def _similar_files(self) -> Scores:
        """The rare terms that each file shares with the edited ones, as a cosine."""
        graph, found = self._survey.graph, defaultdict[str, float](float)
        sizes = graph.summarised(_sizes)
        for edit in self._survey.edits[:8]:
            overlap: Scores = defaultdict(float)
            telling = [term for term in edit.new.terms.terms if len(term) > 7]
            for _, paths in graph.postings.held_by_few(telling, COMMON, least=2):
                holders = sizes.keys() & paths
                if 1 < len(holders) <= _RARE:
                    self._share(overlap, holders, 1.0)
            own = overlap.pop(edit.path, 0.0) + 3
            for path in overlap.keys() & sizes.keys():
                found[path] += overlap[path] / (own * (3 + graph.files[path].summary.vocabulary / 25)) ** 0.5
        return found

    def _by_names(self) -> dict[str, Scores]:
        """Who defines what the changed lines name, who names the changed symbols, and who shares their rare names."""
        survey = self._survey
        found: dict[str, Scores] = {
            name: defaultdict(float) for name in ("defines", "uses", "shares_changed", "shares_near")
        }
        for edit in survey.edits[:12]:
            text, symbols = survey.text(edit.new), edit.new.facts.symbols
            changed = {text.tokens(line)[at] for line in survey.added(edit)[:150] for at in text.names(line).values()}
            around = (line for hunk in edit.hunks[:12] for line in range(hunk.came.start - 8, hunk.came.start + 8))
            near = {text.tokens(line)[at] for line in around for at in text.names(line).values()}
            for signal, names in (("shares_changed", changed), ("shares_near", near)):
                for name in names:
                    self._share(found[signal], survey.mentioning(name), 1 / len(names) ** 0.5)
            for name in (name for name in changed if 1 < len(survey.mentioning(name)) <= COMMON):
                self._share(found["defines"], {one.path for one in survey.graph.definitions(name)} & survey.code, 1.0)
            for index, _ in edit.symbols.most_common(8):
                symbol = symbols[index]
                name = symbol.parent if symbol.short.startswith("__") else symbol.short
                self._share(found["uses"], survey.mentioning(name or stem_of(edit.path)), 1.0 if index else 0.3)
        return found

    def _beside_every_edit(self) -> Scores:
        """Who has the names that stand near the change in several of its files."""
        survey, found, counts = self._survey, defaultdict[str, float](float), Counter[str]()
        for edit in survey.edits[:12]:
            text = survey.text(edit.new)
            around = {n for hunk in edit.hunks[:20] for n in range(hunk.came.start - 12, hunk.came.stop + 12)[:60]}
            lines = [line for line in around - edit.added if text.names(line) and not text.is_import(line)]
            counts.update({text.spelling(line, key) for line in lines for key in text.names(line)})
        for name, count in sorted(counts.items()):
            paths = survey.mentioning(name) if count > 1 else []
            untouched = [path for path in paths if path not in survey.edited]
            self._share(found, untouched, (count / len(survey.edits)) ** 2 * count / max(1, len(paths)))
        return found

    def _users_of_new_names_homes(self) -> Scores:
        """Who already uses what is defined beside each new public thing."""
        survey, found = self._survey, defaultdict[str, float](float)
        for edit in survey.edits[:12]:
            symbols = (edit.new.facts.symbols[index] for index in edit.symbols)
            new = [one for one in symbols if not edit.old.symbol(one.name) and not one.short.startswith("_")]
            for parent in sorted({one.parent for one in new}):
                others = [
                    one.short for one in edit.old.facts.symbols[1:] if one.parent == parent and len(one.short) > 5
                ]
                for name in others[:60]:
                    untouched = [path for path in survey.mentioning(name) if path not in survey.edited]
                    self._share(found, untouched, 1 / (1 + len(others[:60])) ** 0.5)
        return found

    def _joining(self) -> Scores:
        """The share of the edited files whose changed classes or functions a file names."""
        survey, found = self._survey, defaultdict[str, float](float)
        for edit in survey.edits[:12]:
            symbols = [edit.new.facts.symbols[index] for index, _ in edit.symbols.most_common(8) if index]
            names = {name for one in symbols for name in one.name.split(".") if not name.startswith("__")}
            for path in {path for paths in map(survey.mentioning, names) if len(paths) <= _RARE for path in paths}:
                found[path] += 1 / (1 + len(survey.edits[:12]))
        return found

    def _changed_with_several(self) -> Scores:
        """A file's share in the commits that had most of the edited files, the latest first."""
        history, found = self._history, defaultdict[str, float](float)
        counts = Counter(age for edit in self._survey.edits[:12] for age in history.ages.get(edit.path, ())[:200])
        ages = sorted(age for age, count in counts.items() if count > 1)[:60]
        weights = {
            age: (counts[age] - 1) ** 2 * 0.95**rank / len(history.files[age]) ** 0.7 for rank, age in enumerate(ages)
        }
        total = sum(weights.values()) + 0.5
        for age, weight in weights.items():
            for path in history.files[age]:
                found[path] += weight / total
        return found

    def _users_of_loose_ends(self) -> Scores:
        """Who uses the class or the module in which something is left unused."""
        survey, found = self._survey, defaultdict[str, float](float)
        for edit, parent in {(end.edit, end.symbol.parent) for end in survey.loose_ends}:
            others = [one.short for one in edit.old.facts.symbols[1:] if one.parent == parent and len(one.short) > 5]
            for name in (parent or stem_of(edit.path), *others[:40]):
                self._share(found, survey.mentioning(name), 1 / (1 + len(others[:40])) ** 0.5)
        return found

    @staticmethod
    def _share(scores: Scores, paths: Collection[str], amount: float) -> None:
        for path in paths if len(paths) <= COMMON else ():
            scores[path] += amount / len(paths)

    def _by_history(self) -> dict[str, Scores]:
        history, edited = self._history, [edit.path for edit in self._survey.edits[:12]]
        names = ("changes_with", "always_with", "only_with", "like_commits", "commit_words")
        found: dict[str, Scores] = {name: defaultdict(float) for name in names}
        for leader in edited:
            own = min(120, len(history.ages.get(leader, ())))
            for path, (chance, count) in history.companions(leader).items():
                found["changes_with"][path] += chance / len(edited)
                found["always_with"][path] = max(chance, found["always_with"][path])
                found["only_with"][path] += count / (2 + own * len(history.ages[path])) ** 0.5 / len(edited)
        similar = history.similar(self._asked)
        for age, score in similar.items():
            paths = history.files[age]
            for path in paths:
                found["like_commits"][path] += (score / max(similar.values())) ** 3 / len(paths) ** 0.4
        for term, gain in self._request.gains.items():
            for path, said in history.files_described_by(term)[1].items():
                busy = 0.7 + 0.03 * len(history.ages[path])
                found["commit_words"][path] += gain / self._request.total * said / (said + busy)
        return found


def _steps(one: str, other: str) -> int:
    start, end = f"{folder_of(one)}/", f"{folder_of(other)}/"
    shared = commonprefix([start, end]).count("/")  # noqa: RUF071 - only whole folders are counted
    return start.count("/") + end.count("/") - 2 * shared
