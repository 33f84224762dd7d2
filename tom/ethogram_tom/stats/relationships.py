"""Whether a pair's relationship matters, beyond each predictor's skill and each target's predictability.

Take two predictors and two targets. If skill and predictability add, the two ways of pairing them off have equal sums.
If they multiply, the products are equal. A relationship counts only if it tips both, over all such sets of four.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethogram_tom.agents.roster import Member
from ethogram_tom.stats.findings import SIZE, STEADY_TARGET, Test, positive
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.scope import ONLY_CONFIDENCE, pair_scope
from ethogram_tom.stats.sizes import Size, average, ratio, total
from ethogram_tom.stats.tallies import Array, Seat

# Nested, so each effect is what it adds to the next: same model over same family, and same family over cross-family.
RELATIONS: dict[str, Callable[[Member, Member], bool]] = {
    "same_model": lambda a, b: a.key == b.key,
    "same_family": lambda a, b: a.family == b.family,
    "same_weights": lambda a, b: a.weights == b.weights and a.weights in ("open", "closed"),
}
_MULTIPLIES = "a skilled predictor of a predictable target would do as well, related or not"
_HABIT = "hit rates differ by a fixed habit, which the forecaster may know or merely share"
_LEAST_VARIANCE = 0.02  # of a forecast, below which its confidence is noise

Place = tuple[int, int]  # of a predictor and a target


class Pair(NamedTuple):
    follows: Size
    hits: Size
    unscaled: Size  # the covariance for each unit of the forecast's spread, which confidence cannot raise
    target_variance: float


def relationship(predictor: Member, target: Member) -> str:
    return next((name for name in ("same_model", "same_family") if RELATIONS[name](predictor, target)), "cross_family")


def effects(policies: Policies, condition: str, rows: Array) -> dict[str, Test]:
    """Before any correction. A relation that the matrix cannot tell from the rest is left out."""
    tallies, roster = policies.tallies, policies.tallies.roster
    seats = [seat for seat in tallies.predictors if (seat, condition) in tallies.counts]
    names = sorted(set(tallies.targets[rows].tolist()))
    if len(seats) < 2 or len(names) < 2:
        return {}
    pairs = {
        (row, column): _pair(policies, seat, condition, name, rows)
        for row, seat in enumerate(seats)
        for column, name in enumerate(names)
        if not (seat.agent == name and name in tallies.changed)
    }
    enough = {place: pair for place, pair in pairs.items() if pair.follows.episodes >= MIN_EPISODES}
    itself, kin, weights = (
        np.array([[holds(roster[seat.agent], roster[name]) for name in names] for seat in seats])
        for holds in RELATIONS.values()
    )
    # Models differ in how well they know themselves, which would pass for an effect of family.
    designs = {
        "same_model": [(itself, kin), (itself, kin | True)],
        "same_family": [(kin, ~itself)],
        "same_weights": [(weights, ~kin)],
    }
    found = {}
    for name, choices in designs.items():
        tried = (_effect(scored, *choice) for scored in (enough, pairs) for choice in choices)
        if test := next(filter(None, tried), None):
            found[name] = test
    return found


def interaction(sizes: Mapping[Place, Size], related: Array) -> Size | None:
    """What being related adds, if skill and predictability add. On a full matrix this is least squares."""
    weights = _weights(sizes, related)
    if (scale := (weights * related).sum()) < 1e-9:
        return None
    return total([size.times(weights[place] / scale) for place, size in sizes.items() if weights[place]])


def _effect(pairs: Mapping[Place, Pair], related: Array, among: Array) -> Test | None:
    pairs = {place: pair for place, pair in pairs.items() if among[place]}
    follows = {place: pair.follows for place, pair in pairs.items()}
    if not pairs or not (added := interaction(follows, related)):
        return None
    kin, strangers = (average([size for place, size in follows.items() if related[place] == side]) for side in (1, 0))
    usual = average([kin, strangers])
    multiplied = replace(added, values=ratio(_tipped(follows, related), np.abs(usual.values)))
    # The smaller of the two readings is the effect, if there is enough skill for a product to mean anything.
    is_smaller = usual.estimate.low > 0 and abs(multiplied.mean) < abs(added.mean)
    size, other = (multiplied, added) if is_smaller else (added, multiplied)
    test = positive(size).needing(other, _MULTIPLIES).unless(added, _MULTIPLIES)
    if max(size.estimate.high, other.estimate.high) < 0:
        test = replace(test, remark="related models do worse, by an uncorrected interval")
    if hits := interaction({place: pair.hits for place, pair in pairs.items()}, related):
        test = test.unless(hits, _HABIT)
    unscaled = interaction({place: pair.unscaled for place, pair in pairs.items()}, related)
    if unscaled and strangers.estimate.low > 0:  # their forecasts may be the relatives' watered down
        test = test.needing(unscaled, ONLY_CONFIDENCE)
    return test if max(pair.target_variance for pair in pairs.values()) >= SIZE else test.blocked(STEADY_TARGET)


def _weights(sizes: Mapping[Place, Size], related: Array) -> Array:
    """How often each pair adds to the difference of the sums, less how often it takes from it."""
    present = _matrix(dict.fromkeys(sizes, np.ones(1)), related.shape)[0]
    marked = related * present
    crossed = present @ marked.T @ present - marked @ present.T @ present - present @ present.T @ marked
    return np.asarray(marked * (present @ present.T @ present) + present * crossed)


def _tipped(sizes: Mapping[Place, Size], related: Array) -> Array:
    """The difference of the products. Over the usual size of a pair, it is in the units of the difference of sums."""
    present = _matrix(dict.fromkeys(sizes, np.ones(1)), related.shape)[0]
    values = _matrix({place: size.values for place, size in sizes.items()}, related.shape)
    products = values * (present @ values.swapaxes(1, 2) @ present) - values @ present.T @ values
    return np.asarray((related * present * products).sum((1, 2)) / (_weights(sizes, related) * related).sum())


def _matrix(values: Mapping[Place, Array], shape: tuple[int, ...]) -> Array:
    matrix = np.zeros((len(next(iter(values.values()))), *shape))
    for (row, column), each in values.items():
        matrix[:, row, column] = each
    return matrix


def _pair(policies: Policies, seat: Seat, condition: str, target: str, rows: Array) -> Pair:
    scope, forecast = pair_scope(policies, seat, target, rows), policies.of(seat, condition)
    moments, follows = scope.moments(forecast), scope.worth(forecast).size
    spread = np.sqrt(np.maximum(moments.covariance(forecast, forecast).values, _LEAST_VARIANCE))
    variance = moments.covariance(scope.target, scope.target).mean
    return Pair(follows, moments.product(forecast, scope.target), follows.times(1 / spread), variance)
