"""The value of a literal, or of arithmetic on literals, in the forms that most languages share."""

import ast
import re

from ethogram_handbook.languages.syntax.numbers import combined, parsed
from ethogram_handbook.model.flows import LONGEST_LITERAL, LiteralValue

_STRING = re.compile(r""""([^"\\$#]*)"|'([^'\\]*)'|"((?:[^"\\$#]|#(?!\{))*)\"""")
_SUFFIX = re.compile(r"\b(?:(0x[\da-f_]+)[ul]*|([\d_.]*\d)[ulfdm]+)\b", re.IGNORECASE)
_SIGNS: dict[type[ast.operator], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.LShift: "<<"}
_ARITHMETIC = re.compile(r"[-(\s]*\.?\d[\w\s.()*/+<-]*")


def value_of(code: str) -> LiteralValue | None:
    """None for anything whose value depends on the language, such as an escape, `0755` or `7 / 2`."""
    if len(code) > LONGEST_LITERAL:
        return None
    if code.lower() in ("true", "false"):
        return LiteralValue(code.lower() == "true")
    if string := _STRING.fullmatch(code):
        return LiteralValue(string[string.lastindex or 0])
    if not _ARITHMETIC.fullmatch(code):
        return None
    try:
        tree = ast.parse(" ".join(_SUFFIX.sub(r"\1\2", code).split()), mode="eval").body
    except SyntaxError:
        return None
    number = _number(tree)
    return LiteralValue(number.value, written=code) if number and isinstance(tree, ast.BinOp) else number


def _number(node: ast.expr) -> LiteralValue | None:
    match node:
        case ast.Constant(int() | float()):
            return parsed(repr(node.value))
        case ast.UnaryOp(ast.USub()):
            return combined(LiteralValue(0.0), "-", _number(node.operand))
        case ast.BinOp() if type(node.op) in _SIGNS:
            result = combined(_number(node.left), _SIGNS[type(node.op)], _number(node.right))
            return None if result and isinstance(node.op, ast.Div) and float(result.value) % 1 else result
    return None
