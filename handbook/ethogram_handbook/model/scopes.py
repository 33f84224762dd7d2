"""What each name in a file is bound to."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Final

from msgspec import Struct

from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Fact

EXPORTS: Final = "<exports>"
"""The scope of what a module gives, by the names that importers use, where a language keeps that apart."""
LAZY: Final = "<lazy>"
"""What a module may import for a name when it is first asked for."""
BEFORE_STAR: Final = "<before star>"
"""A module's names, each with the star imports below it, which may replace it."""
PROVIDED: Final = "<provided>"
"""The functions that fill parameters, such as fixtures, by the name that asks for each."""
EVENTS: Final = "<events>"
HANDLERS: Final = "<handlers>"
"""The events that a file listens for, and the functions that listen, both by the event's name."""
CALLEES: Final = "<callees>"
GIVEN: Final = "<given>"
"""The functions that a file passes others to, and those that it passes, both by callee and argument."""
_MOST_SOURCES = 12


class Slot(StrEnum):
    """What a scope says of itself. No program can spell these, so a lookup takes one in place of a name."""

    BASES = "<bases>"  # every class has it, even with no base
    RETURNS = "<returns>"
    SECOND_RESULT = "<second result>"
    ARGUMENT_1 = "<argument 1>"  # the declared type of a parameter
    ARGUMENT_2 = "<argument 2>"
    ARGUMENT_3 = "<argument 3>"
    STAR_IMPORTS = "<star>"
    PRIVATE_STARS = "<private star>"  # star imports that are not passed on
    PART_OF = "<part of>"  # the type that this scope adds methods to, wherever that is defined
    INTERFACE = "<interface>"  # types fit this class by their methods alone
    SHAPE = "<shape>"  # a method's parameter and result types, as text
    RECEIVER = "<receiver>"  # the function is called on a value
    PACKAGE = "<package>"  # the name in a package clause
    OPEN = "<open>"  # the scope may have names that cannot be seen, as a macro's
    COMMAND_LINE = "<command line>"  # a field of this class is itself the definition of a flag
    ENVIRONMENT_PREFIX = "<environment prefix>"  # of the variables that fill this class's fields


_UNLIMITED = frozenset({Slot.STAR_IMPORTS, Slot.PRIVATE_STARS, Slot.BASES})


class Source(Fact, frozen=True):
    """An expression, with the scope that it is evaluated in."""

    scope: str
    chain: Chain


class Marks(Fact, frozen=True):
    is_state: bool = False  # a module variable, a field or an instance attribute
    is_declared: bool = False  # the sources come from a type annotation, which outranks assignments
    is_property: bool = False
    is_private: bool = False  # a star import from outside does not bring it in
    is_type: bool = False  # an alias: it holds values as state does, but naming it reads nothing
    is_import: bool = False  # another name for its source, which stays state if that is
    is_reassignment: bool = False  # where its source cannot be followed, the type declared in the scope around holds

    def __or__(self, other: "Marks") -> "Marks":
        if other is PLAIN or other == self:
            return self
        if self is PLAIN:
            return other
        return Marks(*(getattr(self, name) or getattr(other, name) for name in self.__struct_fields__))


PLAIN: Final = Marks()
STATE: Final = Marks(is_state=True)
DECLARED: Final = Marks(is_declared=True)
PROPERTY: Final = Marks(is_property=True)


class Binding(Fact, frozen=True):
    """Everything that is assigned to one name."""

    sources: tuple[Source, ...] = ()
    marks: Marks = PLAIN


UNBOUND: Final = Binding()


class Scope(Struct, array_like=True, gc=False):
    names: dict[str, Binding] = {}
    slots: dict[Slot, Binding] = {}

    @property
    def is_class(self) -> bool:
        return Slot.BASES in self.slots

    def get(self, key: str | Slot) -> Binding | None:
        return self.slots.get(key) if type(key) is Slot else self.names.get(key)

    def bind(self, key: str | Slot, sources: Sequence[Source] = (), marks: Marks = PLAIN) -> None:
        """Add to what a name may hold. Its declared type replaces whatever was assigned, before or after."""
        if type(key) is not Slot and key not in self.names and len(sources) < 2:
            self.names[key] = Binding(tuple(sources), marks)
            return
        old = self.get(key) or UNBOUND
        held = old.sources
        if marks.is_declared and not old.marks.is_declared:
            held = ()
        if marks.is_declared or not old.marks.is_declared:
            for source in sources:
                if len(held) >= _MOST_SOURCES and key not in _UNLIMITED:
                    source = Source(source.scope, UNKNOWN_CHAIN)
                if source not in held:
                    held += (source,)
        binding = Binding(held, marks if old is UNBOUND else old.marks | marks)
        if type(key) is Slot:
            self.slots[key] = binding
        else:
            self.names[key] = binding
