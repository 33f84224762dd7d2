"""Lays a symbol's statements out as operations, and works out the guards of each and what can run just before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple

from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.desugaring import (
    ANY_ERROR,
    as_arms,
    as_loops,
    captures,
    case_test,
    errors_of,
    is_operation,
    matched,
    one_of,
)
from ethogram_handbook.model.operations import Body, Guard, GuardKind, Guards, Operation, OperationKind, listed
from ethogram_handbook.model.patterns import taken_apart
from ethogram_handbook.model.trees import (
    NO_USE,
    Arm,
    Assignment,
    Attribute,
    Binary,
    Call,
    Choice,
    Closure,
    Compare,
    Comprehension,
    Constant,
    Evaluation,
    Exit,
    Expression,
    Fork,
    Index,
    Name,
    Statement,
    Unary,
    how_assigned,
    parts,
    walk,
)

_JUMPS: Final = ("break", "continue")
_Ends = list[Operation | None]


def ordered(code: Sequence[Statement]) -> Body:
    layout = _Layout()
    layout.run(code)
    return layout.body


class _Leave(NamedTuple):
    """An exit that the code after it depends on."""

    exit: Operation
    within: Guards | None
    to: "_Jump | None" = None


@dataclass(eq=False)
class _Jump:
    """A loop or a switch, with the operations that leave it and those that start its next round."""

    fork: Fork
    breaks: _Ends = field(default_factory=list)
    continues: _Ends = field(default_factory=list)


class _Layout:
    def __init__(self) -> None:
        self.body = Body()
        self._ends: _Ends = [None]  # what can have run last. It is empty where nothing can arrive
        self._under: Guards | None = None
        self._within: Guards | None = None  # the same, less exits that say for themselves that they were not taken
        self._leaves: list[_Leave] = []
        self._jumps: list[_Jump] = []
        self._closure: Closure | None = None
        self._owner = 0
        self._done: dict[int, Expression] = {}  # by id. One value may stand in several statements, as in `a = b = f()`
        self._called: set[int] = set()  # the same, by use, since a stored call is loaded once for each

    def run(self, code: Sequence[Statement]) -> None:
        for statement in code:
            self._owner = statement.owner
            base, known = self._within, len(self._leaves)
            match statement:
                case Assignment():
                    self._assignment(statement)
                case Evaluation():
                    self._evaluation(statement)
                case Exit():
                    self._exit(statement)
                case Fork():
                    self._fork(statement)
            if self._ends:
                for leave in self._leaves[known:]:
                    self._not_taken(leave, base)

    def _add(
        self,
        kind: OperationKind,
        lines: tuple[int, int],
        value: Expression | None,
        how: str = "",
        target: Expression | None = None,
    ) -> Operation:
        every = self.body.operations
        after = tuple(dict.fromkeys(self._ends))
        added = Operation(kind, *lines, self._owner, value, target, how, len(every), self._closure, self._under, after)
        every.append(added)
        self._ends = [added]
        return added

    # Guards

    def _not_taken(self, leave: _Leave, base: Guards | None) -> None:
        guards = [guard for guard in listed(leave.within, base) if guard.test]
        if not any(guard.kind == "loop" for guard in guards):
            guards = [guard for guard in guards if not guard.exit]
        if not guards:
            return
        last, is_alone = guards[-1], len(guards) == 1
        test = last.test if is_alone else joined("and", [one for guard in guards if (one := guard.condition)])
        self._assume(
            Guard("exit", last.line, leave.exit.end, test, is_alone and not last.holds, leave.exit), leave.exit
        )

    def _assume(self, guard: Guard, past: Operation | None = None) -> None:
        """`past` is an exit that is taken unless the guard holds. A loop's own are not told outside it."""
        self._under = Guards(guard, self._under)
        if past is None or past.how in _JUMPS:
            self._within = Guards(replace(guard, exit=past) if past else guard, self._within)

    def _branch(self, guard: Guard, code: Sequence[Statement] = (), value: Expression | None = None) -> _Ends:
        """Run code or evaluate a value under one more guard. Returns where that ends, and goes back to its start."""
        saved, known = (self._ends, self._under, self._within), len(self._leaves)
        self._assume(guard)
        start = self._within
        if value is None:
            self.body.branches.append(Guards(guard, saved[1]))
        self._evaluate(value)
        self.run(code)
        ends, leaves = self._ends, self._leaves[known:]
        if not ends and leaves and all(leave.to is leaves[-1].to for leave in leaves):
            self._leaves[known:] = [leaves[-1]._replace(within=start)]  # however it goes on, it leaves
        self._ends, self._under, self._within = saved
        return ends

    def _test(self, value: Expression | None, line: int, how: GuardKind) -> Operation:
        self._evaluate(value)
        lines = [one.end if type(one) is Call else one.line for one in walk(value)]
        return self._add("test", (line, max([line, *lines])), value, how)

    # Simple statements

    def _assignment(self, statement: Assignment) -> None:
        target, value, how = statement.target, statement.value, statement.how
        if value and len(how) > 1 and how.endswith("="):
            value = Binary({"||": "or", "&&": "and"}.get(how[:-1], how[:-1]), (target, value), statement.start)
        self._evaluate(value)
        self._evaluate(target)
        self._assign(target, value, (statement.start, statement.end), how)

    def _assign(self, target: Expression, value: Expression | None, lines: tuple[int, int], how: str) -> None:
        for place, part in taken_apart(target, value, is_case=how == "match"):
            self._add(_kind_of(place, part), lines, part, "=" if how == "match" else how, place)

    def _evaluation(self, statement: Evaluation) -> None:
        value, every, known = statement.value, self.body.operations, len(self.body.operations)
        if not statement.how and (arms := as_arms(statement)):
            self._ladder(arms)
            return
        self._evaluate(value)
        inner = value
        while type(inner) is Unary and inner.operator in ("await", "?", "void"):
            inner = inner.operand
        if call := next((one for one in every[known:] if one.kind == "call" and one.value is inner), None):
            call.how, call.start = statement.how, min(call.start, statement.start)
        elif not is_operation(inner):
            self._add("derive", (statement.start, statement.end), value, statement.how)

    def _exit(self, statement: Exit) -> None:
        self._evaluate(statement.value)
        operation = self._add("return", (statement.start, statement.end), statement.value, statement.how)
        jump = self._jump_of(statement) if statement.how in _JUMPS else None
        if jump:
            operation.leaves_a_switch = jump.fork.kind == "switch"
            (jump.breaks if statement.how == "break" else jump.continues).append(operation)
        elif statement.how in _JUMPS:  # out of a labelled block, which goes on somewhere below
            return
        self._leaves.append(_Leave(operation, self._within, jump))
        self._ends = []

    def _jump_of(self, statement: Exit) -> _Jump | None:
        for jump in reversed(self._jumps):
            fits = statement.how == "break" or jump.fork.kind != "switch"
            if jump.fork.label == statement.label if statement.label else fits:
                return jump
        return None

    # Expressions

    def _evaluate(self, node: Expression | None) -> None:
        if node is None or type(node) is Name or type(node) is Constant or id(node) in self._done:
            return
        self._done[id(node)] = node
        match node:
            case Call() if node.use != NO_USE and node.use in self._called:
                pass
            case Binary("and" | "or" | "??"):
                self._short_circuit(node)
            case Binary(_, (target, value)) if how := how_assigned(node):
                self._assignment(Assignment(target, value, node.line, node.line, self._owner, how))
            case Unary("delete", target):
                self._assignment(Assignment(target, None, node.line, node.line, self._owner, "delete"))
            case Compare("matches", subject):
                self._evaluate(subject)
            case Choice():
                self._test(node.test, node.test.line, "if")
                then = self._branch(Guard("if", node.test.line, node.then.line, node.test), value=node.then)
                otherwise = Guard("else", node.test.line, node.otherwise.line, node.test, holds=False)
                self._ends = then + self._branch(otherwise, value=node.otherwise)
            case Comprehension():
                self._comprehension(node)
            case Closure():
                self._enter(node)
            case _:
                for part in parts(node):
                    self._evaluate(part)
                self._evaluated(node)

    def _evaluated(self, node: Expression) -> None:
        if type(node) is Call:
            self._called.add(node.use)
            self._add("call", (node.line, max(node.line, node.end)), node)
        elif type(node) is Unary and node.operator.startswith("yield"):
            value = node.operand if node.operator == "yield" else Unary("each", node.operand, node.line)
            self._add("return", (node.line, node.line), value, "yield")
        elif type(node) is Unary and node.operator == "?":
            failure = Guard("if", node.line, node.line, Unary("failed", node.operand, node.line))
            ends, under = self._ends, self._under
            self._under = Guards(failure, under)
            operation = self._add("return", (node.line, node.line), node.operand, "fail")
            self._leaves.append(_Leave(operation, Guards(failure, self._within)))
            self._ends, self._under = ends, under

    def _short_circuit(self, node: Binary) -> None:
        saved, ends = (self._under, self._within), []
        for operand in node.operands:
            self._evaluate(operand)
            ends += self._ends
            test = Compare("loosely ==", operand, Constant(None), operand.line) if node.operator == "??" else operand
            holds = node.operator != "or"
            self._assume(Guard("if" if holds else "else", operand.line, operand.line, test, holds))
        self._ends, (self._under, self._within) = list(dict.fromkeys(ends)), saved

    def _comprehension(self, node: Comprehension) -> None:
        known = len(self.body.branches)
        self.run(as_loops(node, self._owner))
        del self.body.branches[known:]

    def _enter(self, closure: Closure) -> None:
        saved = self._closure, self._leaves, self._jumps, self._owner
        self._closure, self._leaves, self._jumps = closure, [], []
        self._branch(Guard("closure", closure.line, closure.end), closure.code)
        self._closure, self._leaves, self._jumps, self._owner = saved

    # Forks

    def _fork(self, fork: Fork) -> None:
        if fork.kind == "if":
            self._ladder(fork.arms)
        elif fork.kind == "try":
            self._attempt(fork.arms)
        elif fork.kind == "match":
            self._cases(fork)
        else:
            jump, known = _Jump(fork), len(self._leaves)
            self._jumps.append(jump)
            self._cases(fork) if fork.kind == "switch" else self._loop(jump)
            self._ends = self._ends + jump.breaks
            self._leaves[known:] = [leave for leave in self._leaves[known:] if leave.to is not jump]
        if self._jumps and self._jumps[-1].fork is fork:
            self._jumps.pop()

    def _ladder(self, arms: Sequence[Arm]) -> None:
        saved, ends = (self._under, self._within), []
        for at, arm in enumerate(arms):
            assert arm.test is not None
            self._test(arm.test, arm.line, "if")
            known = len(self._leaves)
            taken = self._branch(Guard("if", arm.line, arm.end, arm.test), (*captures(arm, self._owner), *arm.code))
            ends += taken
            otherwise = Guard("else", arm.line, arms[-1].end, arm.test, holds=False)
            if at + 1 < len(arms) and arms[at + 1].kind == "else":
                otherwise.start = arms[at + 1].line
                self._ends = self._branch(otherwise, arms[at + 1].code)
                break
            self._assume(otherwise, self._leaves[-1].exit if not taken and self._leaves[known:] else None)
        self._ends, (self._under, self._within) = ends + self._ends, saved

    def _cases(self, fork: Fork) -> None:
        self._test(fork.subject, fork.line, "case")
        tests = [case_test(fork.subject, arm) for arm in fork.arms]
        ends: _Ends = []
        fallen: _Ends = []
        fallen_from: list[Expression] = []
        for arm, test in zip(fork.arms, tests, strict=True):
            if test:
                self._test(test, arm.line, "case")
            others = [] if test else [one for one in tests if one]
            own = test or (negated(joined("or", others)) if others else None)
            guard = Guard("case", arm.line, arm.end, own and joined("or", [*fallen_from, own]))
            start, self._ends = self._ends, self._ends + fallen
            taken = self._branch(guard, (*matched(arm.test, fork.subject, arm.line, self._owner), *arm.code))
            self._ends = start
            fallen, fallen_from = (
                (taken, [guard.test] if guard.test else []) if arm.falls_through and taken else ([], [])
            )
            ends += () if arm.falls_through else taken
        self._ends = ends + fallen + (self._ends if all(tests) else [])

    def _loop(self, jump: _Jump) -> None:
        fork, every = jump.fork, self.body.operations
        arm, *otherwise = fork.arms
        test, code = arm.test, (*captures(arm, self._owner), *arm.code)
        if fork.subject and test:
            self._evaluate(fork.subject)
            code = (Assignment(test, Unary("each", fork.subject, arm.line), arm.line, arm.line, self._owner), *code)
            test = Compare("each", test, fork.subject, arm.line)
        elif type(test) is Constant and test.value:
            test = None
        first = len(every)
        if fork.kind == "do":
            self._ends = self._branch(Guard("loop", arm.line, arm.end), code) + jump.continues
            again: _Ends = [self._test(test, arm.end, "loop")]
        else:
            self._test(fork.subject or test, arm.line, "loop")
            again = self._branch(Guard("loop", arm.line, arm.end, test), code) + jump.continues
            if fork.step:
                ends, self._ends = self._ends, again
                again = self._branch(Guard("loop", arm.line, arm.line, test), fork.step)
                self._ends = ends
        if first < len(every):
            every[first].after += tuple(again)
        self._ends = self._ends if test else []
        self._jumps.pop()
        ran_out = Unary("used up", fork.subject, arm.line) if fork.subject else test and negated(test)
        for arm in otherwise:
            self._ends = self._branch(Guard("else", arm.line, arm.end, ran_out if jump.breaks else None), arm.code)

    def _attempt(self, arms: Sequence[Arm]) -> None:
        every, first, known = self.body.operations, len(self.body.operations), len(self._leaves)
        start, handlers = self._ends, [arm for arm in arms if arm.kind == "handler"]
        caught = tuple(error for arm in handlers for error in errors_of(arm))
        ends = self._branch(Guard("try", arms[0].line, arms[0].end, caught=caught), arms[0].code)
        interrupted = [*start, *every[first:]]
        if handlers:  # what is raised here may be caught
            self._leaves[known:] = [leave for leave in self._leaves[known:] if leave.exit.how != "raise"]
        for arm in (arm for arm in arms if arm.kind == "else"):
            self._ends, raised = ends, Unary("raised", one_of(caught), arm.line)
            ends = self._branch(Guard("else", arm.line, arm.end, raised, holds=False), arm.code)
        for arm in handlers:
            self._ends, raised = interrupted, Unary("raised", arm.test or ANY_ERROR, arm.line)
            ends = ends + self._branch(Guard("handler", arm.line, arm.end, raised, caught=errors_of(arm)), arm.code)
        self._ends = ends
        if arms[-1].kind == "finally":
            self._ends = ends + [one for one in every[first:] if one.kind == "return"]
            after = self._branch(Guard("finally", arms[-1].line, arms[-1].end), arms[-1].code)
            self._ends = after if ends else []


def _kind_of(target: Expression, value: Expression | None) -> OperationKind:
    if type(target) is not Name or target.use != NO_USE:
        return "store"
    if isinstance(value, Attribute | Index) or (type(value) is Unary and value.operator == "each"):
        return "load"
    return "copy" if value is None or isinstance(value, Name | Constant | Call) else "derive"
