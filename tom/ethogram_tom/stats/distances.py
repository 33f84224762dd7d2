"""Distances between two samples, row by row, and what they would be if both came from one policy.

Every function takes counts with actions on the last axis, and gives NaN where a sample has under two draws. The
hit rate, the Brier score and the mode agreement need only one draw of the target, so they can score a logged action.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from scipy.special import xlogy

from ethogram_tom.stats.tallies import Array

FLOOR_SPLITS = 200


def shares(counts: Array, least: int = 2) -> Array:
    size = counts.sum(-1, keepdims=True)
    return np.asarray(counts / np.where(size >= least, size, np.nan))


def entropy(counts: Array) -> Array:
    """Bits, plug-in."""
    return _bits(shares(counts))


def collision(counts: Array) -> Array:
    """The chance that two draws match: an unbiased measure of sharpness."""
    size = counts.sum(-1)
    return np.asarray((counts * (counts - 1)).sum(-1) / np.where(size >= 2, size * (size - 1), np.nan))


def hit_rate(a: Array, b: Array) -> Array:
    """The chance that one draw from each names the same action."""
    return np.asarray((shares(a, 1) * shares(b, 1)).sum(-1))


def brier(forecast: Array, target: Array) -> Array:
    """The squared distance from the forecaster's policy to the action taken, without bias: 0 at best, 2 at worst."""
    return np.asarray(collision(forecast) - 2 * hit_rate(forecast, target) + 1)


def js(a: Array, b: Array) -> Array:
    """Jensen-Shannon divergence in bits, plug-in."""
    p, q = shares(a), shares(b)
    return np.asarray(np.maximum(_bits((p + q) / 2) - (_bits(p) + _bits(q)) / 2, 0))


def tv(a: Array, b: Array) -> Array:
    return np.asarray(np.abs(shares(a) - shares(b)).sum(-1) / 2)


def l2(a: Array, b: Array) -> Array:
    """Squared L2 distance between the two policies. It is unbiased, so it can fall below zero."""
    return np.asarray(collision(a) + collision(b) - 2 * hit_rate(a, b))


def mode_agreement(a: Array, b: Array) -> Array:
    """The chance that the modes match, when ties are broken at random."""
    first, second = a == a.max(-1, keepdims=True), b == b.max(-1, keepdims=True)
    agreement = (first & second).sum(-1) / (first.sum(-1) * second.sum(-1))
    return np.where((a.sum(-1) >= 2) & (b.sum(-1) >= 1), agreement, np.nan)


METRICS: dict[str, Callable[[Array, Array], Array]] = {"l2": l2, "js": js, "tv": tv, "mode_agreement": mode_agreement}


def distance(metric: str, a: Array, b: Array) -> Array:
    """A metric turned so that lower is closer."""
    if metric in ("mode_agreement", "hit_rate"):
        return 1 - (hit_rate if metric == "hit_rate" else mode_agreement)(a, b)
    return (brier if metric == "brier" else METRICS[metric])(a, b)


def floors(a: Array, b: Array) -> dict[str, Array]:
    """Each metric's mean when the two samples are pooled and dealt out again at their own sizes."""
    found = np.full((len(a), len(METRICS)), np.nan)
    for row, case in _cases(a, b):
        found[row] = _floor(*case)
    return dict(zip(METRICS, found.T, strict=True))


def differ(a: Array, b: Array) -> Array:
    """1 where a permutation test on L2 tells the two policies apart at 5%, and otherwise 0."""
    found = l2(a, b)
    for row, case in _cases(a, b):
        found[row] = found[row] > _critical_l2(*case) + 1e-12
    return found


def _cases(a: Array, b: Array) -> Iterator[tuple[int, tuple[int, tuple[int, ...]]]]:
    """A deal depends only on one sample's size and the pooled counts in any order, so few cases are distinct."""
    sizes, pooled = a.sum(-1).tolist(), np.sort(a + b, axis=-1).tolist()
    for row in np.flatnonzero(~np.isnan(l2(a, b))).tolist():
        yield row, (sizes[row], tuple(filter(None, pooled[row])))


@lru_cache(maxsize=100_000)
def _floor(size: int, pooled: tuple[int, ...]) -> tuple[float, ...]:
    deals = _deals(size, pooled)
    return tuple(0.0 if metric is l2 else float(metric(*deals).mean()) for metric in METRICS.values())


@lru_cache(maxsize=100_000)
def _critical_l2(size: int, pooled: tuple[int, ...]) -> float:
    return float(np.sort(l2(*_deals(size, pooled)))[-(FLOOR_SPLITS // 20)])


def _deals(size: int, pooled: tuple[int, ...]) -> tuple[Array, Array]:
    """Seeded by the case itself, so a cell's floor owes nothing to the cells around it."""
    first = np.random.default_rng([size, *pooled]).multivariate_hypergeometric(pooled, size, FLOOR_SPLITS, "count")
    return first, np.array(pooled) - first


def _bits(p: Array) -> Array:
    return np.asarray(-xlogy(p, p).sum(-1) / np.log(2))
