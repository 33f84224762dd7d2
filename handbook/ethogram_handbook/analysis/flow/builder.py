"""The transfers that one body's operations make. Each is built when a search first needs it."""

from collections.abc import Iterable, Iterator

from ethogram_handbook.analysis.flow.calls import Calls
from ethogram_handbook.analysis.flow.expressions import Location, mapping_looped_over
from ethogram_handbook.analysis.flow.transfers import (
    ELEMENT,
    EXPORTED,
    POINTED_AT,
    RESULT,
    THROWN,
    Effect,
    Key,
    Kind,
    Slot,
    Spread,
    Target,
    Transfers,
)
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import Parameter, ParameterKind
from ethogram_handbook.model.ids import is_named_state
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.trees import Expression


class Builder(Calls):
    def __init__(self, transfers: Transfers, reader: Reader, path: str, index: int) -> None:
        super().__init__(transfers, reader, path, index)
        self._symbol = self.facts.symbols[index]
        self._built: set[int] = set()

    def build(self, operations: Iterable[Operation]) -> None:
        """With each, those that share its expressions: the calls inside it, and the patterns that take it apart."""
        pending, wanted = list(operations), dict[int, Operation]()
        while pending:
            operation = pending.pop()
            if operation.index not in self._built:
                self._built.add(operation.index)
                wanted[operation.index] = operation
                pending += self._sharing(operation)
        for _, self.operation in sorted(wanted.items()):
            self._add(self.operation)

    def _sharing(self, operation: Operation) -> Iterator[Operation]:
        """A call comes just before whatever takes its result. Building it first keeps the recursion shallow."""
        every, at = self.body.operations, operation.index
        yield from self.body.at(operation.start)
        yield from (one for one in every[at - 1 : at] if one.kind == "call" and one.end >= operation.start - 1)
        yield from every[at + 1 : at + 2] if operation.kind == "call" else ()
        yield from self.body.readers(operation) if mapping_looped_over(operation) else ()  # they may copy it whole
        for (_, resolve), promise in self.promises.items():
            inside = every if promise is operation else ()
            yield from (one for one in inside if trees.last_name(getattr(one.value, "callee", None)) == resolve)
            yield from [promise] if promise.start <= operation.start <= promise.end else ()
        if operation.kind == "test" and operation.how == "case":
            arms = (one.last for one in self.body.branches if one.last.kind == "case")
            yield from (one for arm in arms for one in self.body.at(arm.line))

    def build_ends(self, function: Slot, kind: Kind) -> None:
        """The parameters of the function or of one of its closures, and for its outputs the results too."""
        closure = self.closures.get(function)
        self.build(one for one in self.body.operations if one.how == "parameter" and one.closure is closure)
        self.build(self.body.results(closure) if kind is Kind.OUTPUTS else ())

    def build_naming(self, name: str) -> None:
        """The operations on the lines that have a name."""
        symbol, lines = self._symbol, self.file.lines
        span = range(symbol.start, min(symbol.end, len(lines)) + 1)
        self.build(one for line in span if name in lines[line - 1] for one in self.body.at(line))

    def definition(self, operation: Operation) -> Slot:
        return Slot(Kind.DEFINITION, self.name, operation.index)

    def definitions_of(self, variable: Slot, name: str) -> Iterator[Slot]:
        for operation in self.body.operations:
            target = operation.target
            if type(target) is trees.Name and target.name == name and self.variable(variable.kind, target) == variable:
                yield self.definition(operation)

    def _add(self, operation: Operation) -> None:
        if operation.target:
            self._assign(operation.target, operation.value)
            if operation.how == "parameter" and type(operation.target) is trees.Name:
                self._parameter(operation, operation.target)
        elif operation.kind == "test" or operation.how in ("raise", "panic", "exit"):
            self.use(self.value(operation.value), operation.value)
            if operation.how == "raise":
                self.move(self.value(operation.value), THROWN, self.site(operation.value))
        elif operation.kind == "return":
            self._give(operation, self.callable(operation.closure).as_(Kind.OUTPUTS))
        elif operation.kind == "derive" and self._symbol is self.facts.symbols[0] and not operation.under:
            self.move(self.value(operation.value), EXPORTED, self.site(operation.value))
        else:
            self.value(operation.value)

    def _give(self, operation: Operation, outputs: Slot) -> None:
        given = operation.value
        if operation.how in ("return", "yield"):
            keys = (RESULT,) if operation.how == "return" else (RESULT, ELEMENT)
            self.move(self.value(given), outputs, self.site(given, "passes"), store=keys)
        elif operation.how == "fail" and type(given) is trees.Items:  # the results beside an error
            results = Slot(Kind.VALUE, f"{self.name} results", operation.index)
            self.fill_positions(given.items[:-1], results, "passes")
            self.move(results, outputs, store=(RESULT,))

    def _assign(self, target: Expression, expression: Expression | None) -> None:
        value = self.value(expression)
        at = target if self.operation.how in ("parameter", "fill") else expression
        if isinstance(target, trees.Name | trees.Attribute | trees.Setting | trees.Index):
            written = list(self.written(self.links.of_expression(target)))
            self.put(value, written, at)
        match target:
            case trees.Name() if not written:
                self.move(value, self.definition(self.operation), self.site(at, "passes"))
            case trees.Attribute(holder, name) if not written:
                untyped = Location(Slot(Kind.UNTYPED, name), role="stores")
                self.put(value, [untyped, *(one._replace(role=None) for one in self.locations(holder, (name,)))], at)
            case trees.Attribute():
                self.put(value, self._setters(target), at)
            case trees.Unary("*", pointer):
                self.put(value, self.locations(pointer, ()), at)
                if not self.is_parameter(pointer):
                    self.move(value, POINTED_AT, self.site(at))
            case trees.Index(holder, index):
                self.implied(holder, "__setitem__", index, expression)
                mapping = self.mapping_keyed_by(index, at)
                self.put(mapping or value, self.locations(holder, () if mapping else (self.key(index),)), at)
                self.use(self.value(index), index)

    def _setters(self, target: trees.Attribute) -> Iterator[Location]:
        for edge in self.links.of_expression(target):
            if (
                edge.kind == "writes"
                and not is_named_state(edge.target)
                and self.reader.parameters(edge.target) is not None
            ):
                setter = Target(Slot(Kind.FUNCTION, edge.target), edge.resolved)
                yield Location(self.invocation(target, [setter]), (0,))

    def _parameter(self, operation: Operation, name: trees.Name) -> None:
        function, defined = self.callable(operation.closure), self.definition(operation)
        inputs, closure = function.as_(Kind.INPUTS), operation.closure
        parameters = [Parameter(one.name) for one in closure.parameters] if closure else self._symbol.parameters
        positional = [one.name for one in parameters if one.kind is ParameterKind.POSITIONAL]
        kind = next((one.kind for one in parameters if one.name == name.name), None)
        if kind is ParameterKind.REST:
            self.move(inputs, defined, spread=Spread(len(positional), -len(positional), takes_names=False))
        elif kind is ParameterKind.REST_KEYWORDS:
            named = frozenset(one.name for one in parameters if not one.is_rest)
            self.move(inputs, defined, spread=Spread(None, without=named))
        else:
            updated = self.variable(Kind.UPDATED, name)
            effect: Effect = "copies" if self.has_pointers else "fills"
            keys: list[Key] = [name.name, *([positional.index(name.name)] if name.name in positional else [])]
            for key in keys:
                self.move(inputs, defined, load=(key,))
                self.move(updated, function.as_(Kind.OUTPUTS), store=(key,), effect=effect)
