"""Takes an author's drafts through the gate and into a file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import Field

from ethogram_core import EthogramError
from ethogram_core.documents import Section, validated
from ethogram_handbook.claims.claim import Claim, Draft
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.pins.pins import pin
from ethogram_handbook.claims.stored.folder import OVERVIEW, UnitFolder, checked_id
from ethogram_handbook.claims.stored.format import MOST_CLAIMS, MOST_LINKS, OverviewFile, Text, UnitFile, Writer
from ethogram_handbook.claims.stored.membership import covers_now
from ethogram_handbook.claims.stored.reading import unbacked
from ethogram_handbook.claims.stored.review import record
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span, look_up
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.budget import Answer

Drafts = Sequence[Mapping[str, Any]]
_LONG_CITATION = 40  # lines


class _Submitted(Section):
    text: Text
    evidence: list[Text] = Field(default=[], max_length=MOST_LINKS)
    facts: list[Text] | None = Field(default=None, max_length=MOST_LINKS)


def stored_form(graph: Graph, claim: Claim) -> dict[str, Any]:
    links = [
        asdict(one) | {"callees": dict(one.callees)}
        for one in dict.fromkeys(pin(graph, span, claim.text) for span in claim.evidence)
    ]
    return {"text": claim.text, "author": claim.author, "facts": list(claim.facts), "evidence": links}


def with_claims(document: dict[str, Any], claims: Mapping[str, list[dict[str, Any]]]) -> dict[str, Any]:
    """A file's fields. A claim names its author only where that is not the file's."""

    def credited(claim: dict[str, Any]) -> dict[str, Any]:
        return claim | {"author": None if claim["author"] == document["author"] else claim["author"]}

    return document | {name: [credited(claim) for claim in found] for name, found in claims.items()}


def claims_of(file: UnitFile | OverviewFile) -> dict[str, list[dict[str, Any]]]:
    return {
        name: [claim.model_dump() | {"author": claim.author or file.author} for claim in claims]
        for name, claims in file.claims.items()
    }


def reviewed(snapshot: Snapshot, unit_id: str, document: dict[str, Any]) -> UnitFile:
    """The unit's file, with a record of its functions as they are now."""
    source = f"the unit {unit_id}"
    file = validated(UnitFile, document, source)
    written = replace(snapshot.written, units=snapshot.written.units | {unit_id: file})
    members = Snapshot(snapshot.graph, written).members_of(unit_id)
    return validated(UnitFile, document | {"reviewed": record(snapshot.graph, members)}, source)


class _Submission:
    def __init__(self, snapshot: Snapshot, unit_id: str, author: Writer) -> None:
        self.snapshot, self.unit_id, self.author = snapshot, unit_id, author
        self.gate = Gate(snapshot.graph)
        self.rejected: list[Answer] = []
        reading = snapshot.reading(unit_id)
        self.evidence: list[Span] = reading.evidence if reading else []
        self.doubted = set(reading.doubted if reading else ())
        """The claims that a new exit or write made stale, and that this submission leaves in the file unread."""
        self.dropped: list[str] = []
        self.broad: list[str] = []

    def merged(self, old: UnitFile | OverviewFile | None, fields: Mapping[str, Drafts], add: bool) -> dict[str, Any]:
        claims = claims_of(old) if old else {}
        for name, drafts in fields.items():
            if len(drafts) > MOST_CLAIMS:
                raise EthogramError(f"{name} has {len(drafts)} claims, and the limit is {MOST_CLAIMS}. Split the unit.")
            fresh = {claim.text: stored_form(self.snapshot.graph, claim) for claim in self._judge(name, drafts)}
            stored = {claim["text"]: claim for claim in claims.get(name, [])}
            self.doubted -= fresh.keys()
            if add or (drafts and not fresh):  # a field whose every new claim failed keeps what it had
                fresh = stored | fresh
            self.dropped += (text for text in stored if text not in fresh)
            self.doubted -= set(self.dropped)
            claims[name] = list(fresh.values())
        return with_claims({"author": self.author}, claims)

    def _judge(self, name: str, drafts: Drafts) -> list[Claim]:
        accepted = []
        for given in drafts:
            try:
                draft = validated(_Submitted, given, "the claim")
            except EthogramError as error:
                self.reject(name, str(given.get("text", "")), " ".join(str(error).split()))
                continue
            verdict = self.gate.judge(Draft(draft.text, tuple(draft.evidence), tuple(draft.facts or ())), self.author)
            if isinstance(verdict, Claim):
                accepted.append(verdict)
                self.evidence += verdict.evidence
                self.broad += (span.ref for span in verdict.evidence if span.end - span.start >= _LONG_CITATION)
            else:
                self.reject(name, verdict.text, verdict.reason)
        return accepted

    def reject(self, name: str, text: str, reason: str) -> None:
        self.rejected.append({"field": name, "text": clip(text, 400), "reason": reason})

    def backed(self, name: str, text: str) -> str:
        if fault := unbacked(self.snapshot.graph, text, self.evidence):
            self.reject(name, text, fault)
        return "" if fault else text

    def result(self, path: str | None) -> Answer:
        gate = self.gate
        answer = {"id": self.unit_id, "accepted": gate.accepted, "rejected": self.rejected, "saved": path}
        answer["links"] = f"{gate.links_resolved} of {gate.links} links resolved"
        if gate.dropped_links:
            answer["dropped_links"] = gate.dropped_links[:20]
        if self.dropped and path:
            answer["replaced"] = [clip(text, 80) for text in self.dropped[:20]]
        if self.broad:
            answer["advice"] = (
                f"Over {_LONG_CITATION} lines of {listing(dict.fromkeys(self.broad))} are cited, and an edit to any "
                "of them makes the claim stale. Cite the few that show it, as path:10-24."
            )
        if self.rejected:
            how = (
                "with add: true, which keeps the accepted ones"
                if path and self.unit_id != OVERVIEW
                else "with the rest"
            )
            answer["next"] = f"Correct the rejected claims and submit them again {how}."
        return answer


def submit_unit(
    snapshot: Snapshot,
    store: UnitFolder,
    unit_id: str,
    heading: tuple[str, str],
    fields: Mapping[str, Drafts],
    *,
    covers: Sequence[str] | None,
    add: bool,
    author: Writer,
) -> Answer:
    """A field that is given replaces the stored one, unless `add`. Nothing is saved if every claim fails."""
    unit_id = checked_id(unit_id)
    store.path_for(unit_id)
    old, existing = snapshot.written.units.get(unit_id), snapshot.find(unit_id)
    submission = _Submission(snapshot, unit_id, author)
    document = submission.merged(old, fields, add)
    if not submission.gate.accepted and (submission.rejected or not (existing or covers)):
        if not submission.rejected:
            raise EthogramError(f"{unit_id} is new, so give it claims with evidence, or the code that it covers.")
        return submission.result(None)
    held = covers_now(snapshot.tracker, old) if old else list(existing.members) if existing else []
    if covers is not None:
        held = []
        for ref in covers:
            found = look_up(snapshot.graph, ref)
            if len(found.matches) == 1:
                held.append(found.matches[0].span.ref)
            else:
                submission.reject("covers", ref, found.complaint(ref))
    submission.evidence += (
        Span(path, "", 1, 1) for ref in held if (path := ref.partition("::")[0]) in snapshot.graph.files
    )
    title, summary = submission.backed("title", heading[0].strip()), submission.backed("summary", heading[1].strip())
    document["title"] = title or (existing.title if existing else unit_id.replace("-", " ").capitalize())
    document |= {"summary": summary or (old.summary if old else ""), "covers": sorted(set(held))}
    if old and submission.doubted:  # a new record would make them current again
        file = validated(UnitFile, document | {"reviewed": old.reviewed}, f"the unit {unit_id}")
    else:
        file = reviewed(snapshot, unit_id, document)
    return submission.result(store.save(unit_id, file))


def submit_overview(snapshot: Snapshot, store: UnitFolder, summary: str, trace: Drafts, author: Writer) -> Answer:
    store.path_for(OVERVIEW)
    submission = _Submission(snapshot, OVERVIEW, author)
    document = submission.merged(snapshot.written.overview, {"trace": trace}, add=False)
    if not submission.gate.accepted:
        if not submission.rejected:
            raise EthogramError("The trace is empty. Give the steps of one request, each with evidence.")
        return submission.result(None)
    document["summary"] = submission.backed("summary", summary.strip())
    return submission.result(store.save(OVERVIEW, validated(OverviewFile, document, "the overview")))
