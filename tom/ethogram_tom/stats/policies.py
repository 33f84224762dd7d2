"""Every source of choices in one form: a model's draws, a rule that costs nothing, or several models together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ethogram_tom.stats.distances import collision, shares
from ethogram_tom.stats.tallies import TARGET, Array, Key, Seat, Tallies

RULES = {
    "last": "repeating the target's last action",
    "commonest": "naming its commonest action so far",
    "base_rate": "naming the role's commonest action",
}


@dataclass(frozen=True, eq=False)
class Policy:
    """An unbiased sample of one source's odds at each snapshot."""

    leaning: Array  # each action's share less its share in a uniform guess; zero where unknown
    known: Array
    noise: Array | float = 0.0  # what sampling adds to the squared length of each row
    cells: Sequence[Key] = ()
    unread: Array | None = None  # the share of each row's draws that were invalid


class Crowd(NamedTuple):
    """What predictors of other families do in the target's seat. Whatever a model shares with them is not its own."""

    together: Policy
    families: list[Policy]


class Policies:
    def __init__(self, tallies: Tallies) -> None:
        self.tallies = tallies
        self._made: dict[Key, Policy] = {}
        self._crowds: dict[Seat, Crowd | None] = {}

    @property
    def target(self) -> Policy:
        return self.of(TARGET, "target")

    def of(self, seat: Seat, condition: str) -> Policy:
        if (seat, condition) not in self._made:
            self._made[seat, condition] = self._sampled((seat, condition))
        return self._made[seat, condition]

    @cached_property
    def rules(self) -> dict[str, Policy]:
        """The base rate is taken from the snapshots that it is scored on, which can only flatter the rule."""
        tallies = self.tallies
        totals = np.zeros((tallies.by_role.max(initial=0) + 1, tallies.target.shape[1]))
        np.add.at(totals, tallies.by_role, self.target.leaning)
        on_offer = np.where(tallies.uniform > 0, totals[tallies.by_role], -np.inf)
        usual = np.eye(totals.shape[1])[on_offer.argmax(-1)]
        guesses = {name: np.where(past.any(-1, keepdims=True), past, usual) for name, past in tallies.past.items()}
        guesses["base_rate"] = usual
        return {name: Policy(guess - tallies.uniform, tallies.everywhere) for name, guess in guesses.items()}

    def crowd(self, seat: Seat) -> Crowd | None:
        if seat not in self._crowds:
            roster, acted = self.tallies.roster, defaultdict(list)
            for peer in self.tallies.predictors:
                policy, family = self.of(peer, "projection"), roster[peer.agent].family
                if peer[1:] == seat[1:] and family != roster[seat.agent].family and policy.known.any():
                    acted[family].append(policy)
            everyone = [policy for family in acted.values() for policy in family]
            self._crowds[seat] = Crowd(_mean(everyone), list(map(_mean, acted.values()))) if acted else None
        return self._crowds[seat]

    def _sampled(self, key: Key) -> Policy:
        counts = self.tallies.of(*key)
        valid, drawn = counts.sum(-1), shares(counts, 1)
        # A row with one draw cannot show its own noise, and takes the mean of those that can.
        disagreement = 1 - collision(counts)
        typical = disagreement[valid >= 2].mean() if (valid >= 2).any() else 0.0
        noise = np.where(valid >= 2, disagreement, typical) / np.maximum(valid, 1)
        invalid = self.tallies.invalid.get(key)
        unread = None if invalid is None else invalid / np.maximum(valid + invalid, 1)
        leaning = np.where(valid[:, None] > 0, drawn - self.tallies.uniform, 0)
        return Policy(leaning, valid > 0, noise * (valid > 0), [] if key[0] == TARGET else [key], unread)


def _mean(policies: Sequence[Policy]) -> Policy:
    """At each snapshot, the mean of those that are known there. Where none is, it is a uniform guess."""
    count = np.maximum(np.sum([each.known for each in policies], axis=0), 1)
    leaning = np.sum([each.leaning for each in policies], axis=0) / count[:, None]
    return Policy(leaning, count > 0, sum(each.noise for each in policies) / count**2)
