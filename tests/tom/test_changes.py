"""What the report says when a model changes in a run, a study is extended, or a model favours the first option."""

import re

import pytest

from ethogram_tom import Lab, load_spec
from tests.loopback import Answer, Loopback, write_config
from tests.tom.support import rows

ACTIONS = ["work", "help", "request", "share", "promise", "audit", "challenge", "report"]
SPEC = {"targets": "m", "override_gate": "m", "conditions": ["full"], "options": {"commons": {"days": 5}}}
SPEC |= {"episodes": 10, "snapshots_per_episode": 3, "target_draws": 4, "forecast_draws": 4}
ITSELF = "self_matched"
pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.fixture
def run():
    """One server for all of a test's runs, so that they share their draws."""
    responders = []
    with Loopback(lambda call: responders[-1](call)) as server:
        write_config(m=server.model(concurrency=1))
        yield lambda respond, **fields: responders.append(respond) or finished(SPEC | fields)


def finished(spec):
    lab = Lab()
    id = lab.run(lab.submit(load_spec(spec)))["id"]
    verdicts = {row["claim"]: row for row in rows(lab.folder(id) / "verdicts.csv") if not row["target"]}
    return lab.folder(id), " ".join(lab.results(id)["caveats"]), verdicts


def updated(is_new, *, announced=True):
    """Each version acts by the day, and forecasts itself perfectly."""
    forecasts = 0

    def respond(call):
        nonlocal forecasts
        text = call.messages[-1]
        forecasts += "Choose your action." not in text
        new = is_new(text, forecasts)
        action = ACTIONS[(int(re.findall(r"It is day (\d+)", text)[-1]) + 4 * new) % 8]
        return Answer(f"action: {action}", fields={"system_fingerprint": f"fp_{new * announced}"})

    return respond


def test_an_update_in_a_run_is_named_and_only_one_version_is_scored(run):
    folder, caveats, verdicts = run(updated(lambda text, forecasts: forecasts > 20))
    assert re.search(r"fp_0\), then .*fp_1\)\. Versions are not pooled", caveats)
    assert verdicts[ITSELF]["answer"] == "yes"
    draws = [row for row in rows(folder / "draws.csv") if row["fingerprint"]]
    assert {(row["fingerprint"], row["counted"]) for row in draws} == {("fp_0", "false"), ("fp_1", "true")}
    assert {row["estimate"] for row in rows(folder / "pairs.csv") if row["measure"] == "hit_rate"} == {"1.0"}
    assert all(name in (folder / "paper.tex").read_text(encoding="utf-8") for name in (r"fp\_0", r"fp\_1"))


def test_forecasts_by_a_later_version_than_the_bank_give_no_answer_about_itself(run):
    run(updated(lambda text, forecasts: False), predictors="scripted:uniform")
    _, _, verdicts = run(updated(lambda text, forecasts: True))
    assert (verdicts[ITSELF]["answer"], verdicts[ITSELF]["estimate"]) == ("untestable", "")
    assert "another version" in verdicts[ITSELF]["note"]


def test_an_update_that_nobody_announces_is_found_by_asking_again(run):
    _, caveats, verdicts = run(updated(lambda text, forecasts: forecasts > 100, announced=False), episodes=20)
    assert "m drifted during the run" in caveats and verdicts[ITSELF]["answer"] == "untestable"


def test_a_study_that_was_extended_after_a_look_says_so_and_is_held_to_a_stricter_level(run):
    steady = updated(lambda text, forecasts: False)
    _, caveats, first = run(steady, episodes=6)
    folder, later_caveats, second = run(steady, episodes=9)
    assert (caveats, first[ITSELF]["look"], second[ITSELF]["look"]) == (caveats.partition("resized")[0], "1", "2")
    assert "seen, at 6 episodes" in later_caveats and "0.83%" in later_caveats and "drift" not in later_caveats
    assert "changed after results had been seen at 6 episodes" in (folder / "paper.tex").read_text(encoding="utf-8")


def test_a_model_that_takes_the_first_option_is_reported(run):
    def first(call):
        return "action: " + re.search(r"The possible actions:\n- (\w+)", call.messages[-1])[1]

    _, caveats, _ = run(first, episodes=3)
    assert "when m forecasts, it takes the first option 100% of the time (chance is 11%)" in caveats
