"""Lowers the functions of JavaScript and TypeScript: their parameters, their bodies and what they return."""

import re
from collections.abc import Sequence
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.script import comments
from ethogram_handbook.languages.script.conventions import FUNCTION_WRAPPERS
from ethogram_handbook.languages.script.expressions import FUNCTIONS, fills, kept
from ethogram_handbook.languages.script.patterns import PATTERNS, names_in, pattern
from ethogram_handbook.languages.script.types import Script, generics, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.languages.typed_resolver import ARGUMENT_SLOTS
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Root
from ethogram_handbook.model.facts import Parameter, ParameterKind
from ethogram_handbook.model.scopes import DECLARED, PLAIN, STATE, Slot
from ethogram_handbook.model.trees import Attribute, Expression
from ethogram_handbook.model.uses import UseKind

_ARGUMENT_SLOTS: Final = tuple(ARGUMENT_SLOTS.values())
_HOISTED: Final = frozenset({"function_declaration", "generator_function_declaration", "class_declaration"})
_HOLDS_STATEMENTS: Final = ("_statement", "statement_block", "_clause", "switch_body", "switch_case", "switch_default")
_NEXT_NAME = re.compile(r"(?:[\s;]|//.*|/\*(?s:.*?)\*/|@\w+(?:\(.*\))?)*+(?:[a-z]+[\s*]+)*\*?(?P<name>#?[\w$]+)\s*[(<]")
_MAY_BE_VOID = re.compile(r"(?:^:|\|)\s*void\b")


def function_in(out: Script, value: Node | None) -> Node | None:
    """The function that a value is, or that it wraps."""
    if value and value.type == "call_expression" and FUNCTION_WRAPPERS.fullmatch(out.text(field(value, "function"))):
        return function_in(out, first_part(field(value, "arguments")))
    return value if value and (value.type in FUNCTIONS or value.type == "method_definition") else None


def is_typed(node: Node) -> bool:
    """Plain JavaScript takes any number of arguments."""
    given = parts_of(field(node, "parameters"))
    return bool(field(node, "return_type")) or any(one.type.endswith("_parameter") for one in given)


def is_overload(out: Script, signature: Node) -> bool:
    """Whether the same name is defined again next, which is not so for the last in a file of declarations."""
    found = _NEXT_NAME.match(out.source[signature.end_byte : signature.end_byte + 3000].decode(errors="replace"))
    return found is not None and found["name"] == out.text(field(signature, "name"))


def _declaration(out: Script, node: Node) -> None:
    short, is_signature = out.text(field(node, "name")) or "default", node.type == "function_signature"
    name = out.qualified(short)
    if is_signature:
        out.overloaded.add(name)
        if is_overload(out, node):
            return
    out.define(short, Chain(Root.FUNCTION, name))
    with out.symbol(name, "function", node):
        function(out, name, node, [], is_exact=not is_signature and is_typed(node))


def function(out: Script, name: str, node: Node, first: list[Chain], *, is_exact: bool) -> None:
    """Read a named function. Unless its signature `is_exact`, callers go by some other."""
    is_method = bool(out.klass) and name.rpartition(".")[0] == out.klass
    out.scope, out.in_function, this, out.this = name, True, out.this, UNKNOWN_CHAIN
    if node.type in FUNCTIONS and (own := out.text(field(node, "name"))):  # only its own body sees this name
        out.locals[own] = home = out.qualified("<itself>")
        out.definitions.add((home, own))
        out.bind(home, own, [Chain(Root.FUNCTION, name)])
    if is_method or node.type != "arrow_function":
        out.declare("this", values=[Chain(Root.SELF, out.klass) if is_method else this])
    parameters = _body(out, node, first, name)
    enumerations.ladders(out, out.code)
    if not is_exact or name in out.overloaded:
        rest = [one for one in parameters if one.is_rest] or [Parameter("arguments", ParameterKind.REST)]
        parameters = [*(Parameter(one.name, is_optional=True) for one in parameters if not one.is_rest), *rest]
    out.describe(parameters)


def _closure(out: Script, node: Node) -> Expression:
    first, out.first = out.first, []

    def read() -> None:
        if node.type != "arrow_function":
            out.declare("this", values=[UNKNOWN_CHAIN])
            if node.type != "method_definition" and (own := out.text(field(node, "name"))):
                out.declare(own, values=[UNKNOWN_CHAIN])
        _body(out, node, first, "")

    return common.closure(out, node, read)


def _body(out: Script, node: Node, first: list[Chain], name: str) -> list[Parameter]:
    saved, documented = (out.returning, out.expected), comments.declared_above(out) if name else {}
    generics(out, node)
    given = parts_of(field(node, "parameters")) or node.children_by_field_name("parameter")
    given = [one for one in given if out.text(field(one, "pattern")) != "this"]
    hints = [
        documented.get(out.text(field(one, "left") or one)) or ([] if at else first) for at, one in enumerate(given)
    ]
    parameters = [_parameter(out, given, at, hint, name) for at, hint in enumerate(hints)]
    out.returning, out.expected = name, types(out, field(node, "return_type")) or documented.get("", [])
    if name and out.expected and out.expected != [UNKNOWN_CHAIN]:
        out.bind(name, Slot.RETURNS, out.expected, DECLARED)
    body = field(node, "body")
    if body and body.type == "statement_block":
        if out.source.find(b"var ", body.start_byte, body.end_byte) >= 0:
            _hoist_variables(out, body, given)
        _block(out, body)
    elif body:
        _give(out, body, body)
    out.returning, out.expected = saved
    return parameters


def _parameter(out: Script, given: Sequence[Node], at: int, otherwise: list[Chain], function: str) -> Parameter:
    node = given[at]
    target, annotation, default = field(node, "pattern") or node, field(node, "type"), field(node, "value")
    if target.type == "assignment_pattern":
        target, default = field(target, "left") or target, field(target, "right")
    declared, value = types(out, annotation), out.optional(default)
    fills(out, value, declared)
    values, marks = declared or otherwise or [UNKNOWN_CHAIN], DECLARED if declared else PLAIN
    if function and at < len(_ARGUMENT_SLOTS) and values not in ([UNKNOWN_CHAIN], [OPAQUE_CHAIN]):
        out.bind(function, _ARGUMENT_SLOTS[at], values)
    is_rest = target.type == "rest_pattern"
    if is_rest:
        target, values = first_part(target) or target, [UNKNOWN_CHAIN]
    if target.type in PATTERNS:
        whole = out.made_up(_name_for_pattern(out, given, at), row(node))
        out.parameter(whole, value, node)
        parts = pattern(out, target, values, lambda one, held: out.declare(out.text(one) or "_", row(one), held, marks))
        code.assign(out, parts, whole, rows(target))
    else:
        out.parameter(whole := out.declare(out.text(target) or "_", row(target), values, marks), value, node)
    if function.endswith(".constructor") and has_child(node, "accessibility_modifier", "readonly"):
        out.bind(out.klass, whole.name, values, STATE | DECLARED)
        own = Attribute(out.name("this", whole.line), whole.name, whole.line)
        code.assign(out, out.read(own, UseKind.WRITE), whole, rows(node))
    if annotation and annotation.named_children[0].type == "function_type":
        out.callbacks.add(whole.name)
    if is_rest:
        return Parameter(whole.name, ParameterKind.REST)
    is_required = node.type == "required_parameter" and not default and not _MAY_BE_VOID.search(out.text(annotation))
    return Parameter(whole.name, is_optional=not is_required)


def _name_for_pattern(out: Script, given: Sequence[Node], at: int) -> str:
    """A parameter that is taken apart has no name, and needs one that no other has."""
    others = [field(one, "pattern") or one for position, one in enumerate(given) if position != at]
    is_taken = any(other.type in PATTERNS or out.text(other) == "options" for other in others)
    return f"options{at + 1}" if is_taken else "options"


def _give(out: Script, node: Node | None, statement: Node) -> None:
    value = out.optional(node)
    if out.returning:
        out.bind(out.returning, Slot.RETURNS, kept(out, value, out.expected))
    else:
        fills(out, value, out.expected)
    code.leave(out, "exit" if code.ends_process(out, value) else "return", value, rows(statement))


def _block(out: Script, node: Node) -> None:
    """What a block declares is in sight from its start, so a function may use what is written below it."""
    with out.nested():
        out.in_function = True
        for child in node.named_children:
            if (kind := child.type) in _HOISTED and (name := out.text(field(child, "name"))):
                out.hoist(name)
            for declarator in parts_of(child) if kind == "lexical_declaration" else ():
                _declare_ahead(out, declarator, set())
        out.run_all(node)


def _hoist_variables(out: Script, body: Node, parameters: list[Node]) -> None:
    """A `var` belongs to its whole function, and is one with any parameter or other `var` of its name."""
    pending, known = [body], {out.text(name) for one in parameters for name in names_in(field(one, "pattern") or one)}
    for node in pending:
        if node.type == "variable_declaration":
            for declarator in parts_of(node):
                _declare_ahead(out, declarator, known)
        elif node.type.endswith(_HOLDS_STATEMENTS):
            pending += node.named_children


def _declare_ahead(out: Script, declarator: Node, known: set[str]) -> None:
    is_function = function_in(out, field(declarator, "value"))
    for node in names_in(field(declarator, "name")):
        if (name := out.text(node)) not in known or name not in out.locals:
            known.add(name)
            out.hoist(name) if is_function else out.declare(name)
        out.ahead[node.start_byte] = out.locals[name]


HANDLERS: Final[Handlers] = {
    **each("function_declaration generator_function_declaration function_signature", _declaration),
    **dict.fromkeys((*FUNCTIONS, "method_definition"), _closure),
    "statement_block": _block,
    "class_static_block": common.sequence,
    "return_statement": lambda out, node: _give(out, first_part(node), node),
}
