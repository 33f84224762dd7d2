"""Follows a flag whatever parses it: an unknown library, or the project's own loop over the arguments.

Its value must come in at a place that spells its name, so all that is found here is `inferred`.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from ethogram_handbook.analysis.flow.builder import Builder
from ethogram_handbook.analysis.flow.footprints import flow_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Position, Step
from ethogram_handbook.analysis.flow.starts import Start, add_parameter, fields_named
from ethogram_handbook.analysis.flow.transfers import END, Kind, Slot, Somewhere
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.model import trees
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import parts, whole

_BY_A_LIBRARY: Final = 1.5  # so that what the linker knows comes first
_BY_NAME: Final = 3.0
_MOST_FUNCTIONS: Final = 30  # with a parameter whose name is one word
_HOLDS: Final = ("includes", "contains", "has", "any", "some")
_SEPARATORS: Final = str.maketrans(",/|=<[", " " * 6)


def flow_of_flag(flows: FlowGraph, flag: Start) -> Footprint:
    """The vaguer ways in are tried only while nothing is seen to use it."""
    spelled = _Spelled(flows, flag)
    start = replace(flag, declarations=flag.declarations or spelled.declarations)
    declaring = {(site.path, site.line) for site in spelled.declarations}
    for steps in (spelled.inlets, spelled.results, spelled.namesakes):
        start.namesakes += steps()
        footprint = flow_of(flows, start)
        sites = [one for one in footprint.sites if one.role == "declares" or (one.path, one.line) not in declaring]
        if any(site.role in ("stores", "uses") and not site.derived for site in sites):
            break
    return replace(footprint, sites=sites)


class _Spelled:
    """The places that spell one flag, in any case and with or without its dashes."""

    def __init__(self, flows: FlowGraph, flag: Start) -> None:
        self._flows, self._flag, self._is_known = flows, flag.name, bool(flag.positions)
        first, *others = words = parts(flag.name)
        rest = "".join(word.capitalize() for word in others)
        self._names = list(dict.fromkeys(["_".join(words), first + rest, first.capitalize() + rest]))
        self._is_distinctive = bool(others)
        self._texts = {*self._names, flag.name.removeprefix("--")}
        self._builders: dict[Builder, None] = {}
        for text in sorted(self._texts):
            self._builders |= dict.fromkeys(flows.built_naming(*one, text) for one in flows.symbols_naming(text))
        self._definitions: list[tuple[Slot, Site]] = []
        self._steps: list[Step] = []
        self.declarations: list[Site] = []
        for builder in self._builders:
            self._in_calls(builder)
            if not self._is_known:
                self._in_tables(builder)
                self._in_tests(builder)

    def inlets(self) -> Iterator[Step]:
        yield from self._steps
        if self._is_distinctive or not self._is_known:
            yield from (_guess(one, _BY_A_LIBRARY) for one in self._filled_from_outside())

    def results(self) -> Iterator[Step]:
        """A call that defines a flag may give its value, or a pointer to it, and not a parser."""
        return (_guess(Position(result), _BY_A_LIBRARY, site) for result, site in self._definitions)

    def namesakes(self) -> Iterator[Step]:
        """The fields, attributes and parameters that are named like it."""
        flows, found = self._flows, Start(self._flag)
        for name in self._names:
            found.positions += (Position(Slot(Kind.STATE, one)) for one in fields_named(flows, name))
            found.positions += map(Position, [Slot(Kind.UNTYPED, name)] if self._is_distinctive else self._reads(name))
            functions = flows.taking(name, "")
            for function in functions if self._is_distinctive or len(functions) <= _MOST_FUNCTIONS else ():
                add_parameter(flows, found, function.name, name)
        return (_guess(position, _BY_NAME) for position in found.positions)

    def _reads(self, name: str) -> Iterator[Slot]:
        """One word says too little, except in a file that declares the flag."""
        declaring = {site.path for site in self.declarations}
        for builder in (builder for builder in self._builders if builder.path in declaring):
            for part in (part for operation in builder.body.operations for part in trees.walk(operation.value)):
                if type(part) is trees.Attribute and part.name == name:
                    yield from filter(None, [builder.values.get(id(part))])

    # A library is told its name

    def _in_calls(self, builder: Builder) -> None:
        for result, (operation, call) in list(builder.outside.items()):
            texts = [trees.text_of(one) for one in call.arguments]
            site = Site(builder.path, operation.owner, call.line, "declares", False)
            is_alone = len(texts) == 1 and not call.keywords and type(call.callee) is trees.Attribute
            if is_alone and texts[0] in self._texts:  # as in `parsed.text("model")`
                self._steps.append(_guess(Position(result), _BY_A_LIBRARY, site))
            elif any(map(self._is_dashed, texts)) or (not self._is_known and self._is_bare_definition(call)):
                builder.operation = operation
                self._define(builder, result, call, site)

    def _is_dashed(self, text: str) -> bool:
        """As in `-m, --model <name>`."""
        return text.startswith("-") and self._flag in text.translate(_SEPARATORS).split()

    def _is_bare_definition(self, call: trees.Call) -> bool:
        """The name without dashes is given with a sentence of help, or with a variable to fill."""
        names = (trees.text_of(one) for one in call.arguments[:2])
        has_help = any(" " in trees.text_of(part) for one in trees.parts(call)[2:] for part in trees.walk(one))
        return self._flag.removeprefix("--") in names and (has_help or any(map(_is_pointer, call.arguments)))

    def _define(self, builder: Builder, result: Slot, call: trees.Call, site: Site) -> None:
        """The library keeps the value in what the call gives and in its receiver, or puts it where a pointer says."""
        self.declarations.append(site)
        pointers = list(filter(_is_pointer, call.arguments))
        for slot, keys, _, _ in (location for one in pointers for location in builder.locations(one, ())):
            self._steps.append(_guess(Position(slot, keys), _BY_A_LIBRARY, site))
        if not pointers:
            self._definitions.append((result, site))
        others = (trees.text_of(one) for one in trees.parts(call)[1:])
        names = [self._flag, *(one for one in others if one.isidentifier() and len(parts(one)) > 1)]
        receiver = getattr(call.callee, "value", None)
        for kept in dict.fromkeys(Somewhere(whole(name)) for name in names):
            held = [one for one in builder.locations(receiver, (kept,)) if one.slot != END] if receiver else []
            positions = (Position(result, (kept,)), *(Position(one.slot, one.keys) for one in held))
            self._steps += (_guess(one, _BY_A_LIBRARY, site) for one in positions)

    def _in_tables(self, builder: Builder) -> None:
        """An object has an entry of its name that describes it, as in `{model: {type: "string"}}`."""
        for operation in builder.body.operations:
            for table in (one for one in trees.walk(operation.value) if type(one) is trees.Record):
                entries = (one for one in table.entries if one.name in self._texts or one.name == self._flag)
                entry = next((one for one in entries if _describes(one.value)), None)
                if entry and (slot := builder.values.get(id(table))):
                    site = Site(builder.path, operation.owner, entry.line, "declares", False)
                    self._steps.append(_guess(Position(slot, (Somewhere(whole(self._flag)),)), _BY_A_LIBRARY, site))
                    self.declarations.append(site)

    def _filled_from_outside(self) -> Iterator[Position]:
        """A field that no code writes, and a parameter of a function that no code calls, is filled by a library."""
        flows, found = self._flows, Start(self._flag)
        for name in self._names:
            fields = fields_named(flows, name, most=_MOST_FUNCTIONS)
            yield from (Position(Slot(Kind.STATE, one)) for one in fields if not flows.edges(one, ["writes"]))
            for function in flows.taking(name, ""):
                if not flows.calls_of(function) and self._is_handed_to_a_library(function.name):
                    add_parameter(flows, found, function.name, name)
        yield from found.positions

    def _is_handed_to_a_library(self, function: str) -> bool:
        symbol = self._flows.graph.symbol(function)
        is_decorated = symbol is not None and bool(symbol.decorators) and "." not in place(function).name
        return is_decorated or bool(self._flows.edges(function, ["refers"]))

    # The project looks for it among the arguments

    def _in_tests(self, builder: Builder) -> None:
        if any(trees.text_of(literal) == self._flag for _, literal in builder.literals.values()):
            builder.build(builder.body.operations)
        for operation, literal in builder.literals.values():
            if trees.text_of(literal) == self._flag:
                site = Site(builder.path, operation.owner, literal.line, "declares")
                found = [*_set_under(builder, literal), *_found_by(builder, literal)]
                self._steps += (_guess(Position(one), 0.0, site) for one in found)
                self.declarations += [site] if found else []


def _guess(position: Position, cost: float, site: Site | None = None) -> Step:
    return Step(position, cost, resolved=False, last=site)


def _is_pointer(argument: trees.Expression) -> bool:
    return type(argument) is trees.Unary and argument.operator in ("&", "&mut")


def _describes(value: trees.Expression) -> bool:
    """Whether it is an object that has a text in it, or a call that is given at most an object."""
    if type(value) is trees.Call:
        return type(value.callee) is trees.Attribute and all(type(one) is trees.Record for one in value.arguments)
    return type(value) is trees.Record and any(map(trees.text_of, trees.walk(value)))


def _set_under(builder: Builder, flag: trees.Expression) -> Iterator[Slot]:
    """What is assigned where an argument has been found to be this flag."""
    for operation in builder.body.operations:
        guard = operation.under.last if operation.under and operation.target else None
        if guard and guard.kind in ("if", "case") and any(one is flag for one in trees.walk(guard.test)):
            is_a_count = operation.how != "=" and type(operation.target) is trees.Name
            if not is_a_count and (value := builder.values.get(id(operation.value))):
                yield value


def _found_by(builder: Builder, flag: trees.Expression) -> Iterator[Slot]:
    """Whether a flag is among the arguments, and the argument after the place where it is found."""

    def seeks_it(search: trees.Expression | None, reader: Operation) -> bool:
        if type(search) is trees.Name:
            return any(
                type(one.value) is trees.Call and seeks_it(one.value, one)
                for one in builder.body.reaching(search, reader)
            )
        given = [one.result if type(one) is trees.Closure else one for one in getattr(search, "arguments", ())]
        return any(part is flag for one in given for part in trees.walk(one))

    for operation in builder.body.operations:
        for part in trees.walk(operation.value):
            match part:
                case trees.Index(_, trees.Binary("+", (position, trees.Constant(1)))):
                    is_it = seeks_it(position, operation)
                case trees.Call(callee):
                    is_it = trees.last_name(callee).lower() in _HOLDS and seeks_it(part, operation)
                case _:
                    is_it = type(part) is trees.Compare and part.operator == "in" and part.left is flag
            if is_it and (slot := builder.values.get(id(part))):
                yield slot
