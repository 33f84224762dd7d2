"""The tests that stop an agent: comparisons with a bound on turns, cost, tokens or time."""

import math

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Field
from ethogram_handbook.claims.units.anatomy.parts import Scored
from ethogram_handbook.claims.units.bounds import bounds_in
from ethogram_handbook.claims.units.vocabulary import is_aside, own_words

_FURTHEST = 14.0


def limiters(calls: Calls, loop_functions: list[str], from_loop: Field) -> list[Scored]:
    near = {f: gap for f, gap in from_loop.distance.items() if isinstance(f, str) and gap <= _FURTHEST}
    near |= {function: float(rank) for rank, function in enumerate(loop_functions)}
    bounding = {path for word in words.BOUNDS for path in calls.graph.postings[word]}
    best: dict[str, Scored] = {}
    for path in sorted({calls.routines[function].path for function in near} & bounding):
        facts = calls.graph.files[path].facts
        for bound in bounds_in(facts):
            function = f"{path}::{facts.symbols[bound.branch.owner].name}"
            score = bound.weight * (1.0 if bound.leaves else 0.6) * math.exp(-near.get(function, math.inf) / 12)
            score *= 0.4 if is_aside(function) else 1.0
            if score > 0.2 and (function not in best or score > best[function].score):
                best[function] = Scored(function, score, bound.branch.line, f"It {bound.told}.")
    for function, gap in near.items():
        own = own_words(function)
        is_watchdog = words.REPEATING.intersection(own) or {"loop", "detect"} <= set(own)
        if is_watchdog and function not in best and gap <= 5 and calls.routines[function].is_function:
            best[function] = Scored(function, 0.5)
    return list(best.values())
