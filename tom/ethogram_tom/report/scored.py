"""How close one set of forecasts came, as numbers that the page can open."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ethogram_tom.report.claims import pair_label
from ethogram_tom.report.links import Linked, Source, number
from ethogram_tom.report.results import Results
from ethogram_tom.stats.analysis import Scores
from ethogram_tom.stats.tallies import Array, Key, Seat

SCORES = {
    "hit_rate": "Hit rate",
    "best_rule": "Best free rule",
    "chance": "Chance",
    "copy": "Exact copy",
    "js": "JS",
    "js_floor": "JS floor",
    "tv": "TV",
    "tv_floor": "TV floor",
    "mode_agreement": "Mode agreement",
    "mode_agreement_floor": "Mode floor",
    "l2": "L2",
    "brier": "Brier",
    "entropy": "Entropy",
    "target_entropy": "Target entropy",
}
_ONE_DRAW = ("hit_rate", "best_rule", "chance", "mode_agreement", "brier", "entropy")
_WITH_INTERVAL = ("hit_rate", "js", "tv", "mode_agreement", "l2", "brier")


def shown_scores(results: Results) -> dict[str, str]:
    """With a sampled target, the Brier score adds nothing to L2."""
    one_draw = results.tallies.target_draws == 1
    return {name: term for name, term in SCORES.items() if (name in _ONE_DRAW if one_draw else name != "brier")}


class Scored:
    """Several `keys` are cells of different snapshots, such as each model's forecasts of itself."""

    def __init__(self, results: Results, about: str, keys: Sequence[Key], rows: Array) -> None:
        self._results, self._about, self._keys, self._rows = results, about, keys, rows

    @staticmethod
    def of_pair(results: Results, seat: Seat, target: str, condition: str = "full") -> "Scored":
        return Scored(
            results, pair_label(results, seat, target), [(seat, condition)], results.tallies.targets == target
        )

    @staticmethod
    def of_predictor(results: Results, seat: Seat, condition: str = "full") -> "Scored":
        scored = Scored(results, f"{results.name(seat)}, {condition}", [(seat, condition)], results.tallies.scope(seat))
        scored.means = results.analysis.conditions.get((seat, condition)) or scored.means
        return scored

    def __bool__(self) -> bool:
        return bool(self._keys and self.means["hit_rate"].episodes)

    @cached_property
    def means(self) -> Scores:
        return self._results.analysis.means(self._scores, self._rows)

    def __getitem__(self, name: str) -> Linked:
        estimate = self.means[name]
        return self.number(name, f"{estimate}" if name in _WITH_INTERVAL else f"{estimate.mean + 0.0:.3f}")

    def percent(self, name: str) -> Linked:
        estimate = self.means[name]
        has_interval = name in _WITH_INTERVAL and estimate.margin >= 0
        interval = f" [{max(estimate.low, 0):.0%}, {min(estimate.high, 1):.0%}]" if has_interval else ""
        return self.number(name, f"{estimate.mean:.0%}{interval}")

    def number(self, name: str, text: str) -> Linked:
        if not self.means[name].episodes:
            return Linked("n/a")
        return number(text, Source(SCORES[name], self._about, self._keys, self._values[name], rows=self._rows))

    @property
    def hits(self) -> Linked:
        """Its hit rate, beside those that cost nothing."""
        copy = [" and ", self.percent("copy"), " for an exact copy of the target"] * bool(self.means["copy"].episodes)
        rivals = (
            self.percent("chance"),
            " for a blind guess among the actions on offer",
            ", " if copy else " and ",
            self.percent("best_rule"),
        )
        return Linked(self.percent("hit_rate"), " of the time, against ", *rivals, " for the best free rule", *copy)

    @property
    def distances(self) -> Linked:
        if not self.means["js"].episodes:
            return Linked(
                "Its Brier score is ", self["brier"], ", and its mode agreement ", self["mode_agreement"], "."
            )
        names = {"js": "JS is ", "tv": ", TV ", "mode_agreement": ", and mode agreement "}
        parts = ((lead, self[name], " (noise floor ", self[f"{name}_floor"], ")") for name, lead in names.items())
        return Linked(*(piece for part in parts for piece in part), ".")

    @cached_property
    def _scores(self) -> Mapping[str, Array]:
        first, *others = (self._results.analysis.scores(*key) for key in self._keys)
        return (
            {name: np.fmax.reduce([first[name], *(each[name] for each in others)]) for name in first}
            if others
            else first
        )

    @cached_property
    def _values(self) -> Mapping[str, Array]:
        return self._results.analysis.beside_rules(self._scores, self._rows)
