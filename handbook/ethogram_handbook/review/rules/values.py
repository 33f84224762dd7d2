"""A value that the change replaced is held against its equals: the literals that feed the same state."""

import re
from collections.abc import Iterator

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.literals import LiteralValue, Operand, operands_on
from ethogram_handbook.analysis.values import Twin, twins_of
from ethogram_handbook.index.files import File
from ethogram_handbook.model import trees
from ethogram_handbook.model.words import TOKEN, clip, parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, key_of, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_MOST_VALUES = 20
_LONG_TEXT = 16
_LONGEST_HUNK = 30


def equal_values(survey: Survey) -> Iterator[Finding]:
    edits = (edit for edit in survey.every_edit.values() if role_of(edit.path) == "product")
    replaced = (
        (edit, *found)
        for edit in edits
        for found in survey.first(_MOST_VALUES, _replaced(edit), edit, "replaced values")
    )
    for edit, old_line, value, successor in replaced:
        if _has_moved(survey, edit, old_line):
            continue
        for twin in twins_of(FlowGraph(survey.reader(edit)), successor, value):
            path, line = twin.operand.path, twin.operand.line
            is_another = survey.is_added(path, line) or _is_a_namesake(survey, path, line)
            if not is_another and _is_one_setting(survey, twin, edit, successor):
                left = Line.of(survey.graph.files[path], line)
                yield Finding(Rule.EQUAL_VALUE, twin.site.note, left, edit.went(old_line))
        if isinstance(value.value, str) and len(value.value) >= _LONG_TEXT and value.value not in edit.new.text:
            yield from _same_lines(survey, edit, edit.went(old_line), value.value)
        if isinstance(value.value, float):
            yield from _same_fallbacks(survey, edit, old_line, value.written)


def _is_a_namesake(survey: Survey, path: str, line: int) -> bool:
    """Beside an edited `header.margin`, `footer.margin` is another setting."""
    edit = survey.every_edit.get(path)
    if edit is None:
        return False
    went = [one for at in edit.removed for one in names_in(edit.old).on(at) if one.role is Role.MEMBER]
    here = [one for one in names_in(edit.new).on(line) if one.role is Role.MEMBER]
    holders = ({other.holder for other in went if other.name == one.name} for one in here)
    return any(found and one.holder not in found for one, found in zip(here, holders, strict=True))


def _has_moved(survey: Survey, edit: Edit, old_line: int) -> bool:
    """Whether the change wrote the very line again elsewhere, so that the value stands as it did."""
    code = edit.went(old_line).code
    return any(other.came(line).code == code for other in survey.edits for line in other.added)


def _same_fallbacks(survey: Survey, edit: Edit, old_line: int, number: str) -> Iterator[Finding]:
    """What stands in when the same name has no value: `get("max_steps", 25)` or `maxSteps ?? 25`."""
    fallback = re.compile(
        rf"""(\w+)(?:["'], ?|["']?[)\]]? (?:or|\?\?|\|\|) |\.unwrap_or\(){re.escape(number)}(?![\w.])"""
    )
    for name in dict.fromkeys(one.name for one in names_in(edit.old).on(old_line) if len(parts(one.name)) > 1):
        for file in survey.holders(edit, name):
            for one in names_in(file).of(name):
                found = fallback.search(file.lines[one.line - 1])
                is_namesake = _is_a_namesake(survey, file.path, one.line)
                if (
                    found
                    and key_of(found[1]) == one.key
                    and not is_namesake
                    and not survey.is_added(file.path, one.line)
                ):
                    why = f"has its own `{number}`, which also stands for `{name}`"
                    yield Finding(Rule.EQUAL_VALUE, why, Line.of(file, one.line), edit.went(old_line))


def _same_lines(survey: Survey, edit: Edit, went: Line, text: str) -> Iterator[Finding]:
    """An address or the like needs no shared state to be one value, when the whole line is the same."""
    words = TOKEN.findall(text)
    why = f"has the same line, with the `{clip(text, 60)}` that {went.path} has replaced"
    for file in survey.holders(edit, *words) if words else ():
        for number, code in enumerate(file.lines, 1):
            if text in code and " ".join(code.split()) == went.code and len(went.code) > len(text) + 8:
                yield Finding(Rule.EQUAL_VALUE, why, Line.of(file, number), went)


def _replaced(edit: Edit) -> Iterator[tuple[int, LiteralValue, Operand]]:
    """Each literal that went, with its line and what has taken its place."""
    for hunk in (hunk for hunk in edit.hunks if 0 < len(hunk.went) <= _LONGEST_HUNK and hunk.came):
        came = operands_on(edit.new, hunk.came[: 3 * _LONGEST_HUNK])
        for old in operands_on(edit.old, hunk.went):
            if old.literal is None or not _is_setting(old.literal):
                continue
            successors = [one for one in came if one.place == old.place]
            is_kept = any(one.literal and one.literal.means(old.literal) for one in successors)
            if successors and (not is_kept or any(_reads_the_environment(edit.new, one) for one in successors)):
                yield old.line, old.literal, successors[0]


def _reads_the_environment(file: File, operand: Operand) -> bool:
    use = getattr(operand.node, "state" if type(operand.node) is trees.Call else "use", trees.NO_USE)
    return use != trees.NO_USE and getattr(file.facts.uses[use].subject, "kind", "") == "env"


def _is_setting(value: LiteralValue) -> bool:
    """A word is more often one of several states than a setting. A model's name, a version or an address is one."""
    is_text = isinstance(value.value, str)
    return value.is_distinctive and (not is_text or re.fullmatch(r"\S*[\d/]\S*", str(value.value)) is not None)


def _is_one_setting(survey: Survey, twin: Twin, edit: Edit, successor: Operand) -> bool:
    """One function may set a counter twice, and two calls may well pass a function the same small number."""
    if (twin.operand.path, twin.operand.owner) == (edit.path, successor.owner):
        return False
    own, theirs = (survey.graph.files[one.path].facts.symbols[one.owner] for one in (successor, twin.operand))
    are_two_constants = own.kind == theirs.kind == "variable" and key_of(own.short) != key_of(theirs.short)
    if are_two_constants and any("(" in name for name in twin.shared):
        return False  # each caller has named a value of its own
    is_small = twin.literal.value == 2 and not twin.literal.is_duration
    return twin.is_by_name or not is_small or any("(" not in name for name in twin.shared)
