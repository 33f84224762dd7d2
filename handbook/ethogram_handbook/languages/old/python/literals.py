"""Works out the numbers, durations and members of enumerations that Python code spells."""

import ast
import operator
from collections.abc import Callable, Iterable

from ethogram_handbook.languages.old.python.conventions import SECONDS_IN
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import LONGEST_LITERAL

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: lambda left, right: left * 2**right,
}


def number_in(node: ast.expr) -> float | None:
    """The value of a number, or of arithmetic on numbers alone."""
    try:
        if type(node) is ast.Constant:
            value = node.value
            return float(value) if type(value) is int or type(value) is float else None
        if type(node) is ast.UnaryOp and type(node.op) is ast.USub:
            operand = number_in(node.operand)
            return None if operand is None else -operand
        if type(node) is ast.BinOp and type(node.op) in _ARITHMETIC:
            right = number_in(node.right)  # first, because a long sum is nested to the left
            left = None if right is None else number_in(node.left)
            if left is not None and right is not None:
                result = _ARITHMETIC[type(node.op)](left, right)
                return result if type(result) is float else None
    except ArithmeticError:
        return None
    return None


def seconds_in(duration: ast.Call) -> float | None:
    """The length of a `timedelta` whose every argument is a number."""
    given = [*zip(SECONDS_IN, duration.args, strict=False), *((k.arg, k.value) for k in duration.keywords)]
    total = 0.0
    for unit, node in given:
        amount = number_in(node)
        if amount is None or unit not in SECONDS_IN:
            return None
        total += amount * SECONDS_IN[unit]
    return total if given else None


def text_in(node: ast.expr | None) -> str | None:
    """A string that is short enough to be a name or a value, and can be stored."""
    if type(node) is ast.Constant and type(node.value) is str and len(node.value) <= LONGEST_LITERAL:
        return node.value if node.value.isprintable() else None
    return None


def member_of(node: ast.expr | None) -> Member | None:
    """A string, a name that begins in upper case, or a pair that begins with one of these."""
    if text := text_in(node):
        assert node is not None
        return Member(text, node.lineno)
    if type(node) is ast.Name and node.id.lstrip("_")[:1].isupper():
        return Member(node.id, node.lineno, is_text=False)
    if type(node) is ast.Attribute:
        if node.attr in ("value", "name") and type(node.value) is ast.Attribute:
            return member_of(node.value)
        if node.attr[0].isupper():
            return Member(node.attr, node.lineno, is_text=False)
    if type(node) is ast.Tuple and len(node.elts) == 2:
        return member_of(node.elts[0])
    if type(node) is ast.Call and not node.args and not node.keywords:
        return member_of(node.func)
    return None


def members_of(nodes: Iterable[ast.expr | None]) -> list[Member]:
    return [member for node in nodes if (member := member_of(node))]


def tested_members(test: ast.expr) -> tuple[ast.expr, list[Member]] | None:
    """What a condition such as `kind == "a"`, `kind in ("a", "b")` or `isinstance(x, A)` tests, and against what."""
    if type(test) is ast.BoolOp:
        return next(filter(None, map(tested_members, test.values)), None)
    if type(test) is ast.Compare and isinstance(test.ops[0], ast.Eq | ast.Is | ast.In):
        subject, other = test.left, test.comparators[0]
    elif type(test) is ast.Call and type(test.func) is ast.Name and test.func.id == "isinstance" and test.args[1:]:
        subject, other = test.args[:2]
    else:
        return None
    members = members_of(other.elts if isinstance(other, ast.Tuple | ast.List | ast.Set) else [other])
    return (subject, members) if members else None


def matched_members(pattern: ast.pattern) -> list[Member]:
    if type(pattern) is ast.MatchOr:
        return [member for option in pattern.patterns for member in matched_members(option)]
    if type(pattern) is ast.MatchAs and pattern.pattern:
        return matched_members(pattern.pattern)
    if type(pattern) is ast.MatchClass:
        return members_of([pattern.cls])
    return members_of([pattern.value]) if type(pattern) is ast.MatchValue else []
