"""Lowers calls and JSX elements, with the flags that the libraries for command lines define."""

import re
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.emitter.core import only
from ethogram_handbook.languages.script.conventions import (
    FLAG_MAKERS,
    FLAG_TABLES,
    FLAGS_UNDER,
    FUNCTION_WRAPPERS,
    LAZY_LOADERS,
    MODULE_LOADERS,
    OVER_ITEMS,
    SELECTOR_HOOKS,
)
from ethogram_handbook.languages.script.expressions import FUNCTIONS, fills
from ethogram_handbook.languages.script.types import Script, container, types
from ethogram_handbook.languages.syntax.nodes import field, first_part, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.languages.typed_resolver import ARGUMENT_SLOTS
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.trees import (
    Attribute,
    Binary,
    Call,
    Choice,
    Closure,
    Constant,
    Entry,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Unary,
    by_name,
    last_name,
    text_of,
)
from ethogram_handbook.model.uses import Arguments, UseKind

_LONG_FLAG = re.compile(r"--(?P<name>\w[\w-]*)")
_BARE_FLAG = re.compile(r"\w[\w-]+")
_DESCRIBING_KEYS: Final = frozenset({"type", "alias", "describe", "description", "desc", "default", "choices", "short"})
_MAY_HOLD_OBJECTS: Final = frozenset({Record, Items, Choice, Binary})
_ASSIGN: Final = named("Object", "assign")
_ONE_OR_MORE: Final = Arguments(1, unpacks=True)


def call(out: Script, node: Node, kind: UseKind = UseKind.CALL) -> Expression:
    function, given = field(node, "function") or field(node, "constructor") or node, field(node, "arguments")
    is_tagged_template = given is not None and given.type != "arguments"
    nodes = [given] if given and is_tagged_template else parts_of(given)
    callee = Name("import", row(node)) if function.type == "import" or function == node else out.path(function)
    lines = last_row(function), last_row(node)
    is_built_in = type(callee) is Name and callee.name in ("import", "require") and not out.is_local(callee)
    if is_built_in or (type(callee) is Attribute and callee.name in MODULE_LOADERS):
        return _load(out, Call(callee, tuple(map(out.value, nodes)), *lines))
    if function.type == "super":
        out.typed(callee, out.chain(callee).then("constructor"))
    elif type(callee) is Index and text_of(callee.index).isidentifier():
        out.typed(callee, out.chain(callee.value).then(text_of(callee.index)))
    path = out.chain(callee)
    arguments = [_argument(out, callee, path, at, one) for at, one in enumerate(nodes)]
    tree = code.call(out, callee, arguments, lines, (), _ONE_OR_MORE if is_tagged_template else None, kind)
    tree.form = "new" if node.type == "new_expression" else ""
    held = [types(out, one) for one in parts_of(field(node, "type_arguments"))] if node.child_count > 2 else []
    if arguments:
        _flags(out, tree)
    if path == _ASSIGN:
        for entry in (one for source in arguments[1:] if type(source) is Record for one in source.entries if one.name):
            out.use(UseKind.WRITE, entry.line, out.chain(arguments[0]).then(entry.name))
    result = container(path.last_name, held) if held and tree.form else _result(out, tree, path)
    return out.typed(tree, only(result)) if result else tree


def _load(out: Script, tree: Call) -> Expression:
    if not tree.arguments or not text_of(tree.arguments[0]):
        return out.typed(tree, UNKNOWN_CHAIN)
    module = Chain(Root.IMPORT, text_of(tree.arguments[0]))
    out.use(UseKind.IMPORT, tree.line, module)
    return out.typed(tree, module)


def _argument(out: Script, callee: Expression, path: Chain, position: int, node: Node) -> Expression:
    if node.type in FUNCTIONS:
        if path.last in OVER_ITEMS and path.steps:
            out.first = [path.receiver.then(Op.EACH)]
        elif not position and path.root is Root.IMPORT and path.steps == ("then",):
            out.first = [path.receiver]
        elif not position and SELECTOR_HOOKS.fullmatch(last_name(callee)):
            out.first = [path.then(Op.ENTERED)]
    tree = out.value(node)
    if position < len(ARGUMENT_SLOTS) and type(tree) in _MAY_HOLD_OBJECTS and Op.CALLED not in path.steps:
        fills(out, tree, [path.then(list(ARGUMENT_SLOTS)[position])])
    return tree


def _result(out: Script, tree: Call, path: Chain) -> list[Chain]:
    """What a function of the standard library or of a framework gives, in terms of its first argument."""
    if len(path.steps) > 1 or not tree.arguments or type(tree.arguments[0]) is Constant:
        return []
    spelled, given = f"{path.name}.{path.last}" if path.steps else path.name, tree.arguments[0]
    if type(given) is Closure:
        first = out.chain(given.result)
        if spelled in LAZY_LOADERS and first.root is Root.IMPORT:
            return [first if first.steps else first.then("default")]
        return [first] if first.up_to(len(path.steps) + 1) == path.then(Op.ENTERED) else []  # taken from a store
    if path.last == "promisify" or spelled == "Object.freeze" or FUNCTION_WRAPPERS.fullmatch(spelled):
        return [value for value in out.values(given) if value != UNKNOWN_CHAIN]
    if spelled == "Object.values":
        return [out.chain(given).then("values", Op.CALLED)]
    is_copy = spelled == "Array.from" and len(tree.arguments) == 1
    return [only(out.values(given)).then(Op.EACH, Op.LIST_OF)] if is_copy else []


# JSX


def _element(out: Script, node: Node) -> Expression:
    """An element calls its component, with its attributes as one object. One of the platform's own is that object."""
    tag = field(node, "open_tag") or node
    name, line = field(tag, "name"), row(node)
    is_component = name is not None and (name.type != "identifier" or not out.text(name)[:1].islower())
    callee = out.path(name) if is_component else None
    fields = out.chain(callee).then(Op.ARGUMENT_1, Op.EXPECTED) if callee else None
    entries = [_attribute(out, one, fields) for one in tag.children_by_field_name("attribute")]
    inside = [one for child in parts_of(node)[1:-1] if (one := out.lower(child))] if tag != node else []
    entries += [Entry("children", Items("list", tuple(inside), inside[0].line), inside[0].line)] if inside else []
    if name is None or callee is None:
        return Record(tuple(entries), *rows(node), Name(out.text(name), line))
    tree = code.call(
        out, callee, [Record(tuple(entries), *rows(node))], (last_row(name), last_row(node)), (), _ONE_OR_MORE
    )
    tree.form = "element"
    return tree


def _attribute(out: Script, node: Node, fields: Chain | None) -> Entry:
    line = row(node)
    if node.type != "jsx_attribute":
        return Entry("", Unary("**", out.value(first_part(first_part(node))), line), line)
    key, *given = parts_of(node)
    value = out.value(given[0]) if given else Constant(True, line)
    if fields is None:
        return Entry(out.text(key), value, line)
    return code.entry(out, out.text(key), value, line, out.use(UseKind.WRITE, line, fields.then(out.text(key))))


def _text(out: Script, node: Node) -> Expression | None:
    text = out.written(node)
    return Constant(text, row(node)) if text else None


# Flags


def _flags(out: Script, tree: Call) -> None:
    function, (first, *rest) = last_name(tree.callee), tree.arguments
    if function in FLAG_MAKERS and (text := text_of(first)):
        if found := _LONG_FLAG.search(text):  # then a description, perhaps a parser, and the default
            tree.state = _define(out, found["name"], first.line, rest[-1] if len(rest) > 1 else None)
        elif rest and function == "option" and _BARE_FLAG.fullmatch(text):
            tree.state = _define(out, text, first.line, by_name(rest[0]).get("default"))
    elif function in FLAG_TABLES:
        entries = by_name(tree.arguments[-1])
        flag_table(out, entries.get("options") or entries.get("flags") or tree.arguments[-1])
    elif table := by_name(first).get(FLAGS_UNDER.get(function, "")):
        flag_table(out, table)


def flag_table(out: Script, table: Expression) -> None:
    for name, value in by_name(table).items():
        described = by_name(value)
        if not _DESCRIBING_KEYS.isdisjoint(described) and _BARE_FLAG.fullmatch(name):
            _define(out, name, value.line, described.get("default"))


def _define(out: Script, name: str, line: int, default: Expression | None) -> int:
    """Code reads `--dry-run` as `dryRun` or as `"dry-run"`, and commander gives `--no-colour` as `colour`."""
    for spelling in dict.fromkeys([name, name.removeprefix("no-")]):
        first, *others = spelling.split("-")
        out.publish(FLAG, first + "".join(word[:1].upper() + word[1:] for word in others), f"--{name}")
    is_parser = type(default) is Closure or (type(default) is Name and not default.name.isupper())
    return code.flag(out, f"--{name}", line, name, None if is_parser else default).use


HANDLERS: Final[Handlers] = {
    **each("call_expression new_expression", call),
    **each("jsx_element jsx_self_closing_element", _element),
    **each("jsx_text html_character_reference jsx_namespace_name", _text),
}
