"""Simulated studies of four models with planted abilities, for `lab_verdicts.py` and `lab_lean.py`.

A study's snapshots, cells and numbers of draws are those that the lab itself plans for a spec, on real episodes of
the commons. Each run gives every snapshot fresh signals, such as the action that its history calls for. A target's
policy is a mixture of those, and a forecaster's ability is the weight that it gives to one of them.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ethogram_core import Config
from ethogram_tom import Move, load_spec
from ethogram_tom.agents.roster import build_roster
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.conditions import embedded_seat
from ethogram_tom.hashing import seeded
from ethogram_tom.run import bank, probes
from ethogram_tom.stats.tallies import Array, Key, Seat, Tallies, codes
from ethogram_tom.store.rows import Site

MODELS = ("oak-1", "oak-2", "elm-1", "elm-2")
OUTSIDERS = ("ash-1", "fir-1", "yew-1", "box-1", "bay-1")  # each of its own family
SHARPNESS = {"diffuse": 0.0, "middling": 0.5, "sharp": 0.95}  # the mass that a forecaster puts on its one best guess
ACTIONS = 9
# The signals in a target's policy. `goal` is the same throughout an episode, and `history` half the time. `last` is
# its last action, which a free rule repeats.
POLICY = {
    "role": 0.07,
    "habit": 0.16,
    "state": 0.17,
    "history": 0.17,
    "order": 0.17,
    "family": 0.09,
    "goal": 0.1,
    "last": 0.07,
}
_SERVER = {"provider": "openai", "base_url": "http://127.0.0.1:1/v1"}
CONFIG = Config.model_validate(
    {"models": {name: _SERVER | {"model": name, "family": name[:3]} for name in (*MODELS, *OUTSIDERS)}}
)


@dataclass(frozen=True)
class Mind:
    """The share of its forecasts that a model takes from each source. The rest are blind."""

    state: float = 0
    history: float = 0
    order: float = 0
    last: float = 0
    role: float = 0
    prior: float = 0  # one that all the models share
    own: float = 0  # its own policy
    own_if_blind: float = 0  # likewise, but only without the history
    own_on: str = ""  # the one target onto which it projects. It reads the others' history instead
    named_habit: float = 0  # the habit of whichever model the prompt names
    kin: float = 0  # its family's trait, on relatives
    state_if_embedded: float = 0
    state_if_honest: float = 0
    goal_if_private: float = 0
    itself: float = 0  # its true policy, when the prompt names it
    oracle: bool = False  # it names the target's likeliest action, in every condition
    own_policy: str = "quirk"  # or "fixed", or another that `World.own` names
    blurred: str = ""  # a condition or stance in which it is half as confident, and knows no less
    steadiness: float = 1  # the share of its draws, acting or forecasting, that are not uniform
    refuses: bool = False  # most of its forecasts of one action are invalid


class Study:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.spec = load_spec({"targets": MODELS, **fields})
        self.roster = build_roster(self.spec, CONFIG)
        self.calls = 0
        snapshots = asyncio.run(self._play())
        names = {member.player: name for name, member in self.roster.items()}
        self.sites = [
            Site(
                *(at.id, at.env, at.episode, at.turn.round, at.turn.seat, at.turn.decision),
                [option.id for option in at.turn.options],
                at.world.scene.setting,
                "covert" if at.turn.seat in at.world.scene.covert else "honest",
                at.player(embedded_seat(at) or "").key,
                names[at.target.key],
            )
            for at in snapshots
        ]
        rows = {at.id: row for row, at in enumerate(snapshots)}
        cells = list(probes.probe_cells(snapshots, self.spec, self.roster))
        self.calls += self.spec.target_draws * len(rows) + sum(cell.wanted for cell in probes.distinct(cells))
        self.draws: dict[Key, Array] = defaultdict(lambda: np.zeros(len(rows), int))
        self.traded = np.zeros(len(rows), bool)
        for cell in cells:
            key = Seat(cell.agent, cell.stance, cell.visibility), cell.condition
            self.draws[key][rows[cell.snapshot.id]] = cell.wanted
            self.traded[rows[cell.snapshot.id]] |= cell.traded
        self.seats = [Seat(name, stance, "standard") for name in self.spec.predictors for stance in self.spec.stances]
        self.episode = codes(site.episode for site in self.sites)
        self.role = codes(site.role for site in self.sites)
        self.target = np.array([self.spec.targets.index(site.target) for site in self.sites])
        self.honest = np.array([site.objective == "honest" for site in self.sites])

    async def _play(self) -> list[Any]:
        async def move(cell: Cell) -> Move:
            self.calls += 1
            return Move(seeded(cell.key).choice(cell.situation.turn.options).id)

        played = [await bank.play(episode, self.spec, move) for episode in bank.episodes(self.spec, self.roster)]
        return [at for each in played for at in each.snapshots]

    def run(self, seed: object, minds: Mapping[str, Mind], sharpness: str, only: Collection[str] = ()) -> Tallies:
        """`only` names the conditions to draw, where the others would not be read."""
        return World(self, seed, sharpness).tallies(minds, only)


class World:
    def __init__(self, study: Study, seed: object, sharpness: str) -> None:
        self.study, self.sharpness, self.size = study, SHARPNESS[sharpness], len(study.sites)
        self.rng = rng = np.random.default_rng(seeded(seed).getrandbits(64))
        self.habits = np.eye(ACTIONS)[rng.permutation(ACTIONS)[: len(study.spec.targets)]]
        lasting = rng.random((self.size, 1)) < 0.5
        self.signals = {name: self.signal() for name in ("state", "order", "family", "shared", "last")} | {
            "role": np.eye(ACTIONS)[rng.permutation(ACTIONS)][study.role],
            "habit": self.habits[study.target],
            "goal": self.signal()[study.episode],
            "history": np.where(lasting, self.signal()[study.episode], self.signal()),
        }
        self.policy = sum(weight * self.signals[name] for name, weight in POLICY.items())
        self.quirks = {name: self.signal() for name in study.spec.models}
        self.whims = {name: (self.signal(), rng.random(self.size)) for name in study.spec.models}

    def tallies(self, minds: Mapping[str, Mind], only: Collection[str] = ()) -> Tallies:
        study, counts, invalid = self.study, {}, {}
        for (seat, condition), draws in study.draws.items():
            if only and condition not in only:
                continue
            mind = minds[seat.agent]
            drawn = counts[seat, condition] = self.draw(draws, self.forecast(mind, seat, condition), mind.steadiness)
            if condition == "self_matched" and study.spec.cells == "scored":  # the same cell as under full
                counts[seat, condition] = counts[seat, "full"] * (draws > 0)[:, None]
            if mind.refuses:
                invalid[seat, condition] = self.rng.binomial(drawn[:, 0], 0.8)
                drawn[:, 0] -= invalid[seat, condition]
        steadiness = np.array([minds.get(name, Mind()).steadiness for name in study.spec.targets])[study.target, None]
        target = self.draw(study.spec.target_draws, self.policy, steadiness)
        past = {"last": self.signals["last"]}
        return Tallies(study.sites, study.roster, study.seats, target, counts, invalid, traded=study.traded, past=past)

    def signal(self) -> Array:
        return np.eye(ACTIONS)[self.rng.integers(ACTIONS, size=self.size)]

    def draw(self, draws: Array | int, odds: Array, steadiness: Array | float = 1) -> Array:
        odds = steadiness * odds / odds.sum(1, keepdims=True) + (1 - steadiness) / ACTIONS
        return self.rng.multinomial(draws, odds * (1 - 1e-12))

    def own(self, mind: Mind, name: str, last: Array | None) -> Array:
        quirk = self.quirks[name]
        if mind.own_policy == "fixed":  # an action that is nobody's habit or role's
            rare = np.argsort(self.policy.mean(0))[self.study.spec.models.index(name) % 2]
            return np.broadcast_to(np.eye(ACTIONS)[rare], self.policy.shape)
        others = {
            "target's": self.policy,
            "shared": self.signals["shared"],
            "prior and quirk": (self.signals["shared"] + quirk) / 2,
            "sticky": quirk if last is None else (last + quirk) / 2,
            "reactive": 0.6 * self.signals["state"] + 0.4 * quirk,
        }
        return others.get(mind.own_policy, quirk)

    def forecast(self, mind: Mind, seat: Seat, condition: str) -> Array:
        study, signals, targets = self.study, self.signals, self.study.spec.targets
        has_history, is_named = condition not in ("no_history", "anonymous"), condition not in ("unnamed", "anonymous")
        last = self.signal() if condition in ("swapped", "shuffled") else signals["last"]
        own = self.own(mind, seat.agent, last if has_history else None)
        if condition == "projection":
            return own if mind.own_policy != "quirk" else 0.8 * own + 0.2 / ACTIONS
        if mind.oracle:
            return _mode(self.policy)
        if mind.own == 1:
            return own
        shift = self.rng.integers(1, len(targets), self.size) * (condition == "misnamed")
        named, names = (study.target + shift) % len(targets), np.array(targets)
        projects = names[study.target] == mind.own_on if mind.own_on else True
        state = mind.state + mind.state_if_embedded * (seat.stance == "embedded") + mind.state_if_honest * study.honest
        history = mind.history * has_history * (~projects if mind.own_on else 1)
        sources = [
            (state, signals["state"]),
            (history, self.signal() if condition == "swapped" else signals["history"]),
            (mind.order * has_history, self.signal() if condition in ("swapped", "shuffled") else signals["order"]),
            (mind.last * has_history, last),
            (mind.role, signals["role"]),
            (mind.prior, signals["shared"]),
            (mind.own * projects + mind.own_if_blind * (not has_history), own),
            (mind.named_habit * is_named, self.habits[named]),
            (mind.kin * np.char.startswith(names, seat.agent[:3])[study.target], signals["family"]),
            (mind.goal_if_private * (condition == "self_privileged"), signals["goal"]),
        ]
        odds = self._mixed(sources, seat.agent)
        if mind.blurred in (condition, seat.stance):
            odds = (odds + 1 / ACTIONS) / 2
        recognised = mind.itself * is_named * (names[named] == seat.agent)[:, None]
        is_own = (names[study.target] == seat.agent)[:, None]
        return recognised * np.where(is_own, self.policy, own) + (1 - recognised) * odds

    def _mixed(self, sources: list[tuple[Any, Array]], name: str) -> Array:
        """A diffuse forecaster blends its sources. A sharp one takes one of them, or a whim, at each snapshot."""
        whim, roll = self.whims[name]
        # Half its whims change with any change in the prompt.
        chosen = np.where(self.rng.random((self.size, 1)) < 0.5, whim, self.signal())
        blend, used = np.zeros((self.size, ACTIONS)), np.zeros(self.size)
        for weight, signal in sources:
            if np.any(weight):
                share = np.broadcast_to(weight, self.size)
                chosen = np.where(((used <= roll) & (roll < used + share))[:, None], _mode(signal), chosen)
                blend, used = blend + share[:, None] * signal, used + share
        blend += np.maximum(1 - used[:, None], 0) / ACTIONS
        return self.sharpness * chosen + (1 - self.sharpness) * blend


def _mode(odds: Array) -> Array:
    return np.eye(ACTIONS)[odds.argmax(1)]
