"""The graph of one working tree, as tables: files, their symbols and declarations, edges, and what those rest on."""

import json
import os
import zlib
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ethogram_handbook.index.cache import FACT_LAYERS
from ethogram_handbook.index.database import Damaged, Database, code_version, index_path
from ethogram_handbook.index.packing import Summary, encode
from ethogram_handbook.languages.lookup import Question
from ethogram_handbook.link.dependencies import keys_of
from ethogram_handbook.model.edges import Edge, Links, Unresolved
from ethogram_handbook.model.facts import Declaration, Symbol, SymbolKind

_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (files INTEGER NOT NULL, links INTEGER NOT NULL);
INSERT INTO state SELECT random(), random() WHERE NOT EXISTS (SELECT * FROM state);
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp INTEGER, key BLOB, summary BLOB);
CREATE TABLE IF NOT EXISTS symbols (file INTEGER, ordinal INTEGER, name TEXT, short TEXT, kind TEXT,
    PRIMARY KEY (file, ordinal)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS symbols_by_name ON symbols (short);
CREATE TABLE IF NOT EXISTS declarations (name TEXT, kind TEXT, file INTEGER, detail TEXT,
    PRIMARY KEY (name, kind, file, detail)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS postings (term TEXT PRIMARY KEY, holders BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS edges (file INTEGER, ordinal INTEGER, kind TEXT, owner INTEGER, line INTEGER, target TEXT,
    resolved INTEGER, use INTEGER, manner TEXT, PRIMARY KEY (file, ordinal)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS edges_by_target ON edges (target);
CREATE TABLE IF NOT EXISTS unresolved (file INTEGER, ordinal INTEGER, owner INTEGER, line INTEGER, name TEXT,
    PRIMARY KEY (file, ordinal)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS unresolved_by_name ON unresolved (name);
CREATE TABLE IF NOT EXISTS linked (file INTEGER PRIMARY KEY, digest INTEGER, asked BLOB);
CREATE TABLE IF NOT EXISTS recalled (question TEXT PRIMARY KEY, key INTEGER, asked BLOB) WITHOUT ROWID
"""
_FEW_QUESTIONS = 8
_EDGE = "kind, owner, line, target, resolved, use, manner"


class State(NamedTuple):
    """Random numbers that change with the files, and with the set of stored links."""

    files: int
    links: int


class FileRow(msgspec.Struct, array_like=True, gc=False):
    id: int
    path: str
    stamp: int
    key: bytes
    summary: bytes


class SymbolRow(msgspec.Struct, array_like=True, gc=False):
    file: int
    index: int
    name: str
    kind: SymbolKind


@dataclass(frozen=True)
class NewLinks:
    """One file's links, ready to store."""

    links: Links
    digest: int
    asked: "array[int]"
    recalled: Mapping[Question, Collection[Question]]
    """The kept answers among those questions, each with what it rests on."""


def digest_of(links: Links) -> int:
    return zlib.crc32(encode((links.edges, links.unresolved)))


def store_path(root: Path) -> Path:
    return index_path(root, "graph", code_version(*FACT_LAYERS) + code_version("link"))


class GraphStore(Database):
    """Each method works inside the transaction that its caller has begun."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path, _SCHEMA)

    def state(self) -> State:
        row = self.connection.execute("SELECT files, links FROM state").fetchone()
        if row is None:
            raise Damaged("the graph has no state")
        return State(*row)

    def mark(self, *, files: bool) -> State:
        """Tell other processes that the links have changed, and perhaps the files."""
        token = int.from_bytes(os.urandom(7))
        self.connection.execute(f"UPDATE state SET links = :new{', files = :new' if files else ''}", {"new": token})
        return self.state()

    def file_rows(self) -> list[FileRow]:
        rows = self.connection.execute("SELECT id, path, stamp, key, summary FROM files ORDER BY path").fetchall()
        return msgspec.convert(rows, list[FileRow])

    def put_file(self, id_: int | None, path: str, stamp: int, key: bytes, summary: Summary) -> int:
        row = (id_, path, stamp, key, encode(summary))
        return self.connection.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row).lastrowid or 0

    def restamp(self, id_: int, stamp: int) -> None:
        self.connection.execute("UPDATE files SET stamp = ? WHERE id = ?", (stamp, id_))

    def delete_file(self, id_: int) -> None:
        self.connection.execute("DELETE FROM files WHERE id = ?", [id_])

    def replace_symbols(self, file: int, old: list[Symbol], new: list[Symbol]) -> None:
        if [(symbol.name, symbol.kind) for symbol in old] == [(symbol.name, symbol.kind) for symbol in new]:
            return
        if old:
            self.connection.execute("DELETE FROM symbols WHERE file = ?", [file])
        rows = [(file, index, symbol.name, symbol.short, symbol.kind) for index, symbol in enumerate(new) if index]
        self.connection.executemany("INSERT INTO symbols VALUES (?, ?, ?, ?, ?)", rows)

    def symbols_named(self, short: str) -> list[SymbolRow]:
        rows = self.connection.execute("SELECT file, ordinal, name, kind FROM symbols WHERE short = ?", [short])
        return msgspec.convert(rows.fetchall(), list[SymbolRow])

    def replace_declarations(self, file: int, old: list[Declaration], new: list[Declaration]) -> None:
        def rows(declarations: set[Declaration]) -> list[tuple[str, str, int, str]]:
            return [(one.name, one.kind, file, one.detail) for one in declarations]

        delete = "DELETE FROM declarations WHERE name = ? AND kind = ? AND file = ? AND detail = ?"
        self.connection.executemany(delete, rows(set(old) - set(new)))
        self.connection.executemany("INSERT INTO declarations VALUES (?, ?, ?, ?)", rows(set(new) - set(old)))

    def declared(self, kind: str, name: str) -> list[tuple[int, str]]:
        query = "SELECT file, detail FROM declarations WHERE name = ? AND kind = ?"
        return self.connection.execute(query, (name, kind)).fetchall()

    def digests(self) -> dict[int, int]:
        """Of the links of each file that has them stored."""
        return dict(self.connection.execute("SELECT file, digest FROM linked"))

    def links(self, file: int, path: str, digest: int) -> Links:
        edges = self.connection.execute(f"SELECT {_EDGE} FROM edges WHERE file = ? ORDER BY ordinal", [file])
        query = "SELECT owner, line, name FROM unresolved WHERE file = ? ORDER BY ordinal"
        links = Links(
            [
                Edge(kind, path, owner, line, target, resolved == 1, use, manner)
                for kind, owner, line, target, resolved, use, manner in edges
            ],
            [Unresolved(*row) for row in self.connection.execute(query, [file])],
        )
        if digest_of(links) != digest:
            raise Damaged("a file's edges do not match their checksum")
        return links

    def edges_to(self, target: str, paths: Mapping[int, str], among: list[int] | None = None) -> list[Edge]:
        # The plus keeps SQLite to the index of targets, where it would otherwise read all the edges of each file.
        query = f"""SELECT file, {_EDGE} FROM edges WHERE target = :target
            AND (:among = 'null' OR +file IN (SELECT value FROM json_each(:among))) ORDER BY file, ordinal"""
        rows = self.connection.execute(query, {"target": target, "among": json.dumps(among)})
        fields = [(kind, paths.get(file), *rest) for file, kind, *rest in rows]
        return msgspec.convert(fields, list[Edge], strict=False)

    def targets_like(self, prefix: str) -> list[str]:
        query = "SELECT DISTINCT target FROM edges WHERE target >= ? AND target < ? || x'f7'"
        return [target for (target,) in self.connection.execute(query, [prefix, prefix])]

    def unresolved_named(self, name: str) -> int:
        (count,) = self.connection.execute("SELECT count(*) FROM unresolved WHERE name = ?", [name]).fetchone()
        return int(count)

    def count_edges(self) -> tuple[Counter[bool], int]:
        rows = self.connection.execute("SELECT resolved, count(*) FROM edges GROUP BY resolved")
        edges = Counter({resolved == 1: count for resolved, count in rows})
        (unresolved,) = self.connection.execute("SELECT count(*) FROM unresolved").fetchone()
        return edges, unresolved

    def put_links(self, found: Mapping[int, NewLinks]) -> None:
        """Another process may have stored the same links first."""
        db, recalled = self.connection, dict[Question, Collection[Question]]()
        for file, new in found.items():
            row = (file, new.digest, new.asked.tobytes())
            if not db.execute("INSERT OR IGNORE INTO linked VALUES (?, ?, ?)", row).rowcount:
                continue
            edges = [
                (file, at, edge.kind, edge.owner, edge.line, edge.target, int(edge.resolved), edge.use, edge.manner)
                for at, edge in enumerate(new.links.edges)
            ]
            db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", edges)
            unresolved = [(file, at, one.owner, one.line, one.name) for at, one in enumerate(new.links.unresolved)]
            db.executemany("INSERT INTO unresolved VALUES (?, ?, ?, ?, ?)", unresolved)
            recalled.update(new.recalled)
        named = dict(zip(map(repr, recalled), recalled, strict=True))
        absent = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM recalled WHERE question = value)"
        missing = [named[name] for (name,) in db.execute(absent, [json.dumps(list(named))])]
        rows = [(repr(one), keys_of([one])[0], keys_of(recalled[one]).tobytes()) for one in missing]
        db.executemany("INSERT INTO recalled VALUES (?, ?, ?)", rows)

    def spoil_recalled(self, changed: set[int]) -> set[int]:
        """Forget the kept answers that rest on a changed question. Returns their own keys."""
        spoilt = dict(self._asking("question, key", "recalled", changed))
        self.connection.executemany("DELETE FROM recalled WHERE question = ?", zip(spoilt))
        return set(spoilt.values())

    def askers_of(self, changed: set[int]) -> Iterator[int]:
        return (file for (file,) in self._asking("file", "linked", changed))

    def _asking(self, columns: str, table: str, keys: set[int]) -> Iterator[Any]:
        """The rows that rest on one of these questions. A small edit changes few, and SQLite finds those quickest."""
        packed = [array("I", [key]).tobytes() for key in keys] if len(keys) <= _FEW_QUESTIONS else []
        holding = " OR ".join(["typeof(asked) != 'blob'", *["instr(asked, ?)"] * len(packed)]) if packed else "true"
        query = f"SELECT {columns}, asked FROM {table} WHERE {holding}"
        for *row, asked in self.connection.execute(query, packed) if keys else ():
            if not keys.isdisjoint(_keys(asked)):
                yield row

    def delete_links(self, files: Iterable[int]) -> None:
        rows = list(zip(files))
        for table in ("linked", "edges", "unresolved"):
            self.connection.executemany(f"DELETE FROM {table} WHERE file = ?", rows)

    def delete_all_links(self) -> None:
        for table in ("linked", "edges", "unresolved", "recalled"):
            self.connection.execute(f"DELETE FROM {table}")


def _keys(packed: object) -> "memoryview[int]":
    if type(packed) is not bytes or len(packed) % 4:
        raise Damaged("a list of questions is not whole")
    return memoryview(packed).cast("I")
