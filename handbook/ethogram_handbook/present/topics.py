"""The answer of `get_overview` with a `topic`."""

from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict

from ethogram_core import EthogramError
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.topics import TOPICS, Item, items_of
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.code import code_at
from ethogram_handbook.present.result import notes, paged

_WRITTEN = "Only what is written is listed: the claims of the harness's {0}, and of the units that hold its code."
_NOTES = {
    "settings": "These are the flags, the variables of the environment, and the keys of config files that code reads.",
    "limits": "These are the named numbers that conditions test. One that only a library enforces is not here.",
    "tools": _WRITTEN.format("tool_dispatch"),
    "prompts": _WRITTEN.format("system_prompt"),
}


class Entry(TypedDict):
    name: str
    text: str
    path: str
    symbol: str
    line: int
    code: str


class Listed(TypedDict):
    topic: str
    total: int
    items: list[Entry]
    note: NotRequired[str]
    more: NotRequired[str]


def listed(snapshot: Snapshot, topic: str, offset: int) -> Listed:
    known = next((one for one in TOPICS if one == topic), None)
    if known is None:
        raise EthogramError(f"There is no topic {topic[:100]!r}. Choose from {listing(TOPICS, 5)}.")
    items = items_of(snapshot, known)

    def build(shown: Sequence[Item]) -> Listed:
        result: Listed = {"topic": topic, "total": len(items), "items": [_entry(snapshot.graph, one) for one in shown]}
        if topic in _NOTES:
            result["note"] = _NOTES[topic]
        return result

    return paged(build, text, items, offset, "more item")


def _entry(graph: Graph, item: Item) -> Entry:
    span, file = item.span, graph.files[item.span.path]
    line = defining_line(file, span.start)
    code = code_at(file, line)
    return {"name": item.name, "text": item.text, "path": span.path, "symbol": span.symbol, "line": line, "code": code}


def text(result: Listed) -> Iterator[str]:
    yield f"{result['topic'].capitalize()}: {result['total']}"
    for item in result["items"]:
        yield f"- {item['name']}: {item['text']}"
        yield f"    {item['path']}:{item['line']} {item['symbol']}| {item['code']}"
    yield from notes(result, "note", "more")
