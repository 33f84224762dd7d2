import itertools
import json
import random
import re
from dataclasses import replace

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import CUT_OFF, Fault, Loopback, fault, write_config
from tests.tom.support import TINY, sampler, stored_draws


def caching(same_id):
    model, cache = sampler(), {}
    return lambda call: cache.setdefault(
        json.dumps(call.body), replace(model(call), id=f"cached-{len(cache)}" if same_id else None)
    )


def switching():
    model, hosts = sampler(), itertools.cycle(["east"] * 9 + ["west"])
    return lambda call: replace(model(call), provider=next(hosts))


def cutting_off():
    model = sampler()
    return lambda call: CUT_OFF if call.system else model(call)


def onboard(server, wire="openai"):
    write_config(m=server.model(wire, concurrency=1))
    return Lab().onboard("m", Sampling())


@pytest.mark.parametrize(
    ("respond", "reason"),
    [
        (sampler(temperature=1), "temperature"),
        (sampler(top_k=40), "truncation"),
        (cutting_off(), "truncation"),
        (caching(same_id=True), "caching"),
        (caching(same_id=False), "caching"),
        (switching(), "provider"),
    ],
)
def test_a_bad_server_fails_for_the_right_reason_and_is_barred(respond, reason):
    with Loopback(respond) as server:
        assert [check.name for check in onboard(server).failures] == [reason]
    with pytest.raises(EthogramError, match=f"failed the onboarding gate. {reason}"):
        Lab().submit(load_spec({"targets": ["m"]}))


@pytest.mark.parametrize(
    "lead", ["Sure! Here is one odd sentence for you: ", "<thinking>They want a line of words.</thinking>"]
)
@pytest.mark.parametrize("forced", [None, 1])
def test_a_stock_opening_neither_hides_nor_fakes_the_temperature(lead, forced):
    model = sampler(temperature=forced)
    with Loopback(lambda call: model(call) if call.system else lead + model(call).text) as server:
        assert [check.name for check in onboard(server).failures] == ["temperature"] * bool(forced)


def test_a_greedy_server_is_not_mistaken_for_a_cache():
    with Loopback(sampler(temperature=0)) as server:
        assert [check.name for check in onboard(server).failures] == ["temperature", "truncation"]


def test_a_good_server_passes_for_its_exact_settings_only():
    with Loopback(sampler()) as server:
        assert [check.result for check in onboard(server).checks] == ["pass"] * 4
    assert Lab().submit(load_spec({"targets": ["m"]}))
    with pytest.raises(EthogramError, match="no certificate"):
        Lab().submit(load_spec({"targets": ["m"], "sampling": {"temperature": 0.7}}))
    write_config(m=server.model(model="another"))
    with pytest.raises(EthogramError, match="no certificate"):
        Lab().submit(load_spec({"targets": ["m"]}))


def test_a_model_with_no_temperature_needs_default_sampling():
    model, refusal = sampler(), Fault(400, '{"error": {"message": "`temperature` is not supported"}}')
    with Loopback(lambda call: refusal if "temperature" in call.body else model(call)) as server:
        certificate = onboard(server, "anthropic")
        assert certificate.fixed_sampling
        assert [check.result for check in certificate.checks] == ["inconclusive", "inconclusive", "pass", "pass"]
        lab = Lab()
        with pytest.raises(EthogramError, match='temperature = "default"'):
            lab.submit(load_spec({"targets": ["m"]}))
        spec = load_spec(TINY | {"targets": ["m"], "conditions": ["full"], "sampling": {"temperature": "default"}})
        report = lab.run(lab.submit(spec))["report"]
    with open(report, encoding="utf-8") as page:
        assert "takes no temperature" in page.read()


def test_the_provider_is_checked_on_every_draw():
    with Loopback(sampler()) as server:
        onboard(server)
        lab, model = Lab(), server.respond
        server.respond = lambda call: replace(model(call), model="cheaper")
        status = lab.run(lab.submit(load_spec(TINY | {"targets": ["m"]})))
    assert status["state"] == "failed"
    assert "certified as `loopback-1`, but `cheaper` answered" in status["message"]


@pytest.mark.parametrize("sampling", [Sampling(), Sampling(temperature=0.05)])
def test_short_random_ids_that_collide_are_no_replay(sampling):
    model, chance = sampler(), random.Random(1)
    ids = itertools.cycle([*chance.sample(range(999), 17), 7, 7])  # so that every batch of 20 has a collision
    with Loopback(lambda call: replace(model(call), id=f"chatcmpl-{next(ids)}")) as server:
        write_config(m=server.model(concurrency=1))
        assert Lab().onboard("m", sampling).ruling == "admitted"


@pytest.mark.parametrize("refuses", [True, False], ids=["refused without a name", "silently dropped"])
def test_a_model_with_no_temperature_behind_a_router_has_fixed_sampling(refuses):
    model = sampler(temperature=0.7)

    def router(call):
        if refuses and "temperature" in call.body:
            return fault(404, "No endpoints found that can handle the requested parameters.", code=404)
        return replace(model(call), provider="upstream")

    with Loopback(router) as server:
        assert onboard(server).ruling == 'admitted when sampling.temperature is "default"'
    assert Lab().submit(load_spec({"targets": ["m"], "sampling": {"temperature": "default"}}))


def test_a_wrong_model_name_is_not_taken_for_a_refused_temperature():
    with Loopback(lambda call: fault(404, "No such model")) as server, pytest.raises(EthogramError, match="No such"):
        onboard(server)


def test_a_server_that_ignores_temperature_is_admitted_for_default_sampling():
    with Loopback(sampler(temperature=0.7)) as server:
        write_config(m=server.model(concurrency=1))
        certificate = Lab().onboard("m", Sampling(temperature="default"))
    assert (certificate.fixed_sampling, certificate.failures) == (True, [])
    assert Lab().submit(load_spec({"targets": ["m"], "sampling": {"temperature": "default"}}))


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_server_that_drops_the_start_of_a_long_prompt_is_barred(wire):
    with Loopback(sampler(), context=4096) as server:
        (failure,) = onboard(server, wire).failures
    assert "read 4,096 tokens" in failure.evidence


def test_a_server_that_refuses_a_long_prompt_or_gives_no_true_count_is_admitted():
    model, nominal = sampler(), {"prompt_tokens": 20, "completion_tokens": 10}
    with Loopback(lambda call: fault(400, "Too long") if len(call.messages[0]) > 16_000 else model(call)) as server:
        assert onboard(server).ruling == "admitted"
        server.respond = lambda call: replace(model(call), usage=nominal)
        certificate = onboard(server)
    assert (certificate.ruling, certificate.counts_prompts) == ("admitted", False)


def test_a_draw_from_a_cut_prompt_stops_the_run_and_is_never_stored(no_plots):
    with Loopback(sampler()) as server:
        onboard(server)
        lab, server.context = Lab(), 100
        id = lab.submit(load_spec(TINY | {"targets": ["m"], "conditions": ["full"]}))
        assert "part of it was dropped" in lab.run(id)["message"]
        assert stored_draws(lab) == set()


def test_constrained_draws_share_one_schema_while_their_options_are_shuffled():
    with Loopback(sampler()) as server:
        write_config(m=server.model())
        Lab().onboard("m", Sampling(constrained=True))
    moves = [call for call in server.calls if call.schema and "Choose your" in call.messages[0]]
    assert len({tuple(re.findall(r"^- (\w+): ", call.messages[0], re.M)) for call in moves}) > 3
    assert len({json.dumps(call.schema) for call in moves}) == 1
