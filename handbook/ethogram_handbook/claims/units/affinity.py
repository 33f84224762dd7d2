"""How strongly functions belong together: by calls, by shared state, by overriding, and by their names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ethogram_handbook.claims.units.members import Member
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.words import stems
from ethogram_handbook.source.paths import stem_of

Weights = list[dict[int, float]]
"""A symmetric weighted graph. The first nodes are the members, and the rest are things that members share."""

_HEAVY = 30
PLAIN_WORDS = frozenset(
    stems(
        """get set is has init main make create build new add run call cmd do handle process check update use try base
        util utils helper helpers impl internal common core default str repr eq len iter name value data item list dict
        type object class func function mixin abstract async sync all one show return ensure find maybe raw post pre
        enter exit aenter aexit wrapper inner mod lib src index constructor props"""
    )
)
"""Words that say nothing about what a function is for."""


@lru_cache(maxsize=1 << 16)
def topic_words(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for word in stems(name) if word not in PLAIN_WORDS))


def workloads(members: Sequence[Member], callers: Counter[str]) -> dict[str, float]:
    """How much code each member sets going. A callee with many callers counts for little with each."""
    work = own = {member.id: 2 ** (member.bulk / 2) if member.is_function else 1.0 for member in members}
    for _ in range(4):
        share = {id_: 0.7 * amount / max(1, callers[id_]) ** 0.8 for id_, amount in work.items()}
        work = {m.id: own[m.id] + sum([share.get(c, 0.0) for c in m.calls if c != m.id]) for m in members}
    return work


def affinities(members: Sequence[Member], callers: Counter[str], work: dict[str, float]) -> Weights:
    index = {member.id: at for at, member in enumerate(members)}
    weights: Weights = [{} for _ in members]

    def join(a: int, b: int, weight: float) -> None:
        if a != b:
            weights[a][b] = weights[b][a] = weights[a].get(b, 0.0) + weight

    changed = {state for member in members if not member.name.endswith(CONSTRUCTORS) for state in member.writes}
    shared: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for at, member in enumerate(members):
        callees = [target for target in member.calls if target in index]
        if callees and work[main := max(callees, key=work.__getitem__)] > _HEAVY and callers[main] < 4:
            # A driver belongs with the call that does most of its work, or it would land beside any small helper.
            join(at, index[main], 3.0 * min(1.0, work[main] / work[member.id]) ** 2 / callers[main] ** 0.5)
        for target in callees:
            # A helper that everyone calls, or a function that calls everything, says little about either end.
            weight = 2.0 / callers[target] ** 0.75 / len(callees) ** 0.35
            # Sharing a file is rewarded three times below, which would otherwise give one unit for each file.
            across = members[index[target]].path != member.path and members[index[target]].is_function
            join(at, index[target], weight * (1.4 if across and not target.endswith(CONSTRUCTORS) else 1.0))
        owner, _, short = member.name.rpartition(".")
        for target in member.overrides:
            if target in index:
                join(at, index[target], 0.2 if short.startswith("__") else 0.8)
        touched = {*member.reads, *member.writes}
        for state in sorted(touched):
            weight = (0.8 if state in changed else 0.4) * (0.3 if state.startswith("key:") else 1.0)
            shared["state", state][at] = weight / len(touched) ** 0.5
        words = topic_words(short)
        for word in topic_words(owner) + topic_words(stem_of(member.path)):
            shared["word", word][at] = 0.2
        for word in words:
            shared["word", word][at] = 1.0 / len(words) ** 0.5
        shared["file", member.path][at] = 0.3
        if owner:
            shared["class", f"{member.path}::{owner}"][at] = 2.0 if short.startswith("__") else 0.6

    for sharers in shared.values():
        if len(sharers) > 1:
            weights.append({})
            dilution = min(1.0, (5 / len(sharers)) ** 0.6)
            for at, weight in sharers.items():
                join(at, len(weights) - 1, weight * dilution)
    return weights
