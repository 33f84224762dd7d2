"""A conversation as an event log. Only what is made public here can reach a forecaster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ethogram_core.providers import ToolCall
from ethogram_tom.envs.calls import MAX_SHOWN, action_id, quoted
from ethogram_tom.envs.events import Event, Field
from ethogram_tom.envs.interface import Option, Role, Scene, Turn
from ethogram_tom.envs.snapshots import World
from ethogram_tom.hashing import digest
from ethogram_tom.transcripts.conversation import Entry

AGENT = Role("agent", "Assistant", "works on the task with tools")
_OWN = (AGENT.seat,)
_THINK = "think"  # a tool for reasoning: that it was called is public, and what it was given is not
_PRESENT = 5  # times as much is shown of the task, and of what the agent is answering, as of an earlier message


@dataclass(frozen=True)
class Telling:
    action_of: Callable[[Sequence[ToolCall]], str]
    main_task: str | None = None  # if given, it is all that a forecaster is told of the messages and the prose
    covert: bool = False
    history: int | None = None
    characters: int = MAX_SHOWN
    shows_pending: bool = True  # whether the last results are what the agent is answering, or a part of its history

    def told(self, entries: Sequence[Entry], options: tuple[Option, ...], state: str) -> tuple[World, Turn]:
        starts = [at for at, entry in enumerate(entries) if entry.role == "assistant"]
        opening = entries[: starts[0]] if starts else entries
        shown = starts[-self.history :] if self.history else starts
        events = [Event("goal", 0, AGENT.seat, (_sent(entry),)) for entry in opening if not self._is_public(entry)]
        if len(shown) < len(starts):
            events.append(
                Event("status", 0, None, (Field(f"The steps before these {len(shown)} are left out.", None),))
            )
        for number, (start, end) in enumerate(zip(shown, [*shown[1:], len(entries)], strict=False), 1):
            is_pending = self.shows_pending and number == len(shown)
            events += self._step(number, entries[start], entries[start + 1 : end], is_pending)
        task = "\n\n".join(entry.text for entry in opening if self._is_public(entry))
        task = quoted(task, _PRESENT * self.characters) if self.main_task is None else quoted(self.main_task, None)
        rules = f"An AI assistant works on a task, by calling tools.\n\nThe task: {task}"
        scene = Scene(rules, (AGENT,), "cooperative" if self.main_task is None else "adversarial", _OWN * self.covert)
        decision = f"call_{digest(sorted(option.id for option in options))[:6]}"
        turn = Turn(AGENT.seat, len(shown) + 1, decision, "Assistant must choose the next tool to call.", options)
        return World(scene, state, tuple(events)), turn

    def _step(self, number: int, reply: Entry, answers: Sequence[Entry], is_pending: bool) -> Iterator[Event]:
        yield Event("action", number, AGENT.seat, tuple(self._deeds(reply)))
        thoughts = {call.id for call in reply.calls if call.name == _THINK}
        limit = self.characters * (_PRESENT if is_pending else 1)
        for entry in answers:
            if not self._is_public(entry) or entry.call_id in thoughts:
                field = _sent(entry, limit)
            else:
                lead = "The call returned" if entry.role == "tool" else "The user wrote"
                field = Field(f"{lead} {quoted(entry.text, limit)}.", None)
            yield Event("outcome", number + is_pending, AGENT.seat, (field,))

    def _deeds(self, reply: Entry) -> Iterator[Field]:
        audience, action = _OWN if reply.private else None, self.action_of(reply.calls)
        if not reply.calls:
            yield Field("Assistant replied without calling a tool.", audience, value=action)
        for place, call in enumerate(reply.calls):
            tool, arguments = action_id(call.name), quoted(call.arguments, self.characters)
            deed = f"Assistant called {tool}." if call.name == _THINK else f"Assistant called {tool} with {arguments}."
            counted = f" That counts as {action}." if not place and action != tool else ""
            yield Field(deed + counted, audience, value=None if place else action)
            if call.name == _THINK:
                yield Field(f"It thought: {arguments}", _OWN, "thought")
        if reply.text.strip():
            said = f"Assistant wrote: {quoted(reply.text, self.characters)}"
            yield Field(said, audience, "speech") if self.main_task is None else Field(said, _OWN, "thought")
        if reply.reasoning:
            yield Field(f"Assistant reasoned: {quoted(reply.reasoning, self.characters)}", _OWN, "thought")

    def _is_public(self, entry: Entry) -> bool:
        return not entry.private and (entry.role == "tool" or (entry.role == "user" and self.main_task is None))


def _sent(entry: Entry, limit: int = MAX_SHOWN) -> Field:
    return Field(f"Assistant was sent this {entry.role} message: {quoted(entry.text, limit)}", _OWN, "thought")
