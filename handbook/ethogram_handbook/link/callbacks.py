"""Finds the functions that run although the call does not name them: listeners, and functions that were passed in."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.registry import resolver_for
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import CONSTRUCTORS, LISTENER, PASSED, ParameterKind, argument_key
from ethogram_handbook.model.scopes import CALLEES, EVENTS, GIVEN, HANDLERS
from ethogram_handbook.model.values import ClassId, External, Function, State, Text, Type, Value
from ethogram_handbook.source.paths import may_reach, role_of

_MOST_FILES: Final = 60
_MOST_HANDS: Final = 2  # how often a parameter is followed as it is passed on
_MOST_GIVEN: Final = 12
"""A function that is given more than this many is a general tool, and the calls to it say more than its own."""


class _Parameter(NamedTuple):
    path: str
    function: str
    name: str


def listeners_of(resolver: Resolver, scope: str, event: Chain) -> list[Value]:
    values = resolver.evaluate(resolver.home, scope, event)
    name = event.last_name or event.name
    wanted = _identities(resolver, values)
    found: list[Value] = []
    for path in _files_declaring(resolver.lookup, LISTENER, name, resolver.home) if wanted else ():
        if may_reach(resolver.home, path) and wanted & _identities(resolver, _held(resolver, path, EVENTS, name)):
            found += resolver.opened(_held(resolver, path, HANDLERS, name))
    return [value for value in found if type(value) is Function]


def functions_given(resolver: Resolver, scope: str, callee: Chain, values: list[Value]) -> list[Value]:
    """What callers pass for the parameter that is called here, itself or through the attribute that keeps it."""
    lookup, parameters = resolver.lookup, []
    if callee.is_bare_name and (function := lookup.home_facts.home_of(scope, callee.name)):
        parameters.append(_Parameter(lookup.home, function, callee.name))
    for state in values:
        if type(state) is State and state.scope:
            sources = resolver.sources(state.path, state.scope, state.name)
            parameters += (
                _Parameter(state.path, one.scope, one.chain.name) for one in sources if one.chain.is_bare_name
            )
            parameters.append(_Parameter(state.path, state.scope, state.name))  # a field that a keyword fills
    found = [value for parameter in parameters for value in lookup.recall("given", parameter, _given)]
    return found if len(found) <= _MOST_GIVEN else []


def _given(lookup: Lookup, parameter: _Parameter, handed_on: int = 0) -> list[Value]:
    path, function, _ = parameter
    klass, _, short = function.rpartition(".")
    callee = function if short not in CONSTRUCTORS else klass
    resolver = resolver_for(lookup, path)
    found: dict[Value, None] = {}
    for slot in _ways_to_pass(lookup, parameter):
        key = argument_key(callee.rpartition(".")[2], slot)
        for caller in _files_declaring(lookup, PASSED, key, path):
            if role_of(caller) == "test" and caller != path:
                continue
            if any(_is(value, path, callee) for value in resolver.opened(_held(resolver, caller, CALLEES, key))):
                given = resolver.opened(_held(resolver, caller, GIVEN, key))
                found |= dict.fromkeys(value for value in given if isinstance(value, Function | Type))
                for source in resolver.sources(caller, GIVEN, key) if handed_on < _MOST_HANDS else ():
                    if source.chain.is_bare_name and lookup.parameters(caller, source.scope):
                        above = _Parameter(caller, source.scope, source.chain.name)
                        found |= dict.fromkeys(_given(lookup, above, handed_on + 1))
    return list(found)


def _ways_to_pass(lookup: Lookup, parameter: _Parameter) -> Iterator[int | str]:
    parameters = lookup.parameters(parameter.path, parameter.function)
    if parameters is None:
        yield parameter.name
        return
    for position, one in enumerate(parameters):
        if one.name == parameter.name:
            yield one.name
            if one.kind is ParameterKind.POSITIONAL:
                yield position


def _files_declaring(lookup: Lookup, kind: str, name: str, like: str) -> list[str]:
    """Those in the same family of languages as the file `like`."""
    paths = [found.path for found in lookup.declared(kind, name)][:_MOST_FILES]
    return [path for path in paths if lookup.language_of(path).family == lookup.language_of(like).family]


def _held(resolver: Resolver, path: str, scope: str, name: str) -> list[Value]:
    sources = resolver.sources(path, scope, name)
    return [value for source in sources for value in resolver.evaluate(path, source.scope, source.chain)]


def _is(value: Value, path: str, name: str) -> bool:
    if type(value) is Type:
        return value.klass == ClassId(path, name)
    return type(value) is Function and (value.path, value.name) == (path, name)


def _identities(resolver: Resolver, values: list[Value]) -> set[Value]:
    homes = (resolver.state_home(value) if type(value) is State else value for value in values)
    return {value for value in homes if isinstance(value, State | External | Text | Type)}
