"""The claims that an agent should hear of when it edits their lines. This runs after every edit, so it has no index."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_FIELDS = ("together", "permission")
_LARGEST = 2_000_000


class Touched(NamedTuple):
    unit: str
    id: str
    field: str
    text: str
    here: tuple[str, ...]
    """The cited places that the edit changed."""
    elsewhere: tuple[str, ...]
    """Those that it did not."""


def claims_touched(file: Path, undo: Callable[[str], str | None]) -> list[Touched]:
    """The `together` claims and permission rules whose cited lines an edit changed.

    `undo` turns the file's text into what it was before the edit. If it gives None, the last commit stands for that.
    """
    file = file.resolve()
    root = next((folder for folder in file.parents if (folder / ".ethogram" / "units").is_dir()), None)
    if root is None:
        return []
    path = file.relative_to(root).as_posix()
    units = set(_units_naming(root, path))
    return list(_touched(root, path, units, undo)) if units else []


def _units_naming(root: Path, path: str) -> Iterator[str]:
    """A search of raw bytes, which spares most edits the import of a reader."""
    for entry in os.scandir(root / ".ethogram" / "units"):
        with suppress(OSError):
            is_readable = entry.is_file(follow_symlinks=False) and entry.stat().st_size <= _LARGEST
            if is_readable and os.fsencode(path) in Path(entry).read_bytes():
                yield Path(entry).stem.lower()


def _touched(root: Path, path: str, units: set[str], undo: Callable[[str], str | None]) -> Iterator[Touched]:
    from ethogram_handbook.claims.pins.edit import FileEdit
    from ethogram_handbook.claims.stored.folder import UnitFolder

    citing = [
        (unit, field, claim)
        for field in _FIELDS
        for unit, written in UnitFolder(root, only=units).current().units.items()
        for claim in written.claims.get(field, ())
        if any(ref == path or ref.startswith(f"{path}:") for ref in claim.evidence)
    ]
    if not citing:
        return
    edit = FileEdit(path, *_texts(root, path, undo))
    for unit, field, claim in citing:
        pins = claim.pins()
        here = [pin for pin in pins if edit.touches(pin)]
        if here:
            elsewhere = dict.fromkeys(pin.ref for pin in pins if pin not in here)
            yield Touched(unit, claim.id, field, claim.text, tuple(pin.ref for pin in here), tuple(elsewhere))


def _texts(root: Path, path: str, undo: Callable[[str], str | None]) -> tuple[str, str]:
    """Before the edit, and after it."""
    from ethogram_handbook.source.text import as_text

    file = root / path
    if file.exists() and (not file.is_file() or file.stat().st_size > _LARGEST):
        return "", ""
    after = as_text(file.read_bytes()) if file.exists() else ""
    before = undo(after)
    if before is None:
        from ethogram_handbook.source.git import git

        before = as_text(git(root, "cat-file", "blob", f"HEAD:./{path}") or b"")
    return before, after
