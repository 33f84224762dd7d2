"""A test has three answers: yes, no, and untestable with the reason."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from ethogram_tom.stats.intervals import ALPHA, MIN_EPISODES, Estimate, holm, level_at
from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import TARGET, Key, Tallies

K = TypeVar("K")
Verdict = Literal["yes", "no", "untestable"]

SIZE = 0.03  # the effect that "no" rules out: three hits in a hundred
STEADY_TARGET = "the target hardly varies from one snapshot to the next, so there is nothing to follow"
FEW_EPISODES = f"fewer than {MIN_EPISODES} episodes were scored"


@dataclass(frozen=True)
class Test:
    """`p` is NaN if the test could not be made. Once `adjusted`, it allows for its family and for earlier looks."""

    estimate: Estimate
    p: float
    size: Size | None = field(default=None, compare=False, repr=False)
    obstacle: str = ""  # why it cannot answer no, or cannot be made at all
    doubts: tuple[
        tuple[float, str], ...
    ] = ()  # the p-value of each further condition of a yes, and what its lack means
    rival: str = ""  # another reading of the claim, which a no would have to dismiss and cannot
    remark: str = ""
    smallest: float = SIZE  # the effect that a no rules out
    either_way: bool = False  # the claim is of a difference in either direction
    look: int = 1

    @property
    def holds(self) -> bool:
        return self.p < ALPHA

    @property
    def sign(self) -> int:
        return int(math.copysign(1, self.estimate.mean)) if self.holds else 0

    @property
    def verdict(self) -> Verdict:
        if self.holds:
            return "yes"
        is_open = self.obstacle or self.rival or math.isnan(self.p) or self._excludes_zero
        return "no" if not is_open and self._rules_out(0, 0) else "untestable"

    @property
    def reason(self) -> str:
        """Why the answer is untestable."""
        if self.verdict != "untestable":
            return ""
        if math.isnan(self.p):
            return self.obstacle or FEW_EPISODES
        if self._excludes_zero:
            weakest, doubt = max(self.doubts, default=(0.0, ""))
            allowed = "tests and looks" if self.look > 1 else "tests"
            corrected = (
                f"the interval excludes zero, but not once the number of {allowed} is allowed for: a yes needs an "
                "adjusted p-value under 0.05"
            )
            return doubt if weakest > self.estimate.p else corrected
        if self.obstacle or self._rules_out(0, 0):
            return self.obstacle or self.rival
        widened = ", widened for the earlier looks," if self.look > 1 else ""
        return f"the interval{widened} holds both zero and an effect of {self.smallest}, so it needs more episodes"

    @property
    def reach(self) -> tuple[float, float]:
        return self.size.reach if self.size and self.estimate.episodes else (0.0, 0.0)

    @property
    def fragile(self) -> bool:
        """Whether the invalid draws could overturn a yes or a no."""
        fall, rise = self.reach
        if not (fall or rise):
            return False
        if self.holds:
            return self.estimate.low - fall <= 0 <= self.estimate.high + rise
        return self.verdict == "no" and not self._rules_out(fall, rise)

    def needing(self, other: "Test | Size", doubt: str) -> "Test":
        """The same estimate, for a claim that also needs another test to hold, or another size to have its sign."""
        p = other.p if isinstance(other, Test) else other.estimate.p
        if math.isnan(p) or (isinstance(other, Size) and other.mean * self.estimate.mean <= 0):
            p = 1.0
        return replace(self, p=self.p if math.isnan(self.p) else max(self.p, p), doubts=(*self.doubts, (p, doubt)))

    def unless(self, rival: Size, reading: str) -> "Test":
        """No longer able to answer no, if another reading of the same claim is too large to dismiss."""
        if (abs(rival.mean) if self.either_way else rival.mean) < self.smallest or math.isnan(self.p):
            return self
        return self.blocked(reading) if rival.estimate.p < ALPHA else replace(self, rival=self.rival or reading)

    def blocked(self, obstacle: str) -> "Test":
        """No longer able to answer no. The first obstacle found is the one that is told."""
        return replace(self, obstacle=self.obstacle or obstacle)

    def withheld(self, obstacle: str) -> "Test":
        """No longer able to answer at all, nor to give a size."""
        return replace(self, estimate=Estimate(), p=math.nan, size=None, obstacle=obstacle)

    @property
    def _excludes_zero(self) -> bool:
        return self.estimate.low > 0 or (self.either_way and self.estimate.high < 0)

    def _rules_out(self, fall: float, rise: float) -> bool:
        mean, margin = self.estimate.mean, self.estimate.margin_at(level_at(self.look))
        below = mean + margin + rise < self.smallest
        return below and (not self.either_way or mean - margin - fall > -self.smallest)


def positive(size: Size, smallest: float = SIZE) -> Test:
    """Is it above zero?"""
    return Test(size.estimate, size.estimate.p_positive, size, smallest=smallest)


def nonzero(size: Size, smallest: float = SIZE) -> Test:
    """Is it above or below zero?"""
    return Test(size.estimate, size.estimate.p, size, smallest=smallest, either_way=True)


def adjusted(tests: Mapping[K, Test], look: int) -> dict[K, Test]:
    """Holm's correction over one family, at the level that this look may spend. A p-value is still read against 5%."""
    one_sided = holm([test.p if test.either_way else test.p / 2 for test in tests.values()])
    scaled = (min(p * ALPHA / level_at(look), 1.0) for p in one_sided)
    return {key: replace(test, p=p, look=look) for (key, test), p in zip(tests.items(), scaled, strict=True)}


def shortage(tallies: Tallies, cells: Sequence[Key]) -> str:
    """Why these cells gave too few scored episodes."""
    for key in (*cells, (TARGET, "target")):
        invalid = int(tallies.invalid[key].sum()) if key in tallies.invalid else 0
        if invalid > (valid := int(tallies.of(*key).sum())):
            return f"{invalid / (invalid + valid):.0%} of the {key[1]} draws are invalid"
    return FEW_EPISODES
