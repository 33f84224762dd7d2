"""The requests that an edit of a server has left without a route."""

from collections.abc import Iterator

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.link.routes import handlers_in, request_in
from ethogram_handbook.model.chains import Root
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.routes import ROUTE, ROUTES, Route
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.uses import Named, UseKind


def requests_left(graph: Graph, path: str, old: FileFacts) -> Iterator[tuple[int, Site]]:
    """For each route that a file had and no longer has: its old line, and a request that no other route serves."""
    kept = set(graph.files[path].facts.declared(ROUTE)) if path in graph.files else set()
    for gone in (
        one for one in old.declared(ROUTE) if one not in kept and _had_a_handler(graph, path, old, one.detail)
    ):
        route, line = (
            Route.parse(gone.detail),
            next(use.line for use in old.uses if use.subject == Named("route", gone.detail)),
        )
        for client in sorted(graph.mentioning(gone.name)):
            for index, use in enumerate(graph.files[client].facts.uses):
                state = use.subject
                is_request = type(state) is Named and state.kind == "route" and use.kind is UseKind.READ
                request = request_in(Lookup(graph, client), state) if is_request and type(state) is Named else None
                if request and route.fit(request) and not graph.links(client).at(index):
                    yield line, Site(client, use.owner, use.line, "calls", False, f"calls `{route}`, which is gone")


def _had_a_handler(graph: Graph, path: str, old: FileFacts, route: str) -> bool:
    for source in old.scopes[ROUTES].names[route].sources:
        is_evident = source.chain.root in (Root.FUNCTION, Root.OPAQUE) or source.chain.last_name in old.by_short_name
        if is_evident or (path in graph.files and any(handlers_in(Lookup(graph, path), path, source))):
            return True
    return False
