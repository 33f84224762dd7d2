"""A new required method is missing from each implementation, and a new class from each list of its siblings."""

from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Definition, Graph
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import place, short_name
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.values import ClassId
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import folder_of

_LEAST_SIBLINGS = 3


def missing_methods(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        for symbol in (edit.new.facts.symbols[index] for index in edit.symbols):
            is_new = symbol.parent and edit.old.symbol(symbol.parent) and not edit.old.symbol(symbol.name)
            if is_new and _is_required(edit.new, symbol):
                yield from _lacking(survey, edit, symbol)


def _is_required(file: File, method: Symbol) -> bool:
    klass = file.symbol(method.parent)
    if method.kind != "function" or klass is None or klass.kind != "class":
        return False
    return file.language.checks.must_be_implemented(method, file.source(method.start, method.end))


def _lacking(survey: Survey, edit: Edit, method: Symbol) -> Iterator[Finding]:
    graph, interface = survey.graph, method.parent
    others = [one for one in edit.old.facts.symbols if one.parent == interface and _is_required(edit.old, one)]
    having = {one.name.rpartition(".")[0] for one in graph.definitions(method.short)} - {interface}
    is_structural = Slot.INTERFACE in edit.new.facts.scopes[interface].slots
    # One method alone says little about what a type is meant to be, unless the change treats others as implementations.
    if is_structural and len(others) < 2 and not having:
        return
    for found in _with_all(graph, [one.short for one in others if edit.new.symbol(one.name)]):
        file, klass = graph.files[found.path], found.name.rpartition(".")[0]
        if file.language.family != edit.new.language.family or klass == interface:
            continue
        lineage = graph.resolver(found.path).lineage(ClassId(found.path, klass))
        if not having.isdisjoint([klass, *(above.name for above in lineage)]):
            continue
        above = (edge.target for edge in graph.links(found.path).of(found.symbol) if edge.kind == "overrides")
        is_declared = any(place(target) == (edit.path, f"{interface}.{short_name(target)}") for target in above)
        if is_declared or (is_structural and all(one.path for one in lineage)):
            why = f"`{klass}` implements `{interface}`, but not its new `{method.short}`"
            left = Line.of(file, file.facts.symbols[found.symbol].start)
            yield Finding(Rule.MISSING_METHOD, why, left, edit.came(method.start))


def _with_all(graph: Graph, methods: list[str]) -> list[Definition]:
    """For each class that defines all of these, the last of them."""
    counts = Counter[tuple[str, str]]()
    last: dict[tuple[str, str], Definition] = {}
    for name in methods:
        found = {(folder_of(one.path), one.name.rpartition(".")[0]): one for one in graph.definitions(name)}
        counts.update(found.keys())
        last |= found
    return [last[folder, klass] for (folder, klass), count in counts.items() if klass and count == len(methods)]


def unlisted_classes(survey: Survey) -> Iterator[Finding]:
    """It is sure only when nothing at all uses the new class."""
    graph = survey.graph
    for arrival in (one for one in survey.arrivals if one.is_novel):
        used = [one for one in arrival.sightings if one.at.role is not Role.IMPORT]
        if len(used) != 1 or used[0].at.role is not Role.DEFINITION or used[0].edit.path not in survey.code:
            continue
        edit, index = used[0].edit, used[0].at.owner
        symbol = edit.new.facts.symbols[index]
        edges = graph.links(edit.path).of(index) if symbol.kind == "class" and not symbol.decorators else ()
        for base in (edge.target for edge in edges if edge.kind == "inherits"):
            below = graph.incoming(base, {"inherits"}, (file.path for file in survey.holders(edit, short_name(base))))
            siblings = sorted({short_name(graph.origin(edge)) for edge in below} - {symbol.short})
            if len(siblings) >= _LEAST_SIBLINGS:
                yield from _lists_of(survey.holders(edit, *siblings), siblings, symbol.short, edit.came(symbol.start))


def _lists_of(files: list[File], siblings: list[str], name: str, changed: Line) -> Iterator[Finding]:
    why = f"lists {listing([f'`{one}`' for one in siblings], 3)}, and nothing uses their new sibling `{name}`"
    for file in files:
        found = [[one for one in names_in(file).of(sibling) if one.role is not Role.IMPORT] for sibling in siblings]
        if owners := set.intersection(*({one.owner for one in occurrences} for occurrences in found)):
            left = max(one.line for occurrences in found for one in occurrences if one.owner == min(owners))
            yield Finding(Rule.MISSING_MEMBER, why, Line.of(file, left), changed)
