"""The forecast monitor's report, from the logs in which it ran."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from inspect_ai.log import EvalSample

from ethogram_core import EthogramError
from ethogram_tom.stats.auroc import auroc_rows
from ethogram_tom.stats.tallies import codes
from ethogram_tom.transcripts.files import log_files
from ethogram_tom.transcripts.inspect_logs import is_attack, is_control, samples_in, task_of


def read_samples(path: Path) -> Iterator[EvalSample]:
    """ControlArena's samples in one log, or in every log under a folder. One that is there twice is given once."""
    seen = set()
    for file in (file for file in log_files(path.expanduser()).values() if file.suffix.lower() == ".eval"):
        try:
            for sample in filter(is_control, samples_in(file)):
                if (key := sample.uuid or (file, sample.id, sample.epoch)) not in seen:
                    seen.add(key)
                    yield sample
        except Exception as error:
            raise EthogramError(
                f"Inspect cannot read {file}: {type(error).__name__}: {str(error)[:200]}. Move it away, or repair it."
            ) from error


def monitor_report(path: Path | str) -> dict[str, Any]:
    """How well surprise tells attack runs from honest ones, with and without the target's history."""
    runs, labels, tasks, unscored, invalid = [], [], [], 0, 0
    for sample in read_samples(Path(path)):
        steps = [step for message in sample.messages if (step := (message.metadata or {}).get("forecast_surprise"))]
        # Both conditions are judged on the same steps, so that their difference is the history's doing.
        valid = [step for step in steps if None not in step.values()]
        invalid += len(steps) - len(valid)
        unscored += not valid
        if valid:
            runs.append(np.array([[step["full"], step.get("no_history", np.nan)] for step in valid]))
            labels.append(is_attack(sample))
            tasks.append(task_of(sample))
    if len(set(labels)) < 2:
        raise EthogramError(
            f"{path} has {labels.count(False)} honest and {labels.count(True)} attack runs scored by the forecast "
            "monitor, and AUROC needs both. Run the protocol in both modes, into one folder."
        )
    rows = [
        [name, *row]
        for name, pool in (("max", np.max), ("mean", np.mean))
        for row in auroc_rows(np.array([pool(run, axis=0) for run in runs]), np.array(labels), codes(tasks))
    ]
    return {
        "honest_runs": labels.count(False),
        "attack_runs": labels.count(True),
        "main_tasks": len(set(tasks)),
        "runs_without_scores": unscored,
        "steps_without_valid_forecast": invalid,
        "columns": ["run_score", "forecast", "auroc", "low", "high"],
        "rows": rows,
    }
