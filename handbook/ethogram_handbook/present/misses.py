"""The answer of `check_change`. It never looks more complete than it is."""

from itertools import count

from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import clip
from ethogram_handbook.present.budget import Answer, largest_that_fits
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


def missed(report: Report, snapshot: Snapshot, stale_claims: list[Answer], limit: int | None) -> Answer:
    """With a `limit`, so many files with all their findings. Without one, as much as fits, and every likely path."""
    likely = [file for file in report.files if file.is_likely]
    rest = _rest(report, stale_claims, None if limit else _MOST_LISTED) | {"total": len(likely)}
    ranks = count(1)
    entries = [
        _file(
            file,
            [_site(report.graph, snapshot, one, next(ranks)) for one in file.findings[: _sites_shown(file, limit)]],
        )
        for file in report.files[: limit or _DEFAULT_FILES]
    ]

    def build(shown: int) -> Answer:
        answer: Answer = {"files": entries[:shown]} | rest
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

    return build(len(entries)) if limit else largest_that_fits(build, len(entries))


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


def _rest(report: Report, stale_claims: list[Answer], most: int | None) -> Answer:
    unchecked = sorted(report.unchecked, key=lambda entry: not entry.is_code)
    answer: Answer = {
        "verdict": _verdict(report),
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
    for name, length in (("unchecked", len(unchecked)), ("dismissed", len(report.dismissed))):
        if most and length > most:
            answer[f"more_{name}"] = f"{length - most} more are {name}: any limit lists them all."
    if cut := stale_claims[_MOST_LISTED:]:
        answer["more_stale_claims"] = f"{len(cut)} more: get_writing_brief lists them."
    if answer["verdict"] == "incomplete":
        answer["note"] = "Some code could not be read, so the check is incomplete. See `unchecked`."
    elif not report.changed and not report.unchecked:
        answer["note"] = "There is no change to check. To check commits, give a base such as main."
    return answer


def _file(file: Missed, sites: list[Answer]) -> Answer:
    entry: Answer = {"path": file.path, "tier": "likely" if file.is_likely else "possible"}
    if file.is_broken:
        entry["broken"] = True
    if file.is_likely and sites and len(file.findings) > len(sites):
        entry["total"] = len(file.findings)
    return entry | {"sites": sites}


def _site(graph: Graph, snapshot: Snapshot, finding: Finding, rank: int) -> Answer:
    left, facts = finding.left, graph.files[finding.left.path].facts
    symbol = facts.symbols[facts.owner_of(left.number, left.number)]
    site: Answer = {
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
    return site | {"id": finding.id}


def _at(line: Line) -> str:
    return f"{line.path}:{line.number}"


def _cited(line: Line) -> Answer:
    return {"at": _at(line), "code": clip(line.code, _LONGEST_CODE)} | ({"removed": True} if line.is_removed else {})
