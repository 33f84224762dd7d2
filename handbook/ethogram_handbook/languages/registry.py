"""Which language a file is in. To add one, make its folder and name it here."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from ethogram_handbook.languages import go, outlines, python, rust, script, sql, text
from ethogram_handbook.languages.language import Language

if TYPE_CHECKING:
    from ethogram_handbook.languages.lookup import Lookup
    from ethogram_handbook.languages.resolver import Resolver

_FOLDERS = (text, python, script, go, rust, outlines, sql)  # a later one takes an extension from an earlier

LANGUAGES: dict[str, Language] = {language.name: language for folder in _FOLDERS for language in folder.LANGUAGES}
_BY_EXTENSION = {extension: language for language in LANGUAGES.values() for extension in language.extensions}
_BY_NAME = {name: language for language in LANGUAGES.values() for name in language.file_names}
_BY_INTERPRETER = {name: language for language in LANGUAGES.values() for name in language.interpreters}
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]{0,200})")


@lru_cache(maxsize=1 << 17)
def language_of(path: str) -> Language:
    """By the path alone. An indexed file's `language` also knows its `#!` line."""
    name = path.rpartition("/")[2].lower()
    _, dot, extension = name.rpartition(".")
    if extension == "js" and "/vendor/" in f"/{path}":  # copies of browser libraries: large, and nobody's to change
        return text.SOURCE
    return _BY_NAME.get(name) or _BY_EXTENSION.get(extension if dot else "", text.PLAIN)


def language_in(path: str, data: bytes) -> Language:
    language = language_of(path)
    shebang = _SHEBANG.match(data) if language is text.PLAIN else None
    if shebang is None:
        return language
    programs = re.findall(r"[a-z]+", shebang[1].decode("ascii", "replace"))
    return next((_BY_INTERPRETER[name] for name in reversed(programs) if name in _BY_INTERPRETER), text.SOURCE)


def resolver_for(lookup: "Lookup", path: str) -> "Resolver":
    return LANGUAGES[lookup.language_of(path).name].resolver_class(lookup)


def is_code(path: str) -> bool:
    return language_of(path).is_code
