"""The nodes and edges of the flow graph, and what crossing an edge does to an access path."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Final, Literal, NamedTuple

from ethogram_handbook.model.chains import Fact
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import whole


class Kind(IntEnum):
    VALUE = auto()  # of an expression
    LITERAL = auto()
    DEFINITION = auto()  # one assignment to a local variable
    READ = auto()  # a local variable, as one operation sees it
    CAPTURED = auto()  # a local variable, as the functions inside its own see it
    UPDATED = auto()  # what is put into a local variable's object, or assigned to it by an inner function
    STATE = auto()  # a field, a module's variable, a flag, a key, a column or a variable of the environment
    UNTYPED = auto()  # an attribute of objects whose type is not known
    EVENT = auto()  # the arguments that are sent with an event, which its tag or its constant names
    FUNCTION = auto()  # a function, a closure or a class, as a value
    INPUTS = auto()  # of a function: a record of its arguments, by position and by name
    OUTPUTS = auto()  # of a function: a record of its `RESULT`, and of what it puts into its arguments
    FIELDS = auto()  # a record whose entries fill the fields of a class
    ARGUMENTS = auto()  # the inputs and the outputs, at a call
    RETURNED = auto()
    OUTSIDE = auto()  # the arguments of a call whose callee could not be found
    BEYOND = auto()  # somewhere in the project that cannot be followed to. Its name is the reason
    END = auto()


class Slot(Fact, frozen=True, order=True, cache_hash=True):
    """Something that may hold a value."""

    kind: Kind
    name: str = ""  # a node, or a name
    number: int = 0  # which one of several, such as the closures of a function

    def as_(self, kind: Kind) -> "Slot":
        return Slot(kind, self.name, self.number)


END: Final = Slot(Kind.END)
THROWN: Final = Slot(Kind.BEYOND, "it is thrown")
EXPORTED: Final = Slot(Kind.BEYOND, "it is exported as no variable, or else dropped")
POINTED_AT: Final = Slot(Kind.BEYOND, "it is written through a pointer")
UNNAMED: Final = Slot(Kind.BEYOND, "it goes under a name that is known only at run time")


class Somewhere(NamedTuple):
    """Ends a path. A library keeps the value under this name, in any spelling, in a way that the code does not show."""

    term: str
    levels: int = 1  # how many other names may be taken first, as `flags` is in `parsed.flags.quiet`


Key = str | int | Somewhere
AccessPath = tuple[Key, ...]
"""The keys under which the value lies in a slot, outermost first. With none, the slot holds the value itself."""
ELEMENT: Final = "[]"  # at any position
ELEMENT_IF_ANY: Final = "[?]"  # an option stands for what it holds, and has the same methods as a sequence
ANY: Final = "[*]"  # under a key that is known only at run time
SENT: Final = "[<-]"  # on a channel
RESULT: Final = "()"
NAME: Final = "@"  # the slot holds only the value's name, by which it can be looked up


class Spread(NamedTuple):
    """Which of a record's entries are copied into another, and how far their positions move."""

    first: int | None = 0  # the lowest position that is taken, if any is
    shift: int = 0
    takes_names: bool = True
    without: frozenset[str] = frozenset()


Effect = Literal[
    "copies",
    "derives",  # computes something from the value, or from the elements of a sequence
    "mixes",  # the same, except that a record may come through whole
    "names",  # the value is the key that is looked up
    "fills",  # copies, but only what has been put into an object
    "relays",  # copies, but only what a library keeps somewhere
]


class Transfer(Fact, frozen=True):
    """What lies under `load` in the source comes to lie under `store` in the target."""

    source: Slot
    target: Slot
    site: Site | None = None  # it shows in an answer if it has a role
    load: AccessPath = ()
    store: AccessPath = ()
    effect: Effect = "copies"
    cost: float = 0.0
    spread: Spread | None = None
    escapes: bool = False  # the source is given to code outside the project
    seconds: float = 0.0  # that each one of the source stands for in the target, as in `timedelta(days=count)`


class Crossing(Fact, frozen=True):
    path: AccessPath
    is_derived: bool = False
    is_doubtful: bool = False


def cross(transfer: Transfer, path: AccessPath, *, forwards: bool) -> Crossing | None:
    """Where the value lies on the other side, if it gets there. Going backwards only swaps the load and the store."""
    taken, put = (transfer.load, transfer.store) if forwards else (transfer.store, transfer.load)
    is_derived = is_doubtful = False
    if transfer.effect == "fills" and len(path) <= len(taken):
        return None
    if path and type(path[-1]) is Somewhere and transfer.effect in ("mixes", "relays"):
        return Crossing((*put, path[-1]))
    if transfer.effect == "relays":
        return None
    for key in taken:
        if key == ELEMENT_IF_ANY:
            path = path[1:] if path and is_position(path[0]) else path
        elif not path:
            is_derived = True  # it is a part of the value
        elif type(path[0]) is Somewhere:
            if (inside := _taken_from(path[0], key)) is None:
                return None
            path = inside
        elif _matches(key, path[0]):
            is_doubtful |= ANY in (key, path[0])
            path = path[1:]
        else:
            return None
    if transfer.spread and path and type(path[0]) is not Somewhere:
        if (moved := _spread(transfer.spread, path[0], forwards=forwards)) is None:
            return None
        path = (moved, *path[1:])
    if transfer.effect == "names" and path == (NAME,):
        path = ()
    elif transfer.effect in ("derives", "mixes", "names"):
        if all(key == ANY or is_position(key) for key in path):
            path, is_derived = (), True
        elif transfer.effect == "mixes":
            is_doubtful = True
        else:
            return None
    return Crossing((*(key for key in put if key != ELEMENT_IF_ANY), *path), is_derived, is_doubtful)


def is_position(key: Key) -> bool:
    return type(key) is int or key == ELEMENT


def is_kept_by_a_library(path: AccessPath) -> bool:
    return bool(path) and type(path[-1]) is Somewhere


def _taken_from(kept: Somewhere, key: Key) -> AccessPath | None:
    if not isinstance(key, str) or key == ELEMENT:
        return (kept,)
    if key == ANY:
        return None
    if whole(key) == kept.term:
        return ()
    return (kept._replace(levels=kept.levels - 1),) if kept.levels else None


def _matches(one: Key, other: Key) -> bool:
    if ELEMENT in (one, other) and is_position(one) and is_position(other):
        return True
    return one == other or (ANY in (one, other) and {RESULT, NAME, SENT}.isdisjoint((one, other)))


def _spread(spread: Spread, key: Key, *, forwards: bool) -> Key | None:
    if key == ANY:
        return key
    if not is_position(key):
        return key if spread.takes_names and key not in spread.without else None
    if spread.first is None:
        return None
    if not isinstance(key, int):
        return key
    position = key if forwards else key - spread.shift
    if position < spread.first:
        return None
    return position + spread.shift if forwards else position


class Target(NamedTuple):
    function: Slot
    resolved: bool = True
    is_exact: bool = False  # no override can stand in for it


@dataclass(eq=False)
class Invocation:
    """A call that the code spells, or one that a library makes of a function that it is given."""

    slot: Slot  # its arguments
    site: Site
    targets: list[Target] = field(default_factory=list)
    callee: Slot | None = None  # what holds the function, if that has to be searched for


@dataclass
class Transfers:
    """The part of the flow graph that has been built."""

    out_of: dict[Slot, list[Transfer]] = field(default_factory=lambda: defaultdict(list))
    into: dict[Slot, list[Transfer]] = field(default_factory=lambda: defaultdict(list))
    invocations: dict[Slot, Invocation] = field(default_factory=dict)
    calling: dict[Slot, list[Invocation]] = field(default_factory=lambda: defaultdict(list))
    """By the function that they name, or by the slot that holds it."""

    def add(self, transfer: Transfer) -> None:
        self.out_of[transfer.source].append(transfer)
        self.into[transfer.target].append(transfer)

    def invoke(self, invocation: Invocation) -> None:
        self.invocations[invocation.slot] = invocation
        for slot in filter(None, (invocation.callee, *(target.function for target in invocation.targets))):
            self.calling[slot].append(invocation)
