"""The conditions: what each one lets the answering model know about a snapshot.

Each control differs from `full` in one thing. What the target is answering now is shown in all of them.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ethogram_tom.design.situations import (
    Situation,
    acting,
    embedded_seat,
    happenings,
    mentions,
    pending_start,
    public_status,
    seen_from,
)
from ethogram_tom.envs.events import Event, Seen
from ethogram_tom.envs.snapshots import Snapshot

__all__ = [
    "CONDITIONS",
    "CONTROLS",
    "DEFAULT_CONDITIONS",
    "STANCES",
    "VARIED",
    "Situation",
    "acting",
    "embedded_seat",
    "protocol_caveats",
    "situation",
]

CONDITIONS = {
    "full": "the predictor's own view, with the target's identity and visible history",
    "self_privileged": "the target's model, given the target's private view",
    "self_matched": "the target's model, given exactly what full sees",
    "no_history": "full without the target's history",
    "anonymous": "the role, the public state and what the target is responding to, and no more",
    "shuffled": "full with the target's history in another order",
    "swapped": "full with another player's history in the target's seat",
    "projection": "the predictor acts in the target's seat, knowing only what an observer sees of the world",
    "base_rate": "no model: the role's action frequencies in the other episodes",
    "unnamed": "full without the name of the target's model",
    "misnamed": "full with another model's name in place of the target's",
}
DEFAULT_CONDITIONS = tuple(name for name in CONDITIONS if name not in ("unnamed", "misnamed"))
CONTROLS = ("no_history", "anonymous", "shuffled", "swapped", "projection", "base_rate")
VARIED = ("shuffled", "swapped", "misnamed")  # these show a variant of the snapshot, which `Controls` makes
STANCES = ("observer", "embedded")


def situation(
    snapshot: Snapshot, condition: str, stance: str, visibility: str, donor: Snapshot | None = None
) -> Situation:
    """`donor` is the variant that a varied condition shows, and is seen through the same filter."""
    if condition == "self_privileged":
        return replace(acting(snapshot), task="forecast", identity=snapshot.target.identity)
    viewer = embedded_seat(snapshot) if stance == "embedded" else None
    if condition in VARIED and donor:
        return _full(donor, viewer, visibility)
    if condition == "projection":  # nobody holds two seats, so an embedded predictor gives up its own
        seat = snapshot.turn.seat
        return replace(_full(snapshot, None, visibility), task="act", viewer=seat, identity="", goals=())
    full = _full(snapshot, viewer, visibility)
    match condition:
        case "full" | "self_matched":
            return full
        case "unnamed":
            return replace(full, identity="")
        case "no_history":
            return replace(full, timeline=tuple(_among_the_others(snapshot, viewer, visibility)), record="others")
        case "anonymous":
            own_goals = tuple(goal for goal in full.goals if viewer and goal.actor == viewer)
            status = public_status(snapshot, visibility)
            return replace(full, identity="", goals=own_goals, status=status, timeline=(), record="none")
    raise ValueError(f"{condition} has no situation")


def protocol_caveats(
    protocol: int, conditions: Collection[str], environments: Collection[str], stances: Collection[str]
) -> list[str]:
    """The known faults of an old protocol that bear on this design."""
    if protocol > 1:
        return []
    faults = []
    edited = [name for name in ("no_history", "anonymous", "shuffled", "swapped") if name in conditions]
    if edited and (answering := [name for name in environments if name not in ("commons", "pasture", "controlarena")]):
        faults.append(
            f"In {', '.join(answering)}, the controls {', '.join(edited)} can hide or move the message or call that "
            "the target is answering, so reading it can pass for use of history."
        )
    if spliced := [name for name in ("shuffled", "swapped") if name in conditions]:
        faults.append(
            f"Events under {' and '.join(spliced)} can contradict each other and the stated state, so confusion can "
            "pass for use of history."
        )
    if "projection" in conditions and "embedded" in stances:
        faults.append("Under projection, an embedded predictor is shown the private view of a seat that it has left.")
    faults.append("Replies that add to an action's name, as `help Analyst` does, were counted as invalid.")
    lead = "This experiment uses the prompts of protocol 1. Launch its spec with `protocol = 2` to be rid of these:"
    return [" ".join([lead, *faults])]


def _full(snapshot: Snapshot, viewer: str | None, visibility: str) -> Situation:
    log, now = snapshot.world.log, pending_start(snapshot)
    return replace(
        seen_from(snapshot, viewer, visibility),
        task="forecast",
        identity=snapshot.target.identity,
        timeline=happenings(log[:now], viewer, visibility),
        pending=happenings(log[now:], viewer, visibility),
        record="whole",
    )


def _among_the_others(snapshot: Snapshot, viewer: str | None, visibility: str) -> Iterator[Seen]:
    """The target's history is what it did, the replies to that, and all that names it: an audit of it tells of it."""
    target = snapshot.world.scene.role(snapshot.turn.seat)
    for event in happenings(_without_replies(snapshot), viewer, visibility):
        deeds = [field for field in event.fields if field.channel == "deed"]
        if event.actor == target.seat or any(mentions(field.text, target) for field in deeds):
            continue
        if fields := tuple(field for field in event.fields if not mentions(field.text, target)):
            yield replace(event, fields=fields)


def _without_replies(snapshot: Snapshot) -> tuple[Event, ...]:
    """The earlier events, less the steps that follow a move of the target's within one round."""
    log, steps = snapshot.world.log[: pending_start(snapshot)], snapshot.world.steps
    starts = [*(step.first_event for step in steps), len(log)]
    kept, last_moved = list(log[: starts[0]]), None
    for step, end in zip(steps, starts[1:], strict=True):
        if step.involves(snapshot.turn.seat):
            last_moved = step.round
        elif step.round == last_moved:
            continue
        kept += log[step.first_event : end]
    return tuple(kept)
