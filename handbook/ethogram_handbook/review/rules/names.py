"""Names and files that a change removed while they are still used, and names that it uses without defining."""

import re
from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.checks import DeadEnd, Offered, is_nowhere
from ethogram_handbook.languages.conventions import HOLDS_FLAGS
from ethogram_handbook.languages.resolver import Resolver
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.ids import kind_of
from ethogram_handbook.model.uses import Use, UseKind
from ethogram_handbook.model.values import ClassId, Instance, Module, Type
from ethogram_handbook.model.words import stems
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, names_in
from ethogram_handbook.source.paths import stem_of


def removed_names(graph: Graph, edit: Edit) -> Iterator[Finding]:
    if edit.is_new or edit.new.facts.problem:
        return  # what is missing may only be unreadable
    checks = edit.old.language.checks
    still_there = {(one.scope, one.name, bool(one.flag)) for one in checks.offered(edit.new.facts)}
    if edit.is_deleted:
        for file in _users(graph, edit, stem_of(edit.path)):
            resolver = graph.resolver(file.path)
            for use in file.facts.uses:
                if use.kind is UseKind.IMPORT and checks.imports_missing(resolver, use, edit.path):
                    why = f"still imports {edit.path}, which is gone"
                    yield Finding(Rule.REMOVED_NAME, why, Line.of(file, use.line), edit.first_change())
    for gone in sorted(checks.offered(edit.old.facts)):
        if (gone.scope, gone.name, bool(gone.flag)) in still_there:
            continue
        for file in _users(graph, edit, gone.name):
            resolver = graph.resolver(file.path)
            for use in file.facts.uses:
                if gone.name in use.names and checks.misses(resolver, use, gone, edit.path, file.lines):
                    why = f"still uses `{gone.name}`, which is gone from {edit.path}"
                    yield Finding(Rule.REMOVED_NAME, why, _line_of(file, use, gone.name), _removal(edit, gone))


def _users(graph: Graph, edit: Edit, name: str) -> list[File]:
    """The files that have this word, and whose names are resolved as the edited file's are."""
    files = (graph.files[path] for path in sorted(graph.mentioning(name)))
    return [file for file in files if file.language.resolver == edit.old.language.resolver]


def _line_of(file: File, use: Use, name: str) -> Line:
    """A use may start some lines above its name."""
    lines = range(use.line, min(use.line + 40, len(file.lines) + 1))
    word = re.compile(rf"\b{re.escape(name)}\b")
    return Line.of(file, next((line for line in lines if word.search(file.lines[line - 1])), use.line))


def _removal(edit: Edit, gone: Offered) -> Line:
    symbol = edit.old.symbol(f"{gone.scope}.{gone.name}" if gone.scope else gone.name)
    naming = [line for line in sorted(edit.removed) if (gone.flag or gone.name) in edit.old.lines[line - 1]]
    own = [line for line in naming if symbol and line >= symbol.start]
    return edit.went((own or naming)[0]) if naming else edit.first_change()


def undefined_names(graph: Graph, edit: Edit) -> Iterator[Finding]:
    """The change uses something that does not exist yet, so the file that should have it was missed."""
    if edit.is_deleted:
        return
    resolver, checks = graph.resolver(edit.path), edit.new.language.checks
    before = {name for use in edit.old.facts.uses for name in use.names}
    for use in edit.new.facts.uses:
        is_import = use.kind is UseKind.IMPORT
        is_fresh = not before.issuperset(use.names) or (is_import and use.line in edit.added)
        if not is_fresh or use.kind is UseKind.WRITE:
            continue
        for end in checks.dead_ends(resolver, use, inherited=True):
            if end.before and not end.name.startswith("__") and (is_import or end.name not in before):
                yield from _undefined(graph, edit, resolver, use, end)


def _undefined(graph: Graph, edit: Edit, resolver: Resolver, use: Use, end: DeadEnd) -> Iterator[Finding]:
    name, user = end.name, edit.new.facts.symbols[use.owner].name or edit.path
    holder, changed = end.receivers[0], _line_of(edit.new, use, end.name)
    why = f"has no `{name}`, which `{user}` now uses"
    if len(end.receivers) == 1 and isinstance(holder, Module):
        home = resolver.file_of(holder)
        if home and home != edit.path and resolver.lacks(holder, name):
            yield Finding(Rule.UNDEFINED_NAME, why, _nearest_in_name(graph.files[home], "", name), changed)
    elif not is_nowhere(resolver, name):
        return
    elif len(end.receivers) == 1 and isinstance(holder, Instance | Type):
        home = holder.klass.path
        symbol = graph.symbol(holder.klass.node)
        # Other code may set the attribute from outside, and a subclass that is not in sight may define it.
        is_unknown = all(name not in graph.files[path].text for path in graph.mentioning(name) if path == home)
        is_lacking = resolver.lacks(holder, name) or _is_no_field(graph, resolver, holder.klass, use, name)
        if symbol and is_unknown and is_lacking and not _is_written(graph, name):
            yield Finding(
                Rule.UNDEFINED_NAME,
                f"`{symbol.name}` {why}",
                _beside_its_siblings(graph.files[home], symbol, edit, use, name),
                changed,
            )
    elif HOLDS_FLAGS.search(end.holder) and (flag := _other_flag(graph, edit.path, end)):
        file = graph.files[flag.path]
        if not re.search(rf"""["']{re.escape(name)}["']""", file.text) and not _is_written(graph, name):
            why = f"defines no flag for `{name}`, which `{user}` now reads"
            yield Finding(Rule.UNDEFINED_NAME, why, Line.of(file, flag.line), changed)


def _is_no_field(graph: Graph, resolver: Resolver, klass: ClassId, use: Use, name: str) -> bool:
    """A library's base for records gives methods and its own settings, but no field."""
    own = {
        one.name: (graph.files[one.path], found) for one in resolver.lineage(klass) if (found := graph.symbol(one.node))
    }
    is_read = use.kind is UseKind.READ and use.names[-1] == name and not name.startswith(("_", "model_"))
    sources = ((file.language.checks, file.source(symbol.start, symbol.end)) for file, symbol in own.values())
    return is_read and all(checks.declares_every_field(code, set(own)) for checks, code in sources)


def _beside_its_siblings(home: File, klass: Symbol, edit: Edit, use: Use, name: str) -> Line:
    """Where the class declares the member that is used nearest to the missing one, from the same holder."""
    holder = use.names[-2:-1]
    others = [one for one in names_in(edit.new).within(use.owner) if [one.holder] == holder and one.role is Role.MEMBER]
    for other in sorted(others, key=lambda one: abs(one.line - use.line))[:6] if use.kind is not UseKind.CALL else ():
        for found in names_in(home).of(other.name):
            if found.role in (Role.FIELD, Role.WRITE) and klass.start <= found.line <= klass.end:
                return Line.of(home, found.line)
    return _nearest_in_name(home, klass.name, name)


def _nearest_in_name(file: File, klass: str, name: str) -> Line:
    """Where a module or a class defines what is most like a name, or else where its last definition is."""
    words = set(stems(name))
    members = [symbol for symbol in file.facts.symbols[1:] if symbol.parent == klass]
    nearest = max(
        reversed(members), key=lambda one: len(words.intersection(stems(one.short))), default=file.symbol(klass)
    )
    return Line.of(file, defining_line(file, nearest.start) if nearest else 1)


def _is_written(graph: Graph, name: str) -> bool:
    """Whether anything sets an attribute of this name, or probes for one."""
    files = [graph.files[path] for path in sorted(graph.mentioning(name))]
    is_set = any(use.kind is UseKind.WRITE and use.names[-1:] == [name] for file in files for use in file.facts.uses)
    return is_set or any(re.search(rf"""attr\(.*["']{re.escape(name)}["']""", file.text) for file in files)


def _other_flag(graph: Graph, reader: str, end: DeadEnd) -> Edge | None:
    """Where the other flags that are read from the same holder are defined."""
    reads = (edge for edge in graph.links(reader).edges if edge.kind == "reads" and kind_of(edge.target) == "flag")
    flags = [edge.target for edge in reads if (use := graph.use_of(edge)) and end.holder in use.names][:5]
    definitions = [
        edge for flag in flags for edge in graph.incoming(flag, {"defines"}, graph.mentioning(flag.partition(":")[2]))
    ]
    counts = Counter((edge.path, edge.owner) for edge in definitions)
    return max(definitions, key=lambda edge: counts[edge.path, edge.owner], default=None)
