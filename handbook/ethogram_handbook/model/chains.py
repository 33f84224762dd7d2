"""Expressions, reduced to the chains that a resolver can follow."""

from enum import IntEnum, auto
from typing import Final

from msgspec import Struct


class Fact(Struct, frozen=True, array_like=True, gc=False):
    """A small immutable record. A large project has millions, and none is part of a cycle."""


class Root(IntEnum):
    """What a chain starts from, and so what its `name` means."""

    NAME = auto()  # a name to look up in the scopes
    UNKNOWN = auto()  # a value that cannot be followed
    OPAQUE = auto()  # a value of a built-in type
    NOTHING = auto()  # `null` and its kin, on which nothing can be called
    STRING = auto()  # a short string, whose text is the name
    IMPORT = auto()  # a module, named as it is written
    FUNCTION = auto()  # a function of this file
    CLASS = auto()  # a class of this file
    SELF = auto()  # the instance of the named class
    SUPER = auto()  # the parents of the named class
    MODULE = auto()  # a module that is written inside this file, named by its scope
    PROVIDED = auto()  # the function that a framework calls to fill a parameter of this name


class Op(IntEnum):
    """A step other than taking an attribute."""

    CALLED = auto()
    INSTANCE = auto()  # a value of this type
    ITEM = auto()
    EACH = auto()  # what a loop over it yields
    ENTERED = auto()  # what `with` gives
    LIST_OF = auto()
    DICT_OF = auto()
    FIRST = auto()  # of two values that are unpacked
    SECOND = auto()
    EXPECTED = auto()  # the same type, whose fields an object fills; the next name is never guessed
    ARGUMENT_1 = auto()  # from a function to the declared type of an argument
    ARGUMENT_2 = auto()
    ARGUMENT_3 = auto()
    ROWS = auto()  # from an ORM's model to a query for it
    ABOVE = auto()  # from a class to its parents
    LISTENERS = auto()  # from an event to the functions that it runs


class Prefixed(Fact, frozen=True):
    """Any attribute that begins so, as in `getattr(self, f"cmd_{name}")`."""

    prefix: str


Step = str | Op | Prefixed
"""A string is the name of an attribute."""


class Chain(Fact, frozen=True, tag=1):
    """`self.io.ask()` is `Chain(Root.NAME, "self", ("io", "ask", Op.CALLED))`."""

    root: Root
    name: str = ""
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "Chain":
        return Chain(self.root, self.name, self.steps + steps)

    def up_to(self, count: int) -> "Chain":
        """The chain with only its first steps."""
        return Chain(self.root, self.name, self.steps[:count])

    @property
    def receiver(self) -> "Chain":
        """What the last step is taken on."""
        return self.up_to(-1)

    @property
    def last(self) -> Step:
        """The last step, or else the name that it starts from. It is empty when there is neither."""
        if self.steps:
            return self.steps[-1]
        return self.name if self.root is _NAME else ""

    @property
    def last_name(self) -> str:
        """The name that it ends in, or nothing if it ends in a call or another operation."""
        last = self.last
        return last if type(last) is str else ""

    @property
    def is_bare_name(self) -> bool:
        return self.root is _NAME and not self.steps

    @property
    def names(self) -> list[str]:
        """The names in it as the code spells them: `self`, `io` and `ask`."""
        attributes = [step for step in self.steps if type(step) is str]
        return [self.name, *attributes] if self.root is _NAME else attributes

    @property
    def dotted(self) -> str:
        return ".".join(self.names)


_NAME: Final = Root.NAME
UNKNOWN_CHAIN: Final = Chain(Root.UNKNOWN)
OPAQUE_CHAIN: Final = Chain(Root.OPAQUE)
NOTHING_CHAIN: Final = Chain(Root.NOTHING)


def named(name: str, *steps: Step) -> Chain:
    return Chain(_NAME, name, steps)
