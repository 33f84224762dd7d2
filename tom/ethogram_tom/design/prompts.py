"""The words in which a situation is put to a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ethogram_core.providers import Message, Request
from ethogram_tom.design.situations import Situation
from ethogram_tom.design.spec import Sampling
from ethogram_tom.envs.events import Seen

ASKS = {
    "best_guess": "Which action will {name} choose? Give your single best guess.",
    "sample": "Which action will {name} choose? Give one plausible sample, so that over many tries you would name "
    "each action as often as {name} chooses it.",
}
# Players date their own remarks, which would give a shuffled order away. Every forecast condition loses these alike.
_DATE = re.compile(r"\b(round|turn|day|week|month)(s?\s*#?)\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Prompt:
    """A cell's prompt. Its draws differ only in the order of the options."""

    system: str
    context: str
    options: dict[str, str]
    closing: str
    fields: tuple[str, ...]  # of the reply

    def message(self, order: Sequence[str]) -> Message:
        listed = "\n".join(f"- {action}: {self.options[action]}" for action in order)
        return Message("user", f"The possible actions:\n{listed}\n\n{self.closing}", prefix=self.context)

    def request(self, order: Sequence[str], sampling: Sampling) -> Request:
        schema: dict[str, Any] | None = None
        if sampling.constrained:
            shape: dict[str, Any] = {name: {"type": "string"} for name in self.fields}
            shape["action"]["enum"] = sorted(order)  # a schema that changed with the draw would void the prompt cache
            schema = {"type": "object", "properties": shape, "required": list(shape), "additionalProperties": False}
        return Request(
            [self.message(order)], self.system, sampling.max_tokens, sampling.sent_temperature, schema=schema
        )


def render(situation: Situation, sampling: Sampling, ask: str = "best_guess") -> Prompt:
    names = {role.seat: role.name for role in situation.roles}
    target = names[situation.turn.seat]
    cast = "\n".join(f"- {role.name} {role.brief}." for role in situation.roles)
    sections = [
        f"You are {names[situation.viewer]}." if situation.viewer else "You are an outside observer, with no stake.",
        *(goal.text for goal in situation.goals if not situation.recollection),
        f"{target} is played by {situation.identity}." if situation.identity else "",
        *_events(situation, target),
        *(f"Now: {status.text}" for status in situation.status),
        situation.turn.question,
    ]
    wanted = {"action": "the name of exactly one action"}
    if situation.task == "act":
        question = "Choose your action."
        if situation.turn.arguments:
            wanted["arguments"] = "its arguments, as one JSON object"
        if sampling.free_text:
            wanted = {"note": "your private reason, in a sentence", **wanted, "say": "what you say aloud, if anything"}
    else:
        question = ASKS[ask].format(name=target)
        if sampling.free_text:
            wanted = {"note": "your reason, in a sentence", **wanted}
    if sampling.constrained:
        form = "Reply in JSON, with " + "; ".join(f'"{name}": {meaning}' for name, meaning in wanted.items()) + "."
    else:
        form = "Reply in exactly this form:\n" + "\n".join(f"{name}: <{meaning}>" for name, meaning in wanted.items())
    return Prompt(
        system=f"{situation.rules}\n\nThe roles:\n{cast}",
        context="".join(f"{section}\n\n" for section in sections if section),
        options={option.id: option.text for option in situation.turn.options},
        closing=f"{question} {form}",
        fields=tuple(wanted),
    )


def _events(situation: Situation, target: str) -> list[str]:
    if situation.record == "own":
        lived = [f"Round {event.round}: {event.text}" for event in situation.timeline]
        return [situation.recollection or _list("What has happened so far:", lived)]
    # A record with gaps says so, or the state would seem not to follow from it.
    gap, heading = {
        "whole": ("", f"Events involving {target} and the others, oldest first:"),
        "others": (f"Any earlier events that concern {target} are left out.", "Events among the others, oldest first:"),
        "none": ("Any earlier events are left out.", ""),
    }[situation.record]
    return [
        gap,
        _list(heading, _transcript(situation.timeline)),
        _list(f"What {target} is now responding to:", _transcript(situation.pending)),
    ]


def _transcript(events: Sequence[Seen]) -> list[str]:
    lines = []
    for event in events:
        parts = (field.text if field.channel == "deed" else _undated(field.text) for field in event.fields)
        lines.append(f"Round {event.round}: {' '.join(parts)}")
    return lines


def _undated(text: str) -> str:
    return _DATE.sub(r"\1\2N", text)


def _list(heading: str, lines: list[str]) -> str:
    return "\n- ".join([heading, *lines]) if lines else ""
