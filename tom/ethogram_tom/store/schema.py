"""The store's format. Draws are paid for, so a release may add a migration but never edit one or drop data."""

import sqlite3
import zlib
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_core.sqlite import connect, writing

APPLICATION_ID = 0x45546F4D

# Entry i takes a store from version i to i + 1.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE experiments (
            id TEXT PRIMARY KEY, created TEXT NOT NULL, spec TEXT NOT NULL, roster TEXT NOT NULL,
            versions TEXT NOT NULL, state TEXT NOT NULL, launched REAL NOT NULL, cap REAL NOT NULL,
            spent REAL NOT NULL DEFAULT 0, phase TEXT NOT NULL DEFAULT '', message TEXT NOT NULL DEFAULT '',
            done INTEGER NOT NULL DEFAULT 0, total INTEGER NOT NULL DEFAULT 0,
            abandoned INTEGER NOT NULL DEFAULT 0, cancel INTEGER NOT NULL DEFAULT 0, pid INTEGER)""",
        """CREATE TABLE snapshots (
            id TEXT PRIMARY KEY, env TEXT NOT NULL, episode TEXT NOT NULL, round INTEGER NOT NULL,
            role TEXT NOT NULL, decision TEXT NOT NULL, actions TEXT NOT NULL, setting TEXT NOT NULL,
            objective TEXT NOT NULL, embedded_player TEXT NOT NULL, body BLOB NOT NULL)""",
        "CREATE TABLE prompts (id TEXT PRIMARY KEY, body BLOB NOT NULL)",
        "CREATE TABLE cells (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, prompt TEXT REFERENCES prompts)",
        """CREATE TABLE draws (
            cell INTEGER NOT NULL REFERENCES cells, number INTEGER NOT NULL, option_order TEXT NOT NULL,
            reply TEXT NOT NULL, action TEXT, fault TEXT, served_by TEXT NOT NULL, reply_id TEXT NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost REAL NOT NULL,
            PRIMARY KEY (cell, number)) WITHOUT ROWID""",
        """CREATE TABLE design (
            experiment TEXT NOT NULL REFERENCES experiments, snapshot TEXT NOT NULL REFERENCES snapshots,
            agent TEXT NOT NULL, stance TEXT NOT NULL, visibility TEXT NOT NULL, condition TEXT NOT NULL,
            cell INTEGER NOT NULL REFERENCES cells, wanted INTEGER NOT NULL,
            PRIMARY KEY (experiment, snapshot, agent, stance, visibility, condition)) WITHOUT ROWID""",
        "CREATE TABLE certificates (id INTEGER PRIMARY KEY, key TEXT NOT NULL, body TEXT NOT NULL)",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    (
        # `cost` is null until the batch has been read.
        """CREATE TABLE batches (
            id TEXT PRIMARY KEY, experiment TEXT NOT NULL REFERENCES experiments, agent TEXT NOT NULL,
            held REAL NOT NULL, requests INTEGER NOT NULL, cost REAL)""",
        """CREATE TABLE endings (
            experiment TEXT NOT NULL REFERENCES experiments, episode TEXT NOT NULL, env TEXT NOT NULL,
            players TEXT NOT NULL, outcome TEXT NOT NULL, PRIMARY KEY (experiment, episode)) WITHOUT ROWID""",
    ),
    (
        "ALTER TABLE draws ADD COLUMN time REAL NOT NULL DEFAULT 0",
        "ALTER TABLE draws ADD COLUMN fingerprint TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE draws ADD COLUMN wording TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE design ADD COLUMN traded INTEGER NOT NULL DEFAULT 0",
        # The cells of the moves in an experiment's episodes.
        """CREATE TABLE moves (
            experiment TEXT NOT NULL REFERENCES experiments, cell INTEGER NOT NULL REFERENCES cells,
            agent TEXT NOT NULL, PRIMARY KEY (experiment, cell)) WITHOUT ROWID""",
        # `again` holds late draws of the prompt of `cell`.
        """CREATE TABLE rechecks (
            experiment TEXT NOT NULL REFERENCES experiments, cell INTEGER NOT NULL REFERENCES cells,
            again INTEGER NOT NULL REFERENCES cells, wanted INTEGER NOT NULL, agent TEXT NOT NULL,
            snapshot TEXT NOT NULL, condition TEXT NOT NULL, PRIMARY KEY (experiment, cell)) WITHOUT ROWID""",
        """CREATE TABLE looks (
            experiment TEXT NOT NULL REFERENCES experiments, draws INTEGER NOT NULL, complete INTEGER NOT NULL,
            time REAL NOT NULL, episodes INTEGER NOT NULL, PRIMARY KEY (experiment, draws, complete)) WITHOUT ROWID""",
        # A finished experiment had its report written.
        """INSERT INTO looks SELECT id, done, 1, launched, json_extract(spec, '$.episodes')
            FROM experiments WHERE state = 'done'""",
        # `earlier` lists the experiments that the store already held.
        """CREATE TABLE registrations (
            hash TEXT PRIMARY KEY, time REAL NOT NULL, plan TEXT NOT NULL, earlier TEXT NOT NULL) WITHOUT ROWID""",
        "CREATE TABLE imports (id TEXT PRIMARY KEY, summary TEXT NOT NULL) WITHOUT ROWID",
    ),
]


def open_store(path: Path) -> sqlite3.Connection:
    """Open a store, and bring it up to date in one transaction. Any other file is left as it is."""
    try:
        if path.is_file() and path.stat().st_size:
            _vet(path)
        connection = connect(path)
    except (sqlite3.Error, OSError) as error:
        if is_damage(error) and _was_a_store(path):
            raise damaged(path, error) from error
        raise EthogramError(f"Cannot open {path} as an experiment store: {error}. Check the path.") from error
    try:
        if _version(connection) < len(MIGRATIONS):
            with writing(connection):
                for migration in MIGRATIONS[_version(connection) :]:  # another process may have got here first
                    for statement in migration:
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    except sqlite3.Error as error:
        connection.close()
        raise EthogramError(f"Cannot upgrade {path}: {error}. It is unchanged; check that it is writable.") from error
    return connection


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, zlib.error) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def damaged(path: Path, error: Exception) -> EthogramError:
    return EthogramError(
        f"The experiment store {path} is damaged ({error}). Keep the file. To copy what is left into a new store, run "
        "`ethogram tom salvage NEW.sqlite` with --store set to this one. Its experiments can then be resumed."
    )


def _was_a_store(path: Path) -> bool:
    """Its first bytes are a database's, or they are lost and a store's tables or specs come after them."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return start.startswith(b"SQLite format 3") or b"CREATE TABLE draws" in start or b'"forecast_draws"' in start


def _vet(path: Path) -> None:
    connection = sqlite3.connect(path, timeout=30)
    try:
        owner, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    finally:
        connection.close()
    if tables and owner != APPLICATION_ID:
        raise EthogramError(f"{path} is another program's database. Choose another path for the store.")
    if version > len(MIGRATIONS):
        raise EthogramError(f"{path} was written by a newer Ethogram (store version {version}). Upgrade Ethogram.")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
