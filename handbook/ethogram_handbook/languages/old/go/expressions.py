"""What Go's expressions and types call, read and write, and where their values go."""

import re

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.old.go.conventions import (
    CHOICES,
    CONVENTIONS,
    ENVIRONMENT_FUNCTIONS,
    FLAG_CONTEXTS,
    FLAG_METHODS,
    FLAG_SETS,
    FLAG_TYPES,
    KEY_READERS,
    SECONDS_IN,
    SETTERS,
)
from ethogram_handbook.languages.old.syntax.control import Control
from ethogram_handbook.languages.old.syntax.nodes import MemberFields, Nodes, field, first_part, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.walker import ANY_ARGUMENTS, Call, holding, item_of
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.flows import CONSUMED, NO_USE, Argument, Entry, LiteralValue, Sink, computed
from ethogram_handbook.model.uses import Arguments, Named, UseKind

_BUILT_IN_TYPE = re.compile(r"string|bool|byte|rune|error|u?int(?:\d*|ptr)|float\d+|complex\d+")


class Expressions(Control):
    conventions = CONVENTIONS
    nodes = Nodes(
        names=words("identifier type_identifier package_identifier"),
        members={
            "selector_expression": MemberFields("operand", "field"),
            "qualified_type": MemberFields("package", "name"),
        },
        wrappers=words("parenthesized_expression literal_element slice_expression variadic_argument"),
        strings=words("interpreted_string_literal raw_string_literal"),
        numbers=words("int_literal float_literal"),
        truths=words("true false"),
        nothing=words("nil"),
        blocks=words("block default_case communication_case"),
        ignored=words("comment field_identifier rune_literal iota"),
    )

    def types(self, node: Node | None) -> list[Chain]:
        """The values that a type allows."""
        if node is None or self.text(node) == "any":
            return [UNKNOWN_CHAIN]
        kind = node.type
        if kind in ("type_identifier", "qualified_type", "identifier", "selector_expression"):
            return [OPAQUE_CHAIN if _BUILT_IN_TYPE.fullmatch(self.text(node)) else self.named_type(node)]
        if kind in ("pointer_type", "parenthesized_type", "type_elem", "type_constraint"):
            return [type_ for inner in parts_of(node) for type_ in self.types(inner)]
        if kind == "generic_type":
            arguments = [self.types(argument) for argument in parts_of(field(node, "type_arguments"))]
            if arguments and self.text(field(node, "type")) == "iter.Seq":
                return holding(arguments[0], Op.LIST_OF)
            return self.types(field(node, "type"))
        if inner := field(node, "element") or (field(node, "value") if kind.endswith("_type") else None):
            self.visit(field(node, "key"))
            return holding(self.types(inner), Op.DICT_OF if kind == "map_type" else Op.LIST_OF)
        self.visit(node)
        return [UNKNOWN_CHAIN if kind == "interface_type" else OPAQUE_CHAIN]

    def type_of(self, node: Node | None) -> Chain:
        return next(iter(self.types(node)), UNKNOWN_CHAIN)

    def on_parameter_declaration(self, node: Node, sink: Sink) -> None:
        """A parameter inside a type, whose name is no variable."""
        self.types(field(node, "type"))

    def duration(self, node: Node) -> LiteralValue | None:
        if node.type == "selector_expression" and (seconds := SECONDS_IN.get(self.text(node))):
            return LiteralValue(seconds, "seconds")
        if node.type == "call_expression" and self.text(field(node, "function")) == "time.Duration":
            return self.amount(first_part(field(node, "arguments")))
        return None

    def on_selector_expression(self, node: Node, sink: Sink) -> Chain:
        if self.source.startswith(b"time.", node.start_byte) and self.folds(node, sink):
            return OPAQUE_CHAIN
        return self.member(node, sink)

    def target(self, node: Node | None) -> Sink:
        """Record a write. Returns the sink of the value that is written."""
        if node is None or self.text(node) == "_":
            return CONSUMED
        line = last_row(node)
        if node.type != "index_expression":
            return self.assigned(line, self.path(node))
        holder = self.visit(field(node, "operand"))
        key = self.keyed(UseKind.WRITE, "key", line, self.visit(field(node, "index")), holder)
        item = self.assigned(line, holder.then(Op.ITEM))
        return key or item

    def on_index_expression(self, node: Node, sink: Sink) -> Chain:
        line, index = last_row(node), field(node, "index")
        is_by_text = index is not None and index.type in self.nodes.strings
        holder = self.visit(field(node, "operand"), CONSUMED if is_by_text else computed(sink))
        self.carry(line, self.keyed(UseKind.READ, "key", line, self.visit(index), holder), sink)
        return holder.then(Op.ITEM)

    def on_unary_expression(self, node: Node, sink: Sink) -> Chain:
        operand, operator = field(node, "operand"), self.text(field(node, "operator"))
        if operator in ("&", "*"):
            return self.visit(operand, sink)
        if self.folds(node, sink):
            return OPAQUE_CHAIN
        value = self.visit(operand, computed(sink))
        return value.then(Op.ITEM) if operator == "<-" else OPAQUE_CHAIN

    def on_type_assertion_expression(self, node: Node, sink: Sink) -> Chain:
        self.visit(field(node, "operand"), sink)
        return self.type_of(field(node, "type"))

    def on_type_conversion_expression(self, node: Node, sink: Sink) -> Chain:
        operand, type_ = field(node, "operand"), field(node, "type")
        if type_ and type_.type == "generic_type" and (callee := field(type_, "type")):  # `parse[Config](text)`
            self.visit(field(type_, "type_arguments"))
            call = self.called(callee, self.path(callee), Arguments(1, unpacks=True))
            self.visit(operand, Argument(call.use, 0))
            self.gives(call, sink)
            return call.result
        self.visit(operand, sink)
        return self.type_of(type_)

    # Composite literals

    def on_composite_literal(self, node: Node, sink: Sink) -> Chain:
        value = self.type_of(field(node, "type"))
        if body := field(node, "body"):
            self._composite(body, value, sink)
            if FLAG_TYPES.fullmatch(self.text(field(node, "type"))):
                self._flag_struct(body)
        return value

    def _flag_struct(self, body: Node) -> None:
        for element in parts_of(body):
            name = self.member_of(field(element, "value"))
            if name and name.is_text and self.text(field(element, "key")) == "Name":
                self.flag(name.line, f"--{name.name}", name.name)

    def _composite(self, body: Node, type_: Chain, sink: Sink) -> None:
        elements = parts_of(body)
        if type_.last is Op.INSTANCE:
            self.use(UseKind.CALL, row(body), type_.receiver, ANY_ARGUMENTS)
        elif type_.last is Op.DICT_OF:
            self.collection("keys", body, self.members_of(field(element, "key") for element in elements), sink)
        elif type_.last is Op.LIST_OF:
            self.listed(body, elements, sink)
        item_type = type_.receiver if type_.last in (Op.LIST_OF, Op.DICT_OF) else UNKNOWN_CHAIN
        for element in elements:
            key, value = field(element, "key"), first_part(field(element, "value") or element)
            name = self.text(key)
            is_field = type_.last is not Op.DICT_OF and name.isidentifier()
            if is_field:
                entry: Sink = Entry(name, sink, self.use(UseKind.WRITE, row(element), type_.then(Op.EXPECTED, name)))
            elif key:
                written = self.visit(key)
                place = self.keyed(UseKind.WRITE, "key", row(key), written)
                entry = Entry(written.name if written.root is Root.STRING else "", sink, place.use if place else NO_USE)
            else:
                entry = item_of(sink)
            if value and value.type == "literal_value":
                self._composite(value, item_type, entry)
            elif is_field and value and value.type == "func_literal" and not self.in_function:
                # A command's `RunE` does work of its own, which would be lost in the variable that holds it.
                with self.symbol(f"{self.current.name}.{name}", "function", element):
                    self.scope = self.current.name
                    self.function_literal(value)
            else:
                self.visit(value, entry)

    def function_literal(self, node: Node) -> None:
        """Read the parameters and the body of a function that has no name of its own."""
        raise NotImplementedError

    # Calls

    def on_call_expression(self, node: Node, sink: Sink) -> Chain:
        callee, arguments = field(node, "function"), parts_of(field(node, "arguments"))
        if callee and callee.type == "index_expression" and self.text(field(callee, "index"))[:1].isalpha():
            self.visit(field(callee, "index"))  # a generic function's type argument
            callee = field(callee, "operand")
        if callee is None:
            return UNKNOWN_CHAIN
        if not arguments and self.method_name(callee) in CONVENTIONS.keepers:
            call = self.called_on(callee, Arguments(0), sink)
            self.last_callee = callee
            return call.result
        path = self.path(callee)
        if arguments and path.is_bare_name and path.name in ("make", "new"):
            made, *_ = [self.type_of(argument) for argument in arguments]
            return made
        call = self.called(callee, path, Arguments(len(arguments), unpacks=_unpacks(arguments)))
        result = self._known_call(call, callee, arguments, sink) if arguments else None
        if result is None:
            self.gives(call, sink)
            self._arguments(call, arguments)
        self.last_callee = callee
        return result or call.result

    def _arguments(self, call: Call, arguments: list[Node], start: int = 0) -> None:
        for position, argument in enumerate(arguments[start:], start):
            self.visit(argument, Argument(call.use, position, "", argument.type == "variadic_argument"))

    def _known_call(self, call: Call, callee: Node, arguments: list[Node], sink: Sink) -> Chain | None:
        """Record the arguments and the result of a call that the conventions know. Returns what it gives."""
        name, spelled = call.callee.last_name, call.callee.dotted
        first, *rest = arguments
        if name in ENVIRONMENT_FUNCTIONS:
            variable = self.keyed(
                ENVIRONMENT_FUNCTIONS[name], "env", call.line, self.visit(first, Argument(call.use, 0))
            )
            if variable and not rest:
                self.carry(call.line, variable, sink)
            for value in rest:
                self.visit(value, variable or Argument(call.use, 1))
        elif spelled == "append":
            grown = self.visit(first, sink)
            for item in rest:
                self.visit(item, sink if item.type == "variadic_argument" else item_of(sink))
            return grown
        elif spelled in ("delete", "clear"):
            self.mutated(call.line, self.visit(first))
            self._arguments(call, arguments, start=1)
        elif name in SETTERS and not rest and call.write != NO_USE:
            self.visit(first, self.place(call.callee.receiver, call.write))
        elif spelled in CHOICES:
            for argument in arguments:
                self.visit(argument, sink)
        elif spelled in CONVENTIONS.conversions:
            self.visit(first, sink)
            self._arguments(call, arguments, start=1)
        elif not rest and KEY_READERS.fullmatch(spelled):
            self.carry(call.line, self.keyed(UseKind.READ, "key", call.line, self.visit(first)), sink)
        elif not rest and first.type in self.nodes.strings and FLAG_CONTEXTS.fullmatch(self.text(callee)):
            read = Named("flag", self.visit(first, Argument(call.use, 0)).name, holder=UNKNOWN_CHAIN)
            self.carry(call.line, self.named_state(UseKind.READ, call.line, read), sink)
            self.gives(call, sink)
        elif not self._flag(call, callee, arguments, sink):
            return None
        return call.result

    def _flag(self, call: Call, callee: Node, arguments: list[Node], sink: Sink) -> bool:
        """`flags.StringVarP(&name, "name", "n", "default", "usage")` and its kin, or `flags.GetString("name")`."""
        method = FLAG_METHODS.fullmatch(call.callee.last_name)
        if not method or not FLAG_SETS.search(self.text(callee)):
            return False
        name_at = 1 if method["var"] else 0
        if name_at >= len(arguments) or arguments[name_at].type not in self.nodes.strings:
            return False
        spelled = f"--{self.content(arguments[name_at])}"
        if method["read"] or method["asked"]:
            read = self.named_state(UseKind.READ, call.line, Named("flag", spelled))
            self.carry(call.line, read, sink if method["read"] else computed(sink))
            self._arguments(call, arguments)
            return True
        flag = self.flag(call.line, spelled)
        default_at = name_at + (2 if method["short"] else 1)
        for position, argument in enumerate(arguments):
            if position < name_at:
                sink = self.target(field(argument, "operand") if argument.type == "unary_expression" else argument)
            elif position == default_at and position < len(arguments) - 1:
                self.visit(argument, flag)
            else:
                self.visit(argument, Argument(call.use, position))
        if sink is not CONSUMED:
            self.carry(call.line, flag, sink)
        return True


def _unpacks(arguments: list[Node]) -> bool:
    """The results of one call may be all the arguments of another."""
    if not arguments:
        return False
    kind = arguments[-1].type
    return kind == "variadic_argument" or (kind == "call_expression" and len(arguments) == 1)
