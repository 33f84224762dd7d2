"""Where the search for a flow starts: at state, a parameter, a result, or the strings that name a setting."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from ethogram_handbook.analysis.flow.builder import Builder
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Position, Step
from ethogram_handbook.analysis.flow.transfers import NAME, RESULT, Kind, Slot
from ethogram_handbook.analysis.subjects import Subject
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import MEMBER
from ethogram_handbook.model.ids import kind_of, label, node, place
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import parts, stems
from ethogram_handbook.source.paths import role_of

_BY_NAME: Final = 1.0
_MOST_FIELDS: Final = 4
_LONGEST_ROW: Final = 6


@dataclass
class Start:
    name: str
    positions: list[Position] = field(default_factory=list)
    declarations: list[Site] = field(default_factory=list)
    namesakes: list[Step] = field(default_factory=list)
    """What only the setting's name ties to it. They are followed onward only."""


def start_at(flows: FlowGraph, state: str) -> Start:
    edges = [edge for edge in flows.reader.incoming(state, ["defines"]) if role_of(edge.path) != "test"]
    sites = [Site(edge.path, edge.owner, edge.line, "declares", edge.resolved) for edge in edges]
    sites.sort(key=lambda site: role_of(site.path) != "product")
    return Start(label(state), [Position(Slot(Kind.STATE, state))], sites)


def start_of(flows: FlowGraph, subject: Subject) -> Start:
    """A name that is no symbol may be a key, a parameter and a string at once, and is followed as all of them."""
    start = Start(subject.name)
    if subject.parameter_of:
        add_parameter(flows, start, subject.parameter_of, subject.name)
    elif subject.is_callable and not subject.is_also_a_field:
        path, name = place(subject.nodes[0])
        facts = flows.graph.files[path].facts
        start.positions.append(Position(Slot(Kind.OUTPUTS, subject.nodes[0]), (RESULT,)))
        start.declarations.append(Site(path, facts.named[name], facts.symbols[facts.named[name]].start, "declares"))
    elif subject.nodes:
        start = start_at(flows, subject.nodes[0])
    kind = kind_of(subject.nodes[0]) if subject.nodes else "" if subject.parameter_of else "text"
    if kind and not flows.reader.is_quick:
        _add_namesakes(flows, start, subject.name, kind)
    return start


def _add_namesakes(flows: FlowGraph, start: Start, name: str, kind: str) -> None:
    is_variable = name.isupper() and name.isidentifier()
    if is_variable or (kind in ("text", "key") and name.isidentifier() and len(parts(name)) > 1):
        start.namesakes.append(Step(Position(Slot(Kind.UNTYPED, name)), _BY_NAME, resolved=False))
    if is_variable and kind != "key":
        start.namesakes.append(Step(Position(Slot(Kind.STATE, f"key:{name}")), _BY_NAME, resolved=False))
    for function in flows.taking(name, "") if kind in ("text", "key", "tag") else ():
        add_parameter(flows, start, function.name, name)
    if is_variable or (name.startswith("--") and kind != "flag"):
        for builder in dict.fromkeys(flows.built_naming(*symbol, name) for symbol in flows.symbols_naming(name)):
            _add_strings(flows, start, builder, name)


def fields_named(flows: FlowGraph, name: str, most: int = _MOST_FIELDS) -> list[str]:
    owners = [node(*one) for one in flows.graph.declared(MEMBER, name) if role_of(one.path) == "product"]
    found = [f"{owner}.{name}" for owner in owners if name in flows.reader.fields_of(owner)]
    return found if len(found) <= most else []


def add_parameter(flows: FlowGraph, start: Start, function: str, name: str) -> None:
    path, scope = place(function)
    owner = flows.graph.files[path].facts.named[scope]
    builder = flows.builder(path, owner)
    for operation in builder.body.operations:
        if operation.how == "parameter" and not operation.closure and trees.last_name(operation.target) == name:
            start.positions.append(Position(builder.definition(operation)))
            start.declarations.append(Site(path, owner, operation.start, "declares"))


def _add_strings(flows: FlowGraph, start: Start, builder: Builder, name: str) -> None:
    """A variable that a helper looks up, or one that a table pairs with a field."""
    for slot, (operation, literal) in builder.literals.items():
        if trees.text_of(literal) == name:
            site = Site(builder.path, operation.owner, literal.line, "declares")
            start.namesakes.append(Step(Position(slot, (NAME,)), last=site))
    for operation in builder.body.operations:
        for line, row in _rows(operation.value):
            for state in _fields_in_row(flows, row, name) if name in row else ():
                site = Site(builder.path, operation.owner, line, "declares", False, f"names `{label(state)}`")
                start.namesakes.append(Step(Position(Slot(Kind.STATE, state)), resolved=False, last=site))
                start.declarations.append(site)


def _fields_in_row(flows: FlowGraph, row: list[str], name: str) -> Iterator[str]:
    """Those that the same row of a table names, as in `("APP_LOG_FILE", "log_file")`."""
    for text in (text for text in row if not set(stems(name)).isdisjoint(stems(text))):
        yield from fields_named(flows, text)


def _rows(table: trees.Expression | None) -> Iterator[tuple[int, list[str]]]:
    """The line and the strings of each small group: an entry with its key, a record, a tuple or a call."""
    for part in trees.walk(table):
        if isinstance(part, trees.Items | trees.Record | trees.Call) and len(trees.parts(part)) <= _LONGEST_ROW:
            yield part.line, [trees.text_of(one) for one in trees.parts(part)]
        for entry in part.entries if type(part) is trees.Record else ():
            yield entry.line, [entry.name, *map(trees.text_of, trees.walk(entry.value))][:_LONGEST_ROW]
