"""Derives the units of one stage from its functions, with no model."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ethogram_handbook.claims.units.affinity import affinities, workloads
from ethogram_handbook.claims.units.communities import communities
from ethogram_handbook.claims.units.members import Member
from ethogram_handbook.claims.units.naming import name_groups
from ethogram_handbook.claims.units.tidying import tidied
from ethogram_handbook.model.facts import CONSTRUCTORS

_MAKING = ("get_", "from_", "create_", "New", "new")


class Unit(Struct, frozen=True, array_like=True):
    id: str
    title: str
    members: tuple[str, ...]
    """Node ids, the most important first."""


def derive_units(stage: str, members: Sequence[Member]) -> list[Unit]:
    resolution, smallest = (1.0, 2) if len(members) < 100 else (3.0, 4)
    callers = Counter(target for member in members for target in member.calls)
    work = workloads(members, callers)
    weights = affinities(members, callers, work)
    found = communities(weights, len(members), resolution, smallest)
    groups = []
    for nodes in tidied(members, found, work, smallest):
        belonging = {members[at]: _share_inside(weights[at], nodes) for at in sorted(nodes) if at < len(members)}
        groups.append(_by_importance(belonging, callers, work))
    groups.sort(key=lambda group: (-sum(member.bulk for member in group), group[0].id))
    prefix = f"{stage}." if stage else ""
    named = zip(name_groups(groups), groups, strict=True)
    return [
        Unit(prefix + name.slug, name.title, tuple(dict.fromkeys(member.id for member in (name.leader, *group))))
        for name, group in named
    ]


def _share_inside(neighbours: dict[int, float], group: set[int]) -> float:
    return (0.1 + sum(weight for at, weight in neighbours.items() if at in group)) / (0.1 + sum(neighbours.values()))


def _by_importance(group: dict[Member, float], callers: Counter[str], work: dict[str, float]) -> list[Member]:
    """A function matters when it is long, sets much of the unit going, is where others come in, and belongs."""
    inside = {member.id: member for member in group}
    callees = {member.id: [c for c in member.calls if c in inside and c != member.id] for member in group}
    from_inside = Counter(callee for called in callees.values() for callee in called)
    weight = {member.id: 2 ** (member.bulk / 2) for member in group}
    reach = weight
    for _ in range(3):
        reach = {id_: weight[id_] + 0.6 * sum(reach[c] / from_inside[c] for c in callees[id_]) for id_ in inside}

    def importance(member: Member) -> float:
        short = member.name.rpartition(".")[2]
        entered = 1.4 if callers[member.id] > from_inside[member.id] else 1.0
        manner = 0.2 if not member.is_function else 0.35 if short in CONSTRUCTORS else 0.7 if short[0] == "_" else 1.0
        manner *= 0.6 if short.startswith(_MAKING) or (short == "main" and member.bulk < 7) else 1.0
        return float((reach[member.id] + 0.5 * work[member.id]) * entered * manner * group[member] ** 0.7)

    return sorted(group, key=lambda member: (-importance(member), member.id))
