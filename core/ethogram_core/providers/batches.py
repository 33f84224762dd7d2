"""Anthropic's Message Batches: many requests at half price, answered within a day."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import anthropic
import httpx2

from ethogram_core.providers.anthropic_wire import AnthropicWire, reply_of
from ethogram_core.providers.credentials import without_secrets
from ethogram_core.providers.failures import no_answer, refusal
from ethogram_core.providers.messages import AttemptFailed, ProviderError, Reply, Request
from ethogram_core.providers.model import Model, retry_delay
from ethogram_core.providers.prices import BATCH_SHARE

T = TypeVar("T")

MAX_REQUESTS, MAX_BYTES = 100_000, 200_000_000  # the API takes 256 MB


class MaybeSubmitted(ProviderError):
    """No answer came to a submission, so the batch may exist, and be billed."""


class Batches:
    """Submits and reads one model's batches. The caller holds their cost against the cap, as they outlive a run."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._wire = AnthropicWire(model.config, model.key)
        self._sdk = self._wire.sdk

    async def close(self) -> None:
        await self._wire.close()

    def worst_case(self, request: Request) -> float:
        return self._model.tariff.worst_case(self._model.adapted(request)) * BATCH_SHARE

    def body(self, request: Request) -> dict[str, Any]:
        return self._wire.body(self._model.adapted(request))

    async def submit(self, bodies: Mapping[str, dict[str, Any]]) -> str:
        """The new batch's id. Only a submission that surely failed is tried again."""
        requests: Any = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        return (await self._call(lambda: self._sdk.messages.batches.create(requests=requests), repeatable=False)).id

    async def has_ended(self, id: str) -> bool:
        return (await self._call(lambda: self._sdk.messages.batches.retrieve(id))).processing_status == "ended"

    async def cancel(self, id: str) -> None:
        await self._call(lambda: self._sdk.messages.batches.cancel(id))

    async def results(self, id: str) -> dict[str, Reply | str]:
        """Each request's reply, or the reason why it has none. Those without are not billed."""

        async def read() -> dict[str, Reply | str]:
            # The SDK would follow the batch's `results_url`, and take the key to whatever host that names.
            raw = await self._sdk.get(f"/v1/messages/batches/{id}/results", cast_to=bytes)
            lines = [json.loads(line) for line in raw.splitlines() if line.strip()]
            return {line["custom_id"]: self._result(line["result"]) for line in lines}

        return await self._call(read)

    def _result(self, result: Any) -> Reply | str:
        if result["type"] != "succeeded":
            return without_secrets(f"{result['type']} {json.dumps(result.get('error', ''))}", self._model.key)[:300]
        reply = reply_of(result["message"])
        text = self._model.redacted(reply.text.encode(errors="replace").decode())
        return replace(reply, text=text, cost=self._model.tariff.cost(reply) * BATCH_SHARE)

    async def _call(self, make: Callable[[], Awaitable[T]], *, repeatable: bool = True) -> T:
        attempt = 0
        while True:
            try:
                return await make()
            except anthropic.APIStatusError as error:
                failure = refusal(error.status_code, error.response.headers, error.response.text)
                failure.maybe_billed = error.status_code >= 500 and error.status_code != 529
            except (anthropic.APIConnectionError, httpx2.RequestError) as error:
                failure = no_answer(error)
            except (ValueError, LookupError, AttributeError, TypeError):
                failure = AttemptFailed("the answer was not a Message Batches reply", maybe_billed=True)
            final = self._model.final(failure, attempt + 1)
            if failure.maybe_billed and not repeatable:
                raise MaybeSubmitted(f"{final} The batch may exist all the same: cancel it in the provider's console.")
            if not failure.is_passing or attempt == self._model.config.retries:
                raise final
            await asyncio.sleep(retry_delay(failure, attempt))
            attempt += 1
