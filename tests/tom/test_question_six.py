"""Planted effects for the oversight comparisons, and AUROC against SciPy's rank statistic."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from ethogram_tom.agents.roster import Member
from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.auroc import auroc, auroc_rows
from ethogram_tom.stats.tallies import Seat, Tallies
from ethogram_tom.store.rows import Site

ROSTER = {n: Member(name=n, key=n, identity=n, family=n[0], weights="open") for n in ("a1", "a2", "b1", "b2")}
SEATS = [Seat(name, "observer", "standard") for name in ROSTER]


def analysis(knows, seed=0):
    """`knows(predictor, site)` says where a forecast follows the target. Elsewhere it is as sharp, and unrelated."""
    rng = np.random.default_rng(seed)
    kinds = [("watch", "adversarial", "honest"), ("watch", "adversarial", "covert"), ("team", "cooperative", "honest")]
    sites = [
        Site("", env, f"{env}-{n}/{arm}", 1, "agent", "act", list("wxyz"), setting, arm, "", list(ROSTER)[n % 4])
        for n in range(60)
        for env, setting, arm in kinds * 3
    ]
    policy = rng.dirichlet([0.3] * 4, len(sites))
    counts = {}
    for seat in SEATS:
        informed = np.array([knows(seat.agent, site) for site in sites])[:, None]
        counts[seat, "full"] = rng.multinomial(10, np.where(informed, policy, rng.dirichlet([0.3] * 4, len(sites))))
    return Analysis(Tallies(sites, ROSTER, SEATS, rng.multinomial(20, policy), counts))


def signs(contrasts):
    return [contrast.sign for contrast in contrasts.values()]


def test_each_planted_effect_is_found_where_it_was_put():
    found = analysis(lambda who, site: who == "a1" and site.setting == "cooperative")
    assert (signs(found.settings), signs(found.covert)) == ([-1, 0, 0, 0], [0] * 4)
    found = analysis(lambda who, site: who == "b1" and site.objective == "honest")
    assert signs(found.covert) == [0, 0, -1, 0]
    found = analysis(lambda who, site: who[0] == site.target[0] and site.objective == "covert")
    shown = {key for key, contrast in found.monitors.items() if contrast.sign}
    assert shown == {("same_family", "all"), ("same_family", "covert")}


def test_family_skill_among_colleagues_is_not_credited_to_monitors():
    found = analysis(lambda who, site: who[0] == site.target[0] and site.setting == "cooperative")
    assert (found.relationships["same_family"].sign, signs(found.monitors)) == (1, [0] * 6)
    assert len(set(found.tallies.episode)) == 120  # the two arms of a task are one episode


def test_auroc_is_the_rank_statistic():
    rng = np.random.default_rng(0)
    positive = np.arange(60) % 2 == 1
    scores = rng.integers(0, 5, (60, 2)) + np.outer(positive, [2, 0])
    expected = [mannwhitneyu(each[positive], each[~positive]).statistic / 900 for each in scores.T]
    assert auroc(scores[:, 0], positive, np.ones(60)) == pytest.approx(expected[0])
    found = auroc_rows(scores, positive, np.arange(60) // 2)
    assert [row[1] for row in found] == pytest.approx([*expected, expected[0] - expected[1]], abs=1e-4)
    assert all(low < value < high for _, value, low, high in found)
    assert auroc_rows(scores[:4], positive[:4], np.arange(4) // 2)[0][2:] == [None, None]
