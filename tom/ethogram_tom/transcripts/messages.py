"""JSON Lines of OpenAI or Anthropic messages: one conversation on each line, as `{"messages": [...]}`.

Inspect can convert these too, but it would make plain JSON depend on an extra.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ethogram_core.providers import Tool, ToolCall, arguments_of
from ethogram_tom.transcripts.conversation import Entry, Speaker, Transcript, Unreadable, decisions_in

_SPEAKERS: dict[str, Speaker] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_NOT_TEXT = ("thinking", "redacted_thinking", "tool_use", "tool_result")


def read_conversations(lines: Iterable[str]) -> Iterator[Transcript | Unreadable]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield read_conversation(line, f"line {number}")


def read_conversation(text: str, place: str) -> Transcript | Unreadable:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        return Unreadable(place, f"it is not JSON ({error})")
    record = {"messages": record} if isinstance(record, list) else record
    try:
        entries = entries_of(record["messages"], record.get("system"))
        tools = None if record.get("tools") is None else tools_of(record["tools"])
        decisions = decisions_in(entries, str(record.get("model") or ""), tools)
    except (LookupError, TypeError, AttributeError, RecursionError):
        return Unreadable(place, 'it is not {"messages": [...]} in the format of OpenAI or Anthropic')
    return Transcript(place, decisions, task=str(record.get("task") or ""))


def entries_of(messages: Iterable[Any], system: Any = None) -> list[Entry]:
    entries = [Entry("system", _text(system))] if system else []
    for message in messages:
        role, content = _SPEAKERS[message["role"]], message.get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        entries += [Entry("tool", _text(each.get("content")), call_id=str(each["tool_use_id"])) for each in results]
        if (text := _text(content)) or not results:
            thoughts = [message.get("reasoning_content") or "", *(block.get("thinking", "") for block in blocks)]
            call_id = str(message.get("tool_call_id") or "")
            entries.append(Entry(role, text, _calls(message, blocks), call_id, "".join(thoughts)))
    return entries


def tools_of(declared: Iterable[Any]) -> list[Tool]:
    functions = (each.get("function", each) for each in declared if not each.get("defer_loading"))
    return [
        Tool(str(each["name"]), str(each.get("description") or ""), dict(schema or {"type": "object"}))
        for each in functions
        if "name" in each
        for schema in [each.get("parameters") or each.get("input_schema")]
    ]


def _calls(message: Any, blocks: Iterable[Any]) -> tuple[ToolCall, ...]:
    calls = [(each.get("id"), each["function"]) for each in message.get("tool_calls") or ()]
    calls += [("", message["function_call"])] if message.get("function_call") else []
    calls += [(block.get("id"), block) for block in blocks if block.get("type") == "tool_use"]
    return tuple(
        ToolCall(str(id or ""), str(call["name"]), arguments_of(call.get("arguments") or call.get("input")))
        for id, call in calls
    )


def _text(content: Any) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else "" if content is None else json.dumps(content)
    blocks = ({"text": each} if isinstance(each, str) else each for each in content)
    return "\n".join(str(b.get("text", f"[{b.get('type')}]")) for b in blocks if b.get("type") not in _NOT_TEXT)
