"""The answer of `find_change_sites`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.analysis.sites import Footprint
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.locate.findings import Finding, Line, Located, Site
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.budget import Answer, largest_that_fits
from ethogram_handbook.present.code import code_at

_EXTRA_SITES = 14
_MOST_NAMED = 30
_MOST_OTHER_FILES = 4
_LONGEST_CODE = 150
_COMPACT_BUDGET = 7_000
_FILES_IN_BUDGET = 24
_ROOM_FOR_A_FILE = 600
_EVENNESS = 0.8
_CROWDING = 0.12
_LEAST_WORTH = 0.09


def located(snapshot: Snapshot, found: Located, *, within_budget: bool, rest: Answer | None = None) -> Answer:
    rest = {"tests": [{"path": path, "why": why} for path, why in found.tests]} | (rest or {})
    rest |= {key: value for key, value in (("docs", found.docs), ("note", found.note)) if value}
    extras = sorted((site.score for finding in found.files for site in finding.sites[1:]), reverse=True)
    cut_off = extras[_EXTRA_SITES - 1] if len(extras) >= _EXTRA_SITES else 0.0
    chosen = [(f, [site for at, site in enumerate(f.sites) if not at or site.score >= cut_off]) for f in found.files]
    order = sorted(
        (-site.score, number, at) for number, (_, sites) in enumerate(chosen) for at, site in enumerate(sites)
    )
    ranks = {(number, at): rank for rank, (_, number, at) in enumerate(order, 1)}
    files: list[Answer] = [
        {
            "path": finding.path,
            "tier": _tier(finding),
            "sites": [_site(snapshot, finding, site, ranks[number, at]) for at, site in enumerate(sites)],
        }
        for number, (finding, sites) in enumerate(chosen)
    ]

    def build(count: int) -> Answer:
        shown = {(file["path"], site["line"]) for file in files[:count] for site in file["sites"]}
        return {"files": files[:count]} | rest | _footprints(found.footprints, shown) | _more(found.files, count)

    return largest_that_fits(build, len(files)) if within_budget else build(len(files))


def _tier(finding: Finding) -> str:
    return "likely" if finding.likely else "possible"


def _site(snapshot: Snapshot, finding: Finding, site: Site, rank: int) -> Answer:
    file = snapshot.graph.files[finding.path]
    symbol, line = file.facts.symbols[site.symbol], defining_line(file, site.line_in(file))
    entry = {"rank": rank, "symbol": symbol.name, "start": symbol.start, "end": symbol.end, "line": line}
    unit = snapshot.unit_id_of(node(finding.path, symbol.name))
    return entry | {"unit": unit, "role": site.role, "why": site.why, "code": code_at(file, line)}


def _footprints(footprints: list[Footprint], shown: set[tuple[str, int]]) -> Answer:
    """Each says in `also_in` which of its files the answer leaves out."""
    entries, listed = [], {path for path, _ in shown}
    for footprint in footprints:
        lines = {(site.path, site.line) for site in footprint.sites}
        entry = {"name": footprint.name, "kind": footprint.kind, "sites": len(lines), "shown": len(lines & shown)}
        others = list(dict.fromkeys(site.path for site in footprint.sites if site.path not in listed))
        if footprint.is_cut:
            entry["also_in"] = f"{len(others)} more files or over: the search stopped at its limit"
        elif others:
            code = [path for path in others if is_code(path)]
            told = code if len(code) <= _MOST_OTHER_FILES else [f"{len(code)} more source files"]
            entry["also_in"] = ", ".join([*told, *[f"{len(others) - len(code)} data files"] * (others != code)])
        entries.append(entry)
    return {"footprints": entries}


def _more(files: list[Finding], count: int) -> Answer:
    """A likely file is named even when there is no room for its sites."""
    if count >= len(files):
        return {}
    likely = [finding.path for finding in files[count:] if finding.likely]
    named = f" Likely among them: {', '.join(likely[:_MOST_NAMED])}." if likely else ""
    return {"more": f"{len(files) - count} more files: ask again with limit {len(files)}.{named}"}


class _Offer(NamedTuple):
    worth: float
    path: str
    line: Line


def located_compactly(snapshot: Snapshot, found: Located, limit: int | None) -> Answer:
    """Each line is `number symbol| code`. The room goes to the lines that are worth the most, in whichever file."""
    offers = sorted(_offers(found.files), key=lambda offer: (-round(offer.worth, 9), offer.path, offer.line.number))
    names = [footprint.name.lower() for footprint in found.footprints]
    rest: Answer = {"tests": [path for path, _ in found.tests]}
    rest |= {key: value for key, value in (("docs", found.docs), ("note", found.note)) if value}

    def build(count: int) -> Answer:
        taken: dict[str, list[Line]] = defaultdict(list)
        for offer in offers[:count]:
            taken[offer.path].append(offer.line)
        listed = [finding for finding in found.files if finding.path in taken]
        files = [_compact_file(snapshot.graph.files[one.path], one, taken[one.path], names) for one in listed]
        shown = {(offer.path, offer.line.number) for offer in offers[:count]}
        left_out = [finding for finding in found.files if finding.likely and finding.path not in taken]
        return {"files": files} | rest | _footprints(found.footprints, shown) | _more(listed + left_out, len(listed))

    further_files = max(0, (limit or 0) - _FILES_IN_BUDGET)
    return largest_that_fits(build, len(offers), _COMPACT_BUDGET + _ROOM_FOR_A_FILE * further_files)


def _offers(files: list[Finding]) -> Iterator[_Offer]:
    """Each further line of a file is worth less. A likely file's first comes before all else."""
    top = max((finding.chance for finding in files), default=0.0) or 1.0
    for finding in files:
        share = min(1.0, finding.chance / top) ** _EVENNESS
        for at, line in enumerate(sorted(finding.lines, key=lambda line: (-line.worth, line.number))):
            worth = share * line.worth / (1 + _CROWDING * at)
            if not at:
                yield _Offer(share + finding.likely, finding.path, line)
            elif worth >= _LEAST_WORTH:
                yield _Offer(worth, finding.path, line)


def _compact_file(file: File, finding: Finding, taken: list[Line], names: list[str]) -> Answer:
    """A symbol is named on its first line only."""
    texts, last = [], ""
    for line in sorted(taken):
        symbol, code = _symbol_at(file, line.number), _code(file, line.number, names)
        is_evident = symbol == last or line.number == _heading_of(file, symbol)
        heading = [str(line.number), "" if is_evident else symbol, line.told.replace("`", "")]
        texts.append(f"{' '.join(filter(None, heading))}| {code}")
        last = symbol
    entry: Answer = {"path": finding.path, "tier": _tier(finding), "lines": texts}
    further = [line for line in set(finding.lines) - set(taken) if line.is_found]
    if further:
        seen = {_symbol_at(file, line.number) for line in taken}
        others = (_symbol_at(file, line.number) for line in sorted(further, key=lambda one: (-one.worth, one.number)))
        symbols = list(dict.fromkeys(name.rpartition(".")[2] for name in others if name and name not in seen))
        entry["also"] = f"{len(further)} in {listing(symbols, 3)}" if symbols else str(len(further))
    return entry


def _code(file: File, number: int, names: list[str]) -> str:
    """A long line is cut around the name that it was found by."""
    code = " ".join(file.source(number, number).split())
    if len(code) <= _LONGEST_CODE:
        return code
    lowered = code.lower()
    start = min((at for name in names if (at := lowered.find(name)) >= 0), default=0) - _LONGEST_CODE // 2
    start = start if start > _LONGEST_CODE // 4 else 0
    return "…" * bool(start) + code[start : start + _LONGEST_CODE] + "…" * (start + _LONGEST_CODE < len(code))


def _symbol_at(file: File, line: int) -> str:
    """A field stands for its class, since its own name is on the line. In data, a key's own name is enough."""
    symbol = file.facts.symbols[file.facts.owner_of(line, line)]
    if symbol.kind == "section" and file.language.name != "prose":
        return symbol.parent.rpartition(".")[2]
    return symbol.parent if symbol.kind == "variable" and symbol.parent else symbol.name


def _heading_of(file: File, name: str) -> int:
    """The line that says all of a symbol's name, if there is one."""
    symbol = file.symbol(name)
    return defining_line(file, symbol.start) if symbol and not symbol.parent else 0
