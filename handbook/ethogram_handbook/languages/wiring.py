"""Finds, in the flows of a file in any language, the tags that it uses and the functions that it hands to others."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Final

from ethogram_handbook.languages.conventions import Conventions
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.facts import LISTENER, PASSED, TAGGED, Declaration, FileFacts
from ethogram_handbook.model.flows import NO_USE, Argument, Assigned, Entry, Flow, LiteralValue, Tested
from ethogram_handbook.model.scopes import CALLEES, EVENTS, GIVEN, HANDLERS, Source
from ethogram_handbook.model.uses import Named, Use, UseKind

_TAG = re.compile(r"[^\W\d][\w.:/-]{1,60}")
_LAST_WORD = re.compile(r"(\w+)\W*$")
_DECORATE: Final = UseKind.DECORATE
_CALLBACK = re.compile(r"^on_|(?:^|_)(?:fn|func|function|cb|callback|handler|hook|factory)$")
_MAY_BE_CALLED: Final = frozenset({Root.FUNCTION, Root.CLASS, Root.IMPORT})


def add_wiring(facts: FileFacts, conventions: Conventions) -> None:
    if not facts.code:
        _Wiring(facts, conventions).run()


def argument_key(callee: str, position_or_keyword: int | str) -> str:
    """What a function that is passed is filed under."""
    return f"{callee}({position_or_keyword})"


class _Wiring:
    def __init__(self, facts: FileFacts, conventions: Conventions) -> None:
        self._facts, self._conventions = facts, conventions
        self._aliases: set[str] = set()  # the locals that are another name for something
        self._tags: dict[tuple[int, str], Use] = {}

    def run(self) -> None:
        facts, methods = self._facts, self._conventions.event_methods
        calls = ((at, use) for at, use in enumerate(facts.uses) if use.arguments or use.kind is _DECORATE)
        events = {at: use for at, use in calls if _called_name(use) in methods}
        arguments: dict[int, list[Flow]] = defaultdict(list)
        subject: Flow | None = None  # what the literals that follow are compared with
        for flow in facts.flows:
            sink = flow.sink
            if type(sink) is Tested:
                self._tested(flow, subject)
                subject = subject if type(flow.source) is LiteralValue else flow
                continue
            if type(flow.source) is LiteralValue:
                if type(flow.source.value) is str:
                    self._given_as_tag(flow, flow.source.value)
            elif type(sink) is Argument and type(flow.source) is Chain:
                self._passed(flow, flow.source, sink)
            elif type(sink) is Assigned and type(flow.source) is Chain and not flow.source.steps:
                self._aliases.add(sink.target.name)
            if events:
                given = sink.into if type(sink) is Entry else sink
                if type(given) is Argument and given.call in events:
                    arguments[given.call].append(flow)
        self._cases()
        for at, use in events.items():
            self._event(use, arguments[at])
        facts.uses += self._tags.values()

    def _tag(self, kind: UseKind, line: int, owner: int, text: str) -> None:
        if _TAG.fullmatch(text):
            self._tags.setdefault((line, text), Use(kind, line, owner, "", Named("tag", text)))

    def _given_as_tag(self, flow: Flow, text: str) -> None:
        sink, kind = flow.sink, UseKind.WRITE
        if type(sink) is Entry:
            name = sink.key
        elif type(sink) is Argument:
            name = sink.keyword
            if name == "action" and _called_name(self._facts.uses[sink.call]) in self._conventions.flag_makers:
                return
        elif type(sink) is Assigned:
            name = sink.target.last_name if type(sink.target) is Chain else sink.target.name
            if sink.use != NO_USE and type(sink.target) is Chain and self._facts.uses[sink.use].kind is UseKind.DEFINE:
                kind = UseKind.DEFINE
        else:
            return
        if name.lower() in self._conventions.tag_keys:
            self._tag(kind, flow.line, flow.owner, text)
            if kind is UseKind.DEFINE and flow.scope:
                self._facts.declarations.append(Declaration(TAGGED, text, flow.scope))

    def _tested(self, flow: Flow, subject: Flow | None) -> None:
        if type(flow.source) is not LiteralValue or type(text := flow.source.value) is not str or subject is None:
            return
        tested = subject.source
        name = tested.last_name if type(tested) is Chain else tested.name if type(tested) is Named else ""
        if subject.owner == flow.owner and name.lower() in self._conventions.tag_keys and text != name:
            self._tag(UseKind.READ, flow.line, flow.owner, text)

    def _cases(self) -> None:
        keys = self._conventions.tag_keys
        for cases in self._facts.enumerations:
            if cases.kind == "cases" and (word := _LAST_WORD.search(cases.name)) and word[1].lower() in keys:
                for member in cases.members:
                    if member.is_text:
                        self._tag(UseKind.READ, member.line, cases.owner, member.name)

    def _event(self, use: Use, given: list[Flow]) -> None:
        """A call or a decorator that sends an event, or listens for one."""
        assert use.chain is not None
        for role in self._conventions.event_methods[use.chain.last_name]:
            first = [flow for flow in given if _is_first(flow)]
            if role.event_is_receiver:
                events, others = [use.chain.receiver] if use.chain.steps else [], given
            else:
                events = [event for flow in first if (event := _as_event(flow))]
                others = [flow for flow in given if flow not in first]
            for event in events:
                if event.root is Root.STRING:
                    self._tag(UseKind.READ if role.listens else UseKind.WRITE, use.line, use.owner, event.name)
                if role.listens:
                    self._listen(use, event, others)
                elif use.kind is UseKind.CALL and _name_of(event):
                    listeners = event.then(Op.LISTENERS)
                    self._facts.uses.append(Use(use.kind, use.line, use.owner, use.scope, listeners, is_implied=True))

    def _listen(self, use: Use, event: Chain, arguments: list[Flow]) -> None:
        if use.kind is UseKind.DECORATE:
            handlers = [Source(use.scope, Chain(Root.FUNCTION, self._facts.symbols[use.owner].name))]
        else:
            given = (Source(flow.scope, flow.source) for flow in arguments if type(flow.source) is Chain)
            handlers = [source for source in given if source.chain.last_name][:1]
        if handlers and (name := _name_of(event)):
            self._facts.scope(EVENTS).bind(name, [Source(use.scope, event)])
            self._facts.scope(HANDLERS).bind(name, handlers)
            self._facts.declarations.append(Declaration(LISTENER, name))

    def _passed(self, flow: Flow, value: Chain, sink: Argument) -> None:
        facts = self._facts
        if len(value.steps) > 1 or sink.is_spread or not (name := value.last_name) or name.isupper():
            return
        if flow.use == NO_USE and name not in self._aliases and not _is_named_as_callback(name):
            return  # most arguments are plain locals
        call = facts.uses[sink.call]
        callee = call.chain
        if callee is None or not self._may_be_called(flow.scope, value) or not callee.last_name:
            return
        if callee.is_bare_name and facts.home_of(call.scope, callee.name) is None:
            return  # a built-in
        key = argument_key(callee.last_name, sink.keyword or sink.position)
        facts.scope(GIVEN).bind(key, [Source(flow.scope, value)])
        facts.scope(CALLEES).bind(key, [Source(call.scope, callee)])
        facts.declarations.append(Declaration(PASSED, key))

    def _may_be_called(self, scope: str, value: Chain, *, follows_aliases: bool = True) -> bool:
        """As far as this file can tell."""
        scopes = self._facts.scopes
        home = self._facts.home_of(scope, value.name) if value.root is Root.NAME else None
        for source in scopes[home].names[value.name].sources if home is not None else ():
            held = source.chain
            if held.root is Root.SELF and value.steps:
                member = scopes[held.name].names.get(value.last_name) if held.name in scopes else None
                return member is not None and not member.marks.is_state and not member.marks.is_property
            if held.root in _MAY_BE_CALLED:
                return True
            if follows_aliases and held.is_bare_name and not value.steps and not held.name.isupper():
                return self._may_be_called(source.scope, held, follows_aliases=False)
        return not value.steps and _is_named_as_callback(value.name)


@lru_cache(maxsize=1 << 12)
def _is_named_as_callback(name: str) -> bool:
    return _CALLBACK.search(name) is not None


def _called_name(use: Use) -> object:
    return use.subject.last if type(use.subject) is Chain else ""


def _is_first(flow: Flow) -> bool:
    sink = flow.sink.into if type(flow.sink) is Entry and not flow.sink.key else flow.sink
    return type(sink) is Argument and (sink.position == 0 or sink.keyword in ("name", "event", "signal"))


def _as_event(flow: Flow) -> Chain | None:
    """A string, a name, or the class of a new object."""
    source = flow.source
    if type(source) is LiteralValue:
        return Chain(Root.STRING, source.value) if type(source.value) is str and _TAG.fullmatch(source.value) else None
    if type(source) is Chain:
        return source.receiver if source.last is Op.CALLED else source
    return None


def _name_of(event: Chain) -> str:
    return event.name if event.root is Root.STRING and not event.steps else event.last_name
