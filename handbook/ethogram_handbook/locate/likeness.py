"""How near each other file is to the leading ones, by rare names and by folder. It spans languages."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache
from os.path import commonprefix

from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.order import scaled
from ethogram_handbook.locate.search import Corpus


def shares_rare_names(corpus: Corpus, seeds: Mapping[Spot, float]) -> dict[str, float]:
    """Files that hold the rare names and strings of the leading symbols."""
    graph, found = corpus.graph, defaultdict[str, float](float)
    for (path, index), weight in seeds.items():
        overlap: dict[str, float] = defaultdict(float)
        counts = graph.files[path].terms
        for _, paths in graph.postings.held_by_few(counts.terms_of(index), 30):
            holders = [other for other in paths if other in corpus.code]
            for other in holders if len(holders) <= 8 else ():
                overlap[other] += 1 / len(holders)
        whole = overlap.pop(path, 0.0) + 2
        for other, amount in overlap.items():
            found[other] += weight * amount / whole
    return {path: value**0.5 for path, value in found.items()}


def near_in_tree(leaders: Mapping[str, float], candidates: Collection[str]) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    folders = {path: path[: path.rfind("/") + 1] for path in (*candidates, *leaders)}
    for leader, weight in leaders.items():
        for path in candidates:
            if path != leader:
                found[path] += weight / (1 + _steps(folders[leader], folders[path]))
    return scaled(found, 1.0)


@lru_cache(maxsize=1 << 14)
def _steps(start: str, end: str) -> int:
    shared = commonprefix([start, end]).count("/")  # noqa: RUF071 - only whole folders are counted
    return start.count("/") + end.count("/") - 2 * shared
