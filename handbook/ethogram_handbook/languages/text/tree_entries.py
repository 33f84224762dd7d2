"""Reads JSON and TOML with tree-sitter, which gives lines, takes comments, and goes on after a fault."""

from collections.abc import Callable, Iterator
from functools import cache

import tree_sitter_json
import tree_sitter_toml
from tree_sitter import Language, Node, Parser

from ethogram_handbook.languages.syntax.nodes import source_of
from ethogram_handbook.languages.text.entries import DEEPEST, MOST_ENTRIES, ConfigEntry, unquoted_value

_LONGEST_TEXT = 500_000  # characters, which is more than `MOST_ENTRIES` settings take
_SCALARS = frozenset({"string", "number", "integer", "float", "boolean", "true", "false"})
_COLLECTIONS = frozenset({"document", "object", "array", "inline_table", "ERROR"})
_TABLES = frozenset({"table", "table_array_element"})


def json_entries(text: str) -> list[ConfigEntry]:
    return _Reader().read(text, tree_sitter_json.language)


def toml_entries(text: str) -> list[ConfigEntry]:
    return _Reader().read(text, tree_sitter_toml.language)


@cache
def _grammar(source: Callable[[], object]) -> Language:
    return Language(source())


class _Reader:
    def __init__(self) -> None:
        self._room = MOST_ENTRIES

    def read(self, text: str, source: Callable[[], object]) -> list[ConfigEntry]:
        root = Parser(_grammar(source)).parse(text[:_LONGEST_TEXT].encode()).root_node
        return list(self._entries(root.named_children, 0, is_top=True))

    def _entries(self, nodes: list[Node], depth: int, *, is_top: bool = False) -> Iterator[ConfigEntry]:
        if depth > DEEPEST:
            return
        for node in nodes:
            if self._room <= 0:
                return
            if node.type == "ERROR" or (is_top and node.type in _COLLECTIONS):
                yield from self._entries(node.named_children, depth + 1)
            elif entry := self._entry(node, depth):
                self._room -= 1
                yield entry

    def _entry(self, node: Node, depth: int) -> ConfigEntry | None:
        entry = ConfigEntry("", node.start_point.row + 1, node.end_point.row + 1)
        if node.type == "pair" or node.type in _TABLES:
            key, *inside = [child for child in node.named_children if child.type != "comment"] or [node]
            entry.key = source_of(key).replace('"', "").replace("'", "") or "?"
            if node.type in _TABLES or not inside:
                entry.end = entry.line
                entry.children = list(self._entries(inside, depth + 1))
                return entry
            node = inside[0]
        elif node.type not in _SCALARS and node.type not in _COLLECTIONS:
            return None
        if node.type in _SCALARS:
            entry.value = _unquoted(source_of(node)) if node.type == "string" else unquoted_value(source_of(node))
            entry.value_line = node.start_point.row + 1
        else:
            entry.children = list(self._entries(node.named_children, depth + 1))
        return entry


def _unquoted(written: str) -> str:
    """Escapes stay as they are written, so that a line of the value is a line of the file."""
    marks = 3 if written.startswith(('"""', "'''")) else 1
    return written[marks:-marks]
