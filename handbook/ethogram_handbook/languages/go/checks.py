"""What the check of a change can prove in Go."""

from ethogram_handbook.languages.checks import TypedChecks
from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.values import Module
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import folder_of

_BUILT_INS = words("min max clear any comparable len cap new copy close print")


class GoChecks(TypedChecks):
    def is_unbound(self, resolver: Resolver, use: Use, name: str, *, is_ours: bool) -> bool:
        """What is built in is one word, as is nearly every package, whose name its import need not show."""
        return len(parts(name)) > 1 and self.was_in_scope(resolver, use, name, resolver.home)

    def was_in_scope(self, resolver: Resolver, use: Use, name: str, home: str) -> bool:
        package = folder_of(resolver.home)
        if package != folder_of(home) or name in _BUILT_INS or resolver.binding(resolver.home, "", Slot.STAR_IMPORTS):
            return False
        return resolver.lacks(Module(package), name)
