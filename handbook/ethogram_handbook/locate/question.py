"""Finds the symbols and the claims that a question is about.

The first pass goes by the question's words. The second follows its leaders through the graph and the handbook.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate import precedent
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.prose import Bearing, prose_of
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus
from ethogram_handbook.locate.weights import Models, Row, shares, weigh_rows
from ethogram_handbook.locate.wording import Wording
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import folder_of, role_of, subject_of

_FILES_READ = 40
_SYMBOLS_WEIGHED = 160
_FOLLOWED = 60
_LEADERS = 10
_LEADERS_WITH_CALLERS = 4
_MOST_NAMESAKES = 6
_COMMON_NAME = 12  # files
_UNSEEN = 3e-4  # the share of a symbol that the first pass did not find


class Question:
    def __init__(
        self, snapshot: Snapshot, history: History, request: Request, names: Sequence[str], models: Models
    ) -> None:
        self.snapshot, self.graph, self.models, self._history = snapshot, snapshot.graph, models, history
        self.wording = Wording(Corpus.of(self.graph), request, names)
        self.search, self.prose = self.wording.search, prose_of(snapshot, request)
        similar = history.similar(self.wording.weights)
        self._precedent = precedent.in_similar_commits(history, similar, self.search.corpus.code)
        scores = scaled(self.search.files())
        self.matching = {path: score for path, score in scores.items() if role_of(path) == "product"} or scores
        """The files that have one of its words. Examples and scripts count only if nothing else does."""
        self.paths = best(
            {p: score + self._precedent.get(p, 0.0) / 3 for p, score in self.matching.items()}, _FILES_READ
        )
        self.names = names
        self.guessed = set(_defined(self.graph, [*names, *request.names]))

    def first_rows(self) -> dict[Spot, Row]:
        """The signals of each symbol that has the question's words or a guessed name."""
        rows = self.wording.symbol_rows(self.paths, _SYMBOLS_WEIGHED, sorted(self.guessed))
        files = self._file_rows(list(dict.fromkeys(path for path, _ in rows)))
        for spot, row in rows.items():
            row |= files[spot[0]] | self._shape(spot) | {"guessed": float(spot in self.guessed)}
        return rows

    @cached_property
    def first_pass(self) -> dict[Spot, float]:
        model = self.models["question_with_names" if self.wording.guessed else "question"]
        return dict(islice(shares(weigh_rows(model, self.first_rows())).items(), 2 * _FOLLOWED))

    @cached_property
    def claims(self) -> list[Bearing]:
        """Those of the units that say the question's words, or that hold the code which does."""
        leaders = islice(self.first_pass, _LEADERS if self.snapshot.written.units else 0)
        return self.prose.bearing(self.snapshot.unit_id_of(node(spot[0], self._name(spot))) for spot in leaders)

    def second_rows(self) -> dict[Spot, Row]:
        first = self.first_pass
        rows: dict[Spot, Row] = defaultdict(
            dict, {spot: {} for spot in (*islice(first, _FOLLOWED), *sorted(self.guessed))}
        )
        for spot, signal, share in self._beside_leaders():
            rows[spot][signal] = math.hypot(rows[spot].get(signal, 0.0), share**0.5)
        for spot, signal, strength in self._in_the_handbook():
            rows[spot][signal] = max(rows[spot].get(signal, 0.0), strength)
        by_file: dict[str, float] = defaultdict(float)
        by_folder: dict[str, float] = defaultdict(float)
        for (path, _), share in first.items():
            by_file[path] += share
            by_folder[folder_of(path)] += share
        for spot, row in rows.items():
            path, share = spot[0], first.get(spot, 0.0)
            row |= self._shape(spot) | {
                "first_pass": math.log(share + _UNSEEN),
                "same_folder": max(0.0, by_folder[folder_of(path)] - by_file[path]) ** 0.5,
            }
        return dict(rows)

    @cached_property
    def symbols(self) -> dict[Spot, float]:
        """Each symbol's share of the answer, the largest first."""
        return shares(weigh_rows(self.models["question_followed"], self.second_rows()))

    @cached_property
    def callers(self) -> dict[Spot, list[Edge]]:
        """Where the leading functions are called or registered, which says when they run."""
        files = self.graph.files
        functions = (spot for spot in self.symbols if files[spot[0]].facts.symbols[spot[1]].kind == "function")
        found = {spot: self._uses_of(spot) for spot in islice(functions, _LEADERS_WITH_CALLERS)}
        return {spot: edges for spot, edges in found.items() if edges}

    def _name(self, spot: Spot) -> str:
        return self.graph.files[spot[0]].facts.symbols[spot[1]].name

    def _shape(self, spot: Spot) -> Row:
        file = self.graph.files[spot[0]]
        symbol = file.facts.symbols[spot[1]]
        return {"length": math.log(1 + file.terms.lengths[spot[1]]) / 5, f"is_{_kind_of(symbol)}": 1.0}

    def _file_rows(self, paths: list[str]) -> dict[str, Row]:
        stems, tested = self.search.corpus.stems, dict[str, float]()
        for test, score in scaled(self.search.files("tests")).items():
            tested[subject_of(test)] = max(score, tested.get(subject_of(test), 0.0))
        often = precedent.activity(self._history, paths)["often_edited"]
        return {
            path: row
            | {
                "file": self.matching.get(path, 0.0),
                "its_test": tested.get(stems.get(path, ""), 0.0),
                "similar_commits": self._precedent.get(path, 0.0),
                "often_edited": often.get(path, 0.0),
                "depth": path.count("/") / 3,
            }
            for path, row in self.wording.file_rows(paths).items()
        }

    def _beside_leaders(self) -> Iterator[tuple[Spot, str, float]]:
        """What the leaders call and read, and what uses them."""
        graph = self.graph
        for at, (spot, share) in enumerate(islice(self.first_pass.items(), _LEADERS)):
            path = spot[0]
            edges = (edge for edge in graph.links(path).of(spot[1]) if edge.kind in INVOKING or edge.kind == "reads")
            for home, used in map(place, dict.fromkeys(edge.target for edge in edges)):
                if home and role_of(home) == role_of(path) and (index := graph.files[home].facts.named.get(used)):
                    symbol = graph.files[home].facts.symbols[index]
                    if symbol.kind != "class" and (home, index) != spot:
                        naming = len(self.search.corpus.code.keys() & graph.mentioning(symbol.short))
                        yield (home, index), f"used_{_kind_of(symbol)}", share / max(1, naming) ** 0.5
            uses = self._uses_of(spot) if at < _LEADERS_WITH_CALLERS else []
            users = {(edge.path, edge.owner) for edge in uses if edge.owner}
            yield from ((user, "uses", share / len(users)) for user in sorted(users))

    def _uses_of(self, spot: Spot) -> list[Edge]:
        """From other symbols of the product. A name that many files hold is not followed."""
        path, name = spot[0], self._name(spot)
        short = name.rpartition(".")[2]
        among = [one for one in self.graph.mentioning(short) if role_of(one) == role_of(path)] if name else []
        among = [one for one in among if one in self.search.corpus.code]
        edges = self.graph.incoming_by_name(node(path, name), short, among) if 0 < len(among) <= _COMMON_NAME else []
        return [edge for edge in edges if edge.kind != "imports" and (edge.path, edge.owner) != spot]

    def _in_the_handbook(self) -> Iterator[tuple[Spot, str, float]]:
        for one in self.claims:
            for span in one.claim.evidence:
                if index := self.graph.files[span.path].facts.owner_of(span.start, span.end):
                    yield (span.path, index), "cited", 1.0
                    yield (span.path, index), "unit_words", one.unit_fit**2


def _kind_of(symbol: Symbol) -> str:
    return "constant" if symbol.kind == "variable" and symbol.short.isupper() else symbol.kind


def _defined(graph: Graph, names: Sequence[str]) -> Iterator[Spot]:
    """The product's symbols of these names. One plain word has to fit exactly, and a longer name may be private."""
    for name in names:
        owner, _, short = name.replace("::", ".").rstrip("()").rpartition(".")
        is_telling = len(parts(short)) > 1
        found = [one for spelled in (short, f"_{short}")[: 1 + is_telling] for one in graph.definitions(spelled)]
        found = [one for one in found if role_of(one.path) == "product" and graph.files[one.path].language.is_code]
        if owner:
            owned = [one for one in found if one.name.startswith(f"{owner.rpartition('.')[2]}.")]
            found = owned or (found if is_telling else [])
        if len(found) <= (_MOST_NAMESAKES if is_telling else 1):
            yield from ((one.path, one.symbol) for one in found)
