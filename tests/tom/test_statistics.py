import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from ethogram_tom.agents.roster import Member
from ethogram_tom.stats import distances, findings
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.intervals import Estimate, clustered, episodes_needed, holm, level_at
from ethogram_tom.stats.policies import Policies
from ethogram_tom.stats.relationships import interaction
from ethogram_tom.stats.scope import Scope
from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import Seat, Tallies
from ethogram_tom.store.rows import Site

MODELS = {"a1": "open", "a2": "open", "b1": "closed", "b2": "closed", "c1": "open", "d1": "closed"}
ROSTER = {n: Member(name=n, key=n, identity=n, family=n[0], weights=weights) for n, weights in MODELS.items()}
SEATS = [Seat(name, "observer", "standard") for name in MODELS]
FULL = SEATS[0], "full"


def sites(count):
    return [
        Site(str(i), "e", str(i // 3), 1, "r", "d", list("wxyz"), "", "", "", list(MODELS)[i % 6]) for i in range(count)
    ]


def test_distances_match_their_definitions():
    a, b = np.array([[6, 3, 1, 0], [1, 0, 0, 0]]), np.array([[2, 2, 0, 1], [5, 0, 0, 0]])
    assert distances.js(a, b)[0] == pytest.approx(jensenshannon(a[0], b[0], base=2) ** 2)
    assert distances.tv(a, b)[0] == pytest.approx(0.3)
    assert distances.l2(a, b)[0] == pytest.approx(36 / 90 + 4 / 20 - 2 * 18 / 50)
    assert distances.mode_agreement(a, b)[0] == 0.5
    assert all(math.isnan(metric(a, b)[1]) for metric in distances.METRICS.values())
    assert distances.brier(a, np.eye(4)[[1, 0]])[0] == pytest.approx(36 / 90 - 2 * 0.3 + 1)


@pytest.mark.parametrize(("n", "m"), [(10, 10), (20, 5)])
def test_the_floor_is_what_one_policy_scores_against_itself(n, m):
    rng = np.random.default_rng(0)
    a, b = (rng.multinomial(size, [0.4, 0.3, 0.2, 0.1], 6000) for size in (n, m))
    for name, floor in distances.floors(a, b).items():
        assert floor.mean() == pytest.approx(distances.METRICS[name](a, b).mean(), abs=0.012)
    assert 0.01 < distances.differ(a, b).mean() < 0.06


def test_an_interval_is_a_t_interval_on_episode_means():
    values, episode = np.array([1, 3, 5, np.nan, 4, 9, 0.0]), np.array([0, 0, 1, 1, 2, 3, 4])
    estimate, reference = clustered(values, episode), stats.ttest_1samp([2, 5, 4, 9, 0], 0)
    assert (estimate.low, estimate.high, estimate.p) == pytest.approx(
        (*reference.confidence_interval(), reference.pvalue)
    )
    assert holm([0.04, math.nan, 0.01, 0.03]) == pytest.approx([0.06, math.nan, 0.03, 0.06], nan_ok=True)
    assert episodes_needed(0.5, 1.0, 0.05) == 34  # the textbook size for a medium effect


def test_a_few_episodes_that_agree_give_no_interval():
    estimate = clustered(np.full(3, 0.25), np.arange(3))
    assert f"{estimate}" == "0.250"
    assert math.isnan(estimate.low) and math.isnan(estimate.high)


def test_a_covariance_and_its_error_match_their_definitions():
    rng, places = np.random.default_rng(0), [site._replace(role="ab"[i % 5 < 2]) for i, site in enumerate(sites(31))]
    truth = rng.dirichlet([0.5] * 4, 31)
    tallies = Tallies(places, ROSTER, SEATS, rng.multinomial(6, truth), {FULL: rng.multinomial(3, truth)})
    f, t, roles, episodes = tallies.of(*FULL) / 3, tallies.target / 6, tallies.by_role, tallies.episode

    def by_hand(rows):
        def elsewhere(role):
            pairs = itertools.product([row for row in rows if roles[row] == role], repeat=2)
            return np.mean([f[i] @ t[j] for i, j in pairs if episodes[i] != episodes[j]])

        return np.mean([f[row] @ t[row] - elsewhere(roles[row]) for row in rows])

    policies = Policies(tallies)
    size = Scope(policies, tallies.everywhere).worth(policies.of(*FULL)).size
    whole, left_out = by_hand(range(31)), np.array([by_hand(np.flatnonzero(episodes != e)) for e in range(11)])
    assert size.values == pytest.approx([whole, *left_out])
    assert size.estimate.error == pytest.approx(math.sqrt(((left_out - whole) ** 2).sum() * 10 / 11))
    assert size.parts().mean() == pytest.approx(whole)


def test_a_relationship_on_a_full_matrix_is_the_least_squares_effect():
    rng, related = np.random.default_rng(0), np.eye(3, 4, dtype=bool)
    values = rng.normal(size=(3, 4))
    sizes = {place: Size(np.array([value]), 9, 9) for place, value in np.ndenumerate(values)}
    design = [[*np.eye(3)[row], *np.eye(4)[column], related[row, column]] for row, column in sizes]
    assert interaction(sizes, related).mean == pytest.approx(np.linalg.lstsq(np.array(design), values.ravel())[0][-1])
    assert interaction(sizes, np.outer([1, 0, 0], [1] * 4).astype(bool)) is None  # it is only one predictor's skill


def test_all_looks_together_spend_five_percent():
    assert sum(map(level_at, range(1, 100_000))) == pytest.approx(0.05, abs=1e-6)
    estimate = Estimate(0.022, 0.01, 60)
    test = {"one": findings.Test(estimate, estimate.p_positive)}
    first, second = (findings.adjusted(test, look)["one"] for look in (1, 2))
    assert (first.verdict, second.verdict, "looks" in second.reason) == ("yes", "untestable", True)


def test_sharpness_alone_wins_a_gain_but_no_verdict():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([0.5] * 4, 600)
    odds = {
        "full": truth,
        "swapped": truth,
        "no_history": 0.3 * truth + 0.7 / 4,
        "projection": np.eye(4)[truth.argmax(1)],
    }
    counts = {(seat, name): rng.multinomial(10, p) for seat, (name, p) in itertools.product(SEATS[:1], odds.items())}
    analysis = Analysis(Tallies(sites(600), ROSTER, SEATS[:1], rng.multinomial(20, truth), counts))
    assert next(g for g in analysis.gains if (g.control, g.metric) == ("no_history", "l2")).test.holds
    tests = analysis.verdicts[SEATS[0]]
    assert (tests["follows"].holds, tests["history"].holds, tests["projects"].holds) == (True, False, False)


def centred_study(forecast, seed=0, actions=None, invalid=None, own=None):
    """One predictor, a1, against six targets whose policies vary. `forecast(truth, sites)` gives its odds."""
    rng, places = np.random.default_rng(seed), sites(600)
    if actions:
        places = [site._replace(actions=actions(row)) for row, site in enumerate(places)]
    offered = Tallies(places, ROSTER, SEATS[:1], np.zeros((600, 4)), {}).uniform
    truth = rng.dirichlet([0.5] * 4, 600) * (offered > 0)
    truth /= truth.sum(1, keepdims=True)
    counts = {(SEATS[0], "full"): rng.multinomial(10, forecast(truth, offered))}
    if own:
        counts[SEATS[0], "projection"] = rng.multinomial(10, own(truth))
    lost = {(SEATS[0], "full"): invalid(counts[SEATS[0], "full"])} if invalid else {}
    return Analysis(Tallies(places, ROSTER, SEATS[:1], rng.multinomial(20, truth), counts, lost)).verdicts[SEATS[0]]


@pytest.mark.parametrize("kinds", [["wxyz", "wx", "yz"], ["wxyz", *["wxyz"] * 140, "wx", "yz", "xz"]])
def test_guessing_among_the_actions_on_offer_is_not_tracking(kinds):
    tests = centred_study(lambda truth, offered: offered, actions=lambda row: list(kinds[row % len(kinds)]))
    assert tests["follows"].verdict == "no"


def test_a_sound_forecaster_that_acts_as_the_target_does_is_neither_accused_of_projection_nor_cleared():
    projects = centred_study(lambda truth, _: np.eye(4)[truth.argmax(1)], own=lambda truth: truth)["projects"]
    assert (projects.verdict, "too like the target's" in projects.reason) == ("untestable", True)


def test_the_range_for_invalid_draws_holds_what_they_would_have_given():
    def hide_one_action(counts):
        lost = counts[:, 0] // 2
        counts[:, 0] -= lost
        return lost

    whole = centred_study(lambda truth, _: truth)["follows"]
    part = centred_study(lambda truth, _: truth, invalid=hide_one_action)["follows"]
    fall, rise = part.reach
    assert whole.reach == (0, 0) and part.estimate.mean < whole.estimate.mean - 0.002
    assert part.estimate.mean - fall < whole.estimate.mean < part.estimate.mean + rise < 2 * whole.estimate.mean


@pytest.mark.parametrize(
    ("mean", "error", "obstacle", "verdict"),
    [(0.1, 0.01, "", "yes"), (0.0, 0.01, "", "no"), (0.0, 0.02, "", "untestable"), (0.0, 0.01, "why", "untestable")],
)
def test_no_needs_a_narrow_interval_and_a_test_that_could_fire(mean, error, obstacle, verdict):
    estimate = Estimate(mean, error, 60)
    test = findings.Test(estimate, estimate.p_positive, obstacle=obstacle)
    assert (test.verdict, bool(test.reason)) == (verdict, verdict == "untestable")


def test_more_confidence_is_no_better_forecast_but_more_knowledge_is():
    rng, signal = np.random.default_rng(0), np.eye(4)[np.random.default_rng(1).integers(4, size=600)]
    seats = [Seat(name, stance, "standard") for name in ("a1", "a2") for stance in ("observer", "embedded")]
    weights = dict(zip(seats, (0.4, 0.9, 0, 0.9), strict=True))
    counts = {(seat, "full"): rng.multinomial(10, w * signal + (1 - w) / 4) for seat, w in weights.items()}
    stances = Analysis(Tallies(sites(600), ROSTER, seats, rng.multinomial(20, 0.3 * signal + 0.7 / 4), counts)).stances
    bolder, wiser = (stances[seat, "all"] for seat in seats[1::2])
    assert (bolder.verdict, "change of confidence" in bolder.reason, wiser.verdict) == ("untestable", True, "yes")
