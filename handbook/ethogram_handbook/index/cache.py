"""Results by the hash of what they came from: a file's facts, or a commit.

Servers, branches and worktrees share it without agreeing on anything. It also keeps each worktree's listing, which its
reader checks against the folders before use.
"""

import os
import sqlite3
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ethogram_core.sqlite import writing
from ethogram_handbook.index.database import Damaged, Database, code_version, index_path
from ethogram_handbook.source.git import git_folder

FACT_LAYERS = ("model", "source", "languages", "index")
_BATCH = 500
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL)"


def cache_path(root: Path) -> Path:
    return index_path(
        Path(os.path.realpath(git_folder(root, common=True) or root)), "facts", code_version(*FACT_LAYERS)
    )


class Cache(Database):
    def __init__(self, path: Path | None) -> None:
        super().__init__(path, _SCHEMA)

    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        found, wanted = {}, list(keys)
        with self.opened() as db:
            for at in range(0, len(wanted), _BATCH):
                batch = wanted[at : at + _BATCH]
                query = f"SELECT key, checksum, data FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                for key, checksum, data in db.execute(query, batch):
                    if type(data) is not bytes or zlib.crc32(data) != checksum:
                        raise Damaged("an entry does not match its checksum")
                    found[key] = data
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        if entries:
            with self.opened() as db, writing(db):
                rows = ((key, zlib.crc32(data), data) for key, data in entries.items())
                db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def size(self) -> int:
        with suppress(OSError):
            return self.path.stat().st_size if self.path else 0
        return 0


class OptionalCache(Cache):
    """For work that is done beside the index. A failure costs only speed, and the index repairs the file."""

    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        with suppress(sqlite3.Error, Damaged):
            return super().get(keys) if keys else {}
        return {}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with suppress(sqlite3.Error, Damaged):
            super().put(entries)
