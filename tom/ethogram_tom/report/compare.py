"""Two experiments side by side, as a table."""

from typing import Any

from ethogram_core import EthogramError
from ethogram_tom.report.claims import OF_FORECASTS
from ethogram_tom.report.paging import page
from ethogram_tom.report.results import Results
from ethogram_tom.stats import comparison
from ethogram_tom.stats.comparison import HIT_RATE

_COLUMNS = ["Predictor in A", "Predictor in B", "Measure", "A", "B", "B less A", "Differs", "Note"]


def compare(a: Results, b: Results, offset: int = 0) -> dict[str, Any]:
    for side in (a, b):
        if not side.tallies.sites:
            raise EthogramError(f"{side.experiment.id} has no results yet. Compare them once its episodes are played.")
    found, rows = comparison.compare(a.tallies, b.tallies), []
    for (first, second, name), each in found.differences.items():
        measure = "Hit rate above chance" if name == HIT_RATE else OF_FORECASTS[name][2]
        sizes = (f"{size.estimate}" for size in (each.first, each.second))
        note = each.test.reason or {1: "higher in B", -1: "lower in B", 0: ""}[each.test.sign]
        rows.append([a.name(first), b.name(second), measure, *sizes, f"{each.test.estimate}", each.test.verdict, note])
    basis = (
        f"Both are scored on the {found.shared:,} snapshots that they share, so each difference is paired."
        if found.shared
        else "They share no snapshot, so the differences are not paired, and may come from their episodes or targets."
    )
    designs = [each.experiment.spec.design for each in (a, b)]
    return {
        "a": a.experiment.id,
        "b": b.experiment.id,
        "shared_snapshots": found.shared,
        "specs_differ_in": sorted(key for key in designs[0] | designs[1] if designs[0].get(key) != designs[1].get(key)),
        "caveats": [*(f"A: {text}" for text in a.caveats), *(f"B: {text}" for text in b.caveats)],
        "caption": f"{basis} Brackets are 95% intervals."
        if rows
        else "No predictor of one can be set against the other's.",
        "columns": _COLUMNS,
    } | page("rows", rows, offset, 6000)
