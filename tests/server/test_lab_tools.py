import json
import os
import subprocess
import sys
from pathlib import Path

import mcp
import psutil
import pytest

from ethogram import jobs
from ethogram.cli.tom import tom
from ethogram.tools import lab
from ethogram.tools.server import ToolServer
from ethogram_tom import Lab, load_spec
from tests.loopback import Loopback, write_config
from tests.tom import logged
from tests.tom.support import TINY, sampler


def server():
    tools = ToolServer(lab.INSTRUCTIONS)
    lab.register(tools)
    return tools


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert len(result.content[0].text) < 10_000
    return result.structured_content


async def test_logs_go_from_a_plan_to_a_bundle_and_a_comparison_in_a_chat(tmp_path, monkeypatch):
    monkeypatch.setattr("ethogram_tom.report.export.plots", lambda results: [])
    monkeypatch.setattr(jobs, "start", lambda lab, id: lab.run(id))
    (tmp_path / "logs.jsonl").write_text("\n".join(map(logged.openai_line, range(6))))
    spec = logged.spec(tmp_path / "logs.jsonl", predictors=["scripted:uniform"], conditions=["full"])
    async with mcp.Client(server()) as client:
        monkeypatch.setattr(lab, "_LONGEST_WAIT", 0)
        assert (await call(client, "launch_experiment", spec=spec, dry_run=True))["state"] == "running"
        monkeypatch.setattr(lab, "_LONGEST_WAIT", 45)
        assert (await call(client, "launch_experiment", spec=spec, dry_run=True))["logs"]["used"] == 6
        registered = await call(client, "launch_experiment", spec=spec, register=True)
        assert (await call(client, "describe_lab"))["experiments"] == []
        first = await call(client, "launch_experiment", spec=spec)
        assert registered["hash"][:12] in Path(first["report"]).read_text(encoding="utf-8")
        bundle = (await call(client, "get_experiment", id=first["id"], export="bundle"))["path"]
        monkeypatch.setenv("ETHOGRAM_STORE", str(tmp_path / "another.sqlite"))
        (tmp_path / "logs.jsonl").unlink()
        second = await call(client, "launch_experiment", spec={"bank": bundle, "predictors": ["scripted:habit-reader"]})
        compared = await call(client, "get_experiment", id=first["id"], compare=second["id"])
        assert (second["state"], compared["shared_snapshots"]) == ("done", 18) and compared["rows"]


async def test_a_run_outlives_its_server_and_goes_from_onboarding_to_report():
    start = "from tests.server.test_lab_tools import server; server().run()"
    stdio = mcp.StdioServerParameters(
        command=sys.executable, args=["-c", start], env=dict(os.environ), cwd=Path(__file__).parents[2]
    )
    with Loopback(sampler()) as model:
        write_config(m=model.model(concurrency=4))
        spec = TINY | {"targets": ["m"]}
        async with mcp.Client(stdio) as client:
            assert "no certificate" in (await call(client, "launch_experiment", spec=spec, dry_run=True))["blockers"][0]
            assert (await call(client, "onboard_model", model="m"))["state"] == "admitted"
            model.latency = 0.5
            id = (await call(client, "launch_experiment", spec=spec))["id"]
        async with mcp.Client(server(), mode="legacy") as client:
            assert (await call(client, "get_experiment", id=id, wait_seconds=2))["state"] in ("starting", "running")
            assert (await call(client, "cancel_experiment", id=id))["state"] == "cancelled"
            model.latency = 0
            await call(client, "launch_experiment", resume=id)
            ended = await call(client, "get_experiment", id=id, wait_seconds=45)
            assert (ended["state"], len(ended["answers"])) == ("done", 6)
            assert [run["id"] for run in (await call(client, "describe_lab"))["experiments"]] == [id]
            snapshot = (await call(client, "inspect_snapshot", id=id))["rows"][0][0]
            cells = (await call(client, "inspect_snapshot", id=id, snapshot=snapshot))["rows"]
            assert {"target", "full", "self_privileged"} <= {row[1] for row in cells}
            events = await call(client, "inspect_snapshot", id=id, snapshot=snapshot, part="events")
            assert {"everyone", "analyst"} <= {row[2] for row in events["rows"]}
            resource = await client.read_resource(f"tom://experiments/{id}")
            assert json.loads(resource.contents[0].text)["answers"] == ended["answers"]
            page = await client.read_resource(f"tom://experiments/{id}/report")
            assert page.contents[0].text == Path(ended["report"]).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("launch_experiment", {}, "either `spec` or `resume`"),
        ("launch_experiment", {"spec": "targets = ["}, "not valid TOML"),
        ("launch_experiment", {"spec": {"targets": "m"}, "max_spend_usd": 3}, "above the ceiling of $2"),
        ("onboard_model", {"model": "m", "max_spend_usd": 3}, "above the ceiling of $2"),
        ("onboard_model", {"model": "m", "sampling": {"base_url": "x"}}, "unknown field"),
        ("get_experiment", {"id": "../x' OR 1"}, "No experiment has the id"),
    ],
)
async def test_refusals_name_the_cause(tool, arguments, message):
    with Loopback() as model:
        write_config(2, m=model.model(price={"input": 1, "output": 1}))
        async with mcp.Client(server()) as client:
            result = await client.call_tool(tool, arguments)
    assert (result.is_error, model.calls) == (True, [])
    assert message in result.content[0].text


async def test_the_tools_cost_little_context():
    tools = await server().list_tools()
    assert len(tools) == 6
    assert sum(len(tool.name + tool.description + json.dumps(tool.input_schema)) for tool in tools) < 7000
    assert len(lab.INSTRUCTIONS) < 600


def test_registering_imports_nothing_heavy():
    code = (
        "import sys, ethogram.cli.tom; from ethogram.tools import lab, server; lab.register(server.ToolServer(''));"
        "print({'numpy', 'scipy', 'anthropic', 'matplotlib', 'jinja2', 'ethogram_tom'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_command_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "lab.md").read_text(encoding="utf-8")
    assert [name for name in tom.commands if f"tom {name}" not in manual] == []


def test_a_detached_run_is_a_fresh_process_with_no_parent_here(tmp_path, monkeypatch):
    """As on Windows, there is no `os.fork`. On macOS there is, and it is unsafe."""
    (tmp_path / "sitecustomize.py").write_text("import os\nvars(os).pop('fork', None)\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    store = Lab()
    id = store.submit(load_spec(TINY | {"targets": ["scripted:bee"], "conditions": ["full"]}))
    before = set(psutil.Process().children(recursive=True))
    jobs.start(store, id)
    assert sys.platform == "win32" or set(psutil.Process().children(recursive=True)) <= before
    assert store.wait(id, 120)["state"] == "done"
