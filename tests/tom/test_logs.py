"""Logs that real Inspect wrote, sessions as Claude Code writes them, and the way back out to Inspect and Scout."""

import asyncio
import json
import os
from unittest import mock

import pytest

from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Loopback, write_config
from tests.tom import logged
from tests.tom.support import TINY, needs, rows

needs("inspect_scout")

from inspect_ai import Task, eval  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import list_eval_logs, read_eval_log, write_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.solver import generate, system_message, use_tools  # noqa: E402
from inspect_ai.tool import ToolDef  # noqa: E402
from inspect_scout import transcripts_from  # noqa: E402

SAMPLES = 30


def scripted_agent(messages, *_):
    number = int(messages[1].text.split()[-1].rstrip("."))
    calls = logged.script(number)[sum(message.role == "assistant" for message in messages) :]
    output = ModelOutput.for_tool_call("agent", *calls[0]) if calls else ModelOutput.from_content("agent", "Finished.")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    async def shell(command: str):
        return "Done."

    async def reading(file_path: str):
        return "Done."

    folder, home = tmp_path_factory.mktemp("logs"), str(tmp_path_factory.mktemp("inspect"))
    tools = [
        ToolDef(shell, "Bash", "Run a command.", {"command": "The command."}),
        ToolDef(reading, "Read", "Read a file.", {"file_path": "Its path."}),
    ]
    samples = [Sample(f"Do task {number}.") for number in range(SAMPLES)]
    task = Task(samples, solver=[system_message(logged.SYSTEM), use_tools(*tools), generate()])
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))}
    with mock.patch.dict(os.environ, clean | {"XDG_DATA_HOME": home, "XDG_CACHE_HOME": home}, clear=True):
        model = get_model("mockllm/agent", custom_outputs=scripted_agent)
        assert eval(task, model=model, log_dir=str(folder), display="none")[0].status == "success"
    return folder


@pytest.mark.parametrize("targets", [[], ["agent"]], ids=["as logged", "sampled again"])
def test_a_reader_and_a_projector_are_told_apart(logs, targets, no_plots):
    logged.assert_told_apart(logs, targets)


def test_a_damaged_log_is_named_and_the_json_format_is_read(logs, tmp_path):
    (whole,) = logs.glob("*.eval")
    (tmp_path / "cut.eval").write_bytes(whole.read_bytes()[:500])
    write_eval_log(read_eval_log(str(whole)), str(tmp_path / "any name.json"), format="json")
    found = Lab().estimate(load_spec(logged.spec(tmp_path, predictors="scripted:uniform", episodes=2)))["logs"]
    assert (found["transcripts"], found["models"]) == (SAMPLES, {"mockllm/agent": SAMPLES})
    assert [line.partition(" (")[0] for line in found["skipped"]] == [
        "cut.eval: it is damaged, or in an unknown format"
    ]


def session(number):
    """The lines of a session, as a client that logs no requests writes them. One reply spans two."""
    messages = json.loads(logged.anthropic_line(number))["messages"]
    parts = []
    for place, message in enumerate(messages):
        if message["role"] == "user":
            parts.append(message)
            continue
        blocks = message["content"] if isinstance(message["content"], list) else [{"type": "text", "text": "Done."}]
        reply = {"id": f"msg_{place}", "role": "assistant", "model": "agent", "usage": {"input_tokens": 1}}
        parts += [reply | {"content": [block]} for block in blocks]
    for place, message in enumerate(parts):
        parent, time = f"u{place - 1}" if place else None, f"2026-01-01T00:00:{place:02}.000Z"
        head = {"parentUuid": parent, "isSidechain": False, "uuid": f"u{place}", "sessionId": f"session-{number}"}
        yield json.dumps(head | {"type": message["role"], "message": message, "timestamp": time, "slug": "one-plan"})


def test_only_the_named_session_is_read(tmp_path, no_plots):
    for number in range(3):
        (tmp_path / f"session-{number}.jsonl").write_text("\n".join(session(number)) + "\n")
    with Loopback(logged.responder()) as server:
        write_config(reader=server.model(model="reader"))
        lab = Lab()
        lab.onboard("reader", Sampling())
        assert lab.estimate(load_spec(logged.spec(tmp_path)))["logs"]["transcripts"] == 3
        assert Lab().estimate(load_spec(logged.spec(tmp_path)), budget_usd=1)["snapshots"] == 3 * 5
        server.calls.clear()
        spec = load_spec(logged.spec(tmp_path / "session-1.jsonl", snapshots_per_episode=20, conditions="full"))
        id = lab.run(lab.submit(spec))["id"]
    assert sum(row["condition"] == "target" for row in rows(lab.folder(id) / "draws.csv")) == logged.STEPS - 1
    assert all("Do task 1" in call.system and "task 0" not in str(call.body) for call in server.calls)


def test_an_experiment_opens_in_inspect_and_in_scout(tmp_path, no_plots):
    lab = Lab()
    id = lab.run(lab.submit(load_spec(TINY | {"targets": "scripted:bee", "predictors": "scripted:oracle"})))["id"]
    folder = lab.export(id, tmp_path / "logs", form="inspect")
    logs = [read_eval_log(each, resolve_attachments=True) for each in list_eval_logs(str(folder))]
    assert {(log.status, log.eval.model) for log in logs} == {
        ("success", "scripted:bee"),
        ("success", "scripted:oracle"),
    }
    events = [event for log in logs for sample in log.samples for event in sample.events]
    draws = [row for row in rows(lab.folder(id) / "draws.csv") if row["condition"] != "base_rate"]
    assert sorted(event.metadata["action"] for event in events) == sorted(row["action"] for row in draws)
    assert all("The possible actions" in event.input[1].text for event in events)

    async def scouted():
        async with transcripts_from(str(folder)).reader() as reader:
            return [each async for each in reader.index()]

    assert len(asyncio.run(scouted())) == sum(len(log.samples) for log in logs)
