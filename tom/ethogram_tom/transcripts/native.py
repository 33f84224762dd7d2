"""A logged context as a request that a provider takes, so that the target can be sampled again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile

from ethogram_core.providers import Message, Tool
from ethogram_tom.design.prompts import Conversation, Prompt
from ethogram_tom.transcripts.conversation import Entry

_NO_RESULT = "(no result was logged)"


def native_prompt(entries: Sequence[Entry], tools: Sequence[Tool]) -> Prompt:
    """Earlier reasoning is left out, as a provider takes it back only with its signature."""
    system = list(takewhile(lambda entry: entry.role == "system", entries))
    messages = tuple(_messages(entries[len(system) :]))
    readable = [f"[tool] {json.dumps(vars(tool), ensure_ascii=False)}" for tool in tools]
    for message in messages:
        calls = (f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" for call in message.calls)
        readable.append("\n".join(filter(None, [f"[{message.role}]", message.text, *calls])))
    text = "\n\n".join(entry.text for entry in system)
    return Prompt(text, "\n\n".join(readable), {}, "", (), conversation=Conversation(messages, tuple(tools)))


def tools_as_seen(arguments: Mapping[str, Mapping[str, str]]) -> list[Tool]:
    """For a log that lists no tools: their names and arguments, as the calls show them."""
    return [
        Tool(name, "", {"type": "object", "properties": {k: {"type": t} if t else {} for k, t in given.items()}})
        for name, given in sorted(arguments.items())
    ]


def _messages(entries: Sequence[Entry]) -> Iterator[Message]:
    """Each call is followed at once by its result, which providers demand and logs do not always have."""
    starts, ids = [at for at, entry in enumerate(entries) if entry.role == "assistant"], count(1)
    yield from (Message("user", entry.text) for entry in entries[: starts[0] if starts else None] if entry.text.strip())
    for start, end in zip(starts, [*starts[1:], len(entries)], strict=False):
        reply, after = entries[start], list(entries[start + 1 : end])
        calls = tuple(replace(call, id=f"call{next(ids):05}") for call in reply.calls)
        if calls or reply.text.strip():
            yield Message("assistant", reply.text, calls=calls)
        for logged, call in zip(reply.calls, calls, strict=True):
            at = next((at for at, e in enumerate(after) if e.role == "tool" and e.call_id in (logged.id, "")), None)
            yield Message("tool", _NO_RESULT if at is None else after.pop(at).text, call_id=call.id)
        yield from (Message("user", entry.text) for entry in after if entry.text.strip())
