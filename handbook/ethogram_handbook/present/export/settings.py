"""Each setting, with its flow from where it is declared to where it is used."""

from collections import Counter
from dataclasses import dataclass

from ethogram_handbook.analysis.flow.footprints import flow_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Bounds
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.index.excerpts import defining_line, statement_at
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.code import code_at
from ethogram_handbook.source.paths import role_of

_NAMED = {"flag": "Flags", "env": "Environment variables"}
_MOST_OF_A_KIND = 250
_BOUNDS = Bounds(cost=6.0, steps=800, derives=False)
_MOST_SITES = 160
_LONGEST_DECLARATION = 200
_MOST_STEPS = 60
_MOST_SOURCES = 5
_MOST_CONFIG_FILES = 2
_MOST_ELSEWHERE = 12


@dataclass(frozen=True)
class FlowStep:
    role: str
    span: Span
    code: str
    inferred: bool


@dataclass(frozen=True)
class Setting:
    id: str
    name: str
    kind: str
    links: list[FlowStep]
    elsewhere: list[FlowStep]
    """Further places that give it a value."""
    is_cut: bool

    @property
    def uses(self) -> list[FlowStep]:
        return [link for link in self.links if link.role == "uses"]

    @property
    def sources(self) -> list[FlowStep]:
        """Where it gets a value, its own declaration first."""
        declared = [link for link in self.links if link.role == "declares"] or self.links[:1]
        return sorted(declared, key=lambda link: link.span.symbol != self.name)[:_MOST_SOURCES]

    @property
    def about(self) -> str:
        users = dict.fromkeys(link.span.symbol or link.span.path for link in self.uses)
        return f"Used in {listing(users, 2)}" if users else "No use of it was found"


class Settings:
    """The settings of one export. Each flow is worked out once."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._flows = graph, FlowGraph(Reader(graph))
        self._found: dict[str, Setting | None] = {}
        self._names: Counter[str] = Counter()

    @property
    def all(self) -> list[Setting]:
        return list(filter(None, self._found.values()))

    def add(self, state: str, kind: str) -> Setting | None:
        if state not in self._found:
            self._found[state] = self._followed(state, kind)
        return self._found[state]

    def add_those_in(self, paths: list[str]) -> None:
        """The flags and environment variables that these files define or read."""
        found: dict[str, dict[str, None]] = {kind: {} for kind in _NAMED.values()}
        for path in paths:
            for edge in self._graph.links(path).edges:
                if edge.kind in ("defines", "reads") and (kind := _NAMED.get(kind_of(edge.target))):
                    found[kind][edge.target] = None
        for kind, targets in found.items():
            for target in sorted(list(targets)[:_MOST_OF_A_KIND], key=label):
                self.add(target, kind)

    def _followed(self, state: str, kind: str) -> Setting | None:
        footprint = flow_of(self._flows, start_at(self._flows, state), _BOUNDS)
        if not footprint.sites:
            return None
        steps = [self._step(site) for site in footprint.sites[:_MOST_SITES]]
        name = footprint.name
        elsewhere = _declared_elsewhere(steps, name)
        links = [step for step in steps if step not in elsewhere]
        self._names[name] += 1
        id_ = name if self._names[name] == 1 else f"{name}-{self._names[name]}"
        is_cut = footprint.is_cut or len(links) > _MOST_STEPS or len(steps) < len(footprint.sites)
        return Setting(id_, name, kind, links[:_MOST_STEPS] or steps[:1], elsewhere[:_MOST_ELSEWHERE], is_cut)

    def _step(self, site: Site) -> FlowStep:
        file = self._graph.files[site.path]
        line = defining_line(file, site.line)
        span = Span(site.path, file.facts.symbols[site.owner].name, line, line)
        is_declared = site.role == "declares" and file.language.is_code  # its default may be on a later line
        code = statement_at(file, line, _LONGEST_DECLARATION)[0] if is_declared else ""
        return FlowStep(site.role or "", span, code or code_at(file, line), not site.resolved)


def _declared_elsewhere(steps: list[FlowStep], name: str) -> list[FlowStep]:
    """Examples and all but a few config files, which must not crowd out the flow."""
    declared = [step for step in steps if step.role == "declares" and step.span.symbol != name]
    aside = [step for step in declared if role_of(step.span.path) != "product"]
    in_files = [step for step in declared if step not in aside and not is_code(step.span.path)]
    return [*in_files[_MOST_CONFIG_FILES:], *aside]
