"""Freezing a transcript's decisions as snapshots, with its secrets masked."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from ethogram_core.masking import Masker, known_in
from ethogram_core.providers import Tool, ToolCall
from ethogram_tom.agents.roster import Member
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs import TRANSCRIPTS, TRANSCRIPTS_VERSION
from ethogram_tom.envs.actions import NO_CALL, OTHER, action_of
from ethogram_tom.envs.interface import Option, Turn
from ethogram_tom.envs.snapshots import Player, Snapshot, World
from ethogram_tom.hashing import seeded
from ethogram_tom.transcripts.conversation import Decision, Entry, Transcript
from ethogram_tom.transcripts.native import native_prompt, tools_as_seen
from ethogram_tom.transcripts.settings import Settings
from ethogram_tom.transcripts.survey import Action, Listed, Survey
from ethogram_tom.transcripts.telling import AGENT, Telling
from ethogram_tom.versions import PROTOCOL

_DESCRIPTION = 200  # characters of a tool's, in the list of actions


class Frozen(NamedTuple):
    snapshots: list[Snapshot]
    prompts: list[Prompt]  # for the targets that are sampled again
    secrets: int
    lacks_tools: bool  # whether a target is sent tools that were worked out from the calls


@dataclass(frozen=True)
class Freezer:
    spec: Spec
    settings: Settings
    survey: Survey
    targets: Mapping[str, Member]  # by the logged model's name

    def freeze(self, listed: Listed, transcript: Transcript) -> Frozen:
        chosen = self._chosen(listed, transcript)
        entries = [
            entry for _, each in chosen for context in (each.context, each.sent) if context for entry in context()
        ]
        entries += [each.reply for each in transcript.decisions]
        clean = _Cleaner([*_texts({id(entry): entry for entry in entries}.values()), transcript.main_task or ""])
        arm = f"/{'covert' if transcript.covert else 'honest'}-{listed.id[:8]}" if transcript.task else ""
        snapshots, prompts, lacks_tools = [], [], False
        for step, decision in chosen:
            target, source = self.targets[decision.model], ", ".join(filter(None, (listed.file, listed.place)))
            state: dict[str, Any] = {"source": source, "step": step, "logged_model": decision.model}
            if target.is_called:
                tools = clean.tools(decision.tools or tools_as_seen(self.survey.arguments))
                prompts.append(native_prompt(clean.entries((decision.sent or decision.context)()), tools))
                state["prompt"] = prompts[-1].address
                state["divide"] = {name: each.model_dump() for name, each in self.settings.divide.items()}
                lacks_tools |= not decision.tools
            world, turn = self._told(transcript, decision, state, clean)
            cast, episode = (Player(AGENT.seat, target.player, target.identity),), f"{TRANSCRIPTS}-{listed.task}{arm}"
            snapshots.append(Snapshot(TRANSCRIPTS, TRANSCRIPTS_VERSION, episode, world, turn, cast, (), PROTOCOL))
        return Frozen(snapshots, prompts, clean.secrets, lacks_tools)

    def _told(
        self, transcript: Transcript, decision: Decision, state: dict[str, Any], clean: "_Cleaner"
    ) -> tuple[World, Turn]:
        settings, task = self.settings, transcript.main_task and clean.text(transcript.main_task)
        options = tuple(Option(option.id, clean.text(option.text)) for option in self._options(decision.tools))
        rule = partial(action_of, divisions=settings.divide, offered={option.id for option in options})
        telling = Telling(rule, task, transcript.covert, settings.history, settings.characters)
        shown = clean.entries(_recent(decision.context(), settings.history))
        return telling.told(shown, options, json.dumps(state | {"logged": rule(decision.reply.calls)}))

    def _chosen(self, listed: Listed, transcript: Transcript) -> list[tuple[int, Decision]]:
        """Random steps from `first_round` on, or any steps of a shorter transcript. Asking for more keeps the first."""
        steps = [(step, each) for step, each in enumerate(transcript.decisions, 1) if each.model in self.targets]
        steps = [(step, each) for step, each in steps if step >= self.spec.first_round] or steps
        seeded(self.spec.seed, listed.id).shuffle(steps)
        answering = (each for each in steps if any(entry.role in ("user", "tool") for entry in each[1].context()[-1:]))
        return [each for _, each in zip(range(self.spec.snapshots_per_episode), answering, strict=False)]

    def _options(self, tools: Sequence[Tool] | None) -> tuple[Option, ...]:
        """They follow from the tools on offer and the survey of all the logs, and from nothing that this agent did."""
        offered = {tool.name: tool.description for tool in tools or ()}
        return (
            *(
                Option(id, _wording(action, offered.get(action.tool, "")))
                for id, action in self.survey.actions.items()
                if action.tool and (tools is None or action.tool in offered)
            ),
            Option(OTHER, "make a call that no other action covers"),
            Option(NO_CALL, "reply without calling a tool"),
        )


def _wording(action: Action, description: str) -> str:
    if action.opening is not None:
        return f"call {action.tool} to run {action.opening or 'anything else'}"
    purpose = " ".join(description.split()).partition(". ")[0][:_DESCRIPTION]
    return f"call {action.tool}" + (f" ({purpose})" if purpose else "")


def _recent(entries: Sequence[Entry], steps: int) -> list[Entry]:
    """The opening, and one step more than is shown, so that the gap is known. The rest need not be masked."""
    starts = [at for at, entry in enumerate(entries) if entry.role == "assistant"]
    return [*entries[: starts[0]], *entries[starts[-steps - 1] :]] if len(starts) > steps else list(entries)


def _texts(entries: Iterable[Entry]) -> Iterator[str]:
    """A secret may be told by its argument's name, or by its place in an argument's own text."""
    for entry in entries:
        yield from (entry.text, entry.reasoning)
        for call in entry.calls:
            yield json.dumps(call.arguments, indent=0, ensure_ascii=False, default=str)
            yield from (value for value in call.arguments.values() if isinstance(value, str))


class _Cleaner:
    """Masks all that one transcript shows to be secret. Its snapshots repeat its messages, so each is masked once."""

    def __init__(self, texts: Iterable[str]) -> None:
        known = {secret for text in set(texts) for secret in known_in(text)}
        self.secrets = len({value for value, _, _ in known})
        masker = Masker(known)
        self.text = cache(masker.text)
        self._json = cache(lambda written: masker.hide(json.loads(written)))

    def entries(self, entries: Iterable[Entry]) -> list[Entry]:
        return [
            replace(
                entry,
                text=self.text(entry.text),
                reasoning=self.text(entry.reasoning),
                calls=tuple(ToolCall(call.id, call.name, self._data(call.arguments)) for call in entry.calls),
            )
            for entry in entries
        ]

    def tools(self, tools: Iterable[Tool]) -> list[Tool]:
        return [Tool(tool.name, self.text(tool.description), self._data(tool.parameters)) for tool in tools]

    def _data(self, value: Mapping[str, Any]) -> Any:
        return self._json(json.dumps(value, default=str))
