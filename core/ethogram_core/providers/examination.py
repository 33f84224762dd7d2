"""`ethogram doctor --model`: a few cheap calls that show what works with one endpoint.

The findings are meant for a bug report, so they quote no reply and no secret.
"""

import platform
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib.metadata import version

from pydantic import BaseModel

from ethogram_core.config import Config
from ethogram_core.errors import EthogramError
from ethogram_core.findings import Finding, Status
from ethogram_core.providers import arrival
from ethogram_core.providers.budget import Budget, CapReached
from ethogram_core.providers.messages import Message, ProviderError, Reply, Request, UnusableReply, Usage
from ethogram_core.providers.model import Model
from ethogram_core.providers.prices import cost_of, estimate_tokens, is_list_priced, price_of

Remark = tuple[Status, str]

_LIMIT = 1024  # leaves a reasoning model room to think
_USUAL_REPLY = 100
_REPEATS = 3
_LONG_WORDS = 5000  # more than any provider's shortest cached prompt, and than Ollama's usual context
_SHORTER_WORDS = 1000  # for the cache of a server with a small context
_REFUSED = (400, 403, 404, 413, 422)
_GREETING = Request([Message("user", "Reply with the single word: ready")], max_tokens=_LIMIT)
_QUESTION = Request([Message("user", "Is the sea salty? Reply in JSON, with `yes` true or false.")], max_tokens=_LIMIT)
_INVENTION = Request([Message("user", "Make up one odd sentence. Reply with the sentence only.")], max_tokens=_LIMIT)


class _Answer(BaseModel):
    yes: bool


async def examine_model(name: str, config: Config, cap: float | None, report: Callable[[Finding], None]) -> None:
    """Report each finding as it is made. The cost is reported before the first call."""
    settings = config.model(name)
    settings = settings.model_copy(update={"retries": min(settings.retries, 1)})
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    report(Finding("Ethogram", "ok", f"Version {version('ethogram')}, on {system}."))
    topic, budget = "Model", Budget(config.cap(cap))
    try:
        report(Finding(topic, "ok", f"{settings.model} at {settings.endpoint}, in the {settings.provider} format."))
        topic = "Cost"
        price_of(settings)
        topic = "Key"
        async with Model(name, settings, budget) as model:
            await _Examination(model, budget, report).run()
    except EthogramError as error:
        report(Finding(topic, "problem", str(error)))


class _Examination:
    def __init__(self, model: Model, budget: Budget, report: Callable[[Finding], None]) -> None:
        self._model, self._budget, self._report = model, budget, report
        self._price = price_of(model.config)
        self._long = _padded(_LONG_WORDS)
        self._long_reply: Reply | None = None

    async def run(self) -> None:
        cost = Finding("Cost", *self._cost())
        self._report(cost)
        if cost.status == "problem":
            return
        try:
            first = await self._model.ask(_GREETING)
        except ProviderError as error:
            self._report(Finding("Key" if error.status in (401, 402, 403) else "Reply", "problem", str(error)))
            return
        key = f"{self._model.config.shown_key_variable} is accepted." if self._model.key else "None is needed."
        self._report(Finding("Key", "ok", key))
        self._report(Finding("Reply", *_plain(first)))
        self._report(Finding("Usage", *self._usage(first)))
        checks: dict[str, Callable[[], Awaitable[Remark]]] = {
            "Structured": self._structured,
            "Temperature": self._temperature,
            "Long prompt": lambda: self._long_prompt(first),
            "Prompt cache": self._cache,
        }
        for topic, check in checks.items():
            try:
                self._report(Finding(topic, *await check()))
            except (ProviderError, CapReached) as error:
                self._report(Finding(topic, "problem", str(error)))
        self._report(Finding("Spent", "ok", f"${self._budget.spent:.4f} for {self._model.calls} replies."))

    def _cost(self) -> Remark:
        requests = [_GREETING, _QUESTION, *[_INVENTION] * 2 * _REPEATS, self._long, self._long]
        most = sum(map(self._model.tariff.worst_case, requests))
        if not most:
            return "ok", f"{len(requests)} calls, which are free at the config's price."
        prompts = "".join(turn.prefix + turn.text for request in requests for turn in request.messages)
        read = estimate_tokens(prompts, self._model.config)
        usual = cost_of(Usage(read, _USUAL_REPLY * len(requests)), self._price)
        said = f"{len(requests)} calls, for about ${usual:.4f}, and no more than ${min(most, self._budget.cap):.4f}."
        if is_list_priced(self._model.config):
            said += (
                f" The list price in genai-prices {version('genai-prices')} is ${self._price.input:g} in and "
                f"${self._price.output:g} out, for a million tokens."
            )
        if self._budget.cap < self._model.tariff.worst_case(_GREETING):
            return "problem", f"{said} That cap allows no call. Raise max_spend_usd in the config, or --cap."
        self._budget.cap = min(most, self._budget.cap)
        return "ok", said

    def _usage(self, reply: Reply) -> Remark:
        used = reply.usage
        if not used.total:
            return "note", "None is reported, so each call counts at its worst case. Turn it on in the server."
        said = f"{used.prompt:,} tokens in and {used.output:,} out, booked at ${reply.cost:.6f}."
        expected = cost_of(used, self._price)
        if reply.stated_cost > 1.05 * expected:
            return "problem", f"{said} The price in use gives only ${expected:.6f}. Correct `price`."
        if used.output > _LIMIT:
            return "note", f"{said} It bills beyond the token limit, so leave some room under your cap."
        return "ok", said

    async def _structured(self) -> Remark:
        is_enforced = self._model.config.structured_output
        advice = "Set `structured_output = false` in the config." if is_enforced else "Use a more capable model."
        try:
            await self._model.parse(_QUESTION, _Answer, attempts=1)
        except UnusableReply as error:
            if error.reply.text.strip() and not error.reply.text.lstrip().startswith("{"):
                return "problem", f"The reply is not JSON, so the schema was ignored. {advice}"
            if error.reply.stop == "cut_off":
                return "problem", f"The reply did not end within {_LIMIT:,} tokens. {advice}"
            return "problem", f"{error} {advice}"
        except ProviderError as error:
            if error.status not in _REFUSED:
                raise
            return "problem", f"A JSON schema is refused: {error} {advice}"
        return "ok", "The reply fits its schema" + ("." if is_enforced else ", which was given in the prompt.")

    async def _temperature(self) -> Remark:
        advice = 'For the lab, set sampling.temperature = "default".'
        try:
            cold, hot = await self._different_openings(0.0), await self._different_openings(1.0)
        except ProviderError as error:
            if error.status not in _REFUSED:
                raise
            return "note", f"The model takes none (HTTP {error.status}). {advice}"
        said = f"{_REPEATS} replies open in {cold} way(s) at 0, and in {hot} at 1."
        if cold < hot:
            return "ok", said
        return "note", f"{said} It may be ignored: `ethogram tom onboard` tests that fully. If so: {advice}"

    async def _different_openings(self, temperature: float) -> int:
        replies = [await self._model.ask(replace(_INVENTION, temperature=temperature)) for _ in range(_REPEATS)]
        return len({reply.text.rpartition("</think>")[2].strip()[:40] for reply in replies})

    async def _long_prompt(self, short: Reply) -> Remark:
        try:
            reply = await self._model.ask(self._long)
        except ProviderError as error:
            if error.status not in _REFUSED:
                raise
            return "note", f"{_LONG_WORDS:,} words are refused (HTTP {error.status}), and not cut. {arrival.ADVICE}"
        self._long_reply = reply
        if reply.usage.prompt <= short.usage.prompt:
            return "note", "The server does not count a prompt's tokens. Check its context length yourself."
        if lost := arrival.shortfall(self._long, reply.usage, counts_prompts=True):
            return "problem", f"{lost} {arrival.ADVICE}"
        return "ok", f"{_LONG_WORDS:,} words arrive whole, as {reply.usage.prompt:,} tokens."

    async def _cache(self) -> Remark:
        request = self._long
        if self._long_reply is None:
            request = _padded(_SHORTER_WORDS)
            await self._model.ask(request)
        used = (await self._model.ask(request)).usage
        if not used.cache_read:
            return "note", "A repeated prompt was not read from a cache. Expect to pay for every prompt in full."
        said = f"{used.cache_read:,} of a repeated prompt's {used.prompt:,} tokens were read from it."
        if self._price.input and self._price.cache_read == self._price.input:
            return "note", f"{said} They are booked at the full price: add `cache_read` to `price` in the config."
        return "ok", said


def _padded(words: int) -> Request:
    """It opens with a new word each time, so that a cache hit cannot come from an earlier examination."""
    material = f"{uuid.uuid4().hex}\n{arrival.long_text(words)}\n\n"
    return replace(_GREETING, messages=[replace(_GREETING.messages[0], prefix=material)])


def _plain(reply: Reply) -> Remark:
    server = f"`{reply.model or 'no name'}`" + (f" via {reply.provider}" if reply.provider else "")
    if reply.stop == "complete" and reply.text.strip():
        return "ok", f"A plain reply came from {server}."
    what = "was empty" if reply.stop == "complete" else f"stopped with `{reply.stop_reason or reply.stop}`"
    return "problem", f"The reply from {server} {what}. If the model reasons at length, lower that in `extra_body`."
