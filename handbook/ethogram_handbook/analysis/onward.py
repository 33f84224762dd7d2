"""One step of a value on its way: from what holds it, through each flow that reads that, to what holds it next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ethogram_handbook.analysis.reading import Local, Reader, destination_of
from ethogram_handbook.analysis.setters import fields_set_by
from ethogram_handbook.index.hierarchy import ancestors, descendants
from ethogram_handbook.link.signatures import parameter_for
from ethogram_handbook.model.chains import Chain, Op, Step
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, ParameterKind
from ethogram_handbook.model.flows import NO_USE, Argument, Assigned, Computed, Entry, Flow, Returned, Sink
from ethogram_handbook.model.ids import is_named_state, kind_of, label, node, place, short_name, state_node
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.words import parts, whole
from ethogram_handbook.source.paths import may_reach

Keys = tuple[str, ...]

_DEEPEST_KEYS = 3
_DEEPEST_CALLS = 6
_MOST_OVERRIDES = 12
_MOST_NAMESAKES = 3


class Call(NamedTuple):
    path: str
    use: int


class Result(NamedTuple):
    """What a function returns."""

    function: str


@dataclass(frozen=True)
class Holder:
    """Something that holds the value: state by its node, a local variable, or a function's result."""

    where: str | Local | Result
    keys: Keys = ()
    """The value is not this itself, but lies under these keys of it, as in `**options`."""
    calls: tuple[Call, ...] = ()
    """The calls that brought it here. A result goes back to the last of them, and not to every caller."""
    resolved: bool = True
    seconds: float = 0.0
    """That each one of the value stands for here, once it has been made into a duration."""


class Hop(NamedTuple):
    site: Site
    onward: Holder | None
    is_wrapped: bool = False  # only something that holds the value moves here


class _Moving(NamedTuple):
    """A flow that carries the value."""

    path: str
    flow: Flow
    keys: Keys
    calls: tuple[Call, ...]
    resolved: bool
    seconds: float = 0.0

    def hop(self, role: Role, onward: str | Local | Result | None = None, keys: Keys | None = None) -> Hop:
        site = Site(self.path, self.flow.owner, self.flow.line, role, self.resolved)
        keys = self.keys if keys is None else keys
        if onward is None or len(keys) > _DEEPEST_KEYS:
            return Hop(site, None, bool(self.keys) and role != "uses")
        calls = () if isinstance(onward, str) else self.calls
        return Hop(site, Holder(onward, keys, calls, self.resolved, self.seconds), bool(self.keys))


class Stepper:
    def __init__(self, reader: Reader, *, through_sums: bool = False) -> None:
        """A value ends where something is computed from it, unless it is to be followed `through_sums`."""
        self._reader, self._graph, self._through_sums = reader, reader.graph, through_sums

    def hops(self, holder: Holder) -> Iterator[Hop]:
        if isinstance(holder.where, Local):
            return self._from_local(holder, holder.where)
        if isinstance(holder.where, Result):
            return self._from_result(holder, holder.where.function)
        return self._from_state(holder, holder.where)

    def hops_of(self, path: str, flow: Flow) -> Iterator[Hop]:
        """Where the value of one flow goes."""
        return self._into(_Moving(path, flow, (), (), True), flow.sink)

    def _from_local(self, holder: Holder, local: Local) -> Iterator[Hop]:
        for flow in self._reader.flows(local.path).from_local(local):
            moving = _Moving(local.path, flow, holder.keys, holder.calls, holder.resolved)
            if isinstance(flow.source, Chain):
                yield from self._after(moving, flow.source.steps)
            elif isinstance(flow.source, Named) and flow.source.holder:
                yield from self._after(moving, (*flow.source.holder.steps, flow.source.name))

    def _from_state(self, holder: Holder, state: str) -> Iterator[Hop]:
        name = whole(short_name(state))
        for edge in self._reader.incoming(state, ("reads", "defines", "writes")):
            flows, resolved = self._reader.flows(edge.path), holder.resolved and edge.resolved
            found = flows.by_use.get(edge.use, []) if edge.use != NO_USE else []
            use = self._graph.use_of(edge)
            if edge.kind != "reads":  # a flag's definition may fill a parameter, and `pop` reads what it removes
                found = [flow for flow in found if isinstance(flow.source, Named)]
            elif not found and not holder.keys and not (use and kind_of(state) == "flag" and not use.chain):
                yield Hop(Site(edge.path, edge.owner, edge.line, "uses", resolved), None)
            for flow in found:
                moving = _Moving(edge.path, flow, holder.keys, (), resolved)
                yield from self._after(moving, _steps_after(flow, name, edge))
            if holder.keys and use and use.chain and edge.kind == "reads":
                for flow in flows.by_first_name.get(use.chain.name, ()):
                    source = flow.source
                    is_here = flow.line == edge.line
                    if (
                        is_here
                        and isinstance(source, Named)
                        and source.holder
                        and whole(source.holder.last_name) == name
                    ):
                        yield from self._after(_Moving(edge.path, flow, holder.keys, (), resolved), (source.name,))

    def _from_result(self, holder: Holder, function: str) -> Iterator[Hop]:
        sites = dict.fromkeys(holder.calls[-1:], holder.resolved)
        if not sites:
            edges = self._reader.calls_of(function)
            sites = {Call(edge.path, edge.use): holder.resolved and edge.resolved for edge in edges}
            for method in ancestors(self._graph, function):  # a call through an interface may reach it
                for edge in self._reader.calls_of(method):
                    sites.setdefault(Call(edge.path, edge.use), False)
        name = short_name(function)
        for call, resolved in sites.items():
            for flow in self._reader.flows(call.path).by_use.get(call.use, ()) if call.use != NO_USE else ():
                steps = flow.source.steps if isinstance(flow.source, Chain) else ()
                after = steps[steps.index(name) + 1 :] if name in steps else ()
                after = after[1:] if after[:1] == (Op.CALLED,) else after
                yield from self._after(_Moving(call.path, flow, holder.keys, holder.calls[:-1], resolved), after)

    def _after(self, moving: _Moving, steps: tuple[Step, ...]) -> Iterator[Hop]:
        """The flow takes these further steps from what holds the value."""
        keys = moving.keys
        while keys and steps:
            if not isinstance(steps[0], str) or whole(steps[0]) != whole(keys[0]):
                return  # it is another part of the same holder
            keys, steps = keys[1:], steps[1:]
        moving = moving._replace(keys=keys)
        if steps and not self._through_sums:
            yield moving.hop("uses")
        else:
            yield from self._into(moving, moving.flow.sink)

    def _into(self, moving: _Moving, sink: Sink, keys: Keys | None = None) -> Iterator[Hop]:
        """`keys` are those of the value in what reaches the sink."""
        keys = moving.keys if keys is None else keys
        match sink:
            case Argument():
                yield from self._passed(moving, sink, keys)
            case Assigned():
                yield from self._assigned(moving, sink, keys)
            case Returned():
                function = self._graph.files[moving.path].facts.symbols[moving.flow.owner]
                is_named = function.kind == "function" and not self._is_in_closure(moving)
                yield moving.hop("passes", Result(node(moving.path, function.name)) if is_named else None, keys)
            case Entry():
                yield from self._entered(moving, sink, keys)
            case Computed() if self._through_sums or keys:  # what holds it may be merged with another
                yield from self._into(moving._replace(seconds=sink.seconds or moving.seconds), sink.into, keys)
            case Computed() if _keeps_its_name(moving.flow, sink):  # as in `self.timeout = timeout * 1000`
                yield moving.hop("uses")
                yield from self._into(moving._replace(resolved=False), sink.into, keys)
            case _ if not moving.keys:
                yield moving.hop("uses")

    def _is_in_closure(self, moving: _Moving) -> bool:
        branches = self._graph.files[moving.path].facts.conditions_at(moving.flow.line)
        return any(branch.kind == "closure" and branch.line < moving.flow.line for branch in branches)

    def _entered(self, moving: _Moving, entry: Entry, keys: Keys) -> Iterator[Hop]:
        edges = self._reader.edges_at(moving.path, entry.use, {"writes"})
        fields = [edge for edge in edges if not is_named_state(edge.target)]
        for edge in fields:
            yield _unsure(moving, edge).hop("stores", edge.target, keys)
        if entry.key and not fields:
            yield from self._into(moving, entry.into, (entry.key, *keys))
        elif not entry.key and self._through_sums:
            yield from self._into(moving, entry.into, keys)
        elif not entry.key and not moving.keys:
            yield moving.hop("uses")

    def _assigned(self, moving: _Moving, sink: Assigned, keys: Keys) -> Iterator[Hop]:
        flows, target = self._reader.flows(moving.path), sink.target
        if isinstance(target, Named) and target.kind == "key" and target.holder:
            if self._through_sums and len(parts(target.name)) > 1:  # other dictionaries with this key are of its kind
                yield moving.hop("stores", state_node("key", target.name), keys)
            target, keys = target.holder, (target.name, *keys)
            if target.steps or not flows.local(sink.scope, target):  # the holder's own write comes next
                edges = self._reader.edges_at(moving.path, sink.use + 1, {"writes"})
                yield from (moving.hop("stores", edge.target, keys) for edge in edges)
                yield from [] if edges else [moving.hop("stores")]
                return
        local = flows.local(sink.scope, target)
        if local and isinstance(target, Chain) and not target.steps:
            yield moving.hop("passes", local, keys)
            return
        edges = self._reader.edges_at(moving.path, sink.use, ("writes", "defines"))
        for edge in edges:
            role: Role = "passes" if is_named_state(edge.target) else "stores"
            if edge.kind == "defines" and role == "stores" and isinstance(moving.flow.source, Named):
                role = "declares"  # a field's tag or a constant's definition names the flag, key or variable
            yield _unsure(moving, edge).hop(role, edge.target, keys)
        if not edges and local and isinstance(target, Chain):
            yield moving.hop("stores", local, (*target.names[1:], *keys))
        elif not edges:
            yield moving.hop("stores")

    def _passed(self, moving: _Moving, argument: Argument, keys: Keys) -> Iterator[Hop]:
        keyword, inner = argument.keyword, keys
        if argument.is_spread and argument.position < 0 and keys:
            keyword, inner = keys[0], keys[1:]
        elif argument.is_spread:
            if not keys:
                yield moving.hop("uses")
            return
        edges = self._reader.edges_at(moving.path, argument.call, ("calls", "constructs", "decorated", "writes"))
        taken = [hop for edge in edges for hop in self._taken(moving, edge, argument, keyword, inner, edges)]
        if not edges:
            fields = fields_set_by(self._reader, moving.path, argument.call, (keyword, *inner) if keyword else inner)
            taken = [moving.hop("stores", *field) for field in fields]
        if not edges and not taken and keyword:
            taken = list(self._by_keyword(moving, argument, keyword, inner))
        if self._through_sums and not taken:
            taken = list(self._bound_to_sql(moving, argument)) or list(self._through_call(moving, argument))
        if not keys and not self._through_sums:  # as in `limit = min(limit, most)`
            for result in self._reader.flows(moving.path).by_use.get(argument.call, ()):
                if _keeps_its_name(moving.flow, result.sink):
                    yield from self._into(moving._replace(flow=result, resolved=False), result.sink)
        if taken:
            yield from taken
        elif not (moving.keys and edges):  # it leaves the project, alone or inside what holds it
            yield moving.hop("uses")._replace(is_wrapped=bool(moving.keys) and not argument.is_spread)

    def _taken(
        self, moving: _Moving, edge: Edge, argument: Argument, keyword: str, keys: Keys, edges: list[Edge]
    ) -> Iterator[Hop]:
        moving, symbol = _unsure(moving, edge), self._graph.symbol(edge.target)
        if edge.kind == "writes":
            if short_name(edge.target) == keyword:
                yield moving.hop("passes" if is_named_state(edge.target) else "stores", edge.target, keys)
        elif symbol and symbol.kind == "class":
            is_told = any(other.kind == "constructs" or short_name(other.target) == keyword for other in edges)
            fields = self._reader.fields_of(edge.target)
            field = keyword or next(iter(fields[argument.position :]), "")
            if not is_told and field in fields:
                yield moving.hop("stores", f"{edge.target}.{field}", keys)
        elif symbol:
            position = self._reader.position_of(edge, argument)
            yield from self._entering(moving, edge.target, argument, position, keyword, keys)
            if symbol.parent and symbol.short not in CONSTRUCTORS and edge.manner != "super":
                for override in self._overrides(edge.target):
                    unsure = moving._replace(resolved=False)
                    yield from self._entering(unsure, override, argument, position, keyword, keys)

    def _overrides(self, method: str) -> list[str]:
        found = descendants(self._graph, method, "overrides", self._reader.overriders)
        found = [other for other in found if may_reach(place(method).path, place(other).path)]
        return found if len(found) <= _MOST_OVERRIDES else []

    def _entering(
        self, moving: _Moving, function: str, argument: Argument, position: int, keyword: str, keys: Keys
    ) -> Iterator[Hop]:
        parameter = parameter_for(self._reader.parameters(function) or (), position, keyword)
        if parameter is None or (position < 0 and not keyword):
            return
        if parameter.kind is ParameterKind.REST_KEYWORDS:
            keys = (keyword, *keys)
        calls = (*moving.calls, Call(moving.path, argument.call))[-_DEEPEST_CALLS:]
        hop = moving._replace(calls=calls).hop("passes", Local(*place(function), parameter.name), keys)
        yield hop._replace(site=hop.site._replace(note=f"to `{label(function)}` as `{parameter.name}`"))

    def _by_keyword(self, moving: _Moving, argument: Argument, keyword: str, keys: Keys) -> Iterator[Hop]:
        """The callee is only known at run time, but few functions have a parameter of so telling a name."""
        facts = self._graph.files[moving.path].facts
        callee = facts.uses[argument.call].chain
        if len(parts(keyword)) < 2 or callee is None:
            return
        if not self._reader.flows(moving.path).local(facts.uses[argument.call].scope, callee) or callee.steps:
            return  # it is another library's, or a method that inference has already given up on
        own = node(moving.path, facts.symbols[moving.flow.owner].name)
        having = [
            node(path, symbol.name)
            for path in sorted(self._graph.mentioning(keyword))
            if may_reach(moving.path, path)
            for symbol in self._graph.files[path].facts.symbols
            if any(parameter.name == keyword for parameter in symbol.parameters) and node(path, symbol.name) != own
        ]
        near = [function for function in having if place(function).path == moving.path] or having
        for function in near if len(near) <= _MOST_NAMESAKES else ():
            yield from self._entering(moving._replace(resolved=False), function, argument, -1, keyword, keys)

    def _through_call(self, moving: _Moving, argument: Argument) -> Iterator[Hop]:
        """What another library's function gives is worked out from its arguments, as with `min`."""
        for result in self._reader.flows(moving.path).by_use.get(argument.call, ()):
            if not moving.keys:
                yield from (hop for hop in self._into(moving._replace(flow=result), result.sink) if hop.onward)

    def _bound_to_sql(self, moving: _Moving, argument: Argument) -> Iterator[Hop]:
        flows = self._reader.flows(moving.path)
        for edge in self._graph.links(moving.path).of(moving.flow.owner):
            is_column = edge.kind == "writes" and kind_of(edge.target) == "column"
            if is_column and flows.call_with_sql(edge.use) == argument.call:
                yield moving._replace(resolved=False).hop("stores", edge.target, ())


def _keeps_its_name(flow: Flow, sink: Sink) -> bool:
    """Whether what is made of a value goes on under the value's own name, or one like `effective_max_tokens`."""
    end = destination_of(sink)
    if end.keys:
        name = end.keys[-1]
    elif isinstance(end.sink, Assigned):
        name = _name_of(end.sink.target)
    else:
        name = end.sink.keyword if isinstance(end.sink, Argument) else ""
    own = parts(_name_of(flow.source)) if isinstance(flow.source, Chain | Named) else []
    return bool(own) and (parts(name) == own or (len(own) > 1 and parts(name)[-len(own) :] == own))


def _name_of(thing: Chain | Named) -> str:
    return thing.last_name if isinstance(thing, Chain) else thing.name


def _unsure(moving: _Moving, edge: Edge) -> _Moving:
    return moving if edge.resolved else moving._replace(resolved=False)


def _steps_after(flow: Flow, name: str, edge: Edge) -> tuple[Step, ...]:
    """What a flow takes from the state that an edge reads."""
    chain = flow.source
    if not isinstance(chain, Chain):
        return ()
    for at in reversed(range(len(chain.steps))):
        if isinstance(step := chain.steps[at], str) and whole(step) == name:
            return chain.steps[at + 1 :]
    if whole(chain.name) == name:
        return chain.steps
    return chain.steps[-1:] if edge.manner == "on the way" or chain.last is Op.CALLED else ()
