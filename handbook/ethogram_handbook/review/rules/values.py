"""A value that the change replaced is held against the literals that feed the same state, and against documents."""

from collections.abc import Iterator

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.literals import LiteralValue, Operand, operands_on
from ethogram_handbook.analysis.values import Twin, twins_of
from ethogram_handbook.index.files import File
from ethogram_handbook.model import trees
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, key_of, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of
from ethogram_handbook.source.search import has_word

_MOST_VALUES = 20
_LONGEST_HUNK = 30


def equal_values(survey: Survey) -> Iterator[Finding]:
    edits = (edit for edit in survey.every_edit.values() if role_of(edit.path) == "product")
    for edit in edits:
        for old, successor in survey.first(_MOST_VALUES, _replaced(edit), edit, "replaced values"):
            if not _has_moved(survey, edit, old.line):
                yield from _twins(survey, edit, old, successor)
                yield from _old_defaults(survey, edit, old, successor)


def _twins(survey: Survey, edit: Edit, old: Operand, successor: Operand) -> Iterator[Finding]:
    if old.literal and _is_setting(old.literal):
        for twin in twins_of(FlowGraph(survey.reader(edit)), successor, old.literal):
            path, line = twin.operand.path, twin.operand.line
            is_another = survey.is_added(path, line) or _is_a_namesake(survey, path, line)
            if not is_another and _is_one_setting(survey, twin, edit, successor):
                left = Line.of(survey.graph.files[path], line)
                yield Finding(Rule.EQUAL_VALUE, twin.site.note, left, edit.went(old.line))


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


def _old_defaults(survey: Survey, edit: Edit, old: Operand, new: Operand) -> Iterator[Finding]:
    """A document may know a setting by the key or the variable of the environment that it is read from."""
    if not (old.literal and new.literal and edit.path in survey.code):
        return
    sources = (one.name for one in names_in(edit.new).on(new.line) if one.role in (Role.MEMBER, Role.TEXT))
    for name in (name for name in dict.fromkeys([new.name, *sources]) if len(parts(name)) > 1):
        why = f"gives `{name}` as {old.literal.written}, which {edit.path} has changed to {new.literal.written}"
        documents = (file for file in survey.holders(edit, name, anywhere=True) if file.language.is_prose)
        for file in (file for file in documents if role_of(file.path) != "test"):
            for number, line in enumerate(file.lines, 1):
                is_left = has_word(key_of(line), key_of(name)) and not survey.is_added(file.path, number)
                if is_left and _states(line, old.literal) and not _states(line, new.literal):
                    yield Finding(Rule.OLD_DEFAULT, why, Line.of(file, number), edit.came(new.line))


def _states(line: str, literal: LiteralValue) -> bool:
    """A line of prose or of a table says it. An example that sets the name to some value does not."""
    value = literal.value
    forms = [value] if isinstance(value, str) else [f"{value:{comma}}".removesuffix(".0") for comma in ("", ",", "_")]
    head, sign, _ = line.replace(":", "=").partition("=")
    is_example = sign and key_of(head).removeprefix("export ").strip(" \t\"'").replace(".", "").isalnum()
    return any(has_word(line, form, "-.") for form in forms) and (not is_example or "default" in line.lower())


def _replaced(edit: Edit) -> Iterator[tuple[Operand, Operand]]:
    """Each literal that went, with what has taken its place."""
    for hunk in (hunk for hunk in edit.hunks if 0 < len(hunk.went) <= _LONGEST_HUNK and hunk.came):
        came = operands_on(edit.new, hunk.came[: 3 * _LONGEST_HUNK])
        for old in operands_on(edit.old, hunk.went):
            if old.literal is None or not old.literal.is_distinctive:
                continue
            successors = [one for one in came if one.place == old.place]
            is_kept = any(one.literal and one.literal.means(old.literal) for one in successors)
            if successors and (not is_kept or any(_reads_the_environment(edit.new, one) for one in successors)):
                yield old, next((one for one in successors if one.literal and not is_kept), successors[0])


def _reads_the_environment(file: File, operand: Operand) -> bool:
    use = getattr(operand.node, "state" if type(operand.node) is trees.Call else "use", trees.NO_USE)
    return use != trees.NO_USE and getattr(file.facts.uses[use].subject, "kind", "") == "env"


def _is_setting(value: LiteralValue) -> bool:
    """A word is more often one of several states than a setting. A model's name, a version or an address is one."""
    text = value.value
    return not isinstance(text, str) or (" " not in text and any(one.isdigit() or one == "/" for one in text))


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
