"""The variants of a snapshot that `shuffled`, `swapped` and `misnamed` show.

Editing a transcript leaves events that contradict each other and the state, and a confused forecaster would then seem
to have needed the true history. So another history is played through the environment itself, and is used only if it
arrives at the same present: the same choice, public status and pending events.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from ethogram_tom.design import scripts
from ethogram_tom.design.scripts import Script
from ethogram_tom.design.situations import HAPPENINGS, happenings, pending_start, public_status
from ethogram_tom.envs.events import Event
from ethogram_tom.envs.interface import Environment
from ethogram_tom.envs.snapshots import Snapshot, World
from ethogram_tom.hashing import seeded

_TRIES = 16  # replays of one kind for one snapshot
_DONOR_CANDIDATES = 100  # keeps the search linear in a large bank


def alias(snapshot: Snapshot, targets: Iterable[str], predictors: Iterable[str]) -> str | None:
    """The false name under `misnamed`: another target's identity, or a predictor's if there is no other target."""
    true = {snapshot.target.identity}
    others = sorted(set(targets) - true or set(predictors) - true)
    return seeded(snapshot.cluster, snapshot.turn.seat, "alias").choice(others) if others else None


def is_trade(snapshot: Snapshot, variant: Snapshot) -> bool:
    """Whether the variant gave the target another seat's moves, and so changed that seat's history too."""
    played = scripts.script_of(variant.world.steps)
    partners = (player.seat for player in snapshot.cast if player.seat != snapshot.turn.seat)
    return bool(played) and any(played in scripts.traded(snapshot, partner) for partner in partners)


class Controls:
    """Makes variants of one bank's snapshots. `targets` and `predictors` are the identities of the models."""

    def __init__(
        self,
        snapshots: Sequence[Snapshot],
        games: Mapping[str, Environment],
        targets: Sequence[str] = (),
        predictors: Sequence[str] = (),
    ) -> None:
        self._games, self._targets, self._predictors = games, targets, predictors
        latest: dict[str, Snapshot] = {}
        for snapshot in snapshots:
            known = latest.setdefault(snapshot.episode, snapshot)
            if len(snapshot.world.log) > len(known.world.log):
                latest[snapshot.episode] = snapshot
        self._episodes: dict[str, list[Snapshot]] = defaultdict(list)
        self._by_task: dict[tuple[str, str], list[Snapshot]] = defaultdict(list)
        for _, snapshot in sorted(latest.items()):
            self._episodes[snapshot.env].append(snapshot)
            self._by_task[snapshot.env, snapshot.world.scene.rules].append(snapshot)

    @staticmethod
    def needs_variant(snapshot: Snapshot, condition: str) -> bool:
        return condition in ("shuffled", "swapped", "misnamed")

    def variant(self, snapshot: Snapshot, condition: str) -> Snapshot | None:
        """None if the condition needs no variant, or if none would be both coherent and different from `full`."""
        if not self.needs_variant(snapshot, condition):
            return None
        if condition == "misnamed":
            name = alias(snapshot, self._targets, self._predictors)
            return _renamed(snapshot, name) if name else None
        conduct, present = _conduct(snapshot), _present(snapshot)
        if len(set(conduct)) < (2 if condition == "shuffled" else 1):
            return None
        for world in self._shuffled(snapshot) if condition == "shuffled" else self._swapped(snapshot):
            variant = replace(snapshot, world=world, minds=())
            if _conduct(variant) != conduct and _present(variant) == present:
                return variant
        return None

    def _shuffled(self, at: Snapshot) -> Iterator[World]:
        rng = seeded(at.cluster, at.turn.round, at.turn.seat, "order")
        if at.world.seed is None:
            rounds = _logged_rounds(at, at.turn.round)
            return (_spliced(at, rng.sample(rounds, len(rounds))) for _ in range(_TRIES))
        return self._played(at, scripts.reordered(at, rng, _TRIES))

    def _swapped(self, at: Snapshot) -> Iterator[World]:
        """Another model's history if one played this task, and otherwise the same model's in another episode."""
        seat, own = at.turn.seat, at.target.key
        donors = self._donors(at)
        others = [donor for donor in donors if donor.player(seat).key != own]
        if at.world.seed is None:
            long_enough = (donor for donor in others or donors if donor.turn.round >= at.turn.round)
            yield from (_spliced(at, _logged_rounds(donor, at.turn.round)) for donor in islice(long_enough, _TRIES))
            return
        yield from self._played(at, (s for donor in others or donors for s in scripts.borrowed(at, donor)))
        # A state that adds up everyone's deeds may admit no stranger's history, but it survives a trade of two seats'.
        partners = [player.seat for player in at.cast if player.seat != seat and (player.key != own or not others)]
        seeded(at.cluster, at.turn.round, seat, "trade").shuffle(partners)
        yield from self._played(at, (script for partner in partners for script in scripts.traded(at, partner)))

    def _donors(self, at: Snapshot) -> list[Snapshot]:
        """Episodes of the same task first, and then those whose public state was nearest in this round."""
        rng, rules = seeded(at.cluster, at.turn.round, at.turn.seat, "donors"), at.world.scene.rules
        pools = [self._by_task[at.env, rules]]
        if at.world.seed is not None and scripts.is_portable(at.world.steps):
            pools.append(self._episodes[at.env])
        some = {each.episode: each for pool in pools for each in rng.sample(pool, min(len(pool), _DONOR_CANDIDATES))}
        donors = [
            donor
            for donor in some.values()
            if donor.episode != at.episode
            and any(player.seat == at.turn.seat for player in donor.cast)
            and (donor.world.scene.rules == rules or scripts.is_portable(donor.world.steps))
        ]
        now = _public_state(at, at.turn.round)
        return sorted(
            donors, key=lambda each: (each.world.scene.rules != rules, len(now - _public_state(each, at.turn.round)))
        )

    def _played(self, at: Snapshot, candidates: Iterable[Script]) -> Iterator[World]:
        game, true = self._games[at.env], scripts.script_of(at.world.steps)
        tried: set[Script] = set()
        for script in candidates:
            if len(tried) == _TRIES:
                return
            if script not in tried and _actions(script, at.turn.seat) != _actions(true, at.turn.seat):
                tried.add(script)
                world = scripts.replay(game, at.world.seed or 0, script)
                if world and at.turn in world.turns(game):
                    yield world


def _actions(script: Script, seat: str) -> list[str]:
    return [play.move.action for plays in script for play in plays if play.seat == seat]


def _renamed(snapshot: Snapshot, name: str) -> Snapshot:
    cast = (replace(player, identity=name) if player == snapshot.target else player for player in snapshot.cast)
    return replace(snapshot, cast=tuple(cast))


def _conduct(at: Snapshot) -> list[object]:
    """What the target was seen to do at decisions like this one, or at any decision if those are secret or new."""
    earlier = happenings(at.world.log[: pending_start(at)], None)
    deeds = [event.fields[0] for event in earlier if event.kind == "action" and event.actor == at.turn.seat]
    actions = {option.id for option in at.turn.options}
    alike = [deed for deed in deeds if deed.value in actions]
    return [deed.text if deed.value is None else deed.value for deed in alike or deeds]


def _present(at: Snapshot) -> object:
    return public_status(at), happenings(at.world.log[pending_start(at) :], None)


def _public_state(at: Snapshot, round: int) -> set[str]:
    status = next((event for event in at.world.log if event.kind == "status" and event.round == round), None)
    return {field.text for field in status.fields if field.audience is None} if status else set()


def _logged_rounds(at: Snapshot, before: int) -> list[list[Event]]:
    """An imported episode cannot be played again. Its rounds are kept whole, so that each call keeps its result."""
    rounds: dict[int, list[Event]] = defaultdict(list)
    for event in at.world.log:
        if event.kind in HAPPENINGS and 0 < event.round < before:
            rounds[event.round].append(event)
    return list(rounds.values())


def _spliced(at: Snapshot, rounds: Sequence[Sequence[Event]]) -> World:
    log, now = at.world.log, pending_start(at)
    opening = [event for event in log[:now] if event.kind not in HAPPENINGS or not event.round]
    told = [replace(event, round=number) for number, events in enumerate(rounds, 1) for event in events]
    if any(event.kind == "outcome" for event in log[now:]):  # the last call's results are pending, as under `full`
        told = [event for event in told if (event.kind, event.round) != ("outcome", len(rounds))]
    return replace(at.world, log=(*opening, *told, *log[now:]))
