"""Walks a syntax tree once. A language says which nodes play the common parts, and adds `on_<node type>` methods.

Each takes a node and the sink that its value goes to, records what it uses, and may return its chain.
"""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Language, Node

from ethogram_handbook.languages.conventions import Conventions
from ethogram_handbook.languages.old.syntax.nodes import Nodes, field, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.numbers import combined, parsed
from ethogram_handbook.languages.old.syntax.record import Record
from ethogram_handbook.languages.strings import uses_in
from ethogram_handbook.languages.syntax.parsing import parse
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.flows import (
    CONSUMED,
    LONGEST_LITERAL,
    NO_USE,
    TESTED,
    Entry,
    LiteralValue,
    Sink,
    computed,
)
from ethogram_handbook.model.uses import Arguments, UseKind
from ethogram_handbook.source.text import line_count

Handler = Callable[[Any, Node, Sink], Chain | None]

ANY_ARGUMENTS = Arguments(0, unpacks=True)
_COMPARISONS = frozenset({"==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "instanceof"})
_LONGEST_CHAIN = 60
_LONGEST_NAMING_TEXT = 63


class Call(NamedTuple):
    callee: Chain
    line: int
    use: int
    write: int = NO_USE  # to its receiver

    @property
    def result(self) -> Chain:
        return self.callee.then(Op.CALLED)


def text_chain(text: str) -> Chain:
    return Chain(Root.STRING, text)


def holding(types: Iterable[Chain], container: Op) -> list[Chain]:
    """A list or a dictionary of each of these."""
    return [chain.then(container) for chain in types if chain != NOTHING_CHAIN] or [OPAQUE_CHAIN]


def class_of(value: Chain) -> Chain:
    """The class that a declared type names."""
    return value.receiver if value.last is Op.INSTANCE else UNKNOWN_CHAIN


def item_of(sink: Sink) -> Sink:
    """The sink of an item, when its list goes to this one."""
    return sink if sink is CONSUMED or sink is TESTED else Entry("", sink)


class Walker(Record):
    nodes: ClassVar[Nodes]
    conventions: ClassVar[Conventions]
    handlers: ClassVar[dict[str, Handler]]

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "nodes"):
            return
        nodes = cls.nodes
        parts: list[tuple[Iterable[str], Handler]] = [
            (nodes.names, cls.name),
            (nodes.members, cls.member),
            (nodes.wrappers, cls.wrapper),
            (nodes.strings, cls.string),
            (nodes.numbers, cls.number),
            (nodes.truths, cls.truth),
            (nodes.blocks, cls.block),
            (nodes.ignored, lambda *_: OPAQUE_CHAIN),
            (nodes.nothing, lambda *_: NOTHING_CHAIN),
        ]
        cls.handlers = {kind: handler for kinds, handler in parts for kind in kinds}
        cls.handlers |= {name.removeprefix("on_"): getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    @classmethod
    def extract(cls, grammar: Language, text: str) -> FileFacts:
        root, source, problem = parse(grammar, text.encode(), cls.lower)
        walker = cls(source, line_count(text))
        walker.children(root)
        walker.finish()
        walker.facts.problem = problem
        return walker.facts

    @staticmethod
    def lower(line: bytes) -> bytes:
        """Rewrite a line that the language allows and the grammar rejects, without changing its length."""
        return line

    def finish(self) -> None:
        """Record what is known only once the whole file is read."""
        self.facts.declarations = list(dict.fromkeys(self.facts.declarations))

    def visit(self, node: Node | None, sink: Sink = CONSUMED) -> Chain:
        if node is None:
            return UNKNOWN_CHAIN
        handler = self.handlers.get(node.type)
        if handler is None:
            self.children(node)
            return UNKNOWN_CHAIN
        return handler(self, node, sink) or UNKNOWN_CHAIN

    def children(self, node: Node, sink: Sink = CONSUMED) -> None:
        handlers = self.handlers
        for child in node.named_children:
            if handler := handlers.get(child.type):
                handler(self, child, sink)
            else:
                self.children(child, sink)

    def block(self, node: Node, sink: Sink) -> None:
        outer = self.locals
        self.locals = dict(outer)
        self.children(node)
        self.locals = outer

    def wrapper(self, node: Node, sink: Sink) -> Chain:
        parts = iter(parts_of(node))
        value = self.visit(next(parts, None), sink)
        for other in parts:
            self.visit(other)
        return value

    # Names

    def path(self, node: Node | None, sink: Sink = CONSUMED) -> Chain:
        """The chain of a callee, a receiver or a target, whose own use is the caller's to record.

        The sink is for a node that is more than names, such as a call.
        """
        if node is None:
            return UNKNOWN_CHAIN
        kind = node.type
        if kind in self.nodes.names:
            name = self.text(node)
            return self.meaning(name) if name else UNKNOWN_CHAIN
        if fields := self.nodes.members.get(kind):
            receiver = self.path(node.child_by_field_name(fields.receiver))
            return _attribute(receiver, self.text(node.child_by_field_name(fields.name)))
        return self.visit(node, sink)

    def name(self, node: Node, sink: Sink) -> Chain:
        path = self.path(node)
        if node.type == "type_identifier":
            self._refer(node, path)
        elif path is not NOTHING_CHAIN:
            self.read(row(node), path, sink)
        return path

    def member(self, node: Node, sink: Sink) -> Chain:
        path = self.path(node, sink)
        if path is not OPAQUE_CHAIN:
            self.read(last_row(node), path, sink)
        return path

    def named_type(self, node: Node | None) -> Chain:
        path = self.path(node)
        if node:
            self._refer(node, path)
        return path.then(Op.INSTANCE)

    def _refer(self, node: Node, path: Chain) -> None:
        if not self.is_plain(path):
            self.use(UseKind.READ, row(node), path)

    # Calls and writes

    def method_name(self, callee: Node) -> str:
        fields = self.nodes.members.get(callee.type)
        return self.text(field(callee, fields.name)) if fields else ""

    def called(self, callee: Node, path: Chain, arguments: Arguments) -> Call:
        line = last_row(callee)
        use = self.use(UseKind.CALL, line, path, arguments)
        is_change = bool(path.steps) and path.last in self.conventions.mutators
        return Call(path, line, use, self.mutated(line, path.receiver) if is_change else NO_USE)

    def called_on(self, callee: Node, arguments: Arguments, receiver_sink: Sink) -> Call:
        """A call of a method that hands its receiver on, as `trim` does."""
        receiver_node = field(callee, self.nodes.members[callee.type].receiver)
        receiver = self.path(receiver_node, receiver_sink)
        call = self.called(callee, _attribute(receiver, self.method_name(callee)), arguments)
        kind = receiver_node.type if receiver_node else ""
        if receiver.last_name and (kind in self.nodes.names or kind in self.nodes.members):
            self.flow(call.line, receiver, receiver_sink, call.use)
        return call

    def gives(self, call: Call, sink: Sink) -> None:
        self.flow(call.line, call.result, sink, call.use)

    def converts(self, callee: Chain) -> bool:
        return len(callee.steps) < 2 and callee.dotted in self.conventions.conversions

    def mutated(self, line: int, holder: Chain) -> int:
        """Record a change to a value or to one of its items. Returns the write, if it is to more than a local."""
        holder = _without_items(holder)
        if not holder.last_name or self.is_plain(holder):
            return NO_USE
        return self.use(UseKind.WRITE, line, holder)

    def assigned(self, line: int, target: Chain) -> Sink:
        """Record a write. Returns the sink of the value that is written."""
        holder = _without_items(target)
        if not holder.last_name:
            return CONSUMED
        place = self.place(holder, self.mutated(line, holder))
        return place if holder is target else Entry("", place)

    # Literals and operators

    def content(self, node: Node) -> str:
        """A string without its quotes."""
        return self.text(node)[1:-1]

    def string(self, node: Node, sink: Sink) -> Chain:
        text = self.content(node)
        if 0 < len(text) <= LONGEST_LITERAL and text.isprintable():
            self.literal(row(node), LiteralValue(text), sink)
        return self.naming_text(node, text)

    def naming_text(self, node: Node, text: str) -> Chain:
        """Record the files and tables that a string names. A short one may also name a key."""
        for found in uses_in(text):
            self.named_state(found.kind, min(row(node) + found.offset, last_row(node)), found.subject)
        is_name = 0 < len(text) <= _LONGEST_NAMING_TEXT and not (" " in text or "\n" in text or "{" in text)
        return text_chain(text) if is_name else OPAQUE_CHAIN

    def truth(self, node: Node, sink: Sink) -> Chain:
        self.literal(row(node), LiteralValue(self.text(node) == "true"), sink)
        return OPAQUE_CHAIN

    def number(self, node: Node, sink: Sink) -> Chain:
        self.folds(node, sink)
        return OPAQUE_CHAIN

    def folds(self, node: Node, sink: Sink) -> bool:
        """Record a node as one literal, if it is a number, a duration or arithmetic on those alone."""
        value = self.amount(node) if node.end_byte - node.start_byte <= LONGEST_LITERAL else None
        if value is None:
            return False
        written = "" if node.type in self.nodes.numbers else self.quote(node)
        self.literal(row(node), LiteralValue(value.value, value.unit, written), sink)
        return True

    def amount(self, node: Node | None) -> LiteralValue | None:
        if node is None:
            return None
        kind = node.type
        if kind in self.nodes.numbers:
            return parsed(self.text(node))
        if kind == "binary_expression":
            right = self.amount(field(node, "right"))
            left = right and self.amount(field(node, "left"))
            return combined(left, self.text(field(node, "operator")), right)
        if kind == "parenthesized_expression":
            return self.amount(node.named_child(0))
        if kind == "unary_expression" and self.source.startswith(b"-", node.start_byte):
            return combined(LiteralValue(0.0), "-", self.amount(node.named_child(0)))
        return self.duration(node)

    def duration(self, node: Node) -> LiteralValue | None:
        """The seconds that a node stands for, in the language's own way of writing them."""
        return None

    def on_binary_expression(self, node: Node, sink: Sink) -> None:
        """A long sum is nested to the left, so that side is followed by a loop."""
        rights: list[tuple[Node | None, Sink]] = []
        left: Node | None = node
        while left and left.type == node.type:
            if self.folds(left, sink):
                left = None
                break
            operator = self.text(field(left, "operator"))
            if operator in _COMPARISONS:
                sink = TESTED
            elif operator not in ("||", "??"):
                sink = computed(sink)
            rights.append((field(left, "right"), sink))
            left = field(left, "left")
        self.visit(left, sink)
        for right, right_sink in reversed(rights):
            self.visit(right, right_sink)


def _attribute(receiver: Chain, name: str) -> Chain:
    if not name:
        return UNKNOWN_CHAIN
    if len(receiver.steps) >= _LONGEST_CHAIN:
        receiver = UNKNOWN_CHAIN
    return Chain(receiver.root, receiver.name, (*receiver.steps, name))


def _without_items(chain: Chain) -> Chain:
    while chain.last is Op.ITEM:
        chain = chain.receiver
    return chain
