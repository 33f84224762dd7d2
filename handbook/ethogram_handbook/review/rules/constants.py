"""A constant that a new setting has replaced in some places, and that others still read."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import Survey
from ethogram_handbook.review.patterns.text import Role, Text, key_of
from ethogram_handbook.source.paths import folder_of, stem_of

_MOST_LINES = 30  # of one hunk


class _Constant(NamedTuple):
    name: str
    modules: tuple[str, str]
    """What may stand before it, with a dot."""
    value: list[str]

    def is_on(self, text: Text, line: int) -> bool:
        """A field of the same name is not it."""
        tokens = text.tokens(line)
        places = (at for at, token in enumerate(tokens) if token == self.name)
        places = (at for at in places if tokens[at + 1 : at + 2] != ["["] or self.value[:1] != ["{"])  # nor is a lookup
        return any(self.name.isupper() or tokens[at - 1] != "." or tokens[at - 2] in self.modules for at in places)


def replaced_constants(survey: Survey, edits: list[Edit]) -> Iterator[Finding]:
    seen = set()
    for edit in survey.edits:
        for hunk in edit.hunks:
            for constant, setting, line in _replacements(survey, edit, hunk):
                if constant.name not in seen:
                    seen.add(constant.name)
                    yield from _other_readers(survey, constant, setting, edit.came(line))


def _replacements(survey: Survey, edit: Edit, hunk: Hunk) -> Iterator[tuple[_Constant, str, int]]:
    old, new = survey.text(edit.old), survey.text(edit.new)
    came = {new.spelling(line, key): line for line in hunk.came[:_MOST_LINES] for key in new.names(line)}
    went = {old.spelling(n, key): n for n in hunk.went[:_MOST_LINES] if not old.is_import(n) for key in old.names(n)}
    for name, was_at in went.items() if came else ():
        may_be_one = not name.islower() and (name not in came or not name.isupper())
        constant = _constant(survey, name) if may_be_one else None
        if (
            constant
            and constant.is_on(old, was_at)
            and not any(constant.is_on(new, n) for n in hunk.came[:_MOST_LINES])
        ):
            settings = (other for other in came if not other.isupper())
            if setting := next((other for other in settings if _stands_for(survey, other, constant)), None):
                yield constant, setting, came[setting]


def _constant(survey: Survey, name: str) -> _Constant | None:
    homes = [one for one in survey.graph.definitions(name) if one.path in survey.code]
    homes = homes if name.isupper() else [one for one in homes if one.name == name]
    if len(homes) != 1 or homes[0].kind != "variable":
        return None
    path, text = homes[0].path, survey.text_at(homes[0].path)
    tokens = text.tokens(text.file.facts.symbols[homes[0].symbol].start)
    value = [token for token in tokens[tokens.index("=") + 1 :] if token != ";"] if "=" in tokens else []
    return _Constant(name, (stem_of(path), folder_of(path).rpartition("/")[2]), value)


def _stands_for(survey: Survey, name: str, constant: _Constant) -> bool:
    """Whether the change declared this name as the constant's own, or with the constant or its value as a default."""
    key, is_declared = key_of(name), False
    is_tied = key == key_of(constant.name)
    for edit in survey.edits:
        text = survey.text(edit.new)
        for line in edit.added.intersection(text.lines_with(key)):
            role, owner = text.role(line, key), edit.new.facts.symbols[text.owner(line)]
            if owner.start == line and (owner.kind == "class" or (owner.kind == "function" and owner.short == name)):
                continue  # a base class or a function is no setting
            is_declared |= role in (Role.DECLARES, Role.PARAMETER)
            if role is not Role.READS:
                is_tied |= constant.is_on(text, line) or _has_value(text.tokens(line), constant.value)
    return is_declared and is_tied


def _has_value(tokens: list[str], value: list[str]) -> bool:
    return value not in ([], ["0"], ["1"]) and any(tokens[at : at + len(value)] == value for at in range(len(tokens)))


def _other_readers(survey: Survey, constant: _Constant, setting: str, changed: Line) -> Iterator[Finding]:
    why = f"still reads `{constant.name}`, which `{setting}` has replaced in {changed.path}"
    added = {edit.path: edit.added for edit in survey.edits}
    for text in survey.holders(constant.name, key_of(constant.name)):
        for line in text.lines_with(key_of(constant.name)):
            if line not in added.get(text.file.path, ()) and _is_plain_read(text, line, constant, setting):
                yield Finding(Rule.REPLACED_CONSTANT, why, Line.of(text.file, line), changed)


def _is_plain_read(text: Text, line: int, constant: _Constant, setting: str) -> bool:
    """A default or a fallback of the setting is no rival to it."""
    tokens = text.tokens(line)
    if not constant.is_on(text, line) or tokens.count(setting) > (setting == constant.name) or not text.owner(line):
        return False
    at = tokens.index(constant.name)
    opening = text.opening(line, at)
    is_default = opening is not None and opening.is_declaration
    is_in_message = tokens[at - 1] == "{" and tokens[at + 1 : at + 2] in (["}"], [":"])
    is_in_function = text.file.facts.symbols[text.owner(line)].kind == "function"
    return (is_in_function or is_in_message) and not is_default and not text.is_import(line)
