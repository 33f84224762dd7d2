"""Options that are parsed, passed or stored, and never used."""

import re
from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.checks import Offered
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Rule
from ethogram_handbook.review.occurrences import READING, Role, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_SETTINGS_CLASS = re.compile(r"(?:Config|Settings|Options|Opts|Args)$")
_NEAR = 6


def unused_settings(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        if edit.is_new or edit.is_deleted or edit.old.facts.problem or role_of(edit.path) != "product":
            continue
        checks = edit.new.language.checks
        had = checks.offered(edit.old.facts)
        for new in sorted(checks.offered(edit.new.facts) - had):
            lines = [line for line in sorted(edit.added) if (new.flag or new.name) in edit.new.lines[line - 1]]
            if lines and _is_setting(edit, new, had) and not _is_read(survey, edit, new):
                yield _unused(edit, new, lines[0], had)
        yield from _unnamed_flags(survey, edit)
        yield from _ignored_parameters(survey, edit)


def _unnamed_flags(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """In any language: a new flag whose name stands nowhere else, while the names of the older ones do."""

    def is_named_again(flag: str) -> bool:
        name = flag.lstrip("-")
        return len({(file, one.line) for file in survey.holders(edit, name) for one in names_in(file).of(name)}) != 1

    old = _flags(edit.old)
    is_bare = not any(one.flag for one in edit.new.language.checks.offered(edit.new.facts))
    for flag, line in _flags(edit.new).items() if is_bare and old else ():
        is_read_by_another_name = re.search(r"&|\b(?:dest|action|callback)\b", edit.new.source(line, line + _NEAR - 1))
        if flag in old or is_read_by_another_name or flag.startswith("--no-") or is_named_again(flag):
            continue
        if all(map(is_named_again, list(old)[:_NEAR])):
            yield Finding(Rule.UNUSED_SETTING, f"nothing reads the new `{flag}`", edit.came(line), edit.came(line))


def _flags(file: File) -> dict[str, int]:
    uses = (use for use in file.facts.uses if use.kind is UseKind.DEFINE)
    return {use.subject.name: use.line for use in uses if isinstance(use.subject, Named) and use.subject.kind == "flag"}


def _ignored_parameters(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """An override or a callback has to take what it is given, so only a function with no namesake counts."""
    for new in (edit.new.facts.symbols[index] for index in edit.symbols):
        old = edit.old.symbol(new.name)
        if old is None or len(new.parameters) <= len(old.parameters):
            continue
        unread = {
            one.name: line
            for one in new.parameters
            if (line := _only_line(edit.new, new, one.name)) and not one.is_rest
        }
        if unread and unread.keys().isdisjoint(one.name for one in old.parameters) and _is_its_own(survey, edit, new):
            for name, line in unread.items():
                why = f"`{new.name}` takes the new `{name}`, and never uses it"
                yield from (
                    []
                    if name.startswith("_")
                    else [Finding(Rule.UNUSED_SETTING, why, edit.came(line), edit.came(line))]
                )


def _only_line(file: File, function: Symbol, name: str) -> int:
    """Where a parameter is declared, if the function has it nowhere else and cannot reach it without its name."""
    found = [one for one in names_in(file).of(name) if function.start <= one.line <= function.end]
    is_implicit = re.search(r"\b(?:locals\(\)|arguments\b)", file.source(function.start, function.end))
    is_idle = (
        found
        and not is_implicit
        and all(one.role not in (*READING, Role.WRITE) or one.role is Role.TEXT for one in found)
    )
    return found[-1].line if is_idle and f"{{{name}" not in file.source(function.start, function.end) else 0


def _is_its_own(survey: Survey, edit: Edit, function: Symbol) -> bool:
    facts, index = edit.new.facts, edit.new.facts.named[function.name]
    has_body = any(use.owner == index and use.kind is UseKind.CALL and not use.is_implied for use in facts.uses)
    if function.short in CONSTRUCTORS:
        return has_body
    is_override = any(edge.kind == "overrides" for edge in survey.graph.links(edit.path).of(index))
    return has_body and not is_override and (not function.parent or len(survey.graph.definitions(function.short)) == 1)


def _is_setting(edit: Edit, new: Offered, had: set[Offered]) -> bool:
    """A flag, a field of a class of settings, or a field that keeps an argument for its class's own use."""
    if new.flag:
        return all(old.name != new.name for old in had)
    scope = edit.new.facts.scopes.get(new.scope)
    binding = scope.names.get(new.name) if scope and scope.is_class else None
    if binding is None or not binding.marks.is_state or new.scope not in edit.old.facts.scopes:
        return False
    if new.name in edit.new.language.checks.read_by_frameworks:
        return False
    return _SETTINGS_CLASS.search(new.scope) is not None or _is_kept_argument(edit, new)


def _stores(edit: Edit, new: Offered) -> set[int]:
    """The lines of its own file that write a field."""
    found = names_in(edit.new).of(new.name)
    in_literals = [] if edit.new.language.checks.passes_by_name else [one for one in found if one.role is Role.ENTRY]
    made = {one.line for one in in_literals if one.holder in (new.scope, "Self")}
    return made | {one.line for one in found if one.role in (Role.WRITE, Role.FIELD)}


def _is_kept_argument(edit: Edit, new: Offered) -> bool:
    copies = {one.line for one in names_in(edit.new).of(new.name) if one.role in (Role.READ, Role.MEMBER)}
    if not copies or copies.isdisjoint(_stores(edit, new)):
        return False
    return new.name.startswith("_") or _is_worked_with(edit, new)


def _is_worked_with(edit: Edit, new: Offered) -> bool:
    """Whether its methods read its older fields. Otherwise the class is a record, for code that is not in sight."""
    facts = edit.old.facts
    fields = {name for name, binding in facts.scopes[new.scope].names.items() if binding.marks.is_state}
    methods = {at for at, one in enumerate(facts.symbols) if one.parent == new.scope and one.short not in CONSTRUCTORS}
    read = {
        name for use in facts.uses if use.owner in methods and use.kind is not UseKind.DEFINE for name in use.names[1:]
    }
    return bool(fields) and len(fields & read) >= 0.8 * len(fields)


def _is_read(survey: Survey, edit: Edit, new: Offered) -> bool:
    graph = survey.graph
    files = (graph.files[path] for path in {edit.path, *graph.mentioning(new.name)} if role_of(path) != "test")
    return any(_reads(file, edit, new) for file in files) or _is_read_whole(survey, edit, new)


def _reads(file: File, edit: Edit, new: Offered) -> bool:
    name = new.name
    if file.language is not edit.new.language or not file.summary.needs_links:
        is_text = not file.language.is_code
        return re.search(rf"\{{[{{%][^}}]*\b{name}\b", file.text) is not None if is_text else not name.startswith("_")
    stores = _stores(edit, new) if new.scope and file.path == edit.path else set()
    own = [one for one in names_in(file).of(name) if one.line not in stores and one.name == name]
    # To hand it to another of its own class only keeps it.
    copies = {one.line for one in own if one.role is Role.ENTRY and one.holder == new.scope}
    roles = {one.role for one in own if one.line not in copies and (one.role is not Role.TEXT or one.passed_to)}
    if new.flag:
        declared = {use.line for use in file.facts.uses if use.kind is UseKind.DEFINE}
        return any(
            one.role in (*READING, Role.PARAMETER) and one.line not in declared and one.passed_to != "add_argument"
            for one in own
        )
    is_by_position = not edit.new.language.checks.passes_by_name and Role.PARAMETER in roles and file.path != edit.path
    is_in_template = any(
        isinstance(use.subject, Named) and use.subject.within == "template" and use.subject.name == name
        for use in file.facts.uses
    )
    return is_by_position or is_in_template or not roles.isdisjoint((Role.MEMBER, Role.CALL, Role.TEXT))


def _is_read_whole(survey: Survey, edit: Edit, new: Offered) -> bool:
    """Where nothing reads its siblings by name either, they are all passed on together."""
    if new.name.startswith("_"):
        return False
    had = edit.old.language.checks.offered(edit.old.facts)
    scope = edit.old.facts.scopes.get(new.scope)
    siblings = sorted(old for old in had if old.scope == new.scope and bool(old.flag) == bool(new.flag))
    siblings = [old for old in siblings if old.flag or (scope and scope.names[old.name].marks.is_state)][:6]
    graph, unread = survey.graph, 0
    for old in siblings:
        paths = [path for path in sorted({edit.path, *graph.mentioning(old.name)}) if role_of(path) != "test"]
        unread += len(paths) < 12 and not any(_reads(graph.files[path], edit, old) for path in paths)
    return unread > len(siblings) / 3


def _unused(edit: Edit, new: Offered, line: int, had: set[Offered]) -> Finding:
    """It is reported where it is declared, or at the line of the same file that reads most of its neighbours."""
    names, label = names_in(edit.new), new.flag or f"{new.scope}.{new.name}"
    siblings = {old.name for old in had if old.scope == new.scope}
    beside = {one.name for near in range(max(1, line - _NEAR), line + _NEAR) for one in names.on(near)} & siblings
    having = {one.owner for one in names.of(new.name)}
    reads = Counter(
        one.line
        for name in sorted(beside)
        for one in names.of(name)
        if one.role is Role.MEMBER and one.owner not in having
    )
    left = max(reads, key=reads.__getitem__) if reads and new.scope and not _SETTINGS_CLASS.search(new.scope) else line
    why = f"nothing reads the new `{label}`" + (", and this is where its neighbours are read" if left != line else "")
    return Finding(Rule.UNUSED_SETTING, why, edit.came(left), edit.came(line))
