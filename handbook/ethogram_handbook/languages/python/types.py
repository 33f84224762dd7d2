"""What a Python annotation allows a value to be."""

import ast
from typing import Final

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.python.state import Python
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.scopes import DECLARED, PLAIN, Marks
from ethogram_handbook.model.trees import Binary, Constant, Expression, Index, Items, last_name

_SEQUENCES: Final = words(
    """list set frozenset sequence iterable iterator collection deque mutablesequence generator asyncgenerator
    asynciterator asynciterable contextmanager asynccontextmanager"""
)
_MAPPINGS: Final = words("dict mapping mutablemapping defaultdict ordereddict contextvar queue")
"""Their `get` gives a value of their last argument."""
_TRANSPARENT: Final = words("optional annotated final classvar required notrequired awaitable")
_SAYS_NOTHING: Final = words("Any object Callable Final ClassVar TypeAlias")


def declared_or(out: Python, annotation: Expression | None, otherwise: list[Chain]) -> tuple[list[Chain], Marks]:
    types = declared(out, annotation) if annotation else []
    return (types, DECLARED) if types and types != [UNKNOWN_CHAIN] else (otherwise, PLAIN)


def declared(out: Python, node: Expression) -> list[Chain]:
    if type(node) is Constant:
        return _quoted(out, node.value) if type(node.value) is str else []
    if type(node) is Binary:
        return [found for option in node.operands for found in declared(out, option)]
    if type(node) is Index:
        return _generic(out, node)
    if last_name(node) in _SAYS_NOTHING:
        return [UNKNOWN_CHAIN]
    if last_name(node) == "Self" and out.klass:
        return [Chain(Root.SELF, out.klass)]
    return [out.chain(node).then(Op.INSTANCE)]


def _quoted(out: Python, text: str) -> list[Chain]:
    """It is read apart from the file, as its lines are not the file's."""
    apart = Python(out.handlers, text := text.strip())
    apart.klass = out.klass
    try:
        return declared(apart, apart.value(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError):
        return [UNKNOWN_CHAIN]


def _generic(out: Python, node: Index) -> list[Chain]:
    name = last_name(node.value).lower()
    inner = node.index.items if type(node.index) is Items and node.index.items else (node.index,)
    if name == "union":
        return [found for item in inner for found in declared(out, item)]
    if name in _TRANSPARENT:
        return declared(out, inner[0])
    if name == "type":
        return [found.then("__class__") for found in declared(out, inner[0])]
    if name in _SEQUENCES or name == "tuple":
        items = inner if name == "tuple" else inner[:1]
        return [found.then(Op.LIST_OF) for item in items for found in declared(out, item)] or [OPAQUE_CHAIN]
    if name in _MAPPINGS:
        return [found.then(Op.DICT_OF) for found in declared(out, inner[-1])] or [OPAQUE_CHAIN]
    return [OPAQUE_CHAIN] if name == "literal" else declared(out, node.value)
