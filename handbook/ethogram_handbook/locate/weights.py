"""The fitted weights, and how a score becomes a chance. A model is one weight for each signal."""

import json
import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ethogram_handbook.locate.clues import Signals
from ethogram_handbook.locate.order import K, best

Model = Mapping[str, float]
Models = Mapping[str, Model]
Row = dict[str, float]
"""One candidate's signals. A missing one is zero."""
SHIPPED = Path(__file__).with_name("weights.json")


@cache
def shipped() -> Models:
    models: Models = json.loads(SHIPPED.read_text(encoding="utf-8"))
    return models


def weigh(model: Model, signals: Signals, paths: Iterable[str]) -> dict[str, float]:
    scores = dict.fromkeys(paths, 0.0)
    for name, weight in model.items():
        values = signals.get(name, {})
        for path in scores.keys() & values.keys():
            scores[path] += weight * values[path]
    return scores


def weigh_rows(model: Model, rows: Mapping[K, Mapping[str, float]]) -> dict[K, float]:
    return {key: sum(model.get(name, 0.0) * value for name, value in row.items()) for key, row in rows.items()}


def shares(scores: Mapping[K, float]) -> dict[K, float]:
    """Each one's share, in proportion to e^score, the largest first."""
    order = best(scores)
    odds = [math.exp(scores[key] - scores[order[0]]) for key in order]
    total = sum(odds)
    return {key: one / total for key, one in zip(order, odds, strict=True)}


def chances(scores: Mapping[str, float], files_expected: float) -> dict[str, float]:
    """Each file's chance of being changed, best first, if so many edits fall on files in proportion to e^score."""
    return {path: 1 - math.exp(-files_expected * share) for path, share in shares(scores).items()}


def likely_count(ranked: list[float]) -> int:
    """How many files, from the top, give the best expected F1."""
    expected_total, found, scores = sum(ranked[:30]), 0.0, []
    for count, one in enumerate(ranked[:12], 1):
        found += one
        scores.append(found / (count + expected_total))
    return 1 + scores.index(max(scores)) if scores else 0
