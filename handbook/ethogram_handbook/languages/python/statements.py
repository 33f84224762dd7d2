"""Lowers Python's definitions, assignments and imports."""

import ast
import re
from collections.abc import Iterator
from typing import Any, Final

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.python import frameworks
from ethogram_handbook.languages.python.calls import call
from ethogram_handbook.languages.python.conventions import CONSTRUCTOR_MAKERS, ENUM_BASES, PROTOCOL
from ethogram_handbook.languages.python.expressions import OPERATORS, path, target
from ethogram_handbook.languages.python.frameworks import Function
from ethogram_handbook.languages.python.state import Handlers, Python, lines_of
from ethogram_handbook.languages.python.types import declared_or
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Root
from ethogram_handbook.model.facts import Member, Parameter, ParameterKind, Symbol, SymbolKind
from ethogram_handbook.model.scopes import BEFORE_STAR, DECLARED, PLAIN, PROPERTY, STATE, Binding, Marks, Slot, Source
from ethogram_handbook.model.trees import (
    Assignment,
    Binary,
    Call,
    Constant,
    Expression,
    Index,
    Items,
    Name,
    by_name,
    last_name,
    text_of,
    walk,
)
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.words import clip

_SENTENCE = re.compile(r"\n\s*\n|(?<=[a-z)`][.!?])\s|\n\s*(?::param|Args:|Returns:|@)")
_POSITIONAL: Final = ParameterKind.POSITIONAL


def first_sentence(node: ast.Module | ast.ClassDef | Function) -> str:
    text = ast.get_docstring(node, clean=False)
    return code.storable(clip(_SENTENCE.split(text.strip(), 1)[0], 160)) if text else ""


def _symbol(out: Python, node: Function | ast.ClassDef, kind: SymbolKind, given: tuple[Parameter, ...] = ()) -> Symbol:
    start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    return Symbol(out.qualified(node.name), kind, start, node.end_lineno or start, first_sentence(node), given)


def _decorators(out: Python, node: Function | ast.ClassDef) -> list[Expression]:
    found: list[Expression] = []
    for one in node.decorator_list:
        tree = call(out, one, UseKind.DECORATE) if type(one) is ast.Call else path(out, one)
        code.decorator(out, tree, lines_of(one))
        found.append(tree)
    return found


def _class(out: Python, node: ast.ClassDef) -> None:
    symbol = _symbol(out, node, "class")
    out.bind(out.scope, node.name, [Chain(Root.CLASS, symbol.name)])
    saved = out.receiver, out.outer
    with out.inside(symbol):
        decorators = _decorators(out, node)
        bases = [base.value if type(base) is Index else base for base in map(out.value, node.bases)]
        out.bind(symbol.name, Slot.BASES, map(out.chain, bases))
        options = {keyword.arg or "": out.value(keyword.value) for keyword in node.keywords}
        out.module = out.scope = out.klass = symbol.name
        out.in_function, out.receiver, out.locals, out.outer = False, "", {}, {}
        frameworks.asked_for(out, decorators)
        out.run(node.body)
        if any(map(_makes_a_constructor, decorators)) and "__init__" not in out.facts.scope(out.klass).names:
            out.bind(out.klass, "__init__", [OPAQUE_CHAIN])
        names = set(map(last_name, bases))
        if not ENUM_BASES.isdisjoint(names):
            enumerations.add(out, "enum", [*_enum_members(out)], (node.lineno, symbol.end), node.name)
        if "Protocol" in names:
            _protocol(out)
        frameworks.settings(out, node, names, options)
    out.receiver, out.outer = saved


def _makes_a_constructor(decorator: Expression) -> bool:
    name = last_name(decorator.callee if type(decorator) is Call else decorator)
    return name in CONSTRUCTOR_MAKERS and by_name(decorator).get("init") != Constant(False)


def _enum_members(out: Python) -> Iterator[Member]:
    for one in out.code:
        if type(one) is Assignment and one.how == "=" and type(name := one.target) is Name and name.name[0] != "_":
            first = one.value.items[0] if type(one.value) is Items and one.value.items else one.value
            yield Member(name.name, one.start, is_text=False, value=text_of(first)[: enumerations.LONGEST_MEMBER])


def _protocol(out: Python) -> None:
    out.bind(out.klass, Slot.INTERFACE)
    for name, binding in out.facts.scope(out.klass).names.items():
        if not binding.marks.is_state:
            out.publish(PROTOCOL, name, out.klass)


def _function(out: Python, node: Function) -> None:
    marked = {_last_name(one.func if type(one) is ast.Call else one) for one in node.decorator_list}
    if "overload" in marked:
        return
    positional = node.args.posonlyargs + node.args.args
    is_method = bool(out.klass) and not out.in_function
    receiver = positional[0].arg if is_method and positional and "staticmethod" not in marked else ""
    given = list(_parameters(node.args))[bool(receiver) :]
    symbol = _symbol(out, node, "function", tuple(parameter for parameter, _, _ in given))
    is_property = any(name.endswith("property") or name in ("setter", "deleter") for name in marked)
    out.bind(out.scope, node.name, [Chain(Root.FUNCTION, symbol.name)], PROPERTY if is_property else PLAIN)
    saved = out.receiver, out.outer, out.flag_parameters, out.is_provider
    with out.inside(symbol):
        _signature(out, node, given)
        scope = out.facts.scope(symbol.name)
        if receiver:
            of_class = "classmethod" in marked or node.name in ("__new__", "__init_subclass__")
            itself = Chain(Root.SELF, out.klass, ("__class__",) if of_class else ())
            scope.names[receiver] = Binding((Source(out.scope, itself),), DECLARED)
        out.locals |= dict.fromkeys(scope.names, symbol.name)
        out.receiver = receiver if is_method else out.receiver
        out.module = out.scope = symbol.name
        out.in_function, out.outer = True, {}
        out.run(node.body)
        enumerations.ladders(out, out.code)
    out.receiver, out.outer, out.flag_parameters, out.is_provider = saved


def _signature(out: Python, node: Function, given: list[tuple[Parameter, ast.arg, ast.expr | None]]) -> None:
    """Its decorators, defaults and annotations are read in the scope around the function."""
    function, known_flags = out.current.name, len(out.flags)
    injected = frameworks.injected(out, node, _decorators(out, node))
    for parameter, argument, default in given:
        out.parameter = name = argument.arg
        annotation = out.value(argument.annotation) if argument.annotation else None
        if annotation and "Callable" in map(last_name, walk(annotation)):
            out.callbacks.add(name)
        value = out.value(default) if default else None
        values = [frameworks.provided(name) if name in injected else UNKNOWN_CHAIN]
        values += (one for one in out.values(value) if one.root is Root.NAME)
        out.bind(
            function, name, *(([OPAQUE_CHAIN], PLAIN) if parameter.is_rest else declared_or(out, annotation, values))
        )
        lines = argument.lineno, (default or argument).end_lineno or argument.lineno
        code.assign(out, Name(name, argument.lineno, function), value, lines, "parameter")
    out.parameter = ""
    for read_as, flag in out.flags[known_flags:]:
        out.flag_parameters = out.flag_parameters | {read_as: flag.name}
        code.fill(out, Name(read_as, flag.line, function), flag)
    if node.returns:
        result = out.value(node.returns)
        if not (out.is_provider and any(type(one) is ast.Yield for one in ast.walk(node))):
            out.bind(function, Slot.RETURNS, *declared_or(out, result, []))


def _last_name(node: ast.expr) -> str:
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


def _parameters(arguments: ast.arguments) -> Iterator[tuple[Parameter, ast.arg, ast.expr | None]]:
    """Each with its node and its default."""
    positional = arguments.posonlyargs + arguments.args
    for at, argument in enumerate(positional, len(arguments.defaults) - len(positional)):
        yield Parameter(argument.arg, _POSITIONAL, at >= 0), argument, arguments.defaults[at] if at >= 0 else None
    if arguments.vararg:
        yield Parameter(arguments.vararg.arg, ParameterKind.REST), arguments.vararg, None
    for at, argument in enumerate(arguments.kwonlyargs):
        default = arguments.kw_defaults[at]
        yield Parameter(argument.arg, ParameterKind.KEYWORD_ONLY, default is not None), argument, default
    if arguments.kwarg:
        yield Parameter(arguments.kwarg.arg, ParameterKind.REST_KEYWORDS), arguments.kwarg, None


# Assignments


def _assign(out: Python, node: ast.Assign | ast.AnnAssign) -> None:
    targets: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else [node.target]
    if out.in_function and type(node.value) is not ast.Lambda:
        _assignment(out, node, targets, PLAIN)
        return
    first = targets[0].elts[0] if type(targets[0]) is ast.Tuple and targets[0].elts else targets[0]
    name = first.id if type(first) is ast.Name else ""
    if type(node.value) is ast.Lambda and name and targets == [first] and name not in out.locals | out.outer:
        _function(out, _as_definition(name, node, node.value))
    elif out.in_function or not name:
        _assignment(out, node, targets, PLAIN)
    else:
        outer, out.owner = out.owner, len(out.facts.symbols)
        out.facts.symbols.append(Symbol(out.qualified(name), "variable", *lines_of(node)))
        _assignment(out, node, targets, STATE)
        out.owner = outer


def _assignment(out: Python, node: ast.Assign | ast.AnnAssign, targets: list[ast.expr], marks: Marks) -> None:
    value = out.value(node.value) if node.value else None
    values = out.values(value)
    if type(node) is ast.AnnAssign:
        values, typed = declared_or(out, out.value(node.annotation), values)
        marks |= typed
    if type(value) is Binary and value.operator == "|" and len(value.operands) > 2:
        enumerations.collection(out, "union", value, enumerations.members_of(out, value.operands), lines_of(node))
    for one in targets:
        if type(one) is ast.Tuple and type(value) is Items and len(one.elts) == len(value.items):
            pairs = zip(one.elts, value.items, strict=True)
            tree: Expression = Items("tuple", tuple(target(out, a, out.values(b), marks) for a, b in pairs), one.lineno)
        else:
            tree = target(out, one, values, marks)
        code.assign(out, tree, value, lines_of(node), "=" if value else "declare")


def _as_definition(name: str, statement: ast.stmt, function: ast.Lambda) -> ast.FunctionDef:
    """A lambda that is given a name is a function like any other."""
    body = ast.copy_location(ast.Return(function.body), function.body)
    unused: dict[str, Any] = {"decorator_list": [], "type_params": []}  # Python 3.11's types lack the second
    return ast.copy_location(ast.FunctionDef(name, function.args, [body], **unused), statement)


def _augmented(out: Python, node: ast.AugAssign) -> None:
    sign, value = OPERATORS[type(node.op)], out.value(node.value)
    tree = target(out, node.target, [], PLAIN if out.in_function else STATE)
    code.reads_too(out, tree)
    code.operate(out, f"{sign}=", tree)
    code.assign(out, tree, value, lines_of(node), f"{sign}=")


def _delete(out: Python, node: ast.Delete) -> None:
    for one in node.targets:
        code.assign(out, target(out, one, []), None, lines_of(node), "delete")


def _outer(out: Python, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        out.outer[name] = "" if isinstance(node, ast.Global) else out.scope.rpartition(".")[0]


def _import(out: Python, node: ast.Import) -> None:
    for alias in node.names:
        top = alias.name.partition(".")[0]
        out.bind(out.scope, alias.asname or top, [Chain(Root.IMPORT, alias.name if alias.asname else top)])
        out.use(UseKind.IMPORT, alias.lineno, Chain(Root.IMPORT, alias.name))


def _import_from(out: Python, node: ast.ImportFrom) -> None:
    module = Chain(Root.IMPORT, "." * node.level + (node.module or ""))
    for alias in node.names:
        if alias.name == "*":
            out.bind("", Slot.STAR_IMPORTS, [module])
            for name in out.facts.scope("").names:
                out.bind(BEFORE_STAR, name, [module])
            out.use(UseKind.IMPORT, alias.lineno, module)
        else:
            name, imported = alias.asname or alias.name, module.then(alias.name)
            out.bind(out.outer.get(name, out.scope), name, [imported])
            out.use(UseKind.IMPORT, alias.lineno, imported)


def _type_alias(out: Python, node: Any) -> None:
    _assign(out, ast.copy_location(ast.Assign([node.name], node.value), node))


def _expression(out: Python, node: ast.Expr) -> None:
    if type(node.value) is not ast.Constant:
        code.evaluate(out, out.value(node.value), lines_of(node))


HANDLERS: Final[Handlers] = {
    ast.ClassDef: _class,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.Expr: _expression,
    ast.Pass: lambda out, node: None,
    **({vars(ast)["TypeAlias"]: _type_alias} if "TypeAlias" in vars(ast) else {}),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _function),
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assign),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _outer),
}
