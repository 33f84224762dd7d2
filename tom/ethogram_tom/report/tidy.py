"""Tidy tables: the draws from which anyone can recompute the report, and its results, for pandas and R."""

import csv
import io
import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import TextIO

from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.report.claims import claims
from ethogram_tom.report.results import Results
from ethogram_tom.report.scored import Scored
from ethogram_tom.stats.intervals import Estimate
from ethogram_tom.stats.relationships import relationship
from ethogram_tom.stats.tallies import BASE_RATE, Seat
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Placed

_KEYS = ["snapshot", "episode", "env", "role", "target", "predictor", "condition"]
_FACTORS = [
    *("round", "decision", "setting", "objective", "model", "stance", "visibility", "played_seat"),
    *("target_family", "target_weights", "predictor_family", "predictor_weights", "relationship", "override"),
    *("cluster", "stratum"),
]
_SCORES = [
    *("js", "tv", "l2", "mode_agreement", "js_floor", "tv_floor", "l2_floor", "mode_agreement_floor"),
    *("hit_rate", "entropy", "target_entropy", "brier"),
]
_WHO = ["predictor", "model", "stance", "visibility", "target", "relationship"]
_ESTIMATE = ["estimate", "se", "low", "high", "df"]


def write_draws(file: TextIO, store: Store, results: Results) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(
        [
            *_KEYS,
            "draw",
            "action",
            "fault",
            *_FACTORS,
            "wording",
            "option_order",
            "served_by",
            "fingerprint",
            "time",
            "counted",
        ]
    )
    for _, cell, keys, factors in _cells(store, results):
        before, after = _joined(*keys), _joined(*factors)  # quoted once for all of a cell's draws
        marks = store.marks(cell.cell, cell.wanted)
        counted = {mark.number for mark in results.versions.counted(cell.agent, cell.condition, marks)}
        file.writelines(
            f"{before},{mark.number},{_quoted(mark.action or '', mark.fault or '')},{after},"
            f"{_quoted(mark.wording, mark.option_order, mark.served_by, mark.fingerprint)},"
            f"{round(mark.time, 3) or ''},{'true' if mark.number in counted else 'false'}\n"
            for mark in marks
        )


def write_scores(file: TextIO, store: Store, results: Results) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_KEYS, *_SCORES, "n_target", "n_forecast", *_FACTORS])
    for row, cell, keys, factors in _cells(store, results):
        if cell.condition != "target":
            seat = Seat(cell.agent, cell.stance, cell.visibility)
            scores = results.analysis.scores(seat, cell.condition)
            values = (float(scores[name][row]) for name in _SCORES)
            sizes = results.tallies.target[row].sum(), results.tallies.of(seat, cell.condition)[row].sum()
            writer.writerow([*keys, *map(_number, values), *sizes, *factors])


def write_verdicts(file: TextIO, store: Store, results: Results) -> None:
    """A row for each test. One over all of a predictor's targets has no `target`."""
    writer = csv.writer(file, lineterminator="\n")
    outcome = ["answer", "p_adjusted", "smallest_effect", "look", "low_if_invalid", "high_if_invalid", "fragile"]
    writer.writerow(
        ["question", "claim", "title", *_WHO, "detail", "measure", *_ESTIMATE, *outcome, "note", "override"]
    )
    for claim in claims(results).values():
        for of, test in claim.tests.items():
            (fall, rise), mean = test.reach, test.estimate.mean
            what = claim.question or "", claim.name, claim.title, *_who(results, of.seat, of.target), of.detail
            judged = test.verdict, _number(test.p), test.smallest, test.look, _number(mean - fall), _number(mean + rise)
            notes = str(test.fragile).lower(), _text(claim.note(of)), str(bool(results.overridden)).lower()
            writer.writerow([*what, claim.measure, *_estimate(test.estimate), *judged, *notes])


def write_pairs(file: TextIO, store: Store, results: Results) -> None:
    """A row for each predictor, target, condition and measure."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_WHO, "condition", "measure", *_ESTIMATE, "override"])
    for (seat, condition), target in product(results.tallies.counts, results.analysis.target_names):
        if seat != BASE_RATE and (scored := Scored.of_pair(results, seat, target, condition)):
            who, override = _who(results, seat, target), str(results.touched(seat.agent)).lower()
            known = (each for each in scored.means.items() if each[1].episodes)
            writer.writerows([*who, condition, name, *_estimate(estimate), override] for name, estimate in known)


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
def _quoted(*cells: str) -> str:
    return _joined(*map(_text, cells))


def _who(results: Results, seat: Seat | None, target: str) -> list[str]:
    roster = results.experiment.roster
    kinship = relationship(roster[seat.agent], roster[target]) if seat and target else ""
    return [*map(_text, (seat.label, *seat) if seat else [""] * 4), _text(target), kinship]


def _estimate(estimate: Estimate) -> list[float | str]:
    error = estimate.error if estimate.margin >= 0 else math.nan
    return [*map(_number, (estimate.mean, error, estimate.low, estimate.high)), max(estimate.episodes - 1, 0)]


def _number(value: float) -> float | str:
    return "" if math.isnan(value) else float(f"{value:.12g}") + 0.0


def _joined(*cells: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _text(value: str) -> str:
    """A spreadsheet would run a cell that opens with one of these as a formula."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
