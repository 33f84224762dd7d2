"""A dry run: the real plan, with stand-in moves wherever the store has none, and no call to any model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from ethogram_core import Config
from ethogram_tom.agents.roster import Roster
from ethogram_tom.agents.scripted import backend
from ethogram_tom.design.cells import Cell, Draw
from ethogram_tom.design.replies import move_at
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs import TRANSCRIPTS
from ethogram_tom.envs.interface import Move
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded
from ethogram_tom.run import bank, probes
from ethogram_tom.run.billing import Charge, Tariff
from ethogram_tom.run.prompting import Prompts
from ethogram_tom.store import Store

_MOST_CELLS = 100_000  # a larger design is scaled up from its first episodes
_MOST_TRANSCRIPTS = 300  # likewise, as their snapshots are large
_LEAST_REPLIES = 20  # stored ones, for their mean length to stand in for the certificate's
_WORDS = "It seems best to keep to the plan, given where things stand and what the others have done so far. " * 7


@dataclass
class Rehearsed:
    """Totals by model and condition, over the episodes that were rehearsed."""

    scale: float = 1.0  # the spec's episodes for each of those
    episodes: int = 0  # over all environments
    snapshots: list[Snapshot] = field(default_factory=list)
    reused: int = 0
    stand_ins: int = 0  # moves that were made up
    seen_play: bool = False  # they follow moves that the models really made, in every environment
    needed: dict[tuple[str, str], Charge] = field(default_factory=lambda: defaultdict(Charge))
    # One first draw of every cell, and one later draw, whatever is stored. Other sizes are priced from these.
    first: dict[str, Charge] = field(default_factory=lambda: defaultdict(Charge))
    later: dict[str, Charge] = field(default_factory=lambda: defaultdict(Charge))
    tariffs: dict[str, Tariff] = field(default_factory=dict)

    def total(self, agent: str = "") -> Charge:
        return sum((each for (name, _), each in self.needed.items() if agent in ("", name)), Charge()) * self.scale


async def rehearse(store: Store, spec: Spec, roster: Roster, config: Config, *, cautious: bool = False) -> Rehearsed:
    """Stand-ins play as the models have in stored episodes, or else at random. `cautious` ones make episodes last."""
    cells = spec.planned_draws // spec.forecast_draws + 100 * spec.episodes * len(spec.environments)
    most = spec.episodes if spec.bank else max(2, spec.episodes * _MOST_CELLS // cells)
    most = min(most, _MOST_TRANSCRIPTS) if TRANSCRIPTS in spec.environments and not spec.bank else most
    sample = spec.model_copy(update={"episodes": min(spec.episodes, most + most % 2)})
    rehearsal = _Rehearsal(store, sample, roster, config, cautious)
    rehearsal.found.scale = spec.episodes / sample.episodes
    return await rehearsal.run()


async def cautious_moves(spec: Spec, roster: Roster) -> float:
    """The moves in all episodes if nobody ends one early, scaled from the first few."""
    moves = 0

    async def move(cell: Cell) -> Move:
        nonlocal moves
        moves += 1
        return Move(_cautious(cell), arguments=None)

    sample = spec.model_copy(update={"episodes": min(spec.episodes, 6)})
    for episode in bank.episodes(sample, roster):
        await bank.play(episode, sample, move)
    return moves * spec.episodes / sample.episodes


class _Rehearsal:
    def __init__(self, store: Store, spec: Spec, roster: Roster, config: Config, cautious: bool) -> None:
        self._store, self._spec, self._roster, self._cautious = store, spec, roster, cautious
        called = {name: member for name, member in roster.items() if member.is_called}
        self.found = Rehearsed()
        self.found.tariffs = {name: Tariff(each, config.model(backend(name)), spec) for name, each in called.items()}
        self._played: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._replies: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._prompt = Prompts(store, spec, roster, kept=50)

    async def run(self) -> Rehearsed:
        spec, roster, found = self._spec, self._roster, self.found
        played = [await bank.play(episode, spec, self._move) for episode in bank.episodes(spec, roster)]
        frozen, watched = bank.ready_made(self._store, spec, roster)
        found.snapshots = [at for each in played for at in each.snapshots] + frozen
        found.episodes = len({at.episode for at in found.snapshots})
        found.seen_play = {env for env, _ in self._played} >= set(spec.environments) - {TRANSCRIPTS}
        watched += [move.snapshot for each in played for move in each.watched]
        cells = probes.distinct(probes.plan(found.snapshots, watched, spec, roster))
        for cell in cells:
            stored = self._store.draws(cell.key, cell.wanted)
            self._count(cell, stored, cell.wanted - len(stored))
        called = {name for name, condition in found.needed if name in found.tariffs and condition != "rollout"}
        for _, late in probes.rechecks(cells, sorted(called)) if found.scale == 1 else ():
            missing = late.wanted - len(self._store.draws(late.key, late.wanted))
            first, later = found.tariffs[late.agent].charges(late, self._prompt(late))
            found.needed[late.agent, late.condition] += (first + later * (missing - 1)) * bool(missing)
        return found

    async def _move(self, cell: Cell) -> Move | None:
        draws, turn = self._store.draws(cell.key, 2**31), cell.snapshot.turn
        settled = any(draw.action for draw in draws) or len(draws) >= cell.wanted
        self._count(cell, draws, int(not settled))
        if settled:
            if not draws[-1].action:
                return None
            self._played[cell.snapshot.env, turn.decision][draws[-1].action] += 1
            return move_at(cell.snapshot, draws[-1].reply)
        self.found.stand_ins += 1
        actions, seen = [option.id for option in turn.options], self._played.get((cell.snapshot.env, turn.decision))
        weights = [seen[action] + 1e-6 for action in actions] if seen else None
        rng = seeded(cell.snapshot.env, self.found.stand_ins)
        action = _cautious(cell) if self._cautious else rng.choices(actions, weights)[0]
        if cell.agent not in self.found.tariffs or not self._roster[cell.agent].sampling.free_text:
            return Move(action, arguments=None)
        metering = self.found.tariffs[cell.agent].metering
        return Move(action, _WORDS[: metering.say_length], _WORDS[: metering.note_length], arguments=None)

    def _count(self, cell: Cell, stored: list[Draw], missing: int) -> None:
        found, first, later = self.found, Charge(calls=1), Charge(calls=1)
        if tariff := found.tariffs.get(cell.agent):
            self._learn(tariff, cell, stored)
            first, later = tariff.charges(cell, self._prompt(cell))
        found.first[cell.condition] += first
        found.later[cell.condition] += later
        if found.scale > 1:
            missing = 1 if cell.condition == "rollout" else cell.wanted
        else:
            found.reused += len(stored)
        if missing and not self._roster[cell.agent].logged:
            uncached = min(missing, len(cell.wordings) or 1)
            found.needed[cell.agent, cell.condition] += first * uncached + later * (missing - uncached)

    def _learn(self, tariff: Tariff, cell: Cell, stored: Iterable[Draw]) -> None:
        """A model may write more in these environments than it did at the gate."""
        lengths = self._replies[cell.agent, cell.situation.task]
        known = len(lengths)
        if known < 100 * _LEAST_REPLIES:
            lengths += [draw.output_tokens for draw in stored if draw.output_tokens]
        if len(lengths) > known and len(lengths) >= _LEAST_REPLIES:
            if cell.situation.task == "act":
                tariff.move_tokens = fmean(lengths)
            else:
                tariff.forecast_tokens = fmean(lengths)


def _cautious(cell: Cell) -> str:
    """The two first options in turn: an episode lasts, and its history has another order for `shuffled`."""
    turn = cell.snapshot.turn
    seat = [role.seat for role in cell.situation.roles].index(turn.seat)
    return turn.options[(turn.round + seat) % min(2, len(turn.options))].id
