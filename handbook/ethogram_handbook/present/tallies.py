"""Says what a name or a footprint has beyond the lines shown. Every file is named or counted."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NotRequired, TypedDict

from ethogram_core import counted
from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.locate.findings import Tally
from ethogram_handbook.source.paths import role_of

_ROOM_FOR_PATHS = 1_600
_MOST_NAMED = {"source file": 40, "data file": 8, "test": 6, "doc": 6}
"""Of each kind, more than this are only counted."""


class TallyResult(TypedDict):
    name: str
    kind: str
    sites: int
    shown: int
    files: int
    also_in: NotRequired[str]
    """The files that the rest of the answer does not name."""
    cut: NotRequired[str]


def tallied(tallies: Sequence[Tally], shown: Collection[tuple[str, int]], beside: Collection[str]) -> list[TallyResult]:
    listed = {*(path for path, _ in shown), *beside}
    groups = [_by_kind([path for path in tally.lines if path not in listed]) for tally in tallies]
    named, results = set(_worth_naming(groups)), list[TallyResult]()
    for at, tally in enumerate(tallies):
        result: TallyResult = {
            "name": tally.name,
            "kind": tally.kind,
            "sites": sum(map(len, tally.lines.values())),
            "shown": sum(line in tally.lines.get(path, ()) for path, line in shown),
            "files": len(tally.lines),
        }
        if groups[at]:
            told = (
                " ".join(paths) if (at, kind) in named else _count(paths, kind) for kind, paths in groups[at].items()
            )
            result["also_in"] = ", ".join(told)
        if tally.cut:
            result["cut"] = tally.cut
        results.append(result)
    return results


def _by_kind(paths: list[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        language = language_of(path)
        kind = "source file" if language.is_code else "doc" if language.is_prose else "data file"
        groups["test" if role_of(path) == "test" else kind].append(path)
    return {kind: groups[kind] for kind in _MOST_NAMED if kind in groups}


def _worth_naming(groups: list[dict[str, list[str]]]) -> Iterator[tuple[int, str]]:
    """Source comes first, and short lists before long ones."""
    room = _ROOM_FOR_PATHS
    for kind, most in _MOST_NAMED.items():
        lists = {at: group[kind] for at, group in enumerate(groups) if 0 < len(group.get(kind, ())) <= most}
        for size, at in sorted((len(" ".join(paths)), at) for at, paths in lists.items()):
            if size <= room:
                room -= size
                yield at, kind


def _count(things: Collection[str], kind: str) -> str:
    return counted(len(things), f"more {kind}")


def tally_line(tally: TallyResult) -> str:
    files = counted(tally["files"], "file")
    line = f"{tally['kind']} {tally['name']}: {tally['shown']} of {counted(tally['sites'], 'line')} shown, in {files}"
    elsewhere = f"also in {tally['also_in']}" if "also_in" in tally else ""
    return "; ".join(filter(None, [line, elsewhere, tally.get("cut")]))
