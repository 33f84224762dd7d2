"""Scores answers against what real changes edited, beside plain BM25."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from ethogram_handbook.evaluate.replay import Replay, absent_tasks, clone_for
from ethogram_handbook.evaluate.tasks import Task, is_product_code
from ethogram_handbook.locate.answer import locate
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.request import read_request
from ethogram_handbook.locate.search import Corpus, Search
from ethogram_handbook.locate.weights import shipped
from ethogram_handbook.model.words import stems

Scores = dict[str, float]


def measure(gold: Collection[str], ranked: Sequence[str], likely: Collection[str]) -> Scores:
    wanted = set(gold)
    return {
        "f1": 2 * len(wanted.intersection(likely)) / (len(wanted) + len(likely)),
        "hit@1": float(not wanted.isdisjoint(ranked[:1])),
        "recall@5": len(wanted.intersection(ranked[:5])) / len(wanted),
        "recall@10": len(wanted.intersection(ranked[:10])) / len(wanted),
        "all@10": float(wanted.issubset(ranked[:10])),
    }


def means(rows: Sequence[Scores]) -> Scores:
    return {name: round(fmean(row[name] for row in rows), 3) for name in rows[0]}


def paired_interval(differences: Sequence[float]) -> list[float] | None:
    """Student's 95% interval for the mean."""
    if len(differences) < 2:
        return None
    from scipy.special import stdtrit

    half = float(stdtrit(len(differences) - 1, 0.975)) * stdev(differences) / len(differences) ** 0.5
    return [round(fmean(differences) - half, 3), round(fmean(differences) + half, 3)]


def score_tasks(
    tasks: Sequence[Task], repo: Path, clones: Path | None, on_progress: Callable[[int, int], None]
) -> dict[str, Any]:
    ours: list[Scores] = []
    baseline: list[Scores] = []
    misses, absent = [], absent_tasks(tasks, repo, clones)
    for root, group in groupby(tasks, key=lambda task: clone_for(task, repo, clones)):
        replay = Replay(root)
        for task in group:
            with replay.at(task) as (snapshot, history):
                found = locate(Ranking(snapshot, history, read_request(task.request), shipped()), 20).files.items
                plain = Search(Corpus.of(snapshot.graph), dict.fromkeys(stems(task.request), 1.0)).files()

            def counts(path: str, gold: list[str] = task.files) -> bool:
                return is_product_code(path) or path in gold  # tests, docs and config are neither right nor wrong

            ranked = [finding.path for finding in found if counts(finding.path)]
            ours.append(measure(task.files, ranked, [f.path for f in found if f.likely and counts(f.path)]))
            by_words = list(filter(counts, best(plain, 200)))
            baseline.append(measure(task.files, by_words, by_words[:3]))
            if missed := [path for path in task.files if path not in ranked[:10]]:
                misses.append({"id": task.id, "files": missed})
            on_progress(len(ours), len(tasks))
    gains = [a["f1"] - b["f1"] for a, b in zip(ours, baseline, strict=True)]
    return {
        "tasks": len(tasks),
        "ethogram": means(ours),
        "bm25": means(baseline),
        "f1_gain_95": paired_interval(gains),
        "absent": absent,
        "misses": misses,
    }
