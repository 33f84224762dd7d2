"""Who calls, reads, writes, overrides or otherwise uses something, what it calls, and where its value flows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from ethogram_handbook.analysis.fields import counterparts_of
from ethogram_handbook.analysis.mentions import mentions_in
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.analysis.subjects import Subject
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors, descendants
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import INVOKING, Edge, EdgeKind
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import is_named_state, kind_of, label, place, short_name
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.values import UNKNOWN
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import may_reach, role_of

Relation = Literal["callers", "callees", "readers", "writers", "overrides", "uses", "flow"]

_MANNERS = {"in a string": "names it in a string", "over HTTP": "sends a request to its route"}
_VERBS: dict[EdgeKind, str] = {"constructs": "calls", "refers": "names", "decorated": "is decorated by"}


@dataclass(frozen=True)
class Trace:
    links: list[Site]
    unresolved: int = 0
    """How many more sites might be links, but could not be resolved."""
    frontier: list[Site] = field(default_factory=list)


def trace(graph: Graph, subject: Subject, relation: Relation) -> Trace:
    """The product's code comes first. A flow is in order from its source."""
    if relation == "flow":
        return _flow(graph, subject)
    if relation == "callees":
        return _callees(graph, subject.span) if subject.span else Trace([])
    if relation == "overrides":
        return Trace(_ordered(link for target in subject.nodes for link in _relatives(graph, target)))
    if subject.parameter_of:
        return Trace(_ordered(_distinct(list(_of_parameter(graph, subject)))))
    links: list[Site] = []
    for target in subject.nodes:
        if relation == "callers":
            links += callers(graph, target)
        elif relation == "uses":
            links += _uses(graph, target)
        else:
            kinds: set[EdgeKind] = {"reads", "refers", "calls"} if relation == "readers" else {"writes", "defines"}
            edges = graph.incoming(target, kinds)
            links += (_site(edge, "defines it" if edge.kind == "defines" else edge.manner) for edge in edges)
    if relation == "uses":
        taken = {(link.path, link.line) for link in links}
        links = _distinct([*links, *(link for link in _as_text(graph, subject) if (link.path, link.line) not in taken)])
    unresolved = graph.unresolved_named(subject.name)
    if relation == "callers" and not links and not unresolved:
        unresolved = sum(1 for target in subject.nodes[:1] for _ in untyped_calls(graph, target))
    return Trace(_ordered(links), unresolved)


def untyped_calls(graph: Graph, target: str) -> Iterator[Site]:
    """The calls that spell a function's name on a value which could be anything, such as its module.

    Linking passes over those that no class can take, as most are a library's.
    """
    home, name = place(target).path, short_name(target)
    family = graph.files[home].language.family if home in graph.files else None
    for path in graph.mentioning(name):
        file = graph.files[path]
        if file.language.family != family or isinstance(file.language, Outline) or not may_reach(path, home):
            continue
        resolver = graph.resolver(path)
        for use in file.facts.uses:
            is_spelled = use.kind is UseKind.CALL and use.chain and use.chain.last == name and not use.is_implied
            if is_spelled and use.chain and UNKNOWN in resolver.evaluate(path, use.scope, use.chain):
                yield Site(path, use.owner, use.line, resolved=False)


def _site(edge: Edge, how: str = "") -> Site:
    how = "" if how in ("on the way", "fills") else how
    return Site(edge.path, edge.owner, edge.line, None, edge.resolved, how)


def _definition(graph: Graph, node_id: str, resolved: bool, how: str) -> Site:
    path, name = place(node_id)
    facts = graph.files[path].facts
    index = facts.named.get(name, 0)
    return Site(path, index, facts.symbols[index].start, None, resolved, how)


def callers(graph: Graph, target: str) -> list[Site]:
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
        links.append(_site(edge, _MANNERS.get(edge.manner, how)))
    links += _through_a_base(graph, target)
    if symbol and symbol.kind == "variable":
        links += (_site(edge) for edge in graph.incoming(target) if calls_what_it_reads(graph, edge))
    if symbol and symbol.kind == "function" and not links:
        path, name = place(target)
        for edge in graph.links(path).of(graph.files[path].facts.named[name]):
            if edge.kind == "decorated":
                links.append(_definition(graph, edge.target, False, "registers or wraps it as a decorator"))
    return links


def calls_what_it_reads(graph: Graph, edge: Edge) -> bool:
    """A variable may hold a function that has been wrapped."""
    use = graph.use_of(edge) if edge.kind == "reads" and not edge.manner else None
    return use is not None and use.kind is UseKind.CALL


def _through_a_base(graph: Graph, method: str) -> Iterator[Site]:
    if short_name(method) in CONSTRUCTORS:
        return
    for base in ancestors(graph, method):
        for edge in graph.incoming(base, {"calls"}):
            if edge.manner != "super" and may_reach(edge.path, place(method).path):
                yield _site(edge, f"calls {place(base).name}, which it overrides")._replace(resolved=False)


def _relatives(graph: Graph, target: str) -> Iterator[Site]:
    related = dict.fromkeys(descendants(graph, target, "overrides"), "overrides it")
    related |= dict.fromkeys(ancestors(graph, target), "is overridden by it")
    related |= dict.fromkeys(descendants(graph, target, "inherits"), "is a subclass")
    return (_definition(graph, id_, True, how) for id_, how in related.items())


def _uses(graph: Graph, target: str) -> Iterator[Site]:
    yield from (_site(edge, f"{_VERBS.get(edge.kind, edge.kind)} it") for edge in graph.incoming(target))
    yield from _through_a_base(graph, target)
    symbol = graph.symbol(target)
    if symbol and symbol.kind in ("function", "class"):
        yield _definition(graph, target, True, "defines it")
    elif len(parts(short_name(target))) > 1 or not is_named_state(target):
        for other in counterparts_of(Reader(graph), target):
            known_as = f"the {kind_of(other)} {label(other)}" if is_named_state(other) else label(other)
            for edge in graph.incoming(other):
                yield _site(edge, f"{_VERBS.get(edge.kind, edge.kind)} {known_as}")._replace(resolved=False)


def _as_text(graph: Graph, subject: Subject) -> Iterator[Site]:
    """Where the name stands as a string, as an event's tag does."""
    if subject.is_callable:
        return
    name, is_all_it_is = subject.name, all(map(is_named_state, subject.nodes))
    for path in graph.mentioning(name) if is_all_it_is or len(parts(name)) > 1 else ():
        file = graph.files[path]
        for line in (mention.line for mention in mentions_in(path, file.text, name)):
            for operation in file.facts.operations_at(line):
                if any(trees.text_of(one) == name and one.line == line for one in trees.walk(operation.value)):
                    how = "compares with it" if _is_compared(operation, name) else "gives it as a string"
                    yield Site(path, operation.owner, line, None, is_all_it_is, how)
                    break


def _is_compared(operation: Operation, text: str) -> bool:
    comparisons = (one for one in trees.walk(operation.value) if type(one) is trees.Compare)
    return any(trees.text_of(part) == text for one in comparisons for part in trees.walk(one))


def _of_parameter(graph: Graph, parameter: Subject) -> Iterator[Site]:
    path, function = place(parameter.parameter_of)
    facts = graph.files[path].facts
    for owner, symbol in enumerate(facts.symbols):
        for operation in facts.operations(owner) if f"{symbol.name}.".startswith(f"{function}.") else ():
            for name in (*trees.walk(operation.value), *list(trees.walk(operation.target))[1:]):
                is_it = type(name) is trees.Name and name.name == parameter.name
                if is_it and facts.home_of(getattr(name, "scope", ""), parameter.name) == function:
                    yield Site(path, owner, name.line, note="reads it")


def _flow(graph: Graph, subject: Subject) -> Trace:
    # A command that lists callers would spend a twentieth of its time on importing these.
    from ethogram_handbook.analysis.flow.flags import flow_of_flag
    from ethogram_handbook.analysis.flow.footprints import flow_of
    from ethogram_handbook.analysis.flow.graph import FlowGraph
    from ethogram_handbook.analysis.flow.starts import start_of

    flows = FlowGraph(Reader(graph))
    follow = flow_of_flag if subject.name.startswith("--") and parts(subject.name) else flow_of
    footprint = follow(flows, start_of(flows, subject))
    if not footprint.sites:
        return Trace([site._replace(role="uses") for site in _ordered(_as_text(graph, subject))])
    grouped: dict[tuple[str, int, Role | None], Site] = {}
    for site in footprint.sites:
        key = site.path, site.owner, None if site.derived else site.role
        first = grouped.setdefault(key, site)
        if site.line not in (first.line, *first.also):
            grouped[key] = first._replace(also=tuple(sorted((*first.also, site.line))))
    return Trace(list(grouped.values()), graph.unresolved_named(subject.name), footprint.frontier)


def _callees(graph: Graph, span: Span) -> Trace:
    links, found = graph.links(span.path), []
    for edge in links.edges:
        if span.start <= edge.line <= span.end and edge.kind in ("calls", "refers"):
            symbol = graph.symbol(edge.target)
            if edge.kind == "calls" or (symbol and symbol.kind == "function"):
                how = f"{'called' if edge.kind == 'calls' else 'passed'} at line {edge.line}"
                found.append(_definition(graph, edge.target, edge.resolved, how))
    return Trace(found, sum(span.start <= site.line <= span.end for site in links.unresolved))


def _distinct(links: list[Site]) -> list[Site]:
    """One for each line: the first, unless a later one is more certain."""
    found: dict[tuple[str, int], Site] = {}
    for link in links:
        known = found.get((link.path, link.line))
        if known is None or link.resolved > known.resolved:
            found[link.path, link.line] = link
    return list(found.values())


def _ordered(links: Iterable[Site]) -> list[Site]:
    return sorted(links, key=lambda link: (role_of(link.path) != "product", link.path, link.line, not link.resolved))
