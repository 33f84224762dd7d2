"""Everything that is kept open for one project: its index, its history and its unit files."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ethogram_core import EthogramError
from ethogram_handbook.index.cache import OptionalCache
from ethogram_handbook.index.live import FEW_FILES, LiveIndex
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.source.history import Log
from ethogram_handbook.source.tree import Tree
from ethogram_handbook.source.worktree import WorkTree

if TYPE_CHECKING:
    from ethogram_handbook.claims.stored.folder import UnitFolder
    from ethogram_handbook.claims.units.snapshot import Snapshot
    from ethogram_handbook.index.graph import Graph

_FIRST_ANSWER = ("locate.answer", "present.sites", "link.lazy")
_IDLE_SECONDS = 2.0
_WORTH_A_PROCESS = 10 * FEW_FILES


class Session:
    def __init__(self, tree: Tree, on_progress: Callable[[int, int], None] | None = None) -> None:
        self.root: Path = tree.root
        self.index = LiveIndex(tree, on_progress)
        self.log = Log(self.root, OptionalCache(self.index.cache_path), is_code)
        if isinstance(tree, WorkTree):
            tree.cache = OptionalCache(self.index.cache_path)
        self._snapshot: Snapshot | None = None
        self._started, self._last_asked = False, 0.0
        self._has_unlinked, self._is_free = threading.Event(), threading.Event()
        self._is_free.set()

    @cached_property
    def store(self) -> UnitFolder:
        from ethogram_handbook.claims.stored.folder import UnitFolder  # an answer from the graph alone skips this

        return UnitFolder(self.root)

    def start(self) -> None:
        """Index and read the history in the background. Then keep storing whatever answers have not needed yet."""
        if not self._started:
            self._started, self.index.saves_links = True, False
            threading.Thread(target=self._keep_ahead, args=(self.index.start(),), daemon=True).start()

    def _keep_ahead(self, indexing: threading.Thread) -> None:
        self.log.history()
        for module in _FIRST_ANSWER:  # while the workers read, and not once the answer is waited for
            import_module(f"{__package__}.{module}")
        indexing.join()
        self._is_free.wait()  # another process would compete with the first answer
        self._catch_up(when_idle=False)
        while self._has_unlinked.wait():
            self._catch_up(when_idle=True)

    def _catch_up(self, *, when_idle: bool) -> None:
        """Much work goes to another process, where it cannot slow an answer."""
        from ethogram_handbook.index import pool

        while when_idle and (pause := self._last_asked + _IDLE_SECONDS - time.monotonic()) > 0:
            time.sleep(min(pause, _IDLE_SECONDS))
        self._has_unlinked.clear()
        with suppress(EthogramError, OSError):  # whoever asks next meets the same error, and reports it
            if self.index.count_unlinked() > _WORTH_A_PROCESS and self.index.graph.store.path and sys.executable:
                with pool.start(__name__, str(self.root)) as process:
                    process.wait()
            elif when_idle:
                self.index.repairing(self._store_links)

    def _store_links(self) -> None:
        with self.index.current():
            pass

    def store_everything(self) -> None:
        """Link every file, so that later answers only read."""
        with self.graph():
            pass

    @contextmanager
    def graph(self, wait: float | None = None, *, complete: bool = True) -> Iterator[Graph]:
        """The graph as of now. Raises `StillIndexing` if that would take longer than `wait`.

        Unless it is `complete`, files are linked only as the answer needs them.
        """
        self._last_asked = math.inf
        self._is_free.clear()
        try:
            with self.index.current(wait, complete=complete) as graph:
                yield graph
                if graph.unlinked():
                    self._has_unlinked.set()
        finally:
            self._last_asked = time.monotonic()
            self._is_free.set()

    @contextmanager
    def open(self, wait: float | None = None, *, complete: bool = True) -> Iterator[Snapshot]:
        """The same, with the units."""
        from ethogram_handbook.claims.units.snapshot import Snapshot

        with self.graph(wait, complete=complete) as graph:
            snapshot, written = self._snapshot, self.store.current()
            if snapshot is None or snapshot.version != graph.version or snapshot.written is not written:
                snapshot = self._snapshot = Snapshot(graph, written)
            yield snapshot

    @contextmanager
    def editing(self, wait: float | None = None, *, complete: bool = True) -> Iterator[Snapshot]:
        """The same, while no other process can write unit files."""
        with self.store.locked(), self.open(wait, complete=complete) as snapshot:
            yield snapshot


def _store_everything(root: Path) -> None:
    """The work of a server's background process. It ends with the server, when its standard input closes."""
    import gc

    from ethogram_handbook.index.pool import cores

    def end_with_parent() -> None:
        while os.read(0, 1):
            pass
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(50_000)
    session = Session(WorkTree(root))
    session.index.workers = max(1, cores() - 1)
    session.store_everything()
    os._exit(0)


if __name__ == "__main__":
    _store_everything(Path(sys.argv[1]))
