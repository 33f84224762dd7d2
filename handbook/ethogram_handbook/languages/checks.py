"""What a language tells the check of a change: when a use is left without its name, and when a call must fit.

A language that says nothing proves nothing, and is left to the rules that read any text.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.languages.tokens.syntax import Source
from ethogram_handbook.model.chains import Chain, Root
from ethogram_handbook.model.facts import FLAG, MEMBER, FileFacts, Symbol
from ethogram_handbook.model.scopes import EXPORTS, Scope
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.values import OPAQUE, UNKNOWN, ClassId, External, Instance, Module, Type, Value
from ethogram_handbook.source.paths import folder_of


class Offered(NamedTuple):
    """Something that other code could use."""

    scope: str
    name: str
    flag: str = ""  # the flag that is read by this name


class DeadEnd(NamedTuple):
    name: str
    before: Chain | None  # what it was sought on, unless it is a bare name
    receivers: list[Value]

    @property
    def holder(self) -> str:
        return self.before.last_name if self.before else ""


def is_nowhere(resolver: Resolver, name: str) -> bool:
    """Whether no class, flag or everyday library has a member of this name."""
    lookup = resolver.lookup
    return not (lookup.declared(MEMBER, name) or lookup.declared(FLAG, name) or name in resolver.conventions.everyday)


class Checks:
    passes_by_name: ClassVar[bool] = False
    """Whether callers may name a parameter, so that renaming one matters."""
    overrides_take_all: ClassVar[bool] = True
    """Whether an override has to take every argument that the method above it does."""
    has_dotted_modules: ClassVar[bool] = False
    """Whether a string such as `package.module` can name a file."""
    read_by_frameworks: ClassVar[frozenset[str]] = frozenset()
    """Fields that a library reads, so that the project need not."""

    def offered(self, facts: FileFacts) -> set[Offered]:
        return set()

    def misses(self, resolver: Resolver, use: Use, gone: Offered, home: str, lines: list[str]) -> bool:
        """Whether this use, among these lines, needs what the file `home` no longer offers."""
        return False

    def is_unbound(self, resolver: Resolver, use: Use, name: str, *, is_ours: bool) -> bool:
        """Whether a bare name that leads nowhere is an error. It `is_ours` if the project binds it in another place."""
        return False

    def imports_missing(self, resolver: Resolver, use: Use, gone: str) -> bool:
        """Whether this import means a file that has been deleted."""
        return False

    def enforces_call(self, caller: str, caller_text: str, *, is_certain: bool) -> bool:
        """Whether a call that does not fit is an error. It `is_certain` if it is resolved to the only such function."""
        return False

    def must_be_implemented(self, method: Symbol, code: str) -> bool:
        """Whether each class below the method's own has to supply it."""
        return False

    def must_be_filled(self, class_head: str, field_code: str) -> bool:
        """Whether making an instance without this field is an error."""
        return False

    def declares_every_field(self, file: Source, klass: Symbol, own_classes: set[str]) -> bool:
        """Whether a class's bases are the project's own, or a library's that adds no field."""
        return False

    def is_transient(self, facts: FileFacts, field: Symbol) -> bool:
        """Whether a field is left out when its record is saved: the others have a key, and it has none."""
        members = (at for at, one in enumerate(facts.symbols) if one.parent == field.parent and one.kind == "variable")
        keyed = {facts.symbols[at] for at in members if any(one.how == "fill" for one in facts.operations(at))}
        return bool(keyed) and field not in keyed

    def narrows(self, file: Source, use: Use) -> bool:
        """Whether a test before a use may have shown a value to be of another type than it is declared."""
        return False

    def is_ambient(self, file: Source, name: str) -> bool:
        """Whether a file declares a name that others have without importing it."""
        return False

    def keeps_import(self, file: Source, name: str, line: int) -> bool:
        """Whether a name that is imported and never spelled again is passed on, or serves by being there."""
        return True

    def must_be_awaited(self, code: str) -> bool:
        """Whether a call to the function that begins so does nothing by itself."""
        return False

    def dead_ends(self, resolver: Resolver, use: Use, *, inherited: bool = False) -> Iterator[DeadEnd]:
        """The names in a use that lead nowhere. With `inherited`, also those that only a library's base could have."""
        chain = use.chain
        if chain is None or use.is_implied:
            return
        values = resolver.root(resolver.home, use.scope, chain)
        if chain.root is Root.NAME and values == [External(chain.name)]:
            yield DeadEnd(chain.name, None, [])
        for at, step in enumerate(chain.steps):
            receivers = resolver.opened(values)
            values = resolver.step(receivers, step)
            is_inherited = values == [OPAQUE] and len(receivers) == 1 and isinstance(receivers[0], Instance)
            if isinstance(step, str) and (
                values == [UNKNOWN] or (is_inherited and inherited) or self.holds_parsed_flags(receivers)
            ):
                yield DeadEnd(step, chain.up_to(at), receivers)

    def holds_parsed_flags(self, values: list[Value]) -> bool:
        return False


class TypedChecks(Checks):
    """For a language that is compiled: a use counts only if all that could supply its name is in sight."""

    module_scope: ClassVar[str] = ""
    """The scope of what a module gives its importers."""

    def offered(self, facts: FileFacts) -> set[Offered]:
        classes = {"", *(name for name, scope in facts.scopes.items() if scope.is_class)}
        defined = {Offered(symbol.parent, symbol.short) for symbol in facts.symbols[1:] if symbol.parent in classes}
        return defined | {Offered(EXPORTS, name) for name in facts.scopes.get(EXPORTS, Scope()).names}

    def misses(self, resolver: Resolver, use: Use, gone: Offered, home: str, lines: list[str]) -> bool:
        chain = use.chain
        if chain is None or not resolver.lookup.is_whole(resolver.home):
            return False
        values = resolver.root(resolver.home, use.scope, chain)
        if chain.root is Root.NAME and chain.name == gone.name and values == [External(gone.name)]:
            return not gone.scope and self.was_in_scope(resolver, use, gone.name, home)
        for step in chain.steps:
            holders = resolver.opened(values)
            if step == gone.name and len(holders) == 1 and self._had(resolver, holders[0], gone, home):
                return resolver.lacks(holders[0], gone.name)
            values = resolver.step(values, step)
        return False

    def is_unbound(self, resolver: Resolver, use: Use, name: str, *, is_ours: bool) -> bool:
        return is_ours and self.was_in_scope(resolver, use, name, resolver.home)

    def enforces_call(self, caller: str, caller_text: str, *, is_certain: bool) -> bool:
        return is_certain

    def must_be_implemented(self, method: Symbol, code: str) -> bool:
        is_bare = not code.rstrip(" ;,").endswith("}") and "=" not in code.replace("=>", "")
        return is_bare and f"{method.short}?" not in code and not method.decorators

    def was_in_scope(self, resolver: Resolver, use: Use, name: str, home: str) -> bool:
        """Whether a bare name meant what was removed, and cannot now mean something of the language's own."""
        return False

    def class_had(self, resolver: Resolver, klass: ClassId, scope: str, home: str) -> bool:
        """Whether a member of `scope` in `home` was this class's. A type's methods may be in any file."""
        return any(above.name == scope for above in resolver.lineage(klass))

    def _had(self, resolver: Resolver, holder: Value, gone: Offered, home: str) -> bool:
        if isinstance(holder, Module):
            is_it = resolver.file_of(holder) is not None or holder.location == folder_of(home)
            return is_it and gone.scope == self.module_scope
        return isinstance(holder, Instance | Type) and self.class_had(resolver, holder.klass, gone.scope, home)
