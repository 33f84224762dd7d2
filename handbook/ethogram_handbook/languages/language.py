"""What a language tells the rest of Ethogram about itself. Its folder's `__init__` holds one of these for each dialect.

Parts are named as `module:attribute` and loaded on first use, so that no command pays for a parser it does not need.
"""

from collections.abc import Callable
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Language as Grammar

    from ethogram_handbook.languages.checks import Checks
    from ethogram_handbook.languages.resolver import Resolver
    from ethogram_handbook.model.facts import FileFacts


class Language(Struct, frozen=True, eq=False, dict=True):
    name: str
    extractor: str
    """A function from a file's text to its facts."""
    extensions: tuple[str, ...] = ()
    file_names: tuple[str, ...] = ()  # in lower case
    interpreters: tuple[str, ...] = ()
    """The programs that a `#!` line may name, for a file without an extension."""
    family: str = "text"
    """Languages of one family share a resolver and can import each other. No name leads from one family to another."""
    resolver: str = "resolver:Resolver"
    checker: str = "checks:Checks"
    """What the check of a change can prove in it."""
    is_code: bool = True
    is_prose: bool = False
    imports_by_dots: bool = False
    """Whether people name its code as it is imported: `package.module.function`."""
    has_long_lines: bool = False
    """Whether very long lines are normal in it. Elsewhere they mark a file as minified."""
    encoding_rule: str = ""
    """A function from a file's bytes to the encoding that it declares, if the language lets it."""
    grammar: str = ""
    """The tree-sitter grammar whose tokens fingerprint its symbols. Unit files store those, so it can never change."""

    @cached_property
    def extract(self) -> "Callable[[str], FileFacts]":
        function: Callable[[str], FileFacts] = _load(self.extractor)
        return function

    @cached_property
    def resolver_class(self) -> "type[Resolver]":
        found: type[Resolver] = _load(self.resolver)
        return found

    @cached_property
    def checks(self) -> "Checks":
        found: Checks = _load(self.checker)()
        return found

    @cached_property
    def tokens(self) -> "Grammar | None":
        from tree_sitter import Language as Grammar

        return Grammar(resolve_name(self.grammar)()) if self.grammar else None

    def declared_encoding(self, data: bytes) -> str | None:
        return _load(self.encoding_rule)(data) if self.encoding_rule else None


def _load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
