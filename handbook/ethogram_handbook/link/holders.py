"""Tells what a value of unknown type holds, such as flags or a table's row, from the names that are taken from it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Final

from ethogram_handbook.languages.lookup import Declared, Lookup
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.facts import COLUMN, FLAG, PARSED
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import may_reach

_LEAST_SHARE: Final = 0.5
_LEAST_WORDS: Final = 3


class Holders:
    """Serves one file, in which all values that are spelled alike count as one."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup

    def holds_flags(self, holder: str) -> bool:
        """Whether the project gives this name to a parsed command line, or the file takes mostly flags from it."""
        lookup = self._lookup
        if lookup.declared(PARSED, holder):
            return True
        fitting = self._fitting(holder, partial(flags_read_as, lookup))
        own = fitting.get(lookup.home, ())
        if own and (self._is_handed_in(holder) or any(len(parts(name)) > 1 for name in own)):
            return True
        return any(map(_are_no_chance, fitting.values()))

    def holds_a_row(self, holder: str, table: str) -> bool:
        """Whether the file takes mostly columns from it. Few will do where it names the table in its own SQL."""

        def columns(name: str) -> list[Declared]:
            return [one for one in self._lookup.declared(COLUMN, name) if one.detail == table]

        subjects = (use.subject for use in self._lookup.home_facts.uses)
        is_queried = any(type(one) is Named and (one.kind, one.name) == ("table", table) for one in subjects)
        return any(is_queried or _are_no_chance(names) for names in self._fitting(holder, columns).values())

    def _fitting(self, holder: str, declarations: Callable[[str], list[Declared]]) -> dict[str, set[str]]:
        """The files that declare most of the names which are taken from a holder, each with those names."""
        taken, by_file = self._taken[holder], defaultdict[str, set[str]](set)
        for name in taken:
            for found in declarations(name):
                by_file[found.path].add(name)
        return {path: names for path, names in by_file.items() if len(names) >= _LEAST_SHARE * len(taken)}

    def _is_handed_in(self, holder: str) -> bool:
        """As a parameter is: the file does not say what it is made of."""
        bindings = (scope.names.get(holder) for scope in self._lookup.home_facts.scopes.values())
        return any(source.chain.root is Root.UNKNOWN for binding in bindings if binding for source in binding.sources)

    @cached_property
    def _taken(self) -> dict[str, set[str]]:
        taken = defaultdict(set)
        for use in self._lookup.home_facts.uses:
            for holder, name in _takings(use):
                taken[holder].add(name)
        return taken


def name_of(holder: Chain) -> str:
    """The last name that it spells, which may be that of a function that gives it."""
    return next(reversed(holder.names), "")


def flags_read_as(lookup: Lookup, name: str) -> list[Declared]:
    """The definitions of the flags that code reads by this name."""
    family = lookup.language_of(lookup.home).family
    found = lookup.declared(FLAG, name)
    return [one for one in found if lookup.language_of(one.path).family == family and may_reach(lookup.home, one.path)]


def _are_no_chance(names: set[str]) -> bool:
    return sum(len(parts(name)) for name in names) >= _LEAST_WORDS


def _takings(use: Use) -> Iterator[tuple[str, str]]:
    """Each holder with a key or an attribute that is taken from it. A method is none."""
    subject = use.subject
    if type(subject) is Named and subject.kind == "key" and subject.holder and subject.name:
        yield name_of(subject.holder), subject.name
    elif type(subject) is Chain:
        steps = (*subject.steps, Op.CALLED if use.kind is UseKind.CALL else Op.ITEM)
        for at, (step, following) in enumerate(pairwise(steps)):
            if type(step) is str and following is not Op.CALLED:
                yield name_of(subject.up_to(at)), step
