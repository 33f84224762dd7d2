"""Coverage, as the overview, `verify` and the briefs show it."""

from collections.abc import Iterator
from typing import TypedDict

from ethogram_core import counted
from ethogram_handbook.claims.units.coverage import Share, coverage_of
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.result import notes


class ShareResult(TypedDict):
    reached: int
    total: int


class GapResult(TypedDict):
    path: str
    guards: int
    writes: int


class CoverageResult(TypedDict, total=False):
    guards: ShareResult
    writes: ShareResult
    settings: ShareResult
    entry_points: ShareResult
    gaps: list[GapResult]
    gaps_total: int
    settings_left: str
    entry_points_left: str
    note: str


def coverage_result(snapshot: Snapshot, most: int = 5) -> CoverageResult:
    """With the `most` largest gaps. Until something is written there is nothing to count."""
    if not snapshot.written.files():
        return {"gaps": [], "note": "Coverage: no claim cites any code."}
    coverage = coverage_of(snapshot)
    result: CoverageResult = {
        "guards": _share(coverage.guards),
        "writes": _share(coverage.writes),
        "settings": _share(coverage.settings),
        "entry_points": _share(coverage.entry_points),
        "gaps": [{"path": gap.path, "guards": gap.guards, "writes": gap.writes} for gap in coverage.gaps[:most]],
        "gaps_total": len(coverage.gaps),
    }
    if coverage.settings_left:
        result["settings_left"] = f"Settings that no claim cites: {listing(coverage.settings_left, most)}."
    if coverage.entry_points_left:
        result["entry_points_left"] = f"Entry points that no claim cites: {listing(coverage.entry_points_left, 3)}."
    if coverage.not_lowered:
        result["note"] = f"Guards and writes are not counted in {counted(coverage.not_lowered, 'outlined file')}."
    return result


def _share(share: Share) -> ShareResult:
    return {"reached": share.reached, "total": share.total}


def coverage_lines(result: CoverageResult) -> Iterator[str]:
    if "guards" not in result:
        yield result["note"]
        return
    shares = {
        "guards": result["guards"],
        "writes": result["writes"],
        "settings": result["settings"],
        "entry points": result["entry_points"],
    }
    counts = (f"{share['reached']:,} of {share['total']:,} {name}" for name, share in shares.items())
    yield f"Coverage: claims cite {listing(counts)}."
    if gaps := [f"{gap['path']} ({gap['guards']} guards, {gap['writes']} writes)" for gap in result["gaps"]]:
        yield f"The largest of {counted(result['gaps_total'], 'gap')}: {', '.join(gaps)}."
    yield from notes(result, "settings_left", "entry_points_left", "note")
