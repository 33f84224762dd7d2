"""A mark is one character that stands for a token, so that code can be searched and aligned as a string."""

import base64
import re
import zlib
from collections.abc import Iterable

from ethogram_handbook.languages.tokens.stream import CLOSE, CLOSE_BLOCK, OPEN, OPEN_BLOCK

_BRACKETS = {OPEN: "(", CLOSE: ")", OPEN_BLOCK: "[", CLOSE_BLOCK: "]"}
BRACKETS = "".join(_BRACKETS.values())
_FIRST = 0x10000  # above the surrogates, which no string may hold
_BITS = 18  # three letters when stored
_STORED = re.compile(r"[()\[\]]|[A-Za-z\d_-]{3}")


def mark(token: str) -> str:
    return _BRACKETS.get(token) or chr(_FIRST + zlib.crc32(token.encode(errors="replace")) % (1 << _BITS))


def marks_of(tokens: Iterable[str]) -> str:
    return "".join(map(mark, tokens))


def stored(marks: str) -> str:
    return "".join(
        one if one in BRACKETS else base64.urlsafe_b64encode((ord(one) - _FIRST).to_bytes(3))[1:].decode()
        for one in marks
    )


def loaded(text: str) -> str:
    return "".join(
        one if len(one) == 1 else chr(_FIRST + int.from_bytes(base64.urlsafe_b64decode(f"A{one}")))
        for one in _STORED.findall(text)
    )


PUNCTUATION = frozenset(marks_of(["(", ")", "[", "]", "{", "}", ".", ",", ":", ";", "::"]) + BRACKETS)
TESTS = frozenset(marks_of(["if", "elif", "unless", "guard", "while", "match", "switch", "case", "when", "?"]))
RAISES = frozenset(marks_of(["raise", "throw", "panic", "bail"]))
EXITS = RAISES | frozenset(marks_of(["return", "break", "continue", "exit", "Exit"]))


def words(marks: str) -> str:
    return "".join(one for one in marks if one not in PUNCTUATION)
