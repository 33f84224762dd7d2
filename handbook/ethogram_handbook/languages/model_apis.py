"""The HTTP endpoints of the model providers' published APIs."""

import re
from typing import Final

_ENDPOINT = re.compile(
    r"\S*(?:/chat/completions|/v1/(?:messages|responses|completions)|:(?:streamG|g)enerateContent"
    r"|/api/(?:chat|generate)|/converse(?:-stream)?)(?:\?\S*)?"
)
WORDS: Final = (
    "completions",
    "messages",
    "responses",
    "generateContent",
    "generateContentStream",
    "streamGenerateContent",
    "converse",
    "invokeModel",
    "ollama",
)
"""A file that names an endpoint, or calls an SDK's method, has one of these."""


def is_endpoint(text: str) -> bool:
    return len(text) < 300 and _ENDPOINT.fullmatch(text) is not None
