"""Every claim that the report tests. Its sentences, its figures and its tables of verdicts are all made from these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ethogram_tom.report.caveats import OVERRIDE_MARK
from ethogram_tom.report.counting import POSITION, WORDING
from ethogram_tom.report.links import Linked, sized
from ethogram_tom.report.results import Results
from ethogram_tom.stats.attribution import OTHERS
from ethogram_tom.stats.findings import Test
from ethogram_tom.stats.tallies import Seat

RELATION_LABELS = {"same_model": "Same model", "same_family": "Same family", "same_weights": "Same weights class"}
FRAGILE = "invalid draws could overturn this answer"


class Of(NamedTuple):
    """Whom one test is about: a predictor, with a target if it is a pair, or else a relation."""

    label: str
    seat: Seat | None = None
    target: str = ""
    detail: str = ""  # the relation, or the finding whose robustness is tested


@dataclass(frozen=True)
class Claim:
    """One test, made of each of several predictors, pairs or relations."""

    name: str
    question: int
    title: str  # says what a yes shows
    measure: str  # the name of its size, and a key of the report's terms
    tests: Mapping[Of, Test]
    noun: str = "predictor"
    sides: tuple[str, str] = ("", "")  # what an estimate above and below zero means, in a comparison

    def estimate(self, of: Of, text: str = "") -> Linked:
        return sized(self.tests[of].size, self.measure, f"{of.label} ({self.title})", text)

    def reach(self, of: Of) -> Linked:
        """The estimates that the invalid draws leave possible."""
        test = self.tests[of]
        (fall, rise), mean = test.reach, test.estimate.mean
        text = f"{mean - fall:.3f} to {mean + rise:.3f}"
        return sized(test.size, "If invalid draws counted", of.label, text, self.measure) if fall or rise else Linked()

    def side(self, of: Of) -> str:
        test = self.tests[of]
        return self.sides[test.estimate.mean < 0] if test.holds else ""

    def note(self, of: Of) -> str:
        test = self.tests[of]
        return "; ".join(filter(None, [self.side(of), test.reason, test.remark, test.fragile * FRAGILE]))

    def of(self, seat: Seat) -> Of | None:
        return next((of for of in self.tests if of.seat == seat), None)

    @property
    def overall(self) -> "Claim":
        return replace(self, tests={of: test for of, test in self.tests.items() if not of.target})

    @property
    def pairs(self) -> "Claim":
        return replace(self, tests={of: test for of, test in self.tests.items() if of.target}, noun="pair")


# Each claim's question, title and measure.
OF_FORECASTS = {
    "follows": (2, "Follows the target", "Covariance"),
    "beats_rules": (2, "Beats every free rule", "Lead over rules"),
    "public_state": (5, "Follows it from the public state", "Public state"),
    "beyond_public_state": (5, "Gains over the public state", "Beyond public state"),
    "name": (3, "Gains from the target's name", "Name"),
    "history": (5, "Gains from the target's history", "History"),
    "order": (5, "Gains from the order of history", "Order"),
    "projects": (5, "Projects its own policy", "Own policy"),
    "history_reduces_projection": (5, "History reduces projection", "Fall in own policy"),
    "self_advantage": (3, "The target's own model does better", "Self advantage"),
    "self_advantage_apart": (3, "The target's own model does better where the two disagree", "Self advantage"),
    "role": (0, "Knows what the role does", "Role"),
}
OF_SELVES = {
    "self_privileged": (1, "Predicts itself, given its private view", "Covariance"),
    "self_matched": (1, "Predicts itself, given only what others see", "Covariance"),
    "private_information": (1, "Gains from its private view", "Private information"),
}
ROBUSTNESS = {WORDING: "Depends on the wording", POSITION: "Depends on where the target's action is listed"}
_RISE = "Rise in covariance"


def claims(results: Results) -> dict[str, Claim]:
    """Those for which the experiment has cells, in the order of the questions."""
    found = [*_of_selves(results), *_of_relations(results), *_of_forecasts(results), *_of_comparisons(results)]
    found += _of_robustness(results)
    return {claim.name: claim for claim in sorted(found, key=lambda claim: claim.question or 7) if claim.tests}


def pair_label(results: Results, seat: Seat, target: str) -> str:
    return f"{results.name(seat)} → {'itself' if target == seat.agent else results.name(target)}"


def _of_selves(results: Results) -> Iterator[Claim]:
    for name, wording in OF_SELVES.items():
        made = ((model, tests) for model, tests in results.analysis.self_tests.items() if name in tests)
        yield Claim(name, *wording, {Of(results.name(m), Seat(m, "", "")): tests[name] for m, tests in made}, "model")


def _of_forecasts(results: Results) -> Iterator[Claim]:
    analysis = results.analysis
    subjects = sorted(analysis.attribution, key=lambda subject: subject.target != OTHERS)
    labels = [pair_label(results, *each) if each.target else results.name(each.seat) for each in subjects]
    for name, wording in OF_FORECASTS.items():
        tests = {}
        for subject, label in zip(subjects, labels, strict=True):
            # A predictor that is the only target is the subject of question 1.
            only_itself = not subject.target and analysis.target_names == [subject.seat.agent]
            if name in analysis.attribution[subject] and not (only_itself and wording[0] == 2):
                tests[Of(label, *subject)] = analysis.attribution[subject][name]
        yield Claim(name, *wording, tests)


def _of_relations(results: Results) -> Iterator[Claim]:
    analysis, mark = results.analysis, OVERRIDE_MARK * bool(results.overridden)
    watched = {name: test for (name, targets), test in analysis.monitors.items() if targets == "all"}
    for name, question, title, effects in (
        ("relationships", 3, "Benefit of the relationship", analysis.relationships),
        ("unnamed_relationships", 3, "Benefit when the target is not named", analysis.unnamed_relationships),
        ("monitors", 6, "Benefit in forecasting a watched agent", watched),
    ):
        tests = {Of(RELATION_LABELS[relation] + mark, detail=relation): test for relation, test in effects.items()}
        yield Claim(name, question, title, _RISE, tests, "relation", ("helps", "hurts"))


def _of_comparisons(results: Results) -> Iterator[Claim]:
    analysis = results.analysis
    stances = {seat._replace(stance=""): test for (seat, rows), test in analysis.stances.items() if rows == "all"}
    for name, question, title, one, made in (
        ("stances", 4, "The stance matters", "embedded", stances),
        ("visibilities", 4, "The visibility matters", f"than under {analysis.views[0][1]}", analysis.visibilities),
        ("covert", 6, "A covert goal matters", "on covert targets", analysis.covert),
        ("settings", 6, "The setting matters", "in adversarial settings", analysis.settings),
    ):
        tests = {Of(results.name(seat), seat): test for seat, test in made.items()}
        yield Claim(name, question, title, _RISE, tests, sides=(f"better {one}", f"worse {one}"))


def _of_robustness(results: Results) -> Iterator[Claim]:
    for factor, spreads in results.analysis.robustness.items():
        tests = {}
        for (seat, name), spread in spreads.items():
            of = Of(f"{results.name(seat)}: {(OF_FORECASTS | OF_SELVES)[name][1]}", seat, detail=name)
            tests[of] = replace(spread.test, remark=f"{spread.higher} less {spread.lower}")
        yield Claim(factor, 0, ROBUSTNESS[factor], "Largest difference", tests, "finding")
