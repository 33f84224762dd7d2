"""What can run a symbol, and about how often it does. The walk from an edit to its tests repeats this step."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.ids import node, place
from ethogram_handbook.model.trees import text_of, walk
from ethogram_handbook.model.values import ClassId
from ethogram_handbook.model.words import whole
from ethogram_handbook.source.paths import folder_of, is_test_case, stem_of
from ethogram_handbook.source.search import has_word

_MOST_NAMING, _MOST_OPENED = 300, 30  # files
_CALLED, _MENTIONED, _UNSPELLED = 0.8, 0.6, 0.5
_INFERRED = 0.6


class Callers(NamedTuple):
    chances: dict[str, float]
    are_all: bool
    """False also of a table or a decorated function that nothing uses, since a framework or reflection may."""


def callers_of(graph: Graph, target: str) -> Callers:
    path, symbol = place(target).path, graph.symbol(target)
    if symbol is None:
        return Callers({}, are_all=True)
    found, are_all = list(_without_naming(graph, path, symbol)), True
    if not _is_special(symbol):
        name = symbol.short or stem_of(path)
        naming: Collection[str] = graph.mentioning(name)
        if len(naming) > _MOST_NAMING:
            naming, are_all = _near(graph, path, symbol, naming), False
        edges = graph.incoming_by_name(target, name, naming)
        renaming = {edge.path for edge in edges} - {edge.path for edge in edges if edge.kind != "imports"}
        edges += graph.incoming(target, among=sorted(renaming)[:_MOST_OPENED]) if renaming and symbol.name else []
        found += ((graph.origin(edge), _chance(edge)) for edge in edges if _runs(edge, symbol))
        if symbol.kind == "function" and not symbol.parent and (symbol.decorators or not found):
            found += ((caller, _UNSPELLED) for caller in _quoting(graph, path, symbol))
    chances = {caller: chance for caller, chance in sorted(found) if caller != target}
    is_registered = symbol.kind == "variable" or bool(symbol.decorators)
    return Callers(chances, are_all and bool(chances or not is_registered))


def _is_special(symbol: Symbol) -> bool:
    return symbol.short in CONSTRUCTORS or (symbol.short.startswith("__") and symbol.short.endswith("__"))


def _near(graph: Graph, path: str, symbol: Symbol, naming: Collection[str]) -> Collection[str]:
    """An everyday word is followed only where its class or module is named too, or else nearby."""
    home = symbol.parent.rpartition(".")[2] or stem_of(path)
    both = {path, *graph.mentioning(home)}.intersection(naming)
    above = folder_of(folder_of(path))
    return both if len(both) <= _MOST_NAMING else [path, *sorted(p for p in both if p.startswith(above))[:_MOST_NAMING]]


def _runs(edge: Edge, symbol: Symbol) -> bool:
    """To import a module runs it. To import a function does not, but a test imports what it means to try."""
    return edge.kind != "imports" or not symbol.name or is_test_case(edge.path)


def _chance(edge: Edge) -> float:
    chance = _CALLED if edge.kind in ("calls", "reads", "decorated") else _MENTIONED
    return chance if edge.resolved else chance * _INFERRED


def _without_naming(graph: Graph, path: str, symbol: Symbol) -> Iterator[tuple[str, float]]:
    """Its class, the function around it, and the methods that it overrides."""
    holder = graph.files[path].symbol(symbol.parent) if symbol.parent else None
    if holder and (_is_special(symbol) or symbol.kind == "variable" or holder.kind == "function"):
        yield node(path, holder.name), _CALLED if symbol.short in CONSTRUCTORS else _UNSPELLED
    if holder and holder.kind == "class" and symbol.kind == "function":
        above = graph.resolver(path).overridden(ClassId(path, holder.name), symbol.short)
        yield from ((method.node, _UNSPELLED) for method, _ in above)


def _quoting(graph: Graph, path: str, symbol: Symbol) -> Iterator[str]:
    """A test runs a command or a tool by its name. Any code may load a function by its module's name and its own."""
    name, module, naming = symbol.short, stem_of(path), set(graph.mentioning(symbol.short))
    tests = sorted(filter(is_test_case, naming))[:_MOST_OPENED] if symbol.decorators else []
    for other in tests:
        yield from (caller for caller, text in _strings(graph, other, name) if text.replace("-", "_") == name)
    loaders = naming.intersection(graph.mentioning(module)) - {path}
    for other in sorted(loaders, key=lambda one: (folder_of(one) != folder_of(path), one))[:_MOST_OPENED]:
        strings = _strings(graph, other, name)
        yield from (by for by, text in strings if " " not in text and has_word(text, name) and has_word(text, module))


def _strings(graph: Graph, path: str, name: str) -> Iterator[tuple[str, str]]:
    """Those of each symbol that holds a name, with the symbol."""
    file = graph.files[path]
    for index in file.terms.by_symbol(whole(name)) if file.language.is_code else ():
        texts = (text_of(one) for operation in file.facts.operations(index) for one in walk(operation.value))
        yield from ((node(path, file.facts.symbols[index].name), text) for text in texts if text)
