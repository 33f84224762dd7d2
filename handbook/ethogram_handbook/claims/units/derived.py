"""What the facts say of a unit's code, as claims. The form of the code decides the field, and nothing is left out.

| Field | Holds |
|---|---|
| `trigger` | Each caller outside the unit, and each decorator |
| `permission` | Each early return |
| `state_changes` | Each write |
| `success_path` | The calls into the project, the effects outside it, and the last return |
| `failure_paths` | Each raised or returned error, and each handler |
| `edge_cases` | Each way out of a loop's turn |
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.units.conditions import Conditions
from ethogram_handbook.claims.units.view import Body, UnitView, span_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.operations import Guard, Guards, Operation
from ethogram_handbook.model.trees import Binary
from ethogram_handbook.model.words import listing

_LEAVING = {
    "return": ("permission", "returns"),
    "raise": ("failure_paths", "raises"),
    "panic": ("failure_paths", "panics with"),
    "fail": ("failure_paths", "fails with"),
    "exit": ("failure_paths", "ends the process with"),
    "break": ("edge_cases", "breaks out"),
    "continue": ("edge_cases", "skips to the next turn"),
    "yield": ("success_path", "yields"),
}
_CALLS_IN_A_CLAIM = 8
Filed = tuple[str, Claim]


def derived(text: str, evidence: Iterable[Span]) -> Claim:
    return Claim(text, "derived", tuple(dict.fromkeys(evidence)))


def derived_claims(view: UnitView) -> dict[str, list[Claim]]:
    """A constructor's come last, since it only sets things up."""
    claims: dict[str, list[Claim]] = defaultdict(list)
    for body in sorted(view.bodies, key=lambda body: body.symbol.short in CONSTRUCTORS and body is not view.focus):
        claims["trigger"] += triggers(view, body)
        for field, claim in sorted(_Teller(body).claims(), key=lambda filed: filed[1].evidence[0].start):
            claims[field].append(claim)
    return dict(claims)


def triggers(view: UnitView, body: Body) -> Iterator[Claim]:
    by_caller: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for edge in view.ways_in(body):
        if not view.holds(caller := view.graph.origin(edge)):
            verb = "refers to" if edge.kind == "refers" else "calls"
            verb = verb if edge.resolved else f"may {'refer to' if edge.kind == 'refers' else 'call'}"
            by_caller[caller, verb].append(span_of(view.graph, edge))
    for (caller, verb), spans in by_caller.items():
        yield derived(f"`{label(caller)}` {verb} `{body.name}`.", spans)
    if names := [f"`{name.partition('(')[0]}`" for name in body.symbol.decorators]:
        yield derived(
            f"`{body.name}` is decorated with {listing(dict.fromkeys(names))}.", [body.span(body.symbol.start)]
        )


class _Teller:
    """Tells what one member does."""

    def __init__(self, body: Body) -> None:
        self._body, self._facts, self._conditions = body, body.file.facts, Conditions(body.file.facts)

    def claims(self) -> Iterator[Filed]:
        edges: dict[int, list[Edge]] = defaultdict(list)
        for edge in self._body.edges:
            edges[edge.owner].append(edge)
        for owner in self._body.owners:
            operations = self._facts.operations(owner)
            yield from self._exits(owner, operations)
            yield from self._writes(owner, operations, edges[owner])
            yield from self._calls(owner, edges[owner])
            if operations and self._facts.symbols[owner].kind != "variable":
                yield from self._handlers(owner, edges[owner])

    def _claim(self, owner: int, action: str, under: Guards | None, lines: Iterable[tuple[int, int]]) -> Claim:
        name, path = self._facts.symbols[owner].name, self._body.file.path
        condition = self._conditions.under(under)
        spans = [*lines, *((guard.line, guard.line) for guard in condition.branches if guard.test)]
        text = f"`{name or path}` {action}{self._conditions.told(condition)}."
        return derived(text, (Span(path, name, start, end) for start, end in spans))

    def _exits(self, owner: int, operations: list[Operation]) -> Iterator[Filed]:
        for exit_ in (one for one in operations if one.kind == "return"):
            field, verb = _LEAVING[exit_.how]
            branches = self._conditions.under(exit_.under).branches
            if exit_.how == "return" and exit_.closure:
                continue  # it leaves only the callback
            if exit_.how == "return" and any(guard.kind == "handler" for guard in branches):
                field = "failure_paths"
            elif exit_.how == "return" and (exit_ is operations[-1] or not branches):
                field = "success_path"
            verb = "leaves the switch" if exit_.leaves_a_switch else verb
            bare = "raises it again" if exit_.how == "raise" else verb.removesuffix(" with")
            action = f"{verb} {self._conditions.code(exit_.value)}" if exit_.value else bare
            yield field, self._claim(owner, action, exit_.under, [(exit_.start, exit_.end)])

    def _writes(self, owner: int, operations: list[Operation], edges: list[Edge]) -> Iterator[Filed]:
        """Assignments, and then what changes in other ways: by a method such as `append`, or by SQL."""
        stores = [one for one in operations if one.kind == "store" and one.how not in ("declare", "default", "fill")]
        for store in stores:
            yield "state_changes", self._claim(owner, self._stored(store), store.under, [(store.start, store.end)])
        assigned = {line for store in stores for line in range(store.start, store.end + 1)}
        others = (edge for edge in edges if edge.is_change and (edge.line not in assigned or _is_in_sql(edge)))
        for operation, run in groupby(others, key=self._operation_at):
            changed = list(run)
            names = listing(dict.fromkeys(f"`{label(edge.target)}`" for edge in _without_tables(changed)), 12)
            if operation is None:
                yield "state_changes", self._claim(owner, f"writes {names}", None, [(e.line, e.line) for e in changed])
            else:
                action = f"writes {names} by {self._conditions.code(operation.value)}"
                yield "state_changes", self._claim(owner, action, operation.under, [(operation.start, operation.end)])

    def _stored(self, store: Operation) -> str:
        target = self._conditions.code(store.target)
        if store.value is None:
            return f"deletes {target}"
        if store.how == "+=" and isinstance(store.value, Binary):
            return f"adds {self._conditions.code(store.value.operands[-1])} to {target}"
        return f"sets {target} to {self._conditions.code(store.value)}"

    def _calls(self, owner: int, edges: list[Edge]) -> Iterator[Filed]:
        """Calls that follow each other under the same guards share a claim."""
        calls = [(edge, self._operation_at(edge)) for edge in edges if edge.kind in ("calls", "constructs", "effect")]
        for _, run in groupby(calls, key=lambda call: id(call[1].under) if call[1] else 0):
            steps = list(run)
            edges_of = grouped((edge for edge, _ in _one_for_each_use(steps)), _callee)
            names, under = list(edges_of), steps[0][1].under if steps[0][1] else None
            for at in range(0, len(names), _CALLS_IN_A_CLAIM):
                some = names[at : at + _CALLS_IN_A_CLAIM]
                action = f"calls {listing(some, _CALLS_IN_A_CLAIM)}"
                lines = sorted((edge.line, edge.line) for one in some for edge in edges_of[one])
                yield "success_path", self._claim(owner, action, under, lines)

    def _handlers(self, owner: int, edges: list[Edge]) -> Iterator[Filed]:
        branches = self._facts.body(owner).branches
        attempts = [branch.last for branch in branches if branch.last.kind == "try"]
        for handler, before in (branch for branch in branches if branch.last.kind == "handler"):
            errors = listing(map(self._conditions.code, handler.caught), 12) or "any error"
            attempt = _attempt_of(handler, attempts)
            inside = (edge for edge in edges if attempt and attempt.start <= edge.line <= attempt.end)
            called = dict.fromkeys(_callee(edge) for edge in inside if edge.kind in ("calls", "effect"))
            source = f" around {listing(called, 3)}" if called else ""
            lines = [(handler.start, handler.end)]
            yield "failure_paths", self._claim(owner, f"catches {errors}{source}", before, lines)

    def _operation_at(self, edge: Edge) -> Operation | None:
        """The call that an edge comes from, or else the shortest operation on its line."""
        operations = self._facts.body(edge.owner).at(edge.line)
        own = (one for one in operations if edge.use in (getattr(one.value, key, None) for key in ("use", "write")))
        calls = [one for one in operations if one.kind == "call"] if _is_in_sql(edge) else []
        shortest = min(reversed(calls or operations), key=lambda one: one.end - one.start, default=None)
        return next(own, shortest)


def _attempt_of(handler: Guard, attempts: list[Guard]) -> Guard | None:
    earlier = (one for one in attempts if one.end <= handler.start and set(handler.caught) <= set(one.caught))
    return max(earlier, key=lambda one: (one.end, -one.start), default=None)


def _is_in_sql(edge: Edge) -> bool:
    return kind_of(edge.target) in ("column", "table")


def _without_tables(edges: list[Edge]) -> list[Edge]:
    """A table is implied by its columns."""
    has_columns = any(kind_of(edge.target) == "column" for edge in edges)
    return [edge for edge in edges if not (has_columns and kind_of(edge.target) == "table")]


def _one_for_each_use(calls: list[tuple[Edge, Operation | None]]) -> Iterable[tuple[Edge, Operation | None]]:
    """A call that may reach several overrides is told once, by its surest target."""
    surest: dict[tuple[int, int], tuple[Edge, Operation | None]] = {}
    for call in calls:
        key = call[0].line, call[0].use
        if key not in surest or call[0].resolved > surest[key][0].resolved:
            surest[key] = call
    return surest.values()


def _callee(edge: Edge) -> str:
    remark = kind_of(edge.target) if edge.kind == "effect" else "" if edge.resolved else "inferred"
    return f"`{label(edge.target)}`" + f" ({remark})" * bool(remark)
