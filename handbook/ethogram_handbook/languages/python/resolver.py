"""Python: nested scopes, star imports, packages, and the order in which classes inherit."""

from collections.abc import Iterable

from ethogram_handbook.languages.conventions import Orm, words
from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.python import modules
from ethogram_handbook.languages.python.conventions import CONVENTIONS, PROVIDER, STAND_INS
from ethogram_handbook.languages.python.protocols import protocols_met
from ethogram_handbook.languages.resolver import DEEPEST, Resolver
from ethogram_handbook.model.chains import Op, Root
from ethogram_handbook.model.scopes import BEFORE_STAR, LAZY, PROVIDED, UNBOUND, Slot, Source
from ethogram_handbook.model.values import (
    FOREIGN,
    OPAQUE,
    UNKNOWN,
    ClassId,
    External,
    Function,
    Gives,
    Instance,
    ListOf,
    Module,
    Property,
    Rows,
    State,
    Super,
    Type,
    Value,
)
from ethogram_handbook.source.paths import folder_of, joined, role_of

_EMPTY_BASES = words("object ABC Generic Protocol")
_PLAIN_BUILTINS = words("str int float bool bytes len dict list set tuple repr")
_SPECIAL_METHODS = {Op.ENTERED: ("__enter__", "__aenter__"), Op.ITEM: ("__getitem__",)}
_SETTINGS_MODULES = {rule.holder: rule.module for rule in CONVENTIONS.settings_modules}
_ROWS, _ABOVE = Op.ROWS, Op.ABOVE
_CONTAINING = (Op.LIST_OF, Op.DICT_OF)


class PythonResolver(Resolver):
    conventions = CONVENTIONS
    constructor = "__init__"

    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)
        self._protocols: dict[ClassId, list[ClassId]] = {}
        self._loading: set[tuple[str, str]] = set()

    def module(self, written: str, importer: str) -> Value:
        location, is_relative = modules.find(self.lookup, written, importer), written.startswith(".")
        if location is None:
            return UNKNOWN if is_relative else External(written)
        return Module(location, imported_as="" if is_relative else written)

    def file_of(self, module: Module) -> str | None:
        return modules.file_at(self.lookup, module.location)

    def provider(self, path: str, scope: str, name: str) -> list[Value]:
        """The nearest fixture of a name: in the file, in a shared file above it, or the only one that there is."""
        places, folder = [path], path
        while folder:
            folder = folder_of(folder)
            places += (joined(folder, rule.shared_file) for rule in CONVENTIONS.injectors)
        shared = tuple(rule.shared_file for rule in CONVENTIONS.injectors)
        others = [found.path for found in self.lookup.declared(PROVIDER, name)[:2] if not found.path.endswith(shared)]
        is_imported = self.binding(path, "", name) is not None
        for place in [*places, *(others if len(others) == 1 or is_imported else ())]:
            sources = self.sources(place, PROVIDED, name) if self.lookup.exists(place) else ()
            in_sight = [one for one in sources if one.scope in ("", scope)]
            if in_sight:
                return [Function(place, in_sight[-1].chain.name)]
        return [UNKNOWN]

    def lexical(self, path: str, scope: str, name: str) -> list[Value]:
        innermost = scope
        if path == self.home and (home := self.lookup.home_facts.home_of(scope, name)) is not None:
            return self._local(path, home, name) if home else self._global(path, name, set()) or [External(name)]
        while scope and path != self.home:
            # A class's names are not visible inside its methods.
            if self.binding(path, scope, name) and (scope == innermost or not self.binding(path, scope, Slot.BASES)):
                return self._local(path, scope, name)
            scope = scope.rpartition(".")[0]
        return self._global(path, name, set()) or [External(name)]

    def _local(self, path: str, scope: str, name: str) -> list[Value]:
        values = self.slot(path, scope, name)
        if scope.endswith(">") and (self.binding(path, scope, name) or UNBOUND).marks.is_reassignment:
            is_followed = values and not any(value == UNKNOWN or type(value) is External for value in values)
            return values if is_followed else self.lexical(path, scope.rpartition(".")[0], name)
        return values

    def _global(self, path: str, name: str, seen: set[str]) -> list[Value]:
        """A name that a later star import brings in too may be either, as each holds for a part of the module."""
        seen.add(path)
        if not self.binding(path, "", name):
            return self._starred(path, name, self.sources(path, "", Slot.STAR_IMPORTS), seen)
        own = self.slot(path, "", name)
        if not (stars := self.sources(path, BEFORE_STAR, name)):
            return own
        others = self._starred(path, name, stars, seen)
        return own + [one for one in others if isinstance(one, Function | Type | State) and one not in own]

    def _starred(self, path: str, name: str, stars: tuple[Source, ...], seen: set[str]) -> list[Value]:
        for star in () if name.startswith("_") else reversed(stars):
            module = self.module(star.chain.name, path) if star.chain.root is Root.IMPORT else UNKNOWN
            file = self.file_of(module) if type(module) is Module else None
            if file and file not in seen and (found := self._global(file, name, seen)):
                return found
        return []

    def _export(self, wanted: tuple[str, str]) -> list[Value]:
        return self._global(*wanted, set())

    def module_member(self, module: Module, name: str) -> list[Value]:
        file = self.file_of(module)
        if file:
            is_shared = bool(self.home) and file != self.home
            if found := self.recall(PythonResolver._export, (file, name)) if is_shared else self._export((file, name)):
                return found
        dotted = module.imported_as and f"{module.imported_as}.{name}"
        if child := modules.child(self.lookup, module.location, name):
            return [Module(child, imported_as=dotted)]
        if file and (found := self._lazy_export(file, name)):
            return found
        return [self.module(dotted, "") if dotted and not file else UNKNOWN]

    def _lazy_export(self, path: str, name: str) -> list[Value]:
        if (path, name) in self._loading:
            return []
        self._loading.add((path, name))
        options = [self.evaluate(path, "", source.chain) for source in self.sources(path, LAZY, name)]
        self._loading.remove((path, name))
        return next(
            (found for found in options if found and isinstance(found[0], Function | Type | State | Module)), []
        )

    def _setting(self, wanted: tuple[str, str]) -> list[Value]:
        """The variables of a name in the modules or packages that hold the project's settings."""
        module, name = wanted
        folders = self.lookup.folders_named(module, "python")
        paths = [
            *self.lookup.paths_named(f"{module}.py"),
            *(path for one in folders for path in self.lookup.files_in(one)),
        ]
        having = [path for path in paths if role_of(path) != "test" and self.binding(path, "", name)]
        return [State(path, "", name) for path in having[:4]]

    def operation(self, value: Value, op: Op) -> list[Value]:
        if op is _ROWS:
            return [Rows(value.klass) if type(value) is Type and self.orm_of(value.klass) else UNKNOWN]
        if op is _ABOVE:
            return [Super(value.klass) if type(value) is Type else UNKNOWN]
        if type(value) is Rows and (op is Op.EACH or op is Op.ITEM):
            return [Instance(value.model)]
        if type(value) is External and op not in _CONTAINING:
            return [_external_result(value.name, op)]
        if type(value) is Instance:
            for name in _SPECIAL_METHODS.get(op, ()):
                if type(method := self.member(value, name)[0]) is Function:
                    return self.returned(method)
            if op is Op.EACH:
                return self._items_of(value)
        return super().operation(value, op)

    def _items_of(self, iterable: Instance) -> list[Value]:
        for start, step in (("__iter__", "__next__"), ("__aiter__", "__anext__")):
            if type(method := self.member(iterable, start)[0]) is Function:
                iterator = self.returned(method)[0]
                if type(iterator) is ListOf:
                    return [iterator.item]
                if type(iterator) is Instance and type(method := self.member(iterator, step)[0]) is Function:
                    return self.returned(method)
        return [UNKNOWN]

    def member(self, value: Value, name: str) -> list[Value]:
        if type(value) is Rows:
            return self._query_method(value, name)
        if type(value) is External and value.name in _SETTINGS_MODULES and name.isupper():
            found = self.recall(PythonResolver._setting, (_SETTINGS_MODULES[value.name], name))
            return found or super().member(value, name)
        return super().member(value, name)

    def class_member(self, value: Type | Instance | Super, name: str) -> list[Value]:
        if name == "__class__" and not isinstance(value, Super):
            return [Type(value.klass, value.is_self)]
        found = super().class_member(value, name)
        if name in STAND_INS and type(found[0]) is not Function:
            return super().class_member(value, STAND_INS[name])
        if (
            name in CONVENTIONS.managers
            and type(value) is Type
            and type(found[0]) is not Function
            and self.orm_of(value.klass)
        ):
            return [Rows(value.klass, self._manager_in(found[0]))]
        return found

    def orm_of(self, klass: ClassId) -> Orm | None:
        lineage = self.lineage(klass)
        if FOREIGN not in lineage:
            return None
        ours = [one for one in lineage if one != FOREIGN]
        for orm in CONVENTIONS.orms:
            if any(self.binding(one.path, one.name, marker) for one in ours for marker in orm.markers):
                return orm
        bases = self._base_names(klass)
        return next((orm for orm in CONVENTIONS.orms if orm.bases & bases), None)

    def _base_names(self, klass: ClassId) -> set[str]:
        ours = (one for one in self.lineage(klass) if one != FOREIGN)
        return {base.chain.last_name for one in ours for base in self.sources(one.path, one.name, Slot.BASES)}

    def _manager_in(self, attribute: Value) -> ClassId | None:
        """The class in `objects = Overdue()` or `objects = LoanQuerySet.as_manager()`."""
        if type(attribute) is State:
            for source in self.sources(attribute.path, attribute.scope, attribute.name):
                for start in self.root(attribute.path, source.scope, source.chain):
                    if type(start) is Type:
                        return start.klass
        return None

    def _query_method(self, rows: Rows, name: str) -> list[Value]:
        if rows.manager and type(own := self.member(Instance(rows.manager), name)[0]) is Function:
            return [own]
        orm = self.orm_of(rows.model)
        if orm and name in orm.giving_one:
            return [Gives(Instance(rows.model))]
        return [Gives(rows) if orm and name in orm.giving_rows else OPAQUE]

    def environment_prefix(self, klass: ClassId) -> str | None:
        for one in self.lineage(klass):
            if one != FOREIGN and (prefixes := self.sources(one.path, one.name, Slot.ENVIRONMENT_PREFIX)):
                return prefixes[0].chain.name.upper()
        return "" if any(rule.bases & self._base_names(klass) for rule in CONVENTIONS.settings_classes) else None

    def bases(self, klass: ClassId) -> list[ClassId]:
        found: list[ClassId] = []
        for base in self.sources(klass.path, klass.name, Slot.BASES):
            if base.chain.last not in _EMPTY_BASES:
                values = self.opened(self.evaluate(klass.path, base.scope, base.chain))
                ours = (value.klass for value in values if type(value) is Type and value.klass != klass)
                found.append(next(ours, FOREIGN))
        return found

    def lineage(self, klass: ClassId) -> list[ClassId]:
        """The method resolution order."""
        if (known := self._lineages.get(klass)) is not None:
            return known
        if self.home and klass.path:
            self._lineages[klass] = self.recall(PythonResolver.lineage, klass)
            return self._lineages[klass]
        self._lineages[klass] = [klass]  # a class that leads back to itself ends here
        if klass != FOREIGN and self._depth <= DEEPEST:
            self._depth += 1
            bases = self.bases(klass)
            self._lineages[klass] = [klass, *_merge([*map(self.lineage, bases), bases])]
            self._depth -= 1
        return self._lineages[klass]

    def inherited(self, klass: ClassId) -> Iterable[tuple[ClassId, bool]]:
        named = [(base, True) for base in self.bases(klass) if base != FOREIGN]
        return [*named, *((protocol, False) for protocol in self._protocols_met(klass))]

    def _protocols_met(self, klass: ClassId) -> list[ClassId]:
        if klass not in self._protocols:
            self._protocols[klass] = protocols_met(self, klass)
        return self._protocols[klass]

    def state_home(self, state: State) -> State:
        return state if _is_mangled(state.name) else super().state_home(state)

    def overridden(self, klass: ClassId, name: str) -> Iterable[tuple[Function, bool]]:
        if _is_mangled(name):
            return ()
        above = next(iter(self.member(Super(klass), name)), UNKNOWN)
        if type(above) is Property:
            above = above.getter
        met = [one for one in self._protocols_met(klass) if self.binding(one.path, one.name, name)]
        by_shape = [(Function(one.path, f"{one.name}.{name}"), False) for one in met]
        return [(above, True), *by_shape] if type(above) is Function else by_shape

    def lacks(self, holder: Value, name: str) -> bool:
        if type(holder) is Module:
            path = self.file_of(holder)
            if path is None or not self.lookup.is_whole(path):
                return False
            is_open = self.binding(path, "", "__getattr__") or self.binding(path, "", Slot.STAR_IMPORTS)
            return not is_open and self.member(holder, name) == [UNKNOWN]
        if not isinstance(holder, Instance | Type) or not self.lookup.is_whole(holder.klass.path):
            return False
        return self.member(holder, "__getattr__") == self.member(holder, name) == [UNKNOWN]


def _is_mangled(name: str) -> bool:
    """Such a member is another one in each class."""
    return name.startswith("__") and not name.endswith("__")


def _external_result(dotted: str, op: Op) -> Value:
    if dotted.startswith(("typing", "copy.", "functools.", "importlib.")):
        return UNKNOWN
    is_made = op is Op.CALLED or op is Op.INSTANCE
    if "." not in dotted and dotted != "open":
        return OPAQUE if is_made and dotted in _PLAIN_BUILTINS else UNKNOWN
    if op is Op.ENTERED:
        return External(dotted)
    return External(f"{dotted}()") if is_made else UNKNOWN


def _merge(orders: list[list[ClassId]]) -> list[ClassId]:
    """C3 linearisation, which takes the first head when the hierarchy allows no order."""
    if len(orders) == 2:
        return orders[0]
    merged = []
    while orders := [order for order in orders if order]:
        heads = (order[0] for order in orders if not any(order[0] in other[1:] for other in orders))
        merged.append(head := next(heads, orders[0][0]))
        orders = [[klass for klass in order if klass != head] for order in orders]
    return merged
