"""JavaScript's and TypeScript's functions: their parameters, their bodies and what they return."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from ethogram_handbook.languages.old.script.assignments import PATTERNS
from ethogram_handbook.languages.old.script.control import Branches
from ethogram_handbook.languages.old.script.conventions import FUNCTION_WRAPPERS
from ethogram_handbook.languages.old.script.expressions import FUNCTIONS, only
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, has_child, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Root
from ethogram_handbook.model.facts import Parameter, ParameterKind
from ethogram_handbook.model.flows import CONSUMED, RETURNED, Sink
from ethogram_handbook.model.scopes import DECLARED, PLAIN, STATE, Slot
from ethogram_handbook.model.uses import UseKind

_ARGUMENT_SLOTS = (Slot.ARGUMENT_1, Slot.ARGUMENT_2, Slot.ARGUMENT_3)
_HOISTED = frozenset({"function_declaration", "generator_function_declaration", "class_declaration"})
_VARIABLES = frozenset({"lexical_declaration", "variable_declaration"})
_NEXT_NAME = re.compile(r"(?:[\s;]|//.*|/\*(?s:.*?)\*/|@\w+(?:\(.*\))?)*+(?:[a-z]+[\s*]+)*\*?(?P<name>#?[\w$]+)\s*[(<]")
_MAY_BE_VOID = re.compile(r"(?:^:|\|)\s*void\b")


class _Read(NamedTuple):
    parameters: list[Parameter]
    value: Chain  # what a body of one expression gives


class Functions(Branches):
    def __init__(self, source: bytes, last_line: int) -> None:
        super().__init__(source, last_line)
        self.overloaded: set[str] = set()
        self._returning = ""  # the function that a `return` belongs to, unless it has no name
        self._expected: list[Chain] = []  # what it is declared to return

    def function_in(self, value: Node | None) -> Node | None:
        """The function that a value is, or that it wraps."""
        if value is None:
            return None
        if value.type == "call_expression" and FUNCTION_WRAPPERS.fullmatch(self.text(field(value, "function"))):
            return self.function_in(first_part(field(value, "arguments")))
        return value if value.type in FUNCTIONS or value.type == "method_definition" else None

    def is_typed(self, function: Node) -> bool:
        """Plain JavaScript takes any number of arguments."""
        given = parts_of(field(function, "parameters"))
        return bool(field(function, "return_type")) or any(one.type.endswith("_parameter") for one in given)

    def is_overload(self, signature: Node) -> bool:
        """Whether the same name is defined again next, which is not so for the last in a file of declarations."""
        following = self.source[signature.end_byte : signature.end_byte + 3000].decode(errors="replace")
        found = _NEXT_NAME.match(following)
        return found is not None and found["name"] == self.text(field(signature, "name"))

    def on_function_declaration(self, node: Node, sink: Sink) -> None:
        short = self.text(field(node, "name")) or "default"
        name = self.qualified(short)
        self.define(short, Chain(Root.FUNCTION, name))
        with self.symbol(name, "function", node):
            self.function(name, node, [], is_exact=node.type != "function_signature" and self.is_typed(node))

    on_generator_function_declaration = on_function_declaration

    def on_function_signature(self, node: Node, sink: Sink) -> None:
        self.overloaded.add(self.qualified(self.text(field(node, "name"))))
        if not self.is_overload(node):
            self.on_function_declaration(node, sink)

    def function(self, name: str, node: Node, first: list[Chain], *, is_exact: bool) -> None:
        """Read a named function. Unless its signature `is_exact`, callers go by some other."""
        is_method = bool(self.klass) and name.rpartition(".")[0] == self.klass
        self.scope, self.in_function, self.returns = name, True, RETURNED
        if is_method or node.type != "arrow_function":
            self.declare("this", [Chain(Root.SELF, self.klass) if is_method else UNKNOWN_CHAIN])
        parameters = self._body(node, first, name).parameters
        if not is_exact or name in self.overloaded:
            rest = [one for one in parameters if one.is_rest] or [Parameter("arguments", ParameterKind.REST)]
            parameters = [*(Parameter(one.name, is_optional=True) for one in parameters if not one.is_rest), *rest]
        self.describe(parameters)

    def closure(self, node: Node, first: Chain = UNKNOWN_CHAIN, returns: Sink = CONSUMED) -> Chain:
        with self.closure_around(node, returns):
            if node.type != "arrow_function":
                self.declare("this", [UNKNOWN_CHAIN])
                if node.type != "method_definition" and (own := self.text(field(node, "name"))):
                    self.declare(own, [UNKNOWN_CHAIN])
            return self._body(node, [first], "").value

    def on_arrow_function(self, node: Node, sink: Sink) -> None:
        self.closure(node)

    on_function_expression = on_generator_function = on_method_definition = on_arrow_function

    def _body(self, node: Node, first: list[Chain], name: str) -> _Read:
        saved = self._returning, self._expected, self.condition, self.in_loop
        self.generics(node)
        given = parts_of(field(node, "parameters")) or node.children_by_field_name("parameter")
        given = [one for one in given if self.text(field(one, "pattern")) != "this"]
        parameters = [self._parameter(given, at, [] if at else first, name) for at in range(len(given))]
        self._returning, self._expected = name, self.types(field(node, "return_type"))
        self.condition, self.in_loop = None, False
        if name and self._expected and self._expected != [UNKNOWN_CHAIN]:
            self.bind(name, Slot.RETURNS, self._expected, DECLARED)
        body, values = field(node, "body"), []
        if body and body.type == "statement_block":
            self.visit(body)
        elif body:
            values = self._returned(body)
        self._returning, self._expected, self.condition, self.in_loop = saved
        return _Read(parameters, only(values))

    def _parameter(self, given: Sequence[Node], at: int, otherwise: list[Chain], function: str) -> Parameter:
        node = given[at]
        target, annotation, default = field(node, "pattern") or node, field(node, "type"), field(node, "value")
        if target.type == "assignment_pattern":
            target, default = field(target, "left") or target, field(target, "right")
        types, sink = self.types(annotation), undecided()
        self.values(default, sink, types)
        values = types or otherwise or [UNKNOWN_CHAIN]
        if function and at < len(_ARGUMENT_SLOTS) and values not in ([UNKNOWN_CHAIN], [OPAQUE_CHAIN]):
            self.bind(function, _ARGUMENT_SLOTS[at], values)
        if target.type in PATTERNS:
            name = self._name_for_pattern(given, at)
            whole = self.made_up(name)
            settle(sink, self.place(whole))
            names = list(self.parts(target, values, whole))
        else:
            names = list(self.pattern(target, values, sink))
            name = names[0].name if names else "_"
        for bound in names:
            settle(bound.sink, self.place(self.declare(bound.name, bound.values, DECLARED if types else PLAIN)))
        if (
            function.endswith(".constructor")
            and "this" in self.locals
            and has_child(node, "accessibility_modifier", "readonly")
        ):
            self.bind(self.klass, name, values, STATE | DECLARED)
            own_field = self.locals["this"].then(name)
            self.flow(
                row(node), self.meaning(name), self.place(own_field, self.use(UseKind.WRITE, row(node), own_field))
            )
        if target.type == "rest_pattern":
            return Parameter(name, ParameterKind.REST)
        is_required = (
            node.type == "required_parameter" and not default and not _MAY_BE_VOID.search(self.text(annotation))
        )
        return Parameter(name, is_optional=not is_required)

    def _name_for_pattern(self, given: Sequence[Node], at: int) -> str:
        """A parameter that is taken apart has no name, and needs one that no other has."""
        others = [field(one, "pattern") or one for position, one in enumerate(given) if position != at]
        is_taken = any(other.type in PATTERNS or self.text(other) == "options" for other in others)
        return f"options{at + 1}" if is_taken else "options"

    def _returned(self, node: Node | None) -> list[Chain]:
        values = self.values(node, self.returns, self._expected)
        if self._returning:
            self.bind(self._returning, Slot.RETURNS, values)
        return values

    def on_return_statement(self, node: Node, sink: Sink) -> None:
        self._returned(first_part(node))

    def on_statement_block(self, node: Node, sink: Sink) -> None:
        """Functions are hoisted, so that one may call another that is written below it."""
        saved = self.locals, self.in_function
        self.locals, self.in_function = dict(self.locals), True
        for child in node.named_children:
            if child.type in _HOISTED:
                self._hoist(child)
            elif child.type in _VARIABLES:
                for declarator in parts_of(child):
                    if self.function_in(field(declarator, "value")):
                        self._hoist(declarator)
        self.children(node)
        self.locals, self.in_function = saved

    def _hoist(self, node: Node) -> None:
        if name := self.text(field(node, "name")):
            self.definitions.add(self.declare(name))
