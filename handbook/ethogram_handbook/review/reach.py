"""The tests that reach an edit, found by walking from it to its callers. They are named, and never run."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.hierarchy import ancestors
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.ids import label, node, place, short_name
from ethogram_handbook.model.uses import Use
from ethogram_handbook.model.words import listing, parts, stems, whole
from ethogram_handbook.review.change import Edit
from ethogram_handbook.source.paths import is_test_case, role_of, stem_of, subject_of

_MOST_STEPS = 600
_ENOUGH, _FAR_BEHIND = 3, 2  # the walk from an edit ends once so many files of tests are so many times nearer
_MOST_LINKED = 500  # files that are read, and symbols that are linked, for this walk alone
_MOST_NAMING = 100  # files
_FADING = 0.5


@dataclass
class Reach:
    tests: dict[str, str] = field(default_factory=dict)
    """Each file with why, the nearest first."""
    untested: list[str] = field(default_factory=list)
    """The edited symbols from which every caller was followed, and no test was met."""
    unfinished: list[str] = field(default_factory=list)
    """Those from which no test had been met when the walk ran out of steps."""


def reach_of(graph: Graph, edits: list[Edit], edited: list[str]) -> Reach:
    """`edited` are the nodes whose behaviour changed."""
    walk = _Walk(graph)
    if graph.summarised(_has_tests):
        walk.run(edited)
    scores, whys = defaultdict[str, float](float), dict[str, str]()
    for path, meetings in walk.meetings.items():
        best: dict[str, float] = {}
        for nearness, start, _ in meetings:
            best[start] = max(nearness, best.get(start, 0.0))
        scores[path] = sum(best.values()) * (1 + 0.15 * len(meetings) ** 0.5) * _aptness(graph, path, list(best))
        _, start, last = max(meetings)
        through = f" through `{label(last)}`" if last != start else ""
        whys[path] = (
            f"reaches {listing([f'`{label(one) or one}`' for one in dict.fromkeys([start, *best])], 2)}{through}"
        )
    for edit in edits:
        named = graph.summarised(_tests_by_subject).get(stem_of(edit.path), []) if role_of(edit.path) != "test" else []
        for path in named if len(named) <= 2 and any(place(one).path == edit.path for one in edited) else ():
            scores[path] += 1.0
            whys.setdefault(path, f"named after {edit.path}")
        if is_test_case(edit.path) and not edit.is_deleted:
            scores[edit.path] += 1.0
            whys.setdefault(edit.path, "edited by the change")
    reach = Reach({path: whys[path] for path in sorted(scores, key=lambda path: (-scores[path], path))})
    tested, open_ended = walk.leading_to(walk.tests), walk.leading_to(walk.frontier)
    edited = [one for one in edited if walk.is_code(one)]
    reach.untested = [one for one in edited if one not in tested and one not in open_ended]
    reach.unfinished = [one for one in edited if one not in tested and one in open_ended]
    return reach


def _aptness(graph: Graph, test: str, reached: list[str]) -> float:
    """Of the many tests that pass one entry point, those that speak of the edited code are the ones that try it."""
    words = {word for one in reached for word in stems(f"{stem_of(place(one).path)} {place(one).name}")}
    rarity = {word: 1 / (1 + len(graph.postings[word])) ** 0.5 for word in words}
    shared = sum(worth for word, worth in rarity.items() if test in graph.postings[word])
    return 0.2 + shared / (sum(rarity.values()) or 1) + len(words.intersection(stems(test))) / (len(words) or 1)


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
    """Best first. Each step fades, and the more so the more callers there are to choose from."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._unlinked, self._room = graph, set(graph.unlinked()), _MOST_LINKED
        self._callers: dict[str, list[str]] = {}
        self._linked: dict[str, set[int]] = defaultdict(set)
        self._uses: dict[str, Mapping[int, Sequence[Use]]] = {}
        self.meetings: dict[str, list[tuple[float, str, str]]] = defaultdict(list)
        """For each file of tests: how near it is to which edit, and what it calls on the way there."""
        self.tests: set[str] = set()
        self.frontier: set[str] = set()

    def run(self, edited: list[str]) -> None:
        pending, seen = [(-1.0, start, start) for start in sorted(edited)], set[tuple[str, str]]()
        met: dict[str, dict[str, float]] = defaultdict(dict)
        while pending:
            distance, target, start = heapq.heappop(pending)
            is_answered = sum(nearness >= -distance * _FAR_BEHIND for nearness in met[start].values()) >= _ENOUGH
            if is_answered or len(seen) >= _MOST_STEPS + len(edited):
                self.frontier |= {target} - self._callers.keys()
            elif (target, start) not in seen:
                seen.add((target, start))
                onward = []
                for caller in self._callers_of(target):
                    if self._is_test(caller):
                        self.tests.add(caller)
                        self.meetings[place(caller).path].append((-distance, start, target))
                        met[start].setdefault(place(caller).path, -distance)
                    else:
                        onward.append(caller)
                for caller in onward:
                    heapq.heappush(pending, (distance * _FADING / len(onward) ** 0.25, caller, start))

    def leading_to(self, ends: set[str]) -> set[str]:
        called = defaultdict(list)
        for target, callers in self._callers.items():
            for caller in callers:
                called[caller].append(target)
        found, pending = set(ends), list(ends)
        while pending:
            new = set(called[pending.pop()]) - found
            found |= new
            pending += new
        return found

    def is_code(self, target: str) -> bool:
        """Whether it is a function of the product, or a variable that one uses. Nothing calls a version number."""
        symbol = self._graph.symbol(target)
        is_run = symbol is not None and (symbol.kind == "function" or bool(self._callers.get(target)))
        return is_run and role_of(place(target).path) == "product"

    def _is_test(self, caller: str) -> bool:
        symbol = self._graph.symbol(caller)
        return is_test_case(place(caller).path) or (symbol is not None and symbol.is_test)

    def _callers_of(self, target: str) -> list[str]:
        if target not in self._callers:
            self._callers[target] = sorted(set(self._users(target)) - {target})
        return self._callers[target]

    def _users(self, target: str) -> Iterator[str]:
        graph, (path, name) = self._graph, place(target)
        symbol = graph.symbol(target)
        if symbol is None:
            return
        holder = graph.files[path].symbol(symbol.parent) if symbol.parent else None
        is_implied = symbol.short in CONSTRUCTORS or symbol.short.startswith("__") or symbol.kind == "variable"
        if holder and (is_implied or holder.kind == "function"):
            yield node(path, holder.name)  # it runs without being named
        if symbol.kind == "function" and holder:
            yield from ancestors(graph, target)
        if symbol.short in CONSTRUCTORS or symbol.short.startswith("__"):
            return
        word = short_name(target) if name else stem_of(path)
        paths = set(graph.mentioning(word))
        if symbol.decorators and not (holder and holder.kind == "class"):  # a command or a tool is run by its name
            yield from self._quoting(word, paths)
        if len(parts(word)) > 1 and len(graph.definitions(word)) == 1 and len(paths) <= _MOST_NAMING:
            yield from self._naming(word, paths)
            return
        near = set(graph.mentioning(holder.short if holder else stem_of(path))) | {path}
        unlinked = {one for one in paths & self._unlinked if graph.files[one].language.is_code}
        yield from (graph.origin(edge) for edge in graph.incoming_by_name(target, word, paths - self._unlinked))
        if len(unlinked) > _MOST_NAMING:  # an everyday word is followed only where its class or module is named too
            self.frontier.add(target)
            unlinked &= near
        for other in sorted(unlinked, key=lambda one: (one != path, one not in near, one)):
            yield from self._linking(other, word, target)

    def _linking(self, path: str, word: str, target: str) -> Iterator[str]:
        """Only the symbols that use a name are linked, and not all that have the word."""
        if self._room <= 0 and path != place(target).path:
            self.frontier.add(target)
            return
        file = self._graph.files[path]
        if path not in self._uses:
            self._uses[path] = grouped(file.facts.uses, lambda use: use.owner)
        uses = (use for owner in file.terms.by_symbol(whole(word)) for use in self._uses[path].get(owner, ()))
        owners = {use.owner for use in uses if word in (use.names if word[0].isupper() else use.names[-1:])}
        self._room -= (path not in self._linked) + len(owners - self._linked[path])
        self._linked[path] |= owners
        edges = (edge for owner in sorted(owners) for edge in self._graph.links(path).of(owner))
        yield from (self._graph.origin(edge) for edge in edges if edge.target == target)

    def _quoting(self, word: str, paths: set[str]) -> Iterator[str]:
        forms = {f"{mark}{name}{mark}" for name in (word, word.replace("_", "-")) for mark in "\"'"}
        for file in (self._graph.files[path] for path in paths if is_test_case(path)):
            for symbol in (file.facts.symbols[index] for index in file.terms.by_symbol(whole(word))):
                if any(form in file.source(symbol.start, symbol.end) for form in forms):
                    yield node(file.path, symbol.name)

    def _naming(self, word: str, paths: set[str]) -> Iterator[str]:
        """A name that only one symbol has needs no linking, and also counts in a string, as where a test patches it."""
        for file in (self._graph.files[path] for path in paths if self._graph.files[path].language.is_code):
            for symbol in (file.facts.symbols[index] for index in file.terms.by_symbol(whole(word))):
                if (symbol.name or is_test_case(file.path)) and word in file.source(symbol.start, symbol.end):
                    yield node(file.path, symbol.name)
