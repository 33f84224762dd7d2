"""Drafts what starts a unit, what it does when all goes well, and which of its steps have to be allowed."""

from collections.abc import Iterator

from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.claims.units.claims.weighing import (
    NOTHING,
    Weighed,
    is_about_permission,
    is_chatter,
    is_presentation,
    is_rule,
    is_small,
    is_step,
    names_a_setting,
    the_best,
)
from ethogram_handbook.claims.units.conditions import condition_at, leaves_at, succeeds_at
from ethogram_handbook.claims.units.prose import EFFECTS, told
from ethogram_handbook.claims.units.view import Body, UnitView, cite, cite_edge, spelled
from ethogram_handbook.claims.units.vocabulary import words_in
from ethogram_handbook.index.excerpts import statement_at
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.chains import Prefixed
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import kind_of, label, place, short_name
from ethogram_handbook.model.words import listing

_REGISTERING = frozenset(
    words_in(
        """route get post put patch delete websocket command callback group tool action resource prompt on handler hook
        register task receiver listen listens event subscribe exception middleware schedule"""
    )
)
_EXAMINED, _LEADERS = 10, 3
_MOST_TRIGGERS, _MOST_PATHS, _MOST_GATES = 2, 4, 4
_MOST_STEPS = 5
_SHORTEST_BEHAVIOUR = 12


def triggers(view: UnitView) -> list[Draft]:
    """How the leading functions are entered from outside the unit."""
    return the_best(
        (list(_triggers(view, body, rank)) for rank, body in enumerate(view.bodies[:_EXAMINED])), _MOST_TRIGGERS
    )


def _triggers(view: UnitView, body: Body, rank: int) -> Iterator[Weighed]:
    graph, symbol = view.graph, body.symbol
    if (
        symbol.kind != "function"
        or symbol.short in CONSTRUCTORS
        or (rank and symbol.end - symbol.start < _SHORTEST_BEHAVIOUR)
    ):
        return
    registrations = [text for text in symbol.decorators if _registers(text)]
    ways = list(view.ways_in(body))
    outside = [edge for edge in ways if not view.holds(graph.origin(edge))]
    if registrations and not ways and not rank:
        heading = body.cite(symbol.start, symbol.start + len(symbol.decorators))
        text = f"`{body.name}` is registered by `@{registrations[0]}`. {told(symbol, 100)}".strip()
        yield Weighed(1.0, Draft(text, (heading if "…" not in text and len(text) < 90 else body.id,)))
    elif outside:
        outside.sort(key=lambda edge: (not edge.resolved, edge.kind == "refers", edge.path, edge.line))
        found = _called_from(graph, body, outside)
        if found.interest >= 1 or (rank == 0 and is_small(graph)):
            yield found


def _registers(decorator: str) -> bool:
    called = decorator.partition("(")[0]
    return called != decorator.partition(".")[0] and not _REGISTERING.isdisjoint(words_in(called.rpartition(".")[2]))


def _called_from(graph: Graph, body: Body, edges: list[Edge]) -> Weighed:
    first, origin = edges[0], graph.origin(edges[0])
    caller, file = label(origin), graph.files[first.path]
    condition = condition_at(file, first.line, in_test=short_name(first.target))
    if "__main__" in condition.tests or (not first.owner and first.path.endswith("__main__.py")):
        text = f"`{body.name}` runs when {first.path} is started as a program."
        return Weighed(0.5, Draft(text, (cite_edge(graph, first), body.cite(body.symbol.start))))
    is_only_site = sum(graph.origin(edge) == origin for edge in edges) == 1
    # An earlier exit may keep the call from happening, so the condition is told as necessary and not as enough.
    is_plain = not condition.has("else") and not condition.has("handler") and "no other case" not in str(condition)
    when = str(condition) if is_only_site and (is_plain or condition.has("handler")) else ""
    when = f" only{when}" if when and is_plain else when
    spans = condition.spans((first.line, first.line)) if when else [(first.line, first.line)]
    evidence, use = [cite(origin, *span) for span in spans], graph.use_of(first)
    is_telling = condition.has("handler") or condition.has("case") or any(map(is_rule, condition.branches))
    is_evident = not set(words_in(condition.tests)).isdisjoint(words_in(body.symbol.short))  # "list" leads to `list`
    is_telling &= is_small(graph) or names_a_setting(condition.tests) or not is_evident
    interest = 1.0 if when and is_telling and not is_presentation(origin) and first.target == body.id else 0.0
    if use and use.chain and isinstance(prefixed := use.chain.last, Prefixed):
        text = f"`{caller}` looks up `{body.name}` by name, among the methods that begin `{prefixed.prefix}`"
        interest = 1.0
    elif first.kind == "refers":
        text = f"`{caller}` hands `{body.name}` over to be called later{when}"
    elif first.target != body.id:
        text = f"`{body.name}` is one implementation of `{label(first.target)}`, which `{caller}` calls{when}"
    else:
        text = f"`{caller}` {'calls' if when or condition.is_empty else 'can call'} `{body.name}`{when}"
    sure = [edge for edge in edges if edge.resolved and edge.target == first.target]
    others = list({graph.origin(edge): edge for edge in sure if graph.origin(edge) != origin}.values())
    if others:
        text += f". Its other callers include {listing(f'`{label(graph.origin(edge))}`' for edge in others[:2])}"
        evidence += (cite_edge(graph, edge) for edge in others[:2])
    elif any(graph.origin(edge) != origin for edge in edges):
        text += ". It may have other callers"
    evidence += [body.cite(body.symbol.start)] if first.target != body.id or not first.resolved else []
    facts = () if first.kind == "refers" else (f"calls {label(first.target)}",)
    doc = told(body.symbol, 100)
    text = f"{text}. Its job: {doc}" if doc else f"{text}."
    return Weighed(interest, Draft(text, tuple(evidence), facts))


def success_path(view: UnitView) -> list[Draft]:
    found = (list(_path(view, body, rank)) for rank, body in enumerate(view.bodies[:_EXAMINED]))
    return [*the_best(found, _MOST_PATHS), *gates(view, about_permission=False)]


def _path(view: UnitView, body: Body, rank: int) -> Iterator[Weighed]:
    """A function that runs a process, or in a small project one that leads. Elsewhere a list of callees says little."""
    graph = view.graph
    if body.symbol.kind != "function" or body.symbol.short in CONSTRUCTORS:
        return
    main = _on_every_success(graph, body)
    calls = [edge for edge in main if not edge.target.startswith(f"{body.id}.") and edge.target != body.id]
    steps = list({edge.target: edge for edge in reversed(calls) if is_step(graph, edge)}.values())[::-1]
    steps = sorted(sorted(steps, key=lambda edge: -_bulk(view, edge))[:_MOST_STEPS], key=lambda edge: edge.line)
    acts = [edge for edge in main if edge.kind == "effect" and kind_of(edge.target) != "exit" and edge.resolved]
    effects = {EFFECTS[kind_of(edge.target)]: edge for edge in reversed(acts)}
    loads = dict.fromkeys(
        place(edge.target).path for edge in main if edge.kind == "reads" and edge.target.endswith("::")
    )
    doings = [f"calls {listing((f'`{label(edge.target)}`' for edge in steps), _MOST_STEPS)}"] if steps else []
    for what, edge in effects.items():
        code = statement_at(body.file, edge.line, 130)[0]
        doings.append(
            what + (f": `{code}`" if _is_acting(edge) and "…" not in code else f" through `{spelled(graph, edge)}`")
        )
    doings += [f"loads {listing(loads, 3)}"] if loads else []
    doc, runs = told(body.symbol, 120), any(doing.startswith(f"{EFFECTS['subprocess']}:") for doing in doings)
    if doings and (runs or (is_small(graph) and (rank < _LEADERS or effects))):
        last = max((edge.line for edge in (*steps, *effects.values())), default=0)
        stays = not any(leaves_at(body.file, line) for line in range(body.symbol.start, last))
        unless = "Unless it leaves early" if is_small(graph) else "Unless it fails first"
        if doc:
            text = f"`{body.name}`: {doc} {'It' if stays else f'{unless}, it'}"
        else:
            text = f"`{body.name}`" if stays else f"{unless}, `{body.name}`"
        called = tuple(f"calls {label(edge.target)}" for edge in steps)
        interest = min(0.5 * len(steps) + runs, 2.5)
        yield Weighed(interest, Draft(f"{text} {'; '.join(doings)}.", (body.id,), called))


def _on_every_success(graph: Graph, body: Body) -> list[Edge]:
    """The edges under no condition, as far as the first way out that is no failure.

    In a small project such a way out is a guard that has a claim of its own, so the path goes on.
    """
    file, own = body.file, body.file.facts.named[body.name]
    aside = [(note.start, note.end) for note in body.notes if note.kind != "handler"]
    lines = range(body.symbol.start, body.symbol.end + 1) if not is_small(graph) else ()
    end = next((line for line in lines if succeeds_at(file, line, own)), body.symbol.end)
    return [
        edge
        for edge in body.edges
        if edge.owner == own
        and edge.line <= end
        and not any(start < edge.line <= last for start, last in aside)
        and condition_at(file, edge.line, in_test=short_name(edge.target)).is_empty
    ]


def _is_acting(effect: Edge) -> bool:
    return kind_of(effect.target) in ("model", "network", "subprocess")


def _bulk(view: UnitView, call: Edge) -> float:
    symbol = view.graph.symbol(call.target)
    return (min(symbol.end - symbol.start, 60) if symbol else 0) * (2 if view.holds(call.target) else 1)


def gates(view: UnitView, *, about_permission: bool) -> list[Draft]:
    """Steps that run only with someone's approval, or else only under a setting."""
    found = (list(_gates(view.graph, body, about_permission)) for body in view.bodies[: 2 * _EXAMINED])
    return the_best(found, _MOST_GATES)


def _gates(graph: Graph, body: Body, about_permission: bool) -> Iterator[Weighed]:
    """Each test that is said is necessary, so the claim holds whatever else has to be so."""
    for branch in body.branches if not is_presentation(body.id) else ():
        is_wanted = is_about_permission(branch.test) == about_permission and (
            about_permission or names_a_setting(branch.test)
        )
        if branch.kind != "if" or "…" in branch.test or "len(" in branch.test or not is_wanted:
            continue
        if any(outer.kind in ("else", "handler") for outer in body.file.facts.conditions_at(branch.start)):
            continue  # what came first would be left unsaid
        calls = [edge for edge in body.edges if edge.kind == "calls"]
        elsewhere = {
            edge.target for edge in calls if not branch.start <= edge.line <= branch.end or edge.line == branch.line
        }
        steps = {edge.target: edge for edge in reversed(calls) if edge.target not in elsewhere and is_step(graph, edge)}
        direct = (edge for edge in steps.values() if body.file.facts.conditions_at(edge.line)[-1:] == [branch])
        shown = sorted((edge for edge in direct if not is_chatter(label(edge.target))), key=lambda edge: edge.line)[:2]
        if shown and not branch.test.endswith(NOTHING):
            names = listing(f"`{label(edge.target)}`" for edge in shown)
            heading = (branch.line, max(branch.line, branch.start - 1))
            is_near = shown[-1].line - branch.line < 12
            spans = [(branch.line, shown[-1].line)] if is_near else [heading, *((e.line, e.line) for e in shown)]
            text = f"`{body.name}` calls {names} only if `{branch.test}`."
            facts = tuple(f"calls {label(edge.target)}" for edge in shown)
            yield Weighed(len(shown), Draft(text, tuple(body.cite(*span) for span in spans), facts))
