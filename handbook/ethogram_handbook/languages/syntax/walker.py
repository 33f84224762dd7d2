"""The emitter, with what a walk over a tree-sitter tree needs: its source, and a table of functions by node type."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from tree_sitter import Node

from ethogram_handbook.languages.conventions import Conventions
from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.emitter.core import DEEPEST, Emitter
from ethogram_handbook.languages.syntax.comments import heading_of
from ethogram_handbook.languages.syntax.nodes import last_row, parts_of, row, rows
from ethogram_handbook.model.chains import Chain, Op
from ethogram_handbook.model.facts import Symbol, SymbolKind
from ethogram_handbook.model.rendering import Dialect
from ethogram_handbook.model.trees import OMITTED, Binary, Expression, Statement, Unlowered, how_assigned

Handler = Callable[[Any, Node], Expression | None]
"""It gives the tree of an expression, or emits a statement and gives nothing."""
Handlers = Mapping[str, Handler]


@dataclass(frozen=True)
class Grammar:
    dialect: Dialect
    conventions: Conventions
    paths: Handlers
    """For names and members, which give a tree that has no use yet."""
    handlers: Handlers
    """For every other node. One that is missing is `Unlowered`."""


def each(kinds: str, handler: Handler) -> dict[str, Handler]:
    return dict.fromkeys(kinds.split(), handler)


class Walker(Emitter):
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        super().__init__(grammar.conventions, grammar.dialect, source.count(b"\n") + (not source.endswith(b"\n")))
        self.source, self.lines = source, source.split(b"\n")
        self.tests: list[Expression] = []  # of the `if`s that the walk is in
        self._paths, self._handlers = grammar.paths, grammar.handlers

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""

    def written(self, node: Node) -> str:
        """Its source, on one line."""
        return " ".join(self.text(node).split())

    def lower(self, node: Node) -> Expression | None:
        kind = node.type
        if handler := self._paths.get(kind):
            return self.read(handler(self, node) or OMITTED)
        if (depth := self.depth) > DEEPEST:
            raise RecursionError
        self.depth = depth + 1
        tree = self._handlers.get(kind, _unlowered)(self, node)
        self.depth = depth
        return tree

    def value(self, node: Node | None) -> Expression:
        return (self.lower(node) if node else None) or OMITTED

    def optional(self, node: Node | None) -> Expression | None:
        return self.lower(node) if node else None

    def path(self, node: Node | None) -> Expression:
        """A callee, a receiver or a target, whose own use is the caller's to record."""
        handler = self._paths.get(node.type) if node else None
        return (handler(self, node) or OMITTED) if node and handler else self.value(node)

    def run(self, node: Node | None) -> None:
        """Lower a statement, or an expression whose value is dropped."""
        tree = self.lower(node) if node else None
        if node is None or tree is None:
            return
        if type(tree) is Binary and (how := how_assigned(tree)):
            code.assign(self, tree.operands[0], tree.operands[1], rows(node), how)
        else:
            code.evaluate(self, tree, rows(node))

    def run_all(self, node: Node | None) -> None:
        for child in node.named_children if node else ():
            self.run(child)

    def block(self, node: Node | None, read: Callable[[Node], object] | None = None) -> tuple[Statement, ...]:
        """`read` lowers it, if that is not to run it."""
        outer = code.begin(self)
        if node:
            (read or self.run)(node)
        return code.end(self, outer)

    def mention(self, node: Node | None) -> None:
        """Record the names in a type, which has no value."""
        if node and node.type in self._paths:
            self.lower(node)
        elif node:
            skipped = node.child_by_field_name("pattern") if node.type.endswith("parameter") else None
            names = node.children_by_field_name("name") if node.type == "parameter_declaration" else ()
            for child in node.named_children:
                if child != skipped and child not in names:
                    self.mention(child)

    def named_type(self, node: Node | None) -> Chain:
        return self.chain(self.read(self.path(node))).then(Op.INSTANCE)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """The locals that are declared inside end with it."""
        saved = self.locals, self.in_function
        self.locals = dict(self.locals)
        yield
        self.locals, self.in_function = saved

    def parameter(self, name: Expression, default: Expression | None, node: Node) -> None:
        code.assign(self, name, default, rows(node), "parameter")

    def symbol(self, name: str, kind: SymbolKind, node: Node) -> AbstractContextManager[None]:
        """Enter a definition. Its span takes in the comment and the attributes above it."""
        start, doc = heading_of(node, name.rpartition(".")[2], self.lines)
        return self.inside(Symbol(name, kind, start, last_row(node), doc, is_test=self.current.is_test))

    def amend(self, **changes: Any) -> None:
        """Change the symbol that is being read."""
        self.facts.symbols[self.owner] = replace(self.current, **changes)


def _unlowered(out: Walker, node: Node) -> Expression:
    return Unlowered(out.written(node), tuple(filter(None, map(out.lower, parts_of(node)))), row(node), node.type)
