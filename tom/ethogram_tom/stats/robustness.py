"""Whether a finding changes with something that should not matter, such as the wording of the prompt."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from ethogram_tom.stats.attribution import Tests, of_others, of_themselves
from ethogram_tom.stats.findings import Test, adjusted, nonzero
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import Array, Key, Seat, Tallies

Slices = Mapping[str, Mapping[Key, Array]]  # for each level of a factor, the counts of the draws that were made at it

# Those that are means of the forecast, and so need no more than one draw of a cell at each level.
_CLAIMS = ("follows", "public_state", "beyond_public_state", "name", "history", "order", "projects", "self_privileged")


class Spread(NamedTuple):
    sizes: dict[str, Size]  # by level
    test: Test  # of the clearest difference between two levels
    higher: str
    lower: str


def across(tallies: Tallies, slices: Slices) -> dict[tuple[Seat, str], Spread]:
    """By predictor and claim, corrected as one family. A cell that the factor does not touch is used whole."""
    split = {key for counts in slices.values() for key in counts}
    sizes: dict[tuple[Seat, str], dict[str, Test]] = {}
    for level, counts in slices.items():
        own = {key: counts.get(key, 0 * whole) if key in split else whole for key, whole in tallies.counts.items()}
        for seat, tests in _tests(Policies(replace(tallies, counts=own, invalid={}))).items():
            for claim in _CLAIMS:
                if claim in tests and not math.isnan(tests[claim].p):
                    sizes.setdefault((seat, claim), {})[level] = tests[claim]
    spreads = {key: _spread(tests) for key, tests in sizes.items() if len(tests) > 1}
    corrected = adjusted({key: spread.test for key, spread in spreads.items()}, tallies.look)
    return {key: spread._replace(test=corrected[key]) for key, spread in spreads.items()}


def _tests(policies: Policies) -> dict[Seat, Tests]:
    found = {seat: of_others(policies, seat) for seat in policies.tallies.predictors}
    return found | {Seat(name, "", ""): tests for name, tests in of_themselves(policies).items()}


def _spread(tests: Mapping[str, Test]) -> Spread:
    """Every two levels are compared on the same episodes, and the number of comparisons is allowed for."""
    sizes = {level: test.size for level, test in tests.items() if test.size}
    smallest = next(iter(tests.values())).smallest
    ranked = sorted(sizes, key=lambda level: -sizes[level].mean)
    gaps = {(high, low): nonzero(sizes[high] - sizes[low], smallest) for high, low in combinations(ranked, 2)}
    clearest = min(gaps, key=lambda pair: gaps[pair].p)
    test = replace(gaps[clearest], p=min(gaps[clearest].p * len(gaps), 1.0))
    if any(gap.estimate.high >= smallest for gap in gaps.values()):
        test = test.blocked(f"a difference of {smallest} is not ruled out, so it needs more episodes")
    return Spread(sizes, test, *clearest)
