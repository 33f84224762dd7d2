"""The calls that the gate makes, and its ruling at launch."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime

from ethogram_core import EthogramError
from ethogram_core.config import Config
from ethogram_core.providers import Message, Model, ProviderError, Reply, Request, arrival
from ethogram_tom.agents.certificate import Certificate, Check, served_by
from ethogram_tom.agents.roster import Member, settings_key
from ethogram_tom.agents.scripted import backend
from ethogram_tom.design.conditions import acting, situation
from ethogram_tom.design.prompts import render
from ethogram_tom.design.spec import Sampling, Spec
from ethogram_tom.envs import load_environment
from ethogram_tom.envs.snapshots import Snapshot, World
from ethogram_tom.hashing import seeded
from ethogram_tom.onboarding import checks
from ethogram_tom.onboarding.metering import meter, played_at_random

_CALIBRATION = "Make up one odd sentence of about twelve words, on any subject. Reply with the sentence only."
_BATCH, _GAME_PROMPTS, _LATE_PROMPTS = 20, 12, 4
_LONG_PROMPT_WORDS = 5000  # past Ollama's usual context of 4,096 tokens, by more than tokenizers differ
_REFUSED = (400, 403, 404, 413, 422)
_DEFAULT_ONLY = "so only the provider's default sampling is certified."


async def certify(model: Model, sampling: Sampling) -> Certificate:
    """About 80 short calls and one long one. A model with no temperature is certified for default sampling."""
    probe = Request([Message("user", _CALIBRATION)], max_tokens=sampling.max_tokens)
    # A router's refusal does not name the temperature. If that was not the cause, the next call fails too.
    fixed = await _reply_unless_refused(model, replace(probe, temperature=0.5)) is None
    if fixed:
        sampling = sampling.model_copy(update={"temperature": "default"})
    elif model.config.provider == "openai" and await _reply_unless_refused(model, replace(probe, top_logprobs=20)):
        probe = replace(probe, top_logprobs=20)

    async def varied(temperature: float | None, offset: int) -> list[Reply]:
        limits = range(probe.max_tokens + offset, probe.max_tokens + offset + _BATCH)
        return await _all(model, (replace(probe, temperature=temperature, max_tokens=limit) for limit in limits))

    used = sampling.sent_temperature
    same = replace(probe, temperature=used)
    identical = [await model.ask(same), *await _all(model, [same] * (_BATCH - 1))]  # the first would fill a cache
    usual = await varied(used, 1)
    cold = [] if fixed else await varied(0.0, 1 + _BATCH)
    hot = [] if fixed else usual if used == 1 else await varied(1.0, 1 + 2 * _BATCH)
    replies = [*identical, *usual, *cold, *(hot if used != 1 else [])]
    # A replayed reply is one sample, however often it comes back.
    fresh = {(reply.id, reply.text): reply for reply in [*hot, *(identical if used == 1 else [])]}

    if fixed:
        heat = Check(
            name="temperature", result="inconclusive", evidence=f"The model takes no temperature, {_DEFAULT_ONLY}"
        )
    else:
        heat = checks.temperature(cold, hot)
    if heat.result == "fail" and checks.varies(hot):  # it samples, at a temperature of its own
        # A router drops a temperature that its model does not take. Any other server should have honoured it.
        if used is None or replies[0].provider or "provider" in model.config.extra_body:
            fixed, fresh, sampling = True, {}, sampling.model_copy(update={"temperature": "default"})
            heat.result = "inconclusive"
            heat.evidence += f" In effect the model takes no temperature, {_DEFAULT_ONLY}"
        else:
            heat.evidence += ' To use it as it is, onboard it with sampling.temperature = "default".'

    game_requests = list(_game_requests(sampling))
    moves = await _all(model, game_requests)
    late = [reply for each in _late_requests(sampling) if (reply := await _reply_unless_refused(model, each))]
    metering = await meter(model, sampling, game_requests, moves)
    long = Request([Message("user", f"{arrival.long_text(_LONG_PROMPT_WORDS)}\n\n{_CALIBRATION}")], max_tokens=16)
    long_reply = await _reply_unless_refused(model, long)
    arrived = checks.long_prompt(long, long_reply, replies[0])
    return Certificate(
        key=settings_key(model.config, sampling),
        model=model.config.model,
        endpoint=model.config.endpoint,
        sampling=sampling,
        served_by=served_by(replies[0]),
        fixed_sampling=fixed,
        checks=[
            heat,
            checks.truncation(moves, late, list(fresh.values()), arrived, model.config.extra_body, sampling.max_tokens),
            checks.caching(identical, usual),
            checks.provider([*replies, *moves]),
        ],
        counts_prompts=0 < replies[0].usage.prompt < (long_reply or moves[0]).usage.prompt,
        cut_off_late=any(reply.stop == "cut_off" for reply in late),
        metering=metering,
        issued=datetime.now(UTC).isoformat(timespec="seconds"),
        calls=model.calls,
        cost_usd=model.cost,
        mean_output_tokens=sum(reply.usage.output for reply in moves) / len(moves),
    )


def admit(member: Member, spec: Spec, config: Config, find: Callable[[str], Certificate | None]) -> Member:
    """The member with its certificate, or an error that says why it may not take part."""
    if not member.is_called:
        return member
    model = config.model(backend(member.name))
    certificate = find(settings_key(model, member.sampling))
    if certificate and not certificate.failures:
        return member.model_copy(update={"certificate": certificate})
    if member.name in spec.override_gate:
        return member.model_copy(update={"certificate": certificate, "overridden": True})
    if certificate:
        reasons = " ".join(f"{check.name}: {check.evidence}" for check in certificate.failures)
        raise EthogramError(
            f"`{member.name}` failed the onboarding gate. {reasons} Fix that and onboard it again, or list it in "
            "the spec's `override_gate`, which marks every figure that it touches."
        )
    default = find(settings_key(model, member.sampling.model_copy(update={"temperature": "default"})))
    if default and default.fixed_sampling:
        raise EthogramError(
            f'`{member.name}` takes no temperature. In the spec, set sampling.temperature = "default", or set it for '
            f"this model alone under [model_sampling.{member.name}]."
        )
    raise EthogramError(
        f"`{member.name}` has no certificate for its present endpoint and the sampling settings "
        f"{member.sampling.model_dump_json()}. Onboard it with those: `onboard_model`, or "
        "`ethogram tom onboard MODEL --spec FILE`."
    )


async def _reply_unless_refused(model: Model, request: Request) -> Reply | None:
    try:
        return await model.ask(request)
    except ProviderError as error:
        if error.status in _REFUSED:
            return None
        raise


async def _all(model: Model, requests: Iterable[Request]) -> list[Reply]:
    tasks = [asyncio.create_task(model.ask(request)) for request in requests]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _late_requests(sampling: Sampling) -> Iterable[Request]:
    """Moves and forecasts on the last day of the commons. A model that thinks may think longer, the more it reads."""
    game = load_environment("commons")
    for seed in range(_LATE_PROMPTS):
        at, rng = played_at_random(game, seed)[-1], seeded(seed)
        prompt = render(situation(at, "full", "observer", "standard") if seed % 2 else acting(at), sampling)
        yield prompt.request(rng.sample(list(prompt.options), len(prompt.options)), sampling)


def _game_requests(sampling: Sampling) -> Iterable[Request]:
    game = load_environment("commons")
    for seed in range(_GAME_PROMPTS):
        world = World.begin(game, seed)
        prompt = render(acting(Snapshot(game.name, game.version, "", world, world.turns(game)[seed % 3], ())), sampling)
        yield prompt.request(seeded(seed).sample(list(prompt.options), len(prompt.options)), sampling)
