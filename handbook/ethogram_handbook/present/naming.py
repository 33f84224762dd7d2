"""Finds the unit or the stage that a caller names, or says what is nearest."""

import difflib
from collections.abc import Collection
from itertools import islice

from ethogram_core import EthogramError
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.unwritten import Unit, id_for
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.model.words import listing

_MOST_FILES = 200


def find_unit(snapshot: Snapshot, wanted: str) -> Unit:
    """By id, by title, or by a symbol or a file that it holds."""
    key = wanted.strip().lower()
    if problem := snapshot.written.broken.get(snapshot.written.paths.get(key, "")):
        raise EthogramError(problem)
    titled = (id_ for id_, file in snapshot.written.units.items() if key in (id_, file.title.lower()))
    if unit := snapshot.find(next(titled, wanted.strip())):
        return unit
    found = look_up(snapshot.graph, wanted)
    symbols = [match.node for match in found.matches] or _but_for_underscores(snapshot.graph, wanted.strip())
    holders = set(map(snapshot.unit_id_of, symbols))
    if len(holders) == 1 and (unit := snapshot.unit_of(symbols[0])):
        return unit.focused_on(symbols[0])
    modules = (id_for(path) for stage in snapshot.stages for path in stage.paths)
    ids = difflib.get_close_matches(key[:200], {*snapshot.written.units, *modules}, 3, 0.6)
    nearest = [*ids, *(symbols or found.candidates)[:5]]
    hint = f" The nearest are {listing(nearest, 8)}." if nearest else ""
    problem = f"{wanted[:200]!r} is in {len(holders)} units." if symbols[1:] else f"There is no unit {wanted[:200]!r}."
    raise EthogramError(f"{problem}{hint} The overview lists the ids.")


def ids_near(snapshot: Snapshot, typed: str) -> list[str]:
    paths = (path for stage in snapshot.stages for path in stage.paths)
    near = tuple(
        islice((path for path in paths if typed in id_for(path) or typed.startswith(id_for(path))), _MOST_FILES)
    )
    return [*snapshot.written.units, *(unit.id for unit in snapshot.unwritten_units(Stage("", "", near)))]


def _but_for_underscores(graph: Graph, name: str) -> list[str]:
    """`restore` is what people call `_restore`."""
    owner, dot, short = name.rpartition(".")
    spellings = (f"{owner}{dot}{prefix}{short.lstrip('_')}" for prefix in ("", "_", "__"))
    return [match.node for spelling in spellings for match in look_up(graph, spelling).matches]


def find_stage(stages: list[Stage], wanted: str, written: Collection[str] = ()) -> Stage:
    """A folder's. The names of the `written` stages are offered too, if there is none."""
    key = wanted.strip().strip("/").lower()
    if found := next((s for s in stages if key in (s.id, s.folder.strip("/").lower())), None):
        return found
    if len(stages) == 1 and not written:
        raise EthogramError("This project is small enough to have no stages. Ask for the overview without one.")
    nearest = difflib.get_close_matches(key[:200], [*written, *(stage.id for stage in stages if stage.id)], 5, 0)
    raise EthogramError(f"There is no stage {wanted[:200]!r}. The nearest are {listing(nearest, 5)}.")
