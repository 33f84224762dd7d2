"""Go's assignments, branches and returns."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from ethogram_handbook.languages.old.go.conventions import EXITS
from ethogram_handbook.languages.old.go.expressions import Expressions
from ethogram_handbook.languages.old.syntax.control import Ending
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import CONSUMED, TESTED, Entry, Sink, computed

_FAILED = re.compile(r"\w*[eE]rr\w* != nil")
_ERROR = re.compile(r"(?:fmt\.Errorf|errors\.\w+)\(|\w*[eE]rr$|(?:\w+\.)?[eE]rr[A-Z]\w*$")
_SIDE_RESULT = re.compile(r"_|ok|\w*[eE]rr")
_FARTHEST_ATTEMPT = 12


class Statements(Expressions):
    def given(self, right: Node | None, names: Sequence[str], sinks: Sequence[Sink]) -> list[Chain]:
        """Send values to the sinks of several names. Returns the value of each.

        A call's first result is its value, and each further one is an entry of that, under its position.
        """
        if right is None:
            return [UNKNOWN_CHAIN] * len(names)
        nodes = parts_of(right) if right.type == "expression_list" else [right]
        further = [at for at, name in enumerate(names) if at >= len(nodes) and not _SIDE_RESULT.fullmatch(name)]
        if further and len(nodes) == 1:
            results = self.made_up()
            values = [self.visit(nodes[0], self.place(results))]
            self.flow(row(right), results, sinks[0])
            for at in further:
                self.flow(row(right), results.then(str(at)), sinks[at])
        else:
            padded = [*sinks, *[CONSUMED] * len(nodes)]
            values = [self.visit(node, sink) for node, sink in zip(nodes, padded, strict=False)]
        if len(values) == 1 and values[0].last is Op.CALLED:
            values.append(values[0].receiver.then(Op.SECOND))
        return (values + [UNKNOWN_CHAIN] * len(names))[: len(names)]

    def on_short_var_declaration(self, node: Node, sink: Sink) -> None:
        names = [self.text(name) or "_" for name in parts_of(field(node, "left"))]
        sinks = [undecided() for _ in names]
        for name, value, into in zip(names, self.given(field(node, "right"), names, sinks), sinks, strict=True):
            settle(into, self.place(self.declare(name, [value])))

    on_receive_statement = on_short_var_declaration

    def on_range_clause(self, node: Node, sink: Sink) -> None:
        item = self.visit(field(node, "right")).then(Op.ITEM)
        for at, name in enumerate(parts_of(field(node, "left"))):  # one name alone is an index or a channel's item
            self.declare(self.text(name) or "_", [item if at else UNKNOWN_CHAIN])

    def on_assignment_statement(self, node: Node, sink: Sink) -> None:
        targets = parts_of(field(node, "left"))
        sinks = [self.target(target) for target in targets]
        if self.text(field(node, "operator")) != "=":
            sinks = [computed(into) for into in sinks]
            for target in targets:
                self.visit(target)
        self.given(field(node, "right"), [self.text(target) for target in targets], sinks)

    def on_inc_statement(self, node: Node, sink: Sink) -> None:
        self.children(node)
        self.target(first_part(node))

    on_dec_statement = on_inc_statement

    def on_return_statement(self, node: Node, sink: Sink) -> None:
        for at, value in enumerate(parts_of(first_part(node))):
            if not at:
                self.visit(value, self.returns)
            elif _ERROR.match(self.text(value)):
                self.visit(value)
            else:
                self.visit(value, Entry(str(at), self.returns))

    def on_expression_statement(self, node: Node, sink: Sink) -> None:
        self.children(node)
        if self.source.startswith(b"panic(", node.start_byte):
            self.raised(node, "panic")

    # Branches

    def on_for_statement(self, node: Node, sink: Sink) -> None:
        self.loop(node)
        self.block(node, sink)

    def on_expression_switch_statement(self, node: Node, sink: Sink) -> None:
        outer, self.locals = self.locals, dict(self.locals)
        self.visit(field(node, "initializer"))
        self.visit(field(node, "value"), TESTED)
        subject, shared = self.quote(field(node, "value")), self.locals
        members: list[Member] = []
        for case in _cases(node):
            self.locals = dict(shared)
            options = parts_of(field(case, "value"))
            for option in options:
                self.visit(option, TESTED)
            if subject:
                members += self.members_of(options)
            elif options:
                self.rung(case, case, options[0])
            self._case(case, subject, self.quote(field(case, "value")))
        self.enumeration("cases", node, members, subject, has_default=_has_default(node))
        self.locals = outer

    def on_type_switch_statement(self, node: Node, sink: Sink) -> None:
        outer, self.locals = self.locals, dict(self.locals)
        self.visit(field(node, "initializer"))
        value, alias = self.visit(field(node, "value"), TESTED), self.text(field(node, "alias"))
        subject, shared = self.quote(field(node, "value")), self.locals
        members: list[Member] = []
        for case in _cases(node):
            self.locals = dict(shared)
            options = [type_ for type_ in case.children_by_field_name("type") if type_.is_named]
            members += self.members_of(options)
            types = [self.types(option) for option in options]
            if alias:
                self.declare(alias, types[0] if len(types) == 1 else [value])
            self._case(case, subject, ", ".join(map(self.quote, options)))
        self.enumeration("cases", node, members, subject, has_default=_has_default(node))
        self.locals = outer

    def _case(self, case: Node, subject: str, options: str) -> None:
        body = next((child for child in case.named_children if child.type == "statement_list"), None)
        if not options:
            test = f"{subject} matches no other case" if subject else "no other case holds"
        else:
            test = f"{subject} matches {options}" if subject else options
        self.branch("case", row(case), parts_of(body), test)
        self.visit(body)

    def on_if_statement(self, node: Node, sink: Sink) -> None:
        self.conditional(node, CONSUMED)

    def tested(self, rung: Node, condition: Node, body: Node) -> None:
        """`if err != nil` stands for the failure of the call before it."""
        line = last_row(self.last_callee) if self.last_callee else 0
        is_near = line >= max(self.current.start, row(rung) - _FARTHEST_ATTEMPT)
        attempt = self.attempt() if is_near and _FAILED.fullmatch(self.text(condition)) else ""
        start = min(line, row(rung))
        if not attempt:
            super().tested(rung, condition, body)
        elif not self.guard(start, "", body, attempt) and len(self.statements(body)) < 4:
            self.note("handler", start, body, "", Ending("continue"), attempt)

    def statements(self, body: Node) -> list[Node]:
        return [statement for inner in parts_of(body) for statement in parts_of(inner)]

    def ending(self, statement: Node) -> Ending | None:
        value = first_part(statement)
        match statement.type:
            case "return_statement":
                last = self.text(next(reversed(parts_of(value)), None))
                if not _ERROR.match(last):
                    return Ending("return", self.quote(value))
                is_named = "(" not in last and not last.lower().endswith("err")
                return Ending("fail", last if is_named else "")
            case "expression_statement":
                callee = self.text(field(value, "function"))
                if callee == "panic":
                    return Ending("raise", callee)
                return Ending("exit") if EXITS.fullmatch(callee) else None
            case "continue_statement":
                return Ending("skip")
            case "break_statement":
                return Ending("stop")
        return None


def _cases(switch: Node) -> list[Node]:
    return [child for child in switch.named_children if child.type.endswith("_case")]


def _has_default(switch: Node) -> bool:
    return any(case.type == "default_case" for case in _cases(switch))
