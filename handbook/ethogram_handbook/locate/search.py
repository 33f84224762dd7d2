"""BM25 over files, and over the symbols of a file."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import chain

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate.request import Request
from ethogram_handbook.model.words import terms
from ethogram_handbook.source.paths import folder_of, role_of, stem_of

_MOST_TERMS = 80
_TOPICAL_REPEATS = 12
_SMALL_TALK = 0.15
_NAME_LIKE = 0.6
_TYPICAL_SYMBOL = 120
_LONGEST_TEXT = 1200


@lru_cache(maxsize=1 << 17)
def terms_of(name: str) -> frozenset[str]:
    return frozenset(terms(name))


class Corpus:
    """The project's files in three groups, each with its own statistics: code, tests and everything else."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        lengths: dict[str, dict[str, int]] = {"code": {}, "tests": {}, "text": {}}
        for path, file in graph.files.items():
            if file.summary.length:
                lengths[_group(path, file.language.is_code)][path] = file.summary.length
        self.norms: dict[str, dict[str, float]] = {}
        for group, sizes in lengths.items():
            mean = sum(sizes.values()) / max(1, len(sizes))
            self.norms[group] = {path: 1.2 * (0.3 + 0.7 * size / mean) for path, size in sizes.items()}
        self.code = self.norms["code"]
        self.by_folder: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.code):
            self.by_folder[folder_of(path)].append(path)
        self.stems = {path: stem_of(path) for path in self.code}

    @classmethod
    def of(cls, graph: Graph) -> "Corpus":
        return graph.summarised(cls)

    @cached_property
    def in_paths(self) -> Counter[str]:
        """How many paths hold each term. A word can be common in the code and still name one file."""
        return Counter(chain.from_iterable(map(terms_of, self.code)))

    def rarity(self, holders: int) -> float:
        return math.log(1 + (len(self.code) - holders + 0.5) / (holders + 0.5))


@lru_cache(maxsize=1 << 17)
def _group(path: str, is_code: bool) -> str:
    return "text" if not is_code else "tests" if role_of(path) == "test" else "code"


def weighed_by_topic(corpus: Corpus, request: Request) -> dict[str, float]:
    """The request's terms, with its small talk marked down as far as it is written in prose.

    A word that names something in the project comes many times in each file that has it. A word such as "really" is
    just as rare, but comes once, in a comment.
    """
    weights = dict(request.terms)
    for term in weights if request.prose else ():
        counts = [count for path, count in corpus.graph.postings[term].items() if path in corpus.code]
        if counts:
            topic = min(1.0, math.log(sum(counts) / len(counts)) / math.log(_TOPICAL_REPEATS))
            topic = max(topic, 0.0 if term in request.words and term not in request.stressed else _NAME_LIKE)
            weights[term] *= 1 - request.prose * (1 - _SMALL_TALK) * (1 - topic)
    return weights


class Search:
    def __init__(self, corpus: Corpus, weights: Mapping[str, float]) -> None:
        self.corpus = corpus
        postings, code = corpus.graph.postings, corpus.code.keys()
        holders = {term: code & postings[term].keys() for term in weights if postings[term]}
        self.rarity = {term: corpus.rarity(len(paths)) for term, paths in holders.items()}
        ranked = sorted(holders, key=lambda term: (not holders[term], -weights[term] * self.rarity[term], term))
        self.gains = {term: weights[term] * self.rarity[term] for term in ranked[:_MOST_TERMS] if weights[term]}
        """What each term that the project knows is worth."""
        self.holders = {term: holders[term] for term in self.gains}
        self.total = sum(gain for term, gain in self.gains.items() if holders[term]) or 1.0
        self.best_phrase = sum([gain for term, gain in self.gains.items() if holders[term]][:3]) or 1.0
        """What a name would be worth that had the three most telling terms."""
        self._terms = frozenset(self.gains)
        self._symbols: dict[str, dict[int, float]] = {}

    def files(self, group: str = "code") -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        norms, postings = self.corpus.norms[group], self.corpus.graph.postings
        for term, gain in self.gains.items():
            holding = postings[term]
            paths = self.holders[term] if group == "code" else norms.keys() & holding.keys()
            if group != "code":
                gain *= math.log(1 + (len(norms) - len(paths) + 0.5) / (len(paths) + 0.5)) / self.rarity[term]
            for path in paths:
                count = holding[path]
                scores[path] += gain * count / (count + norms[path])
        return scores

    def counts_in(self, path: str) -> dict[str, int]:
        """How often a file of code holds each of the terms."""
        postings = self.corpus.graph.postings
        return {term: postings[term][path] for term, paths in self.holders.items() if path in paths}

    def symbols(self, file: File) -> dict[int, float]:
        """The score of each symbol's own lines, by index."""
        if file.path not in self._symbols:
            scores = self._symbols[file.path] = defaultdict(float)
            postings, counts = self.corpus.graph.postings, file.terms
            for term, gain in self.gains.items():
                if file.path in postings[term]:
                    for index, count in counts.by_symbol(term).items():
                        scores[index] += gain * count / (count + 0.6 + 0.6 * counts.lengths[index] / _TYPICAL_SYMBOL)
        return self._symbols[file.path]

    def in_name(self, name: str) -> float:
        """What the terms in an identifier are worth, less when most of it is other words."""
        own = terms_of(name)
        if own.isdisjoint(self._terms):
            return 0.0
        shared = sorted(own & self._terms)
        return sum(self.gains[term] for term in shared) * math.sqrt(len(shared) / len(own))

    def fit(self, name: str) -> float:
        """How much of the request a name says, from 0 to 1."""
        return min(1.0, self.in_name(name) / self.best_phrase)

    def fit_of_text(self, text: str) -> float:
        return self.fit_of_terms(self.said_in(text))

    def said_in(self, text: str) -> frozenset[str]:
        return self._terms.intersection(terms(text[:_LONGEST_TEXT]))

    def fit_of_terms(self, said: frozenset[str]) -> float:
        return min(1.0, sum(self.gains[term] for term in sorted(said)) / self.best_phrase) if said else 0.0

    def in_path(self, path: str) -> float:
        return sum(self.gains[term] for term in sorted(self._terms & terms_of(path)))

    def found_in(self, file: File, index: int) -> list[str]:
        """The terms in one symbol's own lines, the most telling first."""
        return [term for term in self.gains if index in file.terms.by_symbol(term)]
