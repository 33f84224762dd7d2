"""The answer of `trace_symbol`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NotRequired, TypedDict, get_args

from ethogram_core import EthogramError, counted
from ethogram_handbook.analysis.links import Relation, Trace, trace
from ethogram_handbook.analysis.mentions import Mentions, mentions_of
from ethogram_handbook.analysis.subjects import Subject, subjects_for
from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.sites import Site
from ethogram_handbook.present.code import code_at, shortened
from ethogram_handbook.present.result import BUDGET, fitted, most_that_fit, notes, section

_KEPT_FOR_MENTIONS = 1200
_DERIVED_SHOWN = 20
_FRONTIER_SHOWN = 5


class LinkResult(TypedDict):
    path: str
    symbol: str
    line: int
    certainty: Literal["resolved", "inferred"]
    code: str
    role: NotRequired[str]
    how: NotRequired[str]
    derived: NotRequired[bool]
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
    frontier: NotRequired[list[LinkResult]]
    frontier_total: NotRequired[int]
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
    page = _Page(graph, subject.ref, relation, found, mentions, offset, limit or 0)
    if limit:
        return page.answer(limit, limit)
    room = BUDGET - (_KEPT_FOR_MENTIONS if mentions.found else 0)
    count = most_that_fit(lambda n: page.answer(n, 0), text, page.links_by_default, room)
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
    spelled = name.removeprefix("--")  # some libraries take a flag's name without its dashes
    may_be_a_field = spelled != name and relation == "flow" and graph.mentioning(name)  # as `max_steps` or `MaxSteps`
    if may_be_text and (may_be_a_field or next(mentions_of(graph, spelled), None)):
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
    limit: int

    @property
    def is_by_name(self) -> bool:
        paths = {place(self.ref).path, *(link.path for link in self.found.links)} & self.graph.files.keys()
        return any(isinstance(self.graph.files[path].language, Outline) for path in paths)

    @property
    def links_by_default(self) -> int:
        """What is derived from a value can go on and on, and it comes last."""
        left = self.found.links[self.offset :]
        return min(len(left), sum(not link.derived for link in left) + _DERIVED_SHOWN)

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
        if self.relation == "flow":
            answer["frontier"] = [*map(self._link, self.found.frontier[: max(_FRONTIER_SHOWN, self.limit)])]
            answer["frontier_total"] = len(self.found.frontier)
        if self.relation == "flow" and self.ref.startswith("--"):
            answer["note"] = "No known library defines this flag, and it may not exist. Its name alone was followed."
        if self.is_by_name:
            answer["note"] = "Calls and uses in this language are matched by name, and values are not followed."
        if self.mentions.unsearched:
            answer["unsearched"] = self.mentions.unsearched
        return answer

    def _link(self, link: Site) -> LinkResult:
        file = self.graph.files[link.path]
        entry: LinkResult = {
            "path": link.path,
            "symbol": file.facts.symbols[link.owner].name,
            "line": link.line,
            "certainty": "resolved" if link.resolved else "inferred",
            "code": code_at(file, defining_line(file, link.line)),
        }
        if link.role:
            entry["role"] = link.role
        if link.note:
            entry["how"] = link.note
        if link.derived:
            entry["derived"] = True
        if link.also:
            entry["also"] = list(link.also)
        return entry


def text(result: Traced) -> Iterator[str]:
    kind = "link[s] in the flow" if result["relation"] == "flow" else result["relation"].removesuffix("s")
    counts = f"{counted(result['unresolved'], 'site')} unresolved; {counted(result['mentions_total'], 'other mention')}"
    yield f"{counted(result['total'], kind)} of {result['ref']}; {counts}."
    yield from _link_lines(result["links"])
    frontier = result.get("frontier", [])
    heading = f"Frontier: the flow was not followed beyond {counted(result.get('frontier_total', 0), 'place')}"
    is_cut = len(frontier) < result.get("frontier_total", 0)
    yield from section(
        heading + f", of which {len(frontier)} are shown; `limit` shows more" * is_cut, _link_lines(frontier)
    )
    yield from section("Mentions", _mention_lines(result["mentions"]))
    if "unsearched" in result:
        yield f"Not searched: {', '.join(result['unsearched'])}"
    yield from notes(result, "note", "more", "more_mentions")


def _link_lines(links: list[LinkResult]) -> Iterator[str]:
    for path, run in groupby(links, key=lambda link: link["path"]):
        yield from (path, *map(_link_line, run))


def _link_line(link: LinkResult) -> str:
    lines = ",".join(map(str, (link["line"], *link.get("also", ()))))
    marks = ("(derived)" * link.get("derived", False), "(inferred)" * (link["certainty"] == "inferred"))
    told = (lines, link["symbol"], link.get("role"), link.get("how"), *marks)
    return f"  {' '.join(filter(None, told))}| {link['code']}"


def _mention_lines(mentions: list[MentionResult]) -> Iterator[str]:
    for path, run in groupby(mentions, key=lambda mention: mention["path"]):
        yield from (path, *(f"  {mention['line']}| {mention['code']}" for mention in run))
