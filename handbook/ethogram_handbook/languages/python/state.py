"""The emitter, with what a walk over Python has to remember besides."""

import ast
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.emitter.core import DEEPEST, Emitter
from ethogram_handbook.languages.python.conventions import CONVENTIONS
from ethogram_handbook.model.chains import UNKNOWN_CHAIN
from ethogram_handbook.model.trees import Expression, Setting, Statement, Unlowered
from ethogram_handbook.source.text import line_count

Handlers = Mapping[type, Callable[["Python", Any], Any]]
"""For each type of node, a function that gives its tree or emits its statements."""


class Flag(NamedTuple):
    read_as: str
    setting: Setting


class Python(Emitter):
    def __init__(self, handlers: Handlers, text: str, doc: str = "") -> None:
        super().__init__(CONVENTIONS, "python", line_count(text), doc)
        self.handlers = handlers
        self.lines = text.encode().split(b"\n")  # `ast` counts columns in UTF-8 bytes
        self.receiver = ""  # the enclosing method's name for its instance
        self.outer: dict[str, str] = {}  # `global` and `nonlocal` names, with the scope that they belong to
        self.flags: list[Flag] = []  # as they are defined
        self.flag_parameters: dict[str, str] = {}  # those that a command-line flag fills
        self.parameter = ""  # the one whose default or annotation is being read
        self.is_declaring = False  # a comprehension's variables are being read
        self.first = UNKNOWN_CHAIN  # what the next lambda's first parameter is given
        self.is_provider = False  # the function fills a parameter with what it yields, as a fixture does

    def value(self, node: ast.AST) -> Expression:
        if (depth := self.depth) > DEEPEST:
            raise RecursionError
        self.depth = depth + 1
        tree: Expression = self.handlers.get(type(node), _unlowered)(self, node)
        self.depth = depth
        return tree

    def run(self, body: list[ast.stmt]) -> None:
        handlers = self.handlers
        for statement in body:
            handlers.get(type(statement), _unlowered_statement)(self, statement)

    def block(self, body: list[ast.stmt]) -> tuple[Statement, ...]:
        outer = code.begin(self)
        self.run(body)
        return code.end(self, outer)

    def text(self, node: ast.expr | ast.stmt) -> str:
        """Its source, on one line."""
        lines = self.lines[node.lineno - 1 : node.end_lineno] or [b""]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b" ".join(line.strip() for line in lines).decode(errors="replace")


def lines_of(node: ast.expr | ast.stmt | ast.pattern | ast.arg | ast.excepthandler) -> code.Lines:
    return node.lineno, node.end_lineno or node.lineno


def _unlowered(out: Python, node: ast.expr | ast.stmt) -> Expression:
    operands = tuple(out.value(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return Unlowered(out.text(node), operands, node.lineno, type(node).__name__)


def _unlowered_statement(out: Python, node: ast.stmt) -> None:
    code.evaluate(out, _unlowered(out, node), lines_of(node))
