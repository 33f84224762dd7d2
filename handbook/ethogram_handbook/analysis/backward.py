"""One step back: the flows that go into something, and what each of them is read from."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from ethogram_handbook.analysis.onward import Holder, Result
from ethogram_handbook.analysis.reading import Local, Reader, destination_of
from ethogram_handbook.link.signatures import parameter_for
from ethogram_handbook.model.chains import Chain, Op
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import ParameterKind
from ethogram_handbook.model.flows import NO_USE, Argument, Entry, Flow, Returned, Sink
from ethogram_handbook.model.ids import is_named_state, kind_of, node, place, short_name
from ethogram_handbook.model.uses import Named, UseKind


class Feed(NamedTuple):
    """A flow that gives a holder its value."""

    path: str
    flow: Flow
    is_computed: bool  # the value is only worked out from it
    resolved: bool = True
    keys: tuple[str, ...] = ()  # the value lies under these keys of what flows


def feeds_of(reader: Reader, holder: Holder) -> Iterator[Feed]:
    where = holder.where
    if isinstance(where, Local):
        for flow in reader.flows(where.path).into_local(where):
            yield from _feed(where.path, flow, holder.keys)
        yield from _arguments_for(reader, where, holder.keys)
    elif isinstance(where, Result):
        path, name = place(where.function)
        index = reader.graph.files[path].facts.named.get(name)
        for flow in reader.graph.files[path].facts.flows:
            if flow.owner == index and isinstance(destination_of(flow.sink).sink, Returned):
                yield from _feed(path, flow, holder.keys)
    else:
        for edge in reader.incoming(where, ("writes", "defines")):
            yield from feeds_at(reader, edge)


def feeds_at(reader: Reader, write: Edge) -> Iterator[Feed]:
    """What one write is given."""
    flows, use = reader.flows(write.path), reader.graph.use_of(write)
    if use is None:
        return
    if isinstance(use.subject, Named) and use.subject.kind == "column":
        call = flows.call_with_sql(write.use)
        for flow in flows.into_use.get(call, ()) if call != NO_USE and write.kind == "writes" else ():
            yield Feed(write.path, flow, is_computed=True, resolved=False)
        return
    for flow in flows.into_use.get(write.use, ()):
        found = destination_of(flow.sink)
        is_other_field = isinstance(found.sink, Argument) and found.sink.keyword != short_name(write.target)
        if not (use.kind is UseKind.CALL and is_other_field):
            yield Feed(write.path, flow, found.is_computed or _is_nested(flow.sink, write.use), write.resolved)


def _is_nested(sink: Sink, use: int) -> bool:
    """Whether it is only an item of what the write is given."""
    return isinstance(sink, Entry) and sink.use != use


def _feed(path: str, flow: Flow, keys: tuple[str, ...], resolved: bool = True) -> Iterator[Feed]:
    found = destination_of(flow.sink)
    if found.keys == keys[: len(found.keys)]:
        yield Feed(path, flow, found.is_computed, resolved, keys[len(found.keys) :])
    elif not keys and not any(found.keys):
        yield Feed(path, flow, True, resolved)


def _arguments_for(reader: Reader, local: Local, keys: tuple[str, ...]) -> Iterator[Feed]:
    function = node(local.path, local.scope)
    parameters = reader.parameters(function) or ()
    parameter = next((one for one in parameters if one.name == local.name), None)
    if parameter is None:
        return
    for edge in reader.incoming(function, {"constructs", "calls"}):
        for flow in reader.flows(edge.path).into_use.get(edge.use, ()):
            argument = destination_of(flow.sink).sink
            if not isinstance(argument, Argument) or argument.call != edge.use:
                continue
            takes_the_rest = parameter.kind is ParameterKind.REST_KEYWORDS
            if argument.is_spread:
                if argument.position < 0:
                    yield from _feed(edge.path, flow, keys if takes_the_rest else (local.name, *keys), edge.resolved)
            elif takes_the_rest:
                if keys and argument.keyword == keys[0]:
                    yield from _feed(edge.path, flow, keys[1:], edge.resolved)
            elif parameter_for(parameters, reader.position_of(edge, argument), argument.keyword) is parameter:
                yield from _feed(edge.path, flow, keys, edge.resolved)


def ingredients_of(reader: Reader, feed: Feed) -> Iterator[Feed]:
    """What goes into the result of another library's function or method: its arguments and its receiver."""
    flow, source = feed.flow, feed.flow.source
    if not isinstance(source, Chain) or source.last is not Op.CALLED or flow.use == NO_USE or feed.keys:
        return
    if not reader.edges_at(feed.path, flow.use, {"calls"}):
        for argument in reader.flows(feed.path).into_use.get(flow.use, ()):
            yield Feed(feed.path, argument, True, feed.resolved)
        if len(source.steps) > 1:
            yield Feed(feed.path, structs.replace(flow, source=source.up_to(-2)), True, feed.resolved)


def origins_of(reader: Reader, feed: Feed) -> list[Holder]:
    """What a flow reads. A literal and the result of an outside call have no origin."""
    path, flow, source = feed.path, feed.flow, feed.flow.source
    flows = reader.flows(path)
    if isinstance(source, Chain) and not source.steps and (local := flows.local(flow.scope, source)):
        return [Holder(local, feed.keys)]
    if isinstance(source, Chain) and source.last is Op.CALLED:
        called = [edge.target for edge in reader.edges_at(path, flow.use, {"calls"})]
        return [Holder(Result(target), feed.keys) for target in called if reader.parameters(target) is not None]
    name = source.last_name if isinstance(source, Chain) else ""
    edges = reader.edges_at(path, flow.use, {"reads", "calls", "defines", "writes"})
    edges = edges or [edge for edge in reader.graph.links(path).at(flow.use) if short_name(edge.target) == name]
    found = [
        Holder(Result(edge.target) if edge.kind == "calls" else edge.target, feed.keys, resolved=edge.resolved)
        for edge in edges
        if kind_of(edge.target) != "key"
    ]
    holder = source.holder if isinstance(source, Named) and not found else None
    if holder and not holder.steps and isinstance(source, Named) and (local := flows.local(flow.scope, holder)):
        found.append(Holder(local, (source.name, *feed.keys)))
    if not found:
        found = [Holder(edge.target) for edge in edges if is_named_state(edge.target)]
    return found
