"""The answer of `check_change`. It never looks more complete than it is."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Literal, NotRequired, TypedDict

from ethogram_core import counted
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.present.behaviour import (
    ChangeResult,
    change_lines,
    commands_for,
    grouped,
    ranked_changes,
    worth_showing,
)
from ethogram_handbook.present.reports import claim_problems
from ethogram_handbook.present.result import BUDGET, fitted, most_that_fit, notes
from ethogram_handbook.review.claims import Outdated
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.review import Missed, Report

Tier = Literal["likely", "possible"]
_DEFAULT_FILES = 6
_MOST_SITES = 4
_MOST_LISTED = 8
_MOST_TESTS = 5
_LONGEST_CODE = 160
_LEAST_ROOM = 1200  # characters for the behaviour of a small diff
_NEVER_CUT = ("guard", "limit", "decorator", "default")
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
    Rule.SAME_CODE: "mirror",
    Rule.SAME_PLACE: "mirror",
    Rule.NEVER_SET: "writer",
    Rule.LINKED: "wiring",
    Rule.CO_CHANGE: "wiring",
    Rule.DROPPED_OPTION: "wiring",
    Rule.OLD_DEFAULT: "mirror",
    Rule.TOGETHER: "mirror",
}


class Cited(TypedDict):
    at: str
    code: str
    removed: NotRequired[bool]
    now: NotRequired[int]
    """Where a removed line would stand now."""


class SiteResult(TypedDict):
    id: str
    rank: int
    tier: Tier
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
    tier: Tier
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


class Place(TypedDict):
    path: str
    symbol: str


class OutdatedClaim(TypedDict):
    unit: str
    id: str
    field: str
    text: str
    status: str
    reason: str
    evidence: list[str]


class Checked(TypedDict):
    verdict: str
    total: int
    files: list[FileResult]
    behaviour: list[ChangeResult]
    behaviour_total: int
    stale_claims: list[OutdatedClaim]
    tests: list[TestFile]
    test_commands: list[str]
    untested: list[Place]
    unchecked: list[Unchecked]
    files_changed: int
    checked: str
    dismissed: NotRequired[list[Dismissed]]
    more: NotRequired[str]
    more_likely: NotRequired[list[str]]
    more_behaviour: NotRequired[str]
    more_tests: NotRequired[str]
    more_untested: NotRequired[str]
    more_unchecked: NotRequired[str]
    more_dismissed: NotRequired[str]
    more_stale_claims: NotRequired[str]
    note: NotRequired[str]


_MORE = (
    "more",
    "more_behaviour",
    "more_stale_claims",
    "more_tests",
    "more_untested",
    "more_unchecked",
    "more_dismissed",
)


def missed(report: Report, limit: int | None) -> Checked:
    """With a `limit`, so many files with all their findings, and every other list whole. Without one, what fits."""
    likely = [file for file in report.files if file.is_likely]
    rest = _rest(report, None if limit else _MOST_LISTED)
    _add_behaviour(rest, report, is_whole=bool(limit))
    ranks = count(1)
    entries = [
        _file(file, [_site(report, one, next(ranks)) for one in file.findings[: _sites_shown(file, limit)]])
        for file in report.files[: limit or _DEFAULT_FILES]
    ]

    def build(shown: int) -> Checked:
        answer = rest.copy()
        answer["files"] = entries[:shown]
        if cut := likely[shown:]:
            answer["more"] = (
                f"{counted(len(cut), 'more likely file[s] [is|are]')} only named. For lines, give limit {len(likely)}."
            )
            if limit:
                answer["more_likely"] = [file.path for file in cut]
            else:
                answer["files"] += (_file(file, []) for file in cut)
        elif len(report.files) > shown:
            answer["more"] = (
                f"{counted(len(report.files) - shown, 'more possible file')}: give limit {len(report.files)}."
            )
        return answer

    return build(len(entries)) if limit else fitted(build, text, len(entries))


def _sites_shown(file: Missed, limit: int | None) -> int | None:
    return None if limit else _MOST_SITES if file.is_likely else 1


def _add_behaviour(answer: Checked, report: Report, *, is_whole: bool) -> None:
    """By default it takes a sixth of the diff's length, and more only for guards, limits, decorators and defaults."""
    changes = ranked_changes(report)
    shown = len(changes)
    if not is_whole:
        shown = worth_showing(changes)
        room = min(BUDGET // 2, max(_LEAST_ROOM, sum(edit.size for edit in report.edits.values()) // 6))
        outside_whole = len(
            {(one.path, one.symbol, one.before, one.after) for one in report.behaviour if not one.is_detail}
        )
        vital = [at for at, one in enumerate(changes, 1) if one["kind"] in _NEVER_CUT and at <= outside_whole]
        fitting = (
            most_that_fit(lambda n: {"all": grouped(changes[:n])}, lambda one: change_lines(one["all"]), shown, size)
            for size in (room, BUDGET // 2)
        )
        shown = max(next(fitting), min(max(vital, default=0), next(fitting)))
    answer["behaviour"] = grouped(changes[:shown])
    if kinds := Counter(change["kind"] for change in changes[shown:]):
        counts = ", ".join(f"{kind} {number}" for kind, number in kinds.most_common())
        answer["more_behaviour"] = f"{kinds.total()} more in behaviour ({counts}): any limit lists them all."


def _verdict(report: Report) -> str:
    if any(file.is_broken for file in report.files):
        return "broken"
    if any(file.is_likely for file in report.files):
        return "missed"
    return "incomplete" if any(entry.is_code for entry in report.unchecked) else "clear"


def _rest(report: Report, most: int | None) -> Checked:
    unchecked, reach = sorted(report.unchecked, key=lambda entry: not entry.is_code), report.reach
    tests = list(reach.tests)[: most and _MOST_TESTS]
    answer: Checked = {
        "verdict": _verdict(report),
        "total": sum(file.is_likely for file in report.files),
        "files": [],
        "behaviour": [],
        "behaviour_total": len(report.behaviour),
        "stale_claims": list(map(_claim, report.claims[:most])),
        "tests": [{"path": path, "why": reach.tests[path]} for path in tests],
        "test_commands": commands_for(report.snapshot.graph, tests[:_MOST_TESTS]),
        "untested": [{"path": path, "symbol": name} for path, name in map(place, reach.untested[:most])],
        "unchecked": [{"path": entry.path, "reason": entry.reason} for entry in unchecked[:most]],
        "files_changed": len(report.edits),
        "checked": _checked(report),
    }
    if report.dismissed:
        answer["dismissed"] = [
            {"id": one.id, "rule": one.rule.value, "at": _at(one.left), "why": one.why, "reason": clip(reason, 200)}
            for one, reason in report.dismissed[:most]
        ]
    if cut := len(reach.tests) - len(tests):
        answer["more_tests"] = (
            f"{counted(cut, 'more test file[s] [was|were]')} met, and others may lie beyond: any limit lists those met."
        )
    if said := _more_untested(len(reach.untested[most:]) if most else 0, len(reach.unfinished)):
        answer["more_untested"] = said
    if most and unchecked[most:]:
        answer["more_unchecked"] = f"{len(unchecked) - most} more are unchecked: any limit lists them all."
    if most and report.dismissed[most:]:
        answer["more_dismissed"] = f"{len(report.dismissed) - most} more are dismissed: any limit lists them all."
    if most and report.claims[most:]:
        answer["more_stale_claims"] = f"{counted(len(report.claims) - most, 'more claim')}: any limit lists them all."
    if answer["verdict"] == "incomplete":
        answer["note"] = "Some code could not be read, so the check is incomplete. See `unchecked`."
    elif not report.edits and not report.unchecked:
        answer["note"] = "There is no change to check. To check commits, give a base such as main, or HEAD^!."
    return answer


def _more_untested(cut: int, unfinished: int) -> str:
    said = [f"{counted(cut, 'more edit[s] [is|are]')} untested."] * bool(cut)
    return " ".join(
        said + [f"For {counted(unfinished, 'edit')}, the search for a test ended before it met one."] * bool(unfinished)
    )


def _checked(report: Report) -> str:
    files, written = len(report.edits), report.snapshot.written
    claims = sum(len(list(one.every_claim())) for one in filter(None, [*written.units.values(), written.overview]))
    against = ["callers", "names", "lists", "copies", *[counted(claims, "written claim")] * bool(claims)]
    return f"{counted(files, 'changed file')} held against {listing(against, 5)}. Nothing was run."


def _claim(outdated: Outdated) -> OutdatedClaim:
    unit, problem = outdated
    return {
        "unit": unit,
        "id": problem.id,
        "field": problem.field,
        "text": clip(problem.text, 200),
        "status": problem.status,
        "reason": problem.reason,
        "evidence": list(problem.refs),
    }


def _file(file: Missed, sites: list[SiteResult]) -> FileResult:
    entry: FileResult = {"path": file.path, "tier": "likely" if file.is_likely else "possible", "sites": sites}
    if file.is_broken:
        entry["broken"] = True
    if sites and (likely := sum(finding.is_likely for finding in file.findings)) > len(sites):
        entry["total"] = likely
    return entry


def _site(report: Report, finding: Finding, rank: int) -> SiteResult:
    left, facts = finding.left, report.snapshot.graph.files[finding.left.path].facts
    symbol = facts.symbols[facts.owner_of(left.number, left.number)]
    site: SiteResult = {
        "id": finding.id,
        "rank": rank,
        "tier": "likely" if finding.is_likely else "possible",
        "symbol": symbol.name,
        "start": symbol.start,
        "end": symbol.end,
        "line": left.number,
        "code": clip(left.code, _LONGEST_CODE),
        "unit": report.snapshot.unit_id_of(node(left.path, symbol.name)),
        "role": _ROLES.get(finding.rule, "reader"),
        "rule": finding.rule.value,
        "why": finding.why,
        "changed": _cited(report, finding.changed),
    }
    if finding.sibling:
        site["sibling"] = _cited(report, finding.sibling)
    return site


def _at(line: Line) -> str:
    return f"{line.path}:{line.number}"


def _cited(report: Report, line: Line) -> Cited:
    cited: Cited = {"at": _at(line), "code": clip(line.code, _LONGEST_CODE)}
    if line.is_removed:
        cited["removed"] = True
        if not report.edits[line.path].is_deleted:
            cited["now"] = report.edits[line.path].line_now(line.number)
    return cited


def text(result: Checked) -> Iterator[str]:
    for file in result["files"]:
        yield from _file_lines(file) if file["tier"] == "likely" else ()
    yield from (f"likely    {path}" for path in result.get("more_likely", ()))
    yield from change_lines(result["behaviour"])
    yield from claim_problems(result["stale_claims"])
    for file in result["files"]:
        yield from _file_lines(file) if file["tier"] == "possible" else ()
    yield from (f"test      {test['path']}  {test['why']}" for test in result["tests"])
    yield from (f"run       {command}" for command in result["test_commands"])
    if untested := [node(one["path"], one["symbol"]).removesuffix("::") for one in result["untested"]]:
        yield f"untested  {', '.join(untested)}"
    yield from (f"dismissed {one['at']}  {one['reason']}" for one in result.get("dismissed", ()))
    yield from (f"unchecked {one['path']}  {one['reason']}" for one in result["unchecked"])
    yield from notes(result, *_MORE)
    yield _conclusion(result)


def _file_lines(file: FileResult) -> Iterator[str]:
    yield f"{'broken' if file.get('broken') else file['tier']:<10}{file['path']}"
    for site in file["sites"]:
        doubt = "possibly: " * (site["tier"] != file["tier"])
        yield f"  {site['symbol'] or '(top level)'}:{site['line']}  {doubt}{site['why']}  [{site['rule']} {site['id']}]"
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
        return f"The change has {verb} {counted(total, 'file')}{cut}. {result['checked']}"
    if "note" in result:
        return result["note"]
    same = " No change of behaviour was found." * (not result["behaviour_total"])
    return f"No miss was found{', apart from what is unchecked' * bool(result['unchecked'])}.{same} {result['checked']}"
