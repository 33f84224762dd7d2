"""An outline of each piece of code that can run: whom it calls, under what, and which far ends it touches."""

import re
from collections import defaultdict
from enum import IntEnum, auto

from msgspec import Struct

from ethogram_handbook.claims.units.vocabulary import MAIN_COMMANDS
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import Branch, FileFacts
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.words import stem

_COMMAND_TEST = re.compile(r"(?:[cC]ommand|cmd|[mM]ode) (?:===?|in|matches) ([\[({]?[\"'].*)")
_QUOTED = re.compile(r"[\"']([\w-]+)[\"']")


class Way(IntEnum):
    CALLS = auto()
    GUESSED = auto()  # the call is matched by name alone
    PASSES = auto()  # the function is handed over as a value
    READS = auto()  # a variable, which may hold functions
    HOLDS = auto()  # the function is written inside this one


class Call(Struct, frozen=True, array_like=True, gc=False):
    target: str
    line: int
    way: Way
    conditions: int = 0
    is_recovery: bool = False  # it is made while an error is handled
    is_exact: bool = False  # no override of the target can be meant
    is_side_case: bool = False  # it is made only for a named case, such as a subcommand, that is not the main one


class Effect(Struct, frozen=True, array_like=True, gc=False):
    target: str  # such as `network:requests.post`
    line: int


class Routine(Struct, frozen=True, array_like=True, gc=False):
    """A function, a file's top level, or a variable that holds functions."""

    id: str
    start: int
    end: int
    is_function: bool
    calls: tuple[Call, ...]
    effects: tuple[Effect, ...]
    loops: tuple[Branch, ...]
    overrides: tuple[str, ...]

    @property
    def path(self) -> str:
        return place(self.id).path

    @property
    def name(self) -> str:
        return place(self.id).name

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def length(self) -> int:
        return self.end - self.start + 1


def routines_of(graph: Graph, path: str) -> list[Routine]:
    facts, links = graph.files[path].facts, graph.links(path)
    loops: dict[int, list[Branch]] = defaultdict(list)
    for branch in facts.branches:
        if branch.kind == "loop":
            loops[branch.owner].append(branch)
    inner: dict[str, list[Call]] = defaultdict(list)
    for symbol in facts.symbols:
        if symbol.kind == "function" and symbol.parent:
            inner[symbol.parent].append(Call(node(path, symbol.name), symbol.start, Way.HOLDS))
    found: dict[str, Routine] = {}
    for index, symbol in enumerate(facts.symbols):
        if symbol.is_test or symbol.kind == "class":
            continue
        edges = links.of(index)
        calls = [call for edge in edges if (call := _call(facts, edge))]
        named = {call.target for call in calls}
        calls += (call for call in inner.get(symbol.name, ()) if call.target not in named)
        is_function = symbol.kind == "function"
        if is_function or any(call.way is not Way.READS for call in calls):
            effects = tuple(Effect(edge.target, edge.line) for edge in edges if edge.kind == "effect")
            overrides = tuple(edge.target for edge in edges if edge.kind == "overrides")
            id_ = node(path, symbol.name)
            routine = Routine(
                id_, symbol.start, symbol.end, is_function, tuple(calls), effects, tuple(loops[index]), overrides
            )
            # Of overloads and their implementation, which share a name, the longest is the code.
            if id_ not in found or found[id_].length < routine.length:
                found[id_] = routine
    return list(found.values())


def _call(facts: FileFacts, edge: Edge) -> Call | None:
    target = place(edge.target)
    if edge.kind in ("calls", "constructs"):
        way = Way.CALLS if edge.resolved else Way.GUESSED
    elif edge.kind == "refers":
        way = Way.PASSES
    elif edge.kind == "reads" and target.path and target.name and "." not in target.name:
        return Call(edge.target, edge.line, Way.READS)
    else:
        return None
    branches = facts.conditions_at(edge.line)
    tests = [branch.test for branch in branches if branch.kind in ("if", "case")]
    is_exact = edge.kind == "constructs" or edge.manner == "super"
    is_recovery = any(branch.kind == "handler" for branch in branches)
    return Call(edge.target, edge.line, way, len(tests), is_recovery, is_exact, any(map(_is_side_case, tests)))


def _is_side_case(test: str) -> bool:
    found = _COMMAND_TEST.search(test)
    return found is not None and MAIN_COMMANDS.isdisjoint(map(stem, _QUOTED.findall(found[1])))
