"""The whole handbook as files for people to read: one HTML page, or Markdown."""

from collections.abc import Sequence
from pathlib import Path

from ethogram_core import Edit, EthogramError, write_outputs
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.present.export.contents import MARK, Contents, gather
from ethogram_handbook.present.export.digest import SMALLEST_BUDGET, as_digest
from ethogram_handbook.present.export.markdown import as_markdown
from ethogram_handbook.present.export.page import as_page
from ethogram_handbook.present.export.section import END, START, Section, section_of
from ethogram_handbook.present.result import Answer

_PAGES, _MARKDOWN = (".html", ".htm"), (".md", ".markdown")
_ADVICE = f"Choose another name, or pass --overwrite. Markdown can also go between the lines {START} and {END}."


def write_files(
    snapshot: Snapshot, files: Sequence[Path], stages: Sequence[str], overwrite: bool, budget: int | None = None
) -> Answer:
    _check(files, budget)
    sections = {file: section_of(file) if _is_markdown(file) else None for file in files}
    contents = masker_of(snapshot.graph).hide(gather(snapshot, stages))
    outputs = {file: _exported(snapshot, contents, file, sections[file], budget) for file in files}
    write_outputs(outputs, overwrite=overwrite, advice=_ADVICE)
    counts = {
        "units": len(contents.units) + len(contents.unwritten),
        "claims": len(contents.claims),
        "stale": contents.stale,
    }
    return {"files": list(map(str, files))} | counts


def _check(files: Sequence[Path], budget: int | None) -> None:
    for file in files:
        if file.suffix.lower() not in (*_PAGES, *_MARKDOWN):
            raise EthogramError(f"Cannot tell what to write to {file}. End its name with .html or .md.")
    if budget is not None and not any(map(_is_markdown, files)):
        raise EthogramError("A budget applies to Markdown. Name an .md file, or leave the budget out.")
    if budget is not None and budget < SMALLEST_BUDGET:
        raise EthogramError(f"The budget is {budget:,} characters. Give {SMALLEST_BUDGET:,} or more.")


def _exported(
    snapshot: Snapshot, contents: Contents, file: Path, section: Section | None, budget: int | None
) -> bytes | Edit:
    if not _is_markdown(file):
        return as_page(contents, snapshot.graph).encode(errors="replace")
    head = "" if section else f"{MARK}\n\n"
    if budget is None:
        text = as_markdown(contents, snapshot.graph.root, file)
    else:
        text = as_digest(contents, budget - len(head))
    data = (head + text).encode(errors="replace")
    return section.filled_with(data) if section else data


def _is_markdown(file: Path) -> bool:
    return file.suffix.lower() in _MARKDOWN
