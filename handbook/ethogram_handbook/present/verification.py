"""The text of `verify`."""

from collections.abc import Iterator

from ethogram_core import counted
from ethogram_handbook.present.coverage import coverage_lines
from ethogram_handbook.present.reports import WAY_IN, Report, claim_problems


def text(report: Report) -> Iterator[str]:
    yield from claim_problems(report.get("accepted", ()), "accepted")
    yield from (f"reviewed  {gain['unit']}  {gain['text']}" for gain in report.get("reviewed", ()))
    yield from (f"saved     {path}" for path in report.get("saved", ()))
    yield from claim_problems(report["stale"] + report["withdrawn"])
    yield from (f"review    {gain['unit']}  {gain['text']}  {gain['evidence'][0]}" for gain in report["review"])
    yield from (f"broken    {file['reason']}" for file in report["broken"])
    yield from (
        f"unchecked {unit['unit']}  {counted(unit['claims'], 'claim')}: {unit['reason']}"
        for unit in report["unchecked"]
    )
    yield (
        f"{counted(report['units'], 'written unit')}, {counted(report['claims'], 'claim')}: "
        f"{report['verified']} verified, "
        f"{report['cited']} cited, {len(report['stale'])} stale, {len(report['withdrawn'])} withdrawn. "
        f"{report['links_resolved']} of {counted(report['links'], 'link')} resolved, "
        f"{counted(len(report['broken']), 'broken file')}."
    )
    yield from coverage_lines(report["coverage"]) if report["claims"] or report["units"] else [WAY_IN]
    if report["stale"] or report["withdrawn"]:
        yield "Rewrite them with an agent or `ethogram write`. If a stale one is still true, use --accept ID."
    if report["review"]:
        yield "Read those units against their new exits and writes. If they still hold, use --accept."
    if report["unpinned"]:
        yield f"{counted(report['unpinned'], 'link[s] [has|have]')} no hash and cannot go stale. --accept adds it."
