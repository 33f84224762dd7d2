"""The settings that steer some code, also those that reach it under another name."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ethogram_handbook.analysis.backward import Feed, feeds_of, origins_of
from ethogram_handbook.analysis.onward import Holder
from ethogram_handbook.analysis.reading import Reader, destination_of
from ethogram_handbook.claims.units.claims.weighing import is_chatter, is_setting
from ethogram_handbook.claims.units.view import Body, UnitView
from ethogram_handbook.model.chains import Chain
from ethogram_handbook.model.facts import Branch
from ethogram_handbook.model.flows import Flow, Tested
from ethogram_handbook.model.ids import kind_of, short_name
from ethogram_handbook.source.paths import role_of

_MOST_STEPS_BACK = 8
_MOST_HOLDERS = 40
_MOST_FEEDS = 6
_FOLLOWED_MEMBERS = 8
_FOLLOWED_TESTS = 30


@dataclass(frozen=True)
class Steering:
    setting: str  # its node
    path: str
    symbol: str
    line: int  # where the unit uses it


def steering_of(view: UnitView, reader: Reader) -> list[Steering]:
    """Those that decide a branch come before those that are only read."""
    found: dict[str, Steering] = {}
    tests = [(body, flow) for body in view.bodies for flow in _tests(body)]
    leading = {body.id for body in view.bodies[:_FOLLOWED_MEMBERS]}
    followed: set[Holder] = set()
    for body, flow in tests:
        origins = origins_of(reader, Feed(body.file.path, flow, is_computed=False))
        settings = [one.where for one in origins if isinstance(one.where, str) and is_setting(one.where)]
        if not settings and body.id in leading and len(followed) < _FOLLOWED_TESTS and not followed.issuperset(origins):
            followed.update(origins)
            settings = list(filter(is_setting, _state_behind(reader, origins)))[:2]
        for setting in settings:
            found.setdefault(setting, Steering(setting, body.file.path, body.name, flow.line))
    for body in view.bodies:
        for edge in body.edges:
            if edge.kind == "reads" and edge.manner != "on the way" and is_setting(edge.target):
                found.setdefault(edge.target, Steering(edge.target, edge.path, body.name, edge.line))
    return sorted(found.values(), key=lambda one: is_chatter(short_name(one.setting)))


def _tests(body: Body) -> Iterator[Flow]:
    for flow in body.file.facts.flows:
        if body.symbol.start <= flow.line <= body.symbol.end and isinstance(destination_of(flow.sink).sink, Tested):
            yield flow


def sources_of(reader: Reader, path: str, branch: Branch, name: str) -> list[str]:
    """The state behind a name in a branch's test, nearest first."""
    flows = (flow for flow in reader.graph.files[path].facts.flows if branch.line <= flow.line <= branch.start)
    named = next((flow for flow in flows if isinstance(flow.source, Chain) and name in flow.source.names[-1:]), None)
    return list(_state_behind(reader, origins_of(reader, Feed(path, named, is_computed=False)))) if named else []


def _state_behind(reader: Reader, starts: Iterable[Holder]) -> Iterator[str]:
    """Only the value itself is followed, and not through anything that is given many values."""
    pending = deque((holder, 0) for holder in starts)
    seen = {holder.where for holder, _ in pending}
    while pending and len(seen) < _MOST_HOLDERS:
        holder, steps = pending.popleft()
        where = holder.where
        if isinstance(where, str) and not holder.keys:
            yield where
        if steps == _MOST_STEPS_BACK or (isinstance(where, str) and kind_of(where)):
            continue
        feeds = [feed for feed in feeds_of(reader, holder) if role_of(feed.path) == "product" and not feed.is_computed]
        for feed in feeds if len(feeds) <= _MOST_FEEDS else ():
            for origin in origins_of(reader, feed):
                if origin.where not in seen:
                    seen.add(origin.where)
                    pending.append((origin, steps + 1))
