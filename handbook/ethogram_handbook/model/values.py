"""What a resolver finds that an expression can be."""

from typing import Final

from msgspec import Struct

from ethogram_handbook.model.ids import node


class Value(Struct, frozen=True, gc=False):
    pass


class ClassId(Struct, frozen=True, order=True, gc=False):
    path: str
    name: str

    @property
    def node(self) -> str:
        return node(self.path, self.name)


FOREIGN: Final = ClassId("", "")
"""A base class outside the project."""


class Unknown(Value, frozen=True):
    """It could be anything, and so also something of the project's."""


class Opaque(Value, frozen=True):
    """It is certainly nothing of the project's."""


class External(Value, frozen=True):
    name: str  # dotted, with `()` after what was called


class Text(Value, frozen=True):
    text: str


class Module(Value, frozen=True):
    location: str  # a file, a folder or a path without its extension, as the language finds modules
    scope: str = ""  # of a module that is written inside that file
    imported_as: str = ""


class Type(Value, frozen=True):
    klass: ClassId
    is_self: bool = False  # it stands for the class of the receiver, which may be a subclass


class Instance(Value, frozen=True):
    klass: ClassId
    is_self: bool = False


class Super(Value, frozen=True):
    klass: ClassId


class Function(Value, frozen=True):
    path: str
    name: str
    receiver: Type | Instance | None = None

    @property
    def node(self) -> str:
        return node(self.path, self.name)


class Property(Value, frozen=True):
    """Opening it gives what its getter returns."""

    getter: Function


class State(Value, frozen=True):
    """A module's variable, or a field. Opening it gives what it holds."""

    path: str
    scope: str
    name: str

    @property
    def node(self) -> str:
        return node(self.path, f"{self.scope}.{self.name}" if self.scope else self.name)


class ListOf(Value, frozen=True):
    item: Value


class DictOf(Value, frozen=True):
    item: Value


class Pair(Value, frozen=True):
    first: Value
    second: Value


class Rows(Value, frozen=True):
    """An ORM's query for a model. The project may give it more methods, in a `manager`."""

    model: ClassId
    manager: ClassId | None = None


class Gives(Value, frozen=True):
    """A built-in method, whose call gives this."""

    result: Value


UNKNOWN: Final[Value] = Unknown()
OPAQUE: Final[Value] = Opaque()
