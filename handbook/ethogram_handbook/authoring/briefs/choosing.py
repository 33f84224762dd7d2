"""What there is to write, and the brief for whichever part of it is asked for."""

import math
from collections.abc import Sequence
from typing import Literal

from ethogram_core import EthogramError, counted
from ethogram_handbook.authoring import procedure
from ethogram_handbook.authoring.briefs.behaviour import ranking_for, with_code
from ethogram_handbook.authoring.briefs.outline import OUTLINE, contents_brief, outline_brief
from ethogram_handbook.authoring.briefs.review import review_brief
from ethogram_handbook.authoring.briefs.shapes import Brief, Outdated
from ethogram_handbook.authoring.refs import with_folders_opened
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.stored.membership import covers_now
from ethogram_handbook.claims.stored.reading import Problem, Reading
from ethogram_handbook.claims.units.harness import way_to_the_model
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.coverage import coverage_result
from ethogram_handbook.present.naming import find_unit
from ethogram_handbook.present.overview import system_summary
from ethogram_handbook.present.result import BUDGET

Why = Literal["stale", "review", "unwritten"]
MOST_COVERS = 100
_TODO_SHOWN, _BROKEN_SHOWN, _STANDING_FOR_A_PROBLEM = 40, 5, 4
_ROOM_FOR_A_PROBLEM = 1_600  # with its code
_RULES = "Write claims of one fact each, citing lines as path:10-14. `…` stands for code that is left out."
_ANY_CODE, _SHORTEST = 6_800, 1_500  # characters
_PASSED_OVER, _SURELY_SHOWN = 6, 0.8  # rules, and the part of a brief that is code at the least
_ALL_BRIEFS = 295_000
"""Characters, which one writer can read. Many behaviours in short briefs answer more questions than a few in long."""


def is_unwritten(snapshot: Snapshot, unit_id: str) -> bool:
    file = snapshot.written.overview if unit_id == OVERVIEW else snapshot.written.units.get(unit_id)
    return file is None or not any(file.claims.values())


def todo(snapshot: Snapshot) -> dict[str, Why]:
    """Outdated claims come first, then units to review, then outlined units, and the overview last."""
    found: dict[str, Why] = {id_: "stale" for id_, reading in snapshot.readings.items() if reading.problems}
    found |= {id_: "review" for id_, reading in snapshot.readings.items() if reading.gains and id_ not in found}
    outlined = [*snapshot.written.units, OVERVIEW] if snapshot.written.units else []
    return found | {id_: "unwritten" for id_ in outlined if id_ not in found and is_unwritten(snapshot, id_)}


def brief_for(
    snapshot: Snapshot,
    wanted: str | None,
    covers: Sequence[str] = (),
    *,
    review: bool = False,
    offset: int = 0,
    budget: int | None = None,
) -> Brief:
    """`budget` is in characters. Without it, a unit's brief has its share of what a writer can read."""
    key, room = (wanted or "").strip().lower(), budget or BUDGET
    if review:
        ids = [OVERVIEW if key == OVERVIEW else find_unit(snapshot, wanted).id] if wanted else list(snapshot.readings)
        return review_brief(snapshot, ids, offset, room)
    if not wanted and not covers:
        return _next(snapshot, offset, room)
    if key == OUTLINE and key not in snapshot.written.units:
        scopes = _spans(snapshot.graph, covers)
        return contents_brief(snapshot, scopes, room) if scopes else outline_brief(snapshot, offset, room)
    if key == OVERVIEW:
        return _overview_brief(snapshot, _spans(snapshot.graph, covers), offset, budget or _ANY_CODE)
    if covers:
        file = snapshot.written.units.get(key)
        opening: Brief = {"unit": key, "title": file.title} if file else {"unit": None, "rules": _RULES}
        return with_code(snapshot, opening, _spans(snapshot.graph, covers), offset, budget or _ANY_CODE)
    unit = find_unit(snapshot, wanted or "")
    is_first = unit.id in snapshot.written.units and is_unwritten(snapshot, unit.id)
    return _unit_brief(snapshot, unit, offset, budget or (_share_of(snapshot, unit.id) if is_first else _ANY_CODE))


def passed_over(snapshot: Snapshot, unit_id: str, cited: Sequence[Span]) -> list[Span]:
    """The weightiest rules of a unit's first brief that none of these citations reaches."""
    file = snapshot.written.units[unit_id]
    ranking = ranking_for(snapshot, unit_id, file.title, _present(snapshot.graph, file.covers), {})
    rules = (group[0] for group in ranking.best_first(round(_share_of(snapshot, unit_id) * _SURELY_SHOWN)))
    left = [one for one in rules if not any(s.path == one.path and s.start <= one.lines[0] <= s.end for s in cited)]
    weightiest = sorted(left, key=lambda one: -one.worth)[:_PASSED_OVER]
    return [
        Span(one.path, "", one.lines[0], one.lines[0])
        for one in sorted(weightiest, key=lambda one: (one.path, one.lines[0]))
    ]


def _share_of(snapshot: Snapshot, unit_id: str) -> int:
    """Each thing that the unit covers adds the root of its length."""
    weights = {
        id_: 1 + sum(math.sqrt(span.end - span.start) for span in _present(snapshot.graph, file.covers))
        for id_, file in snapshot.written.units.items()
    }
    return max(_SHORTEST, min(BUDGET, round(_ALL_BRIEFS * weights[unit_id] / sum(weights.values()))))


def _next(snapshot: Snapshot, offset: int, budget: int) -> Brief:
    left = todo(snapshot)
    state: Brief = {"todo": [f"{id_} ({why})" for id_, why in left.items()][:_TODO_SHOWN], "remaining": len(left)}
    if snapshot.written.broken:
        state["broken"] = [clip(reason, 300) for reason in snapshot.written.broken.values()][:_BROKEN_SHOWN]
    if snapshot.written.units and not left:
        done = 'Every unit is written and current. To reach further, ask for the unit "outline".'
        return state | {"unit": None, "coverage": coverage_result(snapshot), "next": done}
    room = budget - sum(len(line) + 3 for line in (*state["todo"], *state.get("broken", ()))) - 50
    brief = brief_for(snapshot, next(iter(left), OUTLINE), offset=offset, budget=room - len(_RULES))
    brief.setdefault("rules", _RULES)
    return brief | state


def _spans(graph: Graph, refs: Sequence[str]) -> list[Span]:
    if len(refs) > MOST_COVERS:
        raise EthogramError(f"covers has {len(refs)} refs. Give at most {MOST_COVERS}, or name their classes or files.")
    spans = []
    for ref in with_folders_opened(graph, refs):
        if len((found := look_up(graph, ref)).matches) != 1:
            raise EthogramError(f"{found.complaint(ref)}. `covers` takes folders, files, classes and functions.")
        spans.append(found.matches[0].span)
    return spans


def _present(graph: Graph, refs: Sequence[str]) -> list[Span]:
    return [found.matches[0].span for ref in refs if len((found := look_up(graph, ref)).matches) == 1]


def _unit_brief(snapshot: Snapshot, unit: Unit, offset: int, budget: int) -> Brief:
    file, reading = snapshot.written.units.get(unit.id), snapshot.reading(unit.id)
    covers = covers_now(snapshot.tracker, file) if file else []
    refs = covers or [member.removesuffix("::") for member in unit.members or (unit.scope,)]
    opening: Brief = {"unit": unit.id, "title": unit.title, "summary": snapshot.written_summary(unit.id)}
    if reading and not offset:
        opening |= _state(reading, budget)
    scopes = _changed(snapshot, reading) or _present(snapshot.graph, refs)
    if not scopes:
        opening["next"] = "It covers no code that exists. Give it `covers` with submit_unit, or retire it."
    return with_code(snapshot, opening, scopes, offset, budget)


def _overview_brief(snapshot: Snapshot, scopes: list[Span], offset: int, budget: int) -> Brief:
    reading, graph = snapshot.reading(OVERVIEW), snapshot.graph
    route = way_to_the_model(graph) or [unit.members[0] for unit in snapshot.written_units() if unit.members]
    opening: Brief = {
        "unit": OVERVIEW,
        "title": graph.root.name,
        "summary": system_summary(snapshot),
        "covers": [span.ref for span in scopes] or route[:12],
    }
    opening["rules"] = " ".join(procedure.OVERVIEW.split())
    opening["next"] = "If this is not the main path, ask again with that in `covers`. Then call submit_overview."
    if reading and not offset:
        opening |= _state(reading, budget)
    return with_code(snapshot, opening, scopes or _changed(snapshot, reading) or _present(graph, route), offset, budget)


def _changed(snapshot: Snapshot, reading: Reading | None) -> list[Span]:
    """The functions in which claims have gone out of date, or exits and writes were gained."""
    refs = [ref for problem in reading.problems for ref in problem.refs] if reading else []
    spans = [*_present(snapshot.graph, refs), *(gain.span for gain in (reading.gains if reading else ()))]
    return _present(snapshot.graph, list(dict.fromkeys(span.ref for span in spans)))


def _state(reading: Reading, budget: int) -> Brief:
    most = max(1, budget // _ROOM_FOR_A_PROBLEM)
    shown = _STANDING_FOR_A_PROBLEM * most
    standing = [claim for served in reading.claims.values() for claim in served if not claim.stale]
    state: Brief = {"written": [f"{claim.id} {clip(claim.text, 70)}" for claim in standing[:shown]]}
    if standing[shown:]:
        state["written"].append(f"and {len(standing) - shown} more, in get_unit_l3")
    if reading.problems or reading.gains:
        state["rewrite"] = [*map(_outdated, reading.problems[:most])]
        state["review"] = [f"{gain.text} See {gain.ref}" for gain in reading.gains[:most]]
        state["rules"] = " ".join(procedure.REFRESH.split())
    if max(len(reading.problems), len(reading.gains)) > most:
        counts = f"{counted(len(reading.problems), 'claim')} to rewrite and {counted(len(reading.gains), 'gain')}"
        state["more"] = f"There are {counts}. Submit these, and ask again."
    return state


def _outdated(problem: Problem) -> Outdated:
    return {
        "id": problem.id,
        "field": problem.field,
        "text": clip(problem.text, 400),
        "status": problem.status,
        "reason": clip(problem.reason, 300),
        "evidence": list(problem.refs),
    }
