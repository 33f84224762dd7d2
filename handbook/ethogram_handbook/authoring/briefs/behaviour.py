"""The brief of one behaviour, or of any code: the lines that decide it, and what those lines do not show."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ethogram_core import counted
from ethogram_handbook.authoring.briefs import deciding, together
from ethogram_handbook.authoring.briefs.shapes import Brief, text
from ethogram_handbook.claims.stored.files import OVERVIEW
from ethogram_handbook.claims.units.coverage import cited_lines
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.values import Values
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import descendants
from ethogram_handbook.index.refs import Span
from ethogram_handbook.locate.pieces import LONGEST_LINE, Offer
from ethogram_handbook.model.ids import kind_of, label, node, place
from ethogram_handbook.model.words import listing, parts
from ethogram_handbook.present.code import code_at, outlined
from ethogram_handbook.present.condensing import condensed
from ethogram_handbook.present.result import fitted, length
from ethogram_handbook.source.paths import role_of

Lines = dict[str, set[int]]
_OVERRIDES, _VALUES, _CANDIDATES, _LEFT_OUT = 2, 2, 2, 3
_CHARACTERS_A_LINE = 40  # on average
_LONGEST_OFFER = 900  # about, with its guards


def with_code(snapshot: Snapshot, opening: Brief, scopes: Sequence[Span], offset: int, budget: int) -> Brief:
    """Code that fits is given whole, with its comments. Otherwise the rules that decide the most are."""
    graph, values, unit_id = snapshot.graph, Values(snapshot.graph), opening.get("unit")
    if unit_id == OVERVIEW:
        ranking = deciding.route(graph, scopes)
    else:
        ranking = ranking_for(snapshot, unit_id, opening.get("title", ""), scopes, cited_lines(snapshot))
    opening = opening if offset else opening | _surroundings(graph, ranking.symbols)
    groups = ranking.best_first(2 * budget + offset * _LONGEST_OFFER)
    earlier, groups = [offer for group in groups[:offset] for offer in group], groups[offset:]

    def showing(offers: Collection[Offer], whole: Sequence[Span] = ()) -> Brief:
        brief, lines = opening.copy(), _lines_of(offers)
        brief["source"] = _source(ranking, offers, scopes)
        for scope in whole:
            lines[scope.path].update(range(scope.start, scope.end + 1))
        brief["source"] |= {
            one.path: outlined(graph.files[one.path], sorted(lines[one.path]), LONGEST_LINE) for one in whole
        }
        brief["values"] = _first(list(_values(graph, values, lines)), _VALUES)
        return brief

    def build(count: int) -> Brief:
        shown = {offer: None for group in groups[:count] for offer in (*group, *group[0].needs)}
        brief, seen = showing(shown), {*shown, *earlier}
        if left := [offer for offer in ranking.rows if offer.worth and offer not in seen]:
            brief["left_out"] = _left_out(graph, left, offset + count)
        return brief

    if not offset and sum(scope.end - scope.start for scope in scopes) < budget // _CHARACTERS_A_LINE:
        brief = showing([offer for group in groups for offer in group], scopes)
        if length(text(brief)) <= budget:
            return brief
    return fitted(build, text, len(groups), budget)


def ranking_for(
    snapshot: Snapshot, unit_id: str | None, title: str, scopes: Sequence[Span], cited: Lines
) -> deciding.Ranking:
    """Without the helpers that another unit holds, or the functions of a file that another unit names."""
    others = {ref for id_, file in snapshot.written.units.items() if id_ != unit_id for ref in file.covers}
    named = others - {scope.ref for scope in scopes} if unit_id else set()

    def is_taken(function: str) -> bool:
        return (holder := snapshot.unit_id_of(function)) != unit_id and holder in snapshot.written.units

    return deciding.ranked(snapshot.graph, scopes, title, cited, is_taken, named)


def _source(ranking: deciding.Ranking, offers: Collection[Offer], scopes: Sequence[Span]) -> dict[str, str]:
    """The covered files come first."""
    symbols, source = {(offer.path, offer.owner) for offer in offers}, {}
    hidden = _lines_of(one for one in ranking.rows if one not in offers and (one.path, one.owner) in symbols)
    for path in sorted(_lines_of(offers), key=lambda path: all(path != scope.path for scope in scopes)):
        rows = (ranking.rows[offer] for offer in offers if offer.path == path)
        source[path] = condensed(ranking.graph.files[path], rows, sorted(hidden[path]))
    return source


def _lines_of(offers: Iterable[Offer]) -> Lines:
    lines: Lines = defaultdict(set)
    for offer in offers:
        lines[offer.path].update(offer.lines)
    return lines


def _left_out(graph: Graph, offers: list[Offer], offset: int) -> str:
    worth = defaultdict[str, float](float)
    for offer in offers:
        worth[graph.files[offer.path].facts.symbols[offer.owner].name or offer.path] += offer.worth
    names = listing(sorted(worth, key=worth.__getitem__, reverse=True), _LEFT_OUT)
    return f"{counted(len(offers), 'statement')} from offset {offset}, in {names}."


def _values(graph: Graph, values: Values, lines: Lines) -> Iterator[str]:
    """Of the flags and defaults that the lines read, where those are set in other lines."""
    edges = (edge for path in lines for edge in graph.links(path).edges if edge.line in lines[path])
    reads = {edge.target: edge for edge in edges if edge.kind == "reads" and kind_of(edge.target) != "env"}
    for value in filter(None, map(values.of, reads.values())):
        is_telling = value.value and not set(parts(value.value)) <= set(parts(value.name))
        if is_telling and (home := value.set_at) and home.start not in lines.get(home.path, ()):
            yield f"{value.name} is {value.value}{' by default' * value.is_default} [{home.path}:{home.start}]"


def _surroundings(graph: Graph, symbols: deciding.Symbols) -> Brief:
    named = {(path, index): graph.files[path].facts.symbols[index] for path, index in symbols}
    functions = [node(path, symbol.name) for (path, _), symbol in named.items() if symbol.kind == "function"]
    overridden = (
        (method, [one for one in descendants(graph, method, "overrides") if role_of(place(one).path) != "test"])
        for method in functions
    )
    return {
        "overrides": _first([f"{label(m)}: {listing(others, 3)}" for m, others in overridden if others], _OVERRIDES),
        "together": _first([_told(graph, one) for one in together.candidates(graph, symbols)], _CANDIDATES),
    }


def _told(graph: Graph, candidate: together.Candidate) -> str:
    first, *others = candidate.elsewhere
    code = code_at(graph.files[first.path], first.start)[:80]
    rest = "".join(f", {_ref(span)}" for span in others)
    return f"{candidate.what}: {_ref(candidate.here)} and {_ref(first)} `{code}`{rest}"


def _ref(span: Span) -> str:
    return f"{span.path}:{span.start}" + f"-{span.end}" * (span.end > span.start)


def _first(entries: list[str], most: int) -> list[str]:
    return [*entries[:most], *([f"and {len(entries) - most} more"] if entries[most:] else [])]
