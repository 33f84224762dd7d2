"""Collects the facts of a Python file as it is walked, and knows where in it the walk stands."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from ethogram_handbook.languages.old.python.exits import Exits
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.facts import Branch, BranchKind, Enumeration, EnumerationKind, FileFacts, Member, Symbol
from ethogram_handbook.model.flows import CONSUMED, NO_USE, Argument, Assigned, Entry, Flow, LiteralValue, Sink
from ethogram_handbook.model.scopes import PLAIN, Marks, Slot, Source
from ethogram_handbook.model.uses import Arguments, Named, Use, UseKind

_LEAVES = (ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)


class Record:
    """A subclass adds `visit_<node type>` methods. Each takes the node, and the sink that its value goes to."""

    visitors: ClassVar[dict[type, Callable[[Any, Any, Sink], object]]]

    def __init_subclass__(cls) -> None:
        names = (name.removeprefix("visit_") for name in dir(cls) if name.startswith("visit_"))
        cls.visitors = {getattr(ast, name): getattr(cls, f"visit_{name}") for name in names}

    def __init__(self, text: str) -> None:
        self.facts, self.exits = FileFacts(), Exits(text)
        self.owner = 0  # the innermost symbol
        self.scope = ""
        self.in_function = False
        self.klass = ""  # the class of the enclosing method
        self.receiver = ""  # that method's name for its instance
        self.locals: set[str] = set()  # their bare mention is a flow, and no use
        self.outer: dict[str, str] = {}  # `global` and `nonlocal` names, with the scope that they belong to
        self.flag_parameters: dict[str, str] = {}  # those that a command-line flag fills
        self.mappings: dict[tuple[str, str], ast.expr] = {}  # by the scope and name of a loop's variable for the keys
        self.is_provider = False  # the function fills a parameter with what it yields, as a fixture does

    def visit(self, node: ast.AST, sink: Sink = CONSUMED) -> None:
        self.visitors.get(type(node), Record.children)(self, node, sink)

    def children(self, node: ast.AST, sink: Sink = CONSUMED) -> None:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _LEAVES):
                self.visit(child, sink)

    def use(self, kind: UseKind, line: int, subject: Chain | Named, arguments: Arguments | None = None) -> int:
        """Returns its index."""
        uses = self.facts.uses
        uses.append(Use(kind, line, self.owner, self.scope, subject, arguments))
        return len(uses) - 1

    def implied_call(self, line: int, callee: Chain) -> None:
        """One that the language or a framework makes."""
        if callee.root is not Root.UNKNOWN and callee.root is not Root.OPAQUE:
            self.facts.uses.append(Use(UseKind.CALL, line, self.owner, self.scope, callee, is_implied=True))

    def flow(self, line: int, source: Chain | Named | LiteralValue, sink: Sink, use: int = NO_USE) -> None:
        self.facts.flows.append(Flow(line, self.owner, self.scope, source, sink, use))

    def bind(self, scope: str, name: str | Slot, values: Iterable[Chain], marks: Marks = PLAIN) -> None:
        self.facts.scope(scope).bind(name, [Source(self.scope, value) for value in values], marks)

    def branch(self, kind: BranchKind, line: int, body: list[ast.stmt], test: str = "") -> None:
        end = body[-1].end_lineno or body[-1].lineno
        self.facts.branches.append(Branch(kind, self.owner, line, body[0].lineno, end, test))

    def enumeration(self, kind: EnumerationKind, node: ast.expr, members: list[Member], sink: Sink) -> None:
        if len(members) > 1:
            end = node.end_lineno or node.lineno
            self.facts.enumerations.append(Enumeration(kind, self.owner, node.lineno, end, (*members,), _name_of(sink)))

    def qualified(self, name: str) -> str:
        return f"{self.scope}.{name}" if self.scope else name

    @contextmanager
    def inside(self, symbol: Symbol) -> Iterator[None]:
        """Whatever the block changes about where the walk stands ends with it."""
        saved = dict(vars(self))
        self.owner = len(self.facts.symbols)
        self.facts.symbols.append(symbol)
        yield
        vars(self).update(saved)


def _name_of(sink: Sink) -> str:
    match sink:
        case Assigned(target=Chain() as target):
            return target.last_name
        case Argument():
            return sink.keyword
        case Entry():
            return sink.key
    return ""
