"""Measures how much of a real change one default answer of `find_change_sites` shows.

    python benchmarks/answers.py TASKS.jsonl --clones DIR

`hunks` is the share of the commit's hunks that have a shown line within two lines. A task may have `names`.
"""

import argparse
from itertools import groupby
from pathlib import Path
from statistics import fmean

from ethogram_handbook.evaluate.replay import Replay, clone_for
from ethogram_handbook.evaluate.scores import means, measure
from ethogram_handbook.evaluate.tasks import Task, is_product_code, read_tasks
from ethogram_handbook.locate.answer import locate
from ethogram_handbook.locate.guided import Guesses
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.request import read_request, with_words_of
from ethogram_handbook.locate.spellings import Outside
from ethogram_handbook.locate.weights import shipped
from ethogram_handbook.present.sites import located
from examples import hunks

NEAR = 2


def change(replay: Replay, task: Task) -> dict[str, float]:
    with replay.at(task) as (snapshot, history):
        ranking = Ranking(snapshot, history, with_words_of(read_request(task.request), task.names), shipped())
        guesses = Guesses(ranking, task.names, "", Outside({}, "")) if task.names else None
        files = located(ranking, locate(ranking, None, guesses))["files"]
    shown = {(file["path"], one["line"]) for file in files for site in file["sites"] for one in site["lines"]}
    edited = [(path, *hunk) for path in task.files for hunk in hunks(replay, task, path)]
    near = [any((path, line) in shown for line in range(a - NEAR, b + NEAR + 1)) for path, a, b in edited]
    files = [file for file in files if is_product_code(file["path"])]
    scores = measure(task.files, [f["path"] for f in files], [f["path"] for f in files if f["tier"] == "likely"])
    return scores | {"hunks": fmean(near or [0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--clones", type=Path, help="holds a clone named owner+name of each task's repo")
    parser.add_argument("--repo", type=Path, default=Path())
    args = parser.parse_args()
    rows = []
    for root, tasks in groupby(read_tasks(args.file), key=lambda task: clone_for(task, args.repo, args.clones)):
        replay = Replay(root)
        rows += (change(replay, task) for task in tasks)
    print(len(rows), "tasks:", means(rows))


if __name__ == "__main__":
    main()
