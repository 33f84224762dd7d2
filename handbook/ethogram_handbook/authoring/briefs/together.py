"""Places that may have to change with some code although no call joins them. A writer decides which do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.analysis.families import Listed, relatives_of
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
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
_MOST_LISTS = 12
_MOST_PLACES = 2  # a string or a list that more places have is the project's vocabulary
_FEWEST_WORDS = 3


@dataclass(frozen=True)
class Candidate:
    what: str
    here: Span
    elsewhere: list[Span]


class _Strings(NamedTuple):
    matched: dict[str, list[Span]]
    written: dict[str, list[Span]]
    """The strings that code tests for, and all its others."""


def candidates(graph: Graph, symbols: Collection[tuple[str, int]]) -> list[Candidate]:
    """Of each kind, the most distinctive first. The kinds take turns."""
    inside = {(path, graph.files[path].facts.symbols[index].name) for path, index in symbols}
    kinds = (_strings(graph.summarised(_survey), inside), _lists(graph, symbols), _equal_constants(graph, symbols))
    turns = [(at, one) for kind in kinds for at, one in enumerate(filter(_is_rare, kind))]
    distinct: dict[frozenset[Span], Candidate] = {}
    for _, one in sorted(turns, key=lambda turn: turn[0]):
        distinct.setdefault(frozenset((one.here, *one.elsewhere)), one)
    return list(distinct.values())


def _is_rare(candidate: Candidate) -> bool:
    return 0 < len(candidate.elsewhere) <= _MOST_PLACES


def _strings(project: _Strings, inside: set[tuple[str, str]]) -> Iterator[Candidate]:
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


def _lists(graph: Graph, symbols: Collection[tuple[str, int]]) -> Iterator[Candidate]:
    paths = sorted({path for path, _ in symbols})
    every = (Listed(path, one) for path in paths for one in graph.files[path].facts.enumerations)
    own = [one for one in every if (one.path, one.enumeration.owner) in symbols and one.enumeration.kind != "keys"]
    for seed in sorted(own, key=lambda one: -len(one.enumeration.members))[:_MOST_LISTS]:
        relatives = relatives_of(Reader(graph), seed)
        alike = (one.listed for one in relatives if len(one.has) >= 3 * max(1, len(one.lacks) + one.others))
        here, *copies = (_span_of(graph, one) for one in (seed, *alike))
        names = clip(", ".join(sorted(one.name for one in seed.enumeration.members)), 50)
        yield Candidate(f"the set of {names} has a copy", here, [at for at in copies if at.ref != here.ref])


def _span_of(graph: Graph, listed: Listed) -> Span:
    path, found = listed
    return Span(path, graph.files[path].facts.symbols[found.owner].name, found.start, found.end)


def _equal_constants(graph: Graph, symbols: Collection[tuple[str, int]]) -> Iterator[Candidate]:
    constants, running = Constants(graph), graph.summarised(running_paths)

    def defined(path: str, index: int) -> tuple[str, Span]:
        symbol = graph.files[path].facts.symbols[index]
        definition = constants.definition_of(node(path, symbol.name)) if symbol.short.isupper() else None
        known = constants.value_of(definition) if definition and not definition.is_default else None
        is_telling = known and len(known.sources) == 1 and known.value not in (None, (), "", 0, 1)
        return str(known) if is_telling else "", Span(path, symbol.name, symbol.start, symbol.end)

    for value, here in (defined(*symbol) for symbol in symbols):
        namesakes = graph.definitions(here.symbol.rpartition(".")[2]) if value else ()
        others = (defined(one.path, one.symbol) for one in namesakes if one.path in running and one.path != here.path)
        equal = [at for other, at in others if other == value]
        yield Candidate(f"{here.symbol} is {clip(value, 40)}, as is its namesake", here, equal)


def _survey(graph: Graph) -> _Strings:
    found = _Strings(defaultdict(list), defaultdict(list))
    for path in graph.summarised(running_paths):
        facts = graph.files[path].facts
        for index, code in facts.code.items():
            owner = facts.symbols[index]
            nodes = [] if owner.is_test else list(_nodes(code))
            matched = {text for text, _ in _texts(operand for part in nodes for operand in _matched_by(part))}
            for text, line in dict(reversed(list(_texts(nodes)))).items():
                (found.matched if text in matched else found.written)[text].append(Span(path, owner.name, line, line))
    return found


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
