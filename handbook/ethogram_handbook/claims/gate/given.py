"""The values that cited lines have or use, each with the names that it is given to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ethogram_handbook.analysis.constants import Definition, Known
from ethogram_handbook.claims.gate import units
from ethogram_handbook.claims.gate.findings import Effect
from ethogram_handbook.claims.gate.scene import Scene, Step, words_in
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import negated
from ethogram_handbook.model.trees import Expression, dotted, last_name, text_of
from ethogram_handbook.model.words import clip, parts, stems

_DEEPEST = 2  # definitions that cannot be worked out, one through another
_DEFAULTS = ("parameter", "declare", "default")
_NOTHING = Known(None)
_MANY_SECONDS = 1000  # a `timeout` of this many may well be in milliseconds


@dataclass(frozen=True)
class Given:
    """A value where it is used. `names` are those that it is given to or defined as, the nearest first."""

    step: Step
    known: Known = _NOTHING
    line: int = 0
    names: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # those of the calculation that it is an operand of
    beside: frozenset[str] = frozenset()  # the stems of what stands near it, such as its callee
    whole: Expression | None = None  # the calculation or comparison that it is part of
    conditions: tuple[Expression, ...] = ()  # of the choices that it stands in
    is_fallback: bool = False
    result: Known | None = None  # of the calculation that it is a constant in
    member_of: tuple[str, ...] = ()  # the names of the collection that it is in
    is_remote: bool = False  # it is in a guard that is not cited, or in a callee
    origin: Definition | None = None

    @cached_property
    def words(self) -> set[str]:
        return {word for name in (*self.names, *self.targets) for word in stems(name)}

    @cached_property
    def guard_words(self) -> set[str]:
        return {word for one in (*self.step.conditions[-2:], *self.conditions) for word in words_in(one)}

    @cached_property
    def unit(self) -> units.Unit | None:
        if self.known.is_duration:
            return units.SECONDS
        taken = units.LIBRARY_UNITS | (units.PYTHON_UNITS if self.step.path.endswith(".py") else {})
        if (self.known.number or 0) >= _MANY_SECONDS:
            taken = units.LIBRARY_UNITS
        for name in (name for name in (*self.names, *self.targets) if name.lower() not in units.LENGTHS):
            words = (word for word in reversed(parts(name)) if word not in units.TOO_SHORT_FOR_A_NAME)
            if unit := next(filter(None, map(units.UNITS.get, words)), None):
                return unit
        return next(filter(None, map(taken.get, (*self.names, *self.targets))), None)

    @property
    def subject(self) -> str:
        return self.names[0] if self.names else ""

    @property
    def is_part(self) -> bool:
        return self.result is not None

    @property
    def changed(self) -> str:
        """The name that it comes from, if that is set again or added to, so that this is only its first value."""
        return next((one.name for one in (*self.known.sources, self.origin) if one and one.is_changed), "")

    @property
    def reading(self) -> str:
        """A unit may be a guess, so another number is never taken for the same amount."""
        return f"{self.known} {self.result} {self.changed}" if self.known.number is not None else f" {self.changed}"

    def is_value_of(self, name: str) -> bool:
        """Whether a name has it, and is not merely compared with it."""
        last = name.rpartition(".")[2]
        return type(self.whole) is not trees.Compare or any(source.name == last for source in self.known.sources)

    @property
    def place(self) -> tuple[str, int]:
        source = self.known.sources[0] if self.known.sources else self.origin
        return (source.path, source.line) if source else (self.step.path, self.line or self.step.line)

    @property
    def effect(self) -> Effect:
        return Effect(self.step, self.conditions, self.is_fallback)

    @property
    def ground(self) -> str:
        whole = self.step.facts.render(self.whole) if self.whole else ""
        return f"{self.subject}: {whole} under {self.step.ground}"

    def __str__(self) -> str:
        within = f" in `{clip(self.step.facts.render(self.whole), 80)}`" if self.whole else ""
        value = clip(str(self.known), 160)
        return f"`{self.subject}` is {value}" if self.subject else f"the code has {value}{within}"


def values_in(scene: Scene) -> list[Given]:
    walker = _Walker(scene)
    for step in reversed(scene.steps):  # a statement comes after the calls in it, and knows more about them
        walker.operation(step, Given(step))
    given_here = {one.subject for one in walker.found if one.subject and not (one.is_remote or one.whole)}
    for step in scene.steps:
        for guard in step.operation.guards:
            walker.expression(step, guard.test, Given(step, is_remote=True))
    # What an earlier call was given says nothing of the cited one.
    found = (one for one in walker.found if not (one.is_remote and not one.whole and one.subject in given_here))
    return sorted(found, key=lambda one: (one.is_remote, one.step.path, one.line))


def values_of_callees(scene: Scene) -> list[Given]:
    walker = _Walker(scene)
    for step in reversed(scene.callee_steps):
        walker.operation(step, Given(step, is_remote=True))
    return walker.found


class _Walker:
    """`at` is the step whose code is being read, and `outer` holds all that is known from around an expression."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.found = scene, list[Given]()
        self._seen: set[int] = set()
        self._depth = 0

    def operation(self, at: Step, outer: Given) -> None:
        operation = at.operation
        if operation.kind == "return" and operation.value is None and operation.how == "return":
            self.found.append(replace(outer, line=at.line))
        target = operation.target
        name = last_name(target) or (text_of(target.index) if type(target) is trees.Index else "")
        if operation.how == "exit":
            name = "exit status"
        if type(target) is trees.Setting:
            name = target.name.lstrip("-").rpartition(".")[2]
        owner = at.facts.symbols[operation.owner].parent.rpartition(".")[2] if operation.kind == "store" else ""
        beside = frozenset({*words_in(target), *stems(owner)})
        is_said = "default" in parts(at.facts.symbols[operation.owner].name)
        is_default = operation.how in _DEFAULTS or (
            (is_said or (bool(owner) and operation.how == "=")) and not operation.guards
        )
        outer = replace(
            outer, names=_with(name, outer.names), beside=beside, is_fallback=is_default or outer.is_fallback
        )
        self.expression(at, operation.value, outer)

    def expression(self, at: Step, node: Expression | None, outer: Given) -> None:
        if node is None or (id(node) in self._seen and not self._depth):
            return
        self._seen.add(id(node))
        known = self.scene.constants.value(at.path, node, at.operation)
        if known:
            self._add(at, node, known, outer)
        if known and not isinstance(known.value, tuple):
            self._seen.update(map(id, trees.walk(node)))
        elif isinstance(node, trees.Name | trees.Attribute):
            self._reference(at, node, outer)
        else:
            for part, around in _inner(node, outer):
                self.expression(at, part, around)
            if type(node) is trees.Template:
                text = "".join(part if isinstance(part, str) else "…" for part in node.parts)
                self._add(at, node, Known(text), outer)

    def _add(self, at: Step, node: Expression, known: Known, outer: Given) -> None:
        is_named = isinstance(node, trees.Name | trees.Attribute | trees.Index)
        is_own = outer.is_remote or self._depth or isinstance(known.value, tuple) or not node.line
        if not (is_own or self.scene.cites(at.path, node.line)):
            return
        is_fallback = outer.is_fallback or any(source.is_default for source in known.sources)
        given = replace(outer, known=known, line=node.line, is_fallback=is_fallback)
        if is_named and known.sources:
            given = replace(given, names=_with(known.sources[0].name, (*outer.names, *(s.name for s in known.sources))))
        self.found.append(given)
        if dotted(node) and not known.is_name:
            self.found.append(replace(outer, known=Known(dotted(node), is_name=True), line=node.line))
        for source in known.sources[int(is_named) :]:
            if part := self.scene.constants.value_of(source):
                self.found.append(replace(given, known=part, names=(source.name,), result=known))

    def _reference(self, at: Step, node: trees.Name | trees.Attribute, outer: Given) -> None:
        if dotted(node):
            self._add(at, node, Known(dotted(node), is_name=True), outer)
        elif type(node) is trees.Attribute:
            self.expression(at, node.value, replace(outer, whole=outer.whole or node))
        found = self.scene.constants.definition(at.path, node, at.operation)
        if found and self._depth < _DEEPEST:
            self._depth += 1
            home = Step(found.path, self.scene.graph.files[found.path].facts, found.operation)
            is_remote = outer.is_remote or found.operation.kind != "store"
            self.operation(home, replace(outer, origin=found, is_remote=is_remote))
            self._depth -= 1


def _with(name: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (name, *names))))


def _inner(node: Expression, outer: Given) -> Iterator[tuple[Expression, Given]]:
    """Each part of an expression, with what it then stands beside."""
    apart = replace(outer, names=(), targets=(), beside=outer.beside | outer.words, whole=None, is_fallback=False)
    apart = replace(apart, member_of=())
    match node:
        case trees.Call():
            yield from _arguments(node, outer, apart)
        case trees.Record(entries):
            beside = apart.beside | words_in(node.of_type)
            for entry in entries:
                name = entry.name or last_name(entry.key)
                yield entry.value, replace(outer, names=_with(name, ()), beside=beside, whole=None, member_of=())
        case trees.Compare(_, left, right):
            for side, other in ((left, right), (right, left)):
                callees = {id(part.callee) for part in trees.walk(other) if type(part) is trees.Call}
                plain = (last_name(part) or text_of(part) for part in trees.walk(other) if id(part) not in callees)
                names = tuple(sorted(filter(None, plain), key=str.isupper, reverse=True))
                yield side, replace(apart, names=names[:3], whole=node)
        case trees.Binary("or" | "??", (*tried, last)):
            absent = tuple(map(negated, tried))
            yield from ((one, outer) for one in tried)
            beside = outer.beside.union(*map(words_in, tried))
            yield last, replace(outer, beside=beside, conditions=outer.conditions + absent, is_fallback=True)
        case trees.Choice(test, then, otherwise):
            yield test, apart
            yield then, replace(outer, conditions=(*outer.conditions, test))
            yield otherwise, replace(outer, conditions=(*outer.conditions, negated(test)))
        case trees.Index(value):
            yield value, apart
            if not text_of(node.index):  # a key is looked up, and is no value of anything
                yield node.index, replace(outer, beside=outer.beside | words_in(value), whole=outer.whole or node)
        case trees.Binary(_, operands):
            inside = replace(outer, names=(), targets=(*outer.names, *outer.targets), whole=outer.whole or node)
            yield from ((operand, inside) for operand in operands)
        case trees.Items(_, items):
            yield from ((item, replace(outer, member_of=outer.names)) for item in items)
        case _:
            yield from ((part, outer) for part in trees.parts(node))


def _arguments(call: trees.Call, outer: Given, apart: Given) -> Iterator[tuple[Expression, Given]]:
    callee, key = last_name(call.callee), text_of(call.arguments[0]) if call.arguments else ""
    is_key = bool(key) and " " not in key and (len(call.arguments) + len(call.keywords) > 1 or call.state >= 0)
    beside = apart.beside | words_in(call.callee) | set(stems(key) if is_key else ())
    falls_back = callee in quantities.FALLING_BACK
    if type(call.callee) is trees.Attribute:
        yield call.callee.value, replace(outer, whole=None)
    for at, argument in enumerate(call.arguments):
        names = _with(key if is_key and at else callee, ())
        if falls_back and at == len(call.arguments) - 1 and not (is_key and not at):
            tried = beside.union(*map(words_in, call.arguments[:at]))
            yield argument, replace(outer, names=(*outer.names, *names), beside=tried, whole=None, is_fallback=True)
        elif at or not (is_key and call.state >= 0):
            yield argument, replace(apart, names=names if at or not is_key else (), beside=beside)
    for entry in call.keywords:
        if entry.name in quantities.DEFAULT_KEYWORDS:
            flags = (text_of(one).lstrip("-").replace("-", "_") for one in reversed(call.arguments))
            names = tuple(filter(None, (*outer.names, *flags)))
            yield entry.value, replace(apart, names=names, beside=beside, is_fallback=True)
        else:
            yield entry.value, replace(apart, names=_with(entry.name, ()), beside=beside)
