"""What an answer about a change holds: files, the sites in each, and what else to look at."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Role


@dataclass(frozen=True)
class Site:
    symbol: int
    score: float
    role: Role
    why: str
    line: int = 0
    words: Sequence[str] = ()

    def line_in(self, file: File) -> int:
        """The line of the finding, or where the request's words gather, or else the symbol's first."""
        symbol = file.facts.symbols[self.symbol]
        if self.line:
            return self.line
        text, scores = file.source(symbol.start, symbol.end).lower(), Counter[int]()
        for at, word in enumerate(self.words[:4]):
            line = last = 0
            for found in islice(re.finditer(re.escape(word.strip('"')[:6]) + ".*", text), 200):
                line, last = line + text.count("\n", last, found.start()), found.start()
                scores[line] += 12 // (1 + at)
        return symbol.start + min(scores, key=lambda line: (-scores[line], line), default=0)


class Line(NamedTuple):
    """A line of code that the answer may show."""

    number: int
    worth: float  # beside the other lines of its file, the best of which has 1
    told: str = ""  # what the code does not show by itself
    is_found: bool = True  # and not only the surroundings of one that is


@dataclass(frozen=True)
class Finding:
    path: str
    chance: float
    likely: bool
    sites: list[Site]
    """One for each symbol, the best first."""
    lines: Sequence[Line] = ()
    """Those that are in one of the answer's footprints."""


@dataclass
class Located:
    files: list[Finding] = field(default_factory=list)
    tests: list[tuple[str, str]] = field(default_factory=list)
    """Each path, with why."""
    docs: list[str] = field(default_factory=list)
    note: str = ""
    footprints: list[Footprint] = field(default_factory=list)
