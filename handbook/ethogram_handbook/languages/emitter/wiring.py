"""The tags that a file uses, the events that it sends and listens for, and the functions that it hands to others."""

from collections.abc import Iterator
from typing import Final

from ethogram_handbook.languages.emitter.core import Emitter
from ethogram_handbook.languages.strings import TAG
from ethogram_handbook.model.chains import Chain, Op, Root, named
from ethogram_handbook.model.facts import LISTENER, PASSED, TAGGED, TESTED, argument_key
from ethogram_handbook.model.scopes import CALLEES, EVENTS, GIVEN, HANDLERS, Source
from ethogram_handbook.model.trees import (
    NO_USE,
    Attribute,
    Binary,
    Call,
    Choice,
    Constant,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Unary,
    last_name,
    parts,
    text_of,
)
from ethogram_handbook.model.uses import Named, Use, UseKind

_MAY_BE_CALLED: Final = frozenset({Root.FUNCTION, Root.CLASS, Root.IMPORT})
_MAY_NAME_FUNCTIONS: Final = frozenset({Name, Attribute, Call, Choice, Binary})
_MAY_BE_TEXT: Final = frozenset({Constant, Items, Binary})
_EVENT_KEYWORDS: Final = ("name", "event", "signal")


def finish(out: Emitter) -> None:
    """What can be told only once the whole file is read."""
    events = out.conventions.event_methods
    _find_callbacks(out)
    for call in out.calls:
        if call.arguments or call.keywords:
            _hands_over(out, call)
        if last_name(call.callee) in events:
            _event(out, call)
    out.facts.uses += out.tags.values()


def _options(node: Expression | None) -> Iterator[Expression]:
    """The values that an expression chooses from."""
    match node:
        case Binary("or" | "??" | "|", options):
            for option in options:
                yield from _options(option)
        case Choice():
            yield from _options(node.then)
            yield from _options(node.otherwise)
        case Call(Attribute(Constant() as text), ()) | Unary("&", text):  # `"text".to_string()`
            yield text
        case _ if node:
            yield node


# Tags


def _tag(out: Emitter, kind: UseKind, line: int, text: str, owner: int, key: str = "") -> bool:
    if is_tag := TAG.fullmatch(text) is not None:
        out.tags.setdefault(
            (line, text), Use(kind, line, owner, "", Named("tag", text, holder=named(key) if key else None))
        )
    return is_tag


def tagged(out: Emitter, key: str, value: Expression, defined_in: str | None = None) -> None:
    """A word is given to a field or a key. The linker keeps it if some code tests for it."""
    for option in _options(value) if key else ():
        kind = UseKind.WRITE if defined_in is None else UseKind.DEFINE
        if (text := text_of(option)) and _tag(out, kind, option.line, text, out.owner, key) and defined_in:
            out.publish(TAGGED, text, defined_in)


def untag(out: Emitter, value: Expression) -> None:
    """A string turns out to be no tag, as the `action` of a flag is not."""
    out.tags.pop((value.line, text_of(value)), None)


def tested(out: Emitter, subject: Expression, against: Expression | None) -> None:
    if type(against) in _MAY_BE_TEXT and (key := _key_of(subject)):
        for option in against.items if type(against) is Items else _options(against):
            if _tag(out, UseKind.READ, option.line, text_of(option), out.owner, key):
                out.publish(TESTED, text_of(option), "" if type(subject) is Name else key)


def _key_of(node: Expression) -> str:
    """`type` for `event.type`, `event["type"]`, `event.get("type")` and `event.type.as_str()`."""
    if type(node) is Name or type(node) is Attribute:
        return node.name
    match node:
        case Index(_, key):
            return text_of(key)
        case Call(_, (key, *_)) if node.state != NO_USE:
            return text_of(key)
        case Call(Attribute(inner), ()) | Unary(_, inner):
            return _key_of(inner)
    return ""


# Events


def _event(out: Emitter, call: Call) -> None:
    """A call or a decorator that sends an event, or listens for one."""
    use, keywords = out.facts.uses[call.use], call.keywords
    first = [*call.arguments[:1], *(one.value for one in keywords if one.name in _EVENT_KEYWORDS)]
    rest = [*call.arguments[1:], *(one.value for one in keywords if one.name not in _EVENT_KEYWORDS)]
    for role in out.conventions.event_methods[last_name(call.callee)]:
        if role.event_is_receiver:
            events = [Source(use.scope, use.chain.receiver)] if use.chain and use.chain.steps else []
        else:
            given = (one for each in first for one in (each.items if type(each) is Items else _options(each)))
            events = [event for one in given if (event := _as_event(out, one))]
        for event in events:
            if event.chain.root is Root.STRING:
                _tag(out, UseKind.READ if role.listens else UseKind.WRITE, use.line, event.chain.name, use.owner)
            if role.listens:
                _listen(out, use, event, first + rest if role.event_is_receiver else rest)
            elif use.kind is UseKind.CALL and _name_of(event.chain):
                listeners = event.chain.then(Op.LISTENERS)
                out.facts.uses.append(Use(use.kind, use.line, use.owner, event.scope, listeners, is_implied=True))


def _listen(out: Emitter, use: Use, event: Source, arguments: list[Expression]) -> None:
    if use.kind is UseKind.DECORATE:
        handlers = [Source(use.scope, Chain(Root.FUNCTION, out.facts.symbols[use.owner].name))]
    else:
        handlers = [_source(out, one) for each in arguments for one in _functions(each)][:1]
    if handlers and (name := _name_of(event.chain)):
        out.facts.scope(EVENTS).bind(name, [event])
        out.facts.scope(HANDLERS).bind(name, handlers)
        out.publish(LISTENER, name)


def _as_event(out: Emitter, node: Expression) -> Source | None:
    """A string, a name, or the class of a new object."""
    if type(node) is Constant:
        return Source("", Chain(Root.STRING, text_of(node))) if TAG.fullmatch(text_of(node)) else None
    name = node.callee if type(node) is Call else node.of_type if type(node) is Record else node
    return _source(out, name) if isinstance(name, Name | Attribute) else None


def _name_of(event: Chain) -> str:
    return event.name if event.root is Root.STRING and not event.steps else event.last_name


def _source(out: Emitter, node: Name | Attribute) -> Source:
    if node.use != NO_USE and (chain := out.facts.uses[node.use].chain):
        return Source(out.facts.uses[node.use].scope, chain.receiver if node.is_on_the_way else chain)
    return out.placed(out.chain(node))


# Functions that are passed


def _functions(node: Expression) -> Iterator[Name | Attribute]:
    """The names in an argument that may be those of functions."""
    if type(node) is Name or type(node) is Attribute:
        yield node
    elif type(node) is Call and type(node.callee) is Attribute and node.callee.name == "bind":
        yield from _functions(node.callee.value)
    elif type(node) is Choice or type(node) is Binary:
        yield from (one for one in _options(node) if isinstance(one, Name | Attribute))


def _find_callbacks(out: Emitter) -> None:
    """The variables that this file calls, and those that it gives to a function of its own which calls one."""
    called = [one.callee for one in out.calls if type(one.callee) is Name and out.is_parameter(one.callee)]
    calling = {one.scope.rpartition(".")[2] for one in called}
    relays = (call for call in (out.calls if calling else ()) if last_name(call.callee) in calling)
    out.callbacks.update(one.name for one in called)
    out.callbacks.update(one.name for call in relays for one in parts(call)[1:] if type(one) is Name)


def _hands_over(out: Emitter, call: Call) -> None:
    for position, argument in enumerate(call.arguments):
        if type(argument) in _MAY_NAME_FUNCTIONS:
            _passed(out, call, position, argument)
    for keyword in call.keywords:
        if keyword.name and type(keyword.value) in _MAY_NAME_FUNCTIONS:
            _passed(out, call, keyword.name, keyword.value)


def _passed(out: Emitter, call: Call, place: int | str, argument: Expression) -> None:
    facts = out.facts
    for node in (argument,) if type(argument) is Name else _functions(argument):
        is_plain = node.use == NO_USE and node.name not in out.aliases and node.name not in out.callbacks
        if is_plain or node.name.isupper():
            continue  # most arguments are plain locals
        value, use = _source(out, node), facts.uses[call.use]
        callee = use.chain
        if callee is None or len(value.chain.steps) > 1 or not callee.last_name or not _may_be_called(out, value):
            continue
        if callee.is_bare_name and facts.home_of(use.scope, callee.name) is None:
            return  # a built-in
        key = argument_key(callee.last_name, place)
        facts.scope(GIVEN).bind(key, [value])
        facts.scope(CALLEES).bind(key, [Source(use.scope, callee)])
        out.publish(PASSED, key)


def _may_be_called(out: Emitter, source: Source, *, follows_aliases: bool = True) -> bool:
    """As far as this file can tell."""
    facts, scopes, value = out.facts, out.facts.scopes, source.chain
    home = facts.home_of(source.scope, value.name) if value.root is Root.NAME else None
    for held in scopes[home].names[value.name].sources if home is not None else ():
        chain = held.chain
        if chain.root is Root.SELF and value.steps:
            member = scopes[chain.name].names.get(value.last_name) if chain.name in scopes else None
            return member is not None and not member.marks.is_state and not member.marks.is_property
        if chain.root in _MAY_BE_CALLED:
            return True
        if follows_aliases and chain.is_bare_name and not value.steps and not chain.name.isupper():
            return _may_be_called(out, held, follows_aliases=False)
    return not value.steps and value.name in out.callbacks
