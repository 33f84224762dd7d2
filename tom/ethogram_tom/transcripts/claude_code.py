"""Claude Code's sessions, through Inspect Scout's reader."""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from inspect_scout.sources import claude_code

from ethogram_tom.transcripts.conversation import Decision, Entry, Transcript, Unreadable
from ethogram_tom.transcripts.inspect_logs import decisions_of
from ethogram_tom.transcripts.messages import entries_of, tools_of

_NO_MODEL = "<synthetic>"  # the client's own notices, which it logs as replies


def read_session(file: Path) -> Iterator[Transcript | Unreadable]:
    """Scout opens every session beside the one that it is given, so it is given a copy that lies alone."""

    async def read(copy: Path) -> list[Any]:
        return [each async for each in claude_code(copy)]

    requests, is_subagent = _Requests(), file.name.startswith("agent-")
    with TemporaryDirectory() as scratch, file.open(encoding="utf-8-sig", errors="replace") as lines:
        copy = Path(scratch, "session.jsonl")
        with copy.open("w", encoding="utf-8") as kept:
            for number, line in enumerate(lines, 1):
                try:
                    record = dict(json.loads(line.strip() or "{}"))
                except (ValueError, TypeError):
                    yield Unreadable(f"line {number}", "it is not JSON, so the session is read only up to it")
                    break
                requests.note(record)
                if record:  # a subagent's file is a conversation of its own
                    kept.write(json.dumps(record | {"isSidechain": False} if is_subagent else record) + "\n")
        with ThreadPoolExecutor(1) as thread:  # this one may already be running an event loop
            conversations = thread.submit(asyncio.run, read(copy)).result()
    for number, each in enumerate(conversations, 1):
        found = decisions_of(each.events, each.messages).items()
        decisions = [requests.completed(id, decision) for id, decision in found if decision.model != _NO_MODEL]
        yield Transcript(f"conversation {number}", decisions)


def _precedes_replies(entry: Entry) -> bool:
    return entry.role != "assistant"


class _Requests:
    """The system prompt, tools and opening of each request. Recent clients log these, and Scout skips them."""

    def __init__(self) -> None:
        self._shapes: dict[str, Any] = {}
        self._messages: dict[str, Any] = {}
        self._requests: dict[str, tuple[str, list[str]]] = {}  # a shape, and messages, by their hashes
        self._asked_by: dict[str, str] = {}  # each reply's request

    def note(self, record: Any) -> None:
        with suppress(LookupError, TypeError, AttributeError):  # the format is internal, and may change
            self._note(record)

    def completed(self, reply: str, decision: Decision) -> Decision:
        shape, hashes = self._requests.get(self._asked_by.get(reply, ""), ("", []))
        if shape not in self._shapes:
            return decision
        system, tools = self._shapes[shape]

        def context() -> list[Entry]:
            return [*system, *decision.context()]

        def sent() -> list[Entry]:
            """The opening is logged as it was sent, with the client's reminders. What follows is the session."""
            logged = (
                entry for each in takewhile(self._messages.__contains__, hashes) for entry in self._messages[each]
            )
            opening = list(takewhile(_precedes_replies, logged))
            return [*system, *opening, *dropwhile(_precedes_replies, decision.context())] if opening else context()

        return replace(decision, tools=tools or None, context=context, sent=sent)

    def _note(self, record: Any) -> None:
        match record["type"]:
            case "api-request-shape":
                shape = record["shape"]
                self._shapes[record["shapeHash"]] = entries_of([], shape["system"]), tools_of(shape.get("tools", ()))
            case "api-request-blob":
                self._messages[record["hash"]] = entries_of([record["message"]])
            case "api-request":
                kept = self._requests[record["base"]][1][: record["keep"]] if record["keep"] else []
                self._requests[record["id"]] = record["shapeHash"], [*kept, *record["tail"]]
            case "assistant":
                self._asked_by[record["message"]["id"]] = record["requestRef"]
