"""Notices when a unit's functions gain exits or writes, which can undo a claim that cites none of them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from ethogram_handbook.claims.gate.scene import edges_in
from ethogram_handbook.claims.pins.code import text_hash
from ethogram_handbook.claims.pins.conditions import Exit, exits_in
from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.claims.pins.pinning import callees, known_body
from ethogram_handbook.claims.pins.tracking import Tracker
from ethogram_handbook.claims.stored.files import Member, UnitFile
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.tokens.stream import tokens_of
from ethogram_handbook.model.ids import node, place, short_name


@dataclass(frozen=True)
class Gain:
    """A new exit or write."""

    span: Span
    what: str
    code: str  # the names in it and in its conditions

    @property
    def ref(self) -> str:
        return f"{self.span.ref}:{self.span.start}"

    @property
    def text(self) -> str:
        return f"`{self.span.symbol}` has gained {self.what}."


def _span(graph: Graph, ref: str) -> Span | None:
    symbol = graph.symbol(ref)
    return Span(place(ref).path, symbol.name, symbol.start, symbol.end) if symbol else None


def _body(graph: Graph, span: Span) -> str:
    return known_body(graph.files[span.path], span.symbol)


def _exits(graph: Graph, span: Span) -> list[Exit]:
    file = graph.files[span.path]
    return exits_in(file, tokens_of(file, span.symbol))


def _writes(graph: Graph, span: Span) -> dict[str, int]:
    """The first line on which each name is written. Keys are left out: most belong to a dict that is being built."""
    lines: dict[str, int] = {}
    for edge in sorted(edges_in(graph, span), key=lambda edge: edge.line):
        if edge.kind == "writes" and not edge.target.startswith(("key:", "table:")):
            lines.setdefault(short_name(edge.target), edge.line)
    return lines


def record(graph: Graph, members: Iterable[str]) -> tuple[Member, ...]:
    """A unit file's `reviewed`."""
    spans = {member: span for member in sorted(members) if (span := _span(graph, member))}
    return tuple(
        Member(
            member,
            _body(graph, span),
            tuple(found.mark for found in _exits(graph, span)),
            tuple(sorted(_writes(graph, span))),
            text_hash(graph.files[span.path], span.symbol),
        )
        for member, span in spans.items()
    )


def gains(tracker: Tracker, file: UnitFile, members: Callable[[], Collection[str]]) -> list[Gain]:
    """What is new since the record was made. Unchanged code gains nothing, even if a later release links it better."""
    graph = tracker.graph
    known: dict[str, Member] = {}
    for member in file.reviewed:
        ref = tracker.current_ref(Pin(member.ref, body=member.body))
        known[ref] = _joined(known[ref], member) if ref in known else member
    spans = {ref: span for ref in known if (span := _span(graph, ref))}
    changed = [ref for ref, span in spans.items() if _has_changed(graph, span, known[ref])]
    called = (node(home.path, name) for ref in changed for name, home in callees(graph, spans[ref]))
    newcomers = [ref for ref in dict.fromkeys([*called, *_covered(graph, file)]) if ref not in known]
    if not (file.reviewed and (changed or newcomers)):
        return []
    held = set(members())
    present = ((span, known.get(ref)) for ref in (*changed, *newcomers) if ref in held and (span := _span(graph, ref)))
    return [gain for span, before in present for gain in _gained(graph, span, before)]


def _joined(one: Member, other: Member) -> Member:
    """What two merged branches each recorded of one function."""
    exits = Counter(one.exits) | Counter(other.exits)
    return Member(one.ref, one.body, tuple(exits.elements()), (*one.writes, *other.writes))


def _has_changed(graph: Graph, span: Span, before: Member) -> bool:
    return text_hash(graph.files[span.path], span.symbol) != before.text and _body(graph, span) != before.body


def _covered(graph: Graph, file: UnitFile) -> Iterator[str]:
    """The functions of the classes and files that a unit covers whole."""
    for ref in file.covers:
        path, _, name = ref.partition("::")
        scope = graph.symbol(node(path, name))
        if scope and scope.kind != "function":
            inside = (s for s in graph.files[path].facts.symbols if scope.start <= s.start <= scope.end)
            yield from (node(path, symbol.name) for symbol in inside if symbol.kind == "function")


def _gained(graph: Graph, span: Span, before: Member | None) -> Iterator[Gain]:
    def at(line: int) -> Span:
        return Span(span.path, span.symbol, line, line)

    exits, unmatched = _exits(graph, span), Counter(before.exits if before else ())
    if len(exits) > unmatched.total():
        for found in exits:
            unmatched[found.mark] -= 1
            if unmatched[found.mark] < 0 and not found.is_final:
                yield Gain(at(found.line), "an exit", found.code)
    for name, line in _writes(graph, span).items():
        if before is None or name not in before.writes:
            yield Gain(at(line), f"a write of `{name}`", name)
