"""Lowers the loops, switches, throws and handlers of JavaScript and TypeScript."""

from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.script.patterns import declaring, pattern
from ethogram_handbook.languages.script.types import Script
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import OPAQUE_CHAIN, Op
from ethogram_handbook.model.trees import Arm, Call, Exit, Fork, Name


def _loop(out: Script, node: Node) -> None:
    with out.nested():
        out.in_function = True
        out.run(field(node, "initializer"))
        condition = field(node, "condition")
        test = out.optional(first_part(condition) if condition and condition.type.endswith("statement") else condition)
        step = out.block(field(node, "increment"))
        arm = Arm("loop", test, out.block(field(node, "body")), *rows(node))
        code.fork(out, Fork("do" if node.type == "do_statement" else "while", (arm,), out.owner, step=step))


def _loop_over(out: Script, node: Node) -> None:
    with out.nested():
        out.in_function, over = True, out.value(field(node, "right"))
        values = [value.then(Op.EACH) for value in out.values(over)]
        if out.text(field(node, "operator")) != "of":
            over, values = Call(Name("keys", over.line), (over,), over.line, over.line), [OPAQUE_CHAIN]
        item = pattern(out, field(node, "left"), values, declaring(out))
        arm = Arm("loop", item, out.block(field(node, "body")), *rows(node))
        code.fork(out, Fork("for", (arm,), out.owner, over, row(node)))


def _switch(out: Script, node: Node) -> None:
    subject, arms = out.value(field(node, "value")), list[Arm]()
    for case in parts_of(field(node, "body")):
        test, line, outer = out.optional(field(case, "value")), row(case), code.begin(out)
        for statement in case.children_by_field_name("body"):
            out.run(statement)
        last = out.code[-1] if out.code else None
        if is_ended := type(last) is Exit and last.how == "break" and not last.label:
            out.code.pop()
        if test and arms and arms[-1].falls_through and not arms[-1].code and (shared := arms[-1].test):
            test, line = code.binary(out, "|", shared, test), arms.pop().line
        arms.append(Arm("case", test, code.end(out, outer), line, last_row(case), None, not is_ended))
    if arms:
        code.fork(out, Fork("switch", tuple(arms), out.owner, subject, row(node)))


def _try(out: Script, node: Node) -> None:
    body, handler, last = field(node, "body"), field(node, "handler"), field(node, "finalizer")
    arms = [Arm("try", None, out.block(body), row(node), last_row(body or node))]
    if handler:
        with out.nested():
            outer = code.begin(out)
            if error := field(handler, "parameter"):
                code.assign(out, pattern(out, error, [OPAQUE_CHAIN], declaring(out)), None, rows(error), "declare")
            out.run(field(handler, "body"))
            arms.append(Arm("handler", None, code.end(out, outer), *rows(handler)))
    if last:
        arms.append(Arm("finally", None, out.block(field(last, "body")), *rows(last)))
    code.fork(out, Fork("try", tuple(arms), out.owner))


HANDLERS: Final[Handlers] = {
    **each("for_statement while_statement do_statement", _loop),
    **each("break_statement continue_statement", common.jump),
    **each("empty_statement debugger_statement hash_bang_line html_comment", common.ignored),
    "for_in_statement": _loop_over,
    "if_statement": common.ladder,
    "switch_statement": _switch,
    "try_statement": _try,
    "labeled_statement": common.labelled,
    "throw_statement": lambda out, node: code.leave(out, "raise", out.value(first_part(node)), rows(node)),
    "expression_statement": lambda out, node: out.run(first_part(node)),
}
