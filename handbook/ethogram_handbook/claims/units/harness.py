"""The two parts of a harness that facts show: where the program starts, and where it calls a model."""

import posixpath
from collections import defaultdict
from functools import cache, partial

from ethogram_handbook.analysis.links import calls_what_it_reads
from ethogram_handbook.claims.units.manifests import Command, commands
from ethogram_handbook.claims.units.model_calls import Shown, heading, requests_to_models
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.view import is_in_a_test, is_sure
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors, distances_from, targets_of
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.languages import model_apis
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import node, place, short_name
from ethogram_handbook.model.words import listing
from ethogram_handbook.source.paths import role_of

_SOURCE_ENDINGS = (".ts", ".tsx", ".mts", ".js", ".mjs", ".cjs")
_STEPS = 4  # calls between a function and what it is said to reach
_LONGEST_WAY = 16
_FADING = 0.7  # for each such call


def shown_by_facts(graph: Graph) -> dict[str, list[Shown]]:
    parts = {"entry": graph.summarised(entries), "model_call": graph.summarised(model_calls)}
    return {part: found for part, found in parts.items() if found}


def entries(graph: Graph) -> list[Shown]:
    """The commands that the product's manifests install, each `main` function, and then the commands of its tools."""
    declared, running = commands(graph), graph.summarised(running_paths)
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(command.name for command in declared))}
    found: dict[str, str] = {}
    of_tools: dict[str, str] = {}
    for command in sorted(declared, key=lambda command: ranks[command.name]):
        if start := _start_of(graph, command):
            group = found if role_of(command.manifest) == "product" or place(start).path in running else of_tools
            group.setdefault(start, f"The `{command.name}` command starts here ({command.manifest}).")
    mains = [one for name in ("main", "Main") for one in graph.definitions(name) if one.kind == "function"]
    # A method starts a program only in such languages as Java and C#, which are outlined.
    mains = [one for one in mains if "." not in one.name or isinstance(graph.files[one.path].language, Outline)]
    for main in sorted((node(one.path, one.name) for one in mains if one.path in running), key=partial(_rank, graph)):
        found.setdefault(main, "It is a `main` function.")
    return [Shown(text, heading(graph, start)) for start, text in (found | of_tools).items()]


def _rank(graph: Graph, main: str) -> tuple[int, int]:
    """The product's own `main` sets more going than that of a tool beside it."""
    return -len(distances_from([main], partial(targets_of, graph, INVOKING), _LONGEST_WAY)), main.count("/")


def _start_of(graph: Graph, command: Command) -> str | None:
    if ":" in command.target:
        matches = look_up(graph, command.target.partition("[")[0].strip().replace(":", ".")).matches
        return matches[0].node if len(matches) == 1 and graph.symbol(matches[0].node) else None
    if (launcher := _source_of(graph, command)) is None:
        return None
    reached = distances_from([node(launcher, "")], partial(targets_of, graph, {"calls"}), _STEPS)
    return next((function for function in reached if short_name(function) == "main"), node(launcher, ""))


def _source_of(graph: Graph, command: Command) -> str | None:
    """A command may name a built file, such as `dist/cli.js` for `src/cli.ts`."""
    folder = posixpath.dirname(command.manifest)
    built = posixpath.splitext(command.target.removeprefix(f"{folder}/"))[0]
    inner = built.partition("/")[2]
    stems = (posixpath.join(folder, stem) for stem in (built, f"src/{inner}", inner))
    paths = (command.target, *(stem + ending for stem in stems for ending in _SOURCE_ENDINGS))
    return next((path for path in paths if path in graph.files and graph.files[path].facts.symbols), None)


def model_calls(graph: Graph) -> list[Shown]:
    """The functions that use a provider's SDK or endpoint, after the one where the ways to several providers meet."""
    ends = {end.span.ref: end for end in reversed(list(requests_to_models(graph)))}
    callers = cache(partial(_callers, graph))
    above = {function: distances_from([function], callers, _STEPS) for function in ends}
    nearest: dict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
    for end, distances in above.items():
        for function, steps in distances.items():
            provider = _provider_of(end)
            nearest[function][provider] = min(nearest[function].get(provider, (steps, end)), (steps, end))
    closeness = {one: sum(_FADING**steps for steps, _ in ways.values()) for one, ways in sorted(nearest.items())}
    starts = {node(entry.span.path, entry.span.symbol) for entry in graph.summarised(entries)}

    def standing(function: str) -> tuple[float, bool, int]:
        """What no entry reaches counts for less. Of equals, a streamed request is the one that a user waits for."""
        is_reached = not starts.isdisjoint(distances_from([function], callers, _LONGEST_WAY))
        is_streamed = function in ends and model_apis.streams(ends[function].request)
        return round(closeness[function] * (1 if is_reached else _FADING), 6), is_streamed, len(above.get(function, ()))

    least = _FADING * max(closeness.values(), default=0)
    hub = max((function for function in closeness if closeness[function] > least), key=standing, default="")
    ranked = sorted(ends, key=lambda end: (above[end].get(hub, _STEPS + 1), -len(above[end]), end))
    if not hub or hub in ends:
        return [ends[end] for end in ranked]
    names = listing(dict.fromkeys(place(end).path.rpartition("/")[2] for _, end in sorted(nearest[hub].values())), 3)
    meeting = Shown(f"The ways to {len(nearest[hub])} model calls meet here, in {names}.", heading(graph, hub))
    return [meeting, *(ends[end] for end in ranked)]


def way_to_the_model(graph: Graph) -> list[str]:
    """The fewest calls from the first entry to the first model call. Where no calls join them, just the two."""
    import networkx as nx

    ends = [found[0].span for found in shown_by_facts(graph).values()]
    functions = [node(span.path, span.symbol) for span in ends]
    if len(functions) < 2:
        return [function.removesuffix("::") for function in functions]
    calls: nx.DiGraph[str] = nx.DiGraph()
    for function in distances_from([functions[1]], partial(_callers, graph), _LONGEST_WAY):
        calls.add_edges_from((caller, function) for caller in _callers(graph, function))
    is_joined = all(map(calls.has_node, functions)) and nx.has_path(calls, *functions)
    return [one.removesuffix("::") for one in (nx.shortest_path(calls, *functions) if is_joined else functions)]


def _provider_of(function: str) -> str:
    path, name = place(function)
    return node(path, name.partition(".")[0] if "." in name else "")


def _callers(graph: Graph, function: str) -> list[str]:
    """With the method that it overrides, and the function that it is nested in."""
    running, (path, name) = graph.summarised(running_paths), place(function)
    edges = (edge for edge in graph.incoming(function) if edge.kind in INVOKING or calls_what_it_reads(graph, edge))
    sure = (edge for edge in edges if edge.path in running and is_sure(graph, edge) and not is_in_a_test(graph, edge))
    outer = graph.symbol(node(path, name.rpartition(".")[0]))
    around = [node(path, outer.name)] if outer and outer.kind == "function" else []
    return [*ancestors(graph, function), *around, *map(graph.origin, sure)]
