"""Works out what an expression can be, by following scopes, imports, classes, annotations and assignments.

This is what all languages share. Each has a subclass in its folder, which reads other files only through `lookup`.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import ClassVar, Self, TypeVar

from ethogram_handbook.languages.conventions import Conventions, Orm
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.model.chains import Chain, Op, Prefixed, Root, Step
from ethogram_handbook.model.scopes import UNBOUND, Slot, Source
from ethogram_handbook.model.uses import Arguments
from ethogram_handbook.model.values import (
    FOREIGN,
    OPAQUE,
    UNKNOWN,
    ClassId,
    DictOf,
    External,
    Function,
    Gives,
    Instance,
    ListOf,
    Module,
    Pair,
    Property,
    State,
    Super,
    Text,
    Type,
    Unknown,
    Value,
)

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

DEEPEST = 40
_MOST_VALUES = 8
_LONGEST_NAME = 120
_DEFINITIONS = frozenset({Root.FUNCTION, Root.CLASS, Root.IMPORT})
_NAME, _IMPORT = Root.NAME, Root.IMPORT


class Resolver:
    """Serves one file and is then dropped, so that no answer depends on which files were asked about before."""

    conventions: ClassVar[Conventions] = Conventions()
    constructor: ClassVar[str] = ""
    """The name of the method that calling a class runs."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup, self.home = lookup, lookup.home
        self.binding = lookup.binding
        self._held: dict[tuple[str, str, str], list[Value]] = {}
        self._names: dict[tuple[str, str, str], list[Value]] = {}
        self._members: dict[tuple[Value, str], list[Value]] = {}
        self._lineages: dict[ClassId, list[ClassId]] = {}
        self._depth = 0

    # What a language must say, or may change.

    def module(self, written: str, importer: str) -> Value:
        """What an import means."""
        return UNKNOWN

    def file_of(self, module: Module) -> str | None:
        return module.location

    def lexical(self, path: str, scope: str, name: str) -> list[Value]:
        """What a bare name means."""
        return self.slot(path, scope, name) if self.binding(path, scope, name) else [External(name)]

    def module_member(self, module: Module, name: str) -> list[Value]:
        return [UNKNOWN]

    def lineage(self, klass: ClassId) -> list[ClassId]:
        """The class and those that it gets members from, nearest first. One outside the project is `FOREIGN`."""
        return [klass]

    def inherited(self, klass: ClassId) -> Iterable[tuple[ClassId, bool]]:
        """The classes and interfaces directly above one, and whether each is certain."""
        return ()

    def overridden(self, klass: ClassId, name: str) -> Iterable[tuple[Function, bool]]:
        """The methods that this one stands in for, and whether each is certain."""
        return ()

    def callable(self, values: list[Value]) -> list[Value]:
        """What a name means where it is called."""
        return values

    def arguments_for(self, callee: Function, chain: Chain, receivers: list[Value], given: Arguments) -> Arguments:
        """The arguments that go to the parameters, where a call may pass its receiver first."""
        return given

    def can_call_field(self, klass: ClassId, name: str) -> bool:
        """Whether `value.name()` may mean this field, when the value's type is not known."""
        return True

    def may_guess_on(self, receivers: list[Value]) -> bool:
        """Whether a member that was not found on these may still be there."""
        return True

    def flag_read_through(self, state: State) -> tuple[str, bool] | None:
        """The flag that reading a field of a parsed command line reads, and whether that is certain."""
        return None

    def provider(self, path: str, scope: str, name: str) -> list[Value]:
        """The function that a framework calls to fill a parameter of this name."""
        return [UNKNOWN]

    def orm_of(self, klass: ClassId) -> Orm | None:
        """The ORM that a class is a model of."""
        return None

    def environment_prefix(self, klass: ClassId) -> str | None:
        """What the variables that fill a class's fields begin with. None if the environment does not fill it."""
        return None

    def lacks(self, holder: Value, name: str) -> bool:
        """Whether it is certain that a module or a class has nothing of this name."""
        return False

    # What they share.

    def recall(self, work_out: Callable[[Self, K], T], about: K) -> T:
        """What a method says `about` something, worked out once for all files."""
        return self.lookup.recall(work_out.__qualname__, about, lambda fresh, it: work_out(type(self)(fresh), it))

    def sources(self, path: str, scope: str, name: str | Slot) -> tuple[Source, ...]:
        return (self.binding(path, scope, name) or UNBOUND).sources

    def evaluate(self, path: str, scope: str, chain: Chain) -> list[Value]:
        values = self.root(path, scope, chain)
        for step in chain.steps:
            values = self.step(values, step)
        return values

    def root(self, path: str, scope: str, chain: Chain) -> list[Value]:
        """What a chain starts from."""
        root, name = chain.root, chain.name
        if root is _NAME:
            key = (path, scope, name)
            if (values := self._names.get(key)) is None:
                values = self._names[key] = self.lexical(path, scope, name)
            return values
        match root:
            case Root.SELF:
                return [Instance(ClassId(path, name), is_self=True)]
            case Root.FUNCTION:
                return [Function(path, name)]
            case Root.CLASS:
                return [Type(ClassId(path, name))]
            case Root.IMPORT:
                return [self.module(name, path)]
            case Root.MODULE:
                return [Module(path, name)]
            case Root.SUPER:
                return [Super(ClassId(path, name))]
            case Root.STRING:
                return [Text(name)]
            case Root.PROVIDED:
                return self.provider(path, scope, name)
            case Root.OPAQUE:
                return [OPAQUE]
        return [UNKNOWN]

    def slot(self, path: str, scope: str, name: str) -> list[Value]:
        """What a name that a scope binds stands for: state, a property, or else whatever it holds."""
        binding = self.binding(path, scope, name) or UNBOUND
        if binding.marks.is_property:
            return [Property(Function(path, f"{scope}.{name}"))]
        if binding.marks.is_state and not any(source.chain.root in _DEFINITIONS for source in binding.sources):
            return [State(path, scope, name)]
        return self.contents(path, scope, name)

    def contents(self, path: str, scope: str, name: str | Slot) -> list[Value]:
        """Everything assigned to a name. A source that mentions the name sees what the earlier sources gave."""
        key = (path, scope, name)
        if (values := self._held.get(key)) is not None:
            return list(values)
        if self._depth > DEEPEST:
            return [UNKNOWN]
        values = self._held[key] = []
        self._depth += 1
        for source in self.sources(path, scope, name):
            found = self.evaluate(path, source.scope, source.chain)
            if source.chain.root is not _IMPORT:
                found = self.opened(found)
            values += (value for value in found if value not in values)
        self._depth -= 1
        if len(values) > _MOST_VALUES:
            values[_MOST_VALUES:] = [UNKNOWN]
        self._names.pop(key, None)
        return values

    def opened(self, values: list[Value]) -> list[Value]:
        """The values, with state replaced by what it holds and properties by what they return."""
        if len(values) == 1 and type(values[0]) is not State and type(values[0]) is not Property:
            return values
        result: list[Value] = []
        for value in values:
            if type(value) is State:
                result += self.contents(value.path, value.scope, value.name) or [UNKNOWN]
            elif type(value) is Property:
                result += self.returned(value.getter)
            else:
                result.append(value)
        return result or [UNKNOWN]

    def step(self, values: list[Value], step: Step) -> list[Value]:
        values = self.opened(values)
        if isinstance(step, str):
            if len(values) == 1:
                return self.member(values[0], step)
            found = [result for value in values for result in self.member(value, step)]
        elif isinstance(step, Prefixed):
            found = [result for value in values for result in self._prefixed(value, step.prefix)]
        else:
            found = [result for value in values for result in self.operation(value, step)]
        return found if len(found) < 2 else list(dict.fromkeys(found))

    def operation(self, value: Value, op: Op) -> list[Value]:
        if op is Op.CALLED and type(value) is Function:
            return self.returned(value)
        if op is Op.LIST_OF or op is Op.DICT_OF:
            is_deep = isinstance(value, ListOf | DictOf) and isinstance(value.item, ListOf | DictOf)
            item = UNKNOWN if is_deep else value
            return [ListOf(item) if op is Op.LIST_OF else DictOf(item)]
        match value:
            case Type() if op is Op.CALLED or op is Op.INSTANCE:
                return [Instance(value.klass, value.is_self)]
            case Gives() if op is Op.CALLED:
                return [value.result]
            case ListOf() if op is not Op.CALLED:
                return [value.item]
            case DictOf() if op is Op.ITEM:
                return [value.item]
            case Pair() if op is Op.FIRST:
                return [value.first]
            case Pair() if op is Op.SECOND:
                return [value.second]
        return [UNKNOWN]

    def returned(self, function: Function) -> list[Value]:
        """A method that returns its own receiver gives the class that it was called on."""
        values = self.contents(function.path, function.name, Slot.RETURNS) or [UNKNOWN]
        receiver = function.receiver
        if receiver is None:
            return values
        result: list[Value] = []
        for value in values:
            if isinstance(value, Type | Instance) and value.is_self:
                value = type(value)(receiver.klass, receiver.is_self)
            result.append(value)
        return result

    def member(self, value: Value, name: str) -> list[Value]:
        if isinstance(value, (Instance, Module, Type, Super)):
            if (found := self._members.get((value, name))) is None:
                found = self.module_member(value, name) if isinstance(value, Module) else self.class_member(value, name)
                self._members[value, name] = found
            return found
        if type(value) is External:
            return [External(f"{value.name}.{name}") if len(value.name) < _LONGEST_NAME else UNKNOWN]
        if isinstance(value, (ListOf, DictOf)) and (gives := self.conventions.collection_methods.get(name)):
            pairs = ListOf(Pair(UNKNOWN, value.item))
            return [Gives({"item": value.item, "same": value, "values": ListOf(value.item), "pairs": pairs}[gives])]
        return [UNKNOWN if isinstance(value, (Unknown, Function)) else OPAQUE]

    def class_member(self, value: Type | Instance | Super, name: str) -> list[Value]:
        lineage = self.lineage(value.klass)
        receiver = Instance(value.klass, is_self=True) if isinstance(value, Super) else value
        doubt: list[Value] = []
        for klass in lineage[1:] if isinstance(value, Super) else lineage:
            if klass == FOREIGN:
                doubt = [OPAQUE]  # a base that we cannot see comes first, and may define the name too
            elif self.binding(klass.path, klass.name, name):
                found = self.slot(klass.path, klass.name, name)
                if found and type(found[0]) is State:
                    return found
                return [_bound(one, receiver) for one in found] + doubt or [UNKNOWN]
        return doubt or [UNKNOWN]

    def _prefixed(self, value: Value, prefix: str) -> list[Value]:
        found: dict[str, Value] = {}
        if isinstance(value, Type | Instance | Super):
            for klass in self.lineage(value.klass):
                if klass == FOREIGN:
                    continue
                for name in self.lookup.names(klass.path, klass.name):
                    if name.startswith(prefix):
                        found.setdefault(name, next(iter(self.slot(klass.path, klass.name, name)), UNKNOWN))
        return [*(method for method in found.values() if type(method) is Function), UNKNOWN]

    def state_home(self, state: State) -> State:
        """An attribute belongs to the first class that has it, so that subclasses share one piece of state."""
        if state.scope:
            for klass in reversed(self.lineage(ClassId(state.path, state.scope))):
                if klass != FOREIGN and (self.binding(klass.path, klass.name, state.name) or UNBOUND).marks.is_state:
                    return State(klass.path, klass.name, state.name)
        return state


def _bound(value: Value, receiver: Type | Instance) -> Value:
    if type(value) is Function:
        return Function(value.path, value.name, receiver)
    if type(value) is Property:
        return Property(Function(value.getter.path, value.getter.name, receiver))
    return value
