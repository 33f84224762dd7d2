"""Finds pinned lines in a symbol as it is now, and says whether and how they have changed."""

from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum, auto

from ethogram_handbook.claims.pins import marks
from ethogram_handbook.claims.pins.additions import has_only_gained_asides
from ethogram_handbook.claims.pins.code import NEIGHBOURS, Code
from ethogram_handbook.claims.pins.pin import Line, Pin
from ethogram_handbook.claims.pins.wording import is_only_reworded
from ethogram_handbook.model.words import clip

_QUOTED = 100  # characters
_LEAST_KEPT = 0.34  # of a passage's words. With fewer, other code has taken its place


class Extent(IntEnum):
    """How much has happened to cited code, from the least."""

    NONE = auto()
    EXTENDED = auto()  # it has gained statements or named arguments that have nothing to do with the claim
    EDITED = auto()
    DECIDES_OTHERWISE = auto()  # a test or an exit among its lines was edited, added or removed
    MOVED = auto()  # it stands under other conditions
    GONE = auto()


@dataclass(frozen=True)
class Found:
    lines: tuple[int, int] | None = None  # with none, it is the whole symbol
    extent: Extent = Extent.NONE
    how: str = ""


def find(code: Code, pin: Pin) -> Found:
    if pin.long:
        return Found() if code.long_hash() == pin.long else Found(None, Extent.MOVED, "its code has changed")
    old = pinned_marks(pin)
    if pin.at is None:
        return Found() if code.marks == old else _edited(code, pin, code.whole)
    places = code.places(old)
    alike = [run for run in places if _hashes(code.under(run, pin)) == _hashes(pin.under)]
    beside = sorted((run for run in alike or places if _neighbours(code, pin, run)), key=lambda run: run.start)
    best = max(beside or alike or places, key=lambda run: _neighbours(code, pin, run), default=None)
    if best and alike and (len(alike) > pin.twins or _neighbours(code, pin, best) == 2):
        return Found(code.lines_of(best))
    if best and not alike and (beside or (len(places) == 1 and len(old) > NEIGHBOURS)):
        return Found(code.lines_of(best), Extent.MOVED, _other_conditions(pin.under, code.under(best)))
    if best and alike:
        return Found(code.lines_of(best), Extent.MOVED, f"it has one {_quoted(pin.lines[0].shown)} fewer")
    run = code.aligned(pin, old)
    return _edited(code, pin, run) if run else Found(None, Extent.GONE, f"{_quoted(pin.lines[0].shown)} is gone")


def pinned_marks(pin: Pin) -> str:
    return marks.loaded("".join(line.marks for line in pin.lines))


def _hashes(heads: tuple[Line, ...]) -> list[str]:
    return [head.marks for head in heads]


def _neighbours(code: Code, pin: Pin, run: range) -> int:
    return sum(now == then for now, then in zip(code.around(run), pin.around, strict=True))


def _quoted(code: str) -> str:
    return f"`{clip(code, _QUOTED).replace('`', chr(39))}`" if code else "a cited line"


def _other_conditions(before: tuple[Line, ...], now: tuple[Line, ...]) -> str:
    lost = next((head.shown for head in before if head.marks not in _hashes(now)), None)
    gained = next((head.shown for head in now if head.marks not in _hashes(before)), None)
    if lost and gained:
        return f"the cited lines stood under {_quoted(lost)}, and now stand under {_quoted(gained)}"
    if lost:
        return f"the cited lines no longer stand under {_quoted(lost)}"
    return f"the cited lines now stand under {_quoted(gained)}" if gained else "their conditions have changed places"


def _edited(code: Code, pin: Pin, run: range) -> Found:
    old, new = pinned_marks(pin), code.marks_in(run)
    lines = code.lines_of(run) if pin.at else None
    if is_only_reworded(code, pin, run, old) and (not pin.at or _hashes(code.under(run, pin)) == _hashes(pin.under)):
        return Found(lines)
    lost, gained = _differing_lines(code, pin, run)
    how = _described(lost, gained)
    if _is_replaced(old, new, is_whole=pin.at is None):
        return Found(lines, Extent.GONE, how)
    if pin.at and _hashes(code.under(run, pin)) != _hashes(pin.under):
        is_own = any(head.shown == line.shown for head in pin.under for line in lost)
        return Found(lines, Extent.MOVED, how if is_own else _other_conditions(pin.under, code.under(run)))
    if pin.at and has_only_gained_asides(code, run, old):
        return Found(lines, Extent.EXTENDED, how)
    differing = "".join(line.marks for line in (*lost, *gained))
    decides = not (marks.TESTS | marks.EXITS).isdisjoint(differing)
    return Found(lines, Extent.DECIDES_OTHERWISE if decides else Extent.EDITED, how)


def _is_replaced(old: str, new: str, *, is_whole: bool) -> bool:
    """Whether a guard has lost its test or its error, or too little is left for it to be the same code."""
    if not marks.TESTS.isdisjoint(old) and not marks.EXITS.isdisjoint(old) and marks.TESTS.isdisjoint(new):
        return True
    if not marks.RAISES.isdisjoint(old) and marks.EXITS.isdisjoint(new):
        return True
    before = Counter(marks.words(old))
    return not is_whole and (before & Counter(new)).total() < _LEAST_KEPT * before.total()


def _differing_lines(code: Code, pin: Pin, run: range) -> tuple[list[Line], list[Line]]:
    """The old lines and the new that hold a difference, with their marks as words. Layout makes none."""
    old = [Line(marks.words(marks.loaded(line.marks)), line.shown) for line in pin.lines]
    new = [Line(marks.words(found), code.shown(number)) for number, found in code.by_line(run)]
    owners = [[at for at, line in enumerate(side) for _ in line.marks] for side in (old, new)]
    before, after = ("".join(line.marks for line in side) for side in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    lost: set[int] = set()
    gained: set[int] = set()
    for kind, first, last, new_first, new_last in matcher.get_opcodes():
        if kind != "equal":  # a line that only gained or lost words is on both sides
            lost.update(owners[0][max(first - 1, 0) : last + 1])
            gained.update(owners[1][max(new_first - 1, 0) : new_last + 1])
    common = Counter(old[at].marks for at in lost) & Counter(new[at].marks for at in gained)
    sides = [[side[at] for at in sorted(found)] for side, found in ((old, lost), (new, gained))]
    differing = [[line for line in side if line.marks not in common] for side in sides]
    if any(differing) or any(sides):
        return (differing[0], differing[1]) if any(differing) else (sides[0], sides[1])
    # The words are the same, so only the grouping or the indentation differs.
    regrouped = [(was, now) for was, now in zip(old, new, strict=False) if was.shown != now.shown]
    return [was for was, _ in regrouped], [now for _, now in regrouped]


def _described(lost: list[Line], gained: list[Line]) -> str:
    further = max(len(lost), len(gained)) - 1
    rest = f", and {further} more {'lines have' if further > 1 else 'line has'} changed" if further > 0 else ""
    if lost and gained:
        return f"{_quoted(lost[0].shown)} is now {_quoted(gained[0].shown)}{rest}"
    if lost or gained:
        return f"{_quoted(lost[0].shown)} is gone{rest}" if lost else f"{_quoted(gained[0].shown)} was added{rest}"
    return "the list, the call or the block that the cited lines are part of has changed"
