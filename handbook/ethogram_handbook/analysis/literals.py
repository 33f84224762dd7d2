"""Literals by their meaning, and the names that they are written beside. It needs only one file's facts."""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.index.files import File
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.rendering import Dialect
from ethogram_handbook.model.trees import Expression, last_name, text_of

_LONGEST_TEXT: Final = 120
_SHORTEST_TEXT: Final = 3


class LiteralValue(NamedTuple):
    value: float | bool | str
    is_duration: bool = False  # the value is in seconds
    written: str = ""

    @property
    def is_distinctive(self) -> bool:
        """Whether two of them are unlikely to be equal by chance."""
        if isinstance(self.value, str):
            return len(self.value) >= _SHORTEST_TEXT
        return type(self.value) is float and (self.value not in (0, 1, -1) or (self.is_duration and self.value > 0))

    def means(self, other: "LiteralValue") -> bool:
        return (self.value, self.is_duration, type(self.value)) == (other.value, other.is_duration, type(other.value))

    def scaled(self, seconds: float) -> "LiteralValue":
        """A plain number, once it has been made into a duration."""
        if seconds and not self.is_duration and type(self.value) is float:
            return LiteralValue(self.value * seconds, True, self.written)
        return self


class Operand(NamedTuple):
    """A literal, a name or a call, where it stands in a statement."""

    path: str
    owner: int
    line: int
    node: Expression
    place: tuple[object, ...]  # the target, keys and arguments around it, which an edit of its value leaves the same
    name: str  # the key, keyword or variable that it is given to as it is
    literal: LiteralValue | None


class _Literals(Constants):
    def __init__(self) -> None:
        self._defaults = False

    def definition(self, path: str, name: Expression, reader: Operation) -> None:
        return None

    def _dialect(self, path: str) -> Dialect:
        return "python"


_LITERALS: Final = _Literals()


def folded(node: Expression, operation: Operation) -> LiteralValue | None:
    """A constant, arithmetic on constants or a duration."""
    if not isinstance(node, trees.Constant | trees.Binary | trees.Call):
        return None
    known = _LITERALS.value("", node, operation)
    if known is None or known.value is None or isinstance(known.value, tuple):
        return None
    if type(node) is trees.Call and not known.is_duration:
        return None
    return LiteralValue(known.value if isinstance(known.value, str | bool) else float(known.value), known.is_duration)


def operands_on(file: File, lines: Iterable[int]) -> list[Operand]:
    wanted = set(lines)
    operations = dict.fromkeys(one for line in sorted(wanted) for one in file.facts.operations_at(line))
    return [one for one in operands_of(file, operations) if one.line in wanted]


def operands_of(file: File, operations: Iterable[Operation]) -> list[Operand]:
    """Each once, as the outermost operation that holds it sees it."""
    found: dict[int, Operand] = {}
    for operation in sorted(operations, key=lambda one: one.kind != "call"):
        target = operation.target
        name = text_of(target.index) if type(target) is trees.Index else getattr(target, "name", "")
        place = (target or (operation.kind if operation.kind != "call" else ""),)
        if operation.value:
            found |= {id(one.node): one for one in _inside(file, operation, operation.value, place, name.lstrip("-"))}
    return sorted(found.values(), key=lambda one: one.line)


def _inside(
    file: File, operation: Operation, node: Expression, place: tuple[object, ...], name: str
) -> Iterator[Operand]:
    literal = folded(node, operation)
    if literal and not (isinstance(literal.value, str) and len(literal.value) > _LONGEST_TEXT):
        literal = literal._replace(written=file.facts.render(node))
        yield Operand(file.path, operation.owner, node.line, node, place, name, literal)
        return
    if isinstance(node, trees.Name | trees.Attribute | trees.Index | trees.Call | trees.Setting):
        yield Operand(file.path, operation.owner, node.line, node, place, name, None)
    for part, inner_place, inner_name in _parts(node, place, name):
        yield from _inside(file, operation, part, inner_place, inner_name)


def _parts(
    node: Expression, place: tuple[object, ...], name: str
) -> Iterator[tuple[Expression, tuple[object, ...], str]]:
    match node:
        case trees.Record():
            yield from ((entry.value, (*place, entry.name), entry.name) for entry in node.entries)
        case trees.Call():
            keeps = node.state != trees.NO_USE or last_name(node.callee) in quantities.CONVERSIONS
            flag = next((text[2:] for text in map(text_of, node.arguments) if text.startswith("--")), "")
            name = name or (text_of(node.arguments[0]) if node.state != trees.NO_USE and node.arguments else "")
            for at, argument in enumerate(node.arguments):
                if not (node.state != trees.NO_USE and at == 0):
                    yield (argument, place, name) if keeps and not flag else (argument, (at,), "")
            for keyword in node.keywords:
                is_default = keyword.name in quantities.DEFAULT_KEYWORDS
                yield keyword.value, (keyword.name,), (flag or name) if is_default else keyword.name
            yield node.callee, ("callee",), ""
        case trees.Binary("or" | "??", operands):
            yield from ((one, place, name or last_name(operands[0])) for one in operands)
        case trees.Choice(test, then, otherwise):
            yield from ((test, ("test",), ""), (then, place, name), (otherwise, place, name))
        case _:
            yield from ((one, place, "") for one in trees.parts(node))
