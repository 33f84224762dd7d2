"""Takes an author's drafts through the gate and into a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from ethogram_core import EthogramError, counted
from ethogram_core.documents import Section, validated
from ethogram_handbook.authoring.briefs.choosing import is_unwritten, passed_over
from ethogram_handbook.authoring.refs import with_folders_opened, with_ranges_apart
from ethogram_handbook.claims.claim import PARTS, Claim, Draft
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.stored.files import (
    LONGEST_TEXT,
    MOST_CLAIMS,
    MOST_LINKS,
    OVERVIEW,
    StoredClaim,
    UnitFile,
    Writer,
    new_id,
)
from ethogram_handbook.claims.stored.folder import UnitFolder, checked_id
from ethogram_handbook.claims.stored.membership import covers_now
from ethogram_handbook.claims.stored.reading import unbacked
from ethogram_handbook.claims.stored.review import record
from ethogram_handbook.claims.stored.standing import stored_form
from ethogram_handbook.claims.units.coverage import LONGEST_CITATION
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.claims import cited, evidence_of

Answer = dict[str, Any]
Drafts = Sequence[Mapping[str, Any]]
_MOST_LISTED = 20


class _Submitted(Section):
    text: str = Field(max_length=LONGEST_TEXT)
    evidence: list[str] = Field(default=[], max_length=MOST_LINKS)
    facts: list[str] | None = Field(default=None, max_length=MOST_LINKS)
    id: str | None = None


def with_review(snapshot: Snapshot, unit_id: str, file: UnitFile) -> UnitFile:
    """The unit's file, with a record of its functions as they are now."""
    written = replace(snapshot.written, units=snapshot.written.units | {unit_id: file})
    return replace(file, reviewed=record(snapshot.graph, Snapshot(snapshot.graph, written).members_of(unit_id)))


class _Submission:
    def __init__(self, snapshot: Snapshot, unit_id: str, author: Writer) -> None:
        self.snapshot, self.unit_id, self.author = snapshot, unit_id, author
        self.gate = Gate(snapshot.graph)
        self.old = snapshot.written.file(unit_id)
        self.claims = {name: list(claims) for name, claims in self.old.claims.items()} if self.old else {}
        self.accepted: list[tuple[str, Claim]] = []
        self.rejected: list[Answer] = []
        self.removed: list[str] = []
        self.replaced: list[str] = []
        reading = snapshot.reading(unit_id)
        self.evidence: list[Span] = reading.evidence if reading else []
        self._doubted = reading.doubted if reading else set()

    @property
    def stored(self) -> dict[str, tuple[StoredClaim, ...]]:
        return {name: tuple(claims) for name, claims in self.claims.items()}

    @property
    def leaves_doubted_claims(self) -> bool:
        """Whether claims that a new exit or write made stale stay in the file, unread."""
        return not self._doubted.isdisjoint(self._ids().keys() - {claim.id for _, claim in self.accepted})

    def _ids(self) -> dict[str, str]:
        """Each claim's field."""
        return {claim.id: name for name, claims in self.claims.items() for claim in claims}

    def remove(self, ids: Sequence[str]) -> None:
        for claim_id in dict.fromkeys(ids):
            if name := self._ids().get(claim_id):
                self.claims[name] = [claim for claim in self.claims[name] if claim.id != claim_id]
                self.removed.append(claim_id)
            else:
                self.reject("remove", claim_id, f"{self.unit_id} has no claim with this id. Its page shows the ids")

    def take(self, name: str, drafts: Drafts, *, add: bool) -> None:
        """A draft with an id, or with a stored claim's text, takes that claim's place. Such an id implies `add`."""
        if len(drafts) > MOST_CLAIMS:
            raise EthogramError(f"{name} has {len(drafts)} claims, and the limit is {MOST_CLAIMS}. Split the unit.")
        before = list(self.claims.setdefault(name, []))
        fresh = [claim for given in drafts if (claim := self._judged(name, given))]
        # A field whose every new claim failed keeps what it had.
        if not (add or any(given.get("id") for given in drafts) or (drafts and not fresh)):
            self.claims[name] = list({claim.id: claim for claim in fresh}.values())
            self.replaced += (claim.text for claim in before if claim.id not in {one.id for one in fresh})

    def _judged(self, name: str, given: Mapping[str, Any]) -> StoredClaim | None:
        if isinstance(outcome := self._admitted(name, given), str):
            self.reject(name, str(given.get("text", "")), outcome)
            return None
        return outcome

    def _admitted(self, name: str, given: Mapping[str, Any]) -> StoredClaim | str:
        """The claim as it is stored, or why it is not."""
        try:
            draft = validated(_Submitted, given, "the claim")
        except EthogramError as error:
            return " ".join(str(error).split())
        if draft.id and draft.id not in self._ids():
            return f"{self.unit_id} has no claim {draft.id[:40]}. Leave out the id to add it"
        if any(len(one) > LONGEST_TEXT for one in draft.facts or ()):
            return f"a fact has at most {LONGEST_TEXT:,} characters"
        facts = tuple(" ".join(fact.split("\n")).strip() for fact in draft.facts or ())
        if len(evidence := tuple(with_ranges_apart(draft.evidence))) > MOST_LINKS:
            return f"a claim cites at most {MOST_LINKS} places"
        verdict = self.gate.judge(Draft(draft.text, evidence, facts), self.author, name)
        if not isinstance(verdict, Claim):
            return verdict.reason
        same = (claim.id for claim in self.claims[name] if claim.text == draft.text)
        claim = replace(verdict, id=draft.id or next(same, "") or new_id(self.unit_id, name, draft.text, self._ids()))
        self.accepted.append((name, claim))
        self.evidence += claim.evidence
        return self._put(name, stored_form(self.gate, claim, name, self.author))

    def _put(self, name: str, claim: StoredClaim) -> StoredClaim:
        if (home := self._ids().get(claim.id)) != name:
            if home:
                self.claims[home] = [one for one in self.claims[home] if one.id != claim.id]
            self.claims[name].append(claim)
        self.claims[name] = [claim if one.id == claim.id else one for one in self.claims[name]]
        return claim

    def reject(self, name: str, text: str, reason: str) -> None:
        self.rejected.append({"field": name, "text": clip(text, 400), "reason": reason})

    def backed(self, name: str, text: str) -> str:
        if fault := unbacked(self.snapshot.graph, text, self.evidence):
            self.reject(name, text, fault)
        return "" if fault else text.strip()

    def covered(self, refs: Sequence[str]) -> list[str]:
        held = []
        for ref in with_folders_opened(self.snapshot.graph, refs):
            found = look_up(self.snapshot.graph, ref)
            if len(found.matches) == 1:
                held.append(found.matches[0].span.ref)
            else:
                self.reject("covers", ref, found.complaint(ref))
        return held

    def result(self, path: str | None) -> Answer:
        gate = self.gate
        answer = {"id": self.unit_id, "accepted": gate.accepted, "rejected": self.rejected, "saved": path}
        answer["claims"] = [self._accepted(name, claim) for name, claim in self.accepted]
        answer["links"] = f"{gate.links_resolved} of {counted(gate.links, 'link')} resolved"
        for key, items in (("dropped_links", gate.dropped_links), ("replaced", self.replaced if path else [])):
            if items:
                answer |= {key: [clip(item, 200) for item in items[:_MOST_LISTED]], f"{key}_total": len(items)}
        if self.removed and path:
            answer["removed"] = self.removed
        spans = (span for _, claim in self.accepted for span in claim.evidence)
        if broad := dict.fromkeys(span.ref for span in spans if span.end - span.start >= LONGEST_CITATION):
            answer["advice"] = (
                f"Over {LONGEST_CITATION} lines of {listing(broad)} are cited, and an edit to any "
                "of them makes the claim stale. Cite the few that show it, as path:10-24."
            )
        if self.rejected:
            how = "with add: true, which keeps the accepted ones" if path else "with the rest"
            answer["next"] = f"Correct the rejected claims and submit them again {how}."
        return answer

    def _accepted(self, name: str, claim: Claim) -> Answer:
        entry: Answer = {"id": claim.id, "field": name, "text": clip(claim.text, 60), "status": claim.status}
        if claim.proofs:
            entry["proved"] = claim.proved
        if claim.status == "cited":
            entry["unchecked"] = self.gate.advice(claim)
        if claim.overrides:
            entry["overrides"] = list(claim.overrides)
        return entry


def submit_unit(
    snapshot: Snapshot,
    store: UnitFolder,
    unit_id: str,
    heading: tuple[str, str],
    fields: Mapping[str, Drafts],
    *,
    covers: Sequence[str] | None = None,
    stage: str | None = None,
    add: bool = False,
    remove: Sequence[str] = (),
    author: Writer = "agent",
) -> Answer:
    """A field that is given replaces the stored one, unless `add`. Nothing is saved if every claim fails."""
    unit_id = checked_id(unit_id)
    store.path_for(unit_id)
    submission, existing = _Submission(snapshot, unit_id, author), snapshot.find(unit_id)
    submission.remove(remove)
    for name, drafts in fields.items():
        submission.take(name, drafts, add=add)
    if not (submission.accepted or submission.removed) and (submission.rejected or not (existing or covers)):
        if not submission.rejected:
            raise EthogramError(f"{unit_id} is new, so give it claims with evidence, or the code that it covers.")
        return submission.result(None)
    old = submission.old or UnitFile(
        existing.title if existing else unit_id.replace("-", " ").capitalize(), author=author
    )
    held = covers_now(snapshot.tracker, old) if submission.old else list(existing.members) if existing else []
    held = held if covers is None else submission.covered(covers)
    paths = (ref.partition("::")[0] for ref in held)
    submission.evidence += (Span(path, "", 1, 1) for path in paths if path in snapshot.graph.files)
    file = replace(
        old,
        title=submission.backed("title", heading[0]) or old.title,
        summary=submission.backed("summary", heading[1]) or old.summary,
        stage=old.stage if stage is None else stage.strip(),
        covers=tuple(sorted(set(held))),
        claims=submission.stored,
    )
    file.check_limits(f"The unit {unit_id}")
    if not submission.leaves_doubted_claims:  # a new record would make them current again
        file = with_review(snapshot, unit_id, file)
    result = submission.result(store.save(unit_id, file))
    if submission.old and submission.accepted and covers is None and is_unwritten(snapshot, unit_id):
        left = passed_over(snapshot, unit_id, submission.evidence)
        result |= {"uncited": cited(map(evidence_of, left))} if left else {}
    return result


def submit_overview(
    snapshot: Snapshot,
    store: UnitFolder,
    summary: str,
    trace: Drafts | None,
    author: Writer = "agent",
    *,
    harness: Mapping[str, Drafts] | None = None,
    add: bool = False,
    remove: Sequence[str] = (),
) -> Answer:
    """The trace, and each part of the harness that is given, replaces the stored one, unless `add`."""
    store.path_for(OVERVIEW)
    if unknown := (harness or {}).keys() - set(PARTS):
        raise EthogramError(f"A harness has no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    submission = _Submission(snapshot, OVERVIEW, author)
    submission.remove(remove)
    for name, drafts in (({"trace": trace} if trace else {}) | dict(harness or {})).items():
        submission.take(name, drafts, add=add)
    if not (submission.accepted or submission.removed) and (submission.rejected or not submission.old):
        if not submission.rejected:
            raise EthogramError("The trace is empty. Give the steps of one request, each with evidence.")
        return submission.result(None)
    old = submission.old or UnitFile("Overview", author=author)
    file = replace(old, summary=submission.backed("summary", summary) or old.summary, claims=submission.stored)
    return submission.result(store.save(OVERVIEW, file))
