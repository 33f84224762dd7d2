"""A new function is held against the code that it was made from, and that an untouched file still has."""

from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import COMMON, Survey
from ethogram_handbook.review.patterns.text import Text

_MOST_HELPERS = 8
_MOST_RIVALS = 4
_LONGEST_BODY = 60
_LEAST_SHARE = 0.45


def helper_findings(survey: Survey) -> Iterator[Finding]:
    new = [
        (edit, symbol)
        for edit in survey.edits
        for symbol in (edit.new.facts.symbols[index] for index in edit.symbols)
        if symbol.kind == "function" and symbol.short not in edit.old.facts.by_short_name
    ]
    for edit, helper in new[:_MOST_HELPERS]:
        yield from _copies_of(survey, edit, helper)


def _copies_of(survey: Survey, edit: Edit, helper: Symbol) -> Iterator[Finding]:
    text = survey.text(edit.new)
    lines = range(helper.start + 1, helper.end + 1)[:_LONGEST_BODY]
    names = {key: text.spelling(line, key) for line in lines for key in text.names(line)}
    holders = {key: set(survey.mentioning(name)) - survey.edited for key, name in names.items()}
    weights = {key: 1 / (2 + len(paths)) ** 0.5 for key, paths in holders.items() if len(paths) <= COMMON}
    total, held = sum(weights.values()), Counter[str]()
    for key, weight in weights.items():
        held.update(dict.fromkeys(holders[key], weight))
    rivals = [
        path
        for path, weight in sorted(held.items(), key=lambda one: (-one[1], one[0]))
        if weight > _LEAST_SHARE * total
    ]
    users = len(set(survey.mentioning(helper.short)) & survey.edited)
    for other in map(survey.text_at, rivals[:_MOST_RIVALS] if len(weights) >= 3 else ()):
        line, weight = _densest(other, weights, 2 * len(lines) + 4)
        if (share := weight / total) > _LEAST_SHARE:
            why = f"has much of the code that the new `{helper.short}` now holds, and does not call it"
            measures = {"likeness": share, "names": len(weights), "users": users, "lacking": len(rivals)}
            strength = share**2 * min(1.0, len(weights) / 8) / len(rivals) ** 0.5
            yield Finding(
                Rule.SAME_BODY, why, Line.of(other.file, line), edit.came(helper.start), None, strength, measures
            )


def _densest(text: Text, weights: dict[str, float], length: int) -> tuple[int, float]:
    """The first line of the stretch that has the most of these names, and their weight."""
    places = sorted((line, key) for key in weights for line in text.lines_with(key)[:20] if not text.is_import(line))
    best = (0, 0.0)
    for at, (start, _) in enumerate(places):
        keys = {key for line, key in places[at : at + 3 * len(weights)] if line < start + length}
        if (weight := sum(weights[key] for key in sorted(keys))) > best[1]:
            best = (start, weight)
    return best
