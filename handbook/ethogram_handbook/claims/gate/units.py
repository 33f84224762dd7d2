"""Units of time and size, so that numbers are compared by meaning: "15 minutes" is `15 * 60`."""

import math
from typing import Final, Literal, NamedTuple


class Unit(NamedTuple):
    measure: Literal["time", "size", "share"]
    sizes: tuple[float, ...]  # in seconds, bytes or wholes. A kilobyte has two


def _named(measure: Literal["time", "size", "share"], names: str, *sizes: float) -> dict[str, Unit]:
    return dict.fromkeys(names.split(), Unit(measure, sizes))


SECONDS: Final = Unit("time", (1,))
MILLISECONDS: Final = Unit("time", (1e-3,))
UNITS: Final = (
    _named("time", "ms msec millis millisecond milliseconds", 1e-3)
    | _named("time", "s sec secs second seconds", 1)
    | _named("time", "min mins minute minutes", 60)
    | _named("time", "h hr hrs hour hours", 3600)
    | _named("time", "day days", 86400)
    | _named("time", "week weeks", 604800)
    | _named("size", "byte bytes", 1)
    | _named("size", "kb kib kilobyte kilobytes", 1024, 1e3)
    | _named("size", "mb mib megabyte megabytes", 1024**2, 1e6, 1024e3)
    | _named("size", "gb gib gigabyte gigabytes", 1024**3, 1e9)
    | _named("share", "% percent pct", 0.01)
)
TOO_SHORT_FOR_A_NAME: Final = frozenset({"min", "s", "h"})
LENGTHS: Final = frozenset({"second", "minute", "hour", "day", "week"})
"""A variable of such a name holds that length, in some other unit."""
LIBRARY_UNITS: Final = {"setTimeout": MILLISECONDS, "setInterval": MILLISECONDS}
PYTHON_UNITS: Final = {"sleep": SECONDS, "timeout": SECONDS}
"""What a callee or a keyword takes, by its name."""

_USUAL = {"time": (1, 1e-3), "size": (1,), "share": (1, 0.01)}


def are_equal(said: float, unit: Unit | None, value: float, known_unit: Unit | None) -> bool:
    """A value whose unit is not known is taken in the units that programs count in."""
    if unit is None:
        return math.isclose(said, value)
    if known_unit and known_unit.measure != unit.measure:
        return False
    bases = known_unit.sizes if known_unit else _USUAL[unit.measure]
    return any(math.isclose(said * size, value * base) for size in unit.sizes for base in bases)
