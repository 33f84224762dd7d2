"""Code that the change rewrote, or added to, in some places, and that stands as it was in another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import COMMON, Survey
from ethogram_handbook.review.patterns.text import Text, key_of

Pairs = frozenset[tuple[str, str]]
_MOST_MODELS = 120
_MOST_LINES = 25
_LEAST_LIKENESS = 0.45
_NEAR = 12


@dataclass(frozen=True, eq=False)
class _Model:
    """A line of the old code that shows what the change applies to."""

    edit: Edit
    text: Text
    line: int
    changed: Line
    lost: Pairs
    """The neighbouring tokens that it no longer has. A line that was only added to has lost none."""
    gained: frozenset[str]
    """The names that came with the change."""


class _Match(NamedTuple):
    strength: float
    model: _Model
    line: int
    likeness: float
    copies: int
    spared: int
    """How many edited files keep such a line as it was."""


def _pairs(text: Text, line: int) -> Pairs:
    return frozenset(pairwise(text.tokens(line)))


def copy_findings(survey: Survey) -> Iterator[Finding]:
    share = max(10, _MOST_MODELS // max(1, len(survey.edits)))
    matches: dict[tuple[Rule, Text], list[_Match]] = defaultdict(list)
    for edit in survey.edits:
        hunks = sorted(edit.hunks, key=lambda hunk: len(hunk.went))
        for model in islice((model for hunk in hunks for model in _models(survey, edit, hunk)), share):
            for text, match in _matches(survey, model):
                matches[Rule.SAME_CODE if model.lost else Rule.SAME_PLACE, text].append(match)
    for (rule, text), found in matches.items():
        yield _finding(rule, text, found)


def _models(survey: Survey, edit: Edit, hunk: Hunk) -> Iterator[_Model]:
    old, new = survey.text(edit.old), survey.text(edit.new)
    came = [line for line in hunk.came[:200] if new.tokens(line)]
    kept = frozenset(pair for line in came for pair in _pairs(new, line))
    had = {key for line in hunk.went[:200] for key in old.names(line)}
    gained = frozenset(key for line in came for key in new.names(line)) - had
    has_lost = False
    for line in hunk.went[:12]:
        lost = frozenset(pair for pair in _pairs(old, line) - kept if not {",", ")"} & set(pair) or pair[0].isalnum())
        if lost and old.names(line) and not (old.is_import(line) and had <= {k for n in came for k in new.names(n)}):
            has_lost = True
            yield _Model(edit, old, line, edit.went(line), lost, gained)
    if gained and not has_lost and not new.is_import(came[0]):
        above = (line for line in range(hunk.came.start - 1, max(0, hunk.came.start - 8), -1) if new.names(line))
        below = (line for line in range(hunk.came.stop, hunk.came.stop + 7) if new.names(line))
        for line in (*islice(above, 2), *islice(below, 2)):
            yield _Model(edit, new, line, edit.came(came[0]), frozenset(), gained - new.names(line).keys())


def _matches(survey: Survey, model: _Model) -> Iterator[tuple[Text, _Match]]:
    tokens, pairs = model.text.tokens(model.line), _pairs(model.text, model.line)
    names = sorted(
        (tokens[at] for at in model.text.names(model.line).values()), key=lambda n: len(survey.mentioning(n))
    )
    sought: dict[str, str] = {}
    for name in [name for name in names if set(survey.mentioning(name)) - survey.edited][:2]:
        paths = survey.mentioning(name)
        if len(paths) > COMMON:
            paths = sorted(set(paths).intersection(*map(survey.mentioning, names)))
        sought = dict.fromkeys(paths if len(paths) <= COMMON else (), key_of(name)) | sought
    found: dict[Text, tuple[float, int]] = {}
    for path, key in sought.items():
        text = survey.text_at(path)
        for line in text.lines_with(key)[:_MOST_LINES]:
            theirs = _pairs(text, line)
            alike = len(pairs & theirs) / max(1, len(pairs | theirs))
            if model.lost:
                alike = (alike * len(model.lost & theirs) / len(model.lost)) ** 0.5
            is_better = alike > (found[text][0] if text in found else _LEAST_LIKENESS)
            if is_better and not _has_followed(model, text, line):
                found[text] = (alike, line)
    spared = sum(text.file.path in survey.edited for text in found)
    for text, (alike, line) in found.items():
        if text.file.path not in survey.edited:
            strength = alike**2 * min(1.0, len("".join(tokens)) / 40) / len(found) ** 0.7
            yield (
                text,
                _Match(strength * (0.5 if text.is_import(line) else 1.0), model, line, alike, len(found), spared),
            )


def _has_followed(model: _Model, text: Text, line: int) -> bool:
    """Whether what the change adds is already there."""
    if model.lost:
        return False
    near = {key for number in range(line - _NEAR, line + _NEAR + 1) for key in text.names(number)}
    return len(model.gained & near) >= 0.7 * len(model.gained)


def _symbol_at(text: Text, line: int) -> str:
    return text.file.facts.symbols[text.owner(line)].short


def _finding(rule: Rule, text: Text, matches: list[_Match]) -> Finding:
    def voters(match: _Match) -> set[str]:
        """The files in which the like of this line was changed in the same way."""
        model = match.model
        alike = (other.model for other in matches if abs(other.line - match.line) <= 2)
        return {
            other.edit.path
            for other in alike
            if other is model or other.gained & model.gained or other.lost & model.lost
        }

    matches.sort(key=lambda match: -match.strength)
    best = max(matches[:20], key=lambda match: match.strength * len(voters(match)))
    votes, model = len(voters(best)), best.model
    where = f"{votes} files" if votes > 1 else model.edit.path
    if rule is Rule.SAME_CODE:
        why, sibling = f"still has the code that the change rewrote in {where}", None
    else:
        why, sibling = f"lacks what the change added beside the same code in {where}", model.edit.came(model.line)
    distinct = list({match.line: match.strength for match in reversed(matches)}.values())
    measures = {
        "likeness": best.likeness,
        "copies": best.copies,
        "votes": votes,
        "spared": best.spared,
        "same_symbol": _symbol_at(text, best.line) == _symbol_at(model.text, model.line),
        "lines": sum(distinct),
        "gained_absent": sum(not text.lines_with(key) for key in sorted(model.gained)[:10])
        / (min(10, len(model.gained)) or 1),
        "hunks": len(model.edit.hunks),
    }
    return Finding(rule, why, Line.of(text.file, best.line), model.changed, sibling, best.strength * votes, measures)
