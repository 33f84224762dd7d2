"""Tells an edit that only puts unrelated statements or named arguments among a claim's lines."""

from collections.abc import Iterator
from itertools import pairwise

from ethogram_handbook.claims.pins import marks
from ethogram_handbook.claims.pins.code import Code

_COMMA = marks.mark(",")
_NAMING = frozenset(marks.marks_of(["=", ":"]))
_ASSIGNING = frozenset(marks.marks_of(["=", ":=", "+=", "-=", "*=", "/=", "|=", "??="]))
_MOST_STATES = 50_000


def has_only_gained_asides(code: Code, run: range, old: str) -> bool:
    """Whether the old tokens are these, less some whole parts that cannot bear on the claim."""
    skips: dict[int, list[int]] = {}
    for part in _parts(code, run):
        if _is_unrelated(code, part, run, old):
            skips.setdefault(part.start, []).append(part.stop)
    pending, seen = [(0, run.start)], set[tuple[int, int]]()
    while pending and len(seen) < _MOST_STATES:
        if (state := pending.pop()) in seen:
            continue
        seen.add(state)
        matched, at = state
        if matched == len(old) and not marks.words(code.marks[at : run.stop]):
            return True
        pending += ((matched, stop) for stop in skips.get(at, ()))
        if matched < len(old) and at < len(code.marks) and old[matched] == code.marks[at]:
            pending.append((matched + 1, at + 1))
    return False


def _parts(code: Code, run: range) -> Iterator[range]:
    """Each statement of a block, and each `name=value` or `name: value` with the comma on one side of it."""
    opened: list[int] = []
    for at, one in enumerate(code.marks[: run.stop]):
        if one in "([":
            opened.append(at)
        elif one in ")]" and opened and (start := opened.pop()) >= run.start and one == ")":
            if opened and code.marks[opened[-1]] == "[":
                yield range(start, at + 1)
            elif code.marks[start + 2 : start + 3] in _NAMING:
                if code.marks[start - 1] == _COMMA:
                    yield range(start - 1, at + 1)
                if code.marks[at + 1 : at + 2] == _COMMA:
                    yield range(start, at + 2)


def _is_unrelated(code: Code, part: range, run: range, old: str) -> bool:
    found = code.marks_in(part)
    if not marks.EXITS.isdisjoint(found):
        return False
    if code.topic.touches(" ".join(token.text for token in code.tokens[part.start : part.stop])):
        return False
    words = marks.words(found)
    assigned = {name for name, following in pairwise(words) if following in _ASSIGNING}
    is_statement = _COMMA not in (found[0], found[-1])
    is_unread = assigned.intersection(old).isdisjoint(code.marks[part.stop : run.stop])
    return not is_statement or (is_unread and not code.topic.is_closed)
