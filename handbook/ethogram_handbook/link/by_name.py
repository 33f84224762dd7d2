"""The edges of a use in an outlined language, where names are all that there is to go by."""

from collections.abc import Iterator

from ethogram_handbook.languages.outlines.resolver import OutlineResolver
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.edges import Edge, EdgeKind, Unresolved
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.uses import Use, UseKind

_MOST_NAMESAKES = 4


def links_by_name(resolver: OutlineResolver, index: int, use: Use, chain: Chain) -> Iterator[Edge | Unresolved]:
    path = resolver.home
    if use.kind is UseKind.DEFINE:
        variable = resolver.lookup.home_facts.symbols[use.owner]
        yield Edge("defines", path, use.owner, use.line, node(path, variable.name), True, index)
        return
    found = resolver.namesakes(use.scope, chain, is_called=use.kind is UseKind.CALL)
    if len(found) > _MOST_NAMESAKES:
        yield Unresolved(use.owner, use.line, chain.last_name)
        return
    for one in found:
        yield Edge(_kind(use.kind, one.kind), path, use.owner, use.line, node(one.path, one.name), False, index)


def _kind(use: UseKind, target: str) -> EdgeKind:
    if target == "variable":
        return "writes" if use is UseKind.WRITE else "reads"
    return "calls" if use is UseKind.CALL else "refers"
