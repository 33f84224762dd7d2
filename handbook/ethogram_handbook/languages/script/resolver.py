"""JavaScript and TypeScript: a module is a file, and others see only what it exports."""

from ethogram_handbook.languages.script.conventions import (
    AUTO_IMPORT_MARKERS,
    AUTO_IMPORTED,
    CONVENTIONS,
    EXPORT,
    STORE,
)
from ethogram_handbook.languages.script.imports import ScriptFiles
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.facts import MEMBER
from ethogram_handbook.model.scopes import EXPORTS, Slot
from ethogram_handbook.model.values import (
    OPAQUE,
    UNKNOWN,
    ClassId,
    External,
    Function,
    Gives,
    Instance,
    Module,
    State,
    Type,
    Value,
)
from ethogram_handbook.source.paths import folder_of, joined

_OUT_OF_SIGHT = ""
_AUTO_IMPORTS = "#imports"


class ScriptResolver(ScriptFiles):
    conventions = CONVENTIONS
    constructor = "constructor"

    # Modules

    def _located(self, about: tuple[str, str]) -> list[Value]:
        folder, written = about
        if paths := self.find(written, folder):
            return [Module(path) for path in paths]
        if written == _AUTO_IMPORTS and (marker := self._auto_import_marker(folder)):
            return [Module(marker, _AUTO_IMPORTS)]
        return [UNKNOWN if self.is_ours(written) else External(written.removeprefix("node:"))]

    def module(self, written: str, importer: str) -> Value:
        return self.root(importer, "", Chain(Root.IMPORT, written))[0]

    def root(self, path: str, scope: str, chain: Chain) -> list[Value]:
        if chain.root is Root.IMPORT:
            return self.recall(ScriptResolver._located, (folder_of(path), chain.name))
        return super().root(path, scope, chain)

    def _auto_import_marker(self, folder: str) -> str:
        return self.nearest(folder, *AUTO_IMPORT_MARKERS)

    def _auto_imported(self, marker: str, name: str) -> list[Value]:
        start = joined(folder_of(marker), "_").removesuffix("_")
        paths = (found.path for found in self.lookup.declared(EXPORT, name) if found.path.startswith(start))
        return [
            value for path in paths if AUTO_IMPORTED.match(path, len(start)) for value in self.slot(path, EXPORTS, name)
        ]

    def elsewhere(self, path: str, scope: str, name: str) -> list[Value]:
        while scope:
            scope = scope.rpartition(".")[0]
            if self.binding(path, scope, name):
                return self.slot(path, scope, name)
        if name == "exports":
            return [Module(path)]
        marker = self.recall(ScriptResolver._auto_import_marker, folder_of(path))
        return self._auto_imported(marker, name) if marker else []

    def _passed_on(self, path: str) -> dict[str, int]:
        """The files that `export *` reaches from this one, each with its place in the order of nearness."""
        found, pending = {path: 0}, [path]
        for current in pending:
            for star in self.sources(current, EXPORTS, Slot.STAR_IMPORTS):
                module = self.module(star.chain.name, current)
                if type(module) is not Module:
                    found.setdefault(_OUT_OF_SIGHT, len(found))
                elif module.location not in found:
                    found[module.location] = len(found)
                    pending.append(module.location)
        return found

    def _exporters(self, path: str, name: str) -> list[str]:
        """The files that export a name and are passed on by this one, nearest first."""
        reached = self.recall(ScriptResolver._passed_on, path)
        files = (found.path for found in self.lookup.declared(EXPORT, name) if found.path in reached)
        return sorted(files, key=reached.__getitem__)

    def module_member(self, module: Module, name: str) -> list[Value]:
        path = module.location
        if module.scope == _AUTO_IMPORTS:
            return self._auto_imported(path, name) or [External(name)]
        if self.binding(path, module.scope or EXPORTS, name):
            return self.slot(path, module.scope or EXPORTS, name)
        if module.scope:
            return [UNKNOWN]
        is_common_js = self.binding(path, EXPORTS, Slot.OPEN)
        if name == "default":
            return [module if is_common_js else UNKNOWN]
        if is_common_js and self.binding(path, EXPORTS, "default"):
            whole = self.opened(self.slot(path, EXPORTS, "default"))
            self._members[module, name] = [UNKNOWN]  # two files may each export the other
            return self.step(whole, name)
        nearest = next(iter(self._exporters(path, name)), None)
        return self.slot(nearest, EXPORTS, name) if nearest else [UNKNOWN]

    # Values

    def callable(self, values: list[Value]) -> list[Value]:
        """What `require` gives is the function or the class that the file assigns to `module.exports`."""
        match values:
            case [Module() as module]:
                return self.member(module, "default")
        return values

    def operation(self, value: Value, op: Op) -> list[Value]:
        if type(value) is Module and op in (Op.CALLED, Op.INSTANCE):
            value, *_ = self.opened(self.callable([value]))
        if type(value) is Function and op is Op.CALLED and self.binding(value.path, value.name, Slot.BASES):
            return [Instance(ClassId(value.path, value.name))]  # a constructor with a prototype
        if type(value) is Instance and op in (Op.CALLED, Op.ENTERED) and self._is_store(value):
            return [value]
        if type(value) is Instance and op is Op.ITEM:
            return [*self._functions_in_table(value), UNKNOWN]
        if type(value) is Gives and op is Op.ARGUMENT_1:  # `setState` takes some of the store's fields
            return [value.result] if type(value.result) is Instance and self._is_store(value.result) else [OPAQUE]
        return [UNKNOWN] if op is Op.ENTERED else super().operation(value, op)

    def _is_store(self, value: Instance) -> bool:
        return any(found.path == value.klass.path for found in self.lookup.declared(STORE, value.klass.name))

    def _functions_in_table(self, table: Instance) -> list[Value]:
        """`handlers[name]` may be any of the functions that an object holds."""
        path, scope = table.klass.path, table.klass.name
        if not self.binding(path, scope, Slot.OPEN):
            return []
        members = (value for name in self.lookup.names(path, scope) for value in self.member(table, name))
        return [value for value in members if type(value) is Function]

    def member(self, value: Value, name: str) -> list[Value]:
        if type(value) is External and name == "default":
            return [value]
        if type(value) is Instance and name in ("getState", "setState") and self._is_store(value):
            return [Gives(value)]
        if type(value) is Function and name == "bind":
            return [Gives(value)]
        return super().member(value, name)

    def flag_read_through(self, state: State) -> tuple[str, bool] | None:
        """A type describes the parsed command line if most of its fields are named after its file's flags."""
        if not state.scope or not (flag := self.flag_beside(state)):
            return None
        fields = [State(state.path, state.scope, name) for name in self.lookup.names(state.path, state.scope)]
        return (flag, False) if 2 * sum(map(bool, map(self.flag_beside, fields))) > len(fields) else None

    def lacks(self, holder: Value, name: str) -> bool:
        if isinstance(holder, Type | Instance):
            return super().lacks(holder, name) and not self._subtype_has(holder.klass, name)
        if type(holder) is not Module or holder.scope or name == "default":
            return False
        reached = self.recall(ScriptResolver._passed_on, holder.location)
        return all(map(self._shows_its_exports, reached)) and not self._exporters(holder.location, name)

    def _subtype_has(self, klass: ClassId, name: str) -> bool:
        """A type guard can narrow a value to such a subtype."""
        having = (ClassId(path, owner) for path, owner in self.lookup.declared(MEMBER, name))
        return any(
            self.lookup.language_of(one.path).family == "script" and klass in self.lineage(one) for one in having
        )

    def _shows_its_exports(self, path: str) -> bool:
        """A file of declarations exports without saying so, and a script may do it from inside a function."""
        if not self.is_complete(path, EXPORTS) or path.endswith(".d.ts"):
            return False
        return bool(self.lookup.names(path, EXPORTS) or self.binding(path, EXPORTS, Slot.STAR_IMPORTS))
