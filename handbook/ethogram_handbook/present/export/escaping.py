"""Writes the project's words so that Markdown shows them as they are."""

import re

from ethogram_handbook.claims.stored.escaping import in_code
from ethogram_handbook.present.export.contents import pieces


def text(given: str) -> str:
    """An underscore inside a word means nothing to Markdown, and is left readable."""
    return re.sub(r"[\\`*\[\]<>&#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", re.sub(r"\s", " ", given))


def code(given: str) -> str:
    return in_code(" ".join(given.split()))


def prose(given: str) -> str:
    line = "".join(code(piece) if is_code else text(piece) for piece, is_code in pieces(given))
    return re.sub(r"^(?:(\d+)([.)])|([-+=]))", lambda found: f"{found[1] or ''}\\{found[2] or found[3]}", line)
