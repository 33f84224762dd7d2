"""Takes away what both sides of a change have."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def cancel(old: list[T], new: list[T], key: Callable[[T], Hashable]) -> list[tuple[T, T]]:
    """Take those that have the same key out of both lists."""
    waiting = defaultdict(list)
    for one in reversed(new):
        waiting[key(one)].append(one)
    pairs = [(one, waiting[found].pop()) for one in old if waiting[found := key(one)]]
    taken = {one for pair in pairs for one in pair}
    old[:], new[:] = ([one for one in side if one not in taken] for side in (old, new))
    return pairs
