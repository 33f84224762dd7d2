"""Renames, merges, splits and retires units. New files are written before old ones go, so a crash loses nothing."""

from collections.abc import Sequence
from typing import Any, Literal

from ethogram_core import EthogramError
from ethogram_core.documents import validated
from ethogram_handbook.authoring.submitting import claims_of, with_claims
from ethogram_handbook.claims.stored.folder import UnitFolder, checked_id
from ethogram_handbook.claims.stored.format import UnitFile
from ethogram_handbook.claims.stored.review import record
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.claims.units.view import FIELDS
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.present.budget import Answer
from ethogram_handbook.present.naming import find_unit

Action = Literal["rename", "merge", "split", "retire"]


def reorganise(
    snapshot: Snapshot,
    store: UnitFolder,
    action: Action,
    wanted: Sequence[str],
    heading: tuple[str | None, str | None],
    members: Sequence[str],
) -> Answer:
    units = list({unit.id: unit for unit in (find_unit(snapshot, name) for name in wanted)}.values())
    if action not in ("rename", "merge", "split", "retire"):
        raise EthogramError(f"There is no action {action!r}. Choose rename, merge, split or retire.")
    if (action == "merge" and len(units) < 2) or (action in ("rename", "split") and len(units) != 1) or not units:
        raise EthogramError("merge takes two or more units, rename and split take one, and retire takes one or more.")
    if action == "retire":
        if derived := [unit.id for unit in units if unit.id not in snapshot.written.units]:
            raise EthogramError(f"{derived[0]} is unwritten, so there is nothing to retire.")
        return {"retired": {unit.id: str(store.retire(unit.id)) for unit in units}}
    if not any(heading) and action != "merge":
        raise EthogramError(f"{action} needs a new id or title.")
    new_id = checked_id(heading[0] or units[0].id)
    if snapshot.find(new_id) and (action == "split" or new_id not in [unit.id for unit in units]):
        raise EthogramError(f"There is already a unit {new_id}. Choose another id, or merge into it.")
    title = heading[1] or (new_id.replace("-", " ").capitalize() if action == "split" else units[0].title)
    document = _joined(snapshot, units) | {"title": title}
    if action == "split":
        kept, moved = _divided(snapshot, units[0], document, members)
        files = {new_id: moved | {"summary": ""}, units[0].id: kept | {"title": units[0].title}}
    else:
        files = {new_id: document}
    checked = {id_: validated(UnitFile, fields, f"the unit {id_}") for id_, fields in files.items()}
    for unit_id in checked:
        store.path_for(unit_id)
    saved = [store.save(unit_id, file) for unit_id, file in checked.items()]
    for unit in units:
        if unit.id in snapshot.written.units and unit.id not in files:
            store.retire(unit.id)
    return {"id": new_id, "saved": saved}


def _joined(snapshot: Snapshot, units: list[Unit]) -> dict[str, Any]:
    files = [snapshot.written.units[unit.id] for unit in units if unit.id in snapshot.written.units]
    claims: dict[str, list[dict[str, Any]]] = {}
    for file in files:
        for name, found in claims_of(file).items():
            claims[name] = list({claim["text"]: claim for claim in [*claims.get(name, []), *found]}.values())
    covers = sorted({*(member for unit in units for member in unit.members), *(ref for f in files for ref in f.covers)})
    fields: dict[str, Any] = {"author": files[0].author if files else "agent", "covers": covers}
    fields["reviewed"] = _reviewed(snapshot, units)
    return with_claims(fields | {"summary": " ".join(file.summary for file in files).strip()}, claims)


def _reviewed(snapshot: Snapshot, units: list[Unit]) -> list[dict[str, Any]]:
    """Each unit's record goes with it, so that regrouping does not pass for a review."""
    members: dict[str, dict[str, Any]] = {}
    for unit in units:
        file = snapshot.written.units.get(unit.id)
        kept = [member.model_dump() for member in file.reviewed] if file else []
        members |= {member["ref"]: member for member in kept or record(snapshot.graph, unit.members)}
    return [members[ref] for ref in sorted(members)]


def _divided(
    snapshot: Snapshot, unit: Unit, document: dict[str, Any], refs: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """What stays and what goes. A claim follows its first link that is in the unit."""
    scopes = []
    for ref in refs:
        found = look_up(snapshot.graph, ref)
        if len(found.matches) != 1:
            raise EthogramError(found.complaint(ref))
        scopes.append(found.matches[0].node)
    going = {m for m in unit.members if any(m == s or m.startswith(s if s.endswith("::") else f"{s}.") for s in scopes)}
    if not going or len(going) == len(unit.members):
        raise EthogramError(
            f"split needs `members`: some, but not all, of {unit.id}. Its page lists them under members."
        )
    kept, moved = document | {"covers": sorted(set(unit.members) - going)}, document | {"covers": sorted(going)}

    def goes(claim: dict[str, Any]) -> bool:
        return next((link["ref"] for link in claim["evidence"] if link["ref"] in unit.members), "") in going

    kept["reviewed"] = [member for member in document["reviewed"] if member["ref"] not in going]
    moved["reviewed"] = [member for member in document["reviewed"] if member["ref"] in going]
    for name in document.keys() & FIELDS:
        kept[name], moved[name] = [c for c in document[name] if not goes(c)], [*filter(goes, document[name])]
    return kept, moved
