"""The footprints of what the caller already suspects: names or fragments of them, and a model for something new."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ethogram_handbook.analysis import families, fields, values
from ethogram_handbook.analysis.flow.footprints import reach_of
from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.starts import start_of
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.literals import operands_of
from ethogram_handbook.analysis.reader import Reader
from ethogram_handbook.analysis.subjects import Subject, subjects_for
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate.spellings import Occurrence
from ethogram_handbook.model.edges import INVOKING, TOUCHING
from ethogram_handbook.model.ids import is_named_state, kind_of, place, short_name
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import role_of

MOST_MEANINGS = 4
BROAD = 25
_FLOW_STEPS = 900


def meanings_of(reader: Reader, name: str, found: Sequence[Occurrence]) -> list[Subject]:
    """What the name is in the product, or else the state whose name holds it: `GPT_MAX_STEPS` for `max_steps`."""
    subjects = [one for one in subjects_for(reader.graph, name)[0] if role_of(home_of(one)) != "test"]
    return subjects or _state_on(reader, found, name)


def home_of(subject: Subject) -> str:
    """The file that defines it. A flag, a key or a variable of the environment has none."""
    return place(subject.ref).path


def is_product_code(graph: Graph, path: str) -> bool:
    return role_of(path) == "product" and graph.files[path].language.is_code


def footprints_of(reader: Reader, subject: Subject) -> Iterator[Footprint]:
    graph, flows = reader.graph, FlowGraph(reader)
    if subject.is_callable:
        target = subject.nodes[0]
        yield Footprint(place(target).name, "symbol", list(_around_symbol(reader, target)))
        if reader.fields_of(target):
            yield fields.footprint_of_new_field(reader, target)
    elif (subject.nodes or subject.parameter_of) and subject.name:
        yield reach_of(flows, start_of(flows, subject), _FLOW_STEPS)
        for state in subject.nodes[:1]:
            if "." in place(state).name and not is_named_state(state):
                yield fields.footprint_of_field(reader, state)
    path, name = place(subject.ref)
    if (owner := graph.files[path].facts.named.get(name) if path in graph.files else None) is None or not name:
        return
    symbol = graph.files[path].facts.symbols[owner]
    for enumeration in graph.files[path].facts.enumerations:
        if enumeration.owner == owner and (symbol.kind != "function" or len(enumeration.members) > 2):
            yield from _if_shared(families.footprint_of_family(reader, families.Listed(path, enumeration)))
    file = graph.files[path]
    operands = operands_of(file, file.facts.operations(owner)) if symbol.kind == "variable" else []
    for operand in [one for one in operands if one.literal and one.literal.is_distinctive][:3]:
        yield from _if_shared(values.footprint_of_value(flows, operand))


def _if_shared(footprint: Footprint) -> Iterator[Footprint]:
    if len(footprint.sites) > 1:
        yield footprint


def _around_symbol(reader: Reader, target: str) -> Iterator[Site]:
    path, name = place(target)
    facts = reader.graph.files[path].facts
    yield Site(path, facts.named[name], facts.symbols[facts.named[name]].start, "declares")
    for edge in reader.incoming(target, {*INVOKING, "decorated"}):
        if role_of(edge.path) != "test":
            yield Site(
                edge.path, edge.owner, edge.line, "uses" if edge.kind == "refers" else "calls", edge.resolved, "", 1
            )
    yield from families.parallels_of(reader, target)


def families_with(reader: Reader, name: str) -> Iterator[Footprint]:
    """The families that have a member of this name."""
    covered: set[tuple[str, int]] = set()
    seeds = (one for one in families.enumerations_with(reader, name) if role_of(one.path) == "product")
    for seed in [one for one in seeds if one.enumeration.kind != "keys"][:MOST_MEANINGS]:
        if (seed.path, seed.enumeration.start) not in covered:
            family = families.footprint_of_family(reader, seed)
            covered.update((site.path, site.line) for site in family.sites)
            yield from _if_shared(family)


def _state_on(reader: Reader, found: Sequence[Occurrence], fragment: str) -> list[Subject]:
    sought, counts = "".join(parts(fragment)), Counter[str]()
    lines = {(one.path, one.line) for one in found if one.closeness > 0.5 and is_product_code(reader.graph, one.path)}
    owners = {(path, reader.graph.files[path].facts.owner_of(line, line)) for path, line in lines}
    for path, owner in sorted(owners) if len({path for path, _ in owners}) <= BROAD else ():
        edges = (edge for edge in reader.graph.links(path).of(owner) if (path, edge.line) in lines)
        touched = (edge.target for edge in edges if edge.kind in TOUCHING and kind_of(edge.target) != "key")
        counts.update(target for target in touched if sought in "".join(parts(short_name(target))))
    commonest = [target for target, _ in counts.most_common(MOST_MEANINGS)]
    return [Subject(target, short_name(target), (target,)) for target in commonest]
