"""What Claude Code, Codex and Cursor run around a tool call. It starts for every edit, so it imports little."""

import json
import os
import sys
from pathlib import Path

from ethogram.hook.claims import after_edit
from ethogram.hook.edits import Event
from ethogram_core import EthogramError


def main() -> None:
    sys.stdout.write(_respond(sys.stdin.buffer.read()))


def _respond(raw: bytes) -> str:
    """The JSON to print for an event, or nothing. Whatever goes wrong, the agent's work goes on undisturbed."""
    try:
        event = json.loads(raw)
        answer = _follow(event) if event["hook_event_name"] == "PreToolUse" else _tell(event)
    except (EthogramError, ValueError, LookupError, AttributeError, TypeError, OSError, RecursionError):
        return ""
    return json.dumps(answer) if answer else ""


def _tell(event: Event) -> Event | None:
    if not (text := after_edit(event)):
        return None
    if "conversation_id" in event:  # Cursor, which also runs the hooks in Claude Code's settings
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}}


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
