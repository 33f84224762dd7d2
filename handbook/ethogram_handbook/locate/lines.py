"""Which lines let a reader judge a change's sites without opening their files."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.languages.lines import is_import, is_remark
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.leads import Leads
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.pieces import Offer, Piece, best_first
from ethogram_handbook.locate.search import Search
from ethogram_handbook.locate.weights import Model, shares, weigh_rows

_SYMBOLS_READ = 40
_SITES_NAMED = 10
_LONGEST_SYMBOL = 1200
_MOST_LINES = 170
_FOUND = 0.25  # what a file's best found line is worth, beside the chance of 1 that its other lines share
_NEW_PLACE, _SAME_PLACE = 2.5, 0.3
_REPETITION = 0.04
_LEAST_WORTH = 0.002
_LEAST_WORTH_BESIDE_NAMES = 0.03
_LINES_OF_A_GUARD = 3
_ROOM = 12_000


def line_rows(search: Search, leads: Leads, symbols: Sequence[int]) -> dict[int, dict[str, float]]:
    """The signals of each line of some symbols."""
    file, rows = leads.file, {}
    found = {one.site.line: one.strength for one in sorted(leads.finding.found, key=lambda one: one.strength)}
    for index in symbols:
        symbol = file.facts.symbols[index]
        span = range(symbol.start, min(symbol.end, symbol.start + _LONGEST_SYMBOL, len(file.lines)) + 1)
        own = [line for line in span if file.facts.owner_of(line, line) == index and _says_something(file, line)]
        fits = [search.fit_of_text(file.lines[line - 1]) for line in own]
        whole = {"share": math.log(leads.shares[index] + 0.002), "size": math.log(len(own) or 1)}
        for at, line in enumerate(own):
            text = file.lines[line - 1]
            rows[line] = whole | {
                "fit": fits[at],
                "near": math.sqrt(sum(fits[max(0, at - 2) : at + 3]) / 5),
                "wide": math.sqrt(sum(fits[max(0, at - 8) : at + 9]) / 17),
                "found": max([found.get(line + step, 0.0) for step in (-1, 0, 1)]) ** 0.5 if found else 0.0,
                "ends_a_list": float(text.endswith(",") and file.source(line + 1, line + 1).lstrip()[:1] in ")]}"),
                f"is_{_kind_of_text(file, line, index)}": 1.0,
            }
    return rows


def _says_something(file: File, line: int) -> bool:
    return len(file.lines[line - 1].strip(" \t()[]{},;:\"'")) > 4


def _kind_of_text(file: File, line: int, owner: int) -> str:
    text = file.lines[line - 1]
    if line == file.facts.symbols[owner].start:
        return "heading"
    return "import" if is_import(text, at_top_level=not owner) else "remark" if is_remark(text) else "code"


def deciding_lines(search: Search, model: Model, files: Sequence[Leads], *, only_found: bool) -> list[list[Offer]]:
    """In the order in which they earn their room. Each file's best line comes before all else."""
    chances = {
        (at, index): one.finding.chance * share for at, one in enumerate(files) for index, share in one.shares.items()
    }
    leading = best(chances, _SYMBOLS_READ)
    least = _LEAST_WORTH_BESIDE_NAMES if only_found else _LEAST_WORTH
    worths = [_worths(search, model, one, [i for number, i in leading if number == at]) for at, one in enumerate(files)]
    every = {(at, line): worth for at, each in enumerate(worths) for line, worth in each.items()}
    tops = {(at, files[at].file.facts.owner_of(line, line)): (at, line) for at, line in reversed(every)}
    first = [(at, next(iter(each))) for at, each in enumerate(worths)]
    first += (tops[spot] for spot in leading[: 0 if only_found else _SITES_NAMED] if spot in tops)
    found = {(at, line) for at, one in enumerate(files) if one.finding.likely for line in _found_lines(one)}
    rest = best({key: worth for key, worth in every.items() if worth > least or key in found}, _MOST_LINES)
    context: dict[tuple[Spot, int], Offer] = {}
    offers = {(at, line): _offer(files[at], line, every[at, line], context) for at, line in (*first, *rest)}
    steps = best_first(search.corpus.graph.files, [offers[key] for key in rest], _ROOM)
    return [*([offers[key], *offers[key].needs] for key in first), *steps]


def _worths(search: Search, model: Model, leads: Leads, symbols: Sequence[int]) -> dict[int, float]:
    worths: dict[int, float] = defaultdict(float)
    symbols = symbols or list(leads.shares)[:1]
    covered = sum(leads.shares[index] for index in symbols)
    shown: set[int] = set()
    for line, share in shares(weigh_rows(model, line_rows(search, leads, symbols))).items():
        is_new = shown.isdisjoint(range(line - 2, line + 3))  # a line's neighbours point at the same place
        shown.update([line] * is_new)
        worths[line] = covered * share * (_NEW_PLACE if is_new else _SAME_PLACE)
    found = _found_lines(leads)
    for at, line in enumerate(best(found)):  # the twentieth call of one function says nothing new
        worths[line] += _FOUND * min(1.5, found[line]) / (1 + _REPETITION * at * len(found) ** 0.5)
    if not worths:
        worths[leads.file.facts.symbols[symbols[0]].start if symbols else 1] = _LEAST_WORTH
    return {line: leads.finding.chance * worths[line] for line in best(worths, _MOST_LINES)}


def _found_lines(leads: Leads) -> dict[int, float]:
    found: dict[int, float] = defaultdict(float)
    for one in leads.finding.found:
        found[defining_line(leads.file, one.site.line)] += one.strength
    return found


def _offer(leads: Leads, line: int, worth: float, context: dict[tuple[Spot, int], Offer]) -> Offer:
    file, owner = leads.file, leads.file.facts.owner_of(line, line)
    needed = (at for at in _context(leads.pieces(owner).get(line), line) if at != line)
    needs = [context.setdefault(((file.path, owner), at), Offer(file.path, owner, [at], 0.0)) for at in needed]
    # A short line is not worth much more for being cheap.
    return Offer(file.path, owner, [line], worth * (20 + len(file.source(line, line).strip()[:150])) ** 0.7, needs)


def _context(piece: Piece | None, line: int) -> Iterator[int]:
    """What a line cannot be read without: the start of its statement, and the branches as far as its nearest guard."""
    if piece is None:
        return
    own = range(piece.start, piece.end + 1)
    if piece.kind == "guard":
        yield from own[:_LINES_OF_A_GUARD]
        return
    yield from own[: 2 if line == piece.start else 1]
    heads = list(piece.heads)
    depth = next((at + 1 for at, head in enumerate(heads) if head.kind == "guard"), 0)
    depth = depth or int(bool(heads) and heads[0].is_alternative)
    yield from (at for head in heads[:depth] for at in range(head.start, head.end + 1)[:_LINES_OF_A_GUARD])
