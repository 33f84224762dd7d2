"""Joins, negates and normalises conditions, so that two which say the same are equal trees."""

from collections.abc import Sequence
from typing import Final

from ethogram_handbook.model.trees import Binary, Compare, Constant, Expression, Unary

_PAIRS = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not", "loosely ==": "loosely !="}
_OPPOSITES: Final = _PAIRS | {second: first for first, second in _PAIRS.items()}


def joined(operator: str, operands: Sequence[Expression]) -> Expression:
    """`and` or `or` over one or more conditions, without nesting."""
    flat = [
        inner
        for one in operands
        for inner in (one.operands if type(one) is Binary and one.operator == operator else (one,))
    ]
    return flat[0] if len(flat) == 1 else Binary(operator, tuple(flat), flat[0].line)


def negated(node: Expression) -> Expression:
    """The plainest condition that holds when this one does not: `a != b` for `a == b`, and `x` for `not x`."""
    if type(node) is Unary and node.operator == "not":
        return node.operand
    if type(node) is Compare and node.operator in _OPPOSITES:
        return Compare(_OPPOSITES[node.operator], node.left, node.right, node.line)
    if type(node) is Constant and type(node.value) is bool:
        return Constant(not node.value, node.line)
    return Unary("not", node, node.line)


def normalised(node: Expression) -> Expression:
    """A condition with each `not` moved inwards, so that `not (a or b == c)` is `not a and b != c`."""
    if type(node) is Binary and node.operator in ("and", "or"):
        return joined(node.operator, [normalised(one) for one in node.operands])
    if type(node) is not Unary or node.operator != "not":
        return node
    inner = node.operand
    if type(inner) is Binary and inner.operator in ("and", "or"):
        return joined("or" if inner.operator == "and" else "and", [normalised(negated(one)) for one in inner.operands])
    return normalised(inner.operand) if type(inner) is Unary and inner.operator == "not" else negated(inner)
