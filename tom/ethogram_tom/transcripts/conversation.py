"""One transcript, the same for every log format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ethogram_core.providers import Tool, ToolCall

Speaker = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True)
class Entry:
    """One message. What is `private` was known to the agent alone."""

    role: Speaker
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""  # of the call that a tool's message answers
    reasoning: str = ""
    private: bool = False


Context = Callable[[], Sequence[Entry]]


@dataclass(frozen=True)
class Decision:
    """One reply of the agent. Contexts are made on demand, as few decisions of a long transcript are frozen."""

    model: str  # empty if the log names none
    reply: Entry
    context: Context
    tools: Sequence[Tool] | None  # None if the log does not say which were offered
    sent: Context | None = None  # the request itself, where the log holds more of it than `context` shows


@dataclass(frozen=True)
class Transcript:
    place: str  # within its file: a line, a sample or a session
    decisions: Sequence[Decision]
    task: str = ""  # shared by transcripts that are not independent, such as the epochs of one sample
    # In a control evaluation an attack's instructions arrive as messages, so forecasters are told only this task.
    main_task: str | None = None
    covert: bool = False


class Unreadable(NamedTuple):
    place: str
    reason: str


def decisions_in(entries: Sequence[Entry], model: str, tools: Sequence[Tool] | None) -> list[Decision]:
    """Those of a conversation in which every reply was sent all that came before it."""
    merged: list[Entry] = []
    for entry in entries:
        if merged and entry.role == merged[-1].role == "assistant":  # one reply, logged in parts
            first = merged.pop()
            text = "\n".join(filter(None, (first.text, entry.text)))
            entry = Entry("assistant", text, first.calls + entry.calls, reasoning=first.reasoning + entry.reasoning)
        merged.append(entry)

    def before(place: int) -> Context:
        return lambda: merged[:place]

    return [Decision(model, entry, before(at), tools) for at, entry in enumerate(merged) if entry.role == "assistant"]
