"""The code that an answer shows."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ethogram_handbook.index.files import File

if TYPE_CHECKING:
    from ethogram_handbook.claims.claim import Claim
    from ethogram_handbook.index.refs import Span

_LONGEST = 140
_MOST_QUOTED = 6


def shortened(line: str, longest: int = _LONGEST) -> str:
    return _cut(line.strip(), longest)


def _cut(line: str, longest: int) -> str:
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def code_at(file: File, line: int) -> str:
    return shortened(file.lines[line - 1]) if 0 < line <= len(file.lines) else ""


def numbered(file: File, numbers: Iterable[int], longest: int = _LONGEST) -> str:
    """Each line after its number, ready to cite. Blank lines and the indentation that all share are left out."""
    kept = [number for number in numbers if number <= len(file.lines) and file.lines[number - 1].strip()]
    lines = textwrap.dedent("\n".join(file.lines[number - 1].rstrip() for number in kept)).split("\n")
    return "\n".join(f"{number} {_cut(line, longest)}" for number, line in zip(kept, lines, strict=False))


def outlined(file: File, numbers: Iterable[int], longest: int = _LONGEST) -> str:
    """The same in less room: each level of indentation is one space. A statement that is cut ends in `…`."""
    lines = {n: file.lines[n - 1].expandtabs(4).rstrip() for n in numbers if n <= len(file.lines)}
    indents = {number: len(line) - len(line.lstrip()) for number, line in lines.items() if line}
    levels = {indent: level for level, indent in enumerate(sorted(set(indents.values())))}
    cut = {n for n in indents if n + 1 not in lines and any(one.end > n for one in file.facts.operations_at(n))}
    shown = (
        f"{n} {' ' * levels[indent]}{shortened(lines[n], longest)}{' …' * (n in cut)}" for n, indent in indents.items()
    )
    return "\n".join(shown)


def quoted(file: File, span: "Span", claim: "Claim") -> str:
    """A short citation whole, and of a long one the few lines that the claim is about."""
    from ethogram_handbook.present.marks import key_lines

    every = range(span.start, span.end + 1)
    return numbered(file, key_lines(file, span, claim) or (every if len(every) <= 10 else every[:_MOST_QUOTED]))
