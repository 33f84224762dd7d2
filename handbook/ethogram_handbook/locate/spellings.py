"""Finds a guessed name or phrase in the project's text, in any spelling, and says how well each line has it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from string import ascii_lowercase
from typing import NamedTuple

from ethogram_handbook.analysis.mentions import MOST_BYTES_OUTSIDE, product_first
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import character_pairs, parts, stem, whole
from ethogram_handbook.source.checkout import absent_files
from ethogram_handbook.source.search import Hit, any_spelling
from ethogram_handbook.source.text import as_text
from ethogram_handbook.source.worktree import WorkTree

MOST_FILES_READ = 600
_QUOTES = ("'", '"', "`")
_ENDINGS = ("s", "es", "d", "ed", "ing")
_SHORTEST_FRAGMENT = 4
_IN_OTHER_CASE = 0.7
_IN_LONGER_NAME = 0.65
_IN_A_SENTENCE = 0.6
_INFLECTED = 0.85
_IN_LONGER_WORD = 0.3


class Occurrence(NamedTuple):
    path: str
    line: int
    closeness: float  # 1 for the very name, and less for a part of another


class Occurrences(NamedTuple):
    found: list[Occurrence]
    unread: int  # how many more files have all of its words


class Outside(NamedTuple):
    """What the files that are not indexed have: those that are very large, generated or minified."""

    lines: dict[str, dict[str, list[int]]]  # by guess and path
    unsearched: str


def occurrences_of(graph: Graph, guess: str) -> Occurrences:
    """`max_steps` also finds `maxSteps`, `--max-steps` and `MAX_STEPS_DEFAULT`. Other punctuation must be as given."""
    paths = product_first(graph, files_that_may_hold(graph, guess))
    found = [one for path in paths[:MOST_FILES_READ] for one in occurrences_in(path, graph.files[path].text, guess)]
    return Occurrences(found, len(paths[MOST_FILES_READ:]))


def occurrences_outside(graph: Graph, tree: WorkTree, guesses: Sequence[str]) -> Outside:
    lines: dict[str, dict[str, list[int]]] = {guess: {} for guess in guesses}
    sought = {guess: _squeezed(guess.encode()) for guess in guesses}
    room, unread = MOST_BYTES_OUTSIDE, len(absent_files(graph.root))
    for path in (*(path for path, file in graph.files.items() if file.summary.skipped), *tree.generated_text):
        if (content := tree.content_of(path, room)) and b"\0" not in content.data:
            room, unread, squeezed = room - len(content.data), unread + bool(content.refusal), _squeezed(content.data)
            held = [guess for guess in guesses if sought[guess] in squeezed or not guess.isascii()]
            text = as_text(content.data) if held else ""
            for guess in held:
                if found := [one.line for one in occurrences_in(path, text, guess)]:
                    lines[guess][path] = found
    counts = {"translations": len(tree.translations), "files that are too large or not checked out": unread}
    return Outside(lines, ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count))


def _squeezed(data: bytes) -> bytes:
    return data.lower().translate(None, b"-_ \t")


def files_that_may_hold(graph: Graph, guess: str) -> set[str]:
    """The files that have all of its words. The last may be only the beginning of one."""
    words = [word for word in parts(guess) if len(word) > 1]
    if not words or character_pairs(guess):  # nothing shows where a word starts in a script without spaces
        return set(graph.files)
    last = set(graph.postings[stem(words[-1])])
    if len(words[-1]) >= _SHORTEST_FRAGMENT:
        last |= graph.postings.holding_any_that_starts(stem(words[-1]))
    paths = last.intersection(*(graph.postings[stem(word)] for word in words[:-1]))
    return paths | graph.postings[whole(guess)].keys()


def occurrences_in(path: str, text: str, guess: str) -> Iterator[Occurrence]:
    best: dict[int, float] = {}
    for hit in any_spelling(text, guess):
        if closeness := _closeness(text, hit, guess):
            best[hit.line] = max(closeness, best.get(hit.line, 0.0))
    return (Occurrence(path, line, closeness) for line, closeness in best.items())


def _closeness(text: str, hit: Hit, guess: str) -> float:
    """`gif` is not in `stringify`, and is in `isGif`."""
    start, end, written = hit.start, hit.end, text[hit.start : hit.end]
    before, after = text[start - 1 : start], text[end : end + 1]
    if text[start - 2 : start - 1] == "\\":  # the letter of an escape
        before = ""
    is_a_new_word = written[0].isupper() and (before.islower() or written[1:2].islower())
    is_inside_a_word = _has_case(before) and _has_case(written[0]) and not is_a_new_word
    if is_inside_a_word or (before.isdigit() and written[0].isdigit()) or (after.isdigit() and written[-1].isdigit()):
        return 0.0
    rest = "".join(takewhile(ascii_lowercase.__contains__, text[end : end + 20]))
    if rest and written[-1].isalpha():
        return _INFLECTED * _IN_LONGER_NAME if rest in _ENDINGS else _IN_LONGER_WORD
    if guess.startswith("--") and text[start - 2 : start] != "--" and len(parts(guess)) == 1:
        return _IN_LONGER_WORD  # `--log` means the flag, and a flag's one word is common
    if _continues(written[0], before) or _continues(written[-1], after):
        return _IN_LONGER_NAME
    if len(parts(guess)) > 1 or (before == after and before in _QUOTES):
        return 1.0
    if before == " " and text[start - 2 : start - 1].isalpha() and after == " " and text[end + 1 : end + 2].islower():
        return _IN_A_SENTENCE
    return 1.0 if written == guess else _IN_OTHER_CASE


def _has_case(letter: str) -> bool:
    return letter.islower() or letter.isupper()


def _continues(edge: str, beside: str) -> bool:
    return edge.isalnum() and (beside.isalnum() or beside == "_")
