"""Says in plain branches, tests and assignments what comprehensions, cases, handlers and short circuits mean."""

from collections.abc import Iterable
from typing import Final, Literal

from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.trees import (
    NO_USE,
    Arm,
    Assignment,
    Attribute,
    Binary,
    Call,
    Choice,
    Compare,
    Comprehension,
    Constant,
    Evaluation,
    Expression,
    Fork,
    Items,
    Name,
    Statement,
    Unary,
    how_assigned,
)

ANY_ERROR: Final = Constant(None, 0, "an error")


def as_loops(node: Comprehension, owner: int) -> tuple[Statement, ...]:
    code: tuple[Statement, ...] = (Evaluation(node.element, node.element.line, node.element.line, owner),)
    for clause in reversed(node.clauses):
        end = max(node.element.line, clause.over.line)
        for test in reversed(clause.tests):
            code = (Fork("if", (Arm("if", test, code, test.line, max(end, test.line)),), owner),)
        line = clause.over.line
        code = (Fork("for", (Arm("loop", clause.target, code, line, end),), owner, clause.over, line),)
    return code


def as_arms(statement: Evaluation) -> tuple[Arm, ...]:
    """`ready and start()`, whose value is dropped, is another way to write an `if`."""

    def arm(kind: Literal["if", "else"], test: Expression | None, value: Expression) -> Arm:
        start = max(value.line, statement.start)
        return Arm(kind, test, (Evaluation(value, start, start, statement.owner),), statement.start, statement.end)

    match statement.value:
        case Binary("and" | "or" as operator, (*tests, last)) if is_operation(last):
            return (arm("if", joined("and", tests) if operator == "and" else negated(joined("or", tests)), last),)
        case Choice(test, then, otherwise) if is_operation(then) and is_operation(otherwise):
            return arm("if", test, then), arm("else", None, otherwise)
    return ()


def is_operation(node: Expression) -> bool:
    """Whether evaluating it has said all that there is to say."""
    if type(node) is Unary:
        return node.operator.startswith(("yield", "delete"))
    return type(node) is Call or bool(how_assigned(node))


def errors_of(handler: Arm) -> tuple[Expression, ...]:
    return handler.test.items if type(handler.test) is Items else (handler.test or ANY_ERROR,)


def one_of(errors: tuple[Expression, ...]) -> Expression:
    return errors[0] if len(errors) == 1 else Items("tuple", errors)


def case_test(subject: Expression | None, arm: Arm) -> Expression | None:
    """A case that takes everything has none."""
    pattern = arm.test
    tests = [arm.only_if] if arm.only_if else []
    if pattern and subject and not (type(pattern) is Name and pattern.use == NO_USE):
        options = pattern.operands if type(pattern) is Binary and pattern.operator == "|" else (pattern,)
        if not all(isinstance(option, Constant | Name | Attribute) for option in options):
            tests.insert(0, Compare("matches", subject, pattern, arm.line))
        elif len(options) == 1:
            tests.insert(0, Compare("==", subject, pattern, arm.line))
        else:
            tests.insert(0, Compare("in", subject, Items("tuple", options, arm.line), arm.line))
    return joined("and", tests) if tests else None


def matched(pattern: Expression | None, subject: Expression | None, line: int, owner: int) -> Iterable[Assignment]:
    return [Assignment(pattern, subject, line, line, owner, "match")] if pattern and subject else []


def captures(arm: Arm, owner: int) -> Iterable[Assignment]:
    """What `if let` and `while let` bind."""
    test = arm.test
    for one in test.operands if type(test) is Binary and test.operator == "and" else (test,):
        if type(one) is Compare and one.operator == "matches":
            yield from matched(one.right, one.left, arm.line, owner)
