"""What a string in any language may name: a file, code, the variables of a template, or tables and columns."""

import re
from collections.abc import Iterator

from ethogram_handbook.languages.templates import fields_in, variables_in
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.uses import Named, TextUse, UseKind

KEY_NAME = re.compile(r"[^\W\d][\w.-]+")
TAG = re.compile(r"[^\W\d][\w.:/-]{1,60}")
_FILE_NAME = re.compile(r"[\w./-]*\w\.(?:ya?ml|json|toml|ini|cfg|j2|jinja2?|tmpl|tpl|prompt|hbs|md|txt|sql|html)")
_STATEMENT = re.compile(
    r"\s*(?:--[^\n]*\n\s*)*(?:select\s.{0,2000}?\sfrom\s|(?:insert|replace)\s+(?:or\s+\w+\s+)?into\s"
    r"|update\s+(?:or\s+\w+\s+)?\S+\s+set\s|delete\s+from\s|with\s+(?:recursive\s+)?\w+\s+as\s*\(|pragma\s.{0,200}?;"
    r"|(?:create|alter|drop)\s+(?:(?:unique|virtual|temp|temporary)\s+)?(?:table|index)\s)",
    re.IGNORECASE | re.DOTALL,
)
_DOTTED_PATH = re.compile(r"([a-z_]\w*(?:\.[^\W\d]\w*)*)(?::([^\W\d][\w.]*))?(?: ?\[[\w, -]+\])?")
_LONGEST_PATH = 200


def uses_in(text: str) -> Iterator[TextUse]:
    """A hole in the string, where a value is filled in, is written as `{}` or `{name}`."""
    if "{{" in text or "{%" in text:
        yield from variables_in(text)
    if " " not in text and "\n" not in text:
        if "." in text and len(text) < _LONGEST_PATH and _FILE_NAME.fullmatch(name := text.rpartition("}")[2]):
            yield TextUse(UseKind.READ, 0, Named("file", name))
    # "Select a file from the list" is prose: SQL keeps its keyword in one case.
    elif _STATEMENT.match(text) and not text.split(None, 1)[0].istitle():
        from ethogram_handbook.languages.sql.parsing import accesses_in

        yield from accesses_in(text)


def format_fields_in(text: str) -> Iterator[TextUse]:
    """What `str.format` or `%` would fill in. With no space in it, `/users/{id}` is more likely a route."""
    if ("{" in text or "%(" in text) and (" " in text or "\n" in text):
        yield from fields_in(text)


def code_named_by(text: str) -> Chain | None:
    """What `pkg.mod:Class` or `pkg.mod.function` would import."""
    found = _DOTTED_PATH.fullmatch(text) if len(text) < _LONGEST_PATH else None
    if found is None or _FILE_NAME.fullmatch(text) or text.endswith(".py"):
        return None
    if found[2]:
        return Chain(Root.IMPORT, found[1], tuple(found[2].split(".")))
    top, *rest = found[1].split(".")
    return Chain(Root.IMPORT, top, tuple(rest)) if rest else None
