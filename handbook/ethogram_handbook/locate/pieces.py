"""Cuts a symbol into pieces by its structure, and orders pieces by what they are worth for the room that they take."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.lines import is_comment
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.trees import (
    Arm,
    Assignment,
    Attribute,
    Binary,
    Call,
    Choice,
    Closure,
    Compare,
    Constant,
    Evaluation,
    Exit,
    Expression,
    Fork,
    Items,
    Name,
    Record,
    Statement,
    Template,
    walk,
)

Kind = Literal["guard", "branch", "exit", "write", "local", "default", "call", "message", "text"]
"""A `branch`, such as `else` or `try`, has no condition of its own. A `message` is a call that only says a text."""

LONGEST_LINE = 200
_MOST_PIECES = 1500
_NUMBER_WIDTH = 6
_HEADING = 70  # about what it takes to name a symbol and its file
_BY_OPERATOR = {
    **dict.fromkeys(["<", "<=", ">", ">="], "bound"),
    **dict.fromkeys(["or", "??"], "fallback"),
    **dict.fromkeys(["+", "-", "*", "/", "//", "**", ":"], "arithmetic"),
}
_BY_HOW = {
    "parameter": "parameter",
    "decorator": "decorator",
    **dict.fromkeys(["raise", "panic", "fail", "exit"], "failure"),
}


@dataclass(eq=False, slots=True)
class Piece:
    """A statement, or the head of a branch."""

    path: str
    owner: int
    start: int
    end: int
    kind: Kind
    under: "Piece | None" = None  # the head of the branch that it stands in
    signs: set[str] = field(default_factory=set)
    """What its syntax shows, such as a `bound` or a `fallback`."""
    is_literal: bool = False  # it gives a name a value that is written out
    is_alternative: bool = False  # it is a head such as `else`, without which what is under it reads as its opposite
    inside: "list[Piece]" = field(default_factory=list)
    """What stands directly in this branch."""
    handlers: "list[Piece]" = field(default_factory=list)  # of a `try`

    def __repr__(self) -> str:
        return f"{self.path}:{self.start}"

    @property
    def leaves(self) -> bool:
        """Whether it is a guard that leads to an exit."""
        return self.kind == "guard" and any(one.kind == "exit" for one in self.inside)

    @property
    def heads(self) -> "Iterator[Piece]":
        """Of the branches around it, innermost first."""
        head = self.under
        while head:
            yield head
            head = head.under


def pieces_of(file: File, owner: int) -> list[Piece]:
    """In order. Where the language is not lowered, each line is one."""
    facts = file.facts
    symbol = facts.symbols[owner]
    if symbol.kind == "variable":
        values = [one.value for one in facts.operations(owner) if one.kind == "store"]
        nodes = [node for value in values for node in walk(value)]
        is_literal = not facts.code or any(map(_says_a_value, values))
        signs = {*map(_sign_of, nodes), "literal" if is_literal else ""} - {""}
        return [Piece(file.path, owner, symbol.start, symbol.end, "default", None, signs, is_literal)]
    if not facts.code or isinstance(file.language, Outline):
        return _by_indentation(file, owner)
    cutter = _Cutter(file.path, owner)
    cutter.block(facts.code.get(owner, ()), None)
    return cutter.pieces[:_MOST_PIECES]


def _by_indentation(file: File, owner: int) -> list[Piece]:
    """Each line stands under the last one before it that is indented less, unless that is the symbol's own."""
    symbol, pieces, above = file.facts.symbols[owner], [], list[tuple[int, Piece]]()
    for line in range(symbol.start, min(symbol.end, symbol.start + _MOST_PIECES) + 1):
        text = file.source(line, line)
        if text.strip() and file.facts.owner_of(line, line) == owner:
            depth = len(text) - len(text.lstrip())
            while above and above[-1][0] >= depth:
                above.pop()
            is_nested = file.language.is_code and len(above) > bool(owner)
            piece = Piece(
                file.path, owner, line, line, "text", above[-1][1] if is_nested else None, is_alternative=True
            )
            pieces.append(piece)
            above.append((depth, piece))
    return pieces


def heads_of(path: str, owner: int, fork: Fork, under: Piece | None) -> list[Piece]:
    """One for each arm, without what stands in it."""
    heads: list[Piece] = []
    for arm in fork.arms:
        kind: Kind = "guard" if arm.test is not None and fork.kind != "for" else "branch"
        above = heads[-1] if heads and arm.kind == "else" else under
        heads.append(Piece(path, owner, arm.line, _end_of_head(arm), kind, above, is_alternative=bool(heads)))
    return heads


def body_lines(file: File, pieces: Sequence[Piece]) -> list[int]:
    """The lines of code from a symbol's first statement to its end. One that only closes a bracket is left out."""
    symbol = file.facts.symbols[pieces[0].owner]
    start = next((one.start for one in pieces if one.signs.isdisjoint(("parameter", "decorator"))), symbol.start)
    start = max(start, symbol.start)
    lines = enumerate(file.lines[start - 1 : symbol.end], start)
    stated = {line for one in pieces for line in range(one.start, one.end + 1)}
    return [at for at, line in lines if line.strip(" \t()[]{},;") and (at in stated or not is_comment(line))]


class _Cutter:
    def __init__(self, path: str, owner: int) -> None:
        self._path, self._owner = path, owner
        self.pieces: list[Piece] = []

    def block(self, code: Iterable[Statement], under: Piece | None) -> None:
        for statement in code:
            if isinstance(statement, Fork):
                self._fork(statement, under)
            elif statement.owner == self._owner and (kind := _kind_of(statement)):
                piece = self._add(statement.start, statement.end, kind, under, statement.value)
                piece.signs |= {_BY_HOW.get(statement.how, "")} - {""}

    def _fork(self, fork: Fork, under: Piece | None) -> None:
        if fork.kind in ("match", "switch"):
            under = self._add(fork.line, fork.line, "branch", under, fork.subject)
        earlier = first = None
        for arm in fork.arms:
            is_condition = arm.test is not None and fork.kind != "for"
            # An `else` says nothing without the test before it.
            head = self._add(
                arm.line,
                _end_of_head(arm),
                "guard" if is_condition else "branch",
                earlier if arm.kind == "else" else under,
                arm.test,
            )
            head.is_alternative = first is not None
            self.block(arm.code, head)
            earlier, first = head, first or head
            if arm.kind == "handler" and head is not first:
                first.handlers.append(head)
                head.signs.add("handler")

    def _add(self, start: int, end: int, kind: Kind, under: Piece | None, value: Expression | None) -> Piece:
        nodes = list(walk(value))
        closures = [node for node in nodes if type(node) is Closure and node.end > node.line]
        end = min([end, *(closure.line for closure in closures)])
        signs = {*map(_sign_of, nodes), "bare" if len(nodes) < 2 else ""} - {""}
        piece = Piece(self._path, self._owner, start, max(start, end), kind, under, signs)
        if self.pieces and (last := self.pieces[-1]).start == start:  # several statements on one line
            last.end, last.signs = max(last.end, end), last.signs | signs
            last.kind = "guard" if kind == "guard" else last.kind
            piece = last
        else:
            self.pieces.append(piece)
            if under:
                under.inside.append(piece)
        for closure in closures:
            self.block(closure.code, piece)
        return piece


def _kind_of(statement: Assignment | Evaluation | Exit) -> Kind | None:
    if type(statement) is Exit:
        return "exit"
    if type(statement) is Assignment:
        if statement.how in ("parameter", "declare", "default", "fill"):
            return "default" if _says_a_value(statement.value) else None
        return "local" if type(statement.target) is Name else "write"
    value = statement.value
    said = value.arguments[0] if type(value) is Call and value.arguments else None
    is_text = type(said) is Template or (type(said) is Constant and type(said.value) is str and " " in said.value)
    is_bound = type(value) is Call and any(type(one) in (Items, Record) for one in value.arguments)  # as SQL is
    return "message" if is_text and not is_bound else "call"


def _says_a_value(value: Expression | None) -> bool:
    """`None`, or the text that a logger is named by, says nothing."""
    if type(value) in (Items, Record, Name, Attribute):
        return True
    if type(value) is Call:
        return any(type(node) is Constant and (_is_number(node) or node.value is True) for node in walk(value))
    return any(type(node) is Constant and node.value is not None for node in walk(value))


def _sign_of(node: Expression) -> str:
    if type(node) is Constant:
        return "number" if _is_number(node) else "truth" if type(node.value) is bool else ""
    if type(node) is Compare or type(node) is Binary:
        return _BY_OPERATOR.get(node.operator, "")
    return "fallback" if type(node) is Choice else ""


def _is_number(node: Expression) -> bool:
    return type(node) is Constant and type(node.value) in (int, float) and node.value not in (0, 1)


def _end_of_head(arm: Arm) -> int:
    return max([arm.line, *(node.end if type(node) is Call else node.line for node in walk(arm.test))])


@dataclass(eq=False, slots=True)
class Offer:
    """Lines that an answer may show."""

    path: str
    owner: int
    lines: Sequence[int]
    worth: float
    needs: "Sequence[Offer]" = ()
    """What it cannot be read without."""
    size: int = 0  # in characters, if it is not shown as its lines are written


def best_first(files: Mapping[str, File], offers: Iterable[Offer], room: int) -> Iterator[list[Offer]]:
    """Each offer with what it needs and is not shown yet, by worth for each character, until the room is used up."""
    ordered = sorted(offers, key=lambda offer: (offer.path, offer.owner))
    groups = [dict.fromkeys((offer, *offer.needs)) for offer in ordered]
    holding: dict[Offer, list[int]] = defaultdict(list)
    unopened: dict[tuple[str, int], list[int]] = defaultdict(list)
    for at, offer in enumerate(ordered):
        unopened[offer.path, offer.owner].append(at)
        for one in groups[at]:
            holding[one].append(at)
    costs = {one: _cost(files[one.path], one.lines) for one in holding}
    sizes = [_HEADING + sum(map(costs.__getitem__, group)) for group in groups]
    worths = [sum(one.worth for one in group) for group in groups]

    def rating(at: int) -> tuple[float, int, int]:
        return -round(worths[at] / max(1, sizes[at]), 12), at, sizes[at]

    queue = sorted(map(rating, range(len(ordered))))
    while queue and room > 0:
        _, chosen, size = heapq.heappop(queue)
        offer, group = ordered[chosen], list(groups[chosen])
        if size != sizes[chosen] or offer not in group or size > room:  # rated again since, shown, or too long
            continue
        room -= size
        yield group
        cheaper = set(unopened.pop((offer.path, offer.owner), ()))
        for at in cheaper:
            sizes[at] -= _HEADING
        for one in group:
            cheaper.update(holding[one])
            for at in holding[one]:
                del groups[at][one]
                sizes[at], worths[at] = sizes[at] - costs[one], worths[at] - one.worth
        for at in cheaper:
            heapq.heappush(queue, rating(at))


def _cost(file: File, lines: Iterable[int]) -> int:
    return sum(_NUMBER_WIDTH + min(LONGEST_LINE, len(file.lines[line - 1].strip())) for line in lines)
