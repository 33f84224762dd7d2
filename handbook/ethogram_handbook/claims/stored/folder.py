"""Reads and writes `.ethogram/`. A file that cannot be read is reported, and is never overwritten."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ethogram_core import EthogramError
from ethogram_core.files import write_atomically
from ethogram_core.folders import user_folder

if TYPE_CHECKING:
    from ethogram_handbook.claims.stored.format import OverviewFile, UnitFile

OVERVIEW = "overview"
_LARGEST = 1_000_000
_ID = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^\W_](?:[\w.-]{0,98}[^\W_])?")


@dataclass(frozen=True)
class Written:
    units: dict[str, "UnitFile"] = field(default_factory=dict)
    overview: "OverviewFile | None" = None
    broken: dict[str, str] = field(default_factory=dict)
    """Why each unreadable file is so, by its path."""
    paths: dict[str, str] = field(default_factory=dict)
    """The path of each id's file, readable or not."""


def checked_id(unit_id: str) -> str:
    cleaned = unit_id.strip().lower()
    if not _ID.fullmatch(cleaned) or cleaned == OVERVIEW:
        raise EthogramError(
            f"{unit_id[:120]!r} cannot be a unit's id, which is also its file name. "
            "Use up to 100 letters, digits and hyphens, such as pre-send-verification."
        )
    return cleaned


class UnitFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, bytes | str] = {}
        self._written = Written()

    def current(self) -> Written:
        """What is on disk now. It is the same object for as long as nothing has changed."""
        contents = dict(self._contents())
        if contents != self._seen:
            unchanged = {path for path, data in contents.items() if self._seen.get(path) == data}
            self._seen, self._written = contents, _parsed(contents, self._written, unchanged)
        return self._written

    def _contents(self) -> Iterator[tuple[str, bytes | str]]:
        top = self.root / ".ethogram"
        if link := self._linked_folder():
            yield link, "is a symbolic link, which is never followed. Replace it with a folder."
            return
        found = [*top.glob("overview.json"), *(top / "units").glob("*.[jJ][sS][oO][nN]")] if top.is_dir() else []
        for file in sorted(file for file in found if not file.name.startswith(".")):
            path = file.relative_to(self.root).as_posix()
            try:
                if file.is_symlink() or not file.is_file():
                    yield path, "is not a plain file. Replace it with one."
                else:
                    yield path, "is over 1 MB. Split it." if file.stat().st_size > _LARGEST else file.read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                yield path, f"cannot be read ({error.strerror}). Check its permissions."

    def _linked_folder(self) -> str | None:
        return next((name for name in (".ethogram", ".ethogram/units") if (self.root / name).is_symlink()), None)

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
        usual = ".ethogram/overview.json" if unit_id == OVERVIEW else f".ethogram/units/{unit_id}.json"
        path = written.paths.get(unit_id, usual)
        if problem := written.broken.get(self._linked_folder() or path):
            raise EthogramError(f"Nothing was saved, because that would overwrite a file that is broken. {problem}")
        return path

    def save(self, unit_id: str, file: "UnitFile | OverviewFile") -> str:
        from ethogram_handbook.claims.stored.format import dump

        path, data = self.path_for(unit_id), dump(file)
        if len(data) > _LARGEST:
            raise EthogramError(f"{unit_id} would be over 1 MB. Split it into several units.")
        if data != self._seen.get(path):
            write_atomically(self.root / path, data)
        return path

    def retire(self, unit_id: str) -> Path:
        """Take a unit's file out of the repository. A copy is kept, since it may never have been committed."""
        source = self.root / self.path_for(unit_id)
        copy = user_folder("data") / "retired" / f"{unit_id}-{time.time_ns()}.json"
        write_atomically(copy, source.read_bytes())
        source.unlink()
        return copy


def _parsed(contents: dict[str, bytes | str], before: Written, unchanged: set[str]) -> Written:
    from ethogram_handbook.claims.stored.format import OverviewFile, UnitFile, load

    units, overview, broken, paths = {}, None, {}, dict[str, str]()
    for path, data in contents.items():
        try:
            is_unit = path.startswith(".ethogram/units/")
            unit_id = checked_id(Path(path).stem) if is_unit else OVERVIEW
            if paths.setdefault(unit_id, path) != path:
                raise EthogramError(f"{path} has the same id as {paths[unit_id]}. Rename one.")
            if isinstance(data, str):
                raise EthogramError(f"{path} {data}")
            if path in unchanged and before.paths.get(unit_id) == path and unit_id in before.units:
                units[unit_id] = before.units[unit_id]
            elif is_unit:
                units[unit_id] = load(UnitFile, data, path)
            else:
                overview = load(OverviewFile, data, path)
        except EthogramError as error:
            broken[path] = " ".join(str(error).split())
    return Written(units, overview, broken, paths)
