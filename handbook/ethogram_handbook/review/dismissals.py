"""Findings that a team has ruled out, in a committed file. Each holds until a line that it cites changes."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from ethogram_core import EthogramError, write_atomically
from ethogram_handbook.review.finding import Finding

PATH = ".ethogram/dismissed.jsonl"
_LARGEST = 5_000_000


class Dismissal(msgspec.Struct, frozen=True):
    """Only the id and the reason count. The rest is for the reviewer who reads the file."""

    id: str
    reason: str
    rule: str = ""
    path: str = ""
    code: str = ""
    why: str = ""

    @classmethod
    def of(cls, finding: Finding, reason: str) -> "Dismissal":
        return cls(finding.id, reason, finding.rule.value, finding.left.path, finding.left.code, finding.why)


def read_dismissals(root: Path) -> dict[str, Dismissal]:
    file = root / PATH
    if file.is_symlink() or file.parent.is_symlink():
        raise EthogramError(f"{PATH} is behind a symbolic link, which is never followed. Replace it with a file.")
    try:
        if file.stat().st_size > _LARGEST:
            raise EthogramError(f"{PATH} is over {_LARGEST // 1_000_000} MB. Delete the lines of merged changes.")
        data = file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise EthogramError(f"Cannot read {PATH}: {error.strerror}. Make it a readable file.") from error
    from ethogram_core import decode

    found = {}
    for number, line in enumerate(decode(data).split("\n"), 1):
        if not line.strip():
            continue
        try:
            dismissal = msgspec.json.decode(line, type=Dismissal)
        except (msgspec.DecodeError, RecursionError) as error:
            raise EthogramError(f"{PATH}, line {number}: {error}. Mend or remove that line.") from error
        if not dismissal.reason.strip():
            raise EthogramError(f"{PATH}, line {number}, gives no reason. Say why the finding needs no change.")
        found[dismissal.id] = dismissal
    return found


def add_dismissals(root: Path, new: Iterable[Dismissal], is_outdated: Callable[[Dismissal], bool]) -> None:
    """One line each, in the order of their paths, so that two branches seldom conflict."""
    kept = {id_: one for id_, one in read_dismissals(root).items() if not is_outdated(one)}
    ordered = sorted((kept | {one.id: one for one in new}).values(), key=lambda one: (one.path, one.id))
    lines = (json.dumps(msgspec.to_builtins(one), ensure_ascii=False) + "\n" for one in ordered)
    try:
        write_atomically(root / PATH, "".join(lines).encode(errors="replace"))
    except OSError as error:
        raise EthogramError(f"Cannot write {PATH}: {error.strerror}. Nothing was dismissed.") from error
