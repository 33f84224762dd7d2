"""Where a report may be written. Writing one loads the statistics, so this stands apart."""

from itertools import count, takewhile
from pathlib import Path

from ethogram_core import EthogramError, check_folder

ADVICE = "Choose another folder with `ethogram tom export ID --out DIR`, or replace them by adding --overwrite."
_ALWAYS_WRITTEN = ("report.html", "paper.tex", "manifest.json", "draws.csv", "scores.csv", "verdicts.csv", "pairs.csv")


def check_report_folder(folder: Path) -> None:
    """Refuse before a run spends anything."""
    advice = "Choose another folder with --out, or replace them with --overwrite. No model was called."
    check_folder(folder, _ALWAYS_WRITTEN, advice=advice)


def latest_report(home: Path) -> Path:
    """The folder of the newest report among an experiment's own."""
    return [home, *takewhile(Path.is_dir, (home / f"report-{number}" for number in count(2)))][-1]


def next_report(home: Path) -> Path:
    """That same folder, or a new one if anything there was edited."""
    latest = latest_report(home)
    try:
        check_report_folder(latest)
    except EthogramError:
        return next(folder for number in count(2) if not (folder := home / f"report-{number}").exists())
    return latest
