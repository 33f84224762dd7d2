"""The facts of a TypeScript, TSX or JavaScript file."""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Final

from tree_sitter import Language

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.script import (
    calls,
    classes,
    comments,
    control,
    expressions,
    functions,
    modules,
    patterns,
)
from ethogram_handbook.languages.script.conventions import CONVENTIONS
from ethogram_handbook.languages.script.types import Script
from ethogram_handbook.languages.syntax.parsing import parse
from ethogram_handbook.languages.syntax.walker import Grammar
from ethogram_handbook.model.facts import FileFacts

_TABLES: Final = (
    calls.HANDLERS,
    classes.HANDLERS,
    comments.HANDLERS,
    control.HANDLERS,
    expressions.HANDLERS,
    functions.HANDLERS,
    modules.HANDLERS,
    patterns.HANDLERS,
)
_GRAMMAR: Final = Grammar(
    "script", CONVENTIONS, expressions.PATHS, {kind: handler for table in _TABLES for kind, handler in table.items()}
)


@cache
def _language(name: str) -> Language:
    return Language(resolve_name(name)())


def grammar_for(*, has_jsx: bool) -> Language:
    return _language(f"tree_sitter_typescript:language_{'tsx' if has_jsx else 'typescript'}")


def extract_typescript(text: str) -> FileFacts:
    return _extract(grammar_for(has_jsx=False), text)


def extract_tsx(text: str) -> FileFacts:
    return _extract(grammar_for(has_jsx=True), text)


def extract_javascript(text: str) -> FileFacts:
    return _extract(_language("tree_sitter_javascript:language"), text)


def _extract(language: Language, text: str) -> FileFacts:
    root, source, problem = parse(language, text.encode(), _accepted)
    out = Script(_GRAMMAR, source)
    out.run_all(root)
    return code.finish(out, problem)


def _accepted(line: bytes) -> bytes:
    """The grammar trips on `export type *`, on some names that are also keywords, and on `&` in JSX text."""
    line = re.sub(rb"\bexport type \*", b"export      *", line)
    line = re.sub(rb"\b(?:override|using|accessor)(?=[\[.),;])", lambda found: found.group().upper(), line)
    line = re.sub(rb"\bimport(?=\(['\"][^'\"]*['\"]\)[.>])\([^)]*\)", lambda found: b"_" * len(found.group()), line)
    return re.sub(rb"(?<=[\w ])&(?=[\w ])", b"_", line)
