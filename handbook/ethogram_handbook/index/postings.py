"""Which files hold each search term, and how often. A term's row is a packed array of file ids and counts."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from struct import Struct

from ethogram_handbook.index.database import Damaged
from ethogram_handbook.index.files import Memory
from ethogram_handbook.index.store import GraphStore

_PAIR = Struct("II")
_BYTES_IN_MEMORY = 60
_MOST_UNWRITTEN = 1_500_000


class Postings:
    def __init__(self, store: GraphStore, paths: Mapping[int, str], memory: Memory) -> None:
        self._store, self._paths, self._memory = store, paths, memory
        self._loaded: dict[str, dict[str, int]] = {}

    def __getitem__(self, term: str) -> dict[str, int]:
        """The count in each file that holds the term."""
        if (found := self._loaded.get(term)) is None:
            row = self._store.connection.execute("SELECT holders FROM postings WHERE term = ?", [term]).fetchone()
            found = self._unpacked(*row) if row else {}
            self._memory.note(_BYTES_IN_MEMORY * (len(found) + 5), partial(self._loaded.pop, term, None))
            self._loaded[term] = found
        return found

    def held_by_few(self, terms: Iterable[str], most: int) -> Iterator[tuple[str, list[str]]]:
        """Those of these terms that are in so few files, with the files."""
        query = (
            "SELECT term, holders FROM json_each(?) JOIN postings ON term = value WHERE length(holders) BETWEEN 1 AND ?"
        )
        given = (json.dumps(list(terms)), most * _PAIR.size)
        for term, packed in self._store.connection.execute(query, given):
            yield term, list(self._unpacked(packed))

    def holding_any_that_starts(self, prefix: str) -> set[str]:
        rows = self._store.connection.execute(
            "SELECT holders FROM postings WHERE term >= ? AND term < ? || char(1114111)", [prefix, prefix]
        )
        return {path for (packed,) in rows for path in self._unpacked(packed)}

    def _unpacked(self, packed: bytes) -> dict[str, int]:
        try:
            numbers = memoryview(packed).cast("I")
            return dict(zip(map(self._paths.__getitem__, numbers[::2]), numbers[1::2], strict=True))
        except (TypeError, KeyError, ValueError) as error:
            raise Damaged("a term's holders are not whole") from error

    def forget(self, terms: Iterable[str] | None = None) -> None:
        if terms is None:
            self._loaded.clear()
        for term in terms or ():
            self._loaded.pop(term, None)


class PostingsWriter:
    """Gathers the changes to many files, so that each term's row is written once."""

    def __init__(self, store: GraphStore, postings: Postings) -> None:
        self._store, self._postings, self._count = store, postings, 0
        self._added: dict[str, bytearray] = defaultdict(bytearray)
        self._dropped: dict[str, set[int]] = defaultdict(set)

    def replace(self, file: int, old: Mapping[str, int], new: Mapping[str, int]) -> None:
        added, pack = self._added, _PAIR.pack
        for term, _ in old.items() - new.items() if old else ():
            self._dropped[term].add(file)
        for term, count in new.items() - old.items() if old else new.items():
            added[term] += pack(file, count)
        self._count += len(new) + len(old)
        if self._count > _MOST_UNWRITTEN:
            self.write()

    def write(self) -> None:
        db, added = self._store.connection, self._added
        terms = sorted(added.keys() | self._dropped.keys() if self._dropped else added)
        if db.execute("SELECT 1 FROM postings").fetchone():
            query = "SELECT term, holders FROM json_each(?) JOIN postings ON term = value"
            for term, packed in db.execute(query, [json.dumps(terms)]).fetchall():
                added[term][:0] = _without(packed, self._dropped.get(term, ()))
        db.executemany("INSERT OR REPLACE INTO postings VALUES (?, ?)", zip(terms, map(added.get, terms), strict=True))
        db.executemany("DELETE FROM postings WHERE term = ?", ([term] for term in self._dropped if not added[term]))
        self._postings.forget(terms)
        added.clear()
        self._dropped.clear()
        self._count = 0


def _without(packed: bytes, files: Iterable[int]) -> bytes:
    try:
        held = array("I", packed)
        for file in files:
            at = 2 * held[::2].index(file)
            del held[at : at + 2]
    except (TypeError, ValueError) as error:
        raise Damaged("a file is missing from a term's holders") from error
    return held.tobytes()
