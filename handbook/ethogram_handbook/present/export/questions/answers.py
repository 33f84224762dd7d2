"""The shape of an answer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ethogram_handbook.claims.evidence.gate import Claim
from ethogram_handbook.present.export.questions.excerpts import Excerpt
from ethogram_handbook.present.export.settings import Setting

_MOST_SETTINGS = 10


@dataclass(frozen=True)
class Group:
    heading: str
    excerpts: list[Excerpt]
    setting: Setting | None = None


@dataclass(frozen=True)
class Question:
    id: str
    label: str  # for a menu
    text: str
    lead: str
    groups: list[Group]

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for group in self.groups for excerpt in group.excerpts]

    def written_about(self, claims: Iterable[Claim]) -> list[Claim]:
        """The written claims that cite its key lines."""
        keys = [excerpt.at(row) for excerpt in self.excerpts for row in excerpt.rows if row.is_key]
        written = (claim for claim in claims if claim.author != "derived")
        return [
            claim
            for claim in dict.fromkeys(written)
            if any(
                key.ref == span.ref and span.start <= key.start <= span.end for span in claim.evidence for key in keys
            )
        ]

    def steered_by(self, settings: Iterable[Setting]) -> list[Setting]:
        """The settings whose values reach its conditions. An answer that is made of settings needs no such list."""
        if any(group.setting for group in self.groups):
            return []
        reaching = defaultdict(list)
        for setting in settings:
            for link in setting.links:
                reaching[link.span.path, link.span.start].append(setting)
        lines = (
            (excerpt.span.path, row.number) for excerpt in self.excerpts for row in excerpt.rows if row.is_condition
        )
        return list({one.id: one for line in lines for one in reaching[line]}.values())[:_MOST_SETTINGS]


def groups_of(excerpts: dict[str, list[Excerpt]]) -> list[Group]:
    return [Group(heading, found) for heading, found in excerpts.items() if found]
