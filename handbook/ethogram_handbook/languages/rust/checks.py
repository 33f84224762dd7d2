"""What the check of a change can prove in Rust."""

from ethogram_handbook.languages.checks import TypedChecks
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.languages.tokens.syntax import Source
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.values import Module
from ethogram_handbook.model.words import parts


class RustChecks(TypedChecks):
    def must_be_filled(self, class_head: str, field_code: str) -> bool:
        return "struct " in class_head and "#[cfg" not in field_code

    def must_be_awaited(self, code: str) -> bool:
        return "async fn " in code.partition("(")[0]

    def keeps_import(self, file: Source, name: str, line: int) -> bool:
        """A trait serves by being in scope."""
        return name[0].isupper() or not file.facts.scopes[""].names[name].marks.is_private

    def was_in_scope(self, resolver: Resolver, use: Use, name: str, home: str) -> bool:
        may_be_crate = bool(use.chain and use.chain.steps) and name.islower()
        may_be_in_prelude = len(parts(name)) < 2
        if resolver.home != home or may_be_crate or may_be_in_prelude:
            return False
        return resolver.lacks(Module(home, use.scope), name)
