"""Ranks the rules of some code by how much they decide, for the room that they take."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.authoring.briefs.rules import rules_of, weight_of
from ethogram_handbook.claims.units.view import is_in_a_test
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.locate.pieces import Offer, Piece, best_first, pieces_of
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import kind_of, node, place
from ethogram_handbook.model.words import parts, stems
from ethogram_handbook.present.condensing import Row, row_of

_FOR_A_CONSTANT = 2.0
_FOR_EACH_RULE = 0.985  # that its function has better ones, so that one long function does not take all the room
_FOR_EACH_CALL = 0.92  # likewise, on a route
_FOR_A_REPEAT = 0.6  # of a statement, word for word
_FOR_A_WORD = 0.3  # of the behaviour's title, in a function's name or documentation
_NAMED, _IN_A_NAMED_SCOPE = 1.5, 1.0
_FOR_A_HELPER, _FOR_A_FAR_HELPER = 0.45, 0.3  # in the same file as its caller, or in another
_MOST_USERS = 2  # files. A function that more call is the project's, and no one behaviour's
_FOR_THE_FIRST = 3.0  # rule of each thing that is covered, so that none goes unseen
_ALREADY_CITED = 0.15
_LONGEST = {"guard": 900, "exit": 400, "default": 360}  # characters. Part of a condition would mislead
_LONGEST_STATEMENT = 180
_NUMBERING, _USUAL_ROW = 8, 40
_FOR_ITS_SIZE = 0.7  # a list says more than one number does, though less for each character
_MOST_SYMBOLS, _MOST_SCOPES = 1500, 30

Symbols = dict[tuple[str, int], float]
"""A weight for each symbol, by its path and its index."""


@dataclass
class Ranking:
    graph: Graph
    symbols: Symbols
    rows: dict[Offer, Row] = field(default_factory=dict)
    """Every offer, and how it is shown."""

    def best_first(self, room: int) -> list[list[Offer]]:
        """Each group has an offer, with what that needs and no earlier group has."""
        return list(best_first(self.graph.files, (offer for offer in self.rows if offer.worth), room))

    def offer(self, file: File, index: int, row: Row) -> Offer:
        offer = Offer(file.path, index, range(row.start, row.end + 1), 0.0, size=_NUMBERING + len(row.text))
        self.rows[offer] = row
        return offer

    def heading(self, file: File, index: int) -> list[Offer]:
        """Up to its name. The parameters that have a default are rules of their own."""
        symbol = file.facts.symbols[index]
        line = defining_line(file, symbol.start)
        row = row_of(file, line, line, _LONGEST_STATEMENT)
        named = "".join(row.text.partition(symbol.short)[:2]) if symbol.short else ""
        return [self.offer(file, index, row._replace(text=named))] if index else []

    def piece(self, file: File, piece: Piece) -> Offer:
        longest = _LONGEST.get(piece.kind, _LONGEST_STATEMENT)
        row = row_of(file, piece.start, piece.end, longest, keeps_texts=piece.kind == "guard")
        return self.offer(file, piece.owner, row)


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


def ranked(
    graph: Graph,
    scopes: Sequence[Span],
    title: str,
    cited: Mapping[str, set[int]],
    is_taken: Callable[[str], bool],
    apart: Collection[str] = (),
) -> Ranking:
    """Lines that a claim already cites count for little, so that writing again goes on to others.

    `is_taken` says of a helper whether another behaviour tells of it, and the functions in `apart` are left out.
    """
    ranking = Ranking(graph, symbols_in(graph, scopes))
    kept = (key for key in ranking.symbols if node(key[0], graph.files[key[0]].facts.symbols[key[1]].name) not in apart)
    own = {key: ranking.symbols[key] for key in islice(kept, _MOST_SYMBOLS)}
    offering, words = _Offering(ranking, cited), set(stems(title))
    for (path, index), weight in (own | _helpers(graph, own, is_taken)).items():
        file = graph.files[path]
        offering.add(file, index, weight * weight_of(graph, file, index) * _likeness(file.facts.symbols[index], words))
    for scope in scopes[:_MOST_SCOPES]:
        inside = (one for one in ranking.rows if one.path == scope.path and scope.start <= one.lines[0] <= scope.end)
        if best := max(inside, key=lambda offer: offer.worth, default=None):
            best.worth *= _FOR_THE_FIRST
    return ranking


def route(graph: Graph, scopes: Sequence[Span]) -> Ranking:
    """Only the calls into the project, each under its guards. One to a longer function sets more going."""
    ranking = Ranking(graph, symbols_in(graph, scopes))
    for path, index in list(ranking.symbols)[:_MOST_SYMBOLS]:
        file, sizes = graph.files[path], defaultdict[int, int](int)
        for edge in graph.links(path).of(index):
            if edge.kind == "calls" and (callee := graph.symbol(edge.target)):
                sizes[edge.line] = max(sizes[edge.line], callee.end - callee.start + 1)
        heading = ranking.heading(file, index)
        offers = {piece: ranking.piece(file, piece) for piece in pieces_of(file, index)}
        reach = {piece: max(sizes.get(line, 0) for line in offer.lines) for piece, offer in offers.items()}
        for rank, piece in enumerate(sorted(offers, key=reach.__getitem__, reverse=True)):
            offers[piece].worth = math.sqrt(reach[piece]) * _FOR_EACH_CALL**rank
            offers[piece].needs = [*heading, *(offers[head] for head in piece.heads)]
    return ranking


def _helpers(graph: Graph, symbols: Symbols, is_taken: Callable[[str], bool]) -> Symbols:
    """What the code calls decides for it, and so does what those call in their own files."""
    found: Symbols = {}
    queue = [(path, index, weight, True) for (path, index), weight in symbols.items()]
    for path, index, weight, is_covered in queue:
        for edge in (edge for edge in graph.links(path).of(index) if edge.kind == "calls" and edge.resolved):
            home, name = place(edge.target)
            at = graph.files[home].facts.named.get(name) if home in graph.files else None
            if at is None or (home, at) in symbols or (home, at) in found or is_taken(node(home, name)):
                continue
            if home == path or (is_covered and _users(graph, edge.target) <= _MOST_USERS):
                found[home, at] = weight * (_FOR_A_HELPER if home == path else _FOR_A_FAR_HELPER)
                queue += [(home, at, found[home, at], False)] * is_covered
    return found


def _users(graph: Graph, function: str) -> int:
    callers = {edge.path for edge in graph.incoming(function, INVOKING) if not is_in_a_test(graph, edge)}
    return len(callers - {place(function).path})


def _likeness(symbol: Symbol, words: set[str]) -> float:
    return 1 + _FOR_A_WORD * min(3, len(words.intersection(stems(f"{symbol.short} {symbol.doc}"))))


class _Offering:
    def __init__(self, ranking: Ranking, cited: Mapping[str, set[int]]) -> None:
        self._ranking, self._cited, self._constants = ranking, cited, Constants(ranking.graph)
        self._said = Counter[str]()
        self._definitions: dict[tuple[str, int], Offer] = {}

    def add(self, file: File, index: int, weight: float) -> None:
        if file.facts.symbols[index].kind in ("variable", "section"):
            self._definition(file, index, weight)
            return
        heading, rules = self._ranking.heading(file, index), rules_of(self._ranking.graph, file, index)
        offers = {rule.own: self._ranking.piece(file, rule.own) for rule in rules}
        constants = {rule.own: list(self._constants_in(rule.reads)) for rule in rules}
        for rank, rule in enumerate(sorted(rules, key=lambda rule: -rule.worth)):
            offer, needed = offers[rule.own], [one for one in rule.needs if one in offers]
            offer.worth = weight * rule.worth * _FOR_EACH_RULE**rank * self._freshness(file.path, rule.own.start)
            offer.worth *= _FOR_A_REPEAT ** self._said[text := self._ranking.rows[offer].text]
            self._said[text] += 1
            read = (one for piece in (rule.own, *needed) for one in constants[piece])
            offer.needs = list(dict.fromkeys([*heading, *map(offers.__getitem__, needed), *read]))

    def _constants_in(self, edges: list[Edge]) -> Iterator[Offer]:
        """One that only spells its own name, as a member of an enumeration does, tells nothing."""
        for edge in (edge for edge in edges if edge.kind == "reads" and not kind_of(edge.target)):
            found = self._constants.definition_of(edge.target)
            known = self._constants.value_of(found) if found else None
            is_telling = not (found and known and set(parts(str(known.value))) <= set(parts(found.name)))
            if found and is_telling and not found.is_default and (found.name.isupper() or known):
                yield self._definition(self._ranking.graph.files[found.path], found.operation.owner, 0.0)

    def _definition(self, file: File, index: int, weight: float) -> Offer:
        symbol = file.facts.symbols[index]
        if (file.path, index) not in self._definitions:
            row = row_of(file, defining_line(file, symbol.start), symbol.end, _LONGEST["default"])
            self._definitions[file.path, index] = self._ranking.offer(file, index, row)
        offer = self._definitions[file.path, index]
        values = (self._constants.value(file.path, one.value, one) for one in file.facts.operations(index))
        if symbol.kind == "section" or any(known and known.value not in (None, ()) for known in values):
            worth = _FOR_A_CONSTANT * (offer.size / _USUAL_ROW) ** _FOR_ITS_SIZE
            offer.worth = max(offer.worth, weight * worth * self._freshness(file.path, symbol.start))
        return offer

    def _freshness(self, path: str, line: int) -> float:
        return _ALREADY_CITED if line in self._cited.get(path, ()) else 1.0
