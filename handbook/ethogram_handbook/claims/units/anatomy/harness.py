"""Puts the parts of an agent together, starting from the loop that explains most."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.anatomy.calls import Calls, Field, Hop, Node
from ethogram_handbook.claims.units.anatomy.ends import End
from ethogram_handbook.claims.units.anatomy.entries import SURE, Entry, declared_entries, is_public, outside_users
from ethogram_handbook.claims.units.anatomy.limits import limiters
from ethogram_handbook.claims.units.anatomy.loops import Loop, loops
from ethogram_handbook.claims.units.anatomy.models import Models
from ethogram_handbook.claims.units.anatomy.parts import MOST_SITES, Part, Scored, Site
from ethogram_handbook.claims.units.anatomy.prompts import prompt_builders
from ethogram_handbook.claims.units.anatomy.routines import Call
from ethogram_handbook.claims.units.anatomy.tools import approvers, dispatchers, tool_code
from ethogram_handbook.claims.units.prose import told
from ethogram_handbook.claims.units.vocabulary import is_aside, own_words
from ethogram_handbook.model.ids import label
from ethogram_handbook.model.words import clip

_WORTH_NAMING = 0.4
"""A second or third site has at least this share of the first one's score."""
_LONGEST_TEXT = 130


@dataclass
class Harness:
    calls: Calls
    ends: dict[str, End]

    # The model

    @cached_property
    def _tool_code(self) -> set[str]:
        return tool_code(self.calls)

    @cached_property
    def _models(self) -> Models:
        return Models(self.calls, self.ends, self._tool_code)

    @cached_property
    def to_model(self) -> list[Hop]:
        return self._models.way(self.loop.function, self.loop.to_model) if self.loop.to_model else []

    # The loop

    @cached_property
    def _dispatchers(self) -> dict[str, Scored]:
        return dispatchers(self.calls)

    @cached_property
    def _tool(self) -> Field:
        return self.calls.towards({f: 6 * max(0.0, math.log(1.5 / one.score)) for f, one in self._dispatchers.items()})

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return declared_entries(self.calls)

    @cached_property
    def _from_entries(self) -> Field:
        """A loop that is reached only through a tool is a subagent's."""
        starts = {function: entry.doubt for function, entry in self._entries.items()}
        return self.calls.away_from(starts, shunned=self._tool_code)

    @cached_property
    def loops(self) -> list[Loop]:
        """Best first. A loop that the program's entry leads to beats one that stands aside."""
        own_ends = {function: end.line for function, end in self.ends.items()}
        own_tools = {function: one.line for function, one in self._dispatchers.items() if one.text and one.score > 1}
        found = loops(self.calls, self._models.field, self._tool, own_ends, own_tools) + self._handed_over()
        reach = self._from_entries.distance
        weighed = (
            replace(loop, score=loop.score * (0.35 + 0.65 * math.exp(-reach.get(loop.function, math.inf) / 12)))
            for loop in found
        )
        best = {loop.function: loop for loop in sorted(weighed, key=lambda loop: loop.score)}

        def outermost_last(loop: Loop) -> Loop:
            """A loop around a loop that is nearly as good goes through the user's requests, or through tasks."""
            end = self.calls.end_of(loop.to_model) if loop.to_model else None
            inner = [best[f].score for f in (self._models.field.back_from(end) if end else ()) if f in best]
            return replace(loop, score=0.6 * loop.score) if max(inner, default=0) > 0.7 * loop.score else loop

        return sorted(map(outermost_last, best.values()), key=lambda loop: (-loop.score, loop.function))

    def _handed_over(self) -> list[Loop]:
        """Each model call as a loop of one turn, or as the loop itself where a library's agent is given the tools."""
        found = []
        for function, end in self.ends.items():
            if routine := self.calls.routines.get(function):
                runs_agent = "agent" in words.words_in(end.through)
                score = (
                    (0.3 if runs_agent else 0.01) * (0.3 if is_aside(function) else 1) * (1 - 1 / (2 + routine.length))
                )
                header = end.through if runs_agent else ""
                found.append(Loop(function, end.line, 0, 0, header, score, None, None))
        return found

    @property
    def loop(self) -> Loop:
        return self.loops[0]

    def _loop_sites(self) -> list[Scored]:
        found = []
        for loop in self.loops:
            if loop.start:
                text = f"Repeats: `{loop.header}`." if loop.header else "The next turn is a call that leads back to it."
                found.append(Scored(loop.function, loop.score, loop.line, text))
            elif loop.header:
                found.append(Scored(loop.function, loop.score, loop.line, f"A library runs it: `{loop.header}`."))
        return found

    @cached_property
    def _from_loop(self) -> Field:
        return self.calls.away_from({self.loop.function: 0.0}, 25.0)

    # Tools

    @cached_property
    def _in_turn(self) -> dict[Node, Call]:
        """What the loop's body calls, each with its plainest call."""
        loop, routine = self.loop, self.calls.routines[self.loop.function]
        inside = [
            call for call in routine.calls if loop.start <= call.line <= loop.end and call.target != loop.function
        ]
        inside.sort(key=lambda call: -self.calls.cost(routine.id, call))
        return {end: call for call in inside if (end := self.calls.end_of(call))}

    @cached_property
    def _from_turn(self) -> Field:
        """Distances from the loop's body. Whoever asks the model is likeliest to act on its reply, and so is nearer."""
        starts = {end: 1 + self.calls.cost(self.loop.function, call) for end, call in self._in_turn.items()}
        starts |= {hop.callee: 0.3 * depth for depth, hop in enumerate(self.to_model[:-1])}
        return self.calls.away_from(starts, 25.0)

    @cached_property
    def dispatch(self) -> list[Scored]:
        gaps = self._from_turn.distance | {self.loop.function: 3.0}
        near = (
            replace(one, score=one.score * math.exp(-gaps[f] / 14)) for f, one in self._dispatchers.items() if f in gaps
        )
        return _best([one for one in near if one.score > 0.2])

    @cached_property
    def to_tool(self) -> list[Hop]:
        """The way to the best dispatcher, and on to those of the others that it leads to."""
        if not self.dispatch or self.dispatch[0].function == self.loop.function:
            return []
        hops = self._way_in_turn(self.dispatch[0].function)
        for other in self.dispatch[1:]:
            onward = self.calls.away_from({hops[-1].callee: 0.0}, 6.0)
            if other.function in onward.distance and all(other.function != hop.caller for hop in hops):
                hops += self.calls.hops(reversed(onward.back_from(other.function)))
        return hops

    def _way_in_turn(self, function: str) -> list[Hop]:
        nodes = self._from_turn.back_from(function)[::-1]
        shared = [hop.callee for hop in self.to_model[:-1]]
        if nodes[0] in shared:
            return [*self.to_model[: shared.index(nodes[0]) + 1], *self.calls.hops(nodes)]
        return self.calls.continued(self.loop.function, self._in_turn[nodes[0]], nodes)

    # The way in

    @cached_property
    def _to_loop(self) -> Field:
        return self.calls.towards({self.loop.function: 0.0}, shunned=self._tool_code)

    @cached_property
    def entries(self) -> list[Scored]:
        """A declared command that leads to the loop, and the functions above the loop that users call."""
        gaps, graph = self._to_loop.distance, self.calls.graph
        found = [
            Scored(f, 2 * math.exp(-(entry.doubt + gaps[f] / 4) / 6), 0, entry.text)
            for f, entry in self._entries.items()
            if f in gaps
        ]
        above = [f for f, gap in gaps.items() if isinstance(f, str) and gap <= 8 and f not in self._entries]
        for function in above[:200]:
            if is_public(function) and self.calls.routines[function].is_function:
                users = outside_users(graph, function)
                score = (0.1 + min(0.9, math.log2(1 + users) / 5)) * (0.3 if is_aside(function) else 1.0)
                score *= 1.0 if users or not self.calls.callers(function) else 0.5
                score *= 1.0 if words.DRIVING.intersection(own_words(function)) else 0.6
                found.append(Scored(function, score))
        best = _best(found) or [Scored(self.loop.function, 1.0)]
        # A framework often stands between the program's start and its commands, so that no call joins them.
        if self.program and all(one.function != self.program for one in best):
            best = [*best[: MOST_SITES - 1], Scored(self.program, 0.0, 0, self._entries[self.program].text)]
        return best

    @cached_property
    def program(self) -> str:
        """Where the project's main program starts, if it has one."""
        sure = [entry for entry in self._entries.values() if entry.doubt <= SURE]
        gaps = self._to_loop.distance
        first = min(sure, key=lambda entry: (entry.function not in gaps, entry.doubt, entry.function), default=None)
        return first.function if first else ""

    @cached_property
    def start(self) -> str:
        return self.entries[0].function

    @cached_property
    def to_loop(self) -> list[Hop]:
        return self.calls.hops(self._to_loop.back_from(self.start))

    # All together

    @cached_property
    def parts(self) -> dict[Part, list[Site]]:
        loop_sites = _best(self._loop_sites())
        on_route = [self.start, *(hop.callee for hop in (*self.to_loop, *self.to_model))]
        from_route = self.calls.away_from(dict.fromkeys(on_route, 0.0), 20.0)
        dispatch = [one.function for one in self.dispatch]
        scored: dict[Part, list[Scored]] = {
            "entry": self.entries,
            "loop": loop_sites,
            "model_call": _best(self._models.sites(self.loop.function, self.to_model)),
            "tool_dispatch": self.dispatch,
            "approval": _best(approvers(self.calls, dispatch, self.loop.function, self._from_loop)),
            "system_prompt": _best(prompt_builders(self.calls, from_route)),
            "limit": _best(limiters(self.calls, [one.function for one in loop_sites], self._from_loop)),
        }
        return {part: list(map(self._described, found)) for part, found in scored.items()}

    def _described(self, found: Scored) -> Site:
        routine = self.calls.routines[found.function]
        text = found.text or told(self.calls.graph.symbol(found.function), _LONGEST_TEXT) or self._called_by(routine.id)
        return Site(routine.path, routine.name, found.line or routine.start, clip(text, _LONGEST_TEXT + 30))

    def _called_by(self, function: str) -> str:
        callers = self.calls.callers(function)
        nearest = min(callers, key=lambda f: (self._from_loop.gap(f), f), default=None)
        if nearest is None:
            return "No call to it was found in the product."
        return f"Called by `{label(nearest)}`{f' and {len(callers) - 1} more' if len(callers) > 1 else ''}."


def _best(found: list[Scored]) -> list[Scored]:
    ranked = sorted(found, key=lambda one: (-one.score, one.function))
    distinct = list({one.function: one for one in reversed(ranked)}.values())
    distinct.sort(key=lambda one: (-one.score, one.function))
    return [one for one in distinct[:MOST_SITES] if one.score >= _WORTH_NAMING * distinct[0].score]
