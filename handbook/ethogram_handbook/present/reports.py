"""The text of the answers that only commands give: `index` and `write`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ethogram_core import counted
from ethogram_handbook.present.result import section

Report = Mapping[str, Any]
WAY_IN = (
    "No handbook is written yet. To get one, run /ethogram:write-handbook with the Claude Code plugin, use the "
    "write_handbook prompt in any client, or run `ethogram write --model NAME`."
)


def still_indexing(report: Report) -> Iterator[str]:
    progress = report["progress"]
    yield f"{report['next']} {progress['files_done']:,} of {progress['files_total']:,} files are done."


def counts(report: Report) -> Iterator[str]:
    edges = report["edges"]
    yield f"{counted(report['files'], 'file')}, {counted(report['symbols'], 'symbol')}."
    others = f"{edges['inferred']:,} inferred, {report['unresolved']:,} unresolved"
    yield f"{counted(edges['resolved'], 'edge')} resolved, {others}."
    yield f"Index: {report['cache']}"
    yield from section("Skipped or partly read", (f"- {one['path']}: {one['reason']}" for one in report["skipped"]))


def claim_problems(problems: Iterable[Report], label: str = "") -> Iterator[str]:
    for problem in problems:
        yield f"{label or problem['status']:<10}{problem['unit']} {problem['field']} {problem['id']}  {problem['text']}"
        yield " " * 10 + problem["reason"]


def estimate(report: Report) -> Iterator[str]:
    if report["outlines"]:
        yield f"An outline, and then perhaps {counted(report['pages'], 'page')} to write. The model decides how many."
    else:
        yield f"{counted(report['pages'], 'page')} to write."
    tokens = f"{report['input_tokens']:,} tokens in and {report['output_tokens']:,} out"
    yield f"About {report['calls']} calls, with {tokens}."
    yield f"About ${report['cost_usd']:.2f}, under a cap of ${report['cap_usd']:.2f}."


def writing(report: Report) -> Iterator[str]:
    claims = f"{counted(report['accepted'], 'claim')} accepted and {report['rejected']} rejected"
    yield f"Wrote {counted(len(report['written']), 'page')}: {claims}."
    yield f"{report['calls']} calls, {report['tokens']:,} tokens, ${report['cost_usd']:.2f}."
    yield from (f"failed  {name}: {reason}" for name, reason in report["failed"].items())
    if report["stopped"]:
        yield f"stopped {report['stopped']}"
