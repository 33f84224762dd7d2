"""What the check of a change can prove in TypeScript and JavaScript."""

from ethogram_handbook.languages.checks import Offered, TypedChecks
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.languages.tokens.stream import tokens_on
from ethogram_handbook.languages.tokens.syntax import Source
from ethogram_handbook.model.chains import Op, Root
from ethogram_handbook.model.scopes import EXPORTS
from ethogram_handbook.model.uses import Use, UseKind
from ethogram_handbook.model.values import UNKNOWN, ClassId
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import folder_of, joined

_UNTYPED = (".js", ".jsx", ".mjs", ".cjs")
_NARROWING = (" instanceof ", "' in ", '" in ', "@ts-")
# A platform has too many globals to list, but they are single words or begin in a few known ways.
_GLOBAL_STARTS = ("__", "parse", "is", "encode", "decode", "set", "clear", "structured", "queue", "request")


class ScriptChecks(TypedChecks):
    overrides_take_all = False
    module_scope = EXPORTS

    def misses(self, resolver: Resolver, use: Use, gone: Offered, home: str, lines: list[str]) -> bool:
        return super().misses(resolver, use, gone, home, lines) and not _may_be_narrowed(resolver, use, gone, lines)

    def is_unbound(self, resolver: Resolver, use: Use, name: str, *, is_ours: bool) -> bool:
        """A script that imports nothing shares its names with other scripts."""
        is_module = any(one.kind is UseKind.IMPORT for one in resolver.lookup.home_facts.uses)
        return is_ours and is_module and len(parts(name)) > 1 and not resolver.home.endswith(".d.ts")

    def imports_missing(self, resolver: Resolver, use: Use, gone: str) -> bool:
        chain = use.chain
        if chain is None or chain.root is not Root.IMPORT or not chain.name.startswith("."):
            return False
        meant = joined(folder_of(resolver.home), chain.name)
        is_it = meant == gone or gone.rpartition(".")[0] in (meant, meant.removesuffix(".js"), f"{meant}/index")
        return is_it and resolver.module(chain.name, resolver.home) == UNKNOWN

    def enforces_call(self, caller: str, caller_text: str, *, is_certain: bool) -> bool:
        return is_certain and not caller.endswith(_UNTYPED) and "@ts-" not in caller_text

    def is_ambient(self, file: Source, name: str) -> bool:
        tokens = tokens_on(file, 1, len(file.lines)) if "declare" in file.text else []
        declared = (tokens[at + 1 : at + 3] for at, token in enumerate(tokens) if token == "declare")
        return file.path.endswith(".d.ts") or any("global" in pair or name in pair for pair in declared)

    def keeps_import(self, file: Source, name: str, line: int) -> bool:
        return False

    def was_in_scope(self, resolver: Resolver, use: Use, name: str, home: str) -> bool:
        is_class_like = name[0].isupper() and not name.isupper()
        may_be_global = len(parts(name)) < 2 or is_class_like or name.startswith(_GLOBAL_STARTS)
        return resolver.home == home and not may_be_global

    def class_had(self, resolver: Resolver, klass: ClassId, scope: str, home: str) -> bool:
        if resolver.home.endswith(_UNTYPED) or klass.path.endswith(_UNTYPED):
            return False  # any code may add a member to a JavaScript object
        return ClassId(home, scope) in resolver.lineage(klass)


def _may_be_narrowed(resolver: Resolver, use: Use, gone: Offered, lines: list[str]) -> bool:
    """A test such as `instanceof` can narrow a value to a type that has the member, and a cast allows more fields."""
    if use.kind is UseKind.IMPORT or use.chain is None or gone.name not in use.chain.steps:
        return False
    owner = resolver.lookup.home_facts.symbols[use.owner]
    is_cast = Op.EXPECTED in use.chain.steps and any(" as " in line for line in lines[use.line - 1 : owner.end])
    return is_cast or any(sign in line for line in lines[owner.start - 1 : use.line] for sign in _NARROWING)
