"""The one way in which anything here is ranked and cut."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

K = TypeVar("K")


def scaled(values: Mapping[K, float], floor: float = 1e-9) -> dict[K, float]:
    """As shares of the largest. A floor keeps the best of a poor lot from looking good."""
    largest = max([floor, *values.values()])
    return {key: value / largest for key, value in values.items()}


def best(values: Mapping[K, float], count: int | None = None, above: float = -math.inf) -> list[K]:
    """The keys of the greatest values, the greatest first."""
    bar = sorted(values.values())[-count] - 1e-6 if count and len(values) > count else -math.inf
    leading = [key for key, value in values.items() if value >= bar and value > above]
    # Sums differ in their last digit with the order of files, which must not decide a tie.
    return sorted(sorted(leading, key=repr), key=lambda key: -round(values[key], 9))[:count]


@dataclass(frozen=True)
class Top(Generic[K]):
    """A list that reaches the user. It may be cut, so it knows its total."""

    items: list[K] = field(default_factory=list)
    total: int = 0

    @classmethod
    def of(cls, values: Mapping[K, float], count: int, above: float = -math.inf) -> "Top[K]":
        return cls(best(values, count, above), sum(value > above for value in values.values()))
