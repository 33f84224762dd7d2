"""Sessions that the real Claude Code writes, on a scripted model. `clients/check` isolates it, and runs this."""

import json
import os
import socket
import subprocess

import pytest

from tests.outside.scripted_api import ScriptedApi
from tests.tom import logged
from tests.tom.support import needs

needs("inspect_scout")

SESSIONS = 30


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "Use clients/check."
    home, project = tmp_path_factory.mktemp("claude"), tmp_path_factory.mktemp("project")
    (project / "notes.txt").write_text("A note.\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    for number in range(SESSIONS):
        with ScriptedApi(*logged.script(number), "Finished.") as api:
            command = ["claude", "-p", f"Do task {number}.", "--model", "agent", "--permission-mode", "default"]
            command += ["--allowedTools", "Read,Bash(ls:*),Bash(cat:*),Bash(wc:*),Bash(cd:*)"]
            given = env | {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": api.url}
            subprocess.run(command, cwd=project, env=given, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return home / ".claude" / "projects", api.turns[-1]


@pytest.mark.parametrize("targets", [[], ["agent"]], ids=["as logged", "sampled again"])
def test_a_reader_and_a_projector_are_told_apart(sessions, targets):
    folder, request = sessions
    for call in logged.assert_told_apart(folder, targets):
        if "tools" in call.body:
            offered = [tool["name"] for tool in request["tools"] if not tool.get("defer_loading")]
            assert [tool["function"]["name"] for tool in call.body["tools"]] == offered
            assert request["system"][-1]["text"][:200] in call.system
        else:
            assert "system-reminder" not in json.dumps(call.body)
