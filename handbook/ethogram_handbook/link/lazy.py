"""The links of a file that is not linked yet. An answer seldom needs more than a few of its functions."""

from collections.abc import Callable, Sequence
from functools import cached_property

from ethogram_handbook.languages.lookup import Project
from ethogram_handbook.link.linker import Linker
from ethogram_handbook.model.edges import Edge, Links, Unresolved
from ethogram_handbook.model.trees import NO_USE


class LazyLinks(Links):
    """`of` and `at` link one function. Anything else links the file. Either way, the edges are the same."""

    def __init__(self, project: Project, path: str, whole: Callable[[], Links]) -> None:
        self._linker, self._whole = Linker(project, path), whole
        self._sections: dict[int, Links] = {}

    @cached_property
    def edges(self) -> list[Edge]:  # type: ignore[override]
        return self._whole().edges

    @cached_property
    def unresolved(self) -> list[Unresolved]:  # type: ignore[override]
        return self._whole().unresolved

    @cached_property
    def hierarchy(self) -> Links:
        return Links(self._linker.hierarchy())

    def of(self, owner: int) -> Sequence[Edge]:
        return [*self.of_uses_in(owner), *self.hierarchy.of(owner)]

    def of_uses_in(self, owner: int) -> Sequence[Edge]:
        return self._section(owner).of(owner)

    def at(self, use: int) -> Sequence[Edge]:
        return self._section(self._linker.lookup.home_facts.uses[use].owner).at(use) if use != NO_USE else ()

    def _section(self, owner: int) -> Links:
        linker = self._linker
        if (section := linker.section_of(owner)) not in self._sections:
            linker.links = Links()
            linker.link(linker.sections.get(section, ()))
            self._sections[section] = linker.links
        return self._sections[section]
