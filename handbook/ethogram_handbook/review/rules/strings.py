"""Names that only text holds together: a status, an event, a column, a key or a path that changed at one end."""

import re
from collections.abc import Iterator

from ethogram_handbook.analysis.routes import requests_left
from ethogram_handbook.index.files import File
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.model.words import TOKEN
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import names_in
from ethogram_handbook.review.rules.gone import Swap, swaps, tells_of_the_past
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import folder_of, role_of, stem_of

_QUOTED_NAME = re.compile(r"""(?<=["'])/?[^\W\d]\w*[_.:/-][\w.:/-]*\w(?=["'])""")


def renamed_strings(survey: Survey) -> Iterator[Finding]:
    """A name kept in a string, such as a status, that the change swapped for a new one while other code has it."""
    for edit in survey.edits:
        for line, old, new in swaps(edit, _QUOTED_NAME):
            quoted = re.compile(rf"""(["']){re.escape(old)}\1""")
            # If the file still has it, or the other name is an old one, then one use was pointed elsewhere.
            if re.search(r"\d", old) or quoted.search(edit.new.text):
                continue
            others = (file for file in survey.holders(edit, *TOKEN.findall(new)) if file.path not in survey.every_edit)
            if any(new in file.text for file in others):
                continue
            why = f'still has "{old}", which {edit.path} has renamed to "{new}"'
            for file in survey.holders(edit, *TOKEN.findall(old)):
                if new not in file.text and not tells_of_the_past(file.path):
                    lines = names_in(file).lines_with(quoted)
                    yield from (Finding(Rule.RENAMED, why, Line.of(file, one), edit.went(line)) for one in lines)


def renamed_routes(survey: Survey) -> Iterator[Finding]:
    """A request that a route served before the change, and that none serves now."""
    for edit in survey.edits:
        for line, site in requests_left(survey.graph, edit.path, edit.old.facts):
            yield Finding(Rule.RENAMED, site.note, Line.of(survey.graph.files[site.path], site.line), edit.went(line))


def renamed_state(survey: Survey) -> Iterator[Finding]:
    """A column, an event or a config file's key that was renamed where it is defined, sent or received."""
    for edit in survey.every_edit.values():
        if role_of(edit.path) == "product" and not tells_of_the_past(edit.path):
            for swap in swaps(edit):
                for use in _uses_of(edit.old, swap.old):
                    if use.line in edit.removed and not _uses_of(edit.new, swap.old):
                        yield from _other_ends(survey, edit, swap, use)


def _uses_of(file: File, name: str) -> list[Use]:
    return [use for use in file.facts.uses if isinstance(use.subject, Named) and use.subject.name == name]


def _other_ends(survey: Survey, edit: Edit, swap: Swap, renamed: Use) -> Iterator[Finding]:
    assert isinstance(renamed.subject, Named)
    graph, kind = survey.graph, renamed.subject.kind
    is_definition = renamed.kind is UseKind.DEFINE and (kind == "column" or renamed.subject.within == "config")
    if kind != "tag" and not is_definition:
        return

    def uses(name: str) -> list[tuple[File, Use]]:
        paths = (path for path in graph.mentioning(name) if role_of(path) == "product" and not tells_of_the_past(path))
        files = survey.holders(edit, name, among=paths)
        found = ((file, use) for file in files for use in _uses_of(file, name))
        return [(file, use) for file, use in found if isinstance(use.subject, Named) and use.subject.kind == kind]

    left = uses(swap.old)
    if any(file.path not in survey.every_edit for file, _ in uses(swap.new)):
        return  # the change follows a name that was already there
    if all(use.kind is not renamed.kind for _, use in left):
        why = f"still uses `{swap.old}`, which {edit.path} has renamed to `{swap.new}`"
        for file, use in left:
            if swap.new not in file.text:
                yield Finding(Rule.RENAMED, why, Line.of(file, use.line), edit.went(swap.line))


def deleted_paths(survey: Survey) -> Iterator[Finding]:
    """A file that is gone, and that a string, a config file or a document still points to."""
    graph = survey.graph
    for edit in (edit for edit in survey.every_edit.values() if edit.is_deleted):
        paths = sorted(path for path in graph.mentioning(stem_of(edit.path)) if role_of(path) != "test")
        pointer = _pointer_to(survey, edit)
        for file in survey.holders(
            edit, stem_of(edit.path), among=(path for path in paths if not tells_of_the_past(path))
        ):
            lines = set(names_in(file).lines_with(pointer)) if pointer.search(file.text) else set()
            if file.language.is_code and file.summary.needs_links:
                lines &= {use.line for use in file.facts.uses if use.kind is UseKind.NAME}
            for line in sorted(lines.union(_lines_opening(survey, file, edit.path))):
                why = f"still points to {edit.path}, which is gone"
                yield Finding(Rule.RENAMED, why, Line.of(file, line), edit.first_change())


def _pointer_to(survey: Survey, edit: Edit) -> re.Pattern[str]:
    """Its whole path, and the end of its dotted one unless a package has taken its place."""
    location = edit.path.rpartition(".")[0]
    forms = [rf"(?<![\w/.-])(?:\./)?{re.escape(edit.path)}(?![\w/-])"] if folder_of(edit.path) else []
    is_replaced = any(path.startswith((f"{location}/", f"{location}.")) for path in survey.code)
    if forms and edit.old.language.checks.has_dotted_modules and not is_replaced:
        forms.append(rf"\b{re.escape('.'.join(location.split('/')[-2:]))}(?![\w-])")
    return re.compile("|".join(forms) or "(?!)")


def _lines_opening(survey: Survey, file: File, path: str) -> Iterator[int]:
    """Code in a file's folder, or a string with its folder, means it unless another file answers to the name."""
    for use in file.facts.uses if file.language.is_code else ():
        if isinstance(use.subject, Named) and use.subject.kind == "file":
            written = use.subject.name.lstrip("./")
            is_near = "/" in written or path.startswith(f"{folder_of(file.path)}/")
            others = survey.graph.resolver(file.path).lookup.paths_named(written.rpartition("/")[2])
            if is_near and f"/{path}".endswith(f"/{written}") and not others:
                yield use.line
