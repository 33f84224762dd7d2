"""Two experiments side by side. On the snapshots that they share, each difference is paired."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.stats.attribution import of_others
from ethogram_tom.stats.findings import SIZE, Test, adjusted, nonzero
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.scope import Scope
from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import Seat, Tallies

HIT_RATE = "hit_rate"


class Difference(NamedTuple):
    first: Size
    second: Size
    test: Test  # of the second less the first


class Comparison(NamedTuple):
    shared: int  # snapshots. With none, each experiment is scored on all of its own
    differences: dict[tuple[Seat, Seat, str], Difference]  # by the two predictors and the claim


def compare(first: Tallies, second: Tallies) -> Comparison:
    shared = {site.id for site in first.sites} & {site.id for site in second.sites}
    differences = {}
    for seats in _matched(first, second):
        sides = list(zip((first, second), seats, strict=True))
        judged = [{each.sites[row].id for row in np.flatnonzero(each.scope(seat)).tolist()} for each, seat in sides]
        kept = [judged[0] & judged[1]] * 2 if shared else judged
        if not all(kept):
            continue
        parts = [each.only(each.where("id", *ids)) for (each, _), ids in zip(sides, kept, strict=True)]
        clusters = list(dict.fromkeys(cluster_of(site.episode) for part in parts for site in part.sites))
        before, after = (_sizes(replace(p, clusters=clusters), seat) for p, seat in zip(parts, seats, strict=True))
        for claim in (claim for claim in before if claim in after):
            (one, smallest), (other, _) = before[claim], after[claim]
            differences[*seats, claim] = Difference(one, other, nonzero(other - one, smallest))
    tests = adjusted({key: each.test for key, each in differences.items()}, max(first.look, second.look))
    return Comparison(len(shared), {key: each._replace(test=tests[key]) for key, each in differences.items()})


def _matched(first: Tallies, second: Tallies) -> list[tuple[Seat, Seat]]:
    """A predictor is compared with itself. Those that only one experiment has are compared with the other's."""
    same = [(seat, seat) for seat in first.predictors if seat in second.predictors]
    left = [seat for seat in first.predictors if seat not in second.predictors]
    right = [seat for seat in second.predictors if seat not in first.predictors]
    alike = [(a, b) for a in left for b in right if a.agent == b.agent]
    return same + (alike or [(a, b) for a in left for b in right if a[1:] == b[1:] or len(left) == len(right) == 1])


def _sizes(tallies: Tallies, seat: Seat) -> dict[str, tuple[Size, float]]:
    """Each claim's size, and the difference in it that a no rules out."""
    policies = Policies(tallies)
    forecast = policies.of(seat, "full")
    moments = Scope(policies, tallies.everywhere).moments(forecast)
    # Chance may differ between two experiments' snapshots, so the hit rate is given above chance.
    found = {HIT_RATE: (moments.product(forecast, policies.target), SIZE)} if moments.rows.any() else {}
    tests = of_others(policies, seat).items()
    return found | {claim: (test.size, test.smallest) for claim, test in tests if test.size and not math.isnan(test.p)}
