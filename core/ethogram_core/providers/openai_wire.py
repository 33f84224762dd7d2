"""The chat completions API of OpenAI, OpenRouter, Gemini, vLLM, Ollama and llama.cpp, through OpenAI's SDK."""

import json
from typing import Any, cast
from urllib.parse import urlsplit

import httpx2
import openai

from ethogram_core.config import ModelConfig
from ethogram_core.providers.connection import http_client
from ethogram_core.providers.failures import no_answer, refusal
from ethogram_core.providers.messages import (
    AttemptFailed,
    Message,
    Reply,
    Request,
    Stop,
    TokenOdds,
    ToolCall,
    Usage,
    arguments_of,
)
from ethogram_core.providers.prices import premiums_in
from ethogram_core.providers.schemas import for_openai

_STOPS: dict[str, Stop] = {
    "length": "cut_off",
    "model_length": "context_full",
    "content_filter": "refused",
    "tool_calls": "unfinished",
    "function_call": "unfinished",
}
_SERVER_FAILED = ("error", "abort", "insufficient_system_resource")  # OpenRouter, vLLM and DeepSeek
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"


class OpenAIWire:
    def __init__(self, config: ModelConfig, key: str) -> None:
        self._config = config
        self._url = f"{config.endpoint}/chat/completions"
        self._sdk = openai.AsyncOpenAI(
            api_key=key or "none",  # or the SDK would look for credentials of its own, and send them to `base_url`
            base_url=config.endpoint,
            http_client=http_client(config),
            max_retries=0,  # each attempt must first fit under the cap
        )
        # The SDK reads these from the environment whatever the endpoint, and has no switch for it.
        self._sdk.admin_api_key = self._sdk.organization = self._sdk.project = None
        cast(dict[str, str], self._sdk._custom_headers).clear()
        self._options: openai.RequestOptions = {} if key else {"headers": {"Authorization": openai.omit}}
        # OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
        hosted = (urlsplit(config.endpoint).hostname or "").endswith((".openai.com", ".azure.com"))
        self._limit = _NEW_LIMIT if hosted else _OLD_LIMIT

    async def send(self, request: Request) -> Reply:
        body = self._body(request)
        answer = await self._post(body)
        if answer.status_code == 400 and _OLD_LIMIT in body and _NEW_LIMIT in answer.text and _OLD_LIMIT in answer.text:
            self._limit = _NEW_LIMIT  # a gateway stands in front of such a model
            answer = await self._post(self._body(request))
        if answer.status_code != 200:
            raise refusal(answer.status_code, answer.headers, answer.text)
        try:
            completion = json.loads(answer.text)
            if failure := _failure_inside(completion, answer.headers):
                raise failure
            return _reply(completion)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
            raise AttemptFailed(f"the answer was not a chat completion: {answer.text}", maybe_billed=True) from None

    async def close(self) -> None:
        await self._sdk.close()

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            # Raw, because compatible servers stray from the SDK's types, which also cost much CPU time.
            return await self._sdk.post(self._url, body=body, cast_to=httpx2.Response, options=self._options)
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise no_answer(error) from None

    def _body(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
        messages += map(_message, request.messages)
        body: dict[str, Any] = {"model": self._config.model, "messages": messages, self._limit: request.max_tokens}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        if request.top_logprobs:
            body |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        if request.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": for_openai(request.schema)}
        return self._config.extra_body | body


def _message(turn: Message) -> dict[str, Any]:
    message: dict[str, Any] = {"role": turn.role, "content": turn.prefix + turn.text}
    if turn.role == "tool":
        message["tool_call_id"] = turn.call_id
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for call in turn.calls
        ]
    return message


def _failure_inside(completion: dict[str, Any], headers: httpx2.Headers) -> AttemptFailed | None:
    """A router sends its 200 before the model has answered, so a later error can only be in the body."""
    choice = (completion.get("choices") or [{}])[0]
    error = completion.get("error") or choice.get("error")
    if not error and choice.get("finish_reason") not in _SERVER_FAILED:
        return None
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if code.isdecimal() and 400 <= int(code) < 600 else 502
    said = json.dumps({"error": error or f"the reply ended with `{choice['finish_reason']}`"})
    failure = refusal(status, headers, said)
    failure.usage = _usage(completion.get("usage") or {})
    failure.maybe_billed |= bool(choice)  # the model had begun to answer
    return failure


def _usage(used: dict[str, Any]) -> Usage:
    read, written = _count(used, "prompt_tokens"), _count(used, "completion_tokens")
    details = used.get("prompt_tokens_details") or {}
    cache_read = _count(details, "cached_tokens") or _count(used, "prompt_cache_hit_tokens")
    cache_write = _count(details, "cache_write_tokens") or _count(used, "cache_creation_input_tokens")
    fresh = max(read - cache_read - cache_write, 0)
    reasoning = _count(used.get("completion_tokens_details") or {}, "reasoning_tokens")
    if reasoning > written:  # so it cannot be a part of them, as it is at OpenAI
        written += reasoning
    # Gemini counts its thinking in the total alone, and bills it as output.
    written = max(written, _count(used, "total_tokens") - fresh - cache_read - cache_write)
    return Usage(fresh, written, cache_read, cache_write)


def _count(fields: dict[str, Any], name: str) -> int:
    return max(int(fields.get(name) or 0), 0)


def _reply(completion: dict[str, Any]) -> Reply:
    choice = completion["choices"][0]
    message = choice.get("message") or {}  # Gemini sends none when thinking used up the limit
    reason = str(choice.get("finish_reason") or "")
    if not message and reason not in _STOPS:
        raise LookupError("message")
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    used = completion.get("usage") or {}
    return Reply(
        text=str(content),
        stop="refused" if message.get("refusal") else _STOPS.get(reason, "complete"),
        usage=_usage(used),
        id=str(completion.get("id") or ""),
        model=str(completion.get("model") or ""),
        provider=str(completion.get("provider") or ""),
        odds=tuple(
            TokenOdds(token["logprob"], tuple(other["logprob"] for other in token.get("top_logprobs") or ()))
            for token in (choice.get("logprobs") or {}).get("content") or ()
            if token["logprob"] is not None
        ),
        stop_reason=reason,
        calls=tuple(
            ToolCall(
                str(call.get("id")), str(call["function"]["name"]), arguments_of(call["function"].get("arguments"))
            )
            for call in message.get("tool_calls") or ()
            if "function" in call
        ),
        fingerprint=str(completion.get("system_fingerprint") or ""),
        premiums=premiums_in(completion, "openai"),
        # Only OpenRouter's is known to be in dollars. It is the one that names a provider.
        stated_cost=used["cost"] if completion.get("provider") and isinstance(used.get("cost"), int | float) else 0.0,
    )
