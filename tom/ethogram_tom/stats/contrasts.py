"""Comparisons of two sides, either of which may forecast better: two views, or two kinds of snapshot."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from ethogram_tom.stats.findings import Test, adjusted, nonzero
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.scope import ONLY_CONFIDENCE, Scope
from ethogram_tom.stats.sizes import ratio
from ethogram_tom.stats.tallies import Array, Seat

K = TypeVar("K")

_HABIT = "the hit rate does not follow the covariance, as when the two sides differ in their fixed habits"


def family(tests: Mapping[K, Test | None], look: int) -> dict[K, Test]:
    """Those that could be estimated, after correction."""
    return adjusted({key: test for key, test in tests.items() if test and test.estimate.episodes}, look)


def between_views(policies: Policies, first: Seat, second: Seat, rows: Array) -> Test:
    return Scope(policies, rows).gains(policies.of(first, "full"), policies.of(second, "full"), either_way=True)


def between_groups(policies: Policies, seat: Seat, group: Array, strata: Array, rows: Array) -> Test | None:
    """How much better a predictor does where `group` holds, within the strata that have both sides."""
    rows = rows & policies.tallies.scope(seat)
    rows = rows & np.isin(strata, strata[rows & group]) & np.isin(strata, strata[rows & ~group])
    if not rows.any():
        return None
    forecast, target = policies.of(seat, "full"), policies.target
    sides = [Scope(policies, rows & side).moments(forecast) for side in (group, ~group)]
    first, second = (side.covariance(forecast, target) for side in sides)
    hits = sides[0].product(forecast, target) - sides[1].product(forecast, target)
    test = nonzero(first - second).needing(hits, _HABIT).unless(hits, _HABIT)
    better, worse = sides if test.estimate.mean > 0 else sides[::-1]
    if (weaker := worse.covariance(forecast, target)).estimate.low > 0:
        spreads = (np.maximum(side.covariance(forecast, forecast).values, 0) for side in (better, worse))
        boldness = np.sqrt(ratio(next(spreads), next(spreads)))
        lead = better.covariance(forecast, target) - weaker.times(boldness)
        test = test.needing(lead.times(np.sign(test.estimate.mean)), ONLY_CONFIDENCE)
    return Scope(policies, rows).checked(test, forecast)
