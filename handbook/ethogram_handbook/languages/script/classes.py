"""Lowers classes, interfaces, enums and type aliases."""

import re
from functools import lru_cache
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.emitter.core import class_of
from ethogram_handbook.languages.script.calls import call
from ethogram_handbook.languages.script.conventions import COMPONENT_TYPES
from ethogram_handbook.languages.script.expressions import kept
from ethogram_handbook.languages.script.functions import function, function_in, is_overload, is_typed
from ethogram_handbook.languages.script.types import Script, generics, types
from ethogram_handbook.languages.syntax.nodes import field, first_part, has_child, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Handlers, each
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, Chain, Root
from ethogram_handbook.model.facts import Member
from ethogram_handbook.model.scopes import DECLARED, PLAIN, PROPERTY, Marks, Slot
from ethogram_handbook.model.trees import Assignment, Expression, Name, last_name, text_of
from ethogram_handbook.model.uses import UseKind

_METHODS: Final = frozenset({"method_definition", "method_signature", "abstract_method_signature"})
_FIELDS: Final = frozenset({"public_field_definition", "field_definition", "property_signature"})
_MEMBER_NAME = re.compile(r"#?[\w$]+")


def uncast(node: Node, value: Node) -> tuple[Node, Node | None]:
    """A value without its `as` or `satisfies`, and the type that it is given by those or by its declaration."""
    annotation = field(node, "type")
    if value.type in ("as_expression", "satisfies_expression"):
        value, *cast = parts_of(value)
        annotation = annotation or next(iter(cast), None)
    return value, annotation


def definition(out: Script, short: str, node: Node, value: Node) -> Chain | None:
    """Read a value as a symbol of this name, if it is a function or a class."""
    name = out.qualified(short)
    value, annotation = uncast(node, value)
    if inner := function_in(out, value):
        with out.symbol(name, "function", node):
            first = []
            if annotation and COMPONENT_TYPES.match(out.text(annotation)):
                first = types(out, first_part(field(first_part(annotation), "type_arguments")))
            else:
                out.mention(annotation)
            function(out, name, inner, first, is_exact=not annotation and inner == value and is_typed(inner))
        return Chain(Root.FUNCTION, name)
    if value.type == "class":
        _class(out, name, node, value)
        return Chain(Root.CLASS, name)
    return None


def define_method(out: Script, klass: str, short: str, node: Node, value: Node, prefix: str = "") -> None:
    defined = definition(out, f"{prefix}{short}", node, value)
    out.bind(klass, short, [defined] if defined else [])


def _declaration(out: Script, node: Node) -> None:
    short = out.text(field(node, "name")) or "default"
    out.define(short, Chain(Root.CLASS, out.qualified(short)))
    _class(out, out.qualified(short), node, node)


def _expression(out: Script, node: Node) -> Expression:
    short = out.text(field(node, "name")) or "class"
    _class(out, name := out.qualified(short), node, node)
    return out.typed(Name(short, row(node), out.module), Chain(Root.CLASS, name))


def _alias(out: Script, node: Node) -> None:
    short, value = out.text(field(node, "name")) or "_", field(node, "value")
    if value is None:
        return
    name, pieces = out.qualified(short), parts_of(value) if value.type == "intersection_type" else [value]
    if any(piece.type == "object_type" for piece in pieces):
        out.define(short, Chain(Root.CLASS, name))
        _class(out, name, node, node, pieces)
    elif out.in_function:
        out.declare(short, values=types(out, value))
    else:
        with out.symbol(name, "variable", node):
            generics(out, node)
            out.state(out.module, short, row(node), types(out, value), Marks(is_type=True, is_declared=True))


def _class(out: Script, name: str, whole: Node, node: Node, pieces: list[Node] | None = None) -> None:
    with out.symbol(name, "class", whole):
        out.scope = out.klass = name
        generics(out, node)
        out.bind(name, Slot.BASES)
        heritage = [part for part in parts_of(node) if part.type in ("class_heritage", "extends_type_clause")]
        pending, bodies = pieces or heritage, node.children_by_field_name("body")
        for part in pending:
            if part.type.endswith(("_clause", "_heritage")):
                pending += parts_of(part)
            elif part.type == "object_type":
                bodies.append(part)
            elif part.type == "type_arguments":
                out.mention(part)
            elif "type" in part.type:
                out.bind(name, Slot.BASES, map(class_of, types(out, part)))
            else:
                out.bind(name, Slot.BASES, [out.chain(out.value(part))])
        exported = node.parent if node.parent and node.parent.type == "export_statement" else None
        _decorators(out, [one for each in (exported, node) if each for one in each.children_by_field_name("decorator")])
        for body in bodies:
            _members(out, body)
        if node.type == "enum_declaration":
            assigned = (one for one in out.code if type(one) is Assignment)
            members = [Member(last_name(one.target), one.start, False, text_of(one.value)) for one in assigned]
            enumerations.add(out, "enum", members, rows(node), out.current.short)


def _decorators(out: Script, decorators: list[Node]) -> None:
    for inner in (part for decorator in decorators for part in parts_of(decorator)):
        tree = call(out, inner, UseKind.DECORATE) if inner.type == "call_expression" else out.path(inner)
        code.decorator(out, tree, rows(inner))


def _members(out: Script, body: Node) -> None:
    decorators: list[Node] = []
    for member in body.named_children:
        kind = member.type
        if kind in ("decorator", "comment"):
            decorators.append(member) if kind == "decorator" else out.run(member)
            continue
        is_bare = body.type == "enum_body" and kind != "enum_assignment"
        short = out.text(member if is_bare else field(member, "name") or field(member, "property")).strip("'\"")
        if kind == "index_signature" or not _MEMBER_NAME.fullmatch(short):
            out.bind(out.klass, Slot.OPEN)
            is_code = kind in ("method_definition", "class_static_block")
            out.run(member) if is_code else out.mention(field(member, "type") or member)
        elif kind == "method_signature" and is_overload(out, member):
            out.overloaded.add(out.qualified(short))
        elif kind in _METHODS:
            _method(out, short, member, member, decorators + member.children_by_field_name("decorator"))
        else:
            _field(out, short, member)
        decorators = []


def _method(out: Script, short: str, whole: Node, node: Node, decorators: list[Node]) -> None:
    name = out.qualified(short)
    out.bind(out.klass, short, [Chain(Root.FUNCTION, name)], PROPERTY if has_child(node, "get", "set") else PLAIN)
    with out.symbol(name, "function", whole):
        _decorators(out, decorators)
        function(out, name, node, [], is_exact=is_typed(node))


def _field(out: Script, short: str, node: Node) -> None:
    given, annotation = field(node, "value"), field(node, "type")
    type_ = first_part(annotation)
    if given and function_in(out, given):
        define_method(out, out.klass, short, node, given)
    elif type_ and type_.type == "function_type" and node.type == "property_signature" and _is_port(out, node):
        _method(out, short, node, type_, [])
    else:
        with out.symbol(out.qualified(short), "variable", node):
            _decorators(out, node.children_by_field_name("decorator"))
            out.declare("this", values=[Chain(Root.SELF, out.klass)])
            declared, value = types(out, annotation), out.optional(given)
            values = kept(out, value, declared) or [NOTHING_CHAIN if node.type in _FIELDS else OPAQUE_CHAIN]
            place = out.state(out.klass, short, row(node), declared or values, DECLARED if declared else PLAIN)
            code.assign(out, place, value, rows(node), "=" if value else "declare")


def _is_port(out: Script, member: Node) -> bool:
    """Whether objects implement this function. If it is optional, or its type only bundles arguments, it is a value."""
    return not has_child(member, "?") and out.klass.rpartition(".")[2].encode() not in _taken_apart(out.source)


@lru_cache(maxsize=1)
def _taken_apart(source: bytes) -> set[bytes]:
    return set(re.findall(rb"(?:}: |FC<)(\w+)", source))


HANDLERS: Final[Handlers] = {
    **each("class_declaration abstract_class_declaration interface_declaration enum_declaration", _declaration),
    "class": _expression,
    "type_alias_declaration": _alias,
}
