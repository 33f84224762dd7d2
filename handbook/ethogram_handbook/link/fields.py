"""Infers the field behind a name in text: the one that a config key fills, or that a template's variable shows."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Final, NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.registry import resolver_for
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import MEMBER, TAGGED
from ethogram_handbook.model.scopes import UNBOUND
from ethogram_handbook.model.uses import Named, Use
from ethogram_handbook.model.values import ClassId, DictOf, Instance, ListOf, State
from ethogram_handbook.model.words import parts, stems
from ethogram_handbook.source.paths import may_reach, stem_of

_MOST_NAMESAKES: Final = 80  # a name that more classes have says nothing of which is meant
_MOST_CANDIDATES: Final = 8
_MOST_TIES: Final = 2
_OF_OTHER_TOOLS: Final = (".github/", ".gitlab", ".circleci/", ".vscode/", ".devcontainer/", ".pre-commit")


class _Fit(NamedTuple):
    """How well a class fits the keys of one mapping. The greatest is the best."""

    keys: int
    is_named_so: bool
    declared: int


class Fields:
    """Serves one file."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._resolvers: dict[str, Resolver] = {}

    def forget(self) -> None:
        self._resolvers.clear()

    def filled_by(self, key: Named) -> list[State]:
        return self._filled.get((key.holder, key.name), [])

    def shown_by(self, variable: Named, use: Use) -> list[State]:
        if variable.holder:
            hint = variable.holder.last_name
            hinted = [klass for klass in self._owners(variable.name) if _is_named_for(klass, hint)]
            if 0 < len(hinted) <= _MOST_TIES:
                return [field for klass in hinted if (field := self._field(klass, variable.name))]
        elif (scope := self._lookup.home_facts.scopes.get(use.scope)) and scope.is_class:
            own = self._field(ClassId(self._lookup.home, use.scope), variable.name)
            return [own] if own else self.distinctive(variable.name)
        return self.distinctive(variable.name)

    def distinctive(self, name: str) -> list[State]:
        """The field of this name, if the name has several words and hardly any other field has it."""
        return self.sole(name) if len(parts(name)) > 1 else []

    def sole(self, name: str) -> list[State]:
        fields = dict.fromkeys(field for klass in self._owners(name) if (field := self._field(klass, name)))
        declared = [field for field in fields if self._is_declared(field)]
        best = declared or list(fields)
        return best if len(best) <= _MOST_TIES else []

    @cached_property
    def _filled(self) -> dict[tuple[Chain | None, str], list[State]]:
        if self._lookup.home.startswith(_OF_OTHER_TOOLS):
            return {}
        mappings: dict[Chain | None, dict[str, None]] = defaultdict(dict)
        for use in self._lookup.home_facts.uses:
            if type(entry := use.subject) is Named and entry.within == "config":
                mappings[entry.holder][entry.name] = None
        filled: dict[tuple[Chain | None, str], list[State]] = {}
        for holder, keys in mappings.items():  # a mapping comes after the one that it is in
            name = holder.last_name if holder else stem_of(self._lookup.home)
            above = filled.get((holder.receiver if holder.steps else None, name), []) if holder else []
            expected = [klass for field in above for klass in self._types_of(field)]
            tagged = [klass for klass in self._tagged.get(holder, []) if self._has_most_of(klass, keys)]
            classes = [klass for klass in tagged if klass in expected] or expected or tagged
            classes = classes or self._classes_for(list(keys), name)
            for key in keys:
                fields = dict.fromkeys(field for klass in classes if (field := self._field(klass, key)))
                filled[holder, key] = list(fields)[:_MOST_CANDIDATES] or self.distinctive(key)
        return filled

    @cached_property
    def _tagged(self) -> dict[Chain | None, list[ClassId]]:
        """For each mapping, the classes that a key such as `type: docker` picks."""
        lookup, found = self._lookup, defaultdict[Chain | None, list[ClassId]](list)
        for use in lookup.home_facts.uses:
            if type(tag := use.subject) is Named and tag.kind == "tag" and (key := tag.holder):
                tagged = (ClassId(*one) for one in lookup.declared(TAGGED, tag.name))
                picked = (one for one in tagged if may_reach(lookup.home, one.path) and self._field(one, key.last_name))
                found[key.receiver if key.steps else None] += picked
        return found

    def _has_most_of(self, klass: ClassId, keys: Collection[str]) -> bool:
        return 2 * sum(self._field(klass, key) is not None for key in keys) >= len(keys)

    def _classes_for(self, keys: list[str], name: str) -> list[ClassId]:
        """Those that a mapping fills, by its keys and by the key that it stands under."""
        counts = Counter(klass for key in keys for klass in self._owners(key))
        named_so = [klass for klass in counts if _is_named_for(klass, name)]
        fits: dict[ClassId, _Fit] = {}
        for klass in [*named_so[:_MOST_CANDIDATES], *(one for one, n in counts.most_common(_MOST_CANDIDATES) if n > 1)]:
            fields = [field for key in keys if (field := self._field(klass, key))]
            distinctive = sum(len(parts(field.name)) > 1 for field in fields)
            is_most = self._has_most_of(klass, keys)
            fits_by_name = klass in named_so and (is_most or distinctive)
            if fits_by_name or distinctive > 1 or (is_most and len(fields) + distinctive > 2):
                fits[klass] = _Fit(len(fields), klass in named_so, sum(map(self._is_declared, fields)))
        best = max(fits.values(), default=None)
        return [klass for klass, fit in fits.items() if fit == best][:_MOST_TIES]

    def _owners(self, name: str) -> list[ClassId]:
        lookup = self._lookup
        owners = (klass for one in _spellings(name) for klass in lookup.recall("fields", one, _classes_with_field))
        return [klass for klass in owners if may_reach(lookup.home, klass.path)]

    def _field(self, klass: ClassId, name: str) -> State | None:
        resolver = self._resolver_for(klass.path)
        for spelling in _spellings(name):
            for found in resolver.member(Instance(klass), spelling):
                if type(found) is State:
                    return resolver.state_home(found)
        return None

    def _types_of(self, field: State) -> list[ClassId]:
        values = self._resolver_for(field.path).opened([field])
        items = (value.item if type(value) is ListOf else value for value in values if type(value) is not DictOf)
        return [item.klass for item in items if type(item) is Instance]

    def _is_declared(self, field: State) -> bool:
        return (self._lookup.binding(field.path, field.scope, field.name) or UNBOUND).marks.is_declared

    def _resolver_for(self, path: str) -> Resolver:
        language = self._lookup.language_of(path)
        if language.family not in self._resolvers:
            self._resolvers[language.family] = resolver_for(self._lookup, path)
        return self._resolvers[language.family]


def _classes_with_field(lookup: Lookup, name: str) -> list[ClassId]:
    declared = lookup.declared(MEMBER, name)
    if len(declared) > _MOST_NAMESAKES:
        return []
    return [ClassId(*one) for one in declared if (lookup.binding(*one, name) or UNBOUND).marks.is_state]


def _spellings(name: str) -> list[str]:
    """`max-turns` may fill `max_turns`, `maxTurns` or `MaxTurns`."""
    words = parts(name)
    if len(words) < 2 or name.isupper():
        return [name]
    joined = "".join(word.capitalize() for word in words)
    return list(dict.fromkeys([name, "_".join(words), joined[0].lower() + joined[1:], joined]))


def _is_named_for(klass: ClassId, name: str) -> bool:
    """As `AgentConfig` and `DefaultAgent` are for `agent`."""
    hint, words = stems(name), stems(klass.name.rpartition(".")[2])
    return bool(hint) and hint in (words[-len(hint) :], words[-len(hint) - 1 : -1])
