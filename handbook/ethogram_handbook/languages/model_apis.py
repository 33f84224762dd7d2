"""What the model providers' published APIs call the endpoints and the resources that generate."""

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
    "converse",
    "invokeModel",
)
"""A file that names an endpoint, or calls an SDK's method, has one of these."""


def is_endpoint(text: str) -> bool:
    return " " not in text and text.partition("?")[0].endswith(ENDPOINTS)


def generates(method: str) -> bool:
    """An SDK also has a `create` for its files, embeddings and stored conversations."""
    *path, last = method.replace("()", "").lower().split(".")
    return last != "create" or not _RESOURCES.isdisjoint(path)
