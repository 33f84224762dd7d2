"""Notices when a cited message is reworded although other code matches on it."""

from collections.abc import Iterator
from itertools import pairwise

from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.tokens.secrets import shown_line
from ethogram_handbook.languages.tokens.stream import texts_in
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

_SHORTEST = 6  # characters. A shorter text stands in a message by chance


def lost_match(graph: Graph, span: Span, pin: Pin) -> str:
    """Says which code has a piece of the cited lines' old wording that they no longer have, if any does."""
    file = graph.files[span.path]
    now = "\n".join(shown_line(file, number) for number in range(span.start, span.end + 1)).lower()
    for line in pin.lines:
        old = line.shown.lower()
        for path in _holders(graph, old) if old not in now else ():
            for text, number in texts_in(graph.files[path]):
                is_inside = path == span.path and span.start <= number <= span.end
                piece = text.strip().lower()
                if len(piece) >= _SHORTEST and " " in piece and piece in old and piece not in now and not is_inside:
                    facts = graph.files[path].facts
                    ref = node(path, facts.symbols[facts.owner_of(number, number)].name).removesuffix("::")
                    return f'the message no longer says "{text}", which {ref} looks for at line {number}'
    return ""


def _holders(graph: Graph, line: str) -> Iterator[str]:
    """The product's code that has two words which stand side by side in the line's string."""
    quoted = line[min((at for quote in "\"'`" if (at := line.find(quote)) >= 0), default=len(line)) :]
    phrases = list(pairwise(word.strip("\"'`(),;.") for word in quoted.split()))
    holders = ([set(graph.postings[word]) for word in stems(" ".join(phrase))] for phrase in phrases)
    paths = {path for each in holders if each for path in set.intersection(*each)}
    for path in sorted(paths):
        if graph.files[path].language.is_code and role_of(path) == "product":
            text = graph.files[path].text.lower()
            if any(f"{first} {second}" in text for first, second in phrases):
                yield path
