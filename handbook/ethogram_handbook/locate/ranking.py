"""Ranks files for a request in two passes. The first goes by the request, and the second follows its leaders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice

from ethogram_handbook.analysis.subjects import subjects_for
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.locate import likeness, precedent
from ethogram_handbook.locate.clues import Clue, Signals, Spot, by_file
from ethogram_handbook.locate.joining import Joiner
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.prose import prose_clues, prose_of
from ethogram_handbook.locate.quoted import quoted_clues
from ethogram_handbook.locate.related import Neighbourhood
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import Corpus, Search, weighed_by_topic
from ethogram_handbook.locate.signals import Measurer, option_files
from ethogram_handbook.locate.symbols import Rows, symbol_signals
from ethogram_handbook.locate.things import find_things
from ethogram_handbook.locate.weights import Model, Models, chances, shares, weigh, weigh_rows
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import folder_of

_CANDIDATES = 45
_LEADERS = 6
_SEEDS = 14
_NEAR = 15
_QUOTED_NAMES = 4


class Ranking:
    def __init__(self, snapshot: Snapshot, history: History, request: Request, models: Models) -> None:
        self.snapshot, self.history, self.request, self.models = snapshot, history, request, models
        self.graph, self.corpus = snapshot.graph, Corpus.of(snapshot.graph)
        self.search = Search(self.corpus, weighed_by_topic(self.corpus, request))
        self.tests = scaled(self.search.files("tests"))
        self.similar = history.similar(request.terms)
        self.clues: dict[str, list[Clue]] = defaultdict(list)
        self.candidates: list[str] = []
        self.followed: list[str] = []
        self._shares: dict[str, dict[int, float]] = {}
        self.joiner = Joiner(self.corpus)
        self._measurer = Measurer(self.search, request)
        self.signals: Signals = precedent.like_the_request(history, request.terms, self.similar, self.corpus.code)
        self.prose = prose_of(snapshot, request)
        self.claims = self.prose.bearing()
        self.note([*quoted_clues(self.corpus, request), *prose_clues(snapshot, self.claims)])
        found = [path for values in self.signals.values() for path in best(values, 10)]
        names = {path: self.search.in_name(self.corpus.stems[path]) for path in self._measurer.scores}
        named = best(names, 8, above=0)
        options = option_files(self.corpus) if request.wants_option else []
        self.consider([*best(self._measurer.scores, _CANDIDATES), *named, *found, *options])

    def model(self, name: str) -> Model:
        return self.models[name if self.history.is_useful else f"{name}_without_history"]

    def note(self, clues: Iterable[Clue]) -> None:
        clues = list(clues)
        self._shares.clear()
        for clue in clues:
            self.clues[clue.site.path].append(clue)
        for name, values in by_file(clues).items():
            self.signals[name] = {path: value**0.5 for path, value in values.items()}

    def consider(self, paths: Iterable[str]) -> None:
        self.candidates = [path for path in dict.fromkeys([*self.candidates, *paths]) if path in self.corpus.code]
        self.signals |= self._measurer.signals(self.candidates) | precedent.activity(self.history, self.candidates)

    def symbol_rows(self, path: str) -> Rows:
        return symbol_signals(self.search, self.graph.files[path], self.clues.get(path, ()))

    def shares(self, path: str) -> dict[int, float]:
        """Each symbol's share of the change, if the file is changed. The largest comes first."""
        if path not in self._shares:
            self._shares[path] = shares(weigh_rows(self.models["symbols"], self.symbol_rows(path)))
        return self._shares[path]

    def _first_scores(self) -> dict[str, float]:
        scores = weigh(self.model("first"), self.signals, self.candidates)
        extra = weigh(self.model("report"), self.signals, self.candidates) if self.request.is_report else {}
        return {path: score + extra.get(path, 0.0) for path, score in scores.items()}

    @property
    def files_expected(self) -> float:
        kind = "report" if self.request.is_report else "prose" if self.request.prose_change > 0.5 else "request"
        return self.model("files_expected")[kind]

    @cached_property
    def first_pass(self) -> dict[str, float]:
        return chances(self._first_scores(), self.files_expected)

    def second_pass(self) -> dict[str, float]:
        """The chance that each candidate is changed, best first."""
        leaders = dict(islice(self.first_pass.items(), _LEADERS))
        weights = {(p, at): w * share**0.5 for p, w in leaders.items() for at, share in self.shares(p).items()}
        seeds = {spot: weights[spot] for spot in best(weights, _SEEDS)}
        near = Neighbourhood(self.corpus, self.search, list(self.first_pass)[:_NEAR])
        self._follow(leaders, seeds, [*near.clues(seeds), *self._footprint_clues(seeds)])
        scores, extra = (weigh(self.model(name), self.signals, self.candidates) for name in ("second", "prose"))
        scores = {path: score + self.request.prose_change * extra[path] for path, score in scores.items()}
        return chances(scores, self.files_expected)

    def _footprint_clues(self, seeds: Mapping[Spot, float]) -> Iterator[Clue]:
        things = find_things(self.search, seeds)
        for name, weight in islice(self.request.names.items(), _QUOTED_NAMES):
            for subject in subjects_for(self.graph, name)[0][:2] if len(parts(name)) > 1 or name[0] == "-" else ():
                if not subject.is_callable and subject.nodes and subject.name:
                    things.state[subject.nodes[0]] = max(1.25 * min(1.0, weight), things.state.get(subject.nodes[0], 0))
        self.joiner.join(things)
        yield from self.joiner.clues()

    def _follow(self, leaders: Mapping[str, float], seeds: Mapping[Spot, float], clues: Iterable[Clue]) -> None:
        """Add the signals of nearness to these files and symbols, and take in the files that they bring."""
        before, self.followed = set(self.signals), list(leaders)
        self.note(clues)
        self.signals["changes_only_with"] = precedent.changes_with(self.history, leaders)
        self.signals["shares_rare_names"] = likeness.shares_rare_names(self.corpus, seeds)
        brought = [path for name in self.signals if name not in before for path in best(self.signals[name], 7)]
        folders = [self.corpus.by_folder[folder_of(leader)] for leader in self.followed[:2]]
        self.consider([*brought, *(path for paths in folders if len(paths) <= 15 for path in paths)])
        self.signals["near_in_tree"] = likeness.near_in_tree(leaders, self.candidates)
        self.signals["first_pass"] = self._first_scores()
