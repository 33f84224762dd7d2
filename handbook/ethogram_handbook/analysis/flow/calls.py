"""The transfers of calls: into the project's functions, by a library's summary, or by default."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Final

from ethogram_handbook.analysis.flow.expressions import Expressions, Location
from ethogram_handbook.analysis.flow.summaries import Place, Rule, summary_of
from ethogram_handbook.analysis.flow.transfers import (
    ANY,
    ELEMENT,
    ELEMENT_IF_ANY,
    END,
    RESULT,
    UNNAMED,
    AccessPath,
    Effect,
    Key,
    Kind,
    Slot,
    Somewhere,
    Spread,
    Target,
    Transfers,
)
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.languages import quantities
from ethogram_handbook.model import trees
from ethogram_handbook.model.chains import Root, named
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.ids import kind_of, label, place, short_name, state_node
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.sites import Role
from ethogram_handbook.model.trees import Call, Expression
from ethogram_handbook.model.values import Function, Instance, Type
from ethogram_handbook.model.words import whole

_CHANGED_BY_A_CALLEE: Final = 2.5
_IN_A_PARSER: Final = 1.0  # so that the reads which the linker knows come first


class Calls(Expressions):
    def __init__(self, transfers: Transfers, reader: Reader, path: str, index: int) -> None:
        super().__init__(transfers, reader, path, index)
        self._calls: dict[int, Slot] = {}
        self.outside: dict[Slot, tuple[Operation, Call]] = {}
        """By their results, the calls of libraries of which nothing is known."""
        self.has_pointers = self.file.language.family in ("go", "rust")
        self._columns = [
            edge for edge in self.links.of(index) if edge.kind == "writes" and kind_of(edge.target) == "column"
        ]

    def call(self, call: Call) -> Slot:
        key = id(call) if call.use == trees.NO_USE else call.use
        if key not in self._calls:
            self._calls[key] = result = Slot(Kind.VALUE, self.name, id(call))
            self._call(call, result)
        return self._calls[key]

    def _call(self, call: Call, result: Slot) -> None:
        edges = self.links.of_expression(call)
        receiver = call.callee.value if type(call.callee) is trees.Attribute else None
        targets, held = self._targets(edges), self._callee(call, edges)
        is_method = receiver is not None and (self.value(receiver) is not None or not trees.dotted(receiver))
        spelled, name = trees.dotted(call.callee), trees.last_name(call.callee)
        if name == "set" and call.state != trees.NO_USE and len(call.arguments) == 2:
            targets = []  # a store of the project's own, whose code cannot tell one key from another
        is_sure = any(target.resolved for target in targets)
        is_ours = any(edge.resolved for edge in edges if edge.kind == "reads") or (
            held is not None and receiver is None
        )
        family = "" if is_sure or is_ours else self.file.language.family
        rules = summary_of(family, spelled, name, len(call.arguments), is_method=is_method)
        if not rules and (imported := self._as_imported(call.callee)):
            rules = summary_of(family, imported, imported.rpartition(".")[2], len(call.arguments), is_method=False)
        if type(call.callee) is trees.Name and (promise := self.promises.get((call.callee.scope, name))):
            self.put(self.value(next(iter(call.arguments), None)), [Location(self._result_of(promise))], call)
            return
        self.options.update(id(one) for one in call.arguments if type(one) is trees.Record and one.of_type is None)
        self._state(call, result)
        if self.file.language.family == "go" and any(edge.kind == "defines" for edge in self.links.at(call.state)):
            for argument in call.arguments:  # the variable and the default of a flag have their own operations
                self.value(argument)
            return
        if targets or held:
            self._invoke(call, result, edges, targets, None if is_sure else held)
        if rules:
            _Summary(self, call, result).apply(rules)
        elif not targets and not held:
            self._fields_by_keyword(call, edges)
            self.by_default(call, result, [*filter(None, [receiver]), *call.arguments], call.keywords)
            self._relay(call, result)
            self.outside[result] = self.operation, call
        elif receiver:
            self.derive([receiver], result)

    def _as_imported(self, callee: Expression) -> str:
        """`atexit.register` for `later`, after `from atexit import register as later`."""
        root = next((one for one in trees.walk(callee) if type(one) is trees.Name), None)
        home = self.facts.home_of(root.scope, root.name) if root and trees.dotted(callee) else None
        for source in self.facts.scopes[home].names[root.name].sources if root and home is not None else ():
            if source.chain.root is Root.IMPORT:
                module = source.chain.name.replace(":", "/").rpartition("/")[2]
                inner = [name for name in source.chain.names if name != "default"]
                return ".".join([module, *inner, *trees.dotted(callee).split(".")[1:]])
        return ""

    @cached_property
    def promises(self) -> dict[tuple[str, str], Operation]:
        """Each `new Promise(...)`, by the scope and the name of the function that resolves it."""
        found = {}
        for operation in self.body.operations if self.file.language.family == "script" else ():
            match operation.kind, operation.value:
                case "call", Call(trees.Name("Promise"), (trees.Closure((resolve, *_)),)):
                    found[resolve.scope, resolve.name] = operation
        return found

    def _result_of(self, call: Operation) -> Slot:
        return Slot(Kind.VALUE, self.name, id(call.value))

    def _relay(self, call: Call, result: Slot) -> None:
        """A library may hand what it keeps to any function that it is given, alone or as an entry of an object."""
        for argument in trees.parts(call)[1:]:
            for given in trees.parts(argument) if type(argument) is trees.Record else (argument,):
                is_named = any(edge.kind == "refers" for edge in self.links.of_expression(given))
                if (is_named or type(given) is trees.Closure) and (function := self.value(given)):
                    self.move(result, self.invocation(given, [], function), store=(ELEMENT,), effect="relays")

    def _targets(self, edges: Sequence[Edge]) -> list[Target]:
        """A class with no constructor takes its fields, and one with neither is no more than a library's."""
        constructors = [edge for edge in edges if edge.kind == "constructs"]
        calls = (edge for edge in edges if edge.kind in ("calls", "decorated"))
        called = constructors or [edge for edge in calls if self._takes_arguments(edge.target)]
        return [
            Target(Slot(Kind.FUNCTION, edge.target), edge.resolved, edge.manner == "super" or edge.kind != "calls")
            for edge in called
        ]

    def _takes_arguments(self, target: str) -> bool:
        symbol = self.reader.graph.symbol(target)
        return symbol is not None and (symbol.kind == "function" or bool(self.reader.all_fields_of(target)))

    def _callee(self, call: Call, edges: Sequence[Edge]) -> Slot | None:
        """What holds the function, if it is a variable, a field or the value of an expression."""
        held = Slot(Kind.VALUE, self.name, id(call.callee))
        name = trees.last_name(call.callee)
        if self.read_state(
            (edge for edge in edges if edge.kind == "reads" and short_name(edge.target) == name), held, call
        ):
            return held
        if type(call.callee) is trees.Name:
            return self.local(call.callee)
        return None if type(call.callee) is trees.Attribute else self.value(call.callee)

    def _state(self, call: Call, result: Slot) -> None:
        """The key, variable, flag or attribute that a call names is what it gives, or takes its last argument."""
        edges = self.links.at(call.state)
        named = [edge for edge in edges if edge.manner != "on the way"]
        for getter in (edge for edge in named if edge.kind == "calls"):
            self.get(getter, call, result)
        gives_it = self.file.language.family == "go"  # elsewhere, defining a flag gives the parser
        self.read_state((edge for edge in named if edge.kind != "defines" or gives_it), result, call)
        for flag in (edge.target for edge in named if edge.kind == "defines" and not gives_it):
            self._into_parser(call, flag, result)
        if call.arguments[1:] and trees.last_name(call.callee) != "pop":
            written = self.written(edge for edge in named if edge.kind == "writes")
            self.put(self.value(call.arguments[-1]), written, call)

    def _into_parser(self, call: Call, flag: str, result: Slot) -> None:
        """A parser stands for what it will give, in which a flag lies under the name that it is read by."""
        receiver = getattr(call.callee, "value", None)
        for name in dict.fromkeys(one.name for one in self.facts.declared(FLAG) if one.detail == label(flag)):
            for key in (name, Somewhere(whole(name), levels=0)):  # the second passes through what has no summary
                site, held = self.site(call, None, key == name), self.locations(receiver, (key,)) if receiver else []
                for slot, keys, _, _ in (Location(result, (key,)), *held):
                    self.move(Slot(Kind.STATE, flag), slot, site, store=keys, cost=_IN_A_PARSER)

    def _invoke(
        self, call: Call, result: Slot, edges: Sequence[Edge], targets: list[Target], callee: Slot | None
    ) -> None:
        slot = self.invocation(call, targets, callee)
        is_record = bool(targets) and self.reader.parameters(targets[0].function.name) is None
        arguments = call.arguments[self._receivers_given(call, targets) :]
        keywords = self._fields_by_keyword(call, edges)
        self.pack(arguments, keywords, slot, "stores" if is_record else "passes")
        returned = slot.as_(Kind.RETURNED)
        self.move(returned, result, self.site(call), load=(RESULT,))
        given: list[tuple[Key, Expression]] = [*enumerate(arguments), *((one.name, one.value) for one in keywords)]
        for key, argument in given:
            if isinstance(argument, trees.Name | trees.Unary) and key != "":
                may_point = self.has_pointers and (type(argument) is trees.Unary or self.is_parameter(argument))
                effect: Effect = "copies" if may_point else "fills"
                for location in self.locations(argument, ()):
                    if location.slot != END:
                        site, cost = self.site(argument), _CHANGED_BY_A_CALLEE
                        self.move(returned, location.slot, site, (key,), location.keys, effect, cost=cost)

    def _receivers_given(self, call: Call, targets: list[Target]) -> int:
        """A call through a class may pass the receiver first."""
        through = trees.last_name(call.callee.value) if type(call.callee) is trees.Attribute else ""
        use = self.facts.uses[call.use] if through[:1].isupper() and targets and call.arguments else None
        if use is None or use.chain is None or use.arguments is None:
            return 0
        resolver = self.reader.graph.resolver(self.path)
        receivers = resolver.opened(resolver.evaluate(self.path, use.scope, use.chain.receiver))
        given = resolver.arguments_for(Function(*place(targets[0].function.name)), use.chain, receivers, use.arguments)
        return use.arguments.positional - given.positional

    def _fields_by_keyword(self, call: Call, edges: Sequence[Edge]) -> list[trees.Entry]:
        """Store the keywords that name a field or a template's variable. Returns the others."""
        others = []
        for keyword in call.keywords:
            writes = [edge for edge in edges if edge.kind == "writes" and short_name(edge.target) == keyword.name]
            self.put(self.value(keyword.value), self.written(writes), keyword)
            if all(kind_of(edge.target) for edge in writes):
                others.append(keyword)
        return others

    def pack(
        self, arguments: Sequence[Expression], keywords: Sequence[trees.Entry], slot: Slot, role: Role | None
    ) -> None:
        self.fill_positions(arguments, slot, role)
        named = frozenset(keyword.name for keyword in keywords)
        for keyword in keywords:
            value, site = self.value(keyword.value), self.site(keyword, role)
            if keyword.name:
                self.move(value, slot, site, store=(keyword.name,))
            else:
                self.move(value, slot, site, spread=Spread(None, without=named))

    def by_default(
        self, call: Call, result: Slot, operands: Sequence[Expression], keywords: Sequence[trees.Entry]
    ) -> None:
        """The result of a library's function is derived from all that it is given."""
        receiver = getattr(call.callee, "value", None)
        units = {id(amount): seconds for amount, seconds in quantities.amounts_in(call)}
        columns = [edge for edge in self._columns if call.line <= edge.line <= max(call.line, call.end)]
        for operand in (*operands, *(keyword.value for keyword in keywords if keyword.name)):
            value, escapes, seconds = self.value(operand), operand is not receiver, units.get(id(operand), 0.0)
            self.move(value, result, self.site(operand, "uses"), effect="mixes", escapes=escapes, seconds=seconds)
            for column in columns if escapes else ():
                self.move(value, Slot(Kind.STATE, column.target), self.site(operand, "stores", False), effect="derives")
        for spread in (keyword for keyword in keywords if not keyword.name):
            self.move(self.value(spread.value), END, self.site(spread, "uses"), load=(ANY,), escapes=True)
            self.move(self.value(spread.value), result, self.site(spread), effect="mixes")


class _Summary:
    """Applies a summary's rules to one call."""

    def __init__(self, builder: Calls, call: Call, result: Slot) -> None:
        self._builder, self._call, self._result = builder, call, result
        self._receiver = call.callee.value if type(call.callee) is trees.Attribute else None
        self._invocations: dict[int, Slot] = {}
        self._named: set[int] = set()
        self._made = Slot(Kind.FUNCTION, builder.name, id(call))
        """The function that the call gives, if it does."""

    def apply(self, rules: Sequence[Rule]) -> None:
        builder, call = self._builder, self._call
        is_named = call.state != trees.NO_USE and any(map(trees.text_of, call.arguments[:1]))
        for rule in (rule for rule in rules if not (is_named and rule.effect == "names")):
            for source, load, at in self._sources(rule.source):
                for target, store, role, resolved in self._targets(rule.target):
                    effect = "derives" if target == END else rule.effect
                    role = role if effect == "copies" else "uses"
                    spread = Spread(shift=len(call.arguments) - 1) if "(+)" in rule.target.suffixes else None
                    builder.move(source, target, builder.site(at, role, resolved), load, store, effect, spread=spread)
        self._named.update(map(id, call.arguments[:1] if is_named else ()))
        others = [one for one in (self._receiver, *call.arguments) if one and id(one) not in self._named]
        builder.by_default(
            call, self._result, others, [one for one in call.keywords if id(one.value) not in self._named]
        )

    def _operands(self, base: str) -> list[Expression]:
        call, found = self._call, list[Expression]()
        for choice in base.split("|"):
            if choice.isdigit():
                found += call.arguments[int(choice) : int(choice) + 1]
            elif choice == "*":
                found += call.arguments
            elif choice == "self":
                found += filter(None, [self._receiver])
            else:
                found += (keyword.value for keyword in call.keywords if keyword.name == choice)
        self._named.update(map(id, found))
        return found

    def _sources(self, place: Place) -> Iterator[tuple[Slot | None, AccessPath, Expression]]:
        builder, call, (base, suffixes) = self._builder, self._call, place
        if base == "result":
            builder.move(self._made, self._result, store=self._keys(suffixes[:-1]))
            yield self._made.as_(Kind.INPUTS), _parameter(suffixes[-1]), call
        elif base == "event":
            yield from ((event, (), call) for event in self._events())
        elif base.endswith(".."):
            arguments, packed = call.arguments[int(base[0]) :], Slot(Kind.VALUE, f"{builder.name} {base}", id(call))
            builder.pack(arguments, call.keywords, packed, "passes")
            self._named.update(map(id, (*arguments, *(keyword.value for keyword in call.keywords))))
            yield packed, (), call
        elif suffixes == ("()",):
            yield from ((self._invoked(one).as_(Kind.RETURNED), (RESULT,), one) for one in self._operands(base))
        else:
            yield from ((builder.value(one), self._keys(suffixes), one) for one in self._operands(base))
            for key in self._key_operands(suffixes):
                if not (self._call.state != trees.NO_USE and type(key) is trees.Constant):
                    builder.derive([key], self._result, "names")

    def _targets(self, place: Place) -> Iterator[Location]:
        base, suffixes = place
        if base == "use":
            yield Location(END)
        elif base == "event":
            yield from (Location(event, resolved=False) for event in self._events() or [UNNAMED])
        elif base == "result" and suffixes == ("()",):
            yield Location(self._made.as_(Kind.OUTPUTS), (RESULT,), None)
        elif base == "result":
            yield Location(self._result, self._keys(suffixes), None)
        for operand in self._operands(base):
            if suffixes[:1] == ("{}",):
                yield from self._fields(operand, suffixes[1:])
            elif suffixes and suffixes[0].startswith("("):
                yield Location(self._invoked(operand), _parameter(suffixes[0]))
            elif not self._copies_entries(suffixes, self._builder.locations(operand, ())):
                yield from self._builder.locations(operand, self._keys(suffixes))

    def _events(self) -> list[Slot]:
        """By the tag or the constant in the first argument."""
        builder, call = self._builder, self._call
        named = [
            edge for one in call.arguments[:1] for edge in builder.links.of_expression(one) if edge.kind == "reads"
        ]
        tags = {state_node("tag", trees.text_of(one)) for one in call.arguments[:1] if trees.text_of(one)}
        return [Slot(Kind.EVENT, event) for event in tags or [edge.target for edge in named]]

    def _fields(self, subject: Expression, suffixes: tuple[str, ...]) -> Iterator[Location]:
        builder, names = self._builder, trees.dotted(subject).split(".")
        if not names[0] or self._call.use == trees.NO_USE:
            return
        root = next(one for one in trees.walk(subject) if type(one) is trees.Name)
        resolver = builder.reader.graph.resolver(builder.path)
        holders = resolver.opened(resolver.evaluate(builder.path, root.scope, named(*names)))
        classes = [Slot(Kind.FIELDS, one.klass.node) for one in holders if isinstance(one, Instance | Type)]
        if not self._copies_entries(suffixes, [Location(one, role="stores") for one in classes]):
            keys = self._keys(suffixes)
            yield from (
                [Location(UNNAMED, role=None)] if ANY in keys else (Location(one, keys, "stores") for one in classes)
            )

    def _copies_entries(self, suffixes: tuple[str, ...], locations: list[Location]) -> bool:
        """Copy a mapping whole, if the key that is set runs over its keys."""
        mappings = [
            self._builder.mapping_keyed_by(key, self._call.arguments[-1]) for key in self._key_operands(suffixes)
        ]
        for mapping in filter(None, mappings):
            self._builder.put(mapping, locations, self._call)
        return any(mappings)

    def _invoked(self, function: Expression) -> Slot:
        builder = self._builder
        if id(function) not in self._invocations:
            callee = builder.value(function) or Slot(Kind.VALUE, builder.name, id(function))
            self._invocations[id(function)] = builder.invocation(function, [], callee)
        return self._invocations[id(function)]

    def _key_operands(self, suffixes: tuple[str, ...]) -> list[Expression]:
        return [one for suffix in suffixes if suffix.startswith("[@") for one in self._operands(suffix[2:-1])]

    def _keys(self, suffixes: tuple[str, ...]) -> AccessPath:
        return tuple(map(self._key, suffixes))

    def _key(self, suffix: str) -> Key:
        if suffix.startswith("[@"):
            return next(map(self._builder.key, self._key_operands((suffix,))), ELEMENT_IF_ANY)
        return int(suffix[1:-1]) if suffix[1:-1].isdigit() else suffix.removeprefix(".")


def _parameter(suffix: str) -> AccessPath:
    """Where `(1)` lies among a function's inputs. `(*)` is all of them."""
    return (int(suffix[1:-1]),) if suffix[1:-1].isdigit() else ()
