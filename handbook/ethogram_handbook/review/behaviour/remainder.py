"""The safety net: statements whose words differ, where no comparison of acts has accounted for that."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.languages.tokens.statements import Statement, Word, statements_of, taken_apart
from ethogram_handbook.languages.tokens.syntax import text_of
from ethogram_handbook.review.behaviour.acts import Version
from ethogram_handbook.review.behaviour.cancelling import cancel
from ethogram_handbook.review.behaviour.matching import Matching
from ethogram_handbook.review.change import Edit
from ethogram_handbook.source.search import has_word

Accounted = Container[tuple[File, int]]
"""The lines on which a change was told, or a refactoring recognised."""
_WORDS = "if elif else return continue not and or in is let const var"
_SIGNS = "! && || == != === !== < <= > >= [ ] { } : . = => `"
_CARRIED = frozenset(f"{_WORDS} {_SIGNS}".split())
"""Acts and their conditions hold all that these say."""
_LEAST_LIKENESS = 0.5
_MOST_COMPARISONS = 20_000
_HEAD = 300  # characters of a definition, within which its name stands


@dataclass(eq=False)
class Piece:
    """A statement, without those inside it."""

    statement: Statement
    owner: Version

    @cached_property
    def parts(self) -> tuple[list[Word], list[Statement]]:
        return taken_apart(self.statement)

    @cached_property
    def lines(self) -> list[int]:
        return sorted({word.line for word in self.parts[0]})

    @property
    def text(self) -> str:
        if self.statement.is_rule and self.statement.subject != self.statement.node:
            return f"{text_of(self.statement.node)} {self.statement.subject_name}".strip()
        return " ".join(self.owner.file.lines[line - 1].strip() for line in self.lines)

    @cached_property
    def is_lowered(self) -> bool:
        """Whether acts already hold its literals, and the order of its names."""
        file, statement = self.owner.file, self.statement
        if isinstance(file.language, Outline) or statement.is_definition:
            return False
        operations = (one for line in self.lines for one in file.facts.operations_at(line))
        if statement.is_rule:
            return statement.node.type == "decorator" and any(one.how == "decorator" for one in operations)
        is_acting = any(one.kind != "derive" or one.target for one in operations)
        return is_acting or all(word.text in _CARRIED for word in self.parts[0])

    def is_among(self, accounted: Accounted) -> bool:
        """A rule that shares its line with other code is not what was told of that line."""
        file, start = self.owner.file, self.statement.node.start_point
        is_inside = self.statement.is_rule and bool(file.lines[start.row][: start.column].strip())
        return not is_inside and any((file, line) in accounted for line in self.lines)


def remainder(
    edits: list[Edit], matching: Matching, accounted: Accounted
) -> Iterator[tuple[Version, Piece | None, Piece | None]]:
    """Each with the symbol that it is now in."""
    groups: dict[Version, tuple[list[Piece], list[Piece]]] = defaultdict(lambda: ([], []))
    for side, pieces in enumerate(_Opener(matching).differing(edits)):
        for piece in pieces:
            groups[matching.now(piece.owner)][side].append(piece)
    for owner, (old, new) in groups.items():
        imports = [[piece for piece in side if piece.statement.is_import] for side in (old, new)]
        yield from ((owner, *pieces) for pieces in _redirected(imports[0], imports[1], matching))
        old, new = ([piece for piece in side if not piece.statement.is_import] for side in (old, new))
        yield from ((owner, *pieces) for pieces in _unexplained(old, new, matching.respelling(owner), accounted))


class _Opener:
    """Opens only the statements whose text the other side lacks, so that the work grows with the change."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._starts: dict[File, dict[int, list[int]]] = {}

    def differing(self, edits: list[Edit]) -> tuple[list[Piece], list[Piece]]:
        old = [piece for edit in edits for piece in self._outermost(edit.old)]
        new = [piece for edit in edits for piece in self._outermost(edit.new)]
        found: tuple[list[Piece], list[Piece]] = ([], [])
        while old or new:
            cancel(old, new, self._as_written)
            for side, pieces in zip(found, (old, new), strict=True):
                side += (one for one in pieces if not self._matching.is_told_whole(one.owner) and one.lines)
                pieces[:] = [inner for one in pieces for inner in self._pieces(one.parts[1], one.owner)]
        return found

    def _as_written(self, piece: Piece) -> Hashable:
        return self._matching.now(piece.owner), piece.statement.node.text, piece.statement.subject_name

    def _outermost(self, file: File) -> Iterator[Piece]:
        if file.exists and file.facts.symbols:
            starts = self._starts[file] = defaultdict(list)
            for index, symbol in enumerate(file.facts.symbols):
                starts[symbol.start].append(index)
            yield from self._pieces(statements_of(file), self._matching.versions[file, 0])

    def _pieces(self, statements: list[Statement], around: Version) -> Iterator[Piece]:
        """Not those of tests, or of a function that is new or gone."""
        for statement in statements:
            owner = self._matching.versions.get((around.file, self._owner(statement, around)))
            if owner and not (owner.symbol.kind == "function" and self._matching.is_told_whole(owner)):
                yield Piece(statement, owner)

    def _owner(self, statement: Statement, around: Version) -> int:
        """The symbol that a statement defines, or else the one around it."""
        starts, symbols = self._starts[around.file], around.file.facts.symbols
        own = statement.subject.start_point.row + 1
        for line in range(statement.start, own + 1):
            for index in starts.get(line, ()):
                is_inside = index > around.index and symbols[index].end >= own
                if is_inside and has_word(text_of(statement.subject)[:_HEAD], symbols[index].short):
                    return index
        return around.index


def _unexplained(
    old: list[Piece], new: list[Piece], respelled: Callable[[str], str], accounted: Accounted
) -> Iterator[tuple[Piece | None, Piece | None]]:
    def exactly(piece: Piece) -> Hashable:
        return respelled(piece.statement.subject_name), *(respelled(word.text) for word in piece.parts[0])

    def is_left(piece: Piece, surplus: Counter[Hashable]) -> bool:
        is_different = not piece.is_lowered or not surplus.keys().isdisjoint(_uncarried([piece], respelled))
        return is_different and not piece.is_among(accounted)

    cancel(old, new, exactly)
    was, now = _uncarried(old, respelled), _uncarried(new, respelled)
    left = {one for side, more in ((old, was - now), (new, now - was)) for one in side if is_left(one, more)}
    for pair in _alike(old, new, left):
        left.difference_update(pair)
        if not any(one.is_among(accounted) for one in pair):
            yield pair
    yield from ((one, None) for one in old if one in left)
    yield from ((None, one) for one in new if one in left)


def _alike(old: list[Piece], new: list[Piece], wanted: set[Piece]) -> list[tuple[Piece, Piece]]:
    """Each of some pieces with its other form: the one on the other side that shares most of its words."""
    if len(wanted) * (len(old) + len(new)) > _MOST_COMPARISONS:
        return []
    words = {one: {word.text for word in one.parts[0]} for one in old + new}
    pairs = [(was, now) for was in old if was in wanted for now in new]
    pairs += [(was, now) for now in new if now in wanted for was in old if was not in wanted]
    likeness = {
        (was, now): len(words[was] & words[now]) / min(len(words[was]), len(words[now]))
        + (was.statement.node.type == now.statement.node.type) * (1 if wanted >= {was, now} else 0.2)
        for was, now in pairs
        if was.statement.is_rule == now.statement.is_rule
    }
    found, taken = [], set[Piece]()
    for pair in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[pair] > _LEAST_LIKENESS and taken.isdisjoint(pair):
            found.append(pair)
            taken.update(pair)
    return found


def _uncarried(pieces: list[Piece], respelled: Callable[[str], str]) -> Counter[Hashable]:
    """What acts may have lost of some statements: how often each sign stands there, and which names do."""
    found = Counter[Hashable]()
    for word in (word for piece in pieces for word in piece.parts[0] if word.text not in _CARRIED):
        if word.role == "sign":
            found[word.text, word.place] += 1
        elif word.role == "name":
            found[respelled(word.text), word.place] = 1
        elif word.place:
            found["literal", word.place] = 1
    return found


def _redirected(old: list[Piece], new: list[Piece], matching: Matching) -> Iterator[tuple[Piece, Piece]]:
    """The imports that give a name from another source, though the change did not move it."""
    for name in matching.redirected(old[0].owner.file, new[0].owner.file) if old and new else ():
        was, now = (
            [one for one in side if any(has_word(word.text, name) for word in one.parts[0])] for side in (old, new)
        )
        yield from zip(was[:1], now[:1], strict=False)
