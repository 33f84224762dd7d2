"""A new name is held against the names that it was put beside: it is missing where they stand and it does not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ethogram_handbook.model.words import parts
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.loose import Looseness
from ethogram_handbook.review.patterns.survey import COMMON, Arrival, Sighting, Survey
from ethogram_handbook.review.patterns.text import Role, Text, likeness

_REACH = 9
_FADING = 0.87
_MOST_SIBLINGS = 6
_LEAST_AFFINITY = 0.15
_MOST_LINES = 10


class _Beside(NamedTuple):
    """A sibling's line, and the new name's line that resembles it."""

    affinity: float
    line: int
    sighting: Sighting


@dataclass
class _Sibling:
    key: str
    name: str
    besides: list[_Beside] = field(default_factory=list)

    @property
    def by_file(self) -> dict[str, float]:
        return {one.sighting.edit.path: one.affinity for one in sorted(self.besides, key=lambda one: one.affinity)}

    @property
    def weight(self) -> float:
        in_files = sum(self.by_file.values())
        return in_files + 0.25 * min(in_files, sum(one.affinity for one in self.besides) - in_files)


class _Gap(NamedTuple):
    """A line that has a sibling, in a file that lacks the new name."""

    strength: float
    line: int
    likeness: float
    sibling: _Sibling
    beside: _Beside
    lacking: int
    having: int


def sibling_findings(survey: Survey) -> Iterator[Finding]:
    for arrival in survey.arrivals:
        siblings = _siblings(survey, arrival)
        gaps: dict[tuple[Rule, Text], list[_Gap]] = defaultdict(list)
        for sibling in siblings:
            holders = survey.holders(sibling.name, sibling.key)
            lacking = [text for text in holders if not text.lines_with(arrival.key)]
            for text in lacking:
                if text.file.path not in survey.edited:
                    for rule, gap in _gaps(arrival, sibling, text, len(lacking), len(holders) - len(lacking)).items():
                        gaps[rule, text].append(gap)
        total = sum(sibling.weight for sibling in siblings)
        for (rule, text), found in gaps.items():
            yield _finding(rule, arrival, text, found, total)


def _siblings(survey: Survey, arrival: Arrival) -> list[_Sibling]:
    found: dict[str, _Sibling] = {}
    words = set(parts(arrival.name))
    for sighting in arrival.sightings:
        text, old, tokens = sighting.text, survey.text(sighting.edit.old), sighting.text.tokens(sighting.line)
        best: dict[str, _Beside] = {}
        for line, nearness in _neighbours(sighting):
            for key, at in text.names(line).items():
                name = text.tokens(line)[at]
                alike = likeness(tokens, sighting.at, text.tokens(line), at)
                if alike < 0.2 or key == arrival.key or len(survey.mentioning(name)) > COMMON:
                    continue
                theirs = set(parts(name))
                affinity = nearness * alike**2 * (1 + len(words & theirs) / len(words | theirs))
                affinity *= 0.4 if sighting.role is Role.IMPORTS else 1.0
                is_better = affinity > (best[key].affinity if key in best else _LEAST_AFFINITY / 2)
                if is_better and (line not in sighting.edit.added or old.lines_with(key)):
                    best[key] = _Beside(affinity, line, sighting)
        for key, beside in best.items():
            found.setdefault(key, _Sibling(key, text.spelling(beside.line, key))).besides.append(beside)
    ranked = sorted(found.values(), key=lambda sibling: -sibling.weight)[:_MOST_SIBLINGS]
    return [sibling for sibling in ranked if sibling.weight > _LEAST_AFFINITY]


def _neighbours(sighting: Sighting) -> Iterator[tuple[int, float]]:
    """The lines where a sibling may stand, and how near each is: around it, beside its symbol, on its receiver."""
    text, added = sighting.text, sighting.edit.added
    yield sighting.line, 1.0
    for lines in (range(sighting.line - 1, 0, -1), range(sighting.line + 1, len(text.lines))):
        old_lines = (line for line in islice(lines, 80) if line not in added and text.names(line))
        for distance, line in enumerate(islice(old_lines, _REACH)):
            yield line, _FADING**distance * (1.0 if abs(line - sighting.line) < 20 else 0.6)
    symbols = text.file.facts.symbols
    if sighting.role is Role.DECLARES and symbols:
        own = symbols[text.owner(sighting.line)]
        others = [symbol for symbol in symbols if (symbol.parent, symbol.kind) == (own.parent, own.kind)]
        others.sort(key=lambda symbol: max(symbol.start - own.end, own.start - symbol.end))
        for distance, symbol in enumerate(others[1:5]):
            lines = range(symbol.start, min(symbol.end, symbol.start + 5) + 1)
            yield next((line for line in lines if symbol.short in text.tokens(line)), symbol.start), 0.9**distance
    before = text.tokens(sighting.line)[max(0, sighting.at - 2) : sighting.at]
    if len(before) == 2 and before[1] in (".", "::") and before[0] not in ("self", "this", ")"):
        receiver = "".join(before)
        lines_on_it = (line for line, code in enumerate(text.lines) if receiver in code and line not in added)
        yield from ((line, 0.7) for line in sorted(lines_on_it, key=lambda line: abs(line - sighting.line))[:8])


def _gaps(arrival: Arrival, sibling: _Sibling, text: Text, lacking: int, having: int) -> dict[Rule, _Gap]:
    """The line of this file that best shows each rule."""
    found: dict[Rule, _Gap] = {}
    for line in text.lines_with(sibling.key)[:_MOST_LINES]:
        role, tokens, at = text.role(line, sibling.key), text.tokens(line), text.names(line)[sibling.key]
        alike, beside = max(
            ((likeness(tokens, at, *_use_of(sibling, beside)), beside) for beside in sibling.besides),
            key=lambda pair: pair[0] + pair[1].affinity / 4,
        )
        rule = _rule(arrival, role)
        fit = (0.3 + 0.7 * alike**2) * (0.5 if role is Role.IMPORTS else 1.0) if rule is Rule.SIBLING else 1.0
        fit *= 0.5 if rule is Rule.NEVER_DECLARED and role is not Role.DECLARES else 1.0
        strength = sibling.weight * fit * having / (having + lacking)
        if rule not in found or strength > found[rule].strength:
            found[rule] = _Gap(strength, line, alike, sibling, beside, lacking, having)
    return found


def _use_of(sibling: _Sibling, beside: _Beside) -> tuple[list[str], int]:
    text = beside.sighting.text
    return text.tokens(beside.line), text.names(beside.line)[sibling.key]


def _rule(arrival: Arrival, role: Role) -> Rule:
    """Whether the sibling does here what nothing does for the new name."""
    match arrival.looseness:
        case Looseness.UNDECLARED | Looseness.UNKNOWN if role in (Role.DECLARES, Role.GIVES):
            return Rule.NEVER_DECLARED
        case Looseness.UNCALLED | Looseness.UNREAD if role is Role.READS:
            return Rule.NEVER_USED
        case Looseness.UNSET | Looseness.UNPASSED if role is Role.GIVES:
            return Rule.NEVER_USED
    return Rule.SIBLING


def _finding(rule: Rule, arrival: Arrival, text: Text, gaps: list[_Gap], total_weight: float) -> Finding:
    gaps.sort(key=lambda gap: -gap.strength)
    gap = gaps[0]
    sighting, sibling = gap.beside.sighting, text.spelling(gap.line, gap.sibling.key)
    name = sighting.text.tokens(sighting.line)[sighting.at]
    if rule is Rule.NEVER_DECLARED:
        why = f"supplies `{sibling}`, and nothing supplies the new `{name}` that is used beside it"
    elif rule is Rule.NEVER_USED:
        verb = "reads" if text.role(gap.line, gap.sibling.key) is Role.READS else "sets"
        why = f"{verb} `{sibling}`, and nothing {verb} the new `{name}` beside it"
    else:
        count = len(gap.sibling.by_file)
        why = f"has `{sibling}` but not `{name}`, which the change put beside it" + f" in {count} files" * (count > 1)
    measures = {
        "weight": gap.sibling.weight,
        "joined": len(gap.sibling.by_file),
        "joined_share": len(gap.sibling.by_file) / len(arrival.paths),
        "likeness": gap.likeness,
        "lacking": gap.lacking,
        "having_share": gap.having / (gap.having + gap.lacking),
        "agreement": sum(other.sibling.weight for other in gaps) / total_weight,
        "together": sum(other.sibling.weight for other in gaps if abs(other.line - gap.line) <= _REACH),
        "novel": arrival.is_novel,
        "loose": arrival.looseness is not None,
        "followed": _followed(arrival, gap.sibling),
        "same_role": text.role(gap.line, gap.sibling.key) in arrival.roles,
        "sightings": len(arrival.sightings),
    }
    strength = sum(other.strength / 2**at for at, other in enumerate(gaps)) * (1.0 if arrival.is_novel else 0.5)
    shown = sighting.edit.came(gap.beside.line) if gap.beside.line != sighting.line else None
    return Finding(rule, why, Line.of(text.file, gap.line), sighting.cited, shown, strength, measures)


def _followed(arrival: Arrival, sibling: _Sibling) -> float:
    """In the edited files, the share of the sibling's symbols that the new name has joined."""
    theirs = joined = 0
    for text in {sighting.text for sighting in arrival.sightings}:
        owners = set(map(text.owner, text.lines_with(sibling.key)))
        theirs += len(owners)
        joined += len(owners.intersection(map(text.owner, text.lines_with(arrival.key))))
    return joined / (theirs + 1)
