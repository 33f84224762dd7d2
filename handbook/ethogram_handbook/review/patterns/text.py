"""A file as lines of tokens, without its comments. It needs no parser, so it serves every language and spans them."""

import re
from bisect import bisect_right
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ethogram_handbook.index.files import File

_STRINGS = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*+"|(?<![&<])'(?:[^'\\\n]|\\.)*+'|`[^`]*+`'''
_ANY_COMMENT = r"(?<!\S)\#(?![\[\w]).*|(?<!\S)//.*|/\*[\s*][\s\S]*?\*/"
_PROSE = "\x01"
"""Stands for a space or a bracket inside a sentence, so that its words are not taken for names."""
_AS_PROSE = str.maketrans(dict.fromkeys(" ()[]", _PROSE))
_TOKEN = re.compile(r"\w+(?:-[^\W\d]\w*)*|[=!<>:]=|=>|->|::|[^\w\s]")
_COMPOUND = re.compile(r"[^\W_][_-][^\W_]|[a-z][A-Z]")
_IMPORT = re.compile(r"\s*(?:import\b|from \S+ import\b|(?:pub(?:\(\w+\))? )?use \w|export (?:type )?[{*])")
_DECLARES = frozenset({"def", "function", "func", "fn", "class", "type", "interface", "struct", "enum", "trait", "fun"})
_KEYWORDS = _DECLARES | frozenset(
    """self this cls if else elif for while return in is not and or none null nil true false undefined import from as
    const let var mut pub async await try except catch finally raise throw new with pass break continue case switch
    match default export use impl str string int bool boolean float number void any err ok some list dict optional
    private public readonly static f""".split()  # noqa: SIM905 - a list would take a page
)
_QUOTES = ('"', "'", "`")
_LONGEST_LINE = 400
_LONGEST_BRACKET = 80


class Role(Enum):
    IMPORTS = auto()
    DECLARES = auto()
    PARAMETER = auto()
    GIVES = auto()  # writes it, or passes it by name
    READS = auto()


class Opening(NamedTuple):
    """The bracket that something stands in, and the name before it."""

    name: str
    line: int
    bracket: str
    is_declaration: bool


@lru_cache(maxsize=1 << 16)
def key_of(name: str) -> str:
    """What `maxTurns`, `MAX_TURNS` and `--max-turns` have in common."""
    return name.replace("_", "").replace("-", "").lower()


@cache
def _pieces(comment: str) -> re.Pattern[str]:
    return re.compile(rf"""(?=[#/"'`])(?:(?P<comment>{comment})|{_STRINGS})""")


def _without_comment(piece: re.Match[str]) -> str:
    text, start = piece[0], piece.start()
    is_documentation = text.startswith(('"""', "'''")) and piece.string[max(0, start - 200) : start].rstrip().endswith(
        ":"
    )
    if (
        piece["comment"]
        or is_documentation
        or (start < 2000 and text.startswith('"""') and piece.string[start - 1 : start] in "\n")
    ):
        return "\n" * text.count("\n")
    return text.translate(_AS_PROSE) if " " in text else text


class Text:
    def __init__(self, file: File) -> None:
        self.file = file
        pieces = _pieces(file.language.checks.comment or _ANY_COMMENT)
        self._code = pieces.sub(_without_comment, file.text) if file.language.is_code else file.text
        self.lines = ["", *self._code.split("\n")]
        """By line number."""
        self._tokens: dict[int, list[str]] = {}
        self._names: dict[int, dict[str, int]] = {}
        self._lines_with: dict[str, list[int]] = {}
        self._openings: dict[int, Opening | None] = {}

    def tokens(self, line: int) -> list[str]:
        if line not in self._tokens:
            self._tokens[line] = _TOKEN.findall(self.lines[line][:_LONGEST_LINE]) if 0 < line < len(self.lines) else []
        return self._tokens[line]

    def names(self, line: int) -> dict[str, int]:
        """The key of each name on a line, with the place of its last token."""
        if line not in self._names:
            tokens, found = self.tokens(line), {}
            for at, token in enumerate(tokens):
                is_name = len(token) > 1 and (token[0].isalpha() or token[0] == "_") and token.lower() not in _KEYWORDS
                if is_name and (_PROSE not in tokens[max(0, at - 1) : at + 2] or _COMPOUND.search(token)):
                    found[key_of(token)] = at
            found.pop("", None)
            self._names[line] = found
        return self._names[line]

    def spelling(self, line: int, key: str) -> str:
        return self.tokens(line)[self.names(line)[key]]

    @cached_property
    def _keys(self) -> tuple[str, list[int]]:
        squeezed = self._code.replace("_", "").replace("-", "").lower()
        return squeezed, list(accumulate((len(line) + 1 for line in squeezed.split("\n")), initial=0))

    def lines_with(self, key: str) -> list[int]:
        if key not in self._lines_with:
            squeezed, starts = self._keys
            found = self._lines_with[key] = []
            at = squeezed.find(key)
            while at >= 0:
                line = bisect_right(starts, at)
                if not squeezed[at + len(key) : at + len(key) + 1].isalnum() and key in self.names(line):
                    found.append(line)
                    at = starts[line] - 1
                at = squeezed.find(key, at + 1)
        return self._lines_with[key]

    def owner(self, line: int) -> int:
        return self.file.facts.owner_of(line, line)

    def opening(self, line: int, before: int = 0) -> Opening | None:
        """The innermost bracket that is open at this token of a line."""
        if not before and line in self._openings:
            return self._openings[line]
        found, depth = None, 0
        for number in range(line, max(0, line - _LONGEST_BRACKET), -1):
            tokens = self.tokens(number)
            for at in reversed(range(before if number == line else len(tokens))):
                depth += (tokens[at] in ")]}") - (tokens[at] in "([{")
                if depth < 0:
                    name = tokens[at - 1] if at and tokens[at - 1].isidentifier() else ""
                    return Opening(name, number, tokens[at], bool(name) and self._declares(number, at - 1))
            if before and not depth:
                return self.opening(line)
            if number < line and not depth and self.lines[number][:1].isalpha():
                break  # a statement at the margin is inside nothing
        if not before:
            self._openings[line] = found
        return found

    def bracketed(self, line: int) -> list[str]:
        """The tokens from this line on, until the brackets that it opens are closed."""
        found, depth = list[str](), 0
        for number in range(line, line + _LONGEST_BRACKET):
            found += self.tokens(number)
            depth += sum((token in "([{") - (token in ")]}") for token in self.tokens(number))
            if depth <= 0:
                break
        return found

    def is_import(self, line: int) -> bool:
        if _IMPORT.match(self.lines[line]):
            return True
        opening = self.opening(line) if len(self.tokens(line)) < 6 else None
        return opening is not None and _IMPORT.match(self.lines[opening.line]) is not None

    def _declares(self, line: int, at: int) -> bool:
        tokens, facts = self.tokens(line), self.file.facts
        before = tokens[at - 1] if at else ""
        if before in _DECLARES or tokens[max(0, at - 2) : at] == ["-", "-"]:
            return True
        symbols = (facts.symbols[index] for index in facts.by_short_name.get(tokens[at], ()))
        return any(
            next((number for number in self.lines_with(key_of(tokens[at])) if number >= symbol.start), 0) == line
            for symbol in symbols
            if symbol.start <= line <= symbol.end
        )

    def role(self, line: int, key: str) -> Role:
        tokens = self.tokens(line)
        at = next(at for at, token in enumerate(tokens) if key_of(token) == key)
        if self.is_import(line):
            return Role.IMPORTS
        if self._declares(line, at):
            return Role.DECLARES
        after = next((token for token in tokens[at + 1 :] if token not in (*_QUOTES, "]", "?")), "")
        is_member = tokens[max(0, at - 1) : at] == ["."]
        opening = None if is_member else self.opening(line, at)
        if opening and opening.is_declaration and (not at or tokens[at - 1] in ("(", ",", "{", "pub", "readonly")):
            return Role.PARAMETER if opening.bracket == "(" else Role.DECLARES
        return Role.GIVES if after in ("=", ":=") or (after == ":" and tokens[-1] != ":") else Role.READS


def likeness(one: list[str], at: int, other: list[str], other_at: int) -> float:
    """How alike two names are used, from 0 to 1. The tokens beside them count most, and then the rest of the line."""
    score = 0.0
    for step, worth in ((-1, 0.22), (1, 0.22), (-2, 0.16), (2, 0.08)):
        here, there = at + step, other_at + step
        score += worth * (
            (one[here] if 0 <= here < len(one) else "") == (other[there] if 0 <= there < len(other) else "")
        )
    mine, theirs = set(one) - {one[at]}, set(other) - {other[other_at]}
    return score + 0.32 * (len(mine & theirs) + 0.1) / (len(mine | theirs) + 0.1)
