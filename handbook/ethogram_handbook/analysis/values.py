"""Equal literals that feed the same state or parameter. They are compared by meaning: `days=3` is `hours=72`."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ethogram_handbook.analysis.backward import feeds_of, ingredients_of, origins_of
from ethogram_handbook.analysis.footprint import Footprint
from ethogram_handbook.analysis.onward import Holder, Result, Stepper
from ethogram_handbook.analysis.reading import Local, Reader, destination_of
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.flows import Argument, Assigned, Flow, LiteralValue
from ethogram_handbook.model.ids import kind_of, label
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import listing, parts, whole
from ethogram_handbook.source.paths import role_of

_STEPS_ON = 5
_STEPS_BACK = 5
_MOST_HOLDERS = 40
_MOST_TWINS = 8
_MOST_NAMESAKE_FILES = 30
_SHORTEST_TEXT = 3


class Written(NamedTuple):
    """A literal, where it stands."""

    path: str
    flow: Flow
    value: LiteralValue

    def __hash__(self) -> int:
        return hash((self.path, self.flow.line, self.value))


class Twin(NamedTuple):
    literal: Written
    shared: tuple[str, ...]  # the names of what both feed
    is_by_name: bool = False  # they only go by the same name


def spelled(value: LiteralValue) -> str:
    if value.written:
        return value.written
    return f"{value.value:.15g}" if isinstance(value.value, float) else repr(value.value)


def is_telling(value: LiteralValue) -> bool:
    """Whether two of them are unlikely to be equal by chance."""
    if isinstance(value.value, str):
        return len(value.value) >= _SHORTEST_TEXT
    return not isinstance(value.value, bool) and (
        value.value not in (0, 1, -1) or (bool(value.unit) and value.value > 0)
    )


def are_equal(one: LiteralValue, other: LiteralValue) -> bool:
    return (one.value, one.unit, type(one.value)) == (other.value, other.unit, type(other.value))


def _as_seen(value: LiteralValue, seconds: float) -> LiteralValue:
    """A plain number that is made into a duration on its way."""
    if seconds and not value.unit and isinstance(value.value, float):
        return LiteralValue(value.value * seconds, "seconds", spelled(value))
    return value


def literals_in(reader: Reader, path: str, owner: int) -> list[Written]:
    """The telling literals of one symbol."""
    found = (flow for flow in reader.graph.files[path].facts.flows if flow.owner == owner)
    return [Written(path, f, f.source) for f in found if isinstance(f.source, LiteralValue) and is_telling(f.source)]


def footprint_of_value(reader: Reader, literal: Written) -> Footprint:
    own = Site(literal.path, literal.flow.owner, literal.flow.line, "declares", note=f"sets `{spelled(literal.value)}`")
    sites = [own, *(site_of(twin) for twin in twins_of(reader, literal))]
    return Footprint(spelled(literal.value), "value", sites)


def site_of(twin: Twin) -> Site:
    path, flow, value = twin.literal
    shared = listing(f"`{name}`" for name in twin.shared)
    # A value that is bound to a statement of SQL is tied to all of its columns, so no one of several is certain.
    verb = "stands for" if twin.is_by_name else "goes into one or more of" if twin.shared[1:] else "goes into"
    note = f"has its own `{spelled(value)}`, which also {verb} {shared}"
    return Site(path, flow.owner, flow.line, "repeats", not twin.is_by_name, note, distance=1)


def twins_of(reader: Reader, literal: Written, value: LiteralValue | None = None) -> list[Twin]:
    """The other literals that go where this one goes, and are equal to it or else to `value`."""
    sought, found = value or literal.value, dict[tuple[str, int], Twin]()
    for fed in fed_by(reader, literal.path, literal.flow):
        equal = [
            other for other in literals_feeding(reader, fed) if are_equal(other.value, _as_seen(sought, fed.seconds))
        ]
        for other in equal if len(equal) <= _MOST_TWINS else ():
            known = found.get((other.path, other.flow.line), Twin(other, ()))
            found[other.path, other.flow.line] = known._replace(shared=(*dict.fromkeys([*known.shared, _name(fed)]),))
    for twin in _namesakes(reader, literal, sought):
        found.setdefault((twin.literal.path, twin.literal.flow.line), twin)
    found.pop((literal.path, literal.flow.line), None)
    roles = {"product", role_of(literal.path)}
    return [twin for (path, _), twin in sorted(found.items()) if role_of(path) in roles]


def fed_by(reader: Reader, path: str, flow: Flow) -> list[Holder]:
    """The state and the parameters that a flow's value goes into, alone or as part of a sum."""
    stepper, seen = Stepper(reader, through_sums=True), dict[object, Holder]()
    pending = deque((hop.onward, 1) for hop in stepper.hops_of(path, flow) if hop.onward)
    while pending and len(seen) < _MOST_HOLDERS:
        holder, steps = pending.popleft()
        if holder.where in seen:
            continue
        seen[holder.where] = holder
        if steps < _STEPS_ON and not _is_an_end(reader, holder, steps):
            onward = (hop.onward for hop in stepper.hops(holder) if role_of(hop.site.path) != "test")
            pending += ((replace(one, seconds=one.seconds or holder.seconds), steps + 1) for one in onward if one)
    return [holder for holder in seen.values() if _is_shared(reader, holder)]


def _is_an_end(reader: Reader, holder: Holder, steps: int) -> bool:
    """A constant or a setting is only on the value's way. What it is then written to is the end."""
    if not isinstance(holder.where, str):
        return False
    is_constant = steps == 1 or not any(edge.is_change for edge in reader.incoming(holder.where, {"writes"}))
    return bool(kind_of(holder.where)) or not is_constant


def _is_shared(reader: Reader, holder: Holder) -> bool:
    where = holder.where
    if isinstance(where, Local):
        return any(one.name == where.name for one in reader.parameters(f"{where.path}::{where.scope}") or ())
    return not isinstance(where, Result)


def literals_feeding(reader: Reader, fed: Holder) -> Iterator[Written]:
    """Each with the value that it has on arriving there."""
    pending, seen = deque((feed, 1, 0.0) for feed in feeds_of(reader, fed)), {fed.where}
    while pending:
        feed, steps, seconds = pending.popleft()
        source, seconds = feed.flow.source, seconds or destination_of(feed.flow.sink).seconds
        if isinstance(source, LiteralValue):
            if not feed.keys:
                yield Written(feed.path, feed.flow, _as_seen(source, seconds))
        elif steps < _STEPS_BACK and role_of(feed.path) != "test":
            pending += ((ingredient, steps + 1, seconds) for ingredient in ingredients_of(reader, feed))
            for origin in origins_of(reader, feed):
                if origin.where not in seen and len(seen) < _MOST_HOLDERS:
                    seen.add(origin.where)
                    pending += ((earlier, steps + 1, seconds) for earlier in feeds_of(reader, origin))


def _namesakes(reader: Reader, literal: Written, sought: LiteralValue) -> Iterator[Twin]:
    """Equal literals under the same telling name, as in a second front end or a config file."""
    name = _label_of(reader, literal.path, literal.flow)
    paths = sorted(reader.graph.mentioning(name)) if len(parts(name)) > 1 else []
    for path in paths if len(paths) <= _MOST_NAMESAKE_FILES else ():
        for flow in _equal(reader.graph.files[path].facts.flows, sought):
            if whole(_label_of(reader, path, flow)) == whole(name) and isinstance(flow.source, LiteralValue):
                yield Twin(Written(path, flow, flow.source), (name,), is_by_name=True)


def _equal(flows: Iterable[Flow], sought: LiteralValue) -> Iterator[Flow]:
    return (flow for flow in flows if type(flow.source) is LiteralValue and are_equal(flow.source, sought))


def _label_of(reader: Reader, path: str, flow: Flow) -> str:
    """The name that a literal is written beside: its key, keyword or variable."""
    found = destination_of(flow.sink)
    if found.is_computed or found.keys[-1:] == ("",):
        return ""
    if found.keys:
        return found.keys[-1]
    if isinstance(found.sink, Assigned):
        target = found.sink.target
        return target.last_name if isinstance(target, Chain) else target.name
    if not isinstance(found.sink, Argument):
        return ""
    if found.sink.keyword in ("default", "default_value"):  # of the flag or the field that the call makes
        flows = reader.flows(path)
        made = (_label_of(reader, path, one) for one in flows.by_use.get(found.sink.call, ()))
        texts = (one.source.value for one in flows.into_use[found.sink.call] if isinstance(one.source, LiteralValue))
        flags = (text.lstrip("-") for text in texts if isinstance(text, str) and text.startswith("--"))
        return next(flags, "") or next(made, "")
    return found.sink.keyword


def _name(holder: Holder) -> str:
    where = holder.where
    if isinstance(where, Local):
        return f"{where.scope}({where.name})"
    return label(where.function if isinstance(where, Result) else where)
