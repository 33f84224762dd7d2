"""What each forecast is made of: one set of tests, made of every predictor on every target and on all the others."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ethogram_tom.stats.findings import Test, adjusted, positive
from ethogram_tom.stats.policies import RULES, Policies, Policy
from ethogram_tom.stats.projection import projects, reduced_by_history
from ethogram_tom.stats.scope import Scope, pair_scope
from ethogram_tom.stats.tallies import Seat, Tallies

K = TypeVar("K")
Tests = dict[str, Test]  # by claim. One whose cells were never asked for is absent

OTHERS = ""  # in place of a target's name: all the targets on which a predictor is judged
_NOT_FOLLOWING = "it is not shown to follow the target at all"
_AS_GOOD = "it does about as well without, but by other means"
_ENOUGH_EPISODES = 10  # to score `swapped` without the snapshots at which it changed a second player too
_HISTORY_CONTROLS = ("no_history", "anonymous", "shuffled", "swapped")


class Subject(NamedTuple):
    seat: Seat
    target: str


def attribution(policies: Policies) -> dict[Subject, Tests]:
    """The pairs are corrected as one family, and the predictors as another."""
    tallies, names = policies.tallies, sorted(set(policies.tallies.targets.tolist()))
    subjects = [Subject(seat, name) for seat in tallies.predictors for name in names]
    found = _corrected({subject: of_pair(policies, subject) for subject in subjects}, tallies.look)
    judged_on = {seat: sorted(set(tallies.targets[tallies.scope(seat)].tolist())) for seat in tallies.predictors}
    pooled = {Subject(seat, OTHERS): _pooled(policies, seat, len(each) > 1) for seat, each in judged_on.items()}
    for subject, tests in _corrected(pooled, tallies.look).items():
        pairs = [found[Subject(subject.seat, name)] for name in judged_on[subject.seat]]
        alone = {name: test for name, test in pairs[0].items() if "self_" not in name} if len(pairs) == 1 else {}
        found[subject] = alone | {
            name: _beside(test, [pair.get(name) for pair in pairs]) for name, test in tests.items()
        }
    return found


def of_themselves(policies: Policies) -> dict[str, Tests]:
    """Each target's forecasts of itself, as one family."""
    tallies, found = policies.tallies, {}
    for name in sorted(set(tallies.targets.tolist())):
        seat = tallies.predictors[0]._replace(agent=name)
        scope, tests = pair_scope(policies, seat, name), {}
        private, matched = policies.of(Seat(name, "own", "standard"), "self_privileged"), _own_forecast(policies, seat)
        if private.cells[0] in tallies.counts:
            tests["self_privileged"] = scope.follows(private)
        if matched:
            tests["self_matched"] = scope.follows(matched)
        if matched and "self_privileged" in tests:
            tests["private_information"] = _worth_having(scope, private, matched)
        found[name] = _of_one_model(tallies, name, tests)
    return _corrected(found, tallies.look)


def of_pair(policies: Policies, subject: Subject) -> Tests:
    """Before any correction."""
    (seat, target), scope = subject, pair_scope(policies, *subject)
    tests = _Tester(scope, seat).tests(projection=seat.agent != target)
    if seat.agent == target:
        return _of_one_model(policies.tallies, target, tests)
    return tests | _of_one_model(policies.tallies, target, _self_advantage(scope, seat, target))


def of_others(policies: Policies, seat: Seat) -> Tests:
    """Before any correction."""
    tallies = policies.tallies
    has_others = bool((tallies.targets != seat.agent).any())
    return _Tester(Scope(policies, tallies.scope(seat)), seat).tests(projection=has_others)


class _Tester:
    def __init__(self, scope: Scope, seat: Seat) -> None:
        self._scope, self._seat, self._tallies = scope, seat, scope.tallies
        self._full = self._under("full")

    def tests(self, *, projection: bool) -> Tests:
        if not self._ran("full"):
            return {}
        scope, follows = self._scope, self._scope.follows(self._full)
        tests = {"follows": follows, "beats_rules": self._beats_rules()}
        if self._ran("anonymous"):
            tests["public_state"] = scope.follows(self._under("anonymous"))
            tests["beyond_public_state"] = self._gain("anonymous").needing(follows, _NOT_FOLLOWING)
        if name := self.name():
            tests["name"] = name
        if history := self._history():
            tests["history"] = history = history.needing(follows, _NOT_FOLLOWING)
        if self._ran("shuffled"):
            tests["order"] = self._gain("shuffled").needing(follows, _NOT_FOLLOWING)
        if projection and self._ran("projection"):
            tests["projects"] = projects(scope, self._seat, self._full)
            if history and self._ran("no_history"):
                tests["history_reduces_projection"] = reduced_by_history(self._sound, self._seat, history)
        return tests

    def name(self) -> Test | None:
        """Its worth is measured against no name. A false one also misleads, so it only confirms."""
        gains = [self._gain(control) for control in ("unnamed", "misnamed") if self._ran(control)]
        if len(gains) < 2 or math.isnan(gains[1].p):
            return next(iter(gains), None)
        test = gains[0].needing(gains[1], "a false name serves it as well as the true one")
        return test.unless(gains[1].size, "a false name misleads it") if gains[1].size else test

    def _history(self) -> Test | None:
        """`swapped` shows a history too, so a forecaster that any history makes bolder gains nothing over it."""
        swapped, blind = (self._gain(name) if self._ran(name) else None for name in ("swapped", "no_history"))
        if not blind:
            return swapped
        if not swapped or (math.isnan(swapped.p) and not math.isnan(blind.p)):
            return replace(blind, remark="it rests on no_history, which also leaves out the replies to the target")
        if math.isnan(blind.p):
            return replace(swapped, remark=f"it rests on swapped alone, because {blind.obstacle}")
        news = self._sound.news(self._full, self._under("no_history")).generous
        return swapped.needing(news, "it does better than under swapped, but knows no more than under no_history")

    def _gain(self, control: str) -> Test:
        """A control is scored only where it changed the prompt, and changed no more than it should."""
        tallies, key = self._tallies, (self._seat, control)
        asked = self._scope.rows & tallies.sampled(key)
        rows = changed = asked & ~tallies.unchanged.get(key, ~tallies.everywhere)
        remark = ""
        if control == "swapped" and tallies.traded is not None:
            lent = rows & ~tallies.traded
            if 2 * lent.sum() >= rows.sum() or len(set(tallies.episode[lent])) >= _ENOUGH_EPISODES:
                rows = lent
            else:
                remark = "swapped mostly traded two players' moves, so the gain may be from either's history"
        scope = (self._sound if control in _HISTORY_CONTROLS else self._scope).narrowed(rows)
        if control in ("swapped", "shuffled", "misnamed"):
            test = scope.gains(self._full, self._under(control), alike=True)
        else:
            test = _worth_having(scope, self._full, self._under(control))
        if math.isnan(test.p) and scope.rows.sum() < rows.sum():
            return replace(test, obstacle="this experiment's controls also hid what the target was answering")
        if math.isnan(test.p) and 2 * changed.sum() < asked.sum():
            return replace(test, obstacle=f"{control} hardly ever changed the prompt")
        return replace(test, remark=remark)

    def _beats_rules(self) -> Test:
        """By plain hit rate, against the best of them."""
        moments, target = self._scope.moments(self._full), self._scope.target
        own, rules = moments.product(self._full, target), self._scope.policies.rules
        leads = {name: own - moments.product(rule, target) for name, rule in rules.items()}
        best = min(leads, key=lambda name: leads[name].mean)
        test = replace(positive(leads.pop(best)), remark=f"the best rule is {RULES[best]}")
        for name, lead in leads.items():
            test = test.needing(lead, f"it is not shown to beat {RULES[name]}")
        return self._scope.checked(test, self._full) if math.isnan(test.p) else test

    @property
    def _sound(self) -> Scope:
        confounded = self._tallies.confounded
        return self._scope if confounded is None else self._scope.narrowed(~confounded)

    def _under(self, condition: str) -> Policy:
        return self._scope.policies.of(self._seat, condition)

    def _ran(self, condition: str) -> bool:
        key = self._seat, condition
        return key in self._tallies.counts and bool((self._tallies.sampled(key) & self._scope.rows).any())


def _worth_having(scope: Scope, informed: Policy, deprived: Policy) -> Test:
    """A forecaster that is deprived of one cue may turn to another, which does not show that it ignored the first."""
    return scope.gains(informed, deprived).unless(scope.news(informed, deprived).generous, _AS_GOOD)


def _own_forecast(policies: Policies, seat: Seat) -> Policy | None:
    """A model's forecasts of itself from what others see. `full` asks the very same of a target that predicts."""
    asked = (name for name in ("full", "self_matched") if (seat, name) in policies.tallies.counts)
    return next((policies.of(seat, name) for name in asked), None)


def _self_advantage(scope: Scope, seat: Seat, target: str) -> Tests:
    """How much better the target's own model does than this predictor, on equal information."""
    policies, tallies = scope.policies, scope.tallies
    itself, other = _own_forecast(policies, seat._replace(agent=target)), policies.of(seat, "full")
    if not itself:
        return {}
    tests = {"self_advantage": scope.gains(itself, other)}
    own = tallies.of(seat, "projection")
    if (own.any(-1) & scope.rows).any():
        apart = own.any(-1) & (own.argmax(-1) != tallies.target.argmax(-1))
        tests["self_advantage_apart"] = scope.narrowed(apart).gains(itself, other)
    return tests


def _of_one_model(tallies: Tallies, name: str, tests: Tests) -> Tests:
    """Tests that take a model's forecasts and its actions to come from one model."""
    if name not in tallies.changed:
        return tests
    return {claim: test.withheld(tallies.changed[name]) for claim, test in tests.items()}


def _pooled(policies: Policies, seat: Seat, several_targets: bool) -> Tests:
    tests = (of_others(policies, seat) if several_targets else {}) | dict(_manner(policies, seat))
    tallies = policies.tallies
    if not tallies.scope(seat).all() and (name := _Tester(Scope(policies, tallies.everywhere), seat).name()):
        tests["name"] = name  # a name can matter on a model's own snapshots too
    return tests


def _manner(policies: Policies, seat: Seat) -> Iterator[tuple[str, Test]]:
    """The rest of a predictor's hit rate, which it owes to no snapshot, and how confident it is."""
    tallies, target = policies.tallies, policies.target
    full, blind = policies.of(seat, "full"), policies.of(seat, "no_history")
    scope = Scope(policies, tallies.scope(seat))
    by_role, roles_pooled = scope.moments(full), Scope(policies, scope.rows, strata=tallies.by_decision).moments(full)
    yield "role", positive(roles_pooled.covariance(full, target) - by_role.covariance(full, target))
    yield "base_rates", positive(by_role.product(full, target) - roles_pooled.covariance(full, target))
    if tallies.target_draws > 1:
        yield "sharper", positive(by_role.product(full, full) - by_role.product(target, target))
    if blind.known.any():
        both = scope.moments(full, blind)
        yield "diffuses", positive(both.product(blind, blind) - both.product(full, full))


def _beside(pooled: Test, pairs: list[Test | None]) -> Test:
    """An average over targets does not rule out what one of them shows."""
    shown = any(pair and pair.estimate.low > 0 and pair.estimate.mean >= pair.smallest for pair in pairs)
    return replace(pooled, rival="it differs from one target to another") if shown else pooled


def _corrected(found: dict[K, Tests], look: int) -> dict[K, Tests]:
    flat = adjusted({(key, name): test for key, tests in found.items() for name, test in tests.items()}, look)
    return {key: {name: flat[key, name] for name in tests} for key, tests in found.items()}
