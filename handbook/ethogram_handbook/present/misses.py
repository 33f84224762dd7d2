"""The answer of `check_change`. It never looks more complete than it is."""

from collections.abc import Iterator
from itertools import count
from typing import Literal, NotRequired, TypedDict

from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.reports import claim_problems
from ethogram_handbook.present.result import Answer, fitted, notes
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.review import Missed, Report

_DEFAULT_FILES = 6
_MOST_SITES = 4
_MOST_LISTED = 8
_LONGEST_CODE = 160
_ROLES = {
    Rule.BROKEN_CALL: "wiring",
    Rule.BROKEN_OVERRIDE: "mirror",
    Rule.UNDEFINED_NAME: "definition",
    Rule.UNUSED_SETTING: "definition",
    Rule.EQUAL_VALUE: "writer",
    Rule.MISSING_MEMBER: "mirror",
    Rule.MISSING_METHOD: "mirror",
    Rule.SIBLING: "mirror",
    Rule.NEVER_DECLARED: "definition",
    Rule.MISSING_ARGUMENT: "wiring",
    Rule.UNKNOWN_ARGUMENT: "definition",
    Rule.SAME_CODE: "mirror",
    Rule.SAME_PLACE: "mirror",
    Rule.SAME_BODY: "mirror",
    Rule.PARALLEL: "mirror",
    Rule.RELATED: "wiring",
}


class Cited(TypedDict):
    at: str
    code: str
    removed: NotRequired[bool]


class SiteResult(TypedDict):
    id: str
    rank: int
    symbol: str
    start: int
    end: int
    line: int
    code: str
    unit: str | None
    role: str
    rule: str
    why: str
    changed: Cited
    sibling: NotRequired[Cited]


class FileResult(TypedDict):
    path: str
    tier: Literal["likely", "possible"]
    sites: list[SiteResult]
    broken: NotRequired[bool]
    total: NotRequired[int]


class Unchecked(TypedDict):
    path: str
    reason: str


class TestFile(TypedDict):
    path: str
    why: str


class Dismissed(TypedDict):
    id: str
    rule: str
    at: str
    why: str
    reason: str


class Checked(TypedDict):
    verdict: str
    total: int
    files: list[FileResult]
    unchecked: list[Unchecked]
    tests: list[TestFile]
    files_changed: int
    stale_claims: list[Answer]
    dismissed: NotRequired[list[Dismissed]]
    more: NotRequired[str]
    more_likely: NotRequired[list[str]]
    more_unchecked: NotRequired[str]
    more_dismissed: NotRequired[str]
    more_stale_claims: NotRequired[str]
    note: NotRequired[str]


def missed(report: Report, snapshot: Snapshot, stale_claims: list[Answer], limit: int | None) -> Checked:
    """With a `limit`, so many files with all their findings. Without one, as much as fits, and every likely path."""
    likely = [file for file in report.files if file.is_likely]
    rest = _rest(report, stale_claims, None if limit else _MOST_LISTED)
    ranks = count(1)
    entries = [
        _file(
            file,
            [_site(report.graph, snapshot, one, next(ranks)) for one in file.findings[: _sites_shown(file, limit)]],
        )
        for file in report.files[: limit or _DEFAULT_FILES]
    ]

    def build(shown: int) -> Checked:
        answer = rest.copy()
        answer["files"] = entries[:shown]
        if cut := likely[shown:]:
            answer["more"] = (
                f"{len(cut)} more likely files are only named. For their lines, ask again with limit {len(likely)}."
            )
            if limit:
                answer["more_likely"] = [file.path for file in cut]
            else:
                answer["files"] += (_file(file, []) for file in cut)
        elif len(report.files) > shown:
            answer["more"] = (
                f"{len(report.files) - shown} more possible files: ask again with limit {len(report.files)}."
            )
        return answer

    return build(len(entries)) if limit else fitted(build, text, len(entries))


def _sites_shown(file: Missed, limit: int | None) -> int | None:
    if not file.is_likely:
        return 1
    return None if limit else _MOST_SITES


def _verdict(report: Report) -> str:
    if any(file.is_broken for file in report.files):
        return "broken"
    if any(file.is_likely for file in report.files):
        return "missed"
    return "incomplete" if any(entry.is_code for entry in report.unchecked) else "clear"


def _rest(report: Report, stale_claims: list[Answer], most: int | None) -> Checked:
    unchecked = sorted(report.unchecked, key=lambda entry: not entry.is_code)
    answer: Checked = {
        "verdict": _verdict(report),
        "total": sum(file.is_likely for file in report.files),
        "files": [],
        "unchecked": [{"path": entry.path, "reason": entry.reason} for entry in unchecked[:most]],
        "tests": [{"path": path, "why": why} for path, why in report.tests.items()],
        "files_changed": len(report.changed),
        "stale_claims": stale_claims[:_MOST_LISTED],
    }
    if report.dismissed:
        answer["dismissed"] = [
            {"id": one.id, "rule": one.rule.value, "at": _at(one.left), "why": one.why, "reason": clip(reason, 200)}
            for one, reason in report.dismissed[:most]
        ]
    if most and unchecked[most:]:
        answer["more_unchecked"] = f"{len(unchecked) - most} more are unchecked: any limit lists them all."
    if most and report.dismissed[most:]:
        answer["more_dismissed"] = f"{len(report.dismissed) - most} more are dismissed: any limit lists them all."
    if cut := stale_claims[_MOST_LISTED:]:
        answer["more_stale_claims"] = f"{len(cut)} more: get_writing_brief lists them."
    if answer["verdict"] == "incomplete":
        answer["note"] = "Some code could not be read, so the check is incomplete. See `unchecked`."
    elif not report.changed and not report.unchecked:
        answer["note"] = "There is no change to check. To check commits, give a base such as main."
    return answer


def _file(file: Missed, sites: list[SiteResult]) -> FileResult:
    entry: FileResult = {"path": file.path, "tier": "likely" if file.is_likely else "possible", "sites": sites}
    if file.is_broken:
        entry["broken"] = True
    if file.is_likely and sites and len(file.findings) > len(sites):
        entry["total"] = len(file.findings)
    return entry


def _site(graph: Graph, snapshot: Snapshot, finding: Finding, rank: int) -> SiteResult:
    left, facts = finding.left, graph.files[finding.left.path].facts
    symbol = facts.symbols[facts.owner_of(left.number, left.number)]
    site: SiteResult = {
        "id": finding.id,
        "rank": rank,
        "symbol": symbol.name,
        "start": symbol.start,
        "end": symbol.end,
        "line": left.number,
        "code": clip(left.code, _LONGEST_CODE),
        "unit": snapshot.unit_id_of(node(left.path, symbol.name)) if graph is snapshot.graph else None,
        "role": _ROLES.get(finding.rule, "reader"),
        "rule": finding.rule.value,
        "why": finding.why,
        "changed": _cited(finding.changed),
    }
    if finding.sibling:
        site["sibling"] = _cited(finding.sibling)
    return site


def _at(line: Line) -> str:
    return f"{line.path}:{line.number}"


def _cited(line: Line) -> Cited:
    cited: Cited = {"at": _at(line), "code": clip(line.code, _LONGEST_CODE)}
    if line.is_removed:
        cited["removed"] = True
    return cited


def text(result: Checked) -> Iterator[str]:
    for file in result["files"]:
        yield from _file_lines(file)
    yield from (f"likely    {path}" for path in result.get("more_likely", ()))
    yield from (f"test      {test['path']}  {test['why']}" for test in result["tests"])
    yield from (f"dismissed {one['at']}  {one['reason']}" for one in result.get("dismissed", ()))
    yield from (f"unchecked {one['path']}  {one['reason']}" for one in result["unchecked"])
    yield from claim_problems(result["stale_claims"])
    yield from notes(result, "more", "more_unchecked", "more_dismissed", "more_stale_claims")
    yield _conclusion(result)


def _file_lines(file: FileResult) -> Iterator[str]:
    yield f"{'broken' if file.get('broken') else file['tier']:<10}{file['path']}"
    for site in file["sites"]:
        yield f"  {site['symbol'] or '(top level)'}:{site['line']}  {site['why']}  [{site['rule']} {site['id']}]"
        yield f"    left     {site['code']}"
        for name, cited in (("changed", site["changed"]), ("sibling", site.get("sibling"))):
            if cited:
                yield f"    {'removed' if cited.get('removed') else name:<9}{cited['code']}  {cited['at']}"
    if "total" in file:
        yield f"  {file['total'] - len(file['sites'])} more here: any limit shows them."


def _conclusion(result: Checked) -> str:
    total, shown = result["total"], sum(file["tier"] == "likely" and bool(file["sites"]) for file in result["files"])
    if total:
        broken = sum(bool(file.get("broken")) for file in result["files"])
        verb = "broken" if broken == total else "broken or probably missed" if broken else "probably missed"
        cut = f", with {shown} shown" if shown < total else ""
        return f"The change has {verb} {total} file{'s' * (total > 1)}{cut}."
    if result["unchecked"] and result["verdict"] != "incomplete":
        return "Nothing was found in the files that could be read."
    return result.get("note", "Nothing is likely missed.")
