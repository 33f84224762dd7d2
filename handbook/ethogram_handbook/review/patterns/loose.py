"""The loose ends of a change: what it declares and never uses, and what it uses and never declares."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.checks import is_nowhere
from ethogram_handbook.model.facts import CONSTRUCTORS, FLAG, Symbol
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.values import Instance, Module, Type
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.patterns.text import key_of

_MOST_NAMES = 30  # of one file


class Looseness(StrEnum):
    UNCALLED = "uncalled"  # a function, a class or a constant
    UNREAD = "unread"  # a field or a flag
    UNSET = "unset"  # a field
    UNPASSED = "unpassed"  # a parameter
    UNDECLARED = "undeclared"  # a member of something of the project's
    UNKNOWN = "unknown"  # a member of something that may be the project's


class LooseEnd(NamedTuple):
    kind: Looseness
    name: str
    edit: Edit
    symbol: Symbol

    @property
    def key(self) -> str:
        return key_of(self.name)


class _Usage:
    """What the edited code does with names. Nothing else can have to do with a new one."""

    def __init__(self, edits: list[Edit]) -> None:
        self.read: set[str] = set()
        self.set: set[str] = set()
        self.most_passed: dict[str, int] = {}
        for edit in edits:
            for use in edit.new.facts.uses:
                if use.kind is UseKind.IMPORT or use.kind is UseKind.DEFINE:
                    continue
                names = [use.subject.name] if isinstance(use.subject, Named) else use.names
                if use.kind is UseKind.WRITE:
                    self.set.update(names[-1:])
                self.read.update(names[:-1] if use.kind is UseKind.WRITE else names)
                if use.arguments and names:
                    self.set.update(use.arguments.keywords)
                    self.most_passed[names[-1]] = max(use.arguments.positional, self.most_passed.get(names[-1], 0))


def loose_ends(graph: Graph, edits: list[Edit], untouched: frozenset[str]) -> Iterator[LooseEnd]:
    usage = _Usage(edits)
    for edit in edits:
        if not edit.is_deleted:
            for end in _unused(edit, usage):
                if end.kind is Looseness.UNPASSED or untouched.isdisjoint(graph.mentioning(end.name)):
                    yield end
            yield from _undeclared(graph, edit, untouched)


def _unused(edit: Edit, usage: _Usage) -> Iterator[LooseEnd]:
    facts = edit.new.facts
    for index in list(edit.symbols)[:_MOST_NAMES]:
        symbol = facts.symbols[index]
        above, old = edit.new.symbol(symbol.parent) if symbol.parent else None, edit.old.symbol(symbol.name)
        if not index or symbol.is_test or (above and above.kind == "function"):
            continue
        if old:
            yield from _unpassed(edit, old, symbol, usage)
        elif above and symbol.kind == "variable":
            if symbol.short not in usage.read:
                yield LooseEnd(Looseness.UNREAD, symbol.short, edit, symbol)
            elif symbol.short not in usage.set and not symbol.short.isupper():
                yield LooseEnd(Looseness.UNSET, symbol.short, edit, symbol)
        elif symbol.short not in usage.read and not symbol.short.startswith("__"):
            is_registered = any(
                "." in one or one.endswith(("validator", "tool", "override")) for one in symbol.decorators
            )
            if not is_registered:
                yield LooseEnd(Looseness.UNCALLED, symbol.short, edit, symbol)
    had = {flag.name for flag in edit.old.facts.declared(FLAG)}
    for flag in facts.declared(FLAG):
        is_parameter = any(one.name == flag.name for symbol in facts.symbols for one in symbol.parameters)
        if flag.name not in had and flag.name not in usage.read and not is_parameter:
            yield LooseEnd(Looseness.UNREAD, flag.name, edit, facts.symbols[0])


def _unpassed(edit: Edit, old: Symbol, new: Symbol, usage: _Usage) -> Iterator[LooseEnd]:
    callee = new.parent.rpartition(".")[2] if new.short in CONSTRUCTORS else new.short
    had = {parameter.name for parameter in old.parameters}
    for at, parameter in enumerate(new.parameters if len(new.parameters) > len(old.parameters) else ()):
        if parameter.name in had or parameter.is_rest or usage.most_passed.get(callee, 0) > at:
            continue
        is_named = parameter.name in usage.set and callee in usage.most_passed
        if not is_named and not any("." in decorator for decorator in new.decorators):
            yield LooseEnd(Looseness.UNPASSED, parameter.name, edit, new)


def _undeclared(graph: Graph, edit: Edit, untouched: frozenset[str]) -> Iterator[LooseEnd]:
    resolver, facts = graph.resolver(edit.path), edit.new.facts
    seen = {name for use in edit.old.facts.uses for name in use.names} if not edit.is_new else set()
    for use in facts.uses:
        if seen.issuperset(use.names):
            continue
        for end in edit.new.language.checks.dead_ends(resolver, use):
            if end.name in seen or end.before is None or not is_nowhere(resolver, end.name):
                continue
            seen.add(end.name)
            is_ours = any(isinstance(value, Instance | Module | Type) for value in end.receivers)
            if is_ours or untouched.isdisjoint(graph.mentioning(end.name)):
                kind = Looseness.UNDECLARED if is_ours else Looseness.UNKNOWN
                if not graph.definitions(end.name):
                    yield LooseEnd(kind, end.name, edit, facts.symbols[use.owner])
