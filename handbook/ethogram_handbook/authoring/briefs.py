"""What to write next, with the facts and the source to write it from."""

from collections.abc import Collection, Sequence

from ethogram_handbook.authoring.verifying import gain_json, problem_json
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.claims.units.view import Body
from ethogram_handbook.model.ids import label
from ethogram_handbook.present.budget import BUDGET, Answer, largest_that_fits, size
from ethogram_handbook.present.code import numbered
from ethogram_handbook.present.naming import find_unit

RULES = (
    "Say what the behaviour means and why, in short claims of one specific fact each. Yours go in front of the derived "
    "claims, which stay. Cite the few lines that show each, as path:10-24: it then outlasts edits to other lines. A "
    "`backticked` name must occur in the cited lines. Where you can, add facts (writes X, reads X, calls F, raises E), "
    "which must hold in them. Leave a field empty rather than guess."
)
_TODO_SHOWN = 12


def is_unwritten(snapshot: Snapshot, unit_id: str) -> bool:
    file = snapshot.written.overview if unit_id == OVERVIEW else snapshot.written.units.get(unit_id)
    return file is None or not any(file.claims.values())


def outdated(snapshot: Snapshot) -> list[str]:
    return [unit_id for unit_id, reading in snapshot.readings.items() if reading.problems]


def unwritten(snapshot: Snapshot, *stages: Stage) -> list[str]:
    """The most important first."""
    return [id_ for id_ in snapshot.written.units if is_unwritten(snapshot, id_)] + [
        unit.id for stage in stages for unit in snapshot.unwritten_units(stage)
    ]


def next_brief(snapshot: Snapshot, wanted: str | None) -> Answer:
    """Outdated claims come first, then units to review, then unwritten units, and the overview last."""
    todo = dict.fromkeys(outdated(snapshot), "stale")
    todo |= {id_: "review" for id_, reading in snapshot.readings.items() if reading.gains and id_ not in todo}
    fresh = unwritten(snapshot, *snapshot.stages)
    fresh += [OVERVIEW] if is_unwritten(snapshot, OVERVIEW) else []
    todo |= {id_: "unwritten" for id_ in fresh if id_ not in todo}
    answer: Answer = {
        "todo": [f"{id_} ({why})" for id_, why in list(todo.items())[:_TODO_SHOWN]],
        "remaining": len(todo),
    }
    if snapshot.written.broken:
        answer["broken"] = list(snapshot.written.broken.values())[:5]
    wanted = wanted or next(iter(todo), None)
    if wanted is None:
        return answer | {"unit": None, "next": "Every unit is written and current."}
    if wanted.strip().lower() == OVERVIEW:
        answer["next"] = "Send submit_overview a summary and 6 to 12 steps. A step's first link decides its unit."
        return overview_brief(snapshot, BUDGET - size(answer)) | answer
    unit = find_unit(snapshot, wanted)
    answer["next"] = "Read what is not in `source` with resolve_evidence (numbered: true), then call submit_unit."
    if todo.get(unit.id) == "review":
        answer["next"] = "Check the unit's claims against `review`. Then call submit_unit, if need be with only its id."
    return unit_brief(snapshot, unit, BUDGET - size(answer)) | answer


def _state(snapshot: Snapshot, unit_id: str) -> Answer:
    """The claims to rewrite, and the sound claims of the same fields, which a new submission of a field replaces."""
    reading = snapshot.reading(unit_id)
    state: Answer = {}
    if reading and reading.gains:
        state["review"] = [gain_json(unit_id, gain) for gain in reading.gains[:10]]
    if reading and reading.problems:
        fields = {problem.field for problem in reading.problems}
        state["rewrite"] = [problem_json(unit_id, problem) | {"text": problem.text} for problem in reading.problems]
        state["still_true"] = {
            name: [_as_draft(claim) for claim in claims if not claim.stale]
            for name, claims in reading.claims.items()
            if name in fields
        }
    return state


def _as_draft(claim: Claim) -> Answer:
    refs = [f"{span.ref}:{span.start}-{span.end}" for span in claim.evidence]
    return {"text": claim.text, "evidence": refs, "facts": list(claim.facts)}


def _facts(body: Body) -> Answer:
    called = dict.fromkeys(label(edge.target) for edge in body.edges if edge.kind == "calls")
    read = dict.fromkeys(
        label(e.target) for e in body.edges if e.kind == "reads" and e.target.startswith(("env:", "flag:", "column:"))
    )
    facts = [f"writes {label(edge.target)}" for edge in body.edges if edge.is_change][:6]
    facts += [f"{verb} {name}" for verb, names in (("reads", read), ("calls", called)) for name in list(names)[:5]]
    return {"ref": body.id, "lines": f"{body.symbol.start}-{body.symbol.end}"} | ({"facts": facts} if facts else {})


def unit_brief(snapshot: Snapshot, unit: Unit, budget: int) -> Answer:
    page = Page(snapshot, unit)
    brief: Answer = {"unit": unit.id, "title": unit.title, "summary": page.summary, "rules": RULES}
    brief |= _state(snapshot, unit.id)
    bodies = sorted(page.view.bodies, key=lambda body: body.id not in _changed(snapshot, unit.id))
    ways_in = (edge for body in bodies[:8] for edge in page.view.ways_in(body))
    outside = (edge for edge in ways_in if not page.view.holds(snapshot.graph.origin(edge)))
    callers = dict.fromkeys(f"{snapshot.graph.origin(e).removesuffix('::')} calls {label(e.target)}" for e in outside)
    brief["called_from"] = list(callers)[: budget // 2500]
    members = [_facts(body) for body in bodies]

    def with_members(count: int) -> Answer:
        more = {"more_members": len(bodies) - count} if bodies[count:] else {}
        return brief | {"members": members[:count]} | more

    # The list of members gets a quarter of the room at first, and whatever the source leaves over.
    listed = largest_that_fits(with_members, len(bodies), size(brief) + (budget - size(brief)) // 4, least=0)
    source = _source(bodies, budget - size(listed) - 20)
    return largest_that_fits(lambda count: with_members(count) | {"source": source}, len(bodies), budget, least=0)


def _changed(snapshot: Snapshot, unit_id: str) -> Collection[str]:
    reading = snapshot.reading(unit_id)
    if reading is None:
        return ()
    return {ref for problem in reading.problems for ref in problem.refs} | {gain.span.ref for gain in reading.gains}


def _source(bodies: Sequence[Body], room: int) -> dict[str, str]:
    """As much of the leading function as fits, and then each of the others that fits whole."""
    source: dict[str, str] = {}
    for body in bodies:
        start, end = body.symbol.start, body.symbol.end

        def build(count: int, body: Body = body, start: int = start, end: int = end) -> Answer:
            rest = f"\nCut to fit. The rest is {body.file.path}:{start + count}-{end}" if start + count <= end else ""
            return {body.id: numbered(body.file, range(start, start + count)) + rest}

        shown = build(end - start + 1) if source else largest_that_fits(build, end - start + 1, room)
        if size(shown) <= room or not source:
            source, room = source | shown, room - size(shown)
    return source


def overview_brief(snapshot: Snapshot, budget: int) -> Answer:
    brief = {"unit": OVERVIEW, "rules": RULES, **_state(snapshot, OVERVIEW)}
    ranked = snapshot.written_units()
    units = [f"{unit.id}: {unit.title} ({', '.join(unit.members[:2])})" for unit in ranked]
    return largest_that_fits(lambda count: brief | {"units": units[:count]}, len(units), budget, least=0)
