"""The plugin's files against the server that they name. `clients/check` runs them in Claude Code itself."""

import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import mcp

from ethogram.app import build_server
from ethogram.projects import Projects
from ethogram_handbook import writing_procedure

CLIENTS = Path(__file__).parents[2] / "clients"
PLUGIN = CLIENTS / "claude-code"


async def stop(client, session="one", active="false", cwd=""):
    (hook,) = json.loads((PLUGIN / "hooks" / "hooks.json").read_text())["hooks"]["Stop"][0]["hooks"]
    arguments = json.dumps(hook["input"]).replace("${session_id}", session).replace("${stop_hook_active}", active)
    arguments = arguments.replace('"${cwd}"', json.dumps(str(cwd)))
    result = await client.call_tool(hook["tool"], json.loads(arguments))
    return json.loads(result.content[0].text)


def context_of(said):
    return said["hookSpecificOutput"]["additionalContext"]


async def test_the_hook_and_the_tools_follow_the_agent_into_a_worktree(mailer, make):
    mailer.write({"tax.py": "def levy(amount): pass\n", "till.py": "from tax import levy\nlevy(1)\n"})
    mailer.commit()
    tree = mailer.root / ".claude" / "worktrees" / "fix"
    mailer.git("worktree", "add", "--detach", str(tree))
    (tree / "tax.py").write_text("def levy(amount, rate): pass\ndef only_here(): pass\n")
    stranger = make({"a.py": "x = 1"}, "stranger").commit().root
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:
        assert await stop(client, cwd=mailer.root) == await stop(client, cwd=stranger) == {}
        assert "till.py:2" in context_of(await stop(client, cwd=tree / "mailer"))
        for more, is_found in [({"cwd": str(tree)}, True), ({"cwd": str(tree), "repo": "."}, False), ({}, False)]:
            result = await client.call_tool("resolve_evidence", {"refs": ["only_here"]} | more)
            assert ("def only_here" in result.content[0].text) == is_found


async def test_every_tool_that_writes_says_that_it_may_destroy():
    hints = {tool.name: tool.annotations for tool in await build_server(Projects()).list_tools()}
    assert all(hints[name].destructive_hint for name in ("submit_unit", "submit_overview", "reorganise_units"))
    assert all(hint.read_only_hint != hint.destructive_hint for hint in hints.values())


async def test_the_hook_speaks_once_and_only_of_a_likely_miss(mailer):
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:
        assert await stop(client) == {}
        mailer.replace("mailer/cadence.py", "days=3", "days=5")
        assert await stop(client, active="true") == {}
        said = await stop(client)
        assert (list(said), said["hookSpecificOutput"]["hookEventName"]) == (["hookSpecificOutput"], "Stop")
        assert "Sender.record_first_send" in context_of(said)
        assert await stop(client) == {}
        assert await stop(client, "two") == said
        mailer.replace("mailer/sender.py", "days=3", "days=5")
        assert await stop(client, "three") == {}


async def test_the_hook_is_brief_and_cannot_loop(make):
    callers = {f"till{n}.py": "from tax import levy\nlevy(1)\n" for n in range(30)}
    project = make(callers | {"tax.py": "def levy(amount): pass\n"}).commit()
    project.replace("tax.py", "amount", "amount, rate")
    async with mcp.Client(build_server(Projects([project.root]))) as client:
        reason = context_of(await stop(client))
        assert len(reason) < 1500
        assert "and 15 other files" in reason
        said = []
        for number in range(3):  # each attempt breaks something new, and the client never says that it was stopped
            project.write({f"a{number}.py": "from tax import levy\nlevy(1)\n"})
            said.append(bool(await stop(client)))
        assert said == [True, False, True]


async def test_the_hook_tells_the_user_once_that_it_could_not_check(mailer):
    mailer.write({"mailer/new.py": "def broken(:\n"})
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:
        assert "mailer/new.py" in (await stop(client)).pop("systemMessage")
        assert await stop(client) == {}


async def test_the_hook_is_silent_without_git(make):
    async with mcp.Client(build_server(Projects([make({"a.py": "x = 1"}, git=False).root]))) as client:
        assert await stop(client) == {}


async def test_the_skills_name_only_what_the_server_has():
    tools = await build_server(Projects()).list_tools()
    described = json.dumps([tool.model_dump() for tool in tools])
    for skill in (*PLUGIN.glob("skills/*/SKILL.md"), *PLUGIN.glob("agents/*.md")):
        text = skill.read_text("utf-8")
        allowed = set(re.findall(r"mcp__plugin_ethogram_ethogram__(\w+)", text))
        assert allowed
        assert allowed <= {tool.name for tool in tools}
        for name in set(re.findall(r"`([a-z]+_\w+)`", text)) - {"index_complete", "left_out"}:
            assert name in described
    assert json.loads((PLUGIN / ".claude-plugin" / "plugin.json").read_text())["version"] == version("ethogram")


def test_the_plugin_gives_the_one_procedure_word_for_word():
    said = " ".join(" ".join(file.read_text("utf-8").split()) for file in PLUGIN.rglob("*.md"))
    paragraphs = (text for scope in ("all", "stale") for text in writing_procedure(scope).split("\n\n"))
    assert [text for text in paragraphs if not text.startswith("##") and " ".join(text.split()) not in said] == []


async def test_the_tool_list_is_inside_its_budget():
    server = build_server(Projects())
    listed = [[tool.name, tool.description, tool.input_schema] for tool in await server.list_tools()]
    assert len(listed) <= 17
    assert len(json.dumps(listed)) < 16_000
    assert "$ref" not in json.dumps(listed)
    assert "stop_hook" not in json.dumps(listed)
    assert len(server.instructions) < 2_000


def test_the_python_example_finishes_its_change():
    said = subprocess.check_output([sys.executable, CLIENTS / "python" / "own_harness.py"], text=True)
    assert re.findall("Still missed: (.*)", said)[-1] == "nothing"
    assert sorted(re.findall("Editing (.*?),", said)) == ["mailer/cadence.py", "mailer/sender.py"]
