"""What Claude Code, Codex and Cursor run around a tool call. It starts for every edit, so it imports little."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Event = Mapping[str, Any]


def respond(raw: bytes) -> str:
    """The JSON to print for an event, or nothing. An event that is not understood gets nothing."""
    try:
        event = json.loads(raw)
        answer = _follow(event) if event.get("hook_event_name") == "PreToolUse" else None
    except (ValueError, LookupError, AttributeError, TypeError, OSError, RecursionError):
        return ""
    return json.dumps(answer) if answer else ""


def _follow(event: Event) -> Event | None:
    """Tell our own tool where the agent is, if it has left the checkout in which the server started."""
    started_in = os.environ.get("CLAUDE_PROJECT_DIR")
    if started_in and _checkout(Path(started_in)) == _checkout(Path(event["cwd"])):
        return None
    arguments = {**event["tool_input"], "cwd": event["cwd"]}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": arguments}}


def _checkout(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
