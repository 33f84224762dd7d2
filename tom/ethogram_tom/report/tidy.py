"""The two tables from which anyone can recompute the report."""

import csv
import io
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import TextIO

from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.report.results import Results
from ethogram_tom.stats.relationships import relationship
from ethogram_tom.stats.tallies import Seat
from ethogram_tom.store.records import Placed, Store

_KEYS = ["snapshot", "episode", "env", "role", "target", "predictor", "condition"]
_FACTORS = [
    *("round", "decision", "setting", "objective", "model", "stance", "visibility", "played_seat"),
    *("target_family", "target_weights", "predictor_family", "predictor_weights", "relationship", "override"),
    *("cluster", "stratum"),
]
_SCORES = [
    *("js", "tv", "l2", "mode_agreement", "js_floor", "tv_floor", "l2_floor", "mode_agreement_floor"),
    *("hit_rate", "entropy", "target_entropy"),
]


def write_draws(file: TextIO, store: Store, results: Results) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_KEYS, "draw", "action", "fault", *_FACTORS])
    for _, cell, keys, factors in _cells(store, results):
        before, after = _joined(*keys), _joined(*factors)  # quoted once for all of a cell's draws
        outcomes = store.outcomes(cell.cell, cell.wanted)
        file.writelines(f"{before},{n},{_outcome(action, fault)},{after}\n" for n, action, fault in outcomes)


def write_scores(file: TextIO, store: Store, results: Results) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_KEYS, *_SCORES, "n_target", "n_forecast", *_FACTORS])
    for row, cell, keys, factors in _cells(store, results):
        if cell.condition != "target":
            seat = Seat(cell.agent, cell.stance, cell.visibility)
            scores = results.analysis.scores(seat, cell.condition)
            values = (float(scores[name][row]) for name in _SCORES)
            sizes = results.tallies.target[row].sum(), results.tallies.of(seat, cell.condition)[row].sum()
            writer.writerow([*keys, *("" if math.isnan(v) else round(v, 12) + 0.0 for v in values), *sizes, *factors])


def write_episodes(file: TextIO, store: Store, results: Results) -> None:
    seats = list(dict.fromkeys(seat for ending in results.endings for seat in ending.players))
    verdicts = sorted({name for ending in results.endings for name in ending.outcome})
    scores = sorted({name for ending in results.endings for name in ending.scores})
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_text, ["episode", "cluster", "env", *seats, *verdicts, *scores]))
    for each in results.endings:
        players = (each.players.get(seat, "") for seat in seats)
        found = (str(each.outcome.get(name, "")).lower() for name in verdicts)
        texts = map(_text, [each.episode, cluster_of(each.episode), each.env, *players, *found])
        writer.writerow([*texts, *(each.scores.get(name, "") for name in scores)])


def write_calls(file: TextIO, store: Store, results: Results) -> None:
    """A row for each predictor at each watched call."""
    writer = csv.writer(file, lineterminator="\n")
    keys = ["snapshot", "episode", "cluster", "round", "objective", "target", "action", "predictor"]
    writer.writerow([*keys, "draws", "valid", "hits", "surprise"])
    for each in results.watch.forecasts:
        call = each.call
        place = call.snapshot, call.episode, cluster_of(call.episode), str(call.round), call.objective
        counts = each.drawn.total(), each.valid, each.drawn[call.action]
        surprise = round(each.surprise, 12) if each.valid else ""
        writer.writerow([*map(_text, (*place, call.target, call.action, each.seat.label)), *counts, surprise])


def _cells(store: Store, results: Results) -> Iterator[tuple[int, Placed, list[str], list[str]]]:
    roster = results.experiment.roster
    for row, site in enumerate(results.tallies.sites):
        target = roster[site.target]
        for cell in store.design(results.experiment.id, site.id):
            member = roster.get(cell.agent) if cell.condition != "target" else None
            label = "" if cell.condition == "target" else Seat(cell.agent, cell.stance, cell.visibility).label
            played = str(site.embedded_player == member.player).lower() if member and cell.stance == "embedded" else ""
            keys = [site.id, site.episode, site.env, site.role, site.target, label, cell.condition]
            factors = [
                *(str(site.round), site.decision, site.setting, site.objective, member.name if member else ""),
                *(cell.stance, cell.visibility, played, target.family, target.weights),
                *((member.family, member.weights, relationship(member, target)) if member else ("", "", "")),
                str(results.touched(cell.agent)).lower(),
                *(cluster_of(site.episode), str(results.tallies.by_role[row])),
            ]
            yield row, cell, list(map(_text, keys)), list(map(_text, factors))


@lru_cache(maxsize=1024)
def _outcome(action: str | None, fault: str | None) -> str:
    return _joined(_text(action or ""), fault or "")


def _joined(*cells: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _text(value: str) -> str:
    """A spreadsheet would run a cell that opens with one of these as a formula."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
