"""What a check makes of one thing that a claim says."""

from dataclasses import dataclass, field
from typing import Literal

from ethogram_handbook.claims.claim import Proof
from ethogram_handbook.claims.gate.scene import Step
from ethogram_handbook.claims.gate.terms import Term
from ethogram_handbook.model.trees import Expression

DoubtKind = Literal["value", "member", "condition", "order", "outcome"]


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
    settles: DoubtKind | None = None  # as a fact, it stands for the text's own words of this kind


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    said: str
    facts: tuple[str, ...] = ()  # any of which may prove what the code has there


@dataclass(frozen=True)
class Contradiction:
    reason: str
    is_only_missing: bool = False


Finding = Shown | Doubt | Contradiction
