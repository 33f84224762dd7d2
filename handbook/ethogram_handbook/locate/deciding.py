"""The signals of each statement that may decide what a question asks about."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.lines import is_comment
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.pieces import Piece
from ethogram_handbook.locate.question import Question
from ethogram_handbook.locate.surroundings import pieces_with_surroundings
from ethogram_handbook.locate.weights import Row
from ethogram_handbook.model.words import terms, whole

_FUNCTIONS_CUT, _VARIABLES_CUT = 28, 16
_ENOUGH = 1000  # pieces
_LONGEST_TEXT = 1200
_AROUND = 6  # statements on each side


class Statements:
    """The pieces of the symbols that lead."""

    def __init__(self, question: Question) -> None:
        self._question, files = question, question.graph.files
        is_variable = {spot: files[spot[0]].facts.symbols[spot[1]].kind == "variable" for spot in question.symbols}
        functions = sorted(
            (spot for spot in is_variable if not is_variable[spot]), key=lambda spot: spot not in question.guessed
        )
        self.pieces: dict[Spot, list[Piece]] = {}
        for spot in (*islice(filter(is_variable.get, is_variable), _VARIABLES_CUT), *functions[:_FUNCTIONS_CUT]):
            has_room = sum(map(len, self.pieces.values())) < _ENOUGH
            if has_room and (pieces := pieces_with_surroundings(files[spot[0]], spot[1])):
                self.pieces[spot] = pieces
        self._names = {spot: whole(files[spot[0]].facts.symbols[spot[1]].short) for spot in self.pieces}
        self._rarity = question.wording.words
        sought = {*self._rarity, *self._names.values(), *question.wording.guessed}
        self._held = {
            piece: sought.intersection(terms(_with_its_comment(files[piece.path], piece)[:_LONGEST_TEXT]))
            for piece in chain(*self.pieces.values())
        }
        self._holders: dict[str, list[Piece]] = defaultdict(list)
        for piece, held in self._held.items():
            for term in held:
                self._holders[term].append(piece)
        holders = {term: len(self._holders[term]) for term in self._rarity if term in self._holders}
        self._here = {term: math.log(1 + len(self._held) / (1 + count)) for term, count in holders.items()}
        """How rare each word is among these statements, which all speak of the question's topic."""
        self._most, self._most_here = (_of_the_best_three(each) for each in (self._rarity, self._here))
        self._fits: dict[frozenset[str], float] = {}

    def rows(self) -> dict[Piece, Row]:
        rows = {piece: row for spot, pieces in self.pieces.items() for piece, row in self._rows_in(spot, pieces)}
        for piece, signal, strength in self._citations():
            rows[piece][signal] = max(strength, rows[piece].get(signal, 0.0))
        return rows

    def naming(self, spot: Spot) -> Iterator[Piece]:
        """The pieces of other symbols that hold this one's name."""
        return (one for one in self._holders[self._names[spot]] if (one.path, one.owner) != spot)

    def _rows_in(self, spot: Spot, pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Row]]:
        said = {piece: frozenset(self._held[piece] & self._here.keys()) for piece in pieces}
        in_order, guessed = list(said.values()), self._question.wording.guessed
        alike = Counter(in_order)
        of_symbol = {"symbol": math.log(self._question.symbols[spot]), "size": math.log(len(pieces))}
        for at, piece in enumerate(pieces):
            held, heads = self._held[piece], [said[one] for one in piece.heads if one in said]
            yield (
                piece,
                {
                    **of_symbol,
                    **dict.fromkeys([f"is_{piece.kind}", *piece.signs], 1.0),
                    "words": math.sqrt(math.fsum(self._here[term] for term in said[piece]) / self._most_here),
                    "heads": self._fit(heads),
                    "around": self._fit(in_order[max(0, at - _AROUND) : at + _AROUND + 1]),
                    "guessed": float(not held.isdisjoint(guessed)),
                    "repeated": math.log(alike[said[piece]]) if said[piece] else 0.0,
                    "leaves": float(piece.leaves),
                    "lines": math.log(1 + piece.end - piece.start),
                },
            )

    def _fit(self, said: Iterable[frozenset[str]]) -> float:
        together = frozenset[str]().union(*said)
        if together not in self._fits:
            self._fits[together] = math.sqrt(math.fsum(self._rarity[term] for term in together) / self._most)
        return self._fits[together]

    def _citations(self) -> Iterator[tuple[Piece, str, float]]:
        by_path: dict[str, list[Piece]] = defaultdict(list)
        for (path, _), pieces in self.pieces.items():
            by_path[path] += pieces
        for one in self._question.claims:
            for span in one.claim.evidence:
                for piece in by_path.get(span.path, ()):
                    if piece.start <= span.end and span.start <= piece.end:
                        yield piece, "cited", (1 + span.end - span.start) ** -0.25
                        yield piece, "claim_words", one.fit


def _of_the_best_three(gains: Mapping[str, float]) -> float:
    return sum(sorted(gains.values())[-3:]) or 1.0


def _with_its_comment(file: File, piece: Piece) -> str:
    start = piece.start
    while start > 1 and is_comment(file.lines[start - 2]):
        start -= 1
    return file.source(start, piece.end)
