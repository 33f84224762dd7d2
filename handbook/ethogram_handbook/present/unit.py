"""The answer of `get_unit_l3`: one unit's claims, with the code that the written ones cite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import Any, Literal, NotRequired, TypedDict, cast

from ethogram_core import EthogramError, counted
from ethogram_handbook.claims.claim import FIELDS, Claim
from ethogram_handbook.claims.units.page import Page
from ethogram_handbook.claims.units.sharing import Shared
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import Unit, units_in
from ethogram_handbook.claims.units.values import Value
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.claims import ClaimResult, claim_lines, claim_result
from ethogram_handbook.present.code import quoted
from ethogram_handbook.present.naming import find_unit
from ethogram_handbook.present.result import fitted, notes, section

_LISTS = ("members", "settings", "shared")
_CARD = ("files", "called_by", "inputs", "outputs", "depends_on", "state")
_FILES_SHOWN = 4
_SHARERS_SHOWN, _MOST_SHARERS = 3, 40
_PROBLEMS_SHOWN = 8


class Detail(IntEnum):
    TITLE = auto()
    SUMMARY = auto()
    FILES = auto()
    CARD = auto()


class Heading(TypedDict):
    id: str
    title: str
    author: NotRequired[str]
    unwritten: NotRequired[Literal[True]]
    stage: NotRequired[str]
    summary: NotRequired[str]
    files: NotRequired[list[str]]
    inputs: NotRequired[list[str]]
    outputs: NotRequired[list[str]]
    depends_on: NotRequired[list[str]]
    state: NotRequired[list[str]]
    called_by: NotRequired[list[str]]


class Withdrawn(TypedDict):
    field: str
    text: str
    reason: str


class Setting(TypedDict):
    name: str
    used: str
    value: NotRequired[str]
    set: NotRequired[str]


SharedState = TypedDict("SharedState", {"name": str, "with": list[str], "total": int})


class UnitResult(Heading, total=False):
    trigger: list[ClaimResult]
    permission: list[ClaimResult]
    state_changes: list[ClaimResult]
    success_path: list[ClaimResult]
    failure_paths: list[ClaimResult]
    edge_cases: list[ClaimResult]
    together: list[ClaimResult]
    members: list[str]
    settings: list[Setting]
    shared: list[SharedState]
    withdrawn: list[Withdrawn]
    review: list[str]
    note: str
    more: str


def heading_of(page: Page, detail: Detail) -> Heading:
    heading: Heading = {"id": page.unit.id, "title": page.unit.title}
    if page.unit.is_unwritten:
        heading["unwritten"] = True
    else:
        heading["author"] = page.author
    if page.stage:
        heading["stage"] = page.stage
    if detail >= Detail.SUMMARY:
        heading["summary"] = page.summary
    if detail >= Detail.FILES:
        paths, rest = page.view.paths[:_FILES_SHOWN], page.view.paths[_FILES_SHOWN:]
        heading["files"] = [*paths, *([f"and {len(rest)} more"] if rest else [])]
    if detail >= Detail.CARD:
        card = page.card
        heading["inputs"], heading["outputs"], heading["state"] = card.inputs, card.outputs, card.state
        heading["depends_on"], heading["called_by"] = card.depends_on, card.called_by
    return heading


def unit_result(snapshot: Snapshot, wanted: str, field: str | None, offset: int) -> UnitResult:
    if field is not None and field not in (*FIELDS, *_LISTS):
        raise EthogramError(f"There is no field {field[:100]!r}. Choose from {listing((*FIELDS, *_LISTS), 12)}.")
    page = Page(snapshot, find_unit(snapshot, wanted))
    opening = cast(UnitResult, heading_of(page, Detail.FILES if field else Detail.CARD))
    _add_problems(page, opening)
    if classes := _classes_beside(snapshot, page.unit):
        opening["summary"] = f"Its classes are units of their own: {listing(classes, _FILES_SHOWN)}."
    return _one_field(page, opening, field, offset) if field else _every_field(page, opening)


def _classes_beside(snapshot: Snapshot, unit: Unit) -> list[str]:
    """The ids of the other units in a module."""
    path, name = place(unit.scope)
    return [one.id for one in units_in(snapshot.graph.files[path])[1:]] if path and not name else []


def _add_problems(page: Page, result: UnitResult) -> None:
    reading = page.snapshot.reading(page.unit.id)
    if reading is None:
        return
    withdrawn = [problem for problem in reading.problems if problem.status == "withdrawn"]
    if withdrawn:
        result["withdrawn"] = [
            {"field": one.field, "text": clip(one.text, 80), "reason": clip(one.reason, 200)}
            for one in withdrawn[:_PROBLEMS_SHOWN]
        ]
    if reading.gains:
        result["review"] = [f"{gain.text} See {gain.ref}" for gain in reading.gains[:_PROBLEMS_SHOWN]]
    if max(len(withdrawn), len(reading.gains)) > _PROBLEMS_SHOWN:
        gains = counted(len(reading.gains), "gain[s] [asks|ask] for review")
        counts = f"{counted(len(withdrawn), 'claim[s] [is|are]')} withdrawn, and {gains}"
        result["note"] = f"In all, {counts}. `ethogram verify` lists them."


def _with(result: UnitResult, fields: dict[str, Any]) -> UnitResult:
    return cast(UnitResult, result | fields)


def _one_field(page: Page, opening: UnitResult, field: str, offset: int) -> UnitResult:
    entries: Sequence[object]
    if field in _LISTS:
        entries = _listed(page, field, _MOST_SHARERS)
    else:
        entries = [_with_code(page.snapshot.graph, claim) for claim in page.claims.get(field, ())]
        opening = _with(opening, {name: [] for name in FIELDS})

    def build(count: int) -> UnitResult:
        end = offset + count
        more = {"more": f"{len(entries) - end} more {field}: ask again with offset {end}."} if entries[end:] else {}
        return _with(opening, {field: list(entries[offset:end]), **more})

    return fitted(build, text, max(0, len(entries) - offset))


def _every_field(page: Page, opening: UnitResult) -> UnitResult:
    """The room goes to the written claims, then to their code, and then to the lists of facts, which take turns."""
    claims = {name: page.claims.get(name, []) for name in FIELDS}
    plain: dict[str, Sequence[object]] = {name: [*map(claim_result, found)] for name, found in claims.items()}
    plain |= {name: _listed(page, name, _SHARERS_SHOWN) for name in ("settings", "shared")}
    written = {name: [claim for claim in claims.get(name, ()) if claim.author != "derived"] for name in plain}
    quoting = {name: [_with_code(page.snapshot.graph, claim) for claim in found] for name, found in written.items()}
    first = _in_turns({name: len(found) for name, found in written.items()})
    facts = _in_turns({name: len(plain[name]) - len(written[name]) for name in plain})

    def build(count: int) -> UnitResult:
        with_code = Counter(first[: max(0, count - len(first))])
        shown = Counter([*first[:count], *facts[: max(0, count - 2 * len(first))]])
        fields: dict[str, Any] = {
            name: [*quoting[name][: with_code[name]], *plain[name][with_code[name] : shown[name]]] for name in plain
        }
        if cut := [f"{name} {left}" for name in plain if (left := len(plain[name]) - shown[name])]:
            fields["more"] = f"Not shown: {', '.join(cut)}. Ask again with that `field`."
        return _with(opening, fields)

    return fitted(build, text, 2 * len(first) + len(facts))


def _in_turns(counts: dict[str, int]) -> list[str]:
    turns = [(at, name) for name, count in counts.items() for at in range(count)]
    return [name for _, name in sorted(turns, key=lambda turn: turn[0])]


def _with_code(graph: Graph, claim: Claim) -> ClaimResult:
    """A derived claim quotes its code already."""
    result = claim_result(claim)
    if claim.author != "derived":
        for span, evidence in zip(claim.evidence, result["evidence"], strict=True):
            evidence["code"] = quoted(graph.files[span.path], span, claim)
    return result


def _listed(page: Page, field: str, most_sharers: int) -> Sequence[object]:
    if field == "settings":
        return [*map(_setting, page.settings)]
    if field == "shared":
        return [_shared_state(shared, most_sharers) for shared in page.shared]
    return page.unit.members


def _setting(value: Value) -> Setting:
    setting: Setting = {"name": value.name, "used": f"{value.used_at.path}:{value.used_at.start}"}
    if value.value:
        setting["value"] = f"{value.value} by default" if value.is_default else value.value
    if value.set_at:
        setting["set"] = f"{value.set_at.path}:{value.set_at.start}"
    return setting


def _shared_state(shared: Shared, most: int) -> SharedState:
    others = [f"{at.symbol or at.path} {verb} it: {at.path}:{at.start}" for verb, at in shared.others[:most]]
    return {"name": shared.name, "with": others, "total": len(shared.others)}


def card_lines(heading: Heading) -> Iterator[str]:
    lists = cast(dict[str, list[str]], heading)
    return (f"{key.replace('_', ' ')}: {', '.join(lists[key])}" for key in _CARD if lists.get(key))


def text(result: UnitResult) -> Iterator[str]:
    origin = "unwritten, so these are facts from the code" if "unwritten" in result else f"by {result['author']}"
    stage = f", stage {result['stage']}" if result.get("stage") else ""
    yield f"{result['id']}: {result['title']} ({origin}{stage})"
    yield from notes(result, "summary")
    yield from card_lines(result)
    files = result.get("files", [])
    home = files[0] if len(files) == 1 else ""
    for field in FIELDS:
        yield from section(field, _field_lines(cast(dict[str, list[ClaimResult]], result).get(field, []), home))
    yield from section("members", result.get("members", ()))
    yield from section("settings", map(_setting_line, result.get("settings", ())))
    yield from section("shared", map(_shared_line, result.get("shared", ())))
    withdrawn = (f"- {one['field']}: {one['text']} ({one['reason']})" for one in result.get("withdrawn", ()))
    yield from section("withdrawn", withdrawn)
    yield from section("review", (f"- {gain}" for gain in result.get("review", ())))
    yield from ("", *notes(result, "note", "more"))


def _field_lines(claims: list[ClaimResult], home: str) -> Iterator[str]:
    for claim in claims:
        yield from claim_lines(claim, home=home if claim["author"] == "derived" else "")


def _setting_line(setting: Setting) -> str:
    value = f" = {setting['value']}" if "value" in setting else ""
    where = f"set at {setting['set']}, " if "set" in setting else ""
    return f"- {setting['name']}{value} [{where}used at {setting['used']}]"


def _shared_line(shared: SharedState) -> str:
    more = shared["total"] - len(shared["with"])
    return f"- {shared['name']}: {'; '.join(shared['with'])}" + f"; and {more} more" * bool(more)
