"""The claims that bear on a change, and the places that they say must change with it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ethogram_handbook.claims.claim import TOGETHER
from ethogram_handbook.index.refs import Span
from ethogram_handbook.locate.clues import Clue
from ethogram_handbook.locate.prose import Bearing
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.model.sites import Site

_SAYS_IT = 0.4  # a claim with such a fit is about the request, wherever it points
_TOUCHES_IT = 0.15
_LEADING_SHARE = 0.25
_STRONG_LINE = 0.5
_LINES_OF_A_SIDE = 6


def bearing_on(ranking: Ranking, likely: Collection[str]) -> Iterator[Bearing]:
    for one in ranking.claims:
        spans = [span for span in one.claim.evidence if span.path in likely]
        if one.fit >= _SAYS_IT or (one.fit >= _TOUCHES_IT and any(_is_leading(ranking, span) for span in spans)):
            yield one


def other_sides(
    ranking: Ranking, likely: Collection[str], found: Mapping[str, Sequence[Clue]]
) -> tuple[list[Bearing], list[Clue]]:
    """The `together` claims that have a side where the change is, and the lines of all their sides."""
    claims, sides = [], list[Clue]()
    for one in _together_claims(ranking, likely):
        spans = [span for span in one.claim.evidence if span.path in likely]
        is_hit = any(_has_a_line(span, found.get(span.path, ())) or _is_leading(ranking, span) for span in spans)
        if is_hit or (spans and one.fit >= _SAYS_IT):
            claims.append(one)
            sides += (side for span in one.claim.evidence for side in _lines_of(ranking, span, one))
    return claims, sides


def _together_claims(ranking: Ranking, likely: Collection[str]) -> Iterator[Bearing]:
    snapshot, known = ranking.snapshot, {(one.unit, one.claim.id): one for one in ranking.claims}
    for unit, file in snapshot.written.units.items():
        refs = (snapshot.tracker.current_ref(pin) for one in file.claims.get(TOGETHER, ()) for pin in one.pins())
        if any(ref.partition(":")[0] in likely for ref in refs) and (reading := snapshot.reading(unit)):
            for claim in reading.claims[TOGETHER]:
                yield known.get((unit, claim.id)) or Bearing(unit, TOGETHER, claim, ranking.prose.fit(claim.text), 0.0)


def _has_a_line(span: Span, found: Sequence[Clue]) -> bool:
    return any(span.start <= one.site.line <= span.end and one.strength >= _STRONG_LINE for one in found)


def _is_leading(ranking: Ranking, span: Span) -> bool:
    """Whether it lies in a symbol where much of its file's change is expected."""
    owner = ranking.graph.files[span.path].facts.owner_of(span.start, span.end)
    return ranking.shares(span.path).get(owner, 0.0) >= _LEADING_SHARE


def _lines_of(ranking: Ranking, span: Span, bearing: Bearing) -> Iterator[Clue]:
    facts = ranking.graph.files[span.path].facts
    for at, line in enumerate(range(span.start, span.end + 1)[:_LINES_OF_A_SIDE]):
        site = Site(span.path, facts.owner_of(line, line), line, "lists")
        yield Clue(TOGETHER, 1 / (1 + at) ** 0.5, site, f"must change together, says unit {bearing.unit}")
