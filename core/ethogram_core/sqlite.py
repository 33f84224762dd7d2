"""SQLite connections that several processes can share without lock errors."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ethogram_core.errors import EthogramError

BUSY_SECONDS = 30.0
_NETWORK_BUSY_SECONDS = 900.0  # without WAL, a writer waits for as long as a report reads
_NETWORK: tuple[str, ...] = ("nfs", "cifs", "smb", "afp", "afs", "9p", "virtiofs")
_NETWORK += ("lustre", "gpfs", "beegfs", "ceph", "glusterfs", "panfs", "wekafs")
_LOCKLESS = ("webdav", "davfs", "fuse.sshfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse")
_LOCAL_LOCKS = {"nolock", "nolocks", "locallocks", "local_lock=all", "local_lock=posix", "nobrl", "localflock"}


def connect(path: Path, *, is_cache: bool = False) -> sqlite3.Connection:
    """Open a database with foreign keys on and no implicit transactions.

    WAL needs memory that all its users share, so a network folder gets a rollback journal, which needs only locks. A
    cache is rebuilt if it is damaged, and is spared the look at its folder.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    is_remote = not is_cache and _is_on_network(path.resolve())
    timeout = _NETWORK_BUSY_SECONDS if is_remote else BUSY_SECONDS
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    try:
        _enter_mode(connection, "DELETE" if is_remote else "WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if is_remote else 'NORMAL'}")
        connection.execute("PRAGMA foreign_keys = ON")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _is_on_network(path: Path) -> bool:
    """One whose locks do not reach other machines is refused."""
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    if not mounts:
        return path.drive.startswith("\\\\")  # a Windows share
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))  # a later mount hides an earlier one
    kind, options = mount.fstype.lower(), set(mount.opts.split(","))
    is_remote = kind.removeprefix("fuse.").startswith(_NETWORK) or "remote" in options
    if kind in _LOCKLESS or (is_remote and options & _LOCAL_LOCKS):
        raise EthogramError(
            f"{path} is on a network folder ({kind}) that does not lock files, where two machines could damage it. "
            "Keep it on a local disk, and name that place with --store or ETHOGRAM_STORE."
        )
    return is_remote


def _enter_mode(connection: sqlite3.Connection, mode: str) -> None:
    # Changing the journal mode ignores the busy timeout, so two first openers can collide.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute(f"PRAGMA journal_mode = {mode}")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def writing(connection: sqlite3.Connection) -> Iterator[None]:
    """One write transaction. It takes the lock up front: a deferred one fails at once when it must upgrade."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield
