"""Lowers Python's calls, with the flags, variables and attributes that some of them name."""

import ast
from typing import Final

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.emitter import code, wiring
from ethogram_handbook.languages.emitter.core import is_naming_text
from ethogram_handbook.languages.python.conventions import CONVENTIONS, ENVIRONMENT_FUNCTIONS
from ethogram_handbook.languages.python.expressions import path, spread
from ethogram_handbook.languages.python.state import Flag, Handlers, Python
from ethogram_handbook.languages.python.types import declared
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Prefixed, Root
from ethogram_handbook.model.trees import (
    Attribute,
    Binary,
    Call,
    Constant,
    Entry,
    Expression,
    Name,
    Template,
    by_name,
    last_name,
    text_of,
)
from ethogram_handbook.model.uses import UseKind

_BY_NAME: Final = {
    "getattr": UseKind.READ,
    "hasattr": UseKind.READ,
    **dict.fromkeys(("setattr", "delattr", "__setattr__"), UseKind.WRITE),
}
_SAME_ITEMS: Final = words("list sorted reversed tuple set iter")
_WITH_A_DEFAULT: Final = words("get pop setdefault")
_QUERY_STARTERS: Final = frozenset(name for orm in CONVENTIONS.orms for name in orm.starters)
_FETCHERS: Final = frozenset(name for orm in CONVENTIONS.orms for name in orm.fetchers)
_KNOWN: Final = words("super type enumerate cast len import_module") | {
    *_BY_NAME,
    *ENVIRONMENT_FUNCTIONS,
    *CONVENTIONS.flag_makers,
    *_SAME_ITEMS,
    *_WITH_A_DEFAULT,
    *_QUERY_STARTERS,
    *_FETCHERS,
}


def call(out: Python, node: ast.Call, kind: UseKind = UseKind.CALL) -> Call:
    callee, arguments = path(out, node.func), [out.value(argument) for argument in node.args]
    keywords = [_keyword(out, one, callee, arguments) for one in node.keywords]
    lines = node.func.end_lineno or node.lineno, node.end_lineno or node.lineno
    tree = code.call(out, callee, arguments, lines, keywords, None, kind)
    if (name := last_name(callee)) in _KNOWN:
        _names_state(out, tree, name)
        result = _built_in(out, tree, name) if type(callee) is Name else None
        if result := result or _query(out, tree, name) or _looked_up(out, tree, name):
            out.typed(tree, result)
    return tree


def _keyword(out: Python, node: ast.keyword, callee: Expression, arguments: list[Expression]) -> Entry:
    if not node.arg:
        return spread(out, node.value)
    if node.arg == "key" and type(node.value) is ast.Lambda:  # it is called with each item
        match callee, arguments:
            case (Name("sorted" | "min" | "max"), [items]) | (Attribute(items, "sort"), []):
                out.first = out.chain(items).then(Op.EACH)
    return code.entry(out, node.arg, out.value(node.value), node.lineno)


def _names_state(out: Python, tree: Call, name: str) -> None:
    given = tree.arguments
    if name in CONVENTIONS.flag_makers:
        _flag(out, tree, out.parameter if name == "Option" else "")
    elif given and name in ENVIRONMENT_FUNCTIONS:
        tree.state = code.keyed(out, ENVIRONMENT_FUNCTIONS[name], given[0], Name("environ", scope=out.module))
    elif given[1:] and name in _BY_NAME and (attribute := _attribute_named_by(given[1])):
        tree.state = out.use(_BY_NAME[name], tree.line, out.chain(given[0]).then(attribute))
    elif given and name == "len":
        code.operate(out, name, given[0])


def _built_in(out: Python, tree: Call, name: str) -> Chain | None:
    """What it gives, in terms of its first argument."""
    match name, tree.arguments:
        case "super", (klass, _) if last_name(klass) != out.klass.rpartition(".")[2]:
            return out.chain(klass).then(Op.ABOVE)
        case "super", _ if out.klass:
            return Chain(Root.SUPER, out.klass)
        case "getattr", (subject, named, *_) if attribute := _attribute_named_by(named):
            return out.chain(subject).then(attribute)
        case "type", (subject,):
            return out.chain(subject).then("__class__")
        case "enumerate", (subject, *_):
            return out.chain(subject).then(Op.EACH, Op.DICT_OF, "items", Op.CALLED)
        case "cast", (annotation, *_):
            return next(iter(declared(out, annotation)), UNKNOWN_CHAIN)
        case _, (subject, *_) if name in _SAME_ITEMS:
            return out.chain(subject).then(Op.EACH, Op.LIST_OF)
    return None


def _query(out: Python, tree: Call, name: str) -> Chain | None:
    """`select(User)` or `session.get(User, id)`."""
    model = last_name(tree.arguments[0]) if tree.arguments else ""
    if not model[:1].isupper() or model.isupper():
        return None
    rows = out.chain(tree.arguments[0]).then(Op.ROWS)
    if name in _QUERY_STARTERS:
        return rows
    return rows.then(Op.EACH) if name in _FETCHERS and (tree.arguments[1:] or tree.keywords) else None


def _looked_up(out: Python, tree: Call, name: str) -> Chain | None:
    """A module that is imported by its name, or an item for which a new object may stand in."""
    match tree.arguments:
        case (Constant(str(module)),) if name == "import_module":
            return Chain(Root.IMPORT, module)
        case (_, Call(klass) as default) if name in _WITH_A_DEFAULT and last_name(klass)[:1].isupper():
            return out.chain(out.made_up("<item>", tree.line, [out.chain(tree), out.chain(default)]))
    return None


def _attribute_named_by(node: Expression) -> str | Prefixed | None:
    if name := text_of(node):
        return name if name.isidentifier() else None
    first = text_of(node.operands[0]) if type(node) is Binary else node.parts[0] if type(node) is Template else ""
    prefix = first.partition("%")[0] if isinstance(first, str) else ""
    return Prefixed(prefix) if prefix.isidentifier() and len(prefix.strip("_")) > 1 else None


def _flag(out: Python, tree: Call, parameter: str) -> None:
    """Record an argparse, click or typer option."""
    texts = [text.partition("/")[0] for text in map(text_of, tree.arguments) if is_naming_text(text)]
    given = by_name(tree)
    if "action" in given:
        wiring.untag(out, given["action"])
    flags = [text for text in texts if text.startswith("--")] or [text for text in texts if text.startswith("-")]
    if parameter:
        flags.append("--" + parameter.replace("_", "-"))
    elif not flags and last_name(tree.callee) == "add_argument":
        flags = texts
    if not flags:
        return
    bare = next((text for text in texts if text.isidentifier()), flags[0].lstrip("-").replace("-", "_"))
    read_as = parameter or text_of(given.get("dest")) or bare
    first = next((one for one in tree.arguments[:1] if parameter and not text_of(one).startswith("-")), None)
    line = tree.arguments[0].line if tree.arguments else tree.line
    defined = code.flag(out, flags[0], line, read_as, given.get("default", first))
    tree.state = defined.use
    out.flags.append(Flag(read_as, defined))
    variable = text_of(given.get("envvar") or given.get("env_var"))
    code.fill(out, defined, code.setting(out, UseKind.READ, "env", variable, tree.line))


HANDLERS: Final[Handlers] = {ast.Call: call}
