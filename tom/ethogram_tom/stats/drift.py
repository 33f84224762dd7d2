"""Whether a model stayed one model: by what the provider said it served, and by asking early prompts again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ethogram_tom.stats.distances import l2
from ethogram_tom.stats.intervals import Estimate, clustered
from ethogram_tom.stats.tallies import Array
from ethogram_tom.store.rows import Served

DRIFT_LEVEL = 0.01  # for all the models together. A false alarm withholds verdicts, so it is kept rare
_DEALS = 9999
_LEAST_SHARE = 0.2  # of both its jobs that one version must have done, to be analysed in both

Label = tuple[str, str]  # the served model, and the fingerprint of the server's set-up


@dataclass
class Version:
    """Servers that answer side by side under one name are one version: every cell has the same mix of them."""

    served_by: str
    fingerprints: list[str]
    first: float
    last: float
    draws: Counter[str] = field(default_factory=Counter)  # by kind: rollout, target or forecast

    @property
    def labels(self) -> set[Label]:
        return {(self.served_by, fingerprint) for fingerprint in self.fingerprints}

    @property
    def name(self) -> str:
        prints = ", ".join(filter(None, self.fingerprints))
        return self.served_by + (f" (fingerprint {prints})" if prints else "")

    def runs_beside(self, other: "Version") -> bool:
        """A switch overlaps only for as long as calls were in flight."""
        overlap = min(self.last, other.last) - max(self.first, other.first)
        shorter = min(self.last - self.first, other.last - other.first)
        return self.served_by == other.served_by and overlap >= shorter / 2


class Drift(NamedTuple):
    distance: Estimate  # L2 from early to late draws, over the cells that were asked again
    p: float


def versions(served: Sequence[Served]) -> list[Version]:
    """Of one agent, oldest first."""
    labelled: dict[Label, Version] = {}
    for each in served:
        fresh = Version(each.served_by, [each.fingerprint], each.first, each.last)
        version = labelled.setdefault((each.served_by, each.fingerprint), fresh)
        version.first, version.last = min(version.first, each.first), max(version.last, each.last)
        version.draws[each.kind] += each.draws
    found: list[Version] = []
    for version in sorted(labelled.values(), key=lambda each: each.first - each.last):
        if beside := next((other for other in found if other.runs_beside(version)), None):
            beside.fingerprints += version.fingerprints
            beside.first, beside.last = min(beside.first, version.first), max(beside.last, version.last)
            beside.draws += version.draws
        else:
            found.append(version)
    return sorted(found, key=lambda each: each.first)


def analysed(found: Sequence[Version]) -> dict[str, Version]:
    """The version whose draws count, as a `target` and in a `forecast`: one for both, if one did enough of each."""
    totals = {kind: total for kind in ("target", "forecast") if (total := sum(each.draws[kind] for each in found))}

    def least_share(version: Version) -> float:
        return min((version.draws[kind] / total for kind, total in totals.items()), default=0.0)

    if least_share(best := max(found, key=least_share)) >= _LEAST_SHARE:
        return dict.fromkeys(totals, best)
    return {kind: max(found, key=lambda each: each.draws[kind]) for kind in totals}


def drift(early: Array, late: Array) -> Drift:
    """A permutation test: if nothing changed, the draws of a cell could as well have come in any order."""
    scored = ~np.isnan(l2(early, late))
    early, late = early[scored], late[scored]
    observed, dealt, rng = l2(early, late), np.zeros(_DEALS), np.random.default_rng(0)
    for first, pooled in zip(early, early + late, strict=True):
        deals = rng.multivariate_hypergeometric(pooled, int(first.sum()), _DEALS)
        dealt += l2(deals, pooled - deals)
    p = (1 + int((dealt >= observed.sum() - 1e-9).sum())) / (_DEALS + 1)
    return Drift(clustered(observed, np.arange(len(observed))), p if len(observed) else np.nan)
