"""Clues from written units. Their prose says in users' words what code is for, and its evidence says where."""

import math
from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.locate.clues import Clue, Role
from ethogram_handbook.locate.request import Request
from ethogram_handbook.locate.search import terms_of
from ethogram_handbook.model.ids import Place, place
from ethogram_handbook.model.words import clip

_BEST = 6
_LEAST = 0.3


def vocabulary(snapshot: Snapshot) -> Counter[str]:
    """How many written passages hold each term."""
    return Counter(term for _, _, _, text in _passages(snapshot) for term in terms_of(text))


def _passages(snapshot: Snapshot) -> Iterator[tuple[str, str, int, str]]:
    for unit_id, file in snapshot.written.units.items():
        yield unit_id, "", 0, f"{file.title}. {file.summary}"
        for name, claims in file.claims.items():
            yield from ((unit_id, name, at, claim.text) for at, claim in enumerate(claims))


def prose_clues(snapshot: Snapshot, request: Request) -> Iterator[Clue]:
    passages, holders = list(_passages(snapshot)), vocabulary(snapshot)
    # A word that nothing holds still counts against a match, though for less than a rare one would.
    gains = {
        term: request.terms.get(term, 0.0) * (math.log(1 + len(passages) / holders[term]) if holders[term] else 1.0)
        for term in request.words
    }
    total = sum(sorted(gains.values(), reverse=True)[:10]) or 1.0
    shares = ((sum(gain for term, gain in gains.items() if term in terms_of(p[3])) / total, p) for p in passages)
    for share, (unit_id, field, at, text) in sorted(shares, reverse=True)[:_BEST]:
        reading, unit = snapshot.reading(unit_id), snapshot.find(unit_id)
        if share < _LEAST or reading is None or unit is None:
            return
        if not field:
            cited, share = [place(member) for member in unit.members[:2]], share / 2
        elif isinstance(claim := reading.verdicts[field][at][1], Claim):
            cited = [Place(span.path, span.symbol) for span in claim.evidence]
        else:
            continue
        for number, (path, name) in enumerate(cited):
            index = snapshot.graph.files[path].facts.named.get(name, 0)
            # A claim is about its first evidence, so its "it" would mislead beside the rest.
            role: Role = "writer" if field == "state_changes" and not number else "definition"
            told = f"cites it for `{cited[0].name or cited[0].path}`" if field and number else "says"
            why = f"the handbook {told}: {clip(text, 90)}"
            yield Clue("written_prose", path, index, min(1.0, share) ** 2, role, why)
