"""The facts of a Go file: its package, imports, types, functions and variables."""

import re
from typing import Final, NamedTuple

import tree_sitter_go
from tree_sitter import Language, Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.emitter.core import class_of, holding
from ethogram_handbook.languages.go import expressions, statements
from ethogram_handbook.languages.go.conventions import (
    CONVENTIONS,
    ENVIRONMENT_TAGS,
    FIELD_TAGS,
    PACKAGE,
    PACKAGE_MEMBER,
)
from ethogram_handbook.languages.go.expressions import Go, types
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.comments import first_sentence
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.languages.syntax.parsing import parse
from ethogram_handbook.languages.syntax.walker import Grammar, each
from ethogram_handbook.languages.typed_resolver import PART
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.facts import FileFacts, Member, Parameter, ParameterKind
from ethogram_handbook.model.scopes import Marks, Slot
from ethogram_handbook.model.trees import Assignment, Constant, Expression, Name, rewritten, text_of, walk
from ethogram_handbook.model.uses import Named, UseKind

_LANGUAGE: Final = Language(tree_sitter_go.language())


class _Declared(NamedTuple):
    """A parameter or a result."""

    parameter: Parameter
    written_type: str
    values: list[Chain]
    node: Node


def extract(text: str) -> FileFacts:
    root, source, problem = parse(_LANGUAGE, text.encode(), _accepted)
    out = Go(_GRAMMAR, source)
    out.run_all(root)
    for name, binding in out.facts.scope("").names.items():
        if not any(source.chain.root is Root.IMPORT for source in binding.sources):
            out.publish(PACKAGE_MEMBER, name)
    return code.finish(out, problem)


def _accepted(line: bytes) -> bytes:
    """Since Go 1.26 `new` also takes a value, where the grammar expects a type."""
    return re.sub(rb"\bnew\(", b"neu(", line)


def _package(out: Go, node: Node) -> None:
    name = out.text(first_part(node))
    out.bind("", Slot.PACKAGE, [Chain(Root.STRING, name)])
    out.publish(PACKAGE, name)
    if found := re.search(rb"(?:^//.*\n)+\Z", out.source[: node.start_byte][-2000:], re.MULTILINE):
        out.amend(doc=first_sentence(found.group()))


def _comment(out: Go, node: Node) -> None:
    if out.source.startswith(b"//go:embed ", node.start_byte):
        for name in out.text(node).split()[1:]:
            out.use_of_state(UseKind.READ, row(node), Named("file", name))


def _import(out: Go, node: Node) -> None:
    path = out.text(field(node, "path")).strip('"`')
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    name = out.text(field(node, "name")) or re.sub(r"^go-|[-.]go$|-", "", last) or "_"
    out.bind("", Slot.STAR_IMPORTS if name == "." else name, [Chain(Root.IMPORT, path)])


# Types


def _alias(out: Go, node: Node) -> None:
    short = out.text(field(node, "name")) or "_"
    with out.symbol(out.qualified(short), "variable", node):
        out.state(out.module, short, row(node), types(out, field(node, "type")), Marks(is_type=True))


def _type(out: Go, node: Node) -> None:
    short, type_ = out.text(field(node, "name")) or "_", field(node, "type")
    name = out.qualified(short)
    out.define(short, Chain(Root.CLASS, name))
    with out.symbol(name, "class", node):
        out.scope = out.klass = name
        out.bind(name, Slot.BASES)
        _declare(out, _listed(out, field(node, "type_parameters")))
        if type_ and type_.type == "struct_type":
            _fields(out, type_)
        elif type_ and type_.type == "interface_type":
            out.bind(name, Slot.INTERFACE)
            for member in parts_of(type_):
                _function(out, member, name) if member.type == "method_elem" else _embed(out, member)
        else:
            out.bind(name, Slot.OPEN)  # it has the fields of the type that it is made from
            types(out, type_)


def _embed(out: Go, node: Node | None) -> list[Chain]:
    found = types(out, node)
    out.bind(out.klass, Slot.BASES, map(class_of, found))
    return found


def _fields(out: Go, struct: Node) -> None:
    out.bind(out.klass, Slot.BASES)
    for node in parts_of(first_part(struct)):
        names, type_ = [out.text(name) for name in node.children_by_field_name("name")], field(node, "type")
        for name in filter(None, names or re.findall(r"\w+", out.text(type_).partition("[")[0])[-1:]):
            with out.symbol(out.qualified(name), "variable", node):
                _field(out, name, node, is_embedded=not names)


def _field(out: Go, name: str, node: Node, *, is_embedded: bool) -> None:
    type_, line, owner = field(node, "type"), row(node), out.klass
    if type_ and type_.type == "struct_type":  # it has no name but the field's
        out.scope = out.klass = out.qualified(name)
        _fields(out, type_)
        values = [Chain(Root.CLASS, out.klass, (Op.INSTANCE,))]
    else:
        values = _embed(out, type_) if is_embedded else types(out, type_)
    code.assign(out, place := out.state(owner, name, line, values), None, (line, line), "declare")
    for tag in FIELD_TAGS.finditer(out.text(field(node, "tag"))):
        is_variable = tag["format"] in ENVIRONMENT_TAGS
        code.fill(out, place, code.setting(out, UseKind.READ, "env" if is_variable else "key", tag["name"], line))


# Functions


def _listed(out: Go, node: Node | None) -> list[_Declared]:
    """A list of parameters or of results, or the one type of a result."""
    if node and not node.type.endswith("parameter_list"):
        return [_Declared(Parameter("_"), out.text(node), types(out, node), node)]
    found = []
    for declaration in parts_of(node):
        values, written = types(out, field(declaration, "type")), out.text(field(declaration, "type"))
        kind = ParameterKind.POSITIONAL
        if declaration.type == "variadic_parameter_declaration":
            kind, values, written = ParameterKind.REST, holding(values, Op.LIST_OF), f"...{written}"
        names = [out.text(name) or "_" for name in declaration.children_by_field_name("name")] or ["_"]
        found += [_Declared(Parameter(name, kind), written, values, declaration) for name in names]
    return found


def _declare(out: Go, listed: list[_Declared]) -> list[Name]:
    return [out.declare(one.parameter.name, row(one.node), one.values) for one in listed]


def _body(out: Go, node: Node) -> tuple[list[_Declared], list[_Declared]]:
    """Returns its parameters and its results."""
    parameters, results = _listed(out, field(node, "parameters")), _listed(out, field(node, "result"))
    saved = out.results, out.can_fail
    out.results = _declare(out, [one for one in results if one.parameter.name != "_"])
    out.can_fail = bool(results) and results[-1].written_type == "error"
    for name, one in zip(_declare(out, parameters), parameters, strict=True):
        out.parameter(name, None, one.node)
    out.run(field(node, "body"))
    out.results, out.can_fail = saved
    return parameters, results


def _function(out: Go, node: Node, owner: str = "") -> None:
    short = out.text(field(node, "name")) or "_"
    name = f"{owner}.{short}" if owner else short
    out.bind(owner, short, [Chain(Root.FUNCTION, name)])
    with out.symbol(name, "function", node):
        out.scope, out.in_function = name, True
        _declare(out, _listed(out, field(node, "type_parameters")))
        for receiver in parts_of(field(node, "receiver")):
            for generic in re.findall(r"\w+", out.text(field(receiver, "type")))[1:]:
                out.declare(generic, values=[UNKNOWN_CHAIN])
            out.declare(out.text(field(receiver, "name")) or "_", values=[Chain(Root.SELF, owner)])
        parameters, results = _body(out, node)
        enumerations.ladders(out, out.code)
        out.describe(declared.parameter for declared in parameters)
        for slot, result in zip((Slot.RETURNS, Slot.SECOND_RESULT), results, strict=False):
            out.bind(name, slot, result.values)
        if owner:
            out.bind(name, Slot.SHAPE, [Chain(Root.STRING, f"{_shape(parameters)}->{_shape(results)}")])
            out.bind(name, Slot.RECEIVER)


def _shape(declared: list[_Declared]) -> str:
    """Types as text, without the names of packages, which differ from file to file."""
    written = ",".join(one.written_type for one in declared).replace("interface{}", "any")
    return re.sub(r"\b\w+\.(?=\w)|\s", "", written)


def _method(out: Go, node: Node) -> None:
    receiver = first_part(field(node, "receiver"))
    owner = next(iter(re.findall(r"\w+", out.text(field(receiver, "type")))), "_")
    out.bind(owner, Slot.BASES)
    out.bind(owner, Slot.PART_OF, [named(owner)])
    out.publish(PART, owner, owner)
    _function(out, node, owner)


def _literal(out: Go, node: Node) -> Expression:
    key, out.key = out.key, ""
    if not key:
        return common.closure(out, node, lambda: _body(out, node))
    # A command's `RunE` does work of its own, which would be lost in the variable that holds it.
    with out.symbol(f"{out.current.name}.{key}", "function", (node.parent and node.parent.parent) or node):
        out.scope, out.in_function = out.current.name, True
        _body(out, node)
    return Name(key, row(node), out.module)


# Variables


def _variables(out: Go, node: Node, repeated: Expression | None = None, position: int = 0) -> None:
    names = [out.text(name) for name in node.children_by_field_name("name") if name.is_named and name.text]
    if names and out.in_function:
        _assign(out, names, node, repeated, position)
    elif names:
        with out.symbol(names[0], "variable", node):
            _assign(out, names, node, repeated, position)


def _assign(out: Go, names: list[str], node: Node, repeated: Expression | None, position: int) -> None:
    declared, line = types(out, field(node, "type")) if field(node, "type") else [], row(node)
    value, values = statements.given(out, field(node, "value"), len(names))
    targets = []
    for name, one in zip(names, values, strict=True):
        # A typed constant may still name a key or a variable of the environment.
        held = [one] if not declared or (declared == [OPAQUE_CHAIN] and one.root is Root.STRING) else declared
        targets.append(out.declare(name, line, held) if out.in_function else out.state("", name, line, held))
    value = value or repeated
    if value and any(map(_is_iota, walk(value))):
        value = rewritten(value, lambda one: Constant(position, line, "iota") if _is_iota(one) else one)
    code.assign(out, statements.several(targets), value, rows(node), "=" if value else "declare")


def _is_iota(node: Expression) -> bool:
    return type(node) is Constant and node.written == "iota"


def _constants(out: Go, node: Node) -> None:
    """Constants of one type in one block are an enumeration, and so are strings or an `iota` with no type."""
    groups: dict[str, list[Member]] = {}
    type_name, value = "", None
    for position, spec in enumerate(parts_of(node)):
        _variables(out, spec, value, position)
        if field(spec, "value") and out.code and type(last := out.code[-1]) is Assignment:
            type_name, value = out.text(field(spec, "type")), last.value
        name, stands_for = out.text(field(spec, "name")), text_of(value)
        stands_for = stands_for if enumerations.member_of(out, value) else ""
        if name != "_" and (type_name or stands_for or any(map(_is_iota, walk(value)))):
            groups.setdefault(type_name, []).append(Member(name, row(spec), is_text=False, value=stands_for))
    for type_name, members in groups.items():
        enumerations.add(out, "enum", members, (members[0].line, members[-1].line), type_name)


_GRAMMAR: Final = Grammar(
    "go",
    CONVENTIONS,
    expressions.PATHS,
    {
        **expressions.HANDLERS,
        **statements.HANDLERS,
        **each("import_declaration import_spec_list type_declaration var_declaration var_spec_list", common.sequence),
        "iota": lambda out, node: Constant(0, row(node), "iota"),
        "package_clause": _package,
        "comment": _comment,
        "import_spec": _import,
        "type_alias": _alias,
        "type_spec": _type,
        "function_declaration": _function,
        "method_declaration": _method,
        "func_literal": _literal,
        "var_spec": _variables,
        "const_declaration": _constants,
    },
)
