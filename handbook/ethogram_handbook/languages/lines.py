"""What a line of code looks like by itself, in any language. It is for ranking, where a mistake only moves a line."""

import re

_IMPORT = re.compile(r"\s*(?:import\b|from\s+\S+\s+import\b|(?:pub\s+)?use\s|export\s.*\bfrom\s)")
_BARE_NAME = re.compile(r"\s*(?:type\s+)?[\w\"']+,?\s*")
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/?\*|\{/\*)")
_PROSE = re.compile(r"\"\"\"|'''|(?:[^=\"'{(;\s]+ ){5}[^=\"{;]*(?<!:)$|[A-Z]\w+:$")
_LONGEST = 400


def is_import(line: str, *, at_top_level: bool) -> bool:
    """A name that stands alone outside any symbol is one of a list of imports."""
    return bool(_IMPORT.match(line[:_LONGEST]) or (at_top_level and _BARE_NAME.fullmatch(line[:_LONGEST])))


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_build_condition(line: str) -> bool:
    return line.lstrip().startswith("#[cfg(")


def is_remark(line: str) -> bool:
    """A comment, or a line of documentation."""
    return is_comment(line) or bool(_PROSE.match(line[:_LONGEST].strip()))
