"""Drafts what a unit writes, with the value, who else writes it and who goes by it: what a half-fix misses."""

from collections import defaultdict
from collections.abc import Iterator

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.claims.units.claims.weighing import (
    NOTHING,
    Weighed,
    is_chatter,
    is_presentation,
    is_rule,
    is_small,
    is_step,
    the_best,
)
from ethogram_handbook.claims.units.conditions import condition_at, leaves_at
from ethogram_handbook.claims.units.view import Body, UnitView, body_of, cite_edge
from ethogram_handbook.index.excerpts import statement_at
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import kind_of, label, short_name
from ethogram_handbook.model.words import TOKEN, listing
from ethogram_handbook.source.paths import role_of

_SETTING_UP = (*CONSTRUCTORS, "__post_init__", "model_post_init", "default")
_SETTER_LINES = 15
_MOST = 6
_WORTH_READING = 2.3
_MOST_RIVALS = 5
"""State that more functions write is a thoroughfare, and naming two of them says nothing."""


def _sets_up(function: str) -> bool:
    return function in _SETTING_UP or function == "new" or function.startswith("New")


def is_running_change(graph: Graph, edge: Edge) -> bool:
    """Whether a function of the product surely changes something that has already been set up."""
    if not edge.is_change or not (edge.resolved or kind_of(edge.target)):
        return False
    owner = graph.files[edge.path].facts.symbols[edge.owner]
    return owner.kind == "function" and not _sets_up(owner.short) and not owner.is_test


def changes(body: Body) -> list[Edge]:
    """The first write of each piece of state. A table is implied by its columns."""
    first = {edge.target: edge for edge in reversed(body.edges) if edge.is_change}
    tables = {f"table:{label(target).partition('.')[0]}" for target in first if target.startswith("column:")}
    return [edge for edge in body.edges if first.get(edge.target) is edge and edge.target not in tables]


def state_changes(view: UnitView) -> list[Draft]:
    writes = _Writes(view)
    return the_best(([*writes.direct(body), *writes.through_setters(body)] for body in view.bodies), _MOST)


class _Writes:
    def __init__(self, view: UnitView) -> None:
        self._view, self._graph, self._reader = view, view.graph, Reader(view.graph)
        self._told: set[str] = set()

    def direct(self, body: Body) -> Iterator[Weighed]:
        """Each piece of state in memory is told once, with its most important writer."""
        by_line: dict[int, list[Edge]] = defaultdict(list)
        for edge in changes(body) if not _sets_up(body.symbol.short) else ():
            if (
                kind_of(edge.target) not in ("key", "tag")
                and edge.target not in self._told
                and (edge.resolved or kind_of(edge.target))
            ):
                by_line[edge.line].append(edge)
        for edges in by_line.values():
            found = self._written(body, edges)
            if found.interest >= _WORTH_READING:
                self._told.update(edge.target for edge in edges if not kind_of(edge.target))
                yield found

    def _written(self, body: Body, edges: list[Edge]) -> Weighed:
        first, kind = edges[0], kind_of(edges[0].target)
        sites = {edge.line for edge in body.edges if edge.is_change and edge.target == first.target}
        code, end = statement_at(body.file, first.line)
        if kind in ("column", "table"):  # the SQL is already said by the names, so quote the values bound to it
            code = statement_at(body.file, first.line + 1)[0] if end > first.line else ""
        condition, quoted = condition_at(body.file, first.line), f": `{code}`" if code else ""
        text, spans = f"`{body.name}` writes {_names(edges)}", [(first.line, end)]
        if len(sites) > 1:
            text += f" in {len(sites)} places{f', first with `{code}`' if code else ''}."
            spans += ((line, line) for line in sorted(sites)[1:3])
        else:
            # An earlier exit may keep it from happening, so the condition is told as necessary and not as enough.
            is_guarded = any(leaves_at(body.file, line) for line in range(body.symbol.start, first.line))
            only = " only" if is_guarded and str(condition).startswith(" when") and not condition.has("else") else ""
            text += f"{f'{only}{condition}' if condition.can_be_said else ' on some of its paths'}{quoted}."
            spans = condition.spans(spans[0])
        evidence = [body.cite(*span) for span in spans]
        changing = [e for edge in edges for e in self._reader.incoming(edge.target, {"writes"}) if e.is_change]
        writers = self._others(body, changing)
        deciding = self._others(body, list(filter(self._decides, self._reader.incoming(first.target, {"reads"}))))
        if not kind and not is_small(self._graph) and self._is_on_a_local(first):
            deciding = []  # a test elsewhere may well be of another object
        if writers:
            text += f" Also written by {listing((f'`{label(self._graph.origin(edge))}`' for edge in writers), 2)}."
            evidence += (cite_edge(self._graph, edge) for edge in writers[:2])
        for edge in deciding[:1]:
            text += f" `{label(self._graph.origin(edge))}` goes by it: `{self._test_at(edge)}`."
            evidence.append(cite_edge(self._graph, edge))
        interest = {"column": 3.0, "table": 3.0, "env": 2.5}.get(kind, 0.0)
        interest += 1.5 * bool(deciding) + 0.5 * (len(writers) <= _MOST_RIVALS and bool(code))
        interest += 0.6 * (len(sites) == 1 and condition.can_be_said and any(map(is_rule, condition.branches)))
        interest += 0.4 * any(edge.path != first.path for edge in deciding) - 0.5 * (len(sites) > 1 and not kind)
        interest -= 1.0 * (body.symbol.end - body.symbol.start < 8 and not kind) + 1.0 * is_presentation(body.id)
        interest -= 0.8 * (not kind and len(sites) == 1 and not condition.can_be_said)
        interest -= 2.0 * is_chatter(short_name(first.target))
        interest += 1.0 * (is_small(self._graph) and bool(writers or deciding))
        return Weighed(interest, Draft(text, tuple(evidence), _facts(edges)))

    def _is_on_a_local(self, write: Edge) -> bool:
        """Whether the object is the function's own variable, and not its receiver or a parameter."""
        use, facts = self._graph.use_of(write), self._graph.files[write.path].facts
        local = self._reader.flows(write.path).local(use.scope, use.chain) if use and use.chain else None
        return local is not None and all(one.name != local.name for one in facts.symbols[write.owner].parameters)

    def _others(self, body: Body, edges: list[Edge]) -> list[Edge]:
        """One edge for each other function of the product, those in other units first."""
        found: dict[str, Edge] = {}
        for edge in edges:
            symbol = self._graph.files[edge.path].facts.symbols[edge.owner]
            origin = self._graph.origin(edge)
            is_other = origin != body.id and not origin.startswith(f"{body.id}.") and symbol.kind == "function"
            is_sure = edge.resolved or kind_of(edge.target)
            if (
                is_other
                and is_sure
                and role_of(edge.path) == role_of(body.file.path)
                and not symbol.is_test
                and not _sets_up(symbol.short)
            ):
                found.setdefault(origin, edge)
        return [found[origin] for origin in sorted(found, key=self._view.holds)]

    def _decides(self, read: Edge) -> bool:
        """Whether it stands in a test that ends a loop or a function, and that does not only guard against none."""
        test = self._test_at(read) if read.manner != "on the way" and role_of(read.path) != "test" else ""
        return (
            bool(test)
            and "…" not in test
            and not test.startswith("len(")
            and not any(f" {word}" in test for word in NOTHING)
        )

    def _test_at(self, read: Edge) -> str:
        facts = self._graph.files[read.path].facts
        exits = (note.subject for note in facts.notes if note.start == read.line and note.kind != "handler")
        loops = (one.test for one in facts.branches if one.line == read.line and one.test.startswith("while"))
        return next((test for test in (*exits, *loops) if short_name(read.target) in test), "")

    def through_setters(self, body: Body) -> Iterator[Weighed]:
        """A write that a short function makes on this one's behalf, with the value that it is given.

        Only in a small project is that worth telling of state in memory.
        """
        small = is_small(self._graph)
        calls = {
            edge.target: edge
            for edge in reversed(body.edges)
            if edge.kind == "calls" and (edge.resolved or (small and is_step(self._graph, edge)))
        }
        kinds = ("column", "table", "env", "") if small else ("column", "table", "env")
        for target, call in reversed(calls.items()):
            symbol = self._graph.symbol(target)
            is_short = symbol and symbol.kind == "function" and symbol.end - symbol.start <= _SETTER_LINES
            setter = body_of(self._graph, target) if symbol and is_short and symbol.parameters else None
            if setter is None or _sets_up(setter.symbol.short):
                continue
            given = {parameter.name for parameter in setter.symbol.parameters}
            stored = (edge for edge in changes(setter) if kind_of(edge.target) in kinds)
            if edges := [e for e in stored if given & set(TOKEN.findall(statement_at(setter.file, e.line, 400)[0]))]:
                code, end = statement_at(body.file, call.line)
                text = f"`{body.name}` writes {_names(edges)} through `{setter.name}`: `{code}`."
                facts = (f"calls {setter.name}", *_facts(edges))
                yield Weighed(2.5, Draft(text, (body.cite(call.line, end), setter.id), facts))


def _names(edges: list[Edge]) -> str:
    kinds = {"env": "the environment variable ", "table": "the table "}
    return listing((f"{kinds.get(kind_of(edge.target), '')}`{label(edge.target)}`" for edge in edges), 8)


def _facts(edges: list[Edge]) -> tuple[str, ...]:
    return tuple(f"writes {label(edge.target)}" for edge in edges)
