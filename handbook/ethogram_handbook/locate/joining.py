"""Joins the footprints of the things that a request is about, and turns their sites into clues."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ethogram_handbook.analysis import families, fields, values
from ethogram_handbook.analysis.flow.footprints import reach_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.locate.clues import Clue
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.search import Corpus
from ethogram_handbook.locate.things import Things
from ethogram_handbook.model.sites import Site

_LEAST = 0.12
_WORTH_FOLLOWING = 0.3
_COMMON_NAME = 16
_QUICK_FLOW = 200
_FADING = 0.87
_IN_PASSING = 0.6
_PARTIAL_LIST = 0.55
_INFERRED = 0.8


@dataclass(frozen=True)
class Joined:
    """A footprint that is part of an answer."""

    footprint: Footprint
    weight: float
    signal: str
    is_cut: bool


@dataclass
class Joiner:
    corpus: Corpus
    joined: list[Joined] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reader = Reader(self.corpus.graph, is_quick=True, common=_COMMON_NAME)
        self.flows = FlowGraph(self.reader)

    def add(self, footprint: Footprint, weight: float, signal: str) -> None:
        if footprint.sites:
            self.joined.append(Joined(footprint, weight, signal, footprint.is_cut or bool(self.reader.passed_over)))

    def join(self, things: Things) -> None:
        reader, reached = self.reader, set[tuple[str, int]]()
        for state in best(things.state, 2, _WORTH_FOLLOWING):
            flow = reach_of(self.flows, start_at(self.flows, state), _QUICK_FLOW)
            lines = {(site.path, site.line) for site in flow.sites}
            if not lines <= reached:  # one setting under two of its names has one flow
                reached |= lines
                self.add(flow, things.state[state], "in_flow")
        listed: set[tuple[str, int]] = set()
        for seed in best(things.lists, 2, _WORTH_FOLLOWING):
            if (seed.path, seed.enumeration.start) not in listed:
                family = families.footprint_of_family(reader, seed)
                listed.update((site.path, site.line) for site in family.sites)
                self._add_if_shared(family, things.lists[seed], "in_family")
        repeated: set[tuple[str, int]] = set()
        for literal in best(things.literals, 2, _LEAST):
            if (literal.path, literal.line) not in repeated:
                value = values.footprint_of_value(self.flows, literal)
                repeated.update((site.path, site.line) for site in value.sites[1:])
                self._add_if_shared(value, things.literals[literal], "twin")
        for klass in best(things.classes, 1, _WORTH_FOLLOWING):
            self.add(fields.footprint_of_new_field(reader, klass), things.classes[klass], "handles_fields")

    def _add_if_shared(self, footprint: Footprint, weight: float, signal: str) -> None:
        if len(footprint.sites) > 1:
            self.add(footprint, weight, signal)

    def clues(self) -> Iterator[Clue]:
        for joined in self.joined:
            footprint = joined.footprint
            spread = len({site.path for site in footprint.sites})
            for site in footprint.sites:
                strength = joined.weight * worth_of(site) * (1.0 if site.resolved else _INFERRED) / spread**0.4
                yield Clue(joined.signal, strength, site, why(footprint, site))


def worth_of(site: Site) -> float:
    """Of one site of a footprint, beside the thing itself."""
    if site.role == "lists":
        return _PARTIAL_LIST ** (site.distance - 1) * _FADING
    return _FADING**site.distance * (_IN_PASSING if site.role in ("passes", "implements") or site.derived else 1.0)


def why(footprint: Footprint, site: Site) -> str:
    if site.note and footprint.kind != "setting":
        return site.note
    return " ".join(filter(None, [site.role, f"`{footprint.name}`", site.note]))
