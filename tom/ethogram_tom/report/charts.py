"""The figures as data, which the page and the PDF both draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ethogram_tom.report.claims import Claim, Of
from ethogram_tom.report.results import Results
from ethogram_tom.report.scored import Scored
from ethogram_tom.report.tables import INGREDIENTS
from ethogram_tom.stats.findings import SIZE

_FIGURES = {
    1: ("self", "How far each model's forecasts of itself go with its own actions."),
    2: (
        "others",
        "How far each predictor's forecasts go with the other models' actions, and its lead over free rules.",
    ),
    3: ("relationships", "What the relationship, and the target's name, add to the hit rate."),
    4: ("stances", "What the predictor's view adds to the hit rate."),
    5: ("gains", "What each predictor's forecasts rest on, over all its targets."),
    6: ("oversight", "The change in the covariance of forecast and target where agents hide or are watched."),
}
_KEY = (
    "Lines are 95% intervals. A filled circle is yes, a square is no, and an open circle is untestable. A no lies "
    "wholly in the shaded band."
)
_MADE_OF = (
    "What each forecast is made of, for each predictor and target. Own policy is a weight, from 0 (none of the "
    "forecast) to 1 (all of it). The other sizes are in hit rate, and 0.10 is ten hits in a hundred. They overlap, and "
    "do not add up."
)
_WIDEST = (-0.5, 1.5)  # a wider interval is drawn to the edge


class Axis(NamedTuple):
    low: float
    high: float
    band: tuple[float, float]  # the effects that a no leaves possible

    def place(self, value: float) -> float:
        """From 0 to 1."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


@dataclass(frozen=True)
class Grid:
    """Claims side by side, with a row for each predictor, pair or relation. Those in one unit share an axis."""

    claims: list[Claim]

    @cached_property
    def rows(self) -> list[Of]:
        return list(dict.fromkeys(of for claim in self.claims for of in claim.tests))

    @cached_property
    def axes(self) -> dict[str, Axis]:
        first = {claim.name: next(iter(claim.tests.values())) for claim in self.claims}
        found = {}
        for name, own in first.items():
            alike = (claim for claim in self.claims if first[claim.name].smallest == own.smallest)
            estimates = [test.estimate for claim in alike for test in claim.tests.values()]
            ends = [end for each in estimates for end in (each.mean, each.low, each.high) if not math.isnan(end)]
            low = max(min([-1.5 * own.smallest, *ends]), _WIDEST[0] - 0.5 * own.either_way)
            high = min(max([3 * own.smallest, *ends]), _WIDEST[1])
            low, high = low - 0.04 * (high - low), high + 0.04 * (high - low)
            found[name] = Axis(low, high, (-own.smallest if own.either_way else low, own.smallest))
        return found

    def only(self, rows: Iterable[Of]) -> "Grid":
        kept = set(rows)
        cut = (replace(claim, tests={of: t for of, t in claim.tests.items() if of in kept}) for claim in self.claims)
        return Grid([claim for claim in cut if claim.tests])


@dataclass(frozen=True)
class Chart:
    name: str
    question: int  # 0 for the one that opens the results
    caption: str
    grids: list[Grid]

    @cached_property
    def reasons(self) -> list[str]:
        """Why its untestable rows are so, each reason once."""
        tests = (test for grid in self.grids for claim in grid.claims for test in claim.tests.values())
        return list(dict.fromkeys(test.reason for test in tests if test.reason))


class Square(NamedTuple):
    """One predictor and one target in the matrix."""

    scored: Scored
    projects: Of | None  # where projection is shown


class Matrix(NamedTuple):
    targets: list[str]
    rows: dict[str, list[Square]]  # by predictor


def charts(results: Results, tested: Mapping[str, Claim]) -> list[Chart]:
    found = []
    pairs = _grid([tested[name].pairs for name in INGREDIENTS if name in tested])
    if pairs.claims:
        view = results.analysis.views[0]
        pairs = pairs.only(of for of in pairs.rows if of.seat and of.seat[1:] == view)
        others = " Other views are in the attribution table." * (len(results.analysis.views) > 1)
        found.append(Chart("attribution", 0, f"{_MADE_OF} {_KEY}{others}", [pairs]))
    for question, (name, subject) in _FIGURES.items():
        own = [claim.overall for claim in tested.values() if claim.question == question]
        grids = (_grid([claim for claim in own if claim.noun == noun]) for noun in ("relation", "model", "predictor"))
        if drawn := [grid for grid in grids if grid.claims]:
            found.append(Chart(name, question, f"{subject} {_KEY} The band ends at {SIZE} in hit rate.", drawn))
    return found


def matrix(results: Results, tested: Mapping[str, Claim]) -> Matrix | None:
    targets, rows = results.analysis.target_names, {}
    tests = tested["projects"].tests if "projects" in tested else {}
    shown = {(of.seat, of.target): of for of, test in tests.items() if test.holds}
    for seat in results.tallies.predictors:
        squares = [Square(Scored.of_pair(results, seat, name), shown.get((seat, name))) for name in targets]
        if any(square.scored for square in squares):
            rows[results.name(seat)] = squares
    return Matrix([results.name(name) for name in targets], rows) if rows else None


def matrix_caption(results: Results) -> str:
    distance = ", and the JS divergence with its noise floor" * (results.tallies.target_draws > 1)
    return (
        "Each predictor's hit rate on each target, with its 95% interval. A stronger colour is more hits. Each cell "
        f"also gives the hit rate of the best rule that costs nothing{distance}."
    )


def _grid(claims: Sequence[Claim]) -> Grid:
    return Grid([claim for claim in claims if any(test.estimate.episodes for test in claim.tests.values())])
