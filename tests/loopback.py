"""A scriptable model server on 127.0.0.1 that speaks Anthropic's and OpenAI's wire formats.

with Loopback(lambda call: '{"ok": true}', script=[RATE_LIMITED, DROPPED]) as server:
    write_config(small=server.model("anthropic"))

Each request takes the next item of `script`, and `respond(call)` once the script has run out. An item is a
string, a dict (sent as JSON text), an `Answer` or a `Fault`. A request that the real API would refuse gets a 400.

Four characters are a token. `reasoning` is the hidden tokens of each reply, `cache` turns the prompt cache on, and
`context` drops what a prompt has beyond that many tokens, as Ollama does. `bill(price)` is the server's own sum.
"""

import contextlib
import json
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ethogram_core.config import config_path
from tests import api_rules

SHORTEST_CACHED = 1024


@dataclass(frozen=True)
class Answer:
    text: str
    stop: str = "complete"  # or "cut_off", or "refused", or a provider's own word
    id: str | None = None
    model: str | None = None
    provider: str | None = None
    logprobs: list | None = None  # [(logprob of the sampled token, [top logprobs])]
    fields: dict = field(default_factory=dict)  # more top-level fields of the reply
    usage: dict | None = None  # sent in place of the true one
    calls: tuple = ()  # of (tool, arguments)


@dataclass(frozen=True)
class Fault:
    status: int | None  # None closes the connection with no answer
    body: str = '{"type": "error", "error": {"type": "api_error", "message": "scripted fault"}}'
    headers: dict = field(default_factory=dict)


def fault(status, message, **fields):
    return Fault(status, json.dumps({"type": "error", "error": {"message": message, **fields}}))


RATE_LIMITED = fault(429, "Rate limit reached", type="rate_limit_error")
OVERLOADED = fault(529, "Overloaded", type="overloaded_error")
NO_CREDIT = fault(429, "You exceeded your current quota", type="insufficient_quota", code="insufficient_quota")
DROPPED = Fault(None)
BROKEN_BODY = Fault(200, '{"id": "cut sho')
CUT_OFF = Answer('{"title": "The reply stops he', stop="cut_off")
REFUSAL = Answer("I can't help with that.", stop="refused")


@dataclass(frozen=True)
class Call:
    wire: str
    body: dict
    headers: dict

    @property
    def system(self):
        if self.wire == "anthropic":
            return _text(self.body.get("system", ""))
        return "".join(turn["content"] for turn in self.body["messages"] if turn["role"] == "system")

    @property
    def messages(self):
        return [_text(turn["content"]) for turn in self.body["messages"] if turn["role"] != "system"]

    @property
    def schema(self):
        if self.wire == "anthropic":
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    @property
    def cacheable(self):
        """The openings that may be cached: up to each mark for Anthropic, and in steps of 128 tokens for OpenAI."""
        if self.wire == "openai":
            text = self.system + "".join(self.messages)
            return [text[:end] for end in range(512, len(text), 512)]
        text, openings = "", []
        for content in [self.body.get("system", ""), *(turn["content"] for turn in self.body["messages"])]:
            for block in [{"text": content}] if isinstance(content, str) else content:
                text += _text([block])
                openings += [text] if "cache_control" in block else []
        return openings


class Loopback(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, respond=lambda call: "ok", *, script=(), latency=0.0, reasoning=0, cache=False, context=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.script, self.latency = respond, deque(script), latency
        self.reasoning, self.context = reasoning, context
        self.cached = set() if cache else None
        self.used = Counter()  # tokens billed so far, by the name of their price
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.batches = {}  # each Message Batch's results, by id
        self.batches_end = True  # False keeps them in progress
        self.cancelled = []
        self.tokens = [0, 0]  # input and output billed so far
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def model(self, wire="openai", **settings):
        """A `[models.NAME]` table that points here."""
        url = self.url + ("/v1" if wire == "openai" else "")
        return {"provider": wire, "model": "loopback-1", "base_url": url} | settings

    def bill(self, price):
        rates = {"cache_read": price["input"] / 10, "cache_write": price["input"] * 1.25} | price
        return sum(count * rates[kind] for kind, count in self.used.items()) / 1e6

    def meter(self, call, answer):
        """Count and bill one reply's tokens."""
        prompt = min(len(call.system + "".join(call.messages)) // 4 + 1, self.context or 10**9)
        read = written = 0
        if self.cached is not None:
            # A change of schema starts the cache afresh.
            keys = {(json.dumps(call.schema), text) for text in call.cacheable if len(text) // 4 >= SHORTEST_CACHED}
            read = max((len(text) // 4 for _, text in keys & self.cached), default=0)
            written = max((len(text) // 4 for _, text in keys), default=0) - read
            self.cached |= keys
        output = min(len(answer.text) // 4 + 1, call.limit) + self.reasoning
        used = {"input": prompt - read - written, "output": output, "cache_read": read, "cache_write": written}
        self.used.update(used)
        self.tokens = [self.tokens[0] + prompt, self.tokens[1] + output]
        return used


def write_config(max_spend_usd=0, **models):
    """Write the user's config, under the test's own ETHOGRAM_HOME."""
    path = config_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"max_spend_usd = {max_spend_usd}\nmodels = {_toml(models)}\n", encoding="utf-8")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):  # the client was killed
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
        if self.path.endswith("/cancel"):
            self.server.cancelled.append(self.path.split("/")[-2])
            return self._send_batch(self.server.cancelled[-1])
        if not self.path.endswith("/batches"):
            return self._send(*self._answer(body))
        try:
            api_rules.anthropic_batch(body)
        except api_rules.Refused as refusal:
            return self._send(400, fault(400, str(refusal), type="invalid_request_error").body)
        results = []
        for request in reversed(body["requests"]):  # results come in any order
            status, text, *_ = self._answer(request["params"])
            kind, part = ("succeeded", "message") if status == 200 else ("errored", "error")
            results.append({"custom_id": request["custom_id"], "result": {"type": kind, part: json.loads(text)}})
        with self.server.lock:
            id = f"msgbatch_{len(self.server.batches)}"
            self.server.batches[id] = results
        return self._send_batch(id)

    def do_GET(self):
        id, _, part = self.path.partition("/batches/")[2].partition("/")
        if self.server.batches.get(id) is None:
            return self._send(404, Fault(404).body)
        return self._send(200, "\n".join(map(json.dumps, self.server.batches[id]))) if part else self._send_batch(id)

    def _send_batch(self, id):
        state = "ended" if self.server.batches_end else "in_progress"
        self._send(200, json.dumps({"id": id, "type": "message_batch", "processing_status": state}))

    def _answer(self, body):
        server = self.server
        wire = "anthropic" if "/messages" in self.path else "openai"
        call = Call(wire, body, {name.lower(): value for name, value in self.headers.items()})
        try:
            getattr(api_rules, wire)(body, call.headers)
        except api_rules.Refused as refusal:
            return 400, fault(400, str(refusal), type="invalid_request_error").body
        with server.lock:
            server.calls.append(call)
            number = len(server.calls)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            item = server.script.popleft() if server.script else server.respond(call)
        time.sleep(server.latency)
        with server.lock:
            server.in_flight -= 1
        if isinstance(item, Fault):
            return item.status, item.body, item.headers
        if not isinstance(item, Answer):
            item = Answer(item if isinstance(item, str) else json.dumps(item))
        with server.lock:
            used = server.meter(call, item)
        reply = (_anthropic if wire == "anthropic" else _openai)(item, used, server.reasoning)
        reply |= {"id": item.id or f"reply-{number}", "model": item.model or body["model"]} | item.fields
        return 200, json.dumps(reply if item.usage is None else reply | {"usage": item.usage})

    def _send(self, status, text, headers=None):
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        for name, value in (headers or {"Retry-After": "0"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _anthropic(answer, used, reasoning):
    stops = {"complete": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
    stops |= {"complete": "tool_use"} if answer.calls else {}
    calls = [{"type": "tool_use", "id": "toolu_1", "name": name, "input": given} for name, given in answer.calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": "s"},
            {"type": "text", "text": answer.text},
            *calls,
        ],
        "stop_reason": stops.get(answer.stop, answer.stop),
        "usage": {
            "input_tokens": used["input"],
            "output_tokens": used["output"],
            "output_tokens_details": {"thinking_tokens": reasoning},
            "cache_read_input_tokens": used["cache_read"],
            "cache_creation_input_tokens": used["cache_write"],
        },
    }


def _openai(answer, used, reasoning):
    """Reasoning is counted as Gemini's endpoint does it, in the total alone."""
    stops = {"complete": "stop", "cut_off": "length", "refused": "stop"}
    message = {"role": "assistant", "refusal" if answer.stop == "refused" else "content": answer.text}
    if answer.calls:
        calls = [{"name": name, "arguments": json.dumps(given)} for name, given in answer.calls]
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": call} for call in calls]
        stops["complete"] = "tool_calls"
    choice = {"index": 0, "message": message, "finish_reason": stops.get(answer.stop, answer.stop)}
    if answer.logprobs:
        tokens = [
            {"token": "t", "logprob": own, "top_logprobs": [{"token": "t", "logprob": p} for p in top]}
            for own, top in answer.logprobs
        ]
        choice["logprobs"] = {"content": tokens}
    usage = {
        "prompt_tokens": used["input"] + used["cache_read"] + used["cache_write"],
        "prompt_tokens_details": {"cached_tokens": used["cache_read"], "cache_write_tokens": used["cache_write"]},
        "completion_tokens": used["output"] - reasoning,
        "total_tokens": sum(used.values()),
    }
    return {"object": "chat.completion", "created": 0, "provider": answer.provider, "choices": [choice], "usage": usage}


def _text(content):
    return (
        content
        if isinstance(content, str)
        else "".join(
            block.get("text") or block.get("content") or json.dumps(block.get("input", "")) for block in content
        )
    )


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)
