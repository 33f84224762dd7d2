"""Where a request can begin: what the manifest declares, a `main`, or what a library's users call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import networkx as nx

from ethogram_handbook.claims.units.anatomy.calls import Calls
from ethogram_handbook.claims.units.anatomy.routines import Way
from ethogram_handbook.claims.units.vocabulary import MAIN_COMMANDS, words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.model.flows import LiteralValue
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.source.paths import role_of

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_SCRIPT = re.compile(r"(?:([\w.-]+) *= *)?([\w.]+):([\w.]+)")
_SCRIPT_SECTION = re.compile(r"scripts\b")
_MOST_SCRIPTS = 40
_COMMAND_DECORATOR = re.compile(r"[\w.]+\.(?:command|callback|group)\b")
_COMMAND_FIELDS = ("Run", "RunE", "Action", "handler")
_SIDE_COMMAND = 4.0
SURE = 1.4
"""An entry with no more doubt than this is where the main program starts."""


@dataclass(frozen=True)
class Entry:
    function: str
    doubt: float  # as a distance
    text: str


def declared_entries(calls: Calls) -> dict[str, Entry]:
    declared, commands = list(_scripts(calls.graph)), list(_commands(calls))
    scripts = [entry for entry in declared if (code := calls.routines.get(entry.function)) and code.is_function]
    # A script may name an application object or a group. The main command beside it is then the product's.
    best = {place(entry.function).path: entry for entry in reversed(declared)}
    for command in commands:
        if (script := best.get(place(command.function).path)) and command.doubt < _SIDE_COMMAND:
            scripts.append(Entry(command.function, script.doubt + 0.3, command.text))
    found: dict[str, Entry] = {}
    for entry in sorted((*scripts, *_mains(calls, bool(scripts)), *commands), key=lambda entry: entry.doubt):
        if entry.function in calls.routines:
            found.setdefault(entry.function, entry)
    return found


def _scripts(graph: Graph) -> Iterator[Entry]:
    """The commands that a Python package installs. The one named most like the package is the product."""
    commands: list[tuple[str, str]] = []
    for path, file in graph.files.items():
        if path.rpartition("/")[2] not in _MANIFESTS or path.count("/") > 2 or role_of(path) == "test":
            continue
        for flow in file.facts.flows:
            value = flow.source.value if isinstance(flow.source, LiteralValue) else None
            if isinstance(value, str) and (found := _SCRIPT.fullmatch(value)):
                section = file.facts.symbols[flow.owner]
                if found[1] or _SCRIPT_SECTION.search(section.name):
                    commands.append((found[1] or section.short, f"{found[2]}.{found[3]}"))
    commands.sort(key=lambda pair: -round(SequenceMatcher(None, pair[0], pair[1].partition(".")[0]).ratio(), 1))
    for rank, (command, dotted) in enumerate(commands[:_MOST_SCRIPTS]):
        for match in look_up(graph, dotted).matches:
            yield Entry(match.node, 0.0 if rank == 0 else 3.0, f"The `{command}` command starts here.")


def _mains(calls: Calls, has_script: bool) -> Iterator[Entry]:
    """Of several functions named `main`, the product's is the one that sets most going."""
    mains = [routine.id for routine in calls.routines.values() if routine.name == "main" and routine.is_function]
    reach = {function: 1 + len(nx.descendants(calls.network, function)) for function in mains[:_MOST_SCRIPTS]}
    most = max(reach.values(), default=0)
    for function, reached in reach.items():
        # A program whose commands a framework calls reaches little, but then it stands at the top.
        is_first = reached == most or function.count("/") == 0
        is_beside = has_script or not {"server", "script", "tool", "gui"}.isdisjoint(words_in(place(function).path))
        yield Entry(function, (0.5 if is_first else 4.0) + 3 * is_beside, "The program starts here.")
    for routine in calls.routines.values():
        if not routine.name and routine.path.endswith("__main__.py"):
            for call in routine.calls:
                if call.way is Way.CALLS:
                    yield Entry(call.target, 0.4 + routine.path.count("/"), "Running the package starts here.")


def _commands(calls: Calls) -> Iterator[Entry]:
    """The functions that a command-line framework calls."""
    graph = calls.graph
    for path in sorted(set(graph.postings["command"]) & {routine.path for routine in calls.routines.values()}):
        file = graph.files[path]
        for symbol in file.facts.symbols:
            holder = file.symbol(symbol.parent) if symbol.short in _COMMAND_FIELDS else None
            is_held = holder is not None and holder.kind == "variable"
            if symbol.kind == "function" and (is_held or any(map(_COMMAND_DECORATOR.match, symbol.decorators))):
                is_main = not MAIN_COMMANDS.isdisjoint(words_in(symbol.parent if is_held else symbol.short))
                yield Entry(node(path, symbol.name), 1.5 if is_main else _SIDE_COMMAND, "A command starts here.")


def outside_users(graph: Graph, function: str) -> int:
    """How many tests, examples and scripts call it, which shows what a library's users call."""
    return len({edge.path for edge in graph.incoming(function, {"calls"}) if role_of(edge.path) != "product"})


def is_public(function: str) -> bool:
    name = place(function).name
    return bool(name) and not any(part.startswith("_") and part != "__call__" for part in name.split("."))
