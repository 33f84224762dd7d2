"""How much of what decides a project's behaviour the written claims reach."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import msgpack

from ethogram_handbook.claims.units.harness import entries
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.topics import setting_ids
from ethogram_handbook.index.database import code_version
from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import label

LONGEST_CITATION = 40
"""Lines. A claim that cites more does not say which of them it is about, and so reaches none."""


class Share(NamedTuple):
    reached: int
    total: int


class Decisions(NamedTuple):
    """The first line of each."""

    guards: list[int]
    writes: list[int]


@dataclass(frozen=True)
class Gap:
    path: str
    guards: int
    writes: int


@dataclass(frozen=True)
class Coverage:
    guards: Share
    writes: Share
    settings: Share
    entry_points: Share
    gaps: list[Gap]
    """Each file with guards or writes that no claim cites, the largest first."""
    settings_left: list[str]
    entry_points_left: list[str]
    not_lowered: int
    """The source files whose language gives no guards or writes to count."""


def _decisions(graph: Graph) -> dict[str, Decisions]:
    """Each file's are cached by its content, so an edit counts only its own file again."""
    files = [graph.files[path] for path in graph.summarised(running_paths)]
    version = code_version("claims/units").encode()
    keys = {file.path: file.key + b"decisions" + version for file in files}
    known = graph.cache.get(list(keys.values()))
    fresh = {keys[file.path]: msgpack.encode(_decisions_in(file)) for file in files if keys[file.path] not in known}
    graph.cache.put(fresh)
    packed, decoder = known | fresh, msgpack.Decoder(Decisions)
    return {path: decoder.decode(packed[key]) for path, key in keys.items()}


def _decisions_in(file: File) -> Decisions:
    """The conditions of its functions, and their writes after set-up."""
    guards, writes = set(), set()
    for index, symbol in enumerate(file.facts.symbols):
        operations = file.facts.operations(index) if symbol.kind == "function" and not symbol.is_test else []
        guards |= {one.start for one in operations if one.kind == "test" and one.how != "loop"}
        writes |= {one.start for one in operations if one.kind == "store" and symbol.short not in CONSTRUCTORS}
    return Decisions(sorted(guards), sorted(writes))


def citations(snapshot: Snapshot) -> Iterator[Span]:
    """Of every current claim."""
    claims = (claim for reading in snapshot.readings.values() for field in reading.claims.values() for claim in field)
    return (span for claim in claims if not claim.stale for span in claim.evidence)


def cited_lines(snapshot: Snapshot) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = defaultdict(set)
    for span in citations(snapshot):
        if span.end - span.start < LONGEST_CITATION:
            lines[span.path].update(range(span.start, span.end + 1))
    return dict(lines)


def coverage_of(snapshot: Snapshot) -> Coverage:
    graph, cited = snapshot.graph, cited_lines(snapshot)
    every = graph.summarised(_decisions)
    gaps = [Gap(path, *(_left(lines, cited.get(path, ())) for lines in found)) for path, found in every.items()]
    settings, starts = graph.summarised(setting_ids), [entry.span.ref for entry in graph.summarised(entries)]
    touched = {edge.target for path in cited for edge in graph.links(path).edges if edge.line in cited[path]}
    functions = {span.ref for span in citations(snapshot)}
    settings_left = [label(setting) for setting in settings if setting not in touched]
    starts_left = [start for start in starts if start not in functions]
    return Coverage(
        guards=_share(sum(len(found.guards) for found in every.values()), sum(gap.guards for gap in gaps)),
        writes=_share(sum(len(found.writes) for found in every.values()), sum(gap.writes for gap in gaps)),
        settings=_share(len(settings), len(settings_left)),
        entry_points=_share(len(starts), len(starts_left)),
        gaps=sorted((gap for gap in gaps if gap.guards or gap.writes), key=lambda gap: -gap.guards - gap.writes),
        settings_left=settings_left,
        entry_points_left=starts_left,
        not_lowered=sum(isinstance(graph.files[path].language, Outline) for path in every),
    )


def _left(lines: list[int], cited: Iterable[int]) -> int:
    return len(set(lines).difference(cited))


def _share(total: int, left: int) -> Share:
    return Share(total - left, total)
