"""Adds flows, notes and branches to a file's facts, for the readers that are not yet ported to operations."""

from typing import Any

from msgspec.structs import replace

from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.trees import NO_USE
from ethogram_handbook.model.uses import Use


def _key(use: Use) -> object:
    return use.kind, use.line, use.subject.dotted.split(".")[-1] if type(use.subject) is Chain else use.subject.name


def bridged(facts: FileFacts, old: FileFacts) -> FileFacts:
    owners = {(one.name, one.start): at for at, one in enumerate(facts.symbols)}
    owner = [owners.get((one.name, one.start), 0) for one in old.symbols]
    places: dict[object, list[int]] = {}
    for at, use in enumerate(facts.uses):
        places.setdefault(use, []).append(at)
        places.setdefault(_key(use), []).append(at)
    moved = {NO_USE: NO_USE}
    for at, use in enumerate(old.uses):
        found = places.get(use) or places.get(_key(use)) or [NO_USE]
        moved[at] = found.pop(0) if len(found) > 1 else found[0]

    def sink(one: Any) -> Any:
        changes = {name: moved[getattr(one, name)] for name in ("use", "call") if hasattr(one, name)}
        if changes.get("call") == NO_USE:
            return old_consumed
        return replace(one, **changes, **({"into": sink(one.into)} if hasattr(one, "into") else {}))

    from ethogram_handbook.model.flows import CONSUMED as old_consumed

    facts.flows = [
        replace(flow, owner=owner[flow.owner], use=moved[flow.use], sink=sink(flow.sink)) for flow in old.flows
    ]
    facts.notes = [replace(one, owner=owner[one.owner]) for one in old.notes]
    facts.branches = [replace(one, owner=owner[one.owner]) for one in old.branches]
    for name, scope in old.scopes.items():
        for key, binding in scope.names.items():
            if key.startswith("<"):
                facts.scope(name).names.setdefault(key, binding)
    return facts
