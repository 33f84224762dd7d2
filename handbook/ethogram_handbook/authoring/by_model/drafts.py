"""A page's claims on their way through the gate and the review. Nothing is saved until both are over."""

from dataclasses import dataclass, replace
from typing import Any

from ethogram_handbook.authoring import submitting
from ethogram_handbook.authoring.briefs.review import claims_brief
from ethogram_handbook.authoring.briefs.shapes import Brief
from ethogram_handbook.authoring.by_model.prompts import ClaimDraft, PageDraft
from ethogram_handbook.authoring.refs import with_ranges_apart
from ethogram_handbook.claims.claim import FIELDS, OVERVIEW_FIELDS, Claim, Draft, Rejection
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.stored.files import LONGEST_TEXT, MOST_CLAIMS, OVERVIEW
from ethogram_handbook.claims.stored.folder import UnitFolder
from ethogram_handbook.claims.units.snapshot import Snapshot


@dataclass
class Drafts:
    unit_id: str
    summary: str
    claims: dict[str, ClaimDraft]
    """By the id of the outdated claim that each replaces, or else by a number."""
    outdated: set[str]
    """The stored claims that give way, whether or not one replaces them."""

    @classmethod
    def of(cls, brief: Brief, unit_id: str, page: PageDraft) -> "Drafts":
        """A model may touch only the claims that it was asked to rewrite."""
        asked = {claim["id"] for claim in brief.get("rewrite", ()) if claim["id"]}
        claims = {
            claim.id if claim.id in asked else f"new{at}": claim
            for at, claim in enumerate(page.claims[:MOST_CLAIMS], 1)
        }
        return cls(unit_id, page.summary[:LONGEST_TEXT], claims, asked.intersection([*claims, *page.remove]))

    def amend(self, page: PageDraft, allowed: set[str]) -> None:
        """Each keeps its place, because the order of a path or a trace matters."""
        self.claims |= {claim.id: claim for claim in page.claims if claim.id in allowed}
        self.claims = {id_: claim for id_, claim in self.claims.items() if id_ not in allowed.intersection(page.remove)}

    def verdicts(self, snapshot: Snapshot) -> dict[str, Claim | Rejection]:
        gate, fields = Gate(snapshot.graph), OVERVIEW_FIELDS if self.unit_id == OVERVIEW else FIELDS
        return {
            id_: gate.judge(
                Draft(claim.text, tuple(with_ranges_apart(claim.evidence)), tuple(claim.facts)), "model", claim.field
            )
            if claim.field in fields
            else Rejection(claim.text, f"its field must be one of {', '.join(fields)}")
            for id_, claim in self.claims.items()
        }

    def rejected(self, snapshot: Snapshot) -> list[tuple[ClaimDraft, str]]:
        return [
            (self.claims[id_].model_copy(update={"id": id_}), verdict.reason)
            for id_, verdict in self.verdicts(snapshot).items()
            if isinstance(verdict, Rejection)
        ]

    def to_review(self, snapshot: Snapshot, budget: int) -> list[Brief]:
        """The claims whose content the gate has not proved, in as many briefs as they need."""
        passed = ((id_, one) for id_, one in self.verdicts(snapshot).items() if isinstance(one, Claim))
        cited = [
            (self.unit_id, self.claims[id_].field, replace(one, id=id_))
            for id_, one in passed
            if not one.is_proved_in_content
        ]
        briefs: list[Brief] = []
        while cited:
            briefs.append(claims_brief(snapshot, cited, 0, budget))
            del cited[: len(briefs[-1]["claims"])]
        return briefs

    def save(self, snapshot: Snapshot, store: UnitFolder) -> dict[str, Any]:
        """An outdated claim whose rewriting is rejected stays as it was."""
        fields: dict[str, list[dict[str, Any]]] = {}
        for id_, verdict in self.verdicts(snapshot).items():
            if isinstance(verdict, Claim):
                draft = self.claims[id_].model_dump(exclude={"field"}) | {"id": id_ if id_ in self.outdated else None}
                fields.setdefault(self.claims[id_].field, []).append(draft)
        remove = sorted(self.outdated - self.claims.keys())
        if not (fields or remove):
            return {"accepted": 0, "saved": None}
        if self.unit_id == OVERVIEW:
            trace = fields.pop("trace", None)
            return submitting.submit_overview(
                snapshot, store, self.summary, trace, "model", harness=fields, add=True, remove=remove
            )
        return submitting.submit_unit(
            snapshot, store, self.unit_id, ("", self.summary), fields, add=True, remove=remove, author="model"
        )
