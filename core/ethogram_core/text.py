"""Bytes to text, however an editor saved them."""

import json
import math
from codecs import BOM_UTF8

from charset_normalizer import from_bytes


def decode(data: bytes, declared: str | None = None) -> str:
    """The text without its byte order mark, and with its line endings as they are. Any bytes give some text.

    The first encoding that fits wins: one that the file `declared`, its Unicode form, Windows-1252, then Latin-1, which
    accepts every byte. Statistical guesses misread short files with one accented letter, so the sample that the library
    would judge is one character, and no score rejects an encoding.
    """
    data = data.removeprefix(BOM_UTF8)
    legacy = [declared] if declared and not declared.startswith("utf-8") else []
    encodings = [*legacy, json.detect_encoding(data), "cp1252", "latin-1"]
    found = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=bool(legacy)
    )
    return str(found.best())
