"""Finds the members of a set that code writes out together: in a list, a table, a `switch` or a ladder of tests."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from msgspec.structs import replace

from ethogram_handbook.languages.emitter.core import Emitter
from ethogram_handbook.model.facts import Enumeration, EnumerationKind, Member
from ethogram_handbook.model.trees import (
    NO_USE,
    Arm,
    Attribute,
    Binary,
    Call,
    Choice,
    Compare,
    Constant,
    Entry,
    Expression,
    Fork,
    Items,
    Name,
    Record,
    Statement,
    Unary,
    last_name,
)

LONGEST_MEMBER: Final = 120
_NAMING_COMPARISONS: Final = frozenset({"==", "loosely ==", "is", "in", "instanceof"})


def member_of(out: Emitter, node: Expression | None) -> Member | None:
    """A string, the name of a constant or a type, or something that is made from or begins with one of these."""
    match node:
        case Constant(str(text)):
            return text_member(text, node.line)
        case Attribute(Attribute() as inner, "value" | "name") | Items("tuple", (inner, _)):
            return member_of(out, inner)
        case Name() | Attribute():
            return Member(node.name, node.line, is_text=False) if _is_constant(out, node) else None
        case Unary("&" | "*" | "typeof", inner):
            return member_of(out, inner)
        case Call(head, arguments, keywords=keywords):
            is_value = (arguments or keywords) and out.conventions.capitals_mark_members
            return None if is_value else _as_type(out, head)
        case Record(of_type=head):
            return member_of(out, head)
    return None


def text_member(text: str, line: int) -> Member | None:
    return Member(text, line) if 0 < len(text) <= LONGEST_MEMBER and text.isprintable() else None


def _as_type(out: Emitter, node: Expression | None) -> Member | None:
    return member_of(out, node) if last_name(node).lstrip("_")[:1].isupper() else None


def _is_constant(out: Emitter, node: Name | Attribute) -> bool:
    if out.conventions.capitals_mark_members:
        return (node.name.lstrip("_") if type(node) is Name else node.name)[:1].isupper()
    start: Expression = node
    while type(start) is Attribute:
        start = start.value
    is_named_so = type(node) is Name or node.name[:1].isupper() or (type(node) is Attribute and node.joint == "::")
    return is_named_so and not out.is_local(start)


def members_of(out: Emitter, nodes: Iterable[Expression | None]) -> list[Member]:
    return [member for node in nodes if (member := member_of(out, node))]


def keys_of(out: Emitter, entries: Iterable[Entry]) -> list[Member]:
    return members_of(out, (entry.key or Constant(entry.name, entry.line) for entry in entries))


def add(out: Emitter, kind: EnumerationKind, members: Sequence[Member], lines: tuple[int, int], name: str = "") -> bool:
    """Returns whether there were members enough."""
    if len(members) < 2 or len({member.name for member in members}) < 2:
        return False
    out.facts.enumerations.append(Enumeration(kind, out.owner, *lines, tuple(members), name))
    return True


def collection(
    out: Emitter, kind: EnumerationKind, node: Expression, members: Sequence[Member], lines: tuple[int, int]
) -> None:
    """An enumeration that is a value, and is named by what it is given to."""
    if add(out, kind, members, lines):
        out.unnamed[id(node)] = node, len(out.facts.enumerations) - 1


def name_after(out: Emitter, value: Expression, name: str) -> None:
    if found := out.unnamed.pop(id(value), None):
        every = out.facts.enumerations
        every[found[1]] = replace(every[found[1]], name=name)
        return
    match value:
        case Call(callee, (inner,)) if last_name(callee) in out.conventions.collectors:
            name_after(out, inner, name)
        case Unary(_, inner):
            name_after(out, inner, name)
        case Binary("or" | "??", (*_, inner)) | Choice(_, inner):
            name_after(out, inner, name)


def cases(out: Emitter, subject: Expression, patterns: Iterable[Expression | None], lines: tuple[int, int]) -> None:
    if members := [member for pattern in patterns for member in _accepted(out, pattern)]:
        add(out, "cases", members, lines, out.facts.render(subject))


def _accepted(out: Emitter, pattern: Expression | None) -> Iterator[Member]:
    match pattern:
        case Binary("|" | "as", options) | Call(Name("Some" | "Ok"), options):
            for option in options:
                yield from _accepted(out, option)
        case Name() if pattern.use == NO_USE:
            pass
        case Call(Name("Err")) | Items():
            pass
        case Call():
            yield from members_of(out, [pattern.callee])
        case _:
            yield from members_of(out, [pattern])


def ladders(out: Emitter, code: Sequence[Statement]) -> None:
    """The `if`s of one block, with their `else if`s, enumerate a set when they compare one thing with its members."""
    forks = [one for one in code if type(one) is Fork and one.kind in ("if", "switch") and not one.subject]
    if not forks or (len(forks) == 1 and (len(forks[0].arms) < 2 or forks[0].arms[1].kind == "else")):
        return
    found: dict[Expression, list[tuple[Fork, Arm, list[Member]]]] = {}
    for fork in forks:
        for arm in fork.arms:
            if tested := _tested(out, arm.test or arm.only_if):
                found.setdefault(tested[0], []).append((fork, arm, tested[1]))
    for subject, rungs in found.items():
        if len(rungs) > 1:
            (_, first, _), (fork, _, _) = rungs[0], rungs[-1]
            members, lines = [one for _, _, each in rungs for one in each], (first.line, fork.arms[-1].end)
            add(out, "cases", members, lines, out.facts.render(subject))


def _tested(out: Emitter, test: Expression | None) -> tuple[Expression, list[Member]] | None:
    """What a condition such as `kind == "a"`, `kind in ("a", "b")` or `isinstance(x, A)` tests, and against what."""
    match test:
        case Binary("and" | "or", operands):
            every = [found for operand in operands if (found := _tested(out, operand))]
            same = [member for subject, members in every if subject == every[0][0] for member in members]
            return (every[0][0], same) if every else None
        case Compare(operator, subject, other) if operator in _NAMING_COMPARISONS:
            pass
        case Call(Name("isinstance"), (subject, other)):
            pass
        case _:
            return None
    members = members_of(out, other.items if type(other) is Items else [other])
    return (subject, members) if members else None
