"""Measures how much of what matters one default answer shows.

    python benchmarks/answers.py changes TASKS.jsonl --clones DIR
    python benchmarks/answers.py questions QUESTIONS.jsonl --repo DIR

For a change it is the share of the commit's hunks that have a shown line within two lines. A question is a line of
JSON with a `request` and `facts`, each `at` a `path:line`, and the share is that of the facts. Either may have `names`.
"""

import argparse
import json
from itertools import groupby
from pathlib import Path
from statistics import fmean

from ethogram_handbook import Handbook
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


def question(handbook: Handbook, case: dict) -> list[bool]:
    passages = handbook.explain_behaviour(case["request"], names=case.get("names"))["passages"]
    places = (fact["at"].rpartition(":") for fact in case["facts"])
    return [
        any(
            one["path"] == path and one["start"] - NEAR <= int(line.partition("-")[0]) <= one["end"] + NEAR
            for one in passages
        )
        for path, _, line in places
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["changes", "questions"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--clones", type=Path, help="holds a clone named owner+name of each task's repo")
    parser.add_argument("--repo", type=Path, default=Path())
    args = parser.parse_args()
    if args.kind == "questions":
        handbook, lines = Handbook(args.repo), args.file.read_text(encoding="utf-8").splitlines()
        facts = [shown for line in lines for shown in question(handbook, json.loads(line))]
        print(f"{sum(facts)} of {len(facts)} facts shown: {fmean(facts):.2f}")
        return
    rows = []
    for root, tasks in groupby(read_tasks(args.file), key=lambda task: clone_for(task, args.repo, args.clones)):
        replay = Replay(root)
        rows += (change(replay, task) for task in tasks)
    print(len(rows), "tasks:", means(rows))


if __name__ == "__main__":
    main()
