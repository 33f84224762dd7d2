"""Matches a name to the definitions that have it. An outline has no types and no imports, so nothing is certain."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.values import UNKNOWN, ClassId, Function, Value
from ethogram_handbook.model.words import whole
from ethogram_handbook.source.paths import may_reach

OUTLINED: Final = "outlined"
"""The kind of `Declaration` of each definition. Its detail is the symbol's kind and its full name."""


class Definition(NamedTuple):
    path: str
    kind: str
    name: str

    @property
    def parent(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def is_constructor(self) -> bool:
        return self.kind == "function" and self.parent.rpartition(".")[2] == self.name.rpartition(".")[2]


class OutlineResolver(Resolver):
    def lexical(self, path: str, scope: str, name: str) -> list[Value]:
        return [UNKNOWN]

    def namesakes(self, scope: str, chain: Chain, *, is_called: bool) -> list[Definition]:
        """The nearest definitions that a use may mean: of its own class, of one that it names, or in its own file."""
        found = [one for one in self._defined(self.home, chain.last_name) if not one.is_constructor]
        if is_called:
            found = [one for one in found if one.kind != "variable"] or found
        is_own = chain.root is Root.SELF or not chain.steps
        if is_own and found:
            around = {klass for outer in _scopes_around(scope) for klass in self.lineage(ClassId(self.home, outer))}
            near = [one for one in found if ClassId(one.path, one.parent) in around]
            in_sight = [one for one in found if is_called or one.kind == "class" or not one.parent]
            return [one for one in near if one.path == self.home] or near or in_sight
        members = [one for one in found if one.kind != "function" or is_called] if chain.name else found
        receiver = whole(chain.name)
        named = [one for one in members if receiver and whole(one.parent.rpartition(".")[2]) == receiver]
        if named or chain.name[:1].isupper():  # a class that is not the project's has none of its members
            return named
        return members if is_called else [one for one in members if one.parent]

    def lineage(self, klass: ClassId) -> list[ClassId]:
        if (found := self._lineages.get(klass)) is None:
            found = self._lineages[klass] = [klass]
            for below in found:
                found += (base for base, _ in self.inherited(below) if base not in found)
        return found

    def inherited(self, klass: ClassId) -> Iterable[tuple[ClassId, bool]]:
        for source in self.sources(klass.path, klass.name, Slot.BASES):
            bases = [one for one in self._defined(klass.path, source.chain.name) if one.kind == "class"]
            for base in [one for one in bases if one.path == klass.path] or bases:
                if (found := ClassId(base.path, base.name)) != klass:
                    yield found, False

    def overridden(self, klass: ClassId, name: str) -> Iterable[tuple[Function, bool]]:
        for base in self.lineage(klass)[1:]:
            if self.lookup.parameters(base.path, f"{base.name}.{name}") is not None:
                yield Function(base.path, f"{base.name}.{name}"), False

    def _defined(self, asker: str, name: str) -> list[Definition]:
        found = self.lookup.recall(OUTLINED, (self.lookup.language_of(asker).family, name), _definitions)
        return [one for one in found if may_reach(asker, one.path)]


def _definitions(lookup: Lookup, about: tuple[str, str]) -> list[Definition]:
    family, name = about
    declared = (one for one in lookup.declared(OUTLINED, name) if lookup.language_of(one.path).family == family)
    return [Definition(one.path, *one.detail.split(" ", 1)) for one in declared]


def _scopes_around(scope: str) -> list[str]:
    names = scope.split(".")
    return [".".join(names[:count]) for count in range(len(names) + 1)]
