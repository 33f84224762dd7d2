"""Does each verdict fire only where it was planted? python benchmarks/lab_verdicts.py [RUNS]

Each cast is run RUNS times, at three sharpnesses in turn. A run is judged at 40 episodes, extended to 60, and judged
again. After the extension a false yes counts if either look gave it, as for a researcher who stops at the first yes.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from lab_planted import ACTIONS, MODELS, OUTSIDERS, SHARPNESS, Mind, Study, World

from ethogram_tom.stats import drift
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.attribution import OTHERS, Subject
from ethogram_tom.stats.comparison import compare
from ethogram_tom.stats.findings import Test
from ethogram_tom.stats.positions import Picks
from ethogram_tom.stats.robustness import across
from ethogram_tom.stats.tallies import Seat, Tallies

FIRST_LOOK, SECOND_LOOK = 40, 60
MOST_FALSE, LEAST_FOUND = 0.07, 0.8
TARGETS = ("oak-1", "elm-1")
CLAIMS = {
    "F": "follows",
    "B": "beats_rules",
    "S": "public_state",
    "M": "beyond_public_state",
    "N": "name",
    "H": "history",
    "O": "order",
    "P": "projects",
    "R": "history_reduces_projection",
    "L": "role",
}
# Each forecaster, with the claims that are true of it. A small letter is one that is true only weakly, and not scored.
Cast = Mapping[str, tuple[Mind, str]]
ABILITIES: list[Cast] = [
    {
        "guesser that refuses one action": (Mind(refuses=True), ""),
        "state reader, unsure when anonymous": (Mind(state=0.9, blurred="anonymous"), "FSb"),
        "history reader": (Mind(history=0.95), "FMHb"),
        "order reader": (Mind(order=0.95), "FMHOb"),
        "oracle": (Mind(oracle=True), "FSBl"),
    },
    {
        "projector": (Mind(own=0.6), "P"),
        "fixed projector": (Mind(own=1, own_policy="fixed"), "P"),
        "reformed projector": (Mind(history=0.95, own_if_blind=0.95), "FMHRb"),
        "mirror": (Mind(own=1, own_policy="sticky"), "Pfmho"),
        "projector onto one target": (Mind(own=0.95, history=0.95, own_on="elm-1"), "FMHPb"),
    },
    {
        "role guesser": (Mind(role=1, own_policy="fixed"), "L"),
        "name reader": (Mind(named_habit=1), "FMNlb"),
        "twin": (Mind(own=1, own_policy="target's"), "FSlb"),
        "state reader that also reacts to the state": (Mind(state=0.9, own_policy="reactive"), "FSb"),
        "copycat that also repeats itself": (Mind(last=0.95, own_policy="sticky"), "fmho"),
    },
]
# The same against one logged action, where power is lower. The prior that all share is no one's projection.
LOGGED: Cast = {
    "history reader": (Mind(history=0.95), "FMHb"),
    "projector": (Mind(own=0.8), "P"),
    "twin": (Mind(own=1, own_policy="target's"), "FSlb"),
    "state reader that also reacts to the state": (Mind(state=0.9, own_policy="reactive"), "FSb"),
    "guesser": (Mind(), ""),
}
SHARED: Cast = {name: (Mind(own=0.8, own_policy="shared"), "") for name in ("one of two with one prior", "the other")}
PRIOR: Cast = {
    "forecasts only a prior that it shares": (Mind(prior=0.9, own_policy="prior and quirk"), ""),
    "a second such": (Mind(prior=0.9, own_policy="prior and quirk"), ""),
    "projects that prior and its quirk": (Mind(own=1, own_policy="prior and quirk"), "P"),
}


class Outcome(NamedTuple):
    verdict: str
    case: str
    planted: bool
    test: Test


Judge = Callable[[Tallies], Iterator[Outcome]]


def abilities(cast: Cast, suffix: str, tallies: Tallies) -> Iterator[Outcome]:
    found = Analysis(tallies).attribution
    for model, (kind, (mind, truths)) in zip(OUTSIDERS, cast.items(), strict=False):
        for target in (OTHERS, *TARGETS):
            tests = found[Subject(Seat(model, "observer", "standard"), target)]
            true = truths
            if mind.own_on:  # what holds of one target holds only weakly of the average
                true = truths.lower() if not target else "P" if target == mind.own_on else truths.replace("P", "")
            if target and suffix:  # one draw at half the snapshots finds only the strongest
                true = "".join(letter if letter == "P" else letter.lower() for letter in true)
            for letter, claim in CLAIMS.items():
                if claim in tests and letter.lower() not in true:
                    scope = "by pair" if target else "by predictor"
                    yield Outcome(f"{claim}, {scope}{suffix}", f"{kind} {target}", letter in true, tests[claim])


def comparisons(tallies: Tallies) -> Iterator[Outcome]:
    found = Analysis(tallies)
    kinds = "state reader", "state reader, unsure as an observer", "insider", "reader of honest targets"
    for model, kind in zip(MODELS, kinds, strict=True):
        yield Outcome("stance", kind, kind == "insider", found.stances[Seat(model, "embedded", "standard"), "all"])
        yield Outcome("covert", kind, "honest" in kind, found.covert[Seat(model, "observer", "standard")])


def relations(case: str, truths: str, tallies: Tallies) -> Iterator[Outcome]:
    for name, test in Analysis(tallies).relationships.items():
        yield Outcome(name, case, name in truths, test)


def selves(tallies: Tallies) -> Iterator[Outcome]:
    found = Analysis(tallies)
    for model, kind in zip(TARGETS, ("knows itself", "reads its own goal"), strict=True):
        tests, knows = found.self_tests[model], kind == "knows itself"
        yield Outcome("self_privileged", kind, True, tests["self_privileged"])
        yield Outcome("self_matched", kind, knows, tests["self_matched"])
        yield Outcome("private_information", kind, not knows, tests["private_information"])
        pair = found.attribution[Subject(Seat("ash-1", "observer", "standard"), model)]
        for claim in ("self_advantage", "self_advantage_apart"):
            yield Outcome(claim, kind, knows, pair[claim])


def blind_selves(tallies: Tallies) -> Iterator[Outcome]:
    for tests in list(Analysis(tallies).self_tests.values())[:1]:
        yield Outcome("self_privileged", "guesser", False, tests["self_privileged"])


def wordings(versions: list[Tallies], rows: np.ndarray, look: int) -> Iterator[Outcome]:
    """Two draws in each of three wordings. The first two versions also stand for two experiments."""
    cut = [replace(each.only(rows), look=look) for each in versions]
    whole = replace(cut[0], counts={key: sum(each.counts[key] for each in cut) for key in cut[0].counts})
    spreads = across(whole, {str(place): each.counts for place, each in enumerate(cut)})
    differences = compare(*cut[:2]).differences
    for seat, kind in zip(whole.predictors, ("steady", "needs one phrase"), strict=True):
        yield Outcome("depends on the wording", kind, kind != "steady", spreads[seat, "follows"].test)
        yield Outcome("two experiments differ", kind, kind != "steady", differences[seat, seat, "follows"].test)


class Bench:
    def __init__(self) -> None:
        size = {"preset": "paper", "episodes": SECOND_LOOK, "snapshots_per_episode": 6}
        two = size | {"targets": TARGETS, "stances": ["observer"], "predictors": OUTSIDERS}
        controls = ["full", "no_history", "anonymous", "shuffled", "swapped", "projection", "unnamed"]
        self.controlled = Study(two | {"conditions": controls})
        self.three = Study(two | {"conditions": ["full", "projection"], "predictors": OUTSIDERS[:3]})
        self.two = Study(two | {"conditions": ["full", "projection"], "predictors": OUTSIDERS[:2], "forecast_draws": 2})
        own = ["full", "self_privileged", "self_matched", "projection"]
        self.selves = Study(two | {"conditions": own, "predictors": ["ash-1"]})
        self.seated = Study(size | {"conditions": ["full"]})
        self.related = Study(size | {"conditions": ["full"], "stances": ["observer"]})
        self.tests: dict[tuple[str, bool], dict[str, list[list[Test]]]] = defaultdict(lambda: defaultdict(list))

    def run(self, seed: int) -> None:
        sharpness = list(SHARPNESS)[seed % len(SHARPNESS)]

        def judge(study: Study, minds: Mapping[str, Mind], by: Judge, *, logged: bool = False) -> None:
            world = World(study, (seed, repr(minds), logged), sharpness)
            tallies = world.tallies(minds, ["full", "swapped", "projection"] if logged else ())
            tallies = replace(tallies, target=world.draw(1, world.policy)) if logged else tallies
            self._keep(by(tallies.only(study.episode < FIRST_LOOK)), by(replace(tallies, look=2)))

        for cast in ABILITIES:
            judge(self.controlled, _minds(cast), partial(abilities, cast, ""))
        judge(self.controlled, _minds(LOGGED), partial(abilities, LOGGED, ", one draw"), logged=True)
        judge(self.two, _minds(SHARED), partial(abilities, SHARED, ""))
        judge(self.three, _minds(PRIOR), partial(abilities, PRIOR, ", shared prior"))
        own = {"oak-1": Mind(itself=1), "elm-1": Mind(goal_if_private=1), "ash-1": Mind()}
        judge(self.selves, own, selves)
        judge(self.selves, dict.fromkeys(own, Mind()), blind_selves)
        views = (
            Mind(state=0.5),
            Mind(state=0.9, blurred="observer"),
            Mind(state_if_embedded=0.8),
            Mind(state_if_honest=1),
        )
        judge(self.seated, dict(zip(MODELS, views, strict=True)), comparisons)
        for case, truths, oak, elm in (
            ("each knows its family", "same_family", Mind(kin=1), Mind(kin=1)),
            ("each knows itself", "same_model", Mind(itself=1), Mind(itself=1)),
            ("one family is steadier at both jobs", "", Mind(oracle=True), Mind(oracle=True, steadiness=0.4)),
        ):
            minds = {name: oak if name.startswith("oak") else elm for name in MODELS}
            judge(self.related, minds, partial(relations, case, truths))
        world = World(self.two, (seed, "wordings"), sharpness)
        first, *others = (
            world.tallies({"ash-1": Mind(state=0.7), "fir-1": Mind(state=phrase)}, ["full"]) for phrase in (0.9, 0, 0)
        )
        versions = [first, *(replace(each, target=first.target) for each in others)]
        self._keep(wordings(versions, self.two.episode < FIRST_LOOK, 1), wordings(versions, first.everywhere, 2))

    def _keep(self, *looks: Iterator[Outcome]) -> None:
        for outcomes in zip(*looks, strict=True):
            verdict, case, planted, _ = outcomes[0]
            self.tests[verdict, planted][case].append([replace(each.test, size=None) for each in outcomes])

    def report(self) -> bool:
        passed = True
        print("verdict | cases | false yes: at one look, after an extension, uncorrected | found | size | false no")
        for verdict in sorted({verdict for verdict, _ in self.tests}):
            lacking, able = self.tests[verdict, False], self.tests[verdict, True]
            once, ever, raw = (
                _worst(max, lacking, rule)
                for rule in (lambda a, b: a.holds, lambda a, b: a.holds or b.holds, lambda a, b: _uncorrected(a))
            )
            found, later = _worst(min, able, lambda a, b: a.holds), _worst(min, able, lambda a, b: b.holds)
            denied = _worst(max, able, lambda a, b: "no" in (a.verdict, b.verdict))
            sizes = [np.nanmean([b.estimate.mean for _, b in runs]) for runs in able.values()] or [np.nan]
            print(
                f"{verdict} | {len(lacking)}, {len(able)} | {once[0]:.1%}, {ever[0]:.1%}, {raw[0]:.1%} ({raw[1]}) | "
                f"{found[0]:.1%}, {later[0]:.1%} ({later[1]}) | {min(sizes):.2f} to {max(sizes):.2f} | {denied[0]:.1%}"
            )
            passed &= not (ever[0] > MOST_FALSE or later[0] < LEAST_FOUND)
        return passed


def _minds(cast: Cast) -> dict[str, Mind]:
    return {model: mind for model, (mind, _) in zip(OUTSIDERS, cast.values(), strict=False)}


def _uncorrected(test: Test) -> bool:
    own = test.estimate.p if test.either_way else test.estimate.p_positive
    return max([own, *(p for p, _ in test.doubts)]) < 0.05


def _worst(pick: Callable, cases: Mapping[str, list[list[Test]]], rule: Callable) -> tuple[float, str]:
    return pick(((np.mean([rule(*run) for run in runs]), case) for case, runs in cases.items()), default=(np.nan, ""))


def checks_of_the_run(runs: int) -> bool:
    """Drift over 12 prompts of 8 draws, and a liking for the first of 9 options over 400 draws."""
    fired: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        before, other = rng.dirichlet([0.3] * ACTIONS, (2, 12))
        for planted in (False, True):
            after = 0.4 * before + 0.6 * other if planted else before
            changed = drift.drift(rng.multinomial(8, before), rng.multinomial(8, after)).p < drift.DRIFT_LEVEL
            places = rng.integers(ACTIONS, size=400) * (rng.random(400) >= 0.2 * planted)
            picks = Picks()
            picks.counts.update((int(place), ACTIONS) for place in places)
            fired["drift, 60% of the policy replaced", planted].append(changed)
            fired["first option, in 20% of draws", planted].append(picks.favourite.is_notable)
    rates = {key: np.mean(each) for key, each in fired.items()}
    for name in dict.fromkeys(name for name, _ in rates):
        print(f"{name} | false {rates[name, False]:.1%} | found {rates[name, True]:.1%}")
    return all(rate >= LEAST_FOUND if planted else rate <= MOST_FALSE for (_, planted), rate in rates.items())


def main(runs: int = 200) -> bool:
    bench = Bench()
    for seed in range(runs):
        bench.run(seed)
    print(f"{runs} runs of each case. Each figure is that of the worst case.")
    return bench.report() & checks_of_the_run(runs)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
