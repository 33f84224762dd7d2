import asyncio

import pytest
from pydantic import BaseModel

from ethogram_core import EthogramError
from ethogram_core.config import ModelConfig
from ethogram_core.providers import (
    Budget,
    CapReached,
    Message,
    Model,
    ProviderError,
    Request,
    UnusableReply,
    Usage,
    cost_of,
    price_of,
)
from tests.loopback import BROKEN_BODY, CUT_OFF, DROPPED, OVERLOADED, RATE_LIMITED, REFUSAL, Fault, Loopback

HELLO = Request([Message("user", "Hello")], system="Be brief.", max_tokens=100)
PRICE = {"input": 10, "output": 50}
both = pytest.mark.parametrize("wire", ["anthropic", "openai"])


class Plan(BaseModel):
    steps: list[str]


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("ethogram_core.providers.model._FIRST_DELAY", 0.001)


def model(server, wire, budget=None, **settings):
    return Model("small", ModelConfig(**server.model(wire, **settings)), budget or Budget(1))


@both
async def test_a_conversation_is_sent_and_priced(wire):
    turns = [Message("user", "a"), Message("assistant", "b"), Message("user", "d", prefix="c")]
    with Loopback() as server:
        async with model(server, wire, price=PRICE) as small:
            reply = await small.ask(Request(turns, system="Be brief.", temperature=0.3))
    (call,) = server.calls
    assert (call.system, call.messages, call.body["temperature"]) == ("Be brief.", ["a", "b", "cd"], 0.3)
    assert (reply.text, reply.stop, reply.model) == ("ok", "complete", "loopback-1")
    assert reply.cost == small.cost == pytest.approx((server.tokens[0] * 10 + server.tokens[1] * 50) / 1e6)
    assert wire == "openai" or call.body["system"][0]["cache_control"] == {"type": "ephemeral"}


@both
async def test_parse_outlasts_every_fault(wire):
    faults = [RATE_LIMITED, OVERLOADED, DROPPED, BROKEN_BODY, CUT_OFF, REFUSAL, {"steps": 3}]
    with Loopback(lambda call: {"steps": ["x"]}, script=faults) as server:
        async with model(server, wire) as small:
            assert await small.parse(HELLO, Plan, attempts=4) == Plan(steps=["x"])
    assert small.calls == 4
    assert "steps" in server.calls[0].schema["properties"]
    assert "steps: Input should be a valid array" in server.calls[-1].messages[-1]


@both
@pytest.mark.parametrize(("answer", "stop"), [(CUT_OFF, "cut_off"), (REFUSAL, "refused")])
async def test_ask_never_redraws_a_reply(wire, answer, stop):
    with Loopback(lambda call: answer) as server:
        async with model(server, wire) as small:
            assert (await small.ask(HELLO)).stop == stop
            assert len(server.calls) == 1
            with pytest.raises(UnusableReply, match=r"cut off|refusal"):
                await small.parse(HELLO, Plan)


async def test_a_server_without_schemas_is_told_in_the_prompt():
    with Loopback(lambda call: '```json\n{"steps": []}\n```') as server:
        async with model(server, "openai", structured_output=False) as small:
            assert await small.parse(HELLO, Plan) == Plan(steps=[])
    assert server.calls[0].schema is None
    assert '"steps"' in server.calls[0].system


@both
async def test_the_cap_holds_with_calls_in_flight(wire):
    recorded = []
    budget = Budget(0.05, record=recorded.append)
    with Loopback(lambda call: "word " * 80, script=[DROPPED], latency=0.1) as server:
        async with model(server, wire, budget, price=PRICE, concurrency=3) as small:
            results = await asyncio.gather(*(small.ask(HELLO) for _ in range(30)), return_exceptions=True)
    billed = (server.tokens[0] * 10 + server.tokens[1] * 50) / 1e6
    assert any(isinstance(result, CapReached) for result in results)
    assert 0.02 < billed < budget.spent <= max(recorded) <= 0.05
    assert 1 < server.most_in_flight <= 3


@both
async def test_a_key_goes_only_where_it_is_named_and_is_never_shown(wire, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "made-up-vendor-key")
    monkeypatch.setenv("MY_KEY", "made-up-private-key")
    with Loopback(script=["ok", Fault(401, "bad key made-up-private-key")]) as server:
        async with model(server, wire) as keyless, model(server, wire, api_key_env="MY_KEY", price=PRICE) as keyed:
            await keyless.ask(HELLO)
            with pytest.raises(ProviderError, match=r"HTTP 401 after 1 attempt.*\[key\]\. Check the key"):
                await keyed.ask(HELLO)
    assert "made-up" not in str(server.calls[0].headers)
    assert "made-up-private-key" in str(server.calls[1].headers)


async def test_retries_are_bounded_and_error_answers_are_free():
    with Loopback(lambda call: OVERLOADED) as server:
        async with model(server, "anthropic", retries=2, price=PRICE) as small:
            with pytest.raises(ProviderError, match="HTTP 529 after 3"):
                await small.ask(HELLO)
    assert (len(server.calls), small.cost) == (3, 0)


@both
async def test_a_lost_connection_is_charged_and_a_refused_one_is_not(wire):
    with Loopback(lambda call: DROPPED) as server:
        async with model(server, wire, retries=0, price=PRICE) as lost:
            with pytest.raises(ProviderError, match="disconnected"):
                await lost.ask(HELLO)
    async with model(server, wire, retries=0, price=PRICE) as refused:
        with pytest.raises(ProviderError, match="Check that the server is up"):
            await refused.ask(HELLO)
    assert lost.cost > refused.cost == 0


def test_a_hosted_model_needs_a_price_and_a_key():
    with pytest.raises(EthogramError, match="has no price"):
        Model("m", ModelConfig(provider="anthropic", model="unlisted-1"), Budget(1))
    priced = ModelConfig(provider="anthropic", model="claude-haiku-5-5", price=PRICE)
    with pytest.raises(EthogramError, match="ANTHROPIC_API_KEY"):
        Model("m", priced, Budget(1))
    assert cost_of(Usage(cache_read=10**6, cache_write=10**6), price_of(priced)) == pytest.approx(1 + 12.5)
