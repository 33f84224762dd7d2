"""The one search. It follows the cheapest way first, in either direction, and says where it stopped."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Final, NamedTuple

from msgspec.structs import replace

from ethogram_handbook.analysis.flow.graph import FlowGraph, excess
from ethogram_handbook.analysis.flow.transfers import (
    RESULT,
    AccessPath,
    Invocation,
    Kind,
    Slot,
    Target,
    Transfer,
    cross,
)
from ethogram_handbook.model.chains import Fact
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import parts
from ethogram_handbook.source.paths import role_of

_INFERRED: Final = 1.0
_UNKNOWN_KEY: Final = 2.5
_PART: Final = 1.0  # of what is already derived
_SHARED: Final = 1.5  # something derived is stored, where it joins values that have nothing to do with it
_BY_KEYWORD: Final = 2.0
_CALL: Final = 0.1
_CALL_WITH_MORE: Final = 0.4  # the value is inside another, or is derived
_FEW_CALLS: Final = 8
_DEEPEST_PATH: Final = 5
_CALLS_TOLD_APART: Final = 2


class Bounds(NamedTuple):
    cost: float = 10.0
    steps: int = 6000
    derived_steps: int = 600
    computing: float = 3.0  # the cost of going on beyond a computation
    derives: bool = True  # whether to go on beyond a computation
    finds_functions: bool = True  # whether to search for what a variable that is called may hold


_FOR_FUNCTIONS: Final = Bounds(cost=5.0, steps=200, derives=False, finds_functions=False)


class Frame(Fact, frozen=True):
    """A call that the search has entered, and must leave by."""

    call: Slot
    function: Slot


class Position(Fact, frozen=True, cache_hash=True):
    """Where the value is."""

    slot: Slot
    path: AccessPath = ()
    is_derived: bool = False
    calls: tuple[Frame, ...] = ()

    @property
    def identity(self) -> "Position":
        return replace(self, calls=self.calls[-_CALLS_TOLD_APART:]) if self.calls[_CALLS_TOLD_APART:] else self


class Step(Fact, frozen=True):
    position: Position
    cost: float = 0.0
    resolved: bool = True
    distance: int = 0  # how many sites lie behind it
    last: Site | None = None
    seconds: float = 0.0  # that each one of the value stands for


class Hop(Fact, frozen=True):
    """One transfer that the value crossed."""

    before: Step
    after: Step
    transfer: Transfer


class Stop(NamedTuple):
    step: Step
    reason: str


@dataclass
class Search:
    flows: FlowGraph
    forwards: bool
    bounds: Bounds = field(default_factory=Bounds)
    is_an_end: Callable[[Slot], bool] = lambda slot: False
    reached: dict[Position, Step] = field(default_factory=dict)
    hops: list[Hop] = field(default_factory=list)
    frontier: list[Stop] = field(default_factory=list)
    _functions: dict[Position, list[Target]] = field(default_factory=dict)

    def run(self, starts: Iterable[Step]) -> "Search":
        order, derived = count(), 0
        pending = [(step.cost, next(order), step, "start") for step in starts]
        heapq.heapify(pending)
        while pending:
            _, _, step, reason = heapq.heappop(pending)
            position = step.position.identity
            exact = Position(position.slot, position.path, False, position.calls) if position.is_derived else position
            if position in self.reached or exact in self.reached:
                continue
            if step.cost > self.bounds.cost or len(position.path) > _DEEPEST_PATH:
                self.frontier.append(Stop(step, reason))
                continue
            derived += position.is_derived
            if len(self.reached) >= self.bounds.steps or (position.is_derived and derived > self.bounds.derived_steps):
                self.frontier.append(Stop(step, "the search had made as many steps as it may"))
                continue
            self.reached[position] = step
            if self.is_an_end(position.slot):
                continue
            for onward, why in self._onward(step, is_start=reason == "start"):
                heapq.heappush(pending, (onward.cost, next(order), onward, why))
        return self

    def _onward(self, step: Step, *, is_start: bool) -> Iterator[tuple[Step, str]]:
        slot = step.position.slot
        toll = self.flows.toll(slot, forwards=self.forwards)
        if toll.cost and not is_start:
            is_by_name = slot.kind is Kind.UNTYPED or "::" not in slot.name
            step = replace(step, cost=step.cost + toll.cost, resolved=step.resolved and not is_by_name)
            if step.cost > self.bounds.cost:
                self.frontier.append(Stop(step, toll.reason))
                return
        known = len(self.hops)
        for transfer in self.flows.transfers_at(slot, forwards=self.forwards):
            after = self._crossed(step, transfer)
            if after and after.position.slot.kind is Kind.BEYOND:
                self._lose(after, after.position.slot.name)
            elif after:
                self.hops.append(Hop(step, after, transfer))
                if after.position.slot.kind is not Kind.END and (self.bounds.derives or not after.position.is_derived):
                    yield after, _why(step, after)
        if slot.kind is Kind.FIELDS and self.forwards and len(self.hops) == known:
            self._lose(step, f"it fills no field that `{label(slot.name)}` declares")
        for after in self._across_calls(step):
            self.hops.append(Hop(step, after, Transfer(slot, after.position.slot)))
            yield after, _why(step, after)

    def _lose(self, step: Step, reason: str) -> None:
        """The value goes on where no search can follow. What is only computed from it would crowd the frontier."""
        if not step.position.is_derived:
            self.frontier.append(Stop(step, reason))

    def _crossed(self, step: Step, transfer: Transfer) -> Step | None:
        position, site = step.position, transfer.site
        if site and role_of(site.path) not in self.flows.roles:
            return None
        crossing = cross(transfer, position.path, forwards=self.forwards)
        if crossing is None:
            return None
        is_computed = crossing.is_derived
        is_inferred = site is not None and not site.resolved
        slot = transfer.target if self.forwards else transfer.source
        is_doubtful = crossing.is_doubtful and slot.kind is not Kind.END and position.slot.kind is not Kind.OUTSIDE
        computing = _PART if position.is_derived and transfer.effect == "copies" else self.bounds.computing
        cost = transfer.cost + computing * is_computed + _UNKNOWN_KEY * is_doubtful + _INFERRED * is_inferred
        cost += _SHARED * (position.is_derived and slot.kind is Kind.STATE)
        calls = () if slot.kind in (Kind.STATE, Kind.UNTYPED, Kind.EVENT) else position.calls
        return Step(
            Position(slot, crossing.path, position.is_derived or is_computed, calls),
            step.cost + cost,
            step.resolved and not is_inferred and not is_doubtful,
            step.distance + bool(site and site.role),
            site or step.last,
            transfer.seconds or step.seconds,
        )

    # Calls. Forwards, a value enters by the arguments and leaves by the outputs. Backwards it is the other way round.

    def _across_calls(self, step: Step) -> Iterator[Step]:
        kind = step.position.slot.kind
        if kind is (Kind.ARGUMENTS if self.forwards else Kind.RETURNED):
            yield from self._entering(step)
        elif kind is (Kind.OUTPUTS if self.forwards else Kind.INPUTS) or (kind is Kind.FIELDS and not self.forwards):
            yield from self._leaving(step)
        elif kind is Kind.OUTSIDE and not self.forwards and not self._callees(self._invocation(step), step):
            yield _moved(step, step.position.slot.as_(Kind.ARGUMENTS), step.position.calls)

    def _invocation(self, step: Step) -> Invocation:
        return self.flows.transfers.invocations[step.position.slot.as_(Kind.ARGUMENTS)]

    def _entering(self, step: Step) -> Iterator[Step]:
        position, invocation = step.position, self._invocation(step)
        callees, doubt = self._callees(invocation, step), 0.0
        if not callees and self.forwards and invocation.callee:
            yield _moved(step, invocation.slot.as_(Kind.OUTSIDE), position.calls)
            callees, doubt = self._by_keyword(invocation, position.path), _BY_KEYWORD
        is_plain = len(position.path) < 2 and not position.is_derived
        cost = doubt + (_CALL if is_plain else _CALL_WITH_MORE) + excess(len(callees), 2 if doubt else _FEW_CALLS)
        for function, resolved, _ in callees:
            frame = Frame(invocation.slot, function)
            calls = position.calls
            calls = calls[: calls.index(frame) + 1] if frame in calls else (*calls, frame)
            yield _moved(step, function.as_(Kind.INPUTS if self.forwards else Kind.OUTPUTS), calls, cost, resolved)

    def _leaving(self, step: Step) -> Iterator[Step]:
        """To the call that it came by, or else to every call."""
        position = step.position
        function, kind = position.slot.as_(Kind.FUNCTION), Kind.RETURNED if self.forwards else Kind.ARGUMENTS
        if position.calls and position.calls[-1].function == function:
            yield _moved(step, position.calls[-1].call.as_(kind), position.calls[:-1])
            return
        edges = self.flows.calls_of(function)
        cost = _CALL + excess(len(edges), _FEW_CALLS) * 2 + _CALL_WITH_MORE * (len(position.path) > 1)
        if step.cost + cost > self.bounds.cost and len(edges) > _FEW_CALLS:
            self.frontier.append(Stop(step, f"`{label(function.name)}` is called in {len(edges)} places"))
            return
        found = {one: resolved for edge, resolved in edges for one in self.flows.invocations_at(edge)}
        for invocation in self._indirect_calls(function, step) if position.slot.kind is not Kind.FIELDS else ():
            found.setdefault(invocation, False)
        if not found and self.forwards and self.bounds.finds_functions and position.path[:1] == (RESULT,):
            self._lose(step, "nothing is seen to take this result")
        yield from (_moved(step, one.slot.as_(kind), position.calls, cost, resolved) for one, resolved in found.items())

    def _callees(self, invocation: Invocation, step: Step) -> list[Target]:
        """What a variable that is called holds is searched for, in the calls that led here."""
        if invocation.callee and self.bounds.finds_functions:
            start = Position(invocation.callee, calls=step.position.calls)
            if start not in self._functions:
                self._functions[start] = self._functions_at(start)
            if self._functions[start]:
                return self._functions[start]
        return self.flows.callees(invocation)

    def _functions_at(self, start: Position) -> list[Target]:
        reached = Search(self.flows, False, _FOR_FUNCTIONS).run([Step(start)]).reached
        found = {
            one.slot: at.resolved for one, at in reached.items() if one.slot.kind is Kind.FUNCTION and not one.path
        }
        return [Target(slot, resolved and len(found) == 1) for slot, resolved in found.items()]

    def _indirect_calls(self, function: Slot, step: Step) -> Iterator[Invocation]:
        """The calls of whatever a function is handed to."""
        handed = 0 if function.number else len(self.flows.edges(function.name, ["refers"]))
        if not self.bounds.finds_functions:
            return
        if handed > _FEW_CALLS:
            self.frontier.append(Stop(step, f"`{label(function.name)}` is handed on in {handed} places"))
            return
        start = Step(Position(function, calls=step.position.calls))
        for position in Search(self.flows, True, _FOR_FUNCTIONS).run([start]).reached:
            calling = () if position.path else self.flows.transfers.calling.get(position.slot, ())
            yield from (one for one in calling if one.callee == position.slot)

    def _by_keyword(self, invocation: Invocation, path: AccessPath) -> list[Target]:
        """Few functions have a parameter whose name is of several words."""
        if not path or not isinstance(path[0], str) or len(parts(path[0])) < 2:
            return []
        own = self.flows.builder_of(invocation.slot).function
        return [Target(one, False) for one in self.flows.taking(path[0], invocation.site.path) if one != own]


def _moved(step: Step, slot: Slot, calls: tuple[Frame, ...], cost: float = 0.0, resolved: bool = True) -> Step:
    position = Position(slot, step.position.path, step.position.is_derived, calls)
    cost += step.cost + _INFERRED * (not resolved)
    return Step(position, cost, step.resolved and resolved, step.distance, step.last, step.seconds)


def _why(before: Step, after: Step) -> str:
    """What to say if the search ends at this step."""
    if len(after.position.path) > _DEEPEST_PATH:
        return "it lies too deep inside another value"
    if after.position.is_derived:
        return "it is too far from the value that it was computed from"
    return "too many steps to it were doubtful"
