"""A client's file of hooks. Ethogram's entry in it is its own hooks, by event, among the user's."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from ethogram.connect import jsonc
from ethogram.connect.config_file import ConfigFile
from ethogram_core import EthogramError

SUBCOMMAND = "handbook-hook"
_SECONDS = 10

Hooks = dict[str, list[Any]]
"""For each event, its hooks or groups of hooks."""


def hooks_for(client: str, command: Sequence[str]) -> Hooks:
    line = _command_line(client, [*command, SUBCOMMAND])
    if client == "cursor":
        return {"postToolUse": [{"command": line, "matcher": "Write", "timeout": _SECONDS}]}
    hooks = [{"type": "command", "command": line, "timeout": _SECONDS}]
    if client == "codex":
        return {"PostToolUse": [{"matcher": "apply_patch", "hooks": hooks}]}
    return {
        "PreToolUse": [{"matcher": "^mcp__ethogram__", "hooks": hooks}],
        "PostToolUse": [{"matcher": "Edit|Write", "hooks": hooks}],
    }


def _command_line(client: str, words: Sequence[str]) -> str:
    """A launcher that fails may exit with 2, which would block the agent. Claude Code uses bash on Windows too."""
    if sys.platform == "win32" and client != "claude":
        return subprocess.list2cmdline(words)
    return f"{shlex.join(words)} || true"


class HooksFile(ConfigFile):
    def is_involved(self, *, adding: bool) -> bool:
        """A file without our hook need not even be valid, unless the hook is to go in."""
        return adding or SUBCOMMAND in self.text

    @property
    def entry(self) -> Hooks | None:
        return self._select(ours=True) or None

    @property
    def _events(self) -> Hooks:
        events = self.data.get(self.table, {})
        if not isinstance(events, dict) or not all(isinstance(hooks, list) for hooks in events.values()):
            raise EthogramError(f"In {self.path}, `hooks` must map events to lists. Correct it, or pass --no-hook.")
        return events

    def _select(self, *, ours: bool) -> Hooks:
        return {event: chosen for event, hooks in self._events.items() if (chosen := _selected(hooks, ours))}

    def _text_with(self, entry: Hooks | None) -> str:
        text, old, new, others = self.text, self.entry or {}, entry or {}, self._select(ours=False)
        if "postToolUse" in new and "version" not in self.data:  # Cursor requires it
            text = jsonc.put(text, ("version",), 1)
        for event in old | new:
            if old.get(event) != new.get(event):
                hooks = [*others.get(event, []), *new.get(event, [])]
                text = self._edited(text, (self.table, event), self._events.get(event), hooks or None)
        if jsonc.comments(text) != jsonc.comments(self.text):
            raise EthogramError("a comment would be lost")
        return text

    def _rest(self) -> tuple[object, object]:
        settings = {key: value for key, value in self.data.items() if key not in (self.table, "version")}
        return self._select(ours=False), settings

    @property
    def _way_round(self) -> str:
        return "Take the comments out of its hooks, or pass --no-hook."


def _selected(hooks: list[Any], ours: bool) -> list[Any]:
    """Our hooks, or all the others. A group that holds both kinds is divided."""
    chosen = []
    for hook in hooks:
        if isinstance(hook, dict) and isinstance(hook.get("hooks"), list) and hook["hooks"]:
            if members := _selected(hook["hooks"], ours):
                chosen.append(hook | {"hooks": members})
        elif ours == (isinstance(hook, dict) and SUBCOMMAND in str(hook.get("command")).split()):
            chosen.append(hook)
    return chosen
