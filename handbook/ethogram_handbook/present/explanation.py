"""The answer of `explain_behaviour`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby
from typing import NotRequired, TypedDict

from ethogram_core import counted
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Spot
from ethogram_handbook.locate.explaining import explain
from ethogram_handbook.locate.pieces import LONGEST_LINE, Offer, Piece, best_first, body_lines
from ethogram_handbook.locate.prose import Bearing
from ethogram_handbook.locate.question import Question
from ethogram_handbook.locate.spellings import files_that_may_hold
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.ids import node
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.claims import ClaimResult, claim_lines, claim_result, lines_of
from ethogram_handbook.present.result import fitted, length, notes, section

_MOST_CLAIMS = 10
_ROOM_FOR_CLAIMS = 2_000
_ROOM_FOR_CODE = 9_400  # with the claims, as `best_first` reckons it. What is then too long is cut from the end
_MOST_REFS, _MOST_CALLERS = 6, 5
_SHORT_GAP = 30  # characters. Showing so few costs hardly more than folding them
_UNWRITTEN = "No written claim answers this. The code below was found by its words, so it may miss the point."


class BearingClaim(ClaimResult):
    unit: str
    field: str


class UnitResult(TypedDict):
    id: str
    title: str
    more: int
    """How many of its claims are not in the answer."""


class Passage(TypedDict):
    path: str
    symbol: str
    start: int
    end: int
    code: str


class Folded(TypedDict):
    ref: str
    start: int
    end: int
    shown: int
    is_whole: bool
    """Whether every statement of it is shown."""


class Callers(TypedDict):
    ref: str
    at: list[str]
    """Each is `path:line`."""
    total: int


class Explanation(TypedDict):
    units: list[UnitResult]
    claims: list[BearingClaim]
    passages: list[Passage]
    symbols: list[Folded]
    """Those that the passages are cut from."""
    callers: list[Callers]
    """Of the leading functions, as far as calls resolve, and without tests."""
    left_out: list[str]
    """The refs of the next best symbols."""
    more: NotRequired[str]
    note: NotRequired[str]


def bearing_claims(claims: Sequence[Bearing], room: int) -> list[BearingClaim]:
    """As many as fit, the best first."""
    found: list[BearingClaim] = []
    for one in claims:
        result: BearingClaim = {**claim_result(one.claim), "unit": one.unit, "field": one.field}
        if (room := room - length(claim_lines(result))) < 0 and found:
            break
        found.append(result)
    return found


def explained(snapshot: Snapshot, question: Question, names: Sequence[str]) -> Explanation:
    found = explain(question)
    claims = bearing_claims(found.claims[:_MOST_CLAIMS], _ROOM_FOR_CLAIMS)
    units = [_unit(snapshot, id_, claims) for id_ in dict.fromkeys(claim["unit"] for claim in claims)]
    note = _note(question, names, has_claims=bool(claims), has_code=bool(found.offers))
    files = snapshot.graph.files
    callers = {spot: _callers(files[spot[0]], spot[1], edges) for spot, edges in question.callers.items()}
    steps = list(best_first(files, found.offers, _ROOM_FOR_CODE - sum(length(claim_lines(one)) for one in claims)))

    @cache
    def cut(spot: Spot, lines: frozenset[int]) -> tuple[list[Passage], Folded]:
        passages = list(_passages(files[spot[0]], spot[1], lines))
        return passages, _folded(files[spot[0]], found.pieces[spot], passages)

    def build(count: int) -> Explanation:
        chosen = _shown(files, steps[:count])
        shown = {spot: cut(spot, frozenset(lines)) for spot, lines in chosen.items() if lines}
        others = [spot for spot in question.symbols if spot not in chosen]
        result: Explanation = {
            "units": units,
            "claims": claims,
            "passages": [passage for passages, _ in shown.values() for passage in passages],
            "symbols": [folded for _, folded in shown.values()],
            "callers": [one for spot, one in callers.items() if spot in shown],
            "left_out": [_ref(files[path], index) for path, index in others[:_MOST_REFS]],
        }
        if len(others) > _MOST_REFS or len(question.paths) < len(question.matching):
            files_read = (
                f"the best {len(question.paths)} of {counted(len(question.matching), 'file')} with one of the words"
            )
            result["more"] = (
                f"{counted(len(others[_MOST_REFS:]), 'weaker match[es] [was|were]')} weighed too, in {files_read}."
            )
        if note:
            result["note"] = note
        return result

    return fitted(build, text, len(steps))


def _note(question: Question, names: Sequence[str], *, has_claims: bool, has_code: bool) -> str:
    if not (has_claims or has_code):
        return "No code that can be shown matches this question. Try the code's own words, in `names`."
    absent = [name for name in names if not files_that_may_hold(question.graph, name)]
    nowhere = f"Not in the code, unless inside a longer word: {listing(absent, len(absent))}." if absent else ""
    return " ".join(filter(None, [unread_units(question.snapshot), nowhere, "" if has_claims else _UNWRITTEN]))


def unread_units(snapshot: Snapshot) -> str:
    paths = listing(snapshot.written.broken, 2)
    return paths and f"The claims in {paths} could not be read, and are left out: `ethogram verify` says why."


def _unit(snapshot: Snapshot, unit: str, claims: list[BearingClaim]) -> UnitResult:
    file, reading = snapshot.written.units.get(unit), snapshot.reading(unit)
    total = sum(map(len, reading.claims.values())) if reading else 0
    shown = sum(claim["unit"] == unit for claim in claims)
    return {"id": unit, "title": file.title if file else "Overview", "more": total - shown}


def _shown(files: Mapping[str, File], steps: Sequence[Sequence[Offer]]) -> dict[Spot, set[int]]:
    """The lines of each symbol. The file that is worth most comes first, and its symbols in order."""
    lines: dict[Spot, set[int]] = defaultdict(set)
    worths: dict[str, float] = defaultdict(float)
    for offer in chain(*steps):
        lines[offer.path, offer.owner].update(offer.lines)
        worths[offer.path] += offer.worth
    for path, owner in [spot for spot in lines if spot[1] and (spot[0], 0) in lines]:
        symbol = files[path].facts.symbols[owner]
        if symbol.kind == "variable" and not symbol.parent:  # it is one of the statements of the top level
            lines[path, 0] |= lines[path, owner]
            lines[path, owner].clear()
    return {spot: lines[spot] for spot in sorted(lines, key=lambda spot: (-round(worths[spot[0]], 9), spot))}


def _passages(file: File, owner: int, lines: frozenset[int]) -> Iterator[Passage]:
    runs: list[list[int]] = []
    for line in sorted(lines):
        if runs and _is_filled(file, owner, range(runs[-1][1] + 1, line)):
            runs[-1][1] = line
        else:
            runs.append([line, line])
    for start, end in runs:
        code = "\n".join(_cut(line) for line in file.lines[start - 1 : end])
        yield {"path": file.path, "symbol": file.facts.symbols[owner].name, "start": start, "end": end, "code": code}


def _is_filled(file: File, owner: int, gap: range) -> bool:
    """Whether it is so short that it is shown too. Another symbol's lines never are."""
    if len(gap) > 2 or len("".join(file.source(gap.start, gap.stop - 1).split())) >= _SHORT_GAP:
        return False
    return all(file.facts.owner_of(line, line) == owner or not file.lines[line - 1].strip() for line in gap)


def _cut(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"


def _ref(file: File, index: int) -> str:
    return node(file.path, file.facts.symbols[index].name).removesuffix("::")


def _callers(file: File, index: int, edges: Sequence[Edge]) -> Callers:
    places = list(dict.fromkeys(f"{edge.path}:{edge.line}" for edge in edges))
    return {"ref": _ref(file, index), "at": places[:_MOST_CALLERS], "total": len(places)}


def _folded(file: File, pieces: Sequence[Piece], passages: list[Passage]) -> Folded:
    index = pieces[0].owner
    shown = {line for one in passages for line in range(one["start"], one["end"] + 1)}
    symbol, is_cut = file.facts.symbols[index], any(len(file.lines[line - 1]) > LONGEST_LINE for line in shown)
    is_whole = not is_cut and shown.issuperset(body_lines(file, pieces))
    return {
        "ref": _ref(file, index),
        "start": symbol.start,
        "end": symbol.end,
        "shown": len(shown),
        "is_whole": is_whole,
    }


def text(result: Explanation) -> Iterator[str]:
    yield from notes(result, "note")
    for unit in result["units"]:
        yield (
            f"{unit['title']} (unit {unit['id']}"
            + f", {counted(unit['more'], 'more claim')}" * bool(unit["more"])
            + ")"
        )
        yield from (line for claim in result["claims"] if claim["unit"] == unit["id"] for line in claim_lines(claim))
    yield from section(
        "Source. Lines are folded where the numbers jump, but no statement of a symbol marked `whole`.", _source(result)
    )
    yield from section("Calls that resolve, outside tests:", map(_callers_line, result["callers"]))
    if result["left_out"]:
        yield from ("", f"Next best, not shown: {' '.join(result['left_out'])}")
    yield from notes(result, "more")


def _callers_line(callers: Callers) -> str:
    more = callers["total"] - len(callers["at"])
    return f"{callers['ref'].partition('::')[2]}: {' '.join(callers['at'])}" + f" and {more} more" * bool(more)


def _source(result: Explanation) -> Iterator[str]:
    passages = iter(result["passages"])
    for path, symbols in groupby(result["symbols"], key=lambda symbol: symbol["ref"].partition("::")[0]):
        yield f"## {path}"
        for symbol in symbols:
            own, left = [], symbol["shown"]
            while left > 0:
                own.append(passage := next(passages))
                left -= passage["end"] + 1 - passage["start"]
            if symbol["shown"] <= symbol["end"] - symbol["start"] or "." in own[0]["symbol"]:
                span = lines_of(symbol["start"], symbol["end"])
                yield f"# {own[0]['symbol'] or 'top level'} {span}" + " whole" * (symbol["is_whole"] and "-" in span)
            numbers = [number for one in own for number in range(one["start"], one["end"] + 1)]
            lines = textwrap.dedent("\n".join(one["code"] for one in own)).split("\n")
            yield from (
                f"{number} {line.rstrip()}" for number, line in zip(numbers, lines, strict=True) if line.strip()
            )
