"""What Anthropic's and OpenAI's APIs refuse with a 400, from their SDKs' types and their documents.

Each function raises `Refused` with the reason. `tests/core/test_loopback.py` holds the field lists to the SDKs'.
"""

import re

ANTHROPIC_FIELDS = {"model", "messages", "max_tokens", "system", "output_config", "thinking", "cache_control"}
ANTHROPIC_FIELDS |= {"metadata", "service_tier", "stop_sequences", "speed", "inference_geo", "tools"}
ANTHROPIC_SAMPLING = {"temperature", "top_k", "top_p"}  # gone from the SDK, and still taken by older models
OPENAI_FIELDS = {"model", "messages", "max_tokens", "max_completion_tokens", "temperature", "top_p", "logprobs"}
OPENAI_FIELDS |= {"top_logprobs", "response_format", "reasoning_effort", "seed", "stop", "service_tier", "tools"}
ROUTER_FIELDS = {"provider", "top_k", "min_p"}
_BOUNDS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}


class Refused(Exception):
    pass


def need(condition, reason):
    if not condition:
        raise Refused(reason)


def anthropic(body, headers):
    need("anthropic-version" in headers, "anthropic-version: header is required")
    _common(body, ANTHROPIC_FIELDS | ANTHROPIC_SAMPLING, body.get("max_tokens"), hottest=1)
    need({turn["role"] for turn in body["messages"]} <= {"user", "assistant"}, "messages: unexpected role")
    need(body["messages"][-1]["role"] == "user", "messages: this model does not support a prefilled reply")
    blocks = []
    for content in [*([body["system"]] if "system" in body else []), *(turn["content"] for turn in body["messages"])]:
        blocks += [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    need(all(map(str.strip, texts)), "text content blocks must contain non-whitespace text")
    called = []
    for turn in body["messages"]:
        parts = [] if isinstance(turn["content"], str) else turn["content"]
        need(
            [part.get("tool_use_id") for part in parts[: len(called)]] == called, "tool_use needs its tool_result next"
        )
        need(sum(part["type"] == "tool_result" for part in parts) == len(called), "a tool_result has no tool_use")
        called = [part["id"] for part in parts if part["type"] == "tool_use"]
    need(all(tool["input_schema"].get("type") == "object" for tool in body.get("tools", ())), "input_schema: no object")
    need(sum("cache_control" in block for block in blocks) <= 4, "at most 4 blocks may have cache_control")
    if shape := body.get("output_config", {}).get("format"):
        need(shape.keys() == {"type", "schema"} and shape["type"] == "json_schema", "output_config.format: invalid")
        for part in _parts(shape["schema"]):
            need(not _BOUNDS & part.keys(), "output_config.format.schema: bounds are not supported")
            need(part.get("type") != "object" or part.get("additionalProperties") is False, "an object is open")


def anthropic_batch(body):
    names = [request["custom_id"] for request in body["requests"]]
    need(0 < len(names) <= 100_000, "requests: must hold 1 to 100,000 items")
    need(len(set(names)) == len(names), "custom_id: must be unique")
    need(all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names), "custom_id: invalid")


def openai(body, headers):
    need(not {"max_tokens", "max_completion_tokens"} <= body.keys(), "only one token limit may be set")
    _common(body, OPENAI_FIELDS | ROUTER_FIELDS, body.get("max_tokens", body.get("max_completion_tokens")), hottest=2)
    need({turn["role"] for turn in body["messages"]} <= {"system", "user", "assistant", "tool"}, "unexpected role")
    called = []
    for turn in [*body["messages"], {"role": "end"}]:
        need(turn.get("tool_call_id") == (called.pop(0) if called else None), "each tool call needs its result next")
        called += [call["id"] for call in turn.get("tool_calls", ())]
    if "top_logprobs" in body:
        need(body.get("logprobs") is True and 0 <= body["top_logprobs"] <= 20, "top_logprobs: 0 to 20, with logprobs")
    if "response_format" in body:
        shape = body["response_format"]["json_schema"]
        need(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", shape["name"]), "response_format: invalid name")
        need(shape["schema"].get("type") == "object", "response_format: the root must be an object")
        for part in _parts(shape["schema"]) if shape.get("strict") else ():
            need("default" not in part and ("$ref" not in part or len(part) == 1), "a keyword is not permitted")
            if part.get("type") == "object":
                need(part.get("additionalProperties") is False, "additionalProperties must be false")
                need(set(part.get("required", ())) == set(part["properties"]), "required must name every property")


def _common(body, fields, limit, hottest):
    need(body.keys() <= fields, f"unknown parameter: {sorted(body.keys() - fields)}")
    need(body.get("model") and body.get("messages"), "model and messages are required")
    need(isinstance(limit, int) and 1 <= limit <= 129_000, "max_tokens: out of range")
    need(0 <= body.get("temperature", 1) <= hottest, f"temperature: must be from 0 to {hottest}")


def _parts(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for part in [*inner, *([schema["items"]] if "items" in schema else [])]:
        yield from _parts(part)
