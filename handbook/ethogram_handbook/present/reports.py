"""The text of the answers that only commands give: `index`, `verify` and `write`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ethogram_handbook.present.result import section

Report = Mapping[str, Any]


def still_indexing(report: Report) -> Iterator[str]:
    progress = report["progress"]
    yield f"{report['next']} {progress['files_done']:,} of {progress['files_total']:,} files are done."


def counts(report: Report) -> Iterator[str]:
    edges = report["edges"]
    yield f"{report['files']:,} files, {report['symbols']:,} symbols."
    yield f"{edges['resolved']:,} edges resolved, {edges['inferred']:,} inferred, {report['unresolved']:,} unresolved."
    yield f"Index: {report['cache']}"
    yield from section("Skipped or partly read", (f"- {one['path']}: {one['reason']}" for one in report["skipped"]))


def claim_problems(problems: Iterable[Report], label: str = "") -> Iterator[str]:
    for problem in problems:
        yield f"{label or problem['status']:<10}{problem['unit']} {problem['field']} {problem['id']}  {problem['text']}"
        yield " " * 10 + problem["reason"]


def verification(report: Report) -> Iterator[str]:
    yield from claim_problems(report.get("accepted", ()), "accepted")
    yield from (f"reviewed  {gain['unit']}  {gain['text']}" for gain in report.get("reviewed", ()))
    yield from (f"saved     {path}" for path in report.get("saved", ()))
    yield from claim_problems(report["stale"] + report["withdrawn"])
    yield from (f"review    {gain['unit']}  {gain['text']}  {gain['evidence'][0]}" for gain in report["review"])
    yield from (f"broken    {file['reason']}" for file in report["broken"])
    yield from (f"unchecked {unit['unit']}  {unit['claims']} claims: {unit['reason']}" for unit in report["unchecked"])
    yield (
        f"{report['units']} written units, {report['claims']} claims: {report['verified']} verified, "
        f"{report['cited']} cited, {len(report['stale'])} stale, {len(report['withdrawn'])} withdrawn. "
        f"{report['links_resolved']} of {report['links']} links resolved, {len(report['broken'])} broken files."
    )
    if report["stale"] or report["withdrawn"]:
        yield "Rewrite them with an agent or `ethogram write`. If a stale one is still true, use --accept ID."
    if report["review"]:
        yield "Read those units against their new exits and writes. If they still hold, use --accept."
    if report["unpinned"]:
        yield f"{report['unpinned']} links have no hash and cannot go stale. --accept gives them one."


def estimate(report: Report) -> Iterator[str]:
    yield f"{report['stages_to_organise']} stages to organise and {report['pages']} pages to write."
    tokens = f"{report['input_tokens']:,} tokens in and {report['output_tokens']:,} out"
    yield f"About {report['calls']} calls, with {tokens}."
    yield f"About ${report['cost_usd']:.2f}, under a cap of ${report['cap_usd']:.2f}."


def writing(report: Report) -> Iterator[str]:
    claims = f"{report['accepted']} claims accepted and {report['rejected']} rejected"
    yield f"Wrote {len(report['written'])} pages: {claims}."
    yield f"{report['calls']} calls, {report['tokens']:,} tokens, ${report['cost_usd']:.2f}."
    yield from (f"failed  {name}: {reason}" for name, reason in report["failed"].items())
    if report["stopped"]:
        yield f"stopped {report['stopped']}"
