"""Checks each thing that must work between a client and an answer. Every fault comes with its remedy."""

import json
import os
import platform
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ethogram.connect.clients import CLIENTS, needed_variables, own_command, user_file
from ethogram.connect.config_file import NAME, ConfigFile
from ethogram.connect.handshake import count_tools
from ethogram.projects import default_root
from ethogram_core import EthogramError, Finding, Status, config_path, counted, find_program, load_config, user_folder
from ethogram_handbook import Folder, Handbook

Remarks = Iterator[tuple[Status, str]]


def examine(repo: Path | None) -> Iterator[Finding]:
    try:
        root = repo.resolve() if repo else default_root()
    except EthogramError:
        root = Path.cwd()
    checks: dict[str, Callable[[], Remarks]] = {
        "Ethogram": _installation,
        "Project": partial(_project, repo),
        "Lab": _lab,
        **{client.title: partial(_client, name, root) for name, client in CLIENTS.items()},
    }
    for topic, check in checks.items():
        try:
            yield from (Finding(topic, status, text) for status, text in check())
        except EthogramError as error:
            yield Finding(topic, "problem", str(error))


def _installation() -> Remarks:
    yield "ok", f"Version {version('ethogram')}, on Python {platform.python_version()} with mcp {version('mcp')}."
    for folder in (user_folder("cache"), user_folder("data")):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            yield "problem", f"Cannot write in {folder}: {error.strerror}. Set ETHOGRAM_HOME to a folder of yours."


def _project(repo: Path | None) -> Remarks:
    handbook = Handbook(repo or default_root())
    counts = handbook.index()
    if not counts["symbols"]:
        yield "problem", f"{handbook.root} has no code that can be read. Start in a project, or pass --repo DIR."
        return
    yield "ok", f"{handbook.root}: {counted(counts['symbols'], 'symbol')} in {counted(counts['files'], 'file')}."
    if counts["skipped"]:
        yield "note", f"Paths not fully read: {len(counts['skipped']):,}. `ethogram overview skipped` says why."
    folder = Folder(handbook.root)
    if not folder.has_git():
        yield "problem", "git is not on PATH, so check_change and the Stop hook cannot work. Install git."
    elif trouble := folder.why_no_check():
        yield "note", f"check_change cannot work yet. {trouble}"
    written = handbook.verify()
    if written["stale"] or written["withdrawn"] or written["broken"]:
        yield "note", "Some of the written handbook is outdated or broken. `ethogram verify` lists it."


def _lab() -> Remarks:
    config = load_config()
    if not config.models:
        yield "ok", f"No models are in {config_path()}. The handbook and `ethogram tom demo` need none."
    for name, model in config.models.items():
        if model.key_variable and not os.environ.get(model.key_variable):
            yield "note", f"Model {name} has no key. Set {model.shown_key_variable} where your client starts."
        elif not model.is_local and not config.max_spend_usd:
            yield "note", f"Model {name} cannot be paid for. Set max_spend_usd in {config_path()}."
        else:
            yield "ok", f"Model {name} is set up. `ethogram doctor --model {name}` tests it."


def _client(name: str, root: Path) -> Remarks:
    client = CLIENTS[name]
    files = [ConfigFile.read(path, client.table) for path in (user_file(name), root / client.project_file)]
    found = [(file, file.entry, file is files[0]) for file in files if file.entry is not None]
    if name == "claude":
        for file in filter(lambda file: file.text.strip(), files):
            try:
                json.loads(file.text)
            except ValueError:
                yield "problem", f"Claude Code reads only plain JSON. Take comments and last commas out of {file.path}."
        if local := _nested(files[0].data, "projects", root.as_posix(), client.table, NAME):
            found.append((files[0], local, True))  # where `claude mcp add` puts it
        if _has_plugin(root):
            yield from _plugin(root)
            if found:
                yield "note", "The plugin has its own server. Remove the other with `ethogram install claude --undo`."
            else:
                return
    if not found:
        yield "note", f"Not connected. To connect it: ethogram install {name}"
    for file, entry, is_users in found:
        again = f"Run `ethogram install {name}{'' if is_users else ' --scope project'}` to set it right."
        try:
            if name == "vscode" and is_users and "${workspaceFolder" in json.dumps(entry):
                raise EthogramError("VS Code cannot fill in ${workspaceFolder} in your own config")
            if name == "codex" and (withheld := _withheld(entry)):
                risk = "so a call could go to the wrong endpoint, or fail"
                yield "problem", f"The entry in {file.path} does not pass on {', '.join(withheld)}, {risk}. {again}"
            yield _entry(file.path, entry, root, is_users)
        except EthogramError as error:
            yield "problem", f"The entry in {file.path} does not work: {error}. {again}"


def _withheld(entry: dict[str, Any]) -> list[str]:
    """The variables that are set here, and that Codex would not give the server."""
    named, given = entry.get("env_vars", []), entry.get("env", {})
    if "url" in entry or not (isinstance(named, list) and isinstance(given, dict)):
        return []
    return [name for name in needed_variables() if os.environ.get(name) and name not in [*named, *given]]


def _program(name: str, root: Path) -> str | None:
    """A full path as it is, and a bare name from PATH. A relative path would be the project's own program."""
    if os.path.isabs(name):
        return name if os.path.isfile(name) else None
    if os.path.dirname(name):
        return None
    found = find_program(name)
    # This installation may well be in the project's virtual environment, and is running already.
    return found if found and Path(found).parent == Path(sysconfig.get_path("scripts")) else find_program(name, root)


def _entry(path: Path, entry: dict[str, Any], root: Path, is_users: bool) -> tuple[Status, str]:
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return "problem", f"The entry in {path} is switched off. Enable it there."
    if "url" in entry:
        return "note", f"{path} names an HTTP server, which was not tried. Check that `ethogram serve --http` runs."
    program, arguments, env = entry.get("command"), entry.get("args", []), entry.get("env", {})
    if not (isinstance(program, str) and isinstance(arguments, list) and isinstance(env, dict)):
        raise EthogramError("it needs a `command`, and a list of `args`")
    command = [os.path.expandvars(str(word).replace("${workspaceFolder}", str(root))) for word in (program, *arguments)]
    if not (program := _program(command[0], root)):
        if not os.path.isabs(command[0]) and (os.path.dirname(command[0]) or find_program(command[0])):
            return "note", f"{path} starts a program of the project's own, so it was not tried."
        raise EthogramError(f"there is no program {command[0]}")
    if not is_users:  # a project's file comes with the project, and nothing that a project names is run
        own = [*own_command(), "serve"]
        if [program, *command[1 : len(own)]] != own:
            return "note", f"{path} starts something other than this installation, so it was not tried."
        env = {}
    count = count_tools([program, *command[1:]], {key: str(value) for key, value in env.items()}, root)
    return "ok", f"The entry in {path} starts and lists {count} tools."


def _nested(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _has_plugin(root: Path) -> bool:
    user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    enabled: dict[str, Any] = {}
    for path in (user / "settings.json", root / ".claude/settings.json", root / ".claude/settings.local.json"):
        enabled |= _nested(ConfigFile.read(path, "").data, "enabledPlugins")
    return any(on for plugin, on in enabled.items() if plugin.startswith(f"{NAME}@"))


def _plugin(root: Path) -> Remarks:
    name = os.environ.get("ETHOGRAM_COMMAND") or NAME
    try:
        if not (program := _program(name, root)):
            raise EthogramError(f"{name} is not on PATH")
        yield "ok", f"The plugin's server starts and lists {count_tools([program, 'serve'], {}, root)} tools."
    except EthogramError as error:
        yield "problem", f"The plugin does not work: {error}. Set ETHOGRAM_COMMAND to the ethogram program's path."
