"""Each setting, with its flow from where it is declared to where it is used."""

from collections import Counter
from dataclasses import dataclass

from ethogram_handbook.analysis.flow.footprints import flow_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Bounds
from ethogram_handbook.analysis.flow.starts import start_at
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.code import code_at
from ethogram_handbook.present.condensing import row_of
from ethogram_handbook.source.paths import role_of

_NAMED = {"flag": "Flags", "env": "Environment variables"}
_MOST_OF_A_KIND = 250
_BOUNDS = Bounds(cost=6.0, steps=300, derives=False)
_MOST_SITES = 80
_LONGEST_DECLARATION = 200
_MOST_STEPS = 30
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
    def about(self) -> str:
        users = dict.fromkeys(link.span.symbol or link.span.path for link in self.uses)
        return f"Used in {listing(users, 2)}" if users else "No use of it was found"


def settings_in(graph: Graph, paths: list[str]) -> list[Setting]:
    """The flags and environment variables that these files define or read."""
    found: dict[str, dict[str, None]] = {kind: {} for kind in _NAMED.values()}
    for edge in (edge for path in paths for edge in graph.links(path).edges if edge.kind in ("defines", "reads")):
        if kind := _NAMED.get(kind_of(edge.target)):
            found[kind][edge.target] = None
    flows, names, settings = FlowGraph(Reader(graph)), Counter[str](), []
    for kind, targets in found.items():
        for target in sorted(list(targets)[:_MOST_OF_A_KIND], key=label):
            footprint = flow_of(flows, start_at(flows, target), _BOUNDS)
            if steps := [_step(graph, site) for site in footprint.sites[:_MOST_SITES]]:
                names[name := footprint.name] += 1
                id_ = name if names[name] == 1 else f"{name}-{names[name]}"
                elsewhere = _declared_elsewhere(steps, name)
                links = [step for step in steps if step not in elsewhere] or steps[:1]
                is_cut = footprint.is_cut or len(links) > _MOST_STEPS or len(steps) < len(footprint.sites)
                settings.append(Setting(id_, name, kind, links[:_MOST_STEPS], elsewhere[:_MOST_ELSEWHERE], is_cut))
    return settings


def _step(graph: Graph, site: Site) -> FlowStep:
    file = graph.files[site.path]
    line = defining_line(file, site.line)
    span = Span(site.path, file.facts.symbols[site.owner].name, line, line)
    is_declared = site.role == "declares" and file.language.is_code  # its default may be on a later line
    end = max([line, *(one.end for one in file.facts.operations_at(line))])
    code = row_of(file, line, end, _LONGEST_DECLARATION, keeps_texts=True).text if is_declared else ""
    return FlowStep(site.role or "", span, code or code_at(file, line), not site.resolved)


def _declared_elsewhere(steps: list[FlowStep], name: str) -> list[FlowStep]:
    """Examples and all but a few config files, which must not crowd out the flow."""
    declared = [step for step in steps if step.role == "declares" and step.span.symbol != name]
    aside = [step for step in declared if role_of(step.span.path) != "product"]
    in_files = [step for step in declared if step not in aside and not is_code(step.span.path)]
    return [*in_files[_MOST_CONFIG_FILES:], *aside]
