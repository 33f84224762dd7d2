"""The run itself. It always starts from the top, and a draw that the store holds is read instead of made."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ethogram_core import EthogramError
from ethogram_core.config import Config
from ethogram_core.providers import Budget, Model
from ethogram_tom.agents.samplers import Cancelled, Halt, LoggedAgent, ModelAgent, ScriptedAgent
from ethogram_tom.agents.scripted import backend
from ethogram_tom.design.cells import Agent, Cell, Draw
from ethogram_tom.design.prompts import Prompt, render
from ethogram_tom.design.replies import move_at
from ethogram_tom.envs.interface import Move
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.run import bank, probes
from ethogram_tom.run.prompting import Prompts
from ethogram_tom.store import Experiment, Store
from ethogram_tom.store.records import Batch

if TYPE_CHECKING:
    from ethogram_tom.run.batches import BatchSampler

T = TypeVar("T")

_POLL_SECONDS, _GRACE_SECONDS = 0.2, 30.0
_TRIED_BEFORE_BATCH, _LARGE_BATCH = 40, 1000  # draws
_PLACED_AT_ONCE = 5000  # keeps each write lock short


class _Missing(NamedTuple):
    cell: Cell
    prompt: Prompt
    numbers: list[int]


async def run(store: Store, experiment: Experiment, config: Config) -> None:
    """Make every missing draw, or raise the reason for stopping short."""
    halt = Halt()
    budget = Budget(experiment.cap, spent=experiment.spent, record=lambda usd: store.update(experiment.id, spent=usd))
    async with AsyncExitStack() as stack:
        pool = None
        if experiment.spec.executor == "ray":
            from ethogram_tom.run import cluster

            pool = await stack.enter_async_context(cluster.connected())
        agents: dict[str, Agent] = {}
        batchers: dict[str, BatchSampler] = {}
        for name, member in experiment.roster.items():
            if member.borrowed:
                continue
            if member.logged:
                agents[name] = LoggedAgent()
                continue
            if member.scripted:
                agents[name] = cluster.RemoteScripted(pool) if pool else ScriptedAgent()
                continue
            settings = config.model(backend(name))
            wire = cluster.RemoteWire(pool, name, settings) if pool else None
            model = await stack.enter_async_context(Model(name, settings, budget, wire=wire))
            agents[name] = agent = ModelAgent(member, model, halt)
            agent.waste.is_allowed = name in experiment.spec.override_gate
            # A batch that is already paid for is collected even if the spec no longer asks for batches.
            if (experiment.spec.batch and settings.provider == "anthropic") or store.open_batch(experiment.id, name):
                from ethogram_tom.run import batches

                batchers[name] = batches.BatchSampler(store, experiment, name, agent, budget, halt)
        await _Run(store, experiment, agents, batchers, halt).watched()


class _Run:
    def __init__(
        self,
        store: Store,
        experiment: Experiment,
        agents: Mapping[str, Agent],
        batchers: Mapping[str, "BatchSampler"],
        halt: Halt,
    ) -> None:
        self.store, self.agents, self.batchers, self.halt = store, agents, batchers, halt
        self.id, self.spec, self.roster = experiment.id, experiment.spec, experiment.roster
        self.phase, self.done, self.total = "episodes", 0, 0
        self._watched: list[Snapshot] = []
        self._unsaved: list[Batch] = []
        self._prompt = Prompts(store, self.spec, self.roster)

    async def watched(self) -> None:
        work = asyncio.create_task(self._phases())
        patience = _GRACE_SECONDS
        try:
            while not work.done() and patience > 0:
                await asyncio.wait([work], timeout=_POLL_SECONDS)
                self.store.update(self.id, phase=self.phase, done=self.done, total=self.total)
                if self.store.is_cancelled(self.id) and not work.done():
                    self.halt.because(Cancelled("Cancelled. Every draw so far is kept."))
                    patience -= _POLL_SECONDS
        finally:
            work.cancel()
            await asyncio.wait([work])
        if not work.cancelled():
            work.result()
        if self.halt.reason:
            raise self.halt.reason
        if wasted := self._wasted():
            raise EthogramError(" ".join(wasted))

    def _wasted(self) -> list[str]:
        """Why each model that was stopped was. The others go on, as their draws will be needed all the same."""
        return [
            each.waste.reason for each in self.agents.values() if isinstance(each, ModelAgent) and each.waste.reason
        ]

    async def _phases(self) -> None:
        snapshots = await self._bank()
        if self.halt.reason:
            return
        if not snapshots:
            raise EthogramError("No episode reached a decision with two or more actions. Check the environment.")
        cells = probes.plan(snapshots, self._watched, self.spec, self.roster)
        targets = [cell for cell in cells if cell.condition == "target"]
        self.store.keep_to(self.id, {at.id for at in (*snapshots, *self._watched)})
        for start in range(0, len(cells), _PLACED_AT_ONCE):
            self.store.place(self.id, cells[start : start + _PLACED_AT_ONCE])
        cells = probes.distinct(cells)
        late = self._rechecks(cells)
        self.phase, self.done, self.total = "draws", 0, sum(cell.wanted for cell in (*cells, *late))
        if self.batchers:
            await self._through_batches([*cells, *(cell for cell in late if cell.agent in self.batchers)])
        await self._fill_all(cells)
        if "base_rate" in self.spec.conditions and not self.halt.reason:
            self._base_rates(targets)
        await self._fill_all(late)

    def _rechecks(self, cells: Sequence[Cell]) -> list[Cell]:
        """A model that this experiment never has to call is not called to be rechecked, either."""
        called = {recheck.agent for recheck in self.store.rechecks(self.id)}
        models = {name for name, agent in self.agents.items() if isinstance(agent, ModelAgent)}
        for cell in cells:
            if cell.agent in models - called and len(self.store.draws(cell.key, cell.wanted)) < cell.wanted:
                called.add(cell.agent)
        pairs = [
            (early, late)
            for early, late in probes.rechecks(cells, sorted(models))
            if late.agent in called or len(self.store.draws(late.key, late.wanted)) == late.wanted
        ]
        self.store.add_rechecks(self.id, pairs)
        return [late for _, late in pairs]

    async def _bank(self) -> list[Snapshot]:
        episodes = list(bank.episodes(self.spec, self.roster))
        self.total = len(episodes)
        played: dict[str, bank.Played] = {}

        async def play(episode: bank.Episode) -> None:
            moves = []

            async def move(cell: Cell) -> Move | None:
                moves.append(cell)
                return await self._move(cell)

            outcome = await bank.play(episode, self.spec, move, grade=True)
            if not self.halt.reason:
                self.store.add_moves(self.id, moves)
                self.store.add_snapshots(outcome.snapshots)
                self.store.add_snapshots(move.snapshot for move in outcome.watched)
                self.store.place(self.id, outcome.watched)
                if outcome.ending and (outcome.ending.outcome or outcome.ending.scores):
                    self.store.add_ending(self.id, outcome.ending)
                played[episode.id] = outcome
                self.done += 1
            await asyncio.sleep(0)

        await self._each(
            episodes, play, sum(agent.concurrency for name, agent in self.agents.items() if name in self.spec.targets)
        )
        self.store.update(self.id, abandoned=sum(not each.ending for each in played.values()))
        if self.spec.bank:
            self.store.borrow(self.spec.bank, self.id)
        ended = [played[episode.id] for episode in episodes if episode.id in played]
        frozen, self._watched = bank.ready_made(self.store, self.spec, self.roster)
        self._watched += [move.snapshot for each in ended for move in each.watched]
        return [at for each in ended for at in each.snapshots] + frozen

    async def _through_batches(self, cells: Sequence[Cell]) -> None:
        """Targets and forecasts go in one batch, as each may take a day. Other models are sampled meanwhile."""

        def saved(count: int) -> None:
            self.done += count

        own = {name: [cell for cell in cells if cell.agent == name] for name in self.batchers}
        await _together(self._try_out(name, each) for name, each in own.items())
        saved(sum(len(self.store.draws(cell.key, cell.wanted)) for name in own for cell in own[name]))
        filling = [batcher.fill(own[name], self._prompt, saved) for name, batcher in self.batchers.items()]
        await _together([*filling, self._fill_all([cell for cell in cells if cell.agent not in own])])
        if not self.halt.reason:
            self.done = 0  # the pass that follows counts every stored draw again

    async def _try_out(self, name: str, cells: Sequence[Cell]) -> None:
        """A batch is paid for before any reply is seen, so a few calls first show whether the replies are of use."""
        fresh = [cell for cell in cells if not self.store.draws(cell.key, cell.wanted)]
        if sum(cell.wanted for cell in fresh) >= _LARGE_BATCH and not self.store.open_batch(self.id, name):
            spread = fresh[:: max(1, len(fresh) // _TRIED_BEFORE_BATCH)]
            await _together(self._draw(cell, self._prompt(cell), [0]) for cell in spread)
            self.done = 0

    async def _move(self, cell: Cell) -> Move | None:
        """The first valid draw. One from the wrong provider is no fault of the player's, and uses up no attempt."""
        draws = self.store.draws(cell.key, 2**31)
        while not any(draw.action for draw in draws):
            if self.halt.reason or sum(draw.fault != "provider_changed" for draw in draws) >= cell.wanted:
                return None
            number = draws[-1].number + 1 if draws else 0
            await self._draw(cell, render(cell.situation, self.roster[cell.agent].sampling), [number])
            if wasted := self._wasted():  # no episode can go on without its player
                self.halt.because(EthogramError(wasted[0]))
            draws = self.store.draws(cell.key, 2**31)
        return move_at(cell.snapshot, draws[-1].reply)

    async def _fill_all(self, cells: Sequence[Cell]) -> None:
        queues: dict[str, list[Cell]] = defaultdict(list)
        for cell in cells:
            queues[cell.agent].append(cell)
        await _together(
            self._each(self._by_prefix(queue), self._fill, self.agents[name].concurrency)
            for name, queue in queues.items()
        )
        self._save()

    def _by_prefix(self, cells: Iterable[Cell]) -> Iterator[list[_Missing]]:
        """One model's unfinished cells. Those whose prompts open alike go in turn, so the later ones hit the cache."""
        for _, together in groupby(cells, lambda cell: cell.snapshot.id):
            alike: dict[str, list[_Missing]] = defaultdict(list)
            for cell in together:
                stored = {draw.number for draw in self.store.draws(cell.key, cell.wanted)}
                self.done += len(stored)
                if numbers := [number for number in range(cell.wanted) if number not in stored]:
                    prompt = self._prompt(cell)
                    alike[prompt.context].append(_Missing(cell, prompt, numbers))
            yield from alike.values()

    async def _fill(self, alike: Iterable[_Missing]) -> None:
        for each in alike:
            await self._draw(*each)

    async def _draw(self, cell: Cell, prompt: Prompt, numbers: list[int]) -> None:
        def keep(draws: Sequence[Draw]) -> None:
            self._unsaved.append((cell.key, prompt, draws))
            # A model's draw is saved at once. A scripted forecast is free and comes out the same again, so it can wait.
            if self.roster[cell.agent].is_called or cell.condition == "rollout" or len(self._unsaved) >= 500:
                self._save()
            self.done += len(draws) * (cell.condition != "rollout")

        await self.agents[cell.agent].draw(cell, prompt, numbers, keep)

    def _save(self) -> None:
        batches, self._unsaved = self._unsaved, []
        self.store.add_draws(batches)

    def _base_rates(self, targets: Sequence[Cell]) -> None:
        actions = {
            cell.snapshot.id: Counter(draw.action for draw in self.store.draws(cell.key, cell.wanted) if draw.action)
            for cell in targets
        }
        for cell, draws in probes.base_rate_cells(targets, actions, self.spec):
            stored = {draw.number for draw in self.store.draws(cell.key, cell.wanted)}
            self.store.add_draws([(cell.key, None, [draw for draw in draws if draw.number not in stored])])
            self.store.place(self.id, [cell])
            self.done += len(draws)
            self.total += len(draws)

    async def _each(self, items: Iterable[T], handle: Callable[[T], Awaitable[None]], workers: int) -> None:
        queue = iter(items)

        async def worker() -> None:
            for item in queue:
                if self.halt.reason:
                    return
                await handle(item)

        await _together(worker() for _ in range(workers))


async def _together(work: Iterable[Awaitable[None]]) -> None:
    """Like `gather`, except that a failure stops the rest before it is raised."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
