"""Says where the lines of a released pin are, and whether they have changed."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from ethogram_handbook.claims.pins.changes import Found
from ethogram_handbook.claims.pins.pin import Released
from ethogram_handbook.claims.pins.released.fingerprint import words_of
from ethogram_handbook.claims.pins.released.passages import CHANGED, ReleasedCode
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.syntax import digest, symbols_named
from ethogram_handbook.source.released_masking import masked_as_in_format_2
from ethogram_handbook.source.text import as_text

_FURTHEST_END = 40  # lines past the key's own


def find_released(
    root: Path, file: File, name: str, pin: Released, topic: Topic, old_names: Mapping[str, str]
) -> Found:
    seen = _as_masked(file)
    is_old_key = pin.passage is None and pin.hash in _hashes_of_key(root, file, name)
    if is_old_key or has_hash(file, name, pin, {}) or (old_names and has_hash(file, name, pin, old_names)):
        part = words_of(seen, name)[pin.part[0] : pin.part[1] + 1] if pin.part else []
        return Found((min(one.first_line for one in part), max(one.last_line for one in part)) if part else None)
    if pin.passage is None:
        return CHANGED
    return ReleasedCode(seen, name, topic, asides=pin.passage.asides, old_names=old_names).find(pin.passage)


def has_hash(file: File, name: str, pin: Released, old_names: Mapping[str, str]) -> bool:
    """Whether a symbol had the pin's hash before these renames. Format 1 masked no secrets, and format 2 did."""
    versions = (words_of(one, name) for one in dict.fromkeys((file, _as_masked(file))))
    return any(digest(old_names.get(word.text, word.text) for word in words) == pin.hash for words in versions)


@lru_cache(maxsize=256)
def _as_masked(file: File) -> File:
    text = masked_as_in_format_2(file.path, file.text)
    if text == file.text:
        return file
    masked = File.absent(file.path, file.language.name)
    masked.text, masked.facts = text, file.facts
    return masked


def _hashes_of_key(root: Path, file: File, name: str) -> Iterator[str]:
    """Release 0.1.0 took a key of a config file to run on to the next one, over comments and closing brackets."""
    if file.language.is_code:
        return
    try:
        lines = as_text((root / file.path).read_bytes()).splitlines()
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
