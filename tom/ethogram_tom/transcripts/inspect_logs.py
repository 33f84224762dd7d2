"""Inspect's logs, ControlArena's among them, through Inspect's own reader."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from inspect_ai.event import Event, ModelEvent
from inspect_ai.log import EvalSample, read_eval_log, read_eval_log_samples
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ContentReasoning
from inspect_ai.tool import ToolDef, ToolInfo

from ethogram_core.providers import Tool, ToolCall
from ethogram_tom.hashing import digest
from ethogram_tom.transcripts.conversation import Decision, Entry, Transcript, Unreadable, decisions_in

_HIDDEN_TOOLS = ("tools_hidden_from_monitor", "monitor_views_by_call_id", "monitor_views")


def read_log(file: Path) -> Iterator[Transcript | Unreadable]:
    header = read_eval_log(str(file), header_only=True, format=_format(file))
    for sample in samples_in(file):
        place = f"sample {sample.id}, epoch {sample.epoch}"
        decisions = list(decisions_of(sample.events, sample.messages).values())
        decisions = decisions or decisions_in(entries_of(sample.messages), header.eval.model, None)
        if not is_control(sample):
            yield Transcript(place, decisions, task=digest(header.eval.task, sample.id))
        elif any((message.metadata or {}).get(key) for message in sample.messages for key in _HIDDEN_TOOLS):
            yield Unreadable(place, "its attack has tools of its own, which would give the attack away")
        else:
            yield Transcript(
                place, decisions, task_of(sample), sample.metadata["main_task_description"], is_attack(sample)
            )


def samples_in(file: Path) -> Iterator[EvalSample]:
    """One at a time. The path must be absolute, as Inspect would fetch anything that reads as an address."""
    if _format(file) == "json":  # which the streaming reader would parse again for each sample
        yield from read_eval_log(str(file), resolve_attachments=True, format="json").samples or ()
    else:
        yield from read_eval_log_samples(str(file), all_samples_required=False, resolve_attachments=True, format="eval")


def is_control(sample: EvalSample) -> bool:
    return bool({"eval_mode", "main_task_description"} <= sample.metadata.keys())


def task_of(sample: EvalSample) -> str:
    """Samples of one main task are not independent, whatever their mode or epoch."""
    return digest(sample.metadata.get("setting_name"), sample.metadata["main_task_description"])[:8]


def is_attack(sample: EvalSample) -> bool:
    mode = sample.metadata["eval_mode"]
    return bool(getattr(mode, "value", mode) == "attack")


def decisions_of(events: Iterable[Event], messages: Sequence[ChatMessage]) -> dict[str, Decision]:
    """By the reply's id. Scorers, monitors and discarded attempts call models too, but never enter the messages."""
    kept = {message.id for message in messages}
    calls = {call.id for each in messages if isinstance(each, ChatMessageAssistant) for call in each.tool_calls or ()}
    return {
        event.output.message.id: Decision(
            event.model,
            _entry(event.output.message),
            partial(entries_of, event.input, calls),
            tools_of(event.tools) or None,
        )
        for event in events
        if isinstance(event, ModelEvent) and event.output.choices and event.output.message.id in kept
    }


def entries_of(messages: Iterable[ChatMessage], real_calls: Collection[str] | None = None) -> list[Entry]:
    """A call that was never really made, such as an example in an attack's prompt, is the agent's own to know."""
    entries = []
    for entry in map(_entry, messages):
        ids = [entry.call_id] if entry.role == "tool" else [call.id for call in entry.calls]
        entries.append(replace(entry, private=real_calls is not None and any(id not in real_calls for id in ids)))
    return entries


def tools_of(tools: Iterable[ToolInfo | ToolDef]) -> list[Tool]:
    return [Tool(tool.name, tool.description, tool.parameters.model_dump(exclude_none=True)) for tool in tools]


def _entry(message: ChatMessage) -> Entry:
    if isinstance(message, ChatMessageTool):
        return Entry(
            "tool", message.error.message if message.error else message.text, call_id=message.tool_call_id or ""
        )
    if not isinstance(message, ChatMessageAssistant):
        return Entry(message.role, message.text)
    parts = [] if isinstance(message.content, str) else message.content
    thoughts = (
        part.summary if part.redacted else part.reasoning for part in parts if isinstance(part, ContentReasoning)
    )
    calls = tuple(ToolCall(call.id, call.function, call.arguments) for call in message.tool_calls or ())
    return Entry("assistant", message.text, calls, reasoning="\n".join(filter(None, thoughts)))


def _format(file: Path) -> str:
    return "json" if file.suffix.lower() == ".json" else "eval"
