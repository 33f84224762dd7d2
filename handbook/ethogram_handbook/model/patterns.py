"""Takes an assignment to a pattern apart, into one for each name or place in it."""

from collections.abc import Iterator

from ethogram_handbook.model.trees import (
    NO_USE,
    OMITTED,
    Attribute,
    Binary,
    Call,
    Constant,
    Entry,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Setting,
    Unary,
    is_spread,
)

Pairing = tuple[Expression, Expression | None]


def taken_apart(target: Expression, value: Expression | None, *, is_case: bool = False) -> Iterator[Pairing]:
    """Each target with its part of the value. In a case's pattern, only a local variable is a target."""
    if type(target) is Name:
        if target.name != "_" and not (is_case and target.use != NO_USE):
            yield target, value
    elif isinstance(target, Attribute | Index | Setting) or (type(target) is Unary and target.operator == "*"):
        if not is_case:
            yield target, value
    else:
        for inner, part in _pairings(target, value or Constant(None)):
            yield from taken_apart(inner, value and part, is_case=is_case)


def _pairings(pattern: Expression, value: Expression) -> Iterator[tuple[Expression, Expression]]:
    match pattern:
        case Items():
            yield from _by_position(pattern.items, value)
        case Record():
            yield from ((entry.value, _part(value, entry)) for entry in pattern.entries)
        case Call():
            inner = Unary("inner", value, value.line)
            given = pattern.arguments
            yield from [(given[0], inner)] if len(given) == 1 else _by_position(given, inner)
            yield from ((entry.value, _part(value, entry)) for entry in pattern.keywords)
        case Binary("??", (target, default)):
            yield target, Binary("??", (value, default), value.line)
        case Binary():
            yield from ((option, value) for option in pattern.operands)
        case Unary():
            yield pattern.operand, value


def _by_position(targets: tuple[Expression, ...], value: Expression) -> Iterator[tuple[Expression, Expression]]:
    rest = next((at for at, one in enumerate(targets) if is_spread(one)), len(targets))
    is_even = type(value) is Items and len(value.items) == len(targets) == rest
    if type(value) is Items and is_even and not any(map(is_spread, value.items)):
        yield from zip(targets, value.items, strict=True)
        return
    for at, target in enumerate(targets):
        position = at if at < rest else at - len(targets)
        the_rest = Binary(":", (Constant(at), Constant(position + 1) if position < -1 else OMITTED))
        yield target, Index(value, the_rest if at == rest else Constant(position), target.line)


def _part(value: Expression, entry: Entry) -> Expression:
    if entry.key:
        return Index(value, entry.key, entry.line, entry.use)
    return Attribute(value, entry.name, entry.line, entry.use) if entry.name else value
