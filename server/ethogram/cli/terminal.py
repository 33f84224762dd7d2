"""Prints styled text at a terminal, and whole plain lines to a pipe. Code and prose are never read as markup."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@cache
def _console() -> "Console":
    from rich.console import Console  # a tenth of a quick command's time, which a pipe need not pay

    return Console(highlight=False, markup=False, emoji=False)


def say(*pieces: str | tuple[str, str], indent: int = 0) -> None:
    """One paragraph. A piece is text, or text and a style."""
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    printable = [(_CONTROL.sub(" ", words), style) for words, style in styled]
    if not sys.stdout.isatty():
        click.echo(" " * indent + "".join(words for words, _ in printable))
        return
    from rich.padding import Padding
    from rich.text import Text

    text = Text.assemble(*printable)
    text.highlight_regex(r"`[^`]+`", "cyan")
    _console().print(Padding(text, (0, 0, 0, indent), expand=False))
