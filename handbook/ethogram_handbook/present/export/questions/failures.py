"""What happens when the model call fails: the retries and handlers that an error meets on its way out."""

import re
from collections.abc import Iterator

from ethogram_handbook.claims.units.anatomy.parts import Anatomy
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.model.edges import INVOKING
from ethogram_handbook.model.facts import Branch, FileFacts
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.words import TOKEN, listing
from ethogram_handbook.present.export.questions.answers import Question, groups_of
from ethogram_handbook.present.export.questions.excerpts import ERROR_TEST, Excerpt, Excerpter

_ATTEMPTS = re.compile(r"retry|retri|backoff|attempt|requer", re.IGNORECASE)
_RETRYING = re.compile(r"retry|retrie[sr]|backoff", re.IGNORECASE)
_MOST_CALLERS_UP = 4
_MOST_HELPERS = 4
_SHORT_HELPER = 20


def when_the_model_call_fails(graph: Graph, anatomy: Anatomy) -> Question:
    sites, way = anatomy.parts["model_call"], _way_out(anatomy)
    met: list[Excerpt] = []
    helpers: dict[str, None] = {}
    retrying, catching = [], []
    for callee, function in zip(["", *way], way, strict=False):
        code = Excerpter(graph, function)
        calls = _calls_of(graph, code, callee) if callee else [site.line for site in sites if site.node == function]
        retries, handlers = list(_retries(code, calls)), list(_handlers(code, calls))
        if function not in anatomy.to_model:
            handlers = [handler for handler in handlers if _may_catch(handler, met)]
            calls = [line for line in calls if not set(_handlers(code, [line])).isdisjoint(handlers)]
        if retries or handlers or not callee:
            code.add(*calls, *retries)
            for handler in handlers:
                code.add_block(handler)
            met += code.done()
        retrying += [f"`{label(function)}`"] if retries else []
        catching += [f"`{label(function)}`"] if handlers else []
        helpers |= dict.fromkeys(_helpers(graph, code))
    told = [f"The model is called in `{label(way[0])}`." if way else "No call of a model was found."]
    told.append(
        f"It is retried in {listing(retrying)}." if retrying else "No retry was found; its library may have one."
    )
    told.append(f"Errors are handled in {listing(catching)}." if catching else "No handler was found.")
    how = [one for helper in list(helpers)[:_MOST_HELPERS] if helper not in way for one in _how(graph, helper)]
    groups = groups_of({"What an error meets on its way out, nearest first": met, "How it is retried": how})
    return Question("fails", "When the model fails", "What happens when the model call fails?", " ".join(told), groups)


def _way_out(anatomy: Anatomy) -> list[str]:
    """From the function that calls the model up to the loop, and on towards the entry."""
    way = anatomy.to_model[::-1]
    callers = {step.callee: step.caller for step in reversed(anatomy.route)}
    for _ in range(_MOST_CALLERS_UP):
        if way and (caller := callers.get(way[-1])):
            way.append(caller)
    return list(dict.fromkeys(way))


def _calls_of(graph: Graph, code: Excerpter, callee: str) -> list[int]:
    targets = {callee, *ancestors(graph, callee)}
    return [edge.line for edge in code.edges if edge.target in targets and edge.kind in INVOKING]


def _retries(code: Excerpter, calls: list[int]) -> Iterator[int]:
    """A loop of attempts around the call, or a decorator, helper or argument that is named for retrying."""
    for branch in (branch for line in calls for branch in code.facts.conditions_at(line)):
        if branch.kind == "loop" and _ATTEMPTS.search(branch.test):
            yield branch.line
            yield from list(code.exits(branch.end + 1, code.symbol.end))[:1]  # when the attempts are used up
    for use in code.facts.uses:
        if code.holds(use.line) and use.kind in (UseKind.CALL, UseKind.DECORATE):
            names = (*use.names[-1:], *(use.arguments.keywords if use.arguments else ()))
            is_near = use.kind is UseKind.DECORATE or any(0 <= line - use.line < _SHORT_HELPER for line in calls)
            if is_near and any(map(_RETRYING.search, names)):
                yield use.line


def _handlers(code: Excerpter, calls: list[int]) -> Iterator[Branch]:
    for line in calls:
        for attempt in code.facts.conditions_at(line):
            if attempt.kind == "try":
                yield from _handlers_of(code.facts, attempt)
        yield from _error_test(code, line)


def _may_catch(handler: Branch, below: list[Excerpt]) -> bool:
    """Above the loop, most handlers are there for other errors. These catch anything, or what the code below names."""
    caught = set(TOKEN.findall(handler.test))
    named = {name for excerpt in below for row in excerpt.rows for name in TOKEN.findall(row.code)}
    return handler.kind != "handler" or not caught or not caught.isdisjoint(named | {"Exception", "BaseException"})


def _handlers_of(facts: FileFacts, attempt: Branch) -> Iterator[Branch]:
    """Those that follow it directly. A `try` inside one of them has handlers too, which are not this one's."""
    around, reached = set(facts.conditions_at(attempt.line)) - {attempt}, attempt.end
    for branch in sorted(facts.branches, key=lambda branch: branch.line):
        if branch.line >= reached and branch != attempt:
            if branch.kind != "handler" or not set(facts.conditions_at(branch.line)) - {branch, attempt} <= around:
                return
            reached = branch.end
            yield branch


def _error_test(code: Excerpter, line: int) -> Iterator[Branch]:
    """Where errors are values: the first test of one that follows the call, at the call's own depth or above."""
    around = set(code.facts.conditions_at(line))
    for branch in sorted(code.branches, key=lambda branch: branch.line):
        is_test = branch.line >= line and branch.kind in ("if", "case") and ERROR_TEST.search(branch.test)
        if is_test and set(code.facts.conditions_at(branch.line)) - {branch} <= around:
            yield branch
            return


def _helpers(graph: Graph, code: Excerpter) -> Iterator[str]:
    """The project's functions that its lines use for retrying."""
    for edge in code.edges:
        symbol = graph.symbol(edge.target)
        if symbol and symbol.kind == "function" and code.shows(edge.line) and _RETRYING.search(symbol.name):
            yield edge.target


def _how(graph: Graph, helper: str) -> list[Excerpt]:
    code = Excerpter(graph, helper)
    code.add(*(branch.line for branch in code.branches if branch.kind == "loop"))
    for branch in code.branches:
        if branch.kind == "handler" and code.keys:
            code.add_block(branch)
    if not code.keys:
        code.add(*code.exits(code.symbol.start, code.symbol.end))
    return code.done()
