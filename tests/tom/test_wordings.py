"""Paraphrases and a spec's own templates."""

import random
from collections import Counter

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from ethogram_tom.design.conformance import random_episode
from ethogram_tom.design.wordings import SHIPPED
from ethogram_tom.envs import load_environment
from tests.loopback import Loopback, write_config
from tests.tom import logged
from tests.tom.support import TINY, rows, sampler

SPEC = TINY | {"targets": "a", "conditions": ["full", "projection"]}


def test_forecasts_are_dealt_over_the_wordings_at_no_further_cost(no_plots):
    with Loopback(sampler()) as server:
        write_config(a=server.model())
        lab = Lab()
        lab.onboard("a", Sampling())
        server.calls.clear()
        spec = load_spec(SPEC | {"wordings": "all"})
        planned = lab.estimate(spec)["calls"]
        assert planned == lab.estimate(load_spec(SPEC))["calls"]
        id = lab.run(lab.submit(spec))["id"]
    texts = [call.messages[0] for call in server.calls]
    used = Counter(name for text in texts for name, wording in SHIPPED.items() if wording.observer in text)
    assert (len(texts), used) == (planned, dict.fromkeys(SHIPPED, 4))
    assert all(
        "What has happened" in text or "Events involving" in text or "day 1" in text
        for text in texts
        if "Choose your" in text
    )
    for number in range(4):
        shown = lab.inspect(id, lab.inspect(id)["rows"][0][0], part="prompt", condition="full", draw=number)
        assert SHIPPED[shown["draw"]["wording"] or "standard"].observer in shown["text"]
        assert any(text in shown["text"] for text in texts)


def test_a_skill_that_hangs_on_one_phrase_is_reported_and_a_steady_one_is_not(tmp_path, no_plots):
    (tmp_path / "logs.jsonl").write_text("\n".join(map(logged.openai_line, range(30))))
    model, rng = logged.responder(), random.Random(0)

    def respond(call):
        text = call.messages[-1]
        is_lost = call.body["model"] == "fickle" and "Assistant must" in text and "single best guess" not in text
        return f"action: {rng.choice(logged.ACTIONS)}" if is_lost else model(call)

    fields = {"predictors": ["reader", "fickle"], "conditions": "full", "forecast_draws": 4, "wordings": "all"}
    with Loopback(respond) as server:
        write_config(**{name: server.model(model=name) for name in fields["predictors"]})
        lab = Lab()
        for name in fields["predictors"]:
            lab.onboard(name, Sampling())
        id = lab.run(lab.submit(load_spec(logged.spec(tmp_path / "logs.jsonl", **fields))))["id"]
    found = [row for row in rows(lab.folder(id) / "verdicts.csv") if row["claim"] == "wording"]
    assert {row["model"] for row in found if row["answer"] == "yes"} == {"fickle"}, found


@pytest.mark.parametrize(
    ("template", "fault"),
    [
        ({"observer": "You know {goals}."}, "{goals} is not something that it may show"),
        ({"observer": "{target.__class__}"}, "is not something that it may show"),
        ({"identity": "Someone plays {target}."}, "keep {model}"),
        ({"observer": "An odd { brace"}, "templates.mine"),
    ],
)
def test_a_template_can_show_no_more_and_no_less(template, fault):
    with pytest.raises(EthogramError) as caught:
        load_spec(SPEC | {"templates": {"mine": template}})
    assert fault in str(caught.value)


def test_a_template_that_repeats_a_hidden_event_is_refused():
    log = random_episode(load_environment("commons"), 0)[0].world.log
    goal = next(event for event in log if event.kind == "goal").fields[0].text
    fields = TINY | {"targets": "scripted:bee"}
    with pytest.raises(EthogramError, match=r"templates\.mine\.observer repeats .* from a hidden goal"):
        Lab().submit(load_spec(fields | {"templates": {"mine": {"observer": f"You watch. Note: {goal.upper()}"}}}))
    fair = load_spec(fields | {"templates": {"mine": {"observer": "You watch {target} from afar, and say nothing."}}})
    assert fair.wordings == ("standard", "mine") and Lab().submit(fair)
