"""The facts of a Go file: its package, imports, types, functions and variables."""

import re
from typing import NamedTuple

import tree_sitter_go
from tree_sitter import Language, Node

from ethogram_handbook.languages.go.declarations import PACKAGE, PACKAGE_MEMBER
from ethogram_handbook.languages.old.go.conventions import ENVIRONMENT_TAGS, FIELD_TAGS
from ethogram_handbook.languages.old.go.statements import Statements
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, last_row, parts_of, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.languages.old.syntax.walker import class_of, holding, text_chain
from ethogram_handbook.languages.syntax.comments import first_sentence
from ethogram_handbook.languages.typed_resolver import PART
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.facts import Enumeration, FileFacts, Member, Parameter, ParameterKind
from ethogram_handbook.model.flows import RETURNED, Assigned, Sink
from ethogram_handbook.model.ids import StateKind
from ethogram_handbook.model.scopes import Marks, Slot
from ethogram_handbook.model.uses import Named, UseKind

_GRAMMAR = Language(tree_sitter_go.language())


def extract(text: str) -> FileFacts:
    return _Go.extract(_GRAMMAR, text)


class _Declared(NamedTuple):
    """A parameter or a result."""

    parameter: Parameter
    written_type: str
    values: list[Chain]


class _Variable(NamedTuple):
    name: str
    values: list[Chain]
    sink: Assigned


class _Go(Statements):
    @staticmethod
    def lower(line: bytes) -> bytes:
        """Since Go 1.26 `new` also takes a value, where the grammar expects a type."""
        return re.sub(rb"\bnew\(", b"neu(", line)

    def finish(self) -> None:
        for name, binding in self.facts.scope("").names.items():
            if not any(source.chain.root is Root.IMPORT for source in binding.sources):
                self.publish(PACKAGE_MEMBER, name)
        super().finish()

    def on_package_clause(self, node: Node, sink: Sink) -> None:
        name = self.text(first_part(node))
        self.bind("", Slot.PACKAGE, [text_chain(name)])
        self.publish(PACKAGE, name)
        if found := re.search(rb"(?:^//.*\n)+\Z", self.source[: node.start_byte][-2000:], re.MULTILINE):
            self.document(first_sentence(found.group()))

    def on_comment(self, node: Node, sink: Sink) -> None:
        if self.source.startswith(b"//go:embed ", node.start_byte):
            _, *files = self.text(node).split()
            for name in files:
                self.named_state(UseKind.READ, row(node), Named("file", name))

    def on_import_spec(self, node: Node, sink: Sink) -> None:
        path = self.text(field(node, "path")).strip('"`')
        last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
        name = self.text(field(node, "name")) or re.sub(r"^go-|[-.]go$|-", "", last) or "_"
        self.bind("", Slot.STAR_IMPORTS if name == "." else name, [Chain(Root.IMPORT, path)])

    # Types

    def on_type_alias(self, node: Node, sink: Sink) -> None:
        short = self.text(field(node, "name")) or "_"
        with self.symbol(self.qualified(short), "variable", node):
            self.state(self.module, short, row(node), self.types(field(node, "type")), Marks(is_type=True))

    def on_type_spec(self, node: Node, sink: Sink) -> None:
        short, type_ = self.text(field(node, "name")) or "_", field(node, "type")
        name = self.qualified(short)
        self.define(short, Chain(Root.CLASS, name))
        with self.symbol(name, "class", node):
            self.scope = self.klass = name
            self.bind(name, Slot.BASES)
            self._parameters(field(node, "type_parameters"))
            if type_ and type_.type == "struct_type":
                self._fields(type_)
            elif type_ and type_.type == "interface_type":
                self.bind(name, Slot.INTERFACE)
                for member in parts_of(type_):
                    if member.type == "method_elem":
                        self._function(name, member)
                    else:
                        self._embed(member)
            else:
                self.bind(name, Slot.OPEN)  # it has the fields of the type that it is made from
                self.types(type_)

    def _embed(self, node: Node | None) -> list[Chain]:
        types = self.types(node)
        self.bind(self.klass, Slot.BASES, map(class_of, types))
        return types

    def _fields(self, struct: Node) -> None:
        self.bind(self.klass, Slot.BASES)
        for member in parts_of(first_part(struct)):
            self._field(member)

    def _field(self, node: Node) -> None:
        names = [self.text(name) for name in node.children_by_field_name("name")]
        type_, line, owner = field(node, "type"), row(node), self.klass
        embedded = re.findall(r"\w+", self.text(type_).partition("[")[0])[-1:]
        for name in filter(None, names or embedded):
            with self.symbol(self.qualified(name), "variable", node):
                if type_ and type_.type == "struct_type":  # it has no name but the field's
                    self.scope = self.klass = self.qualified(name)
                    self._fields(type_)
                    values = [Chain(Root.CLASS, self.klass, (Op.INSTANCE,))]
                else:
                    values = self.types(type_) if names else self._embed(type_)
                place = self.state(owner, name, line, values)
                for tag in FIELD_TAGS.finditer(self.text(field(node, "tag"))):
                    kind: StateKind = "env" if tag["format"] in ENVIRONMENT_TAGS else "key"
                    self.carry(line, self.keyed(UseKind.READ, kind, line, text_chain(tag["name"])), place)

    # Functions

    def _parameters(self, node: Node | None) -> list[_Declared]:
        """Declare the names in a list of parameters or of results."""
        found = []
        for declaration in parts_of(node):
            types, written = self.types(field(declaration, "type")), self.text(field(declaration, "type"))
            kind = ParameterKind.POSITIONAL
            if declaration.type == "variadic_parameter_declaration":
                kind, types, written = ParameterKind.REST, holding(types, Op.LIST_OF), f"...{written}"
            names = [self.text(name) or "_" for name in declaration.children_by_field_name("name")] or ["_"]
            found += [_Declared(Parameter(name, kind), written, types) for name in names]
        for declared in found:
            self.declare(declared.parameter.name, declared.values)
        return found

    def _results(self, node: Node | None) -> list[_Declared]:
        if node is None or node.type == "parameter_list":
            return self._parameters(node)
        return [_Declared(Parameter("_"), self.text(node), self.types(node))]

    def _function(self, owner: str, node: Node) -> None:
        short = self.text(field(node, "name")) or "_"
        name = f"{owner}.{short}" if owner else short
        self.bind(owner, short, [Chain(Root.FUNCTION, name)])
        with self.symbol(name, "function", node):
            self.scope, self.in_function, self.returns = name, True, RETURNED
            self._parameters(field(node, "type_parameters"))
            for receiver in parts_of(field(node, "receiver")):
                for generic in re.findall(r"\w+", self.text(field(receiver, "type")))[1:]:
                    self.declare(generic, [UNKNOWN_CHAIN])
                self.declare(self.text(field(receiver, "name")) or "_", [Chain(Root.SELF, owner)])
            outer = dict(self.locals)
            results = self._results(field(node, "result"))
            with_results, self.locals = self.locals, outer  # the name of a result must not hide a parameter's package
            parameters = self._parameters(field(node, "parameters"))
            self.locals = with_results | self.locals
            self.describe(declared.parameter for declared in parameters)
            for slot, result in zip((Slot.RETURNS, Slot.SECOND_RESULT), results, strict=False):
                self.bind(name, slot, result.values)
            if results and results[0].parameter.name != "_":  # a bare `return` gives it
                self.flow(last_row(node), self.meaning(results[0].parameter.name), RETURNED)
            if owner:
                self.bind(name, Slot.SHAPE, [text_chain(f"{_shape(parameters)}->{_shape(results)}")])
                self.bind(name, Slot.RECEIVER)
            self.visit(field(node, "body"))

    def on_function_declaration(self, node: Node, sink: Sink) -> None:
        self._function("", node)

    def on_method_declaration(self, node: Node, sink: Sink) -> None:
        receiver = first_part(field(node, "receiver"))
        owner = next(iter(re.findall(r"\w+", self.text(field(receiver, "type")))), "_")
        self.bind(owner, Slot.BASES)
        self.bind(owner, Slot.PART_OF, [named(owner)])
        self.publish(PART, owner, owner)
        self._function(owner, node)

    def on_func_literal(self, node: Node, sink: Sink) -> None:
        with self.closure_around(node):
            self.function_literal(node)

    def function_literal(self, node: Node) -> None:
        self.in_function, self.condition = True, None
        self._parameters(field(node, "parameters"))
        self._results(field(node, "result"))
        self.visit(field(node, "body"))

    # Variables

    def on_var_spec(self, node: Node, sink: Sink) -> None:
        names = [self.text(name) for name in node.children_by_field_name("name") if name.is_named and name.text]
        if self.in_function:
            for variable in self._variables(names, node):
                settle(variable.sink, self.place(self.declare(variable.name, variable.values)))
        elif names:
            with self.symbol(names[0], "variable", node):
                for variable in self._variables(names, node):
                    settle(variable.sink, self.state("", variable.name, row(node), variable.values))

    on_const_spec = on_var_spec

    def _variables(self, names: list[str], node: Node) -> list[_Variable]:
        types = self.types(field(node, "type")) if field(node, "type") else []
        sinks = [undecided() for _ in names]
        found = []
        for name, value, sink in zip(names, self.given(field(node, "value"), names, sinks), sinks, strict=True):
            # A typed constant may still name a key or a variable of the environment.
            is_text = types == [OPAQUE_CHAIN] and value.root is Root.STRING
            found.append(_Variable(name, [value] if is_text or not types else types, sink))
        return found

    def on_const_declaration(self, node: Node, sink: Sink) -> None:
        """Constants of one type in one block are an enumeration, and so are strings or an `iota` with no type."""
        groups: dict[str, list[Member]] = {}
        type_name, counts = "", False
        for spec in parts_of(node):
            value = first_part(field(spec, "value"))
            if value:
                type_name, counts = self.text(field(spec, "type")), "iota" in self.text(value)
            text = self.member_of(value)
            stands_for = text.name if text and text.is_text else ""
            name = self.text(field(spec, "name"))
            if name != "_" and (type_name or counts or stands_for):
                groups.setdefault(type_name, []).append(Member(name, row(spec), is_text=False, value=stands_for))
        for type_name, members in groups.items():
            if len(members) > 1:
                start, end = members[0].line, members[-1].line
                self.facts.enumerations.append(Enumeration("enum", self.owner, start, end, tuple(members), type_name))
        self.children(node)


def _shape(declared: list[_Declared]) -> str:
    """Types as text, without the names of packages, which differ from file to file."""
    written = ",".join(one.written_type for one in declared).replace("interface{}", "any")
    return re.sub(r"\b\w+\.(?=\w)|\s", "", written)
