"""Finds the things that a request is about: the state, classes, lists and values on the lines that speak of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ethogram_handbook.analysis.families import Listed
from ethogram_handbook.analysis.literals import Operand, operands_on
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.search import Search, terms_of
from ethogram_handbook.model.edges import TOUCHING
from ethogram_handbook.model.ids import kind_of, node, place, short_name
from ethogram_handbook.model.words import parts, terms, whole

T = TypeVar("T")

_HOT_LINES = 24
_LONGEST_SYMBOL = 1500
_LINES_BEFORE, _LINES_AFTER = 1, 2
_NEARBY = 0.6
_BY_PLACE_ALONE = 0.25


class HotLine(NamedTuple):
    path: str
    owner: int
    line: int
    heat: float


@dataclass
class Things:
    """How strongly the request seems to be about each, from 0 to about 1."""

    state: dict[str, float] = field(default_factory=dict)
    classes: dict[str, float] = field(default_factory=dict)
    lists: dict[Listed, float] = field(default_factory=dict)
    literals: dict[Operand, float] = field(default_factory=dict)


def find_things(search: Search, seeds: Mapping[Spot, float]) -> Things:
    graph, things = search.corpus.graph, Things()
    hot = [
        line for (path, index), weight in seeds.items() for line in _hot_lines(search, graph.files[path], index, weight)
    ]
    hot = sorted(hot, key=lambda line: (-round(line.heat, 9), line))[:_HOT_LINES]
    by_path: dict[str, dict[int, float]] = defaultdict(dict)
    for line in hot:
        by_path[line.path][line.line] = line.heat / hot[0].heat
    for path, heat in by_path.items():
        _Finder(search, graph.files[path], heat, things).run({line.owner for line in hot if line.path == path})
    top = max(seeds.values(), default=1.0)
    for (path, index), weight in seeds.items():
        symbol = graph.files[path].facts.symbols[index]
        owner = graph.files[path].symbol(symbol.parent) if symbol.kind == "variable" and symbol.parent else symbol
        if owner and owner.kind == "class":
            _raise(things.classes, node(path, owner.name), weight / top * (_BY_PLACE_ALONE + search.fit(owner.short)))
    return things


def _raise(weights: dict[T, float], thing: T, weight: float) -> None:
    weights[thing] = max(weight, weights.get(thing, 0.0))


def _hot_lines(search: Search, file: File, index: int, weight: float) -> Iterator[HotLine]:
    """A line is as hot as the request's words on it, and less so those around it and in its symbol's name."""
    symbol, gains, facts = file.facts.symbols[index], search.gains, file.facts
    lines = file.lines[symbol.start - 1 : min(symbol.end, symbol.start + _LONGEST_SYMBOL)]
    found = [gains.keys() & terms(line) for line in lines]
    in_name = gains.keys() & terms_of(symbol.short)
    for at, own in enumerate(found):
        around = in_name.union(*found[max(0, at - _LINES_AFTER) : at + _LINES_BEFORE + 1]) - own
        worth = sum(gains[term] for term in sorted(own)) + _NEARBY * sum(gains[term] for term in sorted(around))
        if worth and lines[at].strip() and facts.owner_of(symbol.start + at, symbol.start + at) == index:
            yield HotLine(file.path, index, symbol.start + at, worth * weight**0.5)


class _Finder:
    def __init__(self, search: Search, file: File, heat: Mapping[int, float], things: Things) -> None:
        self._search, self._file, self._heat, self._things = search, file, heat, things

    def run(self, owners: set[int]) -> None:
        self._state(owners)
        self._lists()
        self._literals()

    def _near(self, line: int) -> float:
        """A flag's help, or a comment, stands a little way from what it describes."""
        heat = self._heat
        beside = max(heat.get(line + step, 0.0) for step in (-2, -1, 1, 2, 3))
        return max(heat.get(line, 0.0), _NEARBY * beside)

    def _weight(self, heat: float, name: str) -> float:
        return heat * (_BY_PLACE_ALONE + self._search.fit(name))

    def _state(self, owners: set[int]) -> None:
        graph = self._search.corpus.graph
        links = graph.links(self._file.path)
        for edge in (edge for owner in sorted(owners) for edge in links.of(owner)):
            if not (heat := self._near(edge.line)):
                continue
            name = short_name(edge.target)
            if edge.kind in TOUCHING and name and edge.manner != "on the way":
                is_plain_key = kind_of(edge.target) == "key" and len(parts(name)) < 2
                if not is_plain_key and kind_of(edge.target) != "table":
                    _raise(self._things.state, edge.target, self._weight(heat, name))
            elif edge.kind in ("calls", "refers") and self._search.fit(name) and place(edge.target).path:
                symbol = graph.symbol(edge.target)
                if symbol and symbol.kind == "class":
                    _raise(self._things.classes, edge.target, heat * self._search.fit(name))

    def _lists(self) -> None:
        for enumeration in self._file.facts.enumerations:
            span = range(enumeration.start, min(enumeration.end, enumeration.start + 60) + 1)
            heat = max(self._near(enumeration.start), *(self._heat.get(line, 0.0) for line in span))
            if heat:
                said = " ".join([enumeration.name, *(member.name for member in enumeration.members[:30])])
                share = self._search.fit_of_text(said)
                _raise(self._things.lists, Listed(self._file.path, enumeration), heat * (_BY_PLACE_ALONE + share))

    def _literals(self) -> None:
        lines = {line + step for line in self._heat for step in (-3, -2, -1, 0, 1, 2)}
        for operand in operands_on(self._file, lines):
            value = operand.literal.value if operand.literal and operand.literal.is_distinctive else None
            if value is not None and not (isinstance(value, str) and whole(value) in self._search.gains):
                weight = self._weight(self._near(operand.line), self._file.facts.symbols[operand.owner].short)
                _raise(self._things.literals, operand, weight * (0.5 if isinstance(value, str) else 1))
