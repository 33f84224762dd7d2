"""Lowers Go's assignments, branches and returns."""

from collections.abc import Sequence
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.go.conventions import ERROR_MAKERS
from ethogram_handbook.languages.go.expressions import Go, target, type_name
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op
from ethogram_handbook.model.conditions import joined
from ethogram_handbook.model.trees import (
    NO_USE,
    Arm,
    Attribute,
    Binary,
    Call,
    Compare,
    Constant,
    Expression,
    Fork,
    Index,
    Items,
    Name,
    Record,
    Unary,
    dotted,
    walk,
)


def several(trees: Sequence[Expression]) -> Expression:
    return trees[0] if len(trees) == 1 else Items("tuple", tuple(trees), trees[0].line if trees else 0)


def given(out: Go, node: Node | None, count: int) -> tuple[Expression | None, list[Chain]]:
    """The value on the right of so many names, and what each of them may be."""
    if node is None:
        return None, [UNKNOWN_CHAIN] * count
    trees = [out.value(one) for one in (parts_of(node) if node.type == "expression_list" else [node])]
    values = [out.chain(tree) for tree in trees]
    if count > len(trees) == 1:
        if values[0].last is Op.CALLED:
            values.append(values[0].receiver.then(Op.SECOND))
        trees += _presence(out, trees[0], first_part(node) or node)
    return several(trees), (values + [UNKNOWN_CHAIN] * count)[:count]


def _presence(out: Go, value: Expression, node: Node) -> list[Expression]:
    """What `ok` is given in `value, ok := ...`."""
    if node.type == "type_assertion_expression":
        return [Compare("instanceof", value, Name(out.text(field(node, "type")), row(node)), row(node))]
    return [Compare("in", value.index, value.value, value.line)] if type(value) is Index else []


def _short_declaration(out: Go, node: Node) -> None:
    names = parts_of(field(node, "left"))
    value, values = given(out, field(node, "right"), len(names))
    targets = [out.declare(out.text(name) or "_", row(name), [one]) for name, one in zip(names, values, strict=True)]
    if targets:
        code.assign(out, several(targets), value, rows(node))
    elif value:
        code.evaluate(out, value, rows(node))


def _assignment(out: Go, node: Node) -> None:
    targets, how = [target(out, one) for one in parts_of(field(node, "left"))], out.text(field(node, "operator"))
    for one in targets if how != "=" else ():
        code.reads_too(out, one)
    code.assign(out, several(targets), given(out, field(node, "right"), len(targets))[0], rows(node), how)


def _step(out: Go, node: Node) -> None:
    code.reads_too(out, place := target(out, first_part(node)))
    code.assign(out, place, Constant(1, row(node)), rows(node), "+=" if node.type == "inc_statement" else "-=")


def _send(out: Go, node: Node) -> Expression:
    return Binary("<-", (out.value(field(node, "channel")), out.value(field(node, "value"))), row(node))


def _expression(out: Go, node: Node) -> None:
    value = out.value(first_part(node))
    match value:
        case Call(Attribute(holder, "Add")) if value.write == NO_USE:  # it is called for its effect alone
            value.write = code.mutated(out, holder, value.line)
    if type(value) is Call and type(value.callee) is Name and value.callee.name == "panic":
        code.leave(out, "panic", value, rows(node))
    else:
        code.evaluate(out, value, rows(node))


def _later(out: Go, node: Node) -> None:
    code.evaluate(out, out.value(first_part(node)), rows(node), "go" if node.type == "go_statement" else "defer")


def _return(out: Go, node: Node) -> None:
    values = [out.value(one) for one in parts_of(first_part(node))]
    values = values or [Name(result.name, row(node), result.scope) for result in out.results]
    is_failure = out.can_fail and bool(values) and _is_error(out, values[-1])
    code.leave(out, "fail" if is_failure else "return", several(values) if values else None, rows(node))


def _is_error(out: Go, value: Expression) -> bool:
    """Whether what is returned in the place of an error is sure not to be `nil`."""
    match value:
        case Call(callee) if dotted(callee) in ERROR_MAKERS:
            return True
        case Record() | Unary("&"):
            return True
        case Attribute(Name() as start) | (Name() as start) if not out.is_local(start):
            return True
    checked = (one.left for test in out.tests for one in walk(test) if type(one) is Compare and _is_not_nil(one))
    return not set(checked).isdisjoint(walk(value))


def _is_not_nil(test: Compare) -> bool:
    return test.operator == "!=" and test.right == Constant(None)


# Branches


def _for(out: Go, node: Node) -> None:
    head, body = first_part(node), field(node, "body")
    with out.nested():
        if head and head.type == "range_clause":
            items, over = _range(out, head)
            fork = Fork("for", (Arm("loop", items, out.block(body), *rows(node)),), out.owner, over, row(node))
        else:
            clause = head if head and head.type == "for_clause" else None
            out.run(field(clause, "initializer"))
            test = out.optional(field(clause, "condition") if clause or head == body else head)
            step = out.block(field(clause, "update"))
            fork = Fork("while", (Arm("loop", test, out.block(body), *rows(node)),), out.owner, step=step)
        code.fork(out, fork)


def _range(out: Go, clause: Node) -> tuple[Expression, Expression]:
    """One name alone is an index, or a channel's item."""
    over, names = out.value(field(clause, "right")), enumerate(parts_of(field(clause, "left")))
    item = out.chain(over).then(Op.ITEM)
    if has_child(clause, "="):
        targets = [target(out, name) for _, name in names]
    else:
        targets = [out.declare(out.text(name) or "_", row(name), [item if at else UNKNOWN_CHAIN]) for at, name in names]
    return Items("tuple", tuple(targets), row(clause)), Call(Name("range", row(clause)), (over,), *rows(clause))


def _switch(out: Go, node: Node) -> None:
    with out.nested():
        out.run(field(node, "initializer"))
        subject = out.optional(field(node, "value"))
        cases = [child for child in node.named_children if child.type.endswith("_case")]
        arms = [_case(out, case, subject, out.text(field(node, "alias"))) for case in cases]
        written = out.source[node.start_byte : node.end_byte]
        is_ladder = node.type != "select_statement" and b"break" not in written and b"fallthrough" not in written
        if subject is None and is_ladder and any(arm.only_if for arm in arms):
            rungs = [Arm("if", arm.only_if, arm.code, arm.line, arm.end) for arm in arms if arm.only_if]
            rungs += (Arm("else", None, arm.code, arm.line, arm.end) for arm in arms if not arm.only_if)
            code.fork(out, Fork("if", tuple(rungs), out.owner))
        elif arms:
            code.fork(out, Fork("switch", tuple(arms), out.owner, subject, row(node)))


def _case(out: Go, case: Node, subject: Expression | None, alias: str) -> Arm:
    line, body = row(case), next((child for child in case.named_children if child.type == "statement_list"), None)
    with out.nested():
        outer, options = code.begin(out), [out.value(one) for one in parts_of(field(case, "value"))]
        types = [type_name(out, one) for one in case.children_by_field_name("type") if one.is_named]
        if alias:
            narrowed = out.chain(types[0] if len(types) == 1 else subject)
            code.assign(out, out.declare(alias, line, [narrowed]), subject, (line, line))
        if communication := field(case, "communication"):
            out.run(communication)
            options = [one.value for one in out.code[-1:] if not isinstance(one, Fork) and one.value]
        out.run_all(body)
        statements = code.end(out, outer)
    options += (Record((), line, line, type_) for type_ in types)
    arm = Arm(
        "case", None, statements, line, last_row(case), None, bool(body and has_child(body, "fallthrough_statement"))
    )
    if options and subject:
        arm.test = options[0] if len(options) == 1 else Binary("|", tuple(options), line)
    elif options:
        arm.only_if = joined("or", options)
    return arm


HANDLERS: Final[Handlers] = {
    **each("short_var_declaration receive_statement", _short_declaration),
    **each("inc_statement dec_statement", _step),
    **each("go_statement defer_statement", _later),
    **each("break_statement continue_statement", common.jump),
    **each("expression_switch_statement type_switch_statement select_statement", _switch),
    **each("empty_statement fallthrough_statement label_name", common.ignored),
    "block": common.block,
    "statement_list": common.sequence,
    "labeled_statement": common.labelled,
    "if_statement": common.ladder,
    "for_statement": _for,
    "assignment_statement": _assignment,
    "send_statement": _send,
    "expression_statement": _expression,
    "return_statement": _return,
}
