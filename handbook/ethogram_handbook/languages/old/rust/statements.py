"""Rust's blocks, bindings and branches, each of which may have a value."""

import re

from tree_sitter import Node

from ethogram_handbook.languages.old.rust.conventions import PANICS, WRAPPING_VARIANTS
from ethogram_handbook.languages.old.rust.expressions import Expressions
from ethogram_handbook.languages.old.syntax.control import Ending
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.model.chains import OPAQUE_CHAIN, Chain, Op
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import TESTED, Sink

_FAILS = re.compile(r"(?:return\s+)?(?:Err\(\s*(?P<error>(?:\w+::)+[A-Z]\w*)?|(?:\w+::)?bail!)")
_EXITS = re.compile(r"(?:std::)?process::exit\(")


class Statements(Expressions):
    def on_block(self, node: Node, sink: Sink) -> Chain:
        outer, self.locals = self.locals, dict(self.locals)
        children = parts_of(node)
        for child in children:
            if child.type == "function_item" and (name := self.text(field(child, "name"))):
                self.definitions.add(self.declare(name))
        value = OPAQUE_CHAIN
        if children:
            *statements, tail = children
            for statement in statements:
                self.visit(statement)
            # The grammar wraps a last `if` or `match` as a statement, though it has no semicolon.
            is_wrapped = tail.type == "expression_statement" and tail.child_count == 1
            value = self.visit(first_part(tail) if is_wrapped else tail, sink)
        self.locals = outer
        return value

    def on_return_expression(self, node: Node, sink: Sink) -> None:
        self.children(node, self.returns)

    def on_let_declaration(self, node: Node, sink: Sink) -> None:
        pattern, value_node, otherwise = field(node, "pattern"), field(node, "value"), field(node, "alternative")
        whole = None if self.is_variable(pattern) else self.made_up()
        into = self.place(whole) if whole else undecided()
        value = self.visit(value_node, into)
        if otherwise:
            test = f"let {self.quote(pattern)} = {self.quote(value_node)}"
            self.guard(row(node), f"{test} else", otherwise)
            self.branch("else", row(node), self.statements(otherwise), test)
            saved, self.condition = self.condition, None
            self.visit(otherwise)
            self.condition = saved
        if whole and (otherwise or node.type == "let_condition"):
            self.flow(row(node), whole, TESTED)
        self.pattern(pattern, self.types(field(node, "type")) or [value], whole)
        if not whole:
            settle(into, self.place(self.meaning(self.text(pattern))))

    on_let_condition = on_let_declaration

    def on_let_chain(self, node: Node, sink: Sink) -> None:
        self.children(node, TESTED)

    def on_for_expression(self, node: Node, sink: Sink) -> None:
        outer, self.locals = self.locals, dict(self.locals)
        self.loop(node)
        self.pattern(field(node, "pattern"), [self.visit(field(node, "value")).then(Op.EACH)])
        self.visit(field(node, "body"))
        self.locals = outer

    def on_while_expression(self, node: Node, sink: Sink) -> None:
        outer, self.locals = self.locals, dict(self.locals)
        self.loop(node)
        self.visit(field(node, "condition"), TESTED)
        self.visit(field(node, "body"))
        self.locals = outer

    on_loop_expression = on_while_expression

    def on_if_expression(self, node: Node, sink: Sink) -> None:
        self.conditional(node, sink)

    def on_match_expression(self, node: Node, sink: Sink) -> None:
        self.last_callee = None
        whole, subject = self.made_up(), self.quote(field(node, "value"))
        value = self.visit(field(node, "value"), self.place(whole))
        self.flow(row(node), whole, TESTED)
        attempt, outer, condition = self.attempt(), self.locals, self.condition
        members: list[Member] = []
        has_default = False
        for arm in parts_of(field(node, "body")):
            self.locals, self.condition = dict(outer), None
            pattern, body = field(arm, "pattern"), field(arm, "value")
            members += self._matched(first_part(pattern))
            has_default = self.text(pattern) == "_" or self.is_variable(first_part(pattern))
            self.pattern(pattern, [value], whole)
            if body is None:
                continue
            statements = self.statements(body)
            self.branch("case", row(arm), statements, f"{subject} matches {self.quote(pattern)}")
            is_failure = self.text(pattern).startswith("Err(")
            if is_failure and self.in_function:
                ending = self.ending(statements[-1]) if statements else Ending("ignore")
                self.note("handler", row(node), body, "", ending or Ending("continue"), attempt)
            self.visit(body, sink)
        self.enumeration("cases", node, members, subject, has_default=has_default)
        self.locals, self.condition = outer, condition

    def _matched(self, pattern: Node | None) -> list[Member]:
        """The strings and the variants that a pattern accepts."""
        members, pending = [], [pattern]
        while pending:
            node = pending.pop()
            if node is None or self.is_variable(node):
                continue
            type_ = field(node, "type")
            if node.type == "or_pattern" or self.text(type_) in WRAPPING_VARIANTS:
                pending += [part for part in reversed(parts_of(node)) if part != type_]
            elif (member := self.member_of(node)) and member.name not in ("None", "Err"):
                members.append(member)
        return members

    def ending(self, statement: Node) -> Ending | None:
        value = statement
        if statement.type == "expression_statement":
            value = first_part(statement) or statement
        text = self.text(value)[:200]
        if found := _FAILS.match(text):
            return Ending("fail", found["error"] or "")
        macro, is_macro, _ = text.partition("!")
        if is_macro and macro in PANICS:
            return Ending("raise", macro)
        if _EXITS.match(text):
            return Ending("exit")
        match value.type:
            case "return_expression":
                return Ending("return", self.quote(first_part(value)))
            case "continue_expression":
                return Ending("skip")
            case "break_expression":
                return Ending("stop")
        return None
