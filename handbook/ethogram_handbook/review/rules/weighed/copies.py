"""Code that the change rewrote, added to or moved in one place, and that stands as it was in another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, called_as, names_in
from ethogram_handbook.review.survey import COMMON, Survey

Pairs = frozenset[tuple[str, str]]
_MOST_HUNKS = 60
_LEAST_LIKENESS = 0.5
_NEAR = 12
_PIECE = re.compile(r"\w+|[^\w\s,]")


class _Model(NamedTuple):
    """A line that shows what the change applies to."""

    edit: Edit
    file: File
    line: int
    changed: Line
    lost: Pairs
    """The neighbouring words and signs that it no longer has. A line that was only added to has lost none."""
    gained: frozenset[str]


class _Match(NamedTuple):
    strength: float
    model: _Model
    line: int
    likeness: float
    copies: int


def _pairs(file: File, line: int) -> Pairs:
    return frozenset(pairwise(_PIECE.findall(file.lines[line - 1][:400])))


def _keys(file: File, lines: range) -> set[str]:
    return {one.key for line in lines for one in names_in(file).on(line) if one.role is not Role.IMPORT}


def copy_findings(survey: Survey) -> Iterator[Finding]:
    matches: dict[tuple[bool, File, int], list[_Match]] = defaultdict(list)
    for edit in survey.edits:
        hunks = sorted(edit.hunks, key=lambda hunk: len(hunk.went)) if not (edit.is_new or edit.is_deleted) else []
        for model in (one for hunk in survey.first(_MOST_HUNKS, hunks, edit, "edits") for one in _models(edit, hunk)):
            for file, match in _matches(survey, model):
                matches[bool(model.lost), file, file.facts.owner_of(match.line, match.line)].append(match)
    return (_finding(file, found) for (_, file, _), found in matches.items())


def _models(edit: Edit, hunk: Hunk) -> Iterator[_Model]:
    kept = frozenset(pair for line in hunk.came[:200] for pair in _pairs(edit.new, line))
    gained = frozenset(_keys(edit.new, hunk.came[:200]) - _keys(edit.old, hunk.went[:200]))
    went = [line for line in hunk.went if _keys(edit.old, range(line, line + 1)) and _pairs(edit.old, line) - kept]
    yield from (_Model(edit, edit.old, n, edit.went(n), _pairs(edit.old, n) - kept, gained) for n in went[:6])
    if gained and not went:
        for lines in (range(hunk.came.start - 1, 0, -1)[:7], range(hunk.came.stop, len(edit.new.lines))[:7]):
            for line in islice((line for line in lines if _keys(edit.new, range(line, line + 1))), 2):
                yield _Model(edit, edit.new, line, edit.came(hunk.came.start), frozenset(), gained)


def _matches(survey: Survey, model: _Model) -> Iterator[tuple[File, _Match]]:
    pairs = _pairs(model.file, model.line)
    names = sorted(
        {one.name for one in names_in(model.file).on(model.line)}, key=lambda n: (len(survey.mentioning(n)), n)
    )
    found: dict[tuple[File, int], float] = {}
    for name in names[:2] if len(pairs) > 2 else ():
        paths = set(survey.mentioning(name))
        paths = paths if len(paths) <= COMMON // 2 else paths.intersection(*map(survey.mentioning, names))
        for file in (survey.graph.files[path] for path in sorted(paths if len(paths) <= COMMON else ())):
            for line in {one.line for one in names_in(file).of(name)[:40]}:
                theirs = _pairs(file, line)
                alike = len(pairs & theirs) / len(pairs | theirs)
                alike = (alike * len(model.lost & theirs) / len(model.lost)) ** 0.5 if model.lost else alike
                if (
                    alike > _LEAST_LIKENESS
                    and not survey.is_added(file.path, line)
                    and not _has_followed(model, file, line)
                ):
                    found[file, line] = alike
    for (file, line), alike in sorted(found.items(), key=lambda one: (-one[1], one[0][0].path, one[0][1]))[:8]:
        yield file, _Match(alike**2 * min(1.0, len(pairs) / 10) / len(found) ** 0.7, model, line, alike, len(found))


def _has_followed(model: _Model, file: File, line: int) -> bool:
    """Whether what the change adds is already there."""
    near = set() if model.lost else _keys(file, range(max(1, line - _NEAR), line + _NEAR + 1))
    return not model.lost and len(model.gained & near) >= 0.7 * len(model.gained)


def _symbol_at(file: File, line: int) -> Symbol:
    return file.facts.symbols[file.facts.owner_of(line, line)]


def _body_likeness(file: File, symbol: Symbol, other_file: File, other: Symbol) -> float:
    mine, theirs = (_keys(f, range(one.start, one.end + 1)[:250]) for f, one in ((file, symbol), (other_file, other)))
    return len(mine & theirs) / (len(mine | theirs) + 1)


def _finding(file: File, matches: list[_Match]) -> Finding:
    best = max(matches, key=lambda match: match.strength)
    model, alike = best.model, [one.model for one in matches if abs(one.line - best.line) <= 2]
    votes = len({one.changed for one in alike if one is model or one.gained & model.gained or one.lost & model.lost})
    where = f"{votes} places" if votes > 1 else model.edit.path
    symbol, theirs = _symbol_at(file, best.line), _symbol_at(model.file, model.line)
    measures = {
        "likeness": best.likeness,
        "lacking": best.copies,
        "votes": votes,
        "parallel": symbol.short == theirs.short and file.path != model.edit.path,
        "body_likeness": _body_likeness(file, symbol, model.file, theirs)
        if symbol.name != theirs.name or file.path != model.edit.path
        else 0,
        "lines": sum({match.line: match.strength for match in matches}.values()),
        "gained": len(model.gained),
    }
    if model.lost:
        rule, why, sibling = Rule.SAME_CODE, f"still has the code that the change rewrote in {where}", None
    else:
        rule, why = Rule.SAME_PLACE, f"lacks what the change added beside the same code in {where}"
        sibling = model.edit.came(model.line)
    return Finding(rule, why, Line.of(file, best.line), model.changed, sibling, best.strength * votes, measures)


def parallel_findings(survey: Survey) -> Iterator[Finding]:
    """Another function with the name of an edited one."""
    edited: dict[str, list[tuple[Edit, Symbol, Symbol]]] = defaultdict(list)
    for edit in survey.edits:
        for new in (edit.new.facts.symbols[index] for index in edit.symbols if index):
            if old := edit.old.symbol(new.name):
                edited[called_as(new)].append((edit, old, new))
    for name, versions in edited.items():
        others = [one for one in survey.graph.definitions(name) if one.path in survey.code]
        others = [one for one in others if all((one.path, one.name) != (e.path, s.name) for e, _, s in versions)]
        edit, old, new = versions[0]
        for other in others if len(others) <= COMMON // 2 and new.short == name else ():
            file = survey.graph.files[other.path]
            symbol = file.facts.symbols[other.symbol]
            likeness, is_old = (
                _body_likeness(file, symbol, edit.old, old),
                symbol.parameters == old.parameters != new.parameters,
            )
            measures = {
                "votes": len(versions),
                "lacking": len(others),
                "body_likeness": likeness,
                "old_signature": is_old,
            }
            why = f"has its own `{name}`, which the change edited in {edit.path}"
            why = f"has the parameters that `{new.name}` had before the change" if is_old else why
            strength = len(versions) / (len(versions) + len(others)) * (0.15 + likeness + is_old)
            yield Finding(
                Rule.PARALLEL, why, Line.of(file, symbol.start), edit.first_change(new.start), None, strength, measures
            )


def helper_findings(survey: Survey) -> Iterator[Finding]:
    """A function that has much of the code of a new one, and does not call it."""
    for edit in survey.edits:
        new = [index for index in edit.symbols if not edit.old.symbol(edit.new.facts.symbols[index].name)]
        for index in (index for index in new if edit.new.facts.symbols[index].kind == "function"):
            helper, names = edit.new.facts.symbols[index], {one.name for one in names_in(edit.new).within(index)}
            weights = {
                n: (2 + len(paths)) ** -0.5 for n in sorted(names) if len(paths := survey.mentioning(n)) <= COMMON // 2
            }
            total, by_file = sum(weights.values()), Counter[str]()
            for name, weight in weights.items():
                by_file.update(dict.fromkeys(set(survey.mentioning(name)) - {edit.path}, weight))
            rivals = [path for path, held in sorted(by_file.items()) if held > 0.4 * total and len(weights) > 2]
            for file in (survey.graph.files[path] for path in rivals if path not in survey.mentioning(helper.short)):
                found = [(one.owner, name, one.line) for name in weights for one in names_in(file).of(name)]
                by_owner: dict[int, float] = defaultdict(float)
                for owner, name in dict.fromkeys(one[:2] for one in found):
                    by_owner[owner] += weights[name] / total
                for owner, share in sorted(by_owner.items(), key=lambda one: -one[1])[:1]:
                    why = f"has much of the code that the new `{helper.short}` now holds, and does not call it"
                    left = Line.of(file, min(line for at, _, line in found if at == owner))
                    measures = {"likeness": share, "gained": len(weights), "lacking": len(rivals)}
                    if share > 0.35:
                        yield Finding(Rule.SAME_BODY, why, left, edit.came(helper.start), None, share**2, measures)


def old_name_findings(survey: Survey) -> Iterator[Finding]:
    """A name that edited files no longer have, and that another file keeps."""
    dropped: dict[str, dict[Edit, list[tuple[int, Role]]]] = defaultdict(lambda: defaultdict(list))
    for edit in survey.edits:
        for one in (one for line in sorted(edit.removed) for one in names_in(edit.old).on(line)):
            is_rare = len(one.key) > 3 and len(survey.mentioning(one.name)) <= COMMON // 2
            if is_rare and one.role is not Role.LOCAL and not names_in(edit.new).of(one.name):
                dropped[one.name][edit].append((one.line, one.role))
    for name, places in dropped.items():
        kept = {path: found for path in survey.mentioning(name) if (found := survey.names_at(path).of(name))}
        roles = {one.role for found in kept.values() for one in found}
        was_supplied = any(role in (Role.DEFINITION, Role.FIELD) for went in places.values() for _, role in went)
        edit, went = next(iter(places.items()))
        for path, found in kept.items():
            left = next((one for one in found if one.role is not Role.IMPORT), found[0])
            measures = {
                "votes": len(places),
                "lacking": len(kept),
                "unsupplied": was_supplied and roles.isdisjoint((Role.DEFINITION, Role.FIELD)),
                "unused": roles <= {Role.DEFINITION, Role.FIELD, Role.WRITE, Role.PARAMETER, Role.ENTRY},
                "fit": left.name == name,
                "words": len(left.key) / 5,
                f"role.{left.role}": 1,
            }
            where = f"{len(places)} files" if len(places) > 1 else edit.path
            why = f"still has `{left.name}`, which the change took out of {where}"
            strength = (
                len(places)
                / (len(places) + len(kept))
                * min(1.0, len(left.key) / 12)
                * (1 + 2 * measures["unsupplied"])
            )
            yield Finding(
                Rule.OLD_NAME,
                why,
                Line.of(survey.graph.files[path], left.line),
                edit.went(went[0][0]),
                None,
                strength,
                measures,
            )
