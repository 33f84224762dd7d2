"""Rust: names by `use`, and methods by `impl`, through the pointers and options that hold a value."""

from ethogram_handbook.languages.lookup import Lookup
from ethogram_handbook.languages.rust.conventions import (
    CONVENTIONS,
    DERIVED_MAKERS,
    MACRO,
    PLAIN_TRAITS,
    TRAIT,
    UNWRAPPERS,
    WRAPPER_METHODS,
)
from ethogram_handbook.languages.rust.crates import Crates
from ethogram_handbook.model.chains import Chain, Op, Step
from ethogram_handbook.model.facts import MEMBER
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.values import (
    FOREIGN,
    OPAQUE,
    UNKNOWN,
    ClassId,
    Function,
    Gives,
    Instance,
    Module,
    State,
    Type,
    Value,
)

_ALL_STARS = (Slot.STAR_IMPORTS, Slot.PRIVATE_STARS)


class RustResolver(Crates):
    conventions = CONVENTIONS
    plain_bases = PLAIN_TRAITS

    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)
        self._globs: dict[tuple[Module, Slot], list[Value]] = {}

    # Names

    def _stars(self, module: Module, kind: Slot) -> list[Value]:
        """The modules and the enums that a module imports everything from."""
        if (module, kind) not in self._globs:
            found = self._globs[
                module, kind
            ] = []  # the path of one glob may start at a name that an earlier one brought
            for source in self.sources(module.location, module.scope, kind):
                found += self.opened(self.evaluate(module.location, source.scope, source.chain))
                self._names.clear()
        return list(self._globs[module, kind])

    def _starred(self, module: Module, name: str, asker: str, seen: set[Module]) -> list[Value]:
        seen.add(module)
        kinds = _ALL_STARS if self._sees(asker, module.location) else (Slot.STAR_IMPORTS,)
        for star in (star for kind in kinds for star in self._stars(module, kind)):
            inner = Module(star.klass.path, star.klass.name) if type(star) is Type else star
            if type(inner) is not Module or inner in seen:
                continue
            binding = self.binding(inner.location, inner.scope, name)
            if binding and (not binding.marks.is_private or self._sees(asker, inner.location)):
                return self.slot(inner.location, inner.scope, name)
            if star is inner and not binding and (found := self._starred(inner, name, asker, seen)):
                return found
        return []

    def _sees(self, asker: str, path: str) -> bool:
        """What is private to a module is seen by those inside it."""
        return asker == path or path in self.ancestry(asker)

    def elsewhere(self, path: str, scope: str, name: str) -> list[Value]:
        if name.endswith("!"):
            return self._macro(path, name)
        return self._starred(Module(path, scope), name, path, set()) or [self.library(name, path)]

    def _macro(self, path: str, name: str) -> list[Value]:
        if self.binding(path, "", name):
            return self.slot(path, "", name)
        crate = self.ancestry(path)[-1]
        paths = [found.path for found in self.lookup.declared(MACRO, name) if self.ancestry(found.path)[-1] == crate]
        return [value for other in paths for value in self.slot(other, "", name)]

    def module_member(self, module: Module, name: str) -> list[Value]:
        path = module.location
        if self.binding(path, module.scope, name):
            return self.slot(path, module.scope, name)
        return self._starred(module, name, self.home or path, set()) or [self.child(path, name)]

    # Members

    def may_extend(self, path: str, home: str) -> bool:
        return path.endswith(".rs")

    def member(self, value: Value, name: str) -> list[Value]:
        found = super().member(value, name)
        if not isinstance(value, Instance | Type):
            return found
        is_type = type(value) is Type or value.is_self
        if found[0] in (UNKNOWN, OPAQUE):
            if name in UNWRAPPERS or (is_type and name in DERIVED_MAKERS):
                return [Gives(Instance(value.klass))]
            return [OPAQUE] if name in CONVENTIONS.everyday else found
        # It may be the method of the option or the lock that holds the value.
        is_doubtful = not is_type and name in WRAPPER_METHODS
        return [*found, OPAQUE] if is_doubtful and type(found[0]) is Function else found

    def step(self, values: list[Value], step: Step) -> list[Value]:
        if step is Op.CALLED:
            values = self.callable(values)
        elif step is Op.ARGUMENT_1 and len(values) == 1 and type(variant := values[0]) is State:
            return self.contents(variant.path, f"{variant.scope}.{variant.name}", Slot.ARGUMENT_1) or [UNKNOWN]
        elif len(values) > 1 and type(step) is str:  # a module and a function may share a name
            values = [value for value in values if type(value) is not Function] or values
        return super().step(values, step)

    def callable(self, values: list[Value]) -> list[Value]:
        """A field is never what `value.name()` calls, though a method may have its name."""
        if len(values) != 1 or type(state := values[0]) is not State or not state.scope:
            return [value for value in values if type(value) is not Module] or values
        owner = ClassId(state.path, state.scope)
        for klass in self.own_lineage(owner):
            if self.can_call_field(klass, state.name):
                return [Function(klass.path, f"{klass.name}.{state.name}", Instance(owner))]
        is_variant = state.name[:1].isupper()
        return values if is_variant else [UNKNOWN]

    def can_call_field(self, klass: ClassId, name: str) -> bool:
        return self.lookup.parameters(klass.path, f"{klass.name}.{name}") is not None

    def is_called_by_type(self, chain: Chain, receivers: list[Value]) -> bool:
        is_by_alias = bool(chain.steps) and chain.receiver.last_name[:1].isupper()
        return is_by_alias or super().is_called_by_type(chain, receivers)

    def operation(self, value: Value, op: Op) -> list[Value]:
        if op is Op.ENTERED:  # what `map` and its kin give their closure: an item, or what an option holds
            return [value] if self._is_in_an_option(value) else self.operation(value, Op.EACH)
        if type(value) is Instance and op is Op.CALLED:  # a variant that is given what it holds
            return [value]
        return super().operation(value, op)

    def _is_in_an_option(self, value: Value) -> bool:
        """A value with no `map` of its own must be."""
        if type(value) is not Instance or FOREIGN in self.lineage(value.klass):
            return False
        return not any(type(method) is Function for method in self.member(value, "map"))

    def state_home(self, state: State) -> State:
        return state

    def flag_read_through(self, state: State) -> tuple[str, bool] | None:
        flag = self.flag_beside(state) if self.binding(state.path, state.scope, Slot.COMMAND_LINE) else None
        return (flag, True) if flag else None

    def lacks(self, holder: Value, name: str) -> bool:
        if type(holder) is not Module:
            # A derive, or a trait that is implemented for every type, may give a method that no source shows.
            is_of_a_trait = any(self.lookup.declared(TRAIT, owner) for _, owner in self.lookup.declared(MEMBER, name))
            return name not in CONVENTIONS.everyday and not is_of_a_trait and super().lacks(holder, name)
        path = holder.location
        for other in self.lookup.names(path, holder.scope):
            scope = f"{holder.scope}.{other}" if holder.scope else other
            if name.startswith(other) and self.binding(path, scope, Slot.BASES):
                return False  # a derive may make `ConfigBuilder` for `Config`
        if self.binding(path, holder.scope, name) or self.lookup.declared(MACRO, f"{name}!"):
            return False
        return self._is_all_in_sight(holder) and self.member(holder, name) == [UNKNOWN]

    def _is_all_in_sight(self, module: Module) -> bool:
        pending: list[Value] = [module]
        for current in pending:
            if type(current) is not Module or not self.is_complete(current.location, current.scope):
                return False
            stars = [star for kind in _ALL_STARS for star in self._stars(current, kind)]
            pending += [star for star in stars if star not in pending and type(star) is not Type]
        return True
