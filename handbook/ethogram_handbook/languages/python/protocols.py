"""The Protocols that a class meets by its shape alone, without naming them."""

from typing import NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.python.conventions import PROTOCOL
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.facts import Parameter
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.values import ClassId, Function, Instance, Property, State
from ethogram_handbook.source.paths import may_reach


class _Shape(NamedTuple):
    protocol: ClassId
    members: dict[str, tuple[Parameter, ...] | None]


def protocols_met(resolver: Resolver, klass: ClassId) -> list[ClassId]:
    lookup = resolver.lookup
    scope = lookup.home_facts.scopes.get(klass.name) if klass.path == lookup.home else None
    if scope is None or Slot.INTERFACE in scope.slots:
        return []
    methods = (name for name, binding in scope.names.items() if not binding.marks.is_state and name[0] != "_")
    shapes = {one.protocol: one for name in methods for one in lookup.recall(PROTOCOL, name, _shapes_with)}
    return [
        protocol
        for protocol, shape in shapes.items()
        if may_reach(klass.path, protocol.path)
        and protocol not in resolver.lineage(klass)
        and _meets(resolver, klass, shape)
    ]


def _shapes_with(lookup: Lookup, method: str) -> list[_Shape]:
    return [
        _Shape(ClassId(path, name), {one: lookup.parameters(path, f"{name}.{one}") for one in lookup.names(path, name)})
        for path, name in lookup.declared(PROTOCOL, method)
    ]


def _meets(resolver: Resolver, klass: ClassId, shape: _Shape) -> bool:
    is_alone = len(shape.members) == 1
    for name, wanted in shape.members.items():
        member = resolver.member(Instance(klass), name)[0]
        if not isinstance(member, Function | Property | State):
            return False
        if wanted is None or type(member) is not Function:
            continue
        offered = resolver.lookup.parameters(member.path, member.name) or ()
        if not _takes_as_many(offered, wanted):
            return False
        # Many classes have a `close()` by chance, so one everyday method proves nothing unless its parameters agree.
        is_everyday = name in resolver.conventions.everyday
        if is_alone and is_everyday and not {one.name for one in wanted} & {one.name for one in offered}:
            return False
    return True


def _takes_as_many(offered: tuple[Parameter, ...], wanted: tuple[Parameter, ...]) -> bool:
    if any(one.is_rest for one in (*offered, *wanted)):
        return True
    return sum(not one.is_optional for one in offered) <= len(wanted) <= len(offered)
