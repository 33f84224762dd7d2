"""Reads numbers as C-like languages write them, and works out arithmetic on them."""

import math
import operator
import re
from collections.abc import Callable

from ethogram_handbook.model.flows import LiteralValue, Unit

_TYPE_SUFFIX = re.compile(r"(?:[iu](?:\d+|size)|n)$")
_FLOAT_SUFFIX = re.compile(r"f(?:32|64)$")
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
    "<<": lambda left, right: left * math.pow(2, right),
}


def parsed(written: str) -> LiteralValue | None:
    digits = _TYPE_SUFFIX.sub("", written.replace("_", "")).lower()
    try:
        if digits.startswith(("0x", "0o", "0b")):
            return _finite(float(int(digits, 0)), "")
        return _finite(float(_FLOAT_SUFFIX.sub("", digits)), "")
    except (ValueError, OverflowError):
        return None


def combined(left: LiteralValue | None, sign: str, right: LiteralValue | None) -> LiteralValue | None:
    if left is None or right is None or sign not in _ARITHMETIC:
        return None
    is_ratio = sign == "/" and left.unit == right.unit
    try:
        return _finite(
            _ARITHMETIC[sign](float(left.value), float(right.value)), "" if is_ratio else left.unit or right.unit
        )
    except (ArithmeticError, ValueError):
        return None


def _finite(value: float, unit: Unit) -> LiteralValue | None:
    return LiteralValue(value, unit) if math.isfinite(value) else None
