"""Evidence as it is stored: a symbol and hashes, with no line numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ethogram_handbook.claims.gate.checks import edges_in
from ethogram_handbook.claims.pins.fingerprint import fingerprint
from ethogram_handbook.claims.pins.passages import Code, Passage, body_hash
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.ids import place

MOST_CALLEES = 24
RENAMABLE = ("function", "class")


@dataclass(frozen=True)
class Pin:
    """Format 1 has the first three fields. A ref that a person typed has only the first."""

    ref: str
    hash: str = ""
    part: tuple[int, int] | None = None
    passage: Passage | None = None
    body: str = ""
    """The symbol's `body_hash`, by which it is known under a new name. Empty if another in its file has the same."""
    callees: tuple[tuple[str, str], ...] = ()
    """The name and `body_hash` of each function that the cited lines call."""


def pin(graph: Graph, span: Span, text: str) -> Pin:
    """The link from the claim with this text to this code."""
    file = graph.files[span.path]
    # An attribute or a column has no body, so the symbol around the cited line stands for it.
    symbol = file.symbol(span.symbol) or file.facts.symbols[file.facts.owner_of(span.start, span.end)]
    mark, code = fingerprint(file, symbol.name), Code(file, symbol.name, Topic(text))
    is_whole = (span.start, span.end) == (symbol.start, symbol.end)
    called = sorted(dict(callees(graph, span)).items(), key=lambda pair: pair[0].rpartition(".")[2] not in text)
    bodies = ((name, unique_body(other, name)) for name, other in called[:MOST_CALLEES])
    return Pin(
        ref=replace(span, symbol=symbol.name).ref,
        hash=mark.hash,
        part=None if is_whole else mark.part(span.start, span.end),
        passage=code.whole if is_whole else code.passage(span.start, span.end),
        body=unique_body(file, symbol.name),
        callees=tuple(sorted((name, body) for name, body in bodies if body)),
    )


def callees(graph: Graph, span: Span) -> Iterator[tuple[str, File]]:
    """The name and file of each of the project's functions and classes that these lines call or pass on."""
    for edge in edges_in(graph, span):
        if edge.kind in INVOKING and (symbol := graph.symbol(edge.target)) and symbol.kind in RENAMABLE:
            yield symbol.name, graph.files[place(edge.target).path]


def unique_body(file: File, name: str) -> str:
    symbol = file.symbol(name)
    if symbol is None or symbol.kind not in RENAMABLE:
        return ""
    body = known_body(file, name)
    return body if _bodies(file, symbol.end - symbol.start)[body] == 1 else ""


@lru_cache(maxsize=4096)
def known_body(file: File, name: str) -> str:
    return body_hash(file, name)


@lru_cache(maxsize=1024)
def _bodies(file: File, length: int) -> Counter[str]:
    """Only symbols of about this length are read, which spares most of a large file."""
    near = (s for s in file.facts.symbols if s.kind in RENAMABLE and abs(s.end - s.start - length) <= 2 + length // 8)
    return Counter(known_body(file, name) for name in {symbol.name for symbol in near})
