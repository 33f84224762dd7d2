"""The handbook's content for one state of the code and the unit files. Everything in it has just passed the gate."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.claims.evidence.gate import Claim, Draft, Gate
from ethogram_handbook.claims.evidence.tracking import Tracker, reworded
from ethogram_handbook.claims.units.anatomy.parts import Anatomy, Step
from ethogram_handbook.claims.units.card import Card, card_of, summary_of
from ethogram_handbook.claims.units.claims.exits import exits
from ethogram_handbook.claims.units.claims.flow import gates, success_path, triggers
from ethogram_handbook.claims.units.claims.state import state_changes
from ethogram_handbook.claims.units.derive import Unit
from ethogram_handbook.claims.units.derived import DerivedUnits
from ethogram_handbook.claims.units.sharing import Shared, shared_by
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.steering import Steering, steering_of
from ethogram_handbook.claims.units.stored.folder import OVERVIEW, Written
from ethogram_handbook.claims.units.stored.membership import Membership
from ethogram_handbook.claims.units.stored.merging import merged
from ethogram_handbook.claims.units.stored.reading import Problem, Reading, read, unbacked
from ethogram_handbook.claims.units.stored.review import gains
from ethogram_handbook.claims.units.topics.items import Item, Topic
from ethogram_handbook.claims.units.topics.listing import items_of
from ethogram_handbook.claims.units.view import FIELDS, UnitView
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.ids import place


def derived_drafts(view: UnitView) -> dict[str, list[Draft]]:
    drafts = {"trigger": triggers(view), "state_changes": state_changes(view), "success_path": success_path(view)}
    drafts |= exits(view)
    drafts["permission"] += gates(view, about_permission=True)
    return {field: drafts.get(field, []) for field in FIELDS}


@dataclass
class Page:
    """One unit."""

    snapshot: "Snapshot"
    view: UnitView

    @cached_property
    def gate(self) -> Gate:
        """The tally of its derived claims."""
        return Gate(self.view.graph)

    @cached_property
    def author(self) -> str:
        file = self.snapshot.written.units.get(self.view.unit.id)
        return file.author if file else "derived"

    @cached_property
    def summary(self) -> str:
        return self.snapshot.written_summary(self.view.unit.id) or summary_of(self.view)

    @cached_property
    def card(self) -> Card:
        return card_of(self.view, self.snapshot.unit_id_of)

    @cached_property
    def settings(self) -> list[Steering]:
        return steering_of(self.view, Reader(self.view.graph))

    @cached_property
    def shared(self) -> list[Shared]:
        return shared_by(self.view, Reader(self.view.graph))

    @cached_property
    def claims(self) -> dict[str, list[Claim]]:
        derived = {field: self.gate.admit(drafts, "derived") for field, drafts in derived_drafts(self.view).items()}
        reading = self.snapshot.reading(self.view.unit.id)
        return merged(self.view.graph, reading.claims, derived) if reading else derived


class Snapshot:
    def __init__(self, derived_units: DerivedUnits, written: Written | None = None) -> None:
        self.derived_units, self.graph, self.written = derived_units, derived_units.graph, written or Written()
        self.version = self.graph.version
        self.gate = Gate(self.graph)
        """The tally of the derived trace."""
        self._topics: dict[Topic, list[Item]] = {}
        self._pages: dict[str, Page] = {}
        self._readings: dict[str, Reading] = {}
        self._groups: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def tracker(self) -> Tracker:
        files = filter(None, (*self.written.units.values(), self.written.overview))
        claims = (claim for file in files for field in file.claims.values() for claim in field)
        return Tracker(self.graph, [link.pin for claim in claims for link in claim.evidence])

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.tracker, self.written)

    def _grouped(self, stage: Stage) -> dict[str, list[str]]:
        """The members of each unit in a stage, once the written units have taken theirs."""
        if stage.id not in self._groups:
            groups = self._groups[stage.id] = defaultdict(list)
            derived = self.derived_units.units(stage)
            ranks = {member: rank for unit in derived for rank, member in enumerate(unit.members)}
            for member, unit_id in self._membership.arrange(derived).items():
                groups[unit_id].append(member)
            for members in groups.values():
                members.sort(key=ranks.__getitem__)
        return self._groups[stage.id]

    def _stages_of(self, unit_id: str) -> list[Stage]:
        held = (self.derived_units.stage_of(path) for path in self._membership.paths[unit_id])
        named = (stage for stage in self.derived_units.stages if stage.id == unit_id.rpartition(".")[0])
        return list({stage.id: stage for stage in (*held, *named) if stage}.values()) or self.derived_units.stages[:1]

    def units(self, stage: Stage) -> list[Unit]:
        """Written units first. One that spans stages is listed in each."""
        written = [unit_id for unit_id in self.written.units if stage in self._stages_of(unit_id)]
        derived = [unit.id for unit in self.derived_units.units(stage)]
        return list(filter(None, map(self.find, dict.fromkeys([*written, *derived]))))

    def find(self, unit_id: str) -> Unit | None:
        if file := self.written.units.get(unit_id):
            members = (member for stage in self._stages_of(unit_id) for member in self._grouped(stage).get(unit_id, ()))
            return Unit(unit_id, file.title.replace("`", ""), tuple(members))
        unit = self.derived_units.find(unit_id)
        stage = self.derived_units.stage_of(place(unit.members[0]).path) if unit and self.written.units else None
        if unit and stage:
            left = self._grouped(stage).get(unit_id)
            return Unit(unit.id, unit.title, tuple(left)) if left else None
        return unit

    def members_of(self, unit_id: str) -> tuple[str, ...]:
        unit = self.find(unit_id)
        return unit.members if unit else ()

    def unit_id_of(self, node_id: str) -> str | None:
        member = self.derived_units.member_for(*place(node_id))
        stage = self.derived_units.stage_of(place(node_id).path)
        if not self.written.units:
            return self.derived_units.unit_with(member).id if member else None
        owner = self._membership.owner(node_id)
        if owner and member != node_id:
            return owner
        return (
            next((id_ for id_, members in self._grouped(stage).items() if member in members), None) if stage else None
        )

    def unit_of(self, node_id: str) -> Unit | None:
        unit_id = self.unit_id_of(node_id)
        return self.find(unit_id) if unit_id else None

    def page(self, unit: Unit) -> Page:
        if unit.id not in self._pages:
            self._pages[unit.id] = Page(self, UnitView(self.graph, unit))
        return self._pages[unit.id]

    def reading(self, unit_id: str) -> Reading | None:
        """A written unit, or the written overview, against the code."""
        file = self.written.overview if unit_id == OVERVIEW else self.written.units.get(unit_id)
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
        file = self.written.overview if unit_id == OVERVIEW else self.written.units.get(unit_id)
        if file is None or "`" not in file.summary or (reading := self.reading(unit_id)) is None:
            return file.summary if file else ""
        is_withdrawn = any(problem.field == "summary" for problem in reading.problems)
        return "" if is_withdrawn else reworded(file.summary, reading.renames)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return {id_: reading for id_ in (*self.written.units, OVERVIEW) if (reading := self.reading(id_))}

    @cached_property
    def anatomy(self) -> Anatomy:
        from ethogram_handbook.claims.units.anatomy.finding import anatomy_of  # it loads NetworkX

        return anatomy_of(self.derived_units, self.unit_id_of)

    def topic(self, topic: Topic) -> list[Item]:
        if topic not in self._topics:
            self._topics[topic] = items_of(topic, self.derived_units, self.anatomy)
        return self._topics[topic]

    @cached_property
    def route(self) -> list[tuple[Step, Claim]]:
        """The derived steps that pass the gate."""
        judged = ((step, self.gate.judge(step.draft, "derived")) for step in self.anatomy.route)
        return [(step, claim) for step, claim in judged if isinstance(claim, Claim)]

    @cached_property
    def derived_trace(self) -> list[tuple[str | None, Claim]]:
        return [(self.unit_id_of(step.callee), claim) for step, claim in self.route]

    @cached_property
    def trace(self) -> list[tuple[str | None, Claim]]:
        """L1: the steps of one request, each with the unit that it reaches."""
        reading = self.reading(OVERVIEW)
        steps = reading.claims["trace"] if reading else []
        return [
            (self.unit_id_of(f"{s.evidence[0].path}::{s.evidence[0].symbol}"), s) for s in steps
        ] or self.derived_trace
