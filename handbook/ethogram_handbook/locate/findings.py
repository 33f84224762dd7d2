"""What an answer about a change holds: files, and what else to look at."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ethogram_handbook.analysis.footprint import Kind
from ethogram_handbook.locate.clues import Clue
from ethogram_handbook.locate.order import Top
from ethogram_handbook.locate.prose import Bearing

NOT_FOLLOWED = "followed only in part"


class Finding(NamedTuple):
    path: str
    chance: float
    likely: bool
    found: Sequence[Clue] = ()
    """The lines that a name or a footprint leads to. The best of a file has a strength of about 1."""


class Tally(NamedTuple):
    """Every line that one name or footprint has, whether or not the answer has room for it."""

    name: str
    kind: Kind
    lines: Mapping[str, Collection[int]]
    cut: str = ""  # where the search stopped
    is_guess: bool = False


@dataclass
class Located:
    files: Top[Finding] = field(default_factory=Top)
    tests: Top[tuple[str, str]] = field(default_factory=Top)
    """Each path, with why."""
    docs: Top[str] = field(default_factory=Top)
    claims: list[Bearing] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    note: str = ""
