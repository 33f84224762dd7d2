"""Works out the value of an expression from literals, constants and defaults, in whichever file they are set."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import CONSTRUCTORS, FileFacts
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.rendering import Dialect
from ethogram_handbook.model.trees import Expression, dotted, last_name
from ethogram_handbook.model.uses import UseKind

Scalar = str | int | float | bool | None
_DEEPEST = 12  # definitions, one through another
_LONGEST = 100_000  # characters or members
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
    "<<": lambda left, right: left * math.pow(2, right),
}


@dataclass(frozen=True)
class Definition:
    """Where a name is given its value. That of a parameter, a field or a variable that changes is only a default."""

    name: str  # without its class
    path: str
    operation: Operation
    is_default: bool = False
    rivals: tuple[Operation, ...] = ()
    """Other definitions, any of which may be the one that counts. With one, the name has no known value."""
    is_changed: bool = False  # it is spelled as a constant or stands in a module, yet is set again or added to

    @property
    def line(self) -> int:
        return self.operation.start


@dataclass(frozen=True)
class Known:
    """A value. That of a collection is its members, which for a dictionary are the keys."""

    value: "Scalar | tuple[Known, ...]"
    is_duration: bool = False  # the value is in seconds
    is_name: bool = False  # a member that is a reference, such as `Colour.RED`, and whose value is that name
    is_open: bool = False  # a collection that has further members, which could not be worked out
    sources: tuple[Definition, ...] = ()
    """The definitions that it was worked out from, nearest first."""

    @property
    def number(self) -> float | None:
        return self.value if type(self.value) is int or type(self.value) is float else None

    def __str__(self) -> str:
        match self.value:
            case tuple(members):
                return f"[{', '.join([*map(str, members), *['…'] * self.is_open])}]"
            case str(text):
                return text if self.is_name else '"' + text.replace("\n", "\\n") + '"'
            case bool() | None:
                return {True: "true", False: "false", None: "none"}[self.value]
        return _duration(self.value) if self.is_duration else _number(self.value)


def _number(value: float) -> str:
    return str(int(value)) if value == int(value) else f"{value:.10g}"


def _duration(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next(((u, s) for u, s in units if seconds >= s and seconds % s == 0), units[-1])
    return f"{_number(seconds / size)} {unit}{'' if seconds == size else 's'}"


class Constants:
    """For one state of the code. With `defaults`, a parameter or a field stands for its default."""

    def __init__(self, graph: Graph, *, defaults: bool = False) -> None:
        self._graph, self._defaults = graph, defaults
        self._values: dict[Operation, Known | None] = {}
        self._entries: dict[tuple[Operation, str], Operation] = {}
        self._changed: dict[str, set[str]] = {}
        self._depth = 0

    def used_by(self, path: str, operations: Iterable[Operation]) -> list[Definition]:
        """The definitions of the constants that some operations read, each once."""
        read = ((one, part) for one in operations for part in trees.walk(one.value))
        return list(dict.fromkeys(found for one, part in read if (found := self.definition(path, part, one))))

    def definition(self, path: str, name: Expression, reader: Operation) -> Definition | None:
        """The one definition of a name or an attribute that an operation reads."""
        found = None
        if isinstance(name, trees.Name | trees.Attribute):
            edges = self._graph.links(path).of_expression(name) if name.use != trees.NO_USE else []
            targets = {edge.target for edge in edges if edge.kind == "reads" and "::" in edge.target}
            if len(targets) == 1:
                found = self._as_seen_from(path, name, self.definition_of(targets.pop()))
            elif type(name) is trees.Name and not edges:
                found = _local(self._graph.files[path].facts, path, name, reader)
        if found is None and isinstance(name, trees.Attribute | trees.Index):
            found = self._member(path, name, reader)
        return found if found and (self._defaults or not found.is_default) else None

    def _as_seen_from(self, path: str, name: Expression, found: Definition | None) -> Definition | None:
        """The file that imports a name may give it another value, or add to it."""
        if found is None or found.path == path or type(name) is not trees.Name:
            return found
        is_changed = name.name in self._changed_in(path)
        return replace(found, is_default=True, is_changed=True) if is_changed else found

    def _changed_in(self, path: str) -> set[str]:
        if path not in self._changed:
            uses = self._graph.files[path].facts.uses
            writes = (
                use for use in uses if use.kind is UseKind.WRITE or (use.kind is UseKind.DEFINE and not use.scope)
            )
            self._changed[path] = {use.names[0] for use in writes if len(use.names) == 1}
        return self._changed[path]

    def _member(self, path: str, name: trees.Attribute | trees.Index, reader: Operation) -> Definition | None:
        """That of an entry of a module's object, as in `LIMITS.hard` and `LIMITS["hard"]`."""
        key = name.name if isinstance(name, trees.Attribute) else trees.text_of(name.index)
        holder = self.definition(path, name.value, reader) if key else None
        if holder is None or holder.operation.kind != "store" or holder.rivals:
            return None
        if type(record := holder.operation.value) is not trees.Record:
            return None
        keys = [one.name or trees.text_of(one.key) for one in record.entries]
        if keys.count(key) != 1 or not all(keys[keys.index(key) :]):  # a later spread or computed key may replace it
            return None
        value = record.entries[keys.index(key)].value
        entry = replace(holder.operation, value=value, target=trees.Name(key), start=value.line or holder.line)
        entry = self._entries.setdefault((holder.operation, key), entry)
        homes = (self._graph.files[home].facts for home in {path, holder.path})
        is_changed = holder.is_changed or any(_is_written_elsewhere(one, key, holder.operation) for one in homes)
        return Definition(key, holder.path, entry, holder.is_default or is_changed, is_changed=is_changed)

    def definition_of(self, node_id: str) -> Definition | None:
        """That of a module's variable or a field, such as `a.py::Config.limit`."""
        path, name = place(node_id)
        if path not in self._graph.files:
            return None
        facts, (owner, _, short) = self._graph.files[path].facts, name.rpartition(".")
        for holder in (name, *(f"{owner}.{maker}" for maker in CONSTRUCTORS if owner)):
            if given := _stores(facts, holder, short):
                is_field = bool(owner) and not short[:1].isupper()
                is_changed = len(given) > 1 or _is_written_elsewhere(facts, short, given[0])
                rivals = _rivals(given)
                is_default = is_field or (is_changed and not rivals)
                return Definition(short, path, given[0], is_default, rivals, is_changed and not is_field)
        return None

    def value_of(self, found: Definition) -> Known | None:
        if found.rivals:
            return None
        if found.operation not in self._values and self._depth < _DEEPEST:
            self._values[found.operation] = None  # so that a definition which needs itself has no value
            self._depth += 1
            self._values[found.operation] = self.value(found.path, found.operation.value, found.operation)
            self._depth -= 1
        known = self._values.get(found.operation)
        return replace(known, sources=(found, *known.sources)) if known else None

    def value(self, path: str, expression: Expression | None, reader: Operation) -> Known | None:
        """The value of an expression in an operation, if it can be worked out."""
        match expression:
            case trees.Constant(value):
                return Known(value) if type(value) is not float or math.isfinite(value) else None
            case trees.Name() | trees.Attribute() | trees.Index():
                found = self.definition(path, expression, reader)
                return self.value_of(found) if found else _of_a_library(expression)
            case trees.Unary("-", operand):
                known = self.value(path, operand, reader)
                return replace(known, value=-known.number) if known and known.number is not None else None
            case trees.Unary("&" | "+", operand):
                return self.value(path, operand, reader)
            case trees.Binary(sign, operands):
                return _folded(sign, (self.value(path, one, reader) for one in operands), self._dialect(path))
            case trees.Template(parts) if not any(expression.formats):
                pieces = (Known(one) if isinstance(one, str) else self.value(path, one, reader) for one in parts)
                return _folded("+", (_as_text(piece) for piece in (Known(""), *pieces)))
            case trees.Items(_, items):
                return self._collection(path, items, reader)
            case trees.Record(entries):
                keys = (trees.Constant(one.name) if one.name else one.key or trees.OMITTED for one in entries)
                return self._collection(path, keys, reader)
            case trees.Call():
                return self._result(path, expression, reader)
        return None

    def _dialect(self, path: str) -> Dialect:
        return self._graph.files[path].facts.dialect

    def _collection(self, path: str, items: Iterable[Expression], reader: Operation) -> Known:
        members: list[Known] = []
        is_open = False
        for item in items:
            is_spread = trees.is_spread(item)
            known = self.value(path, trees.parts(item)[0] if is_spread else item, reader)
            if is_spread and known and isinstance(known.value, tuple):
                members += known.value[: max(_LONGEST - len(members), 0)]
                is_open = is_open or known.is_open or len(members) >= _LONGEST
            elif item is trees.OMITTED or is_spread or not (known or dotted(item)):
                is_open = True
            else:
                members.append(known or Known(dotted(item), is_name=True))
        return Known(tuple(members), is_open=is_open)

    def _result(self, path: str, call: trees.Call, reader: Operation) -> Known | None:
        name, receiver = last_name(call.callee), getattr(call.callee, "value", None)
        only = call.arguments[0] if len(call.arguments) == 1 and not call.keywords else None
        if amounts := quantities.amounts_in(call):
            return _folded("+", (_scaled(self.value(path, amount, reader), seconds) for amount, seconds in amounts))
        if only and name in quantities.CONVERSIONS:
            return _converted(self.value(path, only, reader), name)
        if name in quantities.KEEPING_METHODS and not call.arguments:
            return self.value(path, receiver, reader)
        if name in quantities.DECLARERS and self._defaults:
            stated = [one.value for one in call.keywords if one.name in quantities.DEFAULT_KEYWORDS]
            return self.value(path, next(iter([*stated, *call.arguments]), None), reader)
        return None


def _stores(facts: FileFacts, holder: str, name: str) -> list[Operation]:
    """What gives a name a value in the symbols of one name, or for a variable in the code around it."""
    symbols = [at for at in facts.by_short_name.get(holder.rpartition(".")[2], ()) if facts.symbols[at].name == holder]
    own = [one for at in symbols for one in facts.operations(at) if last_name(one.target) == name]
    own = [one for one in own if one.kind == "store"]
    if own and type(variable := own[0].target) is trees.Name:
        own = facts.body(symbols[0]).assignments(variable)
    return [one for one in own if one.kind == "store" and one.how != "fill" and one.value]


def _rivals(given: list[Operation]) -> tuple[Operation, ...]:
    """A first value that is only changed under conditions, or added to, is a default, and has none."""
    first, *later = given
    others = [one for one in later if one.value != first.value and one.how == first.how]
    return () if not first.guards and all(one.guards for one in others) else tuple(others)


def _local(facts: FileFacts, path: str, name: trees.Name, reader: Operation) -> Definition | None:
    reaching = facts.body(reader.owner).reaching(name, reader)
    if len(reaching) != 1 or reaching[0].value is None or reaching[0] is reader:
        return None
    return Definition(name.name, path, reaching[0], is_default=reaching[0].how == "parameter")


def _is_written_elsewhere(facts: FileFacts, name: str, given: Operation) -> bool:
    writes = (use for use in facts.uses if use.kind is UseKind.WRITE and not given.start <= use.line <= given.end)
    return any(use.chain is not None and use.chain.last_name == name for use in writes)


def _of_a_library(name: Expression) -> Known | None:
    if seconds := quantities.DURATION_CONSTANTS.get(dotted(name)):
        return Known(seconds, is_duration=True)
    if type(name) is trees.Attribute and last_name(name.value) in quantities.STATUS_HOLDERS:
        status = quantities.STATUSES.get(re.sub(r"^status|^http_\d+|_", "", name.name.lower()))
        return Known(status) if status else None
    return None


def _scaled(known: Known | None, seconds: float) -> Known | None:
    if known is None or known.number is None or not seconds:
        return None
    return replace(known, value=known.number * seconds, is_duration=True)


def _converted(known: Known | None, conversion: str) -> Known | None:
    """A conversion that would change the value gives a number from its digits, or else nothing."""
    if known is None or not conversion.lower().startswith(("int", "uint", "float", "number")):
        return known
    try:
        number = float(known.value) if isinstance(known.value, str) else known.number
    except ValueError:
        return None
    if number is None or not math.isfinite(number):
        return None
    return replace(known, value=int(number) if "int" in conversion and not known.is_duration else number)


def _as_text(known: Known | None) -> Known | None:
    if known is None or isinstance(known.value, str):
        return known
    return replace(known, value=str(known.value)) if type(known.value) is int else None


def _folded(sign: str, operands: Iterable[Known | None], dialect: Dialect = "python") -> Known | None:
    result = None
    for operand in operands:
        if (result := _combined(result, sign, operand, dialect) if result and operand else operand) is None:
            return None
    return result


def _combined(left: Known, sign: str, right: Known, dialect: Dialect) -> Known | None:
    sources = tuple(dict.fromkeys((*left.sources, *right.sources)))
    if isinstance(left.value, tuple) and isinstance(right.value, tuple) and sign in ("+", "|"):
        members = left.value + right.value
        is_open = left.is_open or right.is_open or len(members) > _LONGEST
        return Known(members[:_LONGEST], is_open=is_open, sources=sources)
    if isinstance(left.value, str) and isinstance(right.value, str) and sign == "+":
        text = left.value + right.value
        return Known(text, sources=sources) if len(text) <= _LONGEST else None
    if left.number is None or right.number is None or sign not in _ARITHMETIC:
        return None
    is_whole = type(left.number) is int and type(right.number) is int and not left.is_duration
    if (value := _calculated(left.number, sign, right.number, dialect, is_whole=is_whole)) is None:
        return None
    is_ratio = sign in ("/", "//") and left.is_duration and right.is_duration
    if sign in ("/", "//") and right.is_duration and not is_ratio:
        return None  # a rate
    is_duration = (left.is_duration or right.is_duration) and not is_ratio
    return Known(value, is_duration, sources=sources)


def _calculated(left: float, sign: str, right: float, dialect: Dialect, *, is_whole: bool) -> float | None:
    """Go and Rust divide whole numbers without a fraction. Only Python's remainder has the sign of the divisor."""
    try:
        value = math.fmod(left, right) if sign == "%" and dialect != "python" else _ARITHMETIC[sign](float(left), right)
    except (ArithmeticError, ValueError):
        return None
    if not math.isfinite(value) or (sign == "<<" and dialect == "script" and abs(value) >= 2**31):  # it would wrap
        return None
    if is_whole and abs(value) > 2**53:  # its last digits are lost
        return None
    is_cut = sign == "/" and dialect in ("go", "rust")
    return int(value) if is_whole and (is_cut or value.is_integer()) else value
