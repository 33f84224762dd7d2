"""Whether a model favours a place in the list of options. Every draw has its own order, so chance is known exactly."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.special import ndtr

_NOTABLE_EXCESS, _LEVEL = 0.1, 0.001
LAST = -1


class Bias(NamedTuple):
    place: int  # from 0, or LAST
    share: float
    expected: float
    margin: float
    p: float  # allowing for the number of places

    @property
    def is_notable(self) -> bool:
        return self.p < _LEVEL and self.share - self.expected >= _NOTABLE_EXCESS


@dataclass
class Picks:
    """One model's valid draws, by the place of the chosen option and the number of options."""

    counts: Counter[tuple[int, int]] = field(default_factory=Counter)

    def at(self, place: int) -> Bias:
        draws, most = self.counts.total(), max(options for _, options in self.counts)
        chances = [(count, 1 / options) for (_, options), count in self.counts.items() if place < options]
        chosen = sum(count for (at, options), count in self.counts.items() if place in (at, at - options))
        expected = sum(count * chance for count, chance in chances)
        spread = math.sqrt(sum(count * chance * (1 - chance) for count, chance in chances))
        p = float(ndtr((expected - chosen + 0.5) / spread)) * (most + 1) if spread else 1.0
        share = chosen / draws
        return Bias(place, share, expected / draws, 1.96 * math.sqrt(share * (1 - share) / draws), min(p, 1.0))

    @property
    def favourite(self) -> Bias:
        places = (LAST, *range(max(options for _, options in self.counts)))
        return max(map(self.at, places), key=lambda bias: bias.share - bias.expected)
