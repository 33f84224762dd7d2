"""Brings the stored graph up to date before each answer, and holds it still while the answer is made.

Processes that serve one working tree share one graph. A writer scans the tree after the last commit that it has seen,
so no commit is older than the one before, and a reader may answer from whichever is the latest.
"""

import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec

from ethogram_core import EthogramError
from ethogram_core.sqlite import writing
from ethogram_handbook.index.cache import Cache, cache_path
from ethogram_handbook.index.database import Damaged, Missing
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.store import GraphStore, store_path
from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.source.tree import Tree, too_large

if TYPE_CHECKING:
    from ethogram_handbook.index.pool import Pool

T = TypeVar("T")

FEW_FILES = 20
"""So many are read or linked within an answer. More are done in the background, while the caller waits or not."""
_SMALLEST_BATCH, _LARGEST_BATCH = 30, 100
"""Files that are linked and stored together. Each commit rewrites much of the index of targets, so few are best."""
_BATCHES_A_WORKER = 4
_LINKS_WORTH_A_WORKER = 120_000  # search terms, as a measure of code
_LARGEST_CACHE = 2_000_000_000
_CACHE_BYTES_A_TERM = 200
_DAMAGE = (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError, Damaged)


class StillIndexing(Exception):
    """The index was not ready within the time that the caller would wait."""


class _TooMuchToDo(Exception):
    pass


class _Changes(NamedTuple):
    suspect: list[str]
    gone: list[str]


class LiveIndex:
    def __init__(self, tree: Tree, on_progress: Callable[[int, int], None] | None = None) -> None:
        self.tree, self._on_progress = tree, on_progress
        self.cache_path = cache_path(tree.root)
        store = GraphStore(store_path(tree.root) if tree.is_lasting else None)
        self.graph = Graph(tree.root, store, Cache(self.cache_path))
        self.progress = (0, 0)
        self.workers: int | None = None
        """How many processes may link at once. By default, one for each core."""
        self.saves_links = True
        """Whether an answer stores what it had to link. A server leaves that for an idle moment."""
        self._lock, self._starting = threading.RLock(), threading.Lock()
        self._builder: threading.Thread | None = None
        self._pool: Pool | None = None
        self._depth = 0

    def start(self, *, complete: bool = False) -> threading.Thread:
        """Refresh in the background."""

        def build() -> None:
            # Whoever asks next meets the same error, and reports it.
            with suppress(EthogramError), self.current(complete=complete):
                pass

        with self._starting:
            if self._builder is None or not self._builder.is_alive():
                builder = threading.Thread(target=build, daemon=True)
                builder.start()
                self._builder = builder  # only now, because another thread may join it at once
            return self._builder

    @contextmanager
    def current(self, wait: float | None = None, *, complete: bool = True) -> Iterator[Graph]:
        """The graph of the tree as it is now. It stays unchanged until the block ends.

        `complete` first links and stores every file, for an answer that needs all the edges to a node.
        """
        deadline = time.monotonic() + (wait or 0)
        with ExitStack() as stack:
            try:
                if wait is not None:
                    _await(self._builder, deadline)
                stack.enter_context(self._held(complete, is_hurried=wait is not None))
            except _TooMuchToDo:
                _await(self.start(complete=complete), deadline)
                stack.enter_context(self._held(complete, is_hurried=False))
            yield self.graph

    def count_unlinked(self) -> int:
        """As of the last answer."""
        with self._lock:
            return len(self.graph.unlinked())

    def repairing(self, work: Callable[[], T]) -> T:
        """Do work that reads the index, and do it again on a new index if that turns out to be damaged."""
        for attempt in range(3):
            try:
                return work()
            except _DAMAGE as error:
                with self._lock:
                    self._repair(error, attempt)
        return work()

    def _repair(self, error: Exception, attempt: int) -> None:
        graph = self.graph
        graph.state = None
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if attempt == 2 or code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN):
            import logging

            advice = "Cannot use the index at %s (%s). Set ETHOGRAM_HOME to move it."
            logging.getLogger(__name__).warning(advice, self.cache_path, error)
            graph.store.make_private()
            graph.cache.make_private()
            return
        graph.store.discard()
        if attempt or not isinstance(error, Missing):  # other worktrees may share the cache, so it goes only if need be
            graph.cache.discard()

    @contextmanager
    def _held(self, complete: bool, *, is_hurried: bool) -> Iterator[None]:
        with self._lock:
            if self._depth:  # an answer inside an answer sees the same graph
                yield
                return
            with self.repairing(lambda: self._begun(complete, is_hurried)):
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1
                    self.graph.store.connection.rollback()
                if self.saves_links:
                    self.graph.save_links()

    def _begun(self, complete: bool, is_hurried: bool) -> ExitStack:
        """Open both files, refresh, and begin the transaction that the answer is read in."""
        graph = self.graph
        with ExitStack() as stack:
            db = stack.enter_context(graph.store.opened())
            stack.enter_context(graph.cache.opened())
            db.execute("BEGIN")
            try:
                graph.catch_up()
                changes = self._changes()
                if is_hurried and len(changes.suspect) > FEW_FILES:
                    raise _TooMuchToDo
                if changes.suspect or changes.gone:
                    db.rollback()
                    self._apply(changes)
                if complete and graph.unlinked():
                    db.rollback()
                    self._link_all(is_hurried)
                if not db.in_transaction:
                    db.execute("BEGIN")
                    graph.catch_up()
            except BaseException:
                db.rollback()
                raise
            finally:
                if self._pool:
                    self._pool.close()
            return stack.pop_all()

    def _workers(self) -> "Pool":
        from ethogram_handbook.index.pool import Pool  # most answers read no new file

        self._pool = self._pool or Pool()
        return self._pool

    def _changes(self) -> _Changes:
        found, known = self.tree.scan(), self.graph.stamps
        if found == known:
            return _Changes([], [])
        suspect = [path for path, stamp in found.items() if stamp != known.get(path)]
        return _Changes(suspect, [path for path in known if path not in found])

    def _apply(self, changes: _Changes) -> None:
        from ethogram_handbook.index.refresh import Refresh

        graph = self.graph
        if len(changes.suspect) > FEW_FILES and graph.files and graph.cache.size() > _LARGEST_CACHE:
            needed = _CACHE_BYTES_A_TERM * sum(file.summary.length for file in graph.files.values())
            if graph.cache.size() > needed:
                raise Damaged("the cache has outgrown its limit")
        try:
            with writing(graph.store.connection):
                if graph.catch_up():
                    changes = self._changes()
                Refresh(graph, self.tree, self._workers(), self._report).apply(*changes)
        except BaseException:
            graph.state = None  # what is in memory may be ahead of the store
            raise

    def _link_all(self, is_hurried: bool) -> None:
        self.graph.save_links()
        paths = self.graph.unlinked()
        if is_hurried and len(paths) > FEW_FILES:
            raise _TooMuchToDo
        self._link_in_workers(paths)
        with self.graph.held() as graph:
            paths = graph.unlinked()  # whatever no worker has stored
        for done, batch in enumerate(batches := _batches(paths, 1)):
            self._report(done * len(paths) // len(batches), len(paths))
            with self.graph.held() as graph:
                graph.link(batch)
        self._report(len(paths), len(paths))

    def _link_in_workers(self, paths: list[str]) -> None:
        """Have worker processes link and store what they can, if there is enough to pay for them."""
        from ethogram_handbook.index import pool
        from ethogram_handbook.index.worker import Job, Link

        graph = self.graph
        if not (graph.store.path and graph.cache.path):
            return
        root, store, cache = map(os.fsencode, (graph.root, graph.store.path, graph.cache.path))

        def amount(some: list[str]) -> int:
            return sum(graph.files[path].summary.length for path in some)

        count = min(self.workers or pool.cores(), amount(paths) // _LINKS_WORTH_A_WORKER)
        batches = sorted(_batches(paths, max(1, count)), key=amount, reverse=True)  # so that all workers end together
        jobs: deque[Job] = deque(Link(root, store, cache, batch) for batch in batches)
        for done, _ in enumerate(self._workers().do(jobs, count)):
            self._report(done * len(paths) // len(batches), len(paths))

    def _report(self, done: int, total: int) -> None:
        self.progress = (done, total)
        if self._on_progress:
            self._on_progress(done, total)

    def read(self, path: str, data: bytes) -> File:
        """A version of a file that is not in the tree."""
        from ethogram_handbook.index.extraction import content_key, extract, size_limit
        from ethogram_handbook.index.files import part_key
        from ethogram_handbook.index.packing import SUMMARY, Summary, unpack

        graph, key = self.graph, content_key(path, data)
        if reason := too_large(len(data), size_limit(path)):
            return File(path, key, Summary(language_of(path).name, reason, skipped=True), graph.loader)
        summary = graph.cache.get([part_key(key, SUMMARY)]).get(part_key(key, SUMMARY))
        if summary is None:
            packed = extract(path, data)
            graph.cache.put({part_key(key, name): part for name, part in packed.items()})
            summary = packed[SUMMARY]
        return File(path, key, unpack(SUMMARY, summary), graph.loader)


def _batches(paths: list[str], workers: int) -> list[list[str]]:
    size = min(_LARGEST_BATCH, max(_SMALLEST_BATCH, len(paths) // (workers * _BATCHES_A_WORKER)))
    return [paths[at : at + size] for at in range(0, len(paths), size)]


def _await(builder: threading.Thread | None, deadline: float) -> None:
    if builder is not None:
        builder.join(max(0, deadline - time.monotonic()))
        if builder.is_alive():
            raise StillIndexing
