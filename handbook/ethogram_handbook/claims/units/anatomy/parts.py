"""What is found: the parts of a harness, and the steps of a request."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.model.ids import node

Part = Literal["entry", "loop", "model_call", "tool_dispatch", "approval", "system_prompt", "limit"]
PARTS: tuple[Part, ...] = get_args(Part)
MOST_SITES = 3


@dataclass(frozen=True)
class Scored:
    """A candidate for a part."""

    function: str
    score: float
    line: int = 0  # of what shows it, if that is not the function as a whole
    text: str = ""


@dataclass(frozen=True)
class Site:
    path: str
    symbol: str
    line: int
    text: str  # why it is that part, in the code's own words

    @property
    def node(self) -> str:
        return node(self.path, self.symbol)


@dataclass(frozen=True)
class Step:
    caller: str | None  # the first step comes from outside
    callee: str
    draft: Draft
    parts: tuple[Part, ...] = ()  # those that the callee is


@dataclass(frozen=True)
class Anatomy:
    parts: dict[Part, list[Site]] = field(default_factory=dict)
    """Every part with its sites, best first. It is empty for a program that calls no model."""
    route: list[Step] = field(default_factory=list)
    to_model: list[str] = field(default_factory=list)
    """The functions from the loop down to the one that calls the model."""
    to_tool: list[str] = field(default_factory=list)
    """The functions from the loop down to the one that runs a tool."""
    distances: dict[str, float] = field(default_factory=dict)
    """How far the functions near the route are from it, in plain calls."""
