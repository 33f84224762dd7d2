"""Records Python's branches, loops and handlers."""

import ast

from ethogram_handbook.languages.old.python.calls import Calls
from ethogram_handbook.languages.old.python.literals import matched_members, tested_members
from ethogram_handbook.languages.old.python.shapes import alternatives, chain, last_name
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Op, named
from ethogram_handbook.model.facts import Enumeration, Member
from ethogram_handbook.model.flows import CONSUMED, RETURNED, TESTED, Sink
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.uses import Arguments, UseKind


class Control(Calls):
    condition: ast.If | ast.ExceptHandler | None = None  # the branch that the current statement is in
    in_loop = False  # one that may be trying again, and so not one over items

    def block(self, body: list[ast.stmt]) -> None:
        visitors, tests = self.visitors, []
        for statement in body:
            visitors.get(type(statement), Control.children)(self, statement, CONSUMED)
            if type(statement) is ast.If:
                tests.append(statement)
        if tests and (len(tests) > 1 or tests[0].orelse):
            self._cases(tests)

    def _cases(self, statements: list[ast.If]) -> None:
        """The `if`s of one block, with their `elif`s, enumerate a set when they compare one thing with its members."""
        found: dict[str, list[tuple[ast.If, list[Member]]]] = {}
        for statement in statements:
            for rung in _rungs(statement):
                if tested := tested_members(rung.test):
                    subject, members = tested
                    found.setdefault(self.exits.text(subject), []).append((rung, members))
        for name, cases in found.items():
            if len(cases) > 1:
                rungs = [rung for rung, _ in cases]
                every = tuple(member for _, members in cases for member in members)
                start, end = rungs[0].lineno, rungs[-1].end_lineno or rungs[-1].lineno
                enumeration = Enumeration("cases", self.owner, start, end, every, name, bool(rungs[-1].orelse))
                self.facts.enumerations.append(enumeration)

    def visit_If(self, node: ast.If, sink: Sink) -> None:
        outer, rungs = self.condition, _rungs(node)
        for rung in rungs:
            self.visit(rung.test, TESTED)
            test = self.exits.text(rung.test)
            if self.in_function and (note := self.exits.guard(rung, test, self.owner)):
                self.facts.notes.append(note)
            elif not self.scope and "__main__" in test:
                self.use(UseKind.CALL, rung.lineno, named("__main__"), Arguments(0))
            self.branch("if", rung.lineno, rung.body, test)
            if rung.orelse:
                self.branch("else", rung.lineno, rung.orelse, test)
            self.condition = rung
            self.block(rung.body)
        self.condition = None
        self.block(rungs[-1].orelse)
        self.condition = outer

    def visit_Match(self, node: ast.Match, sink: Sink) -> None:
        self.visit(node.subject, TESTED)
        subject = self.exits.text(node.subject)
        for case in node.cases:
            self.visit(case.pattern, TESTED)
            test = f"{subject} matches {self.exits.text(case.pattern)}"
            if case.guard:
                self.visit(case.guard, TESTED)
                test += f" if {self.exits.text(case.guard)}"
            self.branch("case", case.pattern.lineno, case.body, test)
            self.block(case.body)
        members = tuple(member for case in node.cases for member in matched_members(case.pattern))
        if len(members) > 1:
            last, end = node.cases[-1].pattern, node.end_lineno or node.lineno
            has_default = type(last) is ast.MatchAs and last.pattern is None
            self.facts.enumerations.append(
                Enumeration("cases", self.owner, node.lineno, end, members, subject, has_default)
            )

    def visit_MatchAs(self, node: ast.MatchAs | ast.MatchStar, sink: Sink) -> None:
        if node.name:
            self.assign_name(node.name, node.lineno, [UNKNOWN_CHAIN])
        self.children(node, sink)

    visit_MatchStar = visit_MatchAs

    def visit_While(self, node: ast.While, sink: Sink) -> None:
        self.visit(node.test, TESTED)
        self._loop(node, f"while {self.exits.text(node.test)}", may_retry=True)

    def visit_For(self, node: ast.For | ast.AsyncFor, sink: Sink) -> None:
        self.iterate(node.iter, is_async=isinstance(node, ast.AsyncFor))
        self.assign(node.target, [value.then(Op.EACH) for value in alternatives(node.iter, self.klass)])
        self.note_items(node.target, node.iter)
        header = f"for {self.exits.text(node.target)} in {self.exits.text(node.iter)}"
        self._loop(node, header, may_retry=chain(node.iter).name == "range")

    visit_AsyncFor = visit_For

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor, header: str, *, may_retry: bool) -> None:
        self.branch("loop", node.lineno, node.body, header)
        was, self.in_loop = self.in_loop, may_retry
        self.block(node.body)
        self.in_loop = was
        self.block(node.orelse)

    def visit_With(self, node: ast.With | ast.AsyncWith, sink: Sink) -> None:
        for item in node.items:
            self.visit(item.context_expr)
            for method in ("__aenter__", "__aexit__") if isinstance(node, ast.AsyncWith) else ("__enter__", "__exit__"):
                self.implied_call(item.context_expr.lineno, chain(item.context_expr, self.klass).then(method))
            if item.optional_vars:
                self.assign(item.optional_vars, [chain(item.context_expr, self.klass).then(Op.ENTERED)])
        self.block(node.body)

    visit_AsyncWith = visit_With

    def visit_Return(self, node: ast.Return, sink: Sink) -> None:
        if node.value:
            self.visit(node.value, RETURNED)
            self.bind(self.scope, Slot.RETURNS, alternatives(node.value, self.klass))

    def visit_Raise(self, node: ast.Raise, sink: Sink) -> None:
        self.children(node)
        if node.exc is not None:
            if last_name(node.exc)[:1].isupper():  # raising a class makes one of it
                self.implied_call(node.lineno, chain(node.exc, self.klass))
            self.facts.notes.append(self.exits.raised(node, self.condition, self.owner))

    def visit_Assert(self, node: ast.Assert, sink: Sink) -> None:
        self.children(node, TESTED)

    def visit_Try(self, node: ast.Try | ast.TryStar, sink: Sink) -> None:
        if node.handlers:
            self.branch("try", node.lineno, node.body)
        self.block(node.body)
        outer = self.condition
        for handler in node.handlers:
            if handler.type:
                self.visit(handler.type)
            if handler.name and handler.type:
                caught = handler.type.elts if type(handler.type) is ast.Tuple else [handler.type]
                errors = [chain(error, self.klass).then(Op.INSTANCE) for error in caught]
                self.assign_name(handler.name, handler.lineno, errors)
            note = self.exits.handler(node, handler, self.owner, retries=self.in_loop)
            self.facts.notes.append(note)
            self.branch("handler", handler.lineno, handler.body, note.subject)
            self.condition = handler
            self.block(handler.body)
        self.condition = outer
        self.block(node.orelse + node.finalbody)

    visit_TryStar = visit_Try


def _rungs(node: ast.If) -> list[ast.If]:
    """An `if` and its `elif`s. A long ladder is not deep nesting."""
    rungs = [node]
    while len(node.orelse) == 1 and type(node.orelse[0]) is ast.If:
        node = node.orelse[0]
        rungs.append(node)
    return rungs
