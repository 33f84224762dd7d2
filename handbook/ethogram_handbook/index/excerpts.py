"""Finds the line that names a symbol."""

from ethogram_handbook.index.files import File

_MOST_HEADING_LINES = 40
_ABOVE_A_DEFINITION = ("@", "#[", "//", "/*", "*")


def defining_line(file: File, line: int) -> int:
    """A symbol starts at its comment or decorator. This is the line that names it."""
    symbol = file.facts.symbols[file.facts.owner_of(line, line)] if file.facts.symbols else None
    if symbol is None or symbol.start != line or not symbol.short or not file.language.is_code:
        return line
    for number in range(line, min(symbol.end, line + _MOST_HEADING_LINES) + 1):
        text = file.lines[number - 1].lstrip()
        if symbol.short in text and not text.startswith(_ABOVE_A_DEFINITION):
            return number
    return line
