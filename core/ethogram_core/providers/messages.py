"""What goes to a model and what comes back, the same for every wire format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ethogram_core.errors import EthogramError

Stop = Literal["complete", "cut_off", "refused", "context_full", "schema_failed", "unfinished"]
"""`cut_off` is the request's own token limit, the only stop that a larger limit cures."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    prefix: str = ""  # sent before `text`, and cached for the next request that opens the same way
    calls: tuple[ToolCall, ...] = ()  # of an assistant
    call_id: str = ""  # of the call that a tool's message answers


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    system: str = ""
    max_tokens: int = 4096
    temperature: float | None = None  # None leaves it to the provider
    cache_system: bool = True
    schema: Mapping[str, Any] | None = None  # a JSON schema for the reply
    top_logprobs: int = 0  # OpenAI format only
    tools: Sequence[Tool] = ()

    @property
    def texts(self) -> list[str]:
        """All that the model reads."""
        structured = [*self.tools, *(call for message in self.messages for call in message.calls)]
        said = (message.prefix + message.text for message in self.messages)
        return [self.system, *said, *(json.dumps(vars(each), ensure_ascii=False) for each in structured)]


@dataclass(frozen=True)
class Usage:
    """Billed tokens. `input` leaves out those read from or written to the prompt cache. `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0  # the part of `cache_write` that is kept for an hour, and costs more

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.hour_cache_write + other.hour_cache_write,
        )

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output


@dataclass(frozen=True)
class TokenOdds:
    """The log-probability of one sampled token, and of the likeliest tokens at its position."""

    logprob: float
    top: tuple[float, ...]


class Premium(NamedTuple):
    """A kind of service that costs more than the standard one, such as `speed = "fast"`."""

    field: str
    value: str


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop
    usage: Usage
    id: str = ""
    model: str = ""  # as the server names it
    provider: str = ""  # the upstream host, where a router names one
    odds: tuple[TokenOdds, ...] = ()
    cost: float = 0.0
    stop_reason: str = ""  # in the server's own word
    stated_cost: float = 0.0  # where a router says what it charged
    calls: tuple[ToolCall, ...] = ()
    fingerprint: str = ""  # of the server's configuration, where it gives one
    premiums: tuple[Premium, ...] = ()


def arguments_of(written: object) -> dict[str, Any]:
    """A call's arguments, which OpenAI's format gives as JSON text. A model may write something else, or be cut off."""
    try:
        arguments = json.loads(written) if isinstance(written, str) else written
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


class ProviderError(EthogramError):
    """A call failed for good. `status` is the HTTP status, if there was an answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UnusableReply(EthogramError):
    """The model answered, but not with what was asked for."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


class AttemptFailed(Exception):
    """One attempt got no reply.

    `maybe_billed` means that the server may have done the work all the same, and `usage` is what it says it did.
    `lasting` means that trying again cannot help, whatever the status.
    """

    def __init__(
        self,
        detail: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        maybe_billed: bool = False,
        lasting: bool = False,
        advice: str = "",
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed
        self.lasting = lasting
        self.advice = advice
        self.usage = Usage()
        self.is_filtered = False  # a content filter turned the call away, which is a refusal and no fault

    @property
    def is_passing(self) -> bool:
        return not self.lasting and (self.status is None or self.status in (408, 409, 429) or self.status >= 500)


class Wire(Protocol):
    """One API format. It makes a single attempt, and raises `AttemptFailed`."""

    async def send(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...
