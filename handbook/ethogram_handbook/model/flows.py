"""Where values go. Each name, call result and literal in an expression is one flow, from there to its sink.

In `send(text, wait=limit * 2)`, `text` flows to an `Argument`, and `limit` and `2` each to a `Computed` around one.
"""

from typing import Final, Literal

from msgspec import Struct

from ethogram_handbook.model.chains import Chain, Fact
from ethogram_handbook.model.trees import NO_USE as NO_USE
from ethogram_handbook.model.uses import Named

LONGEST_LITERAL: Final = 120
Unit = Literal["", "seconds"]


class LiteralValue(Fact, frozen=True, tag=3):
    """A number, a truth value or a short string. Arithmetic on numbers is worked out, and durations are in seconds."""

    value: float | bool | str
    unit: Unit = ""
    written: str = ""  # the code, where that is more than the value: `timedelta(days=3)`, `60 * 60`


class _Sink(Struct, array_like=True, gc=False):
    """It can be changed, because a walker may meet a value before it knows the value's target."""


class Argument(_Sink, tag=1):
    call: int  # the index of the call among the file's uses
    position: int = -1
    keyword: str = ""
    is_spread: bool = False  # as in `*args`, `**options` and `...rest`


class Assigned(_Sink, tag=2):
    """To a variable, a parameter's default, an attribute or a key."""

    scope: str  # where the target's first name is looked up
    target: Chain | Named
    use: int = NO_USE  # the write among the file's uses. A local variable has none


class Returned(_Sink, tag=3):
    """By the function that the flow stands in."""


class Tested(_Sink, tag=4):
    """It decides a branch, a loop or a choice between values."""


class Consumed(_Sink, tag=5):
    """It goes no further: a receiver, an index, a raised error, a result that is dropped."""


class Computed(_Sink, tag=6):
    """It is part of a calculation or a message, whose result goes on."""

    into: "Sink"
    seconds: float = 0.0  # that each one of it stands for, as in `timedelta(days=count)`


class Entry(_Sink, tag=7):
    """It is put into a new dictionary, object, struct or list, which goes on. An item of a list has no key."""

    key: str
    into: "Sink"
    use: int = NO_USE  # the write of the key or the field


Sink = Argument | Assigned | Returned | Tested | Consumed | Computed | Entry
RETURNED: Final = Returned()
TESTED: Final = Tested()
CONSUMED: Final = Consumed()


def computed(into: Sink) -> Sink:
    """The sink of an operand, when the result goes `into` this one."""
    return into if isinstance(into, Tested | Consumed | Computed) else Computed(into)


class Flow(Fact, frozen=True):
    """`a or b`, `a if x else b`, `await a`, `&a`, a spread and a conversion such as `int(a)` all give `a` itself."""

    line: int
    owner: int
    scope: str  # where the source's first name is looked up
    source: Chain | Named | LiteralValue  # a call's result is a chain that ends in `Op.CALLED`
    sink: Sink
    use: int = NO_USE  # the read or the call among the file's uses. A literal and a bare local variable have none
