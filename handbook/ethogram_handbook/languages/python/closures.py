"""Lowers lambdas and comprehensions, each of which has a scope of its own."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, Literal

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.python.expressions import target
from ethogram_handbook.languages.python.state import Handlers, Python, lines_of
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op
from ethogram_handbook.model.trees import (
    Call,
    Clause,
    Closure,
    Comprehension,
    Entry,
    Expression,
    Record,
    last_name,
)

_COMPREHENSIONS: Final[dict[type, Literal["list", "set", "dict", "generator"]]] = {
    ast.ListComp: "list",
    ast.SetComp: "set",
    ast.DictComp: "dict",
    ast.GeneratorExp: "generator",
}
_PLAIN_ITERABLES: Final = frozenset(
    {"", "range", "enumerate", "zip", "sorted", "reversed", "items", "values", "keys", "split"}
)


@contextmanager
def _own_scope(out: Python) -> Iterator[None]:
    """What is declared inside ends with it."""
    saved, out.locals = (out.locals, out.module), dict(out.locals)
    yield
    out.locals, out.module = saved


def _hide_the_class(out: Python) -> None:
    """The names of a class's body are out of sight of a scope inside it."""
    if out.klass and not out.in_function:
        out.module = out.qualified("<inner>")


def _lambda(out: Python, node: ast.Lambda) -> Expression:
    outer, given, first, out.first = code.begin(out), node.args, out.first, UNKNOWN_CHAIN
    defaults = [*[None] * (len(given.posonlyargs + given.args) - len(given.defaults)), *given.defaults]
    every = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
    pairs = zip(every, [*defaults, *given.kw_defaults, None, None], strict=True)
    values = {argument.arg: out.value(default) if default else None for argument, default in pairs if argument}
    with _own_scope(out):
        _hide_the_class(out)
        names = tuple(
            out.declare(name, node.lineno, [UNKNOWN_CHAIN if at else first]) for at, name in enumerate(values)
        )
        for name in names:
            code.assign(out, name, values[name.name], (node.lineno, node.lineno), "parameter")
        code.leave(out, "return", out.value(node.body), lines_of(node.body))
    return Closure(names, code.end(out, outer), *lines_of(node))


def _comprehension(out: Python, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Expression:
    clauses = []
    with _own_scope(out):
        for loop in node.generators:
            over, items = iterate(out, loop.iter, is_async=bool(loop.is_async))
            out.is_declaring = True
            each, out.is_declaring = target(out, loop.target, items), False
            _hide_the_class(out)
            clauses.append(Clause(each, over, tuple(map(out.value, loop.ifs))))
        if isinstance(node, ast.DictComp):
            key = out.value(node.key)
            element: Expression = Record((Entry("", out.value(node.value), key.line, key=key),), key.line)
        else:
            element = out.value(node.elt)
    return Comprehension(_COMPREHENSIONS[type(node)], element, tuple(clauses), node.lineno)


def iterate(out: Python, node: ast.expr, *, is_async: bool) -> tuple[Expression, list[Chain]]:
    """What a loop runs over, and what its items may be."""
    over = out.value(node)
    if last_name(over.callee if type(over) is Call else over) not in _PLAIN_ITERABLES:
        start, step = ("__aiter__", "__anext__") if is_async else ("__iter__", "__next__")
        out.imply(node.lineno, out.chain(over).then(start))
        out.imply(node.lineno, out.chain(over).then(start, Op.CALLED, step))
    return over, [value.then(Op.EACH) for value in out.values(over)]


HANDLERS: Final[Handlers] = {ast.Lambda: _lambda, **dict.fromkeys(_COMPREHENSIONS, _comprehension)}
