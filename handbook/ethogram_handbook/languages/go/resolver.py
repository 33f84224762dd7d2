"""Go: a package is a folder, `go.mod` says which, and a type fits an interface by its methods alone."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ethogram_handbook.languages.go.conventions import CONVENTIONS, GENERIC_PACKAGES, PACKAGE, PACKAGE_MEMBER
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.typed_resolver import TypedResolver
from ethogram_handbook.model.chains import Op, Root
from ethogram_handbook.model.facts import MEMBER
from ethogram_handbook.model.scopes import Slot, Source
from ethogram_handbook.model.values import (
    FOREIGN,
    UNKNOWN,
    ClassId,
    External,
    Function,
    Instance,
    Module,
    State,
    Super,
    Type,
    Value,
)
from ethogram_handbook.source.paths import folder_of, joined, role_of

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACE = re.compile(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\.\S*)", re.MULTILINE)

Shapes = dict[str, tuple[Source, ...]]


class _Root(NamedTuple):
    module_path: str
    folder: str
    is_above_importer: bool


class GoResolver(TypedResolver):
    conventions = CONVENTIONS

    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)
        self._fitted: dict[ClassId, dict[ClassId, bool]] = {}

    # Packages

    def _roots(self, importer: str) -> list[_Root]:
        """The longest module path comes first, then the module that the importer is in."""
        found = []
        for manifest in self.lookup.paths_named("go.mod"):
            folder, text = folder_of(manifest), self.lookup.text(manifest)
            is_above = not folder or f"{importer}/".startswith(f"{folder}/")
            found += [_Root(name, folder, is_above) for name in _MODULE.findall(text)[:1]]
            if is_above:
                found += [_Root(name, joined(folder, target), True) for name, target in _REPLACE.findall(text)]
        return sorted(found, key=lambda root: (-len(root.module_path), not root.is_above_importer, -len(root.folder)))

    def _files_of(self, folder: str) -> list[str]:
        return [path for path in self.lookup.files_in(folder) if path.endswith(".go")]

    def module(self, written: str, importer: str) -> Value:
        for root in self.recall(GoResolver._roots, folder_of(importer)):
            if f"{written}/".startswith(f"{root.module_path}/"):
                location = f"{root.folder}{written.removeprefix(root.module_path)}".strip("/")
                if self._files_of(location):
                    return Module(location)
        return External(written)

    def file_of(self, module: Module) -> str | None:
        return None

    def _definers(self, folder: str, name: str) -> list[str]:
        return [found.path for found in self.lookup.declared(PACKAGE_MEMBER, name) if folder_of(found.path) == folder]

    def _defined_in(self, paths: list[str], name: str) -> list[Value]:
        return [value for path in paths for value in self.slot(path, "", name)]

    def elsewhere(self, path: str, scope: str, name: str) -> list[Value]:
        paths = [other for other in self._definers(folder_of(path), name) if self.may_extend(path, other)]
        found = self._defined_in([other for other in paths if _is_test(path) or not _is_test(other)], name)
        return found or self._dot_imported(path, name) or self._package_named(path, name)

    def _dot_imported(self, path: str, name: str) -> list[Value]:
        if not _is_exported(name):
            return []
        modules = (self.module(star.chain.name, path) for star in self.sources(path, "", Slot.STAR_IMPORTS))
        values = (value for module in modules if type(module) is Module for value in self.member(module, name))
        return [value for value in values if value != UNKNOWN]

    def _package_named(self, path: str, name: str) -> list[Value]:
        """An imported package whose name is not its folder's."""
        folders = {folder_of(found.path) for found in self.lookup.declared(PACKAGE, name)}
        if not folders:
            return []
        chains = (source.chain for bound in self.lookup.names(path, "") for source in self.sources(path, "", bound))
        modules = (self.module(chain.name, path) for chain in chains if chain.root is Root.IMPORT)
        return [module for module in modules if type(module) is Module and module.location in folders]

    def module_member(self, module: Module, name: str) -> list[Value]:
        paths = self._definers(module.location, name)
        exported = [path for path in paths if not _is_test(path)]
        if not exported and _is_test(self.home):
            exported = paths
        return self._defined_in(exported, name) or [UNKNOWN]

    def may_extend(self, path: str, home: str) -> bool:
        if not path.endswith(".go") or folder_of(path) != folder_of(home):
            return False
        return self.sources(path, "", Slot.PACKAGE) == self.sources(home, "", Slot.PACKAGE)

    # Types

    def class_member(self, value: Type | Instance | Super, name: str) -> list[Value]:
        found = super().class_member(value, name)
        method = next(iter(found), None)
        if type(method) is not Function:
            return found
        # Files for different platforms may each define the method.
        parts = self.parts(self.whole(ClassId(method.path, method.name.rpartition(".")[0])))
        having = (part for part in parts if self.binding(part.path, part.name, name))
        return [Function(part.path, f"{part.name}.{name}", method.receiver) for part in having] or found

    def operation(self, value: Value, op: Op) -> list[Value]:
        if type(value) is Function and op is Op.SECOND:
            return self.contents(value.path, value.name, Slot.SECOND_RESULT) or [UNKNOWN]
        if type(value) is External and op in (Op.CALLED, Op.SECOND, Op.ITEM):
            # Another module's code gives its own types, unless it is generic.
            is_generic = value.name.startswith(GENERIC_PACKAGES) or "." not in value.name
            return [UNKNOWN if is_generic else External(f"{value.name}.result")]
        return super().operation(value, op)

    def state_home(self, state: State) -> State:
        return state

    def can_call_field(self, klass: ClassId, name: str) -> bool:
        """It is seldom done, so a guess that it is would mostly be wrong."""
        return False

    def _methods(self, klass: ClassId) -> Shapes:
        """The shape of each method that a type has, its own or promoted."""
        found: Shapes = {}
        for part in self.own_lineage(klass):
            for name in self.lookup.names(part.path, part.name):
                if shape := self.sources(part.path, f"{part.name}.{name}", Slot.SHAPE):
                    found.setdefault(name, shape)
        return found

    def _is_interface(self, klass: ClassId) -> bool:
        return self.binding(klass.path, klass.name, Slot.INTERFACE) is not None

    def _interfaces_with(self, method: str) -> list[ClassId]:
        having = (ClassId(path, name) for path, name in self.lookup.declared(MEMBER, method) if path.endswith(".go"))
        return [klass for klass in having if self._is_interface(klass)]

    def _interfaces(self, klass: ClassId) -> dict[ClassId, bool]:
        """The project's interfaces that a type fits, and whether all of each one's methods are in sight."""
        if klass not in self._fitted:
            found = self._fitted[klass] = {}
            own = {} if self._is_interface(klass) else self._methods(klass)
            for other in sorted({other for name in own for other in self.recall(GoResolver._interfaces_with, name)}):
                if role_of(other.path) not in ("product", role_of(klass.path)):
                    continue
                is_near = folder_of(other.path) == folder_of(klass.path)
                wanted = self._methods(other)
                if all(own.get(name) == shape and (is_near or _is_exported(name)) for name, shape in wanted.items()):
                    found[other] = FOREIGN not in self.lineage(other)
        return self._fitted[klass]

    def inherited(self, klass: ClassId) -> Iterable[tuple[ClassId, bool]]:
        return (self._interfaces(klass) | dict(super().inherited(klass))).items()

    def overridden(self, klass: ClassId, name: str) -> Iterable[tuple[Function, bool]]:
        for interface, is_certain in self._interfaces(self.whole(klass)).items():
            if self.binding(interface.path, interface.name, name):
                yield Function(interface.path, f"{interface.name}.{name}"), is_certain

    def lacks(self, holder: Value, name: str) -> bool:
        if type(holder) is not Module:
            return super().lacks(holder, name)
        is_in_sight = all(self.is_complete(path, "") for path in self._files_of(holder.location))
        return is_in_sight and not self._definers(holder.location, name)


def _is_test(path: str) -> bool:
    return path.endswith("_test.go")


def _is_exported(name: str) -> bool:
    return name[:1].isupper()
