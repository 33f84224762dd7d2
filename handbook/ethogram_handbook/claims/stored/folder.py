"""Reads and writes `.ethogram/`. A file that cannot be read is reported, and is never overwritten."""

import hashlib
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_core.files import write_atomically
from ethogram_core.folders import user_folder
from ethogram_handbook.claims.claim import FIELDS, OVERVIEW_FIELDS
from ethogram_handbook.claims.stored import markdown, pin_file
from ethogram_handbook.claims.stored.files import OVERVIEW, UnitFile
from ethogram_handbook.source.text import as_text

__all__ = ["OVERVIEW", "UnitFolder", "Written", "checked_id"]

_UNITS, _PINS = ".ethogram/units", ".ethogram/pins"
_LARGEST = {".md": 1_000_000, ".json": 1_000_000, ".jsonl": 20_000_000}
_ID = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^\W_](?:[\w.-]{0,98}[^\W_])?")
_ATTRIBUTES = b"""\
# Each claim is one line, so a merge keeps the lines of both sides.
overview.md merge=union
units/*.md merge=union
pins/*.jsonl merge=union linguist-generated
"""

Contents = dict[str, bytes | str]
"""By path, a file's bytes, or why it cannot be read."""


@dataclass(frozen=True)
class Written:
    units: dict[str, UnitFile] = field(default_factory=dict)
    overview: UnitFile | None = None
    broken: dict[str, str] = field(default_factory=dict)
    """Why each unreadable file is so, by its path."""
    paths: dict[str, str] = field(default_factory=dict)
    """The path of each id's file, readable or not."""

    def file(self, unit_id: str) -> UnitFile | None:
        return self.overview if unit_id == OVERVIEW else self.units.get(unit_id)

    def files(self) -> dict[str, UnitFile]:
        return self.units | ({OVERVIEW: self.overview} if self.overview else {})


def checked_id(unit_id: str) -> str:
    cleaned = unit_id.strip().lower()
    if not _ID.fullmatch(cleaned) or cleaned == OVERVIEW:
        raise EthogramError(
            f"{unit_id[:120]!r} cannot be a unit's id, which is also its file name. "
            "Use up to 100 letters, digits and hyphens, such as pre-send-verification."
        )
    return cleaned


class UnitFolder:
    def __init__(self, root: Path, only: Collection[str] | None = None) -> None:
        """With `only`, it reads just the files of those ids."""
        self.root, self._only = root, only
        self._seen: Contents = {}
        self._written = Written()

    def current(self) -> Written:
        """What is on disk now. It is the same object for as long as nothing has changed."""
        contents = dict(self._contents())
        if contents != self._seen:
            changed = {
                path for path in contents.keys() | self._seen.keys() if self._seen.get(path) != contents.get(path)
            }
            self._seen, self._written = contents, _parsed(contents, self._written, changed)
        return self._written

    def _contents(self) -> Iterator[tuple[str, bytes | str]]:
        if link := self._linked_folder():
            yield link, "is a symbolic link, which is never followed. Replace it with a folder."
            return
        for path in self._listed():
            file, largest = self.root / path, _LARGEST[Path(path).suffix.lower()]
            try:
                if file.is_symlink() or not file.is_file():
                    yield path, "is not a plain file. Replace it with one."
                elif file.stat().st_size > largest:
                    yield path, f"is over {largest // 1_000_000} MB. Split the unit."
                else:
                    yield path, file.read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                yield path, f"cannot be read ({error.strerror}). Check its permissions."

    def _listed(self) -> Iterator[str]:
        """Markdown comes before JSON, so that of two files with one id the newer format is the one that is read."""
        for folder, pattern in (
            (".ethogram", r"overview\.(?:md|json)"),
            (_UNITS, r"[^.].*\.(?:md|json)"),
            (_PINS, r"[^.].*\.jsonl"),
        ):
            names = os.listdir(self.root / folder) if (self.root / folder).is_dir() else []
            names = [name for name in names if self._only is None or Path(name).stem.lower() in self._only]
            wanted = (name for name in names if re.fullmatch(pattern, name, re.IGNORECASE))
            yield from (f"{folder}/{name}" for name in sorted(wanted, key=lambda name: (Path(name).stem, len(name))))

    def _linked_folder(self) -> str | None:
        return next((name for name in (".ethogram", _UNITS, _PINS) if (self.root / name).is_symlink()), None)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other servers from writing between a read and the write that rests on it."""
        from filelock import FileLock, Timeout

        folder = user_folder("cache") / "locks"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16], timeout=60):
                yield
        except Timeout as error:
            raise EthogramError("Another process has been writing this handbook for a minute. Try again.") from error
        except OSError as error:
            raise EthogramError(f"Cannot write {error.filename}: {error.strerror}. Check its permissions.") from error

    def path_for(self, unit_id: str) -> str:
        """Where an id is saved. It is an error if something unreadable was in the way when last read."""
        written = self._written
        usual = ".ethogram/overview.md" if unit_id == OVERVIEW else f"{_UNITS}/{unit_id}.md"
        path = written.paths.get(unit_id, usual)
        if problem := written.broken.get(self._linked_folder() or path):
            raise EthogramError(f"Nothing was saved, because that would overwrite a file that is broken. {problem}")
        if any(seen.lower() == usual and seen != written.paths.get(unit_id) for seen in self._seen):
            raise EthogramError(f"Nothing was saved, because {usual} is there and is no unit. Choose another id.")
        return path if path.lower().endswith(".md") else usual

    def save(self, unit_id: str, file: UnitFile) -> str:
        """Write format 3. The pins come first and an older file goes last, so that a crash loses nothing."""
        file.check_limits(f"The unit {unit_id}")
        fields = OVERVIEW_FIELDS if unit_id == OVERVIEW else FIELDS
        file = replace(file, claims={name: file.claims.get(name, ()) for name in fields})
        path = self.path_for(unit_id)
        contents = {_pins_path(unit_id): pin_file.dump(file), path: markdown.dump(file).encode(errors="replace")}
        if any(len(data) > _LARGEST[Path(name).suffix.lower()] for name, data in contents.items()):
            raise EthogramError(f"{unit_id} would be too large for one file. Split it into several units.")
        if not os.path.lexists(attributes := self.root / ".ethogram" / ".gitattributes"):
            write_atomically(attributes, _ATTRIBUTES)
        for name, data in contents.items():
            seen = self._seen.get(name, b"")
            if not isinstance(seen, bytes) or data != seen.replace(b"\r\n", b"\n"):
                write_atomically(self.root / name, data)
        if (older := self._written.paths.get(unit_id, path)) != path:
            (self.root / older).unlink(missing_ok=True)
        return path

    def retire(self, unit_id: str) -> Path:
        """Take a unit's files out of the repository. Copies are kept, since they may never have been committed."""
        self.path_for(unit_id)
        sources = [self.root / self._written.paths[unit_id], self.root / _pins_path(unit_id)]
        stem = user_folder("data") / "retired" / f"{unit_id}-{time.time_ns()}"
        for source in filter(Path.exists, sources):
            write_atomically(Path(f"{stem}{source.suffix}"), source.read_bytes())
            source.unlink()
        return Path(f"{stem}{sources[0].suffix}")


def _pins_path(unit_id: str) -> str:
    return f"{_PINS}/{unit_id}.jsonl"


def _parsed(contents: Contents, before: Written, changed: set[str]) -> Written:
    files, broken, paths = dict[str, UnitFile](), {}, dict[str, str]()
    for path, data in contents.items():
        if path.startswith(f"{_PINS}/") or _is_readme(path, data):
            continue
        try:
            unit_id = checked_id(Path(path).stem) if path.startswith(f"{_UNITS}/") else OVERVIEW
            if paths.setdefault(unit_id, path) != path:
                raise EthogramError(f"{path} has the same id as {paths[unit_id]}. Rename or delete one.")
            is_same = before.paths.get(unit_id) == path and changed.isdisjoint((path, _pins_path(unit_id)))
            files[unit_id] = (is_same and before.file(unit_id)) or _load(contents, path, unit_id)
        except EthogramError as error:
            broken[path] = " ".join(str(error).split())
    overview = files.pop(OVERVIEW, None)
    return Written(files, overview, broken, paths)


def _is_readme(path: str, data: bytes | str) -> bool:
    return path.lower() == f"{_UNITS}/readme.md" and not (isinstance(data, bytes) and markdown.is_ours(as_text(data)))


def _load(contents: Contents, path: str, unit_id: str) -> UnitFile:
    def text_of(name: str) -> str:
        if isinstance(data := contents.get(name, b""), str):
            raise EthogramError(f"{name} {data}")
        return as_text(data)

    text, fields = text_of(path), OVERVIEW_FIELDS if unit_id == OVERVIEW else FIELDS
    if path.lower().endswith(".json"):
        from ethogram_handbook.claims.stored import json_formats  # it loads pydantic

        return json_formats.load(text, path, unit_id, fields)
    file = markdown.load(text, path, unit_id, fields)
    return pin_file.with_pins(file, unit_id, text_of(_pins_path(unit_id)), _pins_path(unit_id))
