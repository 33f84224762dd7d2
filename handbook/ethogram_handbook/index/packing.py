"""How facts are packed for the cache: each field on its own, so that an answer loads only what it reads."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_type_hints

from msgspec import Raw, Struct, msgpack, structs

from ethogram_core.masking import Known
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.scopes import Scope
from ethogram_handbook.model.terms import TermCounts
from ethogram_handbook.model.trees import Statement

SUMMARY, TEXT, TERMS = "summary", "text", "terms"
_ON_DEMAND = {"code": list[Statement], "scopes": Scope}
"""An answer reads few of a file's functions, so of these parts each entry is unpacked when it is first asked for."""
FACT_PARTS = tuple(field.name for field in dataclasses.fields(FileFacts) if field.name not in ("problem", "skipped"))
Packed = dict[str, bytes]
"""The parts of one file, by name. An empty one is left out."""

encode = msgpack.Encoder().encode
_packed_entries = msgpack.Decoder(dict[int | str, Raw]).decode


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """What is known of a file without loading any part of it."""

    language: str
    problem: str = ""
    skipped: bool = False
    parts: tuple[str, ...] = ()
    length: int = 0  # in search terms
    symbols: int = 0
    functions: int = 0
    classes: int = 0
    flags: int = 0  # that it defines
    flags_read: int = 0  # as far as can be told without linking it
    runs_at_top: bool = False  # it calls something outside all of its symbols
    secrets: tuple[Known, ...] = ()

    @property
    def needs_links(self) -> bool:
        return "uses" in self.parts or self.classes > 0 or self.functions > 0


def pack(summary: Summary, facts: FileFacts, text: str, terms: TermCounts) -> Packed:
    values = {name: getattr(facts, name) for name in FACT_PARTS} | {TEXT: text, TERMS: terms if terms.lengths else None}
    packed = {name: encode(value) for name, value in values.items() if value}
    summary = structs.replace(summary, parts=tuple(packed))
    return packed | {SUMMARY: encode(summary)}


def unpack(name: str, data: bytes | None) -> Any:
    """One part. With no data it is the empty one."""
    if data is None:
        return {TEXT: "", TERMS: TermCounts()}[name] if name in (TEXT, TERMS) else getattr(FileFacts(), name)
    if name in _ON_DEMAND:
        return _OnDemand(_packed_entries(data), _decoder(name))
    return _decoder(name).decode(data)


class _OnDemand(Mapping[Any, Any]):
    def __init__(self, packed: dict[Any, Raw], decoder: "msgpack.Decoder[Any]") -> None:
        self._entries, self._decoder = packed, decoder

    def get(self, key: Any, default: Any = None) -> Any:
        entry = self._entries.get(key, default)
        if type(entry) is Raw:
            entry = self._entries[key] = self._decoder.decode(entry)
        return entry

    def __getitem__(self, key: Any) -> Any:
        if (entry := self.get(key)) is None:
            raise KeyError(key)
        return entry

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


@cache
def _decoder(name: str) -> "msgpack.Decoder[Any]":
    types = {SUMMARY: Summary, TEXT: str, TERMS: TermCounts, **_ON_DEMAND}
    return msgpack.Decoder(types[name] if name in types else get_type_hints(FileFacts)[name])
