"""The part of a user's own Markdown file, such as AGENTS.md, that is set aside for the handbook."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from ethogram_core import Edit, EthogramError
from ethogram_handbook.model.words import listing

START, END = "<!-- ethogram:start -->", "<!-- ethogram:end -->"


@dataclass(frozen=True)
class Section:
    lines: list[bytes]
    start: int  # the indexes of the two markers' lines
    end: int

    def filled_with(self, text: bytes) -> Edit:
        opening = self.lines[self.start]
        newline = opening[len(opening.rstrip(b"\r\n")) :]
        filled = [*self.lines[: self.start + 1], text.replace(b"\n", newline), *self.lines[self.end :]]
        return Edit(was=b"".join(self.lines), now=b"".join(filled))


def section_of(file: Path) -> Section | None:
    """A marker is a line of its own, outside any code block. Anything but one pair of them is refused."""
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError as error:
        raise EthogramError(f"Cannot read {file}: {error.strerror}. Choose another place.") from error
    markers = _markers(data.removeprefix(codecs.BOM_UTF8))
    if markers and list(markers.values()) != [START, END]:
        found = listing((f"{marker} on line {at + 1}" for at, marker in markers.items()), 6)
        raise EthogramError(f"{file} has {found}, so nothing was written. Leave one start, and one end after it.")
    return Section(data.splitlines(keepends=True), *markers) if markers else None


def _markers(data: bytes) -> dict[int, str]:
    lines = (line.strip().decode("latin-1") for line in data.splitlines())
    found = {at: line for at, line in enumerate(lines) if line in (START, END)}
    tokens = MarkdownIt().parse(data.decode("latin-1")) if found else []
    code = {at for token in tokens if token.type in ("fence", "code_block") and token.map for at in range(*token.map)}
    return {at: marker for at, marker in found.items() if at not in code}
