"""The real clients, driven by a scripted model. `clients/check` installs and isolates them, and runs this."""

import json
import os
import re
import shlex
import socket
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from tests.loopback import write_config
from tests.outside.scripted_api import ScriptedApi
from tests.served import served
from tests.server.test_edit_hook import FILES, NEW_ROLE, ROLES, TOGETHER, hunks, written

REPOSITORY = Path(__file__).parents[2]
LOCATE = {"request": "make the follow-up gap configurable"}
WARNING = "has probably missed these places"
OTHER_SIDE = "must change together with web/roles.ts::ROLES"
TOKEN = "a-made-up-token-for-this-test"
SCENARIOS = "server-initialize ping tools-list resources-list prompts-list completion-complete dns-rebinding-protection"


@pytest.fixture
def run(mailer, tmp_path):
    """Runs a command in the mailer, with a scratch home and a made-up key."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "Use clients/check."
    (tmp_path / "home").mkdir()
    base = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "ETHOGRAM_HOME")}
    base |= {"HOME": str(tmp_path / "home"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    base |= {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}

    def run(*command, **env):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 180}
        done = subprocess.run(list(map(str, command)), cwd=mailer.root, env=base | env, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def claude(run, *steps, prompt="go", options=()):
    allowed = "Read,Edit,Write,EnterWorktree,Skill,mcp__ethogram,mcp__plugin_ethogram_ethogram"
    with ScriptedApi(*steps) as api:
        mode = ("--permission-mode", "default", "--allowedTools", allowed)
        run("claude", "-p", prompt, *mode, *options, ANTHROPIC_BASE_URL=api.url)
    return api


def codex(run, *steps, model="scripted", options=(), **env):
    with ScriptedApi(*steps) as api:
        provider = f'model_providers.scripted={{name="scripted", base_url="{api.url}/v1", env_key="MADE_UP_KEY"}}'
        settings = ("-c", provider, "-c", "model_provider=scripted", "-c", "mcp_servers.ethogram.required=true")
        run("codex", "exec", *settings, *options, "-m", model, "go", MADE_UP_KEY="made-up", **env)
    return api


def assert_found_the_trap(api):
    assert "record_first_send" not in api.heard(0)
    assert "Sender.record_first_send" in api.heard(), api.heard()[-2000:]


def test_claude_code_connects_and_locates(run, mailer, tmp_path):
    trusted = {"projects": {str(mailer.root): {"hasTrustDialogAccepted": True}}}  # as after a first `claude` there
    (tmp_path / "home" / ".claude.json").write_text(json.dumps(trusted))
    run("ethogram", "install", "claude", "--yes")
    assert "Connected" in run("claude", "mcp", "list")
    assert_found_the_trap(claude(run, ("mcp__ethogram__find_change_sites", LOCATE)))
    assert "starts and lists" in run("ethogram", "doctor")
    run("ethogram", "install", "claude", "--undo", "--yes")
    assert "ethogram" not in run("claude", "mcp", "list")


def test_with_tool_search_on_only_the_two_main_tools_are_loaded_and_one_call_answers(run, tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"ethogram": {"command": "ethogram", "args": ["serve"]}}}))
    with ScriptedApi(("mcp__ethogram__explain_behaviour", {"question": "How many reminders are sent?"})) as api:
        options = ("--mcp-config", config, "--strict-mcp-config", "--allowedTools", "mcp__ethogram")
        run("claude", "-p", "go", *options, ANTHROPIC_BASE_URL=api.url, ENABLE_TOOL_SEARCH="true")
    offered = {tool["name"]: tool for tool in api.turns[0]["tools"] if not tool.get("defer_loading")}
    ours = {name: tool for name, tool in offered.items() if name.startswith("mcp__ethogram")}
    assert "ToolSearch" in offered
    assert sorted(ours) == ["mcp__ethogram__explain_behaviour", "mcp__ethogram__find_change_sites"]
    assert len(json.dumps(list(ours.values()), separators=(",", ":"))) <= 2500
    assert "MAX_TOUCHES = 4" in api.heard()


def test_codex_gives_the_server_a_keys_endpoint_too(run, tmp_path):
    write_config(m={"provider": "openai", "model": "m"})
    noting = shlex.join(["sh", "-c", f'env > {tmp_path}/seen; exec ethogram "$@"', "sh"])
    run("ethogram", "install", "codex", "--yes", "--command", noting)
    given = {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "ETHOGRAM_STORE": "lab.sqlite"}
    codex(run, **given)
    assert {f"{name}={value}" for name, value in given.items()} <= set((tmp_path / "seen").read_text().splitlines())


def test_codex_connects_and_locates(run):
    run("ethogram", "install", "codex", "--yes")
    assert_found_the_trap(codex(run, ("mcp__ethogram__find_change_sites", LOCATE)))


def test_both_connect_over_http_with_a_token(run, mailer):
    with served(mailer.root, token=TOKEN) as url:
        run(
            "claude", "mcp", "add", "--transport", "http", "ethogram", url, "--header", f"Authorization: Bearer {TOKEN}"
        )
        assert_found_the_trap(claude(run, ("mcp__ethogram__find_change_sites", LOCATE)))
        run("codex", "mcp", "add", "ethogram", "--url", url, "--bearer-token-env-var", "ETHOGRAM_TOKEN")
        assert_found_the_trap(codex(run, ("mcp__ethogram__find_change_sites", LOCATE), ETHOGRAM_TOKEN=TOKEN))


@pytest.fixture
def plugin(run):
    run("claude", "plugin", "marketplace", "add", REPOSITORY)
    run("claude", "plugin", "install", "ethogram@ethogram")


def test_the_plugin_validates_installs_and_offers_its_skills(run, plugin):
    for folder in (REPOSITORY, REPOSITORY / "clients" / "claude-code"):
        assert "Validation passed" in run("claude", "plugin", "validate", "--strict", folder)
    assert "plugin's server starts" in run("ethogram", "doctor")
    locate = ("mcp__plugin_ethogram_ethogram__find_change_sites", LOCATE)
    api = claude(run, ("Skill", {"skill": "ethogram:consult-handbook"}), locate)
    assert "To make a change" in api.heard()
    assert_found_the_trap(api)
    assert "The user asked for: demo" in claude(run, prompt="/ethogram:experiment demo").heard()


def test_writing_goes_through_both_subagents_and_asks_for_no_permission(run, plugin, mailer):
    def tool(name, **arguments):
        return f"mcp__plugin_ethogram_ethogram__{name}", arguments

    def subagent(kind):
        task = {"description": "One unit", "prompt": "Your unit: delivery.", "run_in_background": False}
        return "Agent", task | {"subagent_type": f"ethogram:handbook-{kind}"}

    sound = {"text": "A message goes to the mail server.", "evidence": ["transmit"]}
    overstated = {"text": "Nothing can go wrong.", "evidence": ["Sender.deliver"]}
    steps = [
        tool("get_writing_brief", unit="outline"),
        tool("submit_unit", units=[{"id": "delivery", "title": "Delivering", "covers": ["mailer/sender.py"]}]),
        subagent("writer"),
        tool("get_writing_brief", unit="delivery"),
        tool("submit_unit", units=[{"id": "delivery", "success_path": [sound], "edge_cases": [overstated]}]),
        "delivery: 2 claims.",
        tool("submit_overview", summary="It sends mail.", trace=[sound]),
        subagent("reviewer"),
        tool("get_writing_brief", unit="delivery", review=True),
        tool("submit_unit", units=[{"id": "delivery", "edge_cases": []}]),
        "Read 2 claims, and removed 1.",
        tool("get_overview"),
        "Written.",
    ]
    with ScriptedApi(*steps) as api:  # no tool is allowed but by the skill itself
        run("claude", "-p", "/ethogram:write-handbook", "--permission-mode", "default", ANTHROPIC_BASE_URL=api.url)
    assert len(api.turns) == len(steps) and "Outline it" in api.heard(0)
    assert "You write some units" in json.dumps(api.turns[3]["system"]) and "def transmit" in api.heard(4)
    assert "second reader" in json.dumps(api.turns[8]["system"]) and overstated["text"] in api.heard(9)
    assert "Coverage: claims cite" in api.heard()
    saved = (mailer.root / ".ethogram" / "units" / "delivery.md").read_text("utf-8")
    assert sound["text"] in saved and overstated["text"] not in saved


def edit(path):
    yield "Read", {"file_path": str(path)}
    yield "Edit", {"file_path": str(path), "old_string": "days=3", "new_string": "days=5"}


def test_the_hook_catches_the_half_fix_once(run, plugin, mailer):
    api = claude(run, *edit(mailer.root / "mailer/cadence.py"), "Finished.", "I will leave it.")
    assert len(api.turns) == 4
    assert WARNING not in api.heard(2)
    assert re.search(r"mailer/sender.py:\d+ Sender.record_first_send", api.heard(3).partition(WARNING)[2])


def test_the_hook_is_silent_after_the_whole_fix(run, plugin, mailer):
    api = claude(run, *edit(mailer.root / "mailer/cadence.py"), *edit(mailer.root / "mailer/sender.py"), "Finished.")
    assert mailer.git("diff", "--name-only").split() == ["mailer/cadence.py", "mailer/sender.py"]
    assert len(api.turns) == 5


def test_the_hook_and_the_tools_follow_claude_into_a_worktree(run, plugin, mailer):
    mailer.write({"tax.py": "def levy(amount): pass\n", "till.py": "from tax import levy\nlevy(1)\n"})
    mailer.commit()
    tax = str(mailer.root / ".claude/worktrees/fix/tax.py")
    api = claude(
        run,
        ("EnterWorktree", {"name": "fix"}),
        ("Read", {"file_path": tax}),
        ("Write", {"file_path": tax, "content": "def levy(amount, rate): return 'made' + 'here'\n"}),
        ("mcp__plugin_ethogram_ethogram__resolve_evidence", {"refs": ["tax.py::levy"]}),
        "Finished.",
    )
    assert api.heard(4).count("amount, rate") > api.heard(3).count("amount, rate"), api.heard()[-3000:]
    assert "till.py:2" in api.heard().partition(WARNING)[2], api.heard()[-3000:]


@pytest.mark.parametrize("way", ["plugin", "install"])
def test_claude_hears_of_the_other_side_once(run, request, mailer, way):
    mailer.write(FILES)
    written(mailer, together=[TOGETHER])
    request.getfixturevalue("plugin") if way == "plugin" else run("ethogram", "install", "claude", "--yes")
    file = {"file_path": str(mailer.root / "app/roles.py")}
    edits = [("Edit", file | {"old_string": old, "new_string": new}) for old, new in [NEW_ROLE, ("editor", "writer")]]
    api = claude(run, ("Read", file), *edits, "Finished.")
    assert [api.heard(turn).count(OTHER_SIDE) for turn in range(4)] == [0, 0, 1, 1]


def test_codex_hears_of_the_other_side_once(run, mailer):
    mailer.write(FILES)
    written(mailer, together=[TOGETHER])
    run("ethogram", "install", "codex", "--yes")
    texts = [ROLES, ROLES.replace(*NEW_ROLE), ROLES.replace("viewer", "guest")]
    patches = [f"*** Begin Patch\n{hunks('app/roles.py', *pair)}\n*** End Patch" for pair in pairwise(texts)]
    options = ("--dangerously-bypass-hook-trust", "--sandbox", "workspace-write")
    # Only a model that it knows is offered apply_patch.
    api = codex(run, *(("apply_patch", patch) for patch in patches), model="gpt-5.5", options=options)
    assert "guest" in (mailer.root / "app/roles.py").read_text()
    assert [api.heard(turn).count(OTHER_SIDE) for turn in range(3)] == [0, 1, 1]


def test_codex_does_not_run_a_writing_tool_unasked(run, mailer):
    run("ethogram", "install", "codex", "--yes")
    step = ("mcp__ethogram__reorganise_units", {"action": "retire", "units": ["first-send"]})
    assert "approval" in str(json.loads(codex(run, step).heard())[-1]["output"])


def test_the_inspector_finds_no_fault_in_the_schemas(run):
    said = run("mcp-inspector", "--cli", "ethogram", "serve", "--method", "tools/list", "--strict")
    listing, end = json.JSONDecoder().raw_decode(said)
    assert "find_change_sites" in [tool["name"] for tool in listing["tools"]]
    assert said[end:].strip() == ""


def test_conformance(run, mailer):
    with served(mailer.root) as url:
        for scenario in SCENARIOS.split():
            said = run("conformance", "server", "--url", url, "--scenario", scenario)
            assert ", 0 failed, 0 warnings" in said
            assert "Passed: 0/" not in said
