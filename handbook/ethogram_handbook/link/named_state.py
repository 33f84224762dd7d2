"""Finds the nodes that state named by text stands for: variables of the environment, keys, flags, columns, files."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.languages.conventions import Conventions
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.link.holders import Holders, flags_read_as, name_of
from ethogram_handbook.model.chains import Chain, Op
from ethogram_handbook.model.facts import COLUMN, TAGGED, TESTED
from ethogram_handbook.model.ids import node, state_node
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.model.values import ClassId, Text
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import role_of


class Target(NamedTuple):
    node: str
    resolved: bool = True


def targets_of(resolver: Resolver, holders: Holders, use: Use, state: Named) -> Iterator[Target]:
    lookup = resolver.lookup
    if state.constant:
        for value in resolver.opened(resolver.evaluate(lookup.home, use.scope, state.constant)):
            if type(value) is Text:
                yield Target(state_node(state.kind, value.text))
    elif state.kind == "flag" and state.holder:
        flags = flag_nodes(lookup, state.name)
        yield from (Target(flag, len(flags) == 1) for flag in flags)
    elif state.kind == "tag":
        if use.kind is UseKind.READ or _tells_kinds_apart(lookup, state):
            yield Target(state_node("tag", state.name))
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
            yield from _behind_a_key(resolver, holders, state.name, name_of(state.holder))


def flag_nodes(lookup: Lookup, name: str) -> list[str]:
    """Those of the flags that code reads by this name."""
    return sorted({state_node("flag", found.detail) for found in flags_read_as(lookup, name)})


def _tells_kinds_apart(lookup: Lookup, tag: Named) -> bool:
    """A word that is given to a key is a tag if code tests that key for it, or if a class has it as its own."""
    key = tag.holder.last_name if tag.holder else ""
    is_tested = any(one.detail in ("", key) for one in lookup.declared(TESTED, tag.name))
    return not key or is_tested or any(lookup.binding(*one, key) for one in lookup.declared(TAGGED, tag.name))


def is_key(conventions: Conventions, chain: Chain) -> bool:
    """Whether the last name of a chain, which no type explains, is distinctive enough to stand for a key."""
    if not conventions.attributes_are_keys or chain.last_name in conventions.everyday or Op.CALLED in chain.steps[-2:]:
        return False
    return len(chain.names) > 2 or len(parts(chain.last_name)) > 1


def _behind_a_key(resolver: Resolver, holders: Holders, name: str, holder: str) -> Iterator[Target]:
    """`options["verbose"]` reads a flag, and `row["email"]` a column."""
    flags = flag_nodes(resolver.lookup, name)
    if flags and (holder in resolver.conventions.flag_libraries or holders.holds_flags(holder)):
        yield from (Target(flag, resolved=False) for flag in flags)
        return
    tables = _tables_with(resolver.lookup, name)
    if len(tables) == 1 and ("_" in name or holders.holds_a_row(holder, tables[0])):
        yield Target(state_node("column", f"{tables[0]}.{name}"), resolved=False)


def _tables_with(lookup: Lookup, column: str) -> list[str]:
    return sorted({found.detail for found in lookup.declared(COLUMN, column) if role_of(found.path) != "test"})
