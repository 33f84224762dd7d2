"""What a JavaScript or TypeScript file imports and exports, as an ES module or through CommonJS."""

from itertools import islice

from tree_sitter import Node

from ethogram_handbook.languages.old.script.expressions import FUNCTIONS
from ethogram_handbook.languages.old.script.objects import Objects
from ethogram_handbook.languages.old.syntax.nodes import field, first_part, has_child, parts_of, row
from ethogram_handbook.languages.script.declarations import EXPORT
from ethogram_handbook.model.chains import Chain, Op, Root, named
from ethogram_handbook.model.flows import Sink
from ethogram_handbook.model.scopes import EXPORTS, Slot
from ethogram_handbook.model.uses import UseKind


class Modules(Objects):
    def on_import_statement(self, node: Node, sink: Sink) -> None:
        clause = next((child for child in node.named_children if child.type.endswith("_clause")), None)
        source = field(node, "source") or field(clause, "source")
        module = Chain(Root.IMPORT, self.content(source) if source else "")
        self.use(UseKind.IMPORT, row(source or node), module)
        for part in parts_of(clause):
            if part.type == "namespace_import":
                self.define(self.text(first_part(part)) or "*", module)
            elif part.type == "identifier":
                self._import(part, part, module.then("default") if field(node, "source") else module)
            elif part.type == "named_imports":
                for specifier in parts_of(part):
                    name = field(specifier, "name")
                    self._import(specifier, field(specifier, "alias") or name, module.then(self._spelled(name)))

    def _spelled(self, name: Node | None) -> str:
        return self.text(name).strip("'\"") or "default"

    def _import(self, node: Node, name: Node | None, value: Chain) -> None:
        self.define(self._spelled(name), value)
        self.use(UseKind.IMPORT, row(node), value)

    def _export(self, name: str, value: Chain) -> None:
        if not self.module:
            self.bind(EXPORTS, name, [value])
            self.publish(EXPORT, name)

    def on_export_statement(self, node: Node, sink: Sink) -> None:
        source, is_default = field(node, "source"), has_child(node, "default")
        module = Chain(Root.IMPORT, self.content(source)) if source else None
        inner = next((child for child in parts_of(node) if child != source and child.type != "decorator"), None)
        if declaration := field(node, "declaration"):
            for name in self._declared_by(declaration):
                self._export("default" if is_default else name, named(name))
        elif inner is None:
            if module:
                self.bind(EXPORTS, Slot.STAR_IMPORTS, [module])
                self.use(UseKind.IMPORT, row(node), module)
        elif inner.type == "namespace_export" and module:
            self._export(self._spelled(first_part(inner)), module)
        elif inner.type == "export_clause":
            for specifier in parts_of(inner):
                own = field(specifier, "name")
                value = module.then(self._spelled(own)) if module else named(self._spelled(own))
                self._export(self._spelled(field(specifier, "alias") or own), value)
                self.use(UseKind.IMPORT, row(specifier), value)
        else:
            if not is_default:  # `export =` is CommonJS
                self.bind(EXPORTS, Slot.OPEN)
            self._export_value("default", node, inner)

    def _declared_by(self, declaration: Node) -> list[str]:
        """Read a declaration. Returns the names that it adds, with that of its symbol, which may be there already."""
        symbols, names = self.facts.symbols, self.facts.scope(self.module).names
        first, known = len(symbols), len(names)
        self.visit(declaration)
        return [*islice(reversed(names), len(names) - known), *(symbol.short for symbol in symbols[first : first + 1])]

    def _export_value(self, name: str, node: Node, value: Node) -> None:
        own = self.text(field(value, "name")) if name == "default" else ""
        if defined := self.definition(own or name, node, value):
            self._export(name, defined)
            if own:
                self.define(own, defined)
        elif value.type in ("identifier", "shorthand_property_identifier"):
            self._export(name, self.path(value))
            self.use(UseKind.IMPORT, row(value), self.path(value))
        else:
            self._export(name, self.visit(value))

    def on_assignment_expression(self, node: Node, sink: Sink) -> Chain | None:
        value = field(node, "right")
        if self.in_function or value is None:
            return self.assignment(node)
        match self.text(field(node, "left")).removeprefix("module.").split("."):
            case ["exports"]:
                self._export_all(node, value)
            case ["exports", name]:
                self.bind(EXPORTS, Slot.OPEN)
                self._export_value(name, node, value)
            case [*holder, name] if holder and value.type in FUNCTIONS and all(map(str.isidentifier, [*holder, name])):
                self._add_method(".".join(word for word in holder if word != "prototype"), name, node, value)
            case _:
                return self.assignment(node)
        return None

    def _export_all(self, node: Node, value: Node) -> None:
        """`module.exports = ...`. What is assigned at run time cannot all be seen."""
        self.bind(EXPORTS, Slot.OPEN)
        if value.type != "object":
            self._export_value("default", node, value)
            return
        for entry in parts_of(value):
            name = self.text(field(entry, "key") or field(entry, "name") or entry).strip("'\"")
            if name.isidentifier():
                self._export_value(name, entry, field(entry, "value") or entry)
            elif (spread := self.visit(entry)).root is Root.IMPORT and spread.steps == (Op.EACH,):
                self.bind(EXPORTS, Slot.STAR_IMPORTS, [spread.receiver])

    def _add_method(self, owner: str, name: str, node: Node, value: Node) -> None:
        """`Queue.prototype.push = function () {}`."""
        outer, self.klass = self.klass, owner
        self.bind(owner, Slot.BASES)
        self.define_method(owner, name, node, value, prefix=f"{owner}.")
        self.klass = outer
