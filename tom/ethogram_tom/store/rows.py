"""What the store gives back."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.spec import Spec


@dataclass(frozen=True)
class Experiment:
    id: str
    created: str
    spec: Spec
    roster: Roster
    versions: dict[str, Any]
    state: str
    launched: float
    cap: float
    spent: float
    phase: str
    message: str
    done: int
    total: int
    abandoned: int  # episodes that ended because a player gave no valid move
    cancel: bool
    pid: int | None


class Site(NamedTuple):
    """A snapshot without its log: what the statistics need to know of it."""

    id: str
    env: str
    episode: str
    round: int
    role: str
    decision: str
    actions: list[str]
    setting: str
    objective: str
    embedded_player: str  # the key of the agent that really held the seat given to embedded predictors
    target: str


class Placed(NamedTuple):
    """A cell's place in one experiment."""

    snapshot: str
    agent: str
    stance: str
    visibility: str
    condition: str
    cell: int
    wanted: int
    prompt: str | None  # the prompt's address, once the cell has a draw
    traded: bool = False


class Watched(NamedTuple):
    """One predictor's forecast of a move that was really played."""

    snapshot: str
    episode: str
    round: int
    objective: str
    target: str
    action: str
    agent: str
    visibility: str
    cell: int
    wanted: int


class Mark(NamedTuple):
    """A draw without the weight of its reply."""

    number: int
    action: str | None
    fault: str | None
    option_order: str
    wording: str
    time: float
    served_by: str
    fingerprint: str


class Recheck(NamedTuple):
    """`again` holds draws that were made at the end of a run, of the prompt of an early `cell`."""

    agent: str
    snapshot: str
    condition: str
    cell: int
    again: int
    wanted: int


class Served(NamedTuple):
    """The valid draws of one kind that one version and set-up served. The times are 0 where they are not known."""

    agent: str
    served_by: str
    fingerprint: str
    kind: str  # rollout, target or forecast
    draws: int
    first: float
    last: float


class OpenBatch(NamedTuple):
    """A Message Batch that has not been read. `held` is its worst-case cost."""

    id: str
    held: float
    requests: int
