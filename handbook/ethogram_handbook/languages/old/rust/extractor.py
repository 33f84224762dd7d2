"""The facts of a Rust file: its modules, imports, types, functions and constants."""

import re
from typing import NamedTuple

import tree_sitter_rust
from msgspec.structs import replace
from tree_sitter import Language, Node

from ethogram_handbook.languages.old.rust.statements import Statements
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.languages.old.syntax.walker import class_of, text_chain
from ethogram_handbook.languages.rust.attributes import Attributes, flag_of, serialised_name, variable_of
from ethogram_handbook.languages.rust.declarations import MACRO
from ethogram_handbook.languages.syntax.comments import first_sentence
from ethogram_handbook.languages.typed_resolver import PART
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.facts import FileFacts, Member, Parameter, ParameterKind
from ethogram_handbook.model.flows import CONSUMED, RETURNED, Assigned, Sink
from ethogram_handbook.model.scopes import PLAIN, Marks, Slot
from ethogram_handbook.model.uses import UseKind

_GRAMMAR = Language(tree_sitter_rust.language())
_PRIVATE = Marks(is_private=True)
_NO_ATTRIBUTES = Attributes()


def extract(text: str) -> FileFacts:
    return _Rust.extract(_GRAMMAR, text)


class _Method(NamedTuple):
    klass: str
    name: str


class _Rust(Statements):
    def __init__(self, source: bytes, last_line: int) -> None:
        super().__init__(source, last_line)
        self._attributes: dict[int, Attributes] = {}  # by the first byte of the item that they stand above
        self._method_symbols: set[str] = set()
        self._methods: list[_Method] = []
        self._public_imports: list[tuple[str, str]] = []

    def finish(self) -> None:
        # A field keeps a name that a method shares. The resolver then finds the method by its symbol.
        for klass, name in self._methods:
            if name not in self.facts.scope(klass).names:
                self.bind(klass, name, [Chain(Root.FUNCTION, f"{klass}.{name}")])
        # A private module and a public function may share a name, as in `mod parse; pub use parse::parse;`.
        for module, name in self._public_imports:
            names = self.facts.scope(module).names
            names[name] = replace(names[name], marks=replace(names[name].marks, is_private=False))
        if found := re.match(rb"(?:\s*//!.*\n)+", self.source[:2000]):
            self.document(first_sentence(found.group()))
        super().finish()

    def children(self, node: Node, sink: Sink = CONSUMED) -> None:
        if node.type in ("source_file", "declaration_list"):
            for item in self._items(node):
                if item.type == "impl_item":
                    owner = self.qualified(self._implemented(item))
                    names = (self.text(field(method, "name")) for method in parts_of(field(item, "body")))
                    self._method_symbols.update(f"{owner}.{name}" for name in names)
        super().children(node, sink)

    def _items(self, body: Node | None) -> list[Node]:
        items, attributes = [], ""
        for child in parts_of(body):
            if child.type == "attribute_item":
                attributes += self.text(child)
                continue
            items.append(child)
            if attributes:
                self._attributes[child.start_byte], attributes = Attributes(attributes), ""
        return items

    def _attributes_of(self, node: Node) -> Attributes:
        return self._attributes.get(node.start_byte, _NO_ATTRIBUTES)

    def _visibility(self, node: Node) -> Marks:
        return PLAIN if self.source.startswith(b"pub", node.start_byte) else _PRIVATE

    def _mark_if_test(self, node: Node) -> None:
        if self._attributes_of(node).is_test:
            self.mark_as_test()

    # Modules

    def on_use_declaration(self, node: Node, sink: Sink) -> None:
        self._use(field(node, "argument"), None, self._visibility(node))

    def _use(self, node: Node | None, prefix: Chain | None, marks: Marks) -> None:
        if node is None:
            return
        if node.type in ("scoped_use_list", "use_list"):
            prefix = self.item_path(field(node, "path"), prefix)
            for inner in parts_of(field(node, "list") or node):
                self._use(inner, prefix, marks)
        elif node.type == "use_wildcard":
            path = self.item_path(first_part(node), prefix) or UNKNOWN_CHAIN
            self.bind(self.module, Slot.PRIVATE_STARS if marks.is_private else Slot.STAR_IMPORTS, [path])
        else:
            path = (
                self.item_path(field(node, "path") if node.type == "use_as_clause" else node, prefix) or UNKNOWN_CHAIN
            )
            name = self.text(field(node, "alias")) or path.last_name or path.name or "_"
            if path.root is Root.NAME and path.name == name:  # `use anyhow::anyhow` starts at the crate
                path = Chain(Root.IMPORT, name, path.steps)
            self.use(UseKind.IMPORT, row(node), path)
            self.define(name, path, marks | Marks(is_import=True))
            if not marks.is_private and not self.in_function:
                self._public_imports.append((self.module, name))

    def on_extern_crate_declaration(self, node: Node, sink: Sink) -> None:
        name = self.text(field(node, "name")) or "_"
        self.define(self.text(field(node, "alias")) or name, Chain(Root.IMPORT, "crate" if name == "self" else name))

    def on_mod_item(self, node: Node, sink: Sink) -> None:
        short, body = self.text(field(node, "name")) or "_", field(node, "body")
        name = self.qualified(short)
        if body is None:
            moved = self._attributes_of(node).value("path")
            module = Chain(Root.IMPORT, f"./{moved}" if moved else f"self::{name.replace('.', '/')}")
            self.define(short, module, self._visibility(node))
            self.use(UseKind.IMPORT, row(node), module)
            return
        self.define(short, Chain(Root.MODULE, name), self._visibility(node))
        with self.symbol(name, "section", node):
            self._mark_if_test(node)
            self.module = self.scope = name
            self.locals, self.in_function = {}, False
            self.children(body)

    # Types

    def _generics(self, node: Node) -> None:
        clause = next((child for child in node.named_children if child.type == "where_clause"), None)
        bounds: dict[str, list[Chain]] = {}
        for generic in (*parts_of(field(node, "type_parameters")), *parts_of(clause)):
            name = self.text(field(generic, "name") or field(generic, "left"))
            if name.isidentifier() and name != "Self":
                bounds.setdefault(name, []).extend(self.types(field(generic, "bounds")))
        for name, types in bounds.items():
            self.declare(name, types or [UNKNOWN_CHAIN])

    def on_struct_item(self, node: Node, sink: Sink) -> None:
        short, body = self.text(field(node, "name")) or "_", field(node, "body")
        name, attributes = self.qualified(short), self._attributes_of(node)
        self.define(short, Chain(Root.CLASS, name), self._visibility(node))
        with self.symbol(name, "class", node):
            self._mark_if_test(node)
            self.scope = self.klass = name
            self.in_function = False
            self._generics(node)
            self.bind(name, Slot.BASES, map(class_of, self.types(field(node, "bounds"))))
            if body and body.type == "declaration_list":
                self.children(body)
            elif body and body.type == "ordered_field_declaration_list":
                for at, type_ in enumerate(body.children_by_field_name("type")):
                    self.bind(name, str(at), self.types(type_))
            else:
                members = self._items(body)
                for member in members:
                    self._member(member, attributes)
                if node.type == "enum_item":
                    self.enumeration("enum", node, [self._as_member(member, attributes) for member in members], short)

    on_enum_item = on_union_item = on_trait_item = on_struct_item

    def _as_member(self, variant: Node, of_type: Attributes) -> Member:
        name = self.text(field(variant, "name"))
        return Member(name, row(variant), False, serialised_name(name, self._attributes_of(variant), of_type))

    def _member(self, node: Node, of_type: Attributes) -> None:
        short = self.text(field(node, "name")) or "_"
        read = self._variant if node.type == "enum_variant" else self._field
        if self.qualified(short) in self._method_symbols:  # a name stands for one symbol, and the method shows more
            read(short, node, of_type)
        else:
            with self.symbol(self.qualified(short), "variable", node):
                read(short, node, of_type)

    def _variant(self, short: str, node: Node, of_type: Attributes) -> None:
        """One with named fields is read as a subclass of its enum."""
        body, enum, name = field(node, "body"), self.klass, self.qualified(short)
        has_fields = body is not None and body.type == "field_declaration_list"
        self.state(enum, short, row(node), [Chain(Root.CLASS, name if has_fields else enum, (Op.INSTANCE,))])
        if has_fields:
            self.bind(name, Slot.BASES, [Chain(Root.CLASS, enum)])
            self.scope = self.klass = name
            for member in self._items(body):
                self._member(member, of_type.for_fields_of(self._attributes_of(node)))
            self.scope = self.klass = enum
        elif body:
            held = [self.types(type_) for type_ in body.children_by_field_name("type")]
            self.bind(name, Slot.ARGUMENT_1, next(iter(held), ()))

    def _field(self, short: str, node: Node, of_type: Attributes) -> None:
        own, line = self._attributes_of(node), row(node)
        place = self.state(self.klass, short, line, self.types(field(node, "type")))
        if key := serialised_name(short, own, of_type):
            if of_type.has("Deserialize"):
                self.carry(line, self.keyed(UseKind.READ, "key", line, text_chain(key)), place)
            else:
                self.keyed(UseKind.WRITE, "key", line, text_chain(key))
        if flag := flag_of(short, own, of_type):
            self.carry(line, self.flag(line, flag, short), place)
        if variable := variable_of(short, own):
            self.carry(line, self.keyed(UseKind.READ, "env", line, text_chain(variable)), place)

    def _implemented(self, node: Node) -> str:
        written = re.sub(r"<.*|'\w+|\b(?:dyn|mut)\b|\+.*", "", self.text(field(node, "type")), flags=re.DOTALL)
        return next(reversed(re.findall(r"\w+", written)), "_")

    def on_impl_item(self, node: Node, sink: Sink) -> None:
        saved = self.scope, self.klass, self.locals, self.in_function
        short, type_ = self._implemented(node), field(node, "type")
        self.locals = dict(self.locals)
        self._generics(node)
        while inner := field(type_, "type") or field(type_, "trait"):
            type_ = inner
        self.scope = self.klass = name = self.qualified(short)
        self.in_function = False
        self.bind(name, Slot.BASES, map(class_of, self.types(field(node, "trait"))))
        self.bind(name, Slot.PART_OF, [self.item_path(type_) or UNKNOWN_CHAIN])
        self.publish(PART, short, name)
        if body := field(node, "body"):
            self.children(body)
        self.scope, self.klass, self.locals, self.in_function = saved

    # Functions and constants

    def on_function_item(self, node: Node, sink: Sink) -> None:
        short = self.text(field(node, "name")) or "_"
        name = self.qualified(short)
        if self.klass and self.scope == self.klass:
            self._methods.append(_Method(self.klass, short))
        else:
            self.define(short, Chain(Root.FUNCTION, name), self._visibility(node))
        with self.symbol(name, "function", node):
            self._mark_if_test(node)
            result = field(node, "return_type")
            self.scope, self.in_function, self.condition = name, True, None
            self.returns = RETURNED if result else CONSUMED
            self._generics(node)
            self.describe(filter(None, [self._parameter(one) for one in parts_of(field(node, "parameters"))]))
            self.bind(name, Slot.RETURNS, self.types(result) or [OPAQUE_CHAIN])
            self.visit(field(node, "body"), self.returns)

    on_function_signature_item = on_function_item

    def _parameter(self, node: Node) -> Parameter | None:
        pattern = field(node, "pattern")
        if node.type == "self_parameter" or self.text(pattern) == "self":
            self.declare("self", [Chain(Root.SELF, self.klass)])
            self.bind(self.scope, Slot.RECEIVER)
            return None
        if node.type != "parameter":  # variadic, or under an attribute that may take it away
            return Parameter("_", ParameterKind.REST)
        is_named = self.is_variable(pattern)
        self.pattern(pattern, self.types(field(node, "type")), None if is_named else self.made_up("_"))
        return Parameter(self.text(pattern) if is_named else "_")

    def on_macro_definition(self, node: Node, sink: Sink) -> None:
        short = self.text(field(node, "name")) or "_"
        self.bind("", f"{short}!", [Chain(Root.FUNCTION, self.qualified(short))])
        self.publish(MACRO, f"{short}!")
        with self.symbol(self.qualified(short), "function", node):
            self.describe([Parameter("tokens", ParameterKind.REST)])
            for rule in parts_of(node):
                if body := field(rule, "right"):
                    self.tokens(body, CONSUMED)

    def on_const_item(self, node: Node, sink: Sink) -> None:
        short, into = self.text(field(node, "name")) or "_", undecided()
        if self.in_function:
            settle(into, self.place(self.declare(short, self._constant(node, into))))
            return
        with self.symbol(self.qualified(short), "variable", node):
            marks = self._visibility(node) | Marks(is_type=node.type == "type_item")
            settle(into, self.state(self.scope, short, row(node), self._constant(node, into), marks))

    on_static_item = on_type_item = on_const_item

    def _constant(self, node: Node, sink: Assigned) -> list[Chain]:
        types, value = self.types(field(node, "type")), self.visit(field(node, "value"), sink)
        return [value] if value.root is Root.STRING else types
