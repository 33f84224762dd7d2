"""All that is said of one unit: what was written, and what the facts show."""

from functools import cached_property

from ethogram_handbook.claims.claim import FIELDS, Claim
from ethogram_handbook.claims.units.card import Card, card_of, own_summary
from ethogram_handbook.claims.units.derived import derived_claims
from ethogram_handbook.claims.units.sharing import Shared, shared_by
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.claims.units.values import Value, Values
from ethogram_handbook.claims.units.view import UnitView


class Page:
    def __init__(self, snapshot: Snapshot, unit: Unit) -> None:
        self.snapshot, self.unit, self.view = snapshot, unit, UnitView(snapshot.graph, unit)

    @property
    def author(self) -> str:
        return "derived" if self.unit.is_unwritten else self.snapshot.written.units[self.unit.id].author

    @property
    def stage(self) -> str:
        return "" if self.unit.is_unwritten else self.snapshot.written.units[self.unit.id].stage

    @property
    def summary(self) -> str:
        if self.unit.is_unwritten:
            return own_summary(self.snapshot.graph, self.unit.scope)
        return self.snapshot.written_summary(self.unit.id)

    @cached_property
    def card(self) -> Card:
        return card_of(self.view, self.snapshot.unit_id_of)

    @cached_property
    def settings(self) -> list[Value]:
        return Values(self.snapshot.graph).read_by(self.view.bodies)

    @cached_property
    def shared(self) -> list[Shared]:
        return shared_by(self.view)

    @cached_property
    def claims(self) -> dict[str, list[Claim]]:
        """In each field the written claims come first."""
        reading, facts = self.snapshot.reading(self.unit.id), derived_claims(self.view)
        written = reading.claims if reading else {}
        return {name: [*written.get(name, ()), *facts.get(name, ())] for name in FIELDS}
