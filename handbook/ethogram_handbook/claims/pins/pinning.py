"""Makes the pin for a piece of cited code."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from msgspec.structs import replace as changed

from ethogram_handbook.claims.gate.scene import edges_in
from ethogram_handbook.claims.pins.code import Code, body_hash, text_hash
from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import place

MOST_CALLEES = 24
RENAMABLE = ("function", "class")


def pin(graph: Graph, span: Span, text: str, *, asides: bool = False) -> Pin:
    """The link from the claim with this text to this code. With `asides`, its wording counts too."""
    file = graph.files[span.path]
    # An attribute or a column has no body, so the symbol around the cited line stands for it.
    symbol = file.symbol(span.symbol) or file.facts.symbols[file.facts.owner_of(span.start, span.end)]
    called = sorted(dict(callees(graph, span)).items(), key=lambda pair: pair[0].rpartition(".")[2] not in text)
    bodies = ((name, unique_body(other, name)) for name, other in called[:MOST_CALLEES])
    named = Pin(
        ref=replace(span, symbol=symbol.name).ref,
        text=text_hash(file, symbol.name),
        asides=asides,
        body=unique_body(file, symbol.name),
        callees=tuple(sorted((name, body) for name, body in bodies if body)),
    )
    return _with_lines(named, file, symbol, span, Topic(text))


def _with_lines(named: Pin, file: File, symbol: Symbol, span: Span, topic: Topic) -> Pin:
    """Lines that hold only asides rest on those. Lines that hold only comments stand for the whole symbol."""
    if (span.start, span.end) != (symbol.start, symbol.end):
        for asides in dict.fromkeys((named.asides, True)):
            code = Code(file, symbol.name, topic, asides=asides)
            if (run := code.run_on(span.start, span.end)) and (lines := code.kept_lines(run, span.start, span.end)):
                under = code.under(run)
                twins = sum(code.under(other) == under for other in code.places(code.marks_in(run))) - 1
                at = (span.start - symbol.start, span.end - symbol.start)
                return changed(
                    named, at=at, lines=lines, around=code.around(run), under=under, twins=twins, asides=asides
                )
    code = Code(file, symbol.name, topic, asides=named.asides)
    lines = code.kept_lines(code.whole, symbol.start, symbol.end)
    return changed(named, lines=lines) if lines else changed(named, long=code.long_hash())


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
