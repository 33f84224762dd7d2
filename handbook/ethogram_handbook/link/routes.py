"""Joins an HTTP client's call to the route that serves it, whichever languages the two are in."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.registry import resolver_for
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.routes import ANY_METHOD, HOLE, ROUTE, ROUTES, WRAPPER, Route
from ethogram_handbook.model.scopes import UNBOUND, Source
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.values import Function, Type
from ethogram_handbook.source.paths import may_reach

_ROUTE_FILES = {"route.ts": "app", "route.js": "app", "+server.ts": "routes", "+server.js": "routes"}
"""Those of Next.js and SvelteKit, each with the folder at which a route begins."""
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Served(NamedTuple):
    route: Route
    path: str
    handlers: tuple[str, ...]  # a closure has no node


def serving(lookup: Lookup, request: Route) -> list[Served]:
    """The routes that fit a request best."""
    declared = (one for name in dict.fromkeys(request.fixed) for one in lookup.recall(ROUTE, name, _served))
    fits = {one: fit for one in declared if may_reach(lookup.home, one.path) and (fit := one.route.fit(request))}
    best = max(fits.values(), default=None)
    return [one for one, fit in fits.items() if fit == best]


def request_in(lookup: Lookup, state: Named) -> Route | None:
    """A path that is given to a function of the project's own is a request only if that function sends one."""
    route = Route.parse(state.name)
    if state.holder is None:
        return route
    methods = {one.detail for one in lookup.declared(WRAPPER, state.holder.name)}
    if len(methods) == 1 and route.method == ANY_METHOD:
        return route._replace(method=methods.pop())
    return route if methods else None


def is_served_here(lookup: Lookup, route: Route) -> bool:
    """Whether what looks like a route's declaration has a handler, and so is no request."""
    served = lookup.recall(ROUTE, route.fixed[-1], _served)
    return any((one.route, one.path) == (route, lookup.home) for one in served)


def _served(lookup: Lookup, name: str) -> list[Served]:
    found = []
    for path, detail in lookup.declared(ROUTE, name):
        sources = (lookup.binding(path, ROUTES, detail) or UNBOUND).sources
        handlers = tuple(dict.fromkeys(one for source in sources for one in handlers_in(lookup, path, source)))
        if handlers:
            found.append(Served(Route.parse(detail), path, tuple(filter(None, handlers))))
    return [*found, *_served_by_place(lookup, name)]


def _served_by_place(lookup: Lookup, name: str) -> Iterator[Served]:
    """The folders of such a file are the route, and what it exports is named for the method."""
    for file_name, top in _ROUTE_FILES.items():
        for path in lookup.paths_named(file_name):
            folders = f"/{path}".partition(f"/{top}/")[2].split("/")[:-1]
            segments = tuple(HOLE if one.startswith("[") else one for one in folders if not one.startswith("("))
            is_sought = Route(ANY_METHOD, segments).fixed[-1:] == [name]
            for method in _METHODS if is_sought else ():
                if lookup.binding(path, "", method):
                    handlers = handlers_in(lookup, path, Source("", Chain(Root.NAME, method)))
                    yield Served(Route(method, segments), path, tuple(handlers) or (node(path, method),))


def handlers_in(lookup: Lookup, path: str, source: Source) -> Iterator[str]:
    """The nodes of the functions or classes that a route is given. A closure's is empty."""
    if source.chain.root is Root.OPAQUE and not source.chain.steps:
        yield ""
    resolver = resolver_for(lookup, path)
    for value in resolver.opened(resolver.evaluate(path, source.scope, source.chain)):
        if isinstance(value, Function | Type):
            yield value.node if isinstance(value, Function) else value.klass.node
