"""Lowers Python's branches, loops, handlers and exits."""

import ast
from typing import Final

from ethogram_handbook.languages.emitter import code, narrowing
from ethogram_handbook.languages.python.closures import iterate
from ethogram_handbook.languages.python.expressions import path, target, variable
from ethogram_handbook.languages.python.state import Handlers, Python, lines_of
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Op, named
from ethogram_handbook.model.conditions import negated
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.trees import (
    Arm,
    Binary,
    Call,
    Compare,
    Constant,
    Entry,
    Exit,
    Expression,
    Fork,
    Items,
    Name,
    Record,
    Unary,
    last_name,
    text_of,
    walk,
)
from ethogram_handbook.model.uses import Arguments, UseKind

_FARTHEST_HEAD = 50


def _end(body: list[ast.stmt]) -> int:
    return body[-1].end_lineno or body[-1].lineno


def _head(out: Python, body: list[ast.stmt], word: bytes) -> int:
    """The line of `else` or `finally`, which `ast` does not keep."""
    first = body[0].lineno
    lines = range(min(first, len(out.lines)), max(first - _FARTHEST_HEAD, 0), -1)
    return next((at for at in lines if out.lines[at - 1].lstrip().startswith(word)), first)


def _otherwise(out: Python, body: list[ast.stmt]) -> list[Arm]:
    return [Arm("else", None, out.block(body), _head(out, body, b"else"), _end(body))] if body else []


def _if(out: Python, node: ast.If) -> None:
    """A long ladder of `elif`s is not deep nesting."""
    arms = []
    while True:
        test = out.value(node.test)
        if not out.scope and any(type(one) is Compare and _is_main(one) for one in walk(test)):
            out.use(UseKind.CALL, node.lineno, named("__main__"), Arguments(0))
        with narrowing.assuming(out, test):
            arms.append(Arm("if", test, out.block(node.body), node.lineno, _end(node.body)))
        if len(node.orelse) != 1 or type(node.orelse[0]) is not ast.If:
            break
        node = node.orelse[0]
    code.fork(out, Fork("if", (*arms, *_otherwise(out, node.orelse)), out.owner))


def _is_main(test: Compare) -> bool:
    return "__main__" in (text_of(test.left), text_of(test.right))


def _match(out: Python, node: ast.Match) -> None:
    subject, arms = out.value(node.subject), []
    for case in node.cases:
        pattern = _pattern(out, case.pattern)
        tested = Compare("instanceof", subject, pattern.callee) if type(pattern) is Call else None
        with narrowing.assuming(out, tested):
            only_if = out.value(case.guard) if case.guard else None
            arms.append(Arm("case", pattern, out.block(case.body), case.pattern.lineno, _end(case.body), only_if))
    code.fork(out, Fork("match", tuple(arms), out.owner, subject, node.lineno))


def _pattern(out: Python, node: ast.pattern) -> Expression:
    line = node.lineno
    match node:
        case ast.MatchValue(value):
            return out.value(value)
        case ast.MatchSingleton(value):
            return Constant(value, line)
        case ast.MatchOr(options):
            return Binary("|", tuple(_pattern(out, option) for option in options), line)
        case ast.MatchSequence(items):
            return Items("list", tuple(_pattern(out, item) for item in items), line)
        case ast.MatchMapping(keys, patterns, rest):
            pairs = [(out.value(key), _pattern(out, one)) for key, one in zip(keys, patterns, strict=True)]
            entries = [Entry("", one, line, code.keyed(out, UseKind.READ, key, None), key) for key, one in pairs]
            entries += [Entry("", Unary("**", _capture(out, rest, line), line), line)] if rest else []
            return Record(tuple(entries), line)
        case ast.MatchClass(klass, patterns, names, named_patterns):
            callee, given = out.read(path(out, klass)), tuple(_pattern(out, one) for one in patterns)
            reads = [out.use(UseKind.READ, line, out.chain(callee).then(Op.INSTANCE, name)) for name in names]
            fields = map(Entry, names, (_pattern(out, one) for one in named_patterns), [line] * len(names), reads)
            return Call(callee, given, line, line, keywords=tuple(fields))
        case ast.MatchAs(ast.pattern() as inner, name):
            return Binary("as", (_pattern(out, inner), _capture(out, name, line)), line)
        case ast.MatchStar(name):
            return Unary("...", _capture(out, name, line), line)
    assert type(node) is ast.MatchAs
    return _capture(out, node.name, line)


def _capture(out: Python, name: str | None, line: int) -> Name:
    return variable(out, name, line, [UNKNOWN_CHAIN]) if name else Name("_", line)


def _while(out: Python, node: ast.While) -> None:
    body = Arm("loop", out.value(node.test), out.block(node.body), node.lineno, _end(node.body))
    code.fork(out, Fork("while", (body, *_otherwise(out, node.orelse)), out.owner))


def _for(out: Python, node: ast.For | ast.AsyncFor) -> None:
    over, items = iterate(out, node.iter, is_async=isinstance(node, ast.AsyncFor))
    body = Arm("loop", target(out, node.target, items), out.block(node.body), node.lineno, _end(node.body))
    code.fork(out, Fork("for", (body, *_otherwise(out, node.orelse)), out.owner, over, node.lineno))


def _with(out: Python, node: ast.With | ast.AsyncWith) -> None:
    suppressed: list[Expression] = []
    for item in node.items:
        manager, lines = out.value(item.context_expr), lines_of(item.context_expr)
        chain = out.chain(manager)
        for method in ("__aenter__", "__aexit__") if isinstance(node, ast.AsyncWith) else ("__enter__", "__exit__"):
            out.imply(lines[0], chain.then(method))
        if item.optional_vars:
            entered = Unary("entered", manager, lines[0])
            code.assign(out, target(out, item.optional_vars, [chain.then(Op.ENTERED)]), entered, lines)
        else:
            code.evaluate(out, manager, lines)
        if type(manager) is Call and last_name(manager.callee) == "suppress":
            suppressed += manager.arguments
    if not suppressed:
        out.run(node.body)
        return
    errors = suppressed[0] if len(suppressed) == 1 else Items("tuple", tuple(suppressed), node.lineno)
    attempt = Arm("try", None, out.block(node.body), *lines_of(node))
    code.fork(out, Fork("try", (attempt, Arm("handler", errors, (), node.lineno, node.lineno)), out.owner))


def _try(out: Python, node: ast.Try | ast.TryStar) -> None:
    arms = [Arm("try", None, out.block(node.body), node.lineno, _end(node.body))]
    for handler in node.handlers:
        errors, outer = out.value(handler.type) if handler.type else None, code.begin(out)
        if handler.name and errors:
            caught = [out.chain(one).then(Op.INSTANCE) for one in (errors.items if type(errors) is Items else [errors])]
            line = handler.lineno
            code.assign(out, variable(out, handler.name, line, caught), None, (line, line), "declare")
        out.run(handler.body)
        arms.append(Arm("handler", errors, code.end(out, outer), *lines_of(handler)))
    arms += _otherwise(out, node.orelse)
    if last := node.finalbody:
        arms.append(Arm("finally", None, out.block(last), _head(out, last, b"finally"), _end(last)))
    code.fork(out, Fork("try", tuple(arms), out.owner))


def _return(out: Python, node: ast.Return) -> None:
    value = out.value(node.value) if node.value else None
    if value:
        out.bind(out.scope, Slot.RETURNS, out.values(value))
    code.leave(out, "return", value, lines_of(node))


def _raise(out: Python, node: ast.Raise) -> None:
    error = out.value(node.exc) if node.exc else None
    if last_name(error)[:1].isupper():  # raising a class makes one of it
        out.imply(node.lineno, out.chain(error))
    if node.cause and type(cause := out.value(node.cause)) is Call:
        code.evaluate(out, cause, lines_of(node.cause))
    code.leave(out, "raise", error, lines_of(node))


def _assert(out: Python, node: ast.Assert) -> None:
    test, (start, end) = out.value(node.test), lines_of(node)
    error = Call(Name("AssertionError", start), (out.value(node.msg),) if node.msg else (), start, end)
    failure = Arm("if", negated(test), (Exit("raise", error, start, end, out.owner),), start, end)
    code.fork(out, Fork("if", (failure,), out.owner))


def _jump(out: Python, node: ast.Break | ast.Continue) -> None:
    code.leave(out, "break" if type(node) is ast.Break else "continue", None, lines_of(node))


HANDLERS: Final[Handlers] = {
    ast.If: _if,
    ast.Match: _match,
    ast.While: _while,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    **dict.fromkeys((ast.For, ast.AsyncFor), _for),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.Break, ast.Continue), _jump),
}
