"""The structured parts of a reply: JSON, and a call's arguments."""

import json
import re
from contextlib import suppress

MAX_WORDS_LENGTH = 600  # characters of a note or a remark that enter the log; the whole reply is stored regardless


def apart_from_arguments(reply: str, label: re.Pattern[str]) -> tuple[str, str]:
    """A call's arguments are taken out first, so that nothing inside them is read as the move."""
    if line := label.search(reply):
        try:
            end = json.JSONDecoder().raw_decode(reply, line.start(1))[1]
        except (ValueError, RecursionError):
            end = line.end()
        written = reply[line.start(1) : end].strip()
        return reply[: line.start()] + reply[end:], "" if written.lower() in ("none", "null", "n/a") else written
    if '"arguments"' in reply:
        with suppress(ValueError, RecursionError):
            given = json.loads(reply[reply.find("{") : reply.rfind("}") + 1]).get("arguments") or ""
            return reply, given if isinstance(given, str) else json.dumps(given)
    return reply, ""


def json_pairs(reply: str) -> list[tuple[str, str]]:
    if "{" not in reply:
        return []
    try:
        pairs = json.loads(reply[reply.find("{") : reply.rfind("}") + 1], object_pairs_hook=list)
    except (ValueError, RecursionError):
        return []
    # JSON can spell half of a surrogate pair, which no database or request could then hold.
    return [(name, value.encode(errors="replace").decode()) for name, value in pairs if isinstance(value, str)]
