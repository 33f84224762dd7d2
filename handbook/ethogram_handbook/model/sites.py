"""A place in the code, with the part that it plays in an answer."""

from typing import Literal, NamedTuple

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


class Site(NamedTuple):
    path: str
    owner: int  # the index of the symbol that it stands in
    line: int
    role: Role | None = None
    resolved: bool = True
    note: str = ""  # what the line of code does not show by itself
    distance: int = 0  # how many steps lie between it and what was asked about
    derived: bool = False  # a computation lies between them
    also: tuple[int, ...] = ()  # further lines of the same symbol with the same role
