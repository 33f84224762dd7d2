"""Finds the cited part of a symbol by the passage that format 2 stored for it."""

import zlib
from functools import cached_property
from itertools import accumulate

from ethogram_handbook.claims.pins.changes import Extent, Found
from ethogram_handbook.claims.pins.code import Code
from ethogram_handbook.claims.pins.conditions import conditions_at
from ethogram_handbook.claims.pins.pin import Passage
from ethogram_handbook.languages.tokens.stream import Token, spelled_tokens
from ethogram_handbook.languages.tokens.syntax import Source, digest, kept_children

_NEIGHBOURS = 8
_CHECKSUMS = 1 << 24
CHANGED = Found(None, Extent.MOVED, "its code has changed")


class ReleasedCode(Code):
    @staticmethod
    def read(file: Source, name: str) -> list[Token]:  # type: ignore[override]
        return spelled_tokens(file, name, kept_children)

    def find(self, passage: Passage) -> Found:
        if not passage.tokens:
            return Found() if self.long_hash() == passage.hash else CHANGED
        before, own, after = passage.sums
        size = passage.tokens
        alike = self._alike(size, own)
        places = alike.get(passage.hash) or [at for group in alike.values() for at in group]
        beside = [
            at
            for at in places
            if self._sum(at - _NEIGHBOURS, _NEIGHBOURS) == before or self._sum(at + size, _NEIGHBOURS) == after
        ]
        at = next(iter(beside or places), 0)
        if passage.hash in alike:
            return Found(self.lines_of(range(at, at + size)))
        if len(beside) == 1 or (len(places) == 1 and size > _NEIGHBOURS):
            return Found(self.lines_of(range(at, at + size)), Extent.MOVED, "the cited lines' conditions have changed")
        return Found(self._between(before, after), Extent.MOVED, "the cited lines have changed")

    @cached_property
    def _running_sums(self) -> tuple[list[int], list[int]]:
        values = [zlib.crc32(token.text.encode(errors="replace")) for token in self.tokens]
        weighted = (at * value for at, value in enumerate(values, 1))
        return list(accumulate(values, initial=0)), list(accumulate(weighted, initial=0))

    def _sum(self, at: int, size: int) -> int:
        """A checksum that takes the same short time for any run. Each token is weighted by its place in the run."""
        plain, weighted = self._running_sums
        start, end = max(at, 0), min(at + size, len(self.tokens))
        return (weighted[end] - weighted[start] - start * (plain[end] - plain[start])) % _CHECKSUMS

    def _places(self, size: int, checksum: int) -> list[int]:
        return [at for at in range(len(self.tokens) - size + 1) if self._sum(at, size) == checksum]

    def _alike(self, size: int, checksum: int) -> dict[str, list[int]]:
        """The places with this checksum, by their passage's hash. Losing one of two equal lines changes the hash."""
        groups: dict[str, list[int]] = {}
        for at in self._places(size, checksum):
            run = self.tokens[at : at + size]
            texts = [token.text for token in run]
            words = [token for token in run if not token.is_bracket]
            for token in words[:1] + words[1:][-1:]:
                texts += conditions_at(self.file, self.tokens, token, self.topic).texts
            groups.setdefault(digest(texts), []).append(at)
        return {digest([hash_, str(len(places))]): places for hash_, places in groups.items()}

    def _between(self, before: int, after: int) -> tuple[int, int] | None:
        """Where changed lines must now be. A side whose neighbours are gone too reaches to the symbol's edge."""
        above, below = self._places(_NEIGHBOURS, before), self._places(_NEIGHBOURS, after)
        start = above[0] + _NEIGHBOURS if above else 0
        end = below[-1] if below else len(self.tokens)
        return self.lines_of(range(start, end)) if above or below else None
