"""Who calls, reads, writes, overrides or otherwise uses something, what it calls, and where its value flows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ethogram_handbook.analysis.fields import counterparts_of
from ethogram_handbook.analysis.reading import Local, Reader
from ethogram_handbook.analysis.settings import flow_of
from ethogram_handbook.analysis.spelled import flow_of_spelled
from ethogram_handbook.analysis.subjects import Subject
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors, descendants
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.edges import INVOKING, Edge, EdgeKind
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.flows import LiteralValue, Tested
from ethogram_handbook.model.ids import is_named_state, kind_of, label, place, short_name
from ethogram_handbook.model.sites import Role
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import may_reach, role_of

Relation = Literal["callers", "callees", "readers", "writers", "overrides", "uses", "flow"]

_VERBS: dict[EdgeKind, str] = {"constructs": "calls", "refers": "names", "decorated": "is decorated by"}


@dataclass(frozen=True)
class Link:
    path: str
    symbol: str
    line: int
    resolved: bool
    how: str = ""  # set when the link is not the plain kind that was asked for
    role: Role | None = None  # in a flow
    also: tuple[int, ...] = ()  # further lines of the same function with the same role


@dataclass(frozen=True)
class Trace:
    links: list[Link]
    unresolved: int = 0
    """How many more sites might be links, but could not be resolved."""
    is_cut: bool = False


def trace(graph: Graph, subject: Subject, relation: Relation) -> Trace:
    """The product's code comes first. A flow is in order from its source."""
    if relation == "flow":
        return _flow(graph, subject)
    if relation == "callees":
        return _callees(graph, subject.span) if subject.span else Trace([])
    if relation == "overrides":
        return Trace(_ordered(link for target in subject.nodes for link in _relatives(graph, target)))
    if subject.parameter:
        return Trace(_ordered(_of_parameter(graph, subject.parameter)))
    links: list[Link] = []
    for target in subject.nodes:
        if relation == "callers":
            links += callers(graph, target)
        elif relation == "uses":
            links += _uses(graph, target)
        else:
            kinds: set[EdgeKind] = {"reads", "refers", "calls"} if relation == "readers" else {"writes", "defines"}
            edges = graph.incoming(target, kinds)
            links += (_site(graph, edge, "defines it" if edge.kind == "defines" else edge.manner) for edge in edges)
    if relation == "uses":
        taken = {(link.path, link.line) for link in links}
        links = _distinct([*links, *(link for link in _as_text(graph, subject) if (link.path, link.line) not in taken)])
    return Trace(_ordered(links), graph.unresolved_named(subject.name))


def _site(graph: Graph, edge: Edge, how: str = "") -> Link:
    how = "" if how in ("on the way", "fills") else how
    if not edge.resolved and isinstance(graph.files[edge.path].language, Outline):
        how = ", ".join(filter(None, [how, "matched by name"]))
    return Link(edge.path, graph.files[edge.path].facts.symbols[edge.owner].name, edge.line, edge.resolved, how)


def _definition(graph: Graph, node_id: str, resolved: bool, how: str) -> Link:
    symbol = graph.symbol(node_id)
    return Link(*place(node_id), symbol.start if symbol else 1, resolved, how)


def callers(graph: Graph, target: str) -> list[Link]:
    symbol = graph.symbol(target)
    is_class = symbol is not None and symbol.kind == "class"
    links = []
    for edge in graph.incoming(target, {*INVOKING, "decorated"}):
        if (
            edge.kind == "refers"
            and graph.files[edge.path].language.is_code
            and is_class
            and edge.manner != "in a string"
        ):
            continue  # naming a class, as a type does, is no call
        how = {"refers": "passes it as a value", "decorated": "is decorated by it"}.get(edge.kind, "")
        links.append(_site(graph, edge, "names it in a string" if edge.manner == "in a string" else how))
    links += _through_a_base(graph, target)
    if symbol and symbol.kind == "function" and not links:
        path, name = place(target)
        for edge in graph.links(path).of(graph.files[path].facts.named[name]):
            if edge.kind == "decorated":
                links.append(_definition(graph, edge.target, False, "registers or wraps it as a decorator"))
    return links


def _through_a_base(graph: Graph, method: str) -> Iterator[Link]:
    if short_name(method) in CONSTRUCTORS:
        return
    for base in ancestors(graph, method):
        for edge in graph.incoming(base, {"calls"}):
            if edge.manner != "super" and may_reach(edge.path, place(method).path):
                yield replace(_site(graph, edge, f"calls {place(base).name}, which it overrides"), resolved=False)


def _relatives(graph: Graph, target: str) -> Iterator[Link]:
    related = dict.fromkeys(descendants(graph, target, "overrides"), "overrides it")
    related |= dict.fromkeys(ancestors(graph, target), "is overridden by it")
    related |= dict.fromkeys(descendants(graph, target, "inherits"), "is a subclass")
    return (_definition(graph, id_, True, how) for id_, how in related.items())


def _uses(graph: Graph, target: str) -> Iterator[Link]:
    yield from (_site(graph, edge, f"{_VERBS.get(edge.kind, edge.kind)} it") for edge in graph.incoming(target))
    yield from _through_a_base(graph, target)
    symbol = graph.symbol(target)
    if symbol and symbol.kind in ("function", "class"):
        yield _definition(graph, target, True, "defines it")
    elif len(parts(short_name(target))) > 1 or not is_named_state(target):
        for other in counterparts_of(Reader(graph), target):
            known_as = f"the {kind_of(other)} {label(other)}" if is_named_state(other) else label(other)
            for edge in graph.incoming(other):
                yield replace(_site(graph, edge, f"{_VERBS.get(edge.kind, edge.kind)} {known_as}"), resolved=False)


def _as_text(graph: Graph, subject: Subject) -> Iterator[Link]:
    """Where the name stands as a string, as an event's tag does."""
    if subject.is_callable:
        return
    sought, is_all_it_is = LiteralValue(subject.name), all(map(is_named_state, subject.nodes))
    for path in graph.mentioning(subject.name) if is_all_it_is or len(parts(subject.name)) > 1 else ():
        file = graph.files[path]
        if f'{subject.name}"' in file.text or f"{subject.name}'" in file.text or not file.language.is_code:
            for flow in file.facts.flows:
                if flow.source == sought:
                    how = "compares with it" if isinstance(flow.sink, Tested) else "gives it as a string"
                    yield Link(path, file.facts.symbols[flow.owner].name, flow.line, is_all_it_is, how)


def _of_parameter(graph: Graph, parameter: Local) -> Iterator[Link]:
    symbols = graph.files[parameter.path].facts.symbols
    for flow in Reader(graph).flows(parameter.path).from_local(parameter):
        yield Link(parameter.path, symbols[flow.owner].name, flow.line, True, "reads it")


def _flow(graph: Graph, subject: Subject) -> Trace:
    reader = Reader(graph)
    footprint = flow_of(reader, subject.holder) if subject.holder else None
    is_only_text = not footprint or not footprint.sites or kind_of(subject.ref) in ("key", "tag")
    if is_only_text and (spelled := flow_of_spelled(reader, subject.name)).sites:
        footprint = spelled
    if footprint is None:
        return Trace([replace(link, role="uses") for link in _ordered(_as_text(graph, subject))])
    grouped: dict[tuple[str, int, Role], Link] = {}
    for site in footprint.sites:
        first = grouped.get((site.path, site.owner, site.role))
        if first is None:
            symbol = graph.files[site.path].facts.symbols[site.owner].name
            first = Link(site.path, symbol, site.line, site.resolved, site.note, site.role)
        elif site.line != first.line:
            first = replace(first, also=(*first.also, site.line))
        grouped[site.path, site.owner, site.role] = first
    return Trace(list(grouped.values()), graph.unresolved_named(subject.name), footprint.is_cut)


def _callees(graph: Graph, span: Span) -> Trace:
    links, found = graph.links(span.path), []
    for edge in links.edges:
        if span.start <= edge.line <= span.end and edge.kind in ("calls", "refers"):
            symbol = graph.symbol(edge.target)
            if edge.kind == "calls" or (symbol and symbol.kind == "function"):
                how = f"{'called' if edge.kind == 'calls' else 'passed'} at line {edge.line}"
                found.append(_definition(graph, edge.target, edge.resolved, how))
    return Trace(found, sum(span.start <= site.line <= span.end for site in links.unresolved))


def _distinct(links: list[Link]) -> list[Link]:
    """One for each line: the first, unless a later one is more certain."""
    found: dict[tuple[str, int], Link] = {}
    for link in links:
        known = found.get((link.path, link.line))
        if known is None or link.resolved > known.resolved:
            found[link.path, link.line] = link
    return list(found.values())


def _ordered(links: Iterable[Link]) -> list[Link]:
    return sorted(links, key=lambda link: (role_of(link.path) != "product", link.path, link.line, not link.resolved))
