"""Says where the lines of a released pin are, and whether they have changed."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ethogram_handbook.claims.pins.changes import Found
from ethogram_handbook.claims.pins.pin import Released
from ethogram_handbook.claims.pins.released.fingerprint import fingerprint
from ethogram_handbook.claims.pins.released.format_1 import hashes_of_key
from ethogram_handbook.claims.pins.released.masking import masked_as_in_format_2
from ethogram_handbook.claims.pins.released.passages import CHANGED, Code
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.syntax import digest


def find_released(
    root: Path, file: File, name: str, pin: Released, topic: Topic, old_names: Mapping[str, str]
) -> Found:
    seen = _as_masked(file)
    is_old_key = pin.passage is None and pin.hash in hashes_of_key(root, file, name)
    if is_old_key or has_hash(file, name, pin, {}) or (old_names and has_hash(file, name, pin, old_names)):
        return Found(fingerprint(seen, name).lines(pin.part) if pin.part else None)
    if pin.passage is None:
        return CHANGED
    return Code(seen, name, topic, asides=pin.passage.asides, old_names=old_names).find(pin.passage)


def has_hash(file: File, name: str, pin: Released, old_names: Mapping[str, str]) -> bool:
    """Whether a symbol had the pin's hash before these renames. Format 1 masked no secrets, and format 2 did."""
    versions = (fingerprint(one, name).words for one in dict.fromkeys((file, _as_masked(file))))
    return any(digest(old_names.get(word.text, word.text) for word in words) == pin.hash for words in versions)


@lru_cache(maxsize=256)
def _as_masked(file: File) -> File:
    text = masked_as_in_format_2(file.path, file.text)
    if text == file.text:
        return file
    masked = File.absent(file.path, file.language.name)
    masked.text, masked.facts = text, file.facts
    return masked
