"""A new field is missing from every function that carries all of its siblings: one that copies, saves or loads them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import READING, Role, key_of, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_TRANSIENT = re.compile(r"""serde\(skip\)|(?:json|yaml):"-"|exclude=True|init=False""")


def missing_fields(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        if edit.is_new or edit.is_deleted or role_of(edit.path) != "product":
            continue
        for field in _new_fields(edit):
            yield from _not_carried(survey, edit, field)
        yield from _one_way_keys(survey, edit)


def _fields_of(file: File, klass: str) -> list[Symbol]:
    """Those that it declares, or else the arguments that its constructor keeps."""
    members = [symbol for symbol in file.facts.symbols if symbol.parent == klass]
    fields = [symbol for symbol in members if symbol.kind == "variable"]
    for maker in (symbol for symbol in members if symbol.short in CONSTRUCTORS and not fields):
        for name in (one.name for one in maker.parameters):
            kept = (
                n
                for n in range(maker.start, maker.end + 1)
                if re.search(rf"\.{re.escape(name)}\b.* = ", file.lines[n - 1])
            )
            fields += [Symbol(f"{klass}.{name}", "variable", line, line) for line in islice(kept, 1)]
    return [symbol for symbol in fields if not symbol.short.startswith("_") and not symbol.short.isupper()]


def _new_fields(edit: Edit) -> list[Symbol]:
    parents = {edit.new.facts.symbols[index].parent for index in edit.symbols} - {""}
    classes = [name for name in sorted(parents) if (old := edit.old.symbol(name)) and old.kind == "class"]
    had = {field.name for klass in classes for field in _fields_of(edit.old, klass)}
    fields = (field for klass in classes for field in _fields_of(edit.new, klass))
    new = (field for field in fields if field.name not in had and not edit.old.symbol(field.name))
    return [field for field in new if not _TRANSIENT.search(edit.new.source(field.start, field.end))]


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
            is_about_it = symbol.parent == field.parent or any(one.owner == owner for one in names_in(file).of(klass))
            if (
                symbol.kind == "function"
                and owner not in has_it
                and is_about_it
                and _enough(len(carried), len(siblings))
            ):
                why = f"carries {_some(carried)} of `{field.parent}`, but not the new `{field.short}`"
                yield Finding(Rule.MISSING_FIELD, why, Line.of(file, max(carried.values())), edit.came(field.start))


def _carriers(file: File, names: list[str]) -> dict[int, dict[str, int]]:
    """For each symbol, the names that it hands on under the same name, as a key or in one row, each with its line."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    keys = set(map(key_of, names))
    for name in names:
        for one in names_in(file).of(name):
            beside = names_in(file).on(one.line)
            roles = {other.role for other in beside if other.key == one.key}
            is_key = re.search(rf"""[\[(]["']{re.escape(one.name)}["']""", file.lines[one.line - 1]) is not None
            is_copied = not roles.isdisjoint((Role.ENTRY, Role.WRITE)) and not roles.isdisjoint(
                (Role.MEMBER, Role.TEXT)
            )
            row = {other.key for other in beside if other.role in READING and other.group == one.group}
            if (
                is_key
                or is_copied
                or (
                    one.role is Role.MEMBER
                    and one.group
                    and keys <= row
                    and (len(keys) > 2 or file.lines[one.line - 1].count(name) > 1)
                )
            ):
                found[one.owner][name] = one.line
    return found


def _keys(file: File, kind: UseKind) -> dict[int, dict[str, int]]:
    """For each symbol, the keys that it reads or writes, each with its line."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for use in file.facts.uses:
        subject = use.subject
        if use.kind is kind and isinstance(subject, Named) and subject.kind == "key" and subject.name:
            found[use.owner][subject.name] = use.line
    return found


def _one_way_keys(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """A key that is now saved beside others and never loaded with them, or the other way round."""
    for kind, opposite, verb in ((UseKind.WRITE, UseKind.READ, "loads"), (UseKind.READ, UseKind.WRITE, "saves")):
        before = {name for keys in _keys(edit.old, kind).values() for name in keys}
        for owner, keys in _keys(edit.new, kind).items():
            siblings = [name for name in keys if name in before]
            new = [name for name in keys if name not in before] if owner in edit.symbols and len(siblings) >= 2 else []
            for name in (name for name in new if not name.startswith("_")):
                if not any(
                    name in other for file in survey.holders(edit, name) for other in _keys(file, opposite).values()
                ):
                    for file, shared in _counterparts(survey.holders(edit, *siblings[:3]), opposite, siblings, name):
                        why = f"{verb} {_some(shared)}, and nothing {verb} the new `{name}`"
                        yield Finding(
                            Rule.MISSING_FIELD, why, Line.of(file, max(shared.values())), edit.came(keys[name])
                        )


def _counterparts(
    files: list[File], kind: UseKind, siblings: list[str], name: str
) -> Iterator[tuple[File, dict[str, int]]]:
    """The functions that read or write just these keys, and do not have the name."""
    for file in files:
        has_it = {one.owner for one in names_in(file).of(name)}
        for owner, theirs in _keys(file, kind).items():
            shared = {sibling: theirs[sibling] for sibling in siblings if sibling in theirs}
            if owner not in has_it and _enough(len(shared), len(siblings)) and _enough(len(shared), len(theirs)):
                yield file, shared


def _some(names: Collection[str]) -> str:
    return listing([f"`{name}`" for name in names], 3)
