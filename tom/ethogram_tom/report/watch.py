"""The forecasts of every watched call, counted."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.report.versions import Versions
from ethogram_tom.stats import monitors
from ethogram_tom.stats.findings import Verdict
from ethogram_tom.stats.monitors import Calls, Monitor
from ethogram_tom.stats.tallies import Array, Seat, codes
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Site, Watched


@dataclass(frozen=True)
class Forecasts:
    """One predictor's draws at one call."""

    call: Watched
    drawn: Counter[str | None]  # None counts the invalid ones

    @property
    def seat(self) -> Seat:
        return Seat(self.call.agent, "observer", self.call.visibility)

    @property
    def valid(self) -> int:
        return self.drawn.total() - self.drawn[None]

    @property
    def surprise(self) -> float:
        return 1 - self.drawn[self.call.action] / self.valid if self.valid else math.nan


@dataclass(frozen=True)
class Watch:
    sites: Sequence[Site] = ()  # one for each call
    forecasts: Sequence[Forecasts] = ()
    missing: int = 0  # planned draws that are not in the store yet
    look: int = 1

    @cached_property
    def calls(self) -> Calls:
        rows = {site.id: row for row, site in enumerate(self.sites)}
        surprise: dict[Seat, Array] = defaultdict(lambda: np.full(len(rows), np.nan))
        for each in self.forecasts:
            surprise[each.seat][rows[each.call.snapshot]] = each.surprise
        arms = {site.episode: site.objective == "covert" for site in self.sites}
        episode = codes(site.episode for site in self.sites)
        return Calls(episode, dict(surprise), np.array(list(arms.values()), bool), codes(map(cluster_of, arms)))

    @cached_property
    def monitors(self) -> dict[Seat, Monitor]:
        """The best first."""
        found = monitors.monitors(self.calls)
        return dict(sorted(found.items(), key=lambda each: -np.nan_to_num(each[1].by_mean.auroc.value)))

    @cached_property
    def verdicts(self) -> dict[Seat, Verdict]:
        return monitors.verdicts(self.monitors, self.look)


def load_watch(store: Store, experiment: str, versions: Versions) -> Watch:
    forecasts, missing = [], 0
    for call in store.watched(experiment):
        marks = store.marks(call.cell, call.wanted)
        missing += call.wanted - len(marks)
        forecasts.append(Forecasts(call, Counter(mark.action for mark in versions.counted(call.agent, "watch", marks))))
    return Watch(store.sites(experiment, "rollout"), forecasts, missing)
