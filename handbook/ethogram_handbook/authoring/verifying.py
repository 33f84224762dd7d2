"""The state of everything that is written, for CI and for `check_change`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ethogram_core import EthogramError
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.pins.tracking import reworded
from ethogram_handbook.claims.stored.files import OVERVIEW, StoredClaim, UnitFile
from ethogram_handbook.claims.stored.folder import UnitFolder
from ethogram_handbook.claims.stored.membership import covers_now
from ethogram_handbook.claims.stored.reading import Problem, Reading
from ethogram_handbook.claims.stored.review import Gain, record
from ethogram_handbook.claims.stored.standing import stored_form
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.coverage import coverage_result
from ethogram_handbook.source.checkout import absent_files

Answer = dict[str, Any]


def problem_json(unit_id: str, problem: Problem) -> Answer:
    entry = {"unit": unit_id, "id": problem.id, "field": problem.field, "text": clip(problem.text, 200)}
    entry |= {"status": problem.status, "reason": problem.reason}
    return entry | ({"evidence": list(problem.refs)} if problem.status == "stale" else {})


def gain_json(unit_id: str, gain: Gain) -> Answer:
    return {"unit": unit_id, "text": gain.text, "evidence": [gain.ref]}


def verification(snapshot: Snapshot) -> Answer:
    readings = snapshot.readings
    problems = [problem_json(id_, problem) for id_, reading in readings.items() for problem in reading.problems]
    pairs = [pair for reading in readings.values() for field in reading.verdicts.values() for pair in field]
    statuses = Counter(verdict.status for _, verdict in pairs if isinstance(verdict, Claim))
    return {
        "units": len(snapshot.written.units),
        "claims": len(pairs),
        "verified": statuses["verified"],
        "cited": statuses["cited"],
        "links": sum(reading.gate.links for reading in readings.values()),
        "links_resolved": sum(reading.gate.links_resolved for reading in readings.values()),
        "unpinned": sum(not pin.is_pinned for stored, _ in pairs for pin in stored.pins()),
        "stale": [problem for problem in problems if problem["status"] == "stale"],
        "withdrawn": [problem for problem in problems if problem["status"] == "withdrawn"],
        "unchecked": [
            {"unit": id_, "claims": reading.unchecked, "reason": "the checkout is sparse, and lacks their code"}
            for id_, reading in readings.items()
            if reading.unchecked
        ],
        "review": [gain_json(id_, gain) for id_, reading in readings.items() for gain in reading.gains],
        "coverage": coverage_result(snapshot),
        "broken": [{"path": path, "reason": reason} for path, reason in snapshot.written.broken.items()],
    }


def accept(snapshot: Snapshot, store: UnitFolder, only: Sequence[str] = ()) -> Answer:
    """Pin the claims that pass the gate to the code as it is now, and end the units' reviews.

    `only` names units and claims by id. Withdrawn claims stay as they are.
    """
    files, wanted = snapshot.written.files(), {name.strip().lower() for name in only}
    if unknown := wanted - files.keys() - {claim.id for file in files.values() for _, claim in file.every_claim()}:
        raise EthogramError(f"No unit or claim has the id {min(unknown)!r}. `ethogram verify` shows the ids.")
    taken: Answer = {"accepted": [], "reviewed": [], "saved": []}
    for unit_id, file in files.items():
        is_whole = not wanted or unit_id in wanted
        ids = {claim.id for _, claim in file.every_claim() if is_whole or claim.id in wanted}
        if not (is_whole or ids) or (reading := snapshot.reading(unit_id)) is None:
            continue
        # A claim that denies a new exit or write is current again only once the unit's record is.
        is_reviewed = is_whole or bool(reading.doubted and reading.doubted <= ids)
        renewed = _renewed(snapshot, unit_id, _with_fresh_pins(snapshot, file, reading, ids), is_reviewed)
        if renewed != file or snapshot.written.paths[unit_id].lower().endswith(".json"):
            taken["saved"].append(store.save(unit_id, renewed))
        stale = (one for one in reading.problems if one.status == "stale" and one.id in ids)
        taken["accepted"] += (
            problem_json(unit_id, one) for one in stale if is_reviewed or one.id not in reading.doubted
        )
        taken["reviewed"] += (gain_json(unit_id, gain) for gain in reading.gains if is_reviewed)
    return taken


def _with_fresh_pins(snapshot: Snapshot, file: UnitFile, reading: Reading, ids: set[str]) -> UnitFile:
    """In a sparse checkout, where calls into absent code are unknown, only the stale claims are pinned."""
    is_sparse = bool(absent_files(snapshot.graph.root))

    def renewed(name: str, stored: StoredClaim, verdict: object) -> StoredClaim:
        if isinstance(verdict, Claim) and stored.id in ids and (verdict.stale or not is_sparse):
            return stored_form(reading.gate, replace(verdict, change=""), name, stored.author)
        return stored

    claims = {name: tuple(renewed(name, *pair) for pair in pairs) for name, pairs in reading.verdicts.items()}
    return replace(file, summary=reworded(file.summary, reading.renames), claims=claims)


def _renewed(snapshot: Snapshot, unit_id: str, file: UnitFile, is_reviewed: bool) -> UnitFile:
    if unit_id == OVERVIEW or not is_reviewed or absent_files(snapshot.graph.root):
        return file
    covers = tuple(dict.fromkeys(covers_now(snapshot.tracker, file)))
    return replace(file, covers=covers, reviewed=record(snapshot.graph, snapshot.members_of(unit_id)))
