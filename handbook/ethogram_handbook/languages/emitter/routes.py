"""The HTTP routes that a file declares, and those that it calls. Servers and clients of most libraries look alike."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Final

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.emitter.core import Emitter
from ethogram_handbook.model import trees
from ethogram_handbook.model.chains import Chain, Root, named
from ethogram_handbook.model.routes import ANY_METHOD, HOLE, ROUTE, ROUTES, WRAPPER, Route
from ethogram_handbook.model.trees import Call, Expression, last_name, text_of
from ethogram_handbook.model.uses import Named, Use, UseKind

_METHODS: Final = words("get post put patch delete head options")
_DECLARERS: Final = words("route api_route websocket add_url_rule add_api_route Route Handle HandleFunc path all Any")
_SENDERS: Final = _METHODS | words(
    """fetch $fetch ofetch usefetch useswr request stream axios ky got ajax sendbeacon urlopen eventsource websocket
    newrequest newrequestwithcontext postform"""
)
"""In lower case, what libraries call the functions that send a request."""
_TEXTS: Final = frozenset({trees.Constant, trees.Template, trees.Binary})
_PREFIX_OPTIONS: Final = words("prefix url_prefix")
_PREFIX_CALLS: Final = words("Group Controller basePath PathPrefix")
_ADDRESS: Final = re.compile(
    r"(?:([A-Z]+) +)?(?:(?:https?|wss?)://(?:localhost|127\.0\.0\.1|\{})[^/]*|\{})?(/?[^\s?#]*)"
)
_PARAMETER: Final = re.compile(r"\{[^/]*}|<[^/]*>|:\w+|\*\w*")
_PRINTF: Final = re.compile("%[sdvq]")
_ATTRIBUTE: Final = re.compile(r'#\[(get|post|put|patch|delete)\("(/[^"]*)"')


def finish(out: Emitter) -> None:
    routes = _Routes(out)
    for call in out.calls:
        if call.arguments and call.use != trees.NO_USE:
            name = last_name(call.callee)
            if name in _DECLARERS or name.lower() in _SENDERS:
                routes.add(call)
            elif name and type(call.arguments[0]) in _TEXTS:
                routes.add_if_wrapped(call)
    routes.publish_wrappers()


def attribute(out: Emitter, text: str, line: int) -> None:
    """An attribute such as `#[get("/items")]` stands above the function that is being read."""
    for found in _ATTRIBUTE.finditer(text):
        _Routes(out).declare(found[1].upper(), found[2], out.owner, line, Chain(Root.FUNCTION, out.current.name))


class _Routes:
    def __init__(self, out: Emitter) -> None:
        self._out = out
        self._wrappers: dict[str, str] = {}  # the method that each sends by

    def add(self, call: Call) -> None:
        """Only the linker can tell whether the second argument of `api.post("/a", b)` is a handler or a body."""
        use, name = self._out.facts.uses[call.use], last_name(call.callee)
        is_decorator = use.kind is UseKind.DECORATE
        texts = [self._text(argument) for argument in call.arguments[:3]]
        address = texts[0] if is_decorator or name in _DECLARERS else next((one for one in texts if "/" in one), "")
        if name not in _DECLARERS and not address.strip("{}/") and any(map(self._has_a_parameter, call.arguments[:3])):
            self._wrappers[self._out.facts.symbols[use.owner].short] = next(iter(_methods_of(call)), ANY_METHOD)
        if not (address.startswith(("/", HOLE, "http", "ws")) or (address and (is_decorator or name in _DECLARERS))):
            return
        methods = _methods_of(call)
        handlers = list(self._handlers(call, use, methods)) if name in _DECLARERS or methods else []
        if handlers and " " not in address and (prefix := self._prefix(call, use)):  # `GET /items` has none
            address = f"{prefix}/{address}"
        for method, handler in handlers:
            self.declare(method, address, use.owner, call.line, handler)
        is_a_server = is_decorator or name in _DECLARERS or any(one.root is Root.OPAQUE for _, one in handlers)
        default = "GET" if name == "fetch" and not call.arguments[1:] else ANY_METHOD
        if not is_a_server and (route := _route(next(iter(methods), default), address)):
            self._use(UseKind.READ, route, use.owner, call.line)

    def add_if_wrapped(self, call: Call) -> None:
        """A path that is given to any other function. The linker keeps it if that function sends requests."""
        address = self._text(call.arguments[0])
        if address.startswith("/") and (route := _route(next(iter(_methods_of(call)), ANY_METHOD), address)):
            owner = self._out.facts.uses[call.use].owner
            self._use(UseKind.READ, route, owner, call.line, named(last_name(call.callee)))

    def publish_wrappers(self) -> None:
        """With the functions of this file that hand a parameter on to one."""
        facts, wrappers = self._out.facts, self._wrappers
        for call in self._out.calls if wrappers else ():
            inner = wrappers.get(last_name(call.callee)) if call.use != trees.NO_USE else None
            if inner and any(map(self._has_a_parameter, call.arguments[:2])):
                wrappers[facts.symbols[facts.uses[call.use].owner].short] = next(iter(_methods_of(call)), inner)
        for name, method in wrappers.items():
            self._out.publish(WRAPPER, name, method)

    def _has_a_parameter(self, address: Expression) -> bool:
        return any(map(self._out.is_parameter, trees.walk(address)))

    def declare(self, method: str, address: str, owner: int, line: int, handler: Chain) -> None:
        if route := _route(method, address):
            self._use(UseKind.DEFINE, route, owner, line)
            self._out.bind(ROUTES, str(route), [handler])
            self._out.publish(ROUTE, route.fixed[-1], str(route))

    def _use(self, kind: UseKind, route: Route, owner: int, line: int, through: Chain | None = None) -> None:
        self._out.facts.uses.append(Use(kind, line, owner, "", Named("route", str(route), holder=through)))

    def _handlers(self, call: Call, use: Use, methods: list[str]) -> Iterator[tuple[str, Chain]]:
        """A closure has no symbol, and is `OPAQUE`."""
        out, owner = self._out, self._out.facts.symbols[use.owner]
        given = [one.value for one in call.keywords if one.name in ("view_func", "endpoint", "handler")]
        last = next(reversed(given or call.arguments[1:]), None)
        if use.kind is UseKind.DECORATE:
            handlers = [Chain(Root.FUNCTION, owner.name)] if owner.kind == "function" else []
        elif type(last) is trees.Closure:
            handlers = [Chain(Root.OPAQUE)]
        elif type(last) is Call and (by_method := list(_by_method(last))):
            yield from (
                (method, Chain(Root.OPAQUE) if type(one) is trees.Closure else out.chain(one))
                for method, one in by_method
            )
            return
        else:
            inner = _unwrapped(last)
            handlers = [out.chain(inner)] if isinstance(inner, trees.Name | trees.Attribute) else []
        yield from ((method, handler) for handler in handlers for method in methods or [ANY_METHOD])

    def _text(self, node: Expression, depth: int = 0) -> str:
        """A string, with a hole for whatever is filled in."""
        match node:
            case trees.Constant(str(text)):
                return _PRINTF.sub(HOLE, text) if "%" in text else text
            case trees.Template(pieces) | trees.Binary("+", pieces):
                return "".join(one if isinstance(one, str) else self._text(one, depth + 1) or HOLE for one in pieces)
            case trees.Unary("&", inner) | trees.Binary("%", (inner, _)):
                return self._text(inner, depth)
            case Call(trees.Attribute(inner, "format")):
                return self._text(inner, depth)
            case Call(callee, (first, *_)) if last_name(callee) in ("Sprintf", "format", "URL"):
                return self._text(first, depth)
            case trees.Name(name) if not depth:
                given = self._assigned.get((node.scope, name), [])
                earlier = [one for one in given if one.line <= node.line] or given
                return self._text(earlier[-1], 1) if earlier else ""
        return ""

    def _prefix(self, call: Call, use: Use) -> str:
        """That of the router that a route is added to, or of the controller around it."""
        router = getattr(call.callee, "value", None)
        makers = self._assigned.get((router.scope, router.name), []) if type(router) is trees.Name else []
        if router is None and use.kind is UseKind.DECORATE:
            facts = self._out.facts
            klass = facts.named.get(facts.symbols[use.owner].parent)
            makers = [one for one in self._out.calls if one.use >= 0 and facts.uses[one.use].owner == klass]
        for maker in (one for one in makers if type(one) is Call):
            given = [one.value for one in maker.keywords if one.name in _PREFIX_OPTIONS]
            given += maker.arguments[:1] if last_name(maker.callee) in _PREFIX_CALLS else ()
            if given:
                return text_of(given[0])
        return ""

    @cached_property
    def _assigned(self) -> dict[tuple[str, str], list[Expression]]:
        found: dict[tuple[str, str], list[Expression]] = {}
        closures = (one for call in self._out.calls for one in call.arguments if type(one) is trees.Closure)
        for code in (*self._out.facts.code.values(), *(closure.code for closure in closures)):
            for statement in _assignments(code):
                if type(statement.target) is trees.Name and statement.value:
                    found.setdefault((statement.target.scope, statement.target.name), []).append(statement.value)
        return found


def _assignments(code: Iterable[trees.Statement]) -> Iterator[trees.Assignment]:
    for statement in code:
        if type(statement) is trees.Assignment:
            yield statement
        elif type(statement) is trees.Fork:
            yield from (one for arm in statement.arms for one in _assignments(arm.code))


def _route(method: str, address: str) -> Route | None:
    found = _ADDRESS.match(address)
    if found is None or "://" in found[2]:  # it is another host's
        return None
    path = _PARAMETER.sub(HOLE, found[2])
    # A hole that ends a segment's fixed text is a query, as in `/items{query}`.
    segments = [one if one == HOLE else one.removesuffix(HOLE) for one in path.split("/") if one]
    route = Route(found[1] or method, tuple(HOLE if HOLE in one else one for one in segments))
    return route if route.fixed else None


def _methods_of(call: Call) -> list[str]:
    """From the call's name, its first arguments, or its `method` or `methods`."""
    records = (entry for one in call.arguments if type(one) is trees.Record for entry in one.entries)
    options = [one.value for one in (*call.keywords, *records) if one.name in ("method", "methods")]
    stated = (
        part for one in (*options, *call.arguments[:2]) for part in (one.items if type(one) is trees.Items else [one])
    )
    texts = [text_of(one) or (last_name(one)[6:] if last_name(one).startswith("Method") else "") for one in stated]
    found = [word for word in (*map(str.lower, texts), last_name(call.callee).lower()) if word in _METHODS]
    return [method.upper() for method in dict.fromkeys(found)]


def _by_method(router: Expression | None) -> Iterator[tuple[str, Expression]]:
    """The handlers in `get(list).post(create)`."""
    while type(router) is Call and last_name(router.callee) in _METHODS and router.arguments:
        yield last_name(router.callee).upper(), router.arguments[0]
        router = getattr(router.callee, "value", None)


def _unwrapped(handler: Expression | None) -> Expression | None:
    """`View` in `View.as_view()`, and `list` in `authenticated(list)`."""
    while type(handler) is Call:
        handler = handler.arguments[-1] if handler.arguments else getattr(handler.callee, "value", None)
    return handler
