"""Lowers what the languages with braces write alike. Each lists these in its table, under its own node types."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, narrowing
from ethogram_handbook.languages.syntax.nodes import field, first_part, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handler, Walker
from ethogram_handbook.model.trees import (
    Arm,
    Assignment,
    Attribute,
    Closure,
    Constant,
    Expression,
    Fork,
    Name,
    Unary,
    Unlowered,
)

_OPERATORS: Final = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!="}
_LOOSE: Final = {"==": "loosely ==", "!=": "loosely !="}
_COMPARISONS: Final = frozenset({"==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "instanceof"})
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u\{([\da-fA-F]{1,6})\}|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(\n\s*)|(.))")
_ESCAPED: Final = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f", "v": "\v"}
_SUFFIX = re.compile(r"(?:[iu](?:\d+|size)|n)$|(?<=\d)f(?:32|64)$")
_LARGEST_CHARACTER = 0x10FFFF


def ignored(out: Walker, node: Node) -> None:
    """It has no effect when the program runs."""


def name(out: Walker, node: Node) -> Expression:
    return out.name(out.text(node), row(node))


def member(receiver: str, attribute: str) -> Handler:
    """For a node with fields of these names."""

    def lowered(out: Walker, node: Node) -> Expression:
        start = out.path(node.child_by_field_name(receiver))
        return Attribute(start, out.text(node.child_by_field_name(attribute)), last_row(node))

    return lowered


def wrapper(out: Walker, node: Node) -> Expression | None:
    """It has the value of its first child."""
    return out.optional(first_part(node))


def sequence(out: Walker, node: Node) -> None:
    out.run_all(node)


def block(out: Walker, node: Node) -> None:
    with out.nested():
        out.run_all(node)


def prefixed(operator: str) -> Handler:
    return lambda out, node: Unary(operator, out.value(first_part(node)), row(node))


# Literals


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # A pair of escapes may spell one character.
    return _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3] or escape[4]:
        return chr(min(int(digits, 16), _LARGEST_CHARACTER))
    return "" if escape[5] else _ESCAPED.get(escape[6], escape[6])


def string(out: Walker, node: Node) -> Constant:
    written = out.text(node)
    text = written.lstrip("brc").strip("#")[1:-1]
    code.named_in(out, text, rows(node))
    return Constant(text if node.type == "raw_string_literal" else unescaped(text), row(node))


def character(out: Walker, node: Node) -> Expression:
    return Constant(unescaped(out.text(node).lstrip("b")[1:-1]), row(node), out.text(node))


def number(out: Walker, node: Node) -> Expression:
    written = out.text(node)
    digits = written.replace("_", "").lower()
    digits = digits if digits.startswith("0x") and "u" not in digits and "i" not in digits else _SUFFIX.sub("", digits)
    is_octal = digits[:1] == "0" and digits[1:].isdigit() and out.facts.dialect != "rust"
    with suppress(ValueError):
        return code.number(int(digits, 8 if is_octal else 10 if digits.isdigit() else 0), row(node), written)
    with suppress(ValueError):
        return code.number(float(digits), row(node), written)
    return Unlowered(written, (), row(node), node.type)


def truth(out: Walker, node: Node) -> Expression:
    return Constant(out.text(node) == "true", row(node))


def nothing(out: Walker, node: Node) -> Expression:
    return Constant(None, row(node), out.text(node))


# Operators


def unary(out: Walker, node: Node) -> Expression:
    sign = out.text(node.child(0))
    return code.unary(_OPERATORS.get(sign, sign), out.value(parts_of(node)[-1]), row(node))


def binary(out: Walker, node: Node) -> Expression:
    """A long sum is nested to the left, so that side is followed by a loop."""
    rungs = [node]
    while (left := field(rungs[-1], "left")) and left.type == node.type:
        rungs.append(left)
    tree = out.value(left)
    for rung in reversed(rungs):
        sign, right = out.text(field(rung, "operator")), out.value(field(rung, "right"))
        operator = (out.facts.dialect == "script" and _LOOSE.get(sign)) or _OPERATORS.get(sign, sign)
        if sign in _COMPARISONS:
            tree = code.compare(out, operator, tree, right)
        else:
            code.operate(out, operator, tree)
            tree = code.binary(out, operator, tree, right)
    return tree


# Control


def ladder(out: Walker, node: Node, read: Callable[[Node], object] | None = None) -> None:
    """An `if` with its `else if`s, which are not deep nesting. `read` lowers each branch, if that is not to run it."""
    arms: list[Arm] = []
    rung: Node | None = node
    with out.nested():
        out.run(field(node, "initializer"))
        while rung and rung.type == node.type and (rung == node or not field(rung, "initializer")):
            with out.nested():
                test, body = out.value(field(rung, "condition")), field(rung, "consequence")
                out.tests.append(test)
                with narrowing.assuming(out, test):
                    arms.append(Arm("if", test, out.block(body, read), row(rung), last_row(body or rung)))
                out.tests.pop()
            clause = field(rung, "alternative")
            rung = first_part(clause) if clause and clause.type == "else_clause" else clause
        if rung:
            arms.append(Arm("else", None, out.block(rung, read), row(clause or rung), last_row(rung)))
        code.fork(out, Fork("if", tuple(arms), out.owner))


def jump(out: Walker, node: Node) -> None:
    label = next((part for part in parts_of(node) if "label" in part.type or part.type == "statement_identifier"), None)
    for part in parts_of(node):
        out.run(None if part == label else part)
    code.leave(out, "break" if node.type.startswith("break") else "continue", None, rows(node), out.text(label))


def labelled(out: Walker, node: Node) -> None:
    label, *statements = parts_of(node)
    for statement in statements:
        out.run(statement)
    if statements and out.code and type(last := out.code[-1]) is Fork:
        last.label = out.text(label)


def closure(out: Walker, node: Node, read: Callable[[], object]) -> Closure:
    """A function that has no symbol. `read` lowers its parameters and its body."""
    with out.nested():
        out.in_function, outer = True, code.begin(out)
        read()
        names = (one.target for one in out.code if type(one) is Assignment and one.how == "parameter")
        return Closure(tuple(name for name in names if type(name) is Name), code.end(out, outer), *rows(node))
