"""A footprint: every place that one thing lives, each with its role."""

from dataclasses import dataclass, field
from typing import Literal

from ethogram_handbook.model.sites import Site

Kind = Literal["setting", "field", "family", "value", "symbol", "text"]


@dataclass(frozen=True)
class Footprint:
    name: str
    kind: Kind
    sites: list[Site]
    is_cut: bool = False
    frontier: list[Site] = field(default_factory=list)
    """Where the search stopped although there may be more. Each note says why."""
