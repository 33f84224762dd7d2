"""One result and its two views. Everything that a tool or a command answers passes through `deliver`.

A result is a `TypedDict`, which is its JSON view. Its text view is a function of that dictionary alone, so the two
cannot differ in content.
"""

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from ethogram_core import counted

Answer = dict[str, Any]
T = TypeVar("T")
R = TypeVar("R", bound=Mapping[str, Any])
View = Callable[[R], Iterable[str]]
"""Gives the lines of a result's text."""

BUDGET = 9_800
"""Characters of text in a default answer."""
_AIMED_TRIES = 8


class Result(dict[str, Any]):
    """An answer's JSON object. `text` says the same for a reader."""

    def __init__(self, data: Mapping[str, Any], view: View[Any]) -> None:
        super().__init__(data)
        self._view = view

    @cached_property
    def text(self) -> str:
        return "\n".join(self._view(self)).strip("\n")


def as_json(result: Mapping[str, Any]) -> Iterator[str]:
    """The view of a result that is too short to need another."""
    yield json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def deliver(result: R, view: View[R] = as_json, *, index_complete: bool = True) -> Result:
    return Result({**result, "index_complete": index_complete}, view)


def length(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def most_that_fit(build: Callable[[int], R], view: View[R], most: int, budget: int = BUDGET, least: int = 1) -> int:
    """How many of `most` items a result can have within the budget. It is never under `least`, if there are so many."""

    def size(count: int) -> int:
        return length(view(build(count)))

    # Building takes most of the time, and sizes grow about evenly, so the first tries aim along the last two.
    fits, too_many, count, last = min(least, most), most + 1, 64, (0, 0)
    for tried in itertools.count():
        if too_many - fits <= 1:
            break
        count = min(max(count, fits + 1), too_many - 1) if tried < _AIMED_TRIES else (fits + too_many) // 2
        taken = size(count)
        fits, too_many = (count, too_many) if taken <= budget else (fits, count)
        each = max(1.0, (taken - last[1]) / (count - last[0]))
        count, last = min(4 * count, count + math.floor((budget - taken) / each)), (count, taken)
    return fits


def fitted(build: Callable[[int], R], view: View[R], most: int, budget: int = BUDGET, least: int = 1) -> R:
    """The result with as many of its items as fit."""
    return build(most_that_fit(build, view, most, budget, least))


def paged(
    build: Callable[[Sequence[T]], R], view: View[R], items: Sequence[T], offset: int, others: str, budget: int = BUDGET
) -> R:
    """The result with the items that fit from `offset` on. Its `more` counts the rest, which are called `others`."""

    def page(count: int) -> R:
        result, end = build(items[offset : offset + count]), offset + count
        rest = f"{counted(len(items) - end, others)}: ask again with offset {end}."
        more = {"more": rest} if end < len(items) else {}
        return cast(R, {**result, **more})

    return fitted(page, view, max(0, len(items) - offset), budget)


def notes(result: Mapping[str, Any], *keys: str) -> Iterator[str]:
    """The sentences that a result has under these keys."""
    return (result[key] for key in keys if result.get(key))


def section(heading: str, lines: Iterable[str]) -> Iterator[str]:
    """Nothing, if there are no lines."""
    for at, line in enumerate(lines):
        if not at:
            yield from ("", heading)
        yield line
