"""What a claim is checked against: the operations on its cited lines, and their guards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.languages.tokens.stream import tokens_of
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.ids import label, place
from ethogram_handbook.model.operations import Body, Operation
from ethogram_handbook.model.trees import Expression, dotted, last_name, walk
from ethogram_handbook.model.words import parts, stems


@dataclass(frozen=True)
class Step:
    """An operation, with the file that it is in."""

    path: str
    facts: FileFacts
    operation: Operation

    def __hash__(self) -> int:
        return hash(self.operation)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and other.operation is self.operation

    @property
    def line(self) -> int:
        return self.operation.start

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def body(self) -> Body:
        return self.facts.body(self.operation.owner)

    @property
    def is_exit(self) -> bool:
        return self.operation.kind == "return"

    @cached_property
    def conditions(self) -> list[Expression]:
        """What is true when it runs, innermost last. That it is one of a loop's items is no condition."""
        conditions = filter(None, (guard.condition for guard in self.operation.guards))
        return [one for one in conditions if not (type(one) is trees.Compare and one.operator == "each")]

    @cached_property
    def ground(self) -> str:
        """The branches that it stands in, as text."""
        guards = (guard for guard in self.operation.guards if guard.kind != "exit")
        return "; ".join(self.facts.render(guard.condition) for guard in guards if guard.condition)

    @property
    def statement(self) -> str:
        """All of it, with the branches that it stands in, as text."""
        target, value = (self.facts.render(one) if one else "" for one in (self.operation.target, self.operation.value))
        return f"{target} {self.operation.how} {value} under {self.ground}"

    def sources(self, name: Expression) -> list[Expression]:
        """What a local variable may have been given when this reads it."""
        reaching = self.body.reaching(name, self.operation) if type(name) is trees.Name else []
        return [one.value for one in reaching if one.value and one is not self.operation]


def words_in(expression: Expression | None) -> set[str]:
    """The stems of its names and its short strings."""
    found: set[str] = set()
    for part in walk(expression):
        found.update(stems(last_name(part) or trees.text_of(part)[:80]))
        entries = part.keywords if type(part) is trees.Call else part.entries if type(part) is trees.Record else ()
        found.update(word for entry in entries for word in stems(entry.name))
    return found


def is_called(spelled: str, name: str) -> bool:
    """Whether a dotted name is this one, or the end of it."""
    return bool(name) and f".{spelled}".endswith(f".{name}")


def edges_in(graph: Graph, span: Span) -> Iterator[Edge]:
    links = graph.links(span.path)
    for owner in _owners(graph.files[span.path].facts, span):
        yield from (edge for edge in links.of(owner) if span.start <= edge.line <= span.end)


def _owners(facts: FileFacts, span: Span) -> list[int]:
    """The symbols that have any of these lines as their own."""
    outer = facts.owner_of(span.start, span.end)
    inside = (at for at, one in enumerate(facts.symbols) if at > outer and span.meets(one.start, one.end))
    return [outer, *inside]


class Scene:
    def __init__(self, graph: Graph, spans: Sequence[Span], constants: Constants) -> None:
        self.graph, self.spans, self.constants = graph, spans, constants

    @cached_property
    def steps(self) -> list[Step]:
        found: list[Step] = []
        for span in self.spans:
            facts = self.graph.files[span.path].facts
            operations = (one for owner in _owners(facts, span) for one in facts.operations(owner))
            found += (Step(span.path, facts, one) for one in operations if span.meets(one.start, one.end))
        return list(dict.fromkeys(found))

    @property
    def is_lowered(self) -> bool:
        """Whether guards and exits are known here, as they are not in an outline or in text."""
        languages = [self.graph.files[span.path].language for span in self.spans]
        return any(language.is_code and not isinstance(language, Outline) for language in languages)

    def as_lowered(self, code: str) -> str:
        """An expression of a fact as the cited language would have it rendered, if it reads as an assigned value."""
        facts = self.graph.files[self.spans[0].path].language.extract(f"x = ({code})") if self.is_lowered else None
        operations = [one for at in range(len(facts.symbols)) for one in facts.operations(at)] if facts else []
        given = [one.value for one in operations if last_name(one.target) == "x" and one.value]
        return facts.render(given[-1]) if facts and given and not facts.problem else code

    def cites(self, path: str, line: int) -> bool:
        return any(span.path == path and span.start <= line <= span.end for span in self.spans)

    def is_own_name(self, name: str) -> bool:
        """Whether it names the code that is cited, and so is what a sentence is about and not what happens there."""
        owners = (span.symbol.rpartition(".")[0] for span in self.spans)
        functions = (span.symbol for span in self.spans if self._kind(span) != "variable")
        return any(is_called(own, name) for own in (*functions, *owners))

    def _kind(self, span: Span) -> str:
        symbol = self.graph.files[span.path].symbol(span.symbol)
        return symbol.kind if symbol else "variable"

    def names_of(self, step: Step, expression: Expression | None) -> list[str]:
        """What a callee or a target is called, as it is spelled and as it is defined."""
        if expression is None:
            return []
        inner = expression.callee if type(expression) is trees.Call else expression
        key = trees.text_of(inner.index) if type(inner) is trees.Index else ""
        edges = self.graph.links(step.path).of_expression(expression)
        return [dotted(inner) or last_name(inner) or key, *(label(edge.target) for edge in edges)]

    def calling(self, name: str) -> list[Step]:
        calls = (step for step in self.steps if step.operation.kind == "call")
        return [step for step in calls if self._is_named(step, step.operation.value, name)]

    def writing(self, name: str) -> list[Step]:
        """With the calls that change it, as `append` does, and those that pass it by keyword."""

        def writes(step: Step) -> bool:
            value = step.operation.value
            if step.operation.kind == "call" and type(value) is trees.Call:
                changed = self.graph.links(step.path).at(value.write)
                names = [*(label(edge.target) for edge in changed), *(entry.name for entry in value.keywords)]
                return any(is_called(one, name) for one in names)
            target = step.operation.target
            holder = target.value if type(target) is trees.Index else None
            is_named = any(self._is_named(step, one, name) for one in (target, holder))
            return step.operation.how != "parameter" and is_named

        return list(filter(writes, self.steps))

    def mentioning(self, name: str) -> list[Step]:
        words = parts(name)

        def spells(part: Expression) -> bool:
            is_respelled = len(words) > 1 and parts(last_name(part)) == words  # a config's `api-key` is `APIKey`
            return is_called(dotted(part) or last_name(part), name) or trees.text_of(part) == name or is_respelled

        return [step for step in self.steps if any(map(spells, walk(step.operation.value)))]

    def _is_named(self, step: Step, expression: Expression | None, name: str) -> bool:
        inner = expression.callee if type(expression) is trees.Call else expression
        spelled = last_name(inner) or (trees.text_of(inner.index) if type(inner) is trees.Index else "")
        if spelled != name.rpartition(".")[2]:  # which spares linking
            return False
        return "." not in name or any(is_called(one, name) for one in self.names_of(step, expression))

    @cached_property
    def callee_steps(self) -> list[Step]:
        """The operations of the project's functions that the cited lines call."""
        found: list[Step] = []
        targets = (edge.target for span in self.spans for edge in edges_in(self.graph, span) if edge.kind in INVOKING)
        for path, name in map(place, dict.fromkeys(targets)):
            if path in self.graph.files and name in (facts := self.graph.files[path].facts).named:
                found += (Step(path, facts, one) for one in facts.operations(facts.named[name]))
        return found

    @cached_property
    def tokens(self) -> list[str]:
        """All that the cited lines spell outside comments, whether or not their language is lowered."""
        found: list[str] = []
        for span in self.spans:
            file = self.graph.files[span.path]
            owner = file.facts.symbols[file.facts.owner_of(span.start, span.end)].name
            found += (one.text for one in tokens_of(file, owner) if span.meets(one.first_line, one.last_line))
        return found
