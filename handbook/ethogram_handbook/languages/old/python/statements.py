"""Walks a Python module once, collecting its definitions, assignments and imports."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from ethogram_handbook.languages.old.python.conventions import ENUM_BASES
from ethogram_handbook.languages.old.python.frameworks import Frameworks, Function, provided
from ethogram_handbook.languages.old.python.literals import text_in
from ethogram_handbook.languages.old.python.shapes import alternatives, callee_of, chain, declared, last_name
from ethogram_handbook.languages.python.protocols import PROTOCOL
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Root, named
from ethogram_handbook.model.facts import (
    Declaration,
    Enumeration,
    FileFacts,
    Member,
    Parameter,
    ParameterKind,
    Symbol,
    SymbolKind,
)
from ethogram_handbook.model.flows import Assigned, Sink, computed
from ethogram_handbook.model.scopes import DECLARED, PLAIN, PROPERTY, STATE, Binding, Marks, Slot, Source
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import clip

_SENTENCE = re.compile(r"\n\s*\n|(?<=[a-z)`][.!?])\s|\n\s*(?::param|Args:|Returns:|@)")


class Walker(Frameworks):
    def module(self, tree: ast.Module, last_line: int) -> FileFacts:
        self.facts.symbols.append(Symbol("", "module", 1, last_line, _first_sentence(tree)))
        self.facts.scope("")
        self.block(tree.body)
        self.lazy_exports(tree)
        return self.facts

    def _symbol(self, node: Function | ast.ClassDef, kind: SymbolKind, parameters: tuple[Parameter, ...]) -> Symbol:
        start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        decorators = tuple(self.exits.text(decorator) for decorator in node.decorator_list)
        end = node.end_lineno or start
        return Symbol(self.qualified(node.name), kind, start, end, _first_sentence(node), parameters, decorators)

    def _decorators(self, node: Function | ast.ClassDef, scope: str) -> None:
        self.flag_parameters = dict(self.flag_parameters)
        for decorator in node.decorator_list:
            called = callee_of(decorator)
            use = self.use(UseKind.DECORATE, called.lineno, chain(called, self.klass))
            if type(decorator) is ast.Call:
                if last_name(called) == "option":
                    self._option(decorator, scope)
                self.arguments(decorator, use)

    def _option(self, node: ast.Call, function: str, parameter: str = "") -> None:
        """A flag that fills one of a function's parameters."""
        if found := self.define_flag(node, parameter):
            self.flag_parameters[found.read_as] = found.flag
            self.flow(node.lineno, Named("flag", found.flag), Assigned(function, named(found.read_as)), found.use)

    def visit_ClassDef(self, node: ast.ClassDef, sink: Sink) -> None:
        symbol = self._symbol(node, "class", ())
        self.bind(self.scope, node.name, [Chain(Root.CLASS, symbol.name)])
        with self.inside(symbol):
            self._decorators(node, symbol.name)
            bases = [base.value if type(base) is ast.Subscript else base for base in node.bases]
            self.bind(symbol.name, Slot.BASES, [chain(base, self.klass) for base in bases])
            for argument in (*node.bases, *node.keywords):
                self.visit(argument)
            if not ENUM_BASES.isdisjoint(map(last_name, bases)) and len(members := (*_enum_members(node),)) > 1:
                enumeration = Enumeration("enum", self.owner, node.lineno, symbol.end, members, node.name)
                self.facts.enumerations.append(enumeration)
            self.scope = self.klass = symbol.name
            self.in_function, self.receiver, self.locals, self.outer = False, "", set(), {}
            first_use = len(self.facts.uses)
            self.block(node.body)
            self.settings(node, first_use)
            if "Protocol" in map(last_name, bases):
                self._protocol(symbol)

    def _protocol(self, symbol: Symbol) -> None:
        self.bind(symbol.name, Slot.INTERFACE, [])
        for name, binding in self.facts.scope(symbol.name).names.items():
            if not binding.marks.is_state:
                self.facts.declarations.append(Declaration(PROTOCOL, name, symbol.name))

    def visit_FunctionDef(self, node: Function, sink: Sink) -> None:
        decorators = {last_name(callee_of(decorator)) for decorator in node.decorator_list}
        if "overload" in decorators:
            return
        positional = node.args.posonlyargs + node.args.args
        is_method = bool(self.klass) and not self.in_function
        receiver = positional[0].arg if is_method and positional and "staticmethod" not in decorators else ""
        given = list(_parameters(node.args))[bool(receiver) :]
        symbol = self._symbol(node, "function", tuple(parameter for parameter, _, _ in given))
        is_property = any(name.endswith("property") or name in ("setter", "deleter") for name in decorators)
        self.bind(self.scope, node.name, [Chain(Root.FUNCTION, symbol.name)], PROPERTY if is_property else PLAIN)
        with self.inside(symbol):
            self._decorators(node, symbol.name)
            scope, self.is_provider = self.facts.scope(symbol.name), False
            injected = self.injected(node, symbol.name)
            for parameter, argument, default in given:
                if parameter.is_rest:
                    self.bind(symbol.name, parameter.name, [OPAQUE_CHAIN])
                else:
                    self._parameter(symbol.name, argument, default, is_injected=argument.arg in injected)
            if receiver:
                of_class = "classmethod" in decorators or node.name in ("__new__", "__init_subclass__")
                itself = Chain(Root.SELF, self.klass, ("__class__",) if of_class else ())
                scope.names[receiver] = Binding((Source(self.scope, itself),), DECLARED)
            if node.returns:
                self.visit(node.returns)
                if not (self.is_provider and any(type(one) is ast.Yield for one in ast.walk(node))):
                    self.bind(symbol.name, Slot.RETURNS, *self._typed(node.returns, []))
            self.locals = self.locals | scope.names.keys()
            if is_method:
                self.receiver = receiver
            self.scope, self.in_function, self.outer = symbol.name, True, {}
            self.condition, self.in_loop = None, False
            self.block(node.body)

    visit_AsyncFunctionDef = visit_FunctionDef

    def _parameter(self, function: str, argument: ast.arg, default: ast.expr | None, *, is_injected: bool) -> None:
        values = [provided(argument.arg) if is_injected else UNKNOWN_CHAIN]
        if default is not None:
            values += [value for value in alternatives(default, self.klass) if value.root is Root.NAME]
        for part in filter(None, (default, argument.annotation)):
            inner = part.slice if type(part) is ast.Subscript else part
            option = inner.elts[-1] if type(inner) is ast.Tuple and inner.elts else inner
            if type(option) is ast.Call and last_name(option.func) == "Option":
                self._option(option, function, argument.arg)
            elif part is default:
                self.visit(part, Assigned(function, named(argument.arg)))
            else:
                self.visit(part)
        self.bind(function, argument.arg, *self._typed(argument.annotation, values))

    def _typed(self, annotation: ast.expr | None, otherwise: list[Chain]) -> tuple[list[Chain], Marks]:
        types = declared(annotation, self.klass) if annotation else []
        return (types, DECLARED) if types and types != [UNKNOWN_CHAIN] else (otherwise, PLAIN)

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign, sink: Sink) -> None:
        targets: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else [node.target]
        first = targets[0].elts[0] if type(targets[0]) is ast.Tuple and targets[0].elts else targets[0]
        if (
            type(node.value) is ast.Lambda
            and targets == [first]
            and type(first) is ast.Name
            and first.id not in self.locals | self.outer.keys()
        ):
            self.visit_FunctionDef(_as_definition(first.id, node, node.value), sink)
            return
        if self.in_function or type(first) is not ast.Name:
            self._assignment(node, targets, PLAIN)
            return
        outer, self.owner = self.owner, len(self.facts.symbols)
        end = node.end_lineno or node.lineno
        self.facts.symbols.append(Symbol(self.qualified(first.id), "variable", node.lineno, end))
        self._assignment(node, targets, STATE)
        self.owner = outer

    visit_AnnAssign = visit_Assign

    def _assignment(self, node: ast.Assign | ast.AnnAssign, targets: list[ast.expr], marks: Marks) -> None:
        value, target = node.value, targets[0]
        is_pairing = type(target) is ast.Tuple and type(value) is ast.Tuple and len(target.elts) == len(value.elts)
        if is_pairing and len(targets) == 1:
            assert type(target) is ast.Tuple and type(value) is ast.Tuple
            for name, item in zip(target.elts, value.elts, strict=True):
                self.visit(item, self.assign(name, alternatives(item, self.klass), marks))
            return
        values = alternatives(value, self.klass) if value else []
        if isinstance(node, ast.AnnAssign):
            self.visit(node.annotation)
            values, typed = self._typed(node.annotation, values)
            marks |= typed
        first = self.assign(target, values, marks)
        if value:
            self.visit(value, first)
        for other in targets[1:]:
            also = self.assign(other, values, marks)
            if type(first) is Assigned:
                self.flow(node.lineno, first.target, also, first.use)

    def visit_AugAssign(self, node: ast.AugAssign, sink: Sink) -> None:
        self.visit(node.target)
        self.visit(node.value, computed(self.assign(node.target, [], PLAIN if self.in_function else STATE)))

    def visit_Delete(self, node: ast.Delete, sink: Sink) -> None:
        for target in node.targets:
            self.assign(target, [])

    def visit_Global(self, node: ast.Global | ast.Nonlocal, sink: Sink) -> None:
        for name in node.names:
            self.outer[name] = "" if isinstance(node, ast.Global) else self.scope.rpartition(".")[0]

    visit_Nonlocal = visit_Global

    def visit_Import(self, node: ast.Import, sink: Sink) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self.bind(self.scope, alias.asname or top, [Chain(Root.IMPORT, alias.name if alias.asname else top)])
            self.use(UseKind.IMPORT, alias.lineno, Chain(Root.IMPORT, alias.name))

    def visit_ImportFrom(self, node: ast.ImportFrom, sink: Sink) -> None:
        module = Chain(Root.IMPORT, "." * node.level + (node.module or ""))
        for alias in node.names:
            if alias.name == "*":
                self.bind("", Slot.STAR_IMPORTS, [module])
                self.use(UseKind.IMPORT, alias.lineno, module)
            else:
                name, imported = alias.asname or alias.name, module.then(alias.name)
                self.bind(self.outer.get(name, self.scope), name, [imported])
                self.use(UseKind.IMPORT, alias.lineno, imported)

    def visit_Expr(self, node: ast.Expr, sink: Sink) -> None:
        if type(node.value) is not ast.Constant:
            self.visit(node.value)


def _as_definition(name: str, statement: ast.stmt, function: ast.Lambda) -> ast.FunctionDef:
    """A lambda that is given a name is a function like any other."""
    body = ast.copy_location(ast.Return(function.body), function.body)
    unused: dict[str, Any] = {"decorator_list": [], "type_params": []}  # Python 3.11's types lack the second
    return ast.copy_location(ast.FunctionDef(name, function.args, [body], **unused), statement)


def _first_sentence(node: ast.Module | ast.ClassDef | Function) -> str:
    text = ast.get_docstring(node, clean=False)
    return clip(_SENTENCE.split(text.strip(), 1)[0], 160).encode(errors="replace").decode() if text else ""


def _parameters(arguments: ast.arguments) -> Iterator[tuple[Parameter, ast.arg, ast.expr | None]]:
    """Each with its node and its default."""
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    for argument, default in zip(positional, defaults, strict=True):
        yield Parameter(argument.arg, ParameterKind.POSITIONAL, default is not None), argument, default
    if arguments.vararg:
        yield Parameter(arguments.vararg.arg, ParameterKind.REST), arguments.vararg, None
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield Parameter(argument.arg, ParameterKind.KEYWORD_ONLY, default is not None), argument, default
    if arguments.kwarg:
        yield Parameter(arguments.kwarg.arg, ParameterKind.REST_KEYWORDS), arguments.kwarg, None


def _enum_members(node: ast.ClassDef) -> Iterator[Member]:
    for statement in node.body:
        if type(statement) is ast.Assign and type(target := statement.targets[0]) is ast.Name and target.id[0] != "_":
            value = statement.value
            first = value.elts[0] if type(value) is ast.Tuple and value.elts else value
            yield Member(target.id, statement.lineno, is_text=False, value=text_in(first) or "")
