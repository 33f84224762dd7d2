"""How far a file or a symbol says a question's words: all of them, those of each clause, and the guessed names."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus, Search, weighed_by_topic
from ethogram_handbook.locate.weights import Row
from ethogram_handbook.model.words import stem, stems, whole
from ethogram_handbook.source.paths import stem_of

_BY_CHANCE = 0.25  # two neighbouring words of a sentence are seldom one name
_BRITISH = re.compile(r"(?<=\w{3})is(?=e|ing|ation)|(?<=\w{3})our")
_CLAUSE_END = re.compile(r"[?.,;:]\s")
_MOST_CLAUSES = 8
_TYPICAL_SYMBOL, _TYPICAL_FILE = 120, 300  # terms


class Wording:
    def __init__(self, corpus: Corpus, request: Request, names: Sequence[str]) -> None:
        request = _in_both_spellings(request)
        self.weights = _weights(corpus, request)
        self.search = search = Search(corpus, self.weights)
        known = {term: search.rarity[term] for term in search.gains if search.holders[term]}
        self.words = {term: known[term] for term in known if term in request.words or term in request.guessed}
        """How rare each of its words is, of those that the code has."""
        self.guessed = {term: known[term] for term in map(whole, names) if term in known}
        """The same for each guessed name as a whole."""
        clauses = ({term for term in stems(clause) if term in known} for clause in _CLAUSE_END.split(request.text))
        self._clauses = [{term: known[term] for term in sorted(one)} for one in clauses if one][:_MOST_CLAUSES]
        self._files = corpus.graph.files
        self._stems = {whole(stem_of(name)) for name in names}

    def file_rows(self, paths: Collection[str]) -> dict[str, Row]:
        def density(path: str) -> float:
            norm = self._files[path].summary.length / _TYPICAL_FILE
            return _score(self.search.counts_in(path), self.words, norm)

        named = self._stems & self.search.corpus.in_paths.keys()
        dense = scaled({path: density(path) for path in paths})
        corpus = self.search.corpus
        return {
            path: {
                "file_density": dense[path],
                "path": min(1.0, self.search.in_path(path) / self.search.best_phrase),
                "file_guessed": 1 / corpus.in_paths[name] ** 0.5 if (name := whole(stem_of(path))) in named else 0.0,
            }
            for path in paths
        }

    def symbol_rows(self, paths: Iterable[str], most: int, others: Iterable[Spot]) -> dict[Spot, Row]:
        """For the symbols of these files that say the most, and some others."""
        others = list(others)
        counts = self._counts(dict.fromkeys([*paths, *(path for path, _ in others)]))
        sizes = {spot: self._files[spot[0]].terms.lengths[spot[1]] / _TYPICAL_SYMBOL for spot in (*counts, *others)}

        def scores(
            spots: Iterable[Spot], gains: Mapping[str, float], k: float = 0.6, b: float = 0.6
        ) -> dict[Spot, float]:
            return scaled({spot: _score(counts.get(spot, {}), gains, k + b * sizes[spot]) for spot in spots})

        overall = scores(sizes, self.search.gains)
        spots = list(dict.fromkeys([*best(overall, most), *others]))
        plain, dense = scores(spots, self.words), scores(spots, self.search.gains, 0.3, 3.0)
        guessed, clauses = scores(spots, self.guessed), [scores(spots, clause) for clause in self._clauses]
        rows = {}
        for spot in spots:
            symbol = self._files[spot[0]].facts.symbols[spot[1]]
            opening, *later = [clause[spot] for clause in clauses] or [0.0]
            rows[spot] = {
                "words": math.sqrt(overall[spot]),
                "plain_words": plain[spot],
                "density": dense[spot],
                "guessed_words": guessed[spot],
                "best_clause": max([opening, *later]),
                "topic_and_part": math.sqrt(opening * max(later, default=0.0)),
                "name": math.sqrt(self.search.fit(symbol.short)),
                "class_name": self.search.fit(symbol.parent),
            }
        return rows

    def _counts(self, paths: Iterable[str]) -> dict[Spot, dict[str, int]]:
        """How often each symbol's own lines hold each term. A top level that only imports does not count."""
        counts: dict[Spot, dict[str, int]] = defaultdict(dict)
        for path in paths:
            file = self._files[path]
            for term in self.search.counts_in(path):
                for index, count in file.terms.by_symbol(term).items():
                    counts[path, index][term] = count
            if file.has_definitions and not file.summary.runs_at_top:
                counts.pop((path, 0), None)
        return counts


def _score(counts: Mapping[str, int], gains: Mapping[str, float], norm: float) -> float:
    """BM25."""
    return sum(gains[term] * count / (count + norm) for term, count in counts.items() if term in gains)


def _in_both_spellings(request: Request) -> Request:
    """Code is mostly spelled the American way."""
    terms, words = dict(request.terms), dict(request.words)
    for term, word in request.words.items():
        if (other := stem(_BRITISH.sub(lambda found: {"is": "iz", "our": "or"}[found[0]], word))) != term:
            terms[other], words[other] = terms.get(other, terms.get(term, 0.0)), word
    return replace(request, terms=terms, words=words)


def _weights(corpus: Corpus, request: Request) -> dict[str, float]:
    """A question is all prose."""
    terms = {
        term: weight * (1.0 if term in request.words or term in request.stressed else _BY_CHANCE)
        for term, weight in request.terms.items()
    }
    weights = weighed_by_topic(corpus, replace(request, terms=terms, prose=0.85))
    return weights | {term: terms[term] for term in request.guessed}
