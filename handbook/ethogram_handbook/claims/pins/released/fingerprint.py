"""A hash of a symbol's whole code that formatting does not change. Formats 1 and 2 store it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.syntax import (
    TUPLES,
    digest,
    kept_children,
    last_code,
    leaf_text,
    lines_of,
    statements_within,
    symbols_named,
    tree_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_GROUPS = TUPLES | {
    *("block", "binary_operator", "boolean_operator", "not_operator", "unary_operator", "comparison_operator"),
    *("conditional_expression", "lambda", "await", "binary_expression", "unary_expression", "ternary_expression"),
}


class Word(NamedTuple):
    text: str
    first_line: int
    last_line: int


@dataclass(frozen=True)
class Fingerprint:
    hash: str
    words: list[Word]

    def lines(self, part: tuple[int, int]) -> tuple[int, int] | None:
        first, last = part
        words = self.words[first : last + 1]
        return (min(word.first_line for word in words), max(word.last_line for word in words)) if words else None


@lru_cache(maxsize=1024)
def fingerprint(file: File, name: str) -> Fingerprint:
    """Of every symbol with this name, so that a property's setter counts with its getter."""
    tree, words = tree_of(file), []
    for symbol in symbols_named(file, name):
        if tree is None:
            numbered = enumerate(file.lines[symbol.start - 1 : symbol.end], symbol.start)
            words += [Word(word, number, number) for number, line in numbered for word in line.split()]
        else:
            for node in statements_within(tree.root_node, symbol.start, symbol.end):
                words += _words(node)
    return Fingerprint(digest(word.text for word in words), words)


def _words(root: "Node") -> Iterator[Word]:
    pending: list[Node | Word] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, Word):
            yield node
        elif (text := leaf_text(node)) is not None:
            if text:
                yield Word(text, *lines_of(node))
        else:
            children = kept_children(node)
            is_one_name = node.type == "tuple_pattern" and not any(child.type == "," for child in node.children)
            if node.type in _GROUPS and children and not is_one_name:
                first, last = lines_of(children[0])[0], lines_of(last_code(children[-1]))[1]
                pending += [Word("»", last, last), *reversed(children), Word("«", first, first)]
            else:
                pending += reversed(children)
