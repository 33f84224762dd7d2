"""The only way to write outside Ethogram's own folders. No file that we did not write, or that was edited, is replaced.

The proof that a file is our unedited output travels with it, so it holds in a fresh clone. A lone file carries a seal,
which is its own digest. A folder carries a ledger of digests, since CSV and PDF files have no room for a seal.
"""

import hashlib
import io
import os
import re
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ethogram_core.errors import EthogramError
from ethogram_core.files import write_atomically

LEDGER = ".ethogram-outputs"
_DIGITS = 32
SEAL = "ethogram-seal:" + "0" * _DIGITS
"""Put this near the top of an output, in a comment or a spare field. `write_outputs` fills in the digest."""
_SEALED = re.compile(rb"ethogram-seal:([0-9a-f]{%d})" % _DIGITS)
_NAMED = 10

Ledger = set[tuple[str, str]]
"""Pairs of a digest and a name within the folder."""


@dataclass(frozen=True)
class Edit:
    """A change to a user's file that keeps what they wrote. None stands for a file that does not exist."""

    was: bytes | None
    now: bytes | None
    mode: int = 0o666


def write_outputs(files: Mapping[Path, bytes | Edit], *, overwrite: bool = False, advice: str = "") -> None:
    """Write all the files, or refuse before writing any. `advice` is the next step that a refusal offers."""
    for path, content in files.items():
        with _explained(path):
            _check_kind(path)
            if isinstance(content, Edit) and _read(path) != content.was:
                raise EthogramError(f"{path} changed while Ethogram was editing it. Nothing was written. Try again.")
    whole = {path: _seal(content) for path, content in files.items() if isinstance(content, bytes)}
    if not overwrite:
        _refuse(whole, lambda path: _is_sealed(old := path.read_bytes()) or old == whole[path], advice)
    for path, content in files.items():
        with _explained(path):
            if isinstance(content, bytes):
                write_atomically(path.resolve(), whole[path])
            elif content.now is None:
                path.resolve().unlink(missing_ok=True)
            else:
                write_atomically(path.resolve(), content.now, mode=content.mode)


def check_outputs(files: Iterable[Path], *, advice: str = "") -> None:
    """Refuse now what `write_outputs` would refuse after long work."""
    _refuse(files, lambda path: _is_sealed(path.read_bytes()), advice)


def check_folder(folder: Path, names: Iterable[str], *, advice: str = "") -> None:
    """Refuse now what `output_folder` would refuse after long work."""
    with _explained(folder):
        ledger = _read_ledger(folder)
    _refuse((folder / name for name in names), lambda path: _is_listed(path, folder, ledger), advice)


@contextmanager
def output_folder(folder: Path, *, overwrite: bool = False, advice: str = "") -> Iterator[Path]:
    """Yield an empty folder to fill. Its files then all move into `folder`, or all are refused.

    Unedited files of the last output that this one lacks are removed. Everything else in `folder` is left alone.
    """
    drafts = folder / f".writing-{uuid.uuid4().hex}"  # on Windows, files keep a temporary folder's private rights
    try:
        with _explained(folder):
            drafts.mkdir(parents=True)
            yield drafts
            _move_in(drafts, folder, overwrite, advice)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _move_in(drafts: Path, folder: Path, overwrite: bool, advice: str) -> None:
    old = _read_ledger(folder)
    new = {(_file_digest(path), path.relative_to(drafts).as_posix()) for path in drafts.rglob("*") if path.is_file()}
    names = sorted(name for _, name in new)
    for name in names:
        _check_kind(folder / name)
    if not overwrite:
        _refuse((folder / name for name in names), lambda path: _is_listed(path, folder, old | new), advice)
    _write_ledger(folder, old | new)  # after a crash, both generations are still known to be ours
    for name in names:
        with _explained(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(drafts / name, folder / name)
    for stale in {folder / name for _, name in old if name not in names}:
        if stale.is_file() and stale.resolve().is_relative_to(folder.resolve()) and _is_listed(stale, folder, old):
            stale.unlink()
    _write_ledger(folder, new)


def _refuse(paths: Iterable[Path], is_ours: Callable[[Path], bool], advice: str) -> None:
    foreign = []
    for path in paths:
        with _explained(path):
            _check_kind(path)
            if path.exists() and path.stat().st_size and not is_ours(path):
                foreign.append(str(path))
    if foreign:
        more = f" and {len(foreign) - _NAMED} more" if len(foreign) > _NAMED else ""
        subject, it = ("is not an unedited output", "it") if len(foreign) == 1 else ("are not unedited outputs", "them")
        raise EthogramError(
            f"{', '.join(foreign[:_NAMED])}{more} {subject} of Ethogram, so nothing was written. "
            + (advice or f"Move {it} away, or choose another place.")
        )


def _check_kind(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise EthogramError(f"Cannot write {path}: it is not an ordinary file. Choose another place.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EthogramError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _seal(data: bytes) -> bytes:
    """The data with the digest in its first seal. The digest is of the data with that seal blank."""
    if not (match := _SEALED.search(data)):
        return data
    head, tail = data[: match.start(1)], data[match.end(1) :]
    return head + _digest(io.BytesIO(head + b"0" * _DIGITS + tail)).encode() + tail


def _is_sealed(data: bytes) -> bool:
    return _SEALED.search(data) is not None and _seal(data) == data


def _is_listed(path: Path, folder: Path, ledger: Ledger) -> bool:
    return (_file_digest(path), path.relative_to(folder).as_posix()) in ledger


def _read_ledger(folder: Path) -> Ledger:
    lines = (_read(folder / LEDGER) or b"").decode(errors="replace").splitlines()
    return {(line[:_DIGITS], line[_DIGITS + 1 :]) for line in lines}


def _write_ledger(folder: Path, ledger: Collection[tuple[str, str]]) -> None:
    lines = (f"{digest} {name}\n" for digest, name in sorted(ledger, key=lambda entry: entry[::-1]))
    write_atomically(folder / LEDGER, "".join(lines).encode())


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return _digest(file)


def _digest(lines: Iterable[bytes]) -> str:
    """Line endings do not count, because git converts them on checkout."""
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:_DIGITS]
