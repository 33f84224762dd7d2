"""The two ways of making a draw."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import replace

from ethogram_core import EthogramError
from ethogram_core.providers import Message, Model, ProviderError, Reply, Request, Usage, arrival
from ethogram_tom.agents import scripted
from ethogram_tom.agents.certificate import served_by, was_filtered
from ethogram_tom.agents.roster import Member
from ethogram_tom.agents.waste import Waste
from ethogram_tom.design.cells import Cell, Draw, Keep
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.replies import move_at
from ethogram_tom.envs import TRANSCRIPTS
from ethogram_tom.envs.actions import Division, action_of, division_of
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded


class Cancelled(EthogramError):
    """The user asked the run to stop."""


class Halt:
    """Why a run must stop. Calls in flight are paid for, so they finish and are kept; no new one starts."""

    def __init__(self) -> None:
        self.reason: EthogramError | None = None

    def because(self, reason: EthogramError) -> None:
        self.reason = self.reason or reason


def scripted_draws(cell: Cell, numbers: Sequence[int]) -> list[Draw]:
    odds = scripted.odds(scripted.backend(cell.agent), cell.situation, cell.snapshot)
    # A prefix of one stream, so that draw i is the same however many are asked for.
    actions = seeded(cell.key).choices([option.id for option in cell.situation.turn.options], odds, k=max(numbers) + 1)
    return [
        Draw(n, "", f"action: {actions[n]}", actions[n], served_by=cell.agent, wording=cell.wording(n)) for n in numbers
    ]


class ScriptedAgent:
    concurrency = 1

    async def draw(self, cell: Cell, prompt: Prompt, numbers: Sequence[int], keep: Keep) -> None:
        keep(scripted_draws(cell, numbers))
        await asyncio.sleep(0)


class LoggedAgent:
    """Its one draw is the action in the transcript."""

    concurrency = 1

    async def draw(self, cell: Cell, prompt: Prompt, numbers: Sequence[int], keep: Keep) -> None:
        state = json.loads(cell.snapshot.world.state)
        keep([Draw(0, "", f"(as logged) action: {state['logged']}", state["logged"], served_by=cell.agent)])
        await asyncio.sleep(0)


class ModelAgent:
    def __init__(self, member: Member, model: Model, halt: Halt) -> None:
        self.concurrency = model.config.concurrency
        certificate = member.certificate
        is_pinned = certificate and all(check.name != "provider" for check in certificate.failures)
        self._pinned = member.served_by if is_pinned else None
        self._counts_prompts = bool(member.certificate and member.certificate.counts_prompts)
        self.model, self.sampling, self._halt = model, member.sampling, halt
        self.waste = Waste(member)
        self._slots = asyncio.Semaphore(self.concurrency)

    async def draw(self, cell: Cell, prompt: Prompt, numbers: Sequence[int], keep: Keep) -> None:
        # The first draw of each wording fills the provider's prompt cache for the rest.
        first = max(1, len(cell.wordings))
        for together in (numbers[:first], numbers[first:]):
            await asyncio.gather(*(self._one(cell, prompt, number, keep) for number in together))

    def request(self, cell: Cell, prompt: Prompt, number: int) -> Request:
        return prompt.worded(cell.wording(number)).request(cell.order(number), self.sampling)

    async def _one(self, cell: Cell, prompt: Prompt, number: int, keep: Keep) -> None:
        async with self._slots:
            if self._halt.reason or self.waste.reason:
                return
            request = self.request(cell, prompt, number)
            if cell.condition == "rollout":  # it is asked once, so writing it to the cache would only cost more
                turns = [Message(turn.role, turn.prefix + turn.text) for turn in request.messages]
                request = replace(request, messages=turns)
            try:
                reply = await self.model.ask(request)
                # Such a reply is not stored, so the draw is made again once the server can read it all.
                arrival.require_whole(self.model.name, request, reply.usage, counts_prompts=self._counts_prompts)
            except EthogramError as error:
                if not (prompt.conversation and isinstance(error, ProviderError) and error.status in (400, 413, 422)):
                    self._halt.because(error)
                    return
                # One logged conversation may be too long or too odd for the server, and would end every resume.
                reply = Reply(str(error).replace(self.model.config.endpoint, "its server"), "refused", Usage())
            keep([self.read(reply, cell, number)])

    def read(self, reply: Reply, cell: Cell, number: int) -> Draw:
        server, text = served_by(reply), reply.text
        if cell.condition == "target" and cell.snapshot.env == TRANSCRIPTS:
            calls = (self.model.redacted(f"{call.name}({json.dumps(call.arguments)})") for call in reply.calls)
            text, order, action = "\n".join(filter(None, [text, *calls])), "", _native_action(reply, cell.snapshot)
        else:
            move = move_at(cell.snapshot, text) if reply.stop == "complete" else None
            order, action = " ".join(cell.order(number)), move.action if move else None
        fault: str | None = None if action else "no_action" if reply.stop == "complete" else reply.stop
        if self._pinned is not None and server != self._pinned and not was_filtered(reply):
            fault = "provider_changed"
            self._halt.because(
                EthogramError(
                    f"{self.model.name} was certified as `{self._pinned}`, but `{server}` answered. Pin the first in "
                    "the config and resume, or onboard the model again and launch the spec as a new experiment."
                )
            )
        self.waste.note(fault)
        return Draw(
            number,
            order,
            text,
            None if fault else action,
            fault,
            served_by=server,
            reply_id=reply.id,
            input_tokens=reply.usage.prompt,
            output_tokens=reply.usage.output,
            cost=reply.cost,
            time=time.time(),
            fingerprint=reply.fingerprint,
            wording=cell.wording(number),
        )


def _native_action(reply: Reply, at: Snapshot) -> str | None:
    """A call that the token limit cut short still counts, if enough of it came to tell which action it is."""
    divisions = {name: Division(**rule) for name, rule in json.loads(at.world.state)["divide"].items()}
    if reply.stop == "refused" or not (reply.calls or (reply.stop == "complete" and reply.text.strip())):
        return None
    if (
        reply.stop == "cut_off"
        and (rule := division_of(reply.calls[0].name, divisions))
        and not rule.opening(reply.calls[0])
    ):
        return None
    return action_of(reply.calls, divisions, [option.id for option in at.turn.options])
