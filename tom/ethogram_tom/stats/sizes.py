"""A size is a number worked out from all the episodes, and again without each one in turn.

Sums, ratios and products of sizes are sizes, so one jackknife gives the interval of anything that is built from them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple, Protocol

import numpy as np

from ethogram_tom.stats.intervals import Estimate
from ethogram_tom.stats.tallies import Array, Key


class Part(Protocol):
    """A mean over snapshots, which can be opened."""

    @property
    def rows(self) -> Array: ...

    @property
    def cells(self) -> list[Key]: ...

    @property
    def shares(self) -> Array: ...

    @property
    def slack(self) -> tuple[float, float]: ...


class Term(NamedTuple):
    weight: float
    product: Part


@dataclass(frozen=True, eq=False)
class Size:
    values: Array  # from everything, and then without each fold
    episodes: int  # the fewest behind any of its parts
    snapshots: int  # likewise
    terms: tuple[Term, ...] = ()  # the products that it adds up, to first order

    @property
    def mean(self) -> float:
        return float(self.values[0])

    @cached_property
    def estimate(self) -> Estimate:
        """Snapshots that all agree do not prove that the next would, so no error is below half of one's weight."""
        if not self.episodes or math.isnan(self.mean):
            return Estimate()
        pulls = self.values[1:] - self.mean
        error = math.sqrt(float(pulls @ pulls) * (len(pulls) - 1) / len(pulls))
        return Estimate(self.mean, max(error, 0.5 / self.snapshots), self.episodes)

    def __add__(self, other: "Size") -> "Size":
        fewest = min(self.episodes, other.episodes), min(self.snapshots, other.snapshots)
        return Size(self.values + other.values, *fewest, self.terms + other.terms)

    def __sub__(self, other: "Size") -> "Size":
        return self + other.times(-1)

    def times(self, factor: Array | float) -> "Size":
        """`factor` is a constant, or has a value for each of the size's own."""
        whole = float(factor[0]) if isinstance(factor, np.ndarray) else factor
        terms = tuple(Term(weight * whole, product) for weight, product in self.terms)
        return Size(self.values * factor, self.episodes, self.snapshots, terms)

    def plus(self, values: Array | float) -> "Size":
        return replace(self, values=self.values + values)

    @property
    def cells(self) -> list[Key]:
        return list(dict.fromkeys(key for term in self.terms for key in term.product.cells))

    def parts(self) -> Array:
        """Each snapshot's part, scaled so that their mean is the size. It is NaN at those that play none."""
        rows = np.logical_or.reduce([term.product.rows for term in self.terms])
        count = max(int(rows.sum()), 1)
        parts = count * np.sum([term.weight * term.product.shares for term in self.terms], axis=0)
        return np.asarray(np.where(rows, parts + self.mean - parts.sum() / count, np.nan))

    @cached_property
    def reach(self) -> tuple[float, float]:
        """How far it could fall and rise, had the invalid draws named any actions."""
        fall = rise = 0.0
        for weight, product in self.terms:
            down, up = product.slack if weight > 0 else product.slack[::-1]
            fall, rise = fall + abs(weight) * down, rise + abs(weight) * up
        return fall, rise


def total(sizes: Sequence[Size]) -> Size:
    return reduce(add, sizes)


def average(sizes: Sequence[Size]) -> Size:
    return total(sizes).times(1 / len(sizes))


def ratio(above: Array, below: Array) -> Array:
    """Zero where there is nothing to divide by."""
    return np.asarray(above / np.where(np.abs(below) > 1e-9, below, np.inf))
