"""Turns the captures of an outline's patterns into symbols, uses and literals."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from msgspec.structs import replace
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from ethogram_handbook.languages.outlines.literals import constant_in
from ethogram_handbook.languages.outlines.resolver import OUTLINED
from ethogram_handbook.languages.syntax.comments import first_sentence
from ethogram_handbook.languages.syntax.nodes import last_row, row, source_of
from ethogram_handbook.model.chains import Chain, Root, named
from ethogram_handbook.model.facts import Declaration, FileFacts, Parameter, Symbol, SymbolKind
from ethogram_handbook.model.scopes import PLAIN, STATE, Slot, Source
from ethogram_handbook.model.trees import Assignment, Evaluation, Name, Statement
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.source.text import line_count

_DEFINITIONS: Final[tuple[SymbolKind, ...]] = ("class", "function", "variable")
_USES: Final = {"call": UseKind.CALL, "write": UseKind.WRITE, "read": UseKind.READ}
_ACCESSORS: Final = (b".", b"->", b"::")
_RECEIVER = re.compile(rb"(?:(?<!\w)(\w+)[?!&]*)?(?:\.|->|::)$")
_LONGEST_RECEIVER: Final = 60
_OWN: Final = ("this", "self", "static", "Self")
_TYPE_ARGUMENTS = re.compile(r"<.*>|\s+", re.DOTALL)


class _Definition(NamedTuple):
    kind: SymbolKind
    node: Node
    name: Node
    value: Node | None


@dataclass
class _Extent:
    """A symbol's bytes, and the names that are local to it."""

    index: int
    end: int
    outer: "_Extent | None" = None
    local_names: set[str] = field(default_factory=set)

    def binds(self, name: str) -> bool:
        return name in self.local_names or (self.outer is not None and self.outer.binds(name))


class Reader:
    def __init__(self, grammar: Language, patterns: str) -> None:
        self._grammar, self._query = grammar, Query(grammar, patterns)

    def read(self, text: str) -> FileFacts:
        source = text.encode()
        root = Parser(self._grammar).parse(source).root_node
        definitions: dict[int, _Definition] = {}
        captured: dict[str, set[Node]] = {}
        for _, match in QueryCursor(self._query).matches(root):
            for kind in (kind for kind in _DEFINITIONS if kind in match):
                found = _Definition(kind, match[kind][0], match["name"][0], match.get("value", [None])[0])
                known = definitions.setdefault(found.name.start_byte, found)
                definitions[found.name.start_byte] = min(known, found, key=_size_of_value)
            for capture, nodes in match.items():
                captured.setdefault(capture, set()).update(nodes)
        outline = _Outline(source, line_count(text))
        for definition in sorted(definitions.values(), key=lambda one: (one.node.start_byte, one.name.start_byte)):
            outline.define(definition)
        outline.add({capture: sorted(nodes, key=lambda node: node.start_byte) for capture, nodes in captured.items()})
        if root.has_error:
            outline.facts.problem = f"syntax that the grammar lacks at line {_first_error(root)}; the rest is indexed"
        return outline.facts


class _Outline:
    def __init__(self, source: bytes, lines: int) -> None:
        self.facts = FileFacts([Symbol("", "module", 1, lines)])
        self.facts.scope("")
        self._source = source
        self._starts, self._extents = [0], [_Extent(0, len(source) + 1)]
        self._constants: set[str] = set()  # the variables that this file gives a literal
        self._spent: set[int] = set()
        """Where the names and values start that have had their part."""

    def define(self, definition: _Definition) -> None:
        """They must come in the order of the source."""
        kind, node, name, value = definition
        short = _TYPE_ARGUMENTS.sub("", source_of(name)).replace("::", ".").strip(".`@")
        self._spent.update(part.start_byte for part in (name, *name.named_children))
        around = self._around(node)
        if self.facts.symbols[around.index].kind == "variable" and around.outer:
            if kind == "variable" and node.start_byte != self._starts[-1]:
                around.local_names.add(short)
                return
            around = around.outer if kind == "variable" else around  # one statement may define several
        parent = self.facts.symbols[around.index]
        if kind == "variable" and parent.kind == "function":
            around.local_names.add(short)
            return
        start, doc = _heading(node)
        symbol = Symbol(f"{parent.name}.{short}".lstrip("."), kind, max(start, parent.start), last_row(node), doc)
        self._starts.append(node.start_byte)
        self._extents.append(_Extent(len(self.facts.symbols), node.end_byte, around))
        self.facts.symbols.append(symbol)
        self.facts.declarations.append(Declaration(OUTLINED, symbol.short, f"{kind} {symbol.name}"))
        self.facts.scope(symbol.parent).bind(symbol.short, marks=STATE if kind == "variable" else PLAIN)
        if kind == "class":
            self.facts.scope(symbol.name).bind(Slot.BASES)
        elif kind == "variable":
            self._set(symbol, name, value)

    def add(self, captured: dict[str, list[Node]]) -> None:
        for node in captured.get("parameter", ()):
            self._parameter(node)
        self._spent.update(node.start_byte for node in captured.get("ignore", ()))
        for node in captured.get("base", ()):
            self.facts.scope(self._symbol_at(node).name).bind(Slot.BASES, [Source("", named(source_of(node)))])
        for node in captured.get("env", ()):
            if (name := source_of(node).strip("\"'")).isidentifier() and not self._is_set_here(node):
                self._use(UseKind.READ, node, Named("env", name))
        for node in captured.get("setter", ()):
            self._name(UseKind.CALL, node, "=")
        for capture, kind in _USES.items():
            for node in captured.get(capture, ()):
                self._name(kind, node)
        for node in captured.get("literal", ()):
            if node.start_byte not in self._spent and (literal := constant_in(source_of(node), row(node))):
                around = self._around(node)
                self._code(around).append(Evaluation(literal, row(node), last_row(node), around.index))
        for code in self.facts.code.values():
            code.sort(key=lambda statement: getattr(statement, "start", 0))

    def _set(self, variable: Symbol, name: Node, value: Node | None) -> None:
        extent, line = self._extents[-1], row(name)
        target = Name(variable.short, line, variable.parent, len(self.facts.uses))
        self.facts.uses.append(Use(UseKind.DEFINE, line, extent.index, variable.parent, named(variable.short)))
        if value and (literal := constant_in(source_of(value).strip(), row(value))):
            self._code(extent).append(Assignment(target, literal, line, last_row(value), extent.index))
            self._constants.add(variable.short)
            self._spent.update(range(value.start_byte, value.end_byte))

    def _code(self, extent: _Extent) -> list[Statement]:
        """A variable's statements stand in the code around it."""
        while extent.outer and self.facts.symbols[extent.index].kind == "variable":
            extent = extent.outer
        return self.facts.code.setdefault(extent.index, [])

    def _parameter(self, node: Node) -> None:
        around = self._around(node)
        symbol = self.facts.symbols[around.index]
        around.local_names.add(source_of(node))
        if symbol.kind == "function" and "block" not in (node.parent or node).type:
            parameters = (*symbol.parameters, Parameter(source_of(node)))
            self.facts.symbols[around.index] = replace(symbol, parameters=parameters)

    def _name(self, kind: UseKind, node: Node, ending: str = "") -> None:
        start, name = node.start_byte, source_of(node).strip("`@:'") + ending  # as a keyword or a symbol is written
        if start in self._spent:
            return
        self._spent.add(start)
        is_member = self._source.endswith(_ACCESSORS, 0, start)
        found = _RECEIVER.search(self._source, max(0, start - _LONGEST_RECEIVER), start) if is_member else None
        if found is None:
            if not self._around(node).binds(name):
                self._use(kind, node, named(name))
                self._evaluate(kind, node, name, is_member=False)
            return
        receiver = (found[1] or b"").decode()
        root = Root.SELF if receiver in _OWN else Root.NAME if receiver else Root.UNKNOWN
        self._use(kind, node, Chain(root, receiver if root is Root.NAME else "", (name,)))
        self._evaluate(kind, node, name, is_member=True)

    def _evaluate(self, kind: UseKind, node: Node, name: str, *, is_member: bool) -> None:
        """A name that may be a constant's is a statement, as a literal is, so that its value counts on this line."""
        if kind is UseKind.READ and (name in self._constants or name.isupper() or (is_member and name[:1].isupper())):
            around, line = self._around(node), row(node)
            read = Name(name, line, self.facts.symbols[around.index].name, len(self.facts.uses) - 1)
            self._code(around).append(Evaluation(read, line, line, around.index))

    def _is_set_here(self, node: Node) -> bool:
        """A script's own variables are spelled like those of the environment, which may give them their value."""
        name = source_of(node)
        return self._around(node).binds(name) or (
            name in self.facts.scope("").names and name != self._symbol_at(node).name
        )

    def _use(self, kind: UseKind, node: Node, subject: Chain | Named) -> None:
        owner = self._around(node).index
        self.facts.uses.append(Use(kind, row(node), owner, self.facts.symbols[owner].name, subject))

    def _around(self, node: Node) -> _Extent:
        extent = self._extents[bisect_right(self._starts, node.start_byte) - 1]
        while extent.outer and extent.end < node.end_byte:
            extent = extent.outer
        return extent

    def _symbol_at(self, node: Node) -> Symbol:
        return self.facts.symbols[self._around(node).index]


def _size_of_value(definition: _Definition) -> float:
    """Of two patterns that match one definition, the one that looks further into its value counts."""
    return definition.value.end_byte - definition.value.start_byte if definition.value else float("inf")


def _heading(node: Node) -> tuple[int, str]:
    """The first line of the comments directly above a definition, and their first sentence."""
    start, comments = row(node), list[bytes]()
    above = node.prev_sibling or (node.parent and node.parent.prev_sibling)
    while above and "comment" in above.type and last_row(above) == start - 1:
        before = above.prev_sibling
        if (before and last_row(before) == row(above)) or (above.text or b"").startswith(b"#!"):
            break
        comments.insert(0, (above.text or b"").lstrip(b"#"))
        start, above = row(above), before
    return start, first_sentence(b"\n".join(comments)) if comments else ""


def _first_error(node: Node) -> int:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return row(node)
