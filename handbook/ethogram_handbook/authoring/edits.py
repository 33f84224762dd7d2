"""Cheap edits: several units in one call, and claims that find their own unit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from ethogram_core import EthogramError
from ethogram_core.documents import Section, validated
from ethogram_handbook.authoring.refs import with_ranges_apart
from ethogram_handbook.authoring.submitting import submit_unit
from ethogram_handbook.claims.claim import FIELDS
from ethogram_handbook.claims.stored.files import Writer
from ethogram_handbook.claims.stored.folder import UnitFolder
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.model.words import clip

Answer = dict[str, Any]
MOST_UNITS = 100
_UNCITED = (
    "`uncited` has lines of the briefs that seem to decide something, and that no claim cites. Look at each, and with "
    "add: true send a claim for those that hold a rule which someone would ask about."
)


class _Edit(Section):
    id: str = ""
    title: str = ""
    summary: str = ""
    stage: str | None = None
    covers: list[str] | None = None
    add: bool = False
    remove: list[str] = Field(default=[])
    claims: dict[str, list[dict[str, Any]]] = Field(default={})


def submit_one(snapshot: Snapshot, store: UnitFolder, given: Mapping[str, Any], author: Writer) -> Answer:
    """Without an id, each claim is added to the unit that covers its code."""
    edit = _checked(given)
    if edit.id:
        return _submit(snapshot, store, edit, author)
    edits, rejected = _routed(snapshot, edit)
    results = [_submit(snapshot, store, one, author) for one in edits]
    if len(results) == 1 and not rejected:
        return results[0]
    return _summed(results) | {"rejected": rejected + [one for result in results for one in result["rejected"]]}


def submit_many(snapshot: Snapshot, store: UnitFolder, units: Sequence[Mapping[str, Any]], author: Writer) -> Answer:
    """One that cannot be saved does not stop the others."""
    if not 0 < len(units) <= MOST_UNITS:
        raise EthogramError(f"units has {len(units)} entries. Give from 1 to {MOST_UNITS}.")
    results: list[Answer] = []
    for at, given in enumerate(units):
        try:
            results.append(submit_one(snapshot, store, given, author))
        except EthogramError as error:
            rejection = {"field": "units", "text": f"entry {at + 1}", "reason": " ".join(str(error).split())}
            results.append({"id": clip(str(given.get("id", "")), 100), "accepted": 0, "rejected": [rejection]})
    return _summed(results)


def _checked(given: Mapping[str, Any]) -> _Edit:
    if unknown := given.keys() - {*FIELDS, *_Edit.model_fields} | given.keys() & {"claims"}:
        raise EthogramError(f"A unit has no field {min(unknown)}. Claims go in {', '.join(FIELDS)}.")
    present = {key: value for key, value in given.items() if value is not None}
    claims = {name: present.pop(name) for name in FIELDS if name in present}
    return validated(_Edit, present | {"claims": claims}, "the unit")


def _submit(snapshot: Snapshot, store: UnitFolder, edit: _Edit, author: Writer) -> Answer:
    written = store.current()  # an earlier edit of the same call may have changed it
    now = snapshot if written is snapshot.written else Snapshot(snapshot.graph, written)
    options: Answer = {"covers": edit.covers, "stage": edit.stage, "add": edit.add, "remove": edit.remove}
    return submit_unit(now, store, edit.id, (edit.title, edit.summary), edit.claims, author=author, **options)


def _routed(snapshot: Snapshot, edit: _Edit) -> tuple[list[_Edit], list[Answer]]:
    if edit.title or edit.summary or edit.covers or edit.stage or not (edit.remove or any(edit.claims.values())):
        raise EthogramError("Give the unit's `id`. Only claims, and ids to `remove`, can find their own unit.")
    homes = {claim.id: id_ for id_, file in snapshot.written.units.items() for _, claim in file.every_claim()}
    claims: dict[str, dict[str, list[Answer]]] = defaultdict(lambda: defaultdict(list))
    removals: dict[str, list[str]] = defaultdict(list)
    rejected: list[Answer] = []
    for claim_id in edit.remove:
        if claim_id in homes:
            removals[homes[claim_id]].append(claim_id)
        else:
            rejected.append({"field": "remove", "text": claim_id[:40], "reason": "no unit has a claim with this id"})
    for name, draft in ((name, draft) for name, drafts in edit.claims.items() for draft in drafts):
        try:
            claims[homes.get(str(draft.get("id"))) or _unit_for(snapshot, draft.get("evidence"))][name].append(draft)
        except EthogramError as error:
            rejected.append({"field": name, "text": clip(str(draft.get("text", "")), 400), "reason": str(error)})
    ids = dict.fromkeys([*claims, *removals])
    return [_Edit(id=id_, add=True, claims=claims[id_], remove=removals[id_]) for id_ in ids], rejected


def _unit_for(snapshot: Snapshot, evidence: object) -> str:
    """The first written unit that holds cited code, or else the class or module of the first citation."""
    refs = with_ranges_apart(map(str, evidence if isinstance(evidence, list) else ()))
    found = {ref: look_up(snapshot.graph, ref) for ref in refs}
    spans = (one.matches[0].span for one in found.values() if len(one.matches) == 1)
    ids = [id_ for span in spans if (id_ := snapshot.unit_id_of(f"{span.path}::{span.symbol}"))]
    if not ids:
        complaints = [one.complaint(ref) for ref, one in found.items() if len(one.matches) != 1]
        raise EthogramError("; ".join(complaints) or "it cites no source code, so give the `id` of its unit")
    return next((id_ for id_ in ids if id_ in snapshot.written.units), ids[0])


def _summed(results: list[Answer]) -> Answer:
    answer: Answer = {"accepted": sum(result["accepted"] for result in results), "units": [*map(_in_short, results)]}
    if any(result["rejected"] for result in results):
        answer["next"] = "Correct what was rejected, and send only that again, with add: true."
    if any("uncited" in result for result in results):
        answer["advice"] = _UNCITED
    return answer


def _in_short(result: Answer) -> Answer:
    """The accepted claims are only counted."""
    short = {key: value for key, value in result.items() if value and key not in ("claims", "links", "next", "saved")}
    if "claims" in result and result["accepted"]:
        short["verified"] = sum(claim["status"] == "verified" for claim in result["claims"])
    return short | {"saved": bool(result.get("saved"))}
