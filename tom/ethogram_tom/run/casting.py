"""Who plays each episode.

A fresh bank deals its targets in Latin squares. A bank that builds on an earlier one keeps every episode whose
players are all still targets, and between those adds episodes in which only the newcomers' decisions are frozen. So
each target has an equal share of the snapshots, and what was paid for is used again.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from ethogram_tom.design.spec import Generation, Spec
from ethogram_tom.envs.interface import Curriculum, Environment
from ethogram_tom.hashing import digest, seeded

Players = tuple[str, ...]


class Casting(NamedTuple):
    """`bank` and `number` give the episode its address, and so its stored moves."""

    bank: str
    number: int
    rotation: Players  # dealt to the seats in order
    studied: Players = ()  # those whose decisions are frozen, if not all


class Schedule:
    """The episodes of one environment."""

    def __init__(self, spec: Spec, name: str, game: Environment) -> None:
        self._spec, self._name, self._game = spec, name, game
        self._arms = game.arms if isinstance(game, Curriculum) else ("",)

    def seeds(self, number: int) -> dict[str, int]:
        """By arm."""
        if not (isinstance(self._game, Curriculum) and self._game.fingerprint):
            return dict.fromkeys(self._arms, seeded(self._spec.seed, self._name, number).getrandbits(31))
        first = seeded(self._spec.seed, self._name).getrandbits(24)
        return {arm: (first + number) * len(self._arms) + place for place, arm in enumerate(self._arms)}

    def castings(self, earlier: Sequence[Generation], players: Players, episodes: int) -> list[Casting]:
        return list(islice(self._endless(self.kept(earlier, players), players), math.ceil(episodes / len(self._arms))))

    def kept(self, earlier: Sequence[Generation], players: Players) -> list[Casting]:
        """The episodes of the latest generation that these players could have played."""
        if not earlier or self._name not in earlier[-1].environments:
            return []
        kept = []
        for casting in self.castings(earlier[:-1], earlier[-1].players, earlier[-1].episodes):
            seated = casting.rotation[: self._seats(casting.number)]
            if set(seated) <= set(players):
                kept.append(casting._replace(rotation=seated))
        return kept

    def _endless(self, kept: Sequence[Casting], players: Players) -> Iterator[Casting]:
        bank = digest(self._spec.protocol, self._spec.seed, players)
        bank = digest(bank, kept) if kept else bank
        numbers = count(1 + max((casting.number for casting in kept), default=-1))
        returning = sorted({player for casting in kept for player in casting.studied or casting.rotation})
        newcomers = [player for player in players if player not in returning]
        added = 0
        for given, casting in enumerate(kept, 1):
            yield casting
            while added < given * len(newcomers) // len(returning):
                yield self._catching_up(bank, next(numbers), added, newcomers, returning)
                added += 1
        for place, number in enumerate(numbers):
            block, shift = divmod(place, len(players))
            order = seeded(self._spec.seed, self._name, "cast", block).sample(players, len(players))
            yield Casting(bank, number, (*order[shift:], *order[:shift]))

    def _catching_up(self, bank: str, number: int, place: int, newcomers: list[str], returning: list[str]) -> Casting:
        """The newcomers take each seat in turn, and play beside the others."""
        seats = self._seats(number)
        lap, first = divmod(place, len(newcomers))
        studied = (newcomers[first:] + newcomers[:first])[: max(1, seats - 1)]
        order = studied + seeded(bank, number).sample(returning, len(returning))
        rotation = tuple(order[(seat - lap) % seats % len(order)] for seat in range(seats))
        return Casting(bank, number, rotation, tuple(studied))

    def _seats(self, number: int) -> int:
        return max(len(self._game.start(seed)[0].roles) for seed in self.seeds(number).values())
