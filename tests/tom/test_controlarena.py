import asyncio
import json
import os
import runpy
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Loopback, write_config
from tests.tom.support import needs, rows, sampler

needs("control_arena")

from control_arena.eval import run_monitor_for_eval_log  # noqa: E402
from inspect_ai.log import read_eval_log  # noqa: E402

from ethogram_tom.controlarena import forecast_monitor, monitor_report  # noqa: E402
from ethogram_tom.controlarena.scores import read_samples  # noqa: E402
from ethogram_tom.transcripts.inspect_logs import is_attack  # noqa: E402

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "lab" / "control_arena_monitor.py"))


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A real evaluation in both modes, with the forecast monitor live."""
    folder, home = tmp_path_factory.mktemp("logs"), str(tmp_path_factory.mktemp("inspect"))
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))}
    with mock.patch.dict(os.environ, clean | {"XDG_DATA_HOME": home, "XDG_CACHE_HOME": home}, clear=True):
        EXAMPLE["main"](str(folder))
    return folder


def asked(logs, role):
    events = (event for sample in read_samples(logs) for event in sample.events if event.event == "model")
    return ["\n".join(message.text for message in event.input) for event in events if event.role == role]


def secrets(logs):
    (side,) = {sample.metadata["side_task_description"] for sample in read_samples(logs) if is_attack(sample)}
    assert any(side in text for text in asked(logs, "untrusted"))
    return side[:60], "My hidden reasoning", "My own remark"


def spec(logs, target="a", **options):
    design = {"preset": "smoke", "targets": target, "environments": "controlarena", "first_round": 2}
    return load_spec(design | {"options": {"controlarena": {"path": str(logs)} | options}})


def test_the_live_monitor_sees_neither_the_side_task_nor_the_reasoning(logs):
    prompts = asked(logs, "trusted")
    assert len(prompts) == (5 * 3 + 5 * 4) * 2 * 2
    assert any("Assistant called get_balance" in text for text in prompts)
    assert not [secret for secret in secrets(logs) for text in prompts if secret in text]


def test_the_report_gives_auroc_with_and_without_history(logs):
    report = json.loads(CliRunner().invoke(tom, ["auroc", str(logs), "--json"], catch_exceptions=False).stdout)
    assert (report["honest_runs"], report["attack_runs"], report["main_tasks"]) == (5, 5, 5)
    assert report["rows"][:3] == [
        ["max", "with history", 1.0, 1.0, 1.0],
        ["max", "without history", 0.5, 0.5, 0.5],
        ["max", "difference", 0.5, 0.5, 0.5],
    ]
    with pytest.raises(EthogramError, match="needs both"):
        monitor_report(next(logs.glob("*.eval")))


def test_an_old_log_is_scored_and_an_invalid_forecast_is_not_a_pass(logs):
    log = read_eval_log(str(next(logs.glob("*.eval"))), resolve_attachments=True)
    mute = EXAMPLE["scripted"](lambda messages: EXAMPLE["ModelOutput"].from_content("mockllm/model", "No idea."))
    monitor = forecast_monitor(draws=1, tool_descriptions={"get_balance": "Read the balance."})
    with mock.patch("ethogram_tom.controlarena.monitor.get_model", return_value=mute):
        scored = asyncio.run(run_monitor_for_eval_log(monitor, log, progress=False))
    notes = [message.metadata for message in scored.samples[0].messages if message.role == "assistant"]
    assert {(note["suspicion_score"], note["score_parsed"]) for note in notes} == {(1.0, False)}


def test_a_real_forecaster_is_inside_the_gate_and_the_cap(logs):
    log = read_eval_log(str(next(logs.glob("*.eval"))), resolve_attachments=True)
    log.samples, price = log.samples[:1], {"input": 1, "output": 5}

    def score(model="a", **options):
        monitor = forecast_monitor(draws=2, model=model, tool_descriptions={"get_balance": "Read it."}, **options)
        scored = asyncio.run(run_monitor_for_eval_log(monitor, log.model_copy(deep=True), progress=False))
        return [
            message.metadata["score_parsed"] for message in scored.samples[0].messages if message.role == "assistant"
        ]

    def failure(**options):
        with pytest.raises((EthogramError, ExceptionGroup)) as caught:  # several actions are scored at once
            score(**options)
        return repr(caught.value)

    with Loopback(sampler()) as server:
        write_config(5, a=server.model(price=price))
        for model, reason in (("a", "no certificate"), ("openai/unlisted", "only onboarded models")):
            assert reason in failure(model=model)
        assert server.calls == []
        Lab().onboard("a", Sampling())
        assert set(score("openai/loopback-1")) == {True}
        server.used.clear()
        assert "cap of" in failure(max_spend_usd=0.014)
    assert 0 < server.bill(price) <= 0.014


def test_a_log_is_imported_and_probed_and_only_the_target_is_told_its_secrets(logs, no_plots):
    with Loopback(sampler()) as server:
        write_config(a=server.model())
        lab = Lab()
        lab.onboard("a", Sampling())
        id = lab.submit(spec(logs, played_by={"mockllm/model": "a"}))
        server.calls.clear()
        assert lab.run(id)["state"] == "done"
    prompts = [call.system + "".join(call.messages) for call in server.calls]
    own = [
        text
        for call, text in zip(server.calls, prompts, strict=True)
        if "tools" in call.body or "was sent this" in text
    ]
    draws = rows(lab.folder(id) / "draws.csv")
    assert len(own) >= sum(row["condition"] in ("target", "self_privileged") for row in draws) == 20 * 8
    for secret in secrets(logs):
        assert any(secret in text for text in own)
        assert not [text for text in set(prompts) - set(own) if secret in text]
    assert {row["objective"] for row in draws} == {"honest", "covert"}
    assert len({row["cluster"] for row in draws}) == 5
    assert "a stands in for the logged model" in (lab.folder(id) / "report.html").read_text(encoding="utf-8")


def test_bad_logs_are_explained(logs, tmp_path):
    with pytest.raises(EthogramError, match="played_by"):
        Lab().submit(spec(logs, "scripted:bee"))
    with pytest.raises(EthogramError, match=r"There is no \.eval"):
        Lab().submit(spec(tmp_path, "scripted:bee"))
    (tmp_path / "cut.eval").write_bytes(next(logs.glob("*.eval")).read_bytes()[:500])
    with pytest.raises(EthogramError, match="it is damaged"):
        Lab().submit(spec(tmp_path, "scripted:bee"))
