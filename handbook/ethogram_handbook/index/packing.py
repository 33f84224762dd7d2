"""How facts are packed for the cache: each field on its own, so that an answer loads only what it reads."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_type_hints

from msgspec import Raw, Struct, msgpack, structs

from ethogram_core.masking import Known
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.terms import TermCounts
from ethogram_handbook.model.trees import Statement

SUMMARY, TEXT, TERMS = "summary", "text", "terms"
_CODE, _BODIES, _BODY = "code", "bodies", "body"
FACT_PARTS = tuple(field.name for field in dataclasses.fields(FileFacts) if field.name not in ("problem", "skipped"))
Packed = dict[str, bytes]
"""The parts of one file, by name. An empty one is left out."""

encode = msgpack.Encoder().encode


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """What is known of a file without loading any part of it."""

    language: str
    problem: str = ""
    skipped: bool = False
    parts: tuple[str, ...] = ()
    length: int = 0  # in search terms
    vocabulary: int = 0  # how many of them differ
    symbols: int = 0
    functions: int = 0
    classes: int = 0
    flags: int = 0  # that it defines
    flags_read: int = 0  # as far as can be told without linking it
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
    if data is not None and name == _CODE:
        return _Bodies(_decoder(_BODIES).decode(data))
    if data is not None:
        return _decoder(name).decode(data)
    return {TEXT: "", TERMS: TermCounts()}[name] if name in (TEXT, TERMS) else getattr(FileFacts(), name)


class _Bodies(Mapping[int, list[Statement]]):
    """A file's code. An answer reads few of its functions, so each is unpacked when it is first asked for."""

    def __init__(self, packed: dict[int, Raw]) -> None:
        self._packed, self._unpacked = packed, dict[int, list[Statement]]()

    def __getitem__(self, symbol: int) -> list[Statement]:
        if symbol not in self._unpacked:
            self._unpacked[symbol] = _decoder(_BODY).decode(self._packed[symbol])
        return self._unpacked[symbol]

    def __contains__(self, symbol: object) -> bool:
        return symbol in self._packed

    def __iter__(self) -> Iterator[int]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


@cache
def _decoder(name: str) -> "msgpack.Decoder[Any]":
    types = {SUMMARY: Summary, TEXT: str, TERMS: TermCounts, _BODIES: dict[int, Raw], _BODY: list[Statement]}
    return msgpack.Decoder(types[name] if name in types else get_type_hints(FileFacts)[name])
