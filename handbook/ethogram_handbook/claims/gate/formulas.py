"""Reads the condition of a fact as a formula over the tests of the cited code, and compares it with a guard."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from ethogram_handbook.claims.gate.atoms import evaluated, leaves, squeezed
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import joined, negated, normalised
from ethogram_handbook.model.trees import Expression

Spellings = Mapping[str, tuple[Expression, bool]]
"""By how it may be written, each test of the cited code, and whether that spelling says that it holds."""

_OPERATOR = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<opens>[(\[{])|(?P<closes>[)\]}])|(?P<and>\sand\s|&&)|(?P<or>\sor\s|\|\|)"""
)
_MOST_TESTS = 12
_DEEPEST = 30


def formula(code: str, spellings: Spellings, depth: int = 0) -> Expression | None:
    """There is none if any part of it is no test of the cited code."""
    code = code.strip()
    if (text := squeezed(code)) in spellings:
        test, holds = spellings[text]
        return test if holds else negated(test)
    if depth > _DEEPEST:
        return None
    for operator in ("or", "and"):
        if len(pieces := _split(code, operator)) > 1:
            operands = [formula(piece, spellings, depth + 1) for piece in pieces]
            return joined(operator, list(filter(None, operands))) if all(operands) else None
    if negation := re.match(r"not\b|!", code):
        inner = formula(code[negation.end() :], spellings, depth + 1)
        return trees.Unary("not", inner) if inner else None
    return formula(code[1:-1], spellings, depth + 1) if code[:1] + code[-1:] == "()" else None


def _split(code: str, operator: str) -> list[str]:
    """At each `and`, or each `or`, that is outside brackets and strings."""
    pieces, depth, start = [], 0, 0
    for found in _OPERATOR.finditer(code):
        depth += bool(found["opens"]) - bool(found["closes"])
        if found[operator] and not depth:
            pieces.append(code[start : found.start()])
            start = found.end()
    return [*pieces, code[start:]]


def stated_guards(stated: Expression, conditions: Sequence[Expression]) -> list[Expression]:
    """The conditions that a formula gives, if it is one of them, or all of those that test nothing else."""
    tests = set(leaves(stated))
    within = [one for one in conditions if tests.issuperset(leaves(one))]
    options = (*([one] for one in reversed(within)), within)
    return next((held for held in options if held and are_equivalent(stated, joined("and", held))), [])


def is_part_of(stated: Expression, condition: Expression) -> bool:
    """Whether it gives some of a guard's tests, each the right way round, and leaves out the others."""
    tests, every = list(set(leaves(stated))), set(leaves(condition))
    if not set(tests) < every or len(every) > _MOST_TESTS:
        return False
    rest = list(every.difference(tests))
    for fixed in (dict(zip(rest, truths, strict=True)) for truths in product((True, False), repeat=len(rest))):
        cases = (dict(zip(tests, truths, strict=True)) for truths in product((True, False), repeat=len(tests)))
        if all(evaluated(stated, case) == evaluated(condition, case | fixed) for case in cases):
            return True
    return False


def are_equivalent(one: Expression, other: Expression) -> bool:
    tests = list({*leaves(one), *leaves(other)})
    if len(tests) > _MOST_TESTS:
        return normalised(one) == normalised(other)
    cases = (dict(zip(tests, truths, strict=True)) for truths in product((True, False), repeat=len(tests)))
    return all(evaluated(one, case) == evaluated(other, case) for case in cases)
