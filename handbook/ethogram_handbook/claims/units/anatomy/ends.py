"""The far end of an agent: the places where a request leaves for a model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls
from ethogram_handbook.claims.units.anatomy.tools import effect_field
from ethogram_handbook.claims.units.vocabulary import words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.flows import Argument, Assigned, Computed, Entry, LiteralValue, Sink, Tested
from ethogram_handbook.model.ids import kind_of, node
from ethogram_handbook.model.uses import Named, Use, UseKind

_ENDPOINT = re.compile(
    r"chat/completions|/v1/(?:messages|responses|completions)\b(?!/)|(?:stream)?[gG]enerateContent\b"
    r"|/api/(?:chat|generate)$|/converse(?:-stream)?$|\}/(?:messages|responses)$"
)
_CONVERSATION = frozenset(words_in("messages prompt contents history"))
_SDK, _ENDPOINT_COST, _LIKELY, _ADAPTER, _UNSURE = 0.0, 0.5, 1.0, 5.0, 6.0
_NEAR = 4.0


@dataclass(frozen=True)
class End:
    function: str
    line: int
    through: str  # the call or the address, as the code spells it, if one was found
    doubt: float  # as a distance: how much further away a sure end may be, and still be preferred
    is_address: bool = False


def files_about_models(graph: Graph, paths: set[str]) -> list[str]:
    named = {path for word in words.PROVIDERS for path in graph.postings[word]}
    model, completion, messages = (set(graph.postings[word]) for word in words_in("model completions messages"))
    prompt = set(graph.postings["prompt"])
    return sorted(paths & (named | (model & messages & (completion | prompt))))


def model_ends(graph: Graph, paths: set[str]) -> dict[str, End]:
    """The surest end in each function that has one."""
    found: dict[str, End] = {}
    for path in files_about_models(graph, paths):
        for end in (*_calls(graph, path), *_addresses(graph, path)):
            if words.NOT_CHAT.isdisjoint((*words_in(end.through), *words.own_words(end.function))) and (
                end.function not in found or end.doubt < found[end.function].doubt
            ):
                found[end.function] = end
    return found


def adapters(calls: Calls) -> Iterator[End]:
    """Functions that take a conversation and reach the network, for providers whose address is put together."""
    graph = calls.graph
    candidates = [
        routine
        for routine in calls.routines.values()
        if routine.is_function
        and not words.ASKING.isdisjoint(words.own_words(routine.id)[:1])
        and not words.PROVIDERS.isdisjoint(words_in(routine.id))
        and words.NOT_CHAT.isdisjoint(words_in(routine.name))
    ]
    network = effect_field(calls, "network") if candidates else None
    for routine in candidates:
        symbol = graph.symbol(routine.id)
        taken = {word for parameter in symbol.parameters for word in words_in(parameter.name)} if symbol else set()
        if network and network.gap(routine.id) <= _NEAR and not (_CONVERSATION | {"request", "req"}).isdisjoint(taken):
            yield End(routine.id, routine.start, "", _ADAPTER)


def _calls(graph: Graph, path: str) -> Iterator[End]:
    file, links = graph.files[path], graph.links(path)
    facts = file.facts
    spelled = re.compile(rf"(?:^|\.)(?:{graph.resolver(path).conventions.model_calls})$")
    given: dict[int, set[str]] | None = None
    for index, use in enumerate(facts.uses):
        if (
            use.kind not in (UseKind.CALL, UseKind.READ)
            or not use.chain
            or not use.names
            or facts.symbols[use.owner].is_test
        ):
            continue
        edges, dotted = links.at(index), use.chain.dotted
        if use.kind is UseKind.READ and not (use.chain.steps and spelled.search(dotted)):
            continue  # unless the SDK's method is handed to something that calls it, as a retry does
        function = node(path, facts.symbols[use.owner].name)
        effects = {kind_of(edge.target) for edge in edges if edge.kind == "effect"}
        is_own = any(edge.kind in INVOKING and edge.resolved for edge in edges)
        if "model" in effects or (not is_own and spelled.search(dotted)):
            yield End(function, use.line, dotted, _SDK)
        elif "network" in effects and {"messages", "model"} <= _keys_written(facts, use.owner):
            yield End(function, use.line, dotted, _LIKELY)
        elif not is_own and use.arguments and {"model", "messages"} <= set(use.arguments.keywords) and _is_verb(use):
            yield End(function, use.line, dotted, _UNSURE if edges else _LIKELY)
        elif _may_ask(use) and not any(edge.kind == "calls" for edge in edges):
            given = _names_given(facts) if given is None else given
            if not _CONVERSATION.isdisjoint(given[index]):
                may_be_own = any(site.line == use.line for site in links.unresolved)
                yield End(function, use.line, dotted, _UNSURE if may_be_own else _LIKELY)


def _is_verb(use: Use) -> bool:
    """Whether it does something, and does not only make a request object or count one."""
    said = words_in(use.names[-1].removeprefix("a") if use.names[-1][:4] in ("acom", "acre") else use.names[-1])
    return bool(said) and use.names[-1][0].islower() and said[0] in words.ASKING | {"creat", "send"}


def _may_ask(use: Use) -> bool:
    """Whether it reads like `llm.invoke` or `agent.Stream`."""
    *receiver, method = use.names or [""]
    if not receiver or not (verb := words_in(method.removeprefix("a") if method[:4] in ("ainv", "astr") else method)):
        return False
    return verb[0] in words.ASKING and not {"model", "llm", "lm", "agent", "chain"}.isdisjoint(words_in(receiver[-1]))


def _keys_written(facts: FileFacts, owner: int) -> set[str]:
    written = (use.subject for use in facts.uses if use.owner == owner and use.kind is UseKind.WRITE)
    return {subject.name for subject in written if isinstance(subject, Named)}


def _names_given(facts: FileFacts) -> dict[int, set[str]]:
    """For each call, the words of its keywords, of its arguments' fields, and of the variables that it is given."""
    given: dict[int, set[str]] = defaultdict(set)
    for flow in facts.flows:
        sink, names = flow.sink, [getattr(flow.source, "last_name", "")]
        while isinstance(sink, Entry):
            names.append(sink.key)
            sink = sink.into
        if isinstance(sink, Argument):
            given[sink.call].update(word for name in (*names, sink.keyword) for word in words_in(name))
    return given


def _addresses(graph: Graph, path: str) -> Iterator[End]:
    facts = graph.files[path].facts
    for flow in facts.flows:
        source = flow.source
        if not (isinstance(source, LiteralValue) and isinstance(source.value, str)):
            continue
        symbol = facts.symbols[flow.owner]
        if "/" not in source.value or " " in source.value or not _ENDPOINT.search(source.value) or symbol.is_test:
            continue
        if _is_served(facts, flow.sink):
            continue
        holder = node(path, symbol.name)
        if symbol.kind == "function":
            yield End(holder, flow.line, source.value, _ENDPOINT_COST, is_address=True)
        elif symbol.kind == "variable" and isinstance(flow.sink, Assigned):
            for edge in graph.incoming(holder, {"reads"}):
                yield End(graph.origin(edge), edge.line, symbol.short, _ENDPOINT_COST, is_address=True)


def _is_served(facts: FileFacts, sink: Sink) -> bool:
    """An address that is compared, or given to a router, is one that the project answers at."""
    while isinstance(sink, Computed):
        sink = sink.into
    if isinstance(sink, Argument):
        names = facts.uses[sink.call].names
        return not {"app", "router", "route", "mux", "handl", "server"}.isdisjoint(words_in(".".join(names)))
    return isinstance(sink, Tested)
