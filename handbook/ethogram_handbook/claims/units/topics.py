"""Lists of one kind across the whole project, from facts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.view import is_in_a_test, is_running_change, span_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.words import listing

Topic = Literal["tools", "prompts", "settings", "limits", "state"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
_SETTINGS = {"flag": "A flag.", "env": "A variable of the environment."}


@dataclass(frozen=True)
class Item:
    name: str
    text: str
    span: Span


def items_of(snapshot: Snapshot, topic: Topic) -> list[Item]:
    return {"settings": settings, "state": state}.get(topic, lambda _: [])(snapshot.graph)


def settings(graph: Graph) -> list[Item]:
    """Flags, and then variables of the environment. Those that the most functions read come first."""
    found = []
    for kind, what in _SETTINGS.items():
        for setting in graph.targets(f"{kind}:"):
            readers, definers = _users(graph, setting, "reads"), _users(graph, setting, "defines")
            if first := next(iter([*definers, *readers]), None):
                item = Item(label(setting), f"{what} {_told(graph, 'Read', readers)}".strip(), span_of(graph, first))
                found.append((kind != "flag", -len(readers), item))
    return [item for *_, item in sorted(found, key=lambda entry: entry[:2])]


def state(graph: Graph) -> list[Item]:
    """Attributes, module variables and columns that are written after set-up, the most widely written first."""
    changes: dict[str, dict[str, Edge]] = defaultdict(dict)
    for path in graph.summarised(running_paths):
        for edge in graph.links(path).edges:
            if edge.is_change and kind_of(edge.target) in ("", "column", "env") and is_running_change(graph, edge):
                changes[edge.target].setdefault(graph.origin(edge), edge)
    items = []
    for target, writers in sorted(changes.items(), key=lambda entry: -len(entry[1])):
        readers = [edge for edge in _users(graph, target, "reads") if graph.origin(edge) not in writers]
        text = f"{_told(graph, 'Written', writers.values())} {_told(graph, 'Read', readers)}".strip()
        items.append(Item(label(target), text, span_of(graph, next(iter(writers.values())))))
    return items


def _users(graph: Graph, target: str, kind: EdgeKind) -> list[Edge]:
    """One edge from each function of the product."""
    running, first = graph.summarised(running_paths), dict[str, Edge]()
    for edge in graph.incoming(target, {kind}):
        if edge.path in running and not is_in_a_test(graph, edge):
            first.setdefault(graph.origin(edge), edge)
    return list(first.values())


def _told(graph: Graph, verb: str, edges: Iterable[Edge]) -> str:
    names = listing((f"`{label(graph.origin(edge))}`" for edge in edges), 2)
    return f"{verb} by {names}." if names else ""
