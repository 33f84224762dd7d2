"""The tests that reach an edit, found by walking from it to its callers. They are named, and never run."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.locate.order import best, scaled
from ethogram_handbook.model.ids import label, place
from ethogram_handbook.model.words import listing, stems
from ethogram_handbook.review.callers import Callers, callers_of
from ethogram_handbook.review.change import Edit
from ethogram_handbook.source.paths import folder_of, is_test_case, role_of, stem_of, subject_of

_SYMBOLS_FOLLOWED, _MORE_FOR_AN_EDIT = 200, 10
_MOST_STEPS = 20_000  # a symbol is passed once for each edit that leads to it
_ENOUGH = 12  # files of tests, after which the walk from an edit opens no more code
_CROWDING = 0.15
_REPEATS = 0.4
_BY_NAME_ALONE = 0.05
_FEW, _CLOSE = 5, 0.5  # files of tests, and the nearness of one that is about two calls away
_RARE = 30  # files
_MOST_NAMESAKES = 2


@dataclass
class Reach:
    tests: dict[str, str] = field(default_factory=dict)
    """Each file with why, the nearest first."""
    untested: list[str] = field(default_factory=list)
    """The edited symbols from which every caller was followed, and no test was met."""
    unfinished: list[str] = field(default_factory=list)
    """Those from which no test had been met when the walk ran out of steps, or came to reflection."""


class _Meeting(NamedTuple):
    """One test, met on the way from one edit."""

    nearness: float
    start: str
    last: str  # what the test itself uses


def reach_of(graph: Graph, edits: list[Edit], edited: list[str]) -> Reach:
    """`edited` are the nodes whose behaviour changed."""
    walk = _Walk(graph)
    if graph.summarised(_has_tests):
        walk.run(edited)
    tested, open_ended = walk.leading_to(walk.tests), walk.leading_to(walk.frontier)
    unmet = [one for one in edited if one not in tested and walk.is_code(one)]
    unfinished = [one for one in unmet if one in open_ended]
    scores, whys = Counter[str](), {test: _why(meetings) for test, meetings in walk.meetings.items()}
    for path in sorted({place(one).path for one in edited if role_of(place(one).path) != "test"}):
        nearness = Counter({test: _nearness(meetings, path) for test, meetings in walk.meetings.items()})
        shared, others = _sharing_rare_words(graph, path), dict(_named_after(graph, path))
        is_thin = len(+nearness) < _FEW and max(nearness.values(), default=0) < _CLOSE
        if is_thin and any(place(one).path == path and one in open_ended for one in edited):
            others |= {test: f"shares rare words with {path}" for test in best(shared, _FEW) if test not in others}
        nearness.update(dict.fromkeys(others, _BY_NAME_ALONE))
        scores.update(_shares(path, +nearness, shared))
        whys = others | whys
    for edit in (edit for edit in edits if is_test_case(edit.path) and not edit.is_deleted):
        scores[edit.path] += 1
        whys[edit.path] = whys[edit.path] if edit.path in walk.meetings else "edited by the change"
    return Reach(
        {test: whys[test] for test in best(scores)}, [one for one in unmet if one not in open_ended], unfinished
    )


def _why(meetings: list[_Meeting]) -> str:
    starts = dict.fromkeys(f"`{label(one.start) or one.start}`" for one in meetings)
    _, start, last = meetings[0]
    through = f" through `{label(last) if label(last) not in ('', label(start)) else last}`" * (last != start)
    return f"reaches {listing(starts, 2)}{through}"


def _nearness(meetings: list[_Meeting], path: str) -> float:
    """Of one file of tests to the edits in one file. The more of its tests pass that way, the more ways they try."""
    by_start: dict[str, list[float]] = defaultdict(list)
    for one in (one for one in meetings if place(one.start).path == path):
        by_start[one.start].append(one.nearness)
    return float(sum(max(each) * len(each) ** _REPEATS for each in by_start.values()))


def _sharing_rare_words(graph: Graph, path: str) -> dict[str, float]:
    shared: dict[str, float] = defaultdict(float)
    file = graph.files[path]
    for _, holders in graph.postings.held_by_few(file.terms.terms, min(_RARE, len(graph.files) // 2)):
        for test in filter(is_test_case, holders):
            if graph.files[test].language.family == file.language.family:
                shared[test] += 1 / len(holders)
    return scaled(shared)


def _shares(path: str, nearness: Mapping[str, float], shared: Mapping[str, float]) -> dict[str, float]:
    """Of the many tests that pass one entry point, those with the edited file's path and rare words try its code.

    Each edited file has the same weight in all, so that one with many tests does not crowd out those of the others.
    """
    words, scores = _words_of(path), {}
    for test, near in nearness.items():
        own = _words_of(test)
        scores[test] = near * (0.05 + len(own & words) / len(own)) * (0.2 + shared.get(test, 0.0))
    total = sum(scores.values())
    return {test: score / total for test, score in scores.items()}


def _words_of(path: str) -> set[str]:
    return set(stems(path.rpartition(".")[0])) or {path}


def _named_after(graph: Graph, path: str) -> Iterator[tuple[str, str]]:
    """The tests that are named after a file or its folder, each with why. Many of one name say nothing."""
    for subject in filter(None, (path, folder_of(path))):
        tests = graph.summarised(_tests_by_subject).get(stem_of(subject), [])
        yield from ((test, f"named after {subject}") for test in tests if len(tests) <= _MOST_NAMESAKES)


def _has_tests(graph: Graph) -> bool:
    """Rust's may stand in any file."""
    return any(is_test_case(path) or file.language.name == "rust" for path, file in graph.files.items())


def _tests_by_subject(graph: Graph) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, file in graph.files.items():
        if file.language.is_code and is_test_case(path):
            found[subject_of(path)].append(path)
    return found


class _Walk:
    """Best first. Each step fades by the chance that the caller runs it, and a little more among many callers."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._callers: dict[str, Callers] = {}
        self.meetings: dict[str, list[_Meeting]] = defaultdict(list)
        """For each file of tests, the nearest first."""
        self.tests: set[str] = set()
        self.frontier: set[str] = set()

    def run(self, edited: Collection[str]) -> None:
        pending, seen = [(-1.0, start, start, start) for start in sorted(edited)], set[tuple[str, str]]()
        met: dict[str, set[str]] = defaultdict(set)
        most_followed = _SYMBOLS_FOLLOWED + _MORE_FOR_AN_EDIT * len(edited)
        while pending:
            distance, target, start, last = heapq.heappop(pending)
            if (target, start) in seen:
                continue
            seen.add((target, start))
            if self._is_test(target):
                self.tests.add(target)
                self.meetings[place(target).path] += [_Meeting(-distance, start, last)] * (target != start)
                met[start].add(place(target).path)
            elif target not in self._callers and (len(self._callers) >= most_followed or len(met[start]) >= _ENOUGH):
                self.frontier.add(target)
            elif len(seen) <= _MOST_STEPS or target not in self._callers:
                for caller, chance in self._steps_from(target):
                    heapq.heappush(pending, (distance * chance, caller, start, target))
        self.meetings = {test: meetings for test, meetings in self.meetings.items() if meetings}

    def _steps_from(self, target: str) -> Iterator[tuple[str, float]]:
        if target not in self._callers:
            self._callers[target] = callers_of(self._graph, target)
        chances, are_all = self._callers[target]
        self.frontier.update([] if are_all else [target])
        for caller, chance in chances.items():
            yield caller, chance if is_test_case(place(caller).path) else chance / len(chances) ** _CROWDING

    def leading_to(self, ends: Collection[str]) -> set[str]:
        """The symbols that these run, as far as the walk has seen."""
        if not ends:
            return set()
        import networkx as nx  # slow to import

        calls: nx.DiGraph[str] = nx.DiGraph()
        calls.add_nodes_from(ends)
        calls.add_edges_from((by, target) for target, callers in self._callers.items() for by in callers.chances)
        return {one for layer in nx.bfs_layers(calls, list(ends)) for one in layer}

    def is_code(self, target: str) -> bool:
        """Whether it is a function of the product, or a variable that one uses. Nothing calls a version number."""
        symbol, callers = self._graph.symbol(target), self._callers.get(target)
        is_run = symbol is not None and (symbol.kind == "function" or bool(callers and callers.chances))
        return is_run and role_of(place(target).path) == "product"

    def _is_test(self, caller: str) -> bool:
        """Rust's stand in the product's files."""
        path = place(caller).path
        symbol = self._graph.symbol(caller) if self._graph.files[path].language.name == "rust" else None
        return is_test_case(path) or (symbol is not None and symbol.is_test)
