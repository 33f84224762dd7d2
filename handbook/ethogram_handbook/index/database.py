"""The index's SQLite files. They are caches: whatever is lost or damaged is worked out again."""

import hashlib
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ethogram_core.folders import user_folder
from ethogram_core.sqlite import connect

_KEPT_DAYS = 30
_BUSY_MILLISECONDS = 300_000  # another process may be indexing a very large project
_PARSERS = ("tree_sitter", "sqlglot", "msgspec")


class Damaged(Exception):
    """What was read from the index cannot be what was written."""


class Missing(Damaged):
    """The graph names facts that the cache no longer has."""


@cache
def code_version(*layers: str) -> str:
    """Changes whenever these folders, a parser or the interpreter do, so that no version reads another's results."""
    digest, package = hashlib.sha256(_environment()), os.path.dirname(os.path.dirname(__file__))
    for layer in layers:
        for folder, inner, names in os.walk(os.path.join(package, layer)):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(names):
                with open(os.path.join(folder, name), "rb") as file:
                    digest.update(file.read())
    return digest.hexdigest()[:12]


@cache
def _environment() -> bytes:
    # A library's installed folder is named for its version, and listing it is far quicker than reading metadata.
    found = find_spec("msgspec")
    installed = os.listdir(Path(found.origin).parent.parent) if found and found.origin else []
    return repr([sys.version, sorted(name for name in installed if name.startswith(_PARSERS))]).encode()


def index_path(folder: Path, kind: str, version: str) -> Path:
    identity = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    return user_folder("cache") / "index" / f"{identity}-{kind}-{version}.db"


class Database:
    """It is open only while it is used, so that anyone may delete it between answers. One thread uses it at a time."""

    def __init__(self, path: Path | None, schema: str) -> None:
        """With no path it is private to this process."""
        self.path, self._schema = path, schema
        self._connection: sqlite3.Connection | None = None

    @property
    def connection(self) -> sqlite3.Connection:
        assert self._connection is not None, "the index is used outside an answer"
        return self._connection

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        if self._connection is not None:
            yield self._connection
            return
        connection = self._connection = self._connect()
        try:
            yield connection
        finally:
            if self.path is not None:
                self._connection = None
                connection.close()

    def _connect(self) -> sqlite3.Connection:
        if self.path is None:
            connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        else:
            try:
                if not self.path.exists():
                    _sweep(self.path.parent)
                connection = connect(self.path, is_cache=True)
            except OSError as error:
                raise Damaged(error.strerror) from error
        try:
            connection.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("PRAGMA cell_size_check = ON")
            if connection.execute("PRAGMA user_version").fetchone() == (0,):
                connection.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = 1; COMMIT")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def discard(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
        if self.path is not None:
            _remove(self.path)

    def make_private(self) -> None:
        self.path = self._connection = None


def _sweep(folder: Path) -> None:
    """Drop the indexes of projects and versions that have not been used for a long time."""
    for other in folder.glob("*.db"):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _KEPT_DAYS * 86400:
                _remove(other)


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            os.remove(f"{path}{suffix}")
