"""What stands for a secret in hashes that are committed.

A hash of a weak password would give it away to whoever tries a list of them. So a secret adds only eight bits, which
notice nearly every change and confirm no guess.
"""

import zlib
from functools import lru_cache

from ethogram_handbook.languages.tokens.syntax import Source
from ethogram_handbook.source.secrets import secrets_in

_MASK = "(masked)"


def stand_in(secret: str) -> str:
    return f"{_MASK}{zlib.crc32(secret.encode(errors='replace')) % 256}"


@lru_cache(maxsize=256)
def secrets_by_line(file: Source) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    line, counted = 1, 0
    for secret in secrets_in(file.path, file.text):
        line, counted = line + file.text.count("\n", counted, secret.start), secret.start
        found.setdefault(line, []).append(file.text[secret.start : secret.end])
    return found


def stand_in_lines(file: Source) -> list[str]:
    hidden = secrets_by_line(file)
    return [stand_in(line) if at in hidden else line for at, line in enumerate(file.lines, 1)] if hidden else file.lines


def shown_line(file: Source, number: int) -> str:
    line = file.lines[number - 1]
    for secret in secrets_by_line(file).get(number, ()):
        line = line.replace(secret, _MASK)
    return " ".join(line.split())
