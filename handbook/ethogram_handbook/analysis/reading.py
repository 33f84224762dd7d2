"""Reads flows beside edges: what a use's value goes into, and what goes into a write."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.facts import CONSTRUCTORS, FLAG, Parameter
from ethogram_handbook.model.flows import NO_USE, Argument, Assigned, Computed, Entry, Flow, Sink
from ethogram_handbook.model.ids import kind_of, label, place, short_name
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.values import Function
from ethogram_handbook.source.paths import role_of

_COMMON_NAME = 60


class Local(NamedTuple):
    """A parameter or a local variable."""

    path: str
    scope: str
    name: str


class Destination(NamedTuple):
    """Where a flow ends up."""

    sink: Sink
    keys: tuple[str, ...]  # of the new objects that it is put into on the way, outermost first
    is_computed: bool
    seconds: float  # that each one of it stands for there, if it is made into a duration


def destination_of(sink: Sink) -> Destination:
    keys, is_computed, seconds = list[str](), False, 0.0
    while isinstance(sink, Computed | Entry):
        if isinstance(sink, Entry):
            keys.insert(0, sink.key)
        else:
            is_computed, seconds = True, seconds or sink.seconds
        sink = sink.into
    return Destination(sink, tuple(keys), is_computed, seconds)


@dataclass
class FileFlows:
    """One file's flows, by what they start from and by what they go into."""

    file: File
    _homes: dict[tuple[str, str], Local | None] = field(default_factory=dict)

    @cached_property
    def by_use(self) -> dict[int, list[Flow]]:
        found = defaultdict(list)
        for flow in self.file.facts.flows:
            found[flow.use].append(flow)
        return found

    @cached_property
    def by_first_name(self) -> dict[str, list[Flow]]:
        """A key is listed under the name that its holder starts from."""
        found = defaultdict(list)
        for flow in self.file.facts.flows:
            chain = flow.source.holder if type(flow.source) is Named else flow.source
            if type(chain) is Chain and chain.root is Root.NAME:
                found[chain.name].append(flow)
        return found

    @cached_property
    def into_use(self) -> dict[int, list[Flow]]:
        """By the write or the call that they go into."""
        found = defaultdict(list)
        for flow in self.file.facts.flows:
            sink = flow.sink
            while type(sink) is Computed or type(sink) is Entry:
                if type(sink) is Entry and sink.use != NO_USE:
                    found[sink.use].append(flow)
                sink = sink.into
            if type(sink) is Argument:
                found[sink.call].append(flow)
            elif type(sink) is Assigned:
                found[sink.use].append(flow)
        return found

    def local(self, scope: str, chain: Chain | Named) -> Local | None:
        """The parameter or local variable that a chain starts from, if it does."""
        if type(chain) is not Chain or chain.root is not Root.NAME:
            return None
        if (scope, chain.name) not in self._homes:
            facts = self.file.facts
            home = facts.home_of(scope, chain.name)
            is_local = (
                home and not facts.scopes[home].is_class and not facts.scopes[home].names[chain.name].marks.is_state
            )
            self._homes[scope, chain.name] = Local(self.file.path, home, chain.name) if home and is_local else None
        return self._homes[scope, chain.name]

    def from_local(self, local: Local) -> Iterator[Flow]:
        for flow in self.by_first_name.get(local.name, ()):
            chain = flow.source.holder if isinstance(flow.source, Named) else flow.source
            if isinstance(chain, Chain) and self.local(flow.scope, chain) == local:
                yield flow

    def into_local(self, local: Local) -> Iterator[Flow]:
        for flow in self.into_use.get(NO_USE, ()):
            sink = destination_of(flow.sink).sink
            is_bare = isinstance(sink, Assigned) and isinstance(sink.target, Chain) and not sink.target.steps
            if is_bare and isinstance(sink, Assigned) and self.local(sink.scope, sink.target) == local:
                yield flow

    def call_with_sql(self, use: int) -> int:
        """The call that is given the SQL in which a column stands. Its other arguments are the values."""
        uses = self.file.facts.uses
        calls = (at for at in range(use, max(-1, use - 200), -1) if uses[at].kind is UseKind.CALL)
        call = next(calls, NO_USE)
        return call if call != NO_USE and uses[call].owner == uses[use].owner else NO_USE


class Reader:
    """Serves one answer."""

    def __init__(self, graph: Graph, *, is_quick: bool = False, most_callers: int | None = None) -> None:
        """A quick reader takes edges only from files that name their target, and passes over very common names.

        A result is not followed out of a function that more files than `most_callers` name.
        """
        self.graph, self._is_quick, self._most_callers = graph, is_quick, most_callers
        self._flows: dict[str, FileFlows] = {}
        self._incoming: dict[str, list[Edge]] = {}

    def flows(self, path: str) -> FileFlows:
        if path not in self._flows:
            self._flows[path] = FileFlows(self.graph.files[path])
        return self._flows[path]

    def incoming(self, target: str, kinds: Collection[EdgeKind] = ()) -> list[Edge]:
        if target not in self._incoming:
            self._incoming[target] = self.graph.incoming(target, among=self._naming(target) if self._is_quick else None)
        return [edge for edge in self._incoming[target] if not kinds or edge.kind in kinds]

    def calls_of(self, function: str) -> list[Edge]:
        is_common = self._most_callers is not None and len(self._naming(function)) > self._most_callers
        return [] if is_common else self.incoming(function, {"calls"})

    def overriders(self, method: str, kinds: Collection[EdgeKind]) -> list[Edge]:
        """The same for the edges that only a method of this name can have, which needs no file to be linked."""
        namesakes = {one.path for one in self.graph.definitions(short_name(method))}
        return self.graph.incoming(method, kinds, among=namesakes & self._naming(method) if self._is_quick else None)

    def _naming(self, target: str) -> set[str]:
        graph, (path, name) = self.graph, place(target)
        short = short_name(target)
        if short in CONSTRUCTORS and "." in name:
            short = name.split(".")[-2]
        paths = set(graph.mentioning(short or path.rpartition("/")[2].partition(".")[0]))
        if kind_of(target) == "flag" and len(paths) <= _COMMON_NAME:
            for declaration in [one for path in paths for one in graph.files[path].facts.declared(FLAG)]:
                if declaration.detail == label(target):
                    paths.update(graph.mentioning(declaration.name))
        paths = {other for other in paths if role_of(other) != "test"}
        return paths if len(paths) <= _COMMON_NAME else {path} & paths

    def edges_at(self, path: str, use: int, kinds: Collection[EdgeKind]) -> list[Edge]:
        """Those of a use that lead to what it finally names."""
        edges = self.graph.links(path).at(use)
        return [edge for edge in edges if edge.kind in kinds and edge.manner != "on the way"]

    def parameters(self, function: str) -> Sequence[Parameter] | None:
        symbol = self.graph.symbol(function)
        return symbol.parameters if symbol and symbol.kind == "function" else None

    def fields_of(self, klass: str) -> list[str]:
        """The names of a class's own fields, in the order in which they are written."""
        path, name = place(klass)
        scope = self.graph.files[path].facts.scopes.get(name) if path in self.graph.files else None
        return [field for field, binding in scope.names.items() if binding.marks.is_state] if scope else []

    def position_of(self, edge: Edge, argument: Argument) -> int:
        """Among the callee's parameters. A call through a class may pass the receiver first."""
        use = self.graph.use_of(edge)
        if use is None or use.chain is None or use.arguments is None or argument.position < 0 or not use.chain.steps:
            return argument.position
        resolver = self.graph.resolver(edge.path)
        receivers = resolver.opened(resolver.evaluate(edge.path, use.scope, use.chain.receiver))
        given = resolver.arguments_for(Function(*place(edge.target)), use.chain, receivers, use.arguments)
        return argument.position - (use.arguments.positional - given.positional)
