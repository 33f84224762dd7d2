"""Inference with the episode as the unit, because snapshots of one episode are correlated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import nctdtr, stdtr, stdtrit

from ethogram_tom.stats.tallies import Array

ALPHA = 0.05
MIN_EPISODES = 5  # for an interval or a verdict: fewer often agree by chance, which would look like certainty


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. What the data cannot give is NaN."""

    mean: float = math.nan
    error: float = math.nan
    episodes: int = 0

    @property
    def margin(self) -> float:
        return self.margin_at(ALPHA / 2)

    def margin_at(self, level: float) -> float:
        """The distance to a bound that is wrong, on its own side, this often."""
        if self.episodes < MIN_EPISODES:
            return math.nan
        return float(stdtrit(self.episodes - 1, 1 - level)) * self.error

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        if self.episodes < MIN_EPISODES or math.isnan(self.error):
            return math.nan
        if self.error < 1e-12:  # every episode agrees, so only their signs can speak
            return 1.0 if abs(self.mean) < 1e-9 else 2.0 ** (1 - self.episodes)
        return 2 * float(stdtr(self.episodes - 1, -abs(self.mean / self.error)))

    @property
    def p_positive(self) -> float:
        """The two-sided p-value if the mean is above zero, and otherwise 1."""
        return self.p if self.mean > 0 or math.isnan(self.p) else 1.0

    def __format__(self, spec: str) -> str:
        if not self.episodes:
            return "n/a"
        mean, low, high = (format(round(value, 3) + 0.0, spec or ".3f") for value in (self.mean, self.low, self.high))
        return f"{mean} [{low}, {high}]" if self.episodes >= MIN_EPISODES else mean


def level_at(look: int) -> float:
    """The chance of error that one look at the data may spend. Over any number of looks, these add up to ALPHA."""
    return ALPHA / (look * (look + 1))


def clustered(values: Array, episode: Array, rows: Array | None = None) -> Estimate:
    """A t interval on episode means, over the chosen rows that have a value."""
    kept = ~np.isnan(values) if rows is None else rows & ~np.isnan(values)
    sizes = np.bincount(episode[kept])
    means = np.bincount(episode[kept], values[kept])[sizes > 0] / sizes[sizes > 0]
    count = len(means)
    if count < 2:
        return Estimate(float(means[0]), episodes=1) if count else Estimate()
    mean = float(means.sum()) / count
    return Estimate(mean, math.sqrt(float(((means - mean) ** 2).sum()) / (count - 1) / count), count)


def overall(values: Array, episode: Array, rows: Array | None = None) -> Estimate:
    """The mean over snapshots, where `clustered` weighs episodes alike. Its error is the jackknife's."""
    kept = ~np.isnan(values) if rows is None else rows & ~np.isnan(values)
    sizes = np.bincount(episode[kept])
    sums, sizes = np.bincount(episode[kept], values[kept])[sizes > 0], sizes[sizes > 0]
    if (count := len(sizes)) < 2:
        return Estimate(float(sums[0] / sizes[0]), episodes=1) if count else Estimate()
    mean, left_out = float(sums.sum() / sizes.sum()), (sums.sum() - sums) / (sizes.sum() - sizes)
    return Estimate(mean, math.sqrt(float(((left_out - mean) ** 2).sum()) * (count - 1) / count), count)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values. A NaN is a test that could not be made, and does not count."""
    order = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    adjusted, running = [math.nan] * len(p_values), 0.0
    for rank, (p, place) in enumerate(order):
        adjusted[place] = running = max(running, min(1.0, p * (len(order) - rank)))
    return adjusted


def episodes_needed(gain: float, spread: float, alpha: float, power: float = 0.8) -> int:
    """For a two-sided t test, where `spread` is the standard deviation of episode means."""

    def enough(count: int) -> bool:
        critical = stdtrit(count - 1, 1 - alpha / 2)
        missed = nctdtr(count - 1, gain / max(spread, 1e-9) * math.sqrt(count), critical)
        return not missed > 1 - power  # NaN, far out in the tail, is ample power

    low, high = MIN_EPISODES, 10**7
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle + 1, high)
    return low
