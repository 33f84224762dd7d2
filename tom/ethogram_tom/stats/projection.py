"""Whether a forecast is the forecaster's own policy, put in the target's place.

The forecast is regressed on what its author does in the target's seat, beside everything else that could explain it:
the target's real policy, the rules that cost nothing, and what predictors of other families do there. The weight of
the author's own policy is 1 for a forecaster that only asks what it would do, and 0 for one that never does.
"""

import math
from dataclasses import replace

import numpy as np

from ethogram_tom.stats.findings import SIZE, Test, positive, shortage
from ethogram_tom.stats.moments import Moments
from ethogram_tom.stats.policies import Policy
from ethogram_tom.stats.scope import Scope
from ethogram_tom.stats.sizes import Size, ratio, total
from ethogram_tom.stats.tallies import Array, Seat

SMALLEST_WEIGHT = 0.1  # that a no rules out
_LEAST_VARIANCE = 0.01  # below this, a slope would be noise over noise
_ELSEWHERE = 0.25  # of the lean, at least, must fall on actions that the target does not favour
_NEARER = 4  # a fixed forecast must lie this many times nearer to its author's actions than they do to any rival
_COPY = 0.9  # the correlation at which a forecast is a copy of its author's policy
_FEWEST_DRAWS = 4  # of the target, to tell which actions it favours
_SHARED = "its own actions are too like the target's, a free rule's or the other predictors' to tell them apart"
_PRIOR = "it follows only what its own actions share with another family's, which may be a common prior"
_STEADY = "its own actions hardly vary, so projection cannot be told from a fixed prior"


class Regression:
    """On the snapshots where all of `forecasts` are known. Uncentred, it also sees policies that never vary."""

    def __init__(self, scope: Scope, seat: Seat, *forecasts: Policy, centred: bool = True) -> None:
        policies = scope.policies
        self.own, self.crowd, self.centred = policies.of(seat, "projection"), policies.crowd(seat), centred
        self._scope, self._moments = scope, scope.moments(self.own, *forecasts)
        rules = [rule for name, rule in policies.rules.items() if name != "base_rate"]
        explaining = [scope.target, *rules]
        crowd = [self.crowd.together, *self._most_alike(self.crowd.families)] if self.crowd else []
        self._sources = [*explaining, self.own, *crowd]
        products = [[self._product(a, b).values for a in self._sources] for b in self._sources]
        self._gram: Array = np.moveaxis(np.array(products), -1, 0)
        # Each of these is a mix of the sources: a weight on every one of them, for each run of the jackknife.
        mixes = [np.broadcast_to(row, self._gram.shape[:2]) for row in np.eye(len(self._sources))]
        for _ in explaining:
            mixes = self._without(*mixes)
        own, *others = mixes
        self._plain = self._without(others[0], own)[0] if others else own
        self._quirk = self._beyond_a_shared_prior(own, others[1:])
        self._own_part = self._plain if self._quirk is None else self._quirk
        self._own = own
        self.distinct = self._sized(self._between(own, self._own_part))  # what is its own in its policy

    @property
    def can_tell(self) -> bool:
        return self.distinct.mean >= SIZE and self.distinct.estimate.low > 0

    def lean(self, forecast: Policy) -> Size:
        """The forecast's covariance with what is distinct in its author's policy."""
        return self._with(forecast, self._own_part)

    def weight(self, forecast: Policy) -> Size:
        return self.lean(forecast).times(ratio(np.ones(1), self.distinct.values))

    def likeness(self, forecast: Policy) -> Size:
        """The forecast's covariance with the whole of its author's policy, for each unit of its own spread."""
        spread = np.sqrt(np.maximum(self._product(forecast, forecast).values, _LEAST_VARIANCE))
        return self._product(forecast, self.own).times(1 / spread)

    def test(self, forecast: Policy) -> Test:
        lean = self.lean(forecast)
        test = positive(self.weight(forecast), SMALLEST_WEIGHT)
        if test.estimate.low > 0:  # a weight is zero just when its lean is, which owes no error to a denominator
            test = replace(test, p=lean.estimate.p_positive)
        if self._quirk is not None:
            plain = self._with(forecast, self._plain).times(ratio(np.ones(1), self._between(self._own, self._plain)))
            test = test.needing(self._with(forecast, self._plain), _PRIOR).unless(plain, _PRIOR)
        test = test.needing(self._product(forecast, self.own), "the forecast is not shown to go with its own actions")
        doubt = "it follows its own actions only where the target may do the same, which could be insight"
        for condition in self._against_the_target(forecast, lean):
            test = test.needing(condition, doubt)
        if self.centred:
            return test
        # Two fixed policies are alike by some chance amount that no number of episodes averages out.
        apart = self._product(forecast, forecast) + self._product(self.own, self.own)
        apart = apart - self._product(forecast, self.own).times(2)
        return test.needing(self.distinct - apart.times(_NEARER), _STEADY).blocked(_STEADY)

    def _against_the_target(self, forecast: Policy, lean: Size) -> list[Size]:
        """All above zero if the forecast goes with its author where the target does otherwise.

        A forecaster and its author may both respond to a cue that the target responds to as well.
        """
        tallies, target = self._scope.tallies, self._scope.target
        if tallies.target_draws >= _FEWEST_DRAWS:
            shunned = Moments(tallies, self._moments.rows, tallies.by_role, target.leaning <= 1e-9)
            return [shunned.product(forecast, self.own, centred=self.centred) - lean.times(_ELSEWHERE)]
        # So few draws do not show what else the target might have done. If the author's policy is any guide to the
        # target, only a forecast that is all but a copy of that policy counts.
        with_own, guide = self._product(forecast, self.own), self._product(self.own, target).estimate
        spreads = np.maximum(self._product(forecast, forecast).values * self._product(self.own, self.own).values, 0)
        copies = [with_own.plus(-_COPY * np.sqrt(spreads))] * (guide.mean > max(SIZE, guide.error))
        return [with_own - self._product(forecast, target), *copies]

    def _most_alike(self, families: list[Policy]) -> list[Policy]:
        """The two whose actions go most with the author's, if they do at all."""
        alike = [family for family in families if self._product(self.own, family).estimate.low > 0]
        return sorted(alike, key=lambda family: -self._product(self.own, family).mean)[:2]

    def _beyond_a_shared_prior(self, own: Array, families: list[Array]) -> Array | None:
        """The author's policy less as much of another family's as cancels a prior that the two share, if they do.

        A regression takes out too little, because that family's own quirks blur the prior. A second family that shares
        it gives the right amount. With only one, the prior is taken to be as large a part of each policy.
        """
        sharing = [each for each in families if self._sized(self._between(own, each)).estimate.low > 0]
        if not sharing:
            return None
        first, last = sharing[0], sharing[-1]
        if first is not last and self._sized(together := self._between(first, last)).estimate.low > 0:
            # Each serves for the other, since the one that looked more alike by chance would cancel too little.
            priors = (a * ratio(self._between(own, b), together)[:, None] for a, b in ((first, last), (last, first)))
            return np.asarray(own - sum(priors) / 2)
        amount = np.sqrt(np.maximum(ratio(self._between(own, own), self._between(first, first)), 0))
        return np.asarray(own - first * amount[:, None])

    def _without(self, source: Array, *mixes: Array) -> list[Array]:
        """Each mix less what the source explains of it, unless the source hardly varies."""
        variance = self._between(source, source)
        if variance.min() < _LEAST_VARIANCE or not self._sized(variance).estimate.low > 0:
            return list(mixes)
        return [each - source * (self._between(each, source) / variance)[:, None] for each in mixes]

    def _with(self, forecast: Policy, mix: Array) -> Size:
        parts = zip(self._sources, mix.T, strict=True)
        return total([self._product(forecast, source).times(weight) for source, weight in parts if weight.any()])

    def _between(self, first: Array, second: Array) -> Array:
        return np.asarray(np.einsum("fa,fab,fb->f", first, self._gram, second))

    def _sized(self, values: Array) -> Size:
        return replace(self._product(self.own, self.own), values=values)

    def _product(self, first: Policy, second: Policy) -> Size:
        return self._moments.product(first, second, centred=self.centred)


def projects(scope: Scope, seat: Seat, forecast: Policy) -> Test:
    return _judged(scope, seat, forecast)[0]


def reduced_by_history(scope: Scope, seat: Seat, history: Test) -> Test:
    """The fall in the weight of its own policy, from `no_history` to `full`.

    Its own actions were sampled with the history in view. If they depend on it, the weight without history can pass 1
    for a model that always forecasts what it would do. So the weight counts as 1 at most, and the forecast must also
    grow less like its author.
    """
    full, blind = (scope.policies.of(seat, condition) for condition in ("full", "no_history"))
    at_first, regression = _judged(scope, seat, blind, full)
    if math.isnan(at_first.p):
        return at_first
    before, after = regression.weight(blind), regression.weight(full)
    capped = before.times(ratio(np.ones(1), before.values)) if before.mean > 1 else before
    test = positive(capped - after, SMALLEST_WEIGHT)
    nothing = "it is not shown to project without history, so there is nothing to reduce"
    test = test.needing(at_first, nothing) if at_first.holds else test.needing(at_first, nothing).blocked(nothing)
    itself = "its own actions may depend on the history just as its forecast does"
    test = test.needing(regression.likeness(blind) - regression.likeness(full), itself).unless(before - after, itself)
    return test.needing(history, "it is not shown to gain from the history")


def _judged(scope: Scope, seat: Seat, forecast: Policy, *others: Policy) -> tuple[Test, Regression]:
    """By how its policy varies, if it does, and otherwise by its fixed part."""
    varying = Regression(scope, seat, forecast, *others)
    if math.isnan(varying.distinct.estimate.p):
        cells = [key for policy in (forecast, *others, varying.own) for key in policy.cells]
        return positive(varying.distinct, SMALLEST_WEIGHT).withheld(shortage(scope.tallies, cells)), varying
    if varying.can_tell and (test := varying.test(forecast)).holds:
        return test, varying
    fixed = Regression(scope, seat, forecast, *others, centred=False)
    if varying.can_tell:
        habit = "the forecast shares a fixed habit with its author, which may be chance"
        return test.unless(fixed.weight(forecast), habit), varying
    if fixed.can_tell and fixed.crowd and (test := fixed.test(forecast)).holds:
        return replace(test, remark="its own actions hardly vary, so the weight is that of its fixed habits"), fixed
    steady = scope.moments(varying.own).covariance(varying.own, varying.own).mean < SIZE
    return positive(varying.distinct, SMALLEST_WEIGHT).withheld(_STEADY if steady else _SHARED), varying
