"""Finds the members of a set that code writes out together: in a list, a table, a `switch` or a ladder of tests."""

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from ethogram_handbook.languages.old.syntax.nodes import field, first_part, last_row, row
from ethogram_handbook.languages.old.syntax.walker import Walker
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import Enumeration, EnumerationKind, Member
from ethogram_handbook.model.flows import LONGEST_LITERAL, Assigned, Entry, Sink

_QUALIFIED = frozenset({"scoped_identifier", "scoped_type_identifier"})
_AROUND_A_MEMBER = frozenset(
    {"literal_type", "literal_element", "computed_property_name", "pointer_type", "as_expression", "unary_expression"}
)
_HEADS = {  # the field that says which member such a node is
    "call_expression": "function",
    "new_expression": "constructor",
    "composite_literal": "type",
    "generic_type": "name",
    "tuple_struct_pattern": "type",
    "struct_pattern": "type",
}


class _Comparison(NamedTuple):
    subject: str
    members: list[Member]


class _Rung(NamedTuple):
    owner: int
    node: Node
    members: list[Member]


class _Ladder(NamedTuple):
    block: int
    subject: str


class Enumerations(Walker):
    def __init__(self, source: bytes, last_line: int) -> None:
        super().__init__(source, last_line)
        self._ladders: dict[_Ladder, list[_Rung]] = {}
        self._named_by: dict[int, Sink] = {}  # by the enumeration's index. The sink may not know its target yet

    def member_of(self, node: Node | None) -> Member | None:
        """A string, or a name that is no local variable, or something that is made from such a name."""
        if node is None:
            return None
        kind = node.type
        if kind in self.nodes.strings:
            text = self.content(node)
            return Member(text, row(node)) if 0 < len(text) <= LONGEST_LITERAL and text.isprintable() else None
        if kind in _AROUND_A_MEMBER:
            return self.member_of(first_part(node))
        if kind in _HEADS:
            head = self.member_of(field(node, _HEADS[kind]))
            return head if head and head.name[:1].isupper() else None
        if kind in self.nodes.names:
            name = self.text(node)
            return Member(name, row(node), is_text=False) if name and not self.is_plain(self.meaning(name)) else None
        name = self.text(field(node, "name")) if kind in _QUALIFIED else self.method_name(node)
        is_constant = name[:1].isupper() and not self._starts_at_variable(node)
        return Member(name, row(node), is_text=False) if is_constant else None

    def _starts_at_variable(self, node: Node | None) -> bool:
        while node and (fields := self.nodes.members.get(node.type)):
            node = field(node, fields.receiver)
        return node is not None and node.type in self.nodes.names and self.is_plain(self.meaning(self.text(node)))

    def members_of(self, nodes: Iterable[Node | None]) -> list[Member]:
        return [member for node in nodes if (member := self.member_of(node))]

    def enumeration(
        self, kind: EnumerationKind, node: Node, members: list[Member], name: str = "", *, has_default: bool = False
    ) -> bool:
        """Returns whether there were members enough."""
        if len({member.name for member in members}) < 2:
            return False
        found = Enumeration(kind, self.owner, row(node), last_row(node), tuple(members), name, has_default)
        self.facts.enumerations.append(found)
        return True

    def collection(self, kind: EnumerationKind, node: Node, members: list[Member], sink: Sink) -> None:
        """An enumeration that is a value, and is named by where it goes."""
        if self.enumeration(kind, node, members):
            self._named_by[len(self.facts.enumerations) - 1] = sink

    def listed(self, node: Node, items: list[Node], sink: Sink) -> None:
        if len(items) > 1 and 2 * len(members := self.members_of(items)) > len(items):
            self.collection("list", node, members, sink)

    def rung(self, statement: Node, rung: Node, condition: Node) -> None:
        """The `if`s and `else if`s of one block enumerate a set when they compare one thing with its members."""
        compared = self._comparison(condition)
        if compared is None:
            return
        block = statement.parent
        if block and block.type == "expression_statement":
            block = block.parent
        ladder = _Ladder(block.id if block else 0, compared.subject)
        self._ladders.setdefault(ladder, []).append(_Rung(self.owner, rung, compared.members))

    def _comparison(self, test: Node | None) -> _Comparison | None:
        members: list[Member] = []
        subject = ""
        pending = [test]
        while pending:
            node = pending.pop()
            if node is None or node.type != "binary_expression":
                continue
            operator, left, right = self.text(field(node, "operator")), field(node, "left"), field(node, "right")
            if operator in ("||", "&&"):
                pending += [right, left]
            elif operator in ("==", "===", "instanceof") and (member := self.member_of(right)):
                subject = subject or self.quote(left)
                if subject == self.quote(left):
                    members.append(member)
        return _Comparison(subject, members) if members else None

    def finish(self) -> None:
        super().finish()
        found = self.facts.enumerations
        for index, sink in self._named_by.items():
            old = found[index]
            found[index] = Enumeration(old.kind, old.owner, old.start, old.end, old.members, _name_of(sink))
        for ladder, rungs in self._ladders.items():
            members = tuple(member for rung in rungs for member in rung.members)
            if len({member.name for member in members}) > 1:
                first, last = rungs[0], rungs[-1]
                start, end, has_default = row(first.node), last_row(last.node), bool(field(last.node, "alternative"))
                found.append(Enumeration("cases", first.owner, start, end, members, ladder.subject, has_default))


def _name_of(sink: Sink) -> str:
    match sink:
        case Assigned(target=Chain() as target):
            return target.last_name
        case Entry():
            return sink.key
    return ""
