"""A language that has a grammar and a few patterns, and no extractor of its own."""

from collections.abc import Callable
from functools import cached_property

from ethogram_handbook.languages.language import Language
from ethogram_handbook.model.facts import FileFacts


class Outline(Language, frozen=True):
    patterns: str = ""

    @classmethod
    def of(
        cls, name: str, grammar: str, extensions: str, patterns: str, *, family: str = "", interpreters: str = ""
    ) -> "Outline":
        return cls(
            name,
            extractor="",
            extensions=tuple(extensions.split()),
            interpreters=tuple(interpreters.split()),
            family=family or name,
            resolver="outlines.resolver:OutlineResolver",
            grammar=grammar,
            patterns=patterns,
        )

    @cached_property
    def extract(self) -> Callable[[str], FileFacts]:
        from ethogram_handbook.languages.outlines.reader import Reader

        assert self.tokens is not None
        return Reader(self.tokens, self.patterns).read
