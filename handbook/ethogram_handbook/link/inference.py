"""Infers the target of `receiver.name` from the two names, when the receiver's type is not known."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.registry import resolver_for
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.link.signatures import can_take, whether_it_fits
from ethogram_handbook.model.facts import MEMBER, Parameter
from ethogram_handbook.model.scopes import UNBOUND, Marks
from ethogram_handbook.model.uses import Arguments
from ethogram_handbook.model.values import ClassId
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import may_reach, role_of, stem_of

_MOST_GUESSES = 3
_CONVINCING = 2

Words = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Owner:
    """The classes that have a member because one of them introduced it."""

    root: ClassId
    classes: tuple[ClassId, ...]
    marks: Marks
    can_be_called: bool

    def likeness(self, receiver: Words) -> int:
        return max(_likeness(receiver, klass) for klass in self.classes) if receiver else 0


@dataclass
class _Candidates:
    """Owners, indexed so that a guess costs no more when thousands of classes have a member of one name."""

    owners: list[Owner]

    @cached_property
    def by_word(self) -> dict[str, list[Owner]]:
        found = defaultdict(list)
        for owner in self.owners:
            for word in {word for klass in owner.classes for word in _vocabulary(klass)}:
                found[word].append(owner)
        return found

    @cached_property
    def by_place(self) -> dict[str, list[Owner]]:
        """By the path and by the name of each of their classes."""
        found = defaultdict(list)
        for owner in self.owners:
            for key in {key for klass in owner.classes for key in (klass.path, klass.name)}:
                found[key].append(owner)
        return found


class _Shortlist(NamedTuple):
    likeness: int
    candidates: _Candidates


@dataclass
class _Namesakes:
    """Everything in one family of languages that has a member of one name."""

    owners: dict[Owner, set[tuple[Parameter, ...] | None]]
    """Each with the parameters of the member in each of its classes. None stands for one that takes anything."""
    _fitting: dict[tuple[bool, Arguments | None], _Candidates] = field(default_factory=dict)
    _shortlists: dict[tuple[bool, Arguments | None, Words], _Shortlist] = field(default_factory=dict)

    @cached_property
    def of_tests(self) -> dict[str, list[Owner]]:
        """By path. Only its own file may mean a test's class."""
        found = defaultdict(list)
        for owner in self.owners:
            if role_of(owner.root.path) == "test":
                found[owner.root.path].append(owner)
        return found

    def shortlist(self, asker: str, arguments: Arguments | None, hint: Words) -> _Shortlist:
        """The owners in reach that can take the arguments, and whose names are most like the hint."""
        reach = (role_of(asker) == "support", arguments)
        if reach not in self._fitting:
            shared = (owner for owner in self.owners if role_of(owner.root.path) != "test")
            fitting = [owner for owner in shared if may_reach(asker, owner.root.path) and self._fits(owner, arguments)]
            self._fitting[reach] = _Candidates(fitting)
        if (found := self._shortlists.get((*reach, hint))) is None:
            fit = self._fitting[reach]
            hinted = _most_alike(dict.fromkeys(owner for word in hint for owner in fit.by_word.get(word, ())), hint)
            found = self._shortlists[*reach, hint] = hinted if hinted.likeness else _Shortlist(0, fit)
        if own := [owner for owner in self.of_tests.get(asker, ()) if self._fits(owner, arguments)]:
            return _most_alike([*found.candidates.owners, *own], hint)
        return found

    def _fits(self, owner: Owner, arguments: Arguments | None) -> bool:
        return arguments is None or (
            owner.can_be_called and any(can_take(one, arguments) for one in self.owners[owner])
        )


def _most_alike(owners: Iterable[Owner], hint: Words) -> _Shortlist:
    scores = {owner: owner.likeness(hint) for owner in owners}
    best = max(scores.values(), default=0)
    return _Shortlist(best, _Candidates([owner for owner, score in scores.items() if score == best]))


def _namesakes(lookup: Lookup, about: tuple[str, str]) -> _Namesakes:
    def signatures(owner: Owner) -> set[tuple[Parameter, ...] | None]:
        if owner.marks.is_state or owner.marks.is_property:
            return {None}
        return {lookup.parameters(klass.path, f"{klass.name}.{about[1]}") for klass in owner.classes}

    return _Namesakes({owner: signatures(owner) for owner in lookup.recall("owners", about, _owners)})


def _owners(lookup: Lookup, about: tuple[str, str]) -> list[Owner]:
    family, name = about
    declared = (found for found in lookup.declared(MEMBER, name) if lookup.language_of(found.path).family == family)
    having = dict.fromkeys(ClassId(found.path, found.detail) for found in declared)
    if not having:
        return []
    resolver = resolver_for(lookup, next(iter(having)).path)
    grouped: dict[ClassId, list[ClassId]] = defaultdict(list)
    for klass in having:
        lineage = resolver.recall(type(resolver).lineage, klass) if len(having) > 1 else [klass]
        grouped[next(other for other in reversed(lineage) if other in having)].append(klass)
    owners = []
    for root, classes in grouped.items():
        if root.name.startswith("tests."):
            continue  # of a module of tests inside a product file
        marks = (lookup.binding(root.path, root.name, name) or UNBOUND).marks
        can_be_called = not (marks.is_state or marks.is_property) or resolver.can_call_field(root, name)
        owners.append(Owner(root, tuple(classes), marks, can_be_called))
    return owners


def guess(
    resolver: Resolver, receiver: str, name: str, arguments: Arguments | None, *, needs_hint: bool
) -> list[Owner] | None:
    """The likely owners of a member. None means that it could be ours, but there is no telling whose."""
    lookup, hint = resolver.lookup, _words(receiver)
    if needs_hint and not hint:
        return []
    about = (lookup.language_of(lookup.home).family, name)
    if not lookup.recall("owners", about, _owners):
        return []
    # A changed signature would otherwise spoil the links of every file that has a call of this name.
    namesakes = lookup.consult("namesakes", about, _namesakes, [whether_it_fits(name, arguments)] if arguments else [])
    likeness, candidates = namesakes.shortlist(lookup.home, arguments, hint)
    owners = candidates.owners
    if not owners or (needs_hint and likeness < _CONVINCING):
        return []
    if likeness < _CONVINCING and name in resolver.conventions.everyday:
        return None
    is_vague = not likeness and arguments is None and len(_words(name)) < 2
    if len(owners) > 1 or is_vague:
        near = _in_sight(lookup, candidates)
        if near or is_vague:
            owners = near
    most = _MOST_GUESSES if arguments is not None or likeness else 1
    return sorted(owners, key=lambda owner: owner.root) if 0 < len(owners) <= most else None


def _in_sight(lookup: Lookup, candidates: _Candidates) -> list[Owner]:
    """Those with a class that the file defines or imports. It stops once they are too many to be a guess."""
    found: dict[Owner, None] = {}
    names, by_place = lookup.home_facts.scopes[""].names, candidates.by_place
    for key in (lookup.home, *(names.keys() & by_place.keys())):
        found.update(dict.fromkeys(by_place.get(key, [])[: _MOST_GUESSES + 1]))
        if len(found) > _MOST_GUESSES:
            break
    return list(found)


@lru_cache(maxsize=1 << 16)
def _words(name: str) -> Words:
    return tuple(stems(name))


@lru_cache(maxsize=1 << 16)
def _class_words(klass: ClassId) -> Words:
    return _words(klass.name.rpartition(".")[2])


def _initials(words: Words) -> str:
    return "".join(word[0] for word in words)


@lru_cache(maxsize=1 << 16)
def _vocabulary(klass: ClassId) -> Words:
    return (*_class_words(klass), _initials(_class_words(klass)), *_words(stem_of(klass.path)))


def _likeness(receiver: Words, klass: ClassId) -> int:
    """How strongly a variable's name says that it holds this class, as `main_model` does of `Model`."""
    words = _class_words(klass)
    if not words:
        return 0
    if receiver[-len(words) :] == words:
        return 4
    if receiver[-1] in (words[-1], _initials(words)):
        return 3
    return _CONVINCING if receiver == _words(stem_of(klass.path)) else int(not set(receiver).isdisjoint(words))
