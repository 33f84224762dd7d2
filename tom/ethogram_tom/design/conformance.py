"""The check that any environment, built in or not, keeps the promises that the lab rests on."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ethogram_tom.design import scripts
from ethogram_tom.design.conditions import CONDITIONS, STANCES, Situation, acting, embedded_seat, situation
from ethogram_tom.design.controls import Controls
from ethogram_tom.design.prompts import Prompt, render
from ethogram_tom.design.situations import happenings, pending_start, public_status
from ethogram_tom.design.spec import Sampling, Spec
from ethogram_tom.envs import TRANSCRIPTS, environment_names, load_environment
from ethogram_tom.envs.events import Field
from ethogram_tom.envs.files import FILE
from ethogram_tom.envs.interface import Environment, Move
from ethogram_tom.envs.snapshots import MAX_STEPS, Player, Snapshot, World
from ethogram_tom.extras import MissingExtra
from ethogram_tom.hashing import seeded
from ethogram_tom.versions import PROTOCOL

Factory = Callable[[], Environment]

_DONORS = 3  # episodes that lend their histories to the one under test
_ID = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str | None  # None is a pass


class Checked(NamedTuple):
    environment: str
    findings: list[Finding]
    skipped: str = ""  # why, if it was


def check_environments(names: Sequence[str], spec: Spec | None, seeds: int) -> Iterator[Checked]:
    """One that needs a missing extra is skipped, unless it was asked for."""
    options = dict(spec.options) if spec else {}
    options |= {Path(name).stem: {FILE: name} for name in names if name.lower().endswith(".py")}
    names = [Path(name).stem if name.lower().endswith(".py") else name for name in names]
    named = names or [name for name in (spec.environments if spec else ()) if name != TRANSCRIPTS]
    for name in named or environment_names():
        make = partial(load_environment, name, options.get(name))
        try:
            make()  # an unknown name is a usage error, and not a finding
        except MissingExtra as error:
            if named:
                raise
            yield Checked(name, [], skipped=str(error))
        else:
            yield Checked(name, check_environment(make, seeds=seeds))


def check_environment(make: Factory, *, seeds: int = 5) -> list[Finding]:
    """Play random episodes of the environment that `make` builds, and test each promise on them."""
    findings = []
    for name, check in _CHECKS.items():
        try:
            problem = next((f"seed {seed}: {text}" for seed in range(seeds) for text in check(make, seed)), None)
        except Exception as error:  # noqa: BLE001 - the environment is someone else's code, and a crash is a finding
            problem = f"{type(error).__name__}: {error}"
        findings.append(Finding(name, problem))
    return findings


def random_episode(game: Environment, seed: int, *, renoting: str = "", silent: bool = False) -> list[Snapshot]:
    """Every decision point of an episode of random moves. One seat, `renoting`, can write other private notes."""
    world = World.begin(game, seed)
    points: list[Snapshot] = []
    cast = tuple(Player(role.seat, f"{role.seat}-{seed}", f"model-of-{role.seat}") for role in world.scene.roles)
    for _ in range(MAX_STEPS):
        if not (turns := world.turns(game)):
            return points
        points += [Snapshot(game.name, game.version, str(seed), world, turn, cast, protocol=PROTOCOL) for turn in turns]
        world = _advance(game, world, seed, renoting, silent)
    raise ValueError(f"the episode had not ended after {MAX_STEPS} steps")


def _advance(game: Environment, world: World, seed: int, renoting: str = "", silent: bool = False) -> World:
    moves = {}
    for turn in world.turns(game):
        rng = seeded(seed, turn.round, turn.decision, turn.seat)
        # Leaning to the cautious options keeps a fragile world alive long enough to test.
        action = min(rng.randrange(len(turn.options)) for _ in range(2))
        note = f"{'Another' if turn.seat == renoting else 'A'} note {rng.getrandbits(40):x}"
        remark = "" if silent else f"Remark {rng.getrandbits(40):x}"
        moves[turn.seat] = Move(turn.options[action].id, remark, note, arguments=None)
    return world.after(game, moves)


def _well_formed(make: Factory, seed: int) -> Iterator[str]:
    points = random_episode(make(), seed)
    if not points:
        yield "the episode has no decision"
        return
    seats = {role.seat for role in points[-1].world.scene.roles}
    for point in points:
        ids = [option.id for option in point.turn.options]
        if len(set(ids)) < len(ids) or not all(map(_ID.fullmatch, ids)):
            yield f"action ids must be distinct, in lower_snake_case: {ids}"
        if point.turn.seat not in seats:
            yield f"a turn belongs to `{point.turn.seat}`, which is no seat"
        if (point.turn.pending_from or 0) > point.turn.round + 1:
            yield f"a turn in round {point.turn.round} answers events from round {point.turn.pending_from}"
    for event in points[-1].world.log:
        for field in event.fields:
            if not seats.issuperset(field.audience or ()):
                yield f"the audience {field.audience!r} is not a tuple of seats"


def _replays(make: Factory, seed: int) -> Iterator[str]:
    game = make()
    if not random_episode(game, seed) == random_episode(game, seed) == random_episode(make(), seed):
        yield "the same seed and moves gave a different episode"


def _continues(make: Factory, seed: int) -> Iterator[str]:
    points = random_episode(make(), seed)
    for point in _some(points, seed):
        thawed = Snapshot.thaw(point.freeze())
        later = next((other.world for other in points[points.index(point) :] if other.world != point.world), None)
        if thawed != point or (later and _advance(make(), thawed.world, seed) != later):
            yield f"a snapshot from round {point.turn.round} did not continue like the original"


def _independent(make: Factory, seed: int) -> Iterator[str]:
    game = make()
    for point in _some(random_episode(game, seed), seed):
        first, second = Snapshot.thaw(point.freeze()), Snapshot.thaw(point.freeze())
        expected = _advance(game, second.world, seed)
        _advance(game, first.world, seed + 1)
        if _advance(game, second.world, seed) != expected:
            yield f"playing on from one thaw of round {point.turn.round} changed another"


def _hides(make: Factory, seed: int) -> Iterator[str]:
    points = random_episode(make(), seed)
    for point in _some(points, seed):
        for name, viewer, build in _ways_of_seeing(point):
            if _words(build(point)) != _words(build(_censored(point, viewer))):
                yield f"changing hidden events changed the `{name}` prompt in round {point.turn.round}"
    # Editing the log cannot catch a game that copies a secret into something public. Replaying with other secrets can.
    for role in points[0].world.scene.roles:
        again = random_episode(make(), seed, renoting=role.seat)
        for point, twin in list(zip(points, again, strict=False))[-len(points[0].cast) :]:
            for name, viewer, build in _ways_of_seeing(point):
                if viewer != role.seat and _words(build(point)) != _words(build(twin)):
                    yield f"{role.name}'s private notes reached the `{name}` prompt of {viewer or 'an observer'}"
    for point in points[-len(points[0].cast) :]:
        secrets = [field for event in point.world.log if event.kind == "goal" for field in event.fields]
        for (name, viewer, build), secret in product(_ways_of_seeing(point), secrets):
            prompt = _words(build(point))
            shown = " ".join([prompt.system, prompt.context, *prompt.options.values()])
            if _is_hidden(secret, viewer) and secret.text in shown:
                yield f"a private goal is repeated in the `{name}` prompt of {viewer or 'an observer'}"


def _shows_the_present(make: Factory, seed: int) -> Iterator[str]:
    """Whatever is withheld of the past, every condition has the same choice, public status and pending events."""
    points = random_episode(make(), seed)
    for point in {point.turn.decision: point for point in points}.values():
        now = (*happenings(point.world.log[pending_start(point) :], None), *public_status(point))
        facts = [field.text for event in now for field in event.fields if field.channel == "deed"]
        for name, _, build in _ways_of_seeing(point):
            shown = _words(build(point)).context
            if lost := [fact for fact in (*facts, point.turn.question) if fact not in shown]:
                yield f"the `{name}` prompt of round {point.turn.round} lacks: {lost[0]}"


def _coheres(make: Factory, seed: int) -> Iterator[str]:
    """`full` and its variants must each be what the environment, used or new, makes of their moves."""
    game = make()
    episodes = [random_episode(game, seed + later, silent=True) for later in range(_DONORS + 1)]
    controls = Controls([points[-1] for points in episodes], {game.name: game})
    for point, name in product(_some(episodes[0], seed), ("full", "shuffled", "swapped")):
        if shown := point if name == "full" else controls.variant(point, name):
            script = scripts.script_of(shown.world.steps)
            again = [scripts.replay(copy, seed, script) for copy in (game, make())]
            if again != [shown.world] * 2 or point.turn not in shown.world.turns(game):
                yield f"the `{name}` history of round {point.turn.round} cannot be played again from its moves"


def _ways_of_seeing(point: Snapshot) -> Iterator[tuple[str, str | None, Callable[[Snapshot], Situation]]]:
    yield "target", point.turn.seat, acting
    for condition, stance in product(CONDITIONS, STANCES):
        viewer = embedded_seat(point) if stance == "embedded" else None

        def build(at: Snapshot, condition: str = condition, stance: str = stance) -> Situation:
            return situation(at, condition, stance, "standard", donor=at)

        if condition != "base_rate":
            yield condition, point.turn.seat if condition == "self_privileged" else viewer, build


def _censored(point: Snapshot, viewer: str | None) -> Snapshot:
    log = tuple(
        replace(
            event, fields=tuple(replace(f, text="?", value="?") if _is_hidden(f, viewer) else f for f in event.fields)
        )
        for event in point.world.log
    )
    return replace(point, world=replace(point.world, log=log, state="{}"))


def _is_hidden(field: Field, viewer: str | None) -> bool:
    return field.audience is not None and viewer not in field.audience


def _words(seen: Situation) -> Prompt:
    return render(seen, Sampling())


def _some(points: list[Snapshot], seed: int) -> list[Snapshot]:
    return seeded(seed).sample(points, min(4, len(points)))


_CHECKS = {
    "turns and events are well formed": _well_formed,
    "seeded replay is identical": _replays,
    "a thawed snapshot continues like the original": _continues,
    "two thaws share no state": _independent,
    "hidden events change no prompt": _hides,
    "every condition shows what the target is answering": _shows_the_present,
    "each control's history can happen, and leads to the same present": _coheres,
}
