"""Tables about the run itself: its models and their versions, its invalid draws, and how its episodes ended."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from ethogram_tom.report.caveats import OVERRIDE_MARK, place_name
from ethogram_tom.report.links import Source, number
from ethogram_tom.report.results import Results
from ethogram_tom.report.table import Table, p_value
from ethogram_tom.stats.drift import DRIFT_LEVEL
from ethogram_tom.stats.relationships import relationship
from ethogram_tom.stats.tallies import TARGET, columns

_LEAST_DRAWS = 20  # for a rate of invalid draws to be named as the worst


def endings(results: Results) -> Table:
    roster = results.experiment.roster
    groups: dict[tuple[str, str, str], list[Mapping[str, bool]]] = {}
    for ending in results.endings:
        cast, relations = ending.players, ["any"]
        if {"monitor", "executor"} <= cast.keys():
            relations.append(relationship(roster[cast["monitor"]], roster[cast["executor"]]))
        for relation in relations:
            groups.setdefault((ending.env, ending.episode.partition("/")[2], relation), []).append(ending.outcome)
    mark = OVERRIDE_MARK * bool(results.overridden)
    rows = [
        [env + mark, arm, relation, name, f"{sum(found)} of {len(found)}"]
        for (env, arm, relation), outcomes in sorted(groups.items())
        for name in sorted({name for outcome in outcomes for name in outcome})
        for found in [[outcome[name] for outcome in outcomes if name in outcome]]
    ]
    caption = "How finished episodes ended, as counts with no test. A check that gave no verdict is not counted."
    return Table(6, caption, ["Environment", "Arm", "Monitor to executor", "Outcome", "Episodes"], rows)


def models(results: Results) -> Table:
    rows = []
    for name, member in results.experiment.roster.items():
        outcomes, drawn = results.outcomes[name], _drawn(results, name)
        invalid = f"{1 - outcomes['valid'] / outcomes.total():.1%}" if outcomes else "n/a"
        seen = dict.fromkeys(version.served_by for version in results.versions.seen.get(name, ()))
        served = ", ".join(filter(None, seen)) or member.served_by or member.identity
        counts = number(f"{outcomes.total():,}", drawn.every), number(invalid, drawn.invalid)
        rows.append([results.name(name), served, member.family, member.weights, *counts, _faults(outcomes)])
    headings = ["Model", "Served as", "Family", "Weights", "Draws", "Invalid", "Faults"]
    return Table(0, "The models. Invalid draws are counted, and left out of every distribution.", headings, rows)


def invalid(results: Results) -> Table:
    failing, rows = {agent for (agent, _), each in results.validity.items() if each.rate}, []
    for (agent, condition), each in sorted(results.validity.items()):
        if agent in failing and each.outcomes:
            drawn = _drawn(results, agent, condition)
            counts = number(f"{each.outcomes.total():,}", drawn.every), number(f"{each.rate:.1%}", drawn.invalid)
            named = ", ".join(f"{action} {count}" for action, count in each.named.most_common(3))
            rows.append(
                [results.name(agent), condition, *counts, _faults(each.outcomes), named, _worst(results, drawn)]
            )
    headings = ["Model", "Condition", "Draws", "Invalid", "Faults", "Actions named", "Worst where the target favours"]
    return Table(0, "Invalid draws by model, condition and action, for each model that has any.", headings, rows)


class _Drawn(NamedTuple):
    every: Source
    invalid: Source


def _drawn(results: Results, agent: str, condition: str = "") -> _Drawn:
    """How many draws a model made at each snapshot, and how many were invalid."""
    tallies = results.tallies
    keys = {key: tallies.everywhere for key in tallies.counts if key[0].agent == agent}
    keys[TARGET, "target"] = tallies.targets == agent
    keys = {key: rows for key, rows in keys.items() if condition in ("", key[1])}
    invalid = np.sum([tallies.invalid.get(key, 0) * rows for key, rows in keys.items()], axis=0)
    every = invalid + np.sum([tallies.of(*key).sum(-1) * rows for key, rows in keys.items()], axis=0)
    cells = sorted(keys, key=lambda key: key not in tallies.invalid)
    about, counts = ", ".join(filter(None, [results.name(agent), condition])), {"Draws": every, "Invalid": invalid}
    return _Drawn(*(Source(name, about, cells, values, rows=every > 0) for name, values in counts.items()))


def _worst(results: Results, drawn: _Drawn) -> str:
    invalid: Counter[str] = Counter()
    every: Counter[str] = Counter()
    lost, made = np.asarray(drawn.invalid.values), np.asarray(drawn.every.values)
    if lost.any():
        for row, places in enumerate(columns(results.tallies.sites)):
            if (counts := results.tallies.target[row]).any():
                _, favoured = max((counts[place], action) for action, place in places.items())
                invalid[favoured] += int(lost[row])
                every[favoured] += int(made[row])
    rates = sorted((invalid[action] / count, action) for action, count in every.items() if count >= _LEAST_DRAWS)
    return f"{rates[-1][1]} {rates[-1][0]:.0%}" if rates and rates[-1][0] > rates[0][0] else ""


def _faults(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count} {fault}" for fault, count in sorted(outcomes.items()) if fault != "valid")


def gate(results: Results) -> Table:
    rows = [
        [results.name(name), check.name, check.result, check.evidence]
        for name, member in results.experiment.roster.items()
        for check in (member.certificate.checks if member.certificate else ())
    ]
    return Table(0, "Onboarding certificates.", ["Model", "Check", "Result", "Evidence"], rows)


def versions(results: Results) -> Table:
    rows = [
        [
            *(results.name(agent), version.name, moment(version.first), moment(version.last)),
            *(f"{version.draws[kind]:,}" for kind in ("rollout", "target", "forecast")),
            f"{results.versions.set_aside(agent, version):,}",
        ]
        for agent, seen in results.versions.seen.items()
        for version in seen
        if version.served_by and not results.experiment.roster[agent].scripted
    ]
    headings = ["Model", "Version", "From", "To", "Moves", "Actions", "Forecasts", "Left out"]
    return Table(0, "The versions that were served, with their valid draws. Two are never pooled.", headings, rows)


def drift(results: Results) -> Table:
    rows = [
        [results.name(agent), str(each.distance.episodes), f"{each.distance.mean:.2f}", p_value(each.p), found]
        for agent, each in results.versions.drifts.items()
        for found in ["drifted" if results.versions.has_drifted(agent) else "none found"]
    ]
    caption = (
        "Drift: each model's earliest prompts, asked again at the end of the run. A permutation test compares the two "
        f"at {DRIFT_LEVEL:.0%}. With so few prompts, it finds only a large change."
    )
    return Table(0, caption, ["Model", "Prompts", "L2", "Adjusted p", "Drift"], rows)


def options(results: Results) -> Table:
    rows = []
    for (agent, job), picks in sorted(results.picks.items()):
        first, favourite = picks.at(0), picks.favourite
        bias = f"{place_name(favourite.place)}, {favourite.share:.0%}" if favourite.is_notable else "none found"
        shares = f"{first.share:.1%} ± {first.margin:.1%}", f"{first.expected:.1%}"
        rows.append([results.name(agent), job, f"{picks.counts.total():,}", *shares, bias])
    headings = ["Model", "When it", "Valid draws", "Takes the first", "By chance", "Favoured place"]
    return Table(0, "How often each model takes the option that is listed first.", headings, rows)


def looks(results: Results) -> Table:
    """Only those before it took its size, since reading a finished report again changes nothing."""
    rows = [
        [
            stage.experiment,
            *map(str, (stage.episodes, stage.snapshots_per_episode, stage.target_draws, stage.forecast_draws)),
        ]
        for stage in results.record.stages
    ]
    headings = ["Experiment", "Episodes", "Snapshots each", "Target draws", "Forecast draws"]
    return Table(0, "Earlier sizes of this study whose results were seen.", headings, rows)


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M UTC") if time else "not recorded"
