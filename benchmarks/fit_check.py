"""Fits the check's trees on real changes, and scores every rule with each repository left out.

    python benchmarks/fit_check.py TASKS.jsonl... --clones DIR --keep DIR [--write] [--ablate]

It needs `pip install lightgbm`. `ethogram eval mine` makes task files. A task with a `name` is also replayed with one
hunk that adds that name left out. Replaying is slow, so what it records is kept in `--keep`.
"""

import argparse
import gc
import json
import pickle
import re
from collections import Counter, defaultdict
from pathlib import Path

import lightgbm
import numpy as np
from check_trials import Replay, Trial

from ethogram_handbook.review.finding import Rule
from ethogram_handbook.review.review import is_worth_a_look, sifted
from ethogram_handbook.review.rules.weighed.model import SHIPPED

FALSE_ALARMS = 0.02  # that the weighed rules may add to those of the sure ones
ALREADY_FOUND = 0.3  # how much a change counts whose omitted file a sure rule names
BESIDE = 0.3  # how much another file of a half-made change counts, as to name it raises no false alarm
NEAR = 20  # lines
TREES = 120
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 12,
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 1,
    "lambda_l2": 10,
    "feature_fraction": 0.25,
    "max_bin": 15,
    "num_threads": 1,
    "verbose": -1,
}
# More of any other feature may only raise a file's chance, so that the trees do not learn a repository's accidents.
LOWERS = re.compile(r"lacking|commonness|in_project|lines_added")
EITHER_WAY = re.compile(r"^edit|^in_|^role_|same_file|heat|^files$|_in_file|gained|length")
FROM_REQUEST = re.compile(r"request|unanswered")


def is_near(trial: Trial, finding) -> bool:
    return finding.left.path == trial.omitted and any(abs(finding.left.number - line) <= NEAR for line in trial.lines)


class Table:
    """Every suspected file of every trial, one row each."""

    def __init__(self, trials: list[Trial]) -> None:
        self.trials = trials
        rows = [(trial, suspect) for trial in trials for suspect in trial.weighed]
        self.names = sorted({name for _, suspect in rows for name in suspect.features})
        self.trial = np.repeat(np.arange(len(trials)), [len(trial.weighed) for trial in trials])
        self.repo = np.array([trial.repo for trial in trials])[self.trial]
        self.can_be_likely = np.array([suspect.findings[0].rule.can_be_likely for _, suspect in rows])
        self.truth = np.array([suspect.path == trial.omitted for trial, suspect in rows])
        is_found = np.array([any(one.left.path == trial.omitted for one in trial.sure) for trial in trials])
        is_half = np.array([bool(trial.omitted) for trial in trials])[self.trial]
        self.weights = np.where(is_found, ALREADY_FOUND, 1)[self.trial] * np.where(is_half & ~self.truth, BESIDE, 1)
        self.matrix = np.array([[one.features.get(name, 0) for name in self.names] for _, one in rows], np.float32)
        self.without_request = self.matrix * np.array(
            [not FROM_REQUEST.search(name) for name in self.names], np.float32
        )

    def fit(self, used: np.ndarray) -> lightgbm.Booster:
        """A fifth of the trials are learnt without their request, as a hook has none."""
        has_request = (np.random.default_rng(0).random(len(self.trials)) > 1 / 5)[self.trial]
        matrix = np.where(has_request[used, None], self.matrix[used], self.without_request[used])
        signs = [-1 if LOWERS.search(name) else 0 if EITHER_WAY.search(name) else 1 for name in self.names]
        data = lightgbm.Dataset(matrix, self.truth[used], weight=self.weights[used])
        return lightgbm.train(SETTINGS | {"monotone_constraints": signs}, data, TREES)

    def held_out(self) -> np.ndarray:
        """Each row's chance, with the request and without, from trees that have not seen its repository."""
        chances = np.zeros((2, len(self.truth)))
        for repo in sorted(set(self.repo)):
            booster, rows = self.fit(self.repo != repo), self.repo == repo
            chances[:, rows] = [
                booster.predict(one[rows], num_threads=1) for one in (self.matrix, self.without_request)
            ]
        return chances

    def by_trial(self, chances: np.ndarray) -> list[np.ndarray]:
        return np.split(chances, np.cumsum([len(trial.weighed) for trial in self.trials])[:-1])

    def lowest_bar(self, chances: np.ndarray) -> float:
        """The one at which the tasks' whole changes are quiet often enough."""
        scored = zip(self.trials, self.by_trial(chances * self.can_be_likely), strict=True)
        tops = [own.max(initial=0) for t, own in scored if not t.omitted and not t.sure and t.source != "everyday"]
        return float(np.quantile(tops, 1 - FALSE_ALARMS))

    def answers(self, chances: np.ndarray, bar: float, without: str = ""):
        for trial, own in zip(self.trials, self.by_trial(chances), strict=True):
            if trial.source:
                scored = (pair for pair in zip(own, trial.weighed, strict=True) if is_worth_a_look(*pair, trial.sure))
                kept = [(chance, [f for f in one.findings if f.rule != without]) for chance, one in scored]
                sure = [finding for finding in trial.sure if finding.rule != without]
                edited = {one.path for one in trial.weighed if "edited" in one.features}
                yield trial, sifted(sure, [pair for pair in kept if pair[1]], bar, edited)[:20]


def report(title: str, table: Table, chances: np.ndarray, bar: float | None = None, without: str = "") -> None:
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for trial, files in table.answers(chances, bar or table.lowest_bar(chances), without):
        score, likely = scores[trial.source], [file for file in files if file.is_likely]
        if not trial.omitted:
            score["false_alarm"].append(bool(likely))
            score["by_sure"].append(bool(trial.sure))
        elif trial.source.endswith("hunk"):
            score["flagged"].append(any(is_near(trial, one) for file in likely for one in file.findings))
            score["place_likely"].append(
                any(is_near(trial, one) and one.is_likely for f in likely for one in f.findings)
            )
            score["listed"].append(any(is_near(trial, one) for file in files for one in file.findings))
        else:
            score["caught@3"].append(trial.omitted in [file.path for file in files[:3]])
            score["flagged"].append(trial.omitted in [file.path for file in likely])
            score["sure"].append(any(one.left.path == trial.omitted for one in trial.sure))
    for source, score in sorted(scores.items()):
        figures = (f"{name} {np.mean(values):.3f}" for name, values in score.items())
        print(f"{title:<28}{source:<14}{max(map(len, score.values())):>4}", *figures, sep="  ")


def precision(table: Table, chances: np.ndarray, bar: float) -> None:
    """For each rule, the files that it made likely: the omitted one, others of a half change, those of a whole one."""
    counts: dict[str, Counter] = defaultdict(Counter)
    for trial, files in table.answers(chances, bar):
        for file in files:
            kind = "whole" if not trial.omitted else "right" if file.path == trial.omitted else "other"
            for rule in {finding.rule for finding in file.findings if finding.is_likely}:
                counts[rule][kind] += 1
    for rule, count in sorted(counts.items()):
        print(f"{rule:<20}", *(f"{kind} {count[kind]:>3}" for kind in ("right", "other", "whole")), sep="  ")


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


def fit_and_report(trials: list[Trial], *, write: bool, ablate: bool) -> None:
    table = Table(trials)
    asked, unasked = table.held_out()
    bar = table.lowest_bar(asked)  # it comes from repositories that the trees have not seen, as a user's will be
    report("each repository left out", table, asked)
    report("  and with no request", table, unasked, bar)
    precision(table, asked, bar)
    if ablate:
        strengths = table.matrix[:, table.names.index("strength")]
        report("no trees", table, (0.01 + strengths) / (1 + strengths))
        for rule in Rule:
            report(f"no {rule}", table, asked, bar, rule)
    if write:
        booster = table.fit(np.ones(len(table.truth), bool))
        SHIPPED.write_text(exported(booster, table.names, bar), encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone named owner+name of each repo")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the shipped trees")
    parser.add_argument("--ablate", action="store_true", help="also score without the trees, and without each rule")
    args = parser.parse_args()
    gc.set_threshold(200_000)
    fit_and_report(load(args.tasks, args.clones, args.keep), write=args.write, ablate=args.ablate)


if __name__ == "__main__":
    main()
