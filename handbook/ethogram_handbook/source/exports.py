"""What Ethogram wrote about the code is not part of the code, even where it is committed beside it."""

import re

HEAD_SIZE = 1000
_MARK = re.compile(rb"(?m)ethogram-seal:[0-9a-f]{32}|^<!-- Made by ethogram export\.")
_START, _END = "<!-- ethogram:start -->", "<!-- ethogram:end -->"


def is_export(data: bytes) -> bool:
    return _MARK.search(data, 0, HEAD_SIZE) is not None


def without_exported_section(text: str) -> str:
    """A user's file, such as AGENTS.md, with blank lines where the handbook is written into it."""
    end = text.rfind(f"\n{_END}")
    start = text.rfind(f"{_START}\n", 0, max(0, end))
    if start < 0:
        return text
    start += len(_START)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]
