"""Places that may have to change with some code although no call joins them. A writer decides which do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.trees import (
    Call,
    Closure,
    Compare,
    Constant,
    Expression,
    Fork,
    Items,
    Statement,
    Template,
    last_name,
    walk,
)
from ethogram_handbook.model.words import clip

_MATCHING = frozenset(
    {"startswith", "endswith", "startsWith", "endsWith", "includes", "starts_with", "ends_with", "contains"}
    | {"HasPrefix", "HasSuffix", "Contains"}
)
_SWITCHES = ("true", "false", "yes", "no", "on", "off")
_MOST_PLACES = 2  # a string or a list that more places have is the project's vocabulary
_FEWEST_MEMBERS, _FEWEST_WORDS = 3, 3


@dataclass(frozen=True)
class Candidate:
    what: str
    here: Span
    elsewhere: list[Span]


@dataclass(frozen=True)
class _Project:
    matched: dict[str, list[Span]]
    written: dict[str, list[Span]]
    """The strings that code tests for, and all its others."""
    lists: list[tuple[frozenset[str], Span]]
    constants: dict[tuple[str, str], list[Span]]
    """By the name and the value."""


def candidates(graph: Graph, symbols: Collection[tuple[str, int]]) -> list[Candidate]:
    """Of each kind, the most distinctive first. The kinds take turns."""
    inside = {(path, graph.files[path].facts.symbols[index].name) for path, index in symbols}
    project = graph.summarised(_survey)
    kinds = (_strings(project, inside), _lists(project, inside), _equal_constants(project, inside))
    turns = [(at, one) for kind in kinds for at, one in enumerate(kind) if 0 < len(one.elsewhere) <= _MOST_PLACES]
    distinct: dict[frozenset[Span], Candidate] = {}
    for _, one in sorted(turns, key=lambda turn: turn[0]):
        distinct.setdefault(frozenset((one.here, *one.elsewhere)), one)
    return list(distinct.values())


def _strings(project: _Project, inside: set[tuple[str, str]]) -> Iterator[Candidate]:
    def own(table: dict[str, list[Span]]) -> dict[str, Span]:
        return {text: at for text, spans in table.items() for at in spans if (at.path, at.symbol) in inside}

    def having(text: str, table: dict[str, list[Span]], here: Span) -> list[Span]:
        return [at for other, spans in table.items() if text in other for at in spans if at.ref != here.ref]

    matched, written = own(project.matched), own(project.written)
    for text in sorted(project.matched, key=len, reverse=True):
        if here := matched.get(text):
            if others := having(text, project.written, here):
                yield Candidate(f'"{clip(text, 60)}" is matched here and written elsewhere', here, others)
        elif here := next((at for other, at in written.items() if text in other), None):
            yield Candidate(f'"{clip(text, 60)}" is written here and matched elsewhere', here, project.matched[text])


def _lists(project: _Project, inside: set[tuple[str, str]]) -> Iterator[Candidate]:
    own = [(members, at) for members, at in project.lists if (at.path, at.symbol) in inside]
    for members, here in sorted(own, key=lambda entry: -len(entry[0])):
        alike = (at for other, at in project.lists if 4 * len(members & other) >= 3 * len(members | other))
        if copies := [at for at in alike if at.ref != here.ref]:
            yield Candidate(f"the set of {clip(', '.join(sorted(members)), 50)} has a copy", here, copies)


def _equal_constants(project: _Project, inside: set[tuple[str, str]]) -> Iterator[Candidate]:
    for (_, value), spans in project.constants.items():
        here = next((at for at in spans if (at.path, at.symbol) in inside), None)
        if here and (others := [at for at in spans if at.path != here.path]):
            yield Candidate(f"{here.symbol} is {clip(value, 40)}, as is its namesake", here, others)


def _survey(graph: Graph) -> _Project:
    project, constants = _Project(defaultdict(list), defaultdict(list), [], defaultdict(list)), Constants(graph)
    for path in graph.summarised(running_paths):
        facts = graph.files[path].facts
        _note_strings(project, path, facts)
        for found in facts.enumerations:
            members = frozenset((one.value or one.name).lower() for one in found.members)
            members = frozenset(one for one in members if one[:2].isalpha() and one not in _SWITCHES)
            if len(members) >= _FEWEST_MEMBERS and found.kind != "keys":
                project.lists.append((members, Span(path, facts.symbols[found.owner].name, found.start, found.end)))
        for symbol in (symbol for symbol in facts.symbols if symbol.kind == "variable" and symbol.short.isupper()):
            definition = constants.definition_of(node(path, symbol.name))
            known = constants.value_of(definition) if definition and not definition.is_default else None
            if known and len(known.sources) == 1 and known.value not in (None, (), "", 0, 1):
                at = Span(path, symbol.name, symbol.start, symbol.end)
                project.constants[symbol.short.strip("_"), str(known)].append(at)
    return project


def _note_strings(project: _Project, path: str, facts: FileFacts) -> None:
    for index, code in facts.code.items():
        owner = facts.symbols[index]
        nodes = [] if owner.is_test else list(_nodes(code))
        matched = {text for text, _ in _texts(operand for part in nodes for operand in _matched_by(part))}
        for text, line in dict(reversed(list(_texts(nodes)))).items():
            (project.matched if text in matched else project.written)[text].append(Span(path, owner.name, line, line))


def _nodes(code: Iterable[Statement]) -> Iterator[Expression]:
    for statement in code:
        arms = statement.arms if isinstance(statement, Fork) else ()
        for value in [arm.test for arm in arms] if isinstance(statement, Fork) else [statement.value]:
            for part in walk(value):
                yield part
                if type(part) is Closure:
                    yield from _nodes(part.code)
        for arm in arms:
            yield from _nodes(arm.code)


def _matched_by(part: Expression) -> list[Expression]:
    operands: tuple[Expression, ...] = ()
    if type(part) is Compare:
        operands = (part.left, part.right)
    elif type(part) is Call and last_name(part.callee) in _MATCHING:
        operands = part.arguments
    return [inner for one in operands for inner in (one.items if isinstance(one, Items) else (one,))]


def _is_distinctive(text: str) -> bool:
    """A word or two, a flag or an address meets another by chance."""
    return len(text.split()) >= _FEWEST_WORDS


def _texts(expressions: Iterable[Expression]) -> Iterator[tuple[str, int]]:
    for one in expressions:
        if isinstance(one, Template | Constant):
            pieces = one.parts if isinstance(one, Template) else (one.value,)
            yield from ((text, one.line) for text in pieces if isinstance(text, str) and _is_distinctive(text.strip()))
