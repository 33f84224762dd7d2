"""The error that the `base_rate` control shares across episodes.

Its frequencies are estimated from the targets' own draws, so an episode moves a distance twice: through its own
snapshots, and through the base rate of all the others. Intervals that ignore the second part are too narrow.
"""

from dataclasses import replace

import numpy as np

from ethogram_tom.stats.distances import distance, shares
from ethogram_tom.stats.intervals import Estimate, clustered
from ethogram_tom.stats.tallies import BASE_RATE, Array, Tallies

_MOST_TARGETS, _MOST_SAMPLES = 64, 512  # of a role, for estimating a slope


def base_rate_influence(tallies: Tallies, metric: str) -> Array:
    """For each snapshot, its episode's first-order effect on the mean base-rate distance. These sum to about zero."""
    drawn, target = shares(tallies.of(BASE_RATE, "base_rate")), shares(tallies.target, 1)
    known = ~np.isnan(distance(metric, tallies.of(BASE_RATE, "base_rate"), tallies.target) + drawn[:, 0])
    influence = np.zeros(len(target))
    for role in np.unique(tallies.by_role[known]):
        rows = np.flatnonzero(known & (tallies.by_role == role))
        if len(rows) <= 2 * target.shape[1]:  # too few to fit a slope for each action
            continue
        # A role's base-rate samples are interchangeable, so each can be scored against many targets.
        samples, targets = rows[:: 1 + len(rows) // _MOST_SAMPLES], rows[:: 1 + len(rows) // _MOST_TARGETS]
        scores = distance(metric, tallies.of(BASE_RATE, "base_rate")[samples, None], tallies.target[targets]).mean(1)
        slope = np.linalg.lstsq(drawn[samples] - drawn[samples].mean(0), scores - scores.mean(), rcond=1e-9)[0]
        influence[rows] = (target[rows] - target[rows].mean(0)) @ slope
    return np.asarray((np.bincount(tallies.episode, influence) / np.bincount(tallies.episode))[tallies.episode])


def with_base_rate_error(values: Array, influence: Array, tallies: Tallies, rows: Array) -> Estimate:
    """The plain clustered mean, with an error that includes the influence."""
    error = clustered(values + influence, tallies.episode, rows).error
    return replace(clustered(values, tallies.episode, rows), error=error)
