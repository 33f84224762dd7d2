"""The functions that build the system prompt."""

import math
from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Field
from ethogram_handbook.claims.units.anatomy.parts import Scored
from ethogram_handbook.claims.units.anatomy.routines import Way
from ethogram_handbook.claims.units.vocabulary import file_words, is_aside, own_words, owner_words, words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import CONSTRUCTORS, FileFacts
from ethogram_handbook.model.flows import Argument, Assigned, Computed, Entry, LiteralValue, Sink, Tested
from ethogram_handbook.model.ids import kind_of, node
from ethogram_handbook.model.uses import UseKind


def _name_of(facts: FileFacts, sink: Sink) -> str:
    """What the code calls the place that a value goes to."""
    while isinstance(sink, Computed):
        sink = sink.into
    if isinstance(sink, Assigned):
        return sink.target.last_name if isinstance(sink.target, Chain) else sink.target.name
    if isinstance(sink, Argument):
        return sink.keyword or "".join(facts.uses[sink.call].names[-1:])
    return sink.key if isinstance(sink, Entry) else ""


def _is_kept_as_prompt(facts: FileFacts, sink: Computed) -> bool:
    name = _name_of(facts, sink)
    return isinstance(sink.into, Assigned | Entry) and words.is_system_prompt(name) and len(words_in(name)) > 1


def _evidence(graph: Graph, path: str) -> Iterator[tuple[str, str, int]]:
    """Functions that compose the system prompt or return it, make a system message, or fill a template."""
    facts, links = graph.files[path].facts, graph.links(path)
    for flow in facts.flows:
        source = flow.source
        if isinstance(flow.sink, Computed) and _is_kept_as_prompt(facts, flow.sink):
            yield "composes", node(path, facts.symbols[flow.owner].name), flow.line
        if isinstance(source, LiteralValue):
            if source.value == "system" and isinstance(flow.sink, Entry | Argument):
                is_role = isinstance(flow.sink, Argument) and "messag" in words_in(_name_of(facts, flow.sink))
                if is_role or _name_of(facts, flow.sink) == "role":
                    yield "role", node(path, facts.symbols[flow.owner].name), flow.line
                    beside = (edge for edge in links.of(flow.owner) if edge.line == flow.line and edge.kind == "calls")
                    yield from (("taken", edge.target, 0) for edge in beside)
        elif isinstance(source, Chain) and not isinstance(flow.sink, Tested):
            if source.last_name.lower() == "system" and "role" in words_in(source.dotted):
                yield "role", node(path, facts.symbols[flow.owner].name), flow.line
            elif words.is_system_prompt(_name_of(facts, flow.sink)):
                yield from (("taken", edge.target, 0) for edge in links.at(flow.use) if edge.kind == "calls")
    renders = graph.resolver(path).conventions.renderers | {"render"}
    for use in facts.uses:
        if use.kind is UseKind.CALL and use.chain and use.chain.last_name in renders:
            yield "renders", node(path, facts.symbols[use.owner].name), use.line


def _by_name(function: str) -> float:
    own = own_words(function)
    if not own:
        return 0.0
    said = set(own)
    if said & {"system", "sys"} and said & words.TEXTS:
        named = 1.0
    elif said & words.PROMPTS and not said & {"user", "multilin", "input", "ask", "mcp", "editor"}:
        named = 0.5 if said <= words.PROMPTS | words.BUILDING | {"core", "base", "agent", "default"} else 0.25
    elif own[0] in words.BUILDING and words.PROMPTS.intersection(owner_words(function)):
        named = 0.5 if len(own) == 1 else 0.2
    elif own[0] in words.BUILDING and "messag" in own and len(own) == 2:
        named = 0.2
    else:
        return 0.0
    return named


def _is_building(function: str) -> bool:
    """Whether its name starts as a builder's does, or is just what it gives, as `coder_prompt` is."""
    own = own_words(function)
    is_noun = own[-1] in words.PROMPTS and own[0] not in words.DESCRIBING
    return is_noun or own[0] in words.BUILDING | words.PROMPTS | {"system", "load"}


def prompt_builders(calls: Calls, from_route: Field) -> list[Scored]:
    graph = calls.graph
    paths = {routine.path for routine in calls.routines.values()}
    about = {path for word in (*words.PROMPTS, "messag") for path in graph.postings[word]}
    counts: Counter[tuple[str, str]] = Counter()
    lines: dict[tuple[str, str], int] = {}
    for path in sorted(paths & about & set(graph.postings["system"])):
        for kind, function, line in _evidence(graph, path):
            for one in (function, *(calls.implementations(function) if kind == "taken" else ())):
                counts[kind, one] += 1
                lines.setdefault((kind, one), line)
    found = []
    for function, routine in calls.routines.items():
        composes = counts["composes", function] > 0
        if not routine.is_function or (routine.short in CONSTRUCTORS and not composes):
            continue
        is_taken, has_role, renders = (counts[kind, function] > 0 for kind in ("taken", "role", "renders"))
        named = _by_name(function)
        if not (named or has_role or composes) or any(kind_of(effect.target) == "input" for effect in routine.effects):
            continue
        score = named + 0.45 * is_taken + 0.3 * has_role + 0.2 * renders + 0.4 * composes
        score += 0.15 * bool(words.PROMPTS.intersection(file_words(function)))
        score *= 0.25 + 0.75 * math.exp(-from_route.gap(function) / 10)
        score *= min(1.0, 0.45 + routine.length / 30) * (0.4 if is_aside(function) else 1.0)
        score *= 1.0 if not named or _is_building(function) else 0.3
        score *= 0.5 if words.PROVIDERS.intersection(owner_words(function)) else 1.0  # it only converts the message
        if routine.length < 4 and not any(call.way in (Way.CALLS, Way.READS) for call in routine.calls):
            continue  # it only hands a field over
        if has_role:
            line, text = lines["role", function], "Makes the message with the system role."
        elif composes:
            line, text = lines["composes", function], "Puts it together."
        elif renders:
            line, text = lines["renders", function], "Fills in its template."
        else:
            line, text = 0, "What it returns is taken as the system prompt." if is_taken else ""
        if score > 0.22:
            found.append(Scored(function, score, line, text))
    return found
