"""Renames, merges, splits and retires units. New files are written before old ones go, so a crash loses nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from ethogram_core import EthogramError
from ethogram_handbook.claims.claim import FIELDS
from ethogram_handbook.claims.stored.files import Member, StoredClaim, UnitFile
from ethogram_handbook.claims.stored.folder import UnitFolder, checked_id
from ethogram_handbook.claims.stored.review import record
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.present.naming import find_unit

Action = Literal["rename", "merge", "split", "retire"]


def reorganise(
    snapshot: Snapshot,
    store: UnitFolder,
    action: Action,
    wanted: Sequence[str],
    heading: tuple[str | None, str | None],
    members: Sequence[str],
) -> dict[str, Any]:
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
    joined = replace(_joined(snapshot, units), title=title)
    if action == "split":
        kept, moved = _divided(snapshot, units[0], joined, members)
        files = {new_id: replace(moved, summary=""), units[0].id: replace(kept, title=units[0].title)}
    else:
        files = {new_id: joined}
    for unit_id, file in files.items():
        store.path_for(unit_id)
        file.check_limits(f"The unit {unit_id}")
    saved = [store.save(unit_id, file) for unit_id, file in files.items()]
    for unit in units:
        if unit.id in snapshot.written.units and unit.id not in files:
            store.retire(unit.id)
    return {"id": new_id, "saved": saved}


def _joined(snapshot: Snapshot, units: list[Unit]) -> UnitFile:
    files = [snapshot.written.units[unit.id] for unit in units if unit.id in snapshot.written.units]
    claims = {name: {c.text: c for file in files for c in file.claims.get(name, ())}.values() for name in FIELDS}
    covers = {*(member for unit in units for member in unit.members), *(ref for file in files for ref in file.covers)}
    return replace(
        files[0] if files else UnitFile(""),
        summary=" ".join(file.summary for file in files).strip(),
        covers=tuple(sorted(covers)),
        claims={name: tuple(held) for name, held in claims.items()},
        reviewed=_reviewed(snapshot, units),
    )


def _reviewed(snapshot: Snapshot, units: list[Unit]) -> tuple[Member, ...]:
    """Each unit's record goes with it, so that regrouping does not pass for a review."""
    members: dict[str, Member] = {}
    for unit in units:
        file = snapshot.written.units.get(unit.id)
        members |= {member.ref: member for member in (file and file.reviewed) or record(snapshot.graph, unit.members)}
    return tuple(members[ref] for ref in sorted(members))


def _divided(snapshot: Snapshot, unit: Unit, file: UnitFile, refs: Sequence[str]) -> tuple[UnitFile, UnitFile]:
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

    def goes(claim: StoredClaim) -> bool:
        return next((ref for ref in claim.evidence if ref in unit.members), "") in going

    def side(is_going: bool) -> UnitFile:
        return replace(
            file,
            covers=tuple(sorted(member for member in unit.members if (member in going) == is_going)),
            claims={name: tuple(one for one in held if goes(one) == is_going) for name, held in file.claims.items()},
            reviewed=tuple(member for member in file.reviewed if (member.ref in going) == is_going),
        )

    return side(False), side(True)
