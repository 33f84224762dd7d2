"""What is booked, retried and reported, for the answers that hosted providers document."""

import asyncio
import json
from dataclasses import replace

import pytest
from pydantic import BaseModel

from ethogram_core.providers import Budget, CapReached, Message, ProviderError, Request, UnusableReply
from tests.core.test_providers import HELLO, PRICE, Plan, both, model
from tests.loopback import CUT_OFF, NO_CREDIT, Answer, Fault, Loopback, fault

CACHED = PRICE | {"cache_read": 1}
LONG = Request([Message("user", "Go on.", prefix="Some history. " * 600)], max_tokens=2000)


@both
async def test_the_booked_cost_is_the_servers_own_bill(wire):
    budget = Budget(5)
    with Loopback(reasoning=1900, cache=True) as server:
        async with model(server, wire, budget, price=CACHED) as small:
            for _ in range(3):
                await small.ask(LONG)
    assert min(server.used.values()) > 0
    assert budget.spent == small.cost == pytest.approx(server.bill(CACHED))


@both
@pytest.mark.parametrize("limit", [2000, 20], ids=["reasoning within the limit", "beyond it"])
async def test_the_cap_holds_when_reasoning_is_hidden(wire, limit):
    budget = Budget(0.6)
    with Loopback(reasoning=1900, cache=True, latency=0.01) as server:
        async with model(server, wire, budget, price=CACHED) as small:
            asks = (small.ask(replace(LONG, max_tokens=limit)) for _ in range(30))
            results = await asyncio.gather(*asks, return_exceptions=True)
    assert any(isinstance(result, CapReached) for result in results)
    assert 0.3 < budget.spent == pytest.approx(server.bill(CACHED))
    assert budget.spent <= 0.6


TEN = {"prompt_tokens": 100, "completion_tokens": 10}


@pytest.mark.parametrize(
    ("wire", "usage", "millionths"),
    [
        ("openai", TEN | {"total_tokens": 110, "completion_tokens_details": {"reasoning_tokens": 8}}, 1500),
        ("openai", TEN | {"completion_tokens_details": {"reasoning_tokens": 30}}, 3000),
        ("openai", TEN | {"prompt_tokens_details": {"cache_write_tokens": 80}}, 1700),
        ("openai", TEN | {"prompt_cache_hit_tokens": 100}, 600),
        ("openai", TEN | {"cost": 0.004}, 4000),
        (
            "anthropic",
            {"cache_creation_input_tokens": 100, "cache_creation": {"ephemeral_1h_input_tokens": 60}},
            60 * 20 + 40 * 12.5,
        ),
    ],
)
async def test_each_way_of_counting(wire, usage, millionths):
    with Loopback(script=[Answer("ok", usage=usage, provider="upstream")]) as server:
        async with model(server, wire, price=CACHED) as small:
            assert (await small.ask(HELLO)).cost == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (fault(200, "No such parameter", code=400), "HTTP 400.*No such parameter"),
        (NO_CREDIT, "no credit left"),
        (Fault(500, headers={"x-should-retry": "false"}), "HTTP 500"),
    ],
)
async def test_what_no_wait_cures_is_not_retried_and_is_free(failure, message):
    with Loopback(script=[failure]) as server:
        async with model(server, "openai", price=PRICE) as small:
            with pytest.raises(ProviderError, match=message):
                await small.ask(HELLO)
    assert (len(server.calls), small.cost) == (1, 0)


async def test_a_servers_failure_inside_a_200_is_retried_and_its_tokens_are_booked():
    with Loopback(script=[Answer("action: he", stop="error"), fault(200, "Upstream is down", code=502)]) as server:
        async with model(server, "openai", price=PRICE) as small:
            assert (await small.ask(HELLO)).text == "ok"
    assert small.cost == pytest.approx(server.bill(PRICE))


async def test_a_gateway_to_a_reasoning_model_gets_the_limit_under_its_newer_name():
    refusal = fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    with Loopback(lambda call: refusal if "max_tokens" in call.body else "ok") as server:
        async with model(server, "openai") as small:
            assert [(await small.ask(HELLO)).text for _ in range(2)] == ["ok", "ok"]
    assert len(server.calls) == 3


@both
async def test_a_cut_off_reply_is_asked_for_with_a_larger_limit(wire):
    with Loopback(lambda call: CUT_OFF if call.limit < 400 else {"steps": []}) as server:
        async with model(server, wire) as small:
            assert await small.parse(HELLO, Plan) == Plan(steps=[])
    assert [call.limit for call in server.calls] == [100, 200, 400]


async def test_a_reply_that_loops_gets_no_larger_limit():
    with Loopback(lambda _: Answer('{"steps": [' + '"look again", ' * 100, stop="cut_off")) as server:
        async with model(server, "openai") as small:
            with pytest.raises(UnusableReply, match="repeated itself"):
                await small.parse(HELLO, Plan)
    assert len(server.calls) == 1


async def test_a_limit_that_cannot_grow_is_not_sent_twice():
    with Loopback(script=[CUT_OFF, CUT_OFF, fault(400, "max_tokens is too large")]) as server:
        async with model(server, "anthropic") as small:
            with pytest.raises(UnusableReply, match="cut off at 30000 tokens"):
                await small.parse(replace(HELLO, max_tokens=30_000), Plan)
            with pytest.raises(UnusableReply, match="cut off at 100 tokens, and a larger limit was refused"):
                await small.parse(HELLO, Plan)


@pytest.mark.parametrize(
    ("reason", "calls"), [("model_context_window_exceeded", 1), ("schema_enforcement_failed", 3), ("pause_turn", 3)]
)
async def test_a_stop_is_reported_by_its_true_reason(reason, calls):
    with Loopback(lambda call: Answer("{", stop=reason)) as server:
        async with model(server, "anthropic") as small:
            with pytest.raises(UnusableReply, match=reason) as caught:
                await small.parse(HELLO, Plan)
    assert "cut off" not in str(caught.value)
    assert [call.limit for call in server.calls] == [100] * calls


class Nested(BaseModel):
    plan: Plan
    note: str | None = None


class Loose(BaseModel):
    counts: dict[str, int]


async def test_a_schema_is_strict_unless_it_cannot_be():
    thought = "<think>Maybe {x}.</think>" + json.dumps({"plan": {"steps": []}, "note": None})
    with Loopback(script=[thought, {"counts": {"a": 1}}]) as server:
        async with model(server, "openai") as small:
            assert await small.parse(HELLO, Nested) == Nested(plan=Plan(steps=[]))
            assert await small.parse(HELLO, Loose) == Loose(counts={"a": 1})
    assert [call.body["response_format"]["json_schema"]["strict"] for call in server.calls] == [True, False]


async def test_a_reply_to_half_a_prompt_is_not_used():
    brief = Request([Message("user", "Some history. " * 3000)])
    with Loopback(lambda call: {"steps": []}, context=2048) as server:
        async with model(server, "openai") as small:
            with pytest.raises(ProviderError, match=r"read 2,048 tokens.*longer context"):
                await small.parse(brief, Plan)
