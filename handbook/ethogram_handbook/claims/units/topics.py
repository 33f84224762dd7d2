"""Lists of one kind across the whole project. Facts give settings, limits and state, and writers the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from ethogram_handbook.analysis.constants import Constants, Known
from ethogram_handbook.claims.stored.folder import OVERVIEW
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.stages import running_paths
from ethogram_handbook.claims.units.state import state_table
from ethogram_handbook.claims.units.values import Values, is_setting
from ethogram_handbook.claims.units.view import is_in_a_test, span_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.ids import kind_of, label, node
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.trees import Call, Compare, Expression, dotted, walk
from ethogram_handbook.model.words import clip, listing

Topic = Literal["tools", "prompts", "settings", "limits", "state"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
_SETTINGS = {"flag": "A flag.", "env": "A variable of the environment.", "key": "A key of a config file."}
_WRITTEN = {"tools": "tool_dispatch", "prompts": "system_prompt"}
_ORDERINGS = ("<", "<=", ">", ">=")
_COUNTING = 2  # a bare number up to this one asks whether there is anything, or more than one


@dataclass(frozen=True)
class Item:
    name: str
    text: str
    span: Span


def items_of(snapshot: Snapshot, topic: Topic) -> list[Item]:
    if topic in _WRITTEN:
        return _written(snapshot, _WRITTEN[topic])
    return snapshot.graph.summarised({"settings": settings, "limits": limits, "state": state}[topic])


def _written(snapshot: Snapshot, part: str) -> list[Item]:
    """The claims of one part of the harness, and those of the written units that hold its code."""
    overview = snapshot.reading(OVERVIEW)
    claims = overview.claims.get(part, []) if overview else []
    items = [Item(part, f"{claim.text} ({claim.status})", claim.evidence[0]) for claim in claims]
    holders = (snapshot.unit_id_of(node(span.path, span.symbol)) for claim in claims for span in claim.evidence)
    for unit_id in dict.fromkeys(filter(None, holders)):
        if reading := snapshot.reading(unit_id):
            served = (claim for field in reading.claims.values() for claim in field)
            items += (Item(unit_id, f"{claim.text} ({claim.status})", claim.evidence[0]) for claim in served)
    return items


def setting_ids(graph: Graph) -> list[str]:
    """The flags, variables of the environment and config keys that the product reads or, for a flag, declares."""
    found = (setting for kind in _SETTINGS for setting in graph.targets(f"{kind}:") if is_setting(graph, setting))
    return [s for s in found if users(graph, s, "reads") or (kind_of(s) == "flag" and users(graph, s, "defines"))]


def settings(graph: Graph) -> list[Item]:
    """Of each kind, those that the most functions read come first."""
    ranked, values = [], Values(graph)
    for setting in graph.summarised(setting_ids):
        readers, kind = users(graph, setting, "reads"), kind_of(setting)
        value = values.of(first := next(iter([*readers, *users(graph, setting, "defines")])))
        default = f"Its default is {value.value}." if value and value.value else ""
        read = _told("Read", (label(graph.origin(edge)) for edge in readers))
        text = " ".join(filter(None, [_SETTINGS[kind], default, read]))
        item = Item(label(setting), text, (value and value.set_at) or span_of(graph, first))
        ranked.append((list(_SETTINGS).index(kind), -len(readers), item))
    return [item for *_, item in sorted(ranked, key=lambda entry: entry[:2])]


def limits(graph: Graph) -> list[Item]:
    """Each number that a condition is bounded by. Those that have a name come first."""
    constants, named, bare = Constants(graph, defaults=True), [], []
    for path in graph.summarised(running_paths):
        facts = graph.files[path].facts
        for test in (one for index in facts.code for one in facts.body(index).operations if one.kind == "test"):
            owner = facts.symbols[test.owner]
            for bound, known in _bounds(constants, path, test) if not owner.is_test else ():
                text = f"`{owner.name or path}` tests `{clip(facts.render(test.value), 120)}`."
                span = Span(path, owner.name, test.start, test.end)
                if known.sources:
                    home, is_default = known.sources[-1], any(source.is_default for source in known.sources)
                    text += f" It is {known}{' by default' * is_default}, set at {home.path}:{home.line}."
                    named.append(Item(dotted(bound) or facts.render(bound), text, span))
                else:
                    bare.append(Item(str(known), text, span))
    return named + bare


def _bounds(constants: Constants, path: str, test: Operation) -> Iterator[tuple[Expression, Known]]:
    for part in walk(test.value):
        sides: tuple[Expression, ...] = ()
        if isinstance(part, Compare) and part.operator in _ORDERINGS:
            sides = (part.left, part.right)
        elif isinstance(part, Call) and dotted(part.callee) == "range":
            sides = part.arguments
        for side in sides:
            known = constants.value(path, side, test)
            if known and known.number and (known.sources or known.is_duration or abs(known.number) > _COUNTING):
                yield side, known


def state(graph: Graph) -> list[Item]:
    """Attributes, module variables and columns that are written after set-up, the most widely written first."""
    items = []
    for row in state_table(graph, list(graph.summarised(running_paths))):
        if row.kind not in ("key", "table") and (writers := {one.name: one for one in row.writers if not one.sets_up}):
            readers = (one.name for one in row.readers if one.name not in writers)
            text = f"{_told('Written', writers)} {_told('Read', readers)}".strip()
            items.append((len(writers), Item(row.name, text, next(iter(writers.values())).span)))
    return [item for _, item in sorted(items, key=lambda entry: -entry[0])]


def users(graph: Graph, target: str, kind: EdgeKind) -> list[Edge]:
    """One edge from each function of the product."""
    running, first = graph.summarised(running_paths), dict[str, Edge]()
    for edge in graph.incoming(target, {kind}):
        if edge.path in running and not is_in_a_test(graph, edge):
            first.setdefault(graph.origin(edge), edge)
    return list(first.values())


def _told(verb: str, functions: Iterable[str]) -> str:
    names = listing((f"`{name}`" for name in functions), 2)
    return f"{verb} by {names}." if names else ""
