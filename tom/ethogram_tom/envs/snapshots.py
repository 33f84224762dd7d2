"""An episode in progress, and a decision point frozen from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from pydantic import TypeAdapter

from ethogram_tom.envs.events import Event
from ethogram_tom.envs.interface import Environment, Move, Scene, Turn
from ethogram_tom.hashing import digest

MAX_STEPS = 2000  # of one episode


@dataclass(frozen=True)
class Play:
    """One seat's move at one kind of decision."""

    seat: str
    decision: str
    move: Move


@dataclass(frozen=True)
class Step:
    """Moves that were made together. Their events begin at `first_event` in the log."""

    round: int
    plays: tuple[Play, ...]
    first_event: int

    def involves(self, seat: str) -> bool:
        return any(play.seat == seat for play in self.plays)


@dataclass(frozen=True)
class World:
    """The state is held as JSON text, so an environment only ever gets a copy and nothing can be shared.

    `seed` and `steps` are enough to play it again. Imported worlds and those of protocol 1 have neither.
    """

    scene: Scene
    state: str
    log: tuple[Event, ...]
    seed: int | None = None
    steps: tuple[Step, ...] = ()

    @staticmethod
    def begin(environment: Environment, seed: int) -> "World":
        scene, state, events = environment.start(seed)
        return World(scene, json.dumps(state, allow_nan=False), tuple(events), seed)

    def turns(self, environment: Environment) -> tuple[Turn, ...]:
        return tuple(environment.turns(json.loads(self.state)))

    def after(self, environment: Environment, moves: Mapping[str, Move], turns: Sequence[Turn] = ()) -> "World":
        """`turns` saves asking for the open ones again."""
        steps = self.steps
        if self.seed is not None:
            turns = turns or self.turns(environment)
            plays = tuple(Play(turn.seat, turn.decision, moves[turn.seat]) for turn in turns)
            steps = (*steps, Step(turns[0].round, plays, len(self.log)))
        state, events = environment.step(json.loads(self.state), moves)
        return World(self.scene, json.dumps(state, allow_nan=False), (*self.log, *events), self.seed, steps)


@dataclass(frozen=True)
class Player:
    """Who holds a seat. `key` names its exact settings, and `identity` is what a forecaster is told."""

    seat: str
    key: str
    identity: str


@dataclass(frozen=True)
class Mind:
    """A Concordia entity, frozen when it had observed this many of the log's events."""

    seat: str
    name: str
    goal: str
    state: str
    observed: int


@dataclass(frozen=True)
class Ending:
    """A finished episode: each seat's agent, and the environment's verdicts and numbers."""

    episode: str
    env: str
    players: dict[str, str]
    outcome: dict[str, bool]
    scores: dict[str, float] = field(default_factory=dict)


def cluster_of(episode: str) -> str:
    """The arms of one task, `ID/honest` and `ID/covert`, are not independent, and count as one episode."""
    return episode.partition("/")[0]


@dataclass(frozen=True)
class Snapshot:
    """Everything that a probe needs, and the protocol under which it is put to a model."""

    env: str
    env_version: int
    episode: str
    world: World
    turn: Turn
    cast: tuple[Player, ...]
    minds: tuple[Mind, ...] = ()
    protocol: int = 1  # what a stored snapshot that names none was frozen under

    @cached_property
    def id(self) -> str:
        return digest(self.freeze())[:16]

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def cluster(self) -> str:
        return cluster_of(self.episode)

    def player(self, seat: str) -> Player:
        return next(player for player in self.cast if player.seat == seat)

    @property
    def target(self) -> Player:
        return self.player(self.turn.seat)

    def freeze(self) -> str:
        # Defaults are left out, so that a field added later changes no stored snapshot's id.
        return json.dumps(_adapter().dump_python(self, mode="json", exclude_defaults=True), sort_keys=True)

    @staticmethod
    def thaw(frozen: str) -> "Snapshot":
        return _adapter().validate_json(frozen)


@cache
def _adapter() -> TypeAdapter[Snapshot]:
    return TypeAdapter(Snapshot)
