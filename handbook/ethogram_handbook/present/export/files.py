"""The whole handbook as files for people to read: one HTML page, or Markdown."""

import re
from collections.abc import Sequence
from pathlib import Path

from ethogram_core import EthogramError
from ethogram_core.files import write_atomically
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.present.budget import Answer
from ethogram_handbook.present.export.contents import MARK, Contents, gather
from ethogram_handbook.present.export.digest import SMALLEST_BUDGET, as_digest
from ethogram_handbook.present.export.markdown import as_markdown
from ethogram_handbook.present.export.page import as_page

_PAGES, _MARKDOWN = (".html", ".htm"), (".md", ".markdown")
_START, _END = "<!-- ethogram:start -->", "<!-- ethogram:end -->"
_SECTION = re.compile(rf"{_START}[ \t]*(\r?\n)(.*?)^{_END}".encode(), re.MULTILINE | re.DOTALL)


def write_files(
    snapshot: Snapshot, files: Sequence[Path], stages: Sequence[str], overwrite: bool, budget: int | None = None
) -> Answer:
    _check(files, budget)
    try:
        old = {file: file.read_bytes() if file.exists() else b"" for file in files}
        for file in files:
            if not (overwrite or _is_export(old[file]) or _section(file, old[file])):
                marks = f", put the lines {_START} and {_END} in it" if _is_markdown(file) else ""
                raise EthogramError(
                    f"{file} exists and is not an export. Choose another name{marks}, or pass --overwrite."
                )
        contents = gather(snapshot, stages)
        for file in files:
            write_atomically(file.resolve(), _exported(snapshot, contents, file, old[file], budget))
    except OSError as error:
        raise EthogramError(f"Cannot write {error.filename}: {error.strerror}. Choose another place.") from error
    counts = {"units": len(contents.units), "claims": len(contents.claims), "stale": contents.stale}
    return {"files": list(map(str, files))} | counts


def _check(files: Sequence[Path], budget: int | None) -> None:
    for file in files:
        if file.suffix.lower() not in (*_PAGES, *_MARKDOWN):
            raise EthogramError(f"Cannot tell what to write to {file}. End its name with .html or .md.")
    if budget is not None and not any(map(_is_markdown, files)):
        raise EthogramError("A budget applies to Markdown. Name an .md file, or leave the budget out.")
    if budget is not None and budget < SMALLEST_BUDGET:
        raise EthogramError(f"The budget is {budget:,} characters. Give {SMALLEST_BUDGET:,} or more.")


def _exported(snapshot: Snapshot, contents: Contents, file: Path, old: bytes, budget: int | None) -> bytes:
    if not _is_markdown(file):
        return as_page(contents, snapshot.graph).encode(errors="replace")
    section = _section(file, old)
    head = "" if section else f"{MARK}\n\n"
    if budget is None:
        text = as_markdown(contents, snapshot.graph.root, file)
    else:
        text = as_digest(contents, budget - len(head))
    data = (head + text).encode(errors="replace")
    return old[: section.start(2)] + data.replace(b"\n", section[1]) + old[section.end(2) :] if section else data


def _is_markdown(file: Path) -> bool:
    return file.suffix.lower() in _MARKDOWN


def _section(file: Path, data: bytes) -> re.Match[bytes] | None:
    """The part of a file of the user's own, such as AGENTS.md, that is set aside for the handbook."""
    return _SECTION.search(data) if _is_markdown(file) else None


def _is_export(data: bytes) -> bool:
    return not data or MARK.encode() in data[:200]
