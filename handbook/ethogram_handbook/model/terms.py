"""How often each search term stands in a file, and in each of its symbols."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain

from msgspec import Struct

from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.words import terms

_FIRST_CODE = 0x10000  # above the surrogates, which cannot be stored
_SMALL_VOCABULARY = 0xD800


class TermCounts(Struct, array_like=True, gc=False):
    """Every file has these, and few of its terms are ever asked about, so a symbol's are counted only then."""

    terms: list[str] = []
    """In order."""
    totals: bytes = b""
    """How often each stands in the file, as packed numbers."""
    lengths: list[int] = []
    """How many terms each symbol's own lines hold."""
    in_names: dict[str, int] = {}
    """How often each stands in the names of the symbols."""
    stream: str = ""
    """The terms of one symbol after another, each as one character, so that a string's methods find and count them."""
    starts: list[int] = []
    """Where each symbol's terms begin in the stream."""

    @classmethod
    def of(cls, symbols: Sequence[Symbol], lines: list[str]) -> "TermCounts":
        """A line counts for the innermost symbol that holds it. Inner symbols come later in the list."""
        remaining, found = list(lines), list[list[str]]()
        for symbol in reversed(symbols):
            own = remaining[symbol.start - 1 : symbol.end]
            remaining[symbol.start - 1 : symbol.end] = [""] * len(own)
            found.append(list(terms("\n".join(own))))
        found.reverse()
        totals = Counter(chain.from_iterable(found))
        ordered, lengths = sorted(totals), list(map(len, found))
        codes = dict(zip(ordered, map(chr, range(_first_code(ordered), 0x110000)), strict=False))
        return cls(
            ordered,
            array("I", map(totals.__getitem__, ordered)).tobytes(),
            lengths,
            dict(Counter(terms(" ".join([symbol.short for symbol in symbols])))),
            "".join(map(codes.__getitem__, chain.from_iterable(found))),
            list(accumulate(lengths, initial=0)),
        )

    def in_file(self) -> dict[str, int]:
        return dict(zip(self.terms, array("I", self.totals), strict=True))

    def by_symbol(self, term: str) -> dict[int, int]:
        """The count in each symbol's own lines, by the symbol's index."""
        at = bisect_left(self.terms, term)
        if at == len(self.terms) or self.terms[at] != term:
            return {}
        code, stream, starts, found = chr(_first_code(self.terms) + at), self.stream, self.starts, {}
        end = len(stream)
        while (last := stream.rfind(code, 0, end)) >= 0:
            symbol = bisect_right(starts, last) - 1
            end = starts[symbol]
            found[symbol] = stream.count(code, end, last + 1)
        return found

    def terms_of(self, symbol: int) -> list[str]:
        """Those in one symbol's own lines."""
        first, codes = _first_code(self.terms), set(self.stream[self.starts[symbol] : self.starts[symbol + 1]])
        return [self.terms[ord(code) - first] for code in sorted(codes)]


def _first_code(vocabulary: list[str]) -> int:
    """Low characters take less room."""
    return 0 if len(vocabulary) < _SMALL_VOCABULARY else _FIRST_CODE
