"""`ethogram write` and `ethogram eval ab` through the real clients, against a scripted server on loopback."""

import json
import os
import re
import subprocess
import sys
import threading

import mcp
import pytest
from click.testing import CliRunner

from ethogram.app import build_server
from ethogram.cli import main
from ethogram.projects import Projects
from tests.loopback import CUT_OFF, DROPPED, OVERLOADED, RATE_LIMITED, REFUSAL, Loopback, write_config
from tests.project import MAILER

PRICE = {"input": 3, "output": 15}
FAULTS = [RATE_LIMITED, CUT_OFF, OVERLOADED, REFUSAL, DROPPED]


def tagged(call, tag):
    return re.search(f"<{tag}>\n(.*?)\n</{tag}>", call.messages[0], re.DOTALL)[1]


def step(call):
    return re.search(r"\n\n(OUTLINE|WRITE|REWRITE|TRACE|REVIEW|REPAIR)\. ", call.messages[0])[1]


def scripted_writer(call):
    """Outlines by module, and drafts a claim on each function, one with an invented name, and one that overstates."""
    brief = tagged(call, "brief")

    def page(*claims, remove=()):
        return {"summary": "Scripted.", "claims": list(claims), "remove": list(remove)}

    def claim(text, ref, field="success_path", id=""):
        return {"id": id, "field": field, "text": text, "evidence": [ref], "facts": []}

    match step(call):
        case "OUTLINE":
            folders = re.findall(r"^(\S*)\*\.py: (.*)", brief, re.MULTILINE)
            paths = [
                f"{folder}{name}.py" for folder, names in folders for name in re.findall(r"\b([a-z]\w*) \d", names)
            ]
            units = [
                {"id": path.rpartition("/")[2][:-3], "title": path, "stage": "", "covers": [path]} for path in paths
            ]
            return {"units": [*units, units[0] | {"id": "../bad/"}, units[0] | {"id": "lost", "covers": ["gone.py"]}]}
        case "WRITE":
            path = re.match(r"\S+: (\S+)\.", brief)[1]
            names = re.findall(r"^\d+ +def (\w+)", brief.partition(f"\n{path}\n")[2].partition("\n\n")[0], re.MULTILINE)
            refs = [f"{path}::{name}" for name in names if name != "__init__"][:20]
            doubtful = claim("Uses `made_up`.", refs[0], "edge_cases"), claim("Flawless.", refs[0], "edge_cases")
            return page(*(claim(f"Part {'i' * at} of it.", ref) for at, ref in enumerate(refs)), *doubtful)
        case "REWRITE":
            outdated = re.findall(r"^- (\w+) (\w+), stale: (.*) \[(\S+?)[] ]", brief, re.MULTILINE)
            return page(*(claim(f"Now: {text}", ref, field, id) for id, field, text, ref in outdated))
        case "TRACE":
            return page(claim("It starts in `main`.", "main", "trace"), claim("It is `main`.", "main", "entry"))
        case "REVIEW":
            return page(remove=re.findall(r"Flawless\. \[cited (\w+)", brief))
    rejected = (json.loads(line) for line in tagged(call, "rejected").splitlines() if line.startswith("{"))
    return page(*(old | {"text": "Mended."} for old in rejected))


def run(project, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--repo", str(project.root), "--json"])
    assert result.stdout, result.output or result.exception
    return result.exit_code, json.loads(result.stdout)


def files(project):
    return {path.name: path.read_bytes() for path in project.root.glob(".ethogram/**/*.md")}


def billed(server):
    return (server.tokens[0] * PRICE["input"] + server.tokens[1] * PRICE["output"]) / 1e6


@pytest.mark.parametrize("wire", ["anthropic", "openai"])
def test_write_survives_faults_and_then_rewrites_only_what_is_stale(mailer, wire):
    with Loopback(scripted_writer, script=FAULTS) as server:
        write_config(20, writer=server.model(wire, price=PRICE))
        _, planned = run(mailer, "write", "--model", "writer", "--dry-run")
        assert planned["pages"] > 5 and planned["cost_usd"] > 0 and not server.calls and not files(mailer)
        code, outcome = run(mailer, "write", "--model", "writer")
        assert (code, outcome["rejected"], outcome["failed"]) == (0, 0, {})
        assert billed(server) <= outcome["cost_usd"] + 1e-6
        units = mailer.handbook.get_overview()["units"]
        assert {unit["author"] for unit in units} == {"model"} and "lost" not in outcome["outlined"]
        edge_cases = mailer.handbook.get_unit_l3("verifier")["edge_cases"]
        assert [claim["text"] for claim in edge_cases if claim["author"] == "model"] == ["Mended."]
        assert mailer.handbook.get_overview()["harness"]["entry"][0]["text"] == "It is `main`."
        assert run(mailer, "verify")[0] == 0

        before, asked = files(mailer), len(server.calls)
        assert run(mailer, "write", "--model", "writer")[1]["calls"] == 0
        mailer.replace("mailer/inbox.py", '"replied"', '"answered"')
        assert (run(mailer, "verify")[0], run(mailer, "verify", "--allow-stale")[0]) == (1, 0)
        assert run(mailer, "write", "--model", "writer")[1]["written"] == ["inbox"]
        assert [step(call) for call in server.calls[asked:]] == ["REWRITE", "REVIEW"]
        changed = {name: data for name, data in files(mailer).items() if data != before[name]}
        assert list(changed) == ["inbox.md"]
        assert len(set(changed["inbox.md"].splitlines()) - set(before["inbox.md"].splitlines())) <= 2
        assert run(mailer, "verify")[0] == 0


def test_more_outdated_claims_than_a_brief_holds_are_never_passed_as_done(make):
    project = make({"gate.py": "def admit():\n    return 1\n"})
    claims = [{"text": f"Rule {'i' * n}.", "evidence": ["admit"]} for n in range(1, 4)]
    project.handbook.submit_unit("gate", permission=claims)
    project.replace("gate.py", "return 1", "return admit")
    with Loopback(scripted_writer) as server:
        write_config(writer=server.model())
        arguments = ["write", "--model", "writer", "--stale-only", "--brief-size", 4000]
        assert [run(project, *arguments)[0] for _ in range(2)] == [1, 0]


def test_the_cap_holds_and_a_second_run_finishes(mailer):
    with Loopback(scripted_writer) as server:
        write_config(20, writer=server.model("anthropic", price=PRICE))
        code, outcome = run(mailer, "write", "--model", "writer", "--cap", 0.3)
        assert code == 1 and "cap" in outcome["stopped"] and 0 < billed(server) <= 0.3
        assert run(mailer, "write", "--model", "writer")[0] == 0
        prompts = [call.messages[0] for call in server.calls]
        assert len(prompts) == len(set(prompts))


def test_write_goes_on_after_being_killed(mailer):
    reached = threading.Event()

    def respond(call):
        if len(server.calls) == 7:
            reached.set()
            return DROPPED
        return scripted_writer(call)

    with Loopback(respond, latency=0.02) as server:
        write_config(writer=server.model(concurrency=1))
        command = [sys.executable, "-m", "ethogram", "write", "--model", "writer", "--repo", mailer.root]
        with subprocess.Popen(command) as process:
            assert reached.wait(60)
            process.kill()
        answered = {call.messages[0] for call in server.calls[:6]}
        server.calls[:] = [None] * 10
        assert run(mailer, "write", "--model", "writer")[0] == 0
        assert answered.isdisjoint(call.messages[0] for call in server.calls[10:])
        assert mailer.handbook.get_writing_brief()["unit"] is None


def test_a_unit_that_the_model_refuses_does_not_stop_the_rest(mailer):
    def respond(call):
        return REFUSAL if tagged(call, "brief").startswith("inbox:") else scripted_writer(call)

    with Loopback(respond) as server:
        write_config(writer=server.model())
        code, outcome = run(mailer, "write", "--model", "writer")
    assert (code, list(outcome["failed"])) == (1, ["inbox"]) and "overview" in outcome["written"]


@pytest.mark.parametrize(("failing", "reason"), [("OUTLINE", "no outline"), ("WRITE", "3 pages in a row")])
def test_a_model_that_writes_nothing_usable_is_stopped_with_the_reason(mailer, failing, reason):
    def respond(call):
        useless = {"units": []} if failing == "OUTLINE" else {"summary": "", "claims": [], "remove": []}
        return useless if step(call) == failing else scripted_writer(call)

    with Loopback(respond) as server:
        write_config(writer=server.model(concurrency=1))
        code, outcome = run(mailer, "write", "--model", "writer")
    assert (code, reason in outcome["stopped"], len(server.calls) <= 4) == (1, True, True)


def test_an_outline_that_repeats_itself_is_not_written(mailer):
    units = [{"id": str(n), "title": "name", "stage": "", "covers": ["mailer/cli.py"]} for n in range(6)]
    with Loopback(lambda _: {"units": units}) as server:
        write_config(writer=server.model())
        code, outcome = run(mailer, "write", "--model", "writer")
    assert (code, len(server.calls), files(mailer)) == (1, 1, {}) and "repeat" in outcome["failed"]["outline"]


def test_a_large_project_is_written_a_stage_at_a_time(make):
    def module(n):
        return "".join(f"def work_{n}_{i}():\n    return work_{n}_{i - 1}()\n" for i in range(200))

    project = make({f"app/part{n}/mod.py": module(n) for n in range(8)})
    stage = next(one["id"] for one in project.handbook.get_overview()["stages"] if one["folder"] == "app/part1/")
    with Loopback(scripted_writer) as server:
        write_config(writer=server.model())
        code, outcome = run(project, "write", "--model", "writer", "--stage", stage, "--brief-size", 6000)
    assert outcome["written"] == ["mod"] and project.handbook.get_unit_l3("mod")["files"] == ["app/part1/mod.py"]
    assert list(outcome["failed"]) == ["overview"] and code == 1  # the script's trace cites a `main` that is not there
    assert max(len(call.messages[0]) for call in server.calls if step(call) != "REVIEW") < 7500


def scripted_planner(call):
    """With the handbook it takes the likely files. With the map it searches once and takes the first hit."""
    if "You rate a plan" in call.system:
        return {"reason": "Scripted.", "score": min(5, call.messages[0].partition("<plan>")[2].count(".py"))}
    move, request = {"files": [], "plan": "", "argument": ""}, call.messages[0].partition("\n")[2]
    if "<handbook>" not in call.system:
        if len(call.messages) == 1:
            return move | {"tool": "search", "argument": "def "}
        return move | {"tool": "finish", "files": [call.messages[-1].partition(":")[0]], "plan": "Edit."}
    if len(call.messages) == 1:
        return move | {"tool": "locate", "argument": request}
    found = re.findall(r"^likely (\S+)", call.messages[-1], re.MULTILINE)
    return move | {"tool": "finish", "files": found, "plan": "Edit what the Handbook names."}


@pytest.mark.parametrize("wire", ["anthropic", "openai"])
def test_ab_survives_faults_holds_its_cap_and_resumes(mailer, tmp_path, wire):
    arguments = ["eval", "ab", MAILER / "tasks.jsonl", "--planner", "p", "--judge", "kin", "--judge", "other"]
    arguments += ["--repeats", 2, "--out", tmp_path / "trials.jsonl"]
    with Loopback(scripted_planner, script=FAULTS) as server:
        model = server.model(wire, price=PRICE, family="one")
        write_config(20, p=model, kin=model, other=model | {"family": "two"})
        code, result = run(mailer, *arguments, "--cap", 0.25)
        assert code == 1 and "cap" in result["stopped"] and billed(server) <= 0.25
        kept = (tmp_path / "trials.jsonl").read_text().count("\n")
        code, result = run(mailer, *arguments)
        asked = len(server.calls)
        assert run(mailer, *arguments)[1]["arms"] == result["arms"] and len(server.calls) == asked
    assert code == 0 and 0 < kept < 16
    assert [(arm["plans"], arm["failed"]) for arm in result["arms"].values()] == [(8, 0), (8, 0)]
    gain = result["differences"]["handbook - map"]
    assert gain["recall"]["mean"] > 0 and gain["recall"]["tasks"] == 4 and {"quality", "tokens"} <= gain.keys()
    assert [warning for warning in result["warnings"] if "family" in warning] == [
        "Judge kin shares the planner's family (one), and may favour its style."
    ]
    assert not any("handbook" in call.messages[0].lower() for call in server.calls if "You rate" in call.system)


def test_ab_scores_an_outside_agents_plans(mailer, tmp_path):
    plans = [
        {"task": "gap", "arm": "map", "files": ["mailer/cadence.py", "mailer/inbox.py", "tests/test_x.py"]},
        {"task": "gap", "arm": "handbook", "files": ["mailer\\cadence.py", "mailer/sender.py", "./mailer/cli.py"]},
        {"task": "daily-count", "arm": "map", "files": ["mailer/store.py"]},
        {"task": "daily-count", "arm": "handbook", "files": ["mailer/store.py"]},
    ]
    (tmp_path / "plans.jsonl").write_text("\n".join(map(json.dumps, plans)))
    _, result = run(mailer, "eval", "ab", MAILER / "tasks.jsonl", "--plans", tmp_path / "plans.jsonl")
    assert result["arms"]["map"] == {"plans": 2, "failed": 0, "precision": 0.75, "recall": 0.417, "f1": 0.533}
    # The differences in F1 are 0.6 and 0, and Student's t at one degree of freedom is 12.706.
    assert result["differences"]["handbook - map"]["f1"] == {"mean": 0.3, "interval_95": [-3.512, 4.112], "tasks": 2}


@pytest.mark.parametrize("command", ["write", "ab"])
def test_the_limit_can_be_raised_and_every_schema_is_strict(mailer, tmp_path, command):
    ab = ["eval", "ab", MAILER / "tasks.jsonl", "--planner", "m", "--judge", "m", "--repeats", 1]
    arguments = ["write", "--model", "m"] if command == "write" else [*ab, "--out", tmp_path / "trials.jsonl"]
    with Loopback(scripted_writer if command == "write" else scripted_planner) as server:
        write_config(m=server.model())
        assert run(mailer, *arguments, "--max-tokens", 15_000)[0] == 0
    assert {call.limit for call in server.calls} == {15_000}
    assert len({call.schema["title"] for call in server.calls}) == 2
    assert all(call.body["response_format"]["json_schema"]["strict"] for call in server.calls)


def test_unit_files_are_drafted_in_their_own_folder(mailer, monkeypatch):
    """On Windows, a file moved out of a temporary folder keeps that folder's private access list."""
    moves, move = [], os.replace
    monkeypatch.setattr(os, "replace", lambda draft, target: moves.append((draft, target)) or move(draft, target))
    mailer.handbook.submit_overview("Mail.", [{"text": "`transmit` sends.", "evidence": ["transmit"]}])
    assert moves and all(draft.parent == target.parent for draft, target in moves)


@pytest.mark.parametrize("command", [["locate"], ["ab", "--planner", "m"]], ids=["locate", "ab"])
def test_another_projects_tasks_are_refused(make, command):
    other = make({"other.py": "def other(): pass\n"}).commit()
    with Loopback() as server:
        write_config(m=server.model())
        result = CliRunner().invoke(main, ["eval", *command, str(MAILER / "tasks.jsonl"), "--repo", str(other.root)])
    assert (result.exit_code, server.calls) == (2, [])
    assert "4 of 4 tasks are not in" in result.output


async def test_an_agent_writes_through_mcp(mailer):
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:
        prompt = await client.get_prompt("write_handbook", {"scope": "stale"})
        assert "get_writing_brief" in prompt.messages[0].content.text
        assert "mailer/*.py: " in (await client.call_tool("get_writing_brief", {})).content[0].text
        outline = [{"id": "mail", "title": "Sending", "stage": "Out", "covers": ["mailer/sender.py"]}]
        assert (await client.call_tool("submit_unit", {"units": outline})).structured_content["units"][0]["saved"]
        assert (await client.call_tool("submit_unit", {"units": outline, "id": "other"})).is_error
        assert "def transmit" in (await client.call_tool("get_writing_brief", {})).content[0].text
        claims = [{"text": "`transmit` sends.", "evidence": ["transmit"]}, {"text": "`x_y`", "evidence": ["transmit"]}]
        result = (await client.call_tool("submit_unit", {"success_path": claims, "covers": None})).structured_content
        assert (result["id"], result["accepted"], result["rejected"][0]["field"]) == ("mail", 1, "success_path")
        await client.call_tool("reorganise_units", {"action": "rename", "units": ["mail"], "id": "sending"})
        parts = {"model_call": claims[:1]}
        await client.call_tool("submit_overview", {"summary": "Mail.", "trace": claims[:1], "harness": parts})
        overview = (await client.call_tool("get_overview", {"compact": False})).structured_content
        assert (overview["trace"][0]["unit"], overview["units"][0]["stage"]) == ("sending", "Out")
        assert overview["harness"]["model_call"][0]["symbol"] == "transmit"
