"""What makes a test, a call or a piece of state worth a maintainer's attention."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ethogram_handbook.claims.evidence.gate import Draft
from ethogram_handbook.claims.units.vocabulary import APPROVING, words_in
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge
from ethogram_handbook.model.facts import CONSTRUCTORS, Branch
from ethogram_handbook.model.ids import kind_of, place, short_name
from ethogram_handbook.model.words import TOKEN
from ethogram_handbook.source.paths import role_of

_GUARDING = APPROVING | frozenset(
    words_in(
        """allow allowed disallowed perm unauthorized authenticated dry blocked blocklist forbidden banned dangerous
        trusted untrusted unsafe readonly denied deny whitelist blacklist allowlist denylist superuser"""
    )
)
SETTINGS = frozenset(words_in("config configuration settings options opts args flags preferences"))
_CHATTER = frozenset(
    words_in(
        """log logger logging print debug info warn warning trace emit echo console output display span verbose
        analytics telemetry metrics"""
    )
)
_PRESENTATION = frozenset(
    words_in(
        "ui tui gui draw render mouse hover scroll focus cursor animate anim spinner widget component dialog theme"
    )
)
_VAGUE = re.compile(
    r"(?:not |!)?[\w.?]*(?:\.(?:length|size|strip\(\)|trim\(\)|is_empty\(\)|is_none\(\)|is_some\(\)))?"
    r"(?: is (?:not )?None| [!=]==? (?:nil|null|undefined|0|''|\"\")| > 0)?"
    r"|(?:not |!)?(?:isinstance|hasattr|callable)\(.*\)"
    r"|typeof .*|len\([\w.]+\) (?:==|>) 0|.* instanceof \w+|let (?:Some|Ok)\(.*|.*is not None|.*err [!=]= nil"
)
NOTHING = ("None", "nil", "null", "undefined")
_SHORTEST_STEP = 12
_MOST_CALLERS = 8
_SMALL_PROJECT = 100


class Weighed(NamedTuple):
    interest: float
    draft: Draft


def is_small(graph: Graph) -> bool:
    """In a small project each exit and each call is much of what it does, and so is worth a claim."""
    return graph.summarised(_count_functions) < _SMALL_PROJECT


def _count_functions(graph: Graph) -> int:
    return sum(file.functions for path, file in graph.files.items() if role_of(path) != "test")


def the_best(by_member: Iterable[Sequence[Weighed]], most: int) -> list[Draft]:
    """Members come with the most important first. Each one's best draft goes before another's fifth."""
    ranked = [
        (0.5 * rank**0.6 + 0.3 * place_ - one.interest, one.draft)
        for rank, drafts in enumerate(by_member)
        for place_, one in enumerate(sorted(drafts, key=lambda one: -one.interest))
    ]
    return list({draft.text: draft for _, draft in sorted(ranked, key=lambda pair: pair[0])}.values())[:most]


def is_about_permission(text: str) -> bool:
    return not _GUARDING.isdisjoint(words_in(text))


def is_vague(test: str) -> bool:
    """Whether it only asks if something is there, or what type it has."""
    return all(
        _VAGUE.fullmatch(part.strip("()")) or _VAGUE.fullmatch(part) for part in re.split(r" (?:and|or|&&|\|\|) ", test)
    )


def is_rule(branch: Branch) -> bool:
    """Whether its test says something of the program's policy, and not only that a value is there."""
    test = branch.test
    return names_a_setting(test) or is_about_permission(test) or not is_vague(test)


def is_presentation(function: str) -> bool:
    """Whether it draws or moves something on a screen."""
    return not _PRESENTATION.isdisjoint(words_in(function))


def is_setting(state: str) -> bool:
    """A flag, a variable of the environment, or a field of a class that is named for settings."""
    if kind_of(state):
        return kind_of(state) in ("flag", "env")
    owner = words_in(place(state).name.rpartition(".")[0])
    return bool(owner) and owner[-1] in SETTINGS


def names_a_setting(test: str) -> bool:
    """Whether a test reads settings, such as `self.config.retries` or `MAX_TURNS`."""
    names = TOKEN.findall(test)
    is_constant = any(name.isupper() and "_" in name.strip("_") for name in names)
    return is_constant or any(
        f"{name}." in test and not (SETTINGS | {"env"}).isdisjoint(words_in(name)[-1:]) for name in names
    )


def is_chatter(name: str) -> bool:
    return not _CHATTER.isdisjoint(words_in(name))


def is_step(graph: Graph, call: Edge) -> bool:
    """Whether a call does work of its own, as a getter, a logger or a helper that everyone calls does not."""
    symbol = graph.symbol(call.target) if call.kind == "calls" else None
    use = graph.use_of(call)
    if symbol is None or symbol.kind != "function" or use is None or use.arguments is None:
        return False
    if symbol.short in CONSTRUCTORS or is_chatter(short_name(call.target)):
        return False
    if not call.resolved and len(graph.links(call.path).at(call.use)) > 1:
        return False  # it is one of several guesses
    is_dispatched = bool(symbol.parent and graph.incoming(call.target, {"overrides"}))
    if symbol.end - symbol.start < _SHORTEST_STEP and not is_dispatched and not is_small(graph):
        return False
    callers = {(e.path, e.owner) for e in graph.incoming(call.target, {"calls"}) if role_of(e.path) != "test"}
    return len(callers) <= _MOST_CALLERS or is_dispatched
