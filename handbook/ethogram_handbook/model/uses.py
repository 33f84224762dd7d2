"""What code does with names: each call, read, write and import."""

from enum import IntEnum, auto
from typing import Literal, NamedTuple

from ethogram_handbook.model.chains import Chain, Fact
from ethogram_handbook.model.ids import StateKind


class UseKind(IntEnum):
    CALL = auto()
    READ = auto()
    WRITE = auto()
    DEFINE = auto()
    IMPORT = auto()
    DECORATE = auto()
    NAME = auto()  # a string names code, as `"pkg.mod:Class"` does


class Named(Fact, frozen=True, tag=2):
    """State that is named by text: a variable of the environment, a key, a flag, a table, a column or a file."""

    kind: StateKind
    name: str  # empty when a constant holds it
    constant: Chain | None = None
    holder: Chain | None = None
    """What a key is taken from; one in a new dictionary has none. A flag that has one is named as code reads it."""
    tables: tuple[str, ...] = ()  # those that a column may belong to
    within: Literal["", "template", "config", "settings", "alias"] = ""
    """A key in a `template` is a variable, and the holder of one in a `config` file is the keys above it. A variable of
    the environment may fill a field of its holder, a `settings` class: after the class's prefix, or as an `alias`."""


class Arguments(Fact, frozen=True):
    """The shape of a call. What each argument is given is in its `Call`."""

    positional: int
    keywords: tuple[str, ...] = ()
    unpacks: bool = False  # it may pass more than can be seen
    offsets: tuple[int, ...] = ()  # how many lines below the call each keyword stands, if any does


class Use(Fact, frozen=True):
    kind: UseKind
    line: int
    owner: int  # the index of the innermost symbol around it
    scope: str  # where its first name is looked up
    subject: Chain | Named
    arguments: Arguments | None = None
    is_implied: bool = False  # the code does not spell it, as `with` calls `__enter__`, so it is never guessed

    @property
    def chain(self) -> Chain | None:
        return self.subject if isinstance(self.subject, Chain) else None

    @property
    def names(self) -> list[str]:
        """The identifiers that it spells."""
        return self.subject.names if isinstance(self.subject, Chain) else []


class TextUse(NamedTuple):
    """What a string, a template or a statement of SQL does with state that it names."""

    kind: UseKind
    offset: int  # how many lines into the text it stands
    subject: Named
