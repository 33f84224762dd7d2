"""Scores the A/B's trials. Repeats of one task are not independent, so the task is the unit of every interval."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from ethogram_core import counted
from ethogram_handbook.evaluate.ab import Trial
from ethogram_handbook.evaluate.scores import paired_interval
from ethogram_handbook.evaluate.tasks import Task, is_product_code, portable
from ethogram_handbook.present.result import Answer

MEASURES = ("precision", "recall", "f1", "quality", "tokens")


def _scores(trial: Trial, task: Task) -> dict[str, float]:
    gold = set(task.files)
    named = (portable(path.partition("::")[0]) for path in trial.files)
    chosen = {path for path in named if path in gold or is_product_code(path)}  # tests and docs are not wrong
    hits = len(gold & chosen)
    scores = {"precision": hits / len(chosen) if chosen else 0.0, "recall": hits / len(gold)}
    scores["f1"] = 2 * hits / (len(gold) + len(chosen))
    if ratings := [rating for rating in trial.ratings.values() if rating is not None]:
        scores["quality"] = fmean(ratings)
    return scores | ({"tokens": trial.tokens} if trial.tokens is not None else {})


def summary(trials: Sequence[Trial], tasks: Sequence[Task], judges: Mapping[str, str]) -> Answer:
    """`judges` gives each judge's family. Every other arm is compared with `map`, or else with the first."""
    by_id = {task.id: task for task in tasks}
    cells: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        for measure, value in _scores(trial, by_id[trial.task]).items():
            cells[trial.arm, measure][trial.task].append(value)
    means = {key: {task: fmean(values) for task, values in cell.items()} for key, cell in cells.items()}
    arms = sorted(dict.fromkeys(trial.arm for trial in trials), key=lambda arm: arm != "map")
    result: Answer = {"arms": {}, "differences": {}}
    for arm in arms:
        own = [trial for trial in trials if trial.arm == arm]
        result["arms"][arm] = {"plans": len(own), "failed": sum(bool(trial.failed) for trial in own)}
        result["arms"][arm] |= {m: round(fmean(means[arm, m].values()), 3) for m in MEASURES if (arm, m) in means}
        for measure in MEASURES if arm != arms[0] else ():
            ours, theirs = means.get((arm, measure), {}), means.get((arms[0], measure), {})
            if gains := [ours[task] - theirs[task] for task in ours if task in theirs]:
                entry = {"mean": round(fmean(gains), 3), "interval_95": paired_interval(gains), "tasks": len(gains)}
                result["differences"].setdefault(f"{arm} - {arms[0]}", {})[measure] = entry
    return result | {"warnings": _warnings(trials, judges)}


def _warnings(trials: Sequence[Trial], judges: Mapping[str, str]) -> list[str]:
    families = {trial.family for trial in trials} - {""}
    found = [
        f"Judge {name} shares the planner's family ({kin}), and may favour its style."
        for name, kin in judges.items()
        if kin in families
    ]
    if judges and not families:
        found.append("The plans name no `family`, so it is not known whether a judge shares the planner's.")
    if len(judges) == 1:
        found.append("There is one judge. Two, from different families, give a steadier rating.")
    if unrated := sum(rating is None for trial in trials for rating in trial.ratings.values()):
        found.append(
            f"{counted(unrated, 'rating[s] [is|are]')} missing, because a judge refused or gave no usable answer."
        )
    if failed := sum(bool(trial.failed) for trial in trials):
        found.append(
            f"{counted(failed, 'plan')} failed. Each is scored on the files that it named, and is not rated if empty."
        )
    if len({trial.task for trial in trials}) < 10:
        found.append("There are fewer than ten tasks, so the intervals are wide and rest on normality.")
    return found
