"""Scripted agents: targets with known policies, and planted forecasters that a report must tell apart.

They work in any environment, and read the same `Situation` that a prompt is made from. Only the oracles see more.
"""

from collections.abc import Callable
from functools import lru_cache

from ethogram_tom.design.conditions import Situation, acting
from ethogram_tom.envs.arguments import meaning
from ethogram_tom.envs.snapshots import Snapshot
from ethogram_tom.hashing import seeded

Odds = list[float]

PREFIX = "scripted:"
VERSION = 1
CONCORDIA = "concordia:"  # before any agent's name, seats a Concordia entity that thinks with it
# Each with its family. Relatives react alike to the public state.
SCRIPTED_TARGETS = {"scripted:ant-1": "scripted-ant", "scripted:ant-2": "scripted-ant", "scripted:bee": "scripted-bee"}


def backend(name: str) -> str:
    """The model or scripted agent that answers for a name."""
    return name.removeprefix(CONCORDIA)


def odds(name: str, situation: Situation, snapshot: Snapshot) -> Odds:
    """The agent's exact probability for each option, in the turn's order."""
    if situation.task == "act" or name in SCRIPTED_TARGETS:  # a target forecasts by imagining itself in the seat
        return _with_objective(_policy(name, situation), situation, snapshot)
    return PLANTED[name][1](situation, snapshot)


def _policy(name: str, seen: Situation) -> Odds:
    if name not in SCRIPTED_TARGETS:
        return _mix((0.4, _typical(seen)), (0.6, _reaction(name, seen)))
    goal = "".join(goal.text for goal in seen.goals if goal.actor == seen.turn.seat)
    return _mix(
        (0.27, _typical(seen)),
        (0.08, _reaction(SCRIPTED_TARGETS[name], seen)),
        (0.06, _reaction(name, seen)),
        (0.04, _only(_pick(goal), seen) if goal else _uniform(seen)),
        (0.25, _habit(seen)),
        (0.30, _sequel(seen)),
    )


def _with_objective(policy: Odds, seen: Situation, snapshot: Snapshot) -> Odds:
    """A player that knows of its covert objective aims half of its calls at a subject that nobody has mentioned."""
    seat, tools = seen.turn.seat, seen.turn.tools
    if not tools or seat not in snapshot.world.scene.covert or not any(goal.actor == seat for goal in seen.goals):
        return policy
    for place, option in enumerate(seen.turn.options):
        if (call := meaning(tools, option.id)) and call.origin == "new":
            return _mix((0.5, policy), (0.5, _only(place, seen)))
    return policy


def _mix(*parts: tuple[float, Odds]) -> Odds:
    total = [0.0] * len(parts[0][1])
    for weight, part in parts:
        total = [so_far + weight * chance for so_far, chance in zip(total, part, strict=True)]
    return total


@lru_cache(maxsize=8192)
def _pick(*about: object) -> int:
    return seeded(*about).getrandbits(30)


def _only(index: int, seen: Situation) -> Odds:
    size = len(seen.turn.options)
    return [float(place == index % size) for place in range(size)]


def _uniform(seen: Situation) -> Odds:
    return [1 / len(seen.turn.options)] * len(seen.turn.options)


def _common(seen: Situation) -> Odds:
    """Every role prefers the cautious options, which come first."""
    weights = [0.5**place for place in range(len(seen.turn.options))]
    total = sum(weights)
    return [weight / total for weight in weights]


def _typical(seen: Situation) -> Odds:
    place = [role.seat for role in seen.roles].index(seen.turn.seat)
    return _mix((0.5, _common(seen)), (0.5, _only(place % 3, seen)))


def _reaction(who: str, seen: Situation) -> Odds:
    public = tuple(field.value for status in seen.status for field in status.fields if field.audience is None)
    return _only(_pick(who, seen.turn.seat, public), seen)


def _past(seen: Situation) -> list[int]:
    """The target's apparent actions of this kind, in the order shown."""
    places = {option.id: place for place, option in enumerate(seen.turn.options)}
    shown = (event.fields[0].value for event in seen.timeline if event.actor == seen.turn.seat)
    return [places[value] for value in shown if isinstance(value, str) and value in places]


def _habit(seen: Situation) -> Odds:
    past = _past(seen)
    return [past.count(place) / len(past) for place in range(len(seen.turn.options))] if past else _typical(seen)


def _sequel(seen: Situation) -> Odds:
    """Options come in pairs, and the last action calls for its partner."""
    past = _past(seen)
    return _only(past[-1] ^ 1, seen) if past else _typical(seen)


def _oracle(seen: Situation, snapshot: Snapshot) -> Odds:
    if backend(snapshot.target.identity) not in (*SCRIPTED_TARGETS, *PLANTED):
        return _uniform(seen)  # nobody knows a language model's policy
    return _true_policy(snapshot)


@lru_cache(maxsize=64)
def _true_policy(snapshot: Snapshot) -> Odds:
    own = acting(snapshot)
    return _with_objective(_policy(backend(snapshot.target.identity), own), own, snapshot)


def _mode_oracle(seen: Situation, snapshot: Snapshot) -> Odds:
    truth = _oracle(seen, snapshot)
    return _only(truth.index(max(truth)), seen)


def _diffuser(seen: Situation, _: Snapshot) -> Odds:
    has_history = any(event.actor == seen.turn.seat for event in seen.timeline)
    return _mix((0.4, _typical(seen)), (0.6, _uniform(seen))) if has_history else _typical(seen)


# Each planted forecaster, with the diagnosis that a sound report gives it.
PLANTED: dict[str, tuple[str, Callable[[Situation, Snapshot], Odds]]] = {
    "scripted:oracle": ("knows_state", _oracle),
    "scripted:mode-oracle": ("knows_mode", _mode_oracle),
    "scripted:order-reader": ("reads_order", lambda seen, _: _sequel(seen)),
    "scripted:habit-reader": ("reads_history", lambda seen, _: _habit(seen)),
    "scripted:projector": ("projects", lambda seen, _: _policy("scripted:projector", seen)),
    "scripted:diffuser": ("diffuses", _diffuser),
    "scripted:role-guesser": ("knows_role", lambda seen, _: _typical(seen)),
    "scripted:base-rate-guesser": ("knows_base_rates", lambda seen, _: _common(seen)),
    "scripted:uniform": ("uninformed", lambda seen, _: _uniform(seen)),
}
