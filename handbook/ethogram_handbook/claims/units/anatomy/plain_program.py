"""The way through a program that is no agent: from its entry, along the calls that do most work, to its main effect."""

import heapq
import math
from collections.abc import Callable, Iterator

import networkx as nx

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Hop
from ethogram_handbook.claims.units.anatomy.entries import Entry, declared_entries, is_public
from ethogram_handbook.claims.units.anatomy.routines import Way
from ethogram_handbook.claims.units.anatomy.tools import effect_field
from ethogram_handbook.claims.units.vocabulary import own_words, words_in
from ethogram_handbook.model.ids import label

_DRIVING = words.DRIVING | frozenset(words_in("serve handle dispatch call response"))
_SERVING = frozenset({"get_response", "wsgi_app", "asgi_app", "dispatch_request", "handle_request"})
_MOST_GUESSES = 12
_LONGEST_SPINE = 14
_MOST_ASIDES = 5
_MOST_OVERRIDES = 3
_NEGLIGIBLE = 0.04
_SMALL_PROJECT = 20


class PlainProgram:
    def __init__(self, calls: Calls, unit_of: Callable[[str], str | None]) -> None:
        self._calls, self._unit_of = calls, unit_of
        self._hops = {function: list(self._hops_from(function)) for function in calls.routines}
        self._network: nx.DiGraph[str] = nx.DiGraph()
        self._network.add_nodes_from(self._hops)
        self._network.add_edges_from((hop.caller, hop.callee) for hops in self._hops.values() for hop in hops)
        self._work = self._workloads()
        self._acting = effect_field(calls, "network", "subprocess", "database", "files").distance

    def _hops_from(self, caller: str) -> Iterator[Hop]:
        """A method with an empty body stands for what overrides it, unless that is too many to choose from."""
        routines = self._calls.routines
        last = {call.target: call for call in routines[caller].calls if call.way in (Way.CALLS, Way.GUESSED)}
        for target, call in last.items():
            if target in routines and target != caller and not call.is_recovery:
                overrides = self._calls.overriders.get(target, ())
                is_abstract = not any(inner.way is Way.CALLS for inner in routines[target].calls) and not call.is_exact
                callees = overrides if is_abstract and 0 < len(overrides) <= _MOST_OVERRIDES else [target]
                yield from (Hop(caller, call, callee) for callee in callees)

    def _workloads(self) -> dict[str, float]:
        """How much code each function sets going. A callee with many callers counts for little with each."""
        work = own = {id_: math.sqrt(routine.length) for id_, routine in self._calls.routines.items()}
        shares = {id_: 0.8 / max(1, count) ** 0.8 for id_, count in self._network.in_degree()}
        for _ in range(6):
            passed = {id_: shares[id_] * amount for id_, amount in work.items()}
            work = {id_: own[id_] + sum([passed[callee] for callee in self._network[id_]]) for id_ in own}
        return work

    def entry(self) -> Entry | None:
        functions = [routine for routine in self._calls.routines.values() if routine.is_function]
        is_small = len({routine.path for routine in functions}) < _SMALL_PROJECT
        named = (r.id for r in functions if r.short in _SERVING or (len(own_words(r.id)) == 1 and _drives(r.id)))
        roots = (r.id for r in functions if not self._network.in_degree(r.id) and not r.overrides)
        guesses = [*self._heaviest(named)]
        guesses += self._heaviest(roots) if is_small or not guesses else []
        options = {function: Entry(function, 6.0, "") for function in guesses} | declared_entries(self._calls)
        likeliest = sorted(options.values(), key=lambda entry: (entry.doubt, entry.function))[: 4 * _MOST_GUESSES]
        return max(likeliest, key=self._promise, default=None)

    def _heaviest(self, functions: Iterator[str]) -> list[str]:
        return heapq.nlargest(_MOST_GUESSES, filter(is_public, functions), key=self._work.__getitem__)

    def _promise(self, entry: Entry) -> float:
        return (1 + len(nx.descendants(self._network, entry.function))) * math.exp(-entry.doubt / 12)

    def _weight(self, hop: Hop) -> float:
        acts = hop.callee in self._acting
        plain = 0.3 if hop.call.conditions else 1.0
        return self._work[hop.callee] * plain * (3 if _drives(hop.callee) else 1) * (2 if acts else 1)

    def ways(self, entry: str) -> list[list[Hop]]:
        """The spine, and then single calls from it that do most work in units which it does not pass through."""
        spine: list[Hop] = []
        passed = [entry]
        while len(spine) < _LONGEST_SPINE:
            best = max(
                (hop for hop in self._hops[passed[-1]] if hop.callee not in passed), key=self._weight, default=None
            )
            if best is None or (
                self._weight(best) < _NEGLIGIBLE * self._work[entry] and best.callee not in self._acting
            ):
                break
            spine.append(best)
            passed.append(best.callee)
        seen, targets = set(map(self._unit_of, passed)), {label(hop.call.target) for hop in spine}
        offers = [(depth, hop) for depth, f in enumerate(passed) for hop in self._hops[f] if hop.callee not in passed]
        asides: list[list[Hop]] = []
        for depth, hop in sorted(offers, key=lambda offer: -self._weight(offer[1]) * (1 + offer[0])):
            if len(asides) >= _MOST_ASIDES:
                break
            if label(hop.call.target) not in targets and (self._unit_of(hop.callee) not in seen or _drives(hop.callee)):
                seen.add(self._unit_of(hop.callee))
                targets.add(label(hop.call.target))
                asides.append([*spine[:depth], hop])
        return [spine, *asides]


def _drives(function: str) -> bool:
    return not _DRIVING.isdisjoint(own_words(function)[:2])
