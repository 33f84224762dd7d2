"""Follows the graph outward from the symbols that a change starts at."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.locate.clues import Clue, Spot, clue
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.search import Corpus, Search
from ethogram_handbook.model.edges import INVOKING, TOUCHING, Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import is_named_state, label, node, place, short_name
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.source.paths import role_of, stem_of

_ROLES: dict[str, Role] = {"reads": "uses", "writes": "stores", "defines": "declares"}
_STATES_FOLLOWED = 12
_NARROW = 10
"""A name in at most so many files is followed into all of them. A commoner one, only into the candidates."""


class Neighbourhood:
    def __init__(self, corpus: Corpus, search: Search, candidates: Collection[str]) -> None:
        self.graph: Graph = corpus.graph
        self._corpus, self._search, self._candidates = corpus, search, frozenset(candidates)
        self._touched: dict[str, list[tuple[str, Edge, float]]] = defaultdict(list)
        self._incoming: dict[str, tuple[list[Edge], int]] = {}

    def clues(self, seeds: Mapping[Spot, float]) -> Iterator[Clue]:
        for (path, index), weight in seeds.items():
            symbol = self.graph.files[path].facts.symbols[index]
            yield from self.outward(symbol.name or path, self.graph.links(path).of(index), weight)
            if index:
                yield from self._users(node(path, symbol.name), weight)
            if symbol.kind == "function":
                yield from self._mirrors(path, index, weight)
        strengths = {state: sum(strength for *_, strength in each) for state, each in self._touched.items()}
        for state in best(strengths, _STATES_FOLLOWED):
            for seed, edge, strength in self._touched[state]:
                yield from self._sharers(seed, edge, strength)

    def incoming(self, target: str) -> tuple[list[Edge], int]:
        """The edges to a node from nearby files, and about how many files use it."""
        if target not in self._incoming:
            name = short_name(target)
            name = label(target).split(".")[-2] if name in CONSTRUCTORS and "." in label(target) else name
            paths = self._corpus.code.keys() & self.graph.mentioning(name)
            near = paths if len(paths) <= _NARROW else paths & self._candidates
            edges = self.graph.incoming_by_name(target, name, near)
            users = len({edge.path for edge in edges})
            self._incoming[target] = (edges, max(1, round(users * (len(paths) / max(1, len(near))) ** 0.5)))
        return self._incoming[target]

    def _relevance(self, name: str) -> float:
        """An edge matters more when the request's words are in its name."""
        return 0.35 + min(1.0, 3 * self._search.in_name(name) / self._search.total)

    def _place(self, node_id: str) -> Spot | None:
        path, name = place(node_id)
        if path not in self.graph.files:
            return None
        named, owner = self.graph.files[path].facts.named, name.rpartition(".")[0]
        return path, named.get(name, named.get(f"{owner}.__init__", named.get(owner, 0)))

    def outward(self, seed: str, edges: Collection[Edge], weight: float) -> Iterator[Clue]:
        """What these edges of one symbol lead to. The state that they touch is noted."""
        distinct = {(edge.kind, edge.target): edge for edge in edges if edge.kind in INVOKING or edge.kind in TOUCHING}
        weight /= max(1.0, len(distinct) / 8) ** 0.4
        for (kind, target), edge in distinct.items():
            strength = weight * self._relevance(short_name(target) if kind != "constructs" else label(target))
            found = self._place(target)
            if found and not is_code(found[0]):
                yield clue("loaded", found, weight, "declares", f"loaded by `{seed}`")
            elif found and found[0] != edge.path:
                users = len(self.graph.mentioning(label(target).removesuffix(".__init__")))
                verb = {"reads": "read", "writes": "written", "refers": "used"}.get(kind, "called")
                signal = "field_of" if kind in TOUCHING else "callee"
                yield clue(signal, found, strength / max(2, users) ** 0.3, "declares", f"{verb} by `{seed}`")
            is_itself = kind == "defines" and label(target) == seed  # its users are followed as such
            if kind in TOUCHING and not is_itself and (is_named_state(target) or (found and is_code(found[0]))):
                self._touched[target].append((seed, edge, strength))

    def _sharers(self, seed: str, own: Edge, weight: float) -> Iterator[Clue]:
        edges, users = self.incoming(own.target)
        for edge in edges:
            if edge.path != own.path and edge.kind in TOUCHING and (edge.kind, own.kind) != ("defines", "defines"):
                both_write = edge.kind == own.kind == "writes"
                why = f"{edge.kind} `{label(own.target)}`, which `{seed}` {own.kind}" + " too" * (edge.kind == own.kind)
                yield Clue("shares_state", weight * (1.5 if both_write else 1) / users**0.8, _site_of(edge), why)

    def _users(self, target: str, weight: float) -> Iterator[Clue]:
        path, name = place(target)
        edges, users = self.incoming(target)
        for edge in edges:
            if edge.kind in INVOKING or edge.kind in ("reads", "writes"):
                verb = {"constructs": "calls", "refers": "uses"}.get(edge.kind, edge.kind)
                signal = "caller" if edge.path != path else "caller_at_home"
                strength = weight * (1.0 if edge.resolved else 0.7) / users**0.6
                yield Clue(signal, strength, _site_of(edge), f"{verb} `{name}`")

    def _mirrors(self, path: str, index: int, weight: float) -> Iterator[Clue]:
        """Overrides in either direction, and functions of the same name that no base class ties together."""
        symbol = self.graph.files[path].facts.symbols[index]
        if symbol.short.startswith("__") or symbol.short in CONSTRUCTORS:
            return
        twins = [
            (one.path, one.symbol)
            for one in self.graph.definitions(symbol.short)
            if one.kind == "function" and one.path != path and role_of(one.path) == role_of(path)
        ]
        spread = len({other for other, _ in twins})
        for other, at in twins if spread <= 2 * _NARROW else ():
            mine, theirs = (self.graph.files[p].terms.lengths[i] + 10 for p, i in ((path, index), (other, at)))
            likeness = (min(mine, theirs) / max(mine, theirs)) ** 0.3
            why = f"another `{symbol.short}`, like `{symbol.name}`"
            yield clue("mirror", (other, at), weight * likeness / spread**0.6, "implements", why)


def _site_of(edge: Edge) -> Site:
    return Site(edge.path, edge.owner, edge.line, _ROLES.get(edge.kind, "calls"), edge.resolved)


def loaders_of(corpus: Corpus, path: str) -> list[str]:
    """The files of code that load a prompt or a config file."""
    graph, name = corpus.graph, path.rpartition("/")[2]
    readers = sorted(corpus.code.keys() & graph.mentioning(stem_of(path)))[:40]
    naming = [reader for reader in readers if name in graph.files[reader].text]
    return list(dict.fromkeys(edge.path for edge in graph.incoming_by_name(node(path, ""), stem_of(path), naming)))
