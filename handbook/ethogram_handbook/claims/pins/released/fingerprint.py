"""The words of a symbol's code, whose hash formats 1 and 2 store. Formatting does not change them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.syntax import (
    TUPLES,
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


@lru_cache(maxsize=1024)
def words_of(file: File, name: str) -> list[Word]:
    """Of every symbol with this name, so that a property's setter counts with its getter."""
    tree, words = tree_of(file), []
    for symbol in symbols_named(file, name):
        if tree is None:
            numbered = enumerate(file.lines[symbol.start - 1 : symbol.end], symbol.start)
            words += [Word(word, number, number) for number, line in numbered for word in line.split()]
        else:
            for node in statements_within(tree.root_node, symbol.start, symbol.end):
                words += _words(node)
    return words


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
