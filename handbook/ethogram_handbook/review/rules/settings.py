"""Options that are parsed, passed or stored, and never used."""

from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import CONSTRUCTORS, FLAG, Symbol
from ethogram_handbook.model.scopes import Scope
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Rule
from ethogram_handbook.review.occurrences import READING, Occurrence, Role, is_origin, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_SIBLINGS = 6
_NEAR = 6  # lines
_EVERYDAY = 12  # a name in so many files is taken to be read


def unused_settings(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        if not (edit.is_new or edit.is_deleted or edit.old.facts.problem) and role_of(edit.path) == "product":
            yield from _unread_flags(survey, edit)
            yield from _unread_fields(survey, edit)
            yield from _ignored_parameters(survey, edit)


def _readers(survey: Survey, name: str) -> Iterator[File]:
    return (survey.graph.files[path] for path in sorted(survey.graph.mentioning(name)) if role_of(path) != "test")


def _flags(file: File) -> dict[str, int]:
    uses = (use for use in file.facts.uses if use.kind is UseKind.DEFINE)
    return {use.subject.name: use.line for use in uses if isinstance(use.subject, Named) and use.subject.kind == "flag"}


def _unread_flags(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """Where the older flags are not read by name either, they are all passed on together."""
    old, new = _flags(edit.old), _flags(edit.new)
    for flag in sorted(new.keys() - old.keys()):
        siblings = [one for one in old if one in new][:_SIBLINGS]
        unread = (not _is_flag_read(survey, edit.new, one, new[one]) for one in (flag, *siblings))
        if next(unread) and sum(unread) <= len(siblings) / 3:
            line = edit.came(new[flag])
            yield Finding(Rule.UNUSED_SETTING, f"nothing reads the new `{flag}`", line, line)


def _is_flag_read(survey: Survey, home: File, flag: str, line: int) -> bool:
    """One that fills a variable or runs a callback is read there."""
    definition = home.facts.operations_at(line)
    lines = {at for one in definition for at in range(one.start, one.end + 1)} | {line}
    is_filling = any(one.how == "fill" for one in definition) or "callback" in _names_on(home, lines)
    names = {one.name for one in home.facts.declared(FLAG) if one.detail == flag} or {flag.lstrip("-")}
    found = ((file, one) for name in names for file in _readers(survey, name) for one in names_in(file).of(name))
    reads = (
        (file, one) for file, one in found if one.name in (*names, flag) and one.role in (*READING, Role.PARAMETER)
    )
    return is_filling or any(file is not home or one.line not in lines or one.holder for file, one in reads)


def _names_on(file: File, lines: set[int]) -> set[str]:
    return {one.name for line in lines for one in names_in(file).on(line)}


def _fields(file: File, klass: str) -> list[str]:
    names = file.facts.scopes.get(klass, Scope()).names
    return [name for name, binding in names.items() if binding.marks.is_state and not name.startswith("__")]


def _unread_fields(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """A field is an option if nothing in the project gives it a value, or if it keeps an argument for its class."""
    members = {one.name for each in edit.new.facts.enumerations if each.kind == "enum" for one in each.members}
    for klass in (name for name, scope in edit.old.facts.scopes.items() if scope.is_class):
        now = _fields(edit.new, klass)
        older = [name for name in _fields(edit.old, klass) if name in now]
        for name in (name for name in now if name not in (*older, *members) and not name.isupper()):
            own = [one for one in names_in(edit.new).of(name) if one.line in edit.added]
            if not own or name in edit.new.language.checks.read_by_frameworks or _is_read(survey, edit, klass, name):
                continue
            stores = {one.line for one in own if one.role is Role.WRITE or _is_entry_of(one, {klass, "Self"})}
            if any(one.role in (Role.READ, Role.MEMBER) and one.line in stores for one in own):
                is_option = name.startswith("_") or _works_with(edit.new, klass, older)
            else:
                found = ((file, one) for file in _readers(survey, name) for one in names_in(file).of(name))
                is_given = any(is_origin(file, one) and one.role is not Role.LOCAL for file, one in found)
                is_option = not is_given and all(_is_read(survey, edit, klass, one) for one in older[-_SIBLINGS:])
            if is_option and older:
                yield _unread(edit, f"{klass}.{name}", own[0], older)


def _is_entry_of(one: Occurrence, classes: set[str]) -> bool:
    return one.role is Role.ENTRY and one.holder in classes


def _works_with(file: File, klass: str, fields: list[str]) -> bool:
    """Whether its methods read its fields. Otherwise the class is a record, for code that is not in sight."""
    facts = file.facts
    methods = {at for at, one in enumerate(facts.symbols) if one.parent == klass and one.short not in CONSTRUCTORS}
    uses = (use for use in facts.uses if use.owner in methods and use.kind is not UseKind.DEFINE)
    return len({name for use in uses for name in use.names[1:]}.intersection(fields)) >= 0.8 * len(fields)


def _is_read(survey: Survey, edit: Edit, klass: str, name: str) -> bool:
    is_everyday = not name.startswith("_") and len(survey.mentioning(name)) >= _EVERYDAY
    return is_everyday or any(_reads(file, edit.new, klass, name) for file in _readers(survey, name))


def _reads(file: File, home: File, klass: str, name: str) -> bool:
    if file.language.is_code and file.language is not home.language:
        return not name.startswith("_")
    found = [one for one in names_in(file).of(name) if one.name == name]
    classes = {"Self", *(one.name for one in home.facts.symbols if one.kind == "class")} if file is home else {klass}
    # To store it, or to hand it to a class of its own file, only keeps it.
    kept = {one.line for one in found if _is_entry_of(one, classes)}
    kept |= {one.line for one in found if one.role in (Role.WRITE, Role.FIELD) and file is home}
    roles = {one.role for one in found if one.line not in kept and (one.role is not Role.TEXT or one.passed_to)}
    is_unpacked = not home.language.checks.passes_by_name and Role.PARAMETER in roles and file is not home
    return is_unpacked or not roles.isdisjoint((Role.MEMBER, Role.CALL, Role.TEXT, Role.HOLE))


def _unread(edit: Edit, label: str, declared: Occurrence, older: list[str]) -> Finding:
    """It is reported where it is declared, or at the line of its file that reads most of its neighbours."""
    names = names_in(edit.new)
    beside = _names_on(edit.new, set(range(max(1, declared.line - _NEAR), declared.line + _NEAR))).intersection(older)
    having = {one.owner for one in names.of(declared.name)}
    others = (one for name in sorted(beside) for one in names.of(name) if one.owner not in having)
    reads = Counter(one.line for one in others if one.role is Role.MEMBER)
    left = max(reads, key=reads.__getitem__, default=declared.line)
    why = f"nothing reads the new `{label}`" + ", and this is where its neighbours are read" * bool(reads)
    return Finding(Rule.UNUSED_SETTING, why, edit.came(left), edit.came(declared.line))


def _ignored_parameters(survey: Survey, edit: Edit) -> Iterator[Finding]:
    for new in (edit.new.facts.symbols[index] for index in edit.symbols):
        old = edit.old.symbol(new.name)
        if old is None or len(new.parameters) <= len(old.parameters):
            continue
        unread = {one.name: line for one in new.parameters if (line := _only_line(edit.new, new, one.name))}
        named = {one.name for one in new.parameters if not one.is_rest and not one.name.startswith("_")}
        if unread and unread.keys().isdisjoint(one.name for one in old.parameters) and _is_its_own(survey, edit, new):
            # A framework runs what a parameter of a decorated function asks for, such as a check of who is calling.
            asking = {use.line for use in edit.new.facts.uses if use.kind is UseKind.CALL and new.decorators}
            for name in (name for name in sorted(named & unread.keys()) if unread[name] not in asking):
                why = f"`{new.name}` takes the new `{name}`, and never uses it"
                yield Finding(Rule.UNUSED_SETTING, why, edit.came(unread[name]), edit.came(unread[name]))


def _only_line(file: File, function: Symbol, name: str) -> int:
    """Where a parameter is declared, if the function has it nowhere else and cannot reach it without its name."""
    every = (one for word in (name, "locals", "arguments") for one in names_in(file).of(word))
    found = [one for one in every if function.start <= one.line <= function.end]
    is_used = any(one.role in (*READING, Role.WRITE) and one.role is not Role.TEXT for one in found)
    return 0 if is_used else next((one.line for one in found if one.role is Role.PARAMETER and one.name == name), 0)


def _is_its_own(survey: Survey, edit: Edit, function: Symbol) -> bool:
    """An override or a callback has to take what it is given, so only a function with no namesake counts."""
    facts, index = edit.new.facts, edit.new.facts.named[function.name]
    has_body = any(use.owner == index and use.kind is UseKind.CALL and not use.is_implied for use in facts.uses)
    if function.short in CONSTRUCTORS:
        return has_body
    is_override = any(edge.kind == "overrides" for edge in survey.graph.links(edit.path).of(index))
    return has_body and not is_override and (not function.parent or len(survey.graph.definitions(function.short)) == 1)
