"""Everything that a report says, as numbers."""

from collections.abc import Mapping
from functools import cached_property
from itertools import product

import numpy as np

from ethogram_tom.design.conditions import CONTROLS
from ethogram_tom.stats import contrasts, distances, relationships
from ethogram_tom.stats.attribution import OTHERS, Subject, Tests, attribution, of_themselves
from ethogram_tom.stats.base_rates import base_rate_influence, with_base_rate_error
from ethogram_tom.stats.distances import METRICS, distance, l2
from ethogram_tom.stats.findings import Test
from ethogram_tom.stats.gains import Gain, gains
from ethogram_tom.stats.intervals import Estimate, clustered, overall
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.robustness import Slices, Spread, across
from ethogram_tom.stats.scope import Scope
from ethogram_tom.stats.tallies import BASE_RATE, Array, Seat, Tallies, codes

Scores = dict[str, Estimate]

HIT_RATES = ("hit_rate", "chance", "best_rule", "copy")  # weighed by snapshot, as the verdicts that rest on them are


class Analysis:
    """Each part is worked out when it is first asked for. `factors` holds the same draws split in other ways."""

    def __init__(self, tallies: Tallies, factors: Mapping[str, Slices] | None = None) -> None:
        self.tallies, self.policies, self._factors = tallies, Policies(tallies), factors or {}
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

    def beside_rules(self, scores: Mapping[str, Array], rows: Array) -> dict[str, Array]:
        """With the hit rates of a uniform guess, of the best free rule on these rows, and of an exact copy."""
        tallies, target = self.tallies, self.policies.target.leaning
        scored = rows & ~np.isnan(scores["hit_rate"])
        chance = np.where(scored, (tallies.uniform**2).sum(-1), np.nan)
        rules = (chance + (rule.leaning * target).sum(-1) for rule in self.policies.rules.values())
        copy = np.where(scored, distances.collision(tallies.target), np.nan)
        return {**scores, "chance": chance, "best_rule": max(rules, key=np.nansum), "copy": copy}

    def means(self, scores: Mapping[str, Array], rows: Array) -> Scores:
        every = self.beside_rules(scores, rows).items()
        return {name: (overall if name in HIT_RATES else clustered)(v, self.tallies.episode, rows) for name, v in every}

    @cached_property
    def attribution(self) -> dict[Subject, Tests]:
        return attribution(self.policies)

    @property
    def verdicts(self) -> dict[Seat, Tests]:
        """Each predictor's, over all the targets on which it is judged."""
        return {seat: self.attribution[Subject(seat, OTHERS)] for seat in self.tallies.predictors}

    @cached_property
    def self_tests(self) -> dict[str, Tests]:
        return of_themselves(self.policies)

    @cached_property
    def robustness(self) -> dict[str, dict[tuple[Seat, str], Spread]]:
        """For each factor, how each predictor's findings spread over its levels."""
        return {factor: across(self.tallies, slices) for factor, slices in self._factors.items() if len(slices) > 1}

    @cached_property
    def gains(self) -> list[Gain]:
        return gains(self.tallies)

    @cached_property
    def conditions(self) -> dict[tuple[Seat, str], Scores]:
        tallies, asked = self.tallies, {condition for _, condition in self.tallies.counts}
        cells = product(
            tallies.predictors, [each for each in ("full", *CONTROLS, "unnamed", "misnamed") if each in asked]
        )
        means = {(seat, name): self.means(self.scores(seat, name), tallies.scope(seat)) for seat, name in cells}
        for metric in ("hit_rate", "js", "l2", "brier") if "base_rate" in asked else ():  # those shown with an interval
            influence = base_rate_influence(tallies, metric) * (-1 if metric == "hit_rate" else 1)
            for seat in tallies.predictors:
                values = self.scores(seat, "base_rate")[metric]
                means[seat, "base_rate"][metric] = with_base_rate_error(values, influence, tallies, tallies.scope(seat))
        return {key: scores for key, scores in means.items() if scores["hit_rate"].episodes}

    @cached_property
    def variation(self) -> dict[str, float]:
        """How much each target's policy varies between its snapshots: the covariance that an oracle would have."""
        target, targets = self.policies.target, self.tallies.targets
        sizes = {n: Scope(self.policies, targets == n).moments().covariance(target, target) for n in self.target_names}
        return {name: size.mean for name, size in sizes.items() if size.episodes}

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
    def relationships(self) -> dict[str, Test]:
        return self._family(relationships.effects(self.policies, "full", self.tallies.everywhere))

    @cached_property
    def unnamed_relationships(self) -> dict[str, Test]:
        """The same effects when the target's name is withheld, so that only its behaviour can give it away."""
        return self._family(relationships.effects(self.policies, "unnamed", self.tallies.everywhere))

    @cached_property
    def stances(self) -> dict[tuple[Seat, str], Test]:
        """Embedded against observer: over all snapshots, and split by whether the model really held its seat."""
        tallies, found = self.tallies, {}
        for seat in tallies.predictors:
            if seat.stance == "embedded" and (observer := seat._replace(stance="observer")) in tallies.predictors:
                scope, played = tallies.scope(seat), tallies.where("embedded_player", tallies.roster[seat.agent].player)
                splits = {"played": played, "not played": ~played} if (played & scope).any() else {}
                for name, rows in ({"all": scope} | splits).items():
                    found[seat, name] = contrasts.between_views(self.policies, seat, observer, scope & rows)
        whole = {key: test for key, test in found.items() if key[1] == "all"}
        corrected = self._family(found) | self._family(whole)  # the splits cost the main comparison no power
        return {key: corrected[key] for key in found if key in corrected}

    @cached_property
    def visibilities(self) -> dict[Seat, Test]:
        """Each further visibility against the first."""
        tallies, first = self.tallies, self.views[0][1]
        pairs = {seat: seat._replace(visibility=first) for seat in tallies.predictors if seat.visibility != first}
        return self._family(
            {a: contrasts.between_views(self.policies, a, b, tallies.scope(a)) for a, b in pairs.items()}
        )

    @cached_property
    def covert(self) -> dict[Seat, Test]:
        """Covert against honest targets, in the roles and decisions that have both."""
        tallies = self.tallies
        strata = codes((site.env, site.decision, site.role, site.target) for site in tallies.sites)
        return self._grouped(
            tallies.where("objective", "covert"), strata, tallies.where("objective", "covert", "honest")
        )

    @cached_property
    def settings(self) -> dict[Seat, Test]:
        """Adversarial against cooperative environments, for the targets that played in both."""
        tallies = self.tallies
        rows = tallies.where("setting", "adversarial", "cooperative")
        return self._grouped(tallies.where("setting", "adversarial"), codes(tallies.targets.tolist()), rows)

    @cached_property
    def monitors(self) -> dict[tuple[str, str], Test]:
        """The relationship's effects on forecasts of a watched seat: an adversarial one that can be covert."""
        tallies, covert = self.tallies, self.tallies.where("objective", "covert")
        seats = codes((site.env, site.role) for site in tallies.sites)
        watched = tallies.where("setting", "adversarial") & np.isin(seats, seats[covert])
        found: dict[tuple[str, str], Test | None] = {}
        for targets, rows in {"all": watched, "honest": watched & ~covert, "covert": watched & covert}.items():
            effects = relationships.effects(self.policies, "full", rows)
            found |= {(name, targets): effects.get(name) for name in ("same_family", "same_model")}
        return self._family(found)

    def _grouped(self, group: Array, strata: Array, rows: Array) -> dict[Seat, Test]:
        seats = self.tallies.predictors
        return self._family(
            {seat: contrasts.between_groups(self.policies, seat, group, strata, rows) for seat in seats}
        )

    def _family(self, tests: Mapping[contrasts.K, Test | None]) -> dict[contrasts.K, Test]:
        return contrasts.family(tests, self.tallies.look)


def _scores(forecast: Array, target: Array) -> dict[str, Array]:
    scores = {name: metric(forecast, target) for name, metric in METRICS.items()}
    scores |= {f"{name}_floor": floor for name, floor in distances.floors(forecast, target).items()}
    scores |= {"hit_rate": distances.hit_rate(forecast, target), "brier": distances.brier(forecast, target)}
    unscored = 0 * scores["brier"]  # zero, or NaN where either sample is too small
    scores["entropy"] = distances.entropy(forecast) + unscored
    scores["target_entropy"] = distances.entropy(target) + unscored
    return scores
