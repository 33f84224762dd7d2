"""An import or a local variable that the change added, and that nothing uses: the code that it was for is missing."""

import re
from collections.abc import Iterator

from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Occurrence, Role, names_in
from ethogram_handbook.review.survey import Survey

_ON_PURPOSE = re.compile(r"noqa|unused|\b(?:export|pub)\b|\b(\w+) as \1\b")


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
    function = edit.new.facts.symbols[local.owner]
    code = edit.new.source(function.start, function.end)
    is_plain = re.match(rf"(?:(?:const|let) )?{re.escape(local.name)}(?::[^=]+)? :?= ", edit.came(local.line).code)
    if not is_plain or function.kind != "function" or local.name.startswith("_") or "locals()" in code:
        return False
    was_there = any(one.role is Role.LOCAL for one in names_in(edit.old).of(local.name))
    is_kept = was_there or _ON_PURPOSE.search(edit.came(local.line).code)
    return not is_kept and len(re.findall(rf"\b{re.escape(local.name)}\b", code)) == 1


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
    start = max((use.line for use in file.facts.uses if one.name in use.names and use.line <= one.line), default=1)
    opening = next((at for at in range(start, 0, -1) if re.search(r"\b(?:import|export|use)\b", file.lines[at - 1])), 1)
    is_trait = file.language.name == "rust" and one.name[0].isupper()
    is_passed_on = file.path.endswith("__init__.py") or _ON_PURPOSE.search(file.source(opening, one.line))
    is_alone = len(re.findall(rf"\b{re.escape(one.name)}\b(?! as )", file.text)) == 1
    if is_alone and not is_trait and not is_passed_on and f"{one.name} as " not in file.text:
        why = f"imports the new `{one.name}`, and never uses it"
        yield Finding(Rule.UNUSED_NAME, why, edit.came(one.line), edit.came(one.line))
