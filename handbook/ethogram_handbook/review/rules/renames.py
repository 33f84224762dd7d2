"""A definition or a flag that is gone, and still stands where no resolver looks: strings, templates, config, docs."""

from collections.abc import Iterator
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.uses import Named, Use, UseKind
from ethogram_handbook.model.values import ClassId, Instance
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import DECLARING, Role, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of, stem_of
from ethogram_handbook.source.search import has_word


class _Gone(NamedTuple):
    name: str
    edit: Edit
    line: int
    holder: str = ""
    """The class that had it."""

    @property
    def module(self) -> str:
        return stem_of(self.edit.path)

    @property
    def is_distinctive(self) -> bool:
        """Whether it is unlikely to be an everyday word."""
        return len(parts(self.name)) > 1


def names_left_in_text(survey: Survey) -> Iterator[Finding]:
    for edit in (edit for edit in survey.edits if role_of(edit.path) == "product" and not edit.new.facts.problem):
        for gone in _gone_from(survey, edit):
            files = survey.holders(edit, gone.name.rpartition(".")[2], anywhere=True)
            uses = {file: names_in(file).lines_with(gone.name) for file in files if gone.name in file.text}
            if not any(_is_still_meant(survey, file, lines, gone) for file, lines in uses.items()):
                why = f"still names `{gone.name}`, which is gone from {edit.path}"
                left = (Line.of(file, at) for file, lines in uses.items() for at in lines if _counts(file, at, gone))
                yield from (Finding(Rule.RENAMED, why, line, edit.went(gone.line)) for line in left)


def _gone_from(survey: Survey, edit: Edit) -> Iterator[_Gone]:
    """What is now defined nowhere. Where other classes keep a member's name, it is sought with its class's."""
    graph, old = survey.graph, names_in(edit.old)
    for symbol in edit.old.facts.symbols[1:]:
        name, above = symbol.short, edit.old.symbol(symbol.parent) if symbol.parent else None
        if len(name) <= 3 or edit.new.symbol(symbol.name) or (above and above.kind != "class"):
            continue
        if symbol.kind == "variable" and edit.old.language.family == "shell":
            continue  # each script has its own
        line = next((at for at in old.lines_with(name) if at in edit.removed and at >= symbol.start), symbol.start)
        if not any(graph.files[found.path].language.is_code for found in graph.definitions(name)):
            yield _Gone(name, edit, line, symbol.parent)
        elif above and _has_lost(survey, edit, above.name, name):
            yield _Gone(f"{above.short}.{name}", edit, line)
    for flag in (flag for flag in edit.old.facts.declared(FLAG) if flag not in edit.new.facts.declarations):
        is_defined = any(found.detail == flag.detail for found in graph.declared(FLAG, flag.name))
        if not is_defined and (lines := edit.removed.intersection(old.lines_with(flag.detail))):
            yield _Gone(flag.detail, edit, min(lines))


def _has_lost(survey: Survey, edit: Edit, klass: str, name: str) -> bool:
    is_there = edit.new.symbol(klass) is not None
    return is_there and survey.graph.resolver(edit.path).lacks(Instance(ClassId(edit.path, klass)), name)


def _is_still_meant(survey: Survey, file: File, lines: list[int], gone: _Gone) -> bool:
    """Whether the name lives on: the change itself wrote it, or product code has its own thing of that name."""
    if file.path not in survey.code:
        return False
    edit = survey.every_edit.get(file.path)
    if edit and not edit.added.isdisjoint(lines) and edit.removed.isdisjoint(names_in(edit.old).lines_with(gone.name)):
        return True
    roles = {one.role for one in names_in(file).of(gone.name) if one.line in lines}
    is_bound = any(gone.name in scope.names for scope in file.facts.scopes.values()) and Role.IMPORT not in roles
    return is_bound or not roles.isdisjoint(DECLARING)


def _counts(file: File, line: int, gone: _Gone) -> bool:
    role, language = role_of(file.path), file.language
    if gone.name.startswith("-") or not language.is_code:
        return role != "test" and (gone.is_distinctive or (role == "product" and _is_wired(file, line, gone)))
    if isinstance(language, Outline) or language.family == "text":
        is_alike = file.path.rpartition(".")[2] == gone.edit.path.rpartition(".")[2]
        return gone.is_distinctive or (is_alike and (language.family == "text" or _is_called_as_ours(file, line, gone)))
    return role == "product" and _is_unseen(file, line, gone)


def _is_called_as_ours(file: File, line: int, gone: _Gone) -> bool:
    """An everyday word in an outlined language is called, and on nothing that is plainly another's."""
    calls = (use.names for use in file.facts.uses if use.kind is UseKind.CALL and use.line == line)
    knows_its_home = any(names_in(file).of(name) for name in (gone.holder, gone.module) if name)
    return any(names[-1:] == [gone.name] and (knows_its_home or len(names) == 1) for names in calls)


def _is_wired(file: File, line: int, gone: _Gone) -> bool:
    """An everyday word in a text file: a template's variable, a path into its module, or a key among its siblings."""
    named = [(use.line, use.subject) for use in file.facts.uses if isinstance(use.subject, Named)]
    is_a_hole = any((at, one.name, one.within) == (line, gone.name, "template") for at, one in named)
    is_a_path = any(has_word(file.lines[line - 1], f"{gone.module}{joint}{gone.name}") for joint in ".:")
    keys = {one.name for _, one in named if one.within == "config"}
    siblings = {symbol.short for symbol in gone.edit.old.facts.symbols[1:] if symbol.parent == gone.holder}
    return is_a_hole or is_a_path or (bool(gone.holder) and gone.name in keys and len(keys & siblings) >= 3)


def _is_unseen(file: File, line: int, gone: _Gone) -> bool:
    """Where a resolver reads the code, its word on plain uses stands. That leaves templates, keywords and strings."""
    names = names_in(file)
    found = [one for one in names.spelling(gone.name) if one.line == line]
    is_keyword = file.language.checks.passes_by_name and any(one.role is Role.ENTRY and one.holder for one in found)
    if gone.is_distinctive and (is_keyword or any(one.role is Role.HOLE for one in found)):
        return True
    if not gone.holder and file.language.family == "script":  # no proof reaches a CommonJS module
        return gone.is_distinctive and any(_takes(use, gone) for use in file.facts.uses if use.line == line)
    # A key of the same name in a dictionary may be another's, so only a name that is passed or listed counts.
    is_a_key = any(use.line == line and isinstance(use.subject, Named) for use in file.facts.uses)
    is_quoted = not is_a_key and any(one.role is Role.TEXT and one.group for one in found)
    if not gone.holder or not (is_keyword or is_quoted):
        return False
    if not gone.is_distinctive:
        return any(one.name == gone.holder for one in names.on(line))
    return any(one.name.startswith(gone.holder) for one in names.within(found[0].owner))


def _takes(use: Use, gone: _Gone) -> bool:
    """Whether it takes the name from something that is called as its module is."""
    return use.chain is not None and use.chain.steps[:1] == (gone.name,) and stem_of(use.chain.name) == gone.module
