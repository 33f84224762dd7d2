"""A claim on its way: an author's draft, and what the gate makes of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Literal

if TYPE_CHECKING:  # the hook after an edit reads unit files, and has no time to import the index
    from ethogram_handbook.index.refs import Span

Author = Literal["derived", "agent", "model"]
Status = Literal["verified", "cited", "stale"]

TOGETHER: Final = "together"
FIELDS: Final = ("trigger", "permission", "state_changes", "success_path", "failure_paths", "edge_cases", TOGETHER)
PARTS: Final = ("entry", "loop", "model_call", "tool_dispatch", "approval", "system_prompt", "limit")
"""The parts of an agent's harness. The overview has claims for each, beside those of its `trace`."""
OVERVIEW_FIELDS: Final = ("trace", *PARTS)


@dataclass(frozen=True)
class Draft:
    """What an author says. It has not been checked, and nothing serves it."""

    text: str
    evidence: tuple[str, ...]
    facts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Proof:
    """One thing that a claim says, and the code that shows it."""

    said: str  # the claim's own words, or one of its facts
    found: str  # what the code has
    path: str
    line: int
    subject: str = ""  # the name whose value it is
    ground: str = ""  # the expression and the guard that it was read from
    is_bare: bool = False  # it shows only that something is called, read, written or raised
    reading: str = ""  # what it took from the code, wherever that is. If this changes, the claim is stale

    def __str__(self) -> str:
        return f"{self.found} ({self.path}:{self.line})"


@dataclass(frozen=True)
class Claim:
    text: str
    author: Author
    evidence: tuple[Span, ...]
    facts: tuple[str, ...] = ()
    id: str = ""
    proofs: tuple[Proof, ...] = ()
    doubts: tuple[str, ...] = ()
    """What it says that could not be checked."""
    change: str = ""
    """Why it is stale."""
    overrides: tuple[str, ...] = ()
    """The refs of methods that override one that it cites, and that it does not cover."""

    @property
    def stale(self) -> bool:
        return bool(self.change)

    @property
    def status(self) -> Status:
        if self.change:
            return "stale"
        return "verified" if self.author == "derived" or (self.proofs and not self.doubts) else "cited"

    @property
    def is_proved_in_content(self) -> bool:
        """Whether more was shown than that something is called, read, written or raised."""
        return self.status == "verified" and not all(proof.is_bare for proof in self.proofs)

    @property
    def proved(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.proofs)))


@dataclass(frozen=True)
class Rejection:
    text: str
    reason: str
    is_contradicted: bool = False  # the code says otherwise, which is more than lacking what the claim names
