"""Finds a project's anatomy."""

from collections.abc import Callable
from posixpath import commonprefix

from ethogram_handbook.claims.units.anatomy.calls import Calls
from ethogram_handbook.claims.units.anatomy.ends import adapters, model_ends
from ethogram_handbook.claims.units.anatomy.harness import Harness
from ethogram_handbook.claims.units.anatomy.parts import Anatomy
from ethogram_handbook.claims.units.anatomy.plain_program import PlainProgram
from ethogram_handbook.claims.units.anatomy.route import Route
from ethogram_handbook.claims.units.derived import DerivedUnits

MOST_FUNCTIONS = 20_000
"""In a larger project the anatomy is sought among the files that lie nearest to the model calls, or to the top."""
_FURTHEST = 20.0


def anatomy_of(derived_units: DerivedUnits, unit_of: Callable[[str], str | None]) -> Anatomy:
    graph = derived_units.graph
    paths = derived_units.running_paths
    ends = model_ends(graph, set(paths))
    centre = min((end.function for end in ends.values()), key=lambda function: ends[function].doubt, default="")
    region, room = [], MOST_FUNCTIONS
    for path in sorted(paths, key=lambda path: (-commonprefix([path, centre]).count("/"), path.count("/"))):
        if room > 0:
            region.append(path)
            room -= graph.files[path].functions
    calls = Calls(graph, sorted(region))
    sure = {function: end for function, end in ends.items() if function in calls.routines}
    if ends := {end.function: end for end in adapters(calls)} | sure:
        harness = Harness(calls, ends)
        to_loop, loop = harness.to_loop, harness.loop.function
        route = Route(calls, harness.start, [to_loop, harness.to_model, harness.to_tool], harness.parts)
        to_model, to_tool = ([loop, *(hop.callee for hop in way)] for way in (harness.to_model, harness.to_tool))
        steps, distances = route.steps(harness.program), _distances(calls, [*to_model, *to_tool], [harness.start])
        return Anatomy(harness.parts, steps, to_model, to_tool if harness.dispatch else [], distances)
    program = PlainProgram(calls, unit_of)
    if (entry := program.entry()) is None:
        return Anatomy()
    steps = Route(calls, entry.function, program.ways(entry.function), {}).steps()
    return Anatomy(route=steps, distances=_distances(calls, [step.callee for step in steps], []))


def _distances(calls: Calls, heart: list[str], beside: list[str]) -> dict[str, float]:
    field = calls.away_from(dict.fromkeys(beside, 3.0) | dict.fromkeys(heart, 0.0), _FURTHEST)
    return {function: gap for function, gap in field.distance.items() if isinstance(function, str)}
