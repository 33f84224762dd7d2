"""Turns code and prose into the same search terms, so that `maxTurns`, `--max-turns` and "max turns" meet."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from sys import intern

import Stemmer

TOKEN = re.compile(r"\w+(?:-\w+)*")
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[^\W\d_A-Za-z]+")
_UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{3,}"  # slow to compile, and seldom needed
_SPACES = bytes(code if chr(code).isalnum() or chr(code) in "_-" else 32 for code in range(256))
_LONGEST_TOKEN = 80
_REMEMBERED = 400_000
_STEMMER = Stemmer.Stemmer("english", 0)

FILLER = frozenset(
    """a an the and or but if then else of to in on at by for with from into onto as is are was were be been being it
    its this that these those there here we you i he she they our your their my me us them so not no nor do does did
    done have has had having can could should would will shall may might must also just only very more most some any
    each other such than too when where which who whom why how what while about via per now self cls def none true
    false""".split()  # noqa: SIM905 - a list would take a page
)


def parts(name: str) -> list[str]:
    """The lower-case words of an identifier."""
    if name.isascii():
        return " ".join(_PART.findall(name)).lower().split()
    name = unicodedata.normalize("NFKC", name)
    spaced = "".join(f" {b}" if a.islower() and b.isupper() else b for a, b in pairwise(f" {name}"))
    return re.findall(r"[^\W_]+", spaced.casefold())


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    return intern(_STEMMER.stemWord(word))


@lru_cache(maxsize=1 << 15)
def whole(name: str) -> str:
    """The one term that stands for an identifier in any spelling."""
    return stem("".join(parts(name[:_LONGEST_TOKEN])))


def character_pairs(token: str) -> list[str]:
    """What stands for words in scripts that put no spaces between them."""
    return ["".join(pair) for run in re.findall(_UNSPACED, token) for pair in pairwise(run)]


class _Terms(dict[str, tuple[str, ...]]):
    def __missing__(self, token: str) -> tuple[str, ...]:
        words = parts(token[:_LONGEST_TOKEN])
        found = [word for word in words if len(word) > 1] if len(words) > 1 else words
        if len(words) > 1:
            found.append("".join(words))
        if len(words) > 2:
            found += map("".join, pairwise(words))
        if "-" in token.strip("-"):  # it may be a subtraction, whose two names must stay findable
            found += ("".join(parts(piece)) for piece in token.split("-") if "_" in piece or not piece.islower())
        if not token.isascii():
            found += character_pairs(token)
        if len(self) > _REMEMBERED:
            self.clear()
        terms = self[token] = tuple(map(intern, _STEMMER.stemWords(found)))  # most are new, and would only fill a cache
        return terms


token_terms = _Terms().__getitem__
"""The terms of one token: its words, each pair of neighbours, and the whole."""


def terms(text: str) -> Iterator[str]:
    # Most code is ASCII, and splitting it is several times faster than matching it.
    tokens = text.encode().translate(_SPACES).decode().split() if text.isascii() else TOKEN.findall(text)
    return chain.from_iterable(map(token_terms, tokens))


def stems(name: str) -> list[str]:
    """The stems of an identifier's or a phrase's meaningful words."""
    return [stem(word) for word in parts(name) if len(word) > 1 and word not in FILLER]


def listing(items: Iterable[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b and 3 more`."""
    items = list(items)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def clip(text: str, most: int) -> str:
    """One line of at most this length, cut between words so that no name is left in part."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    return re.sub(r"\b\w+$", "", text[:most]).rstrip() + "…"
