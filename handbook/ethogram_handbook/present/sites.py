"""The answer of `find_change_sites`."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from ethogram_core import counted
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import id_for
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Clue, Spot
from ethogram_handbook.locate.findings import Located
from ethogram_handbook.locate.leads import Leads
from ethogram_handbook.locate.lines import deciding_lines
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.sites import Role
from ethogram_handbook.model.trees import Template, walk
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.claims import claim_lines
from ethogram_handbook.present.explanation import BearingClaim, bearing_claims, unread_units
from ethogram_handbook.present.result import BUDGET, fitted, notes, section
from ethogram_handbook.present.tallies import TallyResult, tallied, tally_line

_LONGEST_CODE = 150
_LONGEST_WHY = 110
_ROOM_FOR_CLAIMS = 1_400
_FILES_IN_BUDGET = 24
_ROOM_FOR_A_FILE = 400
_MOST_NAMED = 30
_WORDS_OF_A_TEXT = 12
_ROLES: dict[str, tuple[Role, ...]] = {
    "definition": ("declares",),
    "reader": ("uses", "loads", "shows"),
    "writer": ("stores", "fills", "serialises", "repeats"),
    "mirror": ("lists", "implements"),
}
"""The roles that users are told of. Any other is `wiring`."""


class CodeLine(TypedDict):
    line: int
    code: str
    told: NotRequired[str]
    """What the code does not show by itself."""


class SiteResult(TypedDict):
    rank: int
    symbol: str
    start: int
    end: int
    line: int
    unit: str | None
    role: str
    why: str
    code: str
    lines: list[CodeLine]


class FileResult(TypedDict):
    path: str
    tier: Literal["likely", "possible"]
    sites: list[SiteResult]
    also: NotRequired[str]


class TestFile(TypedDict):
    path: str
    why: str


class Totals(TypedDict):
    files: int
    claims: int
    tests: int
    docs: int


class Sites(TypedDict):
    files: list[FileResult]
    claims: list[BearingClaim]
    tests: list[TestFile]
    docs: list[str]
    footprints: list[TallyResult]
    totals: Totals
    """Of each list, before it was cut."""
    note: NotRequired[str]
    more: NotRequired[str]


def located(ranking: Ranking, found: Located, limit: int | None = None) -> Sites:
    leads = {finding.path: Leads(ranking, finding) for finding in found.files.items}
    only_found = any(tally.is_guess for tally in found.tallies)
    steps = deciding_lines(ranking.search, ranking.models["lines"], list(leads.values()), only_found=only_found)
    writer = _Writer(ranking.snapshot, leads, [tally.name.lower() for tally in found.tallies])
    claims = bearing_claims(found.claims, _ROOM_FOR_CLAIMS)
    beside = {*(path for path, _ in found.tests.items), *found.docs.items}

    def build(count: int) -> Sites:
        shown: dict[Spot, list[int]] = defaultdict(list)
        for offer in (offer for step in steps[:count] for offer in step):
            shown[offer.path, offer.owner] += offer.lines
        files = writer.files(shown)
        lines = {(path, line) for (path, _), each in shown.items() for line in each}
        result: Sites = {
            "files": files,
            "claims": claims,
            "tests": [{"path": path, "why": why} for path, why in found.tests.items],
            "docs": found.docs.items,
            "footprints": tallied(found.tallies, lines, beside),
            "totals": {
                "files": found.files.total,
                "claims": len(found.claims),
                "tests": found.tests.total,
                "docs": found.docs.total,
            },
        }
        if note := " ".join(filter(None, [unread_units(ranking.snapshot), found.note])):
            result["note"] = note
        if len(files) < found.files.total:
            result["more"] = _more(found, {file["path"] for file in files})
        return result

    budget = BUDGET + _ROOM_FOR_A_FILE * max(0, (limit or 0) - _FILES_IN_BUDGET)
    return fitted(build, text, len(steps), budget, len(leads) if limit else 1)


def _more(found: Located, listed: Collection[str]) -> str:
    """A likely file is named even when there is no room for its sites."""
    likely = [one.path for one in found.files.items if one.likely and one.path not in listed]
    named = f" Likely among them: {listing(likely, _MOST_NAMED)}." if likely else ""
    return f"{counted(found.files.total - len(listed), 'more file')}: ask again with limit {found.files.total}.{named}"


class _Writer:
    """Writes out sites. An answer is built several times to find its size, so what does not change is kept."""

    def __init__(self, snapshot: Snapshot, leads: Mapping[str, Leads], names: Sequence[str]) -> None:
        self._snapshot, self._leads, self._names = snapshot, leads, names
        self._known: dict[Spot, Clue] = {}
        self._sites: dict[tuple[Spot, tuple[int, ...]], SiteResult] = {}

    def files(self, shown: Mapping[Spot, list[int]]) -> list[FileResult]:
        for path, index in shown.keys() - self._known.keys():
            self._known[path, index] = self._leads[path].lead(index)
        sites: dict[str, list[SiteResult]] = defaultdict(list)
        for rank, spot in enumerate(best({spot: self._known[spot].strength for spot in shown}), 1):
            if (key := (spot, tuple(dict.fromkeys(shown[spot])))) not in self._sites:
                self._sites[key] = self._site(*key)
            sites[spot[0]].append({**self._sites[key], "rank": rank})
        return [self._file(leads, sites[path]) for path, leads in self._leads.items() if path in sites]

    def _file(self, leads: Leads, sites: list[SiteResult]) -> FileResult:
        finding, symbols = leads.finding, leads.file.facts.symbols
        result: FileResult = {"path": finding.path, "tier": "likely" if finding.likely else "possible", "sites": sites}
        shown, named = {one["line"] for site in sites for one in site["lines"]}, {site["symbol"] for site in sites}
        if further := {one.site.line: one.site.owner for one in finding.found if one.site.line not in shown}:
            others = dict.fromkeys(symbols[at].short for at in further.values() if at and symbols[at].name not in named)
            result["also"] = counted(len(further), "more line") + f", in {listing(others, 3)}" * bool(others)
        return result

    def _site(self, spot: Spot, numbers: Sequence[int]) -> SiteResult:
        leads, lead = self._leads[spot[0]], self._known[spot]
        file, symbol, ordered = leads.file, leads.file.facts.symbols[spot[1]], sorted(numbers)
        told = {one.site.line: _told(one) for one in leads.finding.found if _told(one) not in ("", lead.why)}
        codes = textwrap.dedent("\n".join(_code(file, number, self._names) for number in ordered)).split("\n")
        lines: list[CodeLine] = [{"line": at, "code": code} for at, code in zip(ordered, codes, strict=True)]
        for line in (line for line in lines if line["line"] in told):
            line["told"] = told[line["line"]].replace("`", "")
        return {
            "rank": 0,
            "symbol": symbol.name,
            "start": symbol.start,
            "end": symbol.end,
            "line": numbers[0],
            "unit": self._snapshot.unit_id_of(node(file.path, symbol.name)),
            "role": _role(file, spot[1], lead.site.role),
            "why": clip(lead.why, _LONGEST_WHY),
            "code": codes[ordered.index(numbers[0])].strip(),
            "lines": lines,
        }


def _told(found: Clue) -> str:
    return found.site.note if found.site.role in ("lists", "repeats", "implements") else ""


def _role(file: File, index: int, role: Role | None) -> str:
    symbol = file.facts.symbols[index]
    if file.language.is_prose or file.language.name == "template" or _is_a_text(file, index):
        return "prompt"
    uses = (use for use in file.facts.uses if use.owner == index) if file.summary.flags else ()
    if any(use.kind is UseKind.DEFINE and type(use.subject) is Named and use.subject.kind == "flag" for use in uses):
        return "flag"
    if symbol.kind == "variable" and role == "mentions":
        return "definition"
    return next((name for name, roles in _ROLES.items() if role in roles), "wiring")


def _is_a_text(file: File, index: int) -> bool:
    """Whether it is a variable that holds a text of some length."""
    operations = file.facts.operations(index) if file.facts.symbols[index].kind == "variable" else ()
    values = (node for one in operations for node in walk(one.value))
    parts = (part for one in values for part in (one.parts if type(one) is Template else [getattr(one, "value", None)]))
    return any(isinstance(part, str) and part.count(" ") >= _WORDS_OF_A_TEXT for part in parts)


def _code(file: File, number: int, names: Sequence[str]) -> str:
    """A long line is cut around the name that it was found by."""
    line = file.source(number, number).rstrip()
    code = line.lstrip()
    if len(code) <= _LONGEST_CODE:
        return line
    lowered = code.lower()
    start = min((at for name in names if (at := lowered.find(name)) >= 0), default=0) - _LONGEST_CODE // 2
    start = start if start > _LONGEST_CODE // 4 else 0
    kept = "…" * bool(start) + code[start : start + _LONGEST_CODE] + "…" * (start + _LONGEST_CODE < len(code))
    return line[: len(line) - len(code)] + kept


def text(result: Sites) -> Iterator[str]:
    for file in result["files"]:
        yield f"{file['tier']} {file['path']}"
        for site in sorted(file["sites"], key=lambda site: site["lines"][0]["line"]):
            yield from _site_lines(file["path"], site)
        if "also" in file:
            yield f"  and {file['also']}"
    totals, claims = result["totals"], result["claims"]
    said = (line for one in claims for line in claim_lines(one, f"- ({one['unit']}, {one['field']})"))
    yield from section(_heading("Claims", claims, totals["claims"]), said)
    tests = (f"{test['path']}: {test['why']}" for test in result["tests"])
    yield from section(_heading("Tests", result["tests"], totals["tests"]), tests)
    yield from section(_heading("Docs", result["docs"], totals["docs"]), result["docs"])
    yield from section("Footprints", map(tally_line, result["footprints"]))
    yield from notes(result, "note", "more")


def _heading(name: str, shown: Collection[object], total: int) -> str:
    return name if len(shown) == total else f"{name} ({len(shown)} of {total})"


def _site_lines(path: str, site: SiteResult) -> Iterator[str]:
    """The unit of unwritten code is the class or the module that is named already."""
    is_named = site["unit"] in (None, id_for(path), id_for(path, site["symbol"].partition(".")[0]))
    heading = f"{site['symbol'] or 'top level'} {site['start']}-{site['end']}" + f" ({site['unit']})" * (not is_named)
    yield f"  {heading} {site['role']}: {site['why']}"
    for line in site["lines"]:
        yield f"{line['line']} {line['code']}" + (f"  <- {line['told']}" if "told" in line else "")
