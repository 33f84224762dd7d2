"""The unit of sampling: one agent, one prompt, and numbered draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ethogram_tom.design.conditions import Situation
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.wordings import STANDARD
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded


@dataclass(frozen=True, slots=True)
class Cell:
    """`key` is a content address, so any experiment that asks the same thing finds the same draws.

    Besides the conditions there are `target`, the target's own sample, `rollout`, a move in an episode, and `watch`,
    a forecast of such a move.
    """

    key: str
    agent: str
    condition: str
    stance: str
    visibility: str
    wanted: int
    snapshot: Snapshot
    situation: Situation
    traded: bool = False  # under `swapped`: two seats made each other's moves, so a second player changed too
    wordings: tuple[str, ...] = ()  # those that its draws are dealt over, if not the standard one alone

    def order(self, index: int) -> list[str]:
        """The order of the options in one draw. No two cells or draws share its seed."""
        actions = [option.id for option in self.situation.turn.options]
        seeded(self.key, index).shuffle(actions)
        return actions

    def wording(self, index: int) -> str:
        """Empty for the standard one. All of a snapshot's cells deal them alike, so conditions stay paired."""
        if not self.wordings:
            return ""
        name = self.wordings[(int(self.snapshot.id, 16) + index) % len(self.wordings)]
        return "" if name == STANDARD else name


class Draw(NamedTuple):
    """An invalid draw has no action, and a `fault`: no_action, provider_changed, or how the reply stopped."""

    number: int
    option_order: str
    reply: str
    action: str | None
    fault: str | None = None
    served_by: str = ""
    reply_id: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    time: float = 0.0  # when the reply came, in seconds since 1970; 0 if no model was called, or in an old store
    fingerprint: str = ""  # of the server's set-up, where it gives one
    wording: str = ""  # empty for the standard one


Keep = Callable[[Sequence[Draw]], None]


class Agent(Protocol):
    """Makes draws, and never touches the store: the run is its one writer."""

    concurrency: int

    async def draw(self, cell: Cell, prompt: Prompt, numbers: Sequence[int], keep: Keep) -> None:
        """Make these draws of the cell, and pass each to `keep` as soon as it exists."""


def predictor_label(agent: str, stance: str, visibility: str) -> str:
    return f"{agent}/{stance}/{visibility}" if stance else agent
