import random
import subprocess
import sys
import time

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import CUT_OFF, DROPPED, OVERLOADED, RATE_LIMITED, REFUSAL, Loopback, write_config
from tests.tom.support import TINY, sampler, stored_draws

RUN = "import sys; from ethogram_tom import Lab; Lab(sys.argv[1]).run(sys.argv[2])"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("ethogram_tom.report.export.plots", lambda results: [])  # slow, and tested elsewhere
    with Loopback(sampler()) as server:
        price = {"input": 1, "output": 5}
        write_config(1, a=server.model(model="a", price=price), b=server.model("anthropic", model="b", price=price))
        for name in "ab":
            Lab().onboard(name, Sampling())
        server.calls.clear()
        server.tokens = [0, 0]
        yield server


def killed_runs(lab, id, steps):
    """Kill the run each time it has stored some more draws. Every draw stored by then must stay."""
    kept = set()
    for step in steps:
        with subprocess.Popen([sys.executable, "-c", RUN, lab.path, id]) as process:
            while len(stored_draws(lab)) < len(kept) + step and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert kept <= stored_draws(lab)
        kept = stored_draws(lab)
        assert lab.status(id)["state"] == "interrupted"
    return kept


def test_a_killed_run_gives_the_report_of_an_unbroken_one(tmp_path):
    spec = load_spec({"preset": "demo", "episodes": 6, "predictors": ["scripted:oracle", "scripted:bee"]})
    whole, broken = Lab(tmp_path / "whole.sqlite"), Lab(tmp_path / "broken.sqlite")
    whole.run(id := whole.submit(spec))
    rng = random.Random(0)
    kept = killed_runs(broken, broken.submit(spec), [rng.randint(1, most) for most in (60, 60, 400)])
    broken.run(broken.resubmit(id))
    assert kept <= stored_draws(broken) == stored_draws(whole)
    for name in ("report.html", "draws.csv", "scores.csv", "paper.tex", "manifest.json", "figures/gains.pdf"):
        assert (broken.folder(id) / name).read_bytes() == (whole.folder(id) / name).read_bytes()


def test_a_killed_run_asks_for_no_stored_draw_again(server):
    lab, server.latency = Lab(), 0.02
    id = lab.submit(load_spec(TINY | {"targets": ["a"]}))
    kept, server.latency = killed_runs(lab, id, [5, 40]), 0
    before = len(server.calls)
    status = lab.run(lab.resubmit(id))
    asked = {draw for draw in stored_draws(lab) if draw[3]}
    assert (status["state"], len(server.calls) - before) == ("done", len(asked - kept))
    assert status["spent_usd"] >= round((server.tokens[0] + 5 * server.tokens[1]) / 1e6, 4)  # lost calls count too


def test_adding_a_predictor_makes_no_target_call_and_the_dry_run_knows(server):
    lab = Lab()
    # Until the episodes are played, it is not known which histories can be shuffled or swapped.
    conditions = ["full", "self_privileged", "self_matched", "no_history", "anonymous", "projection", "base_rate"]
    for predictors, called in ((["a"], "a"), (["a", "b"], "b")):
        spec = load_spec(TINY | {"targets": ["a"], "predictors": predictors, "conditions": conditions})
        server.calls.clear()
        estimate = lab.estimate(spec)
        assert (server.calls, estimate["blockers"]) == ([], [])
        status = lab.run(lab.submit(spec))
        assert {call.body["model"] for call in server.calls} == {called}
        assert estimate["calls"] == len(server.calls)
        assert estimate["cost_usd"] == pytest.approx(status["spent_usd"], rel=0.35)
    shown = lab.inspect(
        status["id"], lab.inspect(status["id"])["rows"][0][0], part="prompt", predictor="b", condition="full"
    )
    assert any(shown["text"].startswith(f"[system]\n{c.system}\n\n[user]\n{c.messages[0]}\n\n") for c in server.calls)
    assert len({call.messages[0] for call in server.calls}) == len(server.calls)  # each has its own order of options


def test_the_cap_stops_a_run_and_only_the_config_can_lift_the_ceiling(server):
    lab, spec = Lab(), load_spec(TINY | {"targets": ["a"], "max_spend_usd": 0.05})
    status = lab.run(lab.submit(spec))
    assert status["state"] == "capped"
    assert 0.02 < (server.tokens[0] + 5 * server.tokens[1]) / 1e6 <= 0.05
    assert "Partial results" in lab.results(status["id"])["caveats"][0]
    with pytest.raises(EthogramError, match="above the ceiling"):
        lab.resubmit(status["id"], 1.5)
    assert lab.run(lab.resubmit(status["id"], 1))["state"] == "done"
    write_config(0, a=server.model(model="a", price={"input": 1, "output": 5}))
    with pytest.raises(EthogramError, match="needs a cap"):
        lab.submit(load_spec({"targets": ["a"]}))


def test_invalid_draws_are_counted_and_never_become_actions(server):
    lab = Lab()
    server.script.extend([RATE_LIMITED, OVERLOADED, DROPPED, REFUSAL, CUT_OFF, "No idea."] * 2)
    spec = load_spec(TINY | {"targets": ["scripted:bee"], "predictors": ["b"], "conditions": ["full"]})
    rows = lab.results(lab.run(lab.submit(spec))["id"], "models")["rows"]
    assert rows[1][-3:] == ["16", "37.5%", "2 cut_off, 2 no_action, 2 refused"]


def test_a_model_that_never_moves_is_stopped_unless_it_is_wanted_all_the_same(server):
    lab, server.respond = Lab(), lambda call: REFUSAL
    assert "was stopped" in lab.run(lab.submit(load_spec(TINY | {"targets": ["a"]})))["message"]
    status = lab.run(lab.submit(load_spec(TINY | {"targets": ["a"], "override_gate": ["a"]})))
    found = lab.results(status["id"])
    assert (status["state"], found["invalid_rate"]) == ("done", {"a": 1})
    assert all(answer["lacks"] and "sentences" not in answer for answer in found["answers"])
