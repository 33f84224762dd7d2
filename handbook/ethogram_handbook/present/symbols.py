"""The answer of `trace_symbol`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from ethogram_core import EthogramError
from ethogram_handbook.analysis.links import Link, Relation, Trace, trace
from ethogram_handbook.analysis.mentions import Mention, Mentions, mentions_of
from ethogram_handbook.analysis.subjects import Subject, subjects_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.present.budget import BUDGET, Answer, largest_that_fits
from ethogram_handbook.present.code import code_at, shortened

_KEPT_FOR_MENTIONS = 1200
_MOST_SHOWN = 400  # no more could fit


def links(
    graph: Graph,
    ref: str,
    relation: Relation | None,
    limit: int | None,
    offset: int,
    *,
    compact: bool = False,
    search_the_rest: Callable[[str], Mentions] | None = None,
) -> Answer:
    """`search_the_rest` looks through the text files that are not indexed."""
    if relation is not None and relation not in get_args(Relation):
        raise EthogramError(f"There is no relation {relation!r}. Choose from {', '.join(get_args(Relation))}.")
    subject = _subject(graph, ref, relation)
    relation = relation or ("callers" if subject.is_callable else "uses")
    found, mentions = trace(graph, subject, relation), Mentions([], [])
    if relation != "callees":
        rest = search_the_rest(subject.name) if search_the_rest else mentions
        linked = {(link.path, line) for link in found.links for line in (link.line, *link.also)}
        every = (*mentions_of(graph, subject.name), *rest.found)
        mentions = Mentions([one for one in every if (one.path, one.line) not in linked], rest.unsearched)
    page = _Page(graph, subject.ref, relation, found, mentions, offset, compact)
    if limit:
        return page.answer(limit, limit)
    room = BUDGET - (_KEPT_FOR_MENTIONS if mentions.found else 0)
    count = largest_that_fits(lambda n: page.answer(n, 0) | {"n": n}, min(_MOST_SHOWN, page.links_left), room)["n"]
    return largest_that_fits(lambda n: page.answer(count, n), min(_MOST_SHOWN, len(mentions.found)), least=0)


def _subject(graph: Graph, ref: str, relation: Relation | None) -> Subject:
    subjects, resolution = subjects_for(graph, ref)
    if len(subjects) == 1:
        return subjects[0]
    if subjects:
        options = ", ".join(subject.ref for subject in subjects[:20])
        raise EthogramError(f"{ref!r} could be any of {len(subjects)} symbols. Name one: {options}")
    text = ref.strip().strip("`\"'")
    may_be_text = relation in (None, "uses", "flow") and "::" not in text and 0 < len(text) < 200
    if may_be_text and next(mentions_of(graph, text), None):
        return Subject(text, text)
    raise EthogramError(f"{resolution.complaint(ref)}. find_change_sites can search by words instead.")


@dataclass(frozen=True)
class _Page:
    graph: Graph
    ref: str
    relation: Relation
    found: Trace
    mentions: Mentions
    offset: int
    """It counts the links, and then goes on through the mentions."""
    compact: bool

    @property
    def links_left(self) -> int:
        return max(0, len(self.found.links) - self.offset)

    def answer(self, link_count: int, mention_count: int) -> Answer:
        total, end = len(self.found.links), self.offset + link_count
        first = max(0, self.offset - total)
        links, mentions = self.found.links[self.offset : end], self.mentions.found[first : first + mention_count]
        answer: Answer = {"ref": self.ref, "relation": self.relation}
        if self.compact:
            answer["links"] = _by_file((link.path, self._line(link)) for link in links)
            answer["mentions"] = _by_file((one.path, f"{one.line}| {shortened(one.code)}") for one in mentions)
        else:
            answer |= {"links": [*map(self._link, links)], "mentions": [*map(_mention, mentions)]}
        answer |= {"unresolved": self.found.unresolved, "total": total, "mentions_total": len(self.mentions.found)}
        if end < total:
            answer["more"] = f"{total - end} more: ask again with offset {end}."
        if (left := len(self.mentions.found) - first - len(mentions)) > 0:
            answer["more_mentions"] = f"{left} more: ask again with offset {total + first + len(mentions)}."
        if self.found.is_cut:
            answer["note"] = "The value passes through so many places that the farthest were not followed."
        if self.mentions.unsearched:
            answer["unsearched"] = self.mentions.unsearched
        return answer

    def _code(self, link: Link) -> str:
        file = self.graph.files[link.path]
        return code_at(file, defining_line(file, link.line))

    def _link(self, link: Link) -> Answer:
        entry: Answer = {"path": link.path, "symbol": link.symbol, "line": link.line}
        entry |= {"certainty": "resolved" if link.resolved else "inferred", "code": self._code(link)}
        extras = {"role": link.role, "how": link.how, "also": list(link.also)}
        return entry | {name: value for name, value in extras.items() if value}

    def _line(self, link: Link) -> str:
        lines = ",".join(map(str, (link.line, *link.also)))
        told = " ".join(filter(None, [lines, link.symbol, link.role or link.how]))
        return f"{told}{'' if link.resolved else '?'}| {self._code(link)}"


def _mention(mention: Mention) -> Answer:
    return {"path": mention.path, "line": mention.line, "code": shortened(mention.code)}


def _by_file(lines: Iterable[tuple[str, str]]) -> list[Answer]:
    runs = groupby(lines, key=lambda line: line[0])
    return [{"path": path, "lines": [text for _, text in run]} for path, run in runs]
