"""The answer of `find_change_sites`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, NotRequired, TypedDict

from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.unwritten import id_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.locate.findings import Finding, Line, Located, Site
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.code import code_at
from ethogram_handbook.present.result import fitted, notes

_EXTRA_SITES = 14
_MOST_NAMED = 30
_MOST_OTHER_FILES = 4
_LONGEST_CODE = 150
_BUDGET = 9_000
_FILES_IN_BUDGET = 24
_ROOM_FOR_A_FILE = 600
_EVENNESS = 0.8
_CROWDING = 0.12
_LEAST_WORTH = 0.09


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


class FootprintResult(TypedDict):
    name: str
    kind: str
    sites: int
    shown: int
    also_in: NotRequired[str]


class Sites(TypedDict):
    files: list[FileResult]
    tests: list[TestFile]
    footprints: list[FootprintResult]
    docs: NotRequired[list[str]]
    note: NotRequired[str]
    more: NotRequired[str]


class _Offer(NamedTuple):
    """A line that the answer may show. The room goes to those that are worth the most, in whichever file."""

    worth: float
    path: str
    site: Site
    line: Line


def located(snapshot: Snapshot, found: Located, limit: int | None = None) -> Sites:
    offers = sorted(_offers(snapshot, found.files), key=lambda offer: -round(offer.worth, 9))
    names = [footprint.name.lower() for footprint in found.footprints]

    def build(count: int) -> Sites:
        taken: dict[str, list[_Offer]] = defaultdict(list)
        for offer in offers[:count]:
            taken[offer.path].append(offer)
        by_score = sorted(offers[:count], key=lambda offer: -offer.site.score)
        ranks = {key: at for at, key in enumerate(dict.fromkeys((o.path, o.site.symbol) for o in by_score), 1)}
        listed = [finding for finding in found.files if finding.path in taken]
        result: Sites = {
            "files": [_file(snapshot, finding, taken[finding.path], ranks, names) for finding in listed],
            "tests": [{"path": path, "why": why} for path, why in found.tests],
            "footprints": _footprints(found.footprints, {(o.path, o.line.number) for o in offers[:count]}),
        }
        if found.docs:
            result["docs"] = found.docs
        if found.note:
            result["note"] = found.note
        if rest := [finding for finding in found.files if finding.path not in taken]:
            result["more"] = _more(rest, len(found.files))
        return result

    further_files = max(0, (limit or 0) - _FILES_IN_BUDGET)
    least = len(found.files) if limit else 1
    return fitted(build, text, len(offers), _BUDGET + _ROOM_FOR_A_FILE * further_files, least)


def _offers(snapshot: Snapshot, files: list[Finding]) -> Iterator[_Offer]:
    """Each file's best site comes before all else. Each further line of a file is worth less."""
    top = max((finding.chance for finding in files), default=0.0) or 1.0
    extras = sorted((site.score for finding in files for site in finding.sites[1:]), reverse=True)
    cut_off = extras[_EXTRA_SITES - 1] if len(extras) >= _EXTRA_SITES else 0.0
    for finding in files:
        file, share = snapshot.graph.files[finding.path], min(1.0, finding.chance / top) ** _EVENNESS
        for at, site in enumerate(finding.sites):
            if not at or site.score >= cut_off:
                line = Line(defining_line(file, site.line_in(file)), 1.0)
                yield _Offer(1.0 if at else 2.0 + finding.likely, finding.path, site, line)
        known = {site.symbol: site for site in finding.sites}
        for at, line in enumerate(sorted(finding.lines, key=lambda line: (-line.worth, line.number))):
            if (worth := share * line.worth / (1 + _CROWDING * at)) >= _LEAST_WORTH:
                owner = file.facts.owner_of(line.number, line.number)
                yield _Offer(worth, finding.path, known.get(owner) or Site(owner, -1.0, "reader", ""), line)


def _file(
    snapshot: Snapshot, finding: Finding, taken: list[_Offer], ranks: dict[tuple[str, int], int], names: list[str]
) -> FileResult:
    file = snapshot.graph.files[finding.path]
    by_symbol: dict[int, list[_Offer]] = defaultdict(list)
    for offer in taken:
        by_symbol[offer.site.symbol].append(offer)
    sites = [_site(snapshot, offers, ranks[file.path, symbol], names) for symbol, offers in by_symbol.items()]
    result: FileResult = {"path": file.path, "tier": "likely" if finding.likely else "possible", "sites": sites}
    shown = {offer.line.number for offer in taken}
    if further := [line for line in finding.lines if line.is_found and line.number not in shown]:
        owners = (file.facts.owner_of(line.number, line.number) for line in further)
        symbols = dict.fromkeys(file.facts.symbols[at].short for at in owners if at and at not in by_symbol)
        result["also"] = f"{len(further)} more lines" + f", in {listing(symbols, 3)}" * bool(symbols)
    return result


def _site(snapshot: Snapshot, offers: list[_Offer], rank: int, names: list[str]) -> SiteResult:
    _, path, site, first = offers[0]
    file = snapshot.graph.files[path]
    symbol, lines = file.facts.symbols[site.symbol], dict[int, CodeLine]()
    for line in sorted(offer.line for offer in offers):
        entry = lines.setdefault(line.number, {"line": line.number, "code": _code(file, line.number, names)})
        if line.told:
            entry["told"] = line.told.replace("`", "")
    return {
        "rank": rank,
        "symbol": symbol.name,
        "start": symbol.start,
        "end": symbol.end,
        "line": first.number,
        "unit": snapshot.unit_id_of(node(path, symbol.name)),
        "role": site.role,
        "why": site.why,
        "code": code_at(file, first.number),
        "lines": list(lines.values()),
    }


def _footprints(footprints: list[Footprint], shown: set[tuple[str, int]]) -> list[FootprintResult]:
    """Each says in `also_in` which of its files the answer leaves out."""
    entries, listed = [], {path for path, _ in shown}
    for footprint in footprints:
        lines = {(site.path, site.line) for site in footprint.sites}
        entry: FootprintResult = {
            "name": footprint.name,
            "kind": footprint.kind,
            "sites": len(lines),
            "shown": len(lines & shown),
        }
        others = list(dict.fromkeys(site.path for site in footprint.sites if site.path not in listed))
        if footprint.is_cut:
            entry["also_in"] = f"{len(others)} more files or over: the search stopped at its limit"
        elif others:
            code = [path for path in others if is_code(path)]
            told = code if len(code) <= _MOST_OTHER_FILES else [f"{len(code)} more source files"]
            entry["also_in"] = ", ".join([*told, *[f"{len(others) - len(code)} data files"] * (others != code)])
        entries.append(entry)
    return entries


def _more(rest: list[Finding], total: int) -> str:
    """A likely file is named even when there is no room for its sites."""
    likely = [finding.path for finding in rest if finding.likely]
    named = f" Likely among them: {listing(likely, _MOST_NAMED)}." if likely else ""
    return f"{len(rest)} more files: ask again with limit {total}.{named}"


def _code(file: File, number: int, names: list[str]) -> str:
    """A long line is cut around the name that it was found by."""
    code = " ".join(file.source(number, number).split())
    if len(code) <= _LONGEST_CODE:
        return code
    lowered = code.lower()
    start = min((at for name in names if (at := lowered.find(name)) >= 0), default=0) - _LONGEST_CODE // 2
    start = start if start > _LONGEST_CODE // 4 else 0
    return "…" * bool(start) + code[start : start + _LONGEST_CODE] + "…" * (start + _LONGEST_CODE < len(code))


def text(result: Sites) -> Iterator[str]:
    for file in result["files"]:
        yield f"{file['tier']} {file['path']}"
        for site in file["sites"]:
            yield from _site_lines(file["path"], site)
        if "also" in file:
            yield f"  and {file['also']}"
    yield from (f"test {test['path']}: {test['why']}" for test in result["tests"])
    yield from (f"docs {path}" for path in result.get("docs", ()))
    for one in result["footprints"]:
        elsewhere = f"; also in {one['also_in']}" if "also_in" in one else ""
        yield f"{one['kind']} {one['name']}: {one['shown']} of {one['sites']} sites shown{elsewhere}"
    yield from notes(result, "note", "more")


def _site_lines(path: str, site: SiteResult) -> Iterator[str]:
    """The unit of unwritten code is the class or the module that is named already."""
    is_named = site["unit"] in (None, id_for(path), id_for(path, site["symbol"].partition(".")[0]))
    heading = f"{site['symbol'] or 'top level'} {site['start']}-{site['end']}" + f" ({site['unit']})" * (not is_named)
    yield f"  {heading}" + f" {site['role']}: {site['why']}" * bool(site["why"])
    for line in site["lines"]:
        told = line.get("told", "") if line.get("told") != site["why"].replace("`", "") else ""
        yield f"    {line['line']} {told}".rstrip() + f"| {line['code']}"
