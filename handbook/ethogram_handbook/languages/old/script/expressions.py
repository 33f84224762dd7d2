"""What JavaScript and TypeScript expressions read, and where their values go."""

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from ethogram_handbook.languages.old.script.conventions import ENVIRONMENTS, KEYED_METHODS
from ethogram_handbook.languages.old.script.types import Types
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.walker import holding, item_of, text_chain
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.flows import CONSUMED, NO_USE, RETURNED, TESTED, Assigned, Entry, Sink, computed
from ethogram_handbook.model.uses import UseKind

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_MOST_ALTERNATIVES = 6
_DEEPEST_FIELD = 6
_THIS = named("this")


class Alias(NamedTuple):
    """An entry of an object whose value is the name of something that is defined elsewhere."""

    key: str
    value: Chain


def is_environment(chain: Chain) -> bool:
    return chain.name in ENVIRONMENTS and chain.steps == ("env",)


def only(values: list[Chain]) -> Chain:
    """The value, if there is no other."""
    return values[0] if len(values) == 1 else UNKNOWN_CHAIN


class Expressions(Types):
    def path(self, node: Node | None, sink: Sink = CONSUMED) -> Chain:
        path = super().path(node, sink)
        if node and path.name in ENVIRONMENTS and (variable := self.variable_in(path)):
            self.carry(last_row(node), self.keyed(UseKind.READ, "env", last_row(node), variable), sink)
            return OPAQUE_CHAIN
        return UNKNOWN_CHAIN if path == _THIS else path

    def variable_in(self, path: Chain) -> Chain | None:
        """The name in `process.env.NAME`."""
        name = path.last_name
        return text_chain(name) if name and name not in KEYED_METHODS and is_environment(path.receiver) else None

    def on_meta_property(self, node: Node, sink: Sink) -> Chain:
        return named(self.text(node))

    def on_super(self, node: Node, sink: Sink) -> Chain:
        return Chain(Root.SUPER, self.klass) if self.klass else UNKNOWN_CHAIN

    def on_template_string(self, node: Node, sink: Sink) -> Chain:
        holes = [part for part in node.named_children if part.type == "template_substitution"]
        if not holes:
            return self.string(node, sink)
        for hole in holes:
            self.children(hole, computed(sink))
        return self.naming_text(node, self.content(node))

    def values(self, node: Node | None, sink: Sink = CONSUMED, expected: Sequence[Chain] = ()) -> list[Chain]:
        """Every chain that a value may be. `expected` holds the types that an object here fills the fields of."""
        if node is None:
            return []
        kind = node.type
        if kind == "object":
            entries = parts_of(node)
            self.keys(node, entries, sink)
            return [self.object_of([self.entry(entry, sink, expected) for entry in entries], sink)]
        if kind == "array":
            return self._array(node, sink, expected)
        if kind == "parenthesized_expression" and len(inner := parts_of(node)) == 1:
            return self.values(inner[0], sink, expected)
        if kind == "ternary_expression":
            self.visit(field(node, "condition"), TESTED)
            sides = ("consequence", "alternative")
        elif kind == "binary_expression" and self.text(field(node, "operator")) in ("??", "||"):
            sides = ("left", "right")
        else:
            return [self.visit(node, sink)]
        return [value for side in sides for value in self.values(field(node, side), sink, expected)]

    def on_object(self, node: Node, sink: Sink) -> None:
        self.values(node, sink)

    on_array = on_ternary_expression = on_object

    def _array(self, node: Node, sink: Sink, expected: Sequence[Chain]) -> list[Chain]:
        items, each, item_sink = parts_of(node), [type_.then(Op.EACH) for type_ in expected], item_of(sink)
        self.listed(node, items, sink)
        found: dict[Chain, None] = {}
        for item in items:
            for value in self.values(item, sink if item.type == "spread_element" else item_sink, each):
                found[OPAQUE_CHAIN if value.root is Root.STRING else value] = None
        return holding(found if 0 < len(found) <= _MOST_ALTERNATIVES else [UNKNOWN_CHAIN], Op.LIST_OF)

    def keys(self, node: Node, entries: list[Node], sink: Sink) -> None:
        """The keys of an object that is kept or returned may be a table of a set. Those of an argument seldom are."""
        is_table = type(sink) is Assigned or sink is RETURNED or not self.in_function
        if len(entries) < 2 or not is_table:
            return
        members = []
        for entry in entries:
            key = field(entry, "key") or field(entry, "name") or entry
            if key.type.endswith("property_identifier"):
                members.append(Member(self.text(key), row(key)))
            elif member := self.member_of(key):
                members.append(member)
        self.collection("keys", node, members, sink)

    def object_of(self, aliases: list[Alias | None], sink: Sink) -> Chain:
        """Calls go through an object that is kept or returned, when it holds functions by name: `{ start, stop }`."""
        if not any(aliases) or not (type(sink) is Assigned or sink is RETURNED):
            return UNKNOWN_CHAIN
        scope = self.nameless_scope()
        for alias in filter(None, aliases):
            self.bind(scope, alias.key, [alias.value])
        return Chain(Root.CLASS, scope, (Op.INSTANCE,))

    def entry(self, node: Node, sink: Sink, expected: Sequence[Chain]) -> Alias | None:
        """One entry of an object, which writes that field of the types that the object is expected to have."""
        key = field(node, "key") if node.type == "pair" else node
        if key and key.type.endswith("property_identifier") and (name := self.text(key)):
            holders = [type_ for type_ in expected[:2] if _may_have_fields(type_)]
            writes = [self.use(UseKind.WRITE, row(key), holder.then(Op.EXPECTED, name)) for holder in holders]
            entry = Entry(name, sink, next(iter(writes), NO_USE))
            value = only(self.values(field(node, "value") or node, entry, [holder.then(name) for holder in holders]))
        elif key and key.type == "string":
            name = self.content(key)
            self.visit(key)
            written = self.keyed(UseKind.WRITE, "key", row(key), text_chain(name))
            value = self.visit(field(node, "value"), Entry(name, sink, written.use if written else NO_USE))
        elif node.type == "pair":
            name = self.text(key)
            self.visit(key)
            value = self.visit(field(node, "value"), item_of(sink))
        else:
            self.visit(node, sink)
            return None
        may_be_function = value.is_bare_name and not self.is_plain(value) and not value.name.isupper()
        return Alias(name, value) if may_be_function else None

    def on_spread_element(self, node: Node, sink: Sink) -> Chain:
        return self.wrapper(node, sink).then(Op.EACH)

    def on_as_expression(self, node: Node, sink: Sink) -> Chain:
        value, type_, *_ = [*parts_of(node), None, None]
        types = self.types(type_)
        found = self.values(value, sink, types)
        return only(types if types and node.type == "as_expression" else found)

    on_satisfies_expression = on_as_expression

    def on_subscript_expression(self, node: Node, sink: Sink) -> Chain:
        line, index = last_row(node), field(node, "index")
        is_by_text = index is not None and index.type == "string"
        holder = self.visit(field(node, "object"), CONSUMED if is_by_text else computed(sink))
        if is_environment(holder):
            self.carry(line, self.keyed(UseKind.READ, "env", line, self.visit(index), holder), sink)
            return OPAQUE_CHAIN
        self.carry(line, self.keyed(UseKind.READ, "key", line, self.visit(index), holder), sink)
        return holder.then(Op.ITEM)

    def on_yield_expression(self, node: Node, sink: Sink) -> None:
        self.visit(first_part(node), item_of(self.returns))


def _may_have_fields(type_: Chain) -> bool:
    return len(type_.steps) <= _DEEPEST_FIELD and (bool(type_.steps) or type_.root is Root.SELF)
