"""Before any spending: what a design costs, what it can detect, and the best one that a budget buys."""

import asyncio
import math
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any

from ethogram_core import Config, EthogramError, validated
from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.spec import MAX_DRAWS, Spec
from ethogram_tom.run import imports
from ethogram_tom.run.billing import Charge
from ethogram_tom.run.rehearsal import Rehearsed, cautious_moves, rehearse
from ethogram_tom.stats.detectable import Bank, Spread, detectable
from ethogram_tom.stats.findings import SIZE
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.store import Store

_PLANNED_SHARE = 0.85  # of a budget; the rest is for the estimate's error, so that the run ends before its cap
_MUCH_LONGER = 1.15
_SAMPLE_EPISODES, _FEWEST_AMPLE_EPISODES, _MOST_EPISODES = 12, 30, 10_000
_AMPLE = SIZE / 2  # a design that detects this on every question has no use for more money
# Under three draws, one invalid reply would leave a forecast unscored.
_SIZES = {
    "snapshots_per_episode": (2, 3, 4, 5, 6, 8),
    "target_draws": (4, 6, 8, 12, 16),
    "forecast_draws": (3, 4, 5, 7),
    "control_draws": (2, 3, 5),
}


@dataclass(frozen=True)
class _Plan:
    spec: Spec
    expected: Rehearsed
    longest: Rehearsed | None  # if episodes may well last longer than the stand-ins made them

    @property
    def dearest(self) -> Rehearsed:
        return max(filter(None, (self.expected, self.longest)), key=lambda each: each.total().cost)


class Planner:
    def __init__(self, store: Store, roster: Roster, config: Config, spread: Spread | None = None) -> None:
        """`spread` comes from a pilot. With none, typical values are assumed."""
        self._store, self._roster, self._config = store, roster, config
        self._spread, self._piloted = spread or Spread(), spread is not None

    def estimate(self, spec: Spec) -> dict[str, Any]:
        return self._described(self._plan(spec))

    def propose(self, wanted: Spec, budget: float) -> dict[str, Any]:
        """The sizes that detect the smallest effects, averaged over the questions. All else that was asked is kept."""
        if not 0 < budget < math.inf:
            raise EthogramError("The budget is a number of US dollars, above 0.")
        if wanted.bank:
            raise EthogramError("A bundle fixes the sizes. Leave the budget out, and set max_spend_usd as the cap.")
        fields = wanted.model_dump(mode="json", exclude_unset=True, exclude={"episodes", "max_spend_usd", *_SIZES})
        fields["preset"] = "lean"
        most = max(_SIZES["snapshots_per_episode"])
        sample = self._plan(_spec(fields, episodes=_SAMPLE_EPISODES, snapshots_per_episode=most)).dearest
        if not sample.snapshots:
            raise EthogramError("No episode reached a decision with two or more actions. Check the environment.")
        if not sum(each.cost for each in sample.first.values()):
            return {"spec": fields} | self.estimate(_spec(fields))  # nothing costs money
        onboarding = sum(tariff.onboarding_cost for tariff in sample.tariffs.values() if not tariff.is_measured)
        room = (budget - onboarding) * _PLANNED_SHARE
        sizes = self._best(_spec(fields), sample, room, onboarding)
        plan = self._plan(_spec(fields, **sizes))
        while (cost := plan.dearest.total().cost) > room and sizes["episodes"] > MIN_EPISODES:
            sizes["episodes"] = max(MIN_EPISODES, min(sizes["episodes"] - 1, int(sizes["episodes"] * room / cost)))
            plan = self._plan(_spec(fields, **sizes))
        cap = math.floor((budget - onboarding) * 100) / 100 or budget - onboarding
        budgeting = {"budget_usd": budget, "onboarding_usd": round(onboarding, 4)}
        return {"spec": fields | sizes | {"max_spend_usd": cap}} | budgeting | self._described(plan)

    def _best(self, lean: Spec, sample: Rehearsed, room: float, onboarding: float) -> dict[str, int]:
        per_episode = len(sample.snapshots) / sample.episodes
        step = len(lean.targets)  # whole Latin squares of targets and seats
        most = imports.available(self._store, lean, self._roster) if lean.imported else _MOST_EPISODES
        ranked, cheapest = [], math.inf
        choices = _SIZES | ({"target_draws": (1,)} if lean.is_logged else {})
        for values in product(*choices.values()):
            sizes = dict(zip(_SIZES, values, strict=True))
            if sizes["control_draws"] > sizes["forecast_draws"]:
                continue
            spec = lean.model_copy(update=sizes | {"episodes": 1})
            kept = min(1.0, spec.snapshots_per_episode / per_episode)
            cost = _cost(sample, spec, kept) / _SAMPLE_EPISODES
            cheapest = min(cheapest, cost)
            episodes = min(int(room / cost), _MOST_EPISODES, MAX_DRAWS // spec.planned_draws)
            episodes = min(episodes, most)
            if episodes < MIN_EPISODES:
                continue
            effects = self._effects(spec, _bank(sample, episodes / _SAMPLE_EPISODES, kept))
            excess = _AMPLE / max(max(effects), 1e-9)
            if excess > 1:
                episodes = max(math.ceil(episodes / excess**2), min(episodes, _FEWEST_AMPLE_EPISODES))
            if episodes >= 5 * step:
                episodes -= episodes % step
            # Any ample design beats any other, and among those the cheapest is best.
            ranked.append((excess <= 1, cost * episodes if excess > 1 else fmean(effects), [episodes, *values]))
        if not ranked:
            least = MIN_EPISODES * cheapest / _PLANNED_SHARE + onboarding
            raise EthogramError(
                f"That budget buys fewer than {MIN_EPISODES} episodes, which is too few for any verdict. These models "
                f"need at least ${math.ceil(least * 100) / 100:.2f}. Raise the budget, or drop a model or environment."
            )
        return dict(zip(("episodes", *_SIZES), min(ranked)[-1], strict=True))

    def _effects(self, spec: Spec, bank: Bank) -> list[float]:
        found = detectable(spec, self._roster, bank, self._spread).values()
        return [effect for effect in found if isinstance(effect, float)] or [1 + 1 / bank.snapshots]

    def _plan(self, spec: Spec) -> _Plan:
        async def both() -> _Plan:
            expected = await rehearse(self._store, spec, self._roster, self._config)
            moves = expected.first["rollout"].calls * expected.scale
            unsure = expected.tariffs and expected.stand_ins and not expected.seen_play
            if not unsure or await cautious_moves(spec, self._roster) < _MUCH_LONGER * moves:
                return _Plan(spec, expected, None)
            return _Plan(spec, expected, await rehearse(self._store, spec, self._roster, self._config, cautious=True))

        return asyncio.run(both())

    def _described(self, plan: _Plan) -> dict[str, Any]:
        found, total = plan.expected, plan.expected.total()
        models = {name: _row(found, name) for name, member in self._roster.items() if not member.logged}
        otherwise = {
            "cost_usd_without_cache": total.without_cache,
            "cost_usd_with_batch": total.batched,
            "cost_usd_if_episodes_run_long": plan.dearest.total().cost,
        }
        effects = detectable(plan.spec, self._roster, _bank(found, found.scale), self._spread)
        return {
            "snapshots": round(len(found.snapshots) * found.scale),
            "calls": sum(row["calls"] for row in models.values()),
            "reused_draws": found.reused,
            "cost_usd": round(total.cost, 4),
            **{name: round(cost, 4) for name, cost in otherwise.items() if not math.isclose(cost, total.cost)},
            "models": models,
            "basis": _basis(plan),
            "detects": {name: each if isinstance(each, str) else round(each, 3) for name, each in effects.items()},
            "detects_basis": "For each of the six questions, the smallest covariance that is found four times in five. "
            f"0.10 is ten more hits in a hundred; under {SIZE} counts as no effect. It assumes "
            + (
                "the pilot's typical predictor."
                if self._piloted
                else "typical variation; pass a `pilot` to measure it."
            ),
        }


def _spec(fields: dict[str, Any], **sizes: int) -> Spec:
    return validated(Spec, fields | sizes, "the proposed spec")


def _cost(sample: Rehearsed, spec: Spec, kept: float) -> float:
    """The sample's episodes at other sizes, with a share of their snapshots kept."""
    cost = 0.0
    for condition, first in sample.first.items():
        known = {"rollout": 1, "target": spec.target_draws, "watch": spec.forecast_draws}
        draws = known.get(condition) or spec.draws_under(condition)
        share = 1.0 if condition in ("rollout", "watch") else kept
        cost += (first.cost + (draws - 1) * sample.later[condition].cost) * share
    return cost * sample.scale


def _bank(found: Rehearsed, scale: float, kept: float = 1.0) -> Bank:
    snapshots = found.snapshots
    covert = sum(at.turn.seat in at.world.scene.covert for at in snapshots) / max(len(snapshots), 1)
    return Bank(len({at.cluster for at in snapshots}) * scale, len(snapshots) * scale * kept, covert)


def _row(found: Rehearsed, name: str) -> dict[str, float]:
    total = found.total(name)
    row: dict[str, float] = {
        kind: round(found.needed.get((name, kind), Charge()).calls * found.scale) for kind in ("rollout", "target")
    }
    row |= {"forecast": round(total.calls) - sum(row.values()), "calls": round(total.calls)}
    row |= {"cost_usd": round(total.cost, 4), "cost_usd_if_replies_fill_limit": round(total.at_limit, 4)}
    return row | ({"input_tokens": round(total.input_tokens)} if name in found.tariffs else {})


def _basis(plan: _Plan) -> str:
    found, said = plan.expected, []
    if found.stand_ins:
        like = "as the stored ones went" if found.seen_play else "at random"
        said.append(f"Episodes not yet played are rehearsed {like}.")
    if plan.dearest is not found:
        said.append("Careful players would make them last longer. A `smoke` run shows which, and its draws are reused.")
    if guessed := [name for name, tariff in found.tariffs.items() if not tariff.is_measured]:
        said.append(
            f"Reply lengths and caching are guessed for {', '.join(guessed)}, and a model that thinks can cost several "
            "times more. Onboarding measures them, so plan again afterwards."
        )
    if plan.spec.batch and found.total().without_cache > found.total().cost:
        said.append("In a batch, the provider does not promise to hit the prompt cache.")
    if found.scale > 1:
        said.append(f"Scaled from {round(plan.spec.episodes / found.scale)} episodes, with no stored draw counted.")
    return " ".join(said) or "Every snapshot is known, so the calls are counted exactly."
