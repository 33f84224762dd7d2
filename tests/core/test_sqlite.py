"""A network folder cannot be mounted here, so the system's table of mounts is made up. The databases are real."""

from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from ethogram_core import EthogramError
from ethogram_core.sqlite import connect


def mount(monkeypatch, folder, kind, options="rw"):
    mounts = [(folder.anchor, "ext4", "rw"), (folder, "autofs", "rw"), (folder, kind, options)]
    table = [SimpleNamespace(mountpoint=str(point), fstype=kind, opts=options) for point, kind, options in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)


def opened(path):
    with closing(connect(path)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS draws (n)")
        db.execute("INSERT INTO draws VALUES (1)")
        return db.execute("SELECT journal_mode, count(*) FROM pragma_journal_mode, draws").fetchone()


@pytest.mark.parametrize(("kind", "options"), [("nfs4", "rw,local_lock=none"), ("smbfs", "rw"), ("NTFS", "rw,remote")])
def test_a_store_on_a_network_folder_leaves_wal_and_keeps_its_rows(tmp_path, monkeypatch, kind, options):
    store = tmp_path / "share" / "lab.sqlite"
    assert opened(store) == ("wal", 1)
    mount(monkeypatch, store.parent, kind, options)
    assert opened(store) == ("delete", 2)
    assert opened(tmp_path / "shared-not" / "lab.sqlite") == ("wal", 1)


@pytest.mark.parametrize(("kind", "options"), [("nfs", "rw,nolock"), ("fuse.sshfs", "rw")])
def test_a_folder_without_locks_is_refused(tmp_path, monkeypatch, kind, options):
    mount(monkeypatch, tmp_path, kind, options)
    with pytest.raises(EthogramError, match=r"does not lock files.*--store"):
        connect(tmp_path / "lab.sqlite")
    assert not (tmp_path / "lab.sqlite").exists()
