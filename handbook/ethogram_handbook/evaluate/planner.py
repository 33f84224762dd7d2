"""A read-only planning agent. The two arms of the A/B differ only in the map that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, cast

from pydantic import BaseModel

from ethogram_core import EthogramError
from ethogram_core.masking import Masker
from ethogram_core.providers import Message, Model, Request
from ethogram_handbook.analysis.links import Relation
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.locate.answer import locate
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.request import parse_request
from ethogram_handbook.locate.weights import shipped
from ethogram_handbook.present import overview, sites, source, symbols, unit
from ethogram_handbook.present.result import deliver
from ethogram_handbook.source.history import History
from ethogram_handbook.source.paths import role_of

ARMS = ("map", "handbook")
_MAP_SIZE = 60_000
_SYSTEM = """\
You plan changes to a codebase that you can read but not edit. Find every file that the change has to touch, and no \
others. On each turn, either use one tool, or set tool to "finish" and give the files and a plan that says what to \
change in each. Write the plan about the code, not about how you found it. You have {turns} turns.

Tools:
- read: the source of a ref, such as path, path::symbol or path:10-80.
- search: the lines that contain some text.
{tools}
{map}"""
_HANDBOOK_TOOLS = """\
- unit: a behaviour unit's claims and evidence, by id.
- stage: the units of a stage, by id.
- locate: the likely change sites for a request.
- trace: a symbol's links, as "callers NAME", "readers NAME", "writers NAME", "callees NAME" or "overrides NAME".
"""


class Move(BaseModel):
    tool: Literal["read", "search", "unit", "stage", "locate", "trace", "finish"]
    argument: str
    files: list[str]
    plan: str


@dataclass(frozen=True)
class Arm:
    system: str
    tools: dict[str, Callable[[str], str]]
    masker: Masker


def repo_map(graph: Graph) -> str:
    """The tree with docstrings and signatures. A large project loses the docstrings, then the signatures."""
    paths = sorted((path for path in graph.files if is_code(path)), key=lambda path: (role_of(path) != "product", path))
    for detail in (2, 1, 0):
        lines = []
        for path in paths:
            for symbol in graph.files[path].facts.symbols[: None if detail and role_of(path) == "product" else 1]:
                signature = f"({', '.join(map(str, symbol.parameters))})" if symbol.kind == "function" else ""
                entry = f"  {symbol.name}{signature}" if symbol.name else path
                lines.append(entry + (f"  # {symbol.doc}" if symbol.doc and (detail == 2 or not symbol.name) else ""))
        if len(text := "\n".join(lines)) <= _MAP_SIZE:
            break
    return text[:_MAP_SIZE]


def arm_for(name: str, snapshot: Snapshot, history: History, turns: int) -> Arm:
    graph = snapshot.graph

    def search(text: str) -> str:
        files = (file for _, file in sorted(graph.files.items()) if text.lower() in file.text.lower())
        hits = ((f.path, n, line) for f in files for n, line in enumerate(f.lines, 1) if text.lower() in line.lower())
        return "\n".join(f"{path}:{number}: {line.strip()[:150]}" for path, number, line in islice(hits, 50))

    def find(request: str) -> str:
        ranking = Ranking(snapshot, history, parse_request(request), shipped())
        return deliver(sites.located(ranking, locate(ranking)), sites.text).text

    def trace(argument: str) -> str:
        relation, _, ref = argument.strip().partition(" ")
        return deliver(symbols.links(graph, ref, cast(Relation, relation), None, 0), symbols.text).text

    def read(ref: str) -> str:
        return deliver(source.evidence(graph, [ref]), source.text).text

    def open_unit(wanted: str) -> str:
        return deliver(unit.unit_result(snapshot, wanted, None, 0), unit.text).text

    def open_stage(stage: str) -> str:
        return deliver(overview.overview(snapshot, stage, 0, []), overview.text).text

    tools: dict[str, Callable[[str], str]] = {"read": read, "search": search}
    if name == "map":
        return Arm(
            _SYSTEM.format(turns=turns, tools="", map=f"<map>\n{repo_map(graph)}\n</map>"), tools, masker_of(graph)
        )
    tools |= {"locate": find, "trace": trace, "unit": open_unit, "stage": open_stage}
    handbook = f"<handbook>\n{open_stage('')}\n</handbook>"
    return Arm(_SYSTEM.format(turns=turns, tools=_HANDBOOK_TOOLS, map=handbook), tools, masker_of(graph))


async def plan(model: Model, arm: Arm, request: str, turns: int, max_tokens: int) -> Move:
    messages = [Message("user", f"Plan this change:\n{request}")]
    for left in reversed(range(turns)):
        move = await model.parse(arm.masker.hide(Request(messages, arm.system, max_tokens)), Move)
        if move.tool == "finish" or not left:
            break
        try:
            result = arm.tools[move.tool](move.argument) if move.tool in arm.tools else "You have no such tool."
        except EthogramError as error:
            result = str(error)
        reminder = "\nThis is your last turn: finish now." if left == 1 else ""
        messages += [
            Message("assistant", move.model_dump_json()),
            Message("user", (result or "Nothing was found.") + reminder),
        ]
    return move
