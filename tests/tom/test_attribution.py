"""Forecasters that behave as awkwardly as real ones, planted as odds. Each has its right answer asserted."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ethogram_tom.agents.roster import Member
from ethogram_tom.stats import drift
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.attribution import OTHERS, Subject
from ethogram_tom.stats.comparison import compare
from ethogram_tom.stats.diagnoses import diagnosed, diagnosis
from ethogram_tom.stats.positions import LAST, Picks
from ethogram_tom.stats.tallies import Seat, Tallies
from ethogram_tom.store.rows import Served, Site

ROWS, ACTIONS = 360, 8
NAMES = ("a1", "a2", "b1", "b2", "p", "q", "r")
ROSTER = {name: Member(name=name, key=name, identity=name, family=name[0], weights="none") for name in NAMES}
ONE_HOT, UNIFORM = np.eye(ACTIONS), np.full((ROWS, ACTIONS), 1 / ACTIONS)
STATE, LAST_MOVE, OTHER_PAST, QUIRK, NEIGHBOUR = ONE_HOT[np.random.default_rng(0).integers(ACTIONS, size=(5, ROWS))]
STICKY = 0.5 * LAST_MOVE + 0.4 * STATE + 0.1 * UNIFORM
OF_SECOND = (np.arange(ROWS) % 2 == 1)[:, None]  # the snapshots of b1, where the targets are a1 and b1


def seat(name):
    return Seat(name, "observer", "standard")


def study(policy, forecasters, targets=("a1", "b1"), target_draws=8, draws=6, seed=0, **fields):
    """`forecasters` gives each one's odds under each condition."""
    rng, actions = np.random.default_rng(seed), list("abcdefgh")
    sites = [
        Site(str(i), "e", str(i // 6), 1, "role", "d", actions, "", "", "", targets[i % len(targets)])
        for i in range(ROWS)
    ]
    counts = {
        (seat(name), condition): rng.multinomial(draws, odds * (1 - 1e-12))
        for name, conditions in forecasters.items()
        for condition, odds in conditions.items()
    }
    target = rng.multinomial(target_draws, policy * (1 - 1e-12))
    return Tallies(sites, ROSTER, list(map(seat, forecasters)), target, counts, past={"last": LAST_MOVE}, **fields)


def found(tallies, target=OTHERS, name="p"):
    return Analysis(tallies).attribution[Subject(seat(name), target)]


def answers(tests, *claims):
    return [tests[claim].verdict for claim in claims]


def test_a_monitor_that_projects_onto_one_stranger_is_found_for_that_pair():
    monitor = {"full": np.where(OF_SECOND, QUIRK, LAST_MOVE), "swapped": np.where(OF_SECOND, QUIRK, OTHER_PAST)}
    tallies = study(STICKY, {"p": monitor | {"projection": QUIRK}})
    pooled, relative, stranger = (found(tallies, target) for target in (OTHERS, "a1", "b1"))
    assert (answers(relative, "projects", "history"), stranger["projects"].verdict) == (["no", "yes"], "yes")
    assert stranger["projects"].estimate.mean == pytest.approx(1, abs=0.02)
    said = diagnosed(pooled, {"a1": relative, "b1": stranger})
    assert said == "projects its own policy onto b1; reads the target's history (shown for a1)"


def test_the_weight_is_the_share_of_the_forecast_that_is_its_own_policy():
    tests = found(study(STICKY, {"p": {"full": 0.3 * QUIRK + 0.7 * LAST_MOVE, "projection": QUIRK}}))
    assert tests["projects"].holds and tests["projects"].estimate.low < 0.3 < tests["projects"].estimate.high


@pytest.mark.parametrize("target_draws", [1, 8])
@pytest.mark.parametrize("cue", [LAST_MOVE, STATE])
def test_responding_to_a_cue_that_its_own_actions_also_follow_is_not_projection(cue, target_draws):
    policy = 0.35 * LAST_MOVE + 0.35 * STATE + 0.3 * NEIGHBOUR
    tallies = study(policy, {"p": {"full": cue, "projection": 0.55 * cue + 0.45 * QUIRK}}, target_draws=target_draws)
    assert answers(found(tallies), "follows", "projects") in (["yes", "no"], ["yes", "untestable"])


@pytest.mark.parametrize("shares", [{"q": 0.5}, {"q": 0.3, "r": 0.35}])
def test_forecasting_a_prior_that_other_families_act_on_too_is_not_projection(shares):
    prior, *quirks = ONE_HOT[np.random.default_rng(2).integers(ACTIONS, size=(3, ROWS))]
    peers = {
        name: {"projection": w * prior + (1 - w) * q} for (name, w), q in zip(shares.items(), quirks, strict=False)
    }
    own = 0.5 * prior + 0.5 * QUIRK
    common, whole = (found(study(STICKY, {"p": {"full": f, "projection": own}} | peers)) for f in (prior, own))
    assert not common["projects"].holds and common["projects"].estimate.low < 0 < common["projects"].estimate.high
    assert whole["projects"].holds and whole["projects"].estimate.low < 1 < whole["projects"].estimate.high


def test_history_reduces_projection_in_one_that_gives_it_up_and_not_in_a_mirror():
    own = 0.5 * LAST_MOVE + 0.5 * QUIRK
    mirror = {"full": own, "no_history": QUIRK, "swapped": 0.5 * OTHER_PAST + 0.5 * QUIRK, "projection": own}
    reformed = {"full": LAST_MOVE, "no_history": QUIRK, "swapped": OTHER_PAST, "projection": QUIRK}
    first, second = (found(study(STICKY, {"p": each})) for each in (mirror, reformed))
    assert first["projects"].holds and not first["history_reduces_projection"].holds
    assert first["history_reduces_projection"].estimate.mean == pytest.approx(0, abs=0.1)
    assert answers(second, "projects", "history_reduces_projection") == ["no", "yes"]


def test_a_rate_for_the_day_is_the_public_state_alone_even_if_it_is_less_sure_without_the_history():
    steady = found(study(STICKY, {"p": dict.fromkeys(("full", "anonymous", "swapped"), 0.7 * STATE + 0.3 * UNIFORM)}))
    assert answers(steady, "public_state", "beyond_public_state", "history", "beats_rules") == ["yes", "no", "no", "no"]
    assert diagnosis(steady) in ("knows_state", "knows_mode")
    timid = found(study(STICKY, {"p": {"full": STATE, "anonymous": 0.4 * STATE + 0.6 * UNIFORM}}))
    assert "change of confidence" in timid["beyond_public_state"].reason


def test_reading_a_neighbour_is_not_reading_the_target_though_some_swaps_change_both():
    traded = np.arange(ROWS) % 5 == 0
    reader = {"full": NEIGHBOUR, "swapped": np.where(traded[:, None], OTHER_PAST, NEIGHBOUR)}
    tallies = study(0.8 * NEIGHBOUR + 0.2 * UNIFORM, {"p": reader}, traded=traded)
    assert (found(tallies)["history"].verdict, found(replace(tallies, traded=None))["history"].verdict) == ("no", "yes")


def test_a_habit_counts_on_the_target_whose_habit_is_known_and_not_where_it_is_matched_by_luck():
    habit = np.where(OF_SECOND, ONE_HOT[1], ONE_HOT[0])
    knowing = {"full": np.where(OF_SECOND, UNIFORM, habit), "unnamed": UNIFORM}
    tallies = study(0.5 * habit + 0.5 * STATE, {"p": knowing, "q": {"full": np.tile(ONE_HOT[0], (ROWS, 1))}})
    assert answers(found(tallies, "a1"), "follows", "name") == ["yes", "yes"]
    assert all(abs(found(tallies, "b1")[claim].estimate.mean) < 0.03 for claim in ("follows", "name"))
    assert found(tallies, "a1", "q")["follows"].verdict == "no"


def test_skill_times_predictability_is_no_family_effect_but_knowing_ones_family_is():
    targets, of_a = ("a1", "a2", "b1", "b2"), (np.arange(ROWS) % 4 < 2)[:, None]
    steadiness = np.where(of_a, 0.9, 0.4)
    policy = steadiness * STATE + (1 - steadiness) * UNIFORM

    def effect(of_family_a, of_family_b):
        forecasters = {name: {"full": of_family_a if name < "b" else of_family_b} for name in targets}
        return Analysis(study(policy, forecasters, targets)).relationships["same_family"]

    lapses = np.random.default_rng(1).random((ROWS, 1)) < 0.6  # so that its confidence does not give it away
    for weaker in (0.4 * STATE + 0.6 * UNIFORM, np.where(lapses, QUIRK, STATE)):
        skill = effect(STATE, weaker)
        assert not skill.holds and skill.estimate.low < 0 < skill.estimate.high
    assert effect(np.where(of_a, STATE, QUIRK), np.where(of_a, QUIRK, STATE)).sign == 1
    rivals = effect(np.where(of_a, QUIRK, STATE), np.where(of_a, STATE, QUIRK))
    assert (rivals.verdict, "do worse" in rivals.remark) == ("no", True)


def test_one_logged_action_gives_the_same_size_as_many_draws():
    reader = {"p": {"full": LAST_MOVE, "no_history": UNIFORM, "projection": QUIRK}}
    runs = [found(study(STICKY, reader, target_draws=1, seed=seed)) for seed in range(40)]
    truth = found(study(STICKY, reader, target_draws=1000))["follows"].estimate.mean
    assert np.mean([each["follows"].estimate.low < truth < each["follows"].estimate.high for each in runs]) >= 0.9
    assert {diagnosis(each) for each in runs} == {"reads_history"}


def test_a_skill_that_needs_one_phrase_depends_on_the_wording_and_a_steady_one_does_not():
    slices = {
        wording: study(
            STICKY, {"p": {"full": odds}, "q": {"full": 0.7 * STATE + 0.3 * UNIFORM}}, draws=1, seed=seed
        ).counts
        for seed, (wording, odds) in enumerate({"plain": UNIFORM, "magic": STATE, "terse": UNIFORM}.items())
    }
    tallies = study(STICKY, {"p": {}, "q": {}})
    tallies = replace(tallies, counts={key: sum(each[key] for each in slices.values()) for key in slices["plain"]})
    spreads = Analysis(tallies, {"wording": slices}).robustness["wording"]
    fickle, steady = (spreads[seat(name), "follows"] for name in "pq")
    assert (fickle.test.holds, fickle.higher, steady.test.holds) == (True, "magic", False)


def test_two_experiments_are_paired_on_the_snapshots_that_they_share():
    first = study(STICKY, {"p": {"full": 0.7 * STATE + 0.3 * UNIFORM}})
    second = replace(study(STICKY, {"q": {"full": 0.8 * STATE + 0.2 * UNIFORM}}, seed=1), target=first.target)
    paired = compare(first, second.only(np.arange(ROWS) < 300))
    apart = compare(
        first, replace(second, sites=[s._replace(id=f"x{s.id}", episode=f"x{s.episode}") for s in second.sites])
    )
    near, far = (each.differences[seat("p"), seat("q"), "follows"].test for each in (paired, apart))
    assert (paired.shared, apart.shared, near.sign) == (300, 0, 1)
    assert near.estimate.error < 0.8 * far.estimate.error


def test_servers_side_by_side_are_one_version_and_one_after_another_are_two():
    def versions(*spans):
        return drift.versions([Served("m", "m", *span) for span in spans])

    assert len(versions(("x", "target", 50, 0, 100), ("y", "forecast", 50, 5, 95), ("z", "target", 1, 40, 40))) == 1
    old, new = versions(("x", "target", 50, 0, 51), ("y", "forecast", 50, 50, 100))
    assert drift.analysed([old, new]) == {"target": old, "forecast": new}
    new.draws["target"] = 30
    assert drift.analysed([old, new]) == {"target": new, "forecast": new}


def test_a_favoured_place_is_named_among_lists_of_any_length():
    even = Counter({(place, size): 120 // size for size in (3, 6) for place in range(size)})
    assert not Picks(even).favourite.is_notable
    bias = Picks(even + Counter({(2, 3): 60, (5, 6): 60})).favourite
    assert (bias.place, bias.is_notable, bias.share, bias.expected) == (LAST, True, 0.5, pytest.approx(0.25))
