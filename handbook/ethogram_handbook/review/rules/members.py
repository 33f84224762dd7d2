"""A new member of a set is missing from every other place that lists all of its siblings."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ethogram_handbook.analysis.families import Listed, relatives_of
from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import Enumeration, Member
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, key_of, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_MOST_ADDITIONS = 100
_DEFINING = ("enum", "union")


class _Addition(NamedTuple):
    edit: Edit
    enumeration: Enumeration
    member: Member
    siblings: frozenset[str]


def _key(member: Member) -> str:
    return key_of(member.value or member.name)


def missing_members(survey: Survey) -> Iterator[Finding]:
    edits = (edit for edit in survey.every_edit.values() if role_of(edit.path) == "product")
    additions = [one for edit in edits for one in survey.first(_MOST_ADDITIONS, _additions(edit), edit, "new members")]
    votes = Counter((_key(one.member), one.siblings) for one in additions)
    # The set's own definition is the best line to cite, and so comes first.
    for addition in sorted(additions, key=lambda one: one.enumeration.kind not in _DEFINING):
        is_agreed = votes[_key(addition.member), addition.siblings] > 1
        is_defined = addition.enumeration.kind in _DEFINING and addition.edit.new.language.is_code
        least = 2 if is_defined else 3 if is_agreed or _is_a_set(addition.edit.new, addition.enumeration) else 5
        if len(addition.siblings) >= (2 if _is_new_constant(survey, addition.member) else least):
            yield from _lacking(survey, addition)


def _is_new_constant(survey: Survey, member: Member) -> bool:
    """Whether the change both defined it and listed it."""
    arrivals = (one for one in survey.arrivals if one.name == member.name and one.is_novel and not member.is_text)
    return any(sighting.at.role is Role.FIELD for one in arrivals for sighting in one.sightings)


def _is_a_set(file: File, enumeration: Enumeration) -> bool:
    """A dictionary is a table of cases when a constant holds it. Elsewhere it is more often a record."""
    owner = file.facts.symbols[enumeration.owner]
    has_methods = any(one.parent == owner.name and one.kind == "function" for one in file.facts.symbols)
    is_constant = owner.kind == "variable" and owner.start == enumeration.start and not has_methods
    return enumeration.kind != "keys" or is_constant


def dropped_members(survey: Survey) -> Iterator[Finding]:
    """A member that left a set's definition, and that a full list of the set still has."""
    for edit in survey.edits:
        for old in edit.old.facts.enumerations if role_of(edit.path) == "product" and not edit.is_deleted else ():
            if old.kind not in _DEFINING or len(old.members) < 3 or _is_apart(old, edit.removed):
                continue
            names = names_in(edit.new)
            gone = [one for one in old.members if one.line in edit.removed and not names.of(one.value or one.name)]
            if not gone or 2 * len(gone) >= len(old.members):
                continue  # the whole set has moved or gone
            for (path, other), _, lacks, others in relatives_of(survey.reader(edit), Listed("", old)):
                left = [one for one in other.members if _key(one) == _key(gone[0]) and one.is_text]
                left = [one for one in left if path != edit.path or one.line not in edit.added]
                if left and not lacks and not others and role_of(path) == "product" and survey.is_current(path):
                    why = f"still lists `{left[0].name}`, which is gone from the same set in {edit.path}"
                    line = Line.of(survey.graph.files[path], left[0].line)
                    yield Finding(Rule.RENAMED, why, line, edit.went(gone[0].line))


def _additions(edit: Edit) -> Iterator[_Addition]:
    if edit.is_new or edit.is_deleted or edit.new.language.is_prose:
        return
    earlier = {frozenset(map(_key, one.members)) for one in edit.old.facts.enumerations}
    for enumeration in edit.new.facts.enumerations:
        if _is_apart(enumeration, edit.added):
            continue
        now = frozenset(map(_key, enumeration.members))
        kept = frozenset(_key(member) for member in enumeration.members if member.line not in edit.added)
        grown_from = [keys for keys in earlier if kept <= keys < now and 2 * len(keys) >= len(now)]
        if now not in earlier and (
            siblings := max(grown_from, key=lambda keys: (len(keys), sorted(keys)), default=None)
        ):
            new = (member for member in enumeration.members if _key(member) not in siblings)
            yield from (_Addition(edit, enumeration, member, siblings) for member in new)


def _is_apart(enumeration: Enumeration, lines: frozenset[int]) -> bool:
    return lines.isdisjoint(member.line for member in enumeration.members)


def _lacking(survey: Survey, addition: _Addition) -> Iterator[Finding]:
    member, own = addition.member, addition.enumeration
    siblings = [one.name for one in own.members if _key(one) in addition.siblings]
    # Against the set as it was and this one member, so that other additions do not make a copy look like a subset.
    members = tuple(one for one in own.members if one.name in siblings or one == member)
    seed = Listed(addition.edit.path, replace(own, members=members))
    for relative in relatives_of(survey.reader(addition.edit), seed):
        path, other = relative.listed
        also_new = len(set(map(_key, own.members)).intersection(map(_key, other.members)) - addition.siblings)
        is_same_set = relative.lacks == (member.name,) and relative.others - also_new <= len(siblings) // 5
        if (
            not is_same_set
            or role_of(path) != "product"
            or not survey.is_current(path)
            or not _is_comparable(addition, survey.graph.files[path], other)
        ):
            continue
        file = survey.graph.files[path]
        if path == addition.edit.path and own.kind == other.kind == "list" and not _is_new_constant(survey, member):
            continue  # two plain lists in the file that the author had open are two sets
        rest = range(max(one.line for one in other.members), other.end + 1)
        if other.kind == "cases" and not also_new and any(survey.is_added(path, line) for line in rest):
            continue  # the change wrote the default arm, which takes the new member
        if not _has_it_nearby(file, other, member):
            yield _finding(addition, Line.of(file, max(one.line for one in other.members)))


def _finding(addition: _Addition, left: Line) -> Finding:
    siblings = [f"`{one.name}`" for one in addition.enumeration.members if _key(one) in addition.siblings]
    why = f"lists {listing(siblings, 3)}, but not the new `{addition.member.name}`"
    return Finding(Rule.MISSING_MEMBER, why, left, addition.edit.came(addition.member.line))


def _is_comparable(addition: _Addition, file: File, other: Enumeration) -> bool:
    """Two dictionaries with the same keys are two records more often than they are one set."""
    are_tables = _is_a_set(addition.edit.new, addition.enumeration) and _is_a_set(file, other)
    return are_tables or not addition.enumeration.kind == other.kind == "keys"


def _has_it_nearby(file: File, enumeration: Enumeration, member: Member) -> bool:
    """A function may deal with the new member on its own, before or after the list."""
    owner = file.facts.symbols[enumeration.owner]
    start, end = (owner.start, owner.end) if owner.kind == "function" else (enumeration.start, enumeration.end)
    return any(
        start <= one.line <= end for name in (member.name, member.value) if name for one in names_in(file).of(name)
    )
