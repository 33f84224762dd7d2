"""Records what frameworks make of a definition, by the rules in `conventions`: fixtures, settings and lazy exports."""

import ast
from collections.abc import Iterator
from typing import Final

from ethogram_handbook.languages.conventions import SettingsClass
from ethogram_handbook.languages.old.python.control import Control
from ethogram_handbook.languages.old.python.conventions import CONVENTIONS
from ethogram_handbook.languages.old.python.literals import text_in
from ethogram_handbook.languages.old.python.shapes import callee_of, last_name
from ethogram_handbook.model.chains import Chain, Op, Root, named
from ethogram_handbook.model.facts import Declaration
from ethogram_handbook.model.flows import Assigned
from ethogram_handbook.model.scopes import LAZY, PROVIDED, Slot
from ethogram_handbook.model.uses import Named, UseKind

Function = ast.FunctionDef | ast.AsyncFunctionDef
PROVIDER: Final = "provider"
"""Declares a function that is asked for by a parameter's name."""


class Frameworks(Control):
    def injected(self, node: Function, name: str) -> set[str]:
        """Record a function that provides a value, or asks for some. Returns the parameters that are filled for it."""
        for rule in CONVENTIONS.injectors:
            providing = [one for one in node.decorator_list if last_name(callee_of(one)) in rule.providers]
            if not providing and not (node.name.startswith(rule.consumers) and not self.in_function):
                continue
            for decorator in providing:
                known_as = text_in(_keywords(decorator).get("name")) or node.name
                self.bind(PROVIDED, known_as, [Chain(Root.FUNCTION, name)])
                self.facts.declarations.append(Declaration(PROVIDER, known_as))
                self.is_provider = True
            wanted = {argument.arg: argument.lineno for argument in _required(node.args)}
            for call in node.decorator_list:
                if type(call) is ast.Call and last_name(call.func) in rule.askers:
                    wanted |= {text: one.lineno for one in call.args if (text := text_in(one))}
                elif type(call) is ast.Call and last_name(call.func) in rule.fillers and call.args:
                    for filled in _strings(call.args[0]):
                        wanted = {
                            one: line for one, line in wanted.items() if one not in filled.replace(",", " ").split()
                        }
            wanted.pop("self", None)
            wanted.pop(node.name, None)  # it asks for the provider that it stands in for
            for parameter, line in wanted.items():
                self.implied_call(line, Chain(Root.PROVIDED, parameter))
            return set(wanted)
        return set()

    def settings(self, node: ast.ClassDef, first_use: int) -> None:
        """Record the variables of the environment that fill the fields of the class which is being walked."""
        for rule in CONVENTIONS.settings_classes:
            prefix = text_in(_class_options(node).get(rule.prefix_option))
            if prefix is not None:
                self.bind(self.scope, Slot.ENVIRONMENT_PREFIX, [Chain(Root.STRING, prefix)])
            elif not any(last_name(base).endswith(rule.likely_parents) for base in node.bases):
                continue
            uses = enumerate(self.facts.uses[first_use:], first_use)
            defined = {use.subject: at for at, use in uses if use.kind is UseKind.DEFINE and use.scope == self.scope}
            for statement in node.body:
                if type(statement) is ast.AnnAssign and type(field := statement.target) is ast.Name:
                    self._setting(rule, field.id, statement, defined.get(named(field.id)))

    def _setting(self, rule: SettingsClass, field: str, node: ast.AnnAssign, definition: int | None) -> None:
        if definition is None or field.startswith("_"):
            return
        if field == "model_config" or "ClassVar" in self.exits.text(node.annotation):
            return
        options = _keywords(node.value)
        aliases = [text for option in rule.alias_options if option in options for text in _strings(options[option])]
        klass = Chain(Root.CLASS, self.scope)
        variables = [Named("env", alias.upper(), holder=klass, within="alias") for alias in aliases]
        outer, self.owner = self.owner, self.facts.uses[definition].owner
        for variable in variables or [Named("env", field.upper(), holder=klass, within="settings")]:
            use = self.use(UseKind.READ, node.lineno, variable)
            self.flow(node.lineno, variable, Assigned(self.scope, named(field), definition), use)
        self.owner = outer

    def lazy_exports(self, tree: ast.Module) -> None:
        """A module with a `__getattr__` may give what that imports, and what its tables place in other modules."""
        names = self.facts.scopes[""].names
        if "__getattr__" not in names and not any("LazyModule" in name for name in names):
            return
        for name, binding in self.facts.scope("__getattr__").names.items():
            self.bind(LAZY, name, [source.chain for source in binding.sources if source.chain.root is Root.IMPORT])
        for table in (node for node in ast.walk(tree) if type(node) is ast.Dict):
            for key, value in zip(table.keys, table.values, strict=True):
                if text := text_in(key):
                    self._lazy_entry(text, list(_strings(value)), is_list=isinstance(value, ast.List | ast.Set))

    def _lazy_entry(self, key: str, values: list[str], *, is_list: bool) -> None:
        if is_list:  # "module": ["Name", "Other"]
            for name in values:
                self.bind(LAZY, name, _imports(key, name))
        elif len(values) == 2:  # "Name": ("module", "Name")
            self.bind(LAZY, key, _imports(*values))
        elif values:  # "Name": "module", "module:Name" or "module.Name"
            module, _, name = values[0].partition(":")
            above, _, last = module.rpartition(".")
            self.bind(LAZY, key, [*_imports(module, name or key), *_imports(above, last)])


def _imports(module: str, name: str) -> list[Chain]:
    """The code may put the package's own name in front of the module's."""
    if not module.replace(".", "").isidentifier() or not name.isidentifier():
        return []
    ways = [module] if module.startswith(".") else [f".{module}", module]
    return [Chain(Root.IMPORT, way, (name,)) for way in ways]


def provided(parameter: str) -> Chain:
    return Chain(Root.PROVIDED, parameter, (Op.CALLED,))


def _required(arguments: ast.arguments) -> Iterator[ast.arg]:
    yield from arguments.args[: len(arguments.args) - len(arguments.defaults)]
    yield from (one for one, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default)


def _keywords(node: ast.expr | None) -> dict[str, ast.expr]:
    if type(node) is ast.Dict:
        return {text_in(key) or "": value for key, value in zip(node.keys, node.values, strict=True)}
    return {keyword.arg or "": keyword.value for keyword in node.keywords} if type(node) is ast.Call else {}


def _class_options(node: ast.ClassDef) -> dict[str, ast.expr]:
    """Its keywords, its `model_config`, and what its inner `Config` assigns."""
    options = {keyword.arg or "": keyword.value for keyword in node.keywords}
    for statement in node.body:
        if type(statement) is ast.ClassDef and statement.name == "Config":
            options |= {last_name(one.targets[0]): one.value for one in statement.body if type(one) is ast.Assign}
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if last_name(target) == "model_config":
                options |= _keywords(statement.value)
    return options


def _strings(node: ast.expr) -> Iterator[str]:
    """The string itself, or those that a list or a call is given."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
    return filter(None, map(text_in, node.args if type(node) is ast.Call else items))
