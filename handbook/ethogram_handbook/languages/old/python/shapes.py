"""Reduces Python expressions and annotations to the chains that the resolver can follow."""

import ast

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.old.python.conventions import CONVENTIONS
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Prefixed, Root

_SEQUENCES = words(
    """list set frozenset sequence iterable iterator collection deque mutablesequence generator asyncgenerator
    asynciterator asynciterable contextmanager asynccontextmanager"""
)
_MAPPINGS = words("dict mapping mutablemapping defaultdict ordereddict")
_TRANSPARENT = words("optional annotated final classvar required notrequired awaitable")
_SAYS_NOTHING = words("Any object Callable Final ClassVar TypeAlias")
_SAME_ITEMS = words("list sorted reversed tuple set iter")
_BUILT_IN = (ast.JoinedStr, ast.Compare, ast.Dict, ast.DictComp, ast.List, ast.Set, ast.Tuple, ast.ListComp)
_QUERY_STARTERS = frozenset(name for orm in CONVENTIONS.orms for name in orm.starters)
_FETCHERS = frozenset(name for orm in CONVENTIONS.orms for name in orm.fetchers)
_MOST_ALTERNATIVES = 6
_NAME, _CALLED = Root.NAME, Op.CALLED


def chain(node: ast.expr, owner: str = "") -> Chain:
    """The one path that an expression takes. `owner` is the enclosing class."""
    if type(node) is ast.Name:
        return Chain(_NAME, node.id)
    if type(node) is ast.Attribute:
        if type(node.value) is ast.Name:
            return Chain(_NAME, node.value.id, (node.attr,))
        return chain(node.value, owner).then(node.attr)
    if type(node) is ast.Call:
        return _call(node, owner)
    if type(node) is ast.Constant:
        return Chain(Root.STRING, str(node.value)) if is_short_text(node.value) else OPAQUE_CHAIN
    if type(node) is ast.Subscript:
        holder = chain(node.value, owner)
        return holder if type(node.slice) is ast.Slice else holder.then(Op.ITEM)
    if isinstance(node, ast.Await | ast.NamedExpr):
        return chain(node.value, owner)
    if type(node) is ast.BinOp and isinstance(node.left, (ast.Constant, *_BUILT_IN)):
        return OPAQUE_CHAIN
    return OPAQUE_CHAIN if isinstance(node, _BUILT_IN) else UNKNOWN_CHAIN


def last_name(node: ast.expr) -> str:
    """`ask` for `self.io.ask`."""
    if type(node) is ast.Name:
        return node.id
    return node.attr if type(node) is ast.Attribute else ""


def callee_of(decorator: ast.expr) -> ast.expr:
    return decorator.func if type(decorator) is ast.Call else decorator


def is_short_text(value: object) -> bool:
    return type(value) is str and 0 < len(value) < 64 and value.isprintable() and " " not in value


def _call(node: ast.Call, owner: str) -> Chain:
    if type(node.func) is ast.Name:
        name, arguments = node.func.id, node.args
        if name == "super" and owner:
            return Chain(Root.SUPER, owner)
        if name == "getattr" and len(arguments) > 1 and (attribute := attribute_name(arguments[1])):
            return chain(arguments[0], owner).then(attribute)
        if len(arguments) == 1 and name == "type":
            return chain(arguments[0], owner).then("__class__")
        if arguments and name in _SAME_ITEMS:
            return chain(arguments[0], owner).then(Op.EACH, Op.LIST_OF)
        if arguments and name == "enumerate":
            return chain(arguments[0], owner).then(Op.EACH, Op.DICT_OF, "items", _CALLED)
        if arguments and name == "cast":
            return next(iter(declared(arguments[0], owner)), UNKNOWN_CHAIN)
    callee = chain(node.func, owner)
    if node.args and (callee.last in _QUERY_STARTERS or callee.last in _FETCHERS) and _may_be_model(node.args[0]):
        if callee.last in _QUERY_STARTERS:
            return chain(node.args[0], owner).then(Op.ROWS)
        if node.args[1:] or node.keywords:
            return chain(node.args[0], owner).then(Op.ROWS, Op.EACH)
    return callee.then(_CALLED)


def _may_be_model(node: ast.expr) -> bool:
    name = last_name(node)
    return name[:1].isupper() and not name.isupper()


def attribute_name(node: ast.expr) -> str | Prefixed | None:
    """The attribute that `getattr` is asked for."""
    if type(node) is ast.Constant:
        return node.value if isinstance(node.value, str) and node.value.isidentifier() else None
    first: ast.expr | None = None
    if type(node) is ast.BinOp:
        first = node.left
    elif type(node) is ast.JoinedStr and node.values:
        first = node.values[0]
    if type(first) is ast.Constant and isinstance(first.value, str):
        prefix = first.value.partition("%")[0]
        if prefix.isidentifier() and len(prefix.strip("_")) > 1:
            return Prefixed(prefix)
    return None


def alternatives(node: ast.expr, owner: str) -> list[Chain]:
    """Every path that an assigned value may take. `None` is no alternative: nothing can be called on it."""
    if type(node) is ast.Call or type(node) is ast.Name:
        return [chain(node, owner)]
    if type(node) is ast.Constant and node.value is None:
        return []
    if type(node) is ast.IfExp:
        return alternatives(node.body, owner) + alternatives(node.orelse, owner)
    if type(node) is ast.BoolOp:
        return [found for value in node.values for found in alternatives(value, owner)]
    if isinstance(node, ast.List | ast.Set | ast.Tuple) and node.elts:
        return holding(node.elts, Op.LIST_OF, owner)
    if isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
        return holding([node.elt], Op.LIST_OF, owner)
    if type(node) is ast.Dict and node.values:
        return holding(node.values, Op.DICT_OF, owner)
    if type(node) is ast.DictComp:
        return holding([node.value], Op.DICT_OF, owner)
    return [chain(node, owner)]


def holding(items: list[ast.expr], container: Op, owner: str) -> list[Chain]:
    found = dict.fromkeys(OPAQUE_CHAIN if type(item) is ast.Constant else chain(item, owner) for item in items)
    if len(found) > _MOST_ALTERNATIVES:
        return [UNKNOWN_CHAIN.then(container)]
    return [item.then(container) for item in found]


def position_step(position: int, count: int) -> Op:
    """The step from a value to one of the names that it is unpacked into."""
    if count != 2:
        return Op.EACH
    return Op.SECOND if position else Op.FIRST


def declared(node: ast.expr, owner: str) -> list[Chain]:
    """The values that an annotation allows."""
    if type(node) is ast.Constant:
        if not isinstance(node.value, str):
            return []
        try:
            return declared(ast.parse(node.value.strip(), mode="eval").body, owner)
        except (SyntaxError, ValueError):
            return [UNKNOWN_CHAIN]
    if type(node) is ast.BinOp:
        return declared(node.left, owner) + declared(node.right, owner)
    if type(node) is not ast.Subscript:
        if last_name(node) in _SAYS_NOTHING:
            return [UNKNOWN_CHAIN]
        if last_name(node) == "Self" and owner:
            return [Chain(Root.SELF, owner)]
        return [chain(node, owner).then(Op.INSTANCE)]
    generic = last_name(node.value).lower()
    inner = node.slice.elts if type(node.slice) is ast.Tuple and node.slice.elts else [node.slice]
    if generic == "union":
        return [found for item in inner for found in declared(item, owner)]
    if generic in _TRANSPARENT:
        return declared(inner[0], owner)
    if generic == "type":
        return [found.then("__class__") for found in declared(inner[0], owner)]
    if generic in _SEQUENCES or generic == "tuple":
        items = inner if generic == "tuple" else inner[:1]
        return [found.then(Op.LIST_OF) for item in items for found in declared(item, owner)] or [OPAQUE_CHAIN]
    if generic in _MAPPINGS:
        return [found.then(Op.DICT_OF) for found in declared(inner[-1], owner)] or [OPAQUE_CHAIN]
    return [OPAQUE_CHAIN] if generic == "literal" else declared(node.value, owner)
