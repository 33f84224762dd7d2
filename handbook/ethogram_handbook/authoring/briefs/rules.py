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
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.ids import kind_of, node, place, short_name
from ethogram_handbook.model.trees import (
    Binary,
    Call,
    Compare,
    Constant,
    Expression,
    Name,
    last_name,
    text_of,
    walk,
)

_BY_KIND = {"guard": 1.0, "exit": 0.8, "write": 0.9, "default": 1.0, "local": 0.6, "call": 0.7, "text": 1.0}
_FOR_THE_REST = 0.15
_FOR = {
    "setting": 3.0,
    "constant": 2.8,
    "early exit": 3.5,
    "end of a loop": 2.5,
    "bound": 1.5,
    "number": 2.0,
    "fallback": 2.0,
    "comment": 2.0,
    "effect": 2.0,
    "change": 1.6,
    "step": 1.2,
    "several cases": 2.0,
    "check of a type": 0.6,
}
"""How many times likelier a statement with this is to answer a question about behaviour."""
_FOR_A_FUNCTION = {
    "configured": 1.4,
    "documented": 1.3,
    "private": 0.7,
    "calculation": 0.6,
    "scan": 0.35,
    "much used": 1.5,
    "widely used": 1.2,
    "refuses": 1.2,
}
_MANY_USES = 6  # by the product and its tests
_UNSEEN = ("debug", "trace", "info")  # the levels of logging that tell a user of no fault
_LEVELS = (*_UNSEEN, "warn", "warning", "error", "exception", "print", "println", "log", "echo")
_SHORT_BRANCH, _SHORT_FUNCTION = 2, 6  # statements
_MOST_SETTERS, _MOST_CONTEXT = 3, 12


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
        parts = [part for one in operations for part in walk(one.value)]
        own = [edge for line in range(piece.start, piece.end + 1) for edge in edges.get(line, ())]
        is_display = all(_log_level(file, one) for one in piece.inside or [piece])
        signs = [] if is_display else list(_signs(file, piece, parts, own))
        needs = [*_context(piece, before), *_consequences(piece)]
        if piece.kind == "guard" or "number" in signs:
            tested = (setters[part.name] for part in parts if type(part) is Name)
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


def weight_of(graph: Graph, file: File, index: int) -> float:
    """How much a function matters, whatever its single statements are."""
    symbol, edges = file.facts.symbols[index], graph.links(file.path).of(index)
    if symbol.kind != "function":
        return 1.0
    uses = graph.incoming(node(file.path, symbol.name), INVOKING)
    users = {edge.path for edge in uses if edge.resolved and edge.path != file.path}
    reads = [edge.target for edge in edges if edge.kind == "reads"]
    operations = file.facts.operations(index)
    is_pure = not reads and not any(edge.kind in ("effect", "writes") for edge in edges)
    signs = {
        "configured": any(kind_of(one) in ("env", "flag") or short_name(one).isupper() for one in reads),
        "documented": bool(symbol.doc),
        "private": symbol.short.startswith("_"),
        "calculation": is_pure,
        "scan": is_pure and any(one.how in ("+=", "-=") for one in operations),
        "much used": len(uses) >= _MANY_USES and bool(users),
        "widely used": len(users) >= _MANY_USES,
        "refuses": any(one.how in ("raise", "fail") for one in operations),
    }
    return math.prod(_FOR_A_FUNCTION[sign] for sign, holds in signs.items() if holds)


def _signs(file: File, piece: Piece, parts: list[Expression], edges: list[Edge]) -> Iterator[str]:
    operators = {part.operator for part in parts if type(part) is Compare}
    chains = (part for part in parts if type(part) is Binary and part.operator in ("and", "or", "??"))
    called = {last_name(part.callee).lower() for part in parts if type(part) is Call}
    signs = {
        "setting": any(kind_of(edge.target) in ("env", "flag") for edge in edges) or any(map(_is_a_key, parts)),
        "constant": any(edge.kind == "reads" and place(edge.target)[1].isupper() for edge in edges),
        "early exit": piece.kind == "guard" and bool(_exits(piece)),
        "end of a loop": any(_breaks(file, one) for one in _exits(piece)) and _is_in_an_open_loop(file, piece),
        "bound": ("bound" in piece.signs and Constant(0) not in parts) or bool(called & {"min", "max"}),
        "number": "number" in piece.signs,
        "fallback": piece.kind != "guard" and "fallback" in piece.signs,
        "comment": file.lines[max(piece.start - 2, 0)].lstrip().startswith(("# ", "//")),
        "effect": any(edge.kind == "effect" for edge in edges),
        "change": any(edge.is_change for edge in edges),
        "several cases": any(len(part.operands) > (piece.kind != "guard") + 1 for part in chains),
        "check of a type": "isinstance" in called or bool(operators & {"is", "is not", "instanceof"}),
        "step": any(edge.kind == "calls" for edge in edges),
    }
    return (sign for sign, holds in signs.items() if holds)


def _breaks(file: File, leaving: Piece) -> bool:
    return any(one.how in ("break", "return") for one in file.facts.operations_at(leaving.start))


def _is_in_an_open_loop(file: File, piece: Piece) -> bool:
    """A loop that has no test of its own ends only where its body says."""
    loops = [guard for guard in file.facts.guards_at(piece.start) if guard.kind == "loop"]
    return bool(loops) and (loops[-1].test is None or type(loops[-1].test) is Constant)


def _is_a_key(part: Expression) -> bool:
    """A text that is spelled as a variable of the environment is."""
    return text_of(part).isupper() and text_of(part).isidentifier() and "_" in text_of(part)


def _context(piece: Piece, before: dict[Piece, Piece]) -> list[Piece]:
    """The branches around it, and for each the arm or the attempt that comes before, and how it ends."""
    found = [piece, *piece.heads]
    for one in found:
        if (earlier := before.get(one)) and len(found) < _MOST_CONTEXT:
            found += (other for other in (earlier, *earlier.inside[:1]) if other not in found)
    return [*found[1:], *(inner for head in found[1:] if head.kind == "guard" for inner in _exits(head))]


def _exits(branch: Piece) -> list[Piece]:
    return [one for one in branch.inside if one.kind == "exit"]


def _earlier_arms(file: File, pieces: list[Piece]) -> dict[Piece, Piece]:
    """The test that has failed when an `else` is reached, and the `try` of a handler."""
    found = {handler: piece for piece in pieces for handler in piece.handlers}
    found |= {
        one: one.under
        for one in pieces
        if one.kind == "branch" and one.under and file.lines[one.start - 1].lstrip("} \t").startswith("else")
    }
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
            return _exits(piece) or piece.inside[:1]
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
