"""Where each client keeps its servers, and the entry that starts this one."""

import json
import os
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path
from typing import Any

import platformdirs

from ethogram_core import EthogramError, find_program

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_SETTINGS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "ETHOGRAM_STORE", "RAY_ADDRESS")
_CHECKOUTS = ("ETHOGRAM_SHADE_ARENA", "ETHOGRAM_COMPANY_EVALUATORS")
_FOLDERS = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


@dataclass(frozen=True)
class Client:
    title: str
    table: str
    project_file: str
    next_step: str


CLIENTS = {
    "claude": Client("Claude Code", "mcpServers", ".mcp.json", "Start Claude Code again; /mcp lists ethogram."),
    "codex": Client("Codex", "mcp_servers", ".codex/config.toml", "Start Codex again, and trust the hook in /hooks."),
    "cursor": Client("Cursor", "mcpServers", ".cursor/mcp.json", "Restart Cursor, and enable it in the MCP settings."),
    "vscode": Client("VS Code", "servers", ".vscode/mcp.json", "In VS Code, start it from MCP: List Servers."),
}


def user_file(client: str) -> Path:
    home = Path.home()
    return {
        "claude": Path(os.environ.get("CLAUDE_CONFIG_DIR") or home) / ".claude.json",
        "codex": Path(os.environ.get("CODEX_HOME") or home / ".codex") / "config.toml",
        "cursor": home / ".cursor" / "mcp.json",
        "vscode": platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User" / "mcp.json",
    }[client]


def hooks_file(client: str, root: Path | None) -> Path | None:
    """Where the client keeps a project's hooks, or with no root the user's own. None if it has no hooks."""
    if client == "vscode":
        return None
    if root:
        folder = root / f".{client}"
    elif client == "claude":
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    else:
        folder = user_file(client).parent
    return folder / ("settings.json" if client == "claude" else "hooks.json")


def own_command() -> list[str]:
    """What starts this installation from any folder and with any PATH."""
    if Path(sys.prefix).parent.name.startswith(("archive-v", "environments-v")):  # uvx's cache, which may be emptied
        uv = os.environ.get("UV") or find_program("uv")
        origin = json.loads(distribution("ethogram").read_text("direct_url.json") or "{}")
        if not (uv and origin):
            raise EthogramError("This copy is in uv's cache and may vanish. Install it for good, or pass --command.")
        source = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else origin["url"]
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        return [uv, "tool", "run", "--python", python, "--from", source, "ethogram"]
    script = Path(sysconfig.get_path("scripts"), "ethogram.exe" if sys.platform == "win32" else "ethogram")
    # -P keeps the working directory, which is the analysed project, off the import path.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "ethogram"]


def entry_for(
    client: str, command: Sequence[str], tools: str | None, old: dict[str, Any], *, in_project: bool = False
) -> dict[str, Any]:
    """Whatever else the user has set in an old entry stays, unless it points at a server elsewhere."""
    arguments = [*command[1:], "serve", *_serve_options(client, tools, old.get("args"), in_project)]
    entry: dict[str, Any] = {} if "url" in old else dict(old)
    if client != "codex":
        entry["type"] = "stdio"
    entry |= {"command": command[0], "args": arguments}
    if (home := os.environ.get("ETHOGRAM_HOME")) and isinstance(entry.get("env", {}), dict):
        entry["env"] = entry.get("env", {}) | {"ETHOGRAM_HOME": str(Path(home).expanduser().absolute())}
    if client == "codex":  # it passes on only the variables that are named
        named = entry.get("env_vars", [])
        if isinstance(named, list) and (missing := [name for name in needed_variables() if name not in named]):
            entry["env_vars"] = [*named, *missing]
        entry.setdefault("startup_timeout_sec", 60)
    return entry


def _serve_options(client: str, tools: str | None, old: object, in_project: bool) -> list[str]:
    """The old entry's options, less those that are being set or that cannot work."""
    words = list(map(str, old)) if isinstance(old, list) else []
    options = words[words.index("serve") + 1 :] if "serve" in words else []
    if tools:
        options = _without(options, "--tools") + (["--tools", tools] if tools != "all" else [])
    asks_for_roots = client == "vscode" and not in_project  # it cannot fill in a variable in the user's own file
    if asks_for_roots:
        options = _without(options, "--repo", holding="${workspaceFolder")
    # An editor need not start its servers in the project.
    if client in ("cursor", "vscode") and not any(word.startswith(("--repo", "--client-roots")) for word in options):
        options += ["--client-roots"] if asks_for_roots else ["--repo", "${workspaceFolder}"]
    return options


def _without(words: list[str], option: str, holding: str = "") -> list[str]:
    """Less each `option value` and `option=value` whose value holds this text."""
    kept, rest = [], iter(words)
    for word in rest:
        given = [word, *islice(rest, 1)] if word == option else [word]
        if word.partition("=")[0] != option or holding not in given[-1]:
            kept += given
    return kept


def needed_variables() -> list[str]:
    """What the server reads from its environment, whether or not it is set today.

    A key that arrived without its endpoint's variable would go to the vendor, and not to the user's gateway.
    """
    from ethogram_core import load_config

    names = []
    with suppress(EthogramError):  # a fault in the lab's config is no reason to go without the handbook
        names = [name for model in load_config().models.values() for name in model.variables]
    names += [
        "ANTHROPIC_BASE_URL",
        "OPENAI_BASE_URL",
        *_PROXIES,
        *map(str.lower, _PROXIES),
        *_SETTINGS,
        *_CHECKOUTS,
        *_FOLDERS,
    ]
    return list(dict.fromkeys(names))
