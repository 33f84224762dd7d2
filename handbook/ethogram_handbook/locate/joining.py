"""Joins the footprints of the things that a request is about, and turns their sites into clues."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ethogram_handbook.analysis import families, fields, values
from ethogram_handbook.analysis.flow.footprints import reach_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.locate.clues import Clue, Role
from ethogram_handbook.locate.search import Corpus
from ethogram_handbook.locate.things import Things, strongest
from ethogram_handbook.model import sites as footprint_sites
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import whole

_LEAST = 0.12
_QUICK_FLOW = 300
_RARE_NAME = 12
_FADING = 0.9
_IN_PASSING = 0.8

ROLES: dict[footprint_sites.Role, Role] = {
    "declares": "definition",
    "passes": "wiring",
    "stores": "writer",
    "uses": "reader",
    "fills": "writer",
    "copies": "wiring",
    "serialises": "writer",
    "loads": "reader",
    "shows": "reader",
    "lists": "mirror",
    "implements": "mirror",
    "repeats": "writer",
    "calls": "wiring",
    "mentions": "wiring",
}


@dataclass(frozen=True)
class Joined:
    """A footprint that is part of an answer."""

    footprint: Footprint
    weight: float
    signal: str


@dataclass
class Joiner:
    corpus: Corpus
    joined: list[Joined] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reader = Reader(self.corpus.graph, is_quick=True)
        self.flows = FlowGraph(self.reader)

    def add(self, footprint: Footprint, weight: float, signal: str) -> None:
        if footprint.sites:
            self.joined.append(Joined(footprint, weight, signal))

    def join(self, things: Things) -> None:
        reader, reached = self.reader, set[tuple[str, int]]()
        for state, weight in strongest(things.state, 4, _LEAST):
            flow = reach_of(self.flows, start_at(self.flows, state), _QUICK_FLOW)
            lines = {(site.path, site.line) for site in flow.sites}
            if not lines <= reached:  # one setting under two of its names has one flow
                reached |= lines
                self.add(flow, weight, "in_flow")
        listed: set[tuple[str, int]] = set()
        for seed, weight in strongest(things.lists, 3, _LEAST):
            if (seed.path, seed.enumeration.start) not in listed:
                family = families.footprint_of_family(reader, seed)
                listed.update((site.path, site.line) for site in family.sites)
                self._add_if_shared(family, weight, "in_family")
        repeated: set[tuple[str, int]] = set()
        for literal, weight in strongest(things.literals, 4, _LEAST):
            if (literal.path, literal.line) not in repeated:
                value = values.footprint_of_value(self.flows, literal)
                repeated.update((site.path, site.line) for site in value.sites[1:])
                self._add_if_shared(value, weight, "twin")
        for klass, weight in strongest(things.classes, 2, 2 * _LEAST):
            self.add(fields.footprint_of_new_field(reader, klass), weight, "handles_fields")
        for target, weight in strongest(things.classes | things.functions, 3, 2 * _LEAST):
            self.add(Footprint(label(target), "family", [*families.parallels_of(reader, target)]), weight, "parallel")

    def _add_if_shared(self, footprint: Footprint, weight: float, signal: str) -> None:
        if len(footprint.sites) > 1:
            self.add(footprint, weight, signal)

    def clues(self) -> Iterator[Clue]:
        for joined in self.joined:
            footprint = joined.footprint
            spread = len({site.path for site in footprint.sites})
            for site in footprint.sites:
                strength = joined.weight * _FADING**site.distance * (1.0 if site.resolved else 0.8) / spread**0.4
                strength *= _IN_PASSING if site.role == "passes" else 1.0
                yield Clue(
                    joined.signal, site.path, site.owner, strength, ROLES[site.role], why(footprint, site), site.line
                )

    def name_clues(self, things: Things) -> Iterator[Clue]:
        """The other files that have a rare name from the hot lines, in any spelling and any language."""
        graph, seen = self.corpus.graph, set[str]()
        for name, weight in strongest(things.names, 12, _LEAST):
            term = whole(name)
            holders = self.corpus.code.keys() & graph.postings[term].keys()
            if term in seen or not 1 < len(holders) <= _RARE_NAME:
                continue
            seen.add(term)
            for path in sorted(holders):
                counts = graph.files[path].terms.by_symbol(term)
                index = max(counts, key=lambda index: (index > 0, counts[index], -index))
                yield Clue("has_name", path, index, weight / len(holders) ** 0.5, "wiring", f"has `{name}`")


def why(footprint: Footprint, site: Site) -> str:
    if site.note and footprint.kind != "setting":
        return site.note
    return " ".join(filter(None, [site.role, f"`{footprint.name}`", site.note]))
