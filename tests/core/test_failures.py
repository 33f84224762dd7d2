import time

import pytest

from ethogram_core.providers import ProviderError
from tests.core.test_providers import HELLO, PRICE, both, model
from tests.loopback import Answer, Loopback, fault


async def test_a_spend_limit_stops_at_once_with_its_cause():
    limit = fault(429, "Usage limits", type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})
    with Loopback(lambda call: limit) as server:
        async with model(server, "anthropic") as small:
            with pytest.raises(ProviderError, match=r"after 1 attempt.*reached its spend limit"):
                await small.ask(HELLO)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("wire", "filtered"),
    [
        ("openai", fault(400, "The response was filtered", code="content_filter")),
        ("anthropic", fault(400, "Output blocked by content filtering policy", type="invalid_request_error")),
    ],
)
async def test_a_content_filter_is_a_free_refusal_and_other_bad_requests_are_failures(wire, filtered):
    with Loopback(script=[filtered, fault(400, "Unknown parameter", code="unknown_parameter")]) as server:
        async with model(server, wire, price=PRICE) as small:
            reply = await small.ask(HELLO)
            with pytest.raises(ProviderError, match="HTTP 400"):
                await small.ask(HELLO)
    assert (reply.stop, reply.stop_reason, reply.text, small.cost) == ("refused", "content_filter", "", 0)


async def test_a_reply_names_the_served_model_and_its_fingerprint():
    with Loopback(script=[Answer("ok", model="served-2", fields={"system_fingerprint": "fp_1"}), "ok"]) as server:
        async with model(server, "openai") as small:
            replies = [await small.ask(HELLO), await small.ask(HELLO)]
    assert [(reply.model, reply.fingerprint) for reply in replies] == [("served-2", "fp_1"), ("loopback-1", "")]


@both
async def test_a_reply_that_does_not_come_in_time_is_given_up_and_charged(wire):
    with Loopback(lambda call: time.sleep(2) or "late") as server:
        async with model(server, wire, price=PRICE, retries=0, timeout_seconds=0.3) as small:
            with pytest.raises(ProviderError, match=r"no reply came in time|Timeout"):
                await small.ask(HELLO)
    assert small.cost > 0


async def test_openais_sdk_sends_nothing_from_the_environment(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "made-up")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: made-up\nAuthorization: Bearer made-up")
    monkeypatch.setenv("OWN_KEY", "its-own-key-only")
    with Loopback() as server:
        for settings in ({}, {"api_key_env": "OWN_KEY", "price": PRICE}):
            async with model(server, "openai", **settings) as small:
                await small.ask(HELLO)
    assert "made-up" not in str(server.calls)
    assert [call.headers.get("authorization") for call in server.calls] == [None, "Bearer its-own-key-only"]
