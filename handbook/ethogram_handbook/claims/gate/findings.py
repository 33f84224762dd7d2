"""What a check makes of one thing that a claim says."""

from dataclasses import dataclass, field
from typing import Literal

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate.scene import Step
from ethogram_handbook.claims.gate.terms import Term, is_shortening
from ethogram_handbook.model.trees import Expression

DoubtKind = Literal["value", "member", "condition", "bound", "order", "outcome"]


@dataclass(frozen=True)
class Effect:
    """An operation that a claim says happens, with what else has to be true for the part of it that is meant."""

    step: Step
    given: tuple[Expression, ...] = ()
    is_fallback: bool = False  # it is what is taken when nothing else is given


@dataclass(frozen=True)
class Shown:
    proof: Proof
    terms: tuple[Term, ...] = ()  # those that it accounts for
    effects: tuple[Effect, ...] = field(default=(), compare=False)
    settles: DoubtKind | None = None  # as a fact, it can stand for one thing of this kind that the text says
    topics: tuple[set[str], ...] = field(default=(), compare=False)
    """The words of each thing that a fact speaks of. It says nothing of a text that lacks one of those things."""
    senses: frozenset[str] = (
        frozenset()
    )  # the negations, choices and comparisons that a fact's condition may be worded with
    caveat: str = ""  # what the claim says of this that was not checked, and that no fact can stand for

    def speaks_of(self, words: set[str]) -> bool:
        return all(any(is_shortening(a, b) for a in topic for b in words) for topic in self.topics)


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    said: str
    words: set[str] = field(default_factory=set, compare=False)  # by which a fact that settles it is known
    senses: frozenset[str] = frozenset()  # that such a fact has to have


@dataclass(frozen=True)
class Contradiction:
    reason: str
    is_only_missing: bool = False


Finding = Shown | Doubt | Contradiction
