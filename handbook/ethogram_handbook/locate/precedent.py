"""The signals that come from git history."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from ethogram_handbook.locate.clues import Signals
from ethogram_handbook.locate.order import scaled
from ethogram_handbook.source.history import DEPTH, History


def in_similar_commits(history: History, similar: Mapping[int, float], code: Collection[str]) -> dict[str, float]:
    alike: dict[str, float] = defaultdict(float)
    top = max(similar.values(), default=1.0)
    for age, score in similar.items():
        for path in history.files[age]:
            alike[path] += (score / top) ** 3 / len(history.files[age]) ** 0.3
    return {path: value**0.5 for path, value in scaled({p: v for p, v in alike.items() if p in code}).items()}


def like_the_request(
    history: History, terms: Mapping[str, float], similar: Mapping[int, float], code: Collection[str]
) -> Signals:
    described: dict[str, float] = defaultdict(float)
    for term, weight in terms.items():
        rarity, counts = history.files_described_by(term)
        for path, count in counts.items():
            described[path] += weight * rarity * count / (count + 0.7 + 0.03 * len(history.ages[path]))
    return {
        "commit_words": scaled({path: value for path, value in described.items() if path in code}),
        "similar_commits": in_similar_commits(history, similar, code),
    }


def activity(history: History, candidates: Collection[str]) -> Signals:
    known = {path: history.ages[path] for path in candidates if path in history.ages}
    return {
        "last_edit": {path: 1 - math.log(1 + ages[0]) / math.log(1 + DEPTH) for path, ages in known.items()},
        "ever_edited": {path: math.log(1 + len(ages)) / 3 for path, ages in known.items()},
        "often_edited": {path: math.log(1 + history.heat(path)) / 2 for path in known},
    }


def changes_with(history: History, leaders: Mapping[str, float]) -> dict[str, float]:
    """How often each file changes when a leader does, with busy files marked down."""
    mutual: dict[str, float] = defaultdict(float)
    for leader, weight in leaders.items():
        own = min(120, len(history.ages.get(leader, ())))
        for path, (_, count) in history.companions(leader).items():
            mutual[path] += weight * count / (2 + own * len(history.ages[path])) ** 0.5
    return {path: value**0.5 for path, value in mutual.items()}
