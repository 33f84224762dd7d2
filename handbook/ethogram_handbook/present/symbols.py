"""The answer of `trace_symbol`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NotRequired, TypedDict, get_args

from ethogram_core import EthogramError
from ethogram_handbook.analysis.links import Link, Relation, Trace, trace
from ethogram_handbook.analysis.mentions import Mentions, mentions_of
from ethogram_handbook.analysis.subjects import Subject, subjects_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.present.code import code_at, shortened
from ethogram_handbook.present.result import BUDGET, fitted, most_that_fit, notes, section

_KEPT_FOR_MENTIONS = 1200


class LinkResult(TypedDict):
    path: str
    symbol: str
    line: int
    certainty: Literal["resolved", "inferred"]
    code: str
    role: NotRequired[str]
    how: NotRequired[str]
    also: NotRequired[list[int]]


class MentionResult(TypedDict):
    path: str
    line: int
    code: str


class Traced(TypedDict):
    ref: str
    relation: str
    links: list[LinkResult]
    mentions: list[MentionResult]
    unresolved: int
    total: int
    mentions_total: int
    more: NotRequired[str]
    more_mentions: NotRequired[str]
    note: NotRequired[str]
    unsearched: NotRequired[list[str]]


def links(
    graph: Graph,
    ref: str,
    relation: Relation | None,
    limit: int | None,
    offset: int,
    *,
    search_the_rest: Callable[[str], Mentions] | None = None,
) -> Traced:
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
    page = _Page(graph, subject.ref, relation, found, mentions, offset)
    if limit:
        return page.answer(limit, limit)
    room = BUDGET - (_KEPT_FOR_MENTIONS if mentions.found else 0)
    count = most_that_fit(lambda n: page.answer(n, 0), text, page.links_left, room)
    return fitted(lambda n: page.answer(count, n), text, len(mentions.found), least=0)


def _subject(graph: Graph, ref: str, relation: Relation | None) -> Subject:
    subjects, resolution = subjects_for(graph, ref)
    if len(subjects) == 1:
        return subjects[0]
    if subjects:
        options = ", ".join(subject.ref for subject in subjects[:20])
        raise EthogramError(f"{ref!r} could be any of {len(subjects)} symbols. Name one: {options}")
    name = ref.strip().strip("`\"'")
    may_be_text = relation in (None, "uses", "flow") and "::" not in name and 0 < len(name) < 200
    if may_be_text and next(mentions_of(graph, name), None):
        return Subject(name, name)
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

    @property
    def links_left(self) -> int:
        return max(0, len(self.found.links) - self.offset)

    def answer(self, link_count: int, mention_count: int) -> Traced:
        total, end = len(self.found.links), self.offset + link_count
        first = max(0, self.offset - total)
        links, mentions = self.found.links[self.offset : end], self.mentions.found[first : first + mention_count]
        answer: Traced = {
            "ref": self.ref,
            "relation": self.relation,
            "links": [*map(self._link, links)],
            "mentions": [{"path": one.path, "line": one.line, "code": shortened(one.code)} for one in mentions],
            "unresolved": self.found.unresolved,
            "total": total,
            "mentions_total": len(self.mentions.found),
        }
        if end < total:
            answer["more"] = f"{total - end} more: ask again with offset {end}."
        if (left := len(self.mentions.found) - first - len(mentions)) > 0:
            answer["more_mentions"] = f"{left} more: ask again with offset {total + first + len(mentions)}."
        if self.found.is_cut:
            answer["note"] = "The value passes through so many places that the farthest were not followed."
        if self.mentions.unsearched:
            answer["unsearched"] = self.mentions.unsearched
        return answer

    def _link(self, link: Link) -> LinkResult:
        file = self.graph.files[link.path]
        entry: LinkResult = {
            "path": link.path,
            "symbol": link.symbol,
            "line": link.line,
            "certainty": "resolved" if link.resolved else "inferred",
            "code": code_at(file, defining_line(file, link.line)),
        }
        if link.role:
            entry["role"] = link.role
        if link.how:
            entry["how"] = link.how
        if link.also:
            entry["also"] = list(link.also)
        return entry


def text(result: Traced) -> Iterator[str]:
    kind = "links in the flow" if result["relation"] == "flow" else result["relation"]
    counts = f"{result['unresolved']} sites unresolved; {result['mentions_total']} other mentions"
    yield f"{result['total']} {kind} of {result['ref']}; {counts}."
    for path, run in groupby(result["links"], key=lambda link: link["path"]):
        yield from (path, *map(_link_line, run))
    yield from section("Mentions", _mention_lines(result["mentions"]))
    if "unsearched" in result:
        yield f"Not searched: {', '.join(result['unsearched'])}"
    yield from notes(result, "note", "more", "more_mentions")


def _link_line(link: LinkResult) -> str:
    lines = ",".join(map(str, (link["line"], *link.get("also", ()))))
    told = (lines, link["symbol"], link.get("role"), link.get("how"), "(inferred)" * (link["certainty"] == "inferred"))
    return f"  {' '.join(filter(None, told))}| {link['code']}"


def _mention_lines(mentions: list[MentionResult]) -> Iterator[str]:
    for path, run in groupby(mentions, key=lambda mention: mention["path"]):
        yield from (path, *(f"  {mention['line']}| {mention['code']}" for mention in run))
