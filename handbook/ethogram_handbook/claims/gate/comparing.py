"""Whether a value in a claim is a value in the code, could be taken for it, or is its rival."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from ethogram_handbook.claims.gate.given import Given
from ethogram_handbook.claims.gate.scene import is_called
from ethogram_handbook.claims.gate.terms import Term
from ethogram_handbook.claims.gate.units import are_equal
from ethogram_handbook.model import trees
from ethogram_handbook.model.words import parts

_SMALL = 30  # a bound under this may be counted from 0 or from 1
_MOST_COMBINED = 30  # numbers


def is_same(term: Term, given: Given) -> bool:
    known = given.known
    if term.number is not None:
        if known.number is None:
            return not known.is_name and known.value == term.text.split()[0]
        if term.unit is None:
            return math.isclose(term.number, known.number)
        is_told = given.unit is not None or not given.is_part  # the 15 of `15 * 60` has no unit of its own
        return is_told and are_equal(term.number, term.unit, known.number, given.unit)
    if term.kind == "truth":
        return known.value is term.value or (isinstance(known.value, str) and known.value.lower() == term.text.lower())
    if not isinstance(known.value, str):
        return False
    if known.is_name:
        return term.kind == "code" and (is_called(known.value, term.name) or is_called(term.name, known.value))
    return _has_text(known.value, term.text)


def _has_text(value: str, quoted: str) -> bool:
    """A message may be quoted in part, and with anything for its holes."""
    pieces = [piece.strip(" .:") for piece in quoted.replace("...", "…").split("…")]
    return value.strip() == quoted.strip() or (" " in quoted.strip() and all(piece in value for piece in pieces))


def is_same_kind(term: Term, given: Given) -> bool:
    known = given.known
    if term.kind == "number":
        return known.number is not None and (not term.unit or not given.unit or term.unit.measure == given.unit.measure)
    if term.kind == "truth":
        return known.value is None if term.value is None else type(known.value) is bool
    if known.is_name:
        return term.name[:1].isupper() and str(known.value).rpartition(".")[2][:1].isupper()
    return isinstance(known.value, str)


def excludes(term: Term, given: Given) -> bool:
    """Whether a name that has this value cannot also have the claim's. Nothing is the rival of any plain value."""
    is_plain = not given.known.is_name and not isinstance(given.known.value, tuple) and given.whole is None
    is_nothing = given.known.value is None and given.is_fallback and term.kind == "truth"
    return is_same_kind(term, given) or (is_plain and (is_nothing or (term.kind == "truth" and term.value is None)))


def is_trivial(given: Given) -> bool:
    known = given.known
    is_small = known.number in (0, 1, -1) and not known.is_duration and not known.sources
    is_unit = known.is_duration and not known.sources and type(given.whole) is trees.Binary  # as in `n * time.Second`
    return known.value in ("", None) or is_small or is_unit


def is_loosely_so(term: Term, pool: Sequence[Given], *, is_total: bool = False) -> bool:
    """It may be the same in another unit, one off at a bound, a count, a total, or a piece of a longer text."""
    texts = [one.known.value.lower() for one in pool if isinstance(one.known.value, str)]
    if term.number is None:
        pieces = [piece.lower() for piece in term.text.replace("/", " ").split() if any(map(str.isalnum, piece))]
        return all(any(piece.strip("<>{}$.,:") in text for text in texts) for piece in pieces)
    if any(term.text.split()[0].lstrip("-") in parts(text) for text in texts):
        return True
    said = term.number
    return any(math.isclose(said, one) or are_equal(said, term.unit, one, None) for one in _near(term, pool, is_total))


def _near(term: Term, pool: Sequence[Given], is_total: bool) -> Iterator[float]:
    numbers = [(one, one.known.number) for one in pool if one.known.number]
    yield from (len(one.known.value) for one in pool if isinstance(one.known.value, tuple) and not term.unit)
    for one, number in numbers:
        if not one.unit:
            yield from (number, number / 1000, number / 1024)
        elif one.known.is_duration and not term.unit:  # "a timeout of 5" for `5 * time.Minute`
            yield from (number / size for size in (1e-3, 60, 3600, 86400))
        if one.whole and (number < _SMALL or type(one.whole) is trees.Compare) and not term.unit:
            yield from (number - 1, number + 1)
    for (_, first), (_, second) in combinations(numbers[:_MOST_COMBINED], 2) if is_total else ():
        yield from (first * second, first + second)
