"""Records branches, and describes the places where control leaves the main path."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from tree_sitter import Node

from ethogram_handbook.languages.old.syntax.enumerations import Enumerations
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, last_row, parts_of, row
from ethogram_handbook.model.facts import Action, Branch, BranchKind, Note
from ethogram_handbook.model.flows import CONSUMED, TESTED, Sink
from ethogram_handbook.model.words import clip

_MESSAGE = re.compile(r"""[(,]\s*(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`)""")
_NESTED = re.compile(r"(?:if|for|while|match|switch|try|let|const|var)\b")
_HOLE = re.compile(r"\$?\{[^}]*\}?|%[-+#.\d]*[a-zA-Z]")
_LONGEST_GUARD = 5


class Ending(NamedTuple):
    action: Action
    detail: str = ""


class Condition(NamedTuple):
    line: int
    test: Node | None


class Control(Enumerations):
    condition: Condition | None = None  # of the branch that is being read
    last_callee: Node | None = None

    def statements(self, body: Node) -> list[Node]:
        return parts_of(body) if body.type.endswith("block") else [body]

    def ending(self, statement: Node) -> Ending | None:
        """How this statement leaves the main path, if it does."""
        raise NotImplementedError

    # Notes

    def message(self, node: Node) -> str:
        """The first sentence that this code passes to a call."""
        statements = self.statements(node) if node.type.endswith("block") else [node]
        said = " ".join(text for text in map(self.text, statements) if not _NESTED.match(text))
        for found in _MESSAGE.finditer(said[:1500]):
            text = _HOLE.sub("…", found[found.lastindex or 1]).replace("\\n", " ").replace("`", "'")
            if " " in text.strip("…: "):
                return clip(text.removesuffix(": …"), 80)
        return ""

    def note(
        self,
        kind: Literal["guard", "raise", "handler"],
        start: int,
        node: Node,
        subject: str,
        ending: Ending,
        attempt: str = "",
    ) -> None:
        end, message = last_row(node), self.message(node)
        self.facts.notes.append(Note(kind, self.owner, start, end, subject, *ending, message, attempt))

    def guard(self, start: int, subject: str, body: Node, attempt: str = "") -> bool:
        """Note a short branch that ends the function or the current item."""
        statements = self.statements(body)
        if not self.in_function or not 0 < len(statements) <= _LONGEST_GUARD:
            return False
        ending = self.ending(statements[-1])
        if ending and ending.action != "raise":
            self.note("guard", start, body, subject, ending, attempt)
        return ending is not None

    def raised(self, node: Node, error: str) -> None:
        start, test = self.condition or Condition(row(node), None)
        self.note("raise", start, node, self.quote(test), Ending("raise", error))

    def attempt(self) -> str:
        """The name of the latest call."""
        text = self.text(self.last_callee)
        simple = re.fullmatch(r"[\w.:]{1,60}", text) or re.search(r"\w+$", text[-60:])
        return simple.group() if simple else ""

    def tested(self, rung: Node, condition: Node, body: Node) -> None:
        self.guard(row(rung), self.quote(condition), body)

    # Branches

    def branch(self, kind: BranchKind, line: int, statements: Sequence[Node], test: str = "") -> None:
        if statements:
            self.facts.branches.append(
                Branch(kind, self.owner, line, row(statements[0]), last_row(statements[-1]), test)
            )

    def loop(self, node: Node) -> None:
        """Record the branch of a loop, whose test is all that is written before its body."""
        if body := field(node, "body"):
            header = self.source[node.start_byte : body.start_byte][:300].decode(errors="replace")
            test = " ".join(header.replace("`", "'").split())
            if test == "do":
                test = f"while {self.quote(field(node, 'condition'))}"
            self.branch("loop", row(node), self.statements(body), clip(test, 110))

    @contextmanager
    def closure_around(self, node: Node, returns: Sink = CONSUMED) -> Iterator[None]:
        """Enter a function that has no symbol."""
        if body := field(node, "body"):
            self.branch("closure", row(node), self.statements(body))
        saved = self.locals, self.in_function, self.condition, self.returns
        self.locals, self.in_function, self.condition, self.returns = dict(self.locals), True, None, returns
        yield
        self.locals, self.in_function, self.condition, self.returns = saved

    def conditional(self, node: Node, sink: Sink) -> None:
        """An `if`, with its `else if` ladder, which is not deep nesting."""
        saved = self.locals, self.condition
        rung: Node | None = node
        while rung is not None and rung.type == node.type:
            self.locals = dict(self.locals)
            self.visit(field(rung, "initializer"))
            shared, self.locals = self.locals, dict(self.locals)
            condition, body, otherwise = (
                field(rung, "condition"),
                field(rung, "consequence"),
                field(rung, "alternative"),
            )
            if condition and condition.type == "parenthesized_expression":
                condition = first_part(condition)
            if otherwise and otherwise.type == "else_clause":
                otherwise = first_part(otherwise)
            self.visit(condition, TESTED)
            if body and condition:
                test = self.quote(condition)
                self.tested(rung, condition, body)
                self.rung(node, rung, condition)
                self.branch("if", row(rung), self.statements(body), test)
                if otherwise:
                    rest = [otherwise] if otherwise.type == node.type else self.statements(otherwise)
                    self.branch("else", row(rung), rest, test)
            self.condition = Condition(row(rung), condition)
            self.visit(body, sink)
            self.locals, self.condition, rung = shared, None, otherwise
        self.visit(rung, sink)
        self.locals, self.condition = saved
