"""A new parameter, field or argument is held against the other places that call or build the same thing."""

from collections import defaultdict
from collections.abc import Iterator

from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import Arrival, Sighting, Survey
from ethogram_handbook.review.patterns.text import Role, Text, key_of

_MOST_LINES = 10


def argument_findings(survey: Survey) -> Iterator[Finding]:
    for arrival in survey.arrivals:
        by_callee: dict[str, list[Sighting]] = defaultdict(list)
        for sighting in arrival.sightings:
            if callee := _callee(sighting):
                by_callee[callee].append(sighting)
        for callee, sightings in by_callee.items():
            yield from _against_others(survey, arrival, callee, sightings)


def _callee(sighting: Sighting) -> str:
    """The function or class that takes the name, or is given it."""
    text, symbols = sighting.text, sighting.text.file.facts.symbols
    owner = symbols[text.owner(sighting.line)] if symbols else None
    if sighting.role is Role.IMPORTS or owner is None:
        return ""
    if sighting.role is Role.DECLARES:
        holder = (
            owner.name
            if owner.kind == "class" and key_of(owner.short) != key_of(text.tokens(sighting.line)[sighting.at])
            else owner.parent
        )
        return holder.rpartition(".")[2] if owner.kind != "function" else ""
    opening = text.opening(sighting.line, sighting.at)
    if opening is None or opening.bracket == "[" or (opening.bracket == "{" and not opening.name[:1].isupper()):
        return ""
    return owner.parent.rpartition(".")[2] if opening.name in CONSTRUCTORS else opening.name


def _against_others(survey: Survey, arrival: Arrival, callee: str, sightings: list[Sighting]) -> Iterator[Finding]:
    key = key_of(callee)
    if not any(survey.text(sighting.edit.old).lines_with(key) for sighting in sightings):
        return
    declared = [sighting for sighting in sightings if sighting.role in (Role.DECLARES, Role.PARAMETER)]
    passing = [sighting for sighting in sightings if sighting not in declared]
    lacking = [
        text
        for text in survey.holders(callee, key)
        if text.file.path not in survey.edited and not text.lines_with(arrival.key)
    ]
    calls = {text: line for text in lacking if (line := _line_of(text, callee, declares=False))}
    homes = {text: line for text in lacking if (line := _line_of(text, callee, declares=True))}
    passers = len({sighting.edit.path for sighting in passing})
    by_name = any(sighting.role is Role.GIVES for sighting in passing)
    measures = {"passers": passers, "declared": bool(declared), "novel": arrival.is_novel, "by_name": by_name}
    measures["loose"] = arrival.looseness is not None
    shown = (passing or declared)[0]
    name = shown.text.tokens(shown.line)[shown.at]
    for text, line in calls.items():
        others = (
            f"{passers} other file{' now passes' if passers == 1 else 's now pass'}" if passers else "nothing passes"
        )
        why = f"calls `{callee}` without the new `{name}`, which {others}"
        strength = (passers + bool(declared)) / (passers + len(calls)) * (1.0 if declared else 0.6 if by_name else 0.25)
        sibling = passing[0].cited if passing and declared else None
        yield Finding(
            Rule.MISSING_ARGUMENT,
            why,
            Line.of(text.file, line),
            (declared or passing)[0].cited,
            sibling,
            strength * (1.0 if arrival.is_novel else 0.7),
            measures | {"lacking": len(calls)},
        )
    for text, line in homes.items():
        why = f"`{callee}` has no `{name}`, which " + (
            f"it gained in {shown.edit.path}" if declared else "it is now given"
        )
        strength = (1.0 if declared or by_name else 0.3) * (1.0 if arrival.is_novel else 0.7) / len(homes)
        left = Line.of(text.file, line)
        yield Finding(Rule.UNKNOWN_ARGUMENT, why, left, shown.cited, None, strength, measures | {"lacking": len(homes)})


def _line_of(text: Text, callee: str, *, declares: bool) -> int:
    key = key_of(callee)
    for line in text.lines_with(key)[:_MOST_LINES]:
        tokens = text.tokens(line)
        if callee in tokens and declares == (text.role(line, key) is Role.DECLARES):
            following = tokens[tokens.index(callee) + 1 :][:1]
            if declares or following in (["("], ["{"]):
                return line
    return 0
