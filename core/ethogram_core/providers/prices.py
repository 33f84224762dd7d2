"""What calls cost: at the price in the user's config, or else at the list price in the bundled genai-prices table."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ethogram_core.config import ModelConfig, Price, config_path
from ethogram_core.errors import EthogramError
from ethogram_core.providers import price_list
from ethogram_core.providers.messages import Premium, Reply, Request, Usage

BATCH_SHARE = 0.5  # of the usual price
_CACHE_WRITE, _HOUR_CACHE_WRITE = 1.25, 2.0  # times the input price
_FRAMING_TOKENS = 512  # a chat template, and any instructions that a server adds for structured output
_TOOL_FRAMING_TOKENS = 1000  # providers add instructions of their own when there are tools
_US_ONLY, _US_ONLY_MULTIPLIER = Premium("inference_geo", "us"), 1.1  # the table does not list this one
_FREE = Price(input=0, output=0)
_DEAR_TIERS = ("priority", "fast", "ultrafast")
_BYTES_PER_TOKEN, _BYTES_PER_CLAUDE_TOKEN = 3.5, 2.5
_CLAUDE_BEFORE_4_7 = re.compile(r"claude-(instant|v?[123](?!\d)|([a-z]+-)?4(?![-.][7-9](?!\d))(?!\d))")


class Tariff:
    """One model's prices in a run. An account's own settings can add a premium that only a reply shows."""

    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._expected = set(premiums_in(config.extra_body, config.provider))
        self.price = price_of(config)

    def worst_case(self, request: Request) -> float:
        """The most that a request can cost. It is refused if a premium that applies has no known price."""
        config, premiums = self._config, self._expected
        if config.provider == "anthropic" and "inference_geo" not in config.extra_body:
            premiums = premiums | {_US_ONLY}  # it may be the workspace's default
        return worst_case(request, _standard_price(config, _most_tokens(request))) * _multiplier(config, premiums)

    def cost(self, reply: Reply) -> float:
        """A reply with a premium of unknown price is kept, as it is paid for, but no later call is allowed."""
        config = self._config
        self._expected |= set(reply.premiums)
        premiums = {*premiums_in(config.extra_body, config.provider), *reply.premiums}
        known = {premium for premium in premiums if _multiplier_of(config, premium) is not None}
        price = _standard_price(config, reply.usage.prompt)
        return max(cost_of(reply.usage, price) * _multiplier(config, known), reply.stated_cost)


def premiums_in(fields: Mapping[str, Any], provider: str) -> tuple[Premium, ...]:
    """The dearer kinds of service that a request's fields ask for, or that a reply's fields report."""
    found = []
    if (speed := fields.get("speed")) not in (None, "", "standard"):
        found.append(Premium("speed", str(speed)))
    if (region := fields.get("inference_geo")) not in (None, "", "global", "not_available"):
        found.append(Premium("inference_geo", str(region)))
    if provider == "openai" and (tier := fields.get("service_tier")) in _DEAR_TIERS:
        found.append(Premium("service_tier", str(tier)))
    return tuple(found)


def price_of(config: ModelConfig) -> Price:
    """The price to plan with: that of a prompt of ordinary length, with the premiums that the config asks for."""
    standard = _standard_price(config, 0)
    multiplier = _multiplier(config, set(premiums_in(config.extra_body, config.provider)))
    return Price(**{kind: rate * multiplier for kind, rate in standard})


def is_list_priced(config: ModelConfig) -> bool:
    """Whether its price comes from the table. A keyless server on this machine is free."""
    return config.price is None and not (config.is_local and not config.key_variable)


def _standard_price(config: ModelConfig, prompt_tokens: int) -> Price:
    price = price_list.price(config, prompt_tokens) if is_list_priced(config) else config.price or _FREE
    if price is None:
        raise EthogramError(
            f"{config.model} has no price, so no cap could hold. Add `price = {{ input = X, output = Y }}`, "
            f"in US dollars per million tokens (0 if it is free), to its table in {config_path()}."
        )
    return _with_cache_rates(price, config.provider)


@lru_cache(maxsize=256)
def _with_cache_rates(price: Price, provider: str) -> Price:
    read = 0.1 if provider == "anthropic" else 1.0  # other providers' discounts vary, so none is assumed
    return Price(
        input=price.input,
        output=price.output,
        cache_read=price.input * read if price.cache_read is None else price.cache_read,
        cache_write=price.input * _CACHE_WRITE if price.cache_write is None else price.cache_write,
    )


def _multiplier(config: ModelConfig, premiums: set[Premium]) -> float:
    """Premiums of different fields multiply. Two values of one field are alternatives, so the dearer counts."""
    dearest: dict[str, float] = {}
    for premium in premiums:
        if (multiplier := _multiplier_of(config, premium)) is None:
            raise EthogramError(
                f'The price of {config.model} with {premium.field} = "{premium.value}" is unknown, so no cap could '
                f"hold. Add `premiums = {{ {premium.value} = X }}`, as a multiple of the standard price, to its table "
                f"in {config_path()}."
            )
        dearest[premium.field] = max(multiplier, dearest.get(premium.field, 0))
    return math.prod(dearest.values())


def _multiplier_of(config: ModelConfig, premium: Premium) -> float | None:
    if premium.value in config.premiums:
        return config.premiums[premium.value]
    if premium == _US_ONLY:
        return _US_ONLY_MULTIPLIER
    standard = _standard_price(config, 0)
    return price_list.multiplier(config, premium) if standard.input or standard.output else 1.0


def cost_of(usage: Usage, price: Price) -> float:
    """US dollars, at a price from `price_of`."""
    cached = usage.cache_read * (price.cache_read or 0) + usage.cache_write * (price.cache_write or 0)
    cached += usage.hour_cache_write * max(price.input * _HOUR_CACHE_WRITE - (price.cache_write or 0), 0)
    return (usage.input * price.input + usage.output * price.output + cached) / 1e6


def estimate_tokens(text: str, config: ModelConfig) -> int:
    """A rough count for estimates made before a run. The cap does not rely on it."""
    has_short_tokens = config.family == "claude" and not _CLAUDE_BEFORE_4_7.search(config.model.lower())
    size = len(text.encode(errors="replace"))
    return round(size / (_BYTES_PER_CLAUDE_TOKEN if has_short_tokens else _BYTES_PER_TOKEN))


def worst_case(request: Request, price: Price) -> float:
    """The most that a request can cost at this price."""
    dearest = max(price.input, price.cache_read or 0, price.cache_write or 0)
    return (_most_tokens(request) * dearest + request.max_tokens * price.output) / 1e6


def _most_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    texts = [*request.texts, json.dumps(request.schema)]
    framing = _FRAMING_TOKENS + _TOOL_FRAMING_TOKENS * bool(request.tools)
    return framing + sum(len(text.encode(errors="replace")) + 8 for text in texts)
