"""A constant that a new setting has replaced in some places, and that others still read."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.trees import Constant, Expression, Record, Template
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Occurrence, Role, key_of, names_in, nodes_on
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import folder_of, stem_of


class _Constant(NamedTuple):
    name: str
    modules: tuple[str, str]
    """What may stand before it, with a dot."""
    value: Expression | None

    def is_read_by(self, one: Occurrence) -> bool:
        """A field of the same name is not it."""
        is_ours = one.role is Role.READ or (
            one.role is Role.MEMBER and (self.name.isupper() or one.holder in self.modules)
        )
        return one.name == self.name and is_ours

    def is_on(self, file: File, line: int) -> bool:
        return any(map(self.is_read_by, names_in(file).on(line)))


def replaced_constants(survey: Survey) -> Iterator[Finding]:
    seen = set()
    for edit in survey.edits:
        for hunk in edit.hunks:
            for constant, setting in _replacements(survey, edit, hunk):
                if constant.name not in seen:
                    seen.add(constant.name)
                    yield from _other_readers(survey, edit, constant, setting)


def _replacements(survey: Survey, edit: Edit, hunk: Hunk) -> Iterator[tuple[_Constant, Occurrence]]:
    came = [one for line in hunk.came for one in names_in(edit.new).on(line)] if hunk.went else []
    went = [one for line in hunk.went for one in names_in(edit.old).on(line)] if came else []
    for name in dict.fromkeys(one.name for one in went if not one.name.islower()):
        constant = _constant(survey, name)
        if constant and any(map(constant.is_read_by, went)) and not any(map(constant.is_read_by, came)):
            settings = {one.name: one for one in came if not one.name.isupper()}.values()
            if setting := next((one for one in settings if _stands_for(survey, one.name, constant)), None):
                yield constant, setting


def _constant(survey: Survey, name: str) -> _Constant | None:
    homes = [one for one in survey.graph.definitions(name) if one.path in survey.code]
    homes = homes if name.isupper() else [one for one in homes if one.name == name]
    if len(homes) != 1 or homes[0].kind != "variable":
        return None
    path = homes[0].path
    stores = [one for one in survey.graph.files[path].facts.operations(homes[0].symbol) if one.kind == "store"]
    value = stores[0].value if stores else None
    modules = (stem_of(path), folder_of(path).rpartition("/")[2])
    return None if isinstance(value, Record) else _Constant(name, modules, value)  # a table has other uses


def _stands_for(survey: Survey, name: str, constant: _Constant) -> bool:
    """Whether the change declared this name as the constant's own, or with the constant or its value as a default."""
    is_declared, is_tied = False, key_of(name) == key_of(constant.name)
    is_distinctive = constant.value not in (None, Constant(0), Constant(1))
    for edit in survey.edits:
        for one in (one for one in names_in(edit.new).of(name) if one.line in edit.added):
            is_declared |= one.role in (Role.FIELD, Role.PARAMETER)
            if one.role in (Role.FIELD, Role.PARAMETER, Role.WRITE, Role.ENTRY, Role.LOCAL):
                is_derived = any(other.holder == constant.name for other in names_in(edit.new).within(one.owner))
                is_tied |= (constant.is_on(edit.new, one.line) and not is_derived) or (
                    is_distinctive and constant.value in list(nodes_on(edit.new, one.line))
                )
    return is_declared and is_tied


def _other_readers(survey: Survey, edit: Edit, constant: _Constant, setting: Occurrence) -> Iterator[Finding]:
    """A default or a fallback of the setting is no rival to it."""
    why = f"still reads `{constant.name}`, which `{setting.name}` has replaced in {edit.path}"
    for file in survey.holders(edit, constant.name):
        for one in filter(constant.is_read_by, names_in(file).of(constant.name)):
            beside = [other for other in names_in(file).on(one.line) if other is not one]
            is_default = any(other.name == setting.name or other.role is Role.PARAMETER for other in beside)
            is_in_message = any(isinstance(node, Template) for node in nodes_on(file, one.line))
            is_at_work = is_in_message or (file.facts.symbols[one.owner].kind == "function")
            if is_at_work and not is_default and not survey.is_added(file.path, one.line):
                yield Finding(Rule.REPLACED_CONSTANT, why, Line.of(file, one.line), edit.came(setting.line))
