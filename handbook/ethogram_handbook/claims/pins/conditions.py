"""What decides whether a piece of code runs, and where a symbol's code leaves it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.languages.tokens import syntax
from ethogram_handbook.languages.tokens.stream import BLOCKS, Token, trimmed
from ethogram_handbook.languages.tokens.syntax import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_HANDLERS = frozenset({"except_clause", "catch_clause"})
_BRANCHES = _HANDLERS | {
    *("if_statement", "elif_clause", "else_clause", "while_statement", "for_statement", "for_in_statement"),
    *("do_statement", "with_statement", "match_statement", "case_clause", "switch_statement"),
    *("expression_switch_statement", "type_switch_statement", "if_expression", "while_expression"),
    *("for_expression", "match_expression"),
}
_CLAUSES = frozenset({"else_clause", "finally_clause", "default_case", "switch_default", "loop_expression"})
_CATCH_ALL = ("Exception", "BaseException")
_CASES = frozenset({"switch_case", "expression_case", "type_case", "communication_case", "match_arm"})
_CHOICES = frozenset({"conditional_expression", "ternary_expression", "boolean_operator"})
_DECIDING = _BRANCHES | _CASES | _CHOICES | _CLAUSES
_BODIES = BLOCKS | {"elif_clause", "else_clause", "switch_body", "match_block", "default_case"} | _CASES
# The fields that say what a value is given to.
_RECEIVERS = ("function", "constructor", "left", "key", "name")
_NEAREST = 24  # tokens of an exit's conditions that say what it is about
_EXITS = frozenset({"return", "raise", "throw", "break", "continue"})
_EXIT_CALLS = frozenset({"exit", "_exit", "Exit", "panic", "bail", "abort"})


class Conditions(NamedTuple):
    nodes: list[str]  # the type of each node around a token, from the inside out
    code: list[str]

    @property
    def texts(self) -> list[str]:
        return [*self.nodes, *self.code]


def conditions_at(file: Source, tokens: Sequence[Token], token: Token, topic: Topic) -> Conditions:
    """The branches, loops, handlers and calls that a token stands in, and the guards and handlers on the topic."""
    found = Conditions([], [])
    for parent, node in _around(file, tokens, token):
        if parent.type not in BLOCKS and parent.type != "parenthesized_expression":
            found.nodes.append(parent.type)
        for head in _heads(parent, node, topic):
            found.code.extend(_texts_in(tokens, head))
    return found


class Head(NamedTuple):
    """The part of a branch, a loop, a handler or a call that says when or for what the code inside it runs."""

    line: int
    first_byte: int
    last_byte: int
    hash: str
    is_beside: bool  # an earlier exit, or another handler: the code does not stand inside it


def heads_at(file: Source, tokens: Sequence[Token], token: Token, topic: Topic) -> Iterator[Head]:
    is_in_block = False
    for parent, node in _around(file, tokens, token):
        if parent.type in BLOCKS or parent.type == "try_statement":
            is_in_block = True
            for beside, group in groupby(_heads(parent, node, topic), key=lambda head: head.parent):
                parts = list(group)
                if parent.type not in BLOCKS or topic.is_about(" ".join(map(syntax.text_of, parts[1:]))):
                    yield _head(tokens, beside or parent, parts, is_beside=True)
        elif is_in_block and parent.type not in _DECIDING:
            continue  # what a closure is passed to, or its result assigned to, does not decide its statements
        elif (heads := list(_heads(parent, node, topic))) or (
            parent.type in _CLAUSES and node.start_byte > parent.start_byte
        ):
            yield _head(tokens, parent, heads, is_beside=False)


def _head(tokens: Sequence[Token], owner: "Node", parts: list["Node"], *, is_beside: bool) -> Head:
    first, texts = parts[0] if parts else owner, [text for part in parts for text in _texts_in(tokens, part)]
    last_byte = max((part.end_byte for part in parts), default=first.start_byte)
    hash_ = syntax.digest([owner.type, *texts])[:6]
    return Head(syntax.lines_of(first)[0], first.start_byte, last_byte, hash_, is_beside)


def _around(file: Source, tokens: Sequence[Token], token: Token) -> Iterator[tuple["Node", "Node"]]:
    """Each node of the symbol that a token stands in, from the inside out, with its child that holds the token."""
    tree = syntax.tree_of(file)
    node = tree.root_node.descendant_for_byte_range(token.byte, token.byte + 1) if tree else None
    while node and (parent := node.parent) and parent.parent and parent.start_byte >= tokens[0].byte:
        yield parent, node
        node = parent


def _texts_in(tokens: Sequence[Token], node: "Node") -> list[str]:
    start, end = (bisect_left(tokens, byte, key=lambda token: token.byte) for byte in (node.start_byte, node.end_byte))
    return [token.text for token in trimmed(tokens[start:end])]


def _heads(parent: "Node", child: "Node", topic: Topic) -> Iterator["Node"]:
    if parent.type in BLOCKS:
        for guard in _guards_before(parent, child):
            if topic.is_sweeping or any(topic.touches(syntax.text_of(head)) for head in _header(guard)[1:]):
                yield from _header(guard)
    elif parent.type in _BRANCHES:
        if child not in (header := _header(parent)):
            yield from header
        for earlier in parent.children:
            if earlier.type == "elif_clause" and earlier.start_byte < child.start_byte:
                yield from _header(earlier)
        if child == parent.child_by_field_name("alternative"):  # Go has no node for `else`
            yield from (word for word in parent.children if word.type == "else")
    elif parent.type == "try_statement":
        for handler in parent.children:
            if handler.type in _HANDLERS and (child.type in BLOCKS or handler.start_byte < child.start_byte):
                caught = [head for head in _header(handler) if head.is_named]
                if _catches_all(caught) or topic.touches(" ".join(map(syntax.text_of, caught))):
                    yield from _header(handler)
    elif parent.type in _CASES:
        fields = ("pattern",) if parent.type == "match_arm" else ("value", "type", "communication")
        yield from (head for name in fields for head in parent.children_by_field_name(name))
    elif parent.type in _CHOICES:
        yield from (other for other in syntax.kept_children(parent) if other != child)
    elif not parent.type.endswith(("_definition", "_declaration", "_item")):
        receivers = filter(None, map(parent.child_by_field_name, _RECEIVERS))
        yield from (receiver for receiver in receivers if receiver != child)


def _catches_all(caught: list["Node"]) -> bool:
    first = caught[0] if caught else None
    while first and first.children:
        first = first.children[0]
    return first is None or syntax.text_of(first) in _CATCH_ALL


def _header(branch: "Node") -> list["Node"]:
    bodies = [branch.child_by_field_name(name) for name in ("body", "consequence", "alternative")]
    children = syntax.kept_children(branch)
    return [child for child in children if child.type not in _BODIES and child not in bodies and child.type != "else"]


def _guards_before(block: "Node", statement: "Node") -> Iterator["Node"]:
    """The `if`s above a statement that end by leaving."""
    for earlier in block.named_children:
        if earlier.start_byte >= statement.start_byte:
            return
        branch = earlier.named_children[0] if earlier.type == "expression_statement" else earlier
        last = branch.child_by_field_name("consequence") if branch.type.startswith("if_") else None
        while last and last.type in BLOCKS:
            last = next((inner for inner in reversed(last.named_children) if "comment" not in inner.type), None)
        if last and syntax.text_of(last).split(maxsplit=1)[0].rstrip(";") in _EXITS:
            yield branch


class Exit(NamedTuple):
    line: int
    mark: str  # a short hash of the exit and its conditions
    code: str  # its own line and its conditions
    is_final: bool  # a `return` under no condition only gives the result


def exits_in(file: Source, tokens: Sequence[Token]) -> list[Exit]:
    if syntax.tree_of(file) is None:
        return []
    words, found, no_topic = [token for token in tokens if not token.is_bracket], [], Topic("")
    for token, following in zip(words, [*words[1:], None], strict=False):
        is_call = token.text in _EXIT_CALLS and following is not None and following.text in ("(", "!")
        if token.text in _EXITS or is_call:
            conditions = conditions_at(file, tokens, token, no_topic)
            code = " ".join([file.lines[token.first_line - 1], *conditions.code[:_NEAREST]])
            is_final = token.text == "return" and (_BRANCHES | _CASES).isdisjoint(conditions.nodes)
            mark = syntax.digest([token.text, *conditions.texts])[:4]
            found.append(Exit(token.first_line, mark, code, is_final))
    return found
