"""Calls of other libraries that set fields by name: `replace(old, size=2)`, `old.model_copy(update=changes)`."""

from typing import NamedTuple

from ethogram_handbook.analysis.reading import Reader
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.flows import Argument
from ethogram_handbook.model.values import Instance, State, Type


class SetField(NamedTuple):
    field: str
    keys: tuple[str, ...]  # under which the value lies in it


def fields_set_by(reader: Reader, path: str, call: int, keys: tuple[str, ...]) -> list[SetField]:
    """`keys` lead to the value from the call: its keyword, if it has one, and then those of any mapping."""
    use, resolver = reader.graph.files[path].facts.uses[call], reader.graph.resolver(path)
    setter = resolver.conventions.setters.get(use.chain.last_name) if use.chain else None
    if use.chain is None or setter is None:
        return []
    subject = _first_argument(reader, path, call) if setter.takes_subject else use.chain.receiver
    keys = keys[1:] if keys[:1] == (setter.mapping,) else keys
    if subject is None or not keys:
        return []
    holders = resolver.opened(resolver.evaluate(path, use.scope, subject))
    classes = [holder.klass for holder in holders if isinstance(holder, Instance | Type)]
    members = (member for klass in classes for member in resolver.member(Instance(klass), keys[0]))
    return [SetField(resolver.state_home(member).node, keys[1:]) for member in members if isinstance(member, State)]


def _first_argument(reader: Reader, path: str, call: int) -> Chain | None:
    for flow in reader.flows(path).into_use.get(call, ()):
        if isinstance(flow.sink, Argument) and flow.sink.position == 0 and isinstance(flow.source, Chain):
            return flow.source
    return None
