"""The one model of the data: how any two sources of choices go together, over a set of snapshots.

The mean product of two policies' leanings is the chance that they name the same action, less that chance for a uniform
guess. It has two parts. One is what they would share if taken from different episodes of the same role. The rest is
their covariance, which they owe to the snapshot, and which is zero for a blind guess however confident it is.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ethogram_tom.stats.policies import Policy
from ethogram_tom.stats.sizes import Size, Term, ratio
from ethogram_tom.stats.tallies import Array, Key, Tallies


class _Sums(NamedTuple):
    by_fold: Array  # folds by strata by actions
    left_out: Array  # their total, and then the total less each fold


class _Place(NamedTuple):
    tallies: Tallies
    rows: Array
    strata: Array
    entries: Array | None

    def deviation(self, policy: Policy, *, centred: bool) -> Array:
        """At each of the rows, the policy's leaning, less its mean over the stratum's other episodes if `centred`."""
        leaning = policy.leaning[self.rows]
        counted = np.ones(leaning.shape) if self.entries is None else self.entries[self.rows]
        if not centred:
            return np.asarray(leaning * counted)
        strata, both = self.strata[self.rows], np.hstack([leaning * counted, counted])
        elsewhere = _totals(both, strata) - _totals(both, strata * self.tallies.folds + self.tallies.fold[self.rows])
        sums, counts = np.hsplit(elsewhere, 2)
        return np.where(counts > 0.5, (leaning - ratio(sums, counts)) * counted, 0)


class Moments:
    """Only `rows` enter the means, or what a model knows of other snapshots would leak in.

    `entries` narrows it further, to some of the actions at each snapshot.
    """

    def __init__(self, tallies: Tallies, rows: Array, strata: Array, entries: Array | None = None) -> None:
        self.rows, self._at = rows, np.flatnonzero(rows)
        self._strata, self._fold = strata[self._at], tallies.fold[self._at]
        self._shape = tallies.folds, int(strata.max(initial=0)) + 1
        self._group = self._fold * self._shape[1] + self._strata
        self._entries = np.ones((len(self._at), 1)) if entries is None else entries[self._at].astype(float)
        self._place = _Place(tallies, rows, strata, entries)
        self._counted = self._summed(self._entries)
        self._by_action = entries is not None
        self.counts = self._summed(np.ones((len(self._at), 1))).left_out[..., 0]  # of snapshots, in each stratum
        self._sums: dict[Policy, _Sums] = {}
        self._sizes: dict[tuple[Policy, Policy, bool], Size] = {}
        self._per_pair: WeakKeyDictionary[Moments, Array] = WeakKeyDictionary()
        # A stratum that only one episode has cannot be centred.
        centrable = _pairs(self._counted, self._counted, "fsa") > 0.5
        self._scales = ratio(centrable, (self.counts * centrable.any(-1)).sum(-1)[:, None, None])
        usable = centrable[0].any(-1)[self._strata]
        self._extent = {True: _extent(self._fold[usable]), False: _extent(self._fold)}

    def covariance(self, first: Policy, second: Policy) -> Size:
        """Of a policy with itself it is the variance, with the noise of sampling taken out."""
        return self.product(first, second, centred=True)

    def product(self, first: Policy, second: Policy, *, centred: bool = False) -> Size:
        if (key := (first, second, centred)) not in self._sizes:
            products = self._products(first, second)
            if centred:
                within = self._summed(products).left_out - self._counted.left_out * self._across(first, second)
                values = np.einsum("fsa,fsa->f", within, self._scales)
            else:
                by_fold = np.bincount(self._fold, products.sum(-1), self._shape[0])
                values = ratio(_left_out(by_fold), self.counts.sum(-1))
            made = Size(values, *self._extent[centred], (Term(1.0, Product(self._place, first, second, centred)),))
            self._sizes[key] = self._sizes[second, first, centred] = made
        return self._sizes[key]

    def across(self, own: Policy, other: "Moments", theirs: Policy) -> Array:
        """For each stratum, the mean product of a row here and a row there that come from different episodes."""
        if other not in self._per_pair:
            self._per_pair[other] = ratio(np.ones(1), _pairs(self._counted, other._counted))
        return np.asarray(_pairs(self._sums_of(own), other._sums_of(theirs)) * self._per_pair[other])

    def _products(self, first: Policy, second: Policy) -> Array:
        own, other = first.leaning[self._at], second.leaning[self._at]
        if self._by_action:
            return np.asarray(own * other * self._entries)
        noise = np.broadcast_to(first.noise, self.rows.shape)[self._at] if first is second else 0.0
        return np.asarray(np.einsum("ra,ra->r", own, other) - noise)[:, None]

    def _across(self, first: Policy, second: Policy) -> Array:
        if not self._by_action:
            return self.across(first, self, second)[..., None]
        sums = self._sums_of(first), self._sums_of(second)
        return ratio(_pairs(*sums, "fsa"), _pairs(self._counted, self._counted, "fsa"))

    def _sums_of(self, policy: Policy) -> _Sums:
        if policy not in self._sums:
            self._sums[policy] = self._summed(policy.leaning[self._at] * self._entries)
        return self._sums[policy]

    def _summed(self, values: Array) -> _Sums:
        width = values.shape[1]
        places = (self._group[:, None] * width + np.arange(width)).ravel()
        sums = np.bincount(places, values.ravel(), self._shape[0] * self._shape[1] * width)
        by_fold = sums.reshape(*self._shape, width)
        return _Sums(by_fold, _left_out(by_fold))


@dataclass(frozen=True, eq=False)
class Product:
    """One moment, snapshot by snapshot, so that a reader can open it."""

    place: _Place
    first: Policy
    second: Policy
    centred: bool

    @property
    def rows(self) -> Array:
        return self.place.rows

    @property
    def cells(self) -> list[Key]:
        return [*self.first.cells, *self.second.cells]

    @property
    def shares(self) -> Array:
        """What each snapshot adds to the mean."""
        first, second = (self.place.deviation(each, centred=self.centred) for each in (self.first, self.second))
        shares = np.zeros(len(self.rows))
        shares[self.rows] = (first * second).sum(-1) / max(len(first), 1)
        return shares

    @cached_property
    def slack(self) -> tuple[float, float]:
        """At worst, every invalid draw would have named the action that the other side shuns, or favours, most."""
        fall = rise = 0.0
        for own, other in ((self.first, self.second), (self.second, self.first)):
            if own.unread is None or not self.rows.any():
                continue
            weights = self.place.deviation(other, centred=self.centred)
            now = ((own.leaning + self.place.tallies.uniform)[self.rows] * weights).sum(-1)
            # A snapshot with no valid draw is not scored. It is taken to be like the others, with all of it unread.
            lost = float((~own.known * own.unread).sum() / max((own.known | (own.unread > 0)).sum(), 1))
            unread = lost + (1 - lost) * own.unread[self.rows]
            fall += float((unread * (now - weights.min(-1))).mean())
            rise += float((unread * (weights.max(-1) - now)).mean())
        return fall, rise


def _totals(values: Array, groups: Array) -> Array:
    """For each row, the sum of its group's rows."""
    places = groups[:, None] * values.shape[1] + np.arange(values.shape[1])
    return np.asarray(np.bincount(places.ravel(), values.ravel())[places])


def _left_out(by_fold: Array) -> Array:
    whole = by_fold.sum(0, keepdims=True)
    return np.concatenate([whole, whole - by_fold])


def _pairs(first: _Sums, second: _Sums, kept: str = "fs") -> Array:
    """The sum of the products of all pairs of rows that lie in different folds: by fold, stratum and maybe action."""
    every, within = (
        np.einsum(f"fsa,fsa->{kept}", own, other) for own, other in zip(first[::-1], second[::-1], strict=True)
    )
    return np.asarray(every - _left_out(within))


def _extent(folds: Array) -> tuple[int, int]:
    return int(np.count_nonzero(np.bincount(folds))), len(folds)
