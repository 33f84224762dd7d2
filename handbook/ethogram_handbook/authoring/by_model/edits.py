"""What the pipeline reads from and writes to the handbook, each under one lock on one state of the code."""

from collections.abc import Sequence

from ethogram_core import EthogramError
from ethogram_handbook.authoring import briefs
from ethogram_handbook.authoring.by_model.prompts import ClaimDraft, PageDraft, Plan
from ethogram_handbook.authoring.submitting import claims_of, reviewed, stored_form, with_claims
from ethogram_handbook.claims.claim import Claim, Draft, Rejection
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.stored.folder import OVERVIEW, UnitFolder, checked_id
from ethogram_handbook.claims.stored.format import LONGEST_TEXT, MOST_CLAIMS, MOST_LINKS, OverviewFile, UnitFile
from ethogram_handbook.claims.stored.reading import unbacked
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.present.budget import Answer, largest_that_fits


def needs_organising(snapshot: Snapshot, stage: Stage) -> bool:
    units = snapshot.unwritten_units(stage)
    return bool(units) and not snapshot.written.units


def stage_brief(snapshot: Snapshot, stage: Stage, budget: int) -> Answer:
    units, trace = snapshot.unwritten_units(stage), [claim.text for _, claim in snapshot.trace]

    def build(members: int) -> Answer:
        found = [{"id": unit.id, "title": unit.title, "members": list(unit.members[:members])} for unit in units]
        return {"request": trace, "units": found}

    return largest_that_fits(build, max(len(unit.members) for unit in units), budget)


def apply_plan(snapshot: Snapshot, store: UnitFolder, stage: Stage, plan: Plan) -> None:
    """Save the planned units with no claims yet. What the plan leaves out or gets wrong stays as it was derived."""
    found = {unit.id: unit for unit in snapshot.unwritten_units(stage)}
    members = {member for unit in found.values() for member in unit.members}
    owners: dict[str, str] = {}
    titles: dict[str, str] = {}
    for planned in plan.units:
        try:
            unit_id = checked_id(f"{stage.id}.{planned.id.rpartition('.')[2]}".lstrip("."))
        except EthogramError:
            continue
        titles.setdefault(unit_id, planned.title.strip()[:200] or unit_id)
        for member in (m for source in planned.from_units if source in found for m in found[source].members):
            owners.setdefault(member, unit_id)
        named = (match.node for ref in planned.members for match in look_up(snapshot.graph, ref).matches[:1])
        owners |= {member: unit_id for member in named if member in members}
    for unit_id, title in titles.items():
        covers = sorted(member for member, owner in owners.items() if owner == unit_id)
        if covers and unit_id not in snapshot.written.paths:
            store.save(unit_id, UnitFile.model_validate({"author": "model", "title": title, "covers": covers}))


def brief_for(snapshot: Snapshot, unit_id: str, budget: int) -> Answer:
    if unit_id == OVERVIEW:
        return briefs.overview_brief(snapshot, budget)
    unit = snapshot.find(unit_id)
    return briefs.unit_brief(snapshot, unit, budget) if unit else {}


def _judged(gate: Gate, unit_id: str, draft: ClaimDraft) -> Claim | Rejection:
    if (draft.field == "trace") != (unit_id == OVERVIEW):
        return Rejection(draft.text, "trace is the overview's only field, and no unit has it")
    if (
        max(map(len, [draft.text, *draft.facts])) > LONGEST_TEXT
        or max(len(draft.evidence), len(draft.facts)) > MOST_LINKS
    ):
        return Rejection(draft.text, f"a claim has at most {LONGEST_TEXT} characters and {MOST_LINKS} links or facts")
    return gate.judge(Draft(draft.text, tuple(draft.evidence), tuple(draft.facts)), "model")


def rejections(snapshot: Snapshot, unit_id: str, drafts: Sequence[ClaimDraft]) -> dict[int, str]:
    """The reason for each draft that the gate turns away, by its position."""
    verdicts = (_judged(Gate(snapshot.graph), unit_id, draft) for draft in drafts)
    return {at: verdict.reason for at, verdict in enumerate(verdicts) if isinstance(verdict, Rejection)}


def save_page(snapshot: Snapshot, store: UnitFolder, unit_id: str, page: PageDraft) -> Answer:
    """Save the drafts that pass. Claims that are still sound stay exactly as they are, and outdated ones give way."""
    old = snapshot.written.overview if unit_id == OVERVIEW else snapshot.written.units.get(unit_id)
    reading, gate = snapshot.reading(unit_id), Gate(snapshot.graph)
    fresh: dict[str, list[Answer]] = {}
    evidence = reading.evidence if reading else []
    for draft in page.claims:
        if isinstance(verdict := _judged(gate, unit_id, draft), Claim):
            fresh.setdefault(draft.field, []).append(stored_form(snapshot.graph, verdict))
            evidence += verdict.evidence
    if not fresh and (page.claims or not (reading and reading.problems)):
        return {"accepted": 0, "saved": False}
    claims = claims_of(old) if old else {}
    for name in claims.keys() | fresh.keys():
        new, merged = iter(fresh.get(name, ())), []
        for stored, (_, verdict) in zip(claims.get(name, ()), reading.verdicts[name] if reading else (), strict=True):
            merged += (
                [stored] if isinstance(verdict, Claim) and not verdict.stale else [*filter(None, [next(new, None)])]
            )
        claims[name] = list({claim["text"]: claim for claim in [*merged, *new]}.values())[:MOST_CLAIMS]
    is_refresh = old is not None and any(old.claims.values())
    summary = snapshot.written_summary(unit_id) if is_refresh else ""
    summary = summary or ("" if unbacked(snapshot.graph, page.summary, evidence) else page.summary[:LONGEST_TEXT])
    document = with_claims({"author": old.author if old and is_refresh else "model", "summary": summary}, claims)
    if unit_id == OVERVIEW:
        store.save(unit_id, OverviewFile.model_validate(document))
    elif unit := snapshot.find(unit_id):
        title = unit.title if is_refresh or not page.title.strip() else page.title.replace("`", "")[:200]
        covers = old.covers if isinstance(old, UnitFile) else sorted(unit.members)
        store.save(unit_id, reviewed(snapshot, unit_id, document | {"title": title, "covers": covers}))
    return {"accepted": gate.accepted, "saved": True}
