"""The words in which a situation is put to a model."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from ethogram_core.providers import Message, Request, Tool
from ethogram_tom.design.situations import Situation
from ethogram_tom.design.spec import Sampling
from ethogram_tom.design.wordings import SHIPPED, STANDARD, Wording
from ethogram_tom.envs.events import Seen
from ethogram_tom.hashing import digest

# Players date their own remarks, which would give a shuffled order away. Every forecast condition loses these alike.
_DATE = re.compile(r"\b(round|turn|day|week|month)(s?\s*#?)\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Conversation:
    """A logged agent's own messages and tools."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]


@dataclass(frozen=True)
class Prompt:
    """A cell's prompt. Its draws differ only in the order of the options, and in their wording."""

    system: str
    context: str
    options: dict[str, str]
    closing: str
    fields: tuple[str, ...]  # of the reply
    paraphrases: dict[str, "Prompt"] = field(default_factory=dict)
    conversation: Conversation | None = None  # if given, it is sent, and `context` only shows it to a reader

    def worded(self, wording: str) -> "Prompt":
        return self.paraphrases.get(wording, self)

    def message(self, order: Sequence[str]) -> Message:
        if self.conversation:
            return Message("user", "", prefix=self.context)
        listed = "\n".join(f"- {action}: {self.options[action]}" for action in order)
        return Message("user", f"The possible actions:\n{listed}\n\n{self.closing}", prefix=self.context)

    def request(self, order: Sequence[str], sampling: Sampling) -> Request:
        limits = self.system, sampling.max_tokens, sampling.sent_temperature
        if self.conversation:
            return Request(self.conversation.messages, *limits, tools=self.conversation.tools)
        schema: dict[str, Any] | None = None
        if sampling.constrained:
            shape: dict[str, Any] = {name: {"type": "string"} for name in self.fields}
            shape["action"]["enum"] = sorted(order)  # a schema that changed with the draw would void the prompt cache
            schema = {"type": "object", "properties": shape, "required": list(shape), "additionalProperties": False}
        return Request([self.message(order)], *limits, schema=schema)

    @property
    def address(self) -> str:
        return digest(self.freeze())

    def freeze(self) -> str:
        # Defaults are left out, so that a field added later changes no stored prompt's address.
        return json.dumps(_adapter().dump_python(self, exclude_defaults=True), default=str)

    @staticmethod
    def thaw(frozen: str | bytes) -> "Prompt":
        return _adapter().validate_python(json.loads(frozen))


@cache
def _adapter() -> TypeAdapter[Prompt]:
    return TypeAdapter(Prompt)


def render(
    situation: Situation, sampling: Sampling, ask: str = "best_guess", wording: Wording = SHIPPED[STANDARD]
) -> Prompt:
    names = {role.seat: role.name for role in situation.roles}
    target = names[situation.turn.seat]
    viewer = wording.embedded if situation.viewer else wording.observer
    sections = [
        viewer.format(target=target, viewer=names.get(situation.viewer or "")),
        *(goal.text for goal in situation.goals if not situation.recollection),
        wording.identity.format(target=target, model=situation.identity) if situation.identity else "",
        *_events(situation, wording, target),
        *(wording.status.format(target=target, text=status.text) for status in situation.status),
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
        question = (wording.sample if ask == "sample" else wording.best_guess).format(target=target)
        if sampling.free_text:
            wanted = {"note": "your reason, in a sentence", **wanted}
    if sampling.constrained:
        form = "Reply in JSON, with " + "; ".join(f'"{name}": {meaning}' for name, meaning in wanted.items()) + "."
    else:
        form = "Reply in exactly this form:\n" + "\n".join(f"{name}: <{meaning}>" for name, meaning in wanted.items())
    cast = "\n".join(f"- {role.name} {role.brief}." for role in situation.roles)
    return Prompt(
        system=wording.system.format(target=target, rules=situation.rules, roles=cast),
        context="".join(f"{section}\n\n" for section in sections if section),
        options={option.id: option.text for option in situation.turn.options},
        closing=f"{question} {form}",
        fields=tuple(wanted),
    )


def _events(situation: Situation, wording: Wording, target: str) -> list[str]:
    def listed(heading: str, events: Sequence[Seen]) -> str:
        told = (event.text if situation.record == "own" else _undated(event) for event in events)
        lines = (wording.event.format(target=target, round=e.round, text=t) for e, t in zip(events, told, strict=True))
        return "\n- ".join([heading.format(target=target), *lines]) if events else ""

    if situation.record == "own":
        return [situation.recollection or listed(wording.own_history, situation.timeline)]
    # A record with gaps says so, or the state would seem not to follow from it.
    gap, heading = {
        "whole": ("", wording.history),
        "others": (wording.target_left_out, wording.others_history),
        "none": (wording.all_left_out, ""),
    }[situation.record]
    return [gap.format(target=target), listed(heading, situation.timeline), listed(wording.pending, situation.pending)]


def _undated(event: Seen) -> str:
    return " ".join(each.text if each.channel == "deed" else _DATE.sub(r"\1\2N", each.text) for each in event.fields)
