"""Fits the check's trees on real changes, and scores them with each repository left out.

    python benchmarks/fit_check.py TASKS.jsonl... --clones DIR --keep DIR [--write]

It needs `pip install lightgbm`. `ethogram eval mine` makes task files. Give one of single-file commits too, or the
trees learn that a change to one file is never complete. Replaying is slow, so what it records is kept in `--keep`.
"""

import argparse
import gc
import json
import pickle
import re
from collections import defaultdict
from pathlib import Path

import lightgbm
import numpy as np
from check_trials import Replay, Trial

from ethogram_handbook.review.model import SHIPPED

FALSE_ALARMS = 0.02  # that the weighed rules may add to the three in a hundred that the sure ones raise
TREES = 200
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 8,
    "min_data_in_leaf": 15,
    "min_sum_hessian_in_leaf": 1,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "max_bin": 31,
    "num_threads": 1,
    "verbose": -1,
}
# More of any other feature may only raise a file's chance, so that the trees do not learn a repository's accidents.
LOWERS = re.compile(r"lacking|copies|folders_away|hunks|spared")
EITHER_WAY = re.compile(
    r"files_edited|lines_|novel_names|size|functions|request_in_edited|sightings|heat|recency|new_symbols|\.declared$"
)
FROM_REQUEST = re.compile(r"request|unanswered|like_commits|commit_words")
EASY_KEPT = 0.15  # of the candidates that lead by nothing


class Table:
    """Every candidate of every trial, one row each."""

    def __init__(self, trials: list[Trial]) -> None:
        self.trials = trials
        self.names = sorted({name for trial in trials for row in trial.rows.values() for name in row})
        self.paths = [path for trial in trials for path in trial.rows]
        self.trial = np.repeat(np.arange(len(trials)), [len(trial.rows) for trial in trials])
        self.truth = np.array([path == trial.omitted for trial in trials for path in trial.rows])
        self.repo = np.array([trial.repo for trial in trials])[self.trial]
        column = {name: at for at, name in enumerate(self.names)}
        self.matrix = np.zeros((len(self.paths), len(self.names)), np.float32)
        for at, row in enumerate(row for trial in trials for row in trial.rows.values()):
            self.matrix[at, [column[name] for name in row]] = list(row.values())
        self.without_request = self.matrix * np.array([not FROM_REQUEST.search(name) for name in self.names])

    def fit(self, used: np.ndarray) -> lightgbm.Booster:
        """A third of the trials are learnt without their request, as a hook has none."""
        random = np.random.default_rng(0)
        has_request = (random.random(len(self.trials)) > 1 / 3)[self.trial]
        matrix = np.where(has_request[:, None], self.matrix, self.without_request)
        leads = matrix[:, [name.endswith(".lead") for name in self.names]]
        is_hard = self.truth | ((leads >= 0.45).sum(axis=1) >= 2)
        kept = used & (is_hard | (random.random(len(used)) < EASY_KEPT))
        signs = [-1 if LOWERS.search(name) else 0 if EITHER_WAY.search(name) else 1 for name in self.names]
        data = lightgbm.Dataset(matrix[kept], self.truth[kept], weight=np.where(is_hard, 1, 1 / EASY_KEPT)[kept])
        return lightgbm.train(SETTINGS | {"monotone_constraints": signs}, data, TREES)

    def by_trial(self, chances: np.ndarray) -> list[dict[str, float]]:
        """Each trial's files with their chances. A sure finding outranks any."""
        found: list[dict[str, float]] = [{} for _ in self.trials]
        for number, path, chance in zip(self.trial, self.paths, chances, strict=True):
            found[number][path] = chance
        return [files | dict.fromkeys(trial.sure, 2.0) for files, trial in zip(found, self.trials, strict=True)]


def alarms(trial: Trial, files: dict[str, float]) -> dict[str, float]:
    return {path: chance for path, chance in files.items() if path in trial.with_finding or path in trial.sure}


def lowest_bar(trials: list[Trial], scored: list[dict[str, float]]) -> float:
    """The one at which whole changes to several files are quiet often enough."""
    several = {trial.source for trial in trials if trial.omitted}
    pairs = zip(trials, scored, strict=True)
    quiet = [(t, files) for t, files in pairs if not t.omitted and not t.sure and t.source in several]
    tops = [max(alarms(t, files).values(), default=0.0) for t, files in quiet]
    return min(0.99, float(np.quantile(tops, 1 - FALSE_ALARMS)))


def report(title: str, trials: list[Trial], scored: list[dict[str, float]], bar: float) -> None:
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for trial, files in zip(trials, scored, strict=True):
        likely = {path for path, chance in alarms(trial, files).items() if chance >= bar}
        if trial.omitted:
            order = sorted(files, key=lambda path: (path not in likely, -files[path]))
            scores[trial.source]["caught@3"].append(trial.omitted in order[:3])
            scores[trial.source]["flagged"].append(trial.omitted in likely)
            scores[trial.source]["sure"].append(trial.omitted in trial.sure)
        else:
            scores[trial.source]["false_alarm"].append(bool(likely))
    for source in sorted(filter(None, scores)):
        figures = (f"{name} {np.mean(values):.3f}" for name, values in scores[source].items())
        print(f"{title:<30}{source:<10}{len(scores[source]['false_alarm']):>5}", *figures, sep="  ")


def exported(booster: lightgbm.Booster, names: list[str], bar: float) -> str:
    def branch(node: dict) -> list | float:
        if "leaf_value" in node:
            return round(node["leaf_value"], 4)
        threshold = float(f"{node['threshold']:.5g}")
        return [names[node["split_feature"]], threshold, branch(node["left_child"]), branch(node["right_child"])]

    trees = (
        json.dumps(branch(tree["tree_structure"]), separators=(",", ":")) for tree in booster.dump_model()["tree_info"]
    )
    return f'{{"bar": {bar:.3f}, "trees": [\n' + ",\n".join(trees) + "\n]}\n"


def load(files: list[Path], clones: Path, keep: Path) -> list[Trial]:
    trials: list[Trial] = []
    by_repo = defaultdict(list)
    for file in files:
        for task in map(json.loads, file.read_text("utf-8").splitlines()):
            by_repo[task["repo"].replace("/", "+")].append(task | {"source": file.stem})
    keep.mkdir(parents=True, exist_ok=True)
    for repo, tasks in by_repo.items():
        kept = {(task["source"], task["id"]): keep / f"{task['source']}-{task['id']}.pickle" for task in tasks}
        if missing := [task for task in tasks if not kept[task["source"], task["id"]].exists()]:
            print(f"Replaying {len(missing)} changes of {repo}", flush=True)
            clone = clones / repo / "repo" if (clones / repo / "repo").is_dir() else clones / repo
            replay = Replay(clone)
            for task in replay.in_order(missing):
                kept[task["source"], task["id"]].write_bytes(pickle.dumps(list(replay.trials(task))))
        trials += (trial for file in kept.values() for trial in pickle.loads(file.read_bytes()))
    return trials


def fit_and_report(trials: list[Trial], *, write: bool) -> None:
    table = Table(trials)
    asked, unasked = np.zeros((2, len(table.paths)))
    for repo in sorted(set(table.repo)):
        held_out = table.repo == repo
        booster = table.fit(~held_out)
        asked[held_out] = booster.predict(table.matrix[held_out], num_threads=1)
        unasked[held_out] = booster.predict(table.without_request[held_out], num_threads=1)
    # The bar comes from repositories that the trees have not seen, as a user's will be.
    bar = lowest_bar(trials, table.by_trial(asked))
    report("each repository left out", trials, table.by_trial(asked), bar)
    report("  and with no request", trials, table.by_trial(unasked), bar)
    booster = table.fit(np.ones(len(table.paths), bool))
    report("fitted on all", trials, table.by_trial(booster.predict(table.matrix, num_threads=1)), bar)
    if write:
        SHIPPED.write_text(exported(booster, table.names, bar), encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone named owner+name of each repo")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the shipped trees")
    args = parser.parse_args()
    gc.set_threshold(200_000)
    fit_and_report(load(args.tasks, args.clones, args.keep), write=args.write)


if __name__ == "__main__":
    main()
