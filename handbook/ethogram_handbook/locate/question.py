"""Finds the symbols and the claims that a question is about."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate import precedent
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.prose import Bearing, prose_of
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus, Search, weighed_by_topic
from ethogram_handbook.locate.spellings import files_that_may_hold
from ethogram_handbook.locate.weights import Model, shares, weigh_rows
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import place, short_name
from ethogram_handbook.model.words import stem
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import role_of

_FILES_READ = 40
_SYMBOLS_WEIGHED = 120
_WELL_CITED = 0.3
_POOR_FIT = 0.2
_LEADERS = 8
_MOST_NAMESAKES = 6
_BY_CHANCE = 0.25  # two neighbouring words of a sentence are seldom one name
_BRITISH = re.compile(r"(?<=\w{3})is(?=e|ing|ation)|(?<=\w{3})our")


class Question:
    def __init__(
        self, snapshot: Snapshot, history: History, request: Request, names: Sequence[str], model: Model
    ) -> None:
        self.graph, self._model = snapshot.graph, model
        corpus = Corpus.of(snapshot.graph)
        self.search = Search(corpus, _weights(corpus, request))
        self.prose = prose_of(snapshot, request)
        self.claims: list[Bearing] = self.prose.bearing()
        self._precedent = precedent.in_similar_commits(history, history.similar(request.terms), corpus.code)
        scores = scaled(self.search.files())
        scores = {path: score + self._precedent.get(path, 0.0) / 3 for path, score in scores.items()}
        self.matching = {path: score for path, score in scores.items() if role_of(path) == "product"} or scores
        """The files that have one of its words. Examples and scripts count only if nothing else does."""
        self.paths = best(self.matching, _FILES_READ)
        self._cited, self._in_units = _cited_by(self.graph, self.claims)
        self._guessed = set(_defined(self.graph, [*names, *request.names]))

    def rows(self) -> dict[Spot, dict[str, float]]:
        """The signals of each symbol that may answer it."""
        search, files = self.search, self.graph.files
        words = scaled({(path, at): score for path in self.paths for at, score in search.symbols(files[path]).items()})
        words = {spot: score for spot, score in words.items() if spot[1] or not files[spot[0]].has_definitions}
        cited = [spot for spot in best(self._cited, above=_WELL_CITED) if spot[1]]
        rows = {
            spot: self._row(spot, words) for spot in (*best(words, _SYMBOLS_WEIGHED), *sorted(self._guessed), *cited)
        }
        for spot, strength in self._used_by(shares(weigh_rows(self._model, rows))).items():
            rows.setdefault(spot, self._row(spot, words))["callee"] = strength**0.5
        return rows

    def symbols(self) -> dict[Spot, float]:
        """Each symbol's share of the answer, the largest first."""
        return shares(weigh_rows(self._model, self.rows()))

    def is_known(self, name: str) -> bool:
        return bool(files_that_may_hold(self.graph, name))

    def _row(self, spot: Spot, words: Mapping[Spot, float]) -> dict[str, float]:
        (path, index), search = spot, self.search
        file = self.graph.files[path]
        symbol = file.facts.symbols[index]
        return {
            "words": words.get(spot, 0.0),
            "name": search.fit(symbol.short),
            "path_words": search.in_path(path) / search.best_phrase,
            "length": math.log(1 + file.terms.lengths[index]) / 5,
            "similar_commits": self._precedent.get(path, 0.0),
            "guessed": float(spot in self._guessed),
            "cited": self._cited.get(spot, 0.0),
            "in_unit": self._in_units.get(path, 0.0),
            f"is_{symbol.kind}": 1.0,
        }

    def _used_by(self, leading: Mapping[Spot, float]) -> dict[Spot, float]:
        """What the leading symbols call, marked down as far as other files name it too."""
        graph, found, top = self.graph, defaultdict[Spot, float](float), max(leading.values(), default=1.0)
        for (path, index), share in list(leading.items())[:_LEADERS]:
            for target in dict.fromkeys(e.target for e in graph.links(path).of(index) if e.kind in INVOKING):
                home, name = place(target)
                if role_of(home) == role_of(path) and (at := graph.files[home].facts.named.get(name)):
                    naming = self.search.corpus.code.keys() & graph.mentioning(short_name(target))
                    found[home, at] += (share / top) ** 0.5 / max(1, len(naming)) ** 0.5
        return found


def _cited_by(graph: Graph, claims: Sequence[Bearing]) -> tuple[dict[Spot, float], dict[str, float]]:
    """How well the best claim that cites each symbol fits, and the best unit that cites each file."""
    symbols, files = dict[Spot, float](), dict[str, float]()
    for one in claims:
        for span in one.claim.evidence:
            spot = (span.path, graph.files[span.path].facts.owner_of(span.start, span.end))
            symbols[spot] = max(one.fit * one.unit_fit, symbols.get(spot, 0.0))
            files[span.path] = max(one.unit_fit**2, files.get(span.path, 0.0))
    return scaled(symbols, _POOR_FIT), files


def _weights(corpus: Corpus, request: Request) -> dict[str, float]:
    """A question is all prose. A British spelling that the project lacks stands for the American one."""
    terms = {
        term: weight * (1.0 if term in request.words or term in request.stressed else _BY_CHANCE)
        for term, weight in request.terms.items()
    }
    words = dict(request.words)
    for term, word in request.words.items():
        if (other := stem(_BRITISH.sub(lambda found: {"is": "iz", "our": "or"}[found[0]], word))) != term:
            terms[other], words[other] = terms.get(other, terms.get(term, 0.0)), word
    weights = weighed_by_topic(corpus, replace(request, terms=terms, words=words, prose=0.85))
    return weights | {term: terms[term] for term in request.guessed}


def _defined(graph: Graph, names: Sequence[str]) -> Iterator[Spot]:
    """The product's symbols of these names. A private one answers to its name without the underscore."""
    for name in names:
        owner, _, short = name.replace("::", ".").rstrip("()").rpartition(".")
        found = [one for spelled in (short, f"_{short}") for one in graph.definitions(spelled)]
        found = [one for one in found if role_of(one.path) == "product" and graph.files[one.path].language.is_code]
        found = [one for one in found if owner and one.name.startswith(owner.rpartition(".")[2])] or found
        if len(found) <= _MOST_NAMESAKES:
            yield from ((one.path, one.symbol) for one in found)
