"""What the model providers' published APIs call the endpoints and the resources that generate."""

from collections.abc import Iterable
from typing import Final

ENDPOINTS: Final = (
    "/chat/completions",
    "/v1/messages",
    "/v1/responses",
    "/v1/completions",
    ":generateContent",
    ":streamGenerateContent",
    "/api/chat",
    "/api/generate",
    "/converse",
    "/converse-stream",
)
_RESOURCES: Final = frozenset({"completions", "completion", "chatcompletion", "messages", "responses", "chat"})
WORDS: Final = (
    *sorted(_RESOURCES),
    "generate",
    "generateContent",
    "generateContentStream",
    "streamGenerateContent",
    "contents",
    "converse",
    "invokeModel",
)
"""A file that names an endpoint, or calls an SDK's method, has one of these."""


_CONVERSATIONS: Final = frozenset({"messages", "contents"})
_OPTIONS: Final = frozenset({"stream", "temperature", "maxtokens", "toolchoice", "responseformat", "system", "tools"})


def is_body(fields: Iterable[str]) -> bool:
    """Whether these are the fields of a request, whichever library sends it. To count tokens takes no option."""
    given = {field.lower().replace("_", "") for field in fields}
    return "model" in given and not given.isdisjoint(_CONVERSATIONS) and not given.isdisjoint(_OPTIONS)


def is_endpoint(text: str) -> bool:
    return " " not in text and text.partition("?")[0].endswith(ENDPOINTS)


def generates(method: str) -> bool:
    """An SDK also has a `create` for its files, embeddings and stored conversations."""
    *path, last = method.replace("()", "").lower().split(".")
    return last not in ("create", "complete_async", "stream_async") or not _RESOURCES.isdisjoint(path)


def may_be_method(name: str) -> bool:
    """Whether an SDK has a method that generates, and whose name begins so."""
    return name.lower().startswith(("create", "generate", "chat", "complet", "stream", "converse"))


def streams(method_or_endpoint: str) -> bool:
    return "stream" in method_or_endpoint.rpartition(".")[2].lower()
