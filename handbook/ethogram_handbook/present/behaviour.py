"""The part of `check_change` that says what a change does to behaviour, and which tests bear on it."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NotRequired, TypedDict

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import node
from ethogram_handbook.review.behaviour.changes import Change
from ethogram_handbook.review.claims import Permissions
from ethogram_handbook.review.review import Report
from ethogram_handbook.source.paths import folder_of

_MOST_OTHERS = 4


class ChangeResult(TypedDict):
    path: str
    symbol: str
    line: int
    kind: str
    before: str | None
    after: str | None
    note: NotRequired[str]
    unit: NotRequired[str]
    title: NotRequired[str]
    permission: NotRequired[bool]
    """A written permission rule cites its line."""
    times: NotRequired[int]
    """How often its symbol has this very change, if more than once."""


def ranked_changes(report: Report) -> list[ChangeResult]:
    """Those that matter most come first, so that a cut takes the others."""
    rules = Permissions(report.snapshot)
    ranked = sorted(report.behaviour, key=lambda one: (one.is_detail, -one.weight - 3 * rules.bear_on(one)))
    folded: dict[tuple[str | None, ...], ChangeResult] = {}
    for change in ranked:
        same = (change.path, change.symbol, change.before, change.after)
        if same in folded:
            folded[same]["times"] = folded[same].get("times", 1) + 1
        else:
            folded[same] = _change(report, change, rules.bear_on(change))
    surplus = [same for same, change in folded.items() if change["kind"] == "other"][_MOST_OTHERS:]
    last = [folded.pop(same) for same in surplus]
    return [*folded.values(), *last]


def worth_showing(changes: Sequence[ChangeResult]) -> int:
    """How many of the ranked changes a short review may have. Of the kind `other`, it shows only the first few."""
    return len(changes) - max(0, sum(change["kind"] == "other" for change in changes) - _MOST_OTHERS)


def _change(report: Report, change: Change, is_guarded: bool) -> ChangeResult:
    result: ChangeResult = {
        "path": change.path,
        "symbol": change.symbol,
        "line": change.line,
        "kind": change.kind,
        "before": change.before,
        "after": change.after,
    }
    written = report.snapshot.written.units
    if written and (unit := report.snapshot.unit_id_of(node(change.path, change.symbol))) in written:
        result["unit"], result["title"] = unit, written[unit].title
    if change.note:
        result["note"] = change.note
    if is_guarded:
        result["permission"] = True
    return result


def grouped(changes: Sequence[ChangeResult]) -> list[ChangeResult]:
    """By written behaviour, those with a permission rule first, and then by file and line."""
    guarded = {change.get("unit") for change in changes if change.get("permission")} - {None}
    return sorted(
        changes,
        key=lambda one: (one.get("unit") not in guarded, "unit" not in one, one.get("unit"), one["path"], one["line"]),
    )


def change_lines(changes: Sequence[ChangeResult]) -> Iterator[str]:
    for (title, path), group in groupby(changes, key=lambda one: (one.get("title"), one["path"])):
        yield f"changed   {path}" + f"  in “{title}”" * bool(title)
        for change in group:
            marks = (change["kind"], change.get("note"), "permission" if change.get("permission") else None)
            label = ", ".join(filter(None, marks))
            before, after = change["before"], change["after"]
            forms = f"{before}  →  {after}" if before and after else f"+ {after}" if after else f"- {before}"
            yield (
                f"  {change['symbol'] or '(top level)'}:{change['line']}  {label}  {forms}"
                + f"  ({change.get('times')} times)" * ("times" in change)
            )


def commands_for(graph: Graph, tests: Sequence[str]) -> list[str]:
    """One command for each runner. A runner is named only if the project itself names it."""
    arguments: dict[str, dict[str, None]] = {}
    for path in tests:
        if runner := _runner(graph, path):
            target = f"./{folder_of(path)}" if path.endswith(".go") else f"./{path}" if path[0] == "-" else path
            arguments.setdefault(runner, {})["" if path.endswith(".rs") else shlex.quote(target)] = None
    return [" ".join([runner, *targets]).strip() for runner, targets in arguments.items()]


def _runner(graph: Graph, path: str) -> str:
    family = graph.files[path].language.family
    if family == "python":
        is_classes_only = "unittest" in graph.files[path].text and not graph.mentioning("pytest")
        return "python -m unittest" if is_classes_only else "pytest"
    if path.endswith((".go", ".rs")):
        return "go test" if path.endswith(".go") else "cargo test"
    named = (
        name
        for name in ("vitest", "jest", "mocha")
        if any(one.endswith("package.json") for one in graph.mentioning(name))
    )
    runner = next(named, "") if path.rpartition(".")[2].strip("cmx") in ("js", "ts") else ""
    return runner and f"npx {runner}{' run' * (runner == 'vitest')}"
