"""One symbol's code as one claim sees it: what is kept of cited lines, and where they are after an edit."""

from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from ethogram_handbook.claims.pins import marks
from ethogram_handbook.claims.pins.conditions import heads_at
from ethogram_handbook.claims.pins.pin import Line, Pin
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.languages.tokens.secrets import shown_line, stand_in_lines
from ethogram_handbook.languages.tokens.stream import tokens_of, trimmed_range
from ethogram_handbook.languages.tokens.syntax import Source, digest, symbols_named

NEIGHBOURS = 12  # tokens, with brackets
_MOST_TOKENS = 6000
_MOST_SHOWN = 60  # lines
_LONGEST_SHOWN = 200  # characters
_SLACK = 40  # words


def text_hash(file: Source, name: str) -> str:
    same = symbols_named(file, name)
    return digest(stand_in_lines(file)[same[0].start - 1 : max(symbol.end for symbol in same)])


def body_hash(file: Source, name: str, old_names: Mapping[str, str] | None = None) -> str:
    """The same for a symbol under any name, with any asides."""
    return digest(token.text for token in Code(file, name, Topic(""), old_names=old_names).tokens)[:8]


class Code:
    """`old_names` gives the name that each renamed thing had when it was cited. A run is a range of tokens."""

    read = staticmethod(tokens_of)

    def __init__(
        self, file: Source, name: str, topic: Topic, *, asides: bool = False, old_names: Mapping[str, str] | None = None
    ) -> None:
        self.file, self.name, self.topic = file, name, topic
        tokens = self.read(file, name) if asides else topic.keep(self.read(file, name))
        if old_names:
            tokens = [token._replace(text=old_names.get(token.text, token.text)) for token in tokens]
        self.tokens = tokens
        self.whole = range(len(tokens))

    @cached_property
    def marks(self) -> str:
        return marks.marks_of(token.text for token in self.tokens)

    def marks_in(self, run: range) -> str:
        return self.marks[run.start : run.stop]

    def run_on(self, start: int, end: int) -> range:
        """The tokens on these lines. It is empty if they hold only comments or asides."""
        inside = [at for at, token in enumerate(self.tokens) if token.first_line <= end and start <= token.last_line]
        first, last = trimmed_range([self.tokens[at] for at in inside])
        if all(self.tokens[at].is_bracket for at in inside[first:last]):
            return range(0)
        return range(inside[first], inside[last - 1] + 1)

    def lines_of(self, run: range) -> tuple[int, int] | None:
        words = [token for token in self.tokens[run.start : run.stop] if not token.is_bracket]
        return (words[0].first_line, max(token.last_line for token in words)) if words else None

    def by_line(self, run: range) -> Iterator[tuple[int, str]]:
        """The marks of a run, under the number of the line that they start on."""
        for number, group in groupby(run, key=lambda at: self.tokens[at].first_line):
            yield number, "".join(self.marks[at] for at in group)

    def shown(self, number: int) -> str:
        return shown_line(self.file, number)[:_LONGEST_SHOWN]

    def kept_lines(self, run: range, start: int, end: int) -> tuple[Line, ...]:
        """What a pin keeps of a run on these lines. It is nothing if the run is too long."""
        if len(run) > _MOST_TOKENS:
            return ()
        lines = list(self.by_line(run))
        if len(lines) > _MOST_SHOWN:
            return tuple(Line(marks.stored(found)) for _, found in lines)
        # A message on a line of its own has no marks, but other code may match on its wording.
        worded = {
            t.first_line for t in tokens_of(self.file, self.name) if t.is_message and start <= t.first_line <= end
        }
        lines += ((number, "") for number in sorted(worded - {number for number, _ in lines}))
        return tuple(Line(marks.stored(found), self.shown(number)) for number, found in lines)

    def long_hash(self) -> str:
        return digest(token.text for token in self.tokens)

    def around(self, run: range) -> tuple[str, str]:
        before, after = range(max(run.start - NEIGHBOURS, 0), run.start), range(run.stop, run.stop + NEIGHBOURS)
        return marks.stored(self.marks_in(before)), marks.stored(self.marks_in(after))

    def under(self, run: range, pin: Pin | None = None) -> tuple[Line, ...]:
        """What a run stands in, outermost first. A head that is among its own tokens is left out.

        So is an exit or a handler that is new since the `pin`, unless the claim allows no exception, or is about an
        error, which either could keep from being seen.
        """
        is_strict = self.topic.is_closed or not marks.RAISES.isdisjoint(self.marks_in(run))
        known = {head.marks for head in pin.under} if pin and not is_strict else None
        words = [token for token in self.tokens[run.start : run.stop] if not token.is_bracket]
        found: dict[tuple[int, str], Line] = {}
        for token in (*words[:1], *words[-1:]):
            for head in heads_at(self.file, self.tokens, token, self.topic):
                is_own = words[0].byte <= head.first_byte and head.last_byte <= words[-1].byte + 1
                if not is_own and (known is None or not head.is_beside or head.hash in known):
                    found[head.first_byte, head.hash] = Line(head.hash, self.shown(head.line))
        return tuple(found[key] for key in sorted(found))

    def places(self, wanted: str) -> list[range]:
        found, at = [], self.marks.find(wanted)
        while at >= 0 and wanted:
            found.append(range(at, at + len(wanted)))
            at = self.marks.find(wanted, at + 1)
        return found

    def aligned(self, pin: Pin, old: str) -> range | None:
        """Where edited lines must now be, by what is left of them and of their neighbours."""
        before, after = (marks.words(marks.loaded(side)) for side in pin.around)
        sought = before + marks.words(old) + after
        low, high = len(before), len(sought) - len(after)
        places = [at for at, one in enumerate(self.marks) if one not in marks.PUNCTUATION]
        now = "".join(self.marks[at] for at in places)
        pairs = _pairs(sought, now)
        if not pairs:
            return None
        inside = [at for at in pairs if low <= at < high]
        previous = max((pairs[at] for at in pairs if at < low), default=None)
        following = min((pairs[at] for at in pairs if at >= high), default=None)
        if inside:
            start, stop = pairs[inside[0]] - (inside[0] - low), pairs[inside[-1]] + high - inside[-1]
        else:
            start = previous + 1 if previous is not None else (following or 0) - (high - low)
            stop = following if following is not None else start + high - low
        start = max(start, 0 if previous is None else previous + 1)
        stop = min(stop, len(places) if following is None else following)
        # A line that has changed places with its neighbour lies between the rest and what is around them.
        missing = Counter(sought[at] for at in range(low, high) if at not in pairs)
        if previous is not None and _are_mostly(now[previous + 1 : start], missing):
            start = previous + 1
        if following is not None and _are_mostly(now[stop:following], missing):
            stop = following
        lines = self.lines_of(range(places[start], places[stop - 1] + 1)) if start < stop else None
        return self.run_on(*lines) if lines else None


def _are_mostly(words: str, missing: Counter[str]) -> bool:
    return 2 * (Counter(words) & missing).total() > len(words)


def _pairs(old: str, new: str) -> dict[int, int]:
    """The place in `new` of each word of `old` that is still there. Stray words far from the rest match by chance."""
    blocks = [block for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks() if block.size]
    longest = max(blocks, key=lambda block: block.size, default=None)
    if longest is None or (longest.size < 2 and len(new) > _SLACK):
        return {}
    shift = longest.b - longest.a
    near = [block for block in blocks if abs(block.b - block.a - shift) <= _SLACK * block.size**2 // 4]
    return {block.a + step: block.b + step for block in near for step in range(block.size)}
