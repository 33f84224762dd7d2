"""What can run a symbol, and about how often it does. The walk from an edit to its tests repeats this step."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.trees import Call, text_of, walk
from ethogram_handbook.model.values import FOREIGN, ClassId
from ethogram_handbook.model.words import parts, whole
from ethogram_handbook.source.paths import folder_of, is_test_case, role_of, stem_of
from ethogram_handbook.source.search import has_word

_MOST_NAMING, _MOST_OPENED = 300, 30  # files
_LINKED_IN_PART = 60
"""Files that are not linked yet. More do not stay in memory, so a long walk would link them over and over."""
_CALLED, _MENTIONED, _UNSPELLED = 0.8, 0.6, 0.5
_INFERRED = 0.6


class Callers(NamedTuple):
    chances: dict[str, float]
    are_all: bool


def callers_of(graph: Graph, target: str) -> Callers:
    path, symbol = place(target).path, graph.symbol(target)
    if symbol is None:
        return Callers({}, are_all=True)
    found, are_all = list(_without_naming(graph, path, symbol)), True
    if not _is_special(symbol):
        name = symbol.short or stem_of(path)
        naming: Collection[str] = graph.mentioning(name)
        if len(naming) > (_MOST_NAMING if symbol.parent or len(parts(name)) > 1 else _MOST_OPENED):
            naming, are_all = _near(graph, path, symbol, naming), False
        if len(graph.unlinked()) > _LINKED_IN_PART:
            graph.link(other for other in naming if graph.files[other].language.is_code)
        edges = graph.incoming_by_name(target, name, naming)
        renaming = {edge.path for edge in edges} - {edge.path for edge in edges if edge.kind != "imports"}
        edges += graph.incoming(target, among=sorted(renaming)[:_MOST_OPENED]) if renaming and symbol.name else []
        found += ((graph.origin(edge), _chance(edge)) for edge in edges if _runs(edge, symbol))
    if symbol.kind == "function" and not symbol.parent:
        found += ((test, _UNSPELLED) for test in _running_by_name(graph, path, symbol)) if symbol.decorators else ()
        found = found or [(caller, _UNSPELLED) for caller in _loading_by_name(graph, path, symbol.short)]
    chances = {caller: chance for caller, chance in sorted(found) if caller != target}
    are_all &= not _is_named_by_another_test(graph, symbol, chances)
    return Callers(chances, are_all and bool(chances or not _may_be_run_unseen(graph, path, symbol)))


def _is_named_by_another_test(graph: Graph, symbol: Symbol, callers: Collection[str]) -> bool:
    """It may be called there in a way that has no link."""
    linked = {place(caller).path for caller in callers}
    return any(is_test_case(path) and path not in linked for path in graph.mentioning(symbol.short) if symbol.name)


def _may_be_run_unseen(graph: Graph, path: str, symbol: Symbol) -> bool:
    """Of a symbol with no known caller. Reflection may read a table, and a library may run what it decorates."""
    if symbol.kind == "variable" or symbol.decorators or role_of(path) == "test":
        return True
    dialect = graph.files[path].facts.dialect
    if symbol.kind != "function":
        return symbol.kind == "module" and dialect == "rust"  # what stands at its top level is in a macro
    holders = graph.postings[whole(symbol.short)].items()
    if sum(count for other, count in holders if graph.files[other].language.is_code) > 1:
        return symbol.short != "main"
    resolver = graph.resolver(path)
    if symbol.short in resolver.conventions.run_unnamed:
        return True
    # In Go and Rust, any method may be part of an interface that a library calls.
    is_typed = dialect in ("go", "rust")
    return bool(symbol.parent) and (is_typed or FOREIGN in resolver.lineage(ClassId(path, symbol.parent)))


def _is_special(symbol: Symbol) -> bool:
    return symbol.short in CONSTRUCTORS or (symbol.short.startswith("__") and symbol.short.endswith("__"))


def _near(graph: Graph, path: str, symbol: Symbol, naming: Collection[str]) -> Collection[str]:
    """An everyday word is followed only in its folder, and where its class or module is named too."""
    home = symbol.parent.rpartition(".")[2] or stem_of(path)
    both = {*graph.tree.files_in(folder_of(path)), *graph.mentioning(home)}.intersection(naming)
    above = folder_of(folder_of(path))
    return both if len(both) <= _MOST_NAMING else [path, *sorted(p for p in both if p.startswith(above))[:_MOST_NAMING]]


def _runs(edge: Edge, symbol: Symbol) -> bool:
    """To import a module runs it. To import a function does not, but a test imports what it means to try."""
    return edge.kind != "imports" or not symbol.name or is_test_case(edge.path)


def _chance(edge: Edge) -> float:
    chance = _CALLED if edge.kind in ("calls", "reads", "decorated") else _MENTIONED
    return chance if edge.resolved else chance * _INFERRED


def _without_naming(graph: Graph, path: str, symbol: Symbol) -> Iterator[tuple[str, float]]:
    """Its class, the function around it, and the methods that it overrides, whose calls reach it through its class."""
    holder = graph.files[path].symbol(symbol.parent) if symbol.parent else None
    if holder and (_is_special(symbol) or symbol.kind == "variable" or holder.kind == "function"):
        yield node(path, holder.name), _CALLED if symbol.short in CONSTRUCTORS else _UNSPELLED
    if holder and holder.kind == "class" and symbol.kind == "function":
        above = [method.node for method, _ in graph.resolver(path).overridden(ClassId(path, holder.name), symbol.short)]
        yield from ((caller, _UNSPELLED) for caller in [*above, node(path, holder.name)] if above)


def _running_by_name(graph: Graph, path: str, symbol: Symbol) -> Iterator[str]:
    """A test runs a command, a tool or a route by its own name, or by the one that its decorator gives it."""
    facts = graph.files[path].facts
    calls = (one.value for one in facts.operations(facts.named[symbol.name]) if one.how == "decorator")
    first = next((call for call in calls if type(call) is Call), None)
    given = [*first.arguments[:1], *(one.value for one in first.keywords if one.name == "name")] if first else []
    for name in dict.fromkeys(filter(None, [symbol.short, symbol.short.replace("_", "-"), *map(text_of, given)])):
        for test in sorted(filter(is_test_case, graph.mentioning(name)))[:_MOST_OPENED]:
            yield from (caller for caller, text in _strings(graph, test, name) if text == name)


def _loading_by_name(graph: Graph, path: str, name: str) -> Iterator[str]:
    """One string may hold a function's name and its module's."""
    module = stem_of(path)
    loaders = set(graph.mentioning(name)).intersection(graph.mentioning(module)) - {path}
    for other in sorted(loaders, key=lambda one: (folder_of(one) != folder_of(path), one))[:_MOST_OPENED]:
        strings = _strings(graph, other, name)
        yield from (by for by, text in strings if " " not in text and has_word(text, name) and has_word(text, module))


def _strings(graph: Graph, path: str, name: str) -> Iterator[tuple[str, str]]:
    """Those of each symbol that holds a name, with the symbol."""
    file = graph.files[path]
    for index in file.terms.by_symbol(whole(name.rpartition("/")[2])) if file.language.is_code else ():
        texts = (text_of(one) for operation in file.facts.operations(index) for one in walk(operation.value))
        yield from ((node(path, file.facts.symbols[index].name), text) for text in texts if text)
