"""Reads a file of an outlined language as releases up to 0.2.0 did, for the pins that they made.

They took it for plain text, in sections that ran from one unindented definition to the next, and hashed its words.
"""

from functools import lru_cache
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.languages.text import SOURCE
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import place


class Section(NamedTuple):
    file: File  # as plain text
    symbol: Symbol
    outlined: File

    @property
    def ref(self) -> str:
        return f"{self.file.path}:{self.symbol.start}-{self.symbol.end}"

    def span(self, lines: tuple[int, int] | None) -> Span:
        """These lines or else all of it, in the symbol that holds them today."""
        start, end = lines or (self.symbol.start, self.symbol.end)
        facts = self.outlined.facts
        return Span(self.file.path, facts.symbols[facts.owner_of(start, end)].name, start, end)


def section_pinned(graph: Graph, ref: str) -> Section | None:
    path, name = place(ref if "::" in ref else f"{ref}::")
    file = graph.files.get(path)
    if file is None or not isinstance(file.language, Outline):
        return None
    plain = _as_plain_text(file)
    symbol = plain.symbol(name)
    return Section(plain, symbol, file) if symbol else None


@lru_cache(maxsize=32)
def _as_plain_text(file: File) -> File:
    plain = File.absent(file.path, SOURCE.name)
    plain.text, plain.facts = file.text, SOURCE.extract(file.text)
    return plain
