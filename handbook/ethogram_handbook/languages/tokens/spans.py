"""Cuts some lines into comments, strings and the code between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from ethogram_handbook.languages.tokens.syntax import Source, tree_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Run(NamedTuple):
    kind: Literal["code", "comment", "string"]
    text: str


def runs_on(file: Source, start: int, end: int) -> Iterator[Run]:
    """Together they are exactly these lines. A file with no grammar is all code."""
    data, starts = _encoded(file)
    done, last = starts[min(start, len(starts)) - 1], starts[min(end, len(starts) - 1)] - 1
    tree = tree_of(file)
    for node in _literal_nodes(tree.root_node, done, last) if tree else ():
        first, beyond = max(done, node.start_byte), min(last, node.end_byte)
        yield Run("code", data[done:first].decode())
        yield Run("comment" if "comment" in node.type else "string", data[first:beyond].decode())
        done = beyond
    yield Run("code", data[done:last].decode())


@lru_cache(maxsize=32)
def _encoded(file: Source) -> tuple[bytes, list[int]]:
    """With the offset at which each line starts."""
    data = file.text.encode()
    return data, list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))


def _literal_nodes(root: "Node", first: int, last: int) -> Iterator["Node"]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_named and node.type.endswith(("comment", "string", "string_literal")):
            yield node
        else:
            children = node.children
            lowest = bisect_right(children, first, key=lambda child: child.end_byte)
            pending += reversed(children[lowest : bisect_left(children, last, key=lambda child: child.start_byte)])
