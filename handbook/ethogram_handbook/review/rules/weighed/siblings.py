"""A new name is held against the names that it was put beside: it is missing where they stand and it does not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import DECLARING, OWN, READING, Occurrence, Role, names_in
from ethogram_handbook.review.rules.undefined import nearest_in_name
from ethogram_handbook.review.rules.weighed.ends import Ends, is_only_kept
from ethogram_handbook.review.survey import COMMON, Arrival, Sighting, Survey

_MOST_ARRIVALS = 40
_SIGHTINGS, _SIBLINGS, _PLACES = 16, 7, 14  # how many of the best are kept for one new name
_FADING = 0.8
_LOOSE_END = 3  # how much more a place counts where the sibling has what the new name has nowhere
_KINDS = {Role.CALL: "reads", Role.MEMBER: "reads", Role.READ: "reads", Role.TEXT: "reads", Role.HOLE: "reads"}
_KINDS |= {Role.ENTRY: "passes"}
_KINDS |= {Role.WRITE: "sets", Role.LOCAL: "sets", Role.PARAMETER: "takes", Role.IMPORT: "imports"}
_GIVING = (Role.ENTRY, Role.WRITE)
_LOOSE = {
    Rule.NEVER_DECLARED: "is new, and is used where nothing declares it",
    Rule.NEVER_SET: "is new, and is given no value anywhere",
    Rule.NEVER_USED: "is new, and is read nowhere",
}


@dataclass
class _Sibling:
    name: str
    is_holder: bool = False
    """It is not beside the new name, but is the function or class that takes it."""
    besides: dict[tuple[str, int, Role], tuple[float, Sighting, Occurrence]] = field(default_factory=dict)

    @cached_property
    def weight(self) -> float:
        return sum(affinity for affinity, _, _ in self.besides.values())


class _Gap(NamedTuple):
    """A place that has a sibling, and not the new name."""

    worth: float
    sibling: _Sibling
    at: Occurrence
    share: float
    """Of the sibling's places, about how many have the new name too."""
    lacking: int


class _Place(NamedTuple):
    """One list, or else all that one function does in one way."""

    file: File
    owner: int
    group: int
    kind: str


def _place(file: File, one: Occurrence, *, as_list: bool = False) -> _Place:
    if one.role in (Role.DEFINITION, Role.FIELD):
        return _Place(file, 0, one.group, one.role)
    is_listed = one.group and (one.role is not Role.CALL or as_list)
    kind = "takes" if one.role is Role.PARAMETER else "lists" if is_listed else _KINDS[one.role]
    return _Place(file, one.owner, one.group if is_listed else 0, kind)


def sibling_findings(survey: Survey) -> Iterator[Finding]:
    arrivals = [one for one in survey.arrivals if one.is_novel or len(one.sightings) > 1 or len(one.paths) > 1]
    arrivals = [one for one in arrivals if not all(map(_is_renamed, one.sightings))]
    arrivals = [one for one in arrivals if len(survey.mentioning(one.name)) <= 3 * COMMON]
    for arrival in survey.first(_MOST_ARRIVALS, arrivals, survey.edits[0], "new names"):
        thread = _Thread(survey, arrival)
        yield from (*thread.findings(), *thread.undeclared())


def _is_renamed(sighting: Sighting) -> bool:
    """Whether a definition only took another's place. What still has the old name is for the sure rules."""
    edit, at = sighting
    went = next((hunk.went for hunk in edit.hunks if at.line in hunk.came and len(hunk.came) == len(hunk.went)), ())
    gone = (one for line in went for one in names_in(edit.old).on(line) if not names_in(edit.new).of(one.name))
    return at.role in (Role.DEFINITION, Role.FIELD) and any(one.role is at.role for one in gone)


class _Thread:
    """One new name on its way through the code."""

    def __init__(self, survey: Survey, arrival: Arrival) -> None:
        self._survey, self._arrival, self._words = survey, arrival, set(parts(arrival.name))
        self._ends = Ends(survey, arrival)
        self._siblings = self._find_siblings()

    def _in(self, file: File) -> list[Occurrence]:
        return names_in(file).of(self._arrival.name)

    def _find_siblings(self) -> list[_Sibling]:
        found: dict[tuple[str, bool], _Sibling] = {}
        sightings = {(one.edit.path, one.at.owner, one.at.role): one for one in reversed(self._arrival.sightings)}
        for where, sighting in list(sightings.items())[-_SIGHTINGS:]:
            old, at = names_in(sighting.edit.old), sighting.at
            neighbours = {one.key: one for one in reversed(_neighbours(sighting)) if one.key != at.key}
            kept = [one for one in reversed(neighbours.values()) if sighting.edit.is_new or old.of(one.name)]
            for rank, one in enumerate(sorted(kept, key=lambda one: abs(one.line - at.line))[:12]):
                theirs = set(parts(one.name))
                affinity = _FADING**rank * (1 + 2 * len(self._words & theirs) / len(self._words | theirs or {""}))
                affinity *= 0.4 if at.role is Role.IMPORT else 1.0
                found.setdefault((one.key, False), _Sibling(one.name)).besides[where] = (affinity, sighting, one)
            holder = at.passed_to or (at.holder if at.role in (Role.PARAMETER, Role.FIELD, Role.ENTRY) else "")
            if holder and old.of(holder):
                found.setdefault((holder, True), _Sibling(holder, True)).besides[where] = (1.0, sighting, at)
        ranked = sorted(found.values(), key=lambda sibling: -sibling.weight / self._commonness(sibling) ** 0.15)
        return [one for one in ranked if not one.is_holder][:_SIBLINGS] + [one for one in ranked if one.is_holder][:3]

    def _commonness(self, sibling: _Sibling) -> int:
        return max(1, len(self._survey.mentioning(sibling.name)))

    def findings(self) -> Iterator[Finding]:
        gaps: dict[_Place, dict[str, _Gap]] = defaultdict(dict)
        for sibling in self._siblings:
            places = dict(self._places_of(sibling))
            lacking = {place: one for place, one in places.items() if not self._is_at(place, one)}
            share = (len(places) - len(lacking) + 0.5) / (len(places) + 1)
            for place, one in lacking.items():
                worth = sibling.weight * share * self._fit(sibling, one)
                gaps[place][sibling.name] = _Gap(worth, sibling, one, share, len(lacking))
        best = {place: max(found.values(), key=lambda gap: gap.worth) for place, found in gaps.items()}
        rules = {place: self._rule(gap) for place, gap in best.items()}
        strengths = {
            place: _faded(gap.worth for gap in found.values()) * self._need(place, rules[place])
            for place, found in gaps.items()
        }
        for place in sorted(gaps, key=lambda place: -strengths[place])[:_PLACES]:
            rivals = {other: strength for other, strength in strengths.items() if other.file is not place.file}
            alike = (strength for other, strength in rivals.items() if other.kind == place.kind)
            tying = (strength for other, strength in rivals.items() if rules[other] is rules[place])
            measures = self._measures(place, best[place]) | {
                "lead": _lead(strengths[place], max(rivals.values(), default=0.0)),
                "kind_lead": _lead(strengths[place], sum(alike)),
                "loose_lead": _lead(strengths[place], max(tying, default=0.1)) * (rules[place] in _LOOSE),
                "agreement": sum(gap.sibling.weight for gap in gaps[place].values())
                / sum(sibling.weight for sibling in self._siblings),
                "siblings_here": len(gaps[place]),
            }
            yield self._finding(rules[place], place.file, best[place], strengths[place], measures)

    def undeclared(self) -> Iterator[Finding]:
        """With no sibling to go by, the class or module in which it was sought."""
        for path, (klass, sighting) in self._ends.homes.items():
            why = f"{f'`{klass}`' if klass else 'it'} seems to have no `{self._arrival.name}`, which the change uses"
            left = nearest_in_name(self._survey.graph.files[path], klass, self._arrival.name)
            measures = {"in_home": 1.0, "loose_lead": 1 / len(self._ends.homes)}
            yield Finding(Rule.NEVER_DECLARED, why, left, sighting.cited, None, 1.0, measures)

    def _places_of(self, sibling: _Sibling) -> Iterator[tuple[_Place, Occurrence]]:
        survey = self._survey
        paths = survey.mentioning(sibling.name)
        if len(paths) > survey.breadth:
            rare = (survey.mentioning(one.name) for one in self._siblings if self._commonness(one) <= survey.breadth)
            paths = sorted(set(paths) & survey.every_edit.keys() | set(paths) & set(next(rare, ())))
        for file in map(survey.graph.files.__getitem__, paths):
            for one in (one for one in reversed(names_in(file).of(sibling.name)) if not is_only_kept(file, one)):
                if not sibling.is_holder:
                    yield _place(file, one), one
                elif one.name == sibling.name and one.role is Role.CALL:
                    yield _place(file, one, as_list=True), one
                elif one.name == sibling.name and one.role is Role.DEFINITION:
                    yield _Place(file, one.owner, 0, "defines"), one

    def _is_at(self, place: _Place, beside: Occurrence) -> bool:
        own, symbol = self._in(place.file), place.file.facts.symbols[beside.owner]
        if place.kind == "defines":
            return any(symbol.start <= one.line <= symbol.end for one in own)
        if place.group:
            is_near = any(
                one.owner == beside.owner
                and abs(one.line - beside.line) <= 3
                and one.holder == beside.holder
                and one.passed_to == beside.passed_to
                and one.role is beside.role
                for one in own
            )
            return is_near or any(one.group == place.group for one in own)
        kinds = ("reads", "passes") if place.kind == "reads" else (place.kind,)
        return any(
            one.owner == place.owner and _KINDS.get(one.role) in kinds
            for one in own
            if not is_only_kept(place.file, one)
        )

    def _fit(self, sibling: _Sibling, one: Occurrence) -> float:
        """How like this use of the sibling is to those that the new name has joined."""
        besides = [beside for _, _, beside in sibling.besides.values()]
        is_same = any((b.role, b.holder, b.passed_to) == (one.role, one.holder, one.passed_to) for b in besides)
        return (0.3 if one.role is Role.IMPORT else 1.0) * (1.5 if is_same else 1.0)

    def _rule(self, gap: _Gap) -> Rule:
        ends, role, is_holder = self._ends, gap.at.role, gap.sibling.is_holder
        is_giving = role is Role.CALL and gap.sibling.name in ends.takers if is_holder else role in _GIVING
        if ends.is_undeclared and role in (*DECLARING, Role.WRITE):
            return Rule.NEVER_DECLARED
        if ends.is_unset and is_giving:
            return Rule.NEVER_SET
        if is_holder:
            return Rule.MISSING_ARGUMENT
        return Rule.NEVER_USED if ends.is_unused and role in READING else Rule.SIBLING

    def _need(self, place: _Place, rule: Rule) -> float:
        """Whether the sibling does there what nothing does for the new name, or the name is already at hand."""
        is_at_hand = bool(place.owner) and any(one.owner == place.owner for one in self._in(place.file))
        is_home = rule is Rule.NEVER_DECLARED and place.file.path in self._ends.homes
        return (1 + is_at_hand) * (_LOOSE_END if rule in _LOOSE else 1) * (1 + is_home)

    def _measures(self, place: _Place, gap: _Gap) -> dict[str, float]:
        file, ends, sibling, one = place.file, self._ends, gap.sibling, gap.at
        symbols, own = file.facts.symbols, self._in(file)
        callee = one.name if sibling.is_holder else one.holder if one.role is Role.ENTRY else one.passed_to
        return {
            "weight": sibling.weight,
            "joined": len(sibling.besides),
            "joined_files": len({path for path, _, _ in sibling.besides}),
            "shared_words": len(self._words & set(parts(sibling.name))) / len(self._words or {""}),
            "commonness": self._commonness(sibling),
            "having_share": gap.share,
            "lacking": gap.lacking,
            "files": len(self._arrival.paths),
            "in_project": len(self._survey.mentioning(self._arrival.name)),
            "in_home": file.path in ends.homes and symbols[one.owner].name.startswith(ends.homes[file.path][0]),
            "in_class": sum(symbols[other.owner].parent == symbols[one.owner].parent for other in own),
            "in_file": len(own),
            "role_elsewhere": ends.roles[one.role],
            "role_in_file": sum(other.role is one.role for other in own),
            "sibling_in_file": len(names_in(file).of(sibling.name)),
            "lacking_sight": self._arrival.name.startswith("_") and file.path not in self._arrival.paths,
            "callee_takes": callee in ends.takers,
        }

    def _finding(self, rule: Rule, file: File, gap: _Gap, strength: float, measures: dict[str, float]) -> Finding:
        one, besides = gap.at, gap.sibling.besides
        _, sighting, beside = max(besides.values(), key=lambda found: (found[2].role is one.role, found[0]))
        name, places = sighting.at.name, f" in {len(besides)} places" * (len(besides) > 1)
        if not gap.sibling.is_holder:
            what = f"{_KINDS.get(one.role, 'declares')} `{one.name}` but not `{name}`"
        else:
            what = f"calls `{one.name}` without `{name}`" if one.role is Role.CALL else f"`{one.name}` has no `{name}`"
        given = "the change added to it elsewhere" if gap.sibling.is_holder else f"the change put beside it{places}"
        shown = sighting.edit.came(beside.line) if beside.line != sighting.at.line else None
        why = f"{what}, which {_LOOSE.get(rule, given)}"
        return Finding(rule, why, Line.of(file, one.line), sighting.cited, shown, strength, measures)


def _neighbours(sighting: Sighting) -> list[Occurrence]:
    """What is used as the new name is, in the same list or nearby."""
    at, file = sighting.at, sighting.edit.new
    names, symbols = names_in(file), file.facts.symbols
    if at.role is Role.DEFINITION:
        own = symbols[at.owner]
        others = [one for one in symbols[1:] if (one.parent, one.kind) == (own.parent, own.kind)]
        others = [one for one in others if one.short not in CONSTRUCTORS]
        others.sort(key=lambda one: max(one.start - own.end, own.start - one.end))
        return [found for one in others[:7] for found in names.of(one.short) if found.role is Role.DEFINITION]
    around = names.within(at.owner)
    listed = [one for one in around if one.group == at.group and one.role is at.role] if at.group else []
    if len(listed) > 1:
        return listed
    alike = [one for one in around if (one.role, one.holder) == (at.role, at.holder) and one.passed_to == at.passed_to]
    alike += [one for one in around if (one.role, one.holder) == (at.role, at.holder) and at.holder and len(alike) < 3]
    return [one for one in alike if abs(one.line - at.line) <= 25 or at.holder not in ("", *OWN)]


def _lead(own: float, rival: float) -> float:
    return own / (own + rival + 1e-9)


def _faded(worths: Iterator[float]) -> float:
    return float(sum(worth * 0.6**at for at, worth in enumerate(sorted(worths, reverse=True))))
