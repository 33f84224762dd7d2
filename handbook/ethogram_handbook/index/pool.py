"""Extracts and links many files on all cores.

The workers are plain subprocesses on pipes. Unlike `multiprocessing`, that is safe beside threads, never imports
the host program again, and leaves nothing running when the parent is killed.
"""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue

from msgspec import msgpack

from ethogram_handbook.index import worker
from ethogram_handbook.index.worker import Extract, Job, Result, Source

_WORTH_A_WORKER = 300_000
_BATCH_BYTES = 200_000
_MOST_WORKERS = 12
_PIPE_BYTES = 1 << 20  # holds most results whole, so that a worker does not wait for a busy parent to read them


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(count, _MOST_WORKERS)


def start(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    # -P keeps the working directory, which may be the analysed repository, off the import path.
    command, pipe = [sys.executable, "-P", "-m", module, *arguments], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


class Pool:
    """Starts workers when a job is worth them, and keeps them for the next until it is closed."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []

    def close(self) -> None:
        while self._idle:
            _end(self._idle.pop())

    def extract(self, sources: dict[bytes, Source]) -> Iterator[Result]:
        """The packed facts of each source, a batch at a time. It empties `sources`, so that their bytes are freed."""
        count = min(cores(), sum(len(source.data) for source in sources.values()) // _WORTH_A_WORKER)
        jobs: deque[Job] = deque(_batches(sources))
        yield from self.do(jobs, count)
        while jobs:  # all of a small job, or what the workers could not do
            yield worker.do(jobs.popleft())

    def do(self, jobs: deque[Job], count: int) -> Iterator[Result]:
        """Do jobs in so many workers, if that is more than one. Any that a worker failed at are left in `jobs`.

        The first result is empty, and says that the workers are under way.
        """
        if count < 2 or not sys.executable:
            return
        with suppress(OSError):
            while len(self._idle) < count:
                self._idle.append(_widened(start(worker.__name__)))
        working, self._idle = self._idle[:count], self._idle[count:]
        results: SimpleQueue[Result | None] = SimpleQueue()
        for process in working:
            threading.Thread(target=self._feed, args=(process, jobs, results), daemon=True).start()
        try:
            yield {}
            for _ in working:
                yield from iter(results.get, None)
        except BaseException:
            jobs.clear()  # nobody is left to take the results
            for process in working:
                process.kill()
            raise

    def _feed(self, process: "subprocess.Popen[bytes]", jobs: deque[Job], results: SimpleQueue[Result | None]) -> None:
        assert process.stdin is not None and process.stdout is not None
        job = None
        try:
            with suppress(OSError, EOFError, IndexError):
                while True:
                    worker.send(process.stdin, job := jobs.popleft())
                    results.put(msgpack.decode(worker.receive(process.stdout), type=Result))
                    job = None
        finally:
            if job is None:
                self._idle.append(process)
            else:
                jobs.append(job)
                _end(process)
            results.put(None)


def _widened(process: "subprocess.Popen[bytes]") -> "subprocess.Popen[bytes]":
    if sys.platform == "linux" and process.stdout:
        import fcntl

        with suppress(OSError):  # the user's pipes may have used up their allowance
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        pass


def _batches(sources: dict[bytes, Source]) -> Iterator[Extract]:
    batch, size = {}, 0
    for key in sorted(sources, key=lambda key: -len(sources[key].data)):
        batch[key] = sources.pop(key)
        size += len(batch[key].data) + 1000
        if size > _BATCH_BYTES:
            yield Extract(batch)
            batch, size = {}, 0
    if batch:
        yield Extract(batch)
