"""Lowers a macro's arguments, which have no grammar: each is parsed again, or else read by its names alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.rust import expressions
from ethogram_handbook.languages.rust.conventions import CHECKING_MACROS, LEAVING_MACROS
from ethogram_handbook.languages.rust.types import Rust, segment
from ethogram_handbook.languages.syntax.nodes import field, first_part, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers
from ethogram_handbook.model.chains import named
from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.trees import (
    OMITTED,
    Arm,
    Attribute,
    Binary,
    Call,
    Compare,
    Entry,
    Exit,
    Expression,
    Fork,
    Name,
    Record,
    Template,
    Unlowered,
    text_of,
)
from ethogram_handbook.model.uses import UseKind

LANGUAGE: Final = Language(tree_sitter_rust.language())
ENDING: Final = b"\n;"
"""It is put after the source, where it ends any run of tokens as a statement."""
_HOLE = re.compile(r"\{\{|\}\}|\{(\w*)(:[^{}]*)?\}")
_NAMES: Final = ("identifier", "self", "crate", "super")
Tokens = Sequence[Node]


def _macro(out: Rust, node: Node) -> Expression | None:
    name, inside, lines = out.text(field(node, "macro")).rpartition("::")[2], parts_of(node)[-1], rows(node)
    use = out.use(UseKind.CALL, lines[0], named(f"{name}!"), code.ANY_ARGUMENTS)
    if not out.in_function:
        out.bind(out.scope, Slot.OPEN)
    was, out.in_macro = out.in_macro, True
    whole = _special(out, name, inside)
    arguments, keywords = ([], []) if whole else _arguments(out, inside)
    out.in_macro = was
    if whole or (name == "format" and len(arguments) == 1):
        return whole or arguments[0]
    tree = Call(Name(name, lines[0], out.module, use), tuple(arguments), *lines, use, tuple(keywords), form="macro")
    if name in ("env", "option_env") and arguments:
        tree.state = code.keyed(out, UseKind.READ, arguments[0], None, "env")
    if name in LEAVING_MACROS:
        code.leave(out, LEAVING_MACROS[name], tree, lines)
    elif name in CHECKING_MACROS and arguments:
        sign = {"assert_eq": "==", "assert_ne": "!="}.get(name) if arguments[1:] else None
        test = Compare(sign, arguments[0], arguments[1], lines[0]) if sign else arguments[0]
        failure = (Exit(CHECKING_MACROS[name], tree, *lines, out.owner),)
        code.fork(out, Fork("if", (Arm("if", negated(test), failure, *lines),), out.owner))
    else:
        return tree
    return None


def _special(out: Rust, name: str, inside: Node) -> Expression | None:
    """The macros that are the language's way to write a list, a test or data."""
    tokens = _inner(inside)
    if name == "vec":
        return expressions.listed(out, [_piece(out, one) for one in _split(tokens, ",", ";")], rows(inside))
    if name == "json" and tokens:
        return _json(out, tokens)
    if name != "matches" or len(pieces := _split(tokens, ",")) < 2:
        return None
    subject, (options, *only_if) = _piece(out, pieces[0]), _split(pieces[1], "if") or [[]]
    patterns = [next(_scanned(out, option), OMITTED) for option in _split(options, "|")] or [OMITTED]
    test = Compare("matches", subject, Binary("|", tuple(patterns)) if patterns[1:] else patterns[0], subject.line)
    enumerations.cases(out, subject, [test.right], rows(inside))
    return joined("and", [test, *(_piece(out, one) for one in only_if)])


def _json(out: Rust, tokens: Tokens) -> Expression:
    first = tokens[0]
    opening = out.source[first.start_byte : first.start_byte + 1] if len(tokens) == 1 else b""
    pieces = _split(_inner(first), ",") if opening in (b"[", b"{") else []
    if opening == b"[":
        return code.items(out, "list", [_json(out, piece) for piece in pieces], rows(first))
    if opening != b"{":
        return _piece(out, tokens)
    entries = (code.keyed_entry(out, _piece(out, one[:1]), _json(out, one[2:] or one)) for one in pieces)
    return Record(tuple(entries), *rows(first))


def _inner(tree: Node) -> list[Node]:
    return [token for token in tree.children[1:-1] if not token.is_extra]


def _split(tokens: Tokens, *separators: str) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for token in tokens:
        if token.type in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def _listed(tokens: Tokens) -> list[list[Node]]:
    """The pieces between commas, other than those between a closure's parameters."""
    pieces: list[list[Node]] = []
    for piece in _split(tokens, ","):
        last = [token.type for token in pieces[-1]] if pieces else []
        if last[:1] in (["|"], ["move"]) and last.count("|") == 1:
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def _arguments(out: Rust, inside: Node) -> tuple[list[Expression], list[Entry]]:
    arguments, keywords = [], []
    for piece in _listed(_inner(inside)):
        if len(piece) > 2 and piece[1].type == "=":
            keywords.append(Entry(out.text(piece[0]), _piece(out, piece[2:]), row(piece[0])))
        else:
            arguments.append(_piece(out, piece))
    for at, argument in enumerate(arguments[:2]):
        if "{" in text_of(argument) and (filled := _template(out, argument, arguments[at + 1 :], keywords)):
            return [*arguments[:at], filled], [one for one in keywords if all(one.value is not p for p in filled.parts)]
    return arguments, keywords


def _template(out: Rust, text: Expression, given: list[Expression], keywords: list[Entry]) -> Template | None:
    """A format string with the arguments after it, if its holes take them all. `{name}` may read a variable."""
    written, by_name = text_of(text), {entry.name: entry.value for entry in keywords}
    by_name |= {str(at): one for at, one in enumerate(given)}
    holes = [hole for hole in _HOLE.finditer(written) if hole[1] is not None]
    positions = map(str, range(len(holes)))
    names = [hole[1] or next(positions) for hole in holes]
    if not holes or {name for name in names if name.isdigit()} != set(map(str, range(len(given)))):
        return None
    pieces: list[str | Expression] = []
    for hole, name, start in zip(holes, names, [0, *(hole.end() for hole in holes)], strict=False):
        pieces += (written[start : hole.start()], by_name.get(name) or out.read(out.name(name, text.line)))
    pieces.append(written[holes[-1].end() :])
    parts = (one.replace("{{", "{").replace("}}", "}") if isinstance(one, str) else one for one in pieces if one != "")
    formats = tuple(hole[2] or "" for hole in holes)
    return Template(tuple(parts), text.line, formats if any(formats) else ())


def _piece(out: Rust, tokens: Tokens) -> Expression:
    tokens = tokens[1:] if tokens[0].type in ("%", "?") and tokens[1:] else tokens  # how `tracing` shows a field
    first, last = tokens[0], tokens[-1]
    if len(tokens) == 1 and (first.type in _NAMES or first.type.endswith("_literal")):
        return out.value(first)
    end = len(out.source)
    ranges = [
        Range(first.start_point, last.end_point, first.start_byte, last.end_byte),
        Range((len(out.lines), 0), (len(out.lines), 1), end - 1, end),
    ]
    root = Parser(LANGUAGE, included_ranges=ranges).parse(out.source).root_node
    statements = [one for one in parts_of(root) if one.type != "empty_statement"]
    if not root.has_error and [one.type for one in statements] == ["expression_statement"]:
        return out.value(first_part(statements[0]))
    return _loose(out, tokens)


def scan(out: Rust, tree: Node) -> None:
    """The body of a macro's rule."""
    out.in_macro = True
    for value in _scanned(out, _inner(tree)):
        code.evaluate(out, value, (value.line, value.line))
    out.in_macro = False


def _scanned(out: Rust, tokens: Tokens) -> Iterator[Expression]:
    """The literals, and the chains such as `self.model.name()`."""
    run: Expression | None = None
    joint = ""
    for token in tokens:
        kind, text = token.type, out.text(token) if token.child_count == 0 else ""
        if run and joint and kind == "identifier":
            run = segment(out, run, text, row(token)) if joint == "::" else Attribute(run, text, row(token))
        elif run and not joint and kind == "token_tree" and out.source.startswith(b"(", token.start_byte):
            given = [_loose(out, one) for one in _split(_inner(token), ",")]
            run = expressions.call(out, run, given, (run.line, last_row(token)))
        elif kind not in (".", "::", "?"):
            if run and kind not in (":", "!", "="):
                yield out.read(run)
            is_path = out.source.startswith(b"::", token.end_byte)
            run = (segment(out, None, text, row(token)) if is_path else out.path(token)) if kind in _NAMES else None
            if kind in ("token_tree", "token_repetition"):
                yield from _scanned(out, token.children[1:])
            elif kind.endswith("_literal"):
                yield out.value(token)
        joint = kind if kind in (".", "::") else ""
        run = run or (Unlowered("…", (), row(token), "token_tree") if kind == "." else None)
    if run:
        yield out.read(run)


def _loose(out: Rust, tokens: Tokens) -> Expression:
    found = tuple(_scanned(out, tokens))
    text = " ".join(out.source[tokens[0].start_byte : tokens[-1].end_byte].decode(errors="replace").split())
    is_one = len(found) == 1 and out.facts.render(found[0]) == text
    return found[0] if is_one else Unlowered(text, found, row(tokens[0]), "token_tree")


HANDLERS: Final[Handlers] = {"macro_invocation": _macro}
