"""Which lines of a file let a reader judge it without opening it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import nlargest

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.locate.findings import Finding, Line, Located
from ethogram_handbook.locate.search import Search
from ethogram_handbook.model.sites import Site
from ethogram_handbook.model.words import terms

_IMPORT = re.compile(r"\s*(?:import\b|from\s+\S+\s+import\b|(?:pub\s+)?use\s|export\s.*\bfrom\s)")
_BARE_NAME = re.compile(r"\s*(?:type\s+)?[\w\"']+,?\s*")
_REMARK = re.compile(r"\s*(?:#(?!\[)|//|/?\*|\{/\*|\"\"\"|''')|(?:[^=\"'{(;\s]+ ){5}[^=\"{;]*(?<!:)$|[A-Z]\w+:$")
_IN_IMPORT = 0.15
_IN_REMARK = 0.3
_FADING = 0.85
_IN_PASSING = 0.5
_PARTIAL_LIST = 0.45
_BY_WORDS = 0.35
_SAID_AGAIN = 0.3
_BESIDE = 0.3
_LONGEST_SYMBOL = 600
_LONGEST_LINE = 400
_LONGEST_TEXT = 1200
_MOST_WITH_SURROUNDINGS = 8
_MOST_CONTINUED = 8


def weight_of_text(file: File, number: int) -> float:
    """An import or a comment says less about a file than its code does."""
    text = _text_at(file, number)
    if not file.language.is_code:
        return 1.0
    if _IMPORT.match(text) or (_BARE_NAME.fullmatch(text) and not file.facts.owner_of(number, number)):
        return _IN_IMPORT
    return _IN_REMARK if _REMARK.match(text.strip()) else 1.0


def worth_of(site: Site) -> float:
    """Of one site of a footprint, beside the thing itself."""
    if site.role == "lists":
        return _PARTIAL_LIST ** (site.distance - 1) * _FADING
    return _FADING**site.distance * (_IN_PASSING if site.role in ("passes", "implements") else 1.0)


def told_of(site: Site) -> str:
    is_noted = site.role in ("lists", "repeats", "implements") or site.note.startswith("handles")
    return site.note if is_noted else ""


def fit_of_line(search: Search, file: File, number: int) -> float:
    """How much of the request a line says, from 0 to 1."""
    text = _text_at(file, number)
    return min(1.0, sum(search.gains[term] for term in sorted(search.gains.keys() & terms(text))) / search.best_phrase)


def fit_of_lines(search: Search, file: File, start: int, end: int) -> float:
    said = search.gains.keys() & terms(file.source(start, end)[:_LONGEST_TEXT])
    return min(1.0, sum(search.gains[term] for term in sorted(said)) / search.best_phrase)


def remark_above(file: File, number: int) -> int:
    """Where the comment that stands directly above a line begins, or else that line."""
    while number > 1 and file.lines[number - 2].lstrip().startswith(("#", "//")):
        number -= 1
    return number


def distinct(lines: Iterable[Line]) -> list[Line]:
    """One for each number, with the most that any of them is worth."""
    found: dict[int, Line] = {}
    for line in sorted(lines, key=lambda line: -line.worth):
        best = found.setdefault(line.number, line)
        found[line.number] = best._replace(told=best.told or line.told, is_found=best.is_found or line.is_found)
    return list(found.values())


def with_surroundings(search: Search, found: Located) -> Located:
    """Adds to each file the lines that speak of the request, and those that its best lines cannot be read without."""
    files = []
    for finding in found.files:
        file = search.corpus.graph.files[finding.path]
        lines = [one._replace(number=defining_line(file, one.number)) for one in finding.lines]
        lines = distinct(_without_repeats(file, distinct([*lines, *_by_words(search, file, finding)])))
        beside = [other for line in lines[:_MOST_WITH_SURROUNDINGS] for other in _surroundings(file, line)]
        scale = lines[0].worth or 1.0
        files.append(
            replace(finding, lines=[one._replace(worth=one.worth / scale) for one in distinct(lines + beside)])
        )
    return replace(found, files=files)


def _without_repeats(file: File, lines: list[Line]) -> Iterator[Line]:
    """The same code again in the same symbol is worth little."""
    seen = set()
    for line in lines:
        said = (file.facts.owner_of(line.number, line.number), _text_at(file, line.number).strip())
        yield line._replace(worth=line.worth * _SAID_AGAIN) if said in seen else line
        seen.add(said)


def _text_at(file: File, number: int) -> str:
    return file.lines[number - 1][:_LONGEST_LINE] if 0 < number <= len(file.lines) else ""


def _by_words(search: Search, file: File, finding: Finding) -> Iterator[Line]:
    for at, site in enumerate(finding.sites[:4]):
        symbol, worth = file.facts.symbols[site.symbol], _BY_WORDS / (1 + at) ** 0.5
        own = defining_line(file, site.line_in(file))
        yield Line(own, worth * weight_of_text(file, own), is_found=False)
        numbers = range(symbol.start, min(symbol.end, symbol.start + _LONGEST_SYMBOL) + 1) if site.symbol else ()
        fits = {
            number: fit * weight_of_text(file, number)
            for number in numbers
            if (fit := fit_of_line(search, file, number))
        }
        for number in nlargest(4, fits, key=fits.__getitem__):
            yield Line(number, worth * fits[number] ** 0.5, is_found=False)


def _surroundings(file: File, line: Line) -> Iterator[Line]:
    """What an argument is passed to, and what a line that opens a list, a class or a condition goes on to say."""
    lines, at = file.lines, line.number - 1
    if not file.language.is_code or not 0 <= at < len(lines):
        return
    text, depth = lines[at].rstrip(), _depth(lines[at])
    if text.endswith(","):
        above = (other for other in range(at - 1, max(-1, at - 60), -1) if lines[other].strip())
        opener = next((other for other in above if _depth(lines[other]) < depth), None)
        if opener is not None and file.facts.symbols[file.facts.owner_of(at + 1, at + 1)].start != opener + 1:
            yield Line(opener + 1, _BESIDE * line.worth, is_found=False)
    elif text.endswith(("(", "[", "{", ":", "=")):
        inside = (other for other in range(at + 1, min(len(lines), at + 40)) if lines[other].strip())
        worth, count = (2 if text.endswith(("(", "[", "=")) else 1) * _BESIDE * line.worth, 0
        for other in inside:
            if _depth(lines[other]) <= depth or count == _MOST_CONTINUED:
                return
            if weight_of_text(file, other + 1) == 1 and len(lines[other].strip()) > 2:
                yield Line(other + 1, worth * _FADING**count, is_found=False)
                count += 1


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
