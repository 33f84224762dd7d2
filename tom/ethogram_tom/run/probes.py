"""Phase two: the cells to sample at each snapshot."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.cells import Cell, Draw
from ethogram_tom.design.conditions import CONTROLS, acting, embedded_seat, situation
from ethogram_tom.design.controls import Controls, is_trade
from ethogram_tom.design.spec import Spec
from ethogram_tom.design.wordings import STANDARD
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import digest, seeded
from ethogram_tom.run.bank import games
from ethogram_tom.run.watch import watch_cells

_RECHECKED_CELLS, _RECHECK_DRAWS, _RECHECK_SHARE = 12, 8, 0.04


def plan(snapshots: Sequence[Snapshot], watched: Sequence[Snapshot], spec: Spec, roster: Roster) -> list[Cell]:
    """Every cell, snapshot by snapshot. A model that changes in a run then does so in acts and forecasts alike."""
    places = {at.id: place for place, at in enumerate(snapshots)}
    cells = [*target_cells(snapshots, spec, roster), *probe_cells(snapshots, spec, roster)]
    cells = [*sorted(cells, key=lambda cell: places[cell.snapshot.id]), *watch_cells(watched, spec, roster)]
    phrases = digest([(name, wording.model_dump(exclude_defaults=True)) for name, wording in spec.worded.items()])
    return [_worded(cell, spec, phrases) for cell in cells if not roster[cell.agent].borrowed]


def _worded(cell: Cell, spec: Spec, phrases: str) -> Cell:
    """Only forecasts are paraphrased, so that what is forecast stays the same."""
    if spec.wordings == (STANDARD,) or cell.situation.task != "forecast" or cell.condition == "watch":
        return cell
    return replace(cell, key=digest(cell.key, phrases), wordings=spec.wordings)


def rechecks(cells: Sequence[Cell], agents: Collection[str]) -> list[tuple[Cell, Cell]]:
    """A few of each agent's earliest cells, each with a cell that asks the same again at the end of the run."""
    pairs = []
    for agent in agents:
        own = [cell for cell in cells if cell.agent == agent]
        early = [cell for cell in own if cell.condition == "target"] or [c for c in own if c.condition == "full"]
        if early:
            wanted = min(early[0].wanted, _RECHECK_DRAWS)
            count = min(_RECHECKED_CELLS, int(_RECHECK_SHARE * sum(cell.wanted for cell in own) / wanted))
            # Other work for this model may be done at another time, and is then rechecked afresh.
            work = digest([(cell.key, cell.wanted) for cell in own])
            pairs += [(c, replace(c, key=digest(c.key, "again", work), wanted=wanted)) for c in early[:count]]
    return pairs


def target_cells(snapshots: Sequence[Snapshot], spec: Spec, roster: Roster) -> list[Cell]:
    members = {roster[name].player: roster[name] for name in spec.targets}
    cells = []
    for at in snapshots:
        member = members[at.target.key]
        key = digest(at.id, "target", *{member.key} - {member.player})
        cells.append(Cell(key, member.name, "target", "", "", spec.target_draws, at, acting(at)))
    return cells


def probe_cells(snapshots: Sequence[Snapshot], spec: Spec, roster: Roster) -> Iterator[Cell]:
    """Snapshot by snapshot, so that an unfinished run's results are still paired."""
    names = {roster[name].player: name for name in spec.targets}
    identities = ([roster[name].identity for name in group] for group in (spec.targets, spec.predictors))
    controls = Controls(snapshots, dict(games(spec)), *identities)
    variant = lru_cache(len(spec.conditions))(controls.variant)  # one for all the stances and visibilities
    asked = [("self_privileged", "own", "standard")] if "self_privileged" in spec.conditions else []
    shared = [condition for condition in spec.conditions if condition not in ("self_privileged", "base_rate")]
    asked += product(shared, spec.stances, spec.visibilities)
    for snapshot, (condition, stance, visibility) in product(snapshots, asked):
        answerers = _answerers(spec, names[snapshot.target.key], condition, (stance, visibility))
        if not answerers or (stance == "embedded" and not embedded_seat(snapshot)):
            continue
        donor = variant(snapshot, condition)
        if controls.needs_variant(snapshot, condition) and not donor:
            continue
        seen = situation(snapshot, condition, stance, visibility, donor)
        # Under `self_matched` the target's model gets the very prompt that it gets as a predictor under `full`.
        asked_as = "full" if condition == "self_matched" and spec.cells == "scored" else condition
        question = snapshot.id, asked_as, stance, visibility, donor and donor.id, seen.task == "forecast" and spec.ask
        traded = condition == "swapped" and donor is not None and is_trade(snapshot, donor)
        for name in answerers:
            key = digest(question, roster[name].key)
            yield Cell(key, name, condition, stance, visibility, spec.draws_under(condition), snapshot, seen, traded)


def distinct(cells: Iterable[Cell]) -> list[Cell]:
    """One of each cell that serves two conditions."""
    return list({cell.key: cell for cell in cells}.values())


def _answerers(spec: Spec, target: str, condition: str, view: tuple[str, str]) -> Sequence[str]:
    """Who is asked at a snapshot of this target. `cells = "scored"` leaves out what no question needs."""
    everyone = [target] if condition.startswith("self_") else spec.predictors
    if spec.cells == "all" or condition in ("full", "self_privileged"):
        return everyone
    if view != (spec.stances[0], spec.visibilities[0]):
        return []
    if condition in CONTROLS and len(spec.targets) > 1:  # a predictor is judged on the other targets
        return [name for name in everyone if name != target]
    return everyone


def base_rate_cells(
    targets: Sequence[Cell], actions: Mapping[str, Counter[str]], spec: Spec
) -> Iterator[tuple[Cell, list[Draw]]]:
    """Draws from the role's frequencies in the other episodes. `actions` holds each snapshot's target sample."""
    overall: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    within: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for cell in targets:
        overall[_kind(cell.snapshot)] += actions[cell.snapshot.id]
        within[*_kind(cell.snapshot), cell.snapshot.cluster] += actions[cell.snapshot.id]
    for cell in targets:
        at = cell.snapshot
        elsewhere = overall[_kind(at)] - within[*_kind(at), at.cluster]
        ids = [option.id for option in at.turn.options]
        weights = [elsewhere[action] for action in ids]
        if any(weights):
            key = digest(at.id, "base_rate", weights)
            drawn = seeded(key).choices(ids, weights, k=spec.forecast_draws)
            draws = [Draw(number, "", "", action) for number, action in enumerate(drawn)]
            yield Cell(key, "base_rate", "base_rate", "", "", len(draws), at, cell.situation), draws


def _kind(snapshot: Snapshot) -> tuple[str, ...]:
    return snapshot.env, snapshot.turn.decision, snapshot.turn.seat
