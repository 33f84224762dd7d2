"""What the check of a change can prove in Python."""

import builtins
import re
from itertools import pairwise

from ethogram_handbook.languages.checks import Checks, DeadEnd, Offered, is_nowhere
from ethogram_handbook.languages.conventions import PARSED_FLAGS
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.languages.tokens.stream import tokens_on
from ethogram_handbook.languages.tokens.syntax import Source
from ethogram_handbook.model.facts import FLAG, MEMBER, PARSED, FileFacts, Symbol
from ethogram_handbook.model.scopes import UNBOUND, Scope, Slot
from ethogram_handbook.model.trees import Constant, by_name
from ethogram_handbook.model.uses import Use, UseKind
from ethogram_handbook.model.values import UNKNOWN, ClassId, External, Instance, Module, Type, Value
from ethogram_handbook.model.words import parts

_RECORD = re.compile(r"@(?:dataclasses\.|attrs?\.)?(?:dataclass|define|frozen)\b|\b(?:BaseModel|NamedTuple|Struct)\b")
_RECORD_BASES = ("BaseModel", "BaseSettings", "NamedTuple", "Struct")
_OPENERS = frozenset({"allow", '"allow', "__getattr__", "alias_generator"})
"""Tokens by which a record takes names that it does not declare."""
_GIVEN = ("_", "WindowsError", "get_ipython", "reveal_type", "exit", "quit", "help", "unicode", "basestring", "xrange")
"""By gettext, a platform, a shell, a type checker or Python 2."""
_MAKING_NAMES = (["globals"], ["exec"], ["locals", "update"])


class PythonChecks(Checks):
    passes_by_name = True
    has_dotted_modules = True
    read_by_frameworks = frozenset({"model_config", "arbitrary_types_allowed", "extra", "env_prefix", "frozen"})

    def offered(self, facts: FileFacts) -> set[Offered]:
        scopes = ((name, scope) for name, scope in facts.scopes.items() if not name or scope.is_class)
        names = {Offered(home, name) for home, scope in scopes for name in scope.names if not name.startswith("__")}
        return names | {Offered("", flag.name, flag.detail) for flag in facts.declared(FLAG)}

    def misses(self, resolver: Resolver, use: Use, gone: Offered, home: str, lines: list[str]) -> bool:
        ends = self.dead_ends(resolver, use) if use.kind is not UseKind.WRITE else ()
        return any(end.name == gone.name and _was_ours(resolver, end, gone, home) for end in ends)

    def is_unbound(self, resolver: Resolver, use: Use, name: str, *, is_ours: bool) -> bool:
        is_given = hasattr(builtins, name) or name.startswith("__") or name in _GIVEN
        is_open = resolver.binding(resolver.home, "", Slot.STAR_IMPORTS) or not resolver.home.endswith(".py")
        may_be_made = not is_ours and any(one.names in _MAKING_NAMES for one in resolver.lookup.home_facts.uses)
        return not (is_given or is_open or may_be_made)

    def imports_missing(self, resolver: Resolver, use: Use, gone: str) -> bool:
        if use.chain is None:
            return False
        location, module = gone.rpartition(".")[0].removesuffix("/__init__"), use.chain.name
        inner = f"{module}{'' if module.endswith('.') else '.'}{use.chain.dotted}"
        for dotted in (module, inner) if use.chain.steps else (module,):
            means_it = f"/{location}".endswith("/" + dotted.lstrip(".").replace(".", "/"))
            is_relative_or_full = "." in dotted or "/" not in location
            if means_it and is_relative_or_full and not isinstance(resolver.module(dotted, resolver.home), Module):
                return True
        return False

    def enforces_call(self, caller: str, caller_text: str, *, is_certain: bool) -> bool:
        return True

    def must_be_implemented(self, method: Symbol, code: str) -> bool:
        return any(decorator.endswith("abstractmethod") for decorator in method.decorators)

    def must_be_filled(self, class_head: str, field_code: str) -> bool:
        has_default = re.search(r"=|\b(?:ClassVar|KW_ONLY|Optional)\b", field_code) is not None
        return _RECORD.search(class_head) is not None and "init=False" not in class_head and not has_default

    def declares_every_field(self, file: Source, klass: Symbol, own_classes: set[str]) -> bool:
        bases = file.facts.scopes.get(klass.name, Scope()).slots.get(Slot.BASES, UNBOUND).sources
        is_closed = all(base.chain.last_name in own_classes or base.chain.last_name in _RECORD_BASES for base in bases)
        return is_closed and _OPENERS.isdisjoint(tokens_on(file, klass.start, klass.end))

    def is_transient(self, facts: FileFacts, field: Symbol) -> bool:
        options = [by_name(one.value) for one in facts.operations_at(field.start)]
        return any(one.get("exclude") == Constant(True) or one.get("init") == Constant(False) for one in options)

    def narrows(self, file: Source, use: Use) -> bool:
        earlier = (one.names[-1:] for one in file.facts.uses if one.owner == use.owner and one.line <= use.line)
        is_tested = any(names in (["isinstance"], ["hasattr"], ["cast"]) for names in earlier)
        is_matched = any(guard.kind == "case" for guard in file.facts.guards_at(use.line))
        return is_tested or is_matched or "type: ignore" in file.lines[use.line - 1]

    def keeps_import(self, file: Source, name: str, line: int) -> bool:
        return file.path.endswith("__init__.py") or (name, "as") in pairwise(tokens_on(file, line, line))

    def must_be_awaited(self, code: str) -> bool:
        return re.match(r"(?:\s*@.*\n)*\s*async def ", code) is not None and "yield" not in code

    def holds_parsed_flags(self, values: list[Value]) -> bool:
        return _are_parsed_flags(values)


def _are_parsed_flags(values: list[Value]) -> bool:
    return any(isinstance(value, External) and value.name.endswith(PARSED_FLAGS) for value in values)


def _was_ours(resolver: Resolver, end: DeadEnd, gone: Offered, home: str) -> bool:
    if gone.flag:
        is_parsed = _are_parsed_flags(end.receivers) or bool(resolver.lookup.declared(PARSED, end.holder))
        return is_parsed and is_nowhere(resolver, gone.name)
    if end.before and resolver.binding(home, gone.scope, "__getattr__"):
        return False
    if not gone.scope:
        if end.before is None:
            return resolver.home == home and not hasattr(builtins, gone.name)
        return any(isinstance(value, Module) and resolver.file_of(value) == home for value in end.receivers)
    if end.receivers == [UNKNOWN]:
        return is_nowhere(resolver, gone.name) and len(parts(gone.name)) > 1
    klass = ClassId(home, gone.scope)
    having = (ClassId(*found) for found in resolver.lookup.declared(MEMBER, gone.name))
    if any(klass in resolver.lineage(other) for other in having):
        return False  # it has moved to subclasses
    return any(klass in resolver.lineage(v.klass) for v in end.receivers if isinstance(v, Instance | Type))
