"""The files that one tool call edited, and what they held before, from each client's own account of the call."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

Event = Mapping[str, Any]
_PATCHED = re.compile(r"^\*\*\* (?:Update|Delete) File: (.+)\n((?:(?!\*\*\* \w+ File: |\*\*\* End Patch).*\n)*)", re.M)
_MOVED = re.compile(r"\*\*\* Move to: .*\n")


class Edited(NamedTuple):
    file: Path
    undo: Callable[[str], str | None]
    """From the text after the edit to the text before it, or to None if the client did not say."""


def edits_in(event: Event) -> Iterator[Edited]:
    given, folder = event["tool_input"], _folder(event)
    if event["tool_name"] == "apply_patch":
        for path, hunks in _PATCHED.findall(_plain(given["command"]) + "\n"):
            yield Edited(folder / path.strip(), partial(_unpatched, hunks))
    elif event["tool_name"] in ("Edit", "Write"):
        yield Edited(folder / (given.get("file_path") or given["path"]), partial(_original, event))


def _folder(event: Event) -> Path:
    """Cursor runs a user's hooks in its own folder, and writes a drive as /c:/."""
    return Path(re.sub(r"^/(?=[A-Za-z]:)", "", event.get("cwd") or event["workspace_roots"][0]))


def _original(event: Event, after: str) -> str | None:
    response, given = event.get("tool_response"), event["tool_input"]
    if isinstance(response, dict) and isinstance(response.get("originalFile"), str):
        return _plain(response["originalFile"])
    new = _plain(given.get("new_string") or "")
    return after.replace(new, _plain(given["old_string"])) if new and after.count(new) == 1 else None


def _unpatched(hunks: str, after: str) -> str | None:
    """Codex's hunks have no line numbers. Each is the next place with its lines, after the line that its `@@` names."""
    if not hunks.strip() or _MOVED.match(hunks):
        return None
    pieces, rest = [], f"\n{after}\n"
    for hunk in re.split(r"^(?=@@)", hunks, flags=re.M):
        lines = [line for line in hunk.removesuffix("\n").split("\n") if hunk and not line.startswith("***")]
        heading = lines.pop(0)[2:].strip() if hunk.startswith("@@") else ""
        old, new = ("".join(f"\n{line[1:]}" for line in lines if line[:1] != other) for other in "+-")
        at = rest.find(f"{new}\n", max(rest.find(heading), 0))
        if at < 0 or (old and not new):
            return None
        pieces += [rest[:at], old]
        rest = rest[at + len(new) :]
    return "".join([*pieces, rest])[1:-1]


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
