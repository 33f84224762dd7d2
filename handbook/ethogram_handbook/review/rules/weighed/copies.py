"""Code that the change rewrote or added to in one place, and that stands as it was in another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, names_in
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
