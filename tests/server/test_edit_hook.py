"""The hook after an edit. Events are as Claude Code and Codex send them, and as Cursor documents them."""

import difflib
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ethogram.cli import main

ROLES = """\
ROLES = [
    "admin",
    "viewer",
]
SIZE = 3


def peek(user):
    if not user.is_admin:
        raise PermissionError("no")


def drop(user, table):
    print("dropping")
    if not user.is_admin:
        raise PermissionError("no")
    table.clear()
"""
FILES = {"app/roles.py": ROLES, "web/roles.ts": 'export const ROLES = ["admin", "viewer"];\n'}
TOGETHER = {
    "text": "The page keeps its own copy of `ROLES`.",
    "evidence": ["app/roles.py::ROLES", "web/roles.ts::ROLES"],
}
RULE = {"text": "Dropping a table is for admins.", "evidence": ["app/roles.py:15-16"]}
NEW_ROLE = ('    "viewer",\n', '    "viewer",\n    "editor",\n')
NO_GUARD = ('"dropping")\n    if not user.is_admin:\n        raise PermissionError("no")\n', '"dropping")\n')
clients = pytest.mark.parametrize("client", ["claude", "codex", "cursor"])


def written(project, **claims):
    covers = ["app/roles.py::drop"]
    project.handbook.submit_unit("roles", title="Roles", summary="Who may do what.", covers=covers, **claims)
    return project.commit()


@pytest.fixture
def shop(make):
    return written(make(FILES), together=[TOGETHER], permission=[RULE])


def hunks(path, before, after):
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return "\n".join([f"*** Update File: {path}", *("@@" if line.startswith("@@") else line for line in lines)])


def edited(project, client, old, new, path="app/roles.py", conversation="one"):
    """Makes the edit, and gives the client's event for it."""
    file = project.root / path
    before = file.read_text()
    assert before.count(old) == 1
    file.write_text(before.replace(old, new))
    if client == "cursor":
        event = {"conversation_id": conversation, "workspace_roots": [str(project.root)], "tool_name": "Write"}
        return event | {"hook_event_name": "postToolUse", "tool_input": {"file_path": path}}
    event = {"session_id": conversation, "cwd": str(project.root), "hook_event_name": "PostToolUse"}
    if client == "codex":
        patch = f"*** Begin Patch\n{hunks(path, before, file.read_text())}\n*** End Patch"
        return event | {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    given = {"file_path": str(file), "old_string": old, "new_string": new}
    return event | {"tool_name": "Edit", "tool_input": given, "tool_response": {"originalFile": before}}


def told(event):
    result = CliRunner().invoke(main, ["handbook-hook"], input=json.dumps(event), catch_exceptions=False)
    assert result.exit_code == 0
    if not result.output:
        return ""
    said = json.loads(result.output)
    if "conversation_id" in event:
        return said["additional_context"]
    assert (list(said), said["hookSpecificOutput"]["hookEventName"]) == (["hookSpecificOutput"], "PostToolUse")
    return said["hookSpecificOutput"]["additionalContext"]


@clients
def test_it_names_the_other_side_once_in_a_conversation(shop, client):
    said = told(edited(shop, client, *NEW_ROLE))
    assert (
        said == f"Ethogram (roles): the edited lines must change together with web/roles.ts::ROLES. {TOGETHER['text']}"
    )
    assert told(edited(shop, client, '"editor"', '"writer"')) == ""
    assert told(edited(shop, client, '"writer"', '"author"', conversation="two")) == said
    other = edited(shop, client, '"viewer"', '"guest"', "web/roles.ts", "three")
    assert "together with app/roles.py::ROLES." in told(other)


@clients
def test_it_names_a_permission_rule_whose_lines_are_gone_and_not_their_twins(shop, client):
    assert told(edited(shop, client, "peek(user):\n    if not user.is_admin:", "peek(user):\n    if not user:")) == ""
    assert told(edited(shop, client, *NO_GUARD)).endswith(f"hold a permission rule. {RULE['text']}")


@clients
def test_it_is_silent_beside_the_cited_lines(shop, client):
    for old, new in [
        ("ROLES = [", "import os\n\nROLES = ["),
        ("SIZE = 3", "LIMIT = 1\nSIZE = 4"),
        ('"admin",\n', '"admin",\n\n'),
        ('print("dropping")', 'print("dropping")\n    print(table)'),
        ("table.clear()", "table.drop()"),
    ]:
        assert told(edited(shop, client, old, new)) == "", new


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_an_earlier_edit_by_the_user_is_not_the_agents(shop, client):
    shop.replace("app/roles.py", *NEW_ROLE)
    assert told(edited(shop, client, "SIZE = 3", "SIZE = 4")) == ""


def test_a_patch_that_edits_both_sides_needs_no_word_and_one_that_deletes_a_side_does(shop):
    first, second = edited(shop, "codex", *NEW_ROLE), edited(shop, "codex", '"]', '", "editor"]', "web/roles.ts")
    patches = [event["tool_input"]["command"] for event in (first, second)]
    both = patches[0].removesuffix("*** End Patch") + patches[1].removeprefix("*** Begin Patch\n")
    assert told(first | {"tool_input": {"command": both}}) == ""
    (shop.root / "web/roles.ts").unlink()
    deletion = "*** Begin Patch\n*** Delete File: web/roles.ts\n*** End Patch"
    assert "with app/roles.py::ROLES" in told(first | {"tool_input": {"command": deletion}})


def test_it_is_brief_counts_what_it_leaves_out_and_keeps_that_for_later(make):
    rules = [RULE | {"text": f"Dropping is for {who}. " + "It is so. " * 70} for who in ("admins", "owners", "root")]
    project = written(make(FILES), permission=rules)
    event = edited(project, "claude", *NO_GUARD)
    said = [told(event) for _ in range(4)]
    assert [len(text) for text in said] == [600, 600, 600, 0]
    assert said[0].endswith("...\n2 more on these lines: get_unit_l3 of roles.")
    assert "for root" in said[2]


def test_a_subagent_has_a_conversation_of_its_own(shop):
    event = edited(shop, "claude", *NEW_ROLE)
    assert told(event) == told(event | {"agent_id": "a1"}) != ""


def test_it_reads_the_handbook_of_the_edited_worktree(shop, tmp_path):
    shop.git("worktree", "add", "--detach", str(tmp_path / "tree"))
    assert "together" in told(edited(shop, "claude", *NEW_ROLE, path=tmp_path / "tree" / "app/roles.py"))


def test_a_bad_event_or_a_broken_handbook_disturbs_nobody(shop):
    event = edited(shop, "claude", *NEW_ROLE)
    for bad in ([], {}, event | {"tool_input": None}, event | {"tool_input": {"file_path": "\0"}}):
        assert told(bad) == ""
    shop.write({".ethogram/units/roles.md": "<<<<<<< app/roles.py"})
    assert told(event) == ""


def test_it_loads_no_reader_for_an_uncited_file_and_never_an_index(shop):
    shop.write({"other.py": "x = 1\n"})
    script = "import sys; from ethogram.__main__ import run; run(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "handbook-hook"]
    for event, absent in [
        (edited(shop, "claude", "1", "2", "other.py"), "click msgspec charset_normalizer ethogram_handbook.claims"),
        (edited(shop, "claude", *NEW_ROLE), "pydantic ethogram_handbook.index ethogram_handbook.languages"),
    ]:
        done = subprocess.run(command, input=json.dumps(event), text=True, capture_output=True)
        assert (done.returncode, set(absent.split()) & set(done.stderr.split())) == (0, set())


def test_a_call_to_our_tools_gains_the_agents_folder_only_in_another_checkout(shop, tmp_path, monkeypatch):
    shop.git("worktree", "add", "--detach", str(tmp_path / "tree"))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))

    def answer(folder):
        event = {"hook_event_name": "PreToolUse", "cwd": str(folder), "tool_input": {"ref": "x"}}
        return CliRunner().invoke(main, ["handbook-hook"], input=json.dumps(event)).output

    assert answer(shop.root / "app") == ""
    changed = {"hookEventName": "PreToolUse", "updatedInput": {"ref": "x", "cwd": str(tmp_path / "tree")}}
    assert json.loads(answer(tmp_path / "tree")) == {"hookSpecificOutput": changed}
