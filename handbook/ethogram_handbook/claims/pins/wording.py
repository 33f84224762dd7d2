"""Tells when a cited message was only reworded, and whether other code matches on its old wording."""

from collections.abc import Iterator
from itertools import pairwise

from ethogram_handbook.claims.pins.code import Code
from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.tokens.secrets import shown_line
from ethogram_handbook.languages.tokens.stream import Token, texts_in
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.trees import text_of, walk
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

_SHORTEST = 6  # characters. A shorter text stands in a message by chance


def is_only_reworded(code: Code, pin: Pin, run: range, old: str) -> bool:
    """Whether all that differs is the sentences that errors leave with, however those errors are made."""
    new = code.marks_in(run)
    may_rest_on_it = pin.asides or any(not one.shown or code.topic.rests_on_wording(one.shown) for one in pin.lines)
    if may_rest_on_it or len(old) != len(new):
        return False
    differing = [code.tokens[at] for at, was, now in zip(run, old, new, strict=True) if was != now]
    return all(" " in token.text and _is_in_an_error(code, token) for token in differing)


def _is_in_an_error(code: Code, token: Token) -> bool:
    operations = code.file.facts.operations_at(token.first_line)
    errors = (one.value for one in operations if one.how in ("raise", "panic", "fail", "exit"))
    pieces = (piece for error in errors for part in walk(error) for piece in getattr(part, "parts", [text_of(part)]))
    return any(isinstance(piece, str) and " " in piece.strip() and piece in token.text for piece in pieces)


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
