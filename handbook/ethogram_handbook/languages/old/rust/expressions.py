"""What Rust's expressions call, read and write, and where their values go."""

from tree_sitter import Node

from ethogram_handbook.languages.old.rust.conventions import (
    CONVENTIONS,
    DURATION_TYPES,
    ENVIRONMENT_FUNCTIONS,
    EXPLAINERS,
    FALLBACKS,
    FLAG_BUILDERS,
    FLAG_READERS,
    KEYED_METHODS,
    MAPPERS,
    OVER_ITEMS,
    SECONDS_IN,
    SETTERS,
    TRANSPARENT_TYPES,
    WRAPPING_VARIANTS,
)
from ethogram_handbook.languages.old.rust.macros import Macros
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, has_child, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.numbers import combined
from ethogram_handbook.languages.old.syntax.walker import ANY_ARGUMENTS, Call, item_of
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.facts import Note
from ethogram_handbook.model.flows import CONSUMED, NO_USE, Argument, Assigned, Entry, LiteralValue, Sink, computed
from ethogram_handbook.model.uses import Arguments, Named, UseKind


class Expressions(Macros):
    _flag_id = ""  # of the flag that is being built
    _flag: Assigned | None = None

    def duration(self, node: Node) -> LiteralValue | None:
        callee = field(node, "function") if node.type == "call_expression" else None
        seconds = SECONDS_IN.get(self.text(field(callee, "name")))
        if seconds is None or self.text(field(callee, "path")).rpartition("::")[2] not in DURATION_TYPES:
            return None
        return combined(self.amount(first_part(field(node, "arguments"))), "*", LiteralValue(seconds, "seconds"))

    def on_unary_expression(self, node: Node, sink: Sink) -> Chain:
        if self.source.startswith(b"*", node.start_byte):
            return self.wrapper(node, sink)
        return OPAQUE_CHAIN if self.folds(node, sink) else self.wrapper(node, computed(sink))

    def on_type_cast_expression(self, node: Node, sink: Sink) -> None:
        self.wrapper(node, sink)

    def on_reference_expression(self, node: Node, sink: Sink) -> Chain:
        value = self.visit(field(node, "value"), sink)
        if has_child(node, "mutable_specifier"):
            self.mutated(last_row(node), value)
        return value

    def on_tuple_expression(self, node: Node, sink: Sink) -> None:
        for at, item in enumerate(parts_of(node)):
            self.visit(item, Entry(str(at), sink))

    def on_array_expression(self, node: Node, sink: Sink) -> None:
        items = parts_of(node)
        self.listed(
            node, [first_part(item) or item if item.type == "tuple_expression" else item for item in items], sink
        )
        self.children(node, item_of(sink))

    def on_struct_expression(self, node: Node, sink: Sink) -> Chain:
        path = self.path(field(node, "name"))
        self.use(UseKind.CALL, row(node), path, ANY_ARGUMENTS)
        for entry in parts_of(field(node, "body")):
            if entry.type == "base_field_initializer":
                self.children(entry, sink)
            elif entry.type.endswith("field_initializer"):
                value = field(entry, "value") or parts_of(entry)[-1]
                name = self.text(field(entry, "field") or value)
                self.visit(value, Entry(name, sink, self.use(UseKind.WRITE, row(entry), path.then(Op.EXPECTED, name))))
        return path.then(Op.INSTANCE)

    def on_index_expression(self, node: Node, sink: Sink) -> Chain:
        holder_node, index, *_ = [*parts_of(node), None, None]
        if index and index.type == "range_expression":
            self.visit(index)
            return self.visit(holder_node, computed(sink))
        is_by_text = index is not None and index.type in self.nodes.strings
        holder = self.visit(holder_node, CONSUMED if is_by_text else computed(sink))
        self.carry(last_row(node), self.keyed(UseKind.READ, "key", last_row(node), self.visit(index), holder), sink)
        return holder.then(Op.ITEM)

    def _target(self, node: Node | None) -> Sink:
        """Record a write. Returns the sink of the value that is written."""
        if node is None:
            return CONSUMED
        line = last_row(node)
        if node.type != "index_expression":
            return self.assigned(line, self.path(node))
        holder, index, *_ = [*map(self.visit, parts_of(node)), UNKNOWN_CHAIN, UNKNOWN_CHAIN]
        key = self.keyed(UseKind.WRITE, "key", line, index, holder)
        item = self.assigned(line, holder.then(Op.ITEM))
        return key or item

    def on_assignment_expression(self, node: Node, sink: Sink) -> None:
        self.visit(field(node, "right"), self._target(field(node, "left")))

    def on_compound_assignment_expr(self, node: Node, sink: Sink) -> None:
        self.visit(field(node, "left"))
        self.visit(field(node, "right"), computed(self._target(field(node, "left"))))

    def on_try_expression(self, node: Node, sink: Sink) -> Chain:
        self.last_callee = None
        value = self.wrapper(node, sink)
        if self.last_callee and self.in_function and (attempt := self.attempt()):
            is_explained = bool(value.steps) and value.receiver.last in EXPLAINERS
            explanation = field(first_part(node), "arguments") if is_explained else None
            message = self.message(explanation) if explanation else ""
            start, end = last_row(self.last_callee), last_row(node)
            self.facts.notes.append(Note("guard", self.owner, start, end, "", "fail", "", message, attempt))
        return value

    def on_closure_expression(self, node: Node, sink: Sink) -> None:
        self._closure(node)

    def _closure(
        self, node: Node, returns: Sink = CONSUMED, first: Chain = UNKNOWN_CHAIN, source: Chain | None = None
    ) -> None:
        """`first` is the value of its first parameter, which flows from `source`."""
        with self.closure_around(node, returns):
            for parameter in parts_of(field(node, "parameters")):
                types = self.types(field(parameter, "type")) if parameter.type == "parameter" else []
                self.pattern(field(parameter, "pattern") or parameter, types or [first], source)
                first, source = UNKNOWN_CHAIN, None
            self.visit(field(node, "body"), returns)

    # Calls

    def on_call_expression(self, node: Node, sink: Sink) -> Chain:
        callee = field(node, "function")
        arguments = [argument for argument in parts_of(field(node, "arguments")) if argument.type != "attribute_item"]
        if callee is None:
            return UNKNOWN_CHAIN
        if callee.type == "scoped_identifier" and self.folds(node, sink):
            return OPAQUE_CHAIN
        method = field(callee, "function") if callee.type == "generic_function" else callee
        if method and self._hands_receiver_on(method, arguments):
            if method is not callee:
                self.visit(field(callee, "type_arguments"))
            return self._method_call(method, arguments, sink)
        path = self.path(callee)
        if _is_wrapping(path):
            held, *_ = [*(self.visit(argument, sink) for argument in arguments), UNKNOWN_CHAIN]
            self.last_callee = callee
            return held
        call = self.called(callee, path, Arguments(len(arguments)))
        self._arguments(call, arguments, sink)
        self.last_callee = callee
        return call.result

    def _hands_receiver_on(self, callee: Node, arguments: list[Node]) -> bool:
        name = self.method_name(callee)
        if name in MAPPERS:
            return [argument.type for argument in arguments] == ["closure_expression"]
        # A method of `self` is the project's own, whatever its name.
        is_own = (receiver := field(callee, "value")) is not None and receiver.type == "self"
        return name in CONVENTIONS.keepers and not is_own

    def _method_call(self, callee: Node, arguments: list[Node], sink: Sink) -> Chain:
        """`value.clone()`, `value.unwrap_or(other)` or `value.map(|inner| ...)`."""
        name = self.method_name(callee)
        mapped = self.made_up() if name in MAPPERS else None
        call = self.called_on(callee, Arguments(len(arguments)), self.place(mapped) if mapped else sink)
        attempt = self.last_callee if name in EXPLAINERS else callee
        for position, argument in enumerate(arguments):
            if mapped:
                first = call.callee.receiver.then(Op.ENTERED) if name in OVER_ITEMS else UNKNOWN_CHAIN
                self._closure(argument, sink, first, mapped)
            elif name not in FALLBACKS:
                self.visit(argument, Argument(call.use, position))
            elif argument.type == "closure_expression":
                self._closure(argument, sink)
            else:
                self.visit(argument, sink)
        self.last_callee = attempt
        return call.result

    def _arguments(self, call: Call, arguments: list[Node], sink: Sink) -> None:
        """Record where the arguments and the result of a call go."""
        callee, name = call.callee, call.callee.last_name
        if len(arguments) == 1 and self.converts(callee):
            self.visit(arguments[0], sink)
            return
        if name in SETTERS and len(arguments) == 2 and call.write != NO_USE:  # the second is an ordering
            value, ordering = arguments
            self.visit(value, self.place(callee.receiver, call.write))
            self.visit(ordering)
            return
        state = None
        for position, argument in enumerate(arguments):
            if argument.type == "closure_expression" and name in OVER_ITEMS and callee.steps:
                self._closure(argument, first=callee.receiver.then(Op.ENTERED))
            elif position:
                self.visit(argument, state or Argument(call.use, position))
            else:
                first = self.visit(argument, Argument(call.use, position))
                state = self._state_named_by(call, first)
                self._build_flag(call, first)
        if state and len(arguments) == 1:
            self.carry(call.line, state, sink)
        self.gives(call, sink)

    def _state_named_by(self, call: Call, first: Chain) -> Assigned | None:
        """The variable of the environment or the key that a call's first argument names."""
        callee, name = call.callee, call.callee.last_name
        if not callee.steps:
            return None
        if name in ENVIRONMENT_FUNCTIONS and callee.receiver.last == "env":
            return self.keyed(ENVIRONMENT_FUNCTIONS[name], "env", call.line, first)
        if name in KEYED_METHODS:
            return self.keyed(KEYED_METHODS[name], "key", call.line, first, callee.receiver)
        if name in FLAG_READERS and first.root is Root.STRING:
            return self.named_state(UseKind.READ, call.line, Named("flag", first.name, holder=UNKNOWN_CHAIN))
        return None

    def _build_flag(self, call: Call, first: Chain) -> None:
        """One link of `Arg::new("id").long("flag").env("NAME")`."""
        callee, name = call.callee, call.callee.last_name
        if first.root is not Root.STRING or not callee.steps:
            return
        if name in FLAG_BUILDERS and callee.receiver.last == "Arg":
            self._flag_id, self._flag = first.name, None
        elif name == "long":
            self._flag = self.flag(call.line, f"--{first.name}", self._flag_id)
        elif name == "env" and self._flag and "Arg" in callee.names:
            self.carry(call.line, self.keyed(UseKind.READ, "env", call.line, first), self._flag)


def _is_wrapping(callee: Chain) -> bool:
    """`Some(value)` and `Arc::new(value)` stand for the value."""
    if not callee.steps:
        return callee.last in WRAPPING_VARIANTS
    return callee.last in ("new", "clone", "pin") and TRANSPARENT_TYPES.fullmatch(callee.receiver.last_name) is not None
