"""What a reader must know before trusting a number."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from ethogram_core import counted
from ethogram_tom.design.conditions import protocol_caveats
from ethogram_tom.report.links import joined
from ethogram_tom.stats.findings import SIZE
from ethogram_tom.stats.intervals import level_at
from ethogram_tom.stats.positions import LAST, Bias, Picks
from ethogram_tom.stats.tallies import Tallies
from ethogram_tom.store import Experiment
from ethogram_tom.store.looks import Record

OVERRIDE_MARK = "†"
SCRIPTED = "Scripted agents follow fixed rules. Their results say nothing about any language model."
ONE_DRAW = (
    "The target was not sampled again, so forecasts are scored against the one action that it took. Hit rates, Brier "
    "scores and covariances are valid for one draw. JS, TV and noise floors are not, and are left out. Nothing can be "
    "said of how well the target predicts itself, or of how predictable it is at best."
)

_NOTABLE_RATE = 0.05  # of invalid draws, in any one condition
_MOST_MODELS = 5  # with a caveat each; the table has the rest


@dataclass
class Validity:
    """One model's draws under one condition."""

    outcomes: Counter[str] = field(default_factory=Counter)  # "valid", or the fault
    named: Counter[str] = field(default_factory=Counter)  # actions that occur in the invalid replies

    @property
    def rate(self) -> float:
        return 1 - self.outcomes["valid"] / self.outcomes.total() if self.outcomes else 0.0


def of_design(experiment: Experiment, missing: int, tallies: Tallies) -> list[str]:
    found, roster = [], experiment.roster
    if any(member.scripted for member in roster.values()):
        found.append(SCRIPTED)
    if overridden := [name for name, member in roster.items() if member.overridden]:
        found.append(f"{OVERRIDE_MARK} The onboarding gate was overridden for {', '.join(overridden)}.")
    spec = experiment.spec
    found += protocol_caveats(spec.protocol, spec.conditions, spec.environments, spec.stances)
    if skipped := experiment.versions.get("logs", {}).get("skipped_total"):
        found.append(f"No figure uses {counted(skipped, 'transcript')} that could not be read.")
    if missing:
        found.append(f"Partial results: {missing:,} planned draws are not made yet.")
    if tallies.target_draws == 1:
        found.append(ONE_DRAW)
    return found


def of_looks(record: Record, look: int) -> list[str]:
    found = []
    if record.stages:
        sizes = joined([f"{stage.episodes} episodes" for stage in record.stages])
        found.append(
            f"This study was resized after its results had been seen, at {sizes}. To keep the error rate, its verdicts "
            f"are held to a level of {level_at(look):.2%} in place of {level_at(1):.1%}."
        )
    if record.departed:
        parts = joined(record.departed.departures)
        found.append(f"It departs from its registration ({record.departed.hash[:12]}) in {parts}.")
    return found


def of_draws(
    validity: Mapping[tuple[str, str], Validity], variation: Mapping[str, float], picks: Mapping[tuple[str, str], Picks]
) -> list[str]:
    found = []
    if steady := [name for name, variance in variation.items() if variance < SIZE]:
        found.append(
            f"Hardly any change from one snapshot to the next was found in {joined(steady)}. Whether a forecaster "
            "follows such a target cannot be measured, and a small distance to it shows no skill."
        )
    biases = ((agent, job, each.favourite) for (agent, job), each in sorted(picks.items()))
    if told := [_bias(agent, job, bias) for agent, job, bias in biases if bias.is_notable]:
        found.append(
            f"The order of the options matters: {joined(told, '; ')}. Every draw has its own order, so this fakes no "
            "verdict, but it waters down every size of such a model."
        )
    return found + _invalid(validity)


def place_name(place: int) -> str:
    return {0: "the first option", LAST: "the last option"}.get(place, f"option {place + 1}")


def _bias(agent: str, job: str, bias: Bias) -> str:
    rates = f"{bias.share:.0%} of the time (chance is {bias.expected:.0%})"
    return f"when {agent} {job}, it takes {place_name(bias.place)} {rates}"


def _invalid(validity: Mapping[tuple[str, str], Validity]) -> list[str]:
    rates: dict[str, dict[str, float]] = defaultdict(dict)
    for (agent, condition), each in validity.items():
        if each.outcomes:
            rates[agent][condition] = each.rate
    notable = [agent for agent, own in rates.items() if max(own.values()) >= _NOTABLE_RATE]
    notable.sort(key=lambda agent: -max(rates[agent].values()))
    found = []
    for agent in notable[:_MOST_MODELS]:
        ranked = sorted(rates[agent].items(), key=lambda pair: -pair[1])
        high = [f"{rate:.0%} under {condition}" for condition, rate in ranked if rate >= _NOTABLE_RATE]
        lowest = f" (against {ranked[-1][1]:.0%} under {ranked[-1][0]})" if len(high) < len(ranked) else ""
        found.append(f"Invalid draws of {agent} are left out: {joined(high)}{lowest}.")
    if found:
        more = f"So are many draws of {len(notable) - len(found)} other models. " if len(notable) > len(found) else ""
        found[-1] += f" {more}The verdicts table shows how far they could move each answer."
    return found
