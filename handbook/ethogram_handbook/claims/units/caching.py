"""Keeps what is worked out from one file and its links, so that an edit repeats the work for that file alone."""

import hashlib
from collections.abc import Callable, Sequence

from msgspec import msgpack

from ethogram_handbook.index.database import code_version
from ethogram_handbook.index.graph import Graph


def cache_key(*pieces: bytes) -> bytes:
    return hashlib.sha256(b"\0".join([code_version("units").encode(), *pieces])).digest()[:20]


def packed_per_file(graph: Graph, paths: Sequence[str], work_out: Callable[[Graph, str], object]) -> list[bytes]:
    """The result for each file, as MessagePack."""
    job = work_out.__name__.encode()
    keys = [cache_key(job, path.encode(), graph.files[path].key, b"%d" % graph.links_digest(path)) for path in paths]
    known = graph.cache.get(keys)
    missing = [(key, path) for key, path in zip(keys, paths, strict=True) if key not in known]
    fresh = {key: msgpack.encode(work_out(graph, path)) for key, path in missing}
    graph.cache.put(fresh)
    return list(map((known | fresh).__getitem__, keys))
