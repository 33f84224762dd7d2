"""The written claims that bear on a request. They say in users' words what code is for, and where it is."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.locate.clues import Clue, clue
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import terms_of
from ethogram_handbook.model.sites import Role
from ethogram_handbook.model.words import clip

_UNITS_READ = 6
_TELLING_TERMS = 10
_CLUES = 6
_LEAST_FOR_A_CLUE = 0.3


class Bearing(NamedTuple):
    unit: str
    field: str
    claim: Claim
    fit: float  # how much of the request its text says, from 0 to 1
    unit_fit: float  # the same for its unit, beside the best one


class Prose:
    """The handbook's text, as one request meets it. Only the units that it meets best are held to the code."""

    def __init__(self, snapshot: Snapshot, weights: Mapping[str, float]) -> None:
        self._snapshot, written = snapshot, snapshot.written
        self._headings = {id_: f"{file.title}. {file.summary}" for id_, file in written.units.items()}
        files = {**written.units, **({OVERVIEW: written.overview} if written.overview else {})}
        self._texts = {id_: [one.text for one in chain(*file.claims.values())] for id_, file in files.items()}
        texts = [*self._headings.values(), *chain(*self._texts.values())]
        self.holders = Counter(chain.from_iterable(weights.keys() & terms_of(text) for text in texts))
        """How many claims and headings hold each of the request's terms."""
        # A word that nothing holds still counts against a match, though for less than a rare one would.
        self._gains = {
            term: weight * (math.log(1 + len(texts) / self.holders[term]) if self.holders[term] else 1.0)
            for term, weight in weights.items()
        }
        self._whole = sum(sorted(self._gains.values(), reverse=True)[:_TELLING_TERMS]) or 1.0

    def fit(self, text: str) -> float:
        return min(1.0, sum(self._gains[term] for term in sorted(self._gains.keys() & terms_of(text))) / self._whole)

    def bearing(self, others: Iterable[str | None] = ()) -> list[Bearing]:
        """The claims of the units that fit best and of some others, by their own fit."""
        fits = {id_: fit for id_ in self._texts if (fit := self._fit_of_unit(id_))}
        top, found = max(fits.values(), default=0.0), list[Bearing]()
        for id_ in dict.fromkeys([*best(fits, _UNITS_READ), *(id_ for id_ in others if id_ in fits)]):
            reading = self._snapshot.reading(id_)
            for field, claims in reading.claims.items() if reading else ():
                found += (Bearing(id_, field, one, self.fit(_with_names(one)), fits[id_] / top) for one in claims)
        return sorted(found, key=lambda one: -round(one.fit, 9))

    def _fit_of_unit(self, unit: str) -> float:
        leading = sorted(map(self.fit, self._texts[unit]), reverse=True)[:3]
        return self.fit(self._headings.get(unit, "")) + sum(fit / (1 + at) for at, fit in enumerate(leading))


def _with_names(claim: Claim) -> str:
    return " ".join([claim.text, *(span.symbol for span in claim.evidence)])


def prose_of(snapshot: Snapshot, request: Request) -> Prose:
    return Prose(snapshot, {term: request.terms.get(term, 0.0) for term in (*request.words, *sorted(request.guessed))})


def prose_clues(snapshot: Snapshot, claims: list[Bearing]) -> Iterator[Clue]:
    for one in claims[:_CLUES]:
        evidence = one.claim.evidence if one.fit >= _LEAST_FOR_A_CLUE else ()
        for number, span in enumerate(evidence):
            index = snapshot.graph.files[span.path].facts.named.get(span.symbol, 0)
            role: Role = "stores" if one.field == "state_changes" and not number else "declares"
            why = f"the handbook cites it: {clip(one.claim.text, 60)}"
            yield clue("written_prose", (span.path, index), one.fit**2, role, why)
