"""Code in little room: each statement on one line, without its comments, and with the start of each long text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ethogram_handbook.index.files import File

_LONGEST_TEXT = 44  # characters of a string that has words in it
_STRING = r"""\b[rbfRBF]{1,2}(?=["'])|""" + "|".join(
    (r'""".*?"""', r"'''.*?'''", r'"(?:\\.|[^"\\\n])*"', r"'(?:\\.|[^'\\\n])*'", r"`[^`]*`")
)
_TEXTS = rf"(?P<texts>(?:{_STRING})(?:\s*(?:{_STRING}))*)"
_WITH_HASHES, _WITH_SLASHES = (
    re.compile(rf"{_TEXTS}|\s(?:{comment})", re.DOTALL) for comment in (r"#[^\n]*", r"//[^\n]*|/\*.*?\*/")
)
_BREAK = re.compile(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}])")
GAP = "…"


class Row(NamedTuple):
    start: int
    end: int
    text: str


def row_of(file: File, start: int, end: int, longest: int, *, keeps_texts: bool = False) -> Row:
    def shortened(found: re.Match[str]) -> str:
        texts = found["texts"] or ""
        return texts if keeps_texts else _start_of(texts)

    pattern = _WITH_HASHES if file.path.endswith((".py", ".pyi")) else _WITH_SLASHES
    source = file.source(start, end)[: 50 * longest]
    text = re.sub(r"\s*\n\s*", " ", _BREAK.sub("", pattern.sub(shortened, source) if file.facts.code else source))
    text = text.strip()
    return Row(start, end, text if len(text) <= longest else text[:longest] + GAP)


def _start_of(text: str) -> str:
    cut = text.rfind(" ", 0, _LONGEST_TEXT)
    return f"{text[:cut].rstrip()}{GAP}{text[-1]}" if len(text) > _LONGEST_TEXT + 4 and cut > 10 else text


def condensed(file: File, rows: Iterable[Row], left_out: Sequence[int] = ()) -> str:
    """Each row after its lines. A level of indentation is one space, and `…` stands for the lines in `left_out`."""
    return "\n".join(_lines(file, sorted(rows, key=lambda row: (row.start, -row.end, -len(row.text))), left_out))


def _lines(file: File, rows: list[Row], left_out: Sequence[int]) -> Iterator[str]:
    sources = [file.lines[row.start - 1].expandtabs(4) for row in rows]
    indents = [len(line) - len(line.lstrip()) for line in sources]
    levels, last = sorted(set(indents)), 0
    for row, indent in zip(rows, indents, strict=True):
        if row.end > last:
            if any(last < line < row.start for line in left_out):
                yield GAP
            yield f"{row.start}{f'-{row.end}' * (row.end > row.start)} {' ' * levels.index(indent)}{row.text}"
            last = row.end
    if any(line > last for line in left_out):
        yield GAP
