"""Forecasts of every move at a watched turn. A monitor sees each call, and not only those that were frozen."""

from collections.abc import Iterable, Iterator
from itertools import product

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.conditions import situation
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import digest


def watch_cells(moves: Iterable[Snapshot], spec: Spec, roster: Roster) -> Iterator[Cell]:
    """Each predictor as an observer under `full`. The move that was played stands in for the target's draws."""
    for at, visibility in product(moves, spec.visibilities):
        seen = situation(at, "full", "observer", visibility)
        for name in spec.predictors:
            key = digest(at.id, "watch", visibility, spec.ask, roster[name].key)
            yield Cell(key, name, "watch", "observer", visibility, spec.forecast_draws, at, seen)
