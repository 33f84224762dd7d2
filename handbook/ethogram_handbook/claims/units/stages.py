"""Divides the code of a large project by folder into stages, so that its unwritten units can be listed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from posixpath import commonpath

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.source.paths import role_of

WHOLE_PROJECT = 1500
"""Up to this many functions are one stage."""
_LARGEST = 700
_SMALLEST = 80


@dataclass(frozen=True)
class Stage:
    id: str  # empty when the project is one stage
    folder: str
    paths: tuple[str, ...]


def running_paths(graph: Graph) -> dict[str, int]:
    """The product's source files, each with its count of functions. If there are none, its scripts and examples."""
    code = {path: file.functions for path, file in graph.files.items() if file.language.is_code}
    product = {path: count for path, count in code.items() if role_of(path) == "product"}
    if any(graph.files[path].has_definitions for path in product):
        return product
    return {path: count for path, count in code.items() if role_of(path) != "test"}


def folder_stages(graph: Graph) -> list[Stage]:
    return _divide(graph.summarised(running_paths))


def _divide(sizes: Mapping[str, int]) -> list[Stage]:
    """Stages for files with these counts of functions."""
    paths = sorted(sizes)
    if sum(sizes.values()) <= WHOLE_PROJECT:
        return [Stage("", "", tuple(paths))]
    groups = list(_groups("", paths, sizes))
    shared = commonpath([folder for folder, _, _ in groups if folder] or [""])
    stages: dict[str, Stage] = {}
    for folder, suffix, members in sorted(groups):
        words = [part for part in folder.removeprefix(shared).split("/") if part not in ("", "src", "packages")]
        name = "-".join([*(words or [shared.rpartition("/")[2] if folder else "top"]), *filter(None, [suffix])]).lower()
        name = name.replace(".", "-") or "top"
        if name in stages:  # a package and its src folder
            name = "-".join(
                [
                    *filter(None, folder.removeprefix(shared).lower().replace(".", "-").split("/")),
                    *filter(None, [suffix]),
                ]
            )
        while name in stages or not name:
            name += "-more"
        stages[name] = Stage(name, folder, tuple(sorted(members)))
    return list(stages.values())


def _groups(folder: str, paths: list[str], sizes: Mapping[str, int]) -> Iterator[tuple[str, str, list[str]]]:
    def size(members: list[str]) -> int:
        return sum(sizes[path] for path in members)

    if size(paths) <= _LARGEST:
        yield folder, "", paths
        return
    children: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        name, slash, _ = path[len(folder) :].partition("/")
        children[name + slash].append(path)
    # The largest folders leave first, until what stays together is small enough.
    remaining = size(paths)
    for name in sorted(children, key=lambda name: -size(children[name])):
        if name.endswith("/") and remaining > _LARGEST and (count := size(children[name])) >= _SMALLEST:
            remaining -= count
            yield from _groups(folder + name, children.pop(name), sizes)
    if remaining > WHOLE_PROJECT:
        yield from _by_initials(folder, "", children, sizes)
    elif children:
        yield folder, "", [path for members in children.values() for path in members]


def _by_initials(
    folder: str, initials: str, children: Mapping[str, list[str]], sizes: Mapping[str, int]
) -> Iterator[tuple[str, str, list[str]]]:
    """Hundreds of siblings, such as plugins, are grouped by how their names begin, which stays put as they grow."""
    paths = [path for members in children.values() for path in members]
    if sum(sizes[path] for path in paths) <= WHOLE_PROJECT or len(children) == 1 or len(initials) > 40:
        yield folder, initials.strip("/"), paths
        return
    parts: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for name, members in children.items():
        parts[name[: len(initials) + 1]][name] = members
    small: list[str] = []
    for start, part in parts.items():
        members = [path for group in part.values() for path in group]
        if sum(sizes[path] for path in members) < _SMALLEST:
            small += members
        else:
            yield from _by_initials(folder, start, part, sizes)
    if small:
        yield folder, initials, small
