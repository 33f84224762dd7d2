"""JavaScript's assignments, and the patterns that take a value apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ethogram_handbook.languages.old.script.calls import Calls
from ethogram_handbook.languages.old.script.expressions import is_environment, only
from ethogram_handbook.languages.old.syntax.nodes import field, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.languages.old.syntax.walker import text_chain
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.flows import CONSUMED, Assigned, Sink, computed
from ethogram_handbook.model.scopes import STATE
from ethogram_handbook.model.uses import UseKind

PATTERNS = ("object_pattern", "array_pattern")
_VARIABLES = ("identifier", "shorthand_property_identifier_pattern")


class Bound(NamedTuple):
    """A name that a pattern introduces. Its sink is settled when the name is declared."""

    name: str
    values: list[Chain]
    sink: Assigned


class Target(NamedTuple):
    chain: Chain
    sink: Sink


class Assignments(Calls):
    def assignment(self, node: Node) -> Chain:
        target = self._target(field(node, "left"))
        values = self.values(field(node, "right"), target.sink)
        self._bind_target(target.chain, values)
        return only(values)

    def on_augmented_assignment_expression(self, node: Node, sink: Sink) -> None:
        self.visit(field(node, "left"))
        target = self._target(field(node, "left"))
        if self.text(field(node, "operator")) in ("??=", "||="):
            self._bind_target(target.chain, self.values(field(node, "right"), target.sink))
        else:
            self.values(field(node, "right"), computed(target.sink))
            self._bind_target(target.chain, [])

    def on_update_expression(self, node: Node, sink: Sink) -> Chain:
        self.children(node, computed(sink))
        self._bind_target(self._target(field(node, "argument")).chain, [])
        return OPAQUE_CHAIN

    def on_unary_expression(self, node: Node, sink: Sink) -> Chain:
        if self.source.startswith(b"delete", node.start_byte):
            self._bind_target(self._target(field(node, "argument")).chain, [])
        elif not self.folds(node, sink):
            self.children(node, computed(sink))
        return OPAQUE_CHAIN

    def _target(self, node: Node | None) -> Target:
        """Record a write."""
        if node is None:
            return Target(UNKNOWN_CHAIN, CONSUMED)
        line = last_row(node)
        if node.type == "subscript_expression":
            holder, index = self.visit(field(node, "object")), self.visit(field(node, "index"))
            if is_environment(holder):
                return Target(UNKNOWN_CHAIN, self.keyed(UseKind.WRITE, "env", line, index, holder) or CONSUMED)
            key = self.keyed(UseKind.WRITE, "key", line, index, holder)
            item = self.assigned(row(node), holder.then(Op.ITEM))
            return Target(UNKNOWN_CHAIN, key or item)
        if node.type == "shorthand_property_identifier_pattern":
            chain = self.meaning(self.text(node))
        elif node.type.endswith("pattern"):
            for inner in parts_of(node):
                part = self._target(field(inner, "value") or field(inner, "left") or inner)
                self._bind_target(part.chain, [UNKNOWN_CHAIN])
            return Target(UNKNOWN_CHAIN, CONSUMED)
        elif node.type == "member_expression" and (name := self.method_name(node)):
            chain = self.path(field(node, "object")).then(name)
        else:
            chain = self.path(node)
        if variable := self.variable_in(chain):
            return Target(UNKNOWN_CHAIN, self.keyed(UseKind.WRITE, "env", line, variable) or CONSUMED)
        return Target(chain, self.assigned(line, chain))

    def _bind_target(self, target: Chain, values: list[Chain]) -> None:
        if self.is_plain(target):
            self.rebind(target, values)
        elif target.is_bare_name and target.name in self.facts.scope(self.module).names:
            self.bind(self.module, target.name, values)
        elif self.klass and target.steps and target.last_name and target.receiver == self.locals.get("this"):
            self.bind(self.klass, target.last_name, values, STATE)

    def pattern(self, node: Node | None, values: list[Chain], sink: Assigned) -> Iterator[Bound]:
        """The names that a pattern introduces. `sink` is the undecided one that the whole value goes to."""
        if node is None:
            return
        kind = node.type
        if kind in _VARIABLES:
            if name := self.text(node):
                yield Bound(name, values, sink)
        elif kind.endswith("assignment_pattern"):
            self.visit(field(node, "right"), sink)
            yield from self.pattern(field(node, "left"), values, sink)
        elif kind in PATTERNS:
            whole = self.made_up()
            settle(sink, self.place(whole))
            yield from self.parts(node, values, whole)
        else:
            for inner in parts_of(node):
                yield from self.pattern(inner, [UNKNOWN_CHAIN], sink)

    def parts(self, node: Node, values: Sequence[Chain], whole: Chain) -> Iterator[Bound]:
        """The names in a pattern that takes a local apart. Taking a field reads it."""
        for at, inner in enumerate(parts_of(node)):
            key = field(inner, "key") or field(inner, "left") or inner
            taken, sink = [UNKNOWN_CHAIN], undecided()
            if inner.type == "rest_pattern":
                self.flow(row(inner), whole, sink)
            elif node.type == "array_pattern" and at < 2:
                taken = [value.then(Op.SECOND if at else Op.FIRST) for value in values]
                self.flow(row(inner), whole.then(str(at)), sink)
            elif node.type == "object_pattern" and "property_identifier" in key.type:
                name = self.text(key)
                taken = [value.then(name) for value in values if value != NOTHING_CHAIN]
                for value in taken:
                    self._take(row(key), value, whole.then(name), sink)
            yield from self.pattern(field(inner, "value") or inner, taken, sink)

    def _take(self, line: int, value: Chain, source: Chain, sink: Sink) -> None:
        if is_environment(value.receiver):
            self.carry(line, self.keyed(UseKind.READ, "env", line, text_chain(value.last_name)), sink)
        elif value.root is Root.IMPORT:
            self.use(UseKind.IMPORT, line, value)
        else:
            self.flow(line, source, sink, self.use(UseKind.READ, line, value))
