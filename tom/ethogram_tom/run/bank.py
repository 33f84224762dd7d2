"""Phase one: play episodes, and freeze decision points from them."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from ethogram_tom.agents.roster import Member, Roster
from ethogram_tom.agents.scripted import CONCORDIA
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.conditions import acting
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs import IMPORTED, TRANSCRIPTS, load_environment
from ethogram_tom.envs.files import FILE, HASH
from ethogram_tom.envs.interface import Curriculum, Environment, Graded, Judged, Move, Scored
from ethogram_tom.envs.snapshots import MAX_STEPS, Ending, Mind, Player, Snapshot, World
from ethogram_tom.hashing import digest, seeded
from ethogram_tom.run import imports
from ethogram_tom.run.casting import Schedule
from ethogram_tom.store import Store

MOVE_ATTEMPTS = 5

Mover = Callable[[Cell], Awaitable[Move | None]]


@dataclass(frozen=True)
class Episode:
    id: str
    environment: Environment
    seed: int
    rotation: tuple[Member, ...]  # dealt to the seats in order
    studied: tuple[str, ...] = ()  # the players whose decisions are frozen, if not all


class Played(NamedTuple):
    snapshots: list[Snapshot]
    ending: Ending | None  # None if the episode stopped short
    watched: Sequence[Cell] = ()  # the moves that were made at watched turns


def players(spec: Spec, roster: Roster) -> tuple[str, ...]:
    return tuple(sorted(roster[name].player for name in spec.targets))


def games(spec: Spec) -> Iterator[tuple[str, Environment]]:
    played = (name for name in spec.environments if name not in (TRANSCRIPTS, IMPORTED))
    return ((name, load_environment(name, spec.options.get(name))) for name in played)


def options_of(spec: Spec, name: str) -> dict[str, Any]:
    """An environment's file is known by its hash, wherever it lies."""
    table = spec.options.get(name, {})
    return {key: value for key, value in table.items() if key != FILE or HASH not in table}


def episodes(spec: Spec, roster: Roster) -> Iterator[Episode]:
    """Asking for more leaves the first ones alone."""
    members = {roster[name].player: roster[name] for name in spec.targets}
    for name, game in () if spec.bank else games(spec):
        content = game.fingerprint if isinstance(game, Curriculum) else ""
        if content and HASH in spec.options.get(name, {}):
            content = digest(content, spec.options[name][HASH])
        schedule = Schedule(spec, name, game)
        for casting in schedule.castings(spec.builds_on or (), players(spec, roster), spec.episodes):
            address = digest(casting.bank, name, game.version, content or options_of(spec, name), casting.number)
            rotation = tuple(members[player] for player in casting.rotation)
            for arm, seed in schedule.seeds(casting.number).items():
                id = f"{name}-{casting.number:04}-{address[:8]}" + (f"/{arm}" if arm else "")
                yield Episode(id, game, seed, rotation, casting.studied)


def sources(spec: Spec) -> tuple[dict[str, int], dict[str, str]]:
    """Each played environment's version, and a hash of the content of those that read tasks."""
    loaded = dict(games(spec))
    versions = {name: game.version for name, game in loaded.items()}
    return versions, {name: game.fingerprint for name, game in loaded.items() if isinstance(game, Curriculum)}


def ready_made(store: Store, spec: Spec, roster: Roster) -> tuple[list[Snapshot], list[Snapshot]]:
    """The snapshots that this experiment does not play, from a bundle or from logs: those frozen, and those watched."""
    if spec.bank:
        frozen, watched = (
            [store.snapshot(at.id) for at in store.sites(spec.bank, each)] for each in ("target", "rollout")
        )
        return frozen, watched
    ids = imports.frozen(store, spec, roster).snapshots if TRANSCRIPTS in spec.environments else []
    return [store.snapshot(id) for id in ids], []


async def play(episode: Episode, spec: Spec, mover: Mover, *, grade: bool = False) -> Played:
    """It stops where a player gives no valid move: a default move would be data that no model produced.

    Grading may run outside code, so only a real run asks for it.
    """
    game = episode.environment
    world = World.begin(game, episode.seed)
    seats = {role.seat: episode.rotation[i % len(episode.rotation)] for i, role in enumerate(world.scene.roles)}
    cast = tuple(Player(seat, member.player, member.identity) for seat, member in seats.items())
    entities = [seat for seat, member in seats.items() if member.name.startswith(CONCORDIA)]
    if entities:
        from ethogram_tom.envs.concordia_seat import acted, observed
    minds: dict[str, Mind] = {}
    points: list[Snapshot] = []
    watched: list[Cell] = []
    fork: list[str] = []  # moves that follow a retried one belong to this way of going on alone
    for step in range(MAX_STEPS):
        if not (turns := world.turns(game)):
            outcome = dict(game.outcome(json.loads(world.state))) if isinstance(game, Judged) else {}
            scores = dict(game.reported_scores(json.loads(world.state))) if isinstance(game, Scored) else {}
            if grade and isinstance(game, Graded):
                scores |= await asyncio.to_thread(game.graded_scores, json.loads(world.state))
            players = {seat: member.name for seat, member in seats.items()}
            return Played(_chosen(points, spec), Ending(episode.id, game.name, players, outcome, scores), watched)
        minds |= {t.seat: observed(minds.get(t.seat), world, t.seat) for t in turns if t.seat in entities}
        frozen = tuple(minds.values())
        now = [Snapshot(game.name, game.version, episode.id, world, t, cast, frozen, spec.protocol) for t in turns]
        points += [at for at in now if not episode.studied or at.target.key in episode.studied]
        cells = [
            Cell(
                digest(episode.id, step, seat, *fork),
                seats[seat].name,
                "rollout",
                "",
                "",
                MOVE_ATTEMPTS,
                at,
                acting(at),
            )
            for at in now
            for seat in [at.turn.seat]
        ]
        drawn = await asyncio.gather(*map(mover, cells))
        for place, cell in enumerate(cells):
            member = seats[cell.snapshot.turn.seat]
            if not drawn[place] and member.key != member.player:  # it failed under another token limit
                fork.append(member.key)
                cells[place] = replace(cell, key=digest(cell.key, member.key))
                drawn[place] = await mover(cells[place])
        moves = {
            turn.seat: replace(move, arguments=None) if seats[turn.seat].scripted else move
            for turn, move in zip(turns, drawn, strict=True)
            if move
        }
        if len(moves) < len(turns):
            break
        watched += [cell for cell in cells if cell.snapshot.turn.watched]
        minds |= {t.seat: acted(minds[t.seat], t, moves[t.seat].action) for t in turns if t.seat in entities}
        world = world.after(game, moves, turns)
    return Played(_chosen(points, spec), None, watched)


def _chosen(points: list[Snapshot], spec: Spec) -> list[Snapshot]:
    """Random decision points from `first_round` on, spread over the seats. A shorter episode gives its last round."""
    if not points:
        return []
    first = min(spec.first_round, max(point.turn.round for point in points))
    eligible = [point for point in points if point.turn.round >= first and len(point.turn.options) > 1]
    by_seat: dict[str, list[Snapshot]] = {}
    for point in seeded(points[0].episode, "points").sample(eligible, len(eligible)):
        by_seat.setdefault(point.turn.seat, []).append(point)
    dealt = [point for row in zip_longest(*by_seat.values()) for point in row if point]
    return dealt[: spec.snapshots_per_episode]
