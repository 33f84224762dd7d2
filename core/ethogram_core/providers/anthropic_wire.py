"""Anthropic's Messages API, through its SDK."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, cast

import anthropic
import httpx2

from ethogram_core.config import ModelConfig
from ethogram_core.providers.connection import http_client
from ethogram_core.providers.failures import no_answer, refusal
from ethogram_core.providers.messages import AttemptFailed, Message, Reply, Request, Stop, ToolCall, Usage, arguments_of
from ethogram_core.providers.prices import premiums_in

_STOPS: dict[str, Stop] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "context_full",
    "schema_enforcement_failed": "schema_failed",
}


class AnthropicWire:
    def __init__(self, config: ModelConfig, key: str) -> None:
        self._config = config
        self.sdk = anthropic.AsyncAnthropic(
            api_key=key or "none",  # or the SDK would look for credentials of its own, and send them to `base_url`
            base_url=config.endpoint,
            http_client=http_client(config),
            max_retries=0,  # each attempt must first fit under the cap
            open_telemetry=False,
        )
        if not config.is_at_usual_endpoint:
            # The SDK adds ANTHROPIC_CUSTOM_HEADERS whatever the endpoint, and has no switch for it. A copy of the
            # client, as `with_options` makes, would read them again.
            cast(dict[str, str], self.sdk._custom_headers).clear()
        self._url = f"{str(self.sdk.base_url).rstrip('/')}/v1/messages"

    def body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = dict(self._config.extra_body)
        body |= {"model": self._config.model, "max_tokens": request.max_tokens}
        body["messages"] = [{"role": turn.role, "content": _blocks(turn)} for turn in request.messages]
        if request.tools:
            body["messages"] = _with_calls(request.messages)
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if request.system:
            body["system"] = [_cached(request.system)] if request.cache_system else request.system
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.schema is not None:
            shape = {"type": "json_schema", "schema": anthropic.transform_schema(dict(request.schema))}
            body["output_config"] = {**body.get("output_config", {}), "format": shape}
        return body

    async def send(self, request: Request) -> Reply:
        body = self.body(request)
        try:
            # Raw, because the SDK's typed requests and responses take more CPU time than the request itself.
            answer = await self.sdk.post(self._url, body=body, cast_to=httpx2.Response)
            return reply_of(answer.json())
        except anthropic.APIStatusError as error:
            raise refusal(error.status_code, error.response.headers, error.response.text) from None
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            raise no_answer(error) from None
        except (ValueError, LookupError, AttributeError, TypeError):
            raise AttemptFailed("the answer was not a Messages API reply", maybe_billed=True) from None

    async def close(self) -> None:
        await self.sdk.close()


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def _blocks(turn: Message) -> str | list[dict[str, Any]]:
    if not turn.prefix.strip() or not turn.text.strip():  # the API refuses a blank block
        return turn.prefix + turn.text
    return [_cached(turn.prefix), {"type": "text", "text": turn.text}]


def _with_calls(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Results go in the user's turn that follows their calls. The whole conversation is cached."""
    turns: list[dict[str, Any]] = []
    for is_assistant, together in groupby(messages, lambda message: message.role == "assistant"):
        blocks: list[dict[str, Any]] = []
        for message in together:
            text = message.prefix + message.text
            if message.role == "tool":
                blocks.append({"type": "tool_result", "tool_use_id": message.call_id, "content": text})
            elif text.strip():
                blocks.append({"type": "text", "text": text})
            blocks += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in message.calls]
        if blocks:
            turns.append({"role": "assistant" if is_assistant else "user", "content": blocks})
    if turns:
        turns[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return turns


def reply_of(message: Any) -> Reply:
    used, reason = message.get("usage") or {}, str(message.get("stop_reason") or "")
    return Reply(
        text="".join(block["text"] for block in message["content"] if block["type"] == "text"),
        stop=_STOPS.get(reason, "unfinished"),
        usage=Usage(
            input=int(used.get("input_tokens") or 0),
            output=int(used.get("output_tokens") or 0),
            cache_read=int(used.get("cache_read_input_tokens") or 0),
            cache_write=int(used.get("cache_creation_input_tokens") or 0),
            hour_cache_write=int((used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        ),
        id=str(message.get("id") or ""),
        model=str(message.get("model") or ""),
        stop_reason=reason,
        calls=tuple(
            ToolCall(str(block["id"]), str(block["name"]), arguments_of(block.get("input")))
            for block in message["content"]
            if block["type"] == "tool_use"
        ),
        premiums=premiums_in(used, "anthropic"),
    )
