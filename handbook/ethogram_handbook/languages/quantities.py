"""What standard libraries' names stand for when a constant is worked out. No two languages use one name differently."""

from http import HTTPStatus
from typing import Final

from ethogram_handbook.model.trees import Call, Expression, by_name, last_name

_UNITS = {"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "": 1.0}
_SECONDS_IN: Final = {"days": 86400.0, "seconds": 1.0, "microseconds": 1e-6, "milliseconds": 1e-3} | {
    "minutes": 60.0,
    "hours": 3600.0,
    "weeks": 604800.0,
}
"""The parameters of a `timedelta`, in order."""
_DURATIONS_BY_KEYWORD: Final = frozenset({"timedelta", "relativedelta", "Timedelta"})

DURATION_CONSTANTS: Final = {f"time.{f'{prefix}second'.capitalize()}": size for prefix, size in _UNITS.items()} | {
    "time.Minute": 60.0,
    "time.Hour": 3600.0,
}
_DURATION_TYPES: Final = frozenset({"Duration", "TimeDelta"})
_DURATION_MAKERS: Final = (
    _SECONDS_IN
    | {"from_secs": 1.0, "from_secs_f32": 1.0, "from_secs_f64": 1.0, "from_mins": 60.0, "from_hours": 3600.0}
    | {"from_millis": 1e-3, "from_micros": 1e-6, "from_nanos": 1e-9}
    | {f"of{unit.capitalize()}": size for unit, size in _SECONDS_IN.items()}
    | {"ofMillis": 1e-3}
)
"""The functions of a duration's type that take one number."""

CONVERSIONS: Final = frozenset(
    """set frozenset tuple list sorted dict int float str Path PurePath MappingProxyType Set Map Number String freeze
    int32 int64 uint uint32 uint64 float32 float64 string Duration Some from vec""".split()  # noqa: SIM905
)
"""Calls that give their one argument in another type."""
KEEPING_METHODS: Final = frozenset({"to_string", "to_owned", "into", "clone", "copy", "to_vec", "as_str"})
"""Methods that give their receiver."""
DEFAULT_KEYWORDS: Final = frozenset({"default", "default_value", "default_value_t", "defaultValue"})
DECLARERS: Final = frozenset({"field", "Field", "Option", "Argument", "Query"})
"""Calls that declare a field or an option, whose first argument or `default` is its value."""

STATUS_HOLDERS: Final = frozenset({"http", "HTTPStatus", "StatusCode", "StatusCodes", "HttpStatus", "status", "codes"})
STATUSES: Final = {status.name.replace("_", "").lower(): status.value for status in HTTPStatus} | {
    "requestentitytoolarge": 413,
    "payloadtoolarge": 413,
    "unprocessableentity": 422,
}
"""By their name in lower case, without underscores."""

FALLING_BACK: Final = frozenset({"get", "getenv", "getattr", "pop", "setdefault", "Or", "unwrap_or", "getOrDefault"})
"""Calls that give their last argument when they find nothing else."""


def amounts_in(call: Call) -> list[tuple[Expression, float]]:
    """Each argument of a call that makes a duration, with the seconds that it counts in, or 0 if that is not known."""
    name = last_name(call.callee)
    if name in _DURATIONS_BY_KEYWORD:
        given = [*zip(_SECONDS_IN, call.arguments, strict=False), *by_name(call).items()]
        return [(amount, _SECONDS_IN.get(unit, 0.0)) for unit, amount in given]
    if last_name(getattr(call.callee, "value", None)) in _DURATION_TYPES:
        return [(amount, _DURATION_MAKERS.get(name, 0.0)) for amount in call.arguments]
    return []
