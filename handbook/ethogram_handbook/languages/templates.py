"""The variables that a template reads: Jinja, Django, Handlebars, Mustache, Go's templates and `str.format`.

One reader serves them all, because a string does not say which engine will fill it, and may be only a fragment.
"""

import re
from collections.abc import Iterator
from typing import Final

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.model.chains import named
from ethogram_handbook.model.uses import Named, TextUse, UseKind

_TAG = re.compile(r"(?<!\$)\{\{[{~-]?([^{}]{1,1000}?)[~-]?\}\}|\{%[+-]?((?:[^%{]|%(?!\})|\{(?!%)){1,1000}?)[+-]?%\}")
_FIELD = re.compile(
    r"(?<![\w{$\\])\{([^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:![rsa])?(?::[^{}\s]{1,12})?\}(?!`\w)|%\((\w+)\)[sdrf]"
)
_QUOTES_AN_F_STRING = re.compile(r"""\bf["']""")
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*'|`[^`]*`)|(?P<filter>(?:\||\bis(?: +not)? )\s*\w+)|(?P<label>\w+\s*=(?!=))"""
    r"|(?P<attribute>(?<=[)\]])\.[\w.]+)|(?P<path>(?<![\w@])(?:\$\w*)?\.?[^\W\d]\w*(?:\.\w+)*)"
)
_BINDING = re.compile(
    r"\s*(?:for\s+([\w\s,()]+?)\s+in\b|set\s+([\w ,]+)|macro\s+(\w+\s*\([^)]*)|from\s.*?\simport\s+(.*)"
    r"|with\s+(\w+)\s*=)|.*\sas\s+\|?([\w ]+)",
    re.DOTALL,
)
_INCLUDE = re.compile(r"""\s*(?:include|extends|import|from)\s+["']([\w./-]+\.\w+)["']""")
_GO_FIELD = re.compile(r"(?:^|[\s(])\$?\w*(?<![\w])\.[A-Za-z]|\$\w")
_FIRST_WORD = re.compile(r"\s*#?\w*")
_READS_NOTHING = re.compile(r"\s*(?:[/!>\"']|(?:end\w*|block|load|macro|from|import|filter|autoescape)\b)")
_HELPER = re.compile(r"\s*(?:#|else\s+)(?:if|unless|each|with)\b")
_RESERVED: Final = words(
    """if else elif end in is not and or as with without context only recursive true false none null True False None
    loop forloop this self super caller range dict namespace"""
)


def variables_in(text: str) -> Iterator[TextUse]:
    """Those in `{{ }}` and `{% %}`, and the templates that it includes. What it binds itself is left out."""
    tags = list(_TAG.finditer(text))
    bindings = (_BINDING.match(tag[2] or tag[1]) for tag in tags)
    bound = {name for found in bindings if found for name in re.findall(r"\w+", found[found.lastindex or 0])}
    line = position = 0
    for tag in tags:
        line += text.count("\n", position, tag.start())
        position = tag.start()
        code = tag[1] or tag[2]
        if tag[2] and (included := _INCLUDE.match(code)):
            yield TextUse(UseKind.READ, line, Named("file", included[1]))
        for start, path in _paths(code, is_statement=bool(tag[2])):
            yield from _along(path, line + code.count("\n", 0, start), bound)


def fields_in(text: str) -> Iterator[TextUse]:
    """Those in `{name}` and `%(name)s`."""
    for offset, line in enumerate(text.split("\n")):
        if ("{" in line or "%(" in line) and not _QUOTES_AN_F_STRING.search(line):
            for field in _FIELD.finditer(line):
                yield from _along(field[1] or field[2], offset, set())


def _paths(code: str, *, is_statement: bool) -> Iterator[tuple[int, str]]:
    """The dotted names in one tag, with where each starts."""
    if _READS_NOTHING.match(code):
        return
    keyword = (_FIRST_WORD if is_statement else _HELPER).match(code)
    is_go = not is_statement and _GO_FIELD.search(code) is not None
    for token in _TOKEN.finditer(code, keyword.end() if keyword else 0):
        path = token["path"]
        if path and (not is_go or path.startswith((".", "$"))):  # a bare word in Go's templates is a function
            yield token.start(), path


def _along(path: str, offset: int, bound: set[str]) -> Iterator[TextUse]:
    """`user.name` reads `user`, and then its `name`."""
    holder = ""
    for name in path.split("."):
        is_local = not holder and (name in bound or name in _RESERVED)
        if len(name) > 1 and name.isidentifier() and not is_local and holder not in ("loop", "forloop"):
            yield TextUse(
                UseKind.READ, offset, Named("key", name, holder=named(holder) if holder else None, within="template")
            )
        holder = name
