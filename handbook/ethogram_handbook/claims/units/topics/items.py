"""One entry of a topic, and what all topics need to know about the project."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.words import listing
from ethogram_handbook.source.paths import role_of

Topic = Literal["tools", "prompts", "settings", "limits", "state"]
TOPICS: tuple[Topic, ...] = get_args(Topic)


@dataclass(frozen=True)
class Item:
    name: str
    text: str
    path: str
    symbol: str
    line: int
    ref: str = ""  # the node whose value can be traced, if it has one


class Project:
    """The product's code, and how far each function is from a request's way through it."""

    def __init__(self, reader: Reader, paths: Iterable[str], distances: Mapping[str, float]) -> None:
        self.reader, self.graph, self._distances = reader, reader.graph, distances
        self.paths = dict.fromkeys(paths)

    def distance(self, function: str) -> float:
        return self._distances.get(function, math.inf)

    def users(self, target: str, kinds: Collection[EdgeKind]) -> list[Edge]:
        """One edge from each function of the product, nearest first."""
        edges = (edge for edge in self.reader.incoming(target, kinds) if self.is_product(edge))
        first = {self.graph.origin(edge): edge for edge in sorted(edges, key=lambda edge: -edge.line)}
        return [first[origin] for origin in sorted(first, key=lambda origin: (self.distance(origin), origin))]

    def is_product(self, edge: Edge) -> bool:
        return edge.path in self.paths and not self.graph.files[edge.path].facts.symbols[edge.owner].is_test

    def nearness(self, edges: Iterable[Edge]) -> float:
        return sum(math.exp(-self.distance(self.graph.origin(edge)) / 3) for edge in edges)

    def told(self, verb: str, edges: list[Edge]) -> str:
        names = listing((f"`{label(self.graph.origin(edge))}`" for edge in edges), 2)
        return f"{verb} by {names}." if edges else ""

    def about(self, words: Iterable[str]) -> list[str]:
        """The files that have any of these search terms, apart from tests and documents."""
        having = {path for word in words for path in self.graph.postings[word]}
        return sorted(path for path in having if path in self.paths or role_of(path) == "product")


def sentences(*pieces: str) -> str:
    return " ".join(filter(None, pieces))
