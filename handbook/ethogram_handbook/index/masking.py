"""The masker of a project. The index holds the real text, so all that is drawn from it leaves through this."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from ethogram_core.masking import Known, Masker
from ethogram_core.secrets import is_wording
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import whole

_MANY_FILES = 8


def masker_of(graph: Graph, earlier: Iterable[File] = ()) -> Masker:
    """It knows the secrets of every file in the graph, and those of some `earlier` versions."""
    known = graph.summarised(_secrets)
    others = {secret for file in earlier for secret in file.summary.secrets} - known
    return _masker(known | others if others else known, graph.summarised(_common))


def _secrets(graph: Graph) -> frozenset[Known]:
    return frozenset(secret for file in graph.files.values() for secret in file.summary.secrets)


def _common(graph: Graph) -> frozenset[str]:
    """The short values that many files hold without taking them for secrets."""
    files = graph.files.values()
    marking = Counter(value for file in files for value in {value for value, _, line in file.summary.secrets if line})

    def is_common(value: str) -> bool:
        paths, least = graph.postings[whole(value)], marking[value] + _MANY_FILES
        holding = (path for path in paths if value in graph.files[path].text)
        return len(paths) >= least and len(list(islice(holding, least))) == least

    return frozenset(value for value in marking if not is_wording(value) and is_common(value))


@lru_cache(maxsize=4)
def _masker(known: frozenset[Known], common: frozenset[str]) -> Masker:
    return Masker(known, common)
