"""Sampling one model's cells through Message Batches.

A batch's id is stored as soon as it is known, and its worst-case cost stays against the cap until it is read. So a run
can stop at any time, and the next one collects the batch instead of paying for it again.
"""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from ethogram_core import EthogramError
from ethogram_core.providers import Budget, ProviderError, Reply, Request
from ethogram_core.providers.batches import MAX_BYTES, MAX_REQUESTS, Batches, MaybeSubmitted
from ethogram_tom.agents.samplers import Cancelled, Halt, ModelAgent
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.store import Experiment, Store
from ethogram_tom.store.rows import OpenBatch

_TICK_SECONDS, _LONGEST_WAIT_TICKS = 0.2, 300
_FRUITLESS_BATCHES = 2  # in a row, before the run stops


class BatchSampler:
    """One batch is open at a time, as large as the API and the cap allow."""

    def __init__(
        self, store: Store, experiment: Experiment, name: str, agent: ModelAgent, budget: Budget, halt: Halt
    ) -> None:
        self._store, self._experiment, self._name = store, experiment, name
        self._agent, self._budget, self._halt = agent, budget, halt
        self._api = Batches(agent.model)

    async def fill(self, cells: Sequence[Cell], prompt: Callable[[Cell], Prompt], saved: Callable[[int], None]) -> None:
        batch, fruitless = self._store.open_batch(self._experiment.id, self._name), 0
        if batch:
            self._budget.reopen(batch.held)
        try:
            while batch := batch or await self._submit(self._missing(cells, prompt)):
                if not await self._ended(batch):
                    break
                results = await self._api.results(batch.id)
                replies = {name: reply for name, reply in results.items() if isinstance(reply, Reply)}
                saved(self._keep(cells, prompt, replies))
                known = all(reply.usage.total for reply in replies.values())
                self._close(batch, sum(reply.cost for reply in replies.values()) if known else batch.held)
                ended, batch, fruitless = batch, None, 0 if replies else fruitless + 1
                if fruitless == _FRUITLESS_BATCHES:
                    reason = next(iter(results.values()), "no results")
                    raise EthogramError(f"No request in the batch {ended.id} succeeded: {reason}. Fix that and resume.")
        except EthogramError as error:
            if batch and isinstance(error, ProviderError) and error.status == 404:
                self._close(batch, batch.held)
                error, batch = EthogramError(f"The provider no longer has {batch.id}. Resume to ask again."), None
            self._halt.because(error)
        finally:
            if batch:
                self._budget.settle(batch.held, batch.held)
            await self._api.close()

    def _missing(self, cells: Sequence[Cell], prompt: Callable[[Cell], Prompt]) -> Iterator[tuple[str, Request]]:
        spec = self._experiment.spec
        for cell in cells if spec.batch else ():
            stored = {draw.number for draw in self._store.draws(cell.key, cell.wanted)}
            for number in sorted(set(range(cell.wanted)) - stored):
                yield f"{cell.key}-{number}", self._agent.request(cell, prompt(cell), number)

    async def _submit(self, missing: Iterator[tuple[str, Request]]) -> OpenBatch | None:
        bodies: dict[str, dict[str, Any]] = {}
        held, size = 0.0, 0
        for name, request in missing:
            worst, body = self._api.worst_case(request), self._api.body(request)
            if not bodies:  # waits for other models' holds to end, or finds that the cap is reached
                await self._budget.hold(worst)
                self._budget.settle(worst, 0)
                room = self._budget.available
            size += len(json.dumps(body)) + 100
            if bodies and (held + worst > max(room - 1e-9, 0) or size > MAX_BYTES or len(bodies) == MAX_REQUESTS):
                break
            bodies[name], held = body, held + worst
        if not bodies or self._halt.reason or self._agent.waste.reason:
            return None
        await self._budget.hold(held)
        try:
            batch = OpenBatch(await self._api.submit(bodies), held, len(bodies))
        except ProviderError as error:
            self._budget.settle(held, held if isinstance(error, MaybeSubmitted) else 0)
            raise
        self._store.add_batch(self._experiment.id, self._name, batch)
        return batch

    async def _ended(self, batch: OpenBatch) -> bool:
        ticks = 1
        while not await self._api.has_ended(batch.id):
            for _ in range(ticks):
                if isinstance(self._halt.reason, Cancelled):
                    with suppress(ProviderError):  # it may have just ended
                        await self._api.cancel(batch.id)
                if self._halt.reason:
                    return False
                await asyncio.sleep(_TICK_SECONDS)
            ticks = min(2 * ticks, _LONGEST_WAIT_TICKS)
        return True

    def _keep(self, cells: Sequence[Cell], prompt: Callable[[Cell], Prompt], replies: dict[str, Reply]) -> int:
        kept = 0
        for cell in cells:
            if came := {n: reply for n in range(cell.wanted) if (reply := replies.get(f"{cell.key}-{n}"))}:
                # Another experiment may have made the draw meanwhile, or this batch been half read before a crash.
                stored = {draw.number for draw in self._store.draws(cell.key, cell.wanted)}
                draws = [self._agent.read(reply, cell, n) for n, reply in came.items() if n not in stored]
                self._store.add_draws([(cell.key, prompt(cell), draws)])
                kept += len(draws)
        return kept

    def _close(self, batch: OpenBatch, cost: float) -> None:
        self._store.close_batch(batch.id, cost)  # first, so that a crash here overstates the spending
        self._budget.settle(batch.held, cost)
