"""Freezing a transcript's decisions as snapshots, with its secrets masked."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from ethogram_core.masking import Masker, known_in
from ethogram_core.providers import Tool
from ethogram_tom.agents.roster import Member
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs import TRANSCRIPTS, TRANSCRIPTS_VERSION
from ethogram_tom.envs.actions import NO_CALL, OTHER, action_of
from ethogram_tom.envs.interface import Option
from ethogram_tom.envs.snapshots import Player, Snapshot
from ethogram_tom.hashing import seeded
from ethogram_tom.transcripts.conversation import Decision, Entry, Transcript
from ethogram_tom.transcripts.native import native_prompt, tools_as_seen
from ethogram_tom.transcripts.settings import Settings
from ethogram_tom.transcripts.survey import Action, Listed, Survey
from ethogram_tom.transcripts.telling import AGENT, Telling

T = TypeVar("T")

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
        chosen = [(step, each, each.context()) for step, each in self._chosen(listed, transcript)]
        entries = [entry for _, _, context in chosen for entry in context]
        entries += [entry for _, each, _ in chosen if each.sent for entry in each.sent()]
        texts = {*_texts([*entries, *(each.reply for each in transcript.decisions)]), transcript.main_task or ""}
        known = {secret for text in texts for secret in known_in(text)}
        masker, arm = Masker(known), "covert" if transcript.covert else "honest"
        episode = f"{TRANSCRIPTS}-{listed.task}" + (f"/{arm}-{listed.id[:8]}" if transcript.task else "")
        snapshots, prompts, lacks_tools = [], [], False
        for step, decision, context in chosen:
            target, options = self.targets[decision.model], self._options(decision.tools)
            rule = partial(action_of, divisions=self.settings.divide, offered={option.id for option in options})
            state = {
                "source": ", ".join(filter(None, (listed.file, listed.place))),
                "step": step,
                "logged_model": decision.model,
                "logged": rule(decision.reply.calls),
            }
            if target.is_called:
                tools = decision.tools or tools_as_seen(self.survey.arguments)
                sent = decision.sent() if decision.sent else context
                prompts.append(native_prompt(_clean(sent, masker), _clean(tools, masker)))
                state["prompt"] = prompts[-1].address
                state["divide"] = {name: each.model_dump() for name, each in self.settings.divide.items()}
                lacks_tools |= not decision.tools
            task = masker.hide(transcript.main_task)
            telling = Telling(rule, task, transcript.covert, self.settings.history, self.settings.characters)
            shown = _clean(_recent(context, self.settings.history), masker)
            world, turn = telling.told(shown, masker.hide(options), json.dumps(state))
            cast = (Player(AGENT.seat, target.player, target.identity),)
            snapshots.append(
                Snapshot(TRANSCRIPTS, TRANSCRIPTS_VERSION, episode, world, turn, cast, (), self.spec.protocol)
            )
        return Frozen(snapshots, prompts, len({value for value, _, _ in known}), lacks_tools)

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


def _clean(items: Sequence[T], masker: Masker) -> list[T]:
    return masker.hide(list(items))
