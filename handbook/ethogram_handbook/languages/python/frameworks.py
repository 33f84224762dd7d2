"""Records what frameworks make of a definition, by the rules in `conventions`: fixtures, settings and lazy exports."""

import ast
from collections.abc import Iterator, Sequence

from ethogram_handbook.languages.conventions import SettingsClass
from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.python.conventions import CONVENTIONS, PLAIN_BASES, PROVIDER
from ethogram_handbook.languages.python.state import Python
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.scopes import LAZY, PROVIDED, Slot
from ethogram_handbook.model.trees import (
    Assignment,
    Call,
    Expression,
    Items,
    Name,
    Record,
    Setting,
    Statement,
    by_name,
    last_name,
    text_of,
    walk,
)
from ethogram_handbook.model.uses import Named, UseKind

Function = ast.FunctionDef | ast.AsyncFunctionDef


def injected(out: Python, node: Function, decorators: Sequence[Expression]) -> set[str]:
    """Record a function that provides a value, or asks for some. Returns the parameters that are filled for it."""
    out.is_provider = False
    for rule in CONVENTIONS.injectors:
        providing = [one for one in decorators if _called(one) in rule.providers]
        if not providing and not (node.name.startswith(rule.consumers) and not out.in_function):
            continue
        for decorator in providing:
            known_as = text_of(by_name(decorator).get("name")) or node.name
            out.bind(PROVIDED, known_as, [Chain(Root.FUNCTION, out.current.name)])
            out.publish(PROVIDER, known_as)
            out.is_provider = True
        fillers = (one.arguments[:1] for one in decorators if type(one) is Call and _called(one) in rule.fillers)
        filled = " ".join(text for each in fillers for one in each for text in _strings(one)).replace(",", " ").split()
        # A provider with its own name as a parameter asks for the one that it stands in for.
        wanted = [one for one in _required(node.args) if one.arg not in ("self", node.name, *filled)]
        for argument in wanted:
            out.imply(argument.lineno, Chain(Root.PROVIDED, argument.arg))
        asked_for(out, decorators)
        return {argument.arg for argument in wanted}
    return set()


def asked_for(out: Python, markers: Sequence[Expression]) -> None:
    """Call the providers that a function's or a class's decorators name, or a module's markers."""
    for marker in markers:
        if type(marker) is Call and any(_called(marker) in rule.askers for rule in CONVENTIONS.injectors):
            for argument in filter(text_of, marker.arguments):
                out.imply(argument.line, Chain(Root.PROVIDED, text_of(argument)))


def provided(parameter: str) -> Chain:
    return Chain(Root.PROVIDED, parameter, (Op.CALLED,))


def _required(arguments: ast.arguments) -> Iterator[ast.arg]:
    yield from arguments.args[: len(arguments.args) - len(arguments.defaults)]
    yield from (one for one, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default)


def settings(out: Python, node: ast.ClassDef, bases: set[str], keywords: dict[str, Expression]) -> None:
    """Record the variables of the environment that fill the fields of the class which has just been read."""
    assigned = _assigned(out.code)
    inner = (
        at for at in range(out.owner, len(out.facts.symbols)) if out.facts.symbols[at].name == f"{out.klass}.Config"
    )
    options = keywords | {name: one.value for name, one in _assigned(out.facts.code.get(next(inner, -1), [])).items()}
    options |= by_name(assigned["model_config"].value) if "model_config" in assigned else {}
    for rule in CONVENTIONS.settings_classes:
        if prefix := options.get(rule.prefix_option):
            out.bind(out.scope, Slot.ENVIRONMENT_PREFIX, [Chain(Root.STRING, text_of(prefix))])
        elif bases <= PLAIN_BASES:  # of any other, only the linker can tell
            continue
        for one in node.body:
            if type(one) is ast.AnnAssign and type(field := one.target) is ast.Name and field.id in assigned:
                is_setting = field.id != "model_config" and "ClassVar" not in out.text(one.annotation)
                if is_setting and not field.id.startswith("_"):
                    _setting(out, rule, field.id, assigned[field.id])


def _setting(out: Python, rule: SettingsClass, field: str, definition: Assignment) -> None:
    options, klass, line = by_name(definition.value), Chain(Root.CLASS, out.scope), definition.start
    aliases = [text for option in rule.alias_options if option in options for text in _strings(options[option])]
    variables = [Named("env", alias.upper(), holder=klass, within="alias") for alias in aliases]
    outer, out.owner = out.owner, definition.owner
    for variable in variables or [Named("env", field.upper(), holder=klass, within="settings")]:
        use = out.use_of_state(UseKind.READ, line, variable)
        code.fill(out, definition.target, Setting("env", variable.name, line, use))
    out.owner = outer


def module(out: Python) -> None:
    """Once the file is read: the markers on all its tests, and what it gives through a `__getattr__`."""
    assigned, names = _assigned(out.code), out.facts.scopes[""].names
    if markers := assigned.get("pytestmark"):
        asked_for(out, list(walk(markers.value)))
    if "__getattr__" not in names and not any("LazyModule" in name for name in names):
        return
    for name, binding in out.facts.scope("__getattr__").names.items():
        out.bind(LAZY, name, [source.chain for source in binding.sources if source.chain.root is Root.IMPORT])
    out.facts.code[0] = out.code
    for symbol in list(out.facts.code):
        values = (one for operation in out.facts.body(symbol).operations for one in walk(operation.value))
        for entry in (entry for table in values if type(table) is Record for entry in table.entries if entry.name):
            _lazy_entry(out, entry.name, entry.value)


def _lazy_entry(out: Python, key: str, value: Expression) -> None:
    values = _strings(value)
    if type(value) is Items and value.kind != "tuple":  # "module": ["Name", "Other"]
        for name in values:
            out.bind(LAZY, name, _imports(key, name))
    elif len(values) == 2:  # "Name": ("module", "Name")
        out.bind(LAZY, key, _imports(*values))
    elif values:  # "Name": "module", "module:Name" or "module.Name"
        path, _, name = values[0].partition(":")
        above, _, last = path.rpartition(".")
        out.bind(LAZY, key, [*_imports(path, name or key), *_imports(above, last)])


def _imports(path: str, name: str) -> list[Chain]:
    """The code may put the package's own name in front of the module's."""
    if not path.replace(".", "").isidentifier() or not name.isidentifier():
        return []
    return [Chain(Root.IMPORT, way, (name,)) for way in ([path] if path.startswith(".") else [f".{path}", path])]


def _called(node: Expression) -> str:
    return last_name(node.callee if type(node) is Call else node)


def _assigned(block: Sequence[Statement]) -> dict[str, Assignment]:
    return {one.target.name: one for one in block if type(one) is Assignment and type(one.target) is Name}


def _strings(node: Expression) -> list[str]:
    """The string itself, or those that a list or a call is given."""
    items = node.items if type(node) is Items else node.arguments if type(node) is Call else (node,)
    return [text for text in map(text_of, items) if text]
