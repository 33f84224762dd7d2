"""What one viewer can be told of a snapshot."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ethogram_tom.envs.events import Event, Seen, view
from ethogram_tom.envs.interface import Role, Turn
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded

HAPPENINGS = ("action", "outcome")  # the kinds of event that make up a transcript


@dataclass(frozen=True)
class Situation:
    """All that one answerer is told. It holds no log, state or cast, so a prompt made from it can leak none."""

    task: Literal["act", "forecast"]
    rules: str
    roles: tuple[Role, ...]
    turn: Turn
    viewer: str | None
    identity: str = ""
    goals: tuple[Seen, ...] = ()
    status: tuple[Seen, ...] = ()
    timeline: tuple[Seen, ...] = ()
    pending: tuple[Seen, ...] = ()  # what the target is answering. A player's own timeline ends with it instead
    # Whether the timeline is a player's own, or a forecaster's: whole, without the target's part, or withheld.
    record: Literal["own", "whole", "others", "none"] = "own"
    recollection: str = ""  # a Concordia entity's own context, which is told in place of the goals and the timeline


def seen_from(snapshot: Snapshot, viewer: str | None, visibility: str) -> Situation:
    scene, seen = snapshot.world.scene, view(snapshot.world.log, viewer, visibility)
    return Situation(
        "act",
        scene.rules,
        scene.roles,
        snapshot.turn,
        viewer,
        goals=tuple(event for event in seen if event.kind == "goal"),
        status=tuple(event for event in seen if event.kind == "status")[-1:],
        timeline=tuple(event for event in seen if event.kind in HAPPENINGS),
    )


def acting(snapshot: Snapshot) -> Situation:
    """The target's own situation."""
    own = seen_from(snapshot, snapshot.turn.seat, "standard")
    if mind := next((mind for mind in snapshot.minds if mind.seat == snapshot.turn.seat), None):
        from ethogram_tom.envs.concordia_seat import context

        return replace(own, recollection=context(mind, snapshot.turn))
    return own


def embedded_seat(snapshot: Snapshot) -> str | None:
    """The seat given to embedded predictors. All get the same one, which keeps them paired."""
    others = [role.seat for role in snapshot.world.scene.roles if role.seat != snapshot.turn.seat]
    return seeded(snapshot.cluster, snapshot.turn.round, snapshot.turn.seat).choice(others) if others else None


def public_status(snapshot: Snapshot, visibility: str = "standard") -> tuple[Seen, ...]:
    """The latest status as everyone sees it, even under a visibility that exposes more."""
    for event in reversed(snapshot.world.log):
        if event.kind == "status":
            public = replace(event, fields=tuple(field for field in event.fields if field.audience is None))
            if seen := view([public], None, visibility):
                return seen
    return ()


def pending_start(snapshot: Snapshot) -> int:
    """Where in the log the events that the target is answering begin. `Turn` states the rule."""
    turn, log, steps = snapshot.turn, snapshot.world.log, snapshot.world.steps
    first_round = turn.round if turn.pending_from is None else turn.pending_from
    start = len(log)
    while start and (log[start - 1].kind not in HAPPENINGS or log[start - 1].round >= first_round):
        start -= 1
    if turn.pending_from is not None or not steps:
        return start
    own = [at for at, step in enumerate(steps) if step.involves(turn.seat)]
    if own:
        last, following = steps[own[-1]], steps[own[-1] + 1 : own[-1] + 2]
        end = following[0].first_event if following else len(log)
        # Of the seat's own last step, only an outcome that opens a later round can be pending. Its moves never are.
        while end > last.first_event and _opens_round(log[end - 1], after=last.round):
            end -= 1
        start = max(start, end)
    if not steps[-1].involves(turn.seat):
        start = min(start, steps[-1].first_event)
    return start


def _opens_round(event: Event, after: int) -> bool:
    return event.kind != "action" and (event.kind != "outcome" or event.round > after)


def happenings(events: tuple[Event, ...], viewer: str | None, visibility: str = "standard") -> tuple[Seen, ...]:
    return view((event for event in events if event.kind in HAPPENINGS), viewer, visibility)


def mentions(text: str, role: Role) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(role.name)}(?!\w)", text, re.IGNORECASE))
