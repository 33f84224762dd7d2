"""A file's syntax tree, without what a formatter may change.

Unit files store hashes that are made from it, so what these functions give must stay the same on every platform,
Python version and release. That is why they use tree-sitter: `ast` differs between versions.
"""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

from ethogram_handbook.model.facts import FileFacts, Symbol

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

_CONTAINERS = frozenset({"module", "block", "program", "class_body", "source_file", "declaration_list"})
TUPLES = frozenset({"tuple", "tuple_pattern", "expression_list", "pattern_list"})
# Formatters add and remove the parentheses of these, so what they group is marked by the tree's shape instead.
_LOOSE_PARENTHESES = TUPLES | {"parenthesized_expression", "import_from_statement", "with_clause", "formal_parameters"}
_STRING = re.compile(r"""(\w*)("{3}|'{3}|"|')(.*)\2""", re.DOTALL)
# Formatters add and remove the braces around one expression or statement in these, and the operator that leads those.
_LOOSE_BRACES = frozenset({"match_arm", "closure_expression", "if_statement", "else_clause", "while_statement"})
_LOOSE_LEADS = frozenset({"union_type", "intersection_type", "or_pattern"})

Children = Callable[["Node"], list["Node"]]


class _HasGrammar(Protocol):
    @property
    def tokens(self) -> "Language | None": ...


class Source(Protocol):
    """One version of a file."""

    path: str
    text: str
    lines: list[str]
    facts: FileFacts

    @property
    def language(self) -> _HasGrammar: ...

    def __hash__(self) -> int: ...

    def symbol(self, name: str) -> Symbol | None: ...


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def short_words(text: str) -> list[str]:
    """Cut short, so that `retries` meets `retrying` and `step` meets `max_steps`."""
    return [word.lower()[:4] for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", text)]


@lru_cache(maxsize=32)
def tree_of(file: Source) -> "Tree | None":
    from tree_sitter import Parser

    grammar = file.language.tokens
    return Parser(grammar).parse(file.text.encode()) if grammar else None


def symbols_named(file: Source, name: str) -> list[Symbol]:
    """Usually one. A property's getter and setter share a name, as overloads do."""
    first = file.symbol(name)
    alike = (file.facts.symbols[index] for index in file.facts.by_short_name[first.short]) if first else ()
    return [symbol for symbol in alike if symbol.name == name]


def lines_of(node: "Node") -> tuple[int, int]:
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, last + 1 if column or last == first else last


def statements_within(root: "Node", start: int, end: int) -> Iterator["Node"]:
    """The statements on these lines."""
    pending = [root]
    while pending:
        node = pending.pop()
        first, last = lines_of(node)
        if start <= first <= end < last and lines_of(last_code(node))[1] <= end:
            last = end  # a comment after a function's last statement is not part of it
        if start <= first and last <= end and node.type not in _CONTAINERS:
            yield node
        elif first <= end and start <= last:
            children = node.children
            lowest = bisect_left(children, start, key=lambda child: lines_of(child)[1])
            highest = bisect_right(children, end, key=lambda child: lines_of(child)[0])
            pending += reversed(children[lowest:highest])


def last_code(node: "Node") -> "Node":
    while children := [child for child in node.children if "comment" not in child.type]:
        node = children[-1]
    return node


def kept_children(node: "Node") -> list["Node"]:
    dropped = ("(", ")", ";") if node.type in _LOOSE_PARENTHESES else (";", "line_continuation")
    children = [child for child in node.children if child.type not in dropped and "comment" not in child.type]
    if node.type == "class_definition":
        children = [child for child in children if child.type != "argument_list" or child.named_child_count]
    closers = [child.type in (")", "]", "}", ">") for child in children[1:]] + [True]
    return [child for child, is_last in zip(children, closers, strict=False) if not (child.type == "," and is_last)]


def settled_children(node: "Node") -> list["Node"]:
    """Also without what `kept_children` has to keep, because the hashes of formats 1 and 2 include it."""
    children = kept_children(node)
    if node.type in _LOOSE_LEADS:
        return children[1:] if children and children[0].type in ("|", "&") else children
    return list(map(_unbraced, children)) if node.type in _LOOSE_BRACES else children


def _unbraced(node: "Node") -> "Node":
    is_block = node.type == "statement_block" or (node.type == "block" and node.parent and node.parent.type[:2] != "if")
    inside = kept_children(node) if is_block else []
    return inside[1] if len(inside) == 3 and inside[0].type == "{" else node


def string_text(node: "Node") -> str:
    """The same for either kind of quote, for pieces or one literal, and for a docstring at any indentation."""
    pieces = [child for child in node.children if child.type == "string"] or [node]
    found = [_STRING.fullmatch(text_of(piece)) for piece in pieces]
    prefix = "".join(sorted({letter for piece in found if piece for letter in piece[1].lower()} - {"u"}))
    text = re.sub(r"""\\?["']""", "'", "".join(piece[3] for piece in found if piece))
    is_docstring = node.parent is not None and node.parent.type == "expression_statement"
    return f'{prefix}"{" ".join(text.split()) if is_docstring else text}'


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def leaf_text(node: "Node") -> str | None:
    """The one token that a node is, which may be empty. None if the node has parts."""
    if node.type in ("string", "concatenated_string"):
        return string_text(node)
    if node.child_count and not node.type.endswith("string_literal"):
        return None
    if node.type in ("integer", "float", "number"):
        return text_of(node).lower()
    return " ".join(text_of(node).split()) if node.type == "jsx_text" else text_of(node)
