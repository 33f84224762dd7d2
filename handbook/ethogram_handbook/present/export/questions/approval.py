"""Who approves a command: the functions that decide, where they are asked, and what follows from their answer."""

from collections.abc import Iterable, Iterator

from ethogram_handbook.claims.units.anatomy.parts import Anatomy
from ethogram_handbook.claims.units.claims.weighing import is_about_permission, names_a_setting
from ethogram_handbook.claims.units.vocabulary import words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.model.edges import INVOKING, Edge
from ethogram_handbook.model.ids import kind_of, label, node, place
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.export.questions.answers import Question, groups_of
from ethogram_handbook.present.export.questions.excerpts import (
    ERROR_TEST,
    Excerpt,
    Excerpter,
    is_product,
    lines_by_function,
)
from ethogram_handbook.source.paths import role_of, stem_of

_SHELL = frozenset(words_in("shell bash"))
_MOST_FOR_THE_SHELL = 6
_MOST_OTHERS = 4
_MOST_HELPERS = 5
_MOST_ANSWERS = 14
_SHORT_FUNCTION = 30
_NEAR = 25


def who_approves(graph: Graph, anatomy: Anatomy) -> Question:
    deciders = [site.node for site in anatomy.parts["approval"]]
    asked = {f: lines for f, lines in lines_by_function(graph, _callers(graph, deciders)).items() if f not in deciders}
    on_the_way = [function for function in asked if function in anatomy.to_tool]
    for_shell = [function for function in asked if _is_for_the_shell(function)][:_MOST_FOR_THE_SHELL]
    first = list(dict.fromkeys([*for_shell, *on_the_way]))
    others = [function for function in asked if function not in first][: 0 if for_shell else _MOST_OTHERS]
    helpers = list(dict.fromkeys(f for f in _helpers(graph, deciders) if f not in (*deciders, *asked)))[:_MOST_HELPERS]
    rules = [f for f in _shell_rules(graph) if f not in (*deciders, *helpers, *first)][:_MOST_FOR_THE_SHELL]
    runs = anatomy.parts["tool_dispatch"][:1]
    excerpts = {
        "Where approval is sought": [one for f in (*first, *others) for one in _asking(graph, f, asked[f])],
        "How it is decided": [one for function in (*deciders, *helpers) for one in _deciding(graph, function)],
        "Rules for shell commands": [one for function in rules for one in _deciding(graph, function)],
        "What then runs the tool": [one for site in runs for one in Excerpter(graph, site.node).add(site.line).done()],
    }
    if deciders:
        lead = f"It is decided in {listing(f'`{label(function)}`' for function in deciders)}."
        lead += f" {len(asked)} other functions ask." if len(asked) > len(first) + len(others) else ""
    else:
        lead = "No prompt or policy check was found between the model's reply and the tool that it asks for."
    return Question("approves", "Who approves", "Who approves a shell command?", lead, groups_of(excerpts))


def _is_for_the_shell(function: str) -> bool:
    path, name = place(function)
    return not _SHELL.isdisjoint((*words_in(stem_of(path)), *words_in(name)))


def _callers(graph: Graph, functions: list[str]) -> Iterator[Edge]:
    for target in (target for function in functions for target in (function, *ancestors(graph, function))):
        yield from (edge for edge in graph.incoming(target, {"calls"}) if is_product(graph, edge))


def _helpers(graph: Graph, deciders: Iterable[str]) -> Iterator[str]:
    """What they call that is itself named for permission."""
    for edge in (edge for function in deciders for edge in Excerpter(graph, function).edges):
        symbol = graph.symbol(edge.target) if edge.kind in INVOKING and edge.resolved else None
        if symbol and symbol.kind == "function" and is_about_permission(symbol.short):
            yield edge.target


def _shell_rules(graph: Graph) -> list[str]:
    """The functions of a shell tool that are named for permission, such as its list of safe commands. Longest first."""
    paths = (path for path in graph.files if role_of(path) == "product" and _is_for_the_shell(node(path, "")))
    found = {
        node(path, symbol.name): symbol.end - symbol.start
        for path in sorted(paths)
        for symbol in graph.files[path].facts.symbols
        if symbol.kind == "function" and not symbol.is_test and is_about_permission(symbol.short)
    }
    return sorted(found, key=lambda function: -found[function])


def _asking(graph: Graph, function: str, calls: list[int]) -> list[Excerpt]:
    """The call, what it depends on, and the first test after it, which acts on the answer."""
    code = Excerpter(graph, function).add(*calls)
    tests = sorted((branch for branch in code.branches if branch.kind in ("if", "case")), key=lambda b: b.line)
    for line in calls:
        near = [test for test in tests if line in code.heading(test) or 0 < test.line - line <= _NEAR]
        for test in [test for test in near if not ERROR_TEST.search(test.test)][:1]:
            code.add_block(test)
        code.explain(code.facts.conditions_at(line)[-1:], range(code.symbol.start + 1, line))
    return code.done()


def _deciding(graph: Graph, function: str) -> list[Excerpt]:
    """Its answers, where it asks the user, and its tests of settings. A short function is shown whole."""
    code = Excerpter(graph, function)
    exits = code.exits(code.symbol.start, code.symbol.end)
    code.add(*[line for line, keyword in exits.items() if keyword not in ("break", "continue")][:_MOST_ANSWERS])
    code.add(*(edge.line for edge in code.edges if edge.kind == "effect" and kind_of(edge.target) == "input"))
    if code.symbol.end - code.symbol.start <= _SHORT_FUNCTION:
        return code.add_body().done()
    own_state = {edge.line for edge in code.edges if edge.kind == "reads" and place(edge.target).path == code.file.path}
    for test in (branch for branch in code.branches if branch.kind == "if" and branch.end - branch.start < 3):
        if names_a_setting(test.test) or is_about_permission(test.test) or test.line in own_state:
            code.add(test.start, is_key=False)
    return code.done()
