"""The places where a project hands a request to a model's provider: by its SDK, or at its endpoint."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.analysis.flow.footprints import reach_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.view import is_in_a_test, span_of
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages import model_apis
from ethogram_handbook.model.chains import named
from ethogram_handbook.model.edges import INVOKING, Edge, Links
from ethogram_handbook.model.ids import label, node, place, short_name
from ethogram_handbook.model.trees import (
    Attribute,
    Call,
    Expression,
    Name,
    Template,
    by_name,
    dotted,
    last_name,
    text_of,
    walk,
)
from ethogram_handbook.model.values import ClassId, External, Instance
from ethogram_handbook.model.words import whole

_STEPS = 200  # that an address is followed for


class Shown(NamedTuple):
    text: str
    span: Span
    request: str = ""  # the SDK's method, or the endpoint


def requests_to_models(graph: Graph) -> Iterator[Shown]:
    running = graph.summarised(running_paths)
    for target in filter(model_apis.generates, graph.targets("model:")):
        for edge in graph.incoming(target):
            if edge.path in running and not is_in_a_test(graph, edge):
                yield Shown(f"It calls `{label(target)}`.", span_of(graph, edge), target)
    mentioning = {path for word in model_apis.WORDS for path in graph.postings[whole(word)]}
    for path in sorted(mentioning.intersection(running)):
        yield from _untyped_calls(graph, path)
        yield from _addresses(graph, path)
        yield from _interfaces(graph, path)
        yield from _bodies(graph, path)


def heading(graph: Graph, function: str) -> Span:
    path, name = place(function)
    symbol = graph.symbol(function)
    line = defining_line(graph.files[path], symbol.start) if symbol else 1
    return Span(path, name, line, line)


def _untyped_calls(graph: Graph, path: str) -> Iterator[Shown]:
    """An SDK's method on a client whose type is not known. It may be handed to a helper, which calls it."""
    facts, conventions = graph.files[path].facts, graph.resolver(path).conventions
    for index, use in enumerate(facts.uses):
        owner = facts.symbols[use.owner]
        spelled = use.chain.dotted if use.chain and use.chain.steps and not owner.is_test else ""
        edges = graph.links(path).at(index) if conventions.calls_a_model(spelled) else None
        if edges is not None and not any(_is_ours(edge, spelled) for edge in edges):
            yield Shown(f"It calls `{spelled}`.", Span(path, owner.name, use.line, use.line), spelled)


def _is_ours(edge: Edge, spelled: str) -> bool:
    """A method of the project's, or a field such as `config.chat.stream`."""
    is_field = edge.kind in ("reads", "writes") and spelled.endswith(f".{short_name(edge.target)}")
    return edge.resolved and (is_field or edge.kind in INVOKING)


def _addresses(graph: Graph, path: str) -> Iterator[Shown]:
    """An endpoint that is compared, or given to a decorator, is one that the project itself serves."""
    file = graph.files[path]
    endpoints = [endpoint for endpoint in model_apis.ENDPOINTS if endpoint in file.text]
    lines = [at for at, line in enumerate(file.lines, 1) if any(one in line for one in endpoints)] if endpoints else []
    for operation in (operation for line in lines for operation in file.facts.operations_at(line)):
        owner = file.facts.symbols[operation.owner]
        address = next(filter(model_apis.is_endpoint, map(_text, walk(operation.value))), None)
        if not address or owner.is_test or operation.kind == "test" or operation.how == "decorator":
            continue
        if owner.kind == "function":
            yield Shown(f"It addresses `{address}`.", Span(path, owner.name, operation.start, operation.start), address)
        elif owner.kind == "variable" and address == _text(operation.value):
            homes = (edge.target for edge in graph.links(path).of(operation.owner) if edge.kind == "defines")
            flows = FlowGraph(Reader(graph))
            for site in (site for home in homes for site in reach_of(flows, start_at(flows, home), _STEPS).sites):
                user = graph.files[site.path].facts.symbols[site.owner]
                if site.role == "uses" and user.kind == "function":
                    yield Shown(f"It uses `{address}`.", Span(site.path, user.name, site.line, site.line), address)


def _bodies(graph: Graph, path: str) -> Iterator[Shown]:
    """A library of any name is given the fields of a request, as keywords or as an object."""
    file, links = graph.files[path], graph.links(path)
    for owner in sorted(file.terms.by_symbol(whole("model"))):
        symbol = file.facts.symbols[owner]
        operations = file.facts.operations(owner) if symbol.kind == "function" and not symbol.is_test else ()
        for call in (one.value for one in operations if one.kind == "call" and type(one.value) is Call):
            if any(model_apis.is_body(by_name(one)) for one in (call, *call.arguments)) and _is_outside(links, call):
                spelled = dotted(call.callee) or last_name(call.callee)
                span = Span(path, symbol.name, call.line, call.line)
                yield Shown(f"It gives `{spelled}` the body of a request.", span, spelled)


def _is_outside(links: Links, call: Call) -> bool:
    """Neither its callee nor an argument is a function of the project's, which could be the one to take the body."""
    edges = (edge for part in (call, *call.arguments) for edge in links.of_expression(part))
    return type(call.callee) is Attribute and not any(edge.kind in INVOKING for edge in edges)


def _text(string: Expression | None) -> str:
    if isinstance(string, Template):
        return "".join(piece if isinstance(piece, str) else "{}" for piece in string.parts)
    return text_of(string)


def _interfaces(graph: Graph, path: str) -> Iterator[Shown]:
    """The methods of the project's own interface, where an SDK's object is passed as a value of that type."""
    facts, conventions = graph.files[path].facts, graph.resolver(path).conventions
    for method in facts.symbols:
        if method.kind == "function" and method.parent and model_apis.may_be_method(method.short):
            for given in _outside_values(graph, ClassId(path, method.parent)):
                effect = conventions.effect_of(f"{given}.{method.short}") or ""
                if effect.startswith("model:") and model_apis.generates(effect):
                    text = f"It stands for `{label(effect)}`, whose object is passed as a `{method.parent}`."
                    yield Shown(text, heading(graph, node(path, method.name)), effect)


def _outside_values(graph: Graph, klass: ClassId) -> Iterator[str]:
    """The dotted names of the libraries' values that are passed for parameters of this type."""
    for function in dict.fromkeys(map(graph.origin, graph.incoming(klass.node, {"refers"}))):
        (path, name), symbol = place(function), graph.symbol(function)
        for position, parameter in enumerate(symbol.parameters if symbol else ()):
            if Instance(klass) in graph.resolver(path).contents(path, name, parameter.name):
                yield from _passed(graph, function, position, parameter.name)


def _passed(graph: Graph, function: str, position: int, keyword: str) -> Iterator[str]:
    for edge in graph.incoming(function, {"calls", "constructs"}):
        facts, resolver = graph.files[edge.path].facts, graph.resolver(edge.path)
        call = facts.body(edge.owner).calls.get(edge.use)
        given = by_name(call).get(keyword) or next(iter(call.arguments[position:] if call else ()), None)
        root = next((one for one in walk(given) if type(one) is Name), None)
        if root and (names := dotted(given)):
            values = resolver.opened(resolver.evaluate(edge.path, root.scope, named(*names.split("."))))
            yield from (value.name for value in values if type(value) is External)
