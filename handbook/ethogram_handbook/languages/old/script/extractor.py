"""The facts of a TypeScript, TSX or JavaScript file."""

import re
from functools import cache
from pkgutil import resolve_name

from tree_sitter import Language, Node

from ethogram_handbook.languages.old.script.modules import Modules
from ethogram_handbook.languages.old.syntax.nodes import field, row
from ethogram_handbook.languages.old.syntax.record import settle, undecided
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.flows import Sink
from ethogram_handbook.model.scopes import DECLARED, PLAIN, STATE

_LOADS_MODULE = (b"require(", b"await import(")


@cache
def _grammar(name: str) -> Language:
    return Language(resolve_name(name)())


def typescript_grammar() -> Language:
    return _grammar("tree_sitter_typescript:language_typescript")


def extract_typescript(text: str) -> FileFacts:
    return _Script.extract(typescript_grammar(), text)


def extract_tsx(text: str) -> FileFacts:
    return _Script.extract(_grammar("tree_sitter_typescript:language_tsx"), text)


def extract_javascript(text: str) -> FileFacts:
    return _Script.extract(_grammar("tree_sitter_javascript:language"), text)


class _Script(Modules):
    @staticmethod
    def lower(line: bytes) -> bytes:
        """The grammar trips on `export type *`, on some names that are also keywords, and on `&` in JSX text."""
        line = re.sub(rb"\bexport type \*", b"export      *", line)
        line = re.sub(rb"\b(?:override|using|accessor)(?=[\[.),;])", lambda found: found.group().upper(), line)
        line = re.sub(rb"\bimport(?=\(['\"][^'\"]*['\"]\)[.>])\([^)]*\)", lambda found: b"_" * len(found.group()), line)
        return re.sub(rb"(?<=[\w ])&(?=[\w ])", b"_", line)

    def on_internal_module(self, node: Node, sink: Sink) -> None:
        short, body = self.text(field(node, "name")), field(node, "body")
        name = self.qualified(re.sub(r"\W+", "_", short).strip("_") or "_")
        if short.isidentifier():
            self.define(short, Chain(Root.MODULE, name))
        with self.symbol(name, "section", node):
            self.module = self.scope = name
            if body:
                self.children(body)

    on_module = on_internal_module

    def on_variable_declarator(self, node: Node, sink: Sink) -> None:
        target, value = field(node, "name"), field(node, "value")
        short = self.text(target) if target and target.type == "identifier" else ""
        is_import = value is not None and self.source.startswith(_LOADS_MODULE, value.start_byte)
        if short and value and (defined := self.definition(short, node, value)):
            self.define(short, defined, STATE if defined.last is Op.INSTANCE else PLAIN)
        elif short and not self.in_function and not is_import:
            with self.symbol(self.qualified(short), "variable", node):
                self._variables(node, target, value)
        else:
            self._variables(node, target, value)

    def _variables(self, node: Node, target: Node | None, value: Node | None) -> None:
        types, sink = self.types(field(node, "type")), undecided()
        values, marks = self.values(value, sink, types), DECLARED if types else PLAIN
        for bound in list(self.pattern(target, types or values, sink)):
            match bound.values:
                case [imported] if imported.root is Root.IMPORT and Op.CALLED not in imported.steps:
                    self.define(bound.name, imported)
                    place = self.place(self.meaning(bound.name))
                case _ if self.in_function:
                    place = self.place(self.declare(bound.name, bound.values, marks))
                case _:
                    place = self.state(self.module, bound.name, row(node), bound.values, marks)
            settle(bound.sink, place)
