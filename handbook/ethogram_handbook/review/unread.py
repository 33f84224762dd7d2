"""The indexed files that the check needed and could not read in full."""

from collections.abc import Iterator

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.difference import Unchecked
from ethogram_handbook.source.paths import role_of


def _with_problems(graph: Graph) -> list[str]:
    return [path for path, file in graph.files.items() if file.summary.problem and file.language.is_code]


def unread_files(graph: Graph, edits: list[Edit]) -> Iterator[Unchecked]:
    """The edited files that were refused or do not parse, and other such code that may use what was changed."""
    for edit in edits:
        new, old = edit.new.facts, edit.old.facts
        reason = new.problem or (old.problem if old.skipped else "")
        if reason and not reason.startswith("binary"):
            # A fixture may be broken on purpose, and generated code is nobody's to finish.
            is_ours = (
                edit.new.language.is_code and role_of(edit.path) == "product" and not reason.startswith("minified")
            )
            yield Unchecked(edit.path, reason, is_ours)
        elif isinstance(edit.new.language, Outline) and role_of(edit.path) == "product":
            yield Unchecked(
                edit.path, "its language is only outlined, so its guards and calls were not compared", False
            )
    edited = {edit.path for edit in edits}
    troubled = [path for path in graph.summarised(_with_problems) if path not in edited]
    names = _altered_names(edits) if troubled else []
    for path in troubled if names else ():
        summary = graph.files[path].summary
        if not summary.skipped:
            if name := next((name for name in names if path in graph.mentioning(name)), None):
                yield Unchecked(
                    path, f"it names `{name}`, and was read only in part: {summary.problem}", role_of(path) == "product"
                )
        elif role_of(path) == "product" and not summary.problem.startswith(("binary", "minified")):
            yield Unchecked(path, summary.problem, is_code=False)


def _altered_names(edits: list[Edit]) -> list[str]:
    """What the change removed, or gave another signature."""
    names = []
    for edit in edits:
        for symbol in edit.old.facts.symbols[1:] if edit.old.language.is_code else ():
            now = edit.new.symbol(symbol.name)
            if now is None or now.parameters != edit.old.facts.symbols[edit.old.facts.named[symbol.name]].parameters:
                names.append(symbol.short)
    return names
