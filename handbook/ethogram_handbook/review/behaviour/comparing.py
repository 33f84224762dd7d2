"""Cancels what two versions of a symbol both do. What is left over, or stands under other conditions, has changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ethogram_handbook.model.conditions import negated, normalised
from ethogram_handbook.model.operations import Guard, Operation
from ethogram_handbook.model.trees import Binary, Expression
from ethogram_handbook.review.behaviour.acts import Act, Tokens, Version
from ethogram_handbook.review.behaviour.matching import Pair, Spelling

_LEAST_LIKENESS = 0.5
_MOST_ACTS = 1500  # beyond this, a symbol's guards are compared without asking what stands under each
_MOST_COMPARISONS = 2500
_GROUPS = {"local": "call", "store": "call"}


class Term(NamedTuple):
    """One of the things that all have to be true."""

    node: Expression
    guard: Guard


class Shift(NamedTuple):
    """An act that is the same, under other conditions."""

    old: Act
    new: Act
    lost: list[Term]
    gained: list[Term]


def cancel(old: list[Act], new: list[Act], key: Callable[[Act], Hashable]) -> list[tuple[Act, Act]]:
    """Take the acts that have the same key out of both lists."""
    waiting = defaultdict(list)
    for act in reversed(new):
        waiting[key(act)].append(act)
    pairs = [(act, waiting[found].pop()) for act in old if waiting[found := key(act)]]
    taken = {act for pair in pairs for act in pair}
    old[:], new[:] = ([act for act in side if act not in taken] for side in (old, new))
    return pairs


class Comparison:
    def __init__(self, pair: Pair, spelling: Spelling) -> None:
        self.pair, self.spelling = pair, spelling
        self.old, self.new = list(pair.old.acts), list(pair.new.acts)
        """The acts that have no equal on the other side."""
        self._terms: dict[Guard, dict[Tokens, Term]] = {}
        self._keys = {act: self._key(act) for act in (*self.old, *self.new)}
        self._is_small = len(self._keys) <= 2 * _MOST_ACTS
        self.same = cancel(self.old, self.new, lambda act: (self._keys[act], frozenset(self._conditions(act))))
        moved = cancel(self.old, self.new, lambda act: (self._keys[act], *list(self._conditions(act))[-1:]))
        moved += cancel(self.old, self.new, self._keys.__getitem__)
        self.same += moved
        self._shifts = [self._shift(*acts) for acts in moved]
        self._drop_restructuring()

    def _key(self, act: Act) -> Tokens:
        is_named = act.kind in ("local", "default") or act.version.symbol.kind == "variable"
        head = self.spelling.names(act.head) if is_named else self.spelling.of(act.head)
        return (act.kind, *head, *self.spelling.of(act.value))

    def _conditions(self, act: Act) -> dict[Tokens, Term]:
        guards = act.source.guards if isinstance(act.source, Operation) and self._is_small else ()
        return {key: term for guard in guards for key, term in self._terms_of(act.version, guard).items()}

    def _terms_of(self, version: Version, guard: Guard) -> dict[Tokens, Term]:
        if guard not in self._terms:
            nodes = operands(normalised(guard.condition), "and") if guard.condition else []
            self._terms[guard] = {self.spelling.of(version.tokens(node)): Term(node, guard) for node in nodes}
        return self._terms[guard]

    def _shift(self, old: Act, new: Act) -> Shift:
        was, now = self._conditions(old), self._conditions(new)
        return Shift(old, new, [was[key] for key in was if key not in now], [now[key] for key in now if key not in was])

    def _atoms(self, version: Version, nodes: Iterable[Expression | None]) -> set[Tokens]:
        """The simplest tests in some conditions, whichever way round they are put."""
        leaves = (leaf for node in nodes if node for leaf in operands(normalised(node), "and", "or"))
        return {min(self.spelling.of(version.tokens(form)) for form in (leaf, negated(leaf))) for leaf in leaves}

    def _guard_atoms(self, acts: Iterable[Act]) -> set[Tokens]:
        guards = ((act.version, act.source) for act in acts if isinstance(act.source, Guard))
        return {atom for version, guard in guards for atom in self._atoms(version, [guard.test])}

    def _drop_restructuring(self) -> None:
        """Guards may be merged, split or inverted, and a bare exit may replace an `else`, with all else as it was."""
        is_bare = {act: act.kind == "exit" and act.tokens in (("return",), ("continue",)) for act in self._keys}
        if (
            self._shifts
            or not self._is_small
            or any(not is_bare[one] and one.kind != "guard" for one in self.old + self.new)
        ):
            return
        if self._guard_atoms(self.old) == self._guard_atoms(self.new) and any(
            one.kind != "guard" for one, _ in self.same
        ):
            self.old, self.new = [], []

    def shifts(self) -> Iterator[Shift]:
        """One for each change of conditions that no changed guard or exit accounts for."""
        told, left = self._guard_atoms(self.old + self.new), {act.source for act in self.old + self.new}
        for shift in sorted(self._shifts, key=lambda one: (one.new.kind != "exit", one.new.line)):
            atoms = set()
            for version, terms in zip(self.pair, (shift.lost, shift.gained), strict=True):
                own = (term for term in terms if term.guard.exit not in left)
                atoms |= {
                    atom for term in own if told.isdisjoint(new := self._atoms(version, [term.node])) for atom in new
                }
            if atoms:
                told |= atoms
                yield shift

    def swap(self) -> tuple[Act, Act] | None:
        """Two calls, writes or exits under the same conditions that now come in the other order, as they are now."""
        runs = defaultdict(list)
        for old, new in sorted(self.same, key=lambda acts: acts[0].line):
            is_ordered = new.kind in ("call", "exit") or (new.kind in ("store", "local") and "call" in new.value)
            if is_ordered and isinstance(new.source, Operation) and new.version.symbol.kind == "function":
                runs[id(new.source.under)].append((old, new))
        for run in runs.values():
            for (was, now), (next_was, next_now) in pairwise(run):
                is_unique = self._counts[self._keys[now]] == self._counts[self._keys[next_now]] == 2
                if (
                    is_unique
                    and was.line < next_was.line
                    and next_now.line < now.line
                    and "call" in (now.kind, next_now.kind)
                ):
                    return next_now, now
        return None

    @cached_property
    def _counts(self) -> dict[Tokens, int]:
        counts: dict[Tokens, int] = defaultdict(int)
        for key in self._keys.values():
            counts[key] += 1
        return counts

    def edits(self) -> Iterator[tuple[Act | None, Act | None]]:
        """Each act that is left, with the one on the other side that is most like it."""
        scored = []
        if len(self.old) * len(self.new) <= _MOST_COMPARISONS:
            scored = [(self._likeness(old, new), old, new) for old in self.old for new in self.new]
        taken = set[Act]()
        for likeness, old, new in sorted(scored, key=lambda one: -one[0]):
            if likeness >= _LEAST_LIKENESS and taken.isdisjoint((old, new)):
                taken |= {old, new}
                yield old, new
        yield from ((old, None) for old in self.old if old not in taken)
        yield from ((None, new) for new in self.new if new not in taken)

    def _likeness(self, old: Act, new: Act) -> float:
        if _GROUPS.get(old.kind, old.kind) != _GROUPS.get(new.kind, new.kind):
            return 0.0
        was, now = set(self._keys[old][1:]), set(self._keys[new][1:])
        shared = 2 * len(was & now) / (len(was) + len(now))
        if old.kind in ("guard", "exit"):
            is_alone = [one.kind for one in self.old + self.new].count(old.kind) == 2
            is_same_end = old.text.rpartition(": ")[2] == new.text.rpartition(": ")[2]
            is_same_branch = old.kind == "exit" and list(self._conditions(old))[-1:] == list(self._conditions(new))[-1:]
            return shared + 0.4 * is_alone + 0.3 * is_same_end + 0.5 * is_same_branch
        if old.kind != "call" and self.spelling.names(old.head) == self.spelling.names(new.head):
            return 1 + shared
        return 0.0 if old.kind == "default" else shared - 0.2

    def direction(self, old: Act, new: Act) -> str:
        """Whether a guard now holds in fewer cases or in more, where its terms alone show that."""
        if not (isinstance(old.source, Guard) and isinstance(new.source, Guard)):
            return ""
        for operator, if_more, if_fewer in (("and", "narrower", "wider"), ("or", "wider", "narrower")):
            was, now = (
                {self.spelling.of(version.tokens(one)) for one in operands(normalised(guard.condition), operator)}
                for version, guard in zip(self.pair, (old.source, new.source), strict=True)
                if guard.condition
            )
            if was != now and (was < now or now < was):
                return if_more if was < now else if_fewer
        return ""


def operands(node: Expression, *operators: str) -> list[Expression]:
    if isinstance(node, Binary) and node.operator in operators:
        return [leaf for operand in node.operands for leaf in operands(operand, *operators)]
    return [node]
