"""The short ways in which a writer may name code."""

import re
from collections.abc import Iterable, Iterator

from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.index.graph import Graph

_RANGES = re.compile(r"(.+):(\d+(?:-\d+)?(?:, ?\d+(?:-\d+)?)+)")


def with_ranges_apart(refs: Iterable[str]) -> Iterator[str]:
    """`path:10-14,30` is two refs."""
    for ref in refs:
        found = _RANGES.fullmatch(ref)
        yield from (f"{found[1]}:{lines.strip()}" for lines in found[2].split(",")) if found else (ref,)


def with_folders_opened(graph: Graph, refs: Iterable[str]) -> Iterator[str]:
    """A folder, which ends in a slash, stands for the product's files in it."""
    for ref in refs:
        inside = [path for path in graph.summarised(running_paths) if path.startswith(ref)] if ref.endswith("/") else []
        yield from inside or (ref,)
