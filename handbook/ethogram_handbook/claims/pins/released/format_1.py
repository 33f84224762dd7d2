"""Recognises the hash that format 1 has for an unchanged key of a config file.

Release 0.1.0 took such a key to run on to the next one, over comments and closing brackets, and masked no secrets.
"""

from collections.abc import Iterator
from pathlib import Path

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.syntax import digest, symbols_named

_FURTHEST_END = 40  # lines past the key's own


def hashes_of_key(root: Path, file: File, name: str) -> Iterator[str]:
    from ethogram_core import decode  # slow to import, and seldom needed

    if file.language.is_code:
        return
    try:
        lines = decode((root / file.path).read_bytes()).splitlines()
    except OSError:
        return
    keys = symbols_named(file, name)
    starts = sorted(symbol.start for symbol in file.facts.symbols)
    ends = [next((start - 1 for start in starts if start > key.end), len(lines)) for key in keys]
    yield digest(word for key, end in zip(keys, ends, strict=True) for word in _words(lines, key.start, end))
    for key in keys if len(keys) == 1 else ():  # it also ran over the keys whose names it could not read
        for end in range(key.end, min(key.end + _FURTHEST_END, len(lines)) + 1):
            yield digest(_words(lines, key.start, end))


def _words(lines: list[str], start: int, end: int) -> list[str]:
    return " ".join(lines[start - 1 : end]).split()
