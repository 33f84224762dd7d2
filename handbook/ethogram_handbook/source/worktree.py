"""Notices every change to a project's files, at the cost of one `lstat` for each file and folder."""

import marshal
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ethogram_core import EthogramError
from ethogram_handbook.source.exports import HEAD_SIZE, is_export
from ethogram_handbook.source.listing import contents_of, list_files
from ethogram_handbook.source.paths import is_binary, is_translation, is_unreadable
from ethogram_handbook.source.tree import UNSURE, ByteCache, Content, too_large

MOST_TRANSLATIONS = 1000

_ABSENT = 1
_READING = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_SURROUNDINGS = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
"""The variables that decide which of the user's ignore rules apply."""


class _Status(NamedTuple):
    modified: int
    changed: int
    size: int
    inode: int


_fields = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


def _status(location: str) -> _Status | None:
    try:
        return _Status(*_fields(os.lstat(location)))
    except OSError:
        return None


def _stamps(locations: Iterable[str]) -> list[int]:
    """A hash of each one's status, without a Python call for each. This runs before every answer."""
    found: list[int] = []
    pending = map(hash, map(_fields, map(os.lstat, locations)))
    while True:
        try:
            found.extend(pending)
            return found
        except OSError:
            found.append(_ABSENT)


def _trusted(status: _Status | None, seen_at: int) -> int:
    """A write in the same clock tick as the last one leaves no trace, so a fresh timestamp proves nothing yet."""
    if status is None:
        return _ABSENT
    tick = 2_100_000_000 if status.modified % 10_000_000 == 0 else 50_000_000  # FAT and HFS+ keep coarse times
    return UNSURE if abs(seen_at - max(status.modified, status.changed)) < tick else hash(status)


@dataclass
class _Survey:
    """A listing, sorted into what is indexed and what is not, with the stamps that it holds under."""

    watched: dict[str, int]
    contents: dict[str, int] = field(default_factory=dict)
    indexed: list[str] = field(default_factory=list)
    translations: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, root: Path) -> "_Survey":
        started = time.time_ns()
        listing = list_files(root)
        watched = {location: _stamp_since(location, started) for location in listing.watched}
        survey, translations = cls(watched, listing.contents, links=listing.links), set[str]()
        if len(found := set(filter(is_translation, listing.files))) > MOST_TRANSLATIONS:
            translations = found
        for path in sorted(listing.files):
            is_wanted = not is_unreadable(path) and _printable(path) == path
            (survey.translations if path in translations else survey.indexed if is_wanted else survey.others).append(
                path
            )
        return survey

    def holds(self) -> bool:
        """Editors save by renaming a new file into place, which changes its folder's stamp but no listing."""
        stamps = _stamps(self.watched)
        if stamps == list(self.watched.values()):
            return True
        for (location, known), stamp in zip(self.watched.items(), stamps, strict=True):
            if stamp != known:
                started = time.time_ns()
                if location not in self.contents or contents_of(location) != self.contents[location]:
                    return False
                self.watched[location] = _stamp_since(location, started)
        return True


def _stamp_since(location: str, started: int) -> int:
    """Whatever changed while it was being listed may be missing from the listing."""
    status = _status(location)
    is_newer = status is not None and started <= status.changed <= time.time_ns()
    return UNSURE if is_newer else _trusted(status, started)


class WorkTree:
    is_lasting = True

    def __init__(self, root: Path) -> None:
        self.root, self._base = root, os.path.join(root, "")
        self.cache: ByteCache | None = None
        """Where the listing is kept for the next process, which then only has to check it."""
        self._survey = _Survey({})
        self._locations: dict[str, str] = {}

    @property
    def generated_text(self) -> list[str]:
        return [path for path in self._survey.others if not is_binary(path) and _printable(path) == path]

    @property
    def translations(self) -> list[str]:
        """Those that are not indexed, because there are very many."""
        return self._survey.translations

    @property
    def unindexed_text(self) -> list[str]:
        return sorted([*self.generated_text, *(path for path in self.translations if _printable(path) == path)])

    def scan(self) -> dict[str, int]:
        if not (self._survey.watched and self._survey.holds()):
            if not self.root.is_dir():
                raise EthogramError(
                    f"{self.root} is no longer a folder. Restore it, or start again with another --repo."
                )
            self._survey = self._surveyed()
            self._locations = {path: self._base + path for path in self._survey.indexed}
        return dict(zip(self._locations, _stamps(self._locations.values()), strict=True))

    def _surveyed(self) -> _Survey:
        key = b"listing:" + os.fsencode("\0".join([str(self.root), *(os.getenv(name, "") for name in _SURROUNDINGS)]))
        kept = self.cache.get([key]).get(key) if self.cache and not self._survey.watched else None
        if kept and (survey := _Survey(*marshal.loads(kept))).holds():
            return survey
        survey = _Survey.of(self.root)
        if self.cache:
            self.cache.put({key: marshal.dumps(tuple(vars(survey).values()))})
        return survey

    def read(self, limits: Mapping[str, int]) -> Iterator[tuple[str, Content | None]]:
        return ((path, self.content_of(path, limit)) for path, limit in limits.items())

    def content_of(self, path: str, limit: int) -> Content | None:
        location = self._base + path
        now, status = time.time_ns(), _status(location)
        stamp = _trusted(status, now)
        refusal = too_large(status.size, limit) if status else ""
        try:
            with open(os.open(location, _READING), "rb", buffering=0) as file:
                opened = os.fstat(file.fileno())
                if not stat.S_ISREG(opened.st_mode):
                    return None
                data = file.read(HEAD_SIZE if refusal else opened.st_size + 1)
                if (
                    not refusal and len(data) != opened.st_size
                ):  # one read is nearly always all, in a third of the calls
                    data += file.read()
                return Content(stamp, refusal=refusal) if refusal and not is_export(data) else Content(stamp, data)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return Content(stamp, refusal=f"unreadable: {error.strerror}")

    def left_out(self) -> Iterator[tuple[str, str]]:
        """The files that are never read, with the reason. Many of one type are given as one pattern."""
        for path in sorted(self._survey.links):
            yield _printable(path), "symbolic link: not followed"
        if count := len(self._survey.translations):
            yield (
                _printable(self._survey.translations[0]),
                f"one of {count:,} translations. Above {MOST_TRANSLATIONS:,}, only English is read",
            )
        kinds = defaultdict(list)
        for path in self._survey.others:
            name = path.rpartition("/")[2]
            if "." in name and name[0] != ".":
                kinds[name.rpartition(".")[2].lower()].append(_printable(path))
        for kind, paths in sorted(kinds.items()):
            if len(paths) > 2:
                yield _printable(f"*.{kind}"), f"{len(paths)} binary, generated or data files"
            else:
                yield from ((path, "binary, generated or data file") for path in sorted(paths))


def _printable(path: str) -> str:
    """A name that is not valid Unicode cannot be sent to a client."""
    return path if path.isascii() else path.encode(errors="replace").decode()
