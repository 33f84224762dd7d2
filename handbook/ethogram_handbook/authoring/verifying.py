"""The state of everything that is written, for CI and for `check_change`."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.pins.tracking import reworded
from ethogram_handbook.claims.stored.membership import covers_now
from ethogram_handbook.claims.stored.reading import Problem
from ethogram_handbook.claims.stored.review import Gain, record
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.budget import Answer
from ethogram_handbook.source.checkout import absent_files

if TYPE_CHECKING:
    from ethogram_handbook.claims.stored.folder import UnitFolder


def problem_json(unit_id: str, problem: Problem) -> Answer:
    entry = {"unit": unit_id, "field": problem.field, "text": clip(problem.text, 200), "status": problem.status}
    return entry | {"reason": problem.reason} | ({"evidence": list(problem.refs)} if problem.status == "stale" else {})


def gain_json(unit_id: str, gain: Gain) -> Answer:
    return {"unit": unit_id, "text": gain.text, "evidence": [gain.ref]}


def affected_by(snapshot: Snapshot, paths: Collection[str]) -> list[Answer]:
    """The stale and withdrawn claims that cite these files."""
    return [
        problem_json(unit_id, problem)
        for unit_id, reading in snapshot.readings.items()
        for problem in reading.problems
        if any(ref.partition("::")[0] in paths for ref in problem.refs)
    ]


def verification(snapshot: Snapshot) -> Answer:
    readings = snapshot.readings
    problems = [problem_json(id_, problem) for id_, reading in readings.items() for problem in reading.problems]
    stored = [claim for reading in readings.values() for pairs in reading.verdicts.values() for claim, _ in pairs]
    return {
        "units": len(snapshot.written.units),
        "claims": len(stored),
        "links": sum(reading.gate.links for reading in readings.values()),
        "links_resolved": sum(reading.gate.links_resolved for reading in readings.values()),
        "unpinned": sum(not link.hash for claim in stored for link in claim.evidence),
        "stale": [problem for problem in problems if problem["status"] == "stale"],
        "withdrawn": [problem for problem in problems if problem["status"] == "withdrawn"],
        "unchecked": [
            {"unit": id_, "claims": reading.unchecked, "reason": "the checkout is sparse, and lacks their code"}
            for id_, reading in readings.items()
            if reading.unchecked
        ],
        "review": [gain_json(id_, gain) for id_, reading in readings.items() for gain in reading.gains],
        "broken": [{"path": path, "reason": reason} for path, reason in snapshot.written.broken.items()],
    }


def accept(snapshot: Snapshot, store: "UnitFolder") -> Answer:
    """Pin every claim that passes the gate to the code as it is now, and end every review.

    Withdrawn claims stay as they are. In a sparse checkout, where calls into absent code are unknown, only the stale
    claims are pinned.
    """
    from ethogram_handbook.authoring.submitting import claims_of, stored_form, with_claims

    saved, is_sparse = [], bool(absent_files(snapshot.graph.root))
    for unit_id, reading in snapshot.readings.items():
        file = snapshot.written.units.get(unit_id) or snapshot.written.overview
        assert file is not None
        claims = claims_of(file)
        for name, pairs in reading.verdicts.items():
            for at, (_, verdict) in enumerate(pairs):
                if isinstance(verdict, Claim) and (verdict.stale or not is_sparse):
                    claims[name][at] = stored_form(snapshot.graph, verdict)
        document = file.model_dump(exclude={"format"}) | {"summary": reworded(file.summary, reading.renames)}
        if (unit := snapshot.written.units.get(unit_id)) and not is_sparse:
            document["covers"] = covers_now(snapshot.tracker, unit)
            document["reviewed"] = record(snapshot.graph, snapshot.members_of(unit_id))
        if (renewed := type(file).model_validate(with_claims(document, claims))) != file:
            saved.append(store.save(unit_id, renewed))
    return {"saved": saved}
