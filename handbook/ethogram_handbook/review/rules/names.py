"""Names and files that a change removed while they are still used."""

from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.checks import DeadEnd, Offered
from ethogram_handbook.link.signatures import misfit
from ethogram_handbook.model.uses import Use, UseKind
from ethogram_handbook.model.values import UNKNOWN
from ethogram_handbook.model.words import stems
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import names_in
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
                    why, left = (
                        f"still uses `{gone.name}`, which is gone from {edit.path}",
                        line_of(file, use, gone.name),
                    )
                    ends = (end for end in checks.dead_ends(resolver, use) if end.name == gone.name and gone.scope)
                    untyped = next((end for end in ends if end.receivers == [UNKNOWN]), None)
                    if untyped is None or _may_be_ours(file, use, untyped, edit, gone):
                        yield Finding(Rule.RENAMED if untyped else Rule.REMOVED_NAME, why, left, _removal(edit, gone))


def _may_be_ours(file: File, use: Use, end: DeadEnd, edit: Edit, gone: Offered) -> bool:
    """An untyped value proves nothing. It counts if the call fits, and its name or its file suits the class."""
    old = edit.old.symbol(f"{gone.scope}.{gone.name}")
    arguments = use.arguments if use.names[-1] == gone.name else None
    if old and old.kind == "function" and arguments and misfit(old.parameters, arguments):
        return False
    is_inside = file.path == edit.path and file.facts.symbols[use.owner].parent == gone.scope
    knows_it = not is_inside and any(names_in(file).of(name) for name in (gone.scope, stem_of(edit.path)))
    return knows_it or not set(stems(end.holder)).isdisjoint(stems(gone.scope))


def _users(graph: Graph, edit: Edit, name: str) -> list[File]:
    """The files that have this word, and whose names are resolved as the edited file's are."""
    files = (graph.files[path] for path in sorted(graph.mentioning(name)))
    return [file for file in files if file.language.resolver == edit.old.language.resolver]


def line_of(file: File, use: Use, name: str) -> Line:
    """A use may start some lines above its name."""
    lines = (one.line for one in names_in(file).of(name) if one.name == name and 0 <= one.line - use.line < 40)
    return Line.of(file, next(lines, use.line))


def _removal(edit: Edit, gone: Offered) -> Line:
    symbol = edit.old.symbol(f"{gone.scope}.{gone.name}" if gone.scope else gone.name)
    naming = [one.line for one in names_in(edit.old).of(gone.flag or gone.name) if one.line in edit.removed]
    own = [line for line in naming if symbol and line >= symbol.start]
    return edit.went((own or naming)[0]) if naming else edit.first_change()
