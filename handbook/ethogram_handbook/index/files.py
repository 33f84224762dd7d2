"""An indexed file. Each part of it is loaded from the cache when it is first read, and dropped when room is needed."""

from collections import deque
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ethogram_handbook.index.cache import Cache
from ethogram_handbook.index.database import Missing
from ethogram_handbook.index.packing import FACT_PARTS, TERMS, TEXT, Summary, unpack
from ethogram_handbook.languages.registry import LANGUAGES
from ethogram_handbook.model.facts import FileFacts, Symbol
from ethogram_handbook.model.terms import TermCounts

LEAST_ROOM = 34_000_000
_GROWTH = {TEXT: 3, TERMS: 3, "scopes": 5}
"""How many times its packed size a part takes in memory, if not `_GROWTH_OF_FACTS`."""
_GROWTH_OF_FACTS = 9
_LOOKED_UP = ("scopes", "symbols")
"""The parts that linking any other file may need."""


class _Queue:
    def __init__(self) -> None:
        self.used = 0
        self._loaded: deque[tuple[int, Callable[[], object]]] = deque()

    def __len__(self) -> int:
        return len(self._loaded)

    def add(self, size: int, drop: Callable[[], object]) -> None:
        self.used += size
        self._loaded.append((size, drop))

    def drop_oldest(self) -> None:
        size, drop = self._loaded.popleft()
        self.used -= size
        drop()


class Memory:
    """Keeps what is loaded within a budget of bytes, by dropping what was loaded longest ago.

    What many files look up has half of the room to itself, so that one pass over the project does not push it out.
    """

    def __init__(self) -> None:
        self.room = LEAST_ROOM
        self._looked_up, self._rest = _Queue(), _Queue()

    def note(self, size: int, drop: Callable[[], object], *, is_looked_up: bool = False) -> None:
        while (used := self._looked_up.used + self._rest.used) and used + size > self.room:
            max(self._rest, self._looked_up, key=attrgetter("used")).drop_oldest()
        (self._looked_up if is_looked_up else self._rest).add(size, drop)

    def keep_only_looked_up(self) -> None:
        while self._rest:
            self._rest.drop_oldest()


class Loader:
    def __init__(self, cache: Cache, memory: Memory) -> None:
        self._cache, self._memory = cache, memory

    def load(self, key: bytes, name: str, drop: Callable[[], object]) -> Any:
        data = self._cache.get([part_key(key, name)]).get(part_key(key, name))
        if data is None:
            raise Missing(f"the {name} of a file")
        self._memory.note(len(data) * _GROWTH.get(name, _GROWTH_OF_FACTS), drop, is_looked_up=name in _LOOKED_UP)
        return unpack(name, data)


def part_key(key: bytes, name: str) -> bytes:
    return key + name.encode()


class _Parts:
    """Reading a part that is not loaded makes it an attribute."""

    _key: bytes
    _summary: Summary
    _loader: Loader | None

    def _load(self, name: str, drop: Callable[[], object]) -> Any:
        is_stored = self._loader is not None and name in self._summary.parts
        value = self._loader.load(self._key, name, drop) if self._loader and is_stored else unpack(name, None)
        vars(self)[name] = value
        return value


class _StoredFacts(_Parts, FileFacts):
    def __init__(self, key: bytes, summary: Summary, loader: Loader | None) -> None:
        self._key, self._summary, self._loader = key, summary, loader
        self.problem, self.skipped = summary.problem, summary.skipped

    if not TYPE_CHECKING:  # the fields are declared, and any other name should stay an error

        def __getattr__(self, name):
            if name not in FACT_PARTS:
                raise AttributeError(name)
            return self._load(name, partial(self._drop, name))

    def _drop(self, name: str) -> None:
        """What was worked out from the parts goes with any of them."""
        kept = {"_key", "_summary", "_loader", "problem", "skipped", *FACT_PARTS} - {name}
        for attribute in vars(self).keys() - kept:
            del vars(self)[attribute]


class File(_Parts):
    text: str
    lines: list[str]
    terms: TermCounts

    def __init__(self, path: str, key: bytes, summary: Summary, loader: Loader | None) -> None:
        self.path, self.key, self.summary, self.language = path, key, summary, LANGUAGES[summary.language]
        self._key, self._summary, self._loader = key, summary, loader
        self.facts: FileFacts = _StoredFacts(key, summary, loader)

    @classmethod
    def absent(cls, path: str, language: str) -> "File":
        """Stands for a file on the side of a change where it does not exist."""
        return cls(path, b"", Summary(language), None)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name == "lines":
                lines = self.lines = self.text.split("\n")
                return lines
            if name not in (TEXT, TERMS):
                raise AttributeError(name)
            return self._load(name, partial(self._drop, name))

    def _drop(self, name: str) -> None:
        vars(self).pop(name, None)
        vars(self).pop("lines", None)

    @property
    def exists(self) -> bool:
        return bool(self.key)

    @property
    def functions(self) -> int:
        return self.summary.functions

    @property
    def has_definitions(self) -> bool:
        return self.summary.functions + self.summary.classes > 0

    def source(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end])

    def symbol(self, name: str) -> Symbol | None:
        index = self.facts.named.get(name)
        return None if index is None else self.facts.symbols[index]
