"""Ranks paragraphs of code by how much they decide, for the room that they take.

A paragraph is a branch with all that it leads to, and the statements that lead up to it. Single lines would take
less room, but a writer cannot tell from them what is true.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.claims.units.view import is_in_a_test
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.locate.pieces import Offer, Piece, best_first, pieces_of
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import kind_of, place
from ethogram_handbook.model.trees import Call, last_name
from ethogram_handbook.model.words import stems

_WORTH = {"guard": 0.5, "exit": 0.6, "write": 0.5, "default": 0.5, "local": 0.15, "message": 0.3, "text": 0.4}
_FOR_A_SETTING, _FOR_A_CONSTANT, _FOR_A_NUMBER = 2.0, 1.5, 0.4
_FOR_AN_EFFECT, _FOR_A_STEP = 0.5, 0.6  # a step is a call into the project
_FOR_EACH_LEVEL = 0.85  # of nesting
_FOR_EACH_PARAGRAPH = 0.92  # that its function has better ones, so that one long function does not take all the room
_FOR_A_WORD = 0.35  # of the behaviour's title, in a function's name or documentation
_NAMED, _IN_A_NAMED_SCOPE, _HELPER = 2.0, 1.0, 1.1
_ALREADY_CITED = 0.15
_PARAGRAPH, _LONGEST_STATEMENT, _LONGEST_CONSTANT = 12, 8, 45  # lines
_DEBUGGING = ("debug", "trace", "debugf")  # the logging levels that a user never sees
_MOST_SYMBOLS = 1500

Symbols = dict[tuple[str, int], float]
"""A weight for each symbol, by its path and its index."""


@dataclass(frozen=True)
class Ranked:
    groups: list[list[Offer]]
    """The best first. Each has an offer, with what that needs and no earlier group has."""
    offers: list[Offer]
    symbols: Symbols


def symbols_in(graph: Graph, scopes: Sequence[Span]) -> Symbols:
    """A function that is named outweighs those of a class or a file."""
    weights: Symbols = {}
    for scope in scopes:
        for index, symbol in enumerate(graph.files[scope.path].facts.symbols):
            is_inside = scope.start <= symbol.start and symbol.end <= scope.end
            is_named = symbol.name == scope.symbol and symbol.kind != "module"
            if (is_inside or is_named or not (index or scope.symbol)) and not symbol.is_test:
                weight = _NAMED if is_named else _IN_A_NAMED_SCOPE
                weights[scope.path, index] = max(weight, weights.get((scope.path, index), 0.0))
    return weights


def ranked(graph: Graph, scopes: Sequence[Span], title: str, cited: Mapping[str, set[int]], room: int) -> Ranked:
    """Lines that a claim already cites count for little, so that writing again goes on to others."""
    symbols = symbols_in(graph, scopes)
    weights = dict(list((symbols | _helpers(graph, symbols) | symbols).items())[:_MOST_SYMBOLS])
    offering, words = _Offering(graph, cited), set(stems(title))
    offers = [
        offer
        for (path, index), weight in weights.items()
        for offer in offering.of(
            graph.files[path],
            index,
            weight * _use(graph, path, index) * _likeness(graph.files[path].facts.symbols[index], words),
        )
    ]
    offers = list(dict.fromkeys([*offers, *offering.definitions.values()]))
    return Ranked(list(best_first(graph.files, offers, room)), offers, symbols)


def route(graph: Graph, scopes: Sequence[Span], room: int) -> Ranked:
    """Only the calls into the project, each under its guards. One to a longer function sets more going."""
    symbols, offers = symbols_in(graph, scopes), []
    for path, index in list(symbols)[:_MOST_SYMBOLS]:
        file, sizes = graph.files[path], defaultdict[int, int](int)
        for edge in graph.links(path).of(index):
            if edge.kind == "calls" and (callee := graph.symbol(edge.target)):
                sizes[edge.line] = max(sizes[edge.line], callee.end - callee.start + 1)
        heading = [Offer(path, index, [defining_line(file, file.facts.symbols[index].start)], 0.0)] if index else []
        pieces = pieces_of(file, index)
        heads = {one: Offer(path, index, _lines(one), 0.0) for one in pieces if one.inside}
        around = {line: [heads[head] for head in one.heads] for one in pieces for line in range(one.start, one.end + 1)}
        for rank, line in enumerate(sorted(sizes, key=sizes.__getitem__, reverse=True)):
            worth = math.sqrt(sizes[line]) * _FOR_EACH_PARAGRAPH**rank
            offers.append(Offer(path, index, [line], worth, [*heading, *around.get(line, ())]))
    return Ranked(list(best_first(graph.files, offers, room)), offers, symbols)


def _helpers(graph: Graph, symbols: Symbols) -> Symbols:
    """What a named function calls in its own file decides for it."""
    found: Symbols = {}
    for (path, index), weight in symbols.items():
        for edge in graph.links(path).of(index) if weight == _NAMED else ():
            home, name = place(edge.target)
            if edge.kind == "calls" and edge.resolved and home == path and name in graph.files[path].facts.named:
                found[path, graph.files[path].facts.named[name]] = _HELPER
    return found


def _use(graph: Graph, path: str, index: int) -> float:
    """What the rest of the project, and its tests, call matters somewhat more."""
    symbol = graph.files[path].facts.symbols[index]
    edges = graph.incoming(f"{path}::{symbol.name}", INVOKING) if symbol.kind == "function" else []
    outside = {edge.path for edge in edges if edge.path != path and edge.resolved and not is_in_a_test(graph, edge)}
    return 1 + 0.15 * math.log2(1 + min(len(outside), 7)) + 0.1 * any(is_in_a_test(graph, edge) for edge in edges)


def _likeness(symbol: Symbol, words: set[str]) -> float:
    return 1 + _FOR_A_WORD * min(3, len(words.intersection(stems(f"{symbol.short} {symbol.doc}"))))


class _Offering:
    def __init__(self, graph: Graph, cited: Mapping[str, set[int]]) -> None:
        self._graph, self._cited, self._constants = graph, cited, Constants(graph)
        self.definitions: dict[tuple[str, int], Offer] = {}

    def of(self, file: File, index: int, weight: float) -> Iterator[Offer]:
        symbol = file.facts.symbols[index]
        if symbol.kind in ("variable", "section"):
            yield self._definition(file, index, weight)
            return
        heading = [Offer(file.path, index, [defining_line(file, symbol.start)], 0.0)] if index else []
        edges: dict[int, list[Edge]] = defaultdict(list)
        for edge in self._graph.links(file.path).of(index):
            edges[edge.line].append(edge)
        pieces = _without_debugging(file, pieces_of(file, index))
        heads = {one: Offer(file.path, index, _lines(one), 0.0) for one in pieces if one.inside}
        offers = []
        for paragraph in _paragraphs([one for one in pieces if one.under is None]):
            worth, constants = 0.0, []
            for piece in paragraph:
                own = [edge for line in _lines(piece) for edge in edges.get(line, ())]
                constants += (read := [found for edge in own if (found := self._constant(edge, weight))])
                worth += _worth(piece, own, bool(read)) * self._freshness(file.path, piece.start)
            around = [heads[head] for head in paragraph[0].heads]
            lines = sorted({line for piece in paragraph for line in _lines(piece)})
            needs = list(dict.fromkeys([*heading, *around, *constants]))
            offers.append(Offer(file.path, index, lines, weight * worth * _FOR_EACH_LEVEL ** len(around), needs))
        for rank, offer in enumerate(sorted(offers, key=lambda offer: -offer.worth / len(offer.lines))):
            offer.worth *= _FOR_EACH_PARAGRAPH**rank
        yield from offers

    def _constant(self, edge: Edge, weight: float) -> Offer | None:
        is_read = edge.kind == "reads" and not kind_of(edge.target)
        found = self._constants.definition_of(edge.target) if is_read else None
        if found is None or found.is_default or not (found.name.isupper() or self._constants.value_of(found)):
            return None
        return self._definition(self._graph.files[found.path], found.operation.owner, weight)

    def _definition(self, file: File, index: int, weight: float) -> Offer:
        symbol = file.facts.symbols[index]
        lines = range(symbol.start, min(symbol.end, symbol.start + _LONGEST_CONSTANT - 1) + 1)
        offer = self.definitions.setdefault((file.path, index), Offer(file.path, index, lines, 0.0))
        values = (self._constants.value(file.path, one.value, one) for one in file.facts.operations(index))
        has_value = symbol.kind == "section" or any(known and known.value not in (None, ()) for known in values)
        worth = (_FOR_A_CONSTANT if has_value else 0.1) * len(lines) ** 0.8 * self._freshness(file.path, symbol.start)
        offer.worth = max(offer.worth, weight * worth)
        return offer

    def _freshness(self, path: str, line: int) -> float:
        return _ALREADY_CITED if line in self._cited.get(path, ()) else 1.0


def _lines(piece: Piece) -> range:
    """Part of a condition would mislead, so a guard or an exit is whole unless it is very long."""
    most = _LONGEST_CONSTANT if piece.kind in ("guard", "exit") else _LONGEST_STATEMENT
    return range(piece.start, min(piece.end, piece.start + most - 1) + 1)


def _without_debugging(file: File, pieces: list[Piece]) -> list[Piece]:
    dropped: set[Piece] = set()
    for piece in reversed(pieces):
        calls = (one.value for one in file.facts.operations_at(piece.start) if piece.kind in ("message", "call"))
        is_log = any(isinstance(call, Call) and last_name(call.callee).lower() in _DEBUGGING for call in calls)
        piece.inside = [inner for inner in piece.inside if inner not in dropped]
        if is_log:
            dropped.add(piece)
    return [piece for piece in pieces if piece not in dropped]


def _paragraphs(block: list[Piece]) -> Iterator[list[Piece]]:
    """A branch that is too long for one is divided in the same way."""
    paragraph: list[Piece] = []
    for piece in block:
        whole = _with_all_inside(piece)
        is_long = sum(len(_lines(one)) for one in whole) > _PARAGRAPH
        if not is_long or not piece.inside:
            paragraph += whole
        size = sum(len(_lines(one)) for one in paragraph)
        if paragraph and (is_long or size >= (_PARAGRAPH // 2 if piece.kind == "guard" else _PARAGRAPH)):
            yield paragraph
            paragraph = []
        if is_long:
            yield from _paragraphs(piece.inside)
    if paragraph:
        yield paragraph


def _with_all_inside(piece: Piece) -> list[Piece]:
    found = [piece]
    for one in found:
        found += one.inside
    return found


def _worth(piece: Piece, edges: list[Edge], reads_a_constant: bool) -> float:
    return (
        _WORTH.get(piece.kind, 0.1)
        + _FOR_A_SETTING * any(kind_of(edge.target) in ("env", "flag") for edge in edges)
        + _FOR_A_CONSTANT * reads_a_constant
        + _FOR_A_NUMBER * piece.has_number
        + _FOR_AN_EFFECT * any(edge.kind == "effect" for edge in edges)
        + _FOR_A_STEP * any(edge.kind == "calls" or edge.is_change for edge in edges)
    )
