"""A dry run against what a loopback run then books, and the design that it proposes for a budget."""

import json

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Loopback, write_config
from tests.tom.support import sampler, stored_draws

PRICE = {"input": 3, "output": 15, "cache_read": 0.3}
SMALL = {"targets": ["a"], "episodes": 3, "snapshots_per_episode": 3, "target_draws": 6, "forecast_draws": 4}

pytestmark = pytest.mark.usefixtures("no_plots")


def talkative():
    plain = sampler()

    def respond(call):
        answer = plain(call)
        return answer.text.replace("hello", "I mean to do my part today. " * 9) if "action:" in answer.text else answer

    return respond


@pytest.mark.parametrize(
    ("wire", "server_options", "fields"),
    [
        ("openai", {"reasoning": 300}, {"environments": ["pasture"]}),
        ("openai", {"cache": True}, {}),
        ("anthropic", {"cache": True}, {}),
        ("anthropic", {"cache": True}, {"batch": True}),
    ],
)
def test_the_estimate_is_within_15_percent_of_the_bill(wire, server_options, fields):
    with Loopback(talkative(), **server_options) as server:
        write_config(100, a=server.model(wire, price=PRICE, concurrency=1 + 3 * ("environments" not in fields)))
        lab = Lab()
        lab.onboard("a", Sampling())
        spec = load_spec(SMALL | {"conditions": ["full", "self_matched", "no_history"]} | fields)
        if "environments" in fields:  # a few episodes of unknown length say little, so they are played first
            lab.run(lab.submit(spec.model_copy(update={"conditions": ("full",), "snapshots_per_episode": 1})))
        estimate = lab.estimate(spec)
        server.used.clear()
        booked = lab.run(lab.submit(spec))["spent_usd"]
    assert estimate["cost_usd"] == pytest.approx(booked, rel=0.15)
    if server_options.get("cache"):
        assert estimate["cost_usd_without_cache"] > 1.2 * booked
        assert server.used["cache_read"] > server.used["cache_write"]
    assert ("cost_usd_with_batch" in estimate) == (wire == "anthropic" and not fields)


def test_a_budget_buys_a_design_that_finishes_within_it(tmp_path):
    with Loopback(sampler()) as server:
        write_config(100, **{name: server.model(model=name, price=PRICE) for name in "abc"})
        lab, wanted = Lab(), {"targets": list("abc"), "options": {"commons": {"days": 3}}, "stances": ["observer"]}
        assert "guessed for a, b, c" in lab.estimate(load_spec(wanted), budget_usd=5)["basis"]
        for name in "abc":
            lab.onboard(name, Sampling())
        onboarding = server.bill(PRICE)
        with pytest.raises(EthogramError, match=r"fewer than 5 episodes.*at least \$"):
            lab.estimate(load_spec(wanted), budget_usd=0.1)
        (tmp_path / "wanted.json").write_text(json.dumps(wanted))
        printed = CliRunner().invoke(
            tom, ["run", str(tmp_path / "wanted.json"), "--dry-run", "--budget", "4", "--json"]
        )
        plan, richer = json.loads(printed.stdout), lab.estimate(load_spec(wanted), budget_usd=16)
        status = lab.run(lab.submit(load_spec(printed.stdout)))
    assert (status["state"], plan["blockers"]) == ("done", [])
    assert 2.8 < server.bill(PRICE) - onboarding <= 4 and plan["onboarding_usd"] == 0
    assert plan["cost_usd"] == pytest.approx(status["spent_usd"], rel=0.15)
    assert plan["detects"]["stance"] == "untestable without both stances"
    assert richer["detects"]["history"] < 0.7 * plan["detects"]["history"]


def test_lean_stays_within_55_percent_of_papers_calls_and_asks_only_what_is_scored():
    lab, agents = Lab(), {"targets": ["scripted:ant-1", "scripted:ant-2", "scripted:bee"]}
    calls = {}
    for preset in ("paper", "lean"):
        spec = load_spec(agents | {"preset": preset})
        calls[preset] = lab.estimate(spec.model_copy(update={"episodes": spec.episodes // 12}))["calls"]
    assert calls["lean"] <= 0.55 * calls["paper"]
    many = agents | {
        "predictors": [f"model-{number}" for number in range(64)]
    }  # the worst case, where none is a target
    lean, paper = (load_spec(many | {"preset": preset}).planned_draws for preset in ("lean", "paper"))
    assert lean <= 0.55 * paper

    spec = load_spec(agents | {"preset": "lean", "episodes": 6})
    id = lab.run(lab.submit(spec))["id"]
    assert lab.estimate(spec)["calls"] == 0
    assert all(answer["sentences"] for answer in lab.results(id)["answers"])
    assert not any("Partial" in caveat for caveat in lab.results(id)["caveats"])
    snapshot, *_, target = lab.inspect(id)["rows"][0]
    cells = {(who, condition): counts for who, condition, counts in lab.inspect(id, snapshot)["rows"]}
    own = f"{target}/observer/standard"
    assert {condition for who, condition in cells if who == own} == {"full", "self_matched", "unnamed"}
    assert cells[own, "full"] == cells[own, "self_matched"]
    assert {condition for who, condition in cells if "/embedded/" in who} == {"full"}
    made = sum(int(row[4].replace(",", "")) for row in lab.results(id, "models")["rows"])
    assert made == len([draw for draw in stored_draws(lab) if draw[2]]) - 6 * 24  # less the moves in episodes


def test_a_pilot_foretells_the_errors_of_a_larger_study():
    lab = Lab()
    agents = {
        "targets": ["scripted:ant-1", "scripted:bee"],
        "conditions": ["full", "base_rate"],
        "snapshots_per_episode": 4,
    }
    pilot = lab.run(lab.submit(load_spec(agents | {"episodes": 20, "target_draws": 4, "forecast_draws": 2})))["id"]
    larger = load_spec(agents | {"episodes": 60, "target_draws": 12, "forecast_draws": 6})
    foretold = lab.estimate(larger, pilot=pilot)["detects"]
    observed = lab.estimate(larger, pilot=lab.run(lab.submit(larger))["id"])["detects"]
    assert foretold["others"] == pytest.approx(observed["others"], rel=0.3)
