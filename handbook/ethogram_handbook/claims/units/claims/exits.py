"""Drafts what stops a function, and sorts each stop into a permission rule, a failure path or an edge case."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.claims.units.bounds import Bound, bounds_in
from ethogram_handbook.claims.units.claims.weighing import (
    Weighed,
    is_about_permission,
    is_chatter,
    is_presentation,
    is_small,
    is_vague,
    names_a_setting,
    the_best,
)
from ethogram_handbook.claims.units.conditions import Condition, Lines, condition_at, errors_of, leaves_at, succeeds_at
from ethogram_handbook.claims.units.prose import plain
from ethogram_handbook.claims.units.view import Body, UnitView, spelled
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import Branch, Note
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.words import listing, stems

_WORTH_READING = 2.0
_FAILURE = frozenset(stems("error fail failure unable cannot could invalid unknown wrong exception missing warning"))
_MISUSE = frozenset({"TypeError", "NotImplementedError", "AssertionError", "AttributeError", "ImportError", "panic"})
_BROAD = frozenset({"", "Exception", "BaseException"})
_ROUTINE_TEST = re.compile(r"(?i)status_?code|\.status\b.*\b[2-5]\d\d\b|\.ok\b|isinstance\(")
_ROUTINE_CHECK = re.compile(
    r"(?i)validat|\bparse|coerce|\binvalid\b|is required|expects|must be|failed to (?:de|en)code"
)
_ROUTINE_ERRORS = re.compile(r"\b(?:ImportError|ModuleNotFoundError|CancelledError|JSONDecodeError)\b")
_MOST = {"permission": 8, "failure_paths": 12, "edge_cases": 6}
_LONGEST_CITED = 14
_REAL_BOUND = 0.4


@dataclass(frozen=True)
class Exit:
    field: str
    draft: Draft
    interest: float


def exits(view: UnitView) -> dict[str, list[Draft]]:
    least = -math.inf if is_small(view.graph) else _WORTH_READING
    found = [[one for one in _Exits(view.graph, body) if one.interest >= least] for body in view.bodies]
    return {
        field: the_best(([Weighed(e.interest, e.draft) for e in each if e.field == field] for each in found), most)
        for field, most in _MOST.items()
    }


class _Exits:
    def __init__(self, graph: Graph, body: Body) -> None:
        self._graph, self._body, self._file, self._facts = graph, body, body.file, body.file.facts
        self._bounds = {bound.branch: bound for bound in bounds_in(self._facts, body.branches)}

    def __iter__(self) -> Iterator[Exit]:
        notes = self._body.notes
        handled = {note.end for note in notes if note.kind == "handler"}
        for note in notes:
            if note.kind == "handler":
                found = self._handler(note)
            else:  # the last statement of a handler is told with it
                found = None if note.end in handled and note.kind == "raise" and not note.subject else self._stop(note)
            if found:
                yield found
        told = {branch for note in notes for branch in self._facts.conditions_at(note.end) if branch.kind == "if"}
        for branch, bound in self._bounds.items():
            if bound.weight >= _REAL_BOUND and branch not in told and (found := self._bound(bound)):
                yield found

    def _name(self, owner: int) -> str:
        symbol = self._facts.symbols[owner]
        return symbol.name if symbol.kind == "function" else self._body.name

    def _draft(self, text: str, spans: list[Lines], note: Note | None = None) -> Draft:
        is_named = note is not None and note.action == "raise" and re.fullmatch(r"[\w.]+", note.detail)
        facts = (f"raises {note.detail}",) if note and is_named else ()
        return Draft(text, tuple(dict.fromkeys(self._body.cite(*span) for span in spans)), facts)

    def _first_line(self, note: Note) -> int:
        """Of the statement that leaves."""
        above = range(note.end, max(note.start, note.end - _LONGEST_CITED) - 1, -1)
        return next((line for line in above if leaves_at(self._file, line)), note.end)

    def _outcome(self, note: Note) -> tuple[str, list[Lines]]:
        """What is done, and any further lines that this names. It is empty when that cannot be told."""
        around = self._facts.conditions_at(note.end)
        match note.action:
            case "return":
                is_cut_table = note.detail.startswith(("{", "[")) and "…" in note.detail
                if is_cut_table or any(branch.kind == "closure" for branch in around):
                    return "", []
                return f"returns `{note.detail}`" if note.detail else "returns", []
            case "raise":
                return (
                    "panics" if note.detail == "panic" else f"raises `{note.detail}`" if note.detail else "raises",
                    [],
                )
            case "fail":
                return f"fails with `{note.detail}`" if note.detail else "returns an error", []
            case "skip" | "stop":
                inner = next((b for b in reversed(around) if b.kind in ("loop", "case")), None)
                loop = next((b for b in reversed(around) if b.kind == "loop"), None)
                breaks_case = note.action == "stop" and inner != loop and self._file.language.family in ("go", "script")
                if loop is None or breaks_case:
                    return "", []
                verb = "leaves" if note.action == "stop" else "goes on to the next round of"
                if len(loop.test) > 60 or "…" in loop.test:
                    return f"{verb} its loop", []
                return f"{verb} `{loop.test}`", [(loop.line, max(loop.line, loop.start - 1))]
        said = {"exit": "ends the process", "retry": "waits and tries again", "ignore": "ignores it"}
        return said.get(note.action, "carries on"), []

    # Guards and raises

    def _stop(self, note: Note) -> Exit | None:
        line = self._first_line(note)
        outcome, further = self._outcome(note)
        condition, name = condition_at(self._file, line), self._name(note.owner)
        if not outcome or (note.kind == "raise" and not note.detail):
            return None
        if note.action == "fail" and "err == nil ||" in condition.tests:
            return None  # what it returns may be no error
        failed = note.kind == "guard" and bool(note.attempt)
        if failed:  # the test only asks whether the call before it went wrong
            after = [branch for branch in condition.branches if branch.line >= note.start]
            condition = replace(
                condition.without(next(iter(after), None)), is_known=condition.is_known and not after[1:]
            )
        elif note.subject and note.subject.removesuffix(" else") not in condition.tests and not condition.has("else"):
            condition = Condition(self._file, (), is_known=False)  # a macro holds the test
        said = _quoted(note.message)
        if failed and condition.can_be_said:
            also = f", which it tries{condition}" if str(condition) else ""
            text, start = f"`{name}` {outcome} when `{note.attempt}` fails{said}{also}.", note.start
        elif condition.can_be_said and not condition.is_empty:
            text, start = f"{self._past_exits(note, condition)}`{name}` {outcome}{condition}{said}.", line
        elif note.action in ("raise", "fail", "exit") and note.message:
            text, start = f"On one of its paths, `{name}` {outcome}{said}.", max(note.start, line - 5)
        else:
            return None
        spans = [*condition.spans((start, note.end)), *further]
        interest = self._interest(note, condition) - 2.0 * (failed and note.action == "fail")
        return Exit(self._field(note, condition), self._draft(text, spans, note), interest)

    def _past_exits(self, note: Note, condition: Condition) -> str:
        """An outcome is not owed whenever its test holds, if an earlier test could have given another."""
        first = min(branch.line for branch in condition.branches)
        if note.action in ("skip", "stop"):
            loops = [branch for branch in self._facts.conditions_at(note.end) if branch.kind == "loop"]
            differs = any(leaves_at(self._file, line) for loop in loops[-1:] for line in range(loop.start, first))
        else:
            told = {
                line for branch in condition.branches if branch.kind == "else" for line in (branch.start, branch.end)
            }
            lines = range(self._facts.symbols[note.owner].start, self._first_line(note))
            differs = any(line not in told and succeeds_at(self._file, line, note.owner) for line in lines)
        return "If no earlier test has decided, " if differs else ""

    def _is_bounded(self, condition: Condition) -> bool:
        return any(self._bounds[b].weight >= _REAL_BOUND for b in condition.branches[-1:] if b in self._bounds)

    def _field(self, note: Note, condition: Condition) -> str:
        if self._is_bounded(condition) or is_about_permission(condition.tests):
            return "permission"
        is_failure = note.action in ("raise", "fail", "exit") or _FAILURE.intersection(stems(note.message))
        return "failure_paths" if is_failure else "edge_cases"

    def _interest(self, note: Note, condition: Condition) -> float:
        tests = [branch.test for branch in condition.branches if branch.kind != "handler"]
        is_failure = note.action in ("raise", "fail", "exit")
        interest = 0.9 * _is_a_sentence(note.message) + 0.6 * is_failure + 1.0 * (note.action == "exit")
        interest += 0.6 * (note.action == "raise" and self._is_own_error(note)) - 1.2 * (note.detail in _MISUSE)
        if not condition.can_be_said or condition.is_empty:
            return interest - 0.3
        interest += 2.2 * self._is_bounded(condition) + 1.8 * is_about_permission(tests[-1] if tests else "")
        interest += 0.9 * names_a_setting(condition.tests) + 0.5 * bool(note.attempt)
        interest += 0.6 if tests and not is_vague(tests[-1]) else -0.5
        interest += 0.6 * (note.action == "stop" and not is_failure) + 0.4 * (
            self._facts.symbols[note.owner].end - note.end > 25
        )
        is_predicate = note.action == "return" and self._body.symbol.end - self._body.symbol.start < 20
        interest -= 0.6 * is_presentation(self._body.id) + 1.5 * bool(tests and _ROUTINE_TEST.search(tests[-1]))
        interest -= 1.2 * (note.action == "skip")
        is_checking_input = _ROUTINE_CHECK.search(f"{self._name(note.owner)} {note.message}") is not None
        interest -= 1.2 * (is_checking_input and not self._is_bounded(condition))
        return interest - 0.7 * is_predicate - 0.3 * max(0, len(condition.branches) - 2)

    def _is_own_error(self, note: Note) -> bool:
        raised = note.detail.rpartition(".")[2]
        return any(note.start <= e.line <= note.end and label(e.target) == raised for e in self._body.edges)

    # Handlers

    def _handler(self, note: Note) -> Exit | None:
        around = [b for b in self._facts.conditions_at(note.end) if b.kind not in ("loop", "try", "closure")]
        own = next((b for b in around if b.line >= note.start and b.end >= note.end - 1), None)
        outcome, further = self._outcome(note)
        if own is None or not outcome:
            return None
        last = self._first_line(note) if note.action not in ("continue", "ignore", "retry") else own.end + 1
        does = self._done_in(own, last)
        if note.action == "raise" and not note.detail:
            outcome = "raises it again"
        if any(leaves_at(self._file, line) for line in range(own.start, min(last, own.end + 1))):
            outcome = f"{outcome}, unless it has left by an earlier path" if note.action != "continue" else ""
        if not outcome or (note.action == "raise" and not note.detail and not does):
            return None
        attempt, attempt_line = self._attempt(note, own)
        name, doing = self._name(note.owner), [f"calls {listing(does, 2)}"] if does else []
        outer = condition_at(self._file, note.start).without(own)
        if not outer.can_be_said:
            return None
        if own.kind == "handler":
            handlers = (other for other in self._body.notes if other.kind == "handler")
            is_last_resort = note.subject in _BROAD and any(
                o.start == note.start and o.end < note.end for o in handlers
            )
            caught = f"`{name}` catches {'any other error' if is_last_resort else errors_of(note.subject)}{attempt}"
            text = f"{', '.join([caught, *doing])} and {outcome}{_quoted(note.message)}."
        else:
            text = f"When `{note.attempt}` fails, `{name}` {' and '.join([*doing, outcome])}{_quoted(note.message)}."
        if str(outer):
            text += f" It gets there only{outer}." if not outer.has("else") else f" It gets there{outer}."
            further = [*further, *outer.spans((note.start, note.start))]
        is_long = note.end - own.line > 2 * _LONGEST_CITED
        spans = (
            [(own.line, own.start), (min(last, own.end), note.end)] if is_long and not does else [(own.line, note.end)]
        )
        if attempt_line:
            is_near = own.line - attempt_line <= 4
            spans = [(attempt_line, spans[0][1]), *spans[1:]] if is_near else [*spans, (attempt_line, attempt_line)]
        field = "edge_cases" if note.action in ("ignore", "skip") else "failure_paths"
        interest = self._handler_interest(note, bool(attempt), bool(does))
        if own.kind != "handler" and not note.attempt:
            return None
        return Exit(field, self._draft(text, [*spans, *further], note), interest)

    def _done_in(self, handler: Branch, before: int) -> list[str]:
        """The project's functions that a handler always calls."""
        found = []
        for edge in self._body.edges:
            if edge.kind == "calls" and edge.resolved and handler.start <= edge.line < min(before, handler.end + 1):
                symbol, use = self._graph.symbol(edge.target), self._graph.use_of(edge)
                is_work = symbol and symbol.kind == "function" and use and use.arguments and not is_chatter(symbol.name)
                if is_work and self._facts.conditions_at(edge.line)[-1:] == [handler]:
                    found.append(f"`{label(edge.target)}`")
        return list(dict.fromkeys(found))

    def _attempt(self, note: Note, handler: Branch) -> tuple[str, int]:
        """What the handler protects, and a line of that."""
        tried = next((b for b in self._body.branches if b.kind == "try" and b.line == note.start), None)
        if tried is None:
            return note.attempt, note.start
        calls = [
            edge
            for edge in self._body.edges
            if tried.start <= edge.line <= tried.end and edge.kind in ("calls", "effect") and self._runs_there(edge)
        ]
        if note.attempt and tried.end - tried.start < 8 and not is_chatter(note.attempt):
            lines = range(tried.start, tried.end + 1)
            short = note.attempt.rpartition(".")[2]
            if line := next((line for line in lines if note.attempt in self._file.lines[line - 1]), 0):
                only = all(edge.kind == "effect" or label(edge.target).endswith(short) for edge in calls)
                is_nested = self._file.lines[line - 1].count("(") > 1 and "." not in note.attempt and not calls
                if only and not is_nested:
                    return f" from `{note.attempt}`", line

        def bulk(edge_target: str) -> int:
            symbol = self._graph.symbol(edge_target)
            return (
                30 if kind_of(edge_target) else symbol.end - symbol.start if symbol and symbol.kind == "function" else 0
            )

        main = max(
            (e for e in calls if e.resolved and not is_chatter(label(e.target))),
            key=lambda e: bulk(e.target),
            default=None,
        )
        # Beside a particular error, a name reads as its source, which is known only if nothing else is called.
        is_one_of_several = len({edge.target for edge in calls if not is_chatter(label(edge.target))}) > 1
        if main is None or bulk(main.target) < 5 or (is_one_of_several and note.subject not in _BROAD):
            return "", 0
        if self._facts.conditions_at(main.line)[-1:] != [tried] and is_one_of_several:
            return "", 0
        name = label(main.target) if main.kind == "calls" else spelled(self._graph, main)
        return f" around `{name}`{' and other calls' * (self._count_calls(tried) > 1)}", main.line

    def _count_calls(self, block: Branch) -> int:
        calls = (use for use in self._facts.uses if use.kind is UseKind.CALL and not use.is_implied)
        return sum(block.start <= use.line <= block.end for use in calls)

    def _runs_there(self, call: Edge) -> bool:
        """Whether it is a call on its line, and not one in a closure or the reading of a property."""
        use = self._graph.use_of(call)
        is_deferred = any(branch.kind == "closure" for branch in self._facts.conditions_at(call.line))
        return use is not None and use.arguments is not None and not is_deferred

    def _handler_interest(self, note: Note, has_attempt: bool, does_more: bool) -> float:
        interest = 0.9 * has_attempt + 0.7 * _is_a_sentence(note.message) + 0.6 * does_more
        interest += 0.5 * (note.subject not in _BROAD) + 0.6 * ("(" in note.detail and note.action == "return")
        interest += {"retry": 2.5, "exit": 1.5, "stop": 1.0, "raise": 0.3, "return": 0.4, "ignore": 0.5}.get(
            note.action, 0.4
        )
        is_routine = _ROUTINE_ERRORS.search(note.subject) is not None and not does_more
        interest -= 0.8 * (not does_more and _ROUTINE_CHECK.search(self._name(note.owner)) is not None)
        return interest - 1.5 * is_routine - 1.5 * (note.action == "fail" and not does_more)

    # Bounds that no note tells

    def _bound(self, bound: Bound) -> Exit | None:
        branch, name = bound.branch, self._name(bound.branch.owner)
        heading = (branch.line, max(branch.line, branch.start - 1))
        if "…" in branch.test:
            return None
        if branch.kind == "loop":
            text = f"`{name}` repeats only `{branch.test}`."
            return Exit("permission", self._draft(text, [heading]), 2 + bound.weight)
        condition = condition_at(self._file, branch.end)
        is_last = self._facts.conditions_at(branch.end)[-1:] == [branch]
        word = (
            self._file.lines[branch.end - 1].split()[0].rstrip(";")
            if is_last and leaves_at(self._file, branch.end)
            else ""
        )
        outcome = {"return": "returns", "break": "leaves its loop"}.get(word)
        if not outcome or not condition.can_be_said:
            return None
        spans = condition.spans((branch.end, branch.end))
        return Exit("permission", self._draft(f"`{name}` {outcome}{condition}.", spans), 2 + bound.weight)


def _is_a_sentence(message: str) -> bool:
    return len(message.replace("…", " ").split()) > 2


def _quoted(message: str) -> str:
    return f' ("{plain(message)}")' if plain(message).strip("… ") else ""
