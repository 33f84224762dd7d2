"""Text whose numbers remember where they came from, so that the page can lead from each to its snapshots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import Array, Key


@dataclass(frozen=True, eq=False)
class Source:
    """What a number measures and of whom, the cells whose draws gave it, and its value at each snapshot."""

    measure: str
    about: str
    cells: Sequence[Key]
    values: Array | Size
    heading: str = ""  # what the values are, if not the measure itself
    rows: Array | None = None  # leaves some snapshots out
    of_calls: bool = False  # the values are at the watched calls instead


class Part(NamedTuple):
    text: str
    source: Source | None


class Linked(str):
    """Plain text to the tools and the paper. The page reads its `parts`."""

    parts: Sequence[Part]

    def __new__(cls, *pieces: str | Part) -> "Linked":
        parts = [part for piece in pieces for part in ([piece] if isinstance(piece, Part) else parts_of(piece))]
        text = super().__new__(cls, "".join(part.text for part in parts))
        text.parts = parts
        return text


def parts_of(text: str) -> Sequence[Part]:
    return text.parts if isinstance(text, Linked) else [Part(text, None)]


def number(text: str, source: Source | None) -> Linked:
    return Linked(Part(text, source))


def sized(size: Size | None, measure: str, about: str, text: str = "", heading: str = "") -> Linked:
    """A size with its interval, or other `text` that rests on it."""
    if not size or not size.estimate.episodes:
        return Linked("n/a")
    return number(text or f"{size.estimate}", Source(measure, about, size.cells, size, heading))


def joined(items: Iterable[str], separator: str = ", ") -> Linked:
    """As in a sentence: a, b and c."""
    pieces = [piece for item in items for piece in (separator, item)][1:]
    if len(pieces) > 1 and separator == ", ":
        pieces[-2] = " and "
    return Linked(*pieces)
