"""The experiment store: one SQLite file of snapshots, prompts, draws, certificates and runs."""

import os
from pathlib import Path

from ethogram_core import user_folder
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Experiment

__all__ = ["Experiment", "Store", "default_path"]


def default_path() -> Path:
    return Path(os.environ.get("ETHOGRAM_STORE") or user_folder("data") / "lab.sqlite").expanduser().resolve()
