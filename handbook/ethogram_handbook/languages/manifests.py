"""Reads the JSON and TOML in which a project describes itself. Nothing in them can be relied on to have its type."""

from collections.abc import Callable
from typing import Any

Table = dict[str, Any]


def parsed(text: str, loads: Callable[[str], object]) -> Table:
    """A manifest that cannot be read declares nothing."""
    try:
        return table(loads(text))
    except (ValueError, RecursionError):
        return {}


def table(document: object, *keys: str) -> Table:
    """What stands under these keys, if it is a table."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
