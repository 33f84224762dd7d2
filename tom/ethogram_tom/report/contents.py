"""What the page and the paper both show."""

from typing import Any

from ethogram_tom.report.answers import answers, unplaced
from ethogram_tom.report.charts import charts, matrix, matrix_caption
from ethogram_tom.report.claims import claims
from ethogram_tom.report.counting import WORDING
from ethogram_tom.report.methods import methods, notes
from ethogram_tom.report.results import Results
from ethogram_tom.report.tables import TABLES, diagnoses
from ethogram_tom.stats.findings import SIZE

_ABILITIES = ("follows", "beats_rules", "beyond_public_state", "name", "history", "order", "projects")


def contents(results: Results) -> dict[str, Any]:
    """All but the plots, which are slow to draw."""
    sites, tested = results.tallies.sites, claims(results)
    tables = {name: table for name, build in TABLES.items() if (table := build(results)).rows}
    return {
        "experiment": results.experiment,
        "spec": results.experiment.spec,
        "answers": answers(results),
        "claims": tested,
        "abilities": [tested[name].overall for name in _ABILITIES if name in tested and tested[name].overall.tests],
        "diagnoses": {seat: (results.name(seat), text) for seat, text in diagnoses(results).items()},
        "projection": tested["projects"].pairs if "projects" in tested else None,
        "unplaced": unplaced(tested["projects"]) if "projects" in tested else [],
        "wording": tested.get(WORDING),
        "size": SIZE,
        "tables": tables,
        "table_terms": {word: meaning for table in tables.values() for word, meaning in table.terms.items()},
        "charts": charts(results, tested),
        "matrix": matrix(results, tested),
        "matrix_caption": matrix_caption(results),
        "name": results.name,
        "caveats": results.caveats,
        "missing": results.missing,
        "overridden": results.overridden,
        "notes": notes(results),
        "methods": methods(results),
        "snapshots": len(sites),
        "episodes": len({site.episode for site in sites}),
        "draws": sum(outcomes.total() for outcomes in results.outcomes.values()),
    }
