"""The answer of `resolve_evidence`: the current span and source of each ref."""

from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired, TypedDict

from ethogram_core import EthogramError
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Resolution, Span, look_up
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.code import numbered
from ethogram_handbook.present.result import BUDGET, fitted, length, notes

MOST_REFS = 100
MOST_CHARACTERS = 60_000
LONGEST_LINE = 400
_MOST_LINES = 2000
_MOST_CANDIDATES = 10


class Resolved(TypedDict):
    ref: str
    status: Literal["resolved", "ambiguous", "missing"]
    path: str | None
    symbol: str | None
    start: int | None
    end: int | None
    source: str | None
    candidates: list[str]
    reason: NotRequired[str]
    more: NotRequired[str]


class Sources(TypedDict):
    results: list[Resolved]


def checked_room(characters: int | None) -> int:
    if characters is not None and not 10_000 <= characters <= MOST_CHARACTERS:
        raise EthogramError(f"`characters` goes from 10,000 to {MOST_CHARACTERS:,}. Got {characters:,}.")
    return characters or BUDGET


def evidence(graph: Graph, refs: Sequence[str], budget: int = BUDGET, *, with_numbers: bool = False) -> Sources:
    """As many refs as fit are whole, the shortest first. The others share what room is left."""
    if not 0 < len(refs) <= MOST_REFS:
        raise EthogramError(f"Pass from 1 to {MOST_REFS} refs, such as path::symbol or path:10-24. Got {len(refs)}.")
    lookups = [look_up(graph, ref) for ref in refs]
    lengths = [min(_lines_in(one), _MOST_LINES) for one in lookups]

    def result(at: int, lines: int) -> Resolved:
        return _resolved(graph, refs[at], lookups[at], lines, with_numbers)

    results = [result(at, 0) for at in range(len(refs))]
    room, cut = budget - length(text({"results": results})), []
    for at in sorted(range(len(refs)), key=lengths.__getitem__):
        whole = result(at, lengths[at])
        if (cost := length(_lines(whole)) - length(_lines(results[at]))) <= room:
            results[at], room = whole, room - cost
        else:
            cut.append(at)

    def build(lines: int) -> Sources:
        return {"results": [result(at, lines) if at in cut else shown for at, shown in enumerate(results)]}

    return fitted(build, text, max((lengths[at] for at in cut), default=0), budget, least=0)


def _lines_in(lookup: Resolution) -> int:
    return lookup.matches[0].span.end - lookup.matches[0].span.start + 1 if len(lookup.matches) == 1 else 0


def _resolved(graph: Graph, ref: str, lookup: Resolution, lines: int, with_numbers: bool) -> Resolved:
    result: Resolved = {
        "ref": ref[:200],
        "status": "ambiguous" if lookup.matches else "missing",
        "path": None,
        "symbol": None,
        "start": None,
        "end": None,
        "source": None,
        "candidates": lookup.candidates[:_MOST_CANDIDATES],
    }
    if not lookup.matches:
        result["reason"] = lookup.problem
    elif len(lookup.matches) > _MOST_CANDIDATES:
        result["more"] = f"It could be any of {len(lookup.matches)}."
    if len(lookup.matches) != 1:
        return result
    span = lookup.matches[0].span
    file, last = graph.files[span.path], min(span.end, span.start + lines - 1)
    shown = range(span.start, last + 1)
    result["status"], result["path"], result["symbol"] = "resolved", span.path, span.symbol
    result["start"], result["end"] = span.start, span.end
    result["source"] = numbered(file, shown, LONGEST_LINE) if with_numbers else _plain(file, shown)
    said = [f"Cut to fit. The rest is {span.path}:{last + 1}-{span.end}"] * (last < span.end)
    if others := _other_definitions(file, span):
        said.insert(0, f"It is also defined at {listing(others, _MOST_CANDIDATES)}.")
    if said:
        result["more"] = " ".join(said)
    return result


def _other_definitions(file: File, span: Span) -> list[str]:
    """Overloads, a setter, or another platform's. A ref that gives lines has chosen."""
    symbols = (file.facts.symbols[at] for at in file.facts.by_short_name.get(span.symbol.rpartition(".")[2], ()))
    places = [(one.start, one.end) for one in symbols if one.name == span.symbol]
    return [f"{span.path}:{start}-{end}" for start, end in places[1:]] if places[:1] == [(span.start, span.end)] else []


def _plain(file: File, numbers: range) -> str:
    lines = file.lines[numbers.start - 1 : numbers.stop - 1]
    return "\n".join(line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines)


def text(result: Sources) -> Iterator[str]:
    for one in result["results"]:
        yield from (*_lines(one), "")


def _lines(result: Resolved) -> Iterator[str]:
    if result["status"] == "resolved":
        yield f"{result['path']}:{result['start']}-{result['end']} {result['symbol']}".rstrip()
        yield from notes(result, "source")
    else:
        yield f"{result['ref']} is {result['status']}. {result.get('reason', '')}".rstrip()
        yield from (f"  try {candidate}" for candidate in result["candidates"])
    yield from notes(result, "more")
