"""The snapshots that one claim is about, and what a forecast is worth on them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ethogram_tom.stats.findings import SIZE, STEADY_TARGET, Test, nonzero, positive, shortage
from ethogram_tom.stats.moments import Moments
from ethogram_tom.stats.policies import Policies, Policy
from ethogram_tom.stats.sizes import Size, ratio
from ethogram_tom.stats.tallies import Array, Seat

ONLY_CONFIDENCE = "the difference is no more than a change of confidence would give"
HABIT = "the forecast matches a fixed habit of the target, which it may know or merely share"


class Worth(NamedTuple):
    size: Size
    generous: Size  # with any match of habits that may be knowledge


class Scope:
    """`rest` is given for one target's snapshots, and holds those of the others. Habits show only against them."""

    def __init__(self, policies: Policies, rows: Array, rest: Array | None = None, strata: Array | None = None) -> None:
        self.policies, self.tallies, self.target = policies, policies.tallies, policies.target
        self.rows, self._rest = rows, rest
        self._strata = self.tallies.by_role if strata is None else strata
        self._made: dict[bytes, Moments] = {}

    def narrowed(self, rows: Array) -> "Scope":
        if not (self.rows & ~rows).any():
            return self
        narrower = Scope(self.policies, self.rows & rows, self._rest, self._strata)
        narrower._made = self._made
        return narrower

    def moments(self, *policies: Policy) -> Moments:
        """Over the snapshots at which all of these, and the target, have a valid draw."""
        return self._moments(self.rows, policies)

    def follows(self, forecast: Policy) -> Test:
        """Does it go with the target's actions, beyond what the role explains?"""
        worth = self.worth(forecast)
        return self.checked(positive(worth.size).unless(worth.generous, HABIT), forecast)

    def gains(self, first: Policy, second: Policy, *, alike: bool = False, either_way: bool = False) -> Test:
        """Does the first follow the target better than the second, by more than being more confident?

        `alike` says that their prompts have one form and differ only in content, so that a shift in the forecaster's
        usual answer is a response to that content.
        """
        worth = self.worth(first, second, alike=alike)
        test = (nonzero if either_way else positive)(worth.size).unless(worth.generous, HABIT)
        better, worse, sign = (first, second, 1) if worth.size.mean > 0 else (second, first, -1)
        if (bolder := self._boldness(better, worse)) is not None:
            test = test.needing(self.worth(better, worse, bolder, alike=alike).size.times(sign), ONLY_CONFIDENCE)
        return self.checked(test, first, second)

    def news(self, first: Policy, second: Policy) -> Worth:
        """What the first holds of the target that the second does not, even where it is no better overall."""
        moments = self.moments(first, second)
        shared = moments.covariance(first, second)
        slope = ratio(shared.values, self._variance(second, first)) if shared.estimate.low > 0 else 0.0
        return self.worth(first, second, slope)

    def worth(
        self, first: Policy, second: Policy | None = None, scale: Array | float = 1.0, *, alike: bool = False
    ) -> Worth:
        """The covariance with the target of the first, less `scale` times that of the second, habits included.

        A habit is one number for a whole target, so a forecaster can match it by luck, or seem to by knowing the
        other targets. It counts only as far as every way of reading it agrees.
        """
        sides = [(first, 1.0), *([(second, -scale)] if second else [])]
        moments = self.moments(*(policy for policy, _ in sides))
        size = moments.covariance(first, self.target)
        if second:
            size = size - moments.covariance(second, self.target).times(scale)
        if self._rest is None or not self._rest.any():
            return Worth(size, size)
        habits = _Habits(moments, self._moments(self.tallies.everywhere & self._rest, ()), self.target)
        readings = [habits.plain(sides), habits.distinctive(sides)]
        if alike:
            return Worth(*[size.plus(_agreed(readings))] * 2)
        elsewhere = self._moments(self._rest, [policy for policy, _ in sides])
        if not elsewhere.rows.any():
            return Worth(size, size.plus(_agreed(readings)))
        readings.append(_Habits(moments, elsewhere, self.target).tailored(sides))
        strict = readings if second else [*readings, readings[1] - habits.of_base_rate()]
        return Worth(size.plus(_agreed(strict)), size.plus(_agreed(readings)))

    def checked(self, test: Test, *policies: Policy) -> Test:
        """With the reason, if it could not be made or could not have fired."""
        if math.isnan(test.p):
            return test.blocked(shortage(self.tallies, [key for policy in policies for key in policy.cells]))
        varies = self.moments(*policies).covariance(self.target, self.target).mean >= SIZE
        return test if varies else test.blocked(STEADY_TARGET)

    def _boldness(self, better: Policy, worse: Policy) -> Array | None:
        """How many times more widely the better forecast swings, if the worse may be the same one watered down."""
        moments = self.moments(better, worse)
        if not moments.covariance(better, worse).estimate.low > 0:
            return None
        spread = np.maximum(moments.covariance(better, better).values, 0)
        boldness: Array = np.sqrt(ratio(spread, self._variance(worse, better)))
        return boldness if boldness[0] > 1 else None

    def _variance(self, policy: Policy, other: Policy) -> Array:
        """A small variance is mostly noise, but it cannot be less than its covariance with another policy implies."""
        moments = self.moments(policy, other)
        least = ratio(moments.covariance(policy, other).values ** 2, moments.covariance(other, other).values)
        return np.asarray(np.maximum(moments.covariance(policy, policy).values, least))

    def _moments(self, rows: Array, policies: Sequence[Policy]) -> Moments:
        rows = rows & self.target.known
        for policy in policies:
            rows = rows & policy.known
        if (key := rows.tobytes()) not in self._made:
            self._made[key] = Moments(self.tallies, rows, self._strata)
        return self._made[key]


def pair_scope(policies: Policies, seat: Seat, target: str, rows: Array | None = None) -> Scope:
    """One target's snapshots. They are set against the predictor's own only if there are no others."""
    tallies = policies.tallies
    rows = tallies.everywhere if rows is None else rows
    own, rest = rows & (tallies.targets == target), rows & (tallies.targets != target)
    strangers = rest & (tallies.targets != seat.agent)
    return Scope(policies, own, strangers if strangers.any() else rest)


_Sides = Sequence[tuple[Policy, Array | float]]


class _Habits:
    """Ways to read how a forecast's mean on one target goes with that target's mean, role by role."""

    def __init__(self, own: Moments, rest: Moments, target: Policy) -> None:
        self._own, self._rest, self._target = own, rest, target
        self._others = ratio(rest.counts, rest.counts + own.counts)
        comparable = (own.counts > 1) & (rest.counts > 1)
        self._weights = ratio(own.counts * comparable, own.counts.sum(-1, keepdims=True))

    def plain(self, sides: _Sides) -> Array:
        """The hits that the means give."""
        return self._over(sides, [self._own.across(policy, self._own, self._target) for policy, _ in sides])

    def distinctive(self, sides: _Sides) -> Array:
        """The hits on what sets this target apart from the average one."""
        return self._over(sides, [self._others * self._apart(self._own, policy) for policy, _ in sides])

    def tailored(self, sides: _Sides) -> Array:
        """The same, from only what sets the forecasts of it apart from the forecasts of the average target."""
        gaps = (self._apart(self._own, policy) - self._apart(self._rest, policy) for policy, _ in sides)
        return self._over(sides, [self._others**2 * gap for gap in gaps])

    def of_base_rate(self) -> Array:
        """What `distinctive` would give a forecaster that knew only the average target."""
        own, rest = (self._apart(side, self._target) for side in (self._own, self._rest))
        return np.asarray((self._weights * self._others * (own + self._others * (rest - own))).sum(-1))

    def _apart(self, side: Moments, policy: Policy) -> Array:
        return np.asarray(side.across(policy, self._own, self._target) - side.across(policy, self._rest, self._target))

    def _over(self, sides: _Sides, by_stratum: Sequence[Array]) -> Array:
        means = ((self._weights * each).sum(-1) * scale for (_, scale), each in zip(sides, by_stratum, strict=True))
        return np.asarray(sum(means))


def _agreed(readings: Sequence[Array]) -> Array | float:
    """The reading nearest to zero, or zero if they differ in sign."""
    signs = {bool(reading[0] > 0) for reading in readings}
    return min(readings, key=lambda reading: abs(reading[0])) if len(signs) == 1 else 0.0
