"""The answer of `get_overview`: the system (L1), and its units (L2)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict

from ethogram_core import counted
from ethogram_handbook.claims.claim import PARTS, Claim
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.harness import shown_by_facts
from ethogram_handbook.claims.units.manifests import self_description
from ethogram_handbook.claims.units.model_calls import Shown
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import Stage
from ethogram_handbook.claims.units.unwritten import Unit
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.claims import ClaimResult, Evidence, cited, claim_lines, claim_result, evidence_of
from ethogram_handbook.present.coverage import CoverageResult, coverage_lines, coverage_result
from ethogram_handbook.present.naming import find_stage
from ethogram_handbook.present.reports import WAY_IN
from ethogram_handbook.present.result import BUDGET, fitted, length, notes, paged, section
from ethogram_handbook.present.unit import Detail, Heading, card_lines, heading_of
from ethogram_handbook.source.paths import is_unreadable, stem_of

_SKIPPED_SHOWN = 4
_SITES_OF_A_PART, _STEPS_FOR_EACH_PART = 3, 12
_ROOM_FOR_REFERENCE, _ROOM_FOR_TITLES, _ROOM_FOR_THE_FIRST_LEVEL = 600, 3_200, 5_400


class Step(ClaimResult):
    unit: str | None


class PartSite(TypedDict):
    path: str
    symbol: str
    line: int
    text: str
    id: NotRequired[str]
    status: NotRequired[str]
    evidence: NotRequired[list[Evidence]]
    """A written one is a claim, and has these three."""


class StageEntry(TypedDict):
    id: str
    folder: NotRequired[str]
    functions: NotRequired[int]
    holds: NotRequired[str]
    units: NotRequired[int]
    """How many written units it has. A stage without it is a folder of unwritten code."""


class Skipped(TypedDict):
    path: str
    reason: str


class Tally(TypedDict):
    links: int
    links_resolved: int
    accepted: int
    rejected: int
    verified: int


class Overview(TypedDict):
    name: NotRequired[str]
    summary: NotRequired[str]
    stage: NotRequired[str]
    harness: NotRequired[dict[str, list[PartSite]]]
    trace: list[Step]
    units: list[Heading]
    stages: NotRequired[list[StageEntry]]
    skipped: list[Skipped]
    more_skipped: NotRequired[str]
    more_claims: NotRequired[str]
    gate: NotRequired[Tally]
    coverage: NotRequired[CoverageResult]
    outdated: NotRequired[str]
    more: NotRequired[str]
    next: NotRequired[str]


def overview(snapshot: Snapshot, stage_id: str | None, offset: int, skipped: Sequence[tuple[str, str]]) -> Overview:
    result: Overview = {"trace": [], "units": [], "skipped": []}
    if stage_id == "skipped":
        return _all_skipped(result, skipped, offset)
    if stage_id:
        return _one_stage(snapshot, result, stage_id, offset)
    result["name"], result["summary"] = snapshot.graph.root.name, system_summary(snapshot)
    if not offset:
        _add_first_level(snapshot, result)
        _add_skipped(result, skipped)
    _add_state(snapshot, result)
    stages = snapshot.stages
    reference = stages if stages[1:] else snapshot.unwritten_units(stages[0])
    written = snapshot.written_units()
    if named := _written_stages(snapshot, written):
        result["stages"], written = named, [unit for unit in written if not snapshot.written.units[unit.id].stage]
    return _with_lists(snapshot, result, written, reference, offset)


def _one_stage(snapshot: Snapshot, result: Overview, wanted: str, offset: int) -> Overview:
    """One that a writer has named, or a folder of a large project."""
    files = snapshot.written.units
    written = [unit for unit in snapshot.written_units() if files[unit.id].stage.lower() == wanted.strip().lower()]
    if written:
        result["stage"] = files[written[0].id].stage
        return _with_lists(snapshot, result, written, [], offset)
    stage = find_stage(snapshot.stages, wanted, {file.stage for file in files.values()} - {""})
    paths = set(stage.paths)
    written = [unit for unit in snapshot.written_units() if any(place(id_).path in paths for id_ in unit.members)]
    result["stage"] = stage.id
    return _with_lists(snapshot, result, written, snapshot.unwritten_units(stage), offset)


def _written_stages(snapshot: Snapshot, written: list[Unit]) -> list[StageEntry]:
    """They stand for their units, if there is no room for every title."""
    titles = _written_lines([heading_of(Page(snapshot, unit), Detail.TITLE) for unit in written])
    if length(titles) <= _ROOM_FOR_TITLES:
        return []
    counts = Counter(snapshot.written.units[unit.id].stage for unit in written)
    return [{"id": stage, "units": count} for stage, count in counts.items() if stage]


def system_summary(snapshot: Snapshot) -> str:
    paths = [path for stage in snapshot.stages for path in stage.paths]
    if not paths:
        return "No functions or classes were found in a parsed language. Other text files can still be searched."
    functions = sum(snapshot.graph.files[path].functions for path in paths)
    counts = f"{counted(functions, 'function')} in {counted(len(paths), 'file')}."
    return f"{snapshot.written_summary(OVERVIEW) or self_description(snapshot.graph)} {counts}".strip()


def _add_first_level(snapshot: Snapshot, result: Overview) -> None:
    """A part that is written takes the place of what facts show."""
    reading = snapshot.reading(OVERVIEW)
    shown = {part: _first_sites(found) for part, found in shown_by_facts(snapshot.graph).items()}
    written = {part: reading.claims.get(part, []) if reading else [] for part in PARTS}
    steps: list[Step] = [{**claim_result(claim), "unit": unit} for unit, claim in snapshot.trace]
    total = len(steps) + sum(map(len, written.values()))

    def build(count: int) -> Overview:
        level = result.copy()
        level["trace"] = steps[: _STEPS_FOR_EACH_PART * count]
        parts = {part: [*map(_written_site, written[part][:count])] or shown.get(part, []) for part in PARTS}
        if parts := {part: sites for part, sites in parts.items() if sites}:
            level["harness"] = parts
        if left := total - len(level["trace"]) - sum(len(claims[:count]) for claims in written.values()):
            level["more_claims"] = (
                f"{counted(left, 'more claim[s] of the trace and the harness [is|are]')} "
                f"in {snapshot.written.paths[OVERVIEW]}."
            )
        return level

    result.update(fitted(build, text, max(1, total), _ROOM_FOR_THE_FIRST_LEVEL))


def _written_site(claim: Claim) -> PartSite:
    first, evidence = claim.evidence[0], [*map(evidence_of, claim.evidence)]
    site: PartSite = {"path": first.path, "symbol": first.symbol, "line": first.start, "text": claim.text}
    return site | {"id": claim.id, "status": claim.status, "evidence": evidence}


def _first_sites(found: list[Shown]) -> list[PartSite]:
    sites: list[PartSite] = [
        {"path": one.span.path, "symbol": one.span.symbol, "line": one.span.start, "text": one.text}
        for one in found[:_SITES_OF_A_PART]
    ]
    if rest := found[_SITES_OF_A_PART:]:
        sites[-1]["text"] += f" It has {counted(len(rest), 'more place')}."
    return sites


def _add_skipped(result: Overview, skipped: Sequence[tuple[str, str]]) -> None:
    """Pictures and archives are only counted."""
    readable = [entry for entry in skipped if not is_unreadable(entry[0])]
    result["skipped"] = [{"path": path, "reason": reason} for path, reason in readable[:_SKIPPED_SHOWN]]
    if more := len(skipped) - len(result["skipped"]):
        result["more_skipped"] = f"{more} more skipped: ask for stage 'skipped'."


def _add_state(snapshot: Snapshot, result: Overview) -> None:
    """How the written handbook stands, or how to get one."""
    readings = snapshot.readings.values()
    result["gate"] = {
        "links": sum(reading.gate.links for reading in readings),
        "links_resolved": sum(reading.gate.links_resolved for reading in readings),
        "accepted": sum(reading.gate.accepted for reading in readings),
        "verified": sum(
            claim.status == "verified" for one in readings for field in one.claims.values() for claim in field
        ),
        "rejected": sum(reading.gate.rejected for reading in readings),
    }
    if statuses := [problem.status for reading in readings for problem in reading.problems]:
        stale, withdrawn = statuses.count("stale"), statuses.count("withdrawn")
        result["outdated"] = f"{counted(stale, 'written claim[s] [is|are]')} stale and {withdrawn} withdrawn."
    result["coverage"] = coverage_result(snapshot)
    if not snapshot.written.paths:
        result["next"] = WAY_IN


def _all_skipped(result: Overview, skipped: Sequence[tuple[str, str]], offset: int) -> Overview:
    def build(shown: Sequence[tuple[str, str]]) -> Overview:
        return {**result, "skipped": [{"path": path, "reason": reason} for path, reason in shown]}

    return paged(build, text, skipped, offset, "more skipped file")


def _with_lists(
    snapshot: Snapshot, result: Overview, written: list[Unit], reference: Sequence[Unit | Stage], offset: int
) -> Overview:
    """Every written title comes before any detail, and any detail before the unwritten code."""
    detail = _detail_that_fits(snapshot, written[offset:], BUDGET - _ROOM_FOR_REFERENCE - length(text(result)))
    entries = [*written, *reference][offset:]
    headings: dict[str, Heading] = {}

    def heading(unit: Unit) -> Heading:
        if unit.id not in headings:
            headings[unit.id] = heading_of(Page(snapshot, unit), Detail.FILES if unit.is_unwritten else detail)
        return headings[unit.id]

    def build(count: int) -> Overview:
        page = result.copy()
        page["units"] = [heading(entry) for entry in entries[:count] if isinstance(entry, Unit)]
        if stages := [_folder_entry(snapshot, entry) for entry in entries[:count] if isinstance(entry, Stage)]:
            page["stages"] = [*result.get("stages", ()), *stages]
        if rest := entries[count:]:
            page["more"] = f"{_counted(rest)}: ask again with offset {offset + count}."
        return page

    return fitted(build, text, len(entries))


def _counted(rest: Sequence[Unit | Stage]) -> str:
    stages = sum(isinstance(entry, Stage) for entry in rest)
    unwritten = sum(isinstance(entry, Unit) and entry.is_unwritten for entry in rest)
    counts = {"written units": len(rest) - stages - unwritten, "unwritten units": unwritten, "stages": stages}
    return listing(f"{count} more {what}" for what, count in counts.items() if count)


def _detail_that_fits(snapshot: Snapshot, units: list[Unit], room: int) -> Detail:
    chosen = Detail.TITLE
    for detail in (Detail.SUMMARY, Detail.FILES, Detail.CARD):
        if length(_written_lines([heading_of(Page(snapshot, unit), detail) for unit in units])) > room:
            break
        chosen = detail
    return chosen


def _folder_entry(snapshot: Snapshot, stage: Stage) -> StageEntry:
    files = snapshot.graph.files
    largest = sorted(stage.paths, key=lambda path: -files[path].functions)
    names = map(stem_of, largest)
    functions = sum(files[path].functions for path in stage.paths)
    return {"id": stage.id, "folder": stage.folder, "functions": functions, "holds": listing(names, 3)}


def text(result: Overview) -> Iterator[str]:
    if "name" in result:
        yield f"{result['name']}: {result['summary']}"
    if "stage" in result:
        yield f"Stage {result['stage']}"
    yield from section("Harness", _harness_lines(result.get("harness", {})))
    steps = enumerate(result["trace"], 1)
    yield from section(
        "One request", (line for at, step in steps for line in claim_lines(step, f"{at}. ({step['unit']})"))
    )
    yield from section("Written units", _written_lines([unit for unit in result["units"] if "unwritten" not in unit]))
    unwritten = (unit for unit in result["units"] if "unwritten" in unit)
    yield from section("Unwritten code, by class or module", map(_unwritten_line, unwritten))
    yield from section("Stages (pass one as `stage`)", map(_stage_line, result.get("stages", ())))
    yield from section("Skipped or partly read", (f"- {one['path']}: {one['reason']}" for one in result["skipped"]))
    yield ""
    if (gate := result.get("gate")) and gate["links"]:
        links = f"{gate['links_resolved']} of {counted(gate['links'], 'link[s] [resolves|resolve]')}"
        yield f"{counted(gate['accepted'], 'claim[s] [stands|stand]')}, with {gate['verified']} verified. {links}."
    if "coverage" in result:
        yield from coverage_lines(result["coverage"])
    yield from notes(result, "more_claims", "more_skipped", "outdated", "more", "next")


def _harness_lines(harness: dict[str, list[PartSite]]) -> Iterator[str]:
    for part, sites in harness.items():
        for site in sites:
            lines = cited(site["evidence"]) if "evidence" in site else f"{site['path']}:{site['line']}"
            where = " ".join(filter(None, [site.get("status"), site.get("id"), lines]))
            yield f"- {part}: {site['text']} [{where} {site['symbol']}]"


def _written_lines(units: list[Heading]) -> Iterator[str]:
    stage = ""
    for unit in units:
        if unit.get("stage", "") != stage:
            stage = unit.get("stage", "")
            yield f"Stage {stage}:" if stage else "In no stage:"
        yield f"- {unit['id']}: {unit['title']}. {unit.get('summary', '')}".rstrip()
        if card := "; ".join(card_lines(unit)):
            yield f"  {card}"


def _unwritten_line(unit: Heading) -> str:
    return f"- {unit['id']}: {unit['title']}. {unit.get('summary', '')}".rstrip()


def _stage_line(stage: StageEntry) -> str:
    if "units" in stage:
        return f"- {stage['id']}: {counted(stage['units'], 'written unit')}"
    return f"- {stage['id']}: {counted(stage['functions'], 'function')} in {stage['folder'] or './'} ({stage['holds']})"
