"""The few lines of a function that matter to a question, under every condition that they stand in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ethogram_handbook.claims.evidence.conditions import exits_in
from ethogram_handbook.claims.evidence.tokens import tokens_of
from ethogram_handbook.index.excerpts import statement_at
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import Branch
from ethogram_handbook.model.flows import Assigned
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.words import TOKEN
from ethogram_handbook.source.paths import role_of

ERROR_TEST = re.compile(r"[eE]rr\w* != nil|\bErr\(|\.is_err\(")
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\* |$)")
_LONGEST_HEADING = 30
_SHORT_BRANCH = 6
_LONGEST_BLOCK = 16
_MOST_OF_A_BLOCK = 8
_MOST_ASSIGNMENTS = 5


@dataclass(frozen=True)
class Row:
    number: int
    depth: int
    code: str
    is_key: bool
    is_condition: bool
    follows_gap: bool


@dataclass(frozen=True)
class Excerpt:
    span: Span  # from its first row to its last
    rows: list[Row]

    @property
    def function(self) -> str:
        return node(self.span.path, self.span.symbol)

    def at(self, row: Row) -> Span:
        return Span(self.span.path, self.span.symbol, row.number, row.number)


class Excerpter:
    """Collects lines of one function. A key line answers the question, and the others explain it."""

    def __init__(self, graph: Graph, function: str) -> None:
        path, name = place(function)
        self.file: File = graph.files[path]
        self.facts = self.file.facts
        self.owner = self.facts.named.get(name, 0)
        self.symbol = self.facts.symbols[self.owner]
        self.edges = graph.links(path).of(self.owner)
        self.branches = [branch for branch in self.facts.branches if self.holds(branch.line)]
        self.keys: set[int] = set()
        self._shown: set[int] = set()

    def holds(self, line: int) -> bool:
        return self.symbol.start <= line <= self.symbol.end

    def shows(self, line: int) -> bool:
        return line in self._shown

    def exits(self, start: int, end: int) -> dict[int, str]:
        """Its own exits on these lines, each with its keyword. Those of a closure leave only the closure."""
        found, innermost = {}, self.facts.owner_of(start, end)
        for one in exits_in(self.file, tokens_of(self.file, self.symbol.name)):
            if start <= one.line <= end and self.facts.owner_of(one.line, one.line) in (self.owner, innermost):
                around = self.facts.conditions_at(one.line)
                if not any(branch.kind == "closure" and branch.start > start for branch in around):
                    found[one.line] = one.keyword
        return found

    def heading(self, branch: Branch) -> range:
        body = min(other.start for other in self.branches if other.line == branch.line)
        return range(branch.line, min(max(branch.line + 1, body), branch.line + _LONGEST_HEADING))

    def add(self, *lines: int, is_key: bool = True) -> "Excerpter":
        """Statements. One in a short branch brings the rest of it, which often says why."""
        for line in filter(self.holds, lines):
            opened = next((b for b in self.branches if b.line == line and b.kind != "closure"), None)
            self._shown.update(self.heading(opened) if opened else range(line, statement_at(self.file, line)[1] + 1))
            around = [branch for branch in self.facts.conditions_at(line) if self.holds(branch.line)]
            for branch in around:
                self._shown.update(self.heading(branch))
            if is_key and around and around[-1].end - around[-1].start < _SHORT_BRANCH:
                self._shown.update(range(around[-1].start, around[-1].end + 1))
            self._shown.update(self._above(line))
            if is_key:
                self.keys.add(line)
        return self

    def add_block(self, branch: Branch) -> "Excerpter":
        """A branch, whole if it is short, and otherwise its start and its exits."""
        self.add(branch.line)
        lines = self._code(range(branch.start, branch.end + 1))
        if len(lines) <= _LONGEST_BLOCK:
            self._shown.update(lines)
            return self
        cases = [other.start for other in self.branches if self._within(other.start, branch) == [other]]
        exits = [
            line
            for line, keyword in self.exits(branch.start, branch.end).items()
            if not any(
                ERROR_TEST.search(inner.test) or (inner.kind == "loop" and keyword in ("break", "continue"))
                for inner in self._within(line, branch)
            )
        ]
        return self.add(lines[0], *cases[:_MOST_OF_A_BLOCK], *exits[-_MOST_OF_A_BLOCK:], is_key=False)

    def _within(self, line: int, outer: Branch) -> list[Branch]:
        """The branches around a line inside this one. An `else` only continues a ladder."""
        around = self.facts.conditions_at(line)
        return [b for b in around[around.index(outer) + 1 :] if b.kind != "else"] if outer in around else []

    def add_site(self, line: int) -> "Excerpter":
        """A test with what it guards, or any other statement."""
        guard = next((branch for branch in self.branches if branch.line == line and branch.kind == "if"), None)
        return self.add_block(guard) if guard else self.add(line)

    def explain(self, tests: Iterable[Branch], within: range) -> "Excerpter":
        """Adds the lines that give a value to a variable that these test."""
        names = {name for test in tests if test.kind != "handler" for name in TOKEN.findall(test.test)}
        lines: dict[str, set[int]] = defaultdict(set)
        for flow in self.facts.flows:
            local = flow.sink.target if isinstance(flow.sink, Assigned) and flow.line in within else None
            if isinstance(local, Chain) and not local.steps and local.name in names:
                lines[local.name].add(flow.line)
        few = (line for found in lines.values() if len(found) <= _MOST_ASSIGNMENTS for line in found)
        return self.add(*few, is_key=False)

    def add_body(self) -> "Excerpter":
        """Every statement after its documentation."""
        lines = [use.line for use in self.facts.uses if self.holds(use.line) and use.line > self.symbol.start]
        first = min([*lines, *(branch.line for branch in self.branches)], default=self.symbol.start)
        self._shown.update(range(first, self.symbol.end + 1))
        return self

    def _above(self, line: int) -> Iterator[int]:
        """The lines that open the blocks around this one. Facts do not place an `else` or a `switch`."""
        depth, outermost = self._indent(line), self._indent(self.symbol.start)
        for number in self._code(range(line - 1, self.symbol.start, -1)):
            if outermost < self._indent(number) < depth:
                yield number
                depth = self._indent(number) + self.file.lines[number - 1].lstrip().startswith((")", "]"))

    def _indent(self, line: int) -> int:
        text = self.file.lines[line - 1].expandtabs(4)
        return len(text) - len(text.lstrip())

    def _code(self, lines: Iterable[int]) -> list[int]:
        return [line for line in lines if not _COMMENT.match(self.file.lines[line - 1])]

    def done(self) -> list[Excerpt]:
        """The excerpt, if any line was a key."""
        numbers = self._code(sorted(filter(self.holds, self._shown)))
        if self.keys.isdisjoint(numbers):
            return []
        depths = sorted(set(map(self._indent, numbers)))
        conditions = {line for branch in self.branches if branch.line in numbers for line in self.heading(branch)}
        rows = []
        for before, number in zip([numbers[0], *numbers], numbers, strict=False):
            skipped = (self.file.lines[line - 1] for line in self._code(range(before + 1, number)))
            follows_gap = any(text.strip(" \t\r)]};,") for text in skipped)
            code = self.file.lines[number - 1].strip()
            depth = depths.index(self._indent(number))
            rows.append(Row(number, depth, code, number in self.keys, number in conditions, follows_gap))
        return [Excerpt(Span(self.file.path, self.symbol.name, numbers[0], numbers[-1]), rows)]


def is_product(graph: Graph, edge: Edge) -> bool:
    file = graph.files[edge.path]
    owner = file.facts.symbols[edge.owner]
    return role_of(edge.path) == "product" and file.language.is_code and bool(owner.name) and not owner.is_test


def lines_by_function(graph: Graph, edges: Iterable[Edge]) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for edge in edges:
        lines[graph.origin(edge)].append(edge.line)
    return lines
