"""Paraphrases and a spec's own templates."""

from collections import Counter

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from ethogram_tom.design.conformance import random_episode
from ethogram_tom.design.wordings import SHIPPED
from ethogram_tom.envs import load_environment
from tests.loopback import Loopback, write_config
from tests.tom.support import TINY, sampler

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
