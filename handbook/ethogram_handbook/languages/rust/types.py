"""Rust's paths and types, and the patterns that take values apart."""

from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.emitter import code
from ethogram_handbook.languages.emitter.core import holding
from ethogram_handbook.languages.rust.attributes import Attributes
from ethogram_handbook.languages.rust.conventions import (
    MAPPING_TYPES,
    SEQUENCE_TYPES,
    TRANSPARENT_TYPES,
    WRAPPING_VARIANTS,
)
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Grammar, Handlers, Walker, each
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.trees import (
    OMITTED,
    Attribute,
    Binary,
    Call,
    Constant,
    Entry,
    Expression,
    Items,
    Name,
    Record,
    Setting,
    Unary,
)
from ethogram_handbook.model.uses import UseKind

_PATHS: Final = words("scoped_identifier scoped_type_identifier")
_MARKER_TRAITS: Final = words("Send Sync Clone Debug")


class Rust(Walker):
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        super().__init__(grammar, source)
        self.attributes: dict[int, Attributes] = {}  # by the first byte of the item that they stand above
        self.method_symbols: set[str] = set()
        self.methods: list[tuple[str, str]] = []  # each with its class
        self.public_imports: list[tuple[str, str]] = []  # each with its module
        self.in_macro = False
        self.flag_id = ""  # of the flag that is being built
        self.flag: Setting | None = None


# Paths


def _name(out: Rust, node: Node) -> Expression:
    name = out.text(node)
    if name == "None":
        return Constant(None, row(node))
    return segment(out, None, name, row(node)) if name in ("Self", "crate", "super") else out.name(name, row(node))


def item_path(out: Rust, node: Node | None, prefix: Expression | None = None) -> Expression | None:
    """A path such as `crate::config::load`, which never starts at a variable."""
    if node is None:
        return prefix
    if node.type in _PATHS:
        return segment(out, item_path(out, field(node, "path"), prefix), out.text(field(node, "name")), last_row(node))
    if node.type in ("identifier", "type_identifier", "crate", "self", "super"):
        return segment(out, prefix, out.text(node), row(node))
    if node.type in ("bracketed_type", "primitive_type"):
        out.mention(node)
        return out.typed(Name(out.written(node), row(node), out.module), UNKNOWN_CHAIN)
    return out.path(node)


def segment(out: Rust, prefix: Expression | None, name: str, line: int) -> Expression:
    if prefix:
        tree, start = Attribute(prefix, name, line, joint="::"), out.chain(prefix) if name == "super" else None
        if start and start.root in (Root.MODULE, Root.IMPORT):
            return out.typed(tree, _above(start))
        return prefix if name in ("", "self") else tree
    here = Chain(Root.MODULE, out.module)
    known = {
        "crate": Chain(Root.IMPORT, "crate"),
        "self": here,
        "super": _above(here),
        "Self": Chain(Root.SELF, out.klass),
    }
    if name in known:
        return out.typed(Name(name, line, out.module), known[name])
    local = out.name(name, line)
    return local if not out.is_local(local) or name[:1].isupper() else Name(name, line, out.module)


def _above(module: Chain) -> Chain:
    """What `super` means from a module."""
    if module.root is Root.IMPORT:
        return Chain(Root.IMPORT, f"{module.name}::super")
    return Chain(Root.MODULE, module.name.rpartition(".")[0]) if module.name else Chain(Root.IMPORT, "super")


def _generic(out: Rust, node: Node) -> Expression:
    out.mention(field(node, "type_arguments"))
    return out.path(field(node, "function") or field(node, "type"))


# Types


def types(out: Rust, node: Node | None) -> list[Chain]:
    """The values that a type allows."""
    if node is None:
        return []
    kind = node.type
    if kind in ("type_identifier", "scoped_type_identifier"):
        if out.text(node) == "Self" and out.klass:
            return [Chain(Root.SELF, out.klass)]
        return [OPAQUE_CHAIN if out.text(node) == "String" else out.named_type(node)]
    if kind in ("reference_type", "pointer_type", "dynamic_type", "abstract_type"):
        return types(out, field(node, "type") or field(node, "trait"))
    if kind in ("bounded_type", "trait_bounds"):
        bounds = [bound for bound in _without_lifetimes(node) if out.text(bound) not in _MARKER_TRAITS]
        return [type_ for bound in bounds for type_ in types(out, bound)]
    if kind == "array_type":
        return holding(types(out, field(node, "element")), Op.LIST_OF)
    if kind == "generic_type":
        return _generic_type(out, node)
    out.mention(node)
    return [OPAQUE_CHAIN if kind in ("primitive_type", "unit_type") else UNKNOWN_CHAIN]


def _generic_type(out: Rust, node: Node) -> list[Chain]:
    name = out.text(field(node, "type")).rpartition("::")[2]
    match [types(out, argument) for argument in _without_lifetimes(field(node, "type_arguments"))]:
        case [held, *_] if TRANSPARENT_TYPES.fullmatch(name):
            return held
        case [item, *_] if SEQUENCE_TYPES.fullmatch(name):
            return holding(item, Op.LIST_OF)
        case [_, item, *_] if MAPPING_TYPES.fullmatch(name):
            return holding(item, Op.DICT_OF)
    return types(out, field(node, "type"))


def _without_lifetimes(node: Node | None) -> list[Node]:
    return [part for part in parts_of(node) if part.type != "lifetime"]


# Patterns


def is_variable(out: Rust, node: Node | None) -> bool:
    return node is not None and node.type == "identifier" and not out.text(node)[:1].isupper()


def pattern(out: Rust, node: Node | None, values: list[Chain]) -> Expression:
    """Declare the names in a pattern. Taking a field apart reads it."""
    if node is None or node.type == "_":
        return Name("_", row(node) if node else 0)
    kind, type_, line = node.type, field(node, "type"), row(node)
    if is_variable(out, node):
        return out.declare(out.text(node) or "_", line, values)
    if not kind.endswith("_pattern"):
        return out.value(node)
    inner = [one for one in node.children if _is_part(one) and one not in (type_, field(node, "condition"))]
    match kind:
        case "struct_pattern":
            named = out.read(out.path(type_))
            return Record(
                tuple(_field(out, one, out.chain(named).then(Op.INSTANCE)) for one in inner), *rows(node), named
            )
        case "tuple_struct_pattern":
            is_wrapping = out.text(type_) in WRAPPING_VARIANTS
            named = out.path(type_) if is_wrapping else out.value(type_)
            first = values if is_wrapping else [out.chain(named).then(Op.ARGUMENT_1)]
            return Call(
                named, tuple(pattern(out, one, [UNKNOWN_CHAIN] if at else first) for at, one in enumerate(inner)), line
            )
        case "tuple_pattern" if len(inner) == 2:
            halves = zip(inner, (Op.FIRST, Op.SECOND), strict=True)
            return Items(
                "tuple", tuple(pattern(out, one, [v.then(half) for v in values]) for one, half in halves), line
            )
        case "tuple_pattern" | "slice_pattern":
            items = tuple(pattern(out, one, [UNKNOWN_CHAIN]) for one in inner)
            return Items("list" if kind == "slice_pattern" else "tuple", items, line)
        case "remaining_field_pattern":
            return Unary("...", OMITTED, line)
        case "range_pattern":
            bounds = (out.value(field(node, side)) for side in ("left", "right"))
            return Binary("..=" if "..=" in out.text(node) else "..", tuple(bounds), line)
    tree, *others = [pattern(out, one, values) for one in inner] or [Name("_", line)]
    for other in others:
        tree = code.binary(out, "|" if kind == "or_pattern" else "as", tree, other)
    return tree


def _is_part(node: Node) -> bool:
    return node.type == "_" or (node.is_named and not node.is_extra and node.type != "mutable_specifier")


def _field(out: Rust, node: Node, holder: Chain) -> Entry:
    name, line = out.text(field(node, "name")), row(node)
    if not name:
        return Entry("", Unary("**", OMITTED, line), line)
    use, values = out.use(UseKind.READ, line, holder.then(Op.EXPECTED, name)), [holder.then(name)]
    inner = field(node, "pattern")
    return Entry(name, pattern(out, inner, values) if inner else out.declare(name, line, values), line, use)


PATHS: Final[Handlers] = {
    **each("identifier type_identifier self crate super", _name),
    **each("scoped_identifier scoped_type_identifier", item_path),
    **each("generic_function generic_type generic_type_with_turbofish", _generic),
    "field_expression": common.member("value", "field"),
}
