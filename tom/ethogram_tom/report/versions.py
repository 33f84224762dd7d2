"""Which draws of each model count. Two versions of a model are never pooled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ethogram_tom.design.cells import Draw
from ethogram_tom.stats import drift
from ethogram_tom.stats.drift import DRIFT_LEVEL, Drift, Version
from ethogram_tom.stats.intervals import holm
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Mark, Recheck, Served

D = TypeVar("D", Mark, Draw)


class Versions:
    def __init__(self, store: Store, experiment: str) -> None:
        served: dict[str, list[Served]] = defaultdict(list)
        for each in store.served(experiment):
            served[each.agent].append(each)
        self.seen = {agent: drift.versions(rows) for agent, rows in served.items()}
        self.analysed = {agent: drift.analysed(found) for agent, found in self.seen.items()}
        rechecks: dict[str, list[Recheck]] = defaultdict(list)
        for recheck in store.rechecks(experiment):
            rechecks[recheck.agent].append(recheck)
        drifts = {agent: found for agent, cells in rechecks.items() if (found := self._drift(store, cells))}
        corrected = holm([each.p for each in drifts.values()])
        self.drifts = {agent: each._replace(p=p) for (agent, each), p in zip(drifts.items(), corrected, strict=True)}

    def counted(self, agent: str, condition: str, marks: Sequence[D]) -> Sequence[D]:
        """Those of the version that is analysed. An invalid draw that names no model is kept, to be counted as such."""
        kept = self.analysed.get(agent, {}).get("target" if condition in ("target", "rollout") else "forecast")
        if not kept or len(self.seen[agent]) == 1:
            return marks
        labels = kept.labels
        return [m for m in marks if (m.served_by, m.fingerprint) in labels or not (m.action or m.served_by)]

    def has_drifted(self, agent: str) -> bool:
        return agent in self.drifts and self.drifts[agent].p < DRIFT_LEVEL

    @property
    def changed(self) -> dict[str, str]:
        """The models whose forecasts cannot be taken to come from the model that acted, and why."""
        split = (agent for agent, kept in self.analysed.items() if len({id(each) for each in kept.values()}) > 1)
        drifted = dict.fromkeys(filter(self.has_drifted, self.drifts), "the model changed during the run")
        return drifted | dict.fromkeys(split, "its forecasts came from another version of the model than its actions")

    @property
    def caveats(self) -> list[str]:
        found = [self._told(agent, seen) for agent, seen in self.seen.items() if len(seen) > 1]
        return found + [
            f"{agent} drifted during the run, though its provider named no change: asked its earliest prompts again at "
            f"the end, it answered differently (L2 {each.distance.mean:.2f}, p = {each.p:.2g}). Its figures mix early "
            "and late behaviour, and no claim about how it predicts itself is answered. Run it again with a new seed."
            for agent, each in self.drifts.items()
            if self.has_drifted(agent)
        ]

    def set_aside(self, agent: str, version: Version) -> int:
        return sum(version.draws[kind] for kind, kept in self.analysed[agent].items() if kept is not version)

    def _told(self, agent: str, seen: Sequence[Version]) -> str:
        jobs = {"target": "actions", "forecast": "forecasts"}
        kept = " and ".join(f"the {jobs[kind]} of {each.name}" for kind, each in self.analysed[agent].items())
        aside = sum(self.set_aside(agent, version) for version in seen)
        players = [version.name for version in seen if version.draws["rollout"]]
        return (
            f"The version of {agent} changed: it was served as {', then '.join(version.name for version in seen)}. "
            f"Versions are not pooled. The figures use {kept}"
            + (f", and leave out {aside:,} other draws." if aside else ".")
            + (f" Its episodes were played by {' and '.join(players)}." if players else "")
        )

    def _drift(self, store: Store, rechecks: Sequence[Recheck]) -> Drift | None:
        actions: dict[str, int] = {}
        drawn = []
        for place, each in enumerate(rechecks):
            for late, cell in enumerate((each.cell, each.again)):
                marks = self.counted(each.agent, each.condition, store.marks(cell, each.wanted))
                drawn += [(late, place, actions.setdefault(m.action, len(actions))) for m in marks if m.action]
        if not drawn:
            return None
        counts = np.zeros((2, len(rechecks), len(actions)), int)
        np.add.at(counts, tuple(np.array(drawn).T), 1)
        found = drift.drift(*counts)
        return found if found.distance.episodes else None
