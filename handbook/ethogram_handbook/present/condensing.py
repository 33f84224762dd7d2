"""Code in little room: each statement on one line, without its comments, and with the start of each long text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.spans import runs_on

_LONGEST_TEXT = 44  # characters of a string that has words in it
GAP = "…"


class Row(NamedTuple):
    start: int
    end: int
    text: str


def row_of(file: File, start: int, end: int, longest: int, *, keeps_texts: bool = False) -> Row:
    runs = (run for run in runs_on(file, start, end) if run.kind != "comment")
    code = "".join(run.text if run.kind == "code" or keeps_texts else _start_of(run.text) for run in runs)
    text = _on_one_line(code[: 50 * longest])
    return Row(start, end, text if len(text) <= longest else text[:longest] + GAP)


def _on_one_line(code: str) -> str:
    """With no space inside a bracket, and no comma before its end."""
    text = ""
    for line in filter(None, map(str.strip, code.split("\n"))):
        if line.startswith((")", "]", "}")):
            text = text.removesuffix(",")
        elif text and not text.endswith(("(", "[", "{")):
            text += " "
        text += line
    return text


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
