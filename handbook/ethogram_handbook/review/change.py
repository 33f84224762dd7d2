"""A change: each file before and after, and the lines and symbols that differ."""

import difflib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.review.finding import Line


class Hunk(NamedTuple):
    went: range
    came: range
    """Line numbers. An empty range starts at the line that follows the gap."""


class _Written(NamedTuple):
    numbers: list[int]
    texts: list[str]

    @classmethod
    def of(cls, file: File) -> "_Written":
        numbers = [number for number, line in enumerate(file.lines, 1) if line.strip()]
        depths = {symbol.start: symbol.name.count(".") for symbol in file.facts.symbols if symbol.parent}
        return cls(numbers, [" " * depths.get(at, 0) + " ".join(file.lines[at - 1].split()) for at in numbers])

    def span(self, start: int, end: int) -> range:
        if end > start:
            return range(self.numbers[start], self.numbers[end - 1] + 1)
        following = self.numbers[start] if start < len(self.numbers) else max(self.numbers, default=0) + 1
        return range(following, following)


@dataclass(frozen=True, eq=False)
class Edit:
    path: str
    old: File
    new: File
    """A file that does not exist on one side is empty there."""

    @property
    def is_new(self) -> bool:
        return not self.old.exists

    @property
    def is_deleted(self) -> bool:
        return not self.new.exists

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Indentation and blank lines are no change, unless a definition moves into or out of another."""
        before, after = _Written.of(self.old), _Written.of(self.new)
        head = _shared_start(before.texts, after.texts)
        tail = _shared_start(before.texts[head:][::-1], after.texts[head:][::-1])
        old, new = (side.texts[head : len(side.texts) - tail] for side in (before, after))
        return [
            Hunk(before.span(head + a, head + b), after.span(head + c, head + d))
            for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        ]

    @cached_property
    def added(self) -> frozenset[int]:
        return frozenset(line for hunk in self.hunks for line in hunk.came)

    @cached_property
    def removed(self) -> frozenset[int]:
        return frozenset(line for hunk in self.hunks for line in hunk.went)

    @cached_property
    def symbols(self) -> Counter[int]:
        """How many lines changed in each symbol of the new file."""
        counts = Counter[int]()
        for hunk in self.hunks if self.new.facts.symbols else ():
            lines = hunk.came or [max(1, hunk.came.start - 1)] * len(hunk.went)
            counts.update(self.new.facts.owner_of(line, line) for line in lines)
        return counts

    @property
    def size(self) -> int:
        """About how many characters its diff has, with three lines around each hunk."""
        around = {line for hunk in self.hunks for line in range(hunk.came.start - 3, hunk.came.stop + 3)}
        return len(self.text(added=False)) + sum(
            len(code) + 2 for at, code in enumerate(self.new.lines, 1) if at in around
        )

    def text(self, *, added: bool) -> str:
        file, numbers = (self.new, self.added) if added else (self.old, self.removed)
        return "\n".join(file.lines[number - 1] for number in sorted(numbers))

    def came(self, number: int) -> Line:
        return Line.of(self.new, number)

    def went(self, number: int) -> Line:
        return Line.of(self.old, number, is_removed=True)

    def line_now(self, was: int) -> int:
        """Where a line of the old file is in the new one, or where it would be."""
        hunk = next((hunk for hunk in reversed(self.hunks) if hunk.went.start <= was), None)
        line = was if hunk is None else hunk.came.start if was in hunk.went else hunk.came.stop + was - hunk.went.stop
        return max(1, min(line, len(self.new.lines) - 1))

    def first_change(self, start: int = 1) -> Line:
        """The first line of the diff at or after this line of the new file."""
        if not self.hunks:
            return self.came(start)
        hunk = next((hunk for hunk in self.hunks if hunk.came.stop > start), self.hunks[-1])
        return self.came(max(start, hunk.came.start)) if hunk.came else self.went(hunk.went.start)


def _shared_start(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def edits_from(graph: Graph, before: Mapping[str, bytes], read: Callable[[str, bytes], File]) -> list[Edit]:
    """The edits that lead from these contents to the graph's. Either side may be a file that could not be read."""
    edits = []
    for path in sorted(before):
        old = read(path, before[path]) if before[path] else None
        new = graph.files.get(path)
        if known := old or new:
            absent = File.absent(path, known.language.name)
            edits.append(Edit(path, old or absent, new or absent))
    return [
        edit for edit in edits if edit.old.facts.skipped or edit.new.facts.skipped or edit.old.text != edit.new.text
    ]
