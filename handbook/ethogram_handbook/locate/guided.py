"""Follows the caller's own guesses. Each is found in the text, and then through the graph.

A guess counts for more the fewer files have it, and the better those files fit the request and the other guesses.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ethogram_core import EthogramError, counted
from ethogram_handbook.analysis.families import tables_without
from ethogram_handbook.analysis.footprint import Footprint, Kind
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.analysis.subjects import subjects_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.lines import is_import, is_remark
from ethogram_handbook.locate import suspects
from ethogram_handbook.locate.clues import Clue
from ethogram_handbook.locate.findings import NOT_FOLLOWED, Tally
from ethogram_handbook.locate.joining import why, worth_of
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.related import loaders_of
from ethogram_handbook.locate.spellings import Occurrence, Outside, occurrences_of
from ethogram_handbook.locate.weights import chances, weigh_rows
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing, parts
from ethogram_handbook.source.paths import role_of

_MOST_FILES = 24
_FEWEST_FILES = 4
_MOST_CLUES = 8
_MOST_LINES_WEIGHED = 40
_NARROW = 12
"""A name in at most so many of the product's files can make each of them likely."""
_OF_THE_MODEL = 1.5
_OF_ONE_WORD = 0.7
_IN_AN_IMPORT = 0.15
_IN_A_REMARK = 0.3
_OUTSIDE_THE_CODE = 0.3
_OUTSIDE_THE_PRODUCT = 0.15
_NEXT_GUESS = 0.7
_UNCONFIRMED = 0.3
_BY_ABSENCE = 0.55
_TRUSTED = 0.9
_WORTH_LISTING = 0.03


@dataclass
class _Guess:
    name: str
    is_model: bool
    kind: Kind = "text"
    unread: int = 0
    is_cut: bool = False  # a bound kept it from being followed everywhere
    trust: float = 1.0
    hits: dict[str, list[Clue]] = field(default_factory=lambda: defaultdict(list))
    sure: set[str] = field(default_factory=set)
    """The files that have the very thing, if they are few."""
    twins: set[str] = field(default_factory=set)
    """Those in which its value is set again."""

    def strength_in(self, path: str) -> float:
        first, second, *_ = sorted([*(hit.strength for hit in self.hits[path]), 0.0, 0.0], reverse=True)
        return first + second / 4


class Guesses:
    def __init__(self, ranking: Ranking, names: Sequence[str], like: str, outside: Outside) -> None:
        self._ranking, self._graph, self._outside, follower = ranking, ranking.graph, outside, _Follower(ranking)
        self._all = [_Guess(name, name == like) for name in names]
        occurrences = [follower.search(guess) for guess in self._all]
        self.evidence = self._evidence()
        ranking.note(self._leading_clues())
        ranking.consider(best(self.evidence, 2 * _MOST_FILES))
        for guess, found in zip(self._all, occurrences, strict=True):
            follower.follow(guess, found)
        self.hit = [guess for guess in self._all if guess.hits]
        if like and not self.hit:
            complaint = subjects_for(self._graph, like)[1].complaint(like)
            raise EthogramError(f"{complaint}. `like` names something that exists.")
        ranking.consider(best(self._evidence(), 2 * _MOST_FILES))

    @property
    def note(self) -> str:
        missing = [one.name for one in self._all if not one.hits and not self._outside.lines.get(one.name)]
        where = "Not in the files that were searched" if self._outside.unsearched else "Nowhere in the project"
        notes = [f"{where}, unless inside a longer word: {listing(missing, len(missing))}."] if missing else []
        return " ".join([*notes, *([f"Not searched: {self._outside.unsearched}."] if self._outside.unsearched else [])])

    def _evidence(self) -> dict[str, float]:
        """Guesses overlap, so each further one counts for less."""
        found: dict[str, list[float]] = defaultdict(list)
        for guess in self._all:
            for path in guess.hits:
                found[path].append(guess.trust * guess.strength_in(path))
        return {
            path: sum(one * _NEXT_GUESS**at for at, one in enumerate(sorted(strengths, reverse=True)))
            for path, strengths in found.items()
        }

    def _leading_clues(self) -> Iterator[Clue]:
        top = max(self.evidence.values(), default=1.0)
        for hits in (hits for guess in self._all for hits in guess.hits.values()):
            for hit in sorted(hits, key=lambda hit: -hit.strength)[:_MOST_CLUES]:
                yield hit._replace(strength=hit.strength / top)

    def rows(self) -> dict[str, dict[str, float]]:
        """The signals of each file that a change could touch. A guess is trusted as far as its best file fits."""
        ranked = self._ranking.second_pass()
        fits = {path: chance**0.5 for path, chance in scaled(ranked).items()}
        for guess in self.hit:
            guess.trust = 1.0 if guess.is_model else _UNCONFIRMED + (1 - _UNCONFIRMED) * _fit_of(guess, fits)
        self.evidence = self._evidence()
        own = scaled({path: value for path, value in self.evidence.items() if self._is_a_site(path)})
        return {
            path: {
                "ranked": math.log(ranked.get(path, 0.0) + 0.002),
                "evidence": own.get(path, 0.0) ** 0.5,
            }
            for path in (*ranked, *own)
        }

    def chances(self) -> dict[str, float]:
        return chances(weigh_rows(self._ranking.models["guided"], self.rows()), self._ranking.files_expected)

    def _is_a_site(self, path: str) -> bool:
        """Prose is documentation, unless code loads it."""
        language = self._graph.files[path].language
        if language.is_code:
            return role_of(path) != "test"
        return role_of(path) == "product" and (not language.is_prose or bool(loaders_of(self._ranking.corpus, path)))

    def sure(self, chances: Mapping[str, float]) -> set[str]:
        """The files of the model and of a rare name that the request itself spells out, and any that repeat a value."""
        spelled, found = {"".join(parts(name)) for name in self._ranking.request.names}, set[str]()
        for guess in (guess for guess in self.hit if guess.trust > _TRUSTED):
            found |= guess.sure if guess.is_model or "".join(parts(guess.name)) in spelled else guess.twins
        return found & chances.keys()

    def worth_listing(self, order: Sequence[str], chances: Mapping[str, float]) -> int:
        """How many files, from the best. Those of a rare name are listed whatever their chance."""
        narrow = {path for guess in self.hit for path in guess.sure}
        wanted = [
            at for at, path in enumerate(order[:_MOST_FILES], 1) if chances[path] > _WORTH_LISTING or path in narrow
        ]
        return max([_FEWEST_FILES, *wanted])

    def clues(self) -> Iterator[Clue]:
        tops = {path: value or 1.0 for path, value in self.evidence.items()}
        for guess in self.hit:
            for path, hits in guess.hits.items():
                yield from (
                    hit._replace(strength=min(1.0, 1.25 * guess.trust * hit.strength / tops[path])) for hit in hits
                )

    def names_in(self, path: str) -> list[str]:
        return [guess.name for guess in self.hit if path in guess.hits]

    def tallies(self, chances: Mapping[str, float]) -> list[Tally]:
        found = []
        for guess in self._all:
            paths = best({path: chances.get(path, 0.0) for path in guess.hits})
            lines = {path: {hit.site.line for hit in guess.hits[path]} for path in paths}
            unread = (
                f"{counted(guess.unread, 'more file')} may have it" if guess.unread else NOT_FOLLOWED * guess.is_cut
            )
            found.append(Tally(guess.name, guess.kind, lines | self._outside.lines.get(guess.name, {}), unread, True))
        return [tally for tally in found if tally.lines]


def _fit_of(guess: _Guess, fits: Mapping[str, float]) -> float:
    """How well the best file that has it fits everything else."""
    top = max(map(guess.strength_in, guess.hits)) or 1.0
    return max(fits.get(path, 0.0) * math.pow(guess.strength_in(path) / top, 0.3) for path in guess.hits)


def _is_config(file: File) -> bool:
    return role_of(file.path) == "product" and not (file.language.is_code or file.language.is_prose)


def _weight_of_line(file: File, number: int) -> float:
    """An import or a comment says less about a file than its code does."""
    text = file.source(number, number)
    if not file.language.is_code:
        return 1.0
    if is_import(text, at_top_level=not file.facts.owner_of(number, number)):
        return _IN_AN_IMPORT
    return _IN_A_REMARK if is_remark(text) else 1.0


class _Follower:
    """Gathers the hits of each guess."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._graph, self._reader = ranking, ranking.graph, Reader(ranking.graph, is_quick=True)

    def search(self, guess: _Guess) -> list[Occurrence]:
        """As it is written. Of `Trip.start_time`, the last name is sought too: near the class, if it is one word."""
        found, guess.unread = occurrences_of(self._graph, guess.name)
        self._add_occurrences(guess, guess.name, found)
        subjects = subjects_for(self._graph, guess.name)[0] if not guess.name.isidentifier() else []
        if not subjects or parts(name := subjects[0].name) in ([], parts(guess.name)):
            return found
        more = occurrences_of(self._graph, name).found
        owner = guess.name.rpartition(".")[0].rpartition(":")[2]
        if owner and len({one.path for one in more}) > suspects.BROAD:
            near = {one.path for one in occurrences_of(self._graph, owner).found}
            more = [one for one in more if one.path in near and one.closeness == 1]
        self._add_occurrences(guess, name, more)
        return found + more

    def _add_occurrences(self, guess: _Guess, text: str, found: list[Occurrence]) -> None:
        files, by_path = self._graph.files, defaultdict[str, list[Occurrence]](list)
        for one in found:
            by_path[one.path].append(one)
        closest = [
            max(one.closeness * _weight_of_line(files[path], one.line) for one in occurrences[:_MOST_LINES_WEIGHED])
            for path, occurrences in by_path.items()
            if suspects.is_product_code(self._graph, path)
        ]
        spread = max(1.0, sum(closeness**2 for closeness in closest))
        is_one_word = len(parts(text)) < 2 and text.isalnum()
        weight, reason = (_OF_ONE_WORD if is_one_word else 1.0) / spread**0.5, f"has `{text}`"
        # An equal number proves nothing, and nor does a word that several files use.
        is_rare = any(map(str.isalpha, text)) and spread <= (3 if is_one_word else _NARROW)
        for path, occurrences in by_path.items():
            is_test = role_of(path) == "test"
            for _, line, closeness in occurrences:
                site = Site(path, 0 if is_test else files[path].facts.owner_of(line, line), line, "mentions")
                if self._add(guess, site, weight * closeness, reason) and closeness == 1 and is_rare:
                    guess.sure.add(path)
            is_exact = any(one.closeness == 1 for one in occurrences)
            if is_exact and is_rare and not is_one_word and _is_config(files[path]):
                guess.sure.add(path)

    def _add(self, guess: _Guess, site: Site, strength: float, reason: str) -> bool:
        """Returns whether the line is the product's own code, and no comment or import."""
        file, weight = self._graph.files[site.path], 0.0
        if role_of(site.path) != "product":
            strength *= _OUTSIDE_THE_PRODUCT
        else:
            weight = _weight_of_line(file, site.line) if site.role == "mentions" else 1.0
            is_weighed = len(guess.hits[site.path]) < _MOST_LINES_WEIGHED or site.role != "mentions"
            fit = self._ranking.search.fit_of_text(file.source(site.line, site.line)) if is_weighed else 0.0
            strength *= weight * (1 + fit) * (1.0 if file.language.is_code else _OUTSIDE_THE_CODE)
        guess.hits[site.path].append(
            Clue("guessed", strength * (_OF_THE_MODEL if guess.is_model else 1.0), site, reason)
        )
        return weight == 1 and file.language.is_code

    def follow(self, guess: _Guess, found: list[Occurrence]) -> None:
        """A name with several meanings is followed in those that the best files have."""
        fits, passed_over = scaled(self._ranking.first_pass), len(self._reader.passed_over)
        subjects = suspects.meanings_of(self._reader, guess.name, found)
        in_code = sum(suspects.is_product_code(self._graph, path) for path in guess.hits)
        is_plain = len(subjects) == 1 and (len(parts(guess.name)) > 1 or guess.is_model or in_code <= _NARROW)
        subjects.sort(key=lambda subject: -fits.get(suspects.home_of(subject), 0.0))
        for subject in subjects[: suspects.MOST_MEANINGS]:
            is_rare = in_code <= _NARROW and len(parts(subject.name)) > 1
            trust = (
                1.0 if is_plain else max(0.6 * is_rare, fits.get(suspects.home_of(subject), 0.0) ** 0.5 * _OF_ONE_WORD)
            )
            for footprint in suspects.footprints_of(self._reader, subject) if trust > 0.2 else ():
                self._add_footprint(guess, footprint, trust)
        for family in suspects.families_with(self._reader, guess.name) if in_code <= suspects.BROAD else ():
            trust = 1.0 if guess.is_model and not subjects else fits.get(family.sites[0].path, 0.0) ** 0.5
            self._add_footprint(guess, family, trust * (0.5 if subjects else 1.0))
        if len(parts(guess.name)) > 1 and guess.name.isidentifier() and in_code <= suspects.BROAD:
            tables = tables_without(self._reader, guess.name)
            if len({site.path for site in tables.sites}) <= _NARROW:
                self._add_footprint(guess, tables, _BY_ABSENCE)
        guess.is_cut = len(subjects) > suspects.MOST_MEANINGS or len(self._reader.passed_over) > passed_over

    def _add_footprint(self, guess: _Guess, footprint: Footprint, trust: float) -> None:
        sites = [site for site in footprint.sites if role_of(site.path) != "test"]
        sites = [site._replace(line=defining_line(self._graph.files[site.path], site.line)) for site in sites]
        spread = max(1, len({site.path for site in sites if suspects.is_product_code(self._graph, site.path)}))
        for site in sites:
            is_code = self._add(guess, site, trust * worth_of(site) / spread**0.5, why(footprint, site))
            is_whole = site.role != "implements" and (site.role != "lists" or site.distance < 3) and not site.derived
            if is_code and is_whole and trust > 0.55 and spread <= _NARROW:
                guess.sure.add(site.path)
                guess.twins.update([site.path] if site.role == "repeats" else [])
        if sites and (guess.kind == "text" or (guess.kind == "symbol" and footprint.kind == "family")):
            guess.kind = footprint.kind
