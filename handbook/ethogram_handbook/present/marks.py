"""Picks, from a long citation, the few lines that its claim is about."""

import re

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.files import File
from ethogram_handbook.index.refs import Span

_SHORT = 10  # lines, all of which are marked
_MOST = 6
_QUOTED = re.compile(r'`([^`]+)`|"([^"]{4,})"')
_NAME = re.compile(r"[^\W\d]\w{2,}")
# A word of a claim, and the code that it stands for.
_KEYWORDS = {
    r"\b(?:catch|caught|retr[iy])": r"^\W*(?:except|catch)\b",
    r"\b(?:raise|throw)": r"\b(?:raise|throw)\b",
}


def key_lines(file: File, span: Span, claim: Claim) -> list[int]:
    """The lines with the claim's rarest names. There are none for a short span, or when nothing stands out."""
    if span.end - span.start < _SHORT:
        return []
    lines = dict(enumerate(file.lines[span.start - 1 : span.end], span.start))
    quotes = [code or words for code, words in _QUOTED.findall(claim.text)]
    names = {
        name for quote in (*quotes, *(fact.partition(" ")[2] for fact in claim.facts)) for name in _NAME.findall(quote)
    }
    patterns = [rf"\b{name}\b" for name in names - {"self", "this", *span.symbol.split(".")}]
    patterns += [re.escape(quote.rstrip("…")) for quote in quotes if " " in quote]
    patterns += [code for word, code in _KEYWORDS.items() if re.search(word, claim.text)]
    hits = [[number for number, line in lines.items() if re.search(pattern, line)] for pattern in patterns]
    scores = dict.fromkeys(lines, 0.0)
    for numbers in hits:
        for number in numbers:
            scores[number] += 1 / len(numbers)
    # Each name is shown once, where the most of the claim comes together.
    best = {max(numbers, key=scores.__getitem__) for numbers in hits if numbers}
    return sorted(sorted(best, key=lambda number: (-scores[number], number))[:_MOST])
