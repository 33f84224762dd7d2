"""A value's flow as sites: where it is set, the thing itself, and then what uses it, the surest first."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Bounds, Hop, Position, Search, Step
from ethogram_handbook.analysis.flow.starts import Start
from ethogram_handbook.analysis.flow.transfers import Kind
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.model.ids import kind_of
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

_NEAREST_SOURCES: Final = 12
_ENTERED: Final = (Kind.ARGUMENTS, Kind.OUTPUTS)


class _Found(NamedTuple):
    site: Site
    cost: float


def flow_of(flows: FlowGraph, start: Start, bounds: Bounds | None = None) -> Footprint:
    """Sites at which only something that holds the value moves are shown if they lead on to the value itself."""
    back, onward = _searches(flows, start, bounds or Bounds())
    sources = sorted(_distinct([*_sites(back, _leading(back)), *_declarations(back)]), key=lambda one: one.cost)
    nearest = [one for one in sources if not one.site.derived][:_NEAREST_SOURCES]
    rest = [
        *_sites(onward, _leading(onward)),
        *(_Found(one.site, one.cost + 2) for one in sources if one not in nearest),
    ]
    ordered = [
        *sorted(nearest, key=lambda one: -one.site.distance),
        *(_Found(site, 0.0) for site in start.declarations),
        *sorted(rest, key=lambda one: (one.site.derived, one.cost)),
    ]
    frontier = _frontier(onward, back)
    return Footprint(start.name, "setting", [one.site for one in _distinct(ordered)], bool(frontier), frontier)


def reach_of(flows: FlowGraph, start: Start, steps: int) -> Footprint:
    """More cheaply, only the sites of the value itself, as far as they are sure."""
    back, onward = _searches(flows, start, Bounds(cost=3.0, steps=steps, derives=False))
    found = [*_sites(back, None), *_declarations(back), *_sites(onward, None)]
    sites = [*start.declarations, *(one.site for one in found if not one.site.derived)]
    return Footprint(start.name, "setting", list({(one.path, one.line, one.role): one for one in sites}.values()))


def _searches(flows: FlowGraph, start: Start, bounds: Bounds) -> tuple[Search, Search]:
    flows.roles = {"product", *(role_of(site.path) for site in start.declarations[:1])}
    steps = [Step(one) for one in start.positions]
    back = Search(flows, False, bounds._replace(cost=min(bounds.cost, 7.0), steps=bounds.steps // 3)).run(steps)
    return back, Search(flows, True, bounds, follows_names=bool(start.names)).run([*steps, *start.names])


def _is_seen(hop: Hop) -> bool:
    """Whether the value itself takes part in a transfer, and not only something that holds it."""
    return not hop.before.position.path or not hop.after.position.path


def _role(hop: Hop, *, forwards: bool) -> Role | None:
    transfer, before = hop.transfer, hop.before.position
    if transfer.site is None:
        return None
    if not forwards:
        if transfer.source.kind is Kind.LITERAL:
            return None if hop.after.position.path or hop.after.position.is_derived else "declares"
        reads_a_setting = transfer.source.kind is Kind.STATE and kind_of(transfer.source.name) in ("env", "flag")
        return "passes" if transfer.site.role == "uses" or reads_a_setting else transfer.site.role
    if transfer.load and not before.path and hop.after.position.is_derived:
        return "uses"  # it takes a part of the value
    return transfer.site.role


def _leading(search: Search) -> set[Position]:
    """The positions from which some way leads on to a site of the value itself."""
    import networkx as nx

    ways: nx.DiGraph[Position] = nx.DiGraph()
    ways.add_edges_from((hop.after.position.identity, hop.before.position.identity) for hop in search.hops)
    ends = {
        hop.before.position.identity
        for hop in search.hops
        if _is_seen(hop) and not _is_only_inside(hop) and _role(hop, forwards=search.forwards)
    }
    return {one for layer in nx.bfs_layers(ways, ends) for one in layer} if ends else set()


def _is_only_inside(hop: Hop) -> bool:
    """Whether something is computed from a sequence that holds the value."""
    return bool(hop.before.position.path) and hop.transfer.effect != "copies"


def _sites(search: Search, leading: set[Position] | None) -> Iterator[_Found]:
    callees = {hop.before.position.identity: hop.after.last for hop in search.hops if _enters(hop)}
    for hop in search.hops:
        role, site, (before, after, transfer) = _role(hop, forwards=search.forwards), hop.transfer.site, hop
        if (
            role is None
            or site is None
            or (transfer.source.kind is Kind.LITERAL and search.forwards and role != "uses")
        ):
            continue
        goes_on = leading is None or after.position.identity in leading
        derived, note = (before if search.forwards else after).position.is_derived, ""
        if not _is_seen(hop) or _is_only_inside(hop):
            is_a_use = search.forwards and role == "uses" and (bool(site.note) or _is_seen(hop))
            if not is_a_use and (leading is None or not goes_on or role == "uses"):
                continue
            derived, note = derived or is_a_use, site.note
        elif search.forwards and role == "passes" and not goes_on and _wraps(hop):
            role = "uses"  # it is last seen being put into something
        if role == "passes" and (entered := callees.get(after.position.identity)):
            note = entered.note
        resolved = (before.resolved and site.resolved) if search.forwards else after.resolved
        found = Site(site.path, site.owner, site.line, role, resolved, note, before.distance + 1, derived)
        yield _Found(found, before.cost if search.forwards else after.cost)


def _enters(hop: Hop) -> bool:
    return hop.before.position.slot.kind is Kind.ARGUMENTS and hop.after.position.slot.kind is Kind.INPUTS


def _wraps(hop: Hop) -> bool:
    return bool(hop.transfer.store) and hop.transfer.target.kind not in _ENTERED


def _declarations(back: Search) -> Iterator[_Found]:
    """Of the flags, keys, fields and variables that the value comes from."""
    for hop in back.hops:
        position = hop.after.position
        if position.slot.kind is Kind.STATE and not position.path and kind_of(position.slot.name) != "column":
            is_key = kind_of(position.slot.name) == "key"
            if hop.before.distance < 3 or not is_key or position.identity in back.reached:
                for site in _declaring(back.flows, position.slot.name, hop):
                    found = site._replace(distance=hop.after.distance + 1, derived=position.is_derived)
                    yield _Found(found, hop.after.cost)


def _declaring(flows: FlowGraph, state: str, hop: Hop) -> list[Site]:
    """A key such as `timeout` stands in many sections. Those that are named like what it fills are meant."""
    edges = [edge for edge in flows.reader.incoming(state, ["defines"]) if role_of(edge.path) != "test"]
    sites = [Site(edge.path, edge.owner, edge.line, "declares", edge.resolved) for edge in edges]
    if kind_of(state) != "key" or not sites or hop.transfer.site is None:
        return sites
    reader = flows.graph.files[hop.transfer.site.path].facts.symbols[hop.transfer.site.owner]
    words = set(stems(reader.parent))
    sections = (flows.graph.files[site.path].facts.symbols[site.owner].parent for site in sites)
    shared = [len(words.intersection(stems(section))) for section in sections]
    return [site for site, count in zip(sites, shared, strict=True) if count == max(shared)]


def _distinct(found: Sequence[_Found]) -> list[_Found]:
    """Each line once for each role. What is derived on a line that has the value itself says nothing more."""
    exact = {(one.site.path, one.site.line) for one in found if not one.site.derived}
    kept: dict[tuple[str, int, Role | None], _Found] = {}
    for one in found:
        site = one.site
        if not (site.derived and (site.path, site.line) in exact):
            kept.setdefault((site.path, site.line, None if site.derived else site.role), one)
    return list(kept.values())


def _frontier(onward: Search, back: Search) -> list[Site]:
    """Once for each line, and first where the value itself was left."""
    found: dict[tuple[str, int], Site] = {}
    stops = [(stop, search) for search in (onward, back) for stop in search.frontier]
    for (step, reason), search in sorted(stops, key=lambda one: (one[0].step.position.is_derived, not one[1].forwards)):
        if step.last:
            note = f"{'onward' if search.forwards else 'back'}: {reason}"
            site = step.last._replace(role=None, resolved=step.resolved, note=note, derived=step.position.is_derived)
            found.setdefault((site.path, site.line), site)
    return list(found.values())
