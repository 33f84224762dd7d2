"""The loop of an agent: the innermost one that both asks a model and runs what it asks for."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import networkx as nx

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Field, Node
from ethogram_handbook.claims.units.anatomy.routines import Call, Routine, Way
from ethogram_handbook.claims.units.anatomy.tools import effect_field
from ethogram_handbook.claims.units.vocabulary import is_aside, own_words, owner_words, words_in
from ethogram_handbook.model.ids import kind_of

_NEAR_A_MODEL = 12.0
_LONGEST_RING = 6
_COUNTING = frozenset(words_in("range count"))
_TRYING = frozenset(words_in("retry retries attempt attempts tries requeries"))


@dataclass(frozen=True)
class Loop:
    function: str
    line: int
    start: int
    end: int
    header: str  # empty when the function calls itself
    score: float
    to_model: Call | None  # none when the function itself makes the model call
    to_tool: Call | None


@dataclass(frozen=True)
class _Repeat:
    line: int
    start: int
    end: int
    header: str
    weight: float


def loops(
    calls: Calls, model: Field, tool: Field, own_ends: Mapping[str, int], own_tools: Mapping[str, int]
) -> list[Loop]:
    """Every loop that reaches a model. `own_ends` and `own_tools` give the line in functions that are those ends."""
    found, asking, cycles = [], effect_field(calls, "input"), _cycles(calls, model)
    for function in model.distance:
        routine = calls.routines.get(function) if isinstance(function, str) else None
        if routine is None:
            continue
        options = []
        for repeat in _repeats(routine, cycles.get(routine.id, set())):
            inside = [c for c in routine.calls if repeat.start <= c.line <= repeat.end and c.target != routine.id]
            model_gap, to_model = _nearest(calls, routine, inside, model)
            tool_gap, to_tool = _nearest(calls, routine, inside, tool)
            if repeat.start <= own_ends.get(routine.id, 0) <= repeat.end:
                model_gap, to_model = 0.0, None
            if repeat.start < own_tools.get(routine.id, 0) <= repeat.end and tool_gap > 2:
                tool_gap, to_tool = 2.0, None
            score = repeat.weight * math.exp(-model_gap / 14) * (0.08 + math.exp(-tool_gap / 9)) * _by_name(routine)
            if _asks_user(routine, repeat, inside, asking):
                score *= 0.7  # it may be the loop over the user's requests
            if score:
                options.append(
                    Loop(routine.id, repeat.line, repeat.start, repeat.end, repeat.header, score, to_model, to_tool)
                )
        found += [max(options, key=lambda loop: loop.score)] if options else []
    return found


def _cycles(calls: Calls, model: Field) -> dict[str, set[str]]:
    """For each of a few functions that surely call each other in a ring, the others."""
    near = [calls.routines[f] for f, gap in model.distance.items() if isinstance(f, str) and gap <= _NEAR_A_MODEL]
    sure: nx.DiGraph[str] = nx.DiGraph()
    sure.add_edges_from((r.id, c.target) for r in near for c in r.calls if c.way is Way.CALLS and not c.is_recovery)
    rings = (ring for ring in nx.strongly_connected_components(sure) if 1 < len(ring) <= _LONGEST_RING)
    return {function: ring - {function} for ring in rings for function in ring}


def _repeats(routine: Routine, ring: set[str]) -> Iterator[_Repeat]:
    for loop in routine.loops:
        said = set(words_in(loop.test))
        is_counted = bool(said & (_COUNTING | words.BOUNDS | words.COUNTED)) or ";" in loop.test
        is_open = not loop.test.startswith("for") or loop.test == "for" or not said & {"in", "of", "rang"}
        weight = 1.0 if is_open or (is_counted and said & (words.BOUNDS | words.COUNTED)) else 0.15
        yield _Repeat(loop.line, loop.start, loop.end, loop.test, weight * (0.5 if said & _TRYING else 1.0))
    again = [call for call in routine.calls if call.target == routine.id and call.way is Way.CALLS]
    if again := [call for call in again if not call.is_recovery]:
        yield _Repeat(again[-1].line, routine.start, routine.end, "", 0.8)
    elif onward := [call for call in routine.calls if call.target in ring]:
        yield _Repeat(onward[-1].line, routine.start, routine.end, "", 0.75)


def _asks_user(routine: Routine, repeat: _Repeat, inside: list[Call], asking: Field) -> bool:
    lines = (effect.line for effect in routine.effects if kind_of(effect.target) == "input")
    return any(repeat.start <= line <= repeat.end for line in lines) or any(asking.gap(c.target) < 0.5 for c in inside)


def _nearest(calls: Calls, routine: Routine, inside: list[Call], field: Field) -> tuple[float, Call | None]:
    best: tuple[float, Call | None] = (math.inf, None)
    for call in inside:
        end: Node | None = calls.end_of(call)
        if end is not None and end in field.distance:
            gap = calls.cost(routine.id, call) + field.distance[end]
            if gap < best[0] and routine.id not in field.back_from(end):
                best = (gap, call)
    return best


def _by_name(routine: Routine) -> float:
    own, owner = own_words(routine.id), owner_words(routine.id)
    weight = 1.25 if words.DRIVING.intersection(own) else 1.0
    weight *= 1.15 if {"agent", "runner", "loop"}.intersection((*own, *owner)) else 1.0
    return weight * (0.35 if is_aside(routine.id) else 1.0)
