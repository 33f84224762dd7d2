"""L1: tells the ways from the entry as steps, each of which is a call that can happen."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.claims.units.anatomy.calls import Calls, Hop
from ethogram_handbook.claims.units.anatomy.parts import Part, Site, Step
from ethogram_handbook.claims.units.anatomy.routines import Way
from ethogram_handbook.claims.units.conditions import Lines, condition_at
from ethogram_handbook.claims.units.prose import EFFECTS, told
from ethogram_handbook.claims.units.view import cite
from ethogram_handbook.model.ids import kind_of, label, short_name
from ethogram_handbook.model.words import listing

_MOST_STEPS = 10
_MOST_NAMED_BETWEEN = 3
_LONGEST_DOC = 90
_ROLES: dict[Part, str] = {
    "loop": "This is the loop.",
    "model_call": "This is the model call.",
    "tool_dispatch": "This is the tool dispatch.",
}
_VERBS = {Way.CALLS: "calls", Way.GUESSED: "calls", Way.PASSES: "hands over", Way.READS: "uses", Way.HOLDS: "sets up"}


class Route:
    """The ways form a tree, which is told depth first. Thin functions on a long way are told in passing."""

    def __init__(
        self, calls: Calls, start: str, ways: Sequence[Sequence[Hop]], parts: Mapping[Part, list[Site]]
    ) -> None:
        self._calls, self._graph, self._start, self._parts = calls, calls.graph, start, parts
        self._onward: dict[str, list[Hop]] = defaultdict(list)
        reached = {start}
        for way in ways:
            for hop in way:
                if hop.callee not in reached:
                    reached.add(hop.callee)
                    self._onward[hop.caller].append(hop)
        # The model is asked before its reply is acted on, whichever is written first.
        for hops in self._onward.values() if not parts else ():
            hops.sort(key=lambda hop: hop.call.line)
        leading = {sites[0].node for sites in parts.values() if sites}
        named = {site.node for sites in parts.values() for site in sites}
        links = [f for f in reached - leading - {start} if len(self._onward[f]) == 1]
        links.sort(key=lambda function: (function in named, calls.routines[function].length, function))
        self._in_passing = {function for function in links if not calls.routines[function].is_function}
        links = [function for function in links if function not in self._in_passing]
        self._in_passing.update(links[: max(0, len(reached) - len(self._in_passing) - _MOST_STEPS)])

    def steps(self, program: str = "") -> list[Step]:
        """`program` is where the program starts, if the request enters somewhere else."""
        text, evidence = f"A request enters at `{label(self._start)}`.", [self._heading(self._start)]
        if program and program != self._start:
            text += f" The program itself starts at `{label(program)}`."
            evidence.append(self._heading(program))
        about, cited = self._about(self._start)
        draft = Draft(" ".join(filter(None, [text, about])), (*evidence, *cited))
        return [Step(None, self._start, draft, self._parts_of(self._start)), *self._from(self._start)]

    def _from(self, caller: str) -> Iterator[Step]:
        for first in self._onward[caller]:
            hops = [first]
            while hops[-1].callee in self._in_passing:
                hops.append(self._onward[hops[-1].callee][0])
            yield Step(caller, hops[-1].callee, self._draft(hops), self._parts_of(hops[-1].callee))
            yield from self._from(hops[-1].callee)

    def _parts_of(self, function: str) -> tuple[Part, ...]:
        return tuple(part for part, sites in self._parts.items() if any(site.node == function for site in sites))

    def _heading(self, function: str) -> str:
        start = self._calls.routines[function].start
        return cite(function, start, start)

    def _draft(self, hops: list[Hop]) -> Draft:
        first, last = hops[0], hops[-1]
        caller, target = label(first.caller), label(last.call.target)
        if len(hops) == 1:
            condition, spans = self._condition(first)
            text = f"`{caller}` {_VERBS[first.call.way]} `{target}`{condition}"
            evidence = [cite(first.caller, *span) for span in spans]
        else:
            between = [hop.callee for hop in hops[:-1]]
            is_short = len(between) <= _MOST_NAMED_BETWEEN
            way = listing(f"`{label(one)}`" for one in between) if is_short else f"{len(between)} more functions"
            cited = hops if is_short else [first, *(hop for hop in hops[1:-1] if self._parts_of(hop.caller)), last]
            text = f"Through {way}, `{caller}` reaches `{target}`"
            evidence = [cite(hop.caller, hop.call.line, hop.call.line) for hop in cited]
        text += f"{self._dispatch(last)}."
        about, cited_about = self._about(last.callee)
        if not cited_about and (
            last.callee != last.call.target or not self._onward[last.callee] or last.call.way > Way.GUESSED
        ):
            cited_about = [self._heading(last.callee)]
        if any(hop.call.way is Way.GUESSED for hop in hops):
            text += " (Matched by name.)"
        facts = (f"calls {target}",) if last.call.way <= Way.GUESSED else ()
        return Draft(f"{text} {about}".strip(), (*evidence, *cited_about), facts)

    def _condition(self, hop: Hop) -> tuple[str, list[Lines]]:
        """It is given only for a function's one call of the target, since "when" reads as "only when"."""
        routine, line = self._calls.routines[hop.caller], hop.call.line
        file = self._graph.files[routine.path]
        sites = {call.line for call in routine.calls if call.target == hop.call.target}
        conditions = [condition_at(file, site, in_test=short_name(hop.call.target)) for site in sorted(sites)]
        if any(condition.is_empty for condition in conditions):
            return "", [(line, line)]
        if len(sites) == 1 and conditions[0].can_be_said and len(str(conditions[0])) < 110:
            return str(conditions[0]), conditions[0].spans((line, line))
        return " on some of its paths", [(line, line)]

    def _dispatch(self, hop: Hop) -> str:
        others = [] if hop.call.is_exact else self._calls.implementations(hop.call.target)
        if hop.callee == hop.call.target:
            return (
                f", or one of its {len(others)} overrides" if len(others) > 1 else ", or its override" if others else ""
            )
        if len(others) == 1:
            base = self._calls.routines.get(hop.call.target)
            return f", which `{label(hop.callee)}` {'overrides' if base and base.calls else 'implements'}"
        return f"; `{label(hop.callee)}` is one of its {len(others)} implementations"

    def _about(self, function: str) -> tuple[str, list[str]]:
        """What a function is, and the lines that show it."""
        sites = [(role, self._parts[part][0]) for part, role in _ROLES.items() if self._parts.get(part)]
        if own := [(role, site) for role, site in sites if site.node == function]:
            start = self._calls.routines[function].start
            said = " ".join(f"{role} {site.text}" if site.line != start else role for role, site in own)
            return said, [cite(function, site.line, site.line) for _, site in own]
        doc = told(self._graph.symbol(function), _LONGEST_DOC)
        effects = [
            one for one in self._calls.routines[function].effects if kind_of(one.target) not in ("exit", "input")
        ]
        if effects and not self._parts and not self._onward[function]:
            doing = f"It {EFFECTS[kind_of(effects[0].target)]}."
            return f"{doc} {doing}".strip(), [cite(function, effects[0].line, effects[0].line)]
        return doc, []
