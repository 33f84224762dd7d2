"""Every line on which a name stands as a whole word, as `rg -w` would find it."""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ethogram_core.masking import MASK, masked
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import TOKEN, parts, whole
from ethogram_handbook.source.checkout import absent_files
from ethogram_handbook.source.paths import is_translation, role_of
from ethogram_handbook.source.search import may_have_word, whole_words
from ethogram_handbook.source.secrets import has_code_syntax
from ethogram_handbook.source.text import as_text
from ethogram_handbook.source.worktree import WorkTree

MOST_BYTES_OUTSIDE = 100_000_000
_ROLES = ("product", "support", "test")
_LONGEST_TERM = 61


class Mention(NamedTuple):
    path: str
    line: int
    text: str
    mask: "Callable[[Mention], str] | None" = None
    """The index does not know the secrets of a file outside it. Few lines are shown, so they are sought only then."""

    @property
    def code(self) -> str:
        return self.mask(self) if self.mask else self.text


class Mentions(NamedTuple):
    found: list[Mention]
    unsearched: list[str]  # what could not be looked through


def mentions_outside(graph: Graph, tree: WorkTree, name: str) -> Mentions:
    """In the text files that are not indexed: those that are generated, translated, minified or very large."""
    skipped = [path for path, file in graph.files.items() if file.facts.skipped]
    found, unsearched, room = list[Mention](), list[str](), MOST_BYTES_OUTSIDE
    for path in (*skipped, *tree.unindexed_text):
        content = tree.content_of(path, room)
        room -= len(content.data) if content else 0
        if content and content.refusal:
            unsearched.append(path)
        elif content and may_have_word(content.data, name) and b"\0" not in content.data:
            text = as_text(content.data)
            mask = _mask_of(path, text, name)
            found += (one._replace(mask=mask) for one in mentions_in(path, text, name))
    unsearched += sorted(absent_files(graph.root))
    return Mentions(found, [*unsearched[:5], *([f"and {len(unsearched) - 5} more"] if unsearched[5:] else [])])


def _mask_of(path: str, text: str, name: str) -> Callable[[Mention], str]:
    if is_translation(path):  # each message stands alone
        return lambda mention: masked(mention.text)

    @cache
    def lines() -> dict[int, str]:
        return {one.line: one.text for one in mentions_in(path, masked(text, is_code=has_code_syntax(path)), name)}

    return lambda mention: lines().get(mention.line, MASK)


def mentions_of(graph: Graph, name: str) -> Iterator[Mention]:
    """In the indexed files: the product's code first, and tests last."""
    for path in product_first(graph, _holders(graph, name)):
        yield from mentions_in(path, graph.files[path].text, name)


def product_first(graph: Graph, paths: Collection[str]) -> list[str]:
    return sorted(paths, key=lambda path: (_ROLES.index(role_of(path)), not graph.files[path].language.is_code, path))


def mentions_in(path: str, text: str, name: str) -> Iterator[Mention]:
    for line, hits in groupby(whole_words(text, name), attrgetter("line")):
        at = next(hits).start
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        end = len(text) if end < 0 else end
        yield Mention(path, line, text[start:end] if end - start < 400 else text[max(start, at - 60) : at + 200])


def _holders(graph: Graph, name: str) -> Collection[str]:
    """The search terms say which files may hold an ordinary identifier. For any other text, all are read."""
    pieces = [piece for token in TOKEN.findall(name) for piece in token.split("-")]
    plain = (piece for piece in pieces if piece.isascii() and piece.isidentifier() and len(piece) <= _LONGEST_TERM)
    holders = [graph.postings[whole(piece)] for piece in plain if len("".join(parts(piece))) > 1]
    return min(holders, key=len) if holders else graph.files
