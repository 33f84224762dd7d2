"""The overview (L1 and L2) and the page of one unit (L3)."""

import difflib
from collections.abc import Sequence
from dataclasses import asdict

from ethogram_core import EthogramError
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units import topics
from ethogram_handbook.claims.units.description import self_description
from ethogram_handbook.claims.units.harness import model_calls
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.sharing import Shared
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.topics import TOPICS, Item
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.claims.units.view import FIELDS
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.budget import BUDGET, Answer, largest_that_fits, size
from ethogram_handbook.present.code import code_at
from ethogram_handbook.source.paths import is_unreadable

_SKIPPED_SHOWN = 4
_MOST_NAMED = 40
_SETTINGS_SHOWN, _SHARED_SHOWN, _SHARERS_SHOWN = 8, 5, 3
_LISTS = ("members", "settings", "shared")


def claim_json(claim: Claim) -> Answer:
    status = "stale" if claim.stale else "verified"
    return {"text": claim.text, "author": claim.author, "status": status, "evidence": [*map(asdict, claim.evidence)]}


def _claim_line(claim: Claim) -> str:
    """The text, and then what it cites. A path is given once."""
    lines: dict[str, list[str]] = {}
    for span in claim.evidence:
        lines.setdefault(span.path, []).append(f"{span.start}-{span.end}" if span.end > span.start else str(span.start))
    marks = [*([claim.author] if claim.author != "derived" else []), *(["stale"] if claim.stale else [])]
    cited = (f"{path}:{','.join(spans)}" for path, spans in lines.items())
    return f"{claim.text} [{' '.join([*marks, *cited])}]"


def tally_json(gates: Sequence[Gate]) -> Answer:
    counts = ("links", "links_resolved", "accepted", "rejected")
    return {count: sum(getattr(gate, count) for gate in gates) for count in counts}


def _unit_json(page: Page, detail: int) -> Answer:
    unit, paths = page.view.unit, page.view.paths
    entry: Answer = {"id": unit.id, "title": unit.title}
    entry |= {"unwritten": True} if unit.is_unwritten else {"author": page.author}
    if detail > 0:
        entry["summary"] = page.summary
    if detail > 1:
        entry["files"] = [*paths[:4], *([f"and {len(paths) - 4} more"] if paths[4:] else [])]
    return entry | asdict(page.card) if detail > 2 else entry


def overview(
    snapshot: Snapshot, stage_id: str | None, offset: int, skipped: list[tuple[str, str]], *, compact: bool = False
) -> Answer:
    stages = snapshot.stages
    if stage_id == "skipped":
        entries = [{"path": path, "reason": reason} for path, reason in skipped]
        return _paged({"trace": [], "units": []}, "skipped", entries, offset)
    if stage_id:
        stage = find_stage(stages, stage_id)
        return _with_units(
            snapshot, {"stage": stage.id, "trace": [], "skipped": []}, snapshot.unwritten_units(stage), offset
        )
    answer: Answer = {"name": snapshot.graph.root.name, "summary": _system(snapshot), "trace": [], "skipped": []}
    if problems := [problem.status for reading in snapshot.readings.values() for problem in reading.problems]:
        answer["outdated"] = (
            f"{problems.count('stale')} written claims are stale and {problems.count('withdrawn')} withdrawn."
        )
    if not offset:
        answer |= _first_level(snapshot, compact) | _skipped_json(skipped)
    if len(stages) == 1:
        units = [*snapshot.written_units(), *snapshot.unwritten_units(stages[0])]
        return _with_units(snapshot, answer, units, offset)
    ids = dict.fromkeys(unit for unit, _ in snapshot.trace if unit)
    answer["units"] = (
        [] if offset else [_unit_json(Page(snapshot, u), 0) for u in filter(None, map(snapshot.find, ids))]
    )
    answer["gate"] = tally_json([*(reading.gate for reading in snapshot.readings.values())])
    answer["next"] = "Only the trace's units are listed. Ask for the overview with a stage's id for all of its units."
    if written := sorted(snapshot.written.units.keys() - ids.keys() - {OVERVIEW}):
        answer["next"] += f" These are written too: {listing(written, _MOST_NAMED)}."
    entries = [_stage_json(snapshot, stage) for stage in stages]
    if size(answer) + size(entries) > BUDGET:
        entries = [{"id": entry["id"], "functions": entry["functions"]} for entry in entries]
    return _paged(answer, "stages", entries, offset)


def _first_level(snapshot: Snapshot, compact: bool) -> Answer:
    """The trace and the harness. Where paths are very long, each part keeps only as many sites as fit."""
    trace, parts = snapshot.trace, {"model_call": model_calls(snapshot.graph)[:3]}
    steps = [_claim_line(claim) if compact else {"unit": unit, **claim_json(claim)} for unit, claim in trace]

    def build(count: int) -> Answer:
        harness = {
            part: [{"path": s.span.path, "symbol": s.span.symbol, "line": s.span.start, "text": s.text} for s in sites]
            for part, sites in parts.items()
        }
        return {"trace": steps} | ({"harness": harness} if parts else {})

    return largest_that_fits(build, max(map(len, parts.values()), default=1), BUDGET - 900)


def _skipped_json(skipped: list[tuple[str, str]]) -> Answer:
    """Pictures and archives are only counted."""
    shown = [{"path": path, "reason": reason} for path, reason in skipped if not is_unreadable(path)][:_SKIPPED_SHOWN]
    more = len(skipped) - len(shown)
    return {"skipped": shown} | ({"more_skipped": f"{more} more skipped: ask for stage 'skipped'."} if more else {})


def _with_units(snapshot: Snapshot, answer: Answer, units: list[Unit], offset: int) -> Answer:
    """Each unit keeps its summary. Those that do not fit are named."""
    pages = [Page(snapshot, unit) for unit in units[offset:]]
    readings = filter(None, map(snapshot.reading, [OVERVIEW, *(unit.id for unit in units)]))
    answer["gate"] = tally_json([*(reading.gate for reading in readings)])
    entries = [_unit_json(page, 1) for page in pages]
    for detail in (2, 3):
        if size(answer) + size(entries) < BUDGET:
            fuller = [_unit_json(page, detail) for page in pages]
            entries = fuller if size(answer | {"units": fuller}) <= BUDGET else entries

    def build(count: int) -> Answer:
        rest = [entry["id"] for entry in entries[count:]]
        named = listing(rest, _MOST_NAMED if size(answer) < BUDGET - 1_500 else 3)
        more = {"more": f"{len(rest)} more units: ask again with offset {offset + count}. They are {named}."}
        return answer | {"units": entries[:count]} | (more if rest else {})

    return largest_that_fits(build, len(entries))


def topic_page(snapshot: Snapshot, topic: str, offset: int, *, compact: bool = False) -> Answer:
    known = next((one for one in TOPICS if one == topic), None)
    if known is None:
        raise EthogramError(f"There is no topic {topic[:100]!r}. Choose from {listing(TOPICS, 5)}.")
    items = {"settings": topics.settings, "state": topics.state}.get(known, lambda _: [])(snapshot.graph)
    answer: Answer = {"topic": topic, "total": len(items), "trace": [], "units": [], "skipped": []}
    if topic == "tools":
        answer["note"] = "Tools that are loaded at run time, such as those of MCP servers, are not in the code."
    return _paged(answer, "items", [_item_json(snapshot, item, compact) for item in items], offset)


def _item_json(snapshot: Snapshot, item: Item, compact: bool) -> Answer | str:
    file = snapshot.graph.files[item.span.path]
    line = defining_line(file, item.span.start)
    if compact:
        return f"{item.name} [{item.span.path}:{line}] `{code_at(file, line)}` {item.text}".strip()
    place = {"path": item.span.path, "symbol": item.span.symbol, "line": line, "code": code_at(file, line)}
    return {"name": item.name, "text": item.text} | place


def _paged(answer: Answer, key: str, entries: Sequence[object], offset: int) -> Answer:
    def build(count: int) -> Answer:
        end = offset + count
        more = {"more": f"{len(entries) - end} more {key}: ask again with offset {end}."} if entries[end:] else {}
        return answer | {key: list(entries[offset:end])} | more

    return largest_that_fits(build, len(entries) - offset)


def find_stage(stages: list[Stage], wanted: str) -> Stage:
    key = wanted.strip().strip("/").lower()
    if found := next((s for s in stages if key in (s.id, s.folder.strip("/").lower())), None):
        return found
    if len(stages) == 1:
        raise EthogramError("This project is small enough to have no stages. Ask for the overview without one.")
    nearest = difflib.get_close_matches(key[:200], [stage.id for stage in stages], 5, 0)
    raise EthogramError(f"There is no stage {wanted[:200]!r}. The nearest are {listing(nearest, 5)}.")


def _stage_json(snapshot: Snapshot, stage: Stage) -> Answer:
    files = snapshot.graph.files
    largest = sorted(stage.paths, key=lambda path: -files[path].functions)[:4]
    holds = listing(path.removeprefix(stage.folder).rpartition(".")[0].removesuffix("/__init__") for path in largest)
    return {
        "id": stage.id,
        "folder": stage.folder,
        "functions": sum(files[p].functions for p in stage.paths),
        "holds": holds,
    }


def _system(snapshot: Snapshot) -> str:
    stages = snapshot.stages
    paths = [path for stage in stages for path in stage.paths]
    if not paths:
        return "No functions or classes were found in a parsed language. Other text files can still be searched."
    counts = f"{sum(snapshot.graph.files[p].functions for p in paths):,} functions in {len(paths):,} files."
    return f"{snapshot.written_summary(OVERVIEW) or self_description(snapshot.graph)} {counts}".strip()


def find_unit(snapshot: Snapshot, wanted: str) -> Unit:
    """By id, by title, or by a symbol that it holds."""
    if unit := snapshot.find(wanted.strip()):
        return unit
    if problem := snapshot.written.broken.get(snapshot.written.paths.get(wanted.strip().lower(), "")):
        raise EthogramError(problem)
    stages = snapshot.stages
    near = stages if len(stages) == 1 else [stage for stage in stages if wanted.startswith(f"{stage.id}.")]
    units = [
        *filter(None, map(snapshot.find, snapshot.written.units)),
        *(unit for stage in near for unit in snapshot.unwritten_units(stage)),
    ]
    key = wanted.strip().lower()
    if unit := next((u for u in units if key in (u.id, u.title.lower(), u.title.lower().partition(":")[0])), None):
        return unit
    matches = look_up(snapshot.graph, wanted).matches
    if len(matches) == 1 and (unit := snapshot.unit_of(matches[0].node)):
        return unit
    nearest = difflib.get_close_matches(key[:200], {unit.id for unit in units}, 4, 0.3)
    hint = f" The nearest are {listing(nearest)}." if nearest else ""
    raise EthogramError(f"There is no unit {wanted[:200]!r}.{hint} The overview lists the ids.")


def unit_page(snapshot: Snapshot, wanted: str, field: str | None, offset: int, *, compact: bool = False) -> Answer:
    if field is not None and field not in (*FIELDS, *_LISTS):
        raise EthogramError(f"There is no field {field[:100]!r}. Choose from {listing((*FIELDS, *_LISTS), 9)}.")
    page = Page(snapshot, find_unit(snapshot, wanted))
    answer = _unit_json(page, 3 if field is None else 0)
    reading = snapshot.reading(page.view.unit.id)
    if withdrawn := [p for p in (reading.problems if reading else ()) if p.status == "withdrawn"]:
        answer["withdrawn"] = [
            {"field": p.field, "text": clip(p.text, 80), "reason": clip(p.reason, 160)} for p in withdrawn[:8]
        ]
    if reading and reading.gains:
        answer["review"] = [f"{gain.text} See {gain.ref}" for gain in reading.gains[:6]]
    if field in _LISTS:
        return _paged(answer, field, _listed(page, field), offset)
    render = _claim_line if compact else claim_json
    claims = {name: [render(claim) for claim in found] for name, found in page.claims.items()}
    if field:
        return _paged(answer | {name: [] for name in FIELDS}, field, claims[field], offset)
    answer["settings"] = _listed(page, "settings")[:_SETTINGS_SHOWN]
    answer["shared"] = [_shared_json(shared, _SHARERS_SHOWN) for shared in page.shared[:_SHARED_SHOWN]]
    left_out = {"settings": 0, "shared": len(page.shared) - _SHARED_SHOWN}
    # Written claims go first. Then fields take turns.
    turns = sorted((c.author == "derived", at, name) for name in FIELDS for at, c in enumerate(page.claims[name]))

    def build(count: int) -> Answer:
        shown = {name: sum(taken == name for _, _, taken in turns[:count]) for name in FIELDS}
        missing = {name: len(claims[name]) - shown[name] for name in FIELDS} | left_out
        cut = [f"{name} {amount}" for name, amount in missing.items() if amount > 0]
        more = {"more": f"Not shown: {', '.join(cut)}. Ask again with that field."} if cut else {}
        return answer | {name: claims[name][: shown[name]] for name in FIELDS} | more

    return largest_that_fits(build, len(turns))


def _listed(page: Page, field: str) -> Sequence[object]:
    if field == "settings":
        return []
    if field == "shared":
        return [_shared_json(shared, _MOST_NAMED) for shared in page.shared]
    return page.view.unit.members


def _shared_json(shared: Shared, most: int) -> Answer:
    others = [f"{one.span.symbol} {one.verb} it: {one.span.path}:{one.span.start}" for one in shared.others[:most]]
    return {"name": shared.name, "with": others, "total": len(shared.others)}
