"""Chooses the claims and the lines that answer a question."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.deciding import Statements
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.locate.pieces import Kind, Offer, Piece, body_lines
from ethogram_handbook.locate.prose import Bearing
from ethogram_handbook.locate.question import Question
from ethogram_handbook.locate.related import loaders_of
from ethogram_handbook.locate.search import Search
from ethogram_handbook.locate.spellings import files_that_may_hold, occurrences_in
from ethogram_handbook.locate.weights import shares, weigh_rows
from ethogram_handbook.source.paths import role_of

_LEAST_FIT, _GOOD_FIT = 0.12, 0.5
_OF_THE_BEST_CLAIM = 0.3
_UNCITED = 0.01  # the chance of what a claim cites, when none of it is among the leading pieces
_WHOLE = 4  # a piece of so many lines is shown whole
_MOST_LINES: dict[Kind, int] = {"default": 10, "guard": 14, "exit": 6, "message": 3}
_WHOLE_CONSTANT = 700  # characters. Half of a list misleads
_MOST_OFFERED = 240
_NEGLIGIBLE = 0.003  # beside the best piece
_CONSTANT, _HELPER, _CALLER = 0.7, 0.7, 0.08
_GUESSED = 0.03  # what a function that the caller named is worth for that alone
_TOGETHER = 0.2
_CONFIGURED = 0.05  # beside the best piece
_MOST_OTHER_FILES, _MOST_OTHER_LINES, _WHOLE_WORD = 6, 2, 0.6
_COMPLETION, _COMPLETION_UNGUIDED = 0.25, 0.05


@dataclass(frozen=True)
class Explained:
    claims: list[Bearing]
    """The best first."""
    offers: list[Offer]
    pieces: Mapping[Spot, Sequence[Piece]]


def explain(question: Question) -> Explained:
    statements = Statements(question)
    chances = shares(weigh_rows(question.models["question_statements"], statements.rows()))
    # Words alone leave it unsure where the answer lies, so the room then goes to breadth and not to whole functions.
    is_guided = bool(question.wording.guessed)
    worths = _with_callers(question, _in_the_leading_files(chances) if is_guided else chances)
    worths = _with_what_is_named(statements, worths, question.guessed)
    completion = _COMPLETION if is_guided else _COMPLETION_UNGUIDED
    least = _NEGLIGIBLE * max(worths.values(), default=0.0)
    offered = {piece for piece in islice(worths, _MOST_OFFERED) if worths[piece] > least}
    files = question.graph.files
    offers = [
        offer
        for (path, _), pieces in statements.pieces.items()
        if not offered.isdisjoint(pieces)
        for offer in _offers(
            question.search, files[path], {piece: worths[piece] for piece in pieces}, offered, completion
        )
    ]
    configured = dict(_in_other_files(question))
    worth = _CONFIGURED * max(worths.values(), default=1.0)
    offers += (Offer(*spot, [one.start], worth) for spot, pieces in configured.items() for one in pieces)
    return Explained(_answering(question, chances), offers, statements.pieces | configured)


def _in_other_files(question: Question) -> Iterator[tuple[Spot, list[Piece]]]:
    """The lines of config files and prompts that have a guessed name, if few have it."""
    graph, lines = question.graph, defaultdict[Spot, set[int]](set)
    for name in question.names:
        others = [path for path in sorted(files_that_may_hold(graph, name)) if not graph.files[path].language.is_code]
        files = [graph.files[path] for path in others if role_of(path) == "product"]
        for file in files if len(files) <= _MOST_OTHER_FILES else ():
            found = [one.line for one in occurrences_in(file.path, file.text, name) if one.closeness >= _WHOLE_WORD]
            is_few = 0 < len(found) <= _MOST_OTHER_LINES
            if is_few and (not file.language.is_prose or loaders_of(question.search.corpus, file.path)):
                for line in found:
                    lines[file.path, file.facts.owner_of(line, line)].add(line)
    return ((spot, [Piece(*spot, line, line, "text") for line in sorted(each)]) for spot, each in lines.items())


def _answering(question: Question, chances: Mapping[Piece, float]) -> list[Bearing]:
    """A claim answers by its own words, and by citing the statements that do."""
    by_path: dict[str, list[Piece]] = defaultdict(list)
    for piece in islice(chances, _MOST_OFFERED):
        by_path[piece.path].append(piece)

    def strength(one: Bearing) -> float:
        spans = one.claim.evidence
        cited = {p for span in spans for p in by_path[span.path] if p.start <= span.end and span.start <= p.end}
        return one.fit * math.sqrt(math.fsum(map(chances.__getitem__, cited)) + _UNCITED)

    claims = [one for one in question.claims if one.fit >= _LEAST_FIT]
    strengths = dict(enumerate(map(strength, claims)))
    least = _OF_THE_BEST_CLAIM * max(strengths.values(), default=0.0)
    return [claims[at] for at in best(strengths) if strengths[at] > least or claims[at].fit >= _GOOD_FIT]


def _in_the_leading_files(chances: Mapping[Piece, float]) -> dict[Piece, float]:
    """A stray line is of less use than its chance says, because a reader cannot judge it without its neighbours."""
    by_file: dict[str, float] = defaultdict(float)
    for piece, chance in chances.items():
        by_file[piece.path] += chance
    leading = scaled(by_file)
    return {piece: chance * leading[piece.path] ** _TOGETHER for piece, chance in chances.items()}


def _with_callers(question: Question, chances: Mapping[Piece, float]) -> dict[Piece, float]:
    calls: dict[Spot, list[tuple[int, float]]] = defaultdict(list)
    for spot, edges in question.callers.items():
        for edge in edges:
            calls[edge.path, edge.owner].append((edge.line, _CALLER * question.symbols[spot] / len(edges)))
    return {
        piece: chance
        + sum(more for line, more in calls.get((piece.path, piece.owner), ()) if piece.start <= line <= piece.end)
        for piece, chance in chances.items()
    }


def _with_what_is_named(
    statements: Statements, chances: Mapping[Piece, float], guessed: Collection[Spot]
) -> dict[Piece, float]:
    """A guard says little without the constant or the helper that it asks. The worthiest piece comes first."""
    worths = dict(chances)
    for spot, pieces in statements.pieces.items():
        if pieces[0].is_literal:
            worths[pieces[0]] += _CONSTANT * max(map(chances.__getitem__, statements.naming(spot)), default=0.0)
        else:
            guards = (chances[one] for one in statements.naming(spot) if one.kind == "guard")
            more = _HELPER * max(guards, default=0.0) + _GUESSED * (spot in guessed)
            own = math.fsum(map(chances.__getitem__, pieces))
            worths |= {one: chances[one] * (1 + more / own) for one in pieces}
    return dict(sorted(worths.items(), key=lambda item: -round(item[1], 12)))


def _offers(
    search: Search, file: File, worths: Mapping[Piece, float], offered: set[Piece], completion: float
) -> Iterator[Offer]:
    """Those of one symbol. All of it is worth more than its pieces, because a reader then need not open it."""
    offers = {one: Offer(one.path, one.owner, _lines(search, file, one), worths[one]) for one in worths}
    for piece in filter(offered.__contains__, offers):
        changes = (one for change in piece.inside if piece.kind == "default" for one in (change, *change.heads))
        context = dict.fromkeys([*piece.heads, *_consequence(piece), *_handling(piece), *changes])
        offers[piece].needs = [offers[one] for one in context if one in offers and one is not piece]
        yield offers[piece]
    owner = next(iter(worths)).owner
    if (symbol := file.facts.symbols[owner]).kind == "function":
        rest = {defining_line(file, symbol.start), *body_lines(file, list(worths))}
        rest.difference_update(*(offer.lines for offer in offers.values()))
        yield Offer(file.path, owner, sorted(rest), completion * math.fsum(worths.values()), list(offers.values()))


def _lines(search: Search, file: File, piece: Piece) -> list[int]:
    """Of a long statement, its start and the lines that speak of the question."""
    lines, most = range(piece.start, piece.end + 1), _MOST_LINES.get(piece.kind, _WHOLE)
    if len(lines) <= most:
        return list(lines)
    if piece.kind == "default" and len("".join(file.source(piece.start, piece.end).split())) < _WHOLE_CONSTANT:
        return list(lines)
    fits = {line: search.fit_of_text(file.source(line, line)) for line in lines[1:200]}
    return sorted({piece.start, *best(fits, most - 1)})


def _handling(piece: Piece) -> Iterator[Piece]:
    """The handlers that stand directly around a statement, and what each does."""
    for handler in piece.under.handlers if piece.under else ():
        yield from (handler, *_consequence(handler))


def _consequence(piece: Piece) -> list[Piece]:
    """What a guard leads to: its exit, or else the first thing that it does."""
    doing = [one for one in piece.inside if one.kind != "message"] or piece.inside
    if piece.kind != "guard" or not doing:
        return []
    return [doing[-1] if doing[-1].kind == "exit" else doing[0]]
