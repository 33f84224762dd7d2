"""A clue is one reason to look at one place. Clues give the ranker its signals, and the user each site's `why`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ethogram_handbook.model.sites import Role, Site

Spot = tuple[str, int]
"""A path, and the index of a symbol in it."""
Signals = dict[str, dict[str, float]]
"""Each signal's value for each file. A missing value is zero."""


class Clue(NamedTuple):
    signal: str
    strength: float
    site: Site
    """Its line is 0 if the clue is about the whole symbol."""
    why: str


def clue(signal: str, spot: Spot, strength: float, role: Role, why: str) -> Clue:
    return Clue(signal, strength, Site(*spot, 0, role), why)


def by_file(clues: Iterable[Clue]) -> Signals:
    """A file's strongest clue of each kind counts in full, and each further one for half of the last."""
    strengths: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for one in clues:
        known = strengths[one.signal, one.site.path]
        known[one.why] = max(one.strength, known.get(one.why, 0.0))
    signals: Signals = defaultdict(dict)
    for (signal, path), values in strengths.items():
        signals[signal][path] = sum(v / 2**at for at, v in enumerate(sorted(values.values(), reverse=True)[:6]))
    return signals
