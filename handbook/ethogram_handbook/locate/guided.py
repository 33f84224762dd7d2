"""Ranks by the caller's own guesses. Each is found in the text and followed through the graph.

A guess counts for more the fewer files have it, and the better those files fit the request and the other guesses.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ethogram_core import EthogramError
from ethogram_handbook.analysis.families import tables_without
from ethogram_handbook.analysis.footprint import Footprint, Kind
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.analysis.subjects import subjects_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.locate import suspects
from ethogram_handbook.locate.answer import DEFAULT_FILES, locate
from ethogram_handbook.locate.clues import Clue, best, scaled
from ethogram_handbook.locate.findings import Finding, Line, Located, Site
from ethogram_handbook.locate.joining import ROLES, why
from ethogram_handbook.locate.lines import distinct, fit_of_line, told_of, weight_of_text, worth_of
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.spellings import Occurrence, occurrences_of
from ethogram_handbook.model.sites import Site as FootprintSite
from ethogram_handbook.model.words import listing, parts
from ethogram_handbook.source.paths import role_of

_MOST_FILES = 24
_FEWEST_FILES = 6
_MOST_SITES = 8
_MOST_OTHERS = 4
_MOST_LINES_WEIGHED = 40
_NARROW = 12
"""A name in at most so many of the product's files can make each of them likely."""
_OF_THE_MODEL = 1.5
_OF_ONE_WORD = 0.7
_OUTSIDE_THE_CODE = 0.3
_OUTSIDE_THE_PRODUCT = 0.15
_NEXT_GUESS = 0.7
_REPETITION = 0.04
_IN_THE_SAME_SYMBOL = 1.3
_UNCONFIRMED = 0.3
_BY_ABSENCE = 0.55
_BY_RANKER = 0.3
_TRUSTED = 0.9
_LIKELY = 0.4
_WORTH_LISTING = 0.05


class _Hit(NamedTuple):
    site: FootprintSite
    strength: float
    why: str
    told: str = ""


@dataclass
class _Guess:
    name: str
    is_model: bool
    kind: Kind = "text"
    is_cut: bool = False
    hits: dict[str, list[_Hit]] = field(default_factory=lambda: defaultdict(list))
    sure: set[str] = field(default_factory=set)
    """The files that have the very thing, if they are few."""
    lacking: set[str] = field(default_factory=set)
    """The files with a table from which it is missing, if they are few."""

    def strength_in(self, path: str) -> float:
        first, second, *_ = sorted([*(hit.strength for hit in self.hits[path]), 0.0, 0.0], reverse=True)
        return first + second / 4


def locate_guessed(ranking: Ranking, names: Sequence[str], like: str, limit: int | None) -> Located:
    graph, follower = ranking.graph, _Follower(ranking)
    guesses = [_Guess(name, name == like) for name in dict.fromkeys(filter(None, [like, *names]))]
    occurrences = [follower.search(guess) for guess in guesses]
    ranking.note(_clues(guesses))
    ranking.consider(best(_evidence(guesses, {}), 2 * _MOST_FILES))
    for guess, found in zip(guesses, occurrences, strict=True):
        follower.follow(guess, found)
    if like and not any(guess.hits for guess in guesses):
        raise EthogramError(f"{subjects_for(graph, like)[1].complaint(like)}. `like` names something that exists.")
    ranked = locate(ranking, DEFAULT_FILES)
    missing = [guess.name for guess in guesses if not guess.hits]
    note = f"Nowhere in the project: {listing(missing, len(missing))}." if missing else ""
    if len(missing) == len(guesses):
        return replace(ranked, files=ranked.files[:limit], note=f"{note} {ranked.note}".strip())
    return replace(_Merger(ranking, [one for one in guesses if one.hits], ranked).answer(limit), note=note)


def _clues(guesses: list[_Guess]) -> Iterator[Clue]:
    top = max(_evidence(guesses, {}).values(), default=1.0)
    for guess in guesses:
        for path, hits in guess.hits.items():
            for hit in sorted(hits, key=lambda hit: -hit.strength)[:_MOST_SITES]:
                yield Clue("guessed", path, hit.site.owner, hit.strength / top, "wiring", hit.why, hit.site.line)


def _evidence(guesses: list[_Guess], trust: Mapping[str, float]) -> dict[str, float]:
    """Guesses overlap, so each further one counts for less."""
    found: dict[str, list[float]] = defaultdict(list)
    for guess in guesses:
        for path in guess.hits:
            found[path].append(trust.get(guess.name, 1.0) * guess.strength_in(path))
    return {
        path: sum(one * _NEXT_GUESS**at for at, one in enumerate(sorted(strengths, reverse=True)))
        for path, strengths in found.items()
    }


class _Follower:
    """Gathers the hits of each guess."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._graph, self._reader = ranking, ranking.graph, Reader(ranking.graph, is_quick=True)

    def search(self, guess: _Guess) -> list[Occurrence]:
        """As it is written. Of `Trip.start_time`, the last name is sought too: near the class, if it is one word."""
        found, guess.is_cut = occurrences_of(self._graph, guess.name)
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
        by_path: dict[str, list[Occurrence]] = defaultdict(list)
        for one in found:
            by_path[one.path].append(one)
        closest = [
            max(one.closeness * weight_of_text(self._graph.files[path], one.line) for one in occurrences)
            for path, occurrences in by_path.items()
            if suspects.is_product_code(self._graph, path)
        ]
        spread = max(1.0, sum(closeness**2 for closeness in closest))
        is_one_word = len(parts(text)) < 2 and text.isalpha()
        weight = (_OF_ONE_WORD if is_one_word else 1.0) / spread**0.5
        for path, occurrences in by_path.items():
            facts = self._graph.files[path].facts
            for one in occurrences[:1] if role_of(path) == "test" else occurrences:
                site = FootprintSite(path, facts.owner_of(one.line, one.line), one.line, "mentions")
                is_code = self._add(guess, _Hit(site, weight * one.closeness, f"has `{text}`"))
                if is_code and one.closeness == 1 and spread <= _NARROW and (not is_one_word or spread <= 3):
                    guess.sure.add(path)

    def _add(self, guess: _Guess, hit: _Hit) -> bool:
        """Returns whether the line is the product's own code, and no comment or import."""
        path, line = hit.site.path, hit.site.line
        file, strength, weight = self._graph.files[path], hit.strength, 0.0
        if role_of(path) != "product":
            strength *= _OUTSIDE_THE_PRODUCT
        else:
            weight = weight_of_text(file, line) if hit.site.role == "mentions" else 1.0
            is_weighed = len(guess.hits[path]) < _MOST_LINES_WEIGHED or hit.site.role != "mentions"
            fit = fit_of_line(self._ranking.search, file, line) if is_weighed else 0.0
            strength *= weight * (1 + fit) * (1.0 if file.language.is_code else _OUTSIDE_THE_CODE)
        guess.hits[path].append(hit._replace(strength=strength * (_OF_THE_MODEL if guess.is_model else 1.0)))
        return weight == 1 and file.language.is_code

    def follow(self, guess: _Guess, found: list[Occurrence]) -> None:
        """A name with several meanings is followed in those that the best files have."""
        fits = scaled(self._ranking.first_pass)
        subjects = suspects.meanings_of(self._reader, guess.name, found)
        in_code = sum(suspects.is_product_code(self._graph, path) for path in guess.hits)
        is_plain = len(subjects) == 1 and (len(parts(guess.name)) > 1 or guess.is_model or in_code <= _NARROW)
        subjects.sort(key=lambda subject: -fits.get(suspects.home_of(subject), 0.0))
        for subject in subjects[: suspects.MOST_MEANINGS]:
            home = suspects.home_of(subject)
            is_telling = in_code <= _NARROW and len(parts(subject.name)) > 1
            trust = 1.0 if is_plain else max(0.6 * is_telling, fits.get(home, 0.0) ** 0.5 * _OF_ONE_WORD)
            for footprint in suspects.footprints_of(self._reader, subject) if trust > 0.2 else ():
                self._add_footprint(guess, footprint, trust)
        for family in suspects.families_with(self._reader, guess.name) if in_code <= suspects.BROAD else ():
            trust = 1.0 if guess.is_model and not subjects else fits.get(family.sites[0].path, 0.0) ** 0.5
            self._add_footprint(guess, family, trust * (0.5 if subjects else 1.0))
        if len(parts(guess.name)) > 1 and guess.name.isidentifier() and in_code <= suspects.BROAD:
            self._add_absences(guess)

    def _add_absences(self, guess: _Guess) -> None:
        tables = tables_without(self._reader, guess.name)
        paths = {site.path for site in tables.sites}
        if len(paths) <= _NARROW:
            guess.lacking = paths - guess.hits.keys()
            self._add_footprint(guess, tables, _BY_ABSENCE)

    def _add_footprint(self, guess: _Guess, footprint: Footprint, trust: float) -> None:
        sites = [site for site in footprint.sites if role_of(site.path) != "test"]
        sites = [site._replace(line=defining_line(self._graph.files[site.path], site.line)) for site in sites]
        spread = max(1, len({site.path for site in sites if suspects.is_product_code(self._graph, site.path)}))
        named = {(path, hit.site.line) for path, hits in guess.hits.items() for hit in hits}
        for site in sites:
            is_named = (site.path, site.line) in named
            told = "" if is_named and site.role == "lists" and site.distance == 1 else told_of(site)
            if not told and not is_named and footprint.kind in ("setting", "field"):
                told = f"{site.role} {footprint.name.rpartition('.')[2]}"
            strength = trust * worth_of(site) / spread**0.5
            is_code = self._add(guess, _Hit(site, strength, why(footprint, site), told))
            is_whole = site.role != "implements" and (site.role != "lists" or site.distance < 3)
            if is_code and is_whole and trust > 0.55 and spread <= _NARROW:
                guess.sure.add(site.path)
        if sites and (guess.kind == "text" or (guess.kind == "symbol" and footprint.kind == "family")):
            guess.kind = footprint.kind


class _Merger:
    """Makes one answer of the guesses' hits and what the ranker found."""

    def __init__(self, ranking: Ranking, guesses: list[_Guess], ranked: Located) -> None:
        self._ranking, self._graph, self._guesses, self._ranked = ranking, ranking.graph, guesses, ranked
        self._findings = {finding.path: finding for finding in ranked.files}
        fits = {path: chance**0.5 for path, chance in scaled(ranking.chances).items()}
        self._trust = {
            guess.name: 1.0 if guess.is_model else _UNCONFIRMED + (1 - _UNCONFIRMED) * _fit_of(guess, fits)
            for guess in guesses
        }
        self._evidence = _evidence(guesses, self._trust)
        own = scaled({path: value for path, value in self._evidence.items() if self._is_a_site(path)})
        self._scores = scaled(
            {
                path: own.get(path, 0.0) * (1 + fits.get(path, 0.0)) / 2 + _BY_RANKER * fits.get(path, 0.0) ** 2
                for path in dict.fromkeys([*own, *filter(self._is_a_site, self._findings)])
            }
        )

    def _is_a_site(self, path: str) -> bool:
        """Prose is documentation, unless it is a prompt."""
        language = self._graph.files[path].language
        if language.is_code:
            return role_of(path) != "test"
        is_loaded = path in self._findings and self._findings[path].likely
        return role_of(path) == "product" and (language.name != "prose" or is_loaded or "prompt" in path.lower())

    def answer(self, limit: int | None) -> Located:
        scores = self._scores
        likely = {path for path, score in scores.items() if score >= _LIKELY and role_of(path) == "product"}
        likely.update(path for guess in self._guesses if self._trust[guess.name] > _TRUSTED for path in guess.sure)
        narrow = (path for guess in self._guesses if self._is_narrow(guess) for path in guess.hits)
        kept = likely | {path for path in narrow if role_of(path) == "product"}
        kept.update(best(scores, _FEWEST_FILES))
        listed = [path for path in best(scores, len(scores)) if scores[path] >= _WORTH_LISTING or path in kept]
        surplus = [path for path in listed if not suspects.is_product_code(self._graph, path)][_MOST_OTHERS:]
        listed = [path for path in listed if path in likely or path not in surplus]
        listed.sort(key=lambda path: path not in likely)
        files = [self._finding(path, path in likely) for path in listed[: limit or max(_MOST_FILES, len(likely))]]
        others = best({path: value for path, value in self._evidence.items() if path not in scores}, _MOST_FILES * 10)
        tests = [path for path in others if role_of(path) == "test" and self._graph.files[path].language.is_code]
        docs = [path for path in others if role_of(path) != "test" and self._graph.files[path].language.name == "prose"]
        named = [(path, f"has {listing(self._names_in(path), 2)}") for path in tests[:_MOST_OTHERS]]
        footprints = [footprint for guess in self._guesses if (footprint := self._footprint(guess)).sites]
        return Located(files, named or self._ranked.tests[:_MOST_OTHERS], docs[:_MOST_OTHERS], "", footprints)

    def _is_narrow(self, guess: _Guess) -> bool:
        return sum(suspects.is_product_code(self._graph, path) for path in guess.hits.keys() - guess.lacking) <= _NARROW

    def _names_in(self, path: str) -> list[str]:
        return [guess.name for guess in self._guesses if path in guess.hits]

    def _footprint(self, guess: _Guess) -> Footprint:
        """Tests, examples and documentation are not counted."""
        paths = [path for path in guess.hits if path in self._scores and role_of(path) == "product"]
        paths.sort(key=lambda path: (-self._scores[path], path))
        return Footprint(guess.name, guess.kind, [hit.site for path in paths for hit in guess.hits[path]], guess.is_cut)

    def _finding(self, path: str, is_likely: bool) -> Finding:
        worths: dict[int, float] = defaultdict(float)
        hits: list[_Hit] = []
        for guess in (guess for guess in self._guesses if path in guess.hits):
            own = [hit._replace(strength=hit.strength * self._trust[guess.name]) for hit in guess.hits[path]]
            lines = distinct(Line(hit.site.line, hit.strength) for hit in own)
            for at, line in enumerate(lines):  # the twentieth call of one function says nothing new
                worths[line.number] += line.worth / (1 + _REPETITION * at * len(lines) ** 0.5)
            hits += own
        top, score = max(worths.values(), default=0.0) or 1.0, self._scores[path]
        hits.sort(key=lambda hit: (-worths[hit.site.line], hit.site.role == "mentions", hit.site.line))
        sites: dict[int, Site] = {}
        lines = []
        for site, _, reason, told in hits:
            worth = worths[site.line] / top
            lines.append(Line(site.line, worth / _IN_THE_SAME_SYMBOL ** (site.owner in sites), told))
            sites.setdefault(site.owner, Site(site.owner, score * worth, ROLES[site.role], reason, site.line))
        ranked = self._findings.get(path)
        for line in ranked.lines if ranked else ():
            if line.number not in worths and (line.told or not hits):
                lines.append(line._replace(worth=line.worth / 3, is_found=False))
        for other in ranked.sites[:2] if ranked else ():
            sites.setdefault(other.symbol, replace(other, score=other.score * score / 2))
        return Finding(path, score, is_likely, list(sites.values())[:_MOST_SITES], distinct(lines))


def _fit_of(guess: _Guess, fits: Mapping[str, float]) -> float:
    """How well the best file that has it fits everything else."""
    top = max(map(guess.strength_in, guess.hits)) or 1.0
    return max(fits.get(path, 0.0) * math.pow(guess.strength_in(path) / top, 0.3) for path in guess.hits)
