"""Code that the change rewrote or added to in one place, and that stands as it was in another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, names_in, rarest_part
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.search import has_word

Traits = frozenset[tuple[str, str]]
_MOST_HUNKS = 60
_LEAST_LIKENESS = 0.45
_NEAR = 12
_WORTH = 3  # of a copy, against that of a sibling


class _Model(NamedTuple):
    """A line that shows what the change applies to."""

    edit: Edit
    file: File
    line: int
    changed: Line
    lost: Traits
    """The traits that it no longer has. A line that was only added to has lost none."""
    gained: frozenset[str]


class _Match(NamedTuple):
    strength: float
    model: _Model
    line: int
    likeness: float
    copies: int


def _words(file: File, lines: range) -> set[str]:
    names, numbers = names_in(file), range(max(1, lines.start), min(lines.stop, lines.start + 250))
    found = (word for line in numbers for word in (*(one.name for one in names.on(line)), *names.words_on(line)))
    return {word for word in found if len(word) > 2}


def _can_be_copied(file: File, line: int) -> bool:
    has_words = bool(_words(file, range(line, line + 1)))
    return has_words and all(one.role is not Role.IMPORT for one in names_in(file).on(line))


def copy_findings(survey: Survey) -> Iterator[Finding]:
    matches: dict[tuple[bool, File, int], list[_Match]] = defaultdict(list)
    written = {edit.came(line).code for edit in survey.edits for line in edit.added}
    for edit in survey.edits:
        hunks = sorted(edit.hunks, key=lambda hunk: len(hunk.went)) if not (edit.is_new or edit.is_deleted) else []
        for model in (one for hunk in survey.first(_MOST_HUNKS, hunks, edit, "edits") for one in _models(edit, hunk)):
            has_moved = model.lost and model.changed.code in written
            for file, match in () if has_moved else _matches(survey, model):
                matches[bool(model.lost), file, file.facts.owner_of(match.line, match.line)].append(match)
    return (_finding(survey, file, found) for (_, file, _), found in matches.items())


def _models(edit: Edit, hunk: Hunk) -> Iterator[_Model]:
    old, new = names_in(edit.old), names_in(edit.new)
    kept = frozenset(trait for line in hunk.came[:200] for trait in new.traits(line))
    gained = frozenset(_words(edit.new, hunk.came) - _words(edit.old, hunk.went))
    went = list(islice((at for at in hunk.went if old.traits(at) - kept and _can_be_copied(edit.old, at)), 6))
    yield from (_Model(edit, edit.old, n, edit.went(n), old.traits(n) - kept, gained) for n in went)
    if gained and not went:
        for lines in (range(hunk.came.start - 1, 0, -1)[:7], range(hunk.came.stop, len(edit.new.lines))[:7]):
            for line in islice((line for line in lines if _can_be_copied(edit.new, line)), 2):
                yield _Model(edit, edit.new, line, edit.came(hunk.came.start), frozenset(), gained)


def _matches(survey: Survey, model: _Model) -> Iterator[tuple[File, _Match]]:
    traits = names_in(model.file).traits(model.line)
    words = set(map(rarest_part, _words(model.file, range(model.line, model.line + 1))))
    rarest = sorted(words, key=lambda word: (len(survey.graph.mentioning(word)), word))[:4]
    candidates: dict[tuple[File, int], None] = {}
    for word in rarest[:2] if len(traits) > 2 else ():
        paths = set(survey.mentioning(word))
        paths = (
            paths if len(paths) <= survey.breadth // 2 else paths.intersection(*map(survey.graph.mentioning, rarest))
        )
        for file in (survey.graph.files[path] for path in sorted(paths if len(paths) <= survey.breadth else ())):
            lines = (line for line in _worth_reading(file, word, words) if not survey.is_added(file.path, line))
            candidates |= {(file, line): None for line in lines}
    found: dict[tuple[File, int], float] = {}
    for file, line in candidates if len(candidates) <= survey.breadth else ():  # else it is an idiom
        theirs = names_in(file).traits(line)
        alike = len(traits & theirs) / len(traits | theirs)
        alike = (alike * len(model.lost & theirs) / len(model.lost)) ** 0.5 if model.lost else alike
        if alike > _LEAST_LIKENESS and _is_left(model, file, line):
            found[file, line] = alike
    for (file, line), alike in sorted(found.items(), key=lambda one: (-one[1], one[0][0].path, one[0][1]))[:8]:
        yield file, _Match(alike**2 * min(1.0, len(traits) / 8) / len(found) ** 0.7, model, line, alike, len(found))


def _worth_reading(file: File, word: str, words: set[str]) -> Iterator[int]:
    """To load a line's trees is slow, so one that cannot have the word and half of the others is passed over."""
    lines = enumerate(file.lines, 1) if word in file.text else ()
    return (at for at, code in lines if word in code and 2 * sum(other in code for other in words) >= len(words))


def _is_left(model: _Model, file: File, line: int) -> bool:
    """Whether it lacks what the change adds."""
    near = file.source(max(1, line - _NEAR), line + _NEAR)
    return bool(model.lost) or sum(has_word(near, word) for word in model.gained) < 0.9 * len(model.gained)


def _symbol_at(file: File, line: int) -> Symbol:
    return file.facts.symbols[file.facts.owner_of(line, line)]


def _likeness(file: File, lines: range, other_file: File, others: range) -> float:
    mine, theirs = _words(file, lines), _words(other_file, others)
    return len(mine & theirs) / (len(mine | theirs) + 1)


def _finding(survey: Survey, file: File, matches: list[_Match]) -> Finding:
    best = max(matches, key=lambda match: match.strength)
    model, alike = best.model, [one.model for one in matches if abs(one.line - best.line) <= 2]
    alike = [one for one in alike if one is model or one.gained & model.gained or one.lost & model.lost]
    votes = len({(one.edit, one.edit.line_now(one.line) // 5 if one.lost else one.changed) for one in alike})
    where = f"{votes} places" if votes > 1 else model.edit.path
    symbol, theirs = _symbol_at(file, best.line), _symbol_at(model.file, model.line)
    bodies = (file, range(symbol.start, symbol.end + 1), model.file, range(theirs.start, theirs.end + 1))
    gained = frozenset.intersection(*(one.gained for one in alike))
    measures = {
        "lacking": best.copies,
        "having_share": votes / (votes + best.copies),
        "body_likeness": _likeness(*bodies) if symbol.name != theirs.name or file.path != model.edit.path else 0,
        "gained": len(model.gained),
        "files": max((len(one.paths) for one in survey.arrivals if one.name in gained), default=0),
    }
    if model.lost:
        rule, why, sibling = Rule.SAME_CODE, f"still has the code that the change rewrote in {where}", None
    else:
        rule, why = Rule.SAME_PLACE, f"lacks what the change added beside the same code in {where}"
        sibling = model.edit.came(model.line)
    return Finding(
        rule, why, Line.of(file, best.line), model.changed, sibling, _WORTH * best.strength * votes, measures
    )
