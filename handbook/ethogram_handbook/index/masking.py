"""The masker of a project. The index holds the real text, so all that is drawn from it leaves through this."""

from collections.abc import Iterable
from functools import lru_cache

from ethogram_core.masking import Known, Masker
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph


def masker_of(graph: Graph, earlier: Iterable[File] = ()) -> Masker:
    """It knows the secrets of every file in the graph, and those of some `earlier` versions."""
    known = graph.summarised(_secrets)
    others = {secret for file in earlier for secret in file.summary.secrets} - known
    return _masker(known | others if others else known)


def _secrets(graph: Graph) -> frozenset[Known]:
    return frozenset(secret for file in graph.files.values() for secret in file.summary.secrets)


@lru_cache(maxsize=4)
def _masker(known: frozenset[Known]) -> Masker:
    return Masker(known)
