"""Makes sure that each member of a group belongs there: by a call, shared state, an override, or its class."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ethogram_handbook.claims.units.members import Member
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import kind_of

_HELPER_SHARE = 0.3
"""A helper sets less than this share of its own group's code going."""
_SHORT = 4
_COMMON = 6
"""What more functions than this call, or touch, ties none of them to another."""


def tidied(
    members: Sequence[Member], found: list[list[int]], work: Mapping[str, float], smallest: int
) -> list[set[int]]:
    """Groups of nodes. Those that are no members, but things that members share, stay where they were."""
    index = {member.id: at for at, member in enumerate(members)}
    callers: dict[int, list[int]] = defaultdict(list)
    for at, member in enumerate(members):
        for target in member.calls:
            if index.get(target, at) != at:
                callers[index[target]].append(at)
    home = {at: number for number, nodes in enumerate(found) for at in nodes if at < len(members)}
    _move_helpers(members, home, callers, work)
    _split_strays(members, home, callers, smallest)
    _join_lone_constructors(members, home)
    groups: dict[int, set[int]] = defaultdict(set)
    for at, number in home.items():
        groups[number].add(at)
    for number, nodes in enumerate(found):
        if number in groups:
            groups[number].update(at for at in nodes if at >= len(members))
    return list(groups.values())


def _move_helpers(
    members: Sequence[Member], home: dict[int, int], callers: Mapping[int, list[int]], work: Mapping[str, float]
) -> None:
    """A function that serves one other group alone, such as a query in a store, is part of that behaviour."""
    overridden = {target for member in members for target in member.overrides}
    functions = {member.id for member in members if member.is_function and not member.name.endswith(CONSTRUCTORS)}
    sizes: dict[int, float] = defaultdict(float)
    for at, member in enumerate(members):
        sizes[home[at]] += 2 ** (member.bulk / 2)
    for at in sorted(home, key=lambda at: (-work[members[at].id], at)):  # callers move before their helpers
        member, served = members[at], {home[caller] for caller in callers.get(at, ())}
        is_loose = member.is_function and not member.name.endswith(("__", *CONSTRUCTORS)) and not member.overrides
        is_leaf = member.bulk <= _SHORT and functions.isdisjoint(member.calls)
        is_light = is_leaf or work[member.id] < _HELPER_SHARE * sizes[home[at]]
        if len(served) == 1 and is_loose and is_light and member.id not in overridden:
            home[at] = served.pop()


def _ties(member: Member, callers: Mapping[str, int]) -> Iterator[str]:
    """Members that have one of these in common are tied."""
    yield member.id
    yield f"{member.path}::{member.name.rpartition('.')[0]}"
    yield from member.overrides
    yield from (target for target in member.calls if callers[target] <= _COMMON)
    yield from (state for state in member.writes if kind_of(state) not in ("key", "tag"))


def _split_strays(
    members: Sequence[Member], home: dict[int, int], callers: Mapping[int, list[int]], smallest: int
) -> None:
    """Members that only words hold to a group become a group of their own, or if few join their class or callers."""
    counts = Counter(target for member in members for target in member.calls)
    parent = list(range(len(members)))

    def top(at: int) -> int:
        while parent[at] != at:
            parent[at] = parent[parent[at]]
            at = parent[at]
        return at

    first: dict[tuple[int, str], int] = {}
    for at, member in enumerate(members):
        for tie in _ties(member, counts):
            parent[top(at)] = top(first.setdefault((home[at], tie), at))
    pieces: dict[int, list[int]] = defaultdict(list)
    for at in range(len(members)):
        pieces[top(at)].append(at)
    seen: set[int] = set()
    strays: list[list[int]] = []
    for piece in sorted(pieces.values(), key=lambda piece: (-len(piece), piece[0])):
        if home[piece[0]] not in seen:
            seen.add(home[piece[0]])
        elif len(piece) >= smallest:
            home.update(dict.fromkeys(piece, -1 - piece[0]))
        else:
            strays.append(piece)
    by_file: dict[str, list[int]] = defaultdict(list)
    for at, member in enumerate(members):
        by_file[member.path].append(at)
    for piece in strays:
        pull: dict[int, float] = defaultdict(float)
        for at in piece:
            for others, weight in ((callers.get(at, []), 1.0), (by_file[members[at].path], 0.7)):
                outside = [other for other in others[: 20 * _COMMON] if other not in piece]
                for other in outside:
                    pull[home[other]] += weight / len(outside)
        if pull:
            home.update(dict.fromkeys(piece, max(pull, key=pull.__getitem__)))


def _join_lone_constructors(members: Sequence[Member], home: dict[int, int]) -> None:
    """A constructor whose methods have all left is no behaviour by itself."""
    sizes = Counter(home.values())
    by_class = {member.id.rpartition(".")[0]: home[at] for at, member in enumerate(members) if sizes[home[at]] > 1}
    for at, member in enumerate(members):
        if sizes[home[at]] == 1 and member.name.endswith(CONSTRUCTORS):
            home[at] = by_class.get(member.id.rpartition(".")[0], home[at])
