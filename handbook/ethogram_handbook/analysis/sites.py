"""A footprint: every place that one thing lives, each with its role."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["setting", "field", "family", "value", "symbol", "text"]
Role = Literal[
    # of a setting
    "declares",
    "passes",
    "stores",
    "uses",
    # of a field
    "fills",
    "copies",
    "serialises",
    "loads",
    "shows",
    # of a family, a value and a symbol
    "lists",
    "implements",
    "repeats",
    "calls",
    "mentions",
]


@dataclass(frozen=True)
class Site:
    path: str
    owner: int  # the index of the symbol that it stands in
    line: int
    role: Role
    resolved: bool = True
    note: str = ""  # what the line of code does not show by itself
    distance: int = 0  # how many steps lie between it and the thing


@dataclass(frozen=True)
class Footprint:
    name: str
    kind: Kind
    sites: list[Site]
    is_cut: bool = False
    """Whether the search stopped at a limit, so that there may be more."""
