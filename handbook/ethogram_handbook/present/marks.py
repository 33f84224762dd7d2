"""Picks, from a long citation, the few lines that its claim is about."""

import re
from collections import defaultdict

from ethogram_handbook.analysis.mentions import mentions_in
from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.files import File
from ethogram_handbook.index.refs import Span

_SHORT = 10  # lines, all of which are marked
_MOST = 6
_QUOTED = re.compile(r'`([^`]+)`|"([^"]{4,})"')
_NAME = re.compile(r"[^\W\d]\w{2,}")


def key_lines(file: File, span: Span, claim: Claim) -> list[int]:
    """Those that prove it, and those with its rarest names. A short span has none."""
    if span.end - span.start < _SHORT:
        return []
    quotes = [code or words for code, words in _QUOTED.findall(claim.text)]
    names = set(_NAME.findall(" ".join([*quotes, *(fact.partition(" ")[2] for fact in claim.facts)])))
    sought = (names - {"self", "this", *span.symbol.split(".")}) | {one.rstrip("…") for one in quotes if " " in one}
    cited = file.source(span.start, span.end)
    hits = [[span.start + one.line - 1 for one in mentions_in(file.path, cited, name)] for name in sorted(sought)]
    hits += ([one.line] for one in claim.proofs if one.path == file.path and span.start <= one.line <= span.end)
    scores: dict[int, float] = defaultdict(float)
    for numbers in hits:
        for number in numbers:
            scores[number] += 1 / len(numbers)
    # Each name is shown once, where the most of the claim comes together.
    best = {max(numbers, key=scores.__getitem__) for numbers in hits if numbers}
    return sorted(sorted(best, key=lambda number: (-scores[number], number))[:_MOST])
