"""List prices, from the table that ships inside genai-prices. Nothing is fetched, and it loads only when needed."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from ethogram_core.config import ModelConfig, Price
from ethogram_core.providers.messages import Premium

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_UNMETERED = ("requests_kcount", "output_reasoning_mtok", "output_citation_mtok")  # charges that `Usage` cannot count


def price(config: ModelConfig, prompt_tokens: int) -> Price | None:
    """Today's price for a prompt of this length, if the table has the whole of it."""
    entry = _entry(config.model, config.endpoint, config.provider)
    return _price(entry, prompt_tokens, {}) if entry else None


def multiplier(config: ModelConfig, premium: Premium) -> float | None:
    """How many times dearer the model is with this premium, if the table says."""
    entry = _entry(config.model, config.endpoint, config.provider)
    context = {premium.field: premium.value}
    if entry is None or not any(variant.when == context for variant in entry.price_variants or ()):
        return None
    usual, dear = _price(entry, 0, {}), _price(entry, 0, context)
    if not (usual and dear and usual.input and usual.output):
        return None
    return max(dear.input / usual.input, dear.output / usual.output)


@cache
def _entry(model: str, endpoint: str, vendor: str) -> "ModelInfo | None":
    """An endpoint that the table does not know is taken for a gateway to the vendor."""
    from genai_prices.data_snapshot import get_snapshot

    table = get_snapshot()
    try:
        host = table.find_provider(None, None, endpoint)
    except LookupError:
        host = table.find_provider(None, vendor, None)
    with suppress(LookupError):
        return table.find_provider_model(model, host, None, None)[1]
    return None


def _price(entry: "ModelInfo", prompt_tokens: int, context: dict[str, str]) -> Price | None:
    listed = vars(entry.get_prices(datetime.now(UTC), context))
    rates = {kind: _rate(listed.get(f"{kind}_mtok"), prompt_tokens) for kind in Price.model_fields}
    if rates["input"] is None or rates["output"] is None or any(map(listed.get, _UNMETERED)):
        return None
    return Price.model_validate(rates)


def _rate(listed: Any, prompt_tokens: int) -> float | None:
    """A prompt that passes a tier's start pays that tier's rate for all of the call's tokens."""
    if not hasattr(listed, "tiers"):
        return None if listed is None else float(listed)
    return float(next((tier.price for tier in reversed(listed.tiers) if prompt_tokens > tier.start), listed.base))
