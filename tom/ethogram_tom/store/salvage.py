"""Saving what is left of a damaged store.

SQLite reaches a row through the pages above it, so one lost page can hide thousands of draws that were paid for and
are still in the file. Here every page is read by itself (https://www.sqlite.org/fileformat.html), and a row's table
is told from the types of its values.
"""

import mmap
import re
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_core.sqlite import writing
from ethogram_tom.store.schema import open_store

Value = int | float | str | bytes | None

_PAGE = 4096  # SQLite's default, which the store keeps
_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR = 13, 10, 2
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_LETTERS = {int: "n", float: "n", str: "t", bytes: "b", type(None): "-"}
# Each table's values: a number, text, a blob or null. A table without row ids is stored as an index.
_ROW_SHAPES = {
    "experiments": "t{6}nnnttn{4}[n-]",
    "snapshots": "tttnt{6}b",
    "prompts": "tb",
    "cells": "-t[t-]",
    "batches": "tttnn[n-]",
}
_INDEX_SHAPES = {
    "draws": "nntt[t-][t-]ttnnn(ntt)?",  # a row keeps the columns that it was written with
    "design": "t{6}nnn?",
    "endings": "t{5}",
    "moves": "tnt",
    "rechecks": "tnnnttt",
    "looks": "tnnnn",
    "registrations": "tntt",
    "imports": "tt",
}
_DANGLING = (
    "UPDATE cells SET prompt = NULL WHERE prompt NOT IN (SELECT id FROM prompts)",
    "DELETE FROM draws WHERE cell NOT IN (SELECT id FROM cells)",
    "DELETE FROM design WHERE cell NOT IN (SELECT id FROM cells) OR snapshot NOT IN (SELECT id FROM snapshots)",
    "DELETE FROM moves WHERE cell NOT IN (SELECT id FROM cells)",
    "DELETE FROM rechecks WHERE cell NOT IN (SELECT id FROM cells) OR again NOT IN (SELECT id FROM cells)",
    *(
        f"DELETE FROM {table} WHERE experiment NOT IN (SELECT id FROM experiments)"
        for table in ("design", "batches", "endings", "moves", "rechecks", "looks")
    ),
    """DELETE FROM imports WHERE summary LIKE '{"snapshots"%'""",  # some of those may be lost
    "UPDATE experiments SET state = 'interrupted', message = 'Salvaged from a damaged store.'",
)


def salvage(damaged: Path, saved: Path) -> dict[str, int]:
    """Copy every whole row into a new store, and count them by kind. The damaged file is only read."""
    if saved.exists():
        raise EthogramError(f"{saved} exists already. Name a new file for what is saved.")
    if not damaged.is_file() or not damaged.stat().st_size:
        raise EthogramError(f"There is nothing to save in {damaged}. Check the path.")
    with (
        damaged.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        closing(open_store(saved)) as db,
    ):
        db.execute("PRAGMA foreign_keys = OFF")
        tables = _ROW_SHAPES | _INDEX_SHAPES | {"certificates": ""}
        columns = {table: [each[1] for each in db.execute(f"PRAGMA table_info({table})")] for table in tables}
        with writing(db):
            for table, row in _rows(data):
                with suppress(sqlite3.IntegrityError):
                    named = ", ".join(columns[table][: len(row)])
                    db.execute(f"INSERT INTO {table} ({named}) VALUES ({', '.join('?' * len(row))})", row)
            for statement in _DANGLING:
                db.execute(statement)
        kinds = "experiments", "certificates", "snapshots", "draws"
        return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in kinds}


def _rows(data: mmap.mmap) -> Iterator[tuple[str, list[Value]]]:
    for start in range(_PAGE, len(data) - _PAGE + 1, _PAGE):
        page = data[start : start + _PAGE]
        if page[0] not in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR):
            continue
        first = 12 if page[0] == _INDEX_INTERIOR else 8
        for pointer in range(first, min(first + 2 * int.from_bytes(page[3:5]), _PAGE), 2):
            with suppress(ValueError, IndexError, struct.error, zlib.error):  # the row itself is damaged
                row_id, row = _cell(data, page, int.from_bytes(page[pointer : pointer + 2]))
                if table := _table_of(row, _ROW_SHAPES if page[0] == _TABLE_LEAF else _INDEX_SHAPES):
                    if isinstance(row[-1], bytes):
                        zlib.decompress(row[-1])
                    yield table, [row_id, *row[1:]] if row[0] is None else row


def _table_of(row: list[Value], shapes: dict[str, str]) -> str | None:
    letters = "".join(_LETTERS[type(value)] for value in row)
    table = next((table for table, shape in shapes.items() if re.fullmatch(shape, letters)), None)
    return "certificates" if table == "cells" and str(row[2]).startswith("{") else table


def _cell(data: mmap.mmap, page: bytes, at: int) -> tuple[int, list[Value]]:
    size, at = _varint(page, at + 4 * (page[0] == _INDEX_INTERIOR))
    row_id, at = _varint(page, at) if page[0] == _TABLE_LEAF else (0, at)
    most = _PAGE - 35 if page[0] == _TABLE_LEAF else (_PAGE - 12) * 64 // 255 - 23
    least = (_PAGE - 12) * 32 // 255 - 23
    here = size if size <= most else least + (size - least) % (_PAGE - 4)
    here = here if here <= most else least
    payload, following = bytearray(page[at : at + here]), int.from_bytes(page[at + here : at + here + 4])
    while len(payload) < size:
        overflow = data[(following - 1) * _PAGE : following * _PAGE] if following else b""
        if len(overflow) < _PAGE or size > len(data):
            raise ValueError("the rest of the row is lost")
        payload += overflow[4:]
        following = int.from_bytes(overflow[:4])
    return row_id, _record(bytes(payload[:size]))


def _record(payload: bytes) -> list[Value]:
    header_end, at = _varint(payload, 0)
    values: list[Value] = []
    start = header_end
    while at < header_end:
        kind, at = _varint(payload, at)
        size = (kind - 12) // 2 if kind >= 12 else 8 if kind == 7 else _INTEGER_BYTES.get(kind, 0)
        raw, start = payload[start : start + size], start + size
        if kind >= 12:
            values.append(raw.decode() if kind % 2 else raw)
        elif kind == 7:
            values.append(struct.unpack(">d", raw)[0])
        else:
            values.append(int.from_bytes(raw, signed=True) if size else {8: 0, 9: 1}.get(kind))
    if start != len(payload):
        raise ValueError("the row's values do not fill it")
    return values


def _varint(raw: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | raw[place] & 0x7F
        if raw[place] < 0x80:
            return value, place + 1
    raise ValueError("no size or row id in a store is so large")
