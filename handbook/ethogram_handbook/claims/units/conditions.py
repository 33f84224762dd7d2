"""Puts into words all that is true when an operation runs."""

from collections import Counter
from dataclasses import dataclass, replace

from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.operations import Body, Guard, Guards, Operation
from ethogram_handbook.model.trees import Call, Compare, Expression, Index, Name, Unary, last_name
from ethogram_handbook.model.words import clip

_EXITS_SPELLED_OUT = 3
_LONGEST_CODE = 240


@dataclass(frozen=True)
class Condition:
    """The branches around an operation, and the exits before it. Many exits are told by their lines."""

    guards: tuple[Guard, ...] = ()
    exits: int = 0
    first_exit: int = 0
    last_exit: int = 0

    def within(self, guard: Guard) -> "Condition":
        if guard.kind != "exit":
            return replace(self, guards=(*self.guards, guard)) if guard.test or guard.kind == "closure" else self
        is_spelled = self.exits < _EXITS_SPELLED_OUT
        guards = (*self.guards, guard) if is_spelled else self.branches
        return Condition(guards, self.exits + 1, self.first_exit or guard.line, guard.end)

    @property
    def branches(self) -> tuple[Guard, ...]:
        return tuple(guard for guard in self.guards if guard.kind != "exit")


class Conditions:
    """For one file. Operations share their earlier guards, so that many exits cost no more than their number."""

    def __init__(self, facts: FileFacts) -> None:
        self._facts = facts
        self._known: dict[int, tuple[Guards, Condition]] = {}
        self._results: dict[Body, Counter[str]] = {}

    def under(self, guards: Guards | None) -> Condition:
        pending = []
        while guards is not None and id(guards) not in self._known:
            pending.append(guards)
            guards = guards.before
        condition = self._known[id(guards)][1] if guards else Condition()
        for link in reversed(pending):
            condition = condition.within(link.last)
            self._known[id(link)] = link, condition
        return condition

    def code(self, expression: Expression | None) -> str:
        code = clip(self._facts.render(expression), _LONGEST_CODE).replace("`", "'")
        return f"`{code}`"

    def told(self, condition: Condition) -> str:
        """It begins with a space, or is empty."""
        phrases: list[str] = []
        last = ""
        for guard in condition.guards:
            lead, code = self._phrase(guard)
            phrases.append(f" and {code}" if lead == last == "when" else f"{',' * bool(phrases)} {lead} {code}")
            last = lead
        if condition.exits > _EXITS_SPELLED_OUT:
            lines = f"{condition.first_exit}-{condition.last_exit}"
            phrases.append(f", if none of the {condition.exits} exits on lines {lines} was taken")
        return "".join(phrases)

    def _phrase(self, guard: Guard) -> tuple[str, str]:
        match guard.condition:
            case None if guard.kind == "closure":
                return "inside", "a callback"
            case None:
                return "past", f"the exit on line {guard.end}"
            case Compare("each", variable, items):
                return "for each", f"{self.code(variable)} in {self.code(items)}"
            case Unary("raised", errors):
                return "after catching", self.code(errors)
            case Unary("not", Unary("raised", errors)):
                return "when", f"{self.code(errors)} was not raised"
        return "while" if guard.kind == "loop" else "when", self.code(guard.condition) + self._origin(guard)

    def _origin(self, guard: Guard) -> str:
        """One name may hold the results of several calls in turn, as Go's `err` does."""
        name = guard.test.left if type(guard.test) is Compare else guard.test
        body = self._facts.body(self._facts.owner_of(guard.line, guard.line))
        test = next((one for one in body.at(guard.line) if one.kind == "test" and one.value is guard.test), None)
        if body not in self._results:
            self._results[body] = Counter(last_name(one.target) for one in body.operations if _call_in(one))
        if type(name) is not Name or test is None or self._results[body][name.name] < 2:
            return ""
        calls = [_call_in(one) for one in body.reaching(name, test)]
        return f" (from {self.code(calls[0].callee)})" if len(calls) == 1 and calls[0] else ""


def _call_in(assignment: Operation) -> Call | None:
    """The one whose result, or one of whose results, a local is given."""
    value = assignment.value.value if type(assignment.value) is Index else assignment.value
    return value if type(value) is Call and type(assignment.target) is Name else None
