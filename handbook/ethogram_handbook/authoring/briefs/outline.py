"""The first brief: the project from facts, for a writer to name its behaviours from."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from ethogram_handbook.authoring import procedure
from ethogram_handbook.authoring.briefs import deciding
from ethogram_handbook.authoring.briefs.shapes import Brief, Module, text
from ethogram_handbook.claims.units.coverage import cited_lines, coverage_of
from ethogram_handbook.claims.units.harness import entries, model_calls
from ethogram_handbook.claims.units.model_calls import Shown
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.topics import settings
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.coverage import coverage_result
from ethogram_handbook.present.overview import system_summary
from ethogram_handbook.present.result import fitted, paged
from ethogram_handbook.source.paths import role_of, stem_of

OUTLINE = "outline"
_PLACES, _SETTINGS, _DOCUMENTS, _GAPS, _UNITS = 3, 15, 24, 8, 120
_FUNCTIONS = 12  # of a file
_FEWEST_BEHAVIOURS, _MOST_BEHAVIOURS, _BEHAVIOURS_BY_ROOT = 6, 80, 0.7
_FOR_TESTS = 2.0  # a feature that is loaded by name has no users, but it has tests
_NEXT = "Then call submit_unit once, with the behaviours in `units`, and ask for each one's brief."


def outline_brief(snapshot: Snapshot, offset: int, budget: int, paths: Sequence[str] = ()) -> Brief:
    """Of the whole project, or of some of its files."""
    opening: Brief = {"unit": OUTLINE, "title": snapshot.graph.root.name} if offset else _opening(snapshot, budget)
    modules, others = _modules(snapshot, paths), "module[s] that [is|are] smaller or less used"
    functions = sum(snapshot.graph.files[module["path"]].functions for module in modules)
    by_size = round(_BEHAVIOURS_BY_ROOT * math.sqrt(functions))
    opening["behaviours"] = min(_MOST_BEHAVIOURS, max(min(_FEWEST_BEHAVIOURS, functions), by_size))

    def build(shown: Sequence[Module]) -> Brief:
        return opening | {"modules": list(shown)}

    return paged(build, text, modules, offset, others, budget)


def contents_brief(snapshot: Snapshot, scopes: Sequence[Span], budget: int) -> Brief:
    """The functions of some files or classes, so that a behaviour can cover just those that decide it."""
    graph, worth = snapshot.graph, defaultdict[tuple[str, int], float](float)
    for offer in deciding.ranked(graph, scopes, "", cited_lines(snapshot), lambda _: True).rows:
        worth[offer.path, offer.owner] += offer.worth
    ranked: dict[str, list[Symbol]] = {scope.path: [] for scope in scopes}
    for path, index in sorted(worth, key=worth.__getitem__, reverse=True):
        if (symbol := graph.files[path].facts.symbols[index]).kind == "function":
            ranked[path].append(symbol)

    def build(count: int) -> Brief:
        functions = {path: _functions(symbols, count) for path, symbols in ranked.items()}
        return {"unit": OUTLINE, "functions": functions, "next": _NEXT}

    return fitted(build, text, min(_FUNCTIONS, max(map(len, ranked.values()))), budget)


def _functions(ranked: list[Symbol], count: int) -> str:
    """In the order of the source. A method's class is named once."""
    names, owner = [], ""
    for symbol in sorted(ranked[:count], key=lambda symbol: symbol.start):
        name = f".{symbol.short}" if owner and symbol.parent == owner else symbol.name
        names.append(f"{name} {symbol.end - symbol.start + 1}")
        owner = symbol.parent
    return ", ".join(names) + f", and {len(ranked) - count} that decide less" * (len(ranked) > count)


def _opening(snapshot: Snapshot, budget: int) -> Brief:
    graph, share = snapshot.graph, min(1.0, budget / 9_000)
    prose = (path for path, file in graph.files.items() if file.language.is_prose and role_of(path) != "test")
    documents = dict.fromkeys(
        map(stem_of, sorted(prose, key=lambda path: (path.count("/"), -graph.files[path].summary.length)))
    )
    brief: Brief = {
        "unit": OUTLINE,
        "title": graph.root.name,
        "summary": system_summary(snapshot),
        "entry_points": _places(graph.summarised(entries)),
        "model_calls": _places(graph.summarised(model_calls)),
        "settings": listing((item.name for item in graph.summarised(settings)), round(_SETTINGS * share)),
        "docs": listing(documents, round(_DOCUMENTS * share)),
        "rules": " ".join(procedure.OUTLINE.split()),
        "next": f"To list the functions of large modules, ask again with those in `covers`. {_NEXT}",
    }
    if snapshot.written.units:
        brief["units"] = [listing(snapshot.written.units, _UNITS)]
        brief["coverage"] = coverage_result(snapshot, _GAPS)
    return brief


def _places(found: list[Shown]) -> list[str]:
    rest = [f"and {len(found) - _PLACES} more"] if found[_PLACES:] else []
    return [*(f"{one.span.ref}: {one.text}" for one in found[:_PLACES]), *rest]


def _modules(snapshot: Snapshot, paths: Sequence[str]) -> list[Module]:
    """By what they decide that no claim cites yet, by how many other files use them, and by having tests."""
    graph = snapshot.graph
    users, left = graph.summarised(_users), {gap.path: gap.guards + gap.writes for gap in coverage_of(snapshot).gaps}

    tested = graph.summarised(_tested)

    def weight(path: str) -> float:
        size = math.sqrt(left.get(path, 0) + graph.files[path].functions)
        return size * math.log2(8 + users[path]) * (_FOR_TESTS if path in tested else 1)

    modules: list[Module] = []
    for path in sorted(paths or list(graph.summarised(running_paths)), key=weight, reverse=True):
        symbols = graph.files[path].facts.symbols
        if symbols[1:] or users[path] or graph.files[path].facts.operations(0):
            modules.append({"path": path, "lines": symbols[0].end, "used_by": users[path]})
    return modules


def _users(graph: Graph) -> Counter[str]:
    return Counter(used for path in graph.summarised(running_paths) for used in graph.links(path).files_used)


def _tested(graph: Graph) -> set[str]:
    return {used for path in graph.files if role_of(path) == "test" for used in graph.links(path).files_used}
