"""What a symbol does, as one small set of operations, each with its guards and with what can run just before it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ethogram_handbook.model.conditions import negated
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.trees import Call, Closure, Expression, Name, walk

OperationKind = Literal["copy", "derive", "load", "store", "call", "return", "test"]
GuardKind = Literal["if", "else", "case", "loop", "try", "handler", "finally", "closure", "exit"]


@dataclass(eq=False, slots=True)
class Guard:
    """Something that an operation stands under. For an `exit` that is an earlier one which was not taken.

    `try`, `finally`, `closure` and an endless loop have no test. A handler's is `Unary("raised", errors)`, a `for`
    loop's `Compare("each", variable, items)`, and a case's compares the subject by `==`, `in` or `matches`.
    """

    kind: GuardKind
    line: int  # where the test is written
    end: int  # the last line of the branch, or of the exit
    test: Expression | None = None
    holds: bool = True
    exit: "Operation | None" = None
    caught: tuple[Expression, ...] = ()  # by a handler, or by any handler of a `try`. A bare one gives `ANY_ERROR`
    start: int = 0  # the line of the branch's own head, which for `else` is not that of the test

    def __post_init__(self) -> None:
        self.start = self.start or self.line

    @property
    def condition(self) -> Expression | None:
        """What is true here."""
        return self.test if self.holds or self.test is None else negated(self.test)


class Guards(NamedTuple):
    """A guard after those before it, which it shares with others, so that many exits cost little."""

    last: Guard
    before: "Guards | None"


def listed(guards: Guards | None, stop: Guards | None = None) -> list[Guard]:
    found = []
    while guards is not None and guards is not stop:
        found.append(guards.last)
        guards = guards.before
    return found[::-1]


@dataclass(eq=False, slots=True)
class Operation:
    """| `kind` | `target` | `value` | `how` |
    |---|---|---|---|
    | `copy` | A local | A name, a constant, a call's result, or nothing | As for an `Assignment` |
    | `load` | A local | An attribute or an item | The same |
    | `derive` | A local, or none if the value is dropped | Anything else | The same |
    | `store` | An attribute, an item, a module's variable, a field or a flag | Anything | The same |
    | `call` | | The `Call`. Each has one, however deep it stands | Empty, `decorator`, `defer` or `go` |
    | `return` | | What is given or raised | A `Leaving`, or `yield` |
    | `test` | | A condition, what cases test, or what a loop runs over | The guard's kind |

    A target is never a pattern: `a, b = f()` is `a = f()[0]` and `b = f()[1]`. The value of `x += 1` is `x + 1`.
    """

    kind: OperationKind
    start: int
    end: int
    owner: int  # the index of its symbol
    value: Expression | None
    target: Expression | None = None
    how: str = ""
    index: int = 0  # among its body's operations
    closure: Closure | None = field(default=None, repr=False)  # the innermost around it, which a `return` leaves
    under: Guards | None = field(default=None, repr=False)
    after: "tuple[Operation | None, ...]" = field(default=(), repr=False)  # `None` is the start of the body
    leaves_a_switch: bool = field(default=False, repr=False)  # for a `break`, which otherwise leaves a loop

    @property
    def guards(self) -> list[Guard]:
        """The branches around it and the exits before it, outermost and earliest first."""
        return listed(self.under)

    @property
    def conditions(self) -> list[Expression]:
        """All that is true when it runs."""
        return [condition for guard in self.guards if (condition := guard.condition)]


_Variable = tuple[str, str]


@dataclass(eq=False)
class Body:
    """A function, a class's body or a module. The operations of a variable or a field are in the body around it."""

    operations: list[Operation] = field(default_factory=list)
    """In the order that they are written, except that a call comes before whatever takes its result."""
    branches: list[Guards] = field(default_factory=list)
    """Each branch, loop, handler and closure, as the guards at its start. Outer ones come first."""

    def at(self, line: int) -> list[Operation]:
        """Those whose lines include this one."""
        return self._by_line.get(line, [])

    def guards_at(self, line: int) -> list[Guard]:
        """Those of the line's own operation, which is the shortest and then the last."""
        inside = [one for one in self.branches if one.last.start < line <= one.last.end] if self._is_bare(line) else []
        own = min(reversed(self.at(line)), key=lambda one: one.end - one.start, default=None)
        if inside and (own is None or own.start <= inside[-1].last.start):
            return listed(inside[-1])
        return own.guards if own else []

    def always_passes(self, earlier: Collection[Operation], later: Operation) -> bool:
        """Whether every path from the start of the body to `later` passes one of `earlier`."""
        stops = set(earlier)
        return None not in _reach(later, _before, stops.__contains__)

    def may_precede(self, earlier: Operation, later: Operation) -> bool:
        return earlier in _reach(later, _before, lambda one: one is earlier)

    def assignments(self, name: Name) -> list[Operation]:
        """All that give this variable a value here. Its being a parameter is one."""
        return self._assignments.get((name.scope, name.name), [])

    def reaching(self, name: Name, reader: Operation) -> list[Operation]:
        """The assignments whose value a variable may still hold when an operation reads it."""
        every = self.assignments(name)
        if len(every) < 2:
            return every
        own = {one for one in every if one.closure is reader.closure and one.how != "fill"}
        found = _reach(reader, _before, own.__contains__)
        # A closure may run at any time, so what is assigned on the other side of one always counts.
        return [one for one in every if one in found or one not in own]

    def readers(self, assignment: Operation) -> list[Operation]:
        """The operations whose value or target may read what this one gave to a variable."""
        name = assignment.target
        if type(name) is not Name:
            return []
        every, others = self._readers.get((name.scope, name.name), []), self.assignments(name)
        if len(others) < 2 or assignment.how == "fill":
            return every
        own = {one for one in others if one.closure is assignment.closure and one.how != "fill"}
        found = _reach(assignment, lambda one: self._next.get(one, ()), own.__contains__)
        return [one for one in every if one in found or one.closure is not assignment.closure]

    def results(self, closure: Closure | None = None) -> list[Operation]:
        """The `return` operations of one of its closures, or else its own."""
        return self._results.get(id(closure), [])

    def _is_bare(self, line: int) -> bool:
        return not any(one.start == line for one in self.at(line))

    @cached_property
    def by_owner(self) -> dict[int, list[Operation]]:
        return grouped(self.operations, lambda one: one.owner)

    @cached_property
    def calls(self) -> dict[int, Call]:
        """By their uses."""
        return {one.value.use: one.value for one in self.operations if one.kind == "call" and type(one.value) is Call}

    @cached_property
    def _by_line(self) -> dict[int, list[Operation]]:
        found: dict[int, list[Operation]] = {}
        for operation in self.operations:
            for line in range(operation.start, operation.end + 1):
                found.setdefault(line, []).append(operation)
        return found

    @cached_property
    def _results(self) -> dict[int, list[Operation]]:
        return grouped((one for one in self.operations if one.kind == "return"), lambda one: id(one.closure))

    @cached_property
    def _assignments(self) -> dict[_Variable, list[Operation]]:
        found: dict[_Variable, list[Operation]] = {}
        for operation in self.operations:
            if type(name := operation.target) is Name:
                found.setdefault((name.scope, name.name), []).append(operation)
        return found

    @cached_property
    def _readers(self) -> dict[_Variable, list[Operation]]:
        found: dict[_Variable, list[Operation]] = {}
        for operation in self.operations:
            read = (*walk(operation.value), *(walk(operation.target) if type(operation.target) is not Name else ()))
            for variable in {(one.scope, one.name) for one in read if type(one) is Name}:
                found.setdefault(variable, []).append(operation)
        return found

    @cached_property
    def _next(self) -> dict[Operation | None, list[Operation]]:
        found: dict[Operation | None, list[Operation]] = {}
        for operation in self.operations:
            for earlier in operation.after:
                found.setdefault(earlier, []).append(operation)
        return found


def _before(operation: Operation) -> Iterator[Operation | None]:
    return iter(operation.after)


def _reach(
    start: Operation,
    step: Callable[[Operation], Iterator[Operation | None] | Collection[Operation]],
    stops_at: Callable[[Operation], bool],
) -> set[Operation | None]:
    """All that one or more steps lead to, going no further than where it stops."""
    found: set[Operation | None] = set()
    pending = [start]
    while pending:
        for other in step(pending.pop()):
            if other not in found:
                found.add(other)
                if other is not None and not stops_at(other):
                    pending.append(other)
    return found
