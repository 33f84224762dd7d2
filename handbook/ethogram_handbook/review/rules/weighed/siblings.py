"""A new name is held against the names that it was put beside: it is missing where they stand and it does not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.checks import DeadEnd
from ethogram_handbook.model.values import Instance, Module, Type
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import DECLARING, OWN, READING, Occurrence, Role, key_of, names_in
from ethogram_handbook.review.survey import COMMON, Arrival, Sighting, Survey

_MOST_ARRIVALS = 40
_SIGHTINGS, _SIBLINGS, _PLACES = 16, 7, 14  # how many of the best are kept for one new name
_FADING = 0.8
_SUPPLYING = (Role.DEFINITION, Role.FIELD, Role.WRITE)
_KINDS = {Role.CALL: "reads", Role.MEMBER: "reads", Role.READ: "reads", Role.TEXT: "reads", Role.ENTRY: "passes"}
_KINDS |= {Role.WRITE: "sets", Role.LOCAL: "sets", Role.PARAMETER: "takes", Role.IMPORT: "imports"}


@dataclass
class _Sibling:
    name: str
    is_holder: bool = False
    """It is not beside the new name, but is the function or class that takes it."""
    besides: dict[tuple[str, int, Role], tuple[float, Sighting, Occurrence]] = field(default_factory=dict)

    @cached_property
    def weight(self) -> float:
        return sum(affinity for affinity, _, _ in self.besides.values())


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
    arrivals = [one for one in arrivals if len(survey.mentioning(one.name)) <= 3 * COMMON]
    for arrival in survey.first(_MOST_ARRIVALS, arrivals, survey.edits[0], "new names"):
        thread = _Thread(survey, arrival)
        yield from (*thread.findings(), *thread.undeclared())


class _Thread:
    """One new name on its way through the code."""

    def __init__(self, survey: Survey, arrival: Arrival) -> None:
        self._survey, self._arrival, self._words = survey, arrival, set(parts(arrival.name))
        paths = survey.mentioning(arrival.name)
        paths = paths if len(paths) <= COMMON else sorted(arrival.paths)
        self._own = [(file, one) for file in map(survey.graph.files.__getitem__, paths) for one in self._in(file)]
        self._roles = Counter(one.role for _, one in self._own)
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
        gaps: dict[_Place, dict[str, tuple[float, _Sibling, Occurrence]]] = defaultdict(dict)
        coverage = {}
        for sibling in self._siblings:
            places = dict(self._places_of(sibling))
            lacking = {place: one for place, one in places.items() if not self._is_at(place, one)}
            coverage[sibling.name] = (len(places) - len(lacking), len(lacking))
            worth = sibling.weight * (len(places) - len(lacking) + 0.5) / (len(places) + 1)
            for place, one in lacking.items():
                gaps[place][sibling.name] = (worth * self._fit(sibling, one), sibling, one)
        strengths = {
            place: _faded(worth for worth, _, _ in found.values()) * self._need(place) for place, found in gaps.items()
        }
        ranked = sorted(gaps, key=lambda place: -strengths[place])[:_PLACES]
        for rank, place in enumerate(ranked):
            _, sibling, one = max(gaps[place].values(), key=lambda gap: gap[0])
            having, lacking_count = coverage[sibling.name]
            rivals = [strengths[other] for other in ranked if other.file is not place.file]
            measures = self._measures(place, sibling, one) | {
                "rank": rank,
                "lead": strengths[place] / (strengths[place] + max(rivals, default=0.0) + 1e-9),
                "having": having,
                "lacking": lacking_count,
                "having_share": having / (having + lacking_count),
                "agreement": sum(gap[1].weight for gap in gaps[place].values()) / sum(s.weight for s in self._siblings),
                "siblings_here": len(gaps[place]),
            }
            yield self._finding(place, sibling, one, strengths[place], measures)

    def undeclared(self) -> Iterator[Finding]:
        """With no sibling to go by, the end of the class or module in which it was sought."""
        is_declared = any(self._roles[role] for role in (Role.DEFINITION, Role.FIELD, Role.WRITE))
        for path, klass in self._homes.items() if not is_declared else ():
            file, sighting = self._survey.graph.files[path], self._dead_ends[0][0]
            is_called = bool(self._roles[Role.CALL])
            members = [
                one for one in file.facts.symbols[1:] if one.parent == klass and (one.kind == "function") == is_called
            ]
            closest = max(reversed(members), key=lambda one: len(self._words & set(parts(one.short))), default=None)
            why = f"{f'`{klass}`' if klass else 'it'} seems to have no `{self._arrival.name}`, which the change uses"
            measures = {
                "novel": 1.0,
                "undeclared": 1.0,
                "has_home": 1.0,
                "in_home": 1.0,
                "words": len(self._words),
                "lacking": len(self._homes),
            }
            left = Line.of(file, closest.start if closest else (file.symbol(klass) or file.facts.symbols[0]).start)
            yield Finding(Rule.NEVER_DECLARED, why, left, sighting.cited, None, 1.0, measures)

    def _places_of(self, sibling: _Sibling) -> Iterator[tuple[_Place, Occurrence]]:
        survey = self._survey
        paths = survey.mentioning(sibling.name)
        if len(paths) > COMMON:
            rare = (survey.mentioning(one.name) for one in self._siblings if self._commonness(one) <= COMMON)
            paths = sorted(set(paths) & survey.every_edit.keys() | set(paths) & set(next(rare, ())))
        for file in map(survey.graph.files.__getitem__, paths):
            found = names_in(file).of(sibling.name)
            for one in (one for one in reversed(found) if not _is_only_kept(one, found)):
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
            one.owner == place.owner and _KINDS.get(one.role) in kinds for one in own if not _is_only_kept(one, own)
        )

    def _fit(self, sibling: _Sibling, one: Occurrence) -> float:
        """How like this use of the sibling is to those that the new name has joined."""
        besides = [beside for _, _, beside in sibling.besides.values()]
        is_same = any((b.role, b.holder, b.passed_to) == (one.role, one.holder, one.passed_to) for b in besides)
        return (0.3 if one.role is Role.IMPORT else 1.0) * (1.5 if is_same else 1.0)

    def _need(self, place: _Place) -> float:
        """Whether the sibling does there what nothing does for the new name, or the name is already at hand."""
        is_at_hand = any(one.owner == place.owner for one in self._in(place.file)) and place.owner
        is_needed = self._is_unsupplied if place.kind in (*_SUPPLYING, "sets", "takes", "defines") else self._is_unused
        return (1 + bool(is_at_hand)) * (1 + 2 * is_needed) * (1 + (is_needed and place.file.path in self._homes))

    @cached_property
    def _is_unsupplied(self) -> bool:
        """It is taken from something that nothing gives it to, or is read where nothing binds it."""
        is_taken = any(one.role in (Role.MEMBER, Role.CALL, Role.ENTRY, Role.IMPORT) for _, one in self._own)
        supplies = (*_SUPPLYING, Role.ENTRY) if self._roles[Role.MEMBER] or self._roles[Role.CALL] else DECLARING
        return (is_taken and not any(self._roles[role] for role in supplies)) or bool(self._unbound)

    @cached_property
    def _is_unused(self) -> bool:
        is_kept = any(self._roles[role] for role in (Role.FIELD, Role.WRITE, Role.DEFINITION))
        reads = [one for file, one in self._own if one.role in READING and not _is_only_kept(one, self._in(file))]
        return (is_kept and all(one.passed_to in self._takers for one in reads)) or bool(self._idle)

    @cached_property
    def _takers(self) -> set[str]:
        """The functions and classes that take it. To hand it to one of them is not yet to use it."""
        return {one.holder for _, one in self._own if one.role in (Role.PARAMETER, Role.FIELD)} - {""}

    @cached_property
    def _by_owner(self) -> dict[tuple[File, int], set[Role]]:
        found = defaultdict(set)
        for file, one in self._own:
            found[file, one.owner].add(one.role)
        return found

    @cached_property
    def _unbound(self) -> set[tuple[File, int]]:
        """The functions that use it as a bare name that nothing binds."""
        return {(one.edit.new, one.at.owner) for one, end in self._dead_ends if end.before is None}

    @cached_property
    def _homes(self) -> dict[str, str]:
        """The project's own files, each with a class, in which it was sought and not found."""
        found = {}
        for sighting, end in self._dead_ends:
            for value in end.receivers:
                if isinstance(value, Instance | Type):
                    found[value.klass.path] = value.klass.name
                elif isinstance(value, Module):
                    found[self._survey.graph.resolver(sighting.edit.path).file_of(value) or ""] = ""
        return {path: name for path, name in found.items() if path in self._survey.code}

    @cached_property
    def _dead_ends(self) -> list[tuple[Sighting, DeadEnd]]:
        found: list[tuple[Sighting, DeadEnd]] = []
        used = [one for one in self._arrival.sightings if one.at.role not in DECLARING and self._arrival.is_novel]
        for sighting in {(one.edit, one.at.owner): one for one in used[:_SIGHTINGS]}.values():
            file, at = sighting.edit.new, sighting.at
            resolver = self._survey.graph.resolver(file.path)
            use = next((use for use in file.facts.uses if use.owner == at.owner and at.name in use.names), None)
            ends = (
                file.language.checks.dead_ends(resolver, use)
                if use and at.name not in resolver.conventions.everyday
                else ()
            )
            found += ((sighting, end) for end in ends if end.name == at.name)
        return found

    @cached_property
    def _idle(self) -> set[tuple[File, int]]:
        """The functions that take or compute it, and do nothing with it."""
        return {
            at
            for at, roles in self._by_owner.items()
            if roles <= {Role.PARAMETER, Role.LOCAL}
            and len(names_in(at[0]).within(at[1])) > len(at[0].facts.symbols[at[1]].parameters) + 6
        }

    def _measures(self, place: _Place, sibling: _Sibling, one: Occurrence) -> dict[str, float]:
        file, arrival, own = place.file, self._arrival, self._in(place.file)
        symbol, here = file.facts.symbols[one.owner], self._by_owner.get((file, one.owner), set())
        takers = self._takers
        givens = Counter(other.holder if other.role is Role.ENTRY else other.passed_to for _, other in self._own)
        callee = (
            one.name if sibling.is_holder else one.holder if one.role in (Role.ENTRY, *DECLARING) else one.passed_to
        )
        homes = {other_file.facts.symbols[other.owner].short for other_file, other in self._own}
        kin = [other for other in own if file.facts.symbols[other.owner].parent == symbol.parent]
        theirs = names_in(file).of(sibling.name)
        measures = {
            "weight": sibling.weight,
            "joined": len(sibling.besides),
            "joined_share": len(sibling.besides)
            / len({(s.edit.path, s.at.owner, s.at.role) for s in arrival.sightings}),
            "joined_files": len({path for path, _, _ in sibling.besides}),
            "shared_words": len(self._words & set(parts(sibling.name))) / len(self._words or {""}),
            "commonness": self._commonness(sibling),
            "is_holder": sibling.is_holder,
            "fit": self._fit(sibling, one),
            "likeness": max(
                _likeness(file, one, seen.edit.new, beside) for _, seen, beside in sibling.besides.values()
            ),
            f"role.{one.role}": 1,
            "listed": bool(place.group),
            "novel": arrival.is_novel,
            "words": len(self._words),
            "files": len(arrival.paths),
            "in_project": len(self._survey.mentioning(arrival.name)),
            "unsupplied": self._is_unsupplied,
            "undeclared": not any(self._roles[role] for role in DECLARING),
            "has_home": bool(self._homes),
            "in_home": file.path in self._homes and symbol.name.startswith(self._homes[file.path]),
            "unbound": bool(self._unbound),
            "idle": bool(self._idle),
            "unused": self._is_unused,
            "need": self._need(place),
            "unbound_here": (file, one.owner) in self._unbound,
            "idle_here": (file, one.owner) in self._idle,
            "in_owner": len(here),
            "in_class": len(kin),
            "in_file": len(own),
            "role_elsewhere": self._roles[one.role],
            "role_in_file": sum(other.role is one.role for other in own),
            "sibling_in_file": len(theirs),
            "holder_alike": sum(other.holder == one.holder and other.role is one.role for _, other in self._own),
            "callee_takes": callee in takers,
            "callee_given": givens[callee] if callee else 0,
            "takers_not_given": sum(not givens[taker] for taker in takers),
            "parallel": symbol.short in homes and not here and bool(symbol.short),
            "taken_from_own": any(other.role in READING and other.holder in OWN for other in kin),
            "supplied_in_file": any(other.role in _SUPPLYING for other in own),
            "named_for_holder": any(
                key_of(other.holder) in key_of(one.holder)
                for _, other in self._own
                if len(other.holder) > 2 and other.role in READING
            ),
        }
        return {name: float(value) for name, value in measures.items()} | {
            f"has.{role}": n for role, n in self._roles.items()
        }

    def _finding(
        self, place: _Place, sibling: _Sibling, one: Occurrence, strength: float, measures: dict[str, float]
    ) -> Finding:
        _, sighting, beside = max(sibling.besides.values(), key=lambda found: (found[2].role is one.role, found[0]))
        name, verb = sighting.at.name, _KINDS.get(one.role, "declares")
        if sibling.is_holder and one.role is Role.CALL:
            rule, why = Rule.MISSING_ARGUMENT, f"calls `{one.name}` without the new `{name}`"
        elif sibling.is_holder:
            rule, why = Rule.UNKNOWN_ARGUMENT, f"`{one.name}` has no `{name}`, which the change gives it elsewhere"
        elif self._is_unsupplied and verb in ("declares", "sets", "takes"):
            rule, why = (
                Rule.NEVER_DECLARED,
                f"{verb} `{one.name}`, but not the new `{name}`, which is used beside it and not supplied",
            )
        elif self._is_unused and verb in ("reads", "passes"):
            rule, why = (
                Rule.NEVER_USED,
                f"{verb} `{one.name}`, but not the new `{name}`, which is declared beside it and not used",
            )
        else:
            count = len(sibling.besides)
            rule, why = (
                Rule.SIBLING,
                f"{verb} `{one.name}` but not `{name}`, which the change put beside it"
                + f" in {count} places" * (count > 1),
            )
        shown = sighting.edit.came(beside.line) if beside.line != sighting.at.line else None
        return Finding(rule, why, Line.of(place.file, one.line), sighting.cited, shown, strength, measures)


def _neighbours(sighting: Sighting) -> list[Occurrence]:
    """What is used as the new name is, in the same list or nearby."""
    at, file = sighting.at, sighting.edit.new
    names, symbols = names_in(file), file.facts.symbols
    if at.role is Role.DEFINITION:
        own = symbols[at.owner]
        others = [one for one in symbols[1:] if (one.parent, one.kind) == (own.parent, own.kind)]
        others.sort(key=lambda one: max(one.start - own.end, own.start - one.end))
        return [found for one in others[:7] for found in names.of(one.short) if found.role is Role.DEFINITION]
    around = names.within(at.owner)
    listed = [one for one in around if one.group == at.group and one.role is at.role] if at.group else []
    if len(listed) > 1:
        return listed
    alike = [one for one in around if (one.role, one.holder) == (at.role, at.holder) and one.passed_to == at.passed_to]
    alike += [one for one in around if (one.role, one.holder) == (at.role, at.holder) and at.holder and len(alike) < 3]
    return [one for one in alike if abs(one.line - at.line) <= 25 or at.holder not in ("", *OWN)]


def _is_only_kept(one: Occurrence, own: list[Occurrence]) -> bool:
    """Whether it is the right side of `self.name = name`."""
    return one.role in (Role.READ, Role.MEMBER) and any(
        other.role is Role.WRITE and other.line == one.line for other in own
    )


def _likeness(file: File, one: Occurrence, other_file: File, other: Occurrence) -> float:
    mine, theirs = (
        {(found.key, found.role) for found in names_in(f).on(at.line)} for f, at in ((file, one), (other_file, other))
    )
    return len(mine & theirs) / (len(mine | theirs) or 1)


def _faded(worths: Iterator[float]) -> float:
    return float(sum(worth * 0.6**at for at, worth in enumerate(sorted(worths, reverse=True))))
