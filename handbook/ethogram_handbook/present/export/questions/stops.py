"""What stops the loop: its own condition, the exits inside it, and whatever brings about what those test."""

import re
from collections.abc import Iterator

from ethogram_handbook.claims.units.anatomy.parts import Anatomy, Site
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import descendants
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Branch
from ethogram_handbook.model.ids import label, node, short_name
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.present.export.questions.answers import Question, groups_of
from ethogram_handbook.present.export.questions.excerpts import (
    ERROR_TEST,
    Excerpt,
    Excerpter,
    is_product,
    lines_by_function,
)

_STOPPING_ARGUMENT = re.compile(r"\s*(?:stop_?(?:when|cond\w*)|max_?(?:steps|turns|iter\w*))\s*[:=]", re.IGNORECASE)
_MANY_EXITS = 12
_MOST_CAUSES = 16  # of one tested thing. More, and it is no signal to stop
_MOST_FUNCTIONS = 12
_LONGEST_PREDICATE = 30


def what_stops_the_loop(graph: Graph, anatomy: Anatomy) -> Question:
    def question(lead: str, excerpts: dict[str, list[Excerpt]]) -> Question:
        return Question("stops", "What stops it", "What stops the loop?", lead, groups_of(excerpts))

    if not anatomy.parts["loop"]:
        return question("No loop around the model call was found.", {})
    main, *others = (_Loop(graph, site) for site in anatomy.parts["loop"])
    on_route = {*anatomy.to_model, *(step.callee for step in anatomy.route)}
    own, causes = main.excerpt(), list(main.causes())
    shown = {(one.span.path, row.number) for one in (*own, *causes) for row in one.rows}
    limits = [site for site in anatomy.parts["limit"] if (site.path, site.line) not in shown]
    excerpts = {
        "The loop and its exits": own,
        "What triggers them": causes,
        "Limits on the way": [one for site in limits for one in Excerpter(graph, site.node).add_site(site.line).done()],
        "Other loops on the way": [one for loop in others if loop.site.node in on_route for one in loop.excerpt()],
    }
    name = f"`{label(main.site.node)}`"
    if main.loop is None:
        return question(f"{name} has no loop of its own: it is called again, or a library goes round for it.", excerpts)
    count = len(main.exits)
    exits = f"{count} exit{'s' * (count > 1)} inside it" if count else "no exit inside it"
    return question(
        f"{name} repeats `{main.loop.test}`, with {exits}. An error that nothing catches ends it too.", excerpts
    )


class _Loop:
    def __init__(self, graph: Graph, site: Site) -> None:
        self.graph, self.site, self.code = graph, site, Excerpter(graph, site.node)
        self.loop = next((b for b in self.code.branches if b.kind == "loop" and b.line == site.line), None)
        body = self.loop or self.code.symbol
        self.lines = range(body.start, body.end + 1)
        self.exits = [line for line, word in self.code.exits(body.start, body.end).items() if self._leaves(line, word)]
        telling = [line for line in self.exits if not self._only_passes_an_error_on(line)]
        self.shown = telling if self.loop is None or len(self.exits) > _MANY_EXITS else self.exits
        self.tests = list(dict.fromkeys(filter(None, [self.loop, *map(self._test_of, self.shown)])))
        self.handlers = [b for b in self.code.branches if b.kind == "handler" and b.line in self.lines and self.loop]

    def _leaves(self, line: int, keyword: str) -> bool:
        if keyword != "break":
            return keyword != "continue"
        kinds = ("loop", "case") if self.code.file.language.family in ("script", "go") else ("loop",)
        return [branch for branch in self.code.facts.conditions_at(line) if branch.kind in kinds][-1:] == [self.loop]

    def _test_of(self, line: int) -> Branch | None:
        around = [b for b in self.code.facts.conditions_at(line) if b.line in self.lines and b.kind != "try"]
        return around[-1] if around else None

    def _only_passes_an_error_on(self, line: int) -> bool:
        test = self._test_of(line)
        return self.code.file.lines[line - 1].strip() == "raise" or bool(test and ERROR_TEST.search(test.test))

    def excerpt(self) -> list[Excerpt]:
        self.code.add(self.site.line, *self.shown).explain(self.tests, self.lines)
        if self.loop is None:
            below = range(self.site.line, self.code.symbol.end + 1)
            self.code.add(*(line for line in below if _STOPPING_ARGUMENT.match(self.code.file.lines[line - 1])))
        if len(self.exits) <= _MANY_EXITS:
            for handler in self.handlers:
                self.code.add_block(handler)
        return self.code.done()

    def causes(self) -> Iterator[Excerpt]:
        """Who writes the state, answers the calls, makes the values and raises the errors that the loop tests for."""
        headings = {line: test for test in (*self.tests, *self.handlers) for line in self.code.heading(test)}
        order = list(headings)
        tested = sorted(
            (e for e in self.code.edges if e.line in headings and not e.manner), key=lambda e: order.index(e.line)
        )
        found: dict[str, list[int]] = {}
        for edge in {edge.target: edge for edge in tested}.values():
            for function, lines in self._causes_of(edge, headings[edge.line]).items():
                found.setdefault(function, []).extend(lines)
        found.pop(self.site.node, None)
        for function, lines in list(found.items())[:_MOST_FUNCTIONS]:
            yield from Excerpter(self.graph, function).add(*lines).done()

    def _causes_of(self, tested: Edge, test: Branch) -> dict[str, list[int]]:
        graph, symbol = self.graph, self.graph.symbol(tested.target)
        if symbol and symbol.kind == "function":
            is_predicate = tested.resolved and symbol.end - symbol.start <= _LONGEST_PREDICATE
            exits = Excerpter(graph, tested.target).exits(symbol.start, symbol.end) if is_predicate else {}
            return {tested.target: list(exits)}
        if symbol and symbol.kind == "class":
            classes = (tested.target, *descendants(graph, tested.target, "inherits"))
            edges = [edge for klass in classes for edge in graph.incoming(klass, {"calls", "refers"})]
            edges = [edge for edge in edges if edge.kind == "calls" or "raise " in self._code_of(edge)]
        elif symbol and symbol.parent and symbol.short.isupper():  # a member of an enum
            edges = [edge for edge in graph.incoming(tested.target, {"reads"}) if not self._is_a_test(edge)]
        elif self.loop and tested.kind == "reads" and "::" in tested.target:
            return self._writers(tested.target, test)
        else:
            return {}
        edges = [edge for edge in edges if is_product(graph, edge)]
        return lines_by_function(graph, edges) if len(edges) <= _MOST_CAUSES else {}

    def _writers(self, state: str, test: Branch) -> dict[str, list[int]]:
        """In the loop's own file, a write of the same name counts even where the type of its object is not known."""
        graph, facts, name = self.graph, self.code.facts, short_name(state)
        found = lines_by_function(
            graph, (edge for edge in graph.incoming(state, {"writes"}) if is_product(graph, edge))
        )
        for use in facts.uses:
            if use.kind is UseKind.WRITE and use.names[1:] and use.names[-1] == name:
                found.setdefault(node(self.site.path, facts.symbols[use.owner].name), []).append(use.line)
        is_negated = test is self.loop and re.search(rf"(?:not |!)[\w.]*\b{re.escape(name)}\b", test.test)
        keeps_going = re.compile(rf"\b{re.escape(name)}\s*[=:]\s*[Ff]alse\b")
        writers = {}
        for function, lines in found.items():
            source = Excerpter(graph, function).file.lines
            if short_name(function) not in CONSTRUCTORS:
                writers[function] = [
                    line for line in lines if not (is_negated and keeps_going.search(source[line - 1]))
                ]
        return writers if sum(len(set(lines)) for lines in writers.values()) <= _MOST_CAUSES else {}

    def _code_of(self, edge: Edge) -> str:
        return self.graph.files[edge.path].lines[edge.line - 1]

    def _is_a_test(self, edge: Edge) -> bool:
        branches = self.graph.files[edge.path].facts.branches
        return any(branch.line <= edge.line < branch.start for branch in branches if branch.kind in ("if", "case"))
