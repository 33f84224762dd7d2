"""What both versions of a symbol have, in another order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from ethogram_handbook.model import trees
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.operations import Guard
from ethogram_handbook.review.behaviour.acts import Act, Version, holds
from ethogram_handbook.review.behaviour.matching import Matching, Pair

_LONGEST_RUN = 300  # of acts that are out of place, beyond which only these many are held against each other


def swapped_acts(same: list[tuple[Act, Act]]) -> Iterator[tuple[Act, Act]]:
    """Two acts whose order matters and is now the other, as they now come. What jumped over many is given once."""
    earlier = {new: old for old, new in same if new.kind != "default"}
    runs = grouped(sorted(earlier, key=lambda act: earlier[act].position), _run)
    for run in runs.values():
        now = sorted(run, key=lambda act: act.position)
        displaced = [act for act, other in zip(run, now, strict=True) if act is not other]
        told = set[Act]()
        for first, second in combinations(run[run.index(displaced[0]) :][:_LONGEST_RUN] if displaced else [], 2):
            is_turned = second.position < first.position and told.isdisjoint((first, second))
            matters = is_turned and (_bears_on(first, second) or _bears_on(second, first))
            if matters and _follows(earlier[first], earlier[second]) and _follows(second, first):
                told |= {first, second}
                yield second, first


def _run(act: Act) -> int:
    """Operations are in order within a function or a closure, and arms within their fork."""
    return act.version.fork_of(act.source) if isinstance(act.source, Guard) else id(act.source.closure)


def _follows(first: Act, second: Act) -> bool:
    """Whether both can run, in this order, in one round of the loops around them."""
    one, other, version = first.source, second.source, first.version
    if isinstance(one, Guard) or isinstance(other, Guard):
        return True
    arms = {version.fork_of(guard): guard for guard in one.guards}
    tests = {(id(guard.test), not guard.holds) for guard in one.guards if guard.test}
    is_apart = any(
        (id(guard.test), guard.holds) in tests or arms.get(version.fork_of(guard), guard).line != guard.line
        for guard in other.guards
    )
    return not is_apart and version.file.facts.body(version.index).may_precede(one, other)


def _bears_on(act: Act, other: Act) -> bool:
    if isinstance(act.source, Guard) or isinstance(other.source, Guard):
        return isinstance(act.source, Guard) and not _is_one_value(act.source.test)
    if act.kind in ("store", "local"):
        read = (other.tokens, *map(other.version.tokens, other.source.conditions))
        if any(holds(tokens, act.head) for tokens in read):
            return True
    return (act.kind == "call" or "call" in act.value) and (other.kind != "local" or "call" in other.value)


def _is_one_value(test: trees.Expression | None) -> bool:
    """Whether an arm is taken for values that it lists, which no other arm has."""
    if isinstance(test, trees.Binary) and test.operator == "or":
        return all(map(_is_one_value, test.operands))
    if isinstance(test, trees.Compare) and test.operator == "matches":
        return isinstance(test.right, trees.Call) and all(isinstance(one, trees.Name) for one in test.right.arguments)
    return isinstance(test, trees.Compare) and test.operator in ("==", "in")


def swapped_members(pair: Pair, matching: Matching) -> Iterator[tuple[Version, Version]]:
    """Fields are numbered and filled by position, and functions are registered with one object in turn."""
    runs = defaultdict(list)
    for old in matching.members(pair.old) if pair.old.file.language.grammar else ():
        new = matching.now(old)
        if new is not old and new.file is pair.new.file and (run := _family(new, pair.new)):
            runs[run].append(new)
    for members in runs.values():
        yield from [(second, first) for first, second in pairwise(members) if second.index < first.index][:1]


def _family(member: Version, holder: Version) -> str:
    if member.symbol.kind == "variable":
        return "fields" if holder.symbol.kind == "class" and not any(map(_is_literal, member.acts)) else ""
    callees = (one.partition("(")[0] for one in member.symbol.decorators if "(" in one)
    return next((callee for callee in callees if "." in callee), "")


def _is_literal(act: Act) -> bool:
    """A member that spells its value out keeps it wherever it stands, unless a constructor is made from them."""
    holder = act.version.file.symbol(act.version.symbol.parent)
    return "call" not in act.value and not (holder and holder.decorators)
