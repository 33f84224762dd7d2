"""Rust's paths and types, and the patterns that take values apart."""

from tree_sitter import Node

from ethogram_handbook.languages.conventions import words
from ethogram_handbook.languages.old.rust.conventions import (
    CONVENTIONS,
    MAPPING_TYPES,
    SEQUENCE_TYPES,
    TRANSPARENT_TYPES,
    WRAPPING_VARIANTS,
)
from ethogram_handbook.languages.old.syntax.control import Control
from ethogram_handbook.languages.old.syntax.nodes import MemberFields, Nodes, field, parts_of, row
from ethogram_handbook.languages.old.syntax.walker import holding
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.flows import CONSUMED, NO_USE, TESTED, Sink
from ethogram_handbook.model.uses import UseKind

_PATHS = words("scoped_identifier scoped_type_identifier")
_GENERICS = words("generic_function generic_type generic_type_with_turbofish")
_MARKER_TRAITS = words("Send Sync Clone Debug")
_SELF, _NONE = named("Self"), named("None")


class Types(Control):
    conventions = CONVENTIONS
    nodes = Nodes(
        names=words("identifier type_identifier self"),
        members={"field_expression": MemberFields("value", "field")},
        wrappers=words("parenthesized_expression await_expression unsafe_block async_block"),
        strings=words("string_literal raw_string_literal"),
        numbers=words("integer_literal float_literal"),
        truths=words("boolean_literal"),
        nothing=frozenset(),
        blocks=frozenset(),
        ignored=words(
            """line_comment block_comment attribute_item inner_attribute_item lifetime label field_identifier
            char_literal"""
        ),
    )

    def content(self, node: Node) -> str:
        return self.text(node).lstrip("brc").strip("#")[1:-1]

    # Paths

    def path(self, node: Node | None, sink: Sink = CONSUMED) -> Chain:
        kind = node.type if node else ""
        if kind in _PATHS:
            return self.item_path(node) or UNKNOWN_CHAIN
        if kind in _GENERICS:
            self.visit(field(node, "type_arguments"))
            return self.path(field(node, "function") or field(node, "type"))
        path = super().path(node, sink)
        if path == _SELF and self.klass:
            return Chain(Root.SELF, self.klass)
        return NOTHING_CHAIN if path == _NONE else path

    def item_path(self, node: Node | None, prefix: Chain | None = None) -> Chain | None:
        """A path such as `crate::config::load`, which never starts at a variable."""
        if node is None:
            return prefix
        if node.type in _PATHS:
            return self.segment(self.item_path(field(node, "path"), prefix), self.text(field(node, "name")))
        if node.type in ("identifier", "type_identifier", "crate", "self", "super"):
            return self.segment(prefix, self.text(node))
        return self.path(node)

    def segment(self, prefix: Chain | None, name: str) -> Chain:
        if name == "super" and (prefix is None or prefix.root in (Root.MODULE, Root.IMPORT)):
            return _above(prefix or Chain(Root.MODULE, self.module))
        if prefix or not name:
            start = prefix or UNKNOWN_CHAIN
            return start if name in ("", "self") else start.then(name)
        match name:
            case "crate":
                return Chain(Root.IMPORT, "crate")
            case "self":
                return Chain(Root.MODULE, self.module)
            case "Self":
                return Chain(Root.SELF, self.klass)
        meaning = self.meaning(name)
        return meaning if meaning in self.definitions or name[:1].isupper() else named(name)

    def on_scoped_identifier(self, node: Node, sink: Sink) -> Chain:
        return self.member(node, sink)

    on_scoped_type_identifier = on_generic_function = on_scoped_identifier

    # Types

    def types(self, node: Node | None) -> list[Chain]:
        """The values that a type allows."""
        if node is None:
            return []
        kind = node.type
        if kind in ("type_identifier", "scoped_type_identifier"):
            if self.text(node) == "Self" and self.klass:
                return [Chain(Root.SELF, self.klass)]
            return [OPAQUE_CHAIN if self.text(node) == "String" else self.named_type(node)]
        if kind in ("reference_type", "pointer_type", "dynamic_type", "abstract_type"):
            return self.types(field(node, "type") or field(node, "trait"))
        if kind in ("bounded_type", "trait_bounds"):
            bounds = [bound for bound in _without_lifetimes(node) if self.text(bound) not in _MARKER_TRAITS]
            return [type_ for bound in bounds for type_ in self.types(bound)]
        if kind == "array_type":
            return holding(self.types(field(node, "element")), Op.LIST_OF)
        if kind == "generic_type":
            return self._generic_type(node)
        self.visit(node)
        return [OPAQUE_CHAIN if kind in ("primitive_type", "unit_type") else UNKNOWN_CHAIN]

    def _generic_type(self, node: Node) -> list[Chain]:
        name = self.text(field(node, "type")).rpartition("::")[2]
        match [self.types(argument) for argument in _without_lifetimes(field(node, "type_arguments"))]:
            case [held, *_] if TRANSPARENT_TYPES.fullmatch(name):
                return held
            case [item, *_] if SEQUENCE_TYPES.fullmatch(name):
                return holding(item, Op.LIST_OF)
            case [_, item, *_] if MAPPING_TYPES.fullmatch(name):
                return holding(item, Op.DICT_OF)
        return self.types(field(node, "type"))

    # Patterns

    def is_variable(self, pattern: Node | None) -> bool:
        return pattern is not None and pattern.type == "identifier" and not self.text(pattern)[:1].isupper()

    def pattern(self, node: Node | None, values: list[Chain], source: Chain | None = None, use: int = NO_USE) -> None:
        """Declare the names in a pattern. What they hold flows from `source`, and taking a field apart reads it."""
        if node is None:
            return
        kind, type_ = node.type, field(node, "type")
        inner = [child for child in parts_of(node) if child != type_ and child.type != "mutable_specifier"]
        if self.is_variable(node):
            self._variable(node, values, source, use)
        elif kind == "struct_pattern":
            self._fields(inner, self.named_type(type_), source)
        elif kind == "tuple_struct_pattern" and self.text(type_) in WRAPPING_VARIANTS:
            for child in inner:
                self.pattern(child, values, source, use)
        elif kind == "tuple_struct_pattern":
            held = self.visit(type_, TESTED).then(Op.ARGUMENT_1)
            for at, child in enumerate(inner):
                self.pattern(child, [UNKNOWN_CHAIN if at else held])
        elif kind == "tuple_pattern":
            for at, child in enumerate(inner):
                half = [value.then(Op.SECOND if at else Op.FIRST) for value in values]
                self.pattern(child, half if len(inner) == 2 else [UNKNOWN_CHAIN], source and source.then(str(at)))
        elif kind == "slice_pattern":
            for child in inner:
                self.pattern(child, [UNKNOWN_CHAIN])
        elif kind.endswith("_pattern"):
            for child in inner:
                if child == field(node, "condition"):
                    self.visit(child, TESTED)
                else:
                    self.pattern(child, values, source, use)
        else:
            self.visit(node, TESTED)

    def _variable(self, node: Node, values: list[Chain], source: Chain | None, use: int) -> None:
        local = self.declare(self.text(node) or "_", values)
        if source:
            self.flow(row(node), source, self.place(local), use)

    def _fields(self, entries: list[Node], holder: Chain, source: Chain | None) -> None:
        for entry in entries:
            if name := field(entry, "name"):
                key = self.text(name)
                use = self.use(UseKind.READ, row(entry), holder.then(Op.EXPECTED, key))
                taken = (source or holder).then(key)
                if target := field(entry, "pattern"):
                    self.pattern(target, [holder.then(key)], taken, use)
                else:
                    self._variable(name, [holder.then(key)], taken, use)


def _above(module: Chain) -> Chain:
    """What `super` means from a module."""
    if module.root is Root.IMPORT:
        return Chain(Root.IMPORT, f"{module.name}::super")
    if module.name:
        return Chain(Root.MODULE, module.name.rpartition(".")[0])
    return Chain(Root.IMPORT, "super")


def _without_lifetimes(node: Node | None) -> list[Node]:
    return [part for part in parts_of(node) if part.type != "lifetime"]
