"""Measures the handbook on a repository's own changes. These are the `ethogram eval` commands."""

import os
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_handbook.evaluate.tasks import mine, read_tasks
from ethogram_handbook.present.result import Answer

Progress = Callable[[int, int], None]


def _silently(done: int, total: int) -> None:
    pass


class Evaluation:
    """The working tree at `root` is never touched."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self._root = Path(root)

    def mine(self, *, count: int = 50, min_files: int = 2, max_files: int = 6, name: str | None = None) -> list[str]:
        """The lines of a task file, made from the latest commits, the oldest first."""
        tasks = mine(self._root, name or self._root.name, fewest_files=min_files, most_files=max_files)
        found = list(islice(tasks, count))
        if not found:
            raise EthogramError(
                f"No commit has a telling message and edits {min_files} to {max_files} existing product files. "
                "Try --min-files 1, or fetch more history."
            )
        return [task.model_dump_json(exclude={"symbols"}) for task in reversed(found)]

    def locate(self, tasks: Path, *, clones: Path | None = None, on_progress: Progress = _silently) -> Answer:
        """The scores of `find_change_sites` and of BM25 on a task file."""
        from ethogram_handbook.evaluate.scores import score_tasks

        return score_tasks(read_tasks(tasks), self._root, clones, on_progress)

    def compare(
        self,
        tasks: Path,
        out: Path,
        *,
        planner: str | None = None,
        plans: Path | None = None,
        judges: Sequence[str] = (),
        repeats: int = 3,
        turns: int = 12,
        max_tokens: int = 4096,
        cap: float | None = None,
        on_progress: Progress = _silently,
    ) -> Answer:
        """One agent's plans with a plain repo map against those with the handbook. `out` keeps each, to go on from."""
        import asyncio

        from ethogram_core import load_config
        from ethogram_core.providers import Budget
        from ethogram_handbook.evaluate.ab import Experiment, Setup, read_trials, with_ratings
        from ethogram_handbook.evaluate.paired import summary

        if bool(planner) == bool(plans):
            raise EthogramError("Give either --planner MODEL, to make plans, or --plans FILE, to score ready ones.")
        config, wanted = load_config(), read_tasks(tasks)
        rating = [(name, config.model(name)) for name in dict.fromkeys(judges)]
        setup = Setup((planner, config.model(planner)) if planner else None, rating, repeats, turns, max_tokens)
        trials = read_trials(out, wanted) if planner or judges else []
        trials = with_ratings(read_trials(plans, wanted), trials, out) if plans else trials
        budget = Budget(config.cap(cap))
        experiment = Experiment(self._root, setup, budget, trials, out)
        if planner or judges:
            asyncio.run(experiment.run(wanted, on_progress))
        result = summary(experiment.trials, wanted, {name: model.family or "" for name, model in rating})
        return result | {"stopped": experiment.stopped, "cost_usd": round(budget.spent, 6)}
