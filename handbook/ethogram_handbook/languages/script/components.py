"""Vue, Svelte, Astro and MDX: a file's scripts, and the expressions in its markup, read as one TypeScript file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace
from tree_sitter import Parser

from ethogram_handbook.languages.script.extractor import extract_tsx, extract_typescript, grammar_for
from ethogram_handbook.languages.text.outline import extract_prose
from ethogram_handbook.model.facts import FileFacts

_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<tag>script|style)\b(?P<attributes>(?:\"[^\"]*\"|[^<>\"])*+)>(?P<body>.*?)(?:</(?P=tag)>|\Z)",
    re.DOTALL,
)
_COMPONENT = re.compile(r"<(?P<name>[A-Z]\w*(?:\.\w+)*)")
_VUE_EXPRESSION = re.compile(
    r"\{\{(?P<shown>[^{].{0,2000}?)\}\}|\s(?:[:@]|v-)[\w.:-]*=\"(?P<bound>[^\"]*)\"", re.DOTALL
)
_VUE_LOOP = re.compile(r"^\s*(?:\w+|[({][^()]*[)}])\s+(?:in|of)\s")
_SVELTE_BLOCK = re.compile(r"^\s*(?:[#@]\w+|:else if|\.\.\.)|\s(?:as|then)\s[^\n]{0,200}$")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<body>.*?)^---", re.DOTALL | re.MULTILINE)
_QUOTED_CODE = re.compile(r"^[ \t]*(```+|~~~+).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"""^import\s[^'"]{0,2000}['"][^'"\n]+['"];?[ \t]*$""", re.MULTILINE)
_BRACE = re.compile(r"[{}]")


class _Piece(NamedTuple):
    offset: int
    code: str


def extract_vue(text: str) -> FileFacts:
    found = _VUE_EXPRESSION.finditer(_markup(text))
    pieces = (_Piece(one.start(one.lastindex or 0), one["shown"] or one["bound"] or "") for one in found)
    return _extract(text, (_Piece(piece.offset, _VUE_LOOP.sub(_blank, piece.code)) for piece in pieces))


def extract_svelte(text: str) -> FileFacts:
    pieces = _in_braces(_markup(text))
    return _extract(text, (_Piece(piece.offset, _SVELTE_BLOCK.sub(_blank, piece.code)) for piece in pieces))


def extract_astro(text: str) -> FileFacts:
    front = _FRONT_MATTER.match(text)
    markup = _FRONT_MATTER.sub(_blank, text, 1)
    scripts = [_Piece(front.start("body"), front["body"])] if front else []
    return _extract(markup, _in_braces(_markup(markup)), scripts, has_jsx=True)


def extract_mdx(text: str) -> FileFacts:
    """It is prose, which may import code and use it."""
    facts, markup = extract_prose(text), _QUOTED_CODE.sub(_blank, text)
    if imports := [_Piece(found.start(), found.group()) for found in _IMPORT.finditer(markup)]:
        markup = _IMPORT.sub(_blank, markup)
        script = _extract(markup, _in_braces(_markup(markup)), imports)
        facts.scopes = script.scopes
        facts.uses += (replace(use, owner=facts.owner_of(use.line, use.line)) for use in script.uses)
    return facts


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found.group())


def _markup(text: str) -> str:
    return _BLOCK.sub(_blank, text)


def _in_braces(markup: str) -> Iterator[_Piece]:
    depth = start = 0
    for brace in _BRACE.finditer(markup):
        if brace.group() == "{":
            start = start if depth else brace.end()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield _Piece(start, markup[start : brace.start()])


def _extract(
    text: str, expressions: Iterable[_Piece], given: Iterable[_Piece] = (), *, has_jsx: bool = False
) -> FileFacts:
    """Every piece of code stays on its line. An expression that does not parse is left out."""
    scripts = [block for block in _BLOCK.finditer(text) if block["tag"] == "script"]
    pieces = [*given, *(_Piece(script.start("body"), script["body"]) for script in scripts)]
    pieces += (_Piece(tag.start(), f";{tag['name']}(...[]);") for tag in _COMPONENT.finditer(_markup(text)))
    has_jsx |= any(re.search(r"lang=.[jt]sx", script["attributes"]) for script in scripts)
    parser = Parser(grammar_for(has_jsx=has_jsx))
    for offset, expression in expressions:
        statement = f";({expression});"
        if not parser.parse(statement.encode()).root_node.has_error:
            pieces.append(_Piece(offset, statement))
    code, position, lines_ahead = [], 0, 0
    for offset, piece in sorted([*pieces, _Piece(len(text), "")]):
        lines_ahead -= text.count("\n", position, offset)
        code += ["\n" * -lines_ahead, piece]
        position, lines_ahead = offset, max(lines_ahead, 0) + piece.count("\n")
    return (extract_tsx if has_jsx else extract_typescript)("".join(code))
