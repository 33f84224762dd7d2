"""The derived units of a project, worked out one stage at a time and only when asked for."""

from collections import Counter
from dataclasses import dataclass

from msgspec import msgpack

from ethogram_handbook.claims.units.caching import cache_key, packed_per_file
from ethogram_handbook.claims.units.derive import Unit, derive_units
from ethogram_handbook.claims.units.members import Member, members_of
from ethogram_handbook.claims.units.stages import Stage, divide
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.source.paths import role_of

_MEMBERS = msgpack.Decoder(tuple[Member, ...])
_UNITS = msgpack.Decoder(list[Unit])
_MOST_STAGES_KEPT = 200


@dataclass
class _Derived:
    version: int
    key: bytes
    units: list[Unit]
    by_member: dict[str, Unit]


class DerivedUnits:
    """Members and units are cached by what they come from, so an edit that only moves lines derives nothing again."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._version = -1
        self._sizes: dict[str, int] = {}
        self._stages: list[Stage] = []
        self._stage_of: dict[str, Stage] = {}
        self._derived: dict[str, _Derived] = {}

    @property
    def stages(self) -> list[Stage]:
        if self._version != self.graph.version:
            self._version = self.graph.version
            code = {path: file.functions for path, file in self.graph.files.items() if file.has_definitions}
            # A project that is all scripts or all examples is still a project.
            sizes = {path: count for path, count in code.items() if role_of(path) == "product"}
            sizes = sizes or {path: count for path, count in code.items() if role_of(path) == "support"}
            if sizes != self._sizes or not self._stages:
                self._sizes, self._stages = sizes, divide(sizes)
                self._stage_of = {path: stage for stage in self._stages for path in stage.paths}
        return self._stages

    @property
    def running_paths(self) -> list[str]:
        """The stages' files, and the code beside them that defines nothing but may start the program."""
        staged = {path for stage in self.stages for path in stage.paths}
        code = (path for path, file in self.graph.files.items() if file.language.is_code and file.summary.needs_links)
        return [
            path for path in code if path in staged or (path.endswith("__main__.py") and role_of(path) == "product")
        ]

    def stage_of(self, path: str) -> Stage | None:
        return self._stage_of.get(path) if self.stages else None

    def size(self, stage: Stage) -> int:
        return sum(self._sizes[path] for path in stage.paths)

    def members(self, path: str) -> tuple[Member, ...]:
        return _MEMBERS.decode(packed_per_file(self.graph, [path], members_of)[0])

    def units(self, stage: Stage) -> list[Unit]:
        return self._derive(stage).units

    def _derive(self, stage: Stage) -> _Derived:
        known = self._derived.get(stage.id)
        if known is not None and known.version == self.graph.version:
            return known
        members = packed_per_file(self.graph, stage.paths, members_of)
        key = cache_key(stage.id.encode(), *members)
        if known is None or known.key != key:
            if (packed := self.graph.cache.get([key]).get(key)) is None:
                every = [member for in_file in members for member in _MEMBERS.decode(in_file)]
                packed = msgpack.encode(derive_units(stage.id, every))
                self.graph.cache.put({key: packed})
            if len(self._derived) > _MOST_STAGES_KEPT:
                self._derived.clear()
            units = _UNITS.decode(packed)
            known = self._derived[stage.id] = _Derived(0, key, units, {id_: u for u in units for id_ in u.members})
        known.version = self.graph.version
        return known

    def member_for(self, path: str, name: str) -> str | None:
        """The member whose unit a symbol goes with: itself, its function, or else one typical of its class or file."""
        stage = self.stage_of(path)
        if stage is None:
            return None
        by_member, scope = self._derive(stage).by_member, name
        while scope:
            if node(path, scope) in by_member:
                return node(path, scope)
            scope = scope.rpartition(".")[0]
        owner, members = name.partition(".")[0], self.members(path)
        reading = [m for m in members if node(path, name) in m.reads + m.writes]
        near = reading or [m for m in members if m.name.startswith(f"{owner}.")] or members
        votes = Counter(by_member[member.id].id for member in near)
        return max(near, key=lambda member: votes[by_member[member.id].id]).id if near else None

    def unit_with(self, member: str) -> Unit:
        return self._derive(self._stage_of[place(member).path]).by_member[member]

    def find(self, unit_id: str) -> Unit | None:
        wanted = unit_id.rpartition(".")[0]
        stage = next((stage for stage in self.stages if stage.id == wanted), None)
        return next((unit for unit in self.units(stage) if unit.id == unit_id), None) if stage else None


def derive_stages(graph: Graph, ids: list[str]) -> None:
    """Put the units of these stages in the cache."""
    derived = DerivedUnits(graph)
    for stage in derived.stages:
        if stage.id in ids:
            derived.units(stage)
