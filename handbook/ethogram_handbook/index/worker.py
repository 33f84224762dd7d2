"""A process that does the jobs sent to its standard input. It ends when that closes, however its parent died."""

import gc
import os
import signal
import sys
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

from msgspec import Struct, msgpack

from ethogram_handbook.index.extraction import extract
from ethogram_handbook.index.packing import Packed, encode

if TYPE_CHECKING:
    from ethogram_handbook.index.graph import Graph


class Source(Struct, array_like=True):
    path: str
    data: bytes


class Extract(Struct, tag=True):
    sources: dict[bytes, Source]


class Link(Struct, tag=True):
    """Links files of the stored graph, and stores their edges."""

    root: bytes
    store: bytes
    cache: bytes
    paths: list[str]


Job = Extract | Link
Result = dict[bytes, Packed]


def send(stream: IO[bytes], value: Job | Result) -> None:
    data = encode(value)
    stream.write(len(data).to_bytes(8, "big"))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8), "big")
    data = stream.read(size)
    if not size or len(data) < size:
        raise EOFError
    return data


def do(job: Job) -> Result:
    if isinstance(job, Extract):
        return {key: extract(source.path, source.data) for key, source in job.sources.items()}
    with _graph(job.root, job.store, job.cache).held() as graph:
        graph.link(job.paths)
    return {}


@cache
def _graph(root: bytes, store: bytes, facts: bytes) -> "Graph":
    from ethogram_handbook.index.cache import Cache
    from ethogram_handbook.index.graph import Graph
    from ethogram_handbook.index.store import GraphStore

    return Graph(Path(os.fsdecode(root)), GraphStore(Path(os.fsdecode(store))), Cache(Path(os.fsdecode(facts))))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # this process is ours, and a syntax tree is many objects and no cycle
    jobs = msgpack.Decoder(Job)
    try:
        while True:
            send(sys.stdout.buffer, do(jobs.decode(receive(sys.stdin.buffer))))
            gc.collect(0)
    except (EOFError, OSError):
        os._exit(0)


if __name__ == "__main__":
    main()
