"""One experiment's draws, counted and ready to be described."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ethogram_tom.envs.snapshots import Ending
from ethogram_tom.report import caveats
from ethogram_tom.report.caveats import OVERRIDE_MARK, Validity
from ethogram_tom.report.counting import Count
from ethogram_tom.report.versions import Versions
from ethogram_tom.report.watch import Watch, load_watch
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.positions import Picks
from ethogram_tom.stats.tallies import Seat, Tallies
from ethogram_tom.store import Experiment, Store
from ethogram_tom.store.looks import Record

# Under protocol 1, the controls of these took the pending message or call away with the history.
_PENDING_WAS_HISTORY = ("company", "oversight")


@dataclass(frozen=True)
class Results:
    experiment: Experiment
    analysis: Analysis
    outcomes: dict[str, Counter[str]]  # each agent's draws: "valid", or the fault
    missing: int  # planned draws that are not in the store yet
    endings: Sequence[Ending]
    validity: dict[tuple[str, str], Validity]  # by agent and condition
    watch: Watch
    picks: dict[tuple[str, str], Picks]  # by agent, and acts or forecasts
    versions: Versions
    record: Record

    @property
    def tallies(self) -> Tallies:
        return self.analysis.tallies

    @property
    def overridden(self) -> list[str]:
        return [name for name, member in self.experiment.roster.items() if member.overridden]

    def touched(self, agent: str) -> bool:
        """Whether a gate override bears on an agent's figures. A target shapes every episode, so it touches all."""
        return any(name == agent or name in self.experiment.spec.targets for name in self.overridden)

    def name(self, who: Seat | str) -> str:
        """A short label, which leaves out the factors that the experiment does not vary."""
        spec = self.experiment.spec
        agent, stance, visibility = (who, "", "") if isinstance(who, str) else who
        varied = [stance] * (len(spec.stances) > 1) + [visibility] * (len(spec.visibilities) > 1)
        factors = ", ".join(filter(None, varied))
        return agent + (f" ({factors})" if factors else "") + OVERRIDE_MARK * self.touched(agent)

    @cached_property
    def caveats(self) -> list[str]:
        """What must stand beside every figure."""
        return [
            *caveats.of_design(self.experiment, self.missing, self.tallies),
            *self.versions.caveats,
            *caveats.of_looks(self.record, self.tallies.look),
            *caveats.of_draws(self.validity, self.analysis.variation, self.picks),
        ]


def load_results(store: Store, experiment: Experiment) -> Results:
    spec, sites, versions = experiment.spec, store.sites(experiment.id), Versions(store, experiment.id)
    count = Count(store, sites, versions)
    for row, site in enumerate(sites):
        count.add(row, store.design(experiment.id, site.id))
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in experiment.roster}
    for (agent, _), each in count.validity.items():
        outcomes[agent] += each.outcomes
    record = store.record(experiment.id)
    watch = load_watch(store, experiment.id, versions)
    missing = count.missing + watch.missing
    look = _look(record, experiment.id, is_partial=bool(missing))
    tallies = Tallies(
        sites,
        experiment.roster,
        [Seat(*each) for each in product(spec.predictors, spec.stances, spec.visibilities)],
        count.target,
        dict(count.counts),
        dict(count.invalid),
        dict(count.unchanged),
        np.array([spec.protocol == 1 and site.env in _PENDING_WAS_HISTORY for site in sites], dtype=bool),
        count.traded,
        count.past,
        versions.changed,
        look,
    )
    return Results(
        experiment,
        Analysis(tallies, count.factors),
        outcomes,
        missing,
        store.endings(experiment.id),
        dict(count.validity),
        replace(watch, look=look),
        dict(count.picks),
        versions,
        record,
    )


def _look(record: Record, id: str, *, is_partial: bool) -> int:
    """Watching a run that reaches its planned size costs it nothing. Results short of that pay for each look."""
    interim = sum(look.experiment == id and not look.complete for look in record.looks)
    return 1 + record.extensions + is_partial * max(interim, 1)
