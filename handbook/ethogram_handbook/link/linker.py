"""Turns one file's uses into edges, and says how each is known."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from ethogram_handbook.languages.conventions import PARSED_FLAGS
from ethogram_handbook.languages.lookup import Lookup, Project, Question, Recalled
from ethogram_handbook.languages.outlines.resolver import OutlineResolver
from ethogram_handbook.languages.registry import resolver_for
from ethogram_handbook.link.by_name import links_by_name
from ethogram_handbook.link.callbacks import functions_given, listeners_of
from ethogram_handbook.link.fields import Fields
from ethogram_handbook.link.holders import Holders, name_of
from ethogram_handbook.link.inference import Owner, guess
from ethogram_handbook.link.keywords import Access, Keywords
from ethogram_handbook.link.named_state import flag_nodes, is_key, targets_of
from ethogram_handbook.link.routes import is_served_here, request_in, serving
from ethogram_handbook.model.chains import Chain, Op, Prefixed, Root
from ethogram_handbook.model.edges import Edge, EdgeKind, Links, Manner, Unresolved
from ethogram_handbook.model.ids import node, state_node
from ethogram_handbook.model.routes import Route
from ethogram_handbook.model.scopes import UNBOUND
from ethogram_handbook.model.trees import NO_USE
from ethogram_handbook.model.uses import Arguments, Named, Use, UseKind
from ethogram_handbook.model.values import (
    OPAQUE,
    UNKNOWN,
    ClassId,
    External,
    Function,
    Instance,
    Module,
    Property,
    State,
    Type,
    Value,
)

_ACCESS: dict[UseKind, EdgeKind] = {UseKind.READ: "reads", UseKind.WRITE: "writes", UseKind.DEFINE: "defines"}
_CALLING: dict[UseKind, EdgeKind] = {UseKind.CALL: "calls", UseKind.DECORATE: "decorated"}
_METHODS_OF_FUNCTIONS = (("bind",), ("call",), ("apply",))
_READ, _DEFINE, _IN_A_STRING, _ABOVE = UseKind.READ, UseKind.DEFINE, UseKind.NAME, Op.ABOVE
_CALL, _IMPORT, _NAME, _SUPER, _EXPECTED = UseKind.CALL, UseKind.IMPORT, Root.NAME, Root.SUPER, Op.EXPECTED


@dataclass(frozen=True)
class Linked:
    """A file's links, which hold until the answer to one of these questions changes."""

    links: Links
    asked: set[Question]
    recalled: list[Recalled]


def link(project: Project, path: str) -> Linked:
    linker = Linker(project, path)
    for uses in linker.sections.values():
        linker.link(uses)
    links, lookup = linker.links, linker.lookup
    links.edges.sort(key=attrgetter("use"))
    links.edges += linker.hierarchy()
    return Linked(links, lookup.asked | lookup.recalled.keys(), list(lookup.recalled.values()))


class Linker:
    """Links a file one section at a time: each function, and then everything outside them.

    Each section has a resolver of its own, so its edges are the same whichever others were linked before it.
    """

    use: Use
    """The one being linked. `index` is its place in the file's, and `chain` its subject."""
    chain: Chain

    def __init__(self, project: Project, path: str) -> None:
        self.lookup, self.path, self.index = Lookup(project, path), path, NO_USE
        self.resolver = resolver_for(self.lookup, path)
        self.conventions = self.resolver.conventions
        self.links, self.fields, self.holders = Links(), Fields(self.lookup), Holders(self.lookup)
        self.keywords = Keywords(self.resolver, self.fields)
        self._homes: dict[State, str] = {}
        self._guesses: dict[tuple[str, str, Arguments | None, bool], list[Owner] | None] = {}

    def section_of(self, symbol: int) -> int:
        return symbol if self.lookup.home_facts.symbols[symbol].kind == "function" else 0

    @cached_property
    def sections(self) -> dict[int, list[int]]:
        """The indexes of the uses in each."""
        facts, found = self.lookup.home_facts, defaultdict(list)
        sections = list(map(self.section_of, range(len(facts.symbols))))
        for index, use in enumerate(facts.uses):
            found[sections[use.owner]].append(index)
        return found

    def link(self, section: Iterable[int]) -> None:
        self._forget()
        uses = self.lookup.home_facts.uses
        for index in section:
            use = uses[index]
            self.index, self.use, subject = index, use, use.subject
            if type(subject) is Chain:
                self.chain = subject
                if type(self.resolver) is OutlineResolver:
                    for found in links_by_name(self.resolver, index, use, subject):
                        self.links.add(found)
                elif use.kind is _IMPORT:
                    self._import()
                elif use.is_implied:
                    self._implied()
                elif use.kind is _IN_A_STRING:
                    self._named_by_string()
                else:
                    self._follow()
            elif type(subject) is Named:
                self._named(subject)

    def _forget(self) -> None:
        """What a resolver makes of names that are defined through each other depends on which it met first."""
        self.resolver = self.keywords.resolver = type(self.resolver)(self.lookup)
        self.fields.forget()

    def _add(self, kind: EdgeKind, target: str, resolved: bool = True, manner: Manner = "") -> None:
        use = self.use
        manner = "implied" if use.is_implied else manner
        self.links.edges.append(Edge(kind, self.path, use.owner, use.line, target, resolved, self.index, manner))

    def _add_access(self, access: Access) -> None:
        kind, target, line, resolved, manner = access
        self.links.edges.append(Edge(kind, self.path, self.use.owner, line, target, resolved, self.index, manner))

    def _state(self, state: State) -> str:
        if (home := self._homes.get(state)) is None:
            home = self._homes[state] = self.resolver.state_home(state).node
        return home

    def hierarchy(self) -> list[Edge]:
        """The file's `inherits` and `overrides` edges, which belong to no use."""
        self._forget()
        facts, edges = self.lookup.home_facts, list[Edge]()
        for index, symbol in enumerate(facts.symbols):
            if symbol.kind == "class":
                for base, certain in self.resolver.inherited(ClassId(self.path, symbol.name)):
                    edges.append(Edge("inherits", self.path, index, symbol.start, base.node, certain))
            elif symbol.kind == "function" and (scope := facts.scopes.get(symbol.parent)) and scope.is_class:
                for above, certain in self.resolver.overridden(ClassId(self.path, symbol.parent), symbol.short):
                    edges.append(Edge("overrides", self.path, index, symbol.start, above.node, certain))
        return edges

    def _route(self, route: Route) -> None:
        is_own = is_served_here(self.lookup, route)
        if self.use.kind is UseKind.DEFINE and is_own:
            self._add("defines", state_node("route", str(route)))
        for served in serving(self.lookup, route) if self.use.kind is _READ and not is_own else ():
            self._add("reads", state_node("route", str(served.route)), False, "over HTTP")
            for handler in served.handlers:
                self._add("calls", handler, False, "over HTTP")

    def _named(self, state: Named) -> None:
        if state.kind == "route":
            if route := request_in(self.lookup, state):
                self._route(route)
            return
        is_new_key = state.kind == "key" and state.holder is None and self.use.kind is UseKind.WRITE
        manner: Manner = "in a template" if state.within == "template" else "fills" if is_new_key else ""
        for target in targets_of(self.resolver, self.holders, self.use, state):
            self._add(_ACCESS[self.use.kind], target.node, target.resolved, manner)
        if state.within == "template":
            for field in self.fields.shown_by(state, self.use):
                self._add("reads", field.node, False, manner)
        elif state.within == "config":
            for field in self.fields.filled_by(state):
                self._add("writes", field.node, False, "fills")

    def _named_by_string(self) -> None:
        is_evident = "." in self.chain.name or len(self.chain.steps) > 1  # `app.title` may be no path at all
        for value in self.resolver.evaluate(self.path, self.use.scope, self.chain):
            if target := self._definition(value):
                self._add("imports" if type(value) is Module else "refers", target, is_evident, "in a string")

    def _implied(self) -> None:
        """A call that the code does not spell. What leads up to it has a use of its own."""
        if self.chain.last is Op.LISTENERS:
            self._called(listeners_of(self.resolver, self.use.scope, self.chain.receiver), certain=False)
            return
        values = self.resolver.evaluate(self.path, self.use.scope, self.chain)
        callees: list[Value] = [value for value in values if isinstance(value, Function | Type)]
        # An operator on a class itself, as in `Box[int]`, runs none of its methods.
        bound = [one for one in callees if type(one) is not Function or type(one.receiver) is not Type]
        self._called(bound if self.chain.last_name.endswith("__") else callees, certain=len(values) == 1)

    def _import(self) -> None:
        for value in self.resolver.evaluate(self.path, self.use.scope, self.chain):
            if target := self._definition(value):
                self._add("imports", target)

    def _definition(self, value: Value) -> str | None:
        if type(value) is State:
            return self._state(value)
        if type(value) is Function:
            return value.node
        if type(value) is Type:
            return value.klass.node
        file = self.resolver.file_of(value) if type(value) is Module else None
        return node(file, "") if file else None

    def _follow(self) -> None:
        """Each attribute on the way is read. Those before a call or an index belong to another use."""
        chain, resolver, steps = self.chain, self.resolver, self.chain.steps
        values = resolver.root(self.path, self.use.scope, chain)
        if not steps and chain.root is _NAME:
            self._reached(values[:1] if self.use.kind is _DEFINE else values, 0, [])
            return
        own_from = len(steps)
        while own_from and type(steps[own_from - 1]) is not Op:
            own_from -= 1
        if chain.root is _NAME and not own_from:
            self._reached(values, 0, [])
        for taken, step in enumerate(steps, 1):
            receivers = resolver.opened(values)
            values = resolver.step(receivers, step)
            if taken > own_from:
                self._reached(values, taken, receivers)
        if self.use.kind is _CALL and own_from == len(steps) and (steps or chain.root is not _NAME):
            self._called(resolver.opened(values), certain=not steps)

    def _reached(self, values: list[Value], taken: int, receivers: list[Value]) -> None:
        """Link what the chain means after so many steps."""
        use, steps = self.use, self.chain.steps
        is_final = taken == len(steps)
        is_called = is_final and use.kind in _CALLING
        fills = taken > 1 and steps[taken - 2] is _EXPECTED
        if is_called:
            values = self.resolver.callable(values)
        elif fills:
            fields: list[Value] = [value for value in values if type(value) is State]
            values = fields if len(fields) == 1 else [OPAQUE]  # which member of a union it fills is not known
        access = _ACCESS.get(use.kind, "reads") if is_final else "reads"
        manner: Manner = "on the way" if not is_final else "fills" if fills else ""
        certain, found = len(values) == 1, False
        for value in values:
            if type(value) is State:
                if certain and self._is_more_than_state(value, taken):
                    return
                self._add(access, self._state(value), certain, manner)
            elif type(value) is Property:
                self._add("calls" if access == "reads" else access, value.getter.node, certain, manner)
            elif type(value) is Function:
                if is_final and not is_called:
                    self._add("refers", value.node, certain, self._manner())
                elif steps[taken:] in _METHODS_OF_FUNCTIONS:
                    self._add("refers", value.node, certain, manner)
            elif type(value) is Type:
                if not is_called and not value.is_self:
                    self._add("refers", value.klass.node, certain, manner)
            elif type(value) is not Module:
                continue
            found = True
        if is_called:
            self._call(values, receivers)
        if found:
            return
        if not taken:
            if is_called and values == [UNKNOWN]:
                self.links.unresolved.append(Unresolved(use.owner, use.line, self.chain.name))
        elif not (is_called and self._forwarded(receivers)) and not fills and self.resolver.may_guess_on(receivers):
            self._guess(UNKNOWN in values, taken, receivers, access, manner)

    def _call(self, values: list[Value], receivers: list[Value]) -> None:
        use, callees = self.use, self.resolver.opened(values)
        self._called(callees, certain=True)
        if type(callees[0]) is not External and type(callees[0]) is not Type and self._may_be_given(values):
            given = functions_given(self.resolver, use.scope, self.chain, values)
            self._called([value for value in given if value not in callees], certain=False)
        if self.chain.last in self.conventions.keyword_methods and use.arguments:
            for access in self.keywords.accesses(self.index, use, callees, receivers):
                self._add_access(access)

    def _may_be_given(self, values: list[Value]) -> bool:
        """Whether the callee may be a parameter, or an attribute that keeps one."""
        if self.chain.steps:
            return bool(values) and type(values[0]) is State
        return UNKNOWN in values or not values or type(values[0]) not in (Function, State)

    def _is_more_than_state(self, state: State, taken: int) -> bool:
        """Link a type alias, which is all that there is to say of it, or the flag that a field is filled from."""
        if (self.lookup.binding(state.path, state.scope, state.name) or UNBOUND).marks.is_type:
            self._add("refers", self._state(state))
            return True
        if taken and self.use.kind is _READ:
            through = self.resolver.flag_read_through(state)
            if through:
                flag, certain = through
                self._add("reads", state_node("flag", flag), certain)
        return False

    def _manner(self) -> Manner:
        if self.chain.root is _SUPER or _ABOVE in self.chain.steps[-2:]:
            return "super"
        return "by prefix" if type(self.chain.last) is Prefixed else ""

    def _called(self, values: list[Value], *, certain: bool) -> None:
        if len(values) > 1:  # one method is one callee, whichever receivers it is bound to
            values = list({value.node if type(value) is Function else value: value for value in values}.values())
        certain &= len(values) == 1
        kind = _CALLING[self.use.kind]
        for value in values:
            if type(value) is Instance:
                value = self.resolver.member(value, "__call__")[0]
            if type(value) is Function:
                self._add(kind, value.node, certain, self._manner())
            elif type(value) is Type:
                self._add(kind, value.klass.node, certain)
                self._constructed(value, certain)
            elif type(value) is External and (effect := self.conventions.effect_of(value.name)):
                self._add("effect", effect, certain)

    def _constructed(self, klass: Type, certain: bool) -> None:
        name = self.resolver.constructor
        constructors = self.resolver.member(klass, name) if name else []
        if constructors and type(constructor := constructors[0]) is Function:
            self._add("constructs", constructor.node, certain and len(constructors) == 1)
        elif self.use.arguments:  # a dataclass or a model, whose keywords are its fields
            for keyword in self.use.arguments.keywords:
                for field in self.resolver.member(klass, keyword):
                    if type(field) is State:
                        line = self.keywords.line_of(self.use, keyword)
                        self._add_access(Access("writes", self._state(field), line, certain, "fills"))

    def _forwarded(self, receivers: list[Value]) -> bool:
        """Link a call such as `task.delay()` to the function that a framework runs for it."""
        if len(receivers) != 1 or type(function := receivers[0]) is not Function:
            return False
        for rule in self.conventions.forwarders:
            if self.chain.last in rule.methods and rule.decorators & self.lookup.decorators(
                function.path, function.name
            ):
                self._add("calls", function.node, manner="implied")
                return True
        return False

    def _read_as_a_flag(self, name: str, receiver: str, made_by: str, access: EdgeKind, manner: Manner) -> bool:
        flags, is_parsed = flag_nodes(self.lookup, name), made_by.endswith(PARSED_FLAGS)
        if not flags or not (is_parsed or self.holders.holds_flags(receiver)):
            return False
        if not is_parsed and guess(self.resolver, receiver, name, None, needs_hint=True):
            return False
        for flag in flags:
            self._add(access, flag, is_parsed and len(flags) == 1, manner)
        return True

    def _guess(self, is_untyped: bool, taken: int, receivers: list[Value], access: EdgeKind, manner: Manner) -> None:
        use, name = self.use, self.chain.steps[taken - 1]
        made_by = next((one.name for one in receivers if type(one) is External and one.name.endswith("()")), "")
        if type(name) is not str or not (is_untyped or made_by):
            return
        is_final = taken == len(self.chain.steps)
        is_called = is_final and use.kind is _CALL
        if is_called and is_untyped and (effect := self.conventions.effect_of(f"….{name}")):
            self._add("effect", effect, resolved=False)
        if name.startswith("__"):
            return
        receiver = name_of(self.chain.up_to(taken - 1))
        if not is_called and self._read_as_a_flag(name, receiver, made_by, access, manner):
            return
        arguments = use.arguments if is_called else None
        if (key := (receiver, name, arguments, is_untyped)) not in self._guesses:
            self._guesses[key] = guess(self.resolver, receiver, name, arguments, needs_hint=not is_untyped)
        owners = self._guesses[key]
        if not (owners or is_called) and is_untyped and is_key(self.conventions, self.chain.up_to(taken)):
            self._add(access, state_node("key", name), False, manner)
        if owners is None:
            self.links.unresolved.append(Unresolved(use.owner, use.line, name))
            return
        for owner in owners:
            path, member = owner.root.path, f"{owner.root.name}.{name}"
            target, is_field = node(path, member), owner.marks.is_state
            if is_field and is_called:  # in some languages a method may share a field's name
                is_field = self.lookup.parameters(path, member) is None
            if is_field or access != "reads":
                self._add(access, target, False, manner)
            elif is_called or owner.marks.is_property:
                self._add("calls", target, False, manner)
            elif is_final:
                self._add("refers", target, False)
