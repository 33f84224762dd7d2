"""List prices and premiums. Expected sums come from genai-prices' own calculator, so a newer table changes no test."""

import genai_prices
import pytest

from ethogram_core import EthogramError
from ethogram_core.config import ModelConfig
from ethogram_core.providers import Budget, CapReached, Message, Request, estimate_tokens, price_of
from tests.core.test_providers import HELLO, PRICE, model
from tests.loopback import Answer, Loopback

OPUS, GPT = "claude-opus-5-6", "gpt-6.2-astra"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-private-key")


def listed(name, read, written, **context):
    usage = genai_prices.Usage(input_tokens=read, output_tokens=written)
    return float(genai_prices.calc_price(usage, name, price_context=context).total_price)


async def booked(wire, answer, request=HELLO, budget=None, **settings):
    with Loopback(script=[answer]) as server:
        async with model(server, wire, budget or Budget(100), api_key_env="MY_KEY", **settings) as paid:
            return (await paid.ask(request)).cost


def claude(**usage):
    return Answer("ok", usage={"input_tokens": 10, "output_tokens": 100} | usage)


async def test_a_listed_model_needs_no_price_and_the_configs_price_wins():
    assert await booked("anthropic", claude(), model=OPUS) == pytest.approx(listed(OPUS, 10, 100))
    assert await booked("anthropic", claude(), model=OPUS, price=PRICE) == pytest.approx(5100 / 1e6)


def test_the_endpoint_decides_whose_price_it_is():
    def config(url, name, **settings):
        return ModelConfig(provider="openai", base_url=url, model=name, **settings)

    assert price_of(config("https://openrouter.ai/api/v1", "qwen/qwen3-32b")).output > 0
    assert price_of(config("http://127.0.0.1:1/v1", GPT)).output == 0
    with pytest.raises(EthogramError, match="has no price"):
        price_of(config("https://gateway.invalid/v1", "qwen/qwen3-32b"))


async def test_a_long_prompt_is_held_and_booked_at_its_tier():
    request = Request([Message("user", "x" * 300_000)], max_tokens=100)
    answer, cost = Answer("ok", usage={"prompt_tokens": 300_000, "completion_tokens": 9}), listed(GPT, 300_000, 9)
    assert cost > 1.5 * 300 * listed(GPT, 1000, 0)
    assert await booked("openai", answer, request, model=GPT) == pytest.approx(cost)
    with pytest.raises(CapReached):
        await booked("openai", answer, request, Budget(0.9 * cost), model=GPT)


async def test_premiums_that_a_reply_reports_are_booked_on_top_of_the_configs_price():
    usual = await booked("anthropic", claude(inference_geo="not_available", speed="standard"), model=OPUS, price=PRICE)
    fast = listed(OPUS, 10, 100, speed="fast") / listed(OPUS, 10, 100)
    assert fast > 1
    for usage, times in [({"inference_geo": "us"}, 1.1), ({"inference_geo": "us", "speed": "fast"}, 1.1 * fast)]:
        assert await booked("anthropic", claude(**usage), model=OPUS, price=PRICE) == pytest.approx(usual * times)
    answer = Answer("ok", fields={"service_tier": "fast"}, usage={"prompt_tokens": 10, "completion_tokens": 100})
    assert await booked("openai", answer, model=GPT) == pytest.approx(listed(GPT, 10, 100, service_tier="fast"))


@pytest.mark.parametrize("asked", [{"speed": "fast"}, {}])
async def test_a_premium_cannot_take_a_run_past_its_cap(asked):
    request, cap = Request([Message("user", "Hi")], max_tokens=10_000), 0.52
    with Loopback(lambda call: claude(output_tokens=10_000, inference_geo="us", **asked)) as server:
        async with model(server, "anthropic", Budget(cap), model=OPUS, price=PRICE, extra_body=asked) as paid:
            with pytest.raises(CapReached):
                await paid.ask(request)
    assert not server.calls


async def test_a_premium_of_unknown_price_is_refused_until_the_config_gives_it():
    with pytest.raises(EthogramError, match=r'speed = "fast" is unknown.*premiums = \{ fast = X \}'):
        await booked("anthropic", claude(), price=PRICE, extra_body={"speed": "fast"})
    cost = await booked("anthropic", claude(), price=PRICE, extra_body={"speed": "fast"}, premiums={"fast": 6})
    assert cost == pytest.approx(6 * 5100 / 1e6)
    with Loopback(lambda call: claude(inference_geo="moon")) as server:
        async with model(server, "anthropic", price=PRICE) as paid:
            await paid.ask(HELLO)
            with pytest.raises(EthogramError, match='inference_geo = "moon" is unknown'):
                await paid.ask(HELLO)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("names", "size"),
    [
        ("claude-opus-4-7 anthropic/claude-opus-4.8 claude-sonnet-5-6 claude-fable-5", 2.5),
        ("claude-opus-4-6 claude-haiku-4-5 claude-sonnet-4-20250514 claude-3-7-sonnet-latest gpt-5", 3.5),
    ],
)
def test_estimates_follow_the_models_tokenizer(names, size):
    for name in names.split():
        assert estimate_tokens("x" * 3500, ModelConfig(provider="openai", model=name)) == 3500 / size, name
