"""Cuts a symbol into its rules, and says how much each decides.

A rule is a test with what it leads to, or one statement. It is read with the branches around it, and with the
statements that set what it tests.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate.pieces import Piece, pieces_of
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.ids import kind_of, short_name
from ethogram_handbook.model.trees import Binary, Call, Choice, Compare, Constant, Expression, Name, last_name, walk

_BY_KIND = {"guard": 1.0, "exit": 0.8, "write": 0.9, "default": 1.0, "local": 0.6, "call": 0.7, "text": 1.0}
_FOR_THE_REST = 0.15
_FOR = {
    "setting": 3.0,
    "constant": 2.8,
    "early exit": 3.5,
    "bound": 1.5,
    "number": 2.0,
    "fallback": 2.0,
    "comment": 2.0,
    "effect": 2.0,
    "change": 1.6,
    "step": 1.5,
}
"""How many times likelier a statement with this is to answer a question about behaviour."""
_UNSEEN = ("debug", "trace", "info")  # the levels of logging that tell a user of no fault
_LEVELS = (*_UNSEEN, "warn", "warning", "error", "exception", "print", "println")
_SHORT_BRANCH, _SHORT_FUNCTION = 2, 6  # statements
_MOST_SETTERS = 3
_COUNTING = (0, 1, 2)  # these ask whether there is anything, or more than one, and set no limit


@dataclass(frozen=True)
class Rule:
    own: Piece
    worth: float
    needs: list[Piece]
    reads: list[Edge]


def rules_of(graph: Graph, file: File, index: int) -> list[Rule]:
    """One for each piece."""
    pieces = _without_logging(file, pieces_of(file, index))
    edges: dict[int, list[Edge]] = defaultdict(list)
    for edge in graph.links(file.path).of(index):
        edges[edge.line].append(edge)
    setters: dict[str, list[Piece]] = defaultdict(list)
    before = _earlier_arms(file, pieces)
    rules: dict[Piece, Rule] = {}
    for piece in pieces:
        operations = [one for one in file.facts.operations_at(piece.start) if one.start >= piece.start]
        nodes = [node for one in operations for node in walk(one.value)]
        own = [edge for line in range(piece.start, piece.end + 1) for edge in edges.get(line, ())]
        signs = [] if _log_level(file, piece) else list(_signs(file, piece, nodes, own))
        needs = [*_context(piece, before), *_consequences(piece)]
        if piece.kind == "guard" or "number" in signs:
            tested = (setters[node.name] for node in nodes if type(node) is Name)
            given = [one for found in tested for one in (found if len(found) <= _MOST_SETTERS else found[-1:])]
            needs += (other for one in given for other in (one, *_context(one, before)))
        if (head := rules.get(piece.under or piece)) and piece in head.needs:
            needs += head.needs
        if len(pieces) <= _SHORT_FUNCTION and file.facts.code:
            needs += pieces
        worth = _BY_KIND.get(piece.kind, _FOR_THE_REST) * math.prod(_FOR[sign] for sign in signs)
        rules[piece] = Rule(piece, worth, [one for one in dict.fromkeys(needs) if one is not piece], own)
        for name in {one.target.name for one in operations if type(one.target) is Name}:
            setters[name].append(piece)
    return list(rules.values())


def _signs(file: File, piece: Piece, nodes: list[Expression], edges: list[Edge]) -> Iterator[str]:
    operators = {node.operator for node in nodes if isinstance(node, Compare | Binary) and not _counts(node)}
    called = {last_name(node.callee).lower() for node in nodes if type(node) is Call}
    signs = {
        "setting": any(kind_of(edge.target) in ("env", "flag") for edge in edges),
        "constant": any(edge.kind == "reads" and short_name(edge.target).isupper() for edge in edges),
        "early exit": piece.kind == "guard" and any(one.kind == "exit" for one in piece.inside),
        "bound": bool(operators & {"<", "<=", ">", ">="} or called & {"min", "max"}),
        "number": any(_number(node) not in (None, *_COUNTING) for node in nodes),
        "fallback": piece.kind != "guard" and (bool(operators & {"or", "??"}) or Choice in map(type, nodes)),
        "comment": file.lines[max(piece.start - 2, 0)].lstrip().startswith(("# ", "//")),
        "effect": any(edge.kind == "effect" for edge in edges),
        "change": any(edge.is_change for edge in edges),
        "step": any(edge.kind == "calls" for edge in edges),
    }
    return (sign for sign, holds in signs.items() if holds)


def _number(node: Expression) -> float | None:
    return node.value if type(node) is Constant and isinstance(node.value, int | float) else None


def _counts(node: Expression) -> bool:
    return type(node) is Compare and _number(node.right) in _COUNTING


def _context(piece: Piece, before: dict[Piece, Piece]) -> list[Piece]:
    """The branches around it, and for each the arm or the attempt that comes before."""
    found = [piece, *piece.heads]
    for one in found:
        if earlier := before.get(one):
            found += [earlier, *earlier.inside[:1]] if earlier.handlers else [earlier]
    return found[1:]


def _earlier_arms(file: File, pieces: list[Piece]) -> dict[Piece, Piece]:
    """The test that has failed when an `else if` is tried, and the `try` of a handler."""
    found = {handler: piece for piece in pieces for handler in piece.handlers}
    last: dict[Piece | None, Piece] = {}
    for piece in (one for one in pieces if one.kind == "guard"):
        if piece.under in last and file.lines[piece.start - 1].lstrip("} \t").startswith(("elif", "else")):
            found[piece] = last[piece.under]
        last[piece.under] = piece
    return found


def _consequences(piece: Piece) -> list[Piece]:
    """A short branch is read whole. Of a longer one, how it ends."""
    inside = list(piece.inside)
    for one in inside:
        if len(inside) > _SHORT_BRANCH:
            return [one for one in piece.inside if one.kind == "exit"] or piece.inside[:1]
        inside += one.inside
    return inside


def _log_level(file: File, piece: Piece) -> str:
    calls = (one.value for one in file.facts.operations_at(piece.start) if piece.kind in ("message", "call"))
    names = (last_name(call.callee).lower().removesuffix("f") for call in calls if type(call) is Call)
    return next((name for name in names if name in _LEVELS), "")


def _without_logging(file: File, pieces: list[Piece]) -> list[Piece]:
    dropped: set[Piece] = set()
    for piece in reversed(pieces):
        kept = [inner for inner in piece.inside if inner not in dropped]
        if piece.inside and not kept:  # a branch that only logs still shows that it does nothing else
            dropped.difference_update(kept := piece.inside[:1])
        piece.inside = kept
        if _log_level(file, piece) in _UNSEEN:
            dropped.add(piece)
    return [piece for piece in pieces if piece not in dropped]
