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
from ethogram_handbook.source.paths import stem_of

_MANY_FILES = 8


def masker_of(graph: Graph, earlier: Iterable[File] = ()) -> Masker:
    """It knows the secrets of every file in the graph, and those of some `earlier` versions."""
    known = graph.summarised(_secrets)
    others = {secret for file in earlier for secret in file.summary.secrets} - known
    return _masker(known | others if others else known, graph.summarised(_common), graph.summarised(_names))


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


def _names(graph: Graph) -> frozenset[str]:
    """The values that also name a symbol or a module, and would otherwise be masked in code and in paths."""
    values = {value for value, _, line in graph.summarised(_secrets) if not (line and is_wording(value))}
    code = (path for path, file in graph.files.items() if file.language.is_code)
    modules = values.intersection(map(stem_of, code)) if values else set()
    return frozenset(one for one in values if one in modules or (one.isidentifier() and _is_defined(graph, one)))


def _is_defined(graph: Graph, name: str) -> bool:
    """In code. A key of a config file may well be a token."""
    return any(graph.files[one.path].language.is_code for one in graph.definitions(name))


@lru_cache(maxsize=4)
def _masker(known: frozenset[Known], common: frozenset[str], names: frozenset[str]) -> Masker:
    return Masker(known, common, names)
