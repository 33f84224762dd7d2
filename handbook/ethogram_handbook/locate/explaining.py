"""Chooses the claims and the lines that answer a question."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.lines import is_comment
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.pieces import Kind, Offer, Piece, best_first, pieces_of
from ethogram_handbook.locate.prose import Bearing
from ethogram_handbook.locate.question import Question
from ethogram_handbook.locate.search import terms_of
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.words import terms
from ethogram_handbook.source.paths import role_of

ROOM = 11_000
"""More characters of code than any answer can show."""

_SYMBOLS_CUT = 24
_LEAST_CLAIM = 0.16
_OF_THE_BEST_CLAIM = 0.35
_WHOLE = 4  # a piece of so many lines is shown whole
_MOST_LINES: dict[Kind, int] = {"default": 10, "guard": 14, "exit": 6, "message": 3}
_WHOLE_CONSTANT = 700  # characters. Half of a list misleads
_DECIDES: dict[Kind, float] = {
    "guard": 1.0,
    "exit": 0.5,
    "write": 0.6,
    "default": 0.6,
    "local": 0.3,
    "call": 0.35,
    "text": 0.5,
    "branch": 0.2,
    "message": 0.15,
}
"""How often each kind of piece is the one that decides a behaviour, beside a guard."""
_WITH_A_NUMBER = 1.6
_WITH_AN_EXIT = 2.0
_UNSAID = 0.02  # the fit of a piece that has none of the question's words
_NEARBY = 0.4  # how much the words count that stand beside a piece, around it, or in its symbol's name
_EVENNESS = 0.4  # the shares of symbols are far from certain, so the room is spread more evenly than they are
_DILUTION = 0.7  # a long function has more that decides, but not in proportion
_SAID_BEFORE = 0.15
_NEGLIGIBLE = 0.015  # beside the best piece
_LEADERS = 4
_OF_A_LEADER = 0.06
_OF_A_CALLER = 0.15
_MOST_CALLERS = 4
_COMMON_NAME = 12
_CITED = 0.3
_CONSTANT = 0.7
_PIECES_WITH_CONSTANTS = 40


@dataclass(frozen=True)
class Explained:
    claims: list[Bearing]
    """The best first."""
    steps: list[list[Offer]]
    """What to show, in the order in which it earns its room."""
    symbols: list[Spot]
    """All that seem to bear on the question, the best first."""


def explain(question: Question, most_claims: int) -> Explained:
    symbols = question.symbols()
    claims = _answering(question, symbols)
    offers = _Offers(question)
    for spot, share in islice(symbols.items(), _SYMBOLS_CUT):
        offers.spread(offers.pieces(spot), share**_EVENNESS)
    offers.mark_down_repeats()
    for spot, share in islice(symbols.items(), _LEADERS):
        offers.add_exits(spot, _OF_A_LEADER * share**_EVENNESS)
        offers.add_callers(spot, _OF_A_CALLER * share**_EVENNESS)
    top = max(claims.values(), default=1.0)
    for one, strength in islice(claims.items(), most_claims):
        for span in one.claim.evidence:
            offers.cite(span, one.claim.text, _CITED * (strength / top) ** 2 / len(one.claim.evidence) ** 0.5)
    offers.add_constants()
    steps = list(best_first(question.graph.files, offers.made(), ROOM))
    return Explained(list(claims), steps, list(symbols))


def _answering(question: Question, symbols: Mapping[Spot, float]) -> dict[Bearing, float]:
    """A claim answers by its own words, by those of its unit, and by citing code that the question is about."""
    files, top = question.graph.files, max(symbols.values(), default=1.0)

    def strength(one: Bearing) -> float:
        cited = ((span.path, files[span.path].facts.owner_of(span.start, span.end)) for span in one.claim.evidence)
        by_code = max((symbols.get(spot, 0.0) for spot in cited), default=0.0) / top
        return (one.fit + 0.3 * math.sqrt(by_code)) * (0.5 + 0.5 * one.unit_fit)

    strengths = {one: strength(one) for one in question.claims}
    least = max(_LEAST_CLAIM, _OF_THE_BEST_CLAIM * max(strengths.values(), default=0.0))
    ranked = sorted(strengths, key=lambda one: -round(strengths[one], 9))
    return {one: strengths[one] for one in ranked if strengths[one] >= least}


class _Offers:
    """Gathers what each piece is worth."""

    def __init__(self, question: Question) -> None:
        self._graph, self._search = question.graph, question.search
        self._pieces: dict[Spot, list[Piece]] = {}
        self._said: dict[Piece, frozenset[str]] = {}
        self._calling: dict[Piece, int] = {}  # the line that names a leading function
        self._weights: dict[Piece, float] = {}
        self._worths: dict[Piece, float] = defaultdict(float)

    def pieces(self, spot: Spot) -> list[Piece]:
        if spot not in self._pieces:
            file = self._graph.files[spot[0]]
            pieces = self._pieces[spot] = pieces_of(file, spot[1])
            self._said |= {one: self._search.said_in(_with_its_comment(file, one)) for one in pieces}
            fits = [self._search.fit_of_terms(self._said[one]) for one in pieces]
            by_piece, named = dict(zip(pieces, fits, strict=True)), self._search.fit(file.facts.symbols[spot[1]].short)
            for at, piece in enumerate(pieces):
                around = [by_piece.get(one, 0.0) for one in (*islice(piece.heads, 2), *piece.inside)]
                nearby = max(fits[max(0, at - 1) : at + 3]) + max([named, *around])
                self._weights[piece] = _prior(piece) * (_UNSAID + fits[at] + _NEARBY * nearby) ** 1.5
        return self._pieces[spot]

    def spread(self, pieces: Sequence[Piece], worth: float, weights: Mapping[Piece, float] | None = None) -> None:
        weights = weights or self._weights
        total = sum(weights[piece] for piece in pieces) + 0.3
        for piece in pieces:
            self._worths[piece] += worth * weights[piece] / total**_DILUTION

    def mark_down_repeats(self) -> None:
        """The tenth function that has the very same words says less than the first."""
        holders: dict[frozenset[str], dict[Spot, int]] = defaultdict(dict)
        for piece in sorted(self._worths, key=lambda piece: -round(self._worths[piece], 9)):
            before = holders[self._said[piece]]
            self._worths[piece] /= 1 + _SAID_BEFORE * before.setdefault((piece.path, piece.owner), len(before))

    def add_exits(self, spot: Spot, worth: float) -> None:
        """A reader cannot say what a leading function does while a way out of it is folded, whatever its words."""
        for piece in filter(_leaves, self.pieces(spot)):
            self._worths[piece] += worth

    def add_callers(self, spot: Spot, worth: float) -> None:
        """Where a function is called or registered says when it runs."""
        symbol = self._graph.files[spot[0]].facts.symbols[spot[1]]
        paths = [path for path in self._graph.mentioning(symbol.short) if role_of(path) == "product"]
        among = paths if len(paths) <= _COMMON_NAME else [spot[0]]
        edges = self._graph.incoming_by_name(node(spot[0], symbol.name), symbol.short, among)
        calls = [edge for edge in edges if edge.kind in INVOKING and symbol.kind == "function"]
        for edge in calls if len(calls) <= _MOST_CALLERS else ():
            for piece in self.pieces((edge.path, edge.owner)):
                if piece.start <= edge.line <= piece.end:
                    self._worths[piece] += worth / len(calls) ** 0.5
                    self._calling[piece] = edge.line

    def cite(self, span: Span, text: str, worth: float) -> None:
        """Of a long citation, the pieces that share the claim's words come first."""
        file, said = self._graph.files[span.path], terms_of(text)
        owners = dict.fromkeys(file.facts.owner_of(line, line) for line in range(span.start, span.end + 1))
        pieces = [one for owner in islice(owners, 12) for one in self.pieces((span.path, owner))]
        pieces = [one for one in pieces if one.start <= span.end and span.start <= one.end]
        shared = {one: len(said.intersection(terms(file.source(one.start, one.end)))) for one in pieces}
        weights = {one: self._weights[one] + _DECIDES[one.kind] * min(1.0, shared[one] / 4) for one in pieces}
        self.spread(pieces, worth, weights)

    def add_constants(self) -> None:
        """A guard on a constant says nothing without its value."""
        graph, ranked = self._graph, sorted(self._worths, key=lambda piece: -round(self._worths[piece], 9))
        worths: dict[Spot, float] = {}
        for piece in ranked[:_PIECES_WITH_CONSTANTS]:
            for edge in graph.links(piece.path).of(piece.owner):
                if edge.kind == "reads" and piece.start <= edge.line <= piece.end and edge.manner != "on the way":
                    home, name = place(edge.target)
                    if home and (index := graph.files[home].facts.named.get(name)):
                        worths.setdefault((home, index), _CONSTANT * self._worths[piece])
        for spot in worths:
            for piece in self.pieces(spot):
                if piece.kind == "default" and piece.is_literal:
                    self._worths[piece] += worths[spot]

    def made(self) -> Iterator[Offer]:
        least = _NEGLIGIBLE * max(self._worths.values(), default=0.0)
        for (path, owner), pieces in self._pieces.items():
            file = self._graph.files[path]
            heading = Offer(path, owner, [defining_line(file, file.facts.symbols[owner].start)] if owner else [], 0.0)
            offers = {one: Offer(path, owner, self._lines(file, one), self._worths.get(one, 0.0)) for one in pieces}
            for piece, offer in offers.items():
                context = [
                    offers[one]
                    for one in dict.fromkeys([*piece.heads, *_consequence(piece), *_handling(piece)])
                    if one in offers
                ]
                offer.needs = context if offer.lines[0] in heading.lines else [*context, heading]
            yield from (offer for offer in offers.values() if offer.worth > least)

    def _lines(self, file: File, piece: Piece) -> list[int]:
        """Of a long statement, its start and the lines that speak of the question."""
        lines, most = range(piece.start, piece.end + 1), _MOST_LINES.get(piece.kind, _WHOLE)
        is_short = (
            piece.kind == "default" and len("".join(file.source(piece.start, piece.end).split())) < _WHOLE_CONSTANT
        )
        if len(lines) > most and not is_short:
            fits = {line: self._search.fit_of_text(file.source(line, line)) for line in lines[1:200]}
            return sorted({piece.start, self._calling.get(piece, piece.start), *best(fits, most - 1)})
        return list(lines)


def _with_its_comment(file: File, piece: Piece) -> str:
    start = piece.start
    while start > 1 and is_comment(file.lines[start - 2]):
        start -= 1
    return file.source(start, piece.end)


def _leaves(piece: Piece) -> bool:
    return piece.kind == "guard" and any(one.kind == "exit" for one in piece.inside)


def _prior(piece: Piece) -> float:
    return (
        _DECIDES[piece.kind]
        * (_WITH_A_NUMBER if piece.has_number else 1.0)
        * (_WITH_AN_EXIT if _leaves(piece) else 1.0)
    )


def _handling(piece: Piece) -> Iterator[Piece]:
    """The handlers that stand directly around a statement, and what each does."""
    for handler in piece.under.handlers if piece.under else ():
        yield from (handler, *_consequence(handler))


def _consequence(piece: Piece) -> list[Piece]:
    """What a guard leads to: its exit, or else the first thing that it does."""
    doing = [one for one in piece.inside if one.kind != "message"] or piece.inside
    if piece.kind != "guard" or not doing:
        return []
    return [doing[-1] if doing[-1].kind == "exit" else doing[0]]
