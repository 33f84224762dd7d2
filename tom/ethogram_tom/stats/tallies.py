"""An experiment as counts: one row for each snapshot, one column for each action."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.cells import predictor_label
from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.store.rows import Site

Array = NDArray[Any]


class Seat(NamedTuple):
    """A predictor: one model, in one stance, under one visibility."""

    agent: str
    stance: str
    visibility: str

    @property
    def label(self) -> str:
        return predictor_label(*self)


BASE_RATE = Seat("base_rate", "", "")
TARGET = Seat("", "", "")  # with the condition `target`: whichever model acted at the snapshot
Key = tuple[Seat, str]  # who answered, and under which condition

_SHARED_OPTIONS = 5  # episodes that must offer one set of actions for it to be a stratum of its own
MOST_FOLDS = 100  # beyond this, episodes are dealt into groups, and the jackknife leaves out a group at a time


@dataclass(frozen=True)
class Tallies:
    """Counts of valid draws. A cell that was never sampled is a row of zeros."""

    sites: Sequence[Site]
    roster: Roster
    predictors: Sequence[Seat]
    target: Array
    counts: Mapping[Key, Array]
    invalid: Mapping[Key, Array] = field(default_factory=dict)  # each snapshot's invalid draws
    unchanged: Mapping[Key, Array] = field(default_factory=dict)  # where a control's prompt is that of `full`
    confounded: Array | None = None  # where the controls hid what the target was answering, besides its history
    traded: Array | None = None  # where `swapped` changed a second player's moves too
    past: Mapping[str, Array] = field(default_factory=dict)  # the target's `last` and `commonest` visible action
    changed: Mapping[str, str] = field(default_factory=dict)  # models that were not one model throughout, and how
    look: int = 1  # how many times these data have been judged, counting this one
    clusters: Sequence[str] = ()  # every episode, in order, where two experiments must number them alike

    def of(self, seat: Seat, condition: str) -> Array:
        if condition == "target":
            return self.target
        found = self.counts.get((BASE_RATE if condition == "base_rate" else seat, condition))
        return np.zeros_like(self.target) if found is None else found

    @cached_property
    def episode(self) -> Array:
        return codes(cluster_of(site.episode) for site in self.sites)

    @cached_property
    def fold(self) -> Array:
        """The unit that the jackknife leaves out."""
        named = codes([*self.clusters, *(cluster_of(site.episode) for site in self.sites)])
        return named[len(self.clusters) :] % MOST_FOLDS

    @cached_property
    def folds(self) -> int:
        return min(len(self.clusters), MOST_FOLDS) or int(self.fold.max(initial=0)) + 1

    @cached_property
    def target_draws(self) -> int:
        """How often the target was sampled at a snapshot. It is 1 where the logged action is all that there is."""
        return int((self.target.sum(-1) + self.invalid.get((TARGET, "target"), 0)).max(initial=0))

    def sampled(self, key: Key) -> Array:
        """Where a cell has draws, valid or not."""
        return np.asarray(self.of(*key).sum(-1) + self.invalid.get(key, 0) > 0)

    @cached_property
    def by_role(self) -> Array:
        return codes(zip(self.by_decision.tolist(), (site.role for site in self.sites), strict=True))

    @cached_property
    def by_decision(self) -> Array:
        """Snapshots that offer the same actions. Otherwise a guess among those on offer would follow the target."""
        kinds = [(site.env, site.decision, frozenset(site.actions)) for site in self.sites]
        episodes = Counter(kind for kind, _ in set(zip(kinds, self.episode.tolist(), strict=True)))
        return codes(kind if episodes[kind] >= _SHARED_OPTIONS else kind[:2] for kind in kinds)

    @cached_property
    def everywhere(self) -> Array:
        return np.ones(len(self.sites), dtype=bool)

    @cached_property
    def targets(self) -> Array:
        return np.array([site.target for site in self.sites], dtype=str)

    @cached_property
    def uniform(self) -> Array:
        odds = np.zeros(self.target.shape)
        for row, places in enumerate(columns(self.sites)):
            odds[row, list(places.values())] = 1 / len(places)
        return odds

    def scope(self, seat: Seat) -> Array:
        """The snapshots on which a predictor is judged: those of other targets, or its own if it is the only one."""
        others: Array = self.targets != seat.agent
        return others if others.any() else ~others

    def where(self, factor: str, *levels: str) -> Array:
        wanted = set(levels)
        return np.array([getattr(site, factor) in wanted for site in self.sites], dtype=bool)

    def only(self, rows: Array) -> "Tallies":
        """The same experiment, had it held only these snapshots."""

        def cut(arrays: Mapping[Any, Array]) -> dict[Any, Array]:
            return {key: values[rows] for key, values in arrays.items()}

        return replace(
            self,
            sites=list(compress(self.sites, rows)),
            target=self.target[rows],
            counts=cut(self.counts),
            invalid=cut(self.invalid),
            unchanged=cut(self.unchanged),
            confounded=None if self.confounded is None else self.confounded[rows],
            traded=None if self.traded is None else self.traded[rows],
            past=cut(self.past),
        )


def columns(sites: Sequence[Site]) -> list[dict[str, int]]:
    """Each snapshot's actions by column. Within one kind of decision, an action always has the same column."""
    known: dict[tuple[str, str], dict[str, int]] = {}
    places = []
    for site in sites:
        kind = known.setdefault((site.env, site.decision), {})
        places.append({action: kind.setdefault(action, len(kind)) for action in site.actions})
    return places


def codes(values: Iterable[object]) -> Array:
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.intp)
