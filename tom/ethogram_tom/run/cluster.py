"""Making draws on a Ray cluster.

Workers hold no state and never see the store or the cap: the run holds each call's cost before a worker is asked, and
writes what comes back. So a worker's death loses only its calls in flight.
"""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, RayActorError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ethogram_core import EthogramError
from ethogram_core.config import ModelConfig
from ethogram_core.providers.credentials import key_for
from ethogram_core.providers.messages import AttemptFailed, Reply, Request, Wire
from ethogram_core.providers.model import open_wire
from ethogram_tom.agents.samplers import scripted_draws
from ethogram_tom.design.cells import Cell, Draw, Keep
from ethogram_tom.design.prompts import Prompt

_LOST = RayActorError, ActorUnschedulableError
_PATIENCE_SECONDS = 120
_MOST_DEATHS = 10  # under one scripted cell


class Worker:
    """One on each node. It reads keys from its own machine's environment, so none crosses the cluster."""

    def __init__(self) -> None:
        self._wires: dict[str, Wire] = {}

    async def release(self) -> str:
        return version("ethogram")

    async def scripted(self, cell: Cell, numbers: Sequence[int]) -> list[Draw]:
        return scripted_draws(cell, numbers)

    async def send(self, name: str, config: ModelConfig, endpoint: str, request: Request) -> Reply | Exception:
        try:
            if name not in self._wires:
                if config.endpoint != endpoint:
                    raise EthogramError(f"{name} is not at {endpoint} here. Set its base_url in the config.")
                self._wires[name] = open_wire(config, key_for(name, config))
        except EthogramError as error:
            return AttemptFailed(f"on a Ray node: {error}", status=400)
        try:
            return await self._wires[name].send(request)
        except AttemptFailed as failure:
            return failure


class Pool:
    """Deals calls to the workers in turn. One that dies sits out until Ray has started it again on its node."""

    def __init__(self, workers: Sequence[Any]) -> None:
        self.size = len(workers)
        self._up = deque(workers)
        self._reviving: set[asyncio.Task[None]] = set()

    async def call(self, method: str, *arguments: object) -> Any:
        for _ in range(_PATIENCE_SECONDS * 10):
            if self._up:
                break
            await asyncio.sleep(0.1)
        else:
            raise EthogramError(f"No Ray worker came back in {_PATIENCE_SECONDS} s. Check the cluster, then resume.")
        worker = self._up[0]
        self._up.rotate(-1)
        try:
            return await getattr(worker, method).remote(*arguments)
        except _LOST:
            if worker in self._up:
                self._up.remove(worker)
                self._reviving.add(asyncio.create_task(self._revive(worker)))
            raise

    def close(self) -> None:
        for task in self._reviving:
            task.cancel()

    async def _revive(self, worker: Any) -> None:
        while worker not in self._up:
            await asyncio.sleep(0.5)
            with suppress(RayError):
                await worker.release.remote()
                self._up.append(worker)


class RemoteScripted:
    def __init__(self, pool: Pool) -> None:
        self._pool, self.concurrency = pool, 2 * pool.size

    async def draw(self, cell: Cell, prompt: Prompt, numbers: Sequence[int], keep: Keep) -> None:
        for _ in range(_MOST_DEATHS):
            with suppress(*_LOST):
                return keep(await self._pool.call("scripted", cell, numbers))
        raise EthogramError(f"{_MOST_DEATHS} Ray workers died under one cell. Read the cluster's logs, then resume.")


class RemoteWire:
    def __init__(self, pool: Pool, name: str, config: ModelConfig) -> None:
        self._pool, self._model = pool, (name, config, config.endpoint)

    async def send(self, request: Request) -> Reply:
        try:
            answer: Reply | Exception = await self._pool.call("send", *self._model, request)
        except _LOST:
            raise AttemptFailed("the Ray worker died", maybe_billed=True) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def close(self) -> None:
        """The connections are the workers', and end with them."""


@asynccontextmanager
async def connected() -> AsyncIterator[Pool]:
    """The cluster is sent code and prompts, so its address comes from the user's environment and never from a spec."""
    address, ours = os.environ.get("RAY_ADDRESS") or "auto", not ray.is_initialized()
    workers: list[Any] = []
    try:
        try:
            if ours:
                ray.init(address, log_to_driver=False, logging_level="error")
            kind: Any = ray.remote(Worker)
            for node in (node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")):
                place = NodeAffinitySchedulingStrategy(
                    node["NodeID"], soft=False
                )  # a soft wish may put two on one node
                settings = {"num_cpus": 0, "max_restarts": -1, "max_concurrency": 100_000, "scheduling_strategy": place}
                workers.append(kind.options(**settings).remote())
            answers = asyncio.gather(*(worker.release.remote() for worker in workers))
            releases = set(await asyncio.wait_for(answers, _PATIENCE_SECONDS))
        except (ConnectionError, TimeoutError, RuntimeError, ValueError, RayError) as error:
            raise EthogramError(
                f"The Ray cluster at `{address}` cannot be used: {type(error).__name__}: {str(error)[-300:]} Start it "
                "with `ray start`, install Ethogram on every node, and set RAY_ADDRESS. Then resume."
            ) from error
        if releases != {version("ethogram")}:
            raise EthogramError(
                f"The Ray nodes with a CPU have Ethogram {sorted(releases)}. Install {version('ethogram')} on each."
            )
        pool = Pool(workers)
        try:
            yield pool
        finally:
            pool.close()
    finally:
        for worker in workers:
            ray.kill(worker)
        if ours:
            ray.shutdown()
