"""An import or a local variable that the change added, and that nothing uses: the code that it was for is missing."""

from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.stream import tokens_on
from ethogram_handbook.model.trees import Name, Unary
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Occurrence, Role, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.search import has_word

_PRAGMAS = ("noqa", "unused")
"""In a comment beside it, these tell a linter that a name is idle on purpose."""


def unused_names(survey: Survey) -> Iterator[Finding]:
    for edit in (edit for edit in survey.edits if edit.path in survey.code and not edit.new.facts.problem):
        for one in (one for line in sorted(edit.added) for one in names_in(edit.new).on(line)):
            if one.role is Role.IMPORT:
                yield from _unused_import(survey, edit, one)
            elif one.role is Role.LOCAL and _is_idle(edit, one):
                why = f"sets the new `{one.name}`, and never uses it"
                yield Finding(Rule.UNUSED_NAME, why, edit.came(one.line), edit.came(one.line))


def _is_idle(edit: Edit, local: Occurrence) -> bool:
    """To unpack a value or to loop, code may have to name what it does not need."""
    function, names = edit.new.facts.symbols[local.owner], names_in(edit.new)
    if function.kind != "function" or local.name.startswith("_"):
        return False
    if any(function.start <= one.line <= function.end for one in names.of(local.name) if one is not local):
        return False
    given = [one for one in edit.new.facts.operations_at(local.line) if one.start == local.line and one.target]
    target = given[0].target if len(given) == 1 and given[0].how == "=" else None
    home = edit.new.facts.home_of(target.scope, target.name) if isinstance(target, Name) else None
    is_plain = f"{home}.".startswith(f"{function.name}.")
    is_taken_out = is_plain and isinstance(value := given[0].value, Unary) and value.operator not in ("await", "?")
    was_there = any(one.role is Role.LOCAL for one in names_in(edit.old).of(local.name))
    is_reached = any(one.name == "locals" for one in names.within(local.owner))
    is_suspect = is_plain and not (is_taken_out or was_there or is_reached)
    return is_suspect and _is_alone(edit.new, local, function.start, function.end)


def _is_alone(file: File, one: Occurrence, start: int, end: int) -> bool:
    """Whether these lines have a name just once, in their types and strings too, and not on purpose."""
    is_meant = any(has_word(file.lines[one.line - 1], pragma) for pragma in _PRAGMAS)
    tokens = [] if is_meant else tokens_on(file, start, end)
    return sum(has_word(token, one.name) for token in tokens) == 1


def _unused_import(survey: Survey, edit: Edit, one: Occurrence) -> Iterator[Finding]:
    """Only of what the project defines, as a library may be imported for what importing it does."""
    file, names = edit.new, names_in(edit.new)
    if names_in(edit.old).of(one.name) or any(other.role is not Role.IMPORT for other in names.of(one.name)):
        return
    imports = sorted((at for at in names.within(0) if at.role is Role.IMPORT), key=lambda at: abs(at.line - one.line))
    listed = {at.name: at for each in file.facts.enumerations if each.name == "__all__" for at in each.members}
    beside = [at.name for at in imports if at.name != one.name][:6]
    if len(listed.keys() & beside) >= max(2, len(beside) - 2):
        nearest = next(listed[name] for name in beside if name in listed)
        why = f"lists `{nearest.name}` and the imports beside it, but not the new `{one.name}`, which nothing uses"
        yield Finding(Rule.MISSING_MEMBER, why, Line.of(file, nearest.line), edit.came(one.line))
        return
    if not any(found.name == one.name for found in survey.graph.definitions(one.name)):
        return
    is_bound = file.facts.home_of("", one.name) is not None
    is_idle = is_bound and not file.language.checks.keeps_import(file, one.name, one.line)
    if is_idle and _is_alone(file, one, 1, len(file.lines)):
        why = f"imports the new `{one.name}`, and never uses it"
        yield Finding(Rule.UNUSED_NAME, why, edit.came(one.line), edit.came(one.line))
