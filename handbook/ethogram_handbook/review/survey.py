"""What every rule starts from: the edited code, the names that it gained, and who else has a name.

A rule stops at a bound only through `first`, `holders` or `reader`, so that the answer says what was passed over.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import listing
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.difference import Unchecked
from ethogram_handbook.review.finding import Line
from ethogram_handbook.review.occurrences import Occurrence, Role, names_in, rarest_part
from ethogram_handbook.source.paths import role_of, tells_of_the_past

T = TypeVar("T")

COMMON = 40
"""A name in more files than this is weak evidence, and is weighed only where it meets a rarer one."""
_FILES_READ, _LEAST_BREADTH = 140, 14
_MOST_HOLDERS = 300
_MOST_EDITS = 200


class Sighting(NamedTuple):
    """A name on a line that the change added."""

    edit: Edit
    at: Occurrence

    @property
    def cited(self) -> Line:
        return self.edit.came(self.at.line)


@dataclass(eq=False)
class Arrival:
    """A name that the change brought to files that did not have it."""

    name: str
    sightings: list[Sighting] = field(default_factory=list)
    is_novel: bool = False
    """No product code had it before."""

    @cached_property
    def paths(self) -> set[str]:
        return {sighting.edit.path for sighting in self.sightings}


def product_code(graph: Graph) -> frozenset[str]:
    return frozenset(path for path, file in graph.files.items() if file.language.is_code and role_of(path) == "product")


class Survey:
    def __init__(self, graph: Graph, edits: list[Edit]) -> None:
        self.graph, self.code = graph, graph.summarised(product_code)
        self.every_edit = {edit.path: edit for edit in edits}
        self._passed_over: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._readers: dict[str, Reader] = {}
        self._mentioning: dict[str, list[str]] = {}
        moved = {edit.old.key for edit in edits} & {edit.new.key for edit in edits} - {b""}
        code = [edit for edit in edits if edit.new.language.is_code and role_of(edit.path) != "test" and edit.hunks]
        code = [edit for edit in code if moved.isdisjoint((edit.old.key, edit.new.key))]
        code.sort(key=lambda edit: -len(edit.added) - len(edit.removed))
        self.edits = code[:_MOST_EDITS]
        """Those of code outside the tests, the largest first."""
        self.breadth = min(COMMON, max(_LEAST_BREADTH, _FILES_READ // max(1, len(self.edits))))
        """In how many files the weighed rules follow one name. A small change can afford more."""
        for edit in code[_MOST_EDITS:]:
            self.pass_over(edit.path, f"only the proofs ran on edits after the {_MOST_EDITS} largest")

    def pass_over(self, path: str, reason: str, *names: str) -> None:
        self._passed_over[path, reason].update(dict.fromkeys(f"`{name}`" for name in names))

    def passed_over(self) -> Iterator[Unchecked]:
        for path, reader in self._readers.items():
            if reasons := list(dict.fromkeys(reader.passed_over)):
                yield Unchecked(path, f"not every copy was sought, as {listing(reasons, 2)}", is_code=False)
        for (path, reason), names in self._passed_over.items():
            yield Unchecked(path, reason + f": {listing(names, 5)}" * bool(names), is_code=False)

    def reader(self, edit: Edit) -> Reader:
        """For following one edit through the graph."""
        return self._readers.setdefault(edit.path, Reader(self.graph, is_quick=True))

    def first(self, most: int, items: Iterable[T], edit: Edit, what: str) -> list[T]:
        found = list(items)
        if len(found) > most:
            self.pass_over(edit.path, f"of {len(found):,} {what}, only the first {most} were followed")
        return found[:most]

    def mentioning(self, name: str) -> list[str]:
        """The product code that may hold a name. It opens no file."""
        if name not in self._mentioning:
            self._mentioning[name] = sorted(self.code.intersection(self.graph.mentioning(name)))
        return self._mentioning[name]

    def holders(self, edit: Edit, *names: str, anywhere: bool = False) -> list[File]:
        """The files that may hold all of these names: of product code, or else any that is not a record of the past."""
        paths = set.intersection(*(set(self.graph.mentioning(rarest_part(name))) for name in names))
        paths = set(filter(self.is_current, paths if anywhere else paths & self.code))
        if len(paths) > _MOST_HOLDERS:
            self.pass_over(edit.path, f"names that over {_MOST_HOLDERS} files have were not followed", names[0])
            paths &= self.every_edit.keys()
        return [self.graph.files[path] for path in sorted(paths)]

    def is_current(self, path: str) -> bool:
        return not tells_of_the_past(path, is_code=self.graph.files[path].language.is_code)

    def is_added(self, path: str, line: int) -> bool:
        return path in self.every_edit and line in self.every_edit[path].added

    def is_novel(self, name: str) -> bool:
        """Whether no product code had it before the change."""
        paths = self.mentioning(name)
        files = (self.every_edit[path].old if path in self.every_edit else self.graph.files[path] for path in paths)
        return len(paths) <= COMMON and not any(names_in(file).of(name) for file in files)

    @cached_property
    def arrivals(self) -> list[Arrival]:
        """Those that the change took furthest come first. A local variable is none."""
        found: dict[str, Arrival] = {}
        for edit in self.edits:
            old, new = names_in(edit.old), names_in(edit.new)
            for one in (one for line in sorted(edit.added) for one in new.on(line)):
                if len(one.key) > 2 and not old.of(one.name):
                    found.setdefault(one.key, Arrival(one.name)).sightings.append(Sighting(edit, one))
        arrivals = [arrival for arrival in found.values() if not _is_local(arrival)]
        for arrival in arrivals:
            arrival.is_novel = self.is_novel(arrival.name)
        return sorted(arrivals, key=lambda one: (not one.is_novel, -len(one.paths), len(self.mentioning(one.name))))


def _is_local(arrival: Arrival) -> bool:
    roles = {sighting.at.role for sighting in arrival.sightings}
    return Role.LOCAL in roles and roles <= {Role.LOCAL, Role.READ, Role.CALL}
