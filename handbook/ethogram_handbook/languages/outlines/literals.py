"""The value of a literal, or of arithmetic on literals, in the forms that most languages share."""

import ast
import operator
import re
from collections.abc import Callable

from ethogram_handbook.model.trees import Constant

_LONGEST = 400
_LARGEST = 2**63 - 1
_STRING = re.compile(r""""((?:[^"\\$#]|#(?!\{))*)"|'([^'\\]*)'""")
_SUFFIX = re.compile(r"\b(?:(0x[\da-f_]+)[ul]*|([\d_.]*\d)[ulfdm]+)\b", re.IGNORECASE)
_ARITHMETIC = re.compile(r"[-(\s]*\.?\d[\w\s.()*/+<-]*")
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: left / right if left % right == 0 else float("nan"),
    ast.LShift: lambda left, right: left * 2 ** min(right, 64),
}


def constant_in(code: str, line: int = 0) -> Constant | None:
    """None for anything whose value depends on the language, such as an escape, `0755` or `7 / 2`."""
    if len(code) > _LONGEST:
        return None
    if code.lower() in ("true", "false"):
        return Constant(code.lower() == "true", line, code)
    if string := _STRING.fullmatch(code):
        return Constant(string[string.lastindex or 0], line)
    if not _ARITHMETIC.fullmatch(code):
        return None
    try:
        number = _number(ast.parse(" ".join(_SUFFIX.sub(r"\1\2", code).split()), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None
    return Constant(number, line, code) if abs(number) <= _LARGEST else None


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)):
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_number(left), _number(right))
    raise ValueError("not arithmetic")
