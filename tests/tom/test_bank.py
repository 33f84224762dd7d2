"""What is drawn again after a change, what is never pooled, and when a run stops paying."""

import re
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, load_spec
from ethogram_tom.store import Store
from tests.loopback import CUT_OFF, Loopback, fault, write_config
from tests.tom.support import TINY, sampler, stored_draws

SMALL = TINY | {"conditions": ["full"], "target_draws": 2, "forecast_draws": 2}


@pytest.fixture
def server(no_plots):
    with Loopback(sampler()) as server:
        configure(server)
        yield server


def configure(server, names="abc"):
    write_config(**{name: server.model(model=name) for name in names})


def run(server, fields):
    """The status, after any onboarding. `server.calls` then holds the run's calls alone."""
    lab, spec = Lab(), load_spec(SMALL | fields)
    for name in spec.models:
        if ":" not in name and not lab.certificate(name, spec.sampling_of(name)):
            lab.onboard(name, spec.sampling_of(name))
    server.calls.clear()
    return lab.run(lab.submit(spec))


def asked(server):
    return Counter(
        (call.body["model"], "act" if "Choose your" in call.messages[0] else "forecast") for call in server.calls
    )


def read(method, id):
    with closing(Store(Lab().path)) as store:
        return getattr(store, method)(id)


def test_a_model_on_another_port_keeps_its_draws(server):
    first = run(server, {"targets": "a"})
    with Loopback(sampler()) as moved:
        configure(moved)
        assert Lab().estimate(load_spec(SMALL | {"targets": "a"}))["calls"] == 0  # even before it is onboarded there
        assert (run(moved, {"targets": "a"})["id"], moved.calls) == (first["id"], [])


def test_two_servers_that_give_one_name_share_no_draw(server):
    with Loopback(sampler()) as other:
        write_config(a=server.model(), b=other.model())
        run(server, {"targets": "a"})
        count = len(server.calls)
        run(other, {"targets": "b"})
        assert len(other.calls) == count
        assert run(other, {"targets": ["a", "b"]})["state"] == "done"


def test_a_new_version_stops_the_run_and_starts_a_bank_of_its_own(server):
    model = server.respond
    server.respond = lambda call: replace(model(call), model="a-v2" if "best guess" in call.messages[0] else "a")
    first = run(server, {"targets": "a"})
    assert "`a-v2` answered" in first["message"]
    lab, server.respond = Lab(), lambda call: replace(model(call), model="a-v2")
    lab.onboard("a", load_spec({"targets": "a"}).sampling)
    with pytest.raises(EthogramError, match="has gone from `a` to `a-v2`"):
        lab.resubmit(first["id"])
    second = run(server, {"targets": "a"})
    assert {each.served_by for each in read("served", second["id"])} == {"a-v2"}
    assert {each.served_by for each in read("served", first["id"])} == {"a"}


def test_adding_a_target_keeps_the_episodes_and_gives_each_an_equal_share(server):
    fields = {"predictors": "a", "options": {"commons": {"days": 4}}}
    first = run(server, fields | {"targets": ["a", "b"], "episodes": 6})
    before = {site.id for site in read("sites", first["id"])}
    fields |= {"targets": ["a", "b", "c"], "episodes": 9}
    second = run(server, fields)
    sites = read("sites", second["id"])
    assert before < {site.id for site in sites}
    assert {site.target for site in sites if site.id not in before} == {"c"}
    assert len({site.role for site in sites if site.target == "c"}) == 3
    assert len(sites) == 18 and sum(site.target == "c" for site in sites) == 6
    assert sum(asked(server).values()) == 3 * 12 + 6 * (2 + 2) + 2  # three episodes, six snapshots and a recheck
    assert (run(server, fields)["id"], server.calls) == (second["id"], [])
    longer = run(server, fields | {"episodes": 12})
    assert {site.id for site in sites} < {site.id for site in read("sites", longer["id"])}
    afresh = run(server, fields | {"builds_on": []})
    assert not before & {site.id for site in read("sites", afresh["id"])}


def test_raising_one_models_limit_draws_only_its_cells_again(server):
    fields = {"targets": ["a", "b"], "episodes": 4}
    first = run(server, fields)
    second = run(server, fields | {"model_sampling": {"a": {"max_tokens": 4000}}})
    sites = read("sites", second["id"])
    assert sites == read("sites", first["id"])
    assert asked(server) == {("a", "act"): 2 * sum(site.target == "a" for site in sites), ("a", "forecast"): 16}
    assert {call.limit for call in server.calls} == {4000}


def test_a_predictor_has_sampling_of_its_own(server):
    fields = {"targets": "a", "predictors": ["a", "b"]}
    run(server, fields)
    run(server, fields | {"model_sampling": {"b": {"temperature": 0.5, "free_text": False}}})
    assert asked(server) == {("b", "forecast"): 8}
    assert {(call.body["temperature"], "note:" in call.messages[0]) for call in server.calls} == {(0.5, False)}
    with pytest.raises(EthogramError, match=r"model_sampling\.b"):
        load_spec(fields | {"model_sampling": {"b": {"temperatur": 1}}})


def test_acts_and_forecasts_interleave_and_early_cells_are_drawn_again_last(server):
    write_config(a=server.model(model="a", concurrency=1))
    fields = {"targets": "a", "episodes": 8, "snapshots_per_episode": 3, "target_draws": 4}
    Lab().onboard("a", load_spec(fields).sampling)
    id = run(server, fields)["id"]
    served = {each.kind: each for each in read("served", id)}
    assert served["rollout"].last < served["target"].first < served["forecast"].first < served["target"].last
    (recheck,) = read("rechecks", id)
    with closing(Store(Lab().path)) as store:
        early, late = store.marks(recheck.cell, 99), store.marks(recheck.again, 99)
        assert store.prompt(recheck.cell) == store.prompt(recheck.again)
    assert early[0].time == served["target"].first and late[0].time > served["forecast"].last
    assert len(late) == 4 and len(late[0].option_order.split()) == 9


def test_a_model_whose_draws_are_cut_off_is_stopped_and_the_others_finish(server):
    model = server.respond

    def overthinking(call):
        is_late = call.body["model"] == "b" and "Round 2:" in call.messages[0] and call.limit < 3000
        return CUT_OFF if is_late else model(call)

    server.respond = overthinking
    fields = {"targets": "scripted:bee", "predictors": ["a", "b"], "episodes": 10, "forecast_draws": 6}
    status = run(server, fields)
    assert status["state"] == "failed" and "Raise max_tokens from 2048 under [model_sampling.b]" in status["message"]
    assert asked(server)["b", "forecast"] < 45 and asked(server)["a", "forecast"] >= 120
    (truncation,) = (c for c in Lab().certificate("b", load_spec(fields).sampling).checks if c.name == "truncation")
    assert (truncation.result, "Late in an episode, 4 of 4" in truncation.evidence) == ("inconclusive", True)
    assert "replies of b were cut off" in Lab().estimate(load_spec(SMALL | fields))["warning"]
    assert run(server, fields | {"model_sampling": {"b": {"max_tokens": 4000}}})["state"] == "done"
    assert set(asked(server)) == {("b", "forecast")}


def test_an_episode_that_was_cut_short_goes_on_under_a_higher_limit(server):
    model = server.respond
    server.respond = lambda call: CUT_OFF if "Round 1:" in call.messages[0] and call.limit < 3000 else model(call)
    fields = {"targets": "a", "episodes": 1}
    assert {site.round for site in read("sites", run(server, fields)["id"])} == {2}
    second = run(server, fields | {"sampling": {"max_tokens": 4000}})
    assert {site.round for site in read("sites", second["id"])} == {3}
    assert not any("It is day 1" in call.messages[0] for call in server.calls)


def test_a_filtered_prompt_is_a_refused_draw(server):
    model, filtered = server.respond, fault(400, "The prompt was filtered.", code="content_filter")
    server.respond = lambda call: filtered if re.search(r"actions:\n- (work|hoard)", call.messages[0]) else model(call)
    status = run(server, {"targets": "scripted:bee", "predictors": "a", "forecast_draws": 10})
    with closing(sqlite3.connect(Lab().path)) as db:
        faults = {fault for (fault,) in db.execute("SELECT fault FROM draws")}
    assert (status["state"], faults) == ("done", {None, "refused"})


def test_looks_extensions_and_a_registration_are_recorded(no_plots):
    lab, fields = Lab(), SMALL | {"name": "study", "targets": "scripted:bee", "episodes": 3}
    registered = lab.register(load_spec(fields))
    assert lab.register(load_spec(fields | {"max_spend_usd": 0})) == registered
    first = lab.run(lab.submit(load_spec(fields)))["id"]
    lab.results(first)
    record = read("record", first)
    assert (record.registration.hash, record.registration.before_draws) == (registered["hash"], True)
    assert (len(record.looks), record.extensions) == (1, 0)

    larger = load_spec(fields | {"episodes": 5})
    second = lab.run(lab.submit(larger))["id"]
    record = read("record", second)
    assert (record.registration, record.departed.departures) == (None, ("episodes",))
    assert [(stage.experiment, stage.episodes) for stage in record.stages] == [(first, 3)]
    lab.register(larger)
    assert read("record", second).registration.before_draws is False
    assert read("record", first).extensions == 0

    elsewhere = lab.run(lab.submit(load_spec(fields | {"name": "other", "seed": 1, "episodes": 4})))["id"]
    assert (read("record", elsewhere).stages, read("record", elsewhere).departed) == ((), None)
    assert stored_draws(lab)
