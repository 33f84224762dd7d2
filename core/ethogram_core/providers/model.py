"""One configured model: bounded concurrency, retries, accounting and parsed replies over any wire format."""

import asyncio
import json
import random
import zlib
from dataclasses import replace
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from ethogram_core.config import ModelConfig
from ethogram_core.providers import arrival
from ethogram_core.providers.budget import Budget
from ethogram_core.providers.credentials import key_for, without_key, without_secrets
from ethogram_core.providers.messages import (
    AttemptFailed,
    Message,
    ProviderError,
    Reply,
    Request,
    UnusableReply,
    Usage,
    Wire,
)
from ethogram_core.providers.prices import Tariff, cost_of

M = TypeVar("M", bound=BaseModel)

_FIRST_DELAY, _LONGEST_DELAY = 0.5, 120.0
# How far the limit of a cut-off reply is raised. Anthropic asks for streaming above its figure.
_LARGEST_RETRY = {"anthropic": 21_000, "openai": 64_000}
_TAIL, _LOOPING = 1_000, 0.15  # characters, and the share that they compress to. Prose and JSON keep over twice that
_LONGEST_REASONING = 32_000
_ADVICE = {
    401: "Check the key.",
    402: "Check the account's credit.",
    403: "Check that the key may use this model.",
    404: "Check `model` and `base_url` in the config.",
    429: "Lower `concurrency` in the config, or try again later.",
}


class Model:
    """Use as `async with`. `usage`, `cost` and `calls` add up every reply, usable or not."""

    def __init__(self, name: str, config: ModelConfig, budget: Budget, *, wire: Wire | None = None) -> None:
        self.name = name
        self.config = config
        self.usage = Usage()
        self.cost = 0.0
        self.calls = 0
        self.tariff = Tariff(config)
        self._budget, self._billing = budget, budget.billing[name]
        self.key = key_for(name, config)
        self._slots = asyncio.Semaphore(config.concurrency)
        self._wire = wire

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        wire, self._wire = self._wire, None
        if wire:
            await wire.close()

    def adapted(self, request: Request) -> Request:
        """The request as it is sent. A model that cannot be held to a schema is told it in words."""
        if request.schema is None or self.config.structured_output:
            return request
        wanted = f"Reply with one JSON object, and nothing else, in this schema:\n{json.dumps(request.schema)}"
        return replace(request, system=f"{request.system}\n\n{wanted}".strip(), schema=None)

    async def ask(self, request: Request) -> Reply:
        """The model's reply, even one that is refused or cut off. Only a failure to get a reply is retried."""
        request = self.adapted(request)
        async with self._slots:  # kept while backing off, so a struggling server gets less traffic
            if self._must_go_alone():
                async with self._billing.first_call:
                    if self._must_go_alone():
                        return await self._retried(request)
            return await self._retried(request)

    async def parse(self, request: Request, shape: type[M], *, attempts: int = 3) -> M:
        """The reply as a pydantic model. One that is cut off gets a larger limit, and a wrong one is told its fault."""
        request = replace(request, schema=shape.model_json_schema())
        opening = request.messages
        reply = await self.ask(request)
        while True:
            arrival.require_whole(self.name, request, reply.usage)
            problem, advice = _unusable(reply, request.max_tokens)
            is_curable = reply.stop != "context_full"
            if reply.stop == "complete":
                try:
                    return shape.model_validate_json(_object_in(reply.text))
                except ValidationError as error:
                    faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
                    problem = f"did not fit the schema ({'; '.join(faults)})"
                correction = Message("user", f"That reply {problem}. Send the whole reply again, corrected.")
                said = Message("assistant", reply.text.strip() or ".")
                request = replace(request, messages=[*opening, said, correction])
            elif reply.stop == "cut_off":
                larger = min(2 * request.max_tokens, _LARGEST_RETRY[self.config.provider])
                is_curable = larger > request.max_tokens and not _is_looping(reply.text)
                request = replace(request, max_tokens=larger)
            attempts -= 1
            if attempts <= 0 or not is_curable:
                raise UnusableReply(f"The reply from {self.name} {problem}. {advice}", reply)
            try:
                reply = await self.ask(request)
            except ProviderError as error:
                if reply.stop != "cut_off" or error.status not in (400, 422):
                    raise
                raise UnusableReply(f"The reply {problem}, and a larger limit was refused: {error}", reply) from None

    def _must_go_alone(self) -> bool:
        """Until one bill shows whether reasoning stays within the limit, calls in flight could all overrun the cap."""
        at_risk = self.config.concurrency * cost_of(Usage(output=_LONGEST_REASONING), self.tariff.price)
        return not self._billing.is_known and at_risk > max(self._budget.available, 0)

    async def _retried(self, request: Request) -> Reply:
        attempt = 0
        while True:
            try:
                return await self._attempt(request)
            except AttemptFailed as failure:
                if failure.is_filtered:
                    self.calls += 1
                    return Reply("", "refused", failure.usage, stop_reason="content_filter")
                if not failure.is_passing or attempt == self.config.retries:
                    raise self.final(failure, attempt + 1) from None
                await asyncio.sleep(retry_delay(failure, attempt))
            attempt += 1

    async def _attempt(self, request: Request) -> Reply:
        wire = self._wire = self._wire or open_wire(self.config, self.key)
        worst = self.tariff.worst_case(request)
        held = worst + 2 * self._billing.overrun
        await self._budget.hold(held)
        cost = held  # stands if the call is cancelled, or the server reports no usage
        try:
            reply = await self._sent(wire, request)
            if reply.usage.total:
                cost = self.tariff.cost(reply)
                if cost > worst or reply.usage.output > request.max_tokens:
                    self._billing.overrun = max(self._billing.overrun, cost)
            self._billing.is_known = True
        except AttemptFailed as failure:
            if failure.usage.total or not failure.maybe_billed:
                cost = cost_of(failure.usage, self.tariff.price)
                self.usage += failure.usage
            raise
        finally:
            self._budget.settle(held, cost)
            self.cost += cost
        self.usage += reply.usage
        self.calls += 1
        return replace(reply, cost=cost, text=self.redacted(reply.text.encode(errors="replace").decode()))

    async def _sent(self, wire: Wire, request: Request) -> Reply:
        """The HTTP client limits each silence, not the whole wait, and a router sends blanks to keep a call open."""
        try:
            async with asyncio.timeout(self.config.timeout_seconds):
                return await wire.send(request)
        except TimeoutError:
            advice = "Check that the server is up, or raise `timeout_seconds` in the config."
            raise AttemptFailed("no reply came in time", maybe_billed=True, advice=advice) from None

    def final(self, failure: AttemptFailed, attempts: int) -> ProviderError:
        status = failure.status
        usual = "Check the model's settings." if status and status < 500 else "Check that the server is up, and retry."
        said = " ".join(without_secrets(str(failure), self.key).split())[:400]
        return ProviderError(
            f"{self.name} at {self.config.endpoint} failed{f' with HTTP {status}' if status else ''} after {attempts} "
            f"attempt(s): {said}. {failure.advice or _ADVICE.get(status or 0, usual)}",
            status,
        )

    def redacted(self, text: str) -> str:
        return without_key(text, self.key)


def _object_in(text: str) -> str:
    """Without a model's reasoning, or the fence and remarks that it puts around its JSON."""
    if not text.lstrip().startswith("{"):
        text = text.split("</think>", 1)[-1]
    return text[text.find("{") : text.rfind("}") + 1]


def _is_looping(text: str) -> bool:
    """A small model may say one thing over and over, and would do so up to any limit."""
    tail = text[-_TAIL:].encode(errors="replace")
    return len(text) >= _TAIL and len(zlib.compress(tail)) < _LOOPING * len(tail)


def _unusable(reply: Reply, limit: int) -> tuple[str, str]:
    """What is wrong with a reply that stopped this way, and the next step."""
    again = "Try again, or use another model."
    match reply.stop:
        case "cut_off" if _is_looping(reply.text):
            return f"repeated itself until it was cut off at {limit} tokens", "Use a stronger model."
        case "cut_off":
            advice = "Raise --max-tokens."
            if 0 < reply.usage.output < limit / 2:
                advice = f"It wrote only {reply.usage.output:,}, so the server's context may be full. Raise either."
            return f"was cut off at {limit} tokens", advice
        case "refused":
            return "was a refusal", again
        case "context_full":
            return f"filled the model's context window (`{reply.stop_reason}`)", "Send less, or use another model."
        case "schema_failed":
            return f"could not be held to the schema (`{reply.stop_reason}`)", again
    return f"stopped unfinished (`{reply.stop_reason or 'no reason given'}`)", again


def open_wire(config: ModelConfig, key: str) -> Wire:
    if config.provider == "anthropic":
        from ethogram_core.providers.anthropic_wire import AnthropicWire

        return AnthropicWire(config, key)
    from ethogram_core.providers.openai_wire import OpenAIWire

    return OpenAIWire(config, key)


def retry_delay(failure: AttemptFailed, attempt: int) -> float:
    if failure.retry_after is not None and failure.retry_after >= 0:
        return min(failure.retry_after, _LONGEST_DELAY)
    return min(_FIRST_DELAY * 2.0**attempt, _LONGEST_DELAY) * random.uniform(0.5, 1.0)
