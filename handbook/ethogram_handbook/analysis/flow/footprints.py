"""A value's flow as sites: where it is set, the thing itself, and then what uses it, the surest first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from msgspec.structs import replace

from ethogram_handbook.analysis.flow.graph import FlowGraph
from ethogram_handbook.analysis.flow.search import Bounds, Hop, Position, Search, Step, Stop
from ethogram_handbook.analysis.flow.starts import Start
from ethogram_handbook.analysis.flow.transfers import NAME, Kind, is_kept_by_a_library, is_position
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.sites import Role, Site
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import role_of

_NEAREST_SOURCES: Final = 12
_FURTHEST_BACK: Final = 8.0
_DEEPEST_ESCAPE: Final = 2
_AFTER_USES: Final = 2.0  # what a further source is put back by, in the order of an answer
_ENTERED: Final = (Kind.ARGUMENTS, Kind.OUTPUTS)


class _Found(NamedTuple):
    site: Site
    cost: float
    hop: Hop | None = None


def flow_of(flows: FlowGraph, start: Start, bounds: Bounds | None = None) -> Footprint:
    back, onward = _searches(flows, start, bounds or Bounds())
    sources = _distinct(sorted([*_sites(back), *_on_the_way(back), *_declarations(back)], key=lambda one: one.cost))
    nearest = [one for one in sources if not one.site.derived][:_NEAREST_SOURCES]
    further = (_Found(one.site, one.cost + _AFTER_USES) for one in sources if one not in nearest)
    rest = [*_with_last_uses(onward), *_on_the_way(onward), *further]
    rest += _reads(onward, {one.site[:3] for one in (*rest, *nearest)})
    ordered = [
        *sorted(nearest, key=lambda one: -one.site.distance),
        *(_Found(site, 0.0) for site in start.declarations),
        *sorted(rest, key=lambda one: (one.site.derived, one.cost, one.site.distance)),
    ]
    onward.frontier += _not_entered(onward)
    frontier = _frontier(onward, back)
    return Footprint(start.name, "setting", [one.site for one in _distinct(ordered)], bool(frontier), frontier)


def reach_of(flows: FlowGraph, start: Start, steps: int) -> Footprint:
    """More cheaply, only the sites of the value itself, as far as they are sure."""
    back, onward = _searches(flows, start, Bounds(cost=3.0, steps=steps, derives=False, finds_functions=False))
    found = [*_sites(back), *_declarations(back), *_sites(onward)]
    sites = [*start.declarations, *(one.site for one in found if not one.site.derived)]
    distinct = {(one.path, one.line, one.role): one for one in sites}
    is_cut = any(not stop.step.position.is_derived for stop in onward.frontier)
    return Footprint(start.name, "setting", list(distinct.values()), is_cut)


def _searches(flows: FlowGraph, start: Start, bounds: Bounds) -> tuple[Search, Search]:
    flows.roles = {"product", *(role_of(site.path) for site in start.declarations[:1])}
    steps = [Step(one) for one in start.positions]
    back = Search(flows, False, bounds._replace(cost=min(bounds.cost, _FURTHEST_BACK), steps=bounds.steps // 6)).run(
        steps
    )
    return back, Search(flows, True, bounds).run([*steps, *start.namesakes])


def _is_seen(hop: Hop) -> bool:
    """Whether the value itself takes part in a transfer, and not only something that holds it."""
    before, after = hop.before.position.path, hop.after.position.path
    return not before or (not after and (hop.transfer.effect == "copies" or before == (NAME,)))


def _role(hop: Hop, *, forwards: bool) -> Role | None:
    transfer, before = hop.transfer, hop.before.position
    if transfer.site is None:
        return None
    if not forwards:
        if transfer.source.kind is Kind.LITERAL:
            return None if hop.after.position.path or hop.after.position.is_derived else "declares"
        reads_a_setting = transfer.source.kind is Kind.STATE and kind_of(transfer.source.name) in ("env", "flag")
        return "passes" if transfer.site.role == "uses" or reads_a_setting else transfer.site.role
    if before.path == (NAME,) and transfer.effect == "names":
        return "passes"
    if transfer.load and not before.path and hop.after.position.is_derived:
        return "uses"  # it takes a part of the value
    return transfer.site.role


def _found(search: Search, hop: Hop, role: Role, *, is_derived: bool = False, note: str = "") -> _Found:
    """Forwards, a site shows the value as it arrives there. Backwards, it shows what the value is taken from."""
    site, step = hop.transfer.site, hop.before if search.forwards else hop.after
    assert site is not None
    if role == "passes" and search.forwards:
        note = search.flows.callee_note(hop.transfer.target)
    resolved, derived = step.resolved and site.resolved, step.position.is_derived or is_derived
    return _Found(Site(*site[:3], role, resolved, note, hop.before.distance + 1, derived), step.cost, hop)


def _sites(search: Search) -> Iterator[_Found]:
    """Those of the value itself, and those where something is computed from what holds it or is given to a library."""
    for hop in search.hops:
        role = _role(hop, forwards=search.forwards)
        if role is None:
            continue
        if _is_seen(hop):
            yield _found(search, hop, role)
        elif search.forwards and role == "uses" and not is_kept_by_a_library(hop.before.position.path):
            path = hop.before.position.path
            if all(map(is_position, path)) or (hop.transfer.escapes and len(path) <= _DEEPEST_ESCAPE):
                yield _found(search, hop, role, is_derived=True, note="inside another value")


def _reads(search: Search, shown: set[tuple[str, int, int]]) -> Iterator[_Found]:
    """The lines that read the value in a statement which acts on it in another line."""
    for hop in search.hops:
        site, position = hop.transfer.site, hop.before.position
        is_read = position.slot.kind is Kind.STATE and not position.path and not hop.transfer.store
        if is_read and site and site[:3] not in shown:
            yield _found(search, hop, "passes")


def _with_last_uses(search: Search) -> Iterator[_Found]:
    """Where the value is put into something and is never seen again, that is its use."""
    found = list(_sites(search))
    leading = _leading_to(search, [one.hop.before.position.identity for one in found if one.hop and _is_seen(one.hop)])
    for one in found:
        hop = one.hop
        is_wrapped = hop and hop.transfer.store and hop.transfer.target.kind not in _ENTERED
        if hop and is_wrapped and one.site.role == "passes" and hop.after.position.identity not in leading:
            one = one._replace(site=one.site._replace(role="uses"))
        yield one


def _leading_to(search: Search, ends: list[Position]) -> set[Position]:
    """NetworkX would do it too, but its import takes longer than a flow, and 25 MB."""
    before = defaultdict(list)
    for hop in search.hops:
        before[hop.after.position.identity].append(hop.before.position.identity)
    leading = set(ends)
    while ends:
        leading.update(earlier := before.pop(ends.pop(), ()))
        ends += earlier
    return leading


def _on_the_way(search: Search) -> Iterator[_Found]:
    """Where only something that holds the value moves, along the cheapest way to each site of the value itself."""
    arrivals = {id(step) for step in search.reached.values()}
    came_by = {hop.after.position.identity: hop for hop in search.hops if id(hop.after) in arrivals}
    for end in _distinct(sorted(_sites(search), key=lambda one: one.cost)):
        hop = end.hop if end.hop and _is_seen(end.hop) else None
        while hop and (hop := came_by.pop(hop.before.position.identity, None)):
            if hop.transfer.site and hop.transfer.site.role and not _is_seen(hop):
                yield _found(search, hop, "passes")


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
    acting = {(one.site.path, one.site.line) for one in found if not one.site.derived and one.site.role != "passes"}
    kept: dict[tuple[str, int, Role | None], _Found] = {}
    for one in found:
        site = one.site
        is_incidental = site.role == "passes" and not site.note and (site.path, site.line) in acting
        if not (is_incidental or (site.derived and (site.path, site.line) in exact)):
            kept.setdefault((site.path, site.line, None if site.derived else site.role), one)
    return list(kept.values())


def _not_entered(onward: Search) -> Iterator[Stop]:
    """Where the value stands in a statement that runs a function of the project's, which the search did not enter."""
    entered = {position.slot.name for position in onward.reached if position.slot.kind is Kind.INPUTS}
    acting = (hop for hop in onward.hops if not hop.before.position.is_derived)
    for site, step in {hop.transfer.site: hop.before for hop in acting}.items():
        for edge in onward.flows.unspelled_calls(site) if site and site.role else ():
            if edge.target not in entered:
                yield Stop(replace(step, last=site), f"it may go into `{label(edge.target)}`")


def _frontier(onward: Search, back: Search) -> list[Site]:
    """Once for each symbol, and first where the value itself was left."""
    found: dict[tuple[str, int], Site] = {}
    stops = [(stop, search) for search in (onward, back) for stop in search.frontier]
    for (step, reason), search in sorted(stops, key=lambda one: (one[0].step.position.is_derived, not one[1].forwards)):
        if step.last and not is_kept_by_a_library(step.position.path):
            note = f"{'not followed on' if search.forwards else 'not followed back'}: {reason}"
            site = step.last._replace(role=None, resolved=step.resolved, note=note, derived=step.position.is_derived)
            found.setdefault((site.path, site.owner), site)
    return list(found.values())
