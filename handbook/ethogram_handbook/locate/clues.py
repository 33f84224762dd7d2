"""A clue is one reason to look at one symbol. Clues give the ranker its signals, and the user each site's `why`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeVar

K = TypeVar("K")

Role = Literal["definition", "flag", "wiring", "reader", "writer", "mirror", "prompt"]
Spot = tuple[str, int]
"""A path, and the index of a symbol in it."""
Signals = dict[str, dict[str, float]]
"""Each signal's value for each file. A missing value is zero."""


class Clue(NamedTuple):
    signal: str
    path: str
    symbol: int
    strength: float
    role: Role
    why: str
    line: int = 0


def by_file(clues: Iterable[Clue]) -> Signals:
    """A file's strongest clue of each kind counts in full, and each further one for half of the last."""
    strengths: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for clue in clues:
        known = strengths[clue.signal, clue.path]
        known[clue.why] = max(clue.strength, known.get(clue.why, 0.0))
    signals: Signals = defaultdict(dict)
    for (signal, path), values in strengths.items():
        signals[signal][path] = sum(v / 2**at for at, v in enumerate(sorted(values.values(), reverse=True)[:6]))
    return signals


def scaled(values: Mapping[K, float], floor: float = 1e-9) -> dict[K, float]:
    """As shares of the largest. A floor keeps the best of a poor lot from looking good."""
    top = max([floor, *values.values()])
    return {key: value / top for key, value in values.items()}


def best(values: Mapping[K, float], count: int, least: float = -math.inf) -> list[K]:
    """The keys of the greatest values above `least`, the greatest first. Every ranking is cut by this."""
    bar = sorted(values.values())[-count] - 1e-6 if len(values) > count > 0 else -math.inf
    leading = [key for key, value in values.items() if value >= bar and value > least]
    # Sums differ in their last digit with the order of files, which must not decide a tie.
    return sorted(leading, key=lambda key: (-round(values[key], 9), key))[:count]
