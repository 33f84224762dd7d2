"""Lowers Rust's blocks, bindings and branches. Each may have a value, which every branch hands on for itself."""

from collections.abc import Callable
from functools import partial
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.rust.types import Rust, is_variable, pattern, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op
from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.trees import (
    Arm,
    Assignment,
    Call,
    Choice,
    Compare,
    Expression,
    Fork,
    Name,
    Unlowered,
    last_name,
)

Taker = Callable[[Expression, code.Lines], object]
"""Emits the statement that takes a value."""

_BLOCKS: Final = words("unsafe_block const_block try_block")
_LOOPS: Final = words("for_expression while_expression loop_expression")
_COMPOUND: Final = _BLOCKS | words("block if_expression match_expression")
_NO_VALUES: Final = (
    _COMPOUND
    | _LOOPS
    | words(
        """return_expression break_expression continue_expression macro_invocation expression_statement let_declaration
    assignment_expression compound_assignment_expr"""
    )
)


def into(out: Rust, node: Node | None, take: Taker, statement: Node | None = None) -> Expression | None:
    """Hand a value on from whichever branch gives it. Returns it, if there is only one."""
    if node is None:
        return None
    if node.type == "block":
        return _block(out, node, take)
    if node.type in _BLOCKS:
        return into(out, first_part(node), take)
    if node.type == "match_expression":
        _match(out, node, take)
    elif node.type == "if_expression" and not (statement and _is_choice(node)):
        common.ladder(out, node, lambda branch: into(out, branch, take))
    elif value := out.lower(node):
        take(value, rows(statement or node))
        return value
    return None


def returned(out: Rust, value: Expression, lines: code.Lines) -> None:
    if code.ends_process(out, value):
        code.evaluate(out, value, lines)
    else:
        code.leave(out, "fail" if type(value) is Call and last_name(value.callee) == "Err" else "return", value, lines)


def _block(out: Rust, node: Node, take: Taker) -> Expression | None:
    children = [child for child in parts_of(node) if child.type != "label"]
    with out.nested():
        for child in children:
            if child.type == "function_item" and (name := out.text(field(child, "name"))):
                out.hoist(name)
        for statement in children[:-1]:
            out.run(statement)
        tail = children[-1] if children else None
        # The grammar wraps a last `if` or `match` as a statement, though it has no semicolon.
        is_wrapped = tail is not None and tail.type == "expression_statement" and tail.child_count == 1
        return into(out, first_part(tail) if is_wrapped else tail, take)


def _statement(out: Rust, node: Node) -> None:
    into(out, first_part(node), partial(code.evaluate, out))


def _is_choice(node: Node) -> bool:
    """Whether an `if` only picks one of two values."""
    test, sides = field(node, "condition"), (field(node, "consequence"), first_part(field(node, "alternative")))
    return test is not None and not test.type.startswith("let_") and all(map(_only_value, sides))


def _only_value(block: Node | None) -> Node | None:
    inner = parts_of(block) if block and block.type == "block" else []
    is_value = len(inner) == 1 and inner[0].type not in _NO_VALUES and not inner[0].type.endswith("_item")
    return inner[0] if is_value else None


def _as_value(out: Rust, node: Node) -> Expression:
    """A branch or a block inside another expression runs first, and leaves its value in a local."""
    if inner := _only_value(node):
        return out.value(inner)
    if node.type == "if_expression" and _is_choice(node):
        sides = (field(node, "condition"), field(node, "consequence"), first_part(field(node, "alternative")))
        test, then, otherwise = map(out.value, sides)
        return Choice(test, then, otherwise, row(node))
    held = out.made_up("<value>", row(node))
    value = into(out, node, partial(code.assign, out, held))
    return out.typed(Unlowered(out.written(node), (held,), row(node), node.type), out.chain(value))


def _let(out: Rust, node: Node) -> None:
    """Its names are declared after its value is read, as that may still mean those that they hide."""
    target, given, otherwise = field(node, "pattern"), field(node, "value"), field(node, "alternative")
    declared, assignments, is_simple = types(out, field(node, "type")), list[Assignment](), is_variable(out, target)

    def take(value: Expression | None, lines: code.Lines) -> None:
        how = "declare" if value is None else "=" if is_simple else "match"
        assignments.append(code.assign(out, Name(out.text(target)), value, lines, how))

    value = out.value(given) if otherwise else into(out, given, take, node)
    failure = out.block(otherwise, lambda body: into(out, body, partial(code.evaluate, out)))
    tree = pattern(out, target, declared or out.values(value) or [UNKNOWN_CHAIN])
    if otherwise and value:
        test = negated(Compare("matches", value, tree, row(node)))
        code.fork(out, Fork("if", (Arm("if", test, failure, *rows(node)),), out.owner))
    if otherwise or given is None:
        take(value, (row(node), row(otherwise or node)))
    for assignment in assignments:
        assignment.target = tree


def _let_condition(out: Rust, node: Node) -> Expression:
    value = out.value(field(node, "value"))
    return Compare("matches", value, pattern(out, field(node, "pattern"), [out.chain(value)]), row(node))


def _match(out: Rust, node: Node, take: Taker) -> None:
    subject, arms = out.value(field(node, "value")), []
    for arm in parts_of(field(node, "body")):
        with out.nested():
            test = pattern(out, field(arm, "pattern"), [out.chain(subject)])
            only_if = out.optional(field(field(arm, "pattern"), "condition"))
            body = out.block(field(arm, "value"), lambda value: into(out, value, take))
            arms.append(Arm("case", test, body, *rows(arm), only_if))
    if arms:
        code.fork(out, Fork("match", tuple(arms), out.owner, subject, row(node)))
    else:
        code.evaluate(out, subject, rows(node))


def _loop(out: Rust, node: Node) -> None:
    label = next((out.text(part) for part in parts_of(node) if part.type == "label"), "")
    with out.nested():
        over, test = out.optional(field(node, "value")), out.optional(field(node, "condition"))
        if over:
            test = pattern(out, field(node, "pattern"), [out.chain(over).then(Op.EACH)])
        body = out.block(field(node, "body"), lambda block: into(out, block, partial(code.evaluate, out)))
        arm = Arm("loop", test, body, *rows(node))
        code.fork(out, Fork("for" if over else "while", (arm,), out.owner, over, row(node), label))


def _return(out: Rust, node: Node) -> None:
    if value := first_part(node):
        into(out, value, partial(returned, out), node)
    else:
        code.leave(out, "return", None, rows(node))


def parameter(out: Rust, node: Node, otherwise: Chain = UNKNOWN_CHAIN) -> str:
    """Returns its name. One that is a pattern has none."""
    target = field(node, "pattern") if node.type == "parameter" else node
    values = (types(out, field(node, "type")) if node.type == "parameter" else []) or [otherwise]
    tree = pattern(out, target, values)
    whole = tree if type(tree) is Name else out.made_up("_", row(node))
    out.parameter(whole, None, node)
    if whole is not tree:
        code.assign(out, tree, whole, rows(node), "match")
    return whole.name


def closure(out: Rust, node: Node, first: Chain = UNKNOWN_CHAIN) -> Expression:
    """`first` is the value of its first parameter. An `async` block is read as a closure without any."""

    def read() -> None:
        given = field(node, "parameters")
        for at, one in enumerate(one for one in (given.children if given else ()) if one.is_named or one.type == "_"):
            parameter(out, one, UNKNOWN_CHAIN if at else first)
        into(out, field(node, "body") or first_part(node), partial(returned, out), field(node, "body"))

    return common.closure(out, node, read)


HANDLERS: Final[Handlers] = {
    **dict.fromkeys(_COMPOUND, _as_value),
    **dict.fromkeys(_LOOPS, _loop),
    **each("break_expression continue_expression", common.jump),
    **each("closure_expression async_block gen_block", closure),
    "expression_statement": _statement,
    "let_declaration": _let,
    "let_condition": _let_condition,
    "let_chain": lambda out, node: joined("and", [out.value(part) for part in parts_of(node)]),
    "return_expression": _return,
}
