"""Plain search in any file's text, for a name or a phrase that the caller already has. It knows no syntax."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ethogram_handbook.model.words import parts

_NAME = re.compile(r"-{0,2}[\w-]+")
_ENCLOSED = re.compile(r"\W+(\w+)\W*")


class Hit(NamedTuple):
    line: int
    start: int  # in the whole text
    end: int


def whole_words(text: str, name: str) -> Iterator[Hit]:
    """Each place where no letter, digit or underscore adjoins the name, as `rg -w` finds it."""
    return _numbered(text, _standing_alone(text, name))


def has_word(text: str, name: str, joiners: str = "") -> bool:
    """One of the `joiners`, with a letter or digit beyond it, makes a longer word: `--dry` is not in `--dry-run`."""
    sides = ((text[max(0, start - 2) : start][::-1], text[end : end + 2]) for start, end in _standing_alone(text, name))
    return any(not any(side[1:].isalnum() and side[0] in joiners for side in pair) for pair in sides)


def may_have_word(data: bytes, name: str) -> bool:
    """A quick test of bytes, which saves decoding most files."""
    sought = name.encode(errors="replace")
    escaped = re.escape(sought)
    return sought in data and re.search(rb"%b(?<!\w%b)(?!\w)" % (escaped, escaped), data) is not None


def any_spelling(text: str, guess: str) -> Iterator[Hit]:
    """`max_steps` also finds `maxSteps` and `MAX-STEPS`, inside longer words too. Other punctuation is as given."""
    # Matching lower-case text is many times quicker than ignoring case, but a few letters grow when they are lowered.
    lowered = text.lower()
    searched, flags = (lowered, re.NOFLAG) if len(lowered) == len(text) else (text, re.IGNORECASE)
    return _numbered(text, (found.span() for found in _spellings(guess, flags).finditer(searched)))


def words_in_a_row(text: str, words: Sequence[str]) -> Iterator[Hit]:
    """These words in order, with only spaces and punctuation between them."""
    return _numbered(text, (found.span() for found in re.finditer(r"\W{1,30}".join(map(re.escape, words)), text)))


def _standing_alone(text: str, name: str) -> Iterator[tuple[int, int]]:
    start = -1
    while name and (start := text.find(name, start + 1)) >= 0:
        end = start + len(name)
        if not _is_in_a_word(text[start - 1 : start]) and not _is_in_a_word(text[end : end + 1]):
            yield start, end


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _numbered(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[Hit]:
    line, counted = 1, 0
    for start, end in spans:
        line, counted = line + text.count("\n", counted, start), start
        yield Hit(line, start, end)


@lru_cache(maxsize=256)
def _spellings(guess: str, flags: re.RegexFlag) -> re.Pattern[str]:
    words, guess = parts(guess), guess.lower()
    if words and _NAME.fullmatch(guess):
        return re.compile("[-_]?".join(map(re.escape, words)), flags)
    pattern = r"[ \t]*".join(map(re.escape, guess.split()))
    if enclosed := _ENCLOSED.fullmatch(guess):  # `<think>` is also in the regular expression `<(think|thought)>`
        pattern += rf"|(?<=\|){enclosed[1]}(?=[|)])|(?<=[(:]){enclosed[1]}(?=\|)"
    return re.compile(pattern, flags)
