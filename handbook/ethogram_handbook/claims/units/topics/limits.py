"""Every test against a named limit, with the place where that limit is set, and the limits that are only handed on."""

from collections.abc import Iterator

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.parts import Site
from ethogram_handbook.claims.units.bounds import Bound, bounds_in
from ethogram_handbook.claims.units.claims.weighing import is_setting
from ethogram_handbook.claims.units.steering import sources_of
from ethogram_handbook.claims.units.topics.items import Item, Project, sentences
from ethogram_handbook.claims.units.topics.settings import declaration_of
from ethogram_handbook.index.excerpts import statement_at
from ethogram_handbook.model.flows import LiteralValue
from ethogram_handbook.model.ids import label, node, place
from ethogram_handbook.model.words import parts

_LIMITING = words.BOUNDS | {"timeout"}
_FAR = 20.0


def limits(project: Project, stops: list[Site]) -> list[Item]:
    """Those that stop the loop come first."""
    stopping = {(site.path, site.line) for site in stops}
    paths = [path for path in project.about(_LIMITING) if path in project.paths]
    ranked: list[tuple[float, Item]] = []
    for path in paths:
        facts = project.graph.files[path].facts
        for bound in bounds_in(facts):
            owner = facts.symbols[bound.branch.owner]
            if not owner.is_test:
                far = min(project.distance(node(path, owner.name)), _FAR) / _FAR
                rank = bound.weight * (1.0 if bound.leaves else 0.6) * (1.2 - far)
                ranked.append((rank + ((path, bound.branch.line) in stopping), _tested(project, path, bound)))
    tested = [item for _, item in sorted(ranked, key=lambda pair: -pair[0])]
    known = {item.ref for item in tested}
    return [*tested, *(item for path in paths for item in _numbers(project, path) if item.ref not in known)]


def _tested(project: Project, path: str, bound: Bound) -> Item:
    graph, branch = project.graph, bound.branch
    function = graph.files[path].facts.symbols[branch.owner].name
    behind = sources_of(project.reader, path, branch, bound.name)
    state = next((one for one in behind if place(one).path), "")
    home = declaration_of(project.reader, state) if state else None
    code = statement_at(graph.files[home.path], home.line, 70)[0] if home else ""
    sources = [f"`{label(source)}`" for source in behind if source != state and is_setting(source)]
    text = sentences(
        f"`{function}` {bound.told}.",
        f"Set at {home.path}:{home.line}: `{code}`." if home else "",
        f"It can come from {' or '.join(sources[:3])}." if sources else "",
    )
    return Item(bound.name, text, path, function, branch.line, state)


def _numbers(project: Project, path: str) -> Iterator[Item]:
    """Constants and fields, such as a timeout that a library enforces."""
    facts = project.graph.files[path].facts
    numeric = {f.owner for f in facts.flows if isinstance(f.source, LiteralValue) and type(f.source.value) is float}
    for symbol in (facts.symbols[index] for index in sorted(numeric)):
        is_limit = not _LIMITING.isdisjoint(words.words_in(symbol.short)) and len(parts(symbol.name)) > 1
        if symbol.kind == "variable" and is_limit and (users := project.users(node(path, symbol.name), {"reads"})):
            yield Item(
                symbol.name, project.told("Read", users), path, symbol.name, symbol.start, node(path, symbol.name)
            )
