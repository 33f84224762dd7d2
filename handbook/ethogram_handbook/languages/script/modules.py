"""Lowers a script's variables and assignments, and what it imports and exports, as an ES module or through CommonJS."""

import re
from itertools import islice
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.script import classes, patterns
from ethogram_handbook.languages.script.conventions import EXPORT
from ethogram_handbook.languages.script.expressions import FUNCTIONS, OWN_EXPORTS, kept
from ethogram_handbook.languages.script.functions import function_in
from ethogram_handbook.languages.script.objects import definition
from ethogram_handbook.languages.script.types import Script, nameless_scope, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import Chain, Op, Root, named
from ethogram_handbook.model.scopes import DECLARED, EXPORTS, PLAIN, STATE, Slot
from ethogram_handbook.model.trees import Expression, Name, Record
from ethogram_handbook.model.uses import UseKind

_LOADS_MODULE: Final = (b"require(", b"await import(")


def _namespace(out: Script, node: Node) -> None:
    short = out.text(field(node, "name"))
    name = out.qualified(re.sub(r"\W+", "_", short).strip("_") or "_")
    if short.isidentifier():
        out.define(short, Chain(Root.MODULE, name))
    with out.symbol(name, "section", node):
        out.module = out.scope = name
        out.run_all(field(node, "body"))


# Variables


def _declarator(out: Script, node: Node) -> None:
    target, value = field(node, "name"), field(node, "value")
    short = out.text(target) if target and target.type == "identifier" else ""
    is_import = value is not None and out.source.startswith(_LOADS_MODULE, value.start_byte)
    if short and value and (defined := definition(out, short, node, value)):
        out.define(short, defined, STATE if defined.last is Op.INSTANCE else PLAIN)
    elif short and not out.in_function and not is_import:
        with out.symbol(out.qualified(short), "variable", node):
            _variables(out, node)
    else:
        _variables(out, node)


def _variables(out: Script, node: Node) -> None:
    declared, value = types(out, field(node, "type")), out.optional(field(node, "value"))
    values, marks = kept(out, value, declared), DECLARED if declared else PLAIN

    def bind(name: Node, held: list[Chain]) -> Expression:
        text = out.text(name) or "_"
        home = out.ahead.pop(name.start_byte, None)
        if len(held) == 1 and held[0].root is Root.IMPORT and Op.CALLED not in held[0].steps:
            out.definitions.update([(home, text)] if home else [])
            out.define(text, held[0])
            return Name("_", row(name))
        if home:
            out.bind(home, text, held, marks)
            return Name(text, row(name), home)
        if out.in_function:
            return out.declare(text, row(name), held, marks)
        return out.state(out.module, text, row(name), held, marks)

    target = patterns.pattern(out, field(node, "name"), declared or values, bind, None if declared else value)
    if type(target) is Name and type(value) is Record and out.in_function and not declared:
        out.literals[target.scope, target.name] = values[0].name if values[0].root is Root.CLASS else ""
    code.assign(out, target, value, rows(node), "=" if value else "declare")


def _assignment(out: Script, node: Node) -> Expression | None:
    left, value = field(node, "left"), field(node, "right")
    if value is None or left is None or left.type != "member_expression":
        return patterns.assignment(out, node)
    match out.text(left).removeprefix("module.").split("."):
        case ["exports"] if not out.in_function:
            _export_all(out, node, value)
        case ["exports", name] if not out.in_function:
            out.bind(EXPORTS, Slot.OPEN)
            _export_value(out, name, node, value)
        case [*holder, name] if value.type in FUNCTIONS and all(map(str.isidentifier, [*holder, name])):
            if not out.in_function:
                _add_method(out, ".".join(word for word in holder if word != "prototype"), name, node, value)
            elif len(holder) > 1 or not _add_to_object(out, out.name(holder[0], row(node)), name, node):
                return patterns.assignment(out, node)
        case _:
            return patterns.assignment(out, node)
    return None


def _add_method(out: Script, owner: str, name: str, node: Node, value: Node) -> None:
    """`Queue.prototype.push = function () {}`."""
    outer, out.klass = out.klass, owner
    out.bind(owner, Slot.BASES)
    classes.define_method(out, owner, name, node, value, prefix=f"{owner}.")
    out.klass = outer


def _add_to_object(out: Script, holder: Name, name: str, node: Node) -> bool:
    """`oven.heat = function () {}`, where a factory has made `oven` as a literal. Returns whether that is so."""
    key = holder.scope, holder.name
    if key not in out.literals:
        return False
    if not out.literals[key]:
        out.literals[key] = nameless_scope(out)
        out.bind(*key, [Chain(Root.CLASS, out.literals[key], (Op.INSTANCE,))], DECLARED)
    classes.define_method(out, out.literals[key], name, node, field(node, "right") or node)
    return True


# Imports and exports


def _import(out: Script, node: Node) -> None:
    clause = next((child for child in node.named_children if child.type.endswith("_clause")), None)
    source = field(node, "source") or field(clause, "source")
    module = Chain(Root.IMPORT, out.text(source)[1:-1])
    out.use(UseKind.IMPORT, row(source or node), module)
    for part in parts_of(clause):
        if part.type == "namespace_import":
            out.define(out.text(first_part(part)) or "*", module)
        elif part.type == "identifier":
            _imported(out, part, part, module.then("default") if field(node, "source") else module)
        elif part.type == "named_imports":
            for specifier in parts_of(part):
                name = field(specifier, "name")
                _imported(out, specifier, field(specifier, "alias") or name, module.then(_spelled(out, name)))


def _spelled(out: Script, name: Node | None) -> str:
    return out.text(name).strip("'\"") or "default"


def _imported(out: Script, node: Node, name: Node | None, value: Chain) -> None:
    out.define(_spelled(out, name), value)
    out.use(UseKind.IMPORT, row(node), value)


def _exported(out: Script, name: str, value: Chain) -> None:
    if not out.module:
        out.bind(EXPORTS, name, [value])
        out.publish(EXPORT, name)


def _export(out: Script, node: Node) -> None:
    source, is_default = field(node, "source"), has_child(node, "default")
    module = Chain(Root.IMPORT, out.text(source)[1:-1]) if source else None
    inner = next((child for child in parts_of(node) if child != source and child.type != "decorator"), None)
    if declaration := field(node, "declaration"):
        for name in _declared_by(out, declaration):
            _exported(out, "default" if is_default else name, named(name))
    elif inner is None:
        if module:
            out.bind(EXPORTS, Slot.STAR_IMPORTS, [module])
            out.use(UseKind.IMPORT, row(node), module)
    elif inner.type == "namespace_export" and module:
        _exported(out, _spelled(out, first_part(inner)), module)
    elif inner.type == "export_clause":
        for specifier in parts_of(inner):
            own = field(specifier, "name")
            value = module.then(_spelled(out, own)) if module else named(_spelled(out, own))
            _exported(out, _spelled(out, field(specifier, "alias") or own), value)
            out.use(UseKind.IMPORT, row(specifier), value)
    else:
        if not is_default:  # `export =` is CommonJS
            out.bind(EXPORTS, Slot.OPEN)
        _export_value(out, "default", node, inner)


def _declared_by(out: Script, declaration: Node) -> list[str]:
    """Read a declaration. Returns the names that it adds, with that of its symbol, which may be there already."""
    symbols, names = out.facts.symbols, out.facts.scope(out.module).names
    first, known = len(symbols), len(names)
    out.run(declaration)
    return [*islice(reversed(names), len(names) - known), *(symbol.short for symbol in symbols[first : first + 1])]


def _export_value(out: Script, name: str, node: Node, value: Node) -> None:
    own = out.text(field(value, "name")) if name == "default" else ""
    if name != "default" and not name[:1].isupper() and function_in(out, value):
        out.this = OWN_EXPORTS
    if defined := definition(out, own or name, node, value):
        _exported(out, name, defined)
        if own:
            out.define(own, defined)
    elif value.type in ("identifier", "shorthand_property_identifier"):
        _exported(out, name, out.chain(out.path(value)))
        out.use(UseKind.IMPORT, row(value), out.chain(out.path(value)))
    elif name == "default" or _is_an_alias(out, value):
        code.evaluate(out, tree := out.value(value), rows(value))
        _exported(out, name, out.chain(tree))
    else:  # it is a variable, as `export const` would make it
        with out.symbol(name, "variable", node):
            tree = out.value(value)
            code.assign(out, out.state(out.module, name, row(node), kept(out, tree)), tree, rows(node))
        _exported(out, name, named(name))


def _is_an_alias(out: Script, value: Node) -> bool:
    """Whether it only names something that is defined elsewhere, which a variable of the environment is not."""
    if value.type == "member_expression":
        return out.text(field(value, "object")) not in out.conventions.environments
    return out.text(field(value, "function")) == "require"


def _export_all(out: Script, node: Node, value: Node) -> None:
    """`module.exports = ...`. What is assigned at run time cannot all be seen."""
    out.bind(EXPORTS, Slot.OPEN)
    if value.type != "object":
        _export_value(out, "default", node, value)
        return
    for entry in parts_of(value):
        name = out.text(field(entry, "key") or field(entry, "name") or entry).strip("'\"")
        if name.isidentifier():
            _export_value(out, name, entry, field(entry, "value") or entry)
            continue
        code.evaluate(out, tree := out.value(field(entry, "value") or entry), rows(entry))
        if (spread := out.chain(tree)).root is Root.IMPORT and spread.steps == (Op.EACH,):
            out.bind(EXPORTS, Slot.STAR_IMPORTS, [spread.receiver])


HANDLERS: Final[Handlers] = {
    **each("internal_module module", _namespace),
    **each("lexical_declaration variable_declaration using_declaration ambient_declaration", common.sequence),
    "variable_declarator": _declarator,
    "assignment_expression": _assignment,
    "import_statement": _import,
    "export_statement": _export,
}
