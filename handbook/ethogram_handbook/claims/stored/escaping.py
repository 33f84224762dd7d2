"""Puts any text on one line of Markdown that shows it as it is, and reads it back."""

import re

CODE_SPAN = r"(?<!`)(?P<fence>`++)(?P<code>.+?)(?<!`)(?P=fence)(?!`)"
_SPECIAL = re.compile(rf"{CODE_SPAN}|[\\`*\[<~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_OPENING = re.compile(r"^(\d+(?=[.)])|(?i:stage)(?=:)|(?=[#>+=|-]))")
_ESCAPED = re.compile(rf"\\(?P<character>[!-/:-@\[-`{{-~])|{CODE_SPAN}|(?P<newline><br ?/?>)")


def escaped(text: str) -> str:
    """Backticks keep their meaning, since a claim puts its names in them."""
    lines = (_SPECIAL.sub(_escape, line) for line in re.split(r"\r\n?|\n", text))
    return _OPENING.sub(r"\1\\", "<br>".join(lines), count=1)


def _escape(found: re.Match[str]) -> str:
    return found[0] if found["fence"] else f"\\{found[0]}"


def unescaped(line: str) -> str:
    return _ESCAPED.sub(lambda found: found["character"] or ("\n" if found["newline"] else found[0]), line)


def in_code(text: str) -> str:
    text = re.sub(r"[\r\n]+", " ", text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
