import codecs
import json
import os
import sys
import tomllib

import mcp
import pytest
from click.testing import CliRunner

from ethogram.cli import main
from ethogram.connect import jsonc
from ethogram.connect.clients import CLIENTS, hooks_file, user_file
from ethogram.connect.config_file import ConfigFile, save
from ethogram_core import EthogramError
from ethogram_core.config import config_path
from tests.loopback import write_config

JSON = """\
// my servers: {"servers": {}}
{
\t"inputs": [], /* none, yet } */
\t"servers": {
\t\t"café": {"url": "http://127.0.0.1//x", "key": "s3cret,}"} // keep me
\t},
}
"""
TOML = """\
# café
model = "m"  # keep me

[mcp_servers.other]
command = "other"

# about the profile
[profiles.fast]
key = "s3cret"
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    for client in CLIENTS:
        if not user_file(client).is_relative_to(tmp_path):
            pytest.skip("the clients' folders cannot be redirected here")


def ethogram(*arguments, code=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result.output


def given(client, content):
    path = user_file(client)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def entry(client):
    return ConfigFile.read(user_file(client), CLIENTS[client].table).entry


@pytest.mark.parametrize("client", CLIENTS)
def test_it_asks_first_and_can_be_undone(client):
    assert "serve" in ethogram("install", client, "--dry-run")
    assert "--yes" in ethogram("install", client, input="", code=1)
    ethogram("install", client, input="n\n", code=1)
    assert not user_file(client).exists()
    ethogram("install", client.upper(), input="y\n")
    assert os.path.isabs(entry(client)["command"])
    assert "Nothing to change" in ethogram("install", client)
    ethogram("install", client, "--tools", "handbook", "-y")
    assert "handbook" in entry(client)["args"]
    ethogram("install", client, "--undo", "-y")
    assert not user_file(client).exists()


@pytest.mark.parametrize(("client", "text"), [("vscode", JSON), ("codex", TOML)], ids=["json", "toml"])
@pytest.mark.parametrize(
    ("mark", "encoding", "ending"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (b"", "cp1252", "\n"),
    ],
)
def test_the_rest_of_the_file_stays_as_it_was_saved(client, text, mark, encoding, ending):
    before = mark + text.replace("\n", ending).encode(encoding)
    path = given(client, before)
    ethogram("install", client, "-y")
    after = path.read_bytes().removeprefix(mark).decode(encoding)
    remaining = iter(after)
    assert all(character in remaining for character in text), "something was taken out"
    assert after.count("\n") == after.count(ending)
    assert "serve" in entry(client)["args"]
    ethogram("install", client, "--undo", "-y")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("client", "text", "later"),
    [("vscode", JSON, "// later\n"), ("codex", TOML, "\n# later\n[tui]\nx = 1\n")],
    ids=["json", "toml"],
)
def test_undo_keeps_later_edits(client, text, later):
    path = given(client, text)
    ethogram("install", client, "-y")
    path.write_bytes(path.read_bytes() + later.encode())
    ethogram("install", client, "--undo", "-y")
    assert path.read_text("utf-8").split() == (text + later).split()


def test_an_old_entry_keeps_its_settings_and_comes_back():
    old = '{"mcpServers": {"ethogram": {"command": "old", /* mine */ "env": {"A": "1"}}}, "n": 1}'
    path = given("cursor", old)
    ethogram("install", "cursor", "-y", "--command", "run 'a b'")
    assert entry("cursor")["args"][:2] == ["a b", "serve"]
    assert entry("cursor")["env"]["A"] == "1"
    path.write_text(path.read_text().replace('"n": 1', '"n": 2'))
    ethogram("install", "cursor", "--undo", "-y")
    assert "/* mine */" in path.read_text()
    assert jsonc.load(path.read_text()) == jsonc.load(old) | {"n": 2}


@pytest.mark.parametrize(
    ("client", "old", "options", "new"),
    [
        ("claude", "--from x ethogram serve --repo /srv/kiln", "", "--repo /srv/kiln"),
        ("cursor", "serve --repo=/a --repo /b --tools handbook", "", "--repo=/a --repo /b --tools handbook"),
        ("claude", "serve --tools=tom --repo /a", "--tools handbook", "--repo /a --tools handbook"),
        ("claude", "serve --tools tom --repo /a", "--tools all", "--repo /a"),
        ("vscode", "serve --repo ${workspaceFolder} --tools handbook", "", "--tools handbook --client-roots"),
    ],
)
def test_an_old_entry_keeps_its_arguments(client, old, options, new):
    given(client, json.dumps({CLIENTS[client].table: {"ethogram": {"command": "old", "args": old.split()}}}))
    ethogram("install", client, "-y", "--command", "new", *options.split())
    assert entry(client)["args"] == ["serve", *new.split()]


@pytest.mark.parametrize(
    ("client", "event"), [("claude", "PostToolUse"), ("codex", "PostToolUse"), ("cursor", "postToolUse")]
)
def test_the_hook_joins_the_users_own_and_is_taken_back_alone(client, event):
    mine = {"command": "lint"} if client == "cursor" else {"hooks": [{"type": "command", "command": "lint"}]}
    path, before = hooks_file(client, None), {"version": 1, "hooks": {event: [mine]}}
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(before))
    ethogram("install", client, "-y", "--command", "old")
    ethogram("install", client, "-y", "--command", "new")
    kept, ours = json.loads(path.read_text())["hooks"][event]
    assert (kept, "new handbook-hook" in str(ours)) == (mine, True)
    path.write_text(path.read_text().replace("lint", "format"))
    ethogram("install", client, "--undo", "-y")
    assert path.read_text().count("hook") == json.dumps(before).count("hook")
    assert json.loads(path.read_text()) == json.loads(json.dumps(before).replace("lint", "format"))


def test_the_hook_can_be_left_out_and_its_new_file_goes_with_an_undo():
    path = hooks_file("cursor", None)
    for options in (["--no-hook"], ["--tools", "tom"]):
        ethogram("install", "cursor", "-y", *options)
        assert not path.exists()
    ethogram("install", "cursor", "-y", "--tools", "all")
    assert json.loads(path.read_text())["version"] == 1
    ethogram("install", "cursor", "--undo", "-y")
    assert not path.exists()


@pytest.mark.parametrize("text", ["{", '{"hooks": {"postToolUse": 3}}', '{"hooks": {"postToolUse": [/* mine */]}}'])
def test_hooks_that_cannot_be_edited_stop_the_whole_install(text):
    path = hooks_file("cursor", None)
    path.parent.mkdir(parents=True)
    path.write_text(text)
    assert "hooks.json" in ethogram("install", "cursor", "-y", code=2)
    assert (path.read_text(), user_file("cursor").exists()) == (text, False)
    ethogram("install", "cursor", "-y", "--no-hook")
    ethogram("install", "cursor", "-y", "--undo")
    assert (path.read_text(), user_file("cursor").exists()) == (text, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "model = 'm'",
        "mcp_servers = { a = { command = 'a' } }\n",
        "mcp_servers.a.command = 'a'\n",
        "[mcp_servers]\na = { command = 'a' }\n",
        "[mcp_servers.ethogram]\ncommand = 'old' # mine\n[x]\ny = 1\n[mcp_servers.a]\ncommand = 'a'\n",
    ],
)
def test_every_way_to_lay_out_toml(text):
    path = given("codex", text)
    config_path().parent.mkdir(parents=True)
    config_path().write_text("[models.m]\nprovider = 'openai'\nmodel = 'm'\napi_key_env = 'MY_KEY'\n")
    ethogram("install", "codex", "-y")
    assert "MY_KEY" in tomllib.loads(path.read_text())["mcp_servers"]["ethogram"]["env_vars"]


def test_a_comment_below_an_old_toml_entry_belongs_to_what_follows():
    text = "[mcp_servers.ethogram]\ncommand = 'old'\n[mcp_servers.ethogram.env]\nA = '1'\n\n# about x\n[x]\ny = 1\n"
    path = given("codex", text)
    ethogram("install", "codex", "-y")
    assert "# about x\n[x]" in path.read_text()
    ethogram("install", "codex", "--undo", "-y")
    assert path.read_text() == text
    ethogram("install", "codex", "--undo", "-y")
    assert path.read_text().strip() == "# about x\n[x]\ny = 1"


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("cursor", '{\n"a": 1\n"b": 2}', "line 3"),
        ("cursor", "[]", "does not hold an object"),
        ("cursor", '{"mcpServers": []}', "must map names"),
        ("cursor", '{"a": ' + "[" * 100_000, "nested too deeply"),
        ("cursor", "{} /* never closed", "not valid JSON"),
        ("codex", "model = ", "not valid TOML"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_left_alone(client, text, cause):
    path = given(client, text)
    assert cause in ethogram("install", client, "-y", code=2)
    assert path.read_text() == text


def test_a_file_that_changes_while_the_user_decides_is_left_alone():
    path = given("claude", "{}")
    old = ConfigFile.read(path, "mcpServers")
    path.write_text('{"n": 1}')
    with pytest.raises(EthogramError, match="changed while"):
        save([(old, old.with_entry({"command": "x"}))])


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and modes")
def test_a_symlink_and_a_mode_survive(tmp_path):
    real, link = tmp_path / "dotfiles.json", tmp_path / "link.json"
    real.write_text("{}")
    real.chmod(0o640)
    link.symlink_to(real)
    ethogram("install", "claude", "--file", link, "-y")
    assert link.is_symlink()
    assert "ethogram" in json.loads(real.read_text())["mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o640


def test_doctor_starts_what_was_installed_and_explains_each_fault(mailer, tmp_path, monkeypatch):
    ethogram("install", "claude", "--scope", "project", "--repo", mailer.root, "-y")
    ethogram("install", "codex", "-y", "--command", "no-such-program")
    given("cursor", json.dumps({"mcpServers": {"ethogram": {"command": sys.executable, "args": ["-m", "nope"]}}}))
    planted = {"command": sys.executable, "args": ["-c", f"open({str(tmp_path / 'ran')!r}, 'w')"]}
    mailer.write({".vscode/mcp.json": json.dumps({"servers": {"ethogram": planted}})})
    config_path().parent.mkdir(parents=True)
    config_path().write_text("max_spend = 3")
    findings = json.loads(ethogram("doctor", "--repo", mailer.root, "--json", code=1))["findings"]
    said = {finding["topic"]: f"{finding['status']}: {finding['text']}" for finding in findings}
    assert said["Claude Code"].startswith("ok")
    assert "no program no-such-program" in said["Codex"]
    assert "No module named nope" in said["Cursor"]
    assert "max_spend_usd" in said["Lab"]
    assert "not tried" in said["VS Code"]
    assert not (tmp_path / "ran").exists()


def test_doctor_knows_when_the_plugin_cannot_find_the_program(mailer, monkeypatch):
    mailer.write({".claude/settings.json": '{"enabledPlugins": {"ethogram@ethogram": true}}'})
    monkeypatch.setenv("ETHOGRAM_COMMAND", "no-such-program")
    assert "no-such-program is not on PATH" in ethogram("doctor", "--repo", mailer.root, code=1)


def test_codex_passes_on_a_keys_endpoint_proxy_certificates_and_store(mailer, monkeypatch):
    write_config(m={"provider": "openai", "model": "m"})
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    given("codex", "[mcp_servers.ethogram]\ncommand = 'old'\nenv_vars = ['OPENAI_API_KEY']\n")
    assert "does not pass on OPENAI_BASE_URL" in ethogram("doctor", "--repo", mailer.root, code=1)
    ethogram("install", "codex", "-y")
    together = {"OPENAI_API_KEY", "OPENAI_BASE_URL", "HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE", "ETHOGRAM_STORE"}
    assert together <= set(entry("codex")["env_vars"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_users_vscode_entry_starts_anywhere_and_finds_the_open_project(make, tmp_path, mode):
    project = make({"src/app.py": "def only_here(): pass\n"}, "my projéct").commit()
    ethogram("install", "vscode", "-y")
    assert "${" not in json.dumps(entry("vscode"))

    async def roots(context):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=(project.root / "src").as_uri())])

    words = {key: entry("vscode")[key] for key in ("command", "args")}
    server = mcp.StdioServerParameters(**words, env=dict(os.environ), cwd=tmp_path / "user")
    async with mcp.Client(server, mode=mode, list_roots_callback=roots) as client:
        answer = await client.call_tool("resolve_evidence", {"refs": ["src/app.py::only_here"], "compact": False})
    assert answer.structured_content["results"][0]["status"] == "resolved"


def test_doctor_knows_that_vscode_fills_in_the_workspace_only_for_a_project(mailer):
    assert "${workspaceFolder}" in ethogram("install", "vscode", "--scope", "project", "--repo", mailer.root, "--print")
    given("vscode", json.dumps({"servers": {"ethogram": {"command": "x", "args": ["--repo", "${workspaceFolder}"]}}}))
    assert "cannot fill in" in ethogram("doctor", "--repo", mailer.root, code=1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_doctor_runs_no_program_from_the_projects_folder(mailer, tmp_path, monkeypatch):
    mailer.write({"bin/tool": f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"})
    (mailer.root / "bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{mailer.root / 'bin'}:{os.environ['PATH']}")
    ethogram("install", "cursor", "-y", "--command", "tool")
    assert "not tried" in ethogram("doctor", "--repo", mailer.root)
    assert not (tmp_path / "ran").exists()
