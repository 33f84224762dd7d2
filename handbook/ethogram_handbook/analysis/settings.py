"""A setting's flow: from its flag, variable or key, through every change of name, to what uses it."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.analysis.backward import Feed, feeds_of, origins_of
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.onward import Holder, Hop, Result, Stepper
from ethogram_handbook.analysis.reading import Local, Reader
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.flows import LiteralValue
from ethogram_handbook.model.ids import is_named_state, kind_of, label, place, short_name
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

MOST_HOLDERS = 400
_MOST_STEPS_BACK = 8
_MOST_FEEDS = 12
_SHARED_WRITERS = 3
"""State that more functions than this write is a thoroughfare, such as a message's text, and is not followed."""


def flow_of(reader: Reader, start: Holder, most: int = MOST_HOLDERS) -> Footprint:
    """The sites in order: where the value is set, the thing itself, and then its consumers, nearest first."""
    walk = _Walk(reader, start, most)
    sites = [*reversed(list(walk.upstream())), *walk.declarations(), *walk.downstream()]
    distinct = {(site.path, site.line, site.role): site for site in reversed(sites)}
    sites = [site for site in sites if distinct[site.path, site.line, site.role] is site]
    return Footprint(name_of(start), "setting", sites, walk.is_cut)


def reach_of(reader: Reader, start: Holder, most: int) -> Footprint:
    """The same sites more cheaply, without those where only something that holds the value moves."""
    walk = _Walk(reader, start, most)
    onward = (step.hop.site._replace(distance=step.distance) for step in walk.steps() if not step.hop.is_wrapped)
    return Footprint(name_of(start), "setting", [*walk.declarations(), *walk.upstream(), *onward])


def name_of(holder: Holder) -> str:
    where = holder.where
    if isinstance(where, Local):
        return f"{where.scope}.{where.name}"
    return label(where.function if isinstance(where, Result) else where)


class _Step(NamedTuple):
    holder: Holder
    hop: Hop
    onward: Holder | None  # unless it is not followed
    distance: int


class _Walk:
    def __init__(self, reader: Reader, start: Holder, most: int) -> None:
        self._reader, self._graph, self._start, self._most = reader, reader.graph, start, most
        self._words = set(stems(name_of(start).rpartition(".")[2]))
        self.is_cut = False
        where = start.where
        home = (
            where.path if isinstance(where, Local) else place(where if isinstance(where, str) else where.function).path
        )
        self._roles = {"product", role_of(home) if home else "product"}

    def _counts(self, path: str) -> bool:
        """A test that sets or reads a setting is not on its way."""
        return role_of(path) in self._roles

    def declarations(self, holder: Holder | None = None, distance: int = 0) -> Iterator[Site]:
        where = (holder or self._start).where
        if isinstance(where, str):
            for edge in self._reader.incoming(where, {"defines"}):
                if role_of(edge.path) != "test":
                    yield Site(edge.path, edge.owner, edge.line, "declares", edge.resolved, distance=distance)
        elif holder is None:
            path, name = (where.path, where.scope) if isinstance(where, Local) else place(where.function)
            facts = self._graph.files[path].facts
            index = facts.named.get(name, 0)
            yield Site(path, index, facts.symbols[index].start, "declares")

    def _declaring(self, origin: Holder, fed: Holder, distance: int) -> list[Site]:
        """A key such as `timeout` stands in many sections. Those that are named like the field's class are meant."""
        sites = list(self.declarations(origin, distance))
        if not (isinstance(origin.where, str) and kind_of(origin.where) == "key" and isinstance(fed.where, str)):
            return sites
        words = set(stems(label(fed.where).rpartition(".")[0]))
        sections = [self._graph.files[site.path].facts.symbols[site.owner].parent for site in sites]
        shared = [len(words.intersection(stems(section))) for section in sections]
        return [site for site, count in zip(sites, shared, strict=True) if count == max(shared)]

    def downstream(self) -> list[Site]:
        import networkx as nx

        flow: nx.DiGraph[Holder | Hop] = nx.DiGraph()
        flow.add_node(self._start)
        distances: dict[Hop, int] = {}
        for step in self.steps():
            distances.setdefault(step.hop, step.distance)
            nx.add_path(flow, [step.holder, step.hop, *filter(None, [step.onward])])
        # What merely holds the value moves through many places. Only those on a way to the value itself are shown.
        telling = [hop for hop in distances if not hop.is_wrapped]
        leading = {one for layer in nx.bfs_layers(flow.reverse(copy=False), telling) for one in layer}
        return [hop.site._replace(distance=distance) for hop, distance in distances.items() if hop in leading]

    def steps(self) -> Iterator[_Step]:
        """Nearest first."""
        stepper, pending = Stepper(self._reader), deque([(self._start, 1)])
        seen = {(self._start.where, self._start.keys, self._start.calls[-1:]): self._start}
        while pending:
            holder, distance = pending.popleft()
            for hop in stepper.hops(holder):
                if not self._counts(hop.site.path):
                    continue
                onward = hop.onward
                if onward is None or not self._is_worth_following(onward):
                    yield _Step(holder, hop, None, distance)
                    continue
                key = (onward.where, onward.keys, onward.calls[-1:])
                if key not in seen and len(seen) < self._most:
                    seen[key] = onward
                    pending.append((onward, distance + 1))
                self.is_cut |= key not in seen
                yield _Step(holder, hop, seen.get(key), distance)

    def _is_worth_following(self, holder: Holder) -> bool:
        state = holder.where
        if not isinstance(state, str) or holder.keys:
            return True
        words = set(stems(short_name(state)))
        if words and (words <= self._words or self._words <= words) and len(words & self._words) > 1:
            return True
        edges = self._reader.incoming(state, {"writes"})
        code = (edge for edge in edges if self._counts(edge.path) and self._graph.files[edge.path].language.is_code)
        return words == self._words or len({(edge.path, edge.owner) for edge in code}) <= _SHARED_WRITERS

    def upstream(self) -> Iterator[Site]:
        """Nearest first."""
        pending, seen = deque([(self._start, 1)]), {self._start.where}
        while pending:
            holder, distance = pending.popleft()
            feeds = [feed for feed in feeds_of(self._reader, holder) if role_of(feed.path) != "test"]
            feeds = [feed for feed in feeds if not feed.is_computed]
            if distance > 1 and len(feeds) > _MOST_FEEDS:
                continue  # it is given so many things that none of them is this setting's source
            for feed in feeds:
                origins = origins_of(self._reader, feed)
                if origins or not feed.keys:
                    yield Site(
                        feed.path,
                        feed.flow.owner,
                        feed.flow.line,
                        _role(self._graph, feed, holder),
                        feed.resolved,
                        "",
                        distance,
                    )
                for origin in (origin for origin in origins if origin.where not in seen):
                    if distance >= _MOST_STEPS_BACK or len(seen) >= self._most:
                        self.is_cut = True
                        continue
                    seen.add(origin.where)
                    if isinstance(origin.where, str) and kind_of(origin.where) != "column":
                        yield from self._declaring(origin, holder, distance + 1)
                    if not (isinstance(origin.where, str) and kind_of(origin.where) == "key"):
                        pending.append((origin, distance + 1))


def _role(graph: Graph, feed: Feed, fed: Holder) -> Role:
    if isinstance(feed.flow.source, LiteralValue):
        return "declares"
    if not isinstance(fed.where, str) or is_named_state(fed.where):
        return "passes"
    owner = graph.files[feed.path].facts.symbols[feed.flow.owner]
    return "declares" if owner.kind in ("variable", "section") else "stores"
