"""The handbook's content for one state of the code and the unit files."""

from dataclasses import replace
from functools import cached_property

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.pins.tracking import Tracker, reworded
from ethogram_handbook.claims.stored.folder import OVERVIEW, Written
from ethogram_handbook.claims.stored.membership import Membership
from ethogram_handbook.claims.stored.reading import Problem, Reading, read, unbacked
from ethogram_handbook.claims.stored.review import gains
from ethogram_handbook.claims.units.stages import Stage, folder_stages
from ethogram_handbook.claims.units.unwritten import Unit, id_for, paths_for, units_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import node, place


class Snapshot:
    def __init__(self, graph: Graph, written: Written | None = None) -> None:
        self.graph, self.written, self.version = graph, written or Written(), graph.version
        self._readings: dict[str, Reading] = {}
        self._groups: dict[str, dict[str, Unit]] = {}

    @cached_property
    def tracker(self) -> Tracker:
        claims = (claim for file in self.written.files().values() for _, claim in file.every_claim())
        return Tracker(self.graph, [pin for claim in claims for pin in claim.pins()])

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.tracker, self.written)

    @property
    def stages(self) -> list[Stage]:
        """The code by folder. A small project is one stage."""
        return self.graph.summarised(folder_stages)

    def _groups_in(self, path: str) -> dict[str, Unit]:
        """A file's module and classes, by their node."""
        if path not in self._groups:
            self._groups[path] = {unit.scope: unit for unit in units_in(self.graph.files[path])}
        return self._groups[path]

    def members_in(self, path: str) -> list[str]:
        return [member for unit in self._groups_in(path).values() for member in unit.members]

    def _what_is_left(self, group: Unit) -> Unit:
        if not self.written.units:
            return group
        return replace(group, members=tuple(m for m in group.members if self._membership.owner(m) is None))

    def written_units(self) -> list[Unit]:
        """Stage by stage. The stages that a request passes through come first, in its order."""
        files = self.written.units
        passed = (files[unit_id].stage for unit_id, _ in self.trace if unit_id in files)
        order = list(dict.fromkeys([*passed, *sorted(file.stage for file in files.values())]))
        ids = sorted(files, key=lambda unit_id: (not files[unit_id].stage, order.index(files[unit_id].stage)))
        return list(filter(None, map(self.find, ids)))

    def unwritten_units(self, stage: Stage) -> list[Unit]:
        """The classes and modules, less the functions that written units hold. The largest come first."""
        groups = (group for path in stage.paths for group in self._groups_in(path).values())
        units = (self._what_is_left(group) for group in groups if group.id not in self.written.units)
        return sorted((unit for unit in units if unit.members), key=lambda unit: -len(unit.members))

    def find(self, unit_id: str) -> Unit | None:
        if file := self.written.units.get(unit_id):
            paths = (path for path in self._membership.paths[unit_id] if self.graph.files[path].language.is_code)
            members = (m for path in paths for m in self.members_in(path) if self._membership.owner(m) == unit_id)
            return Unit(unit_id, file.title.replace("`", ""), tuple(members))
        groups = (group for path in paths_for(self.graph, unit_id) for group in self._groups_in(path).values())
        named = [self._what_is_left(group) for group in groups if group.id == unit_id]
        return replace(named[0], members=tuple(m for group in named for m in group.members)) if named else None

    def members_of(self, unit_id: str) -> tuple[str, ...]:
        unit = self.find(unit_id)
        return unit.members if unit else ()

    def unit_id_of(self, node_id: str) -> str | None:
        """The written unit that holds a symbol, or else its class or its module. It reads only that file."""
        path, name = place(node_id)
        if self.written.units and (owner := self._membership.owner(node_id)):
            return owner
        if path not in self.graph.files or not self.graph.files[path].language.is_code:
            return None
        group = self._groups_in(path).get(node(path, name.partition(".")[0]))
        return group.id if group else id_for(path)

    def unit_of(self, node_id: str) -> Unit | None:
        unit_id = self.unit_id_of(node_id)
        return self.find(unit_id) if unit_id else None

    def reading(self, unit_id: str) -> Reading | None:
        """A written unit, or the written overview, against the code."""
        file = self.written.file(unit_id)
        if file and unit_id not in self._readings:
            unit = self.written.units.get(unit_id)
            gained = gains(self.tracker, unit, lambda: self.members_of(unit_id)) if unit else []
            reading = self._readings[unit_id] = read(self.tracker, file, gained)
            held = [Span(path, "", 1, 1) for path in self._membership.paths[unit_id]]
            summary = reworded(file.summary, reading.renames)
            if not reading.unchecked and (fault := unbacked(self.graph, summary, [*reading.evidence, *held])):
                reading.problems.append(Problem("summary", file.summary, "withdrawn", fault))
        return self._readings.get(unit_id)

    def written_summary(self, unit_id: str) -> str:
        """A written summary, unless it has been withdrawn."""
        file = self.written.file(unit_id)
        if file is None or "`" not in file.summary or (reading := self.reading(unit_id)) is None:
            return file.summary if file else ""
        is_withdrawn = any(problem.field == "summary" for problem in reading.problems)
        return "" if is_withdrawn else reworded(file.summary, reading.renames)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return {id_: reading for id_ in (*self.written.units, OVERVIEW) if (reading := self.reading(id_))}

    @cached_property
    def trace(self) -> list[tuple[str | None, Claim]]:
        """L1: the steps of one request, each with the unit that it reaches."""
        reading = self.reading(OVERVIEW)
        steps = reading.claims["trace"] if reading else []
        return [(self.unit_id_of(node(step.evidence[0].path, step.evidence[0].symbol)), step) for step in steps]
