"""What a new name still lacks: something that declares it, something that gives it a value, or a reader."""

from collections import Counter
from functools import cached_property

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.checks import DeadEnd
from ethogram_handbook.model import trees
from ethogram_handbook.model.uses import UseKind
from ethogram_handbook.model.values import Instance, Module, Type
from ethogram_handbook.review.occurrences import DECLARING, READING, Occurrence, Role, is_origin, names_in, nodes_on
from ethogram_handbook.review.rules.undefined import likeliest_home
from ethogram_handbook.review.survey import COMMON, Arrival, Sighting, Survey

_SIGHTINGS = 16
_EMPTY = (trees.Items("list", ()), trees.Record(()))


class Ends:
    def __init__(self, survey: Survey, arrival: Arrival) -> None:
        self._survey, self._arrival = survey, arrival
        paths = survey.mentioning(arrival.name)
        files = [survey.graph.files[path] for path in (paths if len(paths) <= COMMON else sorted(arrival.paths))]
        self.own = [(file, one) for file in files for one in names_in(file).of(arrival.name)]
        self.roles = Counter(one.role for _, one in self.own)
        self.takers = {one.holder for _, one in self.own if one.role in (Role.PARAMETER, Role.FIELD)} - {""}
        """The functions and classes that take it. To hand it to one of them is not yet to use it."""

    @cached_property
    def is_undeclared(self) -> bool:
        """It is taken from something, or given to something, that does not have it."""
        name = self._arrival.name
        is_bound = any(name in scope.names for file, _ in self.own for scope in file.facts.scopes.values())
        is_supplied = any(self.roles[role] for role in (*DECLARING, Role.WRITE, Role.ENTRY))
        if self.roles[Role.MEMBER] and not is_supplied and not is_bound:
            return self._arrival.is_novel
        given = {one.holder for _, one in self.own if one.role is Role.ENTRY and one.holder} - self.takers
        callees = (self._survey.graph.definitions(callee) for callee in given if self._arrival.is_novel)
        return bool(self.homes) or any(len(found) == 1 and self._is_closed(*found[0][:2]) for found in callees)

    def _is_closed(self, path: str, index: int) -> bool:
        """Whether a function has a parameter like those that stand beside the name, and does not have the name."""
        file = self._survey.graph.files[path]
        symbol = file.facts.symbols[index]
        is_fixed = symbol.kind == "function" and not any(one.is_rest for one in symbol.parameters)
        return is_fixed and not names_in(file).of(self._arrival.name) and path in self._survey.code

    @cached_property
    def is_unused(self) -> bool:
        """A decorator or the language itself may call a function that no code names."""
        kept = [(file, one) for file, one in self.own if one.role in (Role.FIELD, Role.WRITE, Role.DEFINITION)]
        if not self._arrival.is_novel or not kept or self._arrival.name.startswith("__"):
            return False
        if any(one.role is Role.DEFINITION and file.facts.symbols[one.owner].decorators for file, one in kept):
            return False
        reads = (one for file, one in self.own if one.role in READING and not is_only_kept(file, one))
        return all(one.passed_to in self.takers for one in reads)

    @cached_property
    def is_unset(self) -> bool:
        """It is a field or an optional parameter that is read, and always has its default."""
        homes = {file for file, one in self.own if _has_a_default(file, one)}
        if not self._arrival.is_novel or not homes or self.roles[Role.DEFINITION] or self.is_unused:
            return False
        if any(one.at.role is Role.PARAMETER and _keeps_the_old_value(one) for one in self._arrival.sightings):
            return False
        origins = ((file, one) for file, one in self.own if is_origin(file, one))
        if any(file not in homes or not _starts_empty(file, one) for file, one in origins):
            return False
        read = {(file, one.line) for file, one in self.own if one.role is Role.MEMBER and not is_only_kept(file, one)}
        written = ((file, use) for file in {file for file, _ in read} for use in file.facts.uses)
        return not any(
            use.kind is UseKind.WRITE and use.names[-1:] == [self._arrival.name] and (file, use.line) in read
            for file, use in written
        )

    @cached_property
    def homes(self) -> dict[str, tuple[str, Sighting]]:
        """The project's files, each with a class, in which it was sought and not found."""
        graph, name, found = self._survey.graph, self._arrival.name, dict[str, tuple[str, Sighting]]()
        is_defined = any(self.roles[role] for role in DECLARING)
        for sighting, end in self._dead_ends():
            if end.before is None and not is_defined and not found and sighting.at.role is Role.CALL:
                found[likeliest_home(self._survey, sighting.edit.new, "", name)] = ("", sighting)
            for value in end.receivers:
                if isinstance(value, Instance | Type):
                    found[value.klass.path] = (value.klass.name, sighting)
                elif isinstance(value, Module) and not is_defined:
                    module = graph.resolver(sighting.edit.path).file_of(value) or value.location
                    found[likeliest_home(self._survey, sighting.edit.new, module, name)] = ("", sighting)
        return {path: home for path, home in found.items() if path in self._survey.code}

    def _dead_ends(self) -> list[tuple[Sighting, DeadEnd]]:
        found: list[tuple[Sighting, DeadEnd]] = []
        used = [one for one in self._arrival.sightings if one.at.role not in DECLARING and self._arrival.is_novel]
        for sighting in {(one.edit, one.at.owner): one for one in used[:_SIGHTINGS]}.values():
            file, at = sighting.edit.new, sighting.at
            resolver = self._survey.graph.resolver(file.path)
            use = next((use for use in file.facts.uses if use.owner == at.owner and at.name in use.names), None)
            if use and at.name not in resolver.conventions.everyday:
                found += (
                    (sighting, end) for end in file.language.checks.dead_ends(resolver, use) if end.name == at.name
                )
        return found


def _starts_empty(file: File, one: Occurrence) -> bool:
    given = [each.value for each in file.facts.operations_at(one.line) if trees.last_name(each.target) == one.name]
    given += (value for node in nodes_on(file, one.line) if (value := trees.by_name(node).get(one.name)))
    return bool(given) and all(
        not value.value if isinstance(value, trees.Constant) else value in _EMPTY for value in given
    )


def _keeps_the_old_value(parameter: Sighting) -> bool:
    """Whether its default is a literal that the change took out of the code, so that every caller stays right."""
    edit, at = parameter
    defaults = (one.value for one in edit.new.facts.operations_at(at.line) if one.target == trees.Name(at.name))
    literals = [one for one in defaults if isinstance(one, trees.Constant) and one.value not in (None, True, False, "")]
    return any(node in literals for line in (edit.removed if literals else ()) for node in nodes_on(edit.old, line))


def _has_a_default(file: File, one: Occurrence) -> bool:
    if one.role is Role.PARAMETER:
        parameters = file.facts.symbols[one.owner].parameters
        return all(found.is_optional for found in parameters if found.name == one.name)
    return one.role is Role.FIELD and bool(one.holder) and not one.name.isupper()


def is_only_kept(file: File, one: Occurrence) -> bool:
    """Whether it is the right side of `self.name = name`."""
    beside = names_in(file).on(one.line) if one.role in (Role.READ, Role.MEMBER) else ()
    return any(other.role is Role.WRITE and other.key == one.key for other in beside)
