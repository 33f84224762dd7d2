"""Whether one edit of a file changed the lines that a pin cites. The file is parsed only if its text cannot tell."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from ethogram_handbook.claims.pins.pin import Line, Pin

if TYPE_CHECKING:
    from ethogram_handbook.model.facts import Symbol


class FileEdit:
    """Lines are counted from zero, in the text before the edit."""

    def __init__(self, path: str, before: str, after: str) -> None:
        self._path, self._before = path, before
        self._lines = [" ".join(line.split()) for line in before.split("\n")]
        self._changes = list(_changes(before, after))

    def touches(self, pin: Pin) -> bool:
        path, _, name = pin.ref.partition("::")
        if path != self._path or not self._changes:
            return False
        verdicts = {self._reaches(pin, place) for place in self._by_text(pin, range(len(self._lines)))}
        return verdicts.pop() if len(verdicts) == 1 else self._reaches(pin, self._by_symbol(pin, name))

    def _reaches(self, pin: Pin, cited: range) -> bool:
        """The heads of the branches that the lines stand in count too. An insertion counts only between two lines."""
        parts = (cited, *self._heads(pin.under, cited.start)) if cited else ()
        return any(change.start < part.stop and part.start < change.stop for part in parts for change in self._changes)

    def _by_text(self, pin: Pin, within: range) -> Iterator[range]:
        """Each place that has the pinned lines in order. Comments and logging may stand between them."""
        shown = [line.shown for line in pin.lines if line.marks]
        if not shown or not all(shown):
            return
        for start in (at for at in within if self._lines[at] == shown[0]):
            end = start
            try:
                for line in shown[1:]:
                    end = self._lines.index(line, end + 1, within.stop)
            except ValueError:
                return
            yield range(start, end + 1)

    def _by_symbol(self, pin: Pin, name: str) -> range:
        if not name:
            whole = range(len(self._lines))
        elif same := [symbol for symbol in self._symbols if symbol.name == name]:
            whole = range(same[0].start - 1, min(max(symbol.end for symbol in same), len(self._lines)))
        else:
            return range(0)
        if pin.at is None:
            return whole
        expected = whole[pin.at[0] : pin.at[1] + 1]
        return min(self._by_text(pin, whole), key=lambda place: abs(place.start - expected.start), default=expected)

    def _heads(self, heads: Sequence[Line], below: int) -> Iterator[range]:
        for head in heads:
            above = (at for at in range(min(below, len(self._lines)) - 1, -1, -1) if self._lines[at] == head.shown)
            if head.shown and (at := next(above, None)) is not None:
                yield range(at, at + 1)

    @cached_property
    def _symbols(self) -> "Sequence[Symbol]":
        from ethogram_handbook.languages.registry import language_in

        return language_in(self._path, self._before[:200].encode(errors="replace")).extract(self._before).symbols


def _changes(before: str, after: str) -> Iterator[range]:
    """The runs of lines that were replaced, removed or inserted, unless they are all blank."""
    old, new = ([line.rstrip() for line in text.split("\n")] for text in (before, after))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal" and any(old[start:stop] + new[new_start:new_stop]):
            yield range(head + start, head + stop)


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many lines they open with alike."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))
