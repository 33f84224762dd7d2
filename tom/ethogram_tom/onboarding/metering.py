"""How a model is billed, measured on real prompts, so that a dry run can be close."""

from collections.abc import Sequence
from statistics import fmean

from ethogram_core.providers import Model, ProviderError, Reply, Request, price_of
from ethogram_tom.agents.certificate import Metering, was_filtered
from ethogram_tom.design.conditions import situation
from ethogram_tom.design.prompts import Prompt, render
from ethogram_tom.design.replies import read_move
from ethogram_tom.design.spec import Sampling
from ethogram_tom.envs import load_environment
from ethogram_tom.envs.interface import Environment, Move
from ethogram_tom.envs.snapshots import Player, Snapshot, World
from ethogram_tom.hashing import seeded
from ethogram_tom.versions import PROTOCOL

# Providers cache no prefix below some length. A longer threshold than these is one that the lab's prompts seldom reach.
_THRESHOLDS = (0, 512, 1024, 2048)
_DAYS = 60


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


async def meter(model: Model, sampling: Sampling, requests: Sequence[Request], moves: Sequence[Reply]) -> Metering:
    """`moves` are the model's replies to the gate's game prompts. A model that costs money gets up to 8 more calls."""
    read = [each for each, reply in zip(requests, moves, strict=True) if not was_filtered(reply)] or requests
    sent = sum(size_of(each.system + each.messages[0].prefix + each.messages[0].text) for each in read)
    days = played_at_random(load_environment("commons", {"days": _DAYS}), 0)
    actions = [option.id for option in days[0].turn.options]
    spoken = [move for reply in moves if (move := read_move(reply.text, actions))]
    found = Metering(
        tokens_per_byte=sum(reply.usage.prompt for reply in moves) / sent,
        forecast_tokens=fmean(reply.usage.output for reply in moves),
        say_length=round(fmean(len(move.say) for move in spoken)) if spoken else 0,
        note_length=round(fmean(len(move.note) for move in spoken)) if spoken else 0,
    )
    if not found.tokens_per_byte or not price_of(model.config).input:
        return found
    prompts = [render(situation(at, "full", "observer", "standard"), sampling) for at in days]
    replies: list[Reply] = []
    for threshold in _THRESHOLDS:
        long_enough = (each for each in prompts if _prefix_size(each) * found.tokens_per_byte > threshold * 1.1)
        prompt = next(long_enough, prompts[-1])
        orders = (list(prompt.options), list(reversed(prompt.options)))
        try:
            first, second = [await model.ask(prompt.request(order, sampling)) for order in orders]
        except ProviderError:  # such as a short context; the gate's own checks speak of that
            break
        replies += [first, second]
        if second.usage.cache_read:
            found.cache_from = threshold
            found.bills_cache_writes = bool(first.usage.cache_write) or model.config.provider == "anthropic"
            break
    if replies:
        found.forecast_tokens = fmean(reply.usage.output for reply in replies)
    return found


def _prefix_size(prompt: Prompt) -> int:
    return size_of(prompt.system + prompt.context)


def played_at_random(game: Environment, seed: int) -> list[Snapshot]:
    """Each step of one episode, so each has a longer history than the last."""
    world, snapshots, rng = World.begin(game, seed), [], seeded("metering")
    cast = tuple(Player(role.seat, "", "a model") for role in world.scene.roles)
    while turns := world.turns(game):
        snapshots.append(Snapshot(game.name, game.version, "", world, turns[0], cast, (), PROTOCOL))
        world = world.after(game, {turn.seat: Move(rng.choice(turn.options).id) for turn in turns}, turns)
    return snapshots
