"""The signals that come from the request and the files alone."""

import math
from collections import defaultdict
from collections.abc import Collection

from ethogram_handbook.locate.clues import Signals
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus, Search, terms_of
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import folder_of, role_of, stem_of


class Measurer:
    """Measures each file once, however often the list of candidates grows."""

    def __init__(self, search: Search, request: Request) -> None:
        self._search, self._request, self._graph = search, request, search.corpus.graph
        self.scores = search.files()
        self._in_title = {t: gain for t, gain in search.gains.items() if t in request.title_terms and search.holders[t]}
        self._words = {term: gain for term, gain in search.gains.items() if term in request.words}
        self._relative: Signals = defaultdict(dict)
        self._absolute: Signals = defaultdict(dict)

    def signals(self, candidates: Collection[str]) -> Signals:
        for path in candidates:
            if path not in self._absolute["size"]:
                self._measure_words(path)
                self._measure_file(path)
        floor = 0.25 * sum(self._in_title.values()) or 1.0
        signals = {name: scaled(values, floor) for name, values in self._relative.items()} | self._absolute
        signals["words"] = scaled(self.scores)
        return signals

    def _measure_words(self, path: str) -> None:
        search, file, raw = self._search, self._graph.files[path], self._relative
        counts, norm = search.counts_in(path), search.corpus.code[path]
        in_title = {term: gain for term, gain in self._in_title.items() if term in counts}
        per_thousand = 1000 / (file.summary.length + 300)
        words, in_names = [(t, gain) for t, gain in self._words.items() if t in counts], file.terms.in_names
        names = {term: in_names.get(term, 0) for term, _ in words}
        raw["density"][path] = sum(gain * math.log(1 + counts[t] * per_thousand) for t, gain in words)
        crowding = 0.4 + file.summary.symbols / 25
        raw["defined_names"][path] = sum(gain * names[t] / (names[t] + crowding) for t, gain in words)
        in_path = (t for t in search.gains if t in terms_of(path))
        raw["path_words"][path] = sum(self._request.terms[t] * self._path_rarity(t) for t in in_path)
        raw["title_words"][path] = sum(in_title.values())
        raw["title_bm25"][path] = sum(gain * counts[t] / (counts[t] + norm) for t, gain in in_title.items())
        raw["best_symbol"][path] = max(search.symbols(file).values(), default=0.0)
        raw["folder_name"][path] = search.in_path(folder_of(path))
        # Compounds count again through their words, so BM25 overrates them, and this lets the fit take that back.
        compounds = (t for t in counts if t not in self._request.words and len(t) > 6)
        share = sum(search.gains[t] * counts[t] / (counts[t] + norm) for t in compounds) / search.total
        self._absolute["compounds"][path] = 3 * share

    def _path_rarity(self, term: str) -> float:
        return self._search.corpus.rarity(self._search.corpus.in_paths[term])

    def _measure_file(self, path: str) -> None:
        graph, request, signals = self._graph, self._request, self._absolute
        file, name = graph.files[path], stem_of(path)
        is_index = name == folder_of(path).rpartition("/")[2]
        signals["size"][path] = math.log(max(self._search.corpus.code[path] / 1.2 - 0.3, 0.01) / 0.7) / 3
        signals["functions"][path] = math.log(1 + (file.functions or file.summary.symbols // 2)) / 4
        signals["well_known"][path] = math.log(1 + len(graph.mentioning(name))) / math.log(2 + len(graph.files))
        signals["support_file"][path] = float(role_of(path) != "product")
        signals["package_index"][path] = float(is_index and not request.adds)
        worth = {word: self._path_rarity(word) for word in stems(name)}
        asked = sum(value for word, value in worth.items() if word in self._search.gains)
        signals["whole_file_name"][path] = asked / (sum(worth.values()) or 1.0)
        if request.wants_option:
            signals["handles_flags"][path] = min(1.0, math.log(1 + file.summary.flags + file.summary.flags_read) / 4)


def option_files(corpus: Corpus) -> list[str]:
    """Where a new option would be declared."""
    files = corpus.graph.files
    flags = {path: float(files[path].summary.flags) for path in corpus.code if files[path].summary.flags}
    return best(flags, 5)
