"""Finds the nodes that state named by text stands for: variables of the environment, keys, flags, columns, files."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.languages.conventions import HOLDS_FLAGS, Conventions
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.chains import Chain, Op
from ethogram_handbook.model.facts import COLUMN, FLAG
from ethogram_handbook.model.ids import node, state_node
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.model.values import ClassId, Text
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import may_reach, role_of

_ROWS = ("r", "row", "rec", "record")


class Target(NamedTuple):
    node: str
    resolved: bool = True


def targets_of(resolver: Resolver, use: Use, state: Named) -> Iterator[Target]:
    lookup = resolver.lookup
    if state.constant:
        for value in resolver.opened(resolver.evaluate(lookup.home, use.scope, state.constant)):
            if type(value) is Text:
                yield Target(state_node(state.kind, value.text))
    elif state.kind == "flag" and state.holder:
        flags = flags_read_as(lookup, state.name)
        yield from (Target(flag, len(flags) == 1) for flag in flags)
    elif state.kind == "file":
        paths = lookup.files_meant_by(state.name)
        yield from (Target(node(path, ""), len(paths) == 1) for path in paths)
    elif state.kind == "column":
        having = _tables_with(lookup, state.name)
        tables = [table for table in state.tables if table in having] or state.tables
        yield from (Target(state_node("column", f"{table}.{state.name}"), len(tables) == 1) for table in tables)
    elif state.within in ("settings", "alias") and state.holder:
        prefix = resolver.environment_prefix(ClassId(lookup.home, state.holder.name))
        if prefix is not None:
            yield Target(state_node("env", state.name if state.within == "alias" else prefix + state.name))
    else:
        yield Target(state_node(state.kind, state.name))
        if state.kind == "key" and state.holder and use.kind is UseKind.READ and not state.within:
            yield from _behind_a_key(resolver, state.name, state.holder.last_name)


def flags_read_as(lookup: Lookup, name: str) -> list[str]:
    """The nodes of the flags that code reads by this name."""
    family = lookup.language_of(lookup.home).family
    flags = {
        state_node("flag", found.detail)
        for found in lookup.declared(FLAG, name)
        if lookup.language_of(found.path).family == family and may_reach(lookup.home, found.path)
    }
    return sorted(flags)


def is_key(conventions: Conventions, chain: Chain) -> bool:
    """Whether the last name of a chain, which no type explains, is a key of loaded settings."""
    if not conventions.key_holders or chain.last_name in conventions.everyday or Op.CALLED in chain.steps[-2:]:
        return False
    return any(not conventions.key_holders.isdisjoint(parts(name)[-1:]) for name in chain.receiver.names)


def _behind_a_key(resolver: Resolver, name: str, holder: str) -> Iterator[Target]:
    """`options["verbose"]` reads a flag, and `row["email"]` a column."""
    lookup, holds_flags = resolver.lookup, holder in resolver.conventions.flag_libraries or HOLDS_FLAGS.search(holder)
    if holds_flags and (flags := flags_read_as(lookup, name)):
        yield from (Target(flag, resolved=False) for flag in flags)
        return
    tables = _tables_with(lookup, name)
    is_a_row = holder.rpartition("_")[2].removesuffix("s") in _ROWS
    if len(tables) == 1 and ("_" in name or is_a_row or (holder and tables[0].startswith(holder))):
        yield Target(state_node("column", f"{tables[0]}.{name}"), resolved=False)


def _tables_with(lookup: Lookup, column: str) -> list[str]:
    return sorted({found.detail for found in lookup.declared(COLUMN, column) if role_of(found.path) != "test"})
