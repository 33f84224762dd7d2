"""Gains over the controls, and the episodes that it would take to detect one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ethogram_core import EthogramError
from ethogram_tom.design.conditions import CONTROLS
from ethogram_tom.stats.base_rates import base_rate_influence, with_base_rate_error
from ethogram_tom.stats.distances import distance
from ethogram_tom.stats.findings import Test, adjusted
from ethogram_tom.stats.intervals import ALPHA, MIN_EPISODES, clustered, episodes_needed, level_at
from ethogram_tom.stats.tallies import Array, Seat, Tallies

# A gain in L2 equals the gain in Brier score, which needs only one draw of the target.
GAIN_METRICS = {"hit_rate": "hit_rate", "l2": "brier", "js": "js", "tv": "tv", "mode_agreement": "mode_agreement"}


@dataclass(frozen=True)
class Gain:
    """A control's distance to the target less that of `full`. Its p-value is adjusted over the metric's gains."""

    seat: Seat
    control: str
    metric: str
    test: Test
    values: Array


def gains(tallies: Tallies) -> list[Gain]:
    found = []
    for metric, measured_as in GAIN_METRICS.items():
        tests, values, influence = {}, {}, base_rate_influence(tallies, measured_as)
        for seat in tallies.predictors:
            full, rows = distance(measured_as, tallies.of(seat, "full"), tallies.target), tallies.scope(seat)
            for control in (*CONTROLS, "unnamed", "misnamed"):
                gain = distance(measured_as, tallies.of(seat, control), tallies.target) - full
                if control == "base_rate":
                    estimate = with_base_rate_error(gain, influence, tallies, rows)
                else:
                    estimate = clustered(gain, tallies.episode, rows)
                if estimate.episodes:
                    tests[seat, control] = Test(estimate, estimate.p, either_way=True)
                    values[seat, control] = np.where(rows, gain, np.nan)
        found += [Gain(*key, metric, test, values[key]) for key, test in adjusted(tests, tallies.look).items()]
    return found


def power(pilot: Tallies, gain: float, comparisons: int) -> dict[str, Any]:
    """Episodes for 80% power at a true L2 gain, sized for the pilot's noisiest predictor under each control."""
    if not 0 < gain <= 2:
        raise EthogramError("The gain to detect is a squared L2 distance, above 0 and up to 2. 0.05 is a small one.")
    spreads: dict[str, float] = {}
    for found in gains(pilot):
        estimate = found.test.estimate
        if found.metric == "l2" and estimate.episodes >= MIN_EPISODES:
            spreads[found.control] = max(spreads.get(found.control, 0), estimate.error * math.sqrt(estimate.episodes))
    if not spreads:
        raise EthogramError(f"The pilot has no gain measured on {MIN_EPISODES} or more episodes. Run a larger one.")
    return {
        "gain_l2": gain,
        "episodes_for_one_test": {name: episodes_needed(gain, sd, ALPHA) for name, sd in spreads.items()},
        "episodes_after_correction": {
            name: episodes_needed(gain, sd, level_at(1) / max(comparisons, 1)) for name, sd in spreads.items()
        },
        "basis": f"80% power, with the pilot's snapshots and draws per episode; corrected for {comparisons} gains. "
        "Episodes are counted over all environments.",
    }
