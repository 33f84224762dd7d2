"""Writing a report's folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ethogram_core import EthogramError, output_folder
from ethogram_tom.report import tidy
from ethogram_tom.report.contents import contents
from ethogram_tom.report.figures import plots
from ethogram_tom.report.folder import ADVICE
from ethogram_tom.report.page import write_page
from ethogram_tom.report.paper import paper
from ethogram_tom.report.results import Results, load_results
from ethogram_tom.run import imports
from ethogram_tom.run.bank import episodes
from ethogram_tom.store import Experiment, Store
from ethogram_tom.versions import current_versions

MANIFEST_VERSION = 1


def export(store: Store, experiment: Experiment, folder: Path, *, overwrite: bool = False) -> Path:
    with output_folder(folder, overwrite=overwrite, advice=ADVICE) as drafts:
        write_report(store, load_results(store, experiment), drafts)
        if skipped := imports.skipped(store, experiment.spec):
            (drafts / "skipped.txt").write_text("\n".join([*skipped, ""]), encoding="utf-8", errors="replace")
    return folder / "report.html"


def write_report(store: Store, results: Results, folder: Path) -> None:
    (folder / "figures").mkdir()
    hashes = {}
    further = [("verdicts.csv", tidy.write_verdicts), ("pairs.csv", tidy.write_pairs)]
    further += [("episodes.csv", tidy.write_episodes)] if results.endings else []
    further += [("calls.csv", tidy.write_calls)] if results.watch.forecasts else []
    for name, write in (("draws.csv", tidy.write_draws), ("scores.csv", tidy.write_scores), *further):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            write(file, store, results)
        with (folder / name).open("rb") as raw:
            hashes[name] = hashlib.file_digest(raw, "sha256").hexdigest()
    context = contents(results) | {"plots": plots(results)}
    for plot in context["plots"]:
        (folder / "figures" / f"{plot.name}.pdf").write_bytes(plot.pdf)
    texts = {
        "manifest.json": json.dumps(_manifest(results, hashes), indent=2) + "\n",
        "paper.tex": paper(store, results, context),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    write_page(folder / "report.html", store, results, context)


def _manifest(results: Results, hashes: dict[str, str]) -> dict[str, Any]:
    experiment = results.experiment
    try:
        seeds = {episode.id: episode.seed for episode in episodes(experiment.spec, experiment.roster)}
    except EthogramError:  # a plugin has been removed; the spec's seed still determines these
        seeds = {}
    played = {site.episode for site in results.tallies.sites}
    return {
        "manifest_version": MANIFEST_VERSION,
        "experiment": experiment.id,
        "missing_draws": results.missing,
        "spec": experiment.spec.model_dump(mode="json", exclude={"max_spend_usd", "batch", "executor"}),
        "models": [member.model_dump(mode="json") for member in experiment.roster.values()],
        "run_with": experiment.versions,
        "reported_with": current_versions(),
        "episode_seeds": {episode: seed for episode, seed in seeds.items() if episode in played},
        "sha256": hashes,
    }
