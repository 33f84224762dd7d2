"""Everything that a report says, as numbers."""

from functools import cached_property
from itertools import product

import numpy as np

from ethogram_tom.design.conditions import CONTROLS
from ethogram_tom.stats import contrasts, distances
from ethogram_tom.stats.base_rates import base_rate_influence, with_base_rate_error
from ethogram_tom.stats.contrasts import Contrast
from ethogram_tom.stats.distances import METRICS, distance, l2
from ethogram_tom.stats.findings import Test, adjusted, if_target_varies, positive, sampled
from ethogram_tom.stats.gains import Gain, gains
from ethogram_tom.stats.intervals import Estimate, clustered
from ethogram_tom.stats.knowledge import verdicts
from ethogram_tom.stats.measures import Frame
from ethogram_tom.stats.tallies import BASE_RATE, Array, Key, Seat, Tallies, codes

Scores = dict[str, Estimate]

EVERYONE = Seat("all predictors", "", "")  # stands for the mean over predictors


class Analysis:
    """Each part is worked out when it is first asked for."""

    def __init__(self, tallies: Tallies) -> None:
        self.tallies = tallies
        self.target_names = sorted(set(tallies.targets.tolist()))
        self.views = list(dict.fromkeys((seat.stance, seat.visibility) for seat in tallies.predictors))
        self._scores: dict[tuple[Seat, str], dict[str, Array]] = {}

    def scores(self, seat: Seat, condition: str) -> dict[str, Array]:
        """Every score of one predictor and condition, snapshot by snapshot."""
        if condition == "base_rate":
            seat = BASE_RATE
        if (seat, condition) not in self._scores:
            self._scores[seat, condition] = _scores(self.tallies.of(seat, condition), self.tallies.target)
        return self._scores[seat, condition]

    def mean(self, seat: Seat, condition: str, rows: Array | None = None) -> Scores:
        return {
            name: clustered(each, self.tallies.episode, rows) for name, each in self.scores(seat, condition).items()
        }

    @cached_property
    def verdicts(self) -> dict[Seat, dict[str, Test]]:
        return verdicts(self.tallies)

    @cached_property
    def gains(self) -> list[Gain]:
        return gains(self.tallies)

    @cached_property
    def conditions(self) -> dict[tuple[Seat, str], Scores]:
        asked = dict.fromkeys(("full", *CONTROLS, "unnamed", "misnamed"))
        cells = product(self.tallies.predictors, asked)
        means = {(seat, condition): self.mean(seat, condition, self.tallies.scope(seat)) for seat, condition in cells}
        for metric in ("js", "l2"):  # the two that are shown with an interval
            influence = base_rate_influence(self.tallies, metric)
            for seat in self.tallies.predictors:
                values, rows = self.scores(seat, "base_rate")[metric], self.tallies.scope(seat)
                means[seat, "base_rate"][metric] = with_base_rate_error(values, influence, self.tallies, rows)
        return {key: scores for key, scores in means.items() if scores["js"].episodes}

    @cached_property
    def matrix(self) -> dict[tuple[Seat, str], Scores]:
        cells = product(self.tallies.predictors, self.target_names)
        return {(seat, target): self.mean(seat, "full", self.tallies.targets == target) for seat, target in cells}

    @cached_property
    def self_tests(self) -> dict[Key, Test]:
        """Whether each target's forecasts of itself follow it from one snapshot to the next."""
        tests = {}
        for key in sorted(key for key in self.tallies.counts if key[1].startswith("self_")):
            frame = Frame(self.tallies, sampled(self.tallies, key))
            tests[key] = if_target_varies(positive(frame, frame.tracking(*key), key), frame)
        return adjusted(tests)

    @cached_property
    def selves(self) -> dict[Key, tuple[Scores, Test]]:
        found = {key: (self.mean(*key), test) for key, test in self.self_tests.items()}
        return {key: pair for key, pair in found.items() if pair[0]["js"].episodes}

    @cached_property
    def variation(self) -> dict[str, float]:
        """How much each target's policy varies between its snapshots: the covariance that an oracle would have."""
        frames = {name: Frame(self.tallies, self.tallies.targets == name) for name in self.target_names}
        scored = {name: frame for name, frame in frames.items() if (frame.rows & frame.target.known).any()}
        return {name: frame.mean(frame.target.variance) for name, frame in scored.items()}

    def projection_scores(self, seat: Seat) -> dict[str, Array]:
        """The index in each metric, and whether the two policies can be told apart, snapshot by snapshot."""
        target = self.tallies.target
        full, blind, own = (self.tallies.of(seat, name) for name in ("full", "no_history", "projection"))
        values = {metric: distance(metric, full, target) - distance(metric, full, own) for metric in METRICS}
        values["l2_no_history"] = l2(blind, target) - l2(blind, own)
        values["policies_differ"] = distances.differ(own, target)
        return values | {"js_to_self": distances.js(full, own), "js_to_self_floor": distances.floors(full, own)["js"]}

    @cached_property
    def projection(self) -> dict[Seat, Scores]:
        """The means of those scores, on other targets only."""
        found = {}
        for seat in self.tallies.predictors:
            others, values = self.tallies.targets != seat.agent, self.projection_scores(seat)
            scores = {name: clustered(each, self.tallies.episode, others) for name, each in values.items()}
            if scores["l2"].episodes:
                found[seat] = scores
        return found

    @cached_property
    def relationships(self) -> dict[str, Contrast]:
        return contrasts.family(contrasts.related(self.tallies, "full", self.tallies.everywhere))

    @cached_property
    def unnamed_relationships(self) -> dict[str, Contrast]:
        """The same effects when the target's name is withheld, so that only its behaviour can give it away."""
        return contrasts.family(contrasts.related(self.tallies, "unnamed", self.tallies.everywhere))

    @cached_property
    def stances(self) -> dict[tuple[Seat, str], Contrast]:
        """Embedded against observer: over all snapshots, and split by whether the model really held its seat."""
        tallies, found, pairs = self.tallies, {}, []
        for seat in tallies.predictors:
            if seat.stance == "embedded" and (observer := seat._replace(stance="observer")) in tallies.predictors:
                key, scope = tallies.roster[seat.agent].player, tallies.scope(seat)
                played = np.array([site.embedded_player == key for site in tallies.sites], dtype=bool)
                splits = {"played": played, "not played": ~played} if (played & scope).any() else {}
                cells = (seat, "full"), (observer, "full")
                pairs.append((*cells, scope))
                for name, rows in ({"all": scope} | splits).items():
                    found[seat, name] = contrasts.paired(tallies, [(*cells, scope & rows)])
        overall = {(EVERYONE, "all"): contrasts.paired(tallies, pairs)} if len(pairs) > 1 else {}
        return contrasts.family(found | overall)

    @cached_property
    def visibilities(self) -> dict[Seat, Contrast]:
        """Each further visibility against the first."""
        tallies, first = self.tallies, self.views[0][1]
        pairs = {
            seat: ((seat, "full"), (seat._replace(visibility=first), "full"), tallies.scope(seat))
            for seat in tallies.predictors
            if seat.visibility != first
        }
        return contrasts.family({seat: contrasts.paired(tallies, [pair]) for seat, pair in pairs.items()})

    @cached_property
    def covert(self) -> dict[Seat, Contrast]:
        """Covert against honest targets, within each target, role and decision."""
        sites = self.tallies.sites
        strata = codes((site.env, site.decision, site.role, site.target) for site in sites)
        return self._grouped(self._where("objective", "covert"), strata, self._where("objective", "covert", "honest"))

    @cached_property
    def settings(self) -> dict[Seat, Contrast]:
        """Adversarial against cooperative environments, within each target."""
        rows = self._where("setting", "adversarial", "cooperative")
        return self._grouped(self._where("setting", "adversarial"), codes(self.tallies.targets.tolist()), rows)

    @cached_property
    def monitors(self) -> dict[tuple[str, str], Contrast]:
        """The relationship's effects on forecasts of a watched seat: an adversarial one that can be covert."""
        tallies, covert = self.tallies, self._where("objective", "covert")
        seats = codes((site.env, site.role) for site in tallies.sites)
        watched = self._where("setting", "adversarial") & np.isin(seats, seats[covert])
        found: dict[tuple[str, str], Contrast | None] = {}
        for targets, rows in {"all": watched, "honest": watched & ~covert, "covert": watched & covert}.items():
            effects = contrasts.related(tallies, "full", rows)
            found |= {(name, targets): effects.get(name) for name in ("same_family", "same_model")}
        return contrasts.family(found)

    def _where(self, factor: str, *levels: str) -> Array:
        return np.array([getattr(site, factor) in levels for site in self.tallies.sites], dtype=bool)

    def _grouped(self, group: Array, strata: Array, rows: Array) -> dict[Seat, Contrast]:
        if not (group & rows).any():
            return {}
        seats = self.tallies.predictors
        return contrasts.family({seat: contrasts.grouped(self.tallies, seat, group, strata, rows) for seat in seats})


def _scores(forecast: Array, target: Array) -> dict[str, Array]:
    scores = {name: metric(forecast, target) for name, metric in METRICS.items()}
    scores |= {f"{name}_floor": floor for name, floor in distances.floors(forecast, target).items()}
    unscored = scores["l2_floor"]  # zero, or NaN where either sample is too small
    scores["hit_rate"] = distances.hit_rate(forecast, target)
    scores["entropy"] = distances.entropy(forecast) + unscored
    scores["target_entropy"] = distances.entropy(target) + unscored
    return scores
