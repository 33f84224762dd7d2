"""A new field is missing from every function that carries all of its siblings: one that copies, saves or loads them."""

from collections import defaultdict
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import READING, Role, key_of, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of
from ethogram_handbook.source.search import has_word


def missing_fields(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        if edit.is_new or edit.is_deleted or role_of(edit.path) != "product":
            continue
        for field in _new_fields(edit):
            yield from _not_carried(survey, edit, field)


def _fields_of(file: File, klass: str) -> list[Symbol]:
    """Those that it declares, or else the arguments that its constructor keeps."""
    members = [symbol for symbol in file.facts.symbols if symbol.parent == klass]
    fields = [symbol for symbol in members if symbol.kind == "variable"]
    for maker in (symbol for symbol in members if symbol.short in CONSTRUCTORS and not fields):
        taken, found = {one.name for one in maker.parameters}, names_in(file).within(file.facts.named[maker.name])
        kept = {one.name: one.line for one in reversed(found) if one.role is Role.WRITE and one.name in taken}
        fields += (Symbol(f"{klass}.{name}", "variable", line, line) for name, line in reversed(kept.items()))
    return [symbol for symbol in fields if not symbol.short.startswith("_") and not symbol.short.isupper()]


def _new_fields(edit: Edit) -> list[Symbol]:
    parents = {edit.new.facts.symbols[index].parent for index in edit.symbols} - {""}
    classes = [name for name in sorted(parents) if (old := edit.old.symbol(name)) and old.kind == "class"]
    had = {field.name for klass in classes for field in _fields_of(edit.old, klass)}
    fields = (field for klass in classes for field in _fields_of(edit.new, klass))
    new = (field for field in fields if field.name not in had and not edit.old.symbol(field.name))
    return [field for field in new if not edit.new.language.checks.is_transient(edit.new.facts, field)]


def _enough(count: int, of: int) -> bool:
    """Code that already leaves out some of the siblings is choosing among them."""
    return count >= max(2, of - of // 20)


def _not_carried(survey: Survey, edit: Edit, field: Symbol) -> Iterator[Finding]:
    now, klass = {one.name for one in _fields_of(edit.new, field.parent)}, field.parent.rpartition(".")[2]
    siblings = [old.short for old in _fields_of(edit.old, field.parent) if old.name in now]
    for file in survey.holders(edit, klass) if len(siblings) >= 2 else ():
        if not _enough(sum(file.path in survey.graph.mentioning(name) for name in siblings), len(siblings)):
            continue
        has_it = {one.owner for one in names_in(file).of(field.short)}
        for owner, carried in _carriers(file, siblings).items():
            symbol = file.facts.symbols[owner]
            names_it = symbol.parent == field.parent or any(one.owner == owner for one in names_in(file).of(klass))
            is_about_it = names_it or len(carried) > 2
            if (
                symbol.kind == "function"
                and owner not in has_it
                and is_about_it
                and _enough(len(carried), len(siblings))
            ):
                some = listing([f"`{name}`" for name in carried], 3)
                why = f"carries {some} of `{field.parent}`, but not the new `{field.short}`"
                yield Finding(Rule.MISSING_FIELD, why, Line.of(file, max(carried.values())), edit.came(field.start))


def _carriers(file: File, names: list[str]) -> dict[int, dict[str, int]]:
    """For each symbol, the names that it hands on under the same name, as a key or in one row, each with its line."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    keys = set(map(key_of, names))
    keyed = {(use.line, use.subject.name) for use in file.facts.uses if isinstance(use.subject, Named)}
    for name in names:
        for one in names_in(file).of(name):
            beside = names_in(file).on(one.line)
            roles = {other.role for other in beside if other.key == one.key}
            is_key = one.role in (Role.MEMBER, Role.WRITE) and (one.line, one.name) in keyed
            is_copied = roles & {Role.ENTRY, Role.WRITE} and roles & {Role.MEMBER, Role.TEXT}
            row = {other.key for other in beside if other.role in READING and other.group == one.group}
            is_in_a_row = one.role is Role.MEMBER and one.group and keys <= row
            is_named = len(keys) > 2 or any(has_word(text, name) for text in names_in(file).strings_on(one.line))
            if is_key or (one.role is Role.TEXT and one.passed_to) or is_copied or (is_in_a_row and is_named):
                found[one.owner][name] = one.line
    return found
