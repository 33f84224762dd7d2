"""Where each limit is set and where it is enforced."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ethogram_handbook.analysis.onward import Holder, Result
from ethogram_handbook.analysis.reading import Local
from ethogram_handbook.claims.units.bounds import Bound, bounds_in
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.claims.units.vocabulary import is_aside, words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.ids import node, short_name
from ethogram_handbook.model.words import listing
from ethogram_handbook.present.export.questions.answers import Group, Question
from ethogram_handbook.present.export.questions.excerpts import Excerpter
from ethogram_handbook.present.export.settings import Setting, Settings
from ethogram_handbook.present.importance import distances_from

_MONEY = frozenset(words_in("cost spend spent usd dollar price"))
_ONLY_WITH_ZERO = re.compile(r"[^<>]*(?:[<>]=? *[01]\b[^<>]*)+")
_WHOLE_RUN = 1.0
_LEAST_WEIGHT = 0.4
_NEAR = 2  # calls from the way between the loop and the model
_MOST_LIMITS = 8
_MOST_TESTS = 3


@dataclass(frozen=True)
class _Test:
    function: str
    path: str
    bound: Bound
    is_money: bool
    distance: float


def where_limits_are(snapshot: Snapshot, paths: list[str], settings: Settings) -> Question:
    graph = snapshot.graph
    tests = sorted(
        _tests(snapshot, paths),
        key=lambda test: (not test.is_money, is_aside(test.function), -test.bound.weight, test.distance),
    )
    by_limit: dict[Holder | str, list[_Test]] = {}
    for test in tests:
        by_limit.setdefault(_holder(graph, test) or test.bound.name, []).append(test)
    groups = []
    for limit, found in list(by_limit.items())[:_MOST_LIMITS]:
        setting = settings.add(limit, "Limits") if isinstance(limit, Holder) else None
        groups.append(_group(graph, setting, found[:_MOST_TESTS]))
    costs = list(dict.fromkeys(f"`{test.bound.name}`" for test in tests if test.is_money))
    lead = f"Cost is tested against {listing(costs)}." if costs else "No test of a cost against a limit was found."
    return Question("limits", "Limits", "Where are cost and other limits set and enforced?", lead, groups)


def _tests(snapshot: Snapshot, paths: list[str]) -> Iterator[_Test]:
    """Any test of a cost, and the other limits that the loop meets."""
    anatomy = snapshot.anatomy
    distances = distances_from(snapshot, anatomy.to_model)
    known = {(site.path, site.line) for site in anatomy.parts["limit"]}
    for path in paths:
        facts = snapshot.graph.files[path].facts
        for bound in bounds_in(facts):
            owner, test = facts.symbols[bound.branch.owner], bound.branch.test
            if owner.is_test or _ONLY_WITH_ZERO.fullmatch(test) or bound.name.endswith(("Error", "Exceeded")):
                continue
            function, is_money = node(path, owner.name), not _MONEY.isdisjoint(words_in(test))
            distance = distances.get(function, len(distances))
            is_met = bound.leaves and (
                (bound.weight >= _LEAST_WEIGHT and distance <= _NEAR)
                or (bound.weight >= _WHOLE_RUN and function in distances)
            )
            if is_money or is_met or (path, bound.branch.line) in known:
                yield _Test(function, path, bound, is_money, distance)


def _group(graph: Graph, setting: Setting | None, tests: list[_Test]) -> Group:
    code = {test.function: Excerpter(graph, test.function) for test in tests}
    for test in tests:
        code[test.function].add_site(test.bound.branch.line)
    excerpts = [excerpt for one in code.values() for excerpt in one.done()]
    return Group(f"`{setting.name if setting else tests[0].bound.name}`", excerpts, setting)


def _holder(graph: Graph, test: _Test) -> Holder | None:
    """What holds the limit where it is tested: state, a getter's result, or a parameter."""
    facts, branch, name = graph.files[test.path].facts, test.bound.branch, test.bound.name
    for edge in graph.links(test.path).of(branch.owner):
        if branch.line <= edge.line <= max(branch.line, branch.start - 1) and short_name(edge.target) == name:
            return Holder(Result(edge.target) if edge.kind == "calls" else edge.target)
    scope = facts.home_of(facts.symbols[branch.owner].name, name)
    return None if scope is None else Holder(Local(test.path, scope, name))
