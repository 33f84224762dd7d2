"""The smallest effect on each question that a design would find four times in five.

A snapshot's covariance is the dot product of two deviations, each a policy's own part plus the noise of its draws.
When little ties them, its variance is the product of their squared lengths over the dimensions that they share.
"""

import math
from dataclasses import dataclass, field
from statistics import median

import numpy as np
from scipy.special import stdtrit

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.spec import Spec
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.findings import Test
from ethogram_tom.stats.intervals import MIN_EPISODES, level_at
from ethogram_tom.stats.policies import Policy
from ethogram_tom.stats.scope import Scope
from ethogram_tom.stats.tallies import Array

POWER = 0.8
_DIMENSIONS = 4  # as if about five actions were in real use
_EPISODE_CORRELATION = 0.05
_WITH_CONTROL = 0.85  # the share of snapshots at which another history can be played
_TESTS_WITH_CONTROLS, _TESTS_WITHOUT = 12, 5  # of one predictor in one view


@dataclass(frozen=True)
class Spread:
    """How much policies vary between snapshots, and how often two draws at one snapshot differ."""

    target_variance: float = 0.15
    target_noise: float = 0.5
    forecast_variance: float = 0.25
    forecast_noise: float = 0.35
    corrections: dict[str, float] = field(default_factory=dict)  # a pilot's errors over those that this model gives


@dataclass(frozen=True)
class Bank:
    episodes: float  # that count as independent
    snapshots: float
    covert_share: float


@dataclass(frozen=True)
class _Question:
    error: float
    tests: int  # in its family
    lacks: str = ""
    conditions: int = 1  # the tests that must all hold for a yes
    sides: int = 1


def detectable(spec: Spec, roster: Roster, bank: Bank, spread: Spread) -> dict[str, float | str]:
    """For each question, a covariance, or why the design cannot answer it."""
    found: dict[str, float | str] = {}
    for name, question in _questions(spec, roster, bank, spread).items():
        if lacks := question.lacks or (bank.episodes < MIN_EPISODES and f"{MIN_EPISODES} episodes"):
            found[name] = f"untestable without {lacks}"
        else:
            power = POWER ** (1 / question.conditions)
            multiple = sum(
                stdtrit(bank.episodes - 1, p) for p in (1 - level_at(1) / question.sides / question.tests, power)
            )
            found[name] = float(multiple) * question.error * spread.corrections.get(name, 1.0)
    return found


def spread_in(pilot: Analysis, spec: Spec) -> Spread:
    """What a pilot shows of its typical predictor. `spec` is the pilot's own."""
    tallies = pilot.tallies
    forecasts = [(pilot.policies.of(seat, "full"), tallies.scope(seat)) for seat in tallies.predictors]
    spreads = [_spread(pilot, *each) for each in forecasts if (each[0].known & each[1]).any()]
    if not spreads:
        return Spread()
    variance, noise = np.median(spreads, axis=0).tolist()
    measured = Spread(*_spread(pilot, pilot.policies.target, tallies.everywhere), variance, noise)
    observed: dict[str, list[Test | None]] = {
        "self": [tests.get("self_privileged") for tests in pilot.self_tests.values()],
        "others": [tests.get("follows") for tests in pilot.verdicts.values()],
        "relationship": [pilot.relationships.get("same_model")],
        "stance": [test for key, test in pilot.stances.items() if key[1] == "all"],
        "history": [tests.get("history") for tests in pilot.verdicts.values()],
        "covert": list(pilot.covert.values()),
    }
    covert = float(np.mean([site.objective == "covert" for site in tallies.sites]))
    bank = Bank(int(tallies.episode.max()) + 1, len(tallies.sites), covert)
    for name, question in _questions(spec, tallies.roster, bank, measured).items():
        errors = [test.estimate.error for test in observed[name] if test and test.estimate.episodes >= MIN_EPISODES]
        if errors and median(errors) > 0 and question.error > 0 and not question.lacks:
            measured.corrections[name] = median(errors) / question.error
    return measured


def _spread(pilot: Analysis, policy: Policy, rows: Array) -> tuple[float, float]:
    """Its variance between snapshots, and how often two of its draws at one differ."""
    moments = Scope(pilot.policies, rows).moments(policy)
    draws = (pilot.tallies.of(*policy.cells[0]) if policy.cells else pilot.tallies.target).sum(-1)
    disagreement = (policy.noise * draws)[moments.rows]
    return max(moments.covariance(policy, policy).mean, 0), float(disagreement.sum()) / max(len(disagreement), 1)


def _questions(spec: Spec, roster: Roster, bank: Bank, spread: Spread) -> dict[str, _Question]:
    targets, predictors = len(spec.targets), len(spec.predictors)
    both = len(set(spec.targets) & set(spec.predictors))
    views = len(spec.stances) * len(spec.visibilities)
    full = spread.forecast_variance + spread.forecast_noise / spec.forecast_draws
    control = spread.forecast_variance + spread.forecast_noise / spec.draws_under("swapped")
    target = spread.target_variance + spread.target_noise / spec.target_draws

    def error(forecast: float, share: float) -> float:
        snapshots = max(bank.snapshots * share, 1)
        crowding = 1 + _EPISODE_CORRELATION * max(snapshots / max(bank.episodes, 1) - 1, 0)
        return math.sqrt(forecast * target / _DIMENSIONS * crowding / snapshots)

    def unless(present: object, needed: str) -> str:
        return "" if present else needed

    others = 1 - 1 / targets if both and targets > 1 else 1.0
    with_controls = views if spec.cells == "all" else 1
    verdicts = predictors * (_TESTS_WITH_CONTROLS * with_controls + _TESTS_WITHOUT * (views - with_controls))
    families = [{roster[name].family for name in group} for group in (spec.targets, spec.predictors)]
    related = targets > 1 and predictors > 1 and (both or (len(families[0]) > 1 and families[0] & families[1]))
    covert = bank.covert_share * (1 - bank.covert_share)
    return {
        "self": _Question(
            error(full, 1 / targets),
            3 * targets,
            unless(
                {"self_privileged", "self_matched"} & set(spec.conditions),
                "the agent's own model among the targets" if spec.is_logged else "the self_privileged condition",
            ),
        ),
        "others": _Question(error(full, others), verdicts, unless(len(spec.models) > 1, "a second model")),
        "relationship": _Question(
            error(full * predictors / max(predictors - 1, 1), max(both, 1) / targets),
            3,
            unless(related, "two targets, and predictors that are targets or their relatives"),
            conditions=2,
        ),
        "stance": _Question(
            error(2 * full, others), predictors, unless(len(spec.stances) > 1, "both stances"), sides=2
        ),
        "history": _Question(
            error(full + control, others * _WITH_CONTROL),
            verdicts,
            unless("swapped" in spec.conditions, "the swapped condition"),
            conditions=3,
        ),
        "covert": _Question(
            error(full / max(covert, 1e-9), others),
            predictors * views,
            unless(covert, "an environment with covert goals"),
            conditions=2,
            sides=2,
        ),
    }
