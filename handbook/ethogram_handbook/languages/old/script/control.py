"""The loops, branches, throws and handlers of JavaScript and TypeScript."""

from tree_sitter import Node

from ethogram_handbook.languages.old.script.assignments import Assignments
from ethogram_handbook.languages.old.script.conventions import EXITS, WAITS
from ethogram_handbook.languages.old.syntax.control import Ending
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.model.chains import OPAQUE_CHAIN, Chain, Op
from ethogram_handbook.model.flows import CONSUMED, TESTED, Sink


class Branches(Assignments):
    in_loop = False  # one that may be trying again, and so not one over items

    def on_for_statement(self, node: Node, sink: Sink) -> None:
        saved = self.locals, self.in_function, self.in_loop
        self.locals, self.in_function, self.in_loop = dict(self.locals), True, node.type != "for_in_statement"
        self.loop(node)
        if self.in_loop:
            condition = field(node, "condition")
            for part in parts_of(node):
                self.visit(part, TESTED if part == condition else CONSUMED)
        else:
            is_over_items = self.text(field(node, "operator")) == "of"
            values = self.values(field(node, "right"))
            self._locals_of(field(node, "left"), [v.then(Op.EACH) if is_over_items else OPAQUE_CHAIN for v in values])
            self.visit(field(node, "body"))
        self.locals, self.in_function, self.in_loop = saved

    on_for_in_statement = on_while_statement = on_do_statement = on_for_statement

    def _locals_of(self, pattern: Node | None, values: list[Chain]) -> None:
        for bound in list(self.pattern(pattern, values, undecided())):
            settle(bound.sink, self.place(self.declare(bound.name, bound.values)))

    def on_if_statement(self, node: Node, sink: Sink) -> None:
        self.conditional(node, CONSUMED)

    def on_switch_statement(self, node: Node, sink: Sink) -> None:
        value, cases = first_part(field(node, "value")), parts_of(field(node, "body"))
        self.visit(value, TESTED)
        subject = self.quote(value)
        options: list[str] = []  # those that fall through to the next body
        for case in cases:
            self.visit(field(case, "value"), TESTED)
            options.append(self.quote(field(case, "value")) or "no other case")
            body = case.children_by_field_name("body")
            if body:
                self.branch("case", row(case), body, f"{subject} matches {', '.join(options)}")
                options = []
            for statement in body:
                self.visit(statement)
        members = self.members_of(field(case, "value") for case in cases)
        self.enumeration("cases", node, members, subject, has_default=any(c.type == "switch_default" for c in cases))

    def on_throw_statement(self, node: Node, sink: Sink) -> None:
        self.children(node)
        self.raised(node, self._thrown(node))

    def _thrown(self, statement: Node) -> str:
        error = first_part(statement)
        return self.quote(field(error, "constructor") or field(error, "function"))

    def on_try_statement(self, node: Node, sink: Sink) -> None:
        body, handler = field(node, "body"), field(node, "handler")
        self.last_callee = None
        self.visit(body)
        if handler and (recovery := field(handler, "body")):
            is_one_call = len(parts_of(body)) == 1 and "{" not in self.text(body).removeprefix("{")
            self.note(
                "handler", row(node), recovery, "", self._recovery(recovery), self.attempt() if is_one_call else ""
            )
            self.branch("try", row(node), parts_of(body))
            self.branch("handler", row(handler), parts_of(recovery))
            saved = self.locals, self.condition
            self.locals, self.condition = dict(self.locals), None
            self._locals_of(field(handler, "parameter"), [OPAQUE_CHAIN])
            self.visit(recovery)
            self.locals, self.condition = saved
        self.visit(field(node, "finalizer"))

    def _recovery(self, body: Node) -> Ending:
        statements = parts_of(body)
        if not statements:
            return Ending("ignore")
        ending = self.ending(statements[-1]) or Ending("continue")
        if self.in_loop and ending.action in ("continue", "skip") and WAITS.search(self.text(body)):
            return Ending("retry")
        return ending

    def ending(self, statement: Node) -> Ending | None:
        match statement.type:
            case "return_statement":
                return Ending("return", self.quote(first_part(statement)))
            case "throw_statement":
                return Ending("raise", self._thrown(statement))
            case "expression_statement" if self.text(field(first_part(statement), "function")) in EXITS:
                return Ending("exit")
            case "continue_statement":
                return Ending("skip")
            case "break_statement":
                return Ending("stop")
        return None
