"""A symbol's code as tokens, with its asides marked: the parts that most claims do not rest on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ethogram_handbook.languages.tokens import syntax
from ethogram_handbook.languages.tokens.secrets import secrets_by_line, stand_in
from ethogram_handbook.languages.tokens.syntax import Source

if TYPE_CHECKING:
    from tree_sitter import Node

# Brackets mark the tree's shape, so that `limit` is not found again inside `limit.doubled()`.
OPEN, CLOSE, OPEN_BLOCK, CLOSE_BLOCK = "«", "»", "««", "»»"
BLOCKS = frozenset({"block", "statement_block", "statement_list", "class_body", "declaration_list"})
_UNBRACKETED = frozenset({"parenthesized_expression", "typed_parameter", "required_parameter"})
_ANNOTATED = frozenset({"typed_parameter", "typed_default_parameter", "required_parameter", "optional_parameter"})
_ANNOTATED |= {"function_definition", "function_declaration", "method_definition", "arrow_function"}
_CALLS = frozenset({"call", "call_expression", "new_expression", "macro_invocation"})
_STRINGS = ("string", "string_literal")
_LEVEL = "(?:trace|debug|info|warn|warning|error|exception|critical|log|print)(?:f|ln)?"
_LOGGER = re.compile(rf"(?:.*\W)?(?:\w*_|s)?(?:log|\w*logger|logging|tracing)(?:\(\))?(?:\.|::){_LEVEL}", re.IGNORECASE)
_LOG_MACROS = frozenset({"trace", "debug", "info", "warn", "error"})
_TELLS = re.compile(
    r"(?:print\w*|echo|warn\w*|errorf?|exception|output|panic|bail|anyhow|console\.\w+|errors\.new)$", re.I
)


class Kind(Enum):
    LOG = auto()  # a whole statement that only logs
    MESSAGE = auto()  # the wording of what is logged, printed or raised
    DOCSTRING = auto()
    ANNOTATION = auto()  # the type of a parameter or of a result


@dataclass(frozen=True, eq=False)
class Aside:
    kind: Kind
    text: str
    within: "Aside | None" = None


class Token(NamedTuple):
    text: str
    first_line: int
    last_line: int
    byte: int
    aside: Aside | None = None

    @property
    def is_bracket(self) -> bool:
        return self.text in (OPEN, CLOSE, OPEN_BLOCK, CLOSE_BLOCK)

    @property
    def is_message(self) -> bool:
        return self.aside is not None and self.aside.kind is Kind.MESSAGE


class _Visit(NamedTuple):
    node: "Node"
    aside: Aside | None = None
    is_told: bool = False  # it is an argument of something that prints, logs or raises


@lru_cache(maxsize=256)
def tokens_of(file: Source, name: str) -> list[Token]:
    """Without the symbol's own name, so that renaming it changes nothing, and with a stand-in for each secret."""
    tokens, hidden = spelled_tokens(file, name, syntax.settled_children), secrets_by_line(file)
    return [_without_secret(token, hidden) for token in tokens] if hidden else tokens


def _without_secret(token: Token, hidden: dict[int, list[str]]) -> Token:
    secrets = (secret for line in range(token.first_line, token.last_line + 1) for secret in hidden.get(line, ()))
    is_secret = not token.is_bracket and any(
        piece in token.text or (len(token.text) > 1 and token.text in piece)
        for secret in secrets
        for piece in re.split(r"""[\s"'\\]+""", secret)
        if piece
    )
    return token._replace(text=stand_in(token.text)) if is_secret else token


@lru_cache(maxsize=64)
def spelled_tokens(file: Source, name: str, children_of: syntax.Children) -> list[Token]:
    tree = syntax.tree_of(file)
    tokens: list[Token] = []
    for symbol in syntax.symbols_named(file, name):
        if tree is None:
            tokens += _by_line(file, symbol.start, symbol.end)
            continue
        nodes = syntax.statements_within(tree.root_node, symbol.start, symbol.end)
        own = [token for node in nodes for token in _tokens(node, children_of)]
        named_at = next((at for at, token in enumerate(own) if token.text == symbol.short), None)
        tokens += [token for at, token in enumerate(own) if at != named_at]
    return tokens


def tokens_on(file: Source, start: int, end: int) -> list[str]:
    """Those of some lines, without comments and brackets."""
    tokens = spelled_tokens(file, "", syntax.kept_children)
    return [token.text for token in tokens if start <= token.first_line <= end and not token.is_bracket]


def texts_in(file: Source) -> Iterator[tuple[str, int]]:
    """Each string of a file that is not itself logged, printed or raised, with its line."""
    for token in tokens_of(file, ""):
        if token.aside is None and (quote := token.text.find('"')) >= 0:
            yield token.text[quote + 1 :].removesuffix('"'), token.first_line


def trimmed(run: Sequence[Token]) -> Sequence[Token]:
    """A run of tokens without the commas at its ends, or the brackets of the larger things that start or end there."""
    start, end = trimmed_range(run)
    return run[start:end]


def trimmed_range(run: Sequence[Token]) -> tuple[int, int]:
    opened: list[int] = []
    partner: dict[int, int] = {}
    for at, token in enumerate(run):
        if token.text in (OPEN, OPEN_BLOCK):
            opened.append(at)
        elif token.text in (CLOSE, CLOSE_BLOCK) and opened:
            opening = opened.pop()
            partner[at], partner[opening] = opening, at
    start, end = 0, len(run)
    while start < end and (run[start].text in (",", OPEN_BLOCK) or (run[start].is_bracket and start not in partner)):
        start += 1
    while start < end and (run[end - 1].text == "," or (run[end - 1].is_bracket and partner.get(end - 1, -1) < start)):
        end -= 1
    return start, end


def _by_line(file: Source, start: int, end: int) -> Iterator[Token]:
    for number, line in enumerate(file.lines[start - 1 : end], start):
        if words := line.split():
            yield from (Token(word, number, number, 0) for word in (OPEN, *words, CLOSE))


def _tokens(root: "Node", children_of: syntax.Children) -> Iterator[Token]:
    pending: list[_Visit | Token] = [_Visit(root)]
    while pending:
        visit = pending.pop()
        if isinstance(visit, Token):
            yield visit
            continue
        node, aside = visit.node, visit.aside
        if kind := _aside_kind(visit):
            aside = Aside(kind, syntax.text_of(node), aside)
        text = syntax.leaf_text(node)
        if text is not None:
            if text:
                yield Token(text, *syntax.lines_of(node), node.start_byte, aside)
            continue
        children = children_of(node)
        visits = _visits(node, children, aside, visit.is_told)
        if children and _is_bracketed(node, children):
            opening, closing = (OPEN_BLOCK, CLOSE_BLOCK) if node.type in BLOCKS else (OPEN, CLOSE)
            tail = syntax.last_code(children[-1])
            first, last = syntax.lines_of(children[0])[0], syntax.lines_of(tail)[1]
            pending += [Token(closing, last, last, tail.start_byte, aside), *reversed(visits)]
            pending.append(Token(opening, first, first, children[0].start_byte, aside))
        else:
            pending += reversed(visits)


def _is_bracketed(node: "Node", children: list["Node"]) -> bool:
    if node.type in _UNBRACKETED:
        return False
    return len(children) > 1 or node.type in BLOCKS or node.type == "tuple" or node.type.endswith("_statement")


def _visits(node: "Node", children: list["Node"], aside: Aside | None, is_told: bool) -> list[_Visit]:
    if node.type in ("raise_statement", "throw_statement"):
        is_told = True
    elif node.type in _CALLS:
        is_told = bool(_TELLS.search(_callee(node)[-40:])) or (is_told and _is_wrapper(node)) or _is_logging(node)
    elif node.type in BLOCKS:
        following = [*children[1:], None]
        return [
            _Visit(child, aside, _words_next(child, after)) for child, after in zip(children, following, strict=False)
        ]
    annotation = None
    if node.type in _ANNOTATED:
        annotation = node.child_by_field_name("type") or node.child_by_field_name("return_type")
    if annotation is None:
        return [_Visit(child, aside, is_told) for child in children]
    typed = Aside(Kind.ANNOTATION, syntax.text_of(annotation), aside)
    annotating = [annotation]
    if annotation.prev_sibling and annotation.prev_sibling.type in (":", "->"):
        annotating.append(annotation.prev_sibling)
    return [_Visit(child, typed if child in annotating else aside, is_told) for child in children]


def _words_next(statement: "Node", following: "Node | None") -> bool:
    """Whether a statement only words the error that the next one raises, as `msg = "..."` before `raise E(msg)`."""
    if following is None or following.type != "raise_statement" or statement.type != "expression_statement":
        return False
    target = statement.children[0].child_by_field_name("left")
    return target is not None and f"({syntax.text_of(target)}" in syntax.text_of(following)


def _is_wrapper(call: "Node") -> bool:
    """Whether a call only packs a message up, as `Refused("...")` and `"...".format()` do."""
    name = _callee(call).rpartition(".")[2]
    return name[:1].isupper() or name == "format"


def _aside_kind(visit: _Visit) -> Kind | None:
    node = visit.node
    if node.type == "expression_statement" and (inner := node.named_child(0) if node.named_child_count else None):
        if inner.type == "string" and syntax.text_of(inner).endswith(('"""', "'''")):
            return Kind.DOCSTRING
        return Kind.LOG if inner.type in _CALLS and _is_logging(inner) else None
    if visit.is_told and node.type.endswith(_STRINGS) and " " in syntax.text_of(node):
        return Kind.MESSAGE
    return None


def _callee(call: "Node") -> str:
    first = call.named_child(0) if call.named_child_count else None
    return syntax.text_of(first)[-80:] if first else ""


def _is_logging(call: "Node") -> bool:
    if call.type == "macro_invocation":
        return _callee(call).rpartition("::")[2] in _LOG_MACROS
    return _callee(call) == "console.debug" or bool(_LOGGER.fullmatch(_callee(call)))
