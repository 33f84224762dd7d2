"""Cancels what two versions of a symbol both do. What is left over, or stands under other conditions, has changed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations
from operator import and_, or_
from typing import NamedTuple

from ethogram_handbook.model.conditions import negated
from ethogram_handbook.model.operations import Guard, Operation
from ethogram_handbook.model.trees import Binary, Expression
from ethogram_handbook.review.behaviour.acts import Act, Cover, Tokens, Version
from ethogram_handbook.review.behaviour.cancelling import cancel
from ethogram_handbook.review.behaviour.matching import Pair, Spelling

_LEAST_LIKENESS = 0.5
_MOST_ACTS = 1500  # beyond this, a symbol's guards are compared without asking what stands under each
_MOST_COMPARISONS = 2500
_MOST_ATOMS = 14  # in a table of truth
_VERBS = {"return": "returns", "raise": "raises", "panic": "panics", "exit": "exits", "continue": "skips"}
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


class Uncovering(NamedTuple):
    """An act that is the same, in other blocks."""

    old: Act
    new: Act
    lost: list[Cover]
    gained: list[Cover]


class Comparison:
    def __init__(self, pair: Pair, spelling: Spelling) -> None:
        self.pair, self.spelling = pair, spelling
        self.old, self.new = list(pair.old.acts), list(pair.new.acts)
        """The acts that have no equal on the other side."""
        self._terms: dict[Guard, dict[Tokens, Term]] = {}
        self._covered: dict[Act, dict[Tokens, Cover]] = {}
        self._keys = {act: self._key(act) for act in (*self.old, *self.new)}
        self._is_small = len(self._keys) <= 2 * _MOST_ACTS
        self.same = cancel(self.old, self.new, lambda act: (self._setting(act), frozenset(self._covers(act))))
        self.same += cancel(self.old, self.new, self._setting)
        moved = cancel(self.old, self.new, lambda act: (self._keys[act], *list(self._conditions(act))[-1:]))
        moved += cancel(self.old, self.new, self._keys.__getitem__)
        self.same += moved
        self._shifts = [self._shift(*acts) for acts in moved]
        self._drop_restructuring()

    def _key(self, act: Act) -> Tokens:
        is_named = act.kind in ("local", "default") or act.version.symbol.kind == "variable"
        head = self.spelling.names(act.head) if is_named else self.spelling.of(act.head)
        return (act.kind, *head, *self.spelling.of(act.value))

    def _setting(self, act: Act) -> tuple[Tokens, frozenset[Tokens]]:
        return self._keys[act], frozenset(self._conditions(act))

    def _covers(self, act: Act) -> dict[Tokens, Cover]:
        if act not in self._covered:
            covers = act.version.covers(act) if self._is_small and act.version.file.language.is_code else ()
            self._covered[act] = {self.spelling.of(cover.tokens): cover for cover in covers}
        return self._covered[act]

    def _conditions(self, act: Act) -> dict[Tokens, Term]:
        guards = act.source.guards if isinstance(act.source, Operation) and self._is_small else ()
        return {key: term for guard in guards for key, term in self._terms_of(act.version, guard).items()}

    def _terms_of(self, version: Version, guard: Guard) -> dict[Tokens, Term]:
        if guard not in self._terms:
            nodes = operands(version.spelled_out(guard.condition), "and") if guard.condition else []
            self._terms[guard] = {self.spelling.of(version.tokens(node)): Term(node, guard) for node in nodes}
        return self._terms[guard]

    def _shift(self, old: Act, new: Act) -> Shift:
        was, now = self._conditions(old), self._conditions(new)
        return Shift(old, new, [was[key] for key in was if key not in now], [now[key] for key in now if key not in was])

    def _atoms(self, version: Version, nodes: Iterable[Expression | None]) -> list[Tokens]:
        """The simplest tests in some conditions, whichever way round they are put."""
        leaves = (leaf for node in nodes if node for leaf in operands(version.spelled_out(node), "and", "or"))
        return [min(self.spelling.of(version.tokens(form)) for form in (leaf, negated(leaf))) for leaf in leaves]

    def _tests(self, acts: Iterable[Act]) -> list[list[Tokens]]:
        return [self._atoms(act.version, [act.source.test]) for act in acts if isinstance(act.source, Guard)]

    def _guard_atoms(self, acts: Iterable[Act]) -> set[Tokens]:
        return {atom for atoms in self._tests(acts) for atom in atoms}

    def _drop_restructuring(self) -> None:
        """Guards may be merged, split or inverted, and a bare exit may replace an `else`, with all else as it was."""
        left = [act for act in self.old + self.new if act.kind != "guard"]
        if not self._is_small or any(act.kind != "exit" for act in left) or not (self.old or self.new):
            return
        if self._guard_atoms(self.old) != self._guard_atoms(self.new) or self._is_tested_in_another_order():
            return
        if _forks(self.old) != _forks(self.new) or self._rests_on_a_repeated_test(left):
            return
        moved = [*left, *(shift.new for shift in self._shifts)]
        keys = {self._keys[act] for act in moved if not _only_skips(act)}
        if any(one.kind != "guard" for one, _ in self.same) and all(map(self._runs_in_the_same_cases, keys)):
            self.old, self.new, self._shifts = [], [], []

    def _rests_on_a_repeated_test(self, exits: list[Act]) -> bool:
        """A test that is made twice, as `err != nil` often is, may give two answers."""
        counts = (Counter(atom for atoms in self._tests(one.acts) for atom in set(atoms)) for one in self.pair)
        repeated = {atom for count in counts for atom in count if count[atom] > 1}
        tests = [
            (act.version, guard.test)
            for act in exits
            if isinstance(act.source, Operation)
            for guard in act.source.guards[-1:]
        ]
        for shift in self._shifts:
            tests += [(shift.old.version, term.node) for term in shift.lost]
            tests += [(shift.new.version, term.node) for term in shift.gained]
        return any(repeated.intersection(self._atoms(version, [test])) for version, test in tests)

    def _is_tested_in_another_order(self) -> bool:
        """The first operand of `and` or `or` decides whether the second is evaluated."""
        was, now = (
            {two for atoms in self._tests(side) for two in combinations(atoms, 2)} for side in (self.old, self.new)
        )
        return any((second, first) in now for first, second in was - now)

    def _runs_in_the_same_cases(self, key: Tokens) -> bool:
        """By a table of truth, in which a set of cases is a number with a bit for each."""
        sides = [[act for act in version.acts if self._keys[act] == key] for version in self.pair]
        terms = {act: [term.node for term in self._conditions(act).values()] for side in sides for act in side}
        atoms = {atom for act, nodes in terms.items() for atom in self._atoms(act.version, nodes)}
        if len(atoms) > _MOST_ATOMS:
            return False
        every = (1 << (1 << len(atoms))) - 1
        columns = {atom: every // ((1 << (1 << turn)) + 1) for turn, atom in enumerate(atoms)}

        def cases(version: Version, node: Expression) -> int:
            if isinstance(node, Binary) and node.operator in ("and", "or"):
                return reduce(and_ if node.operator == "and" else or_, (cases(version, one) for one in node.operands))
            (atom,) = self._atoms(version, [node])
            return columns[atom] ^ (0 if atom == self.spelling.of(version.tokens(node)) else every)

        was, now = (
            reduce(or_, (reduce(and_, (cases(act.version, one) for one in terms[act]), every) for act in side), 0)
            for side in sides
        )
        return was == now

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

    def uncoverings(self) -> Iterator[Uncovering]:
        """One for each change of blocks, unless it is only that a block's own head or handler was edited."""
        edited = {(act.version, act.line) for act in self.old + self.new}
        has_new_handler = any(act.head == ("handler",) for act in self.old + self.new)
        told = set[frozenset[Tokens]]()
        for old, new in sorted(self.same, key=lambda acts: acts[1].position):
            was, now = self._covers(old), self._covers(new)
            keys = frozenset(key for key in was.keys() ^ now.keys() if key[0] != "try" or not has_new_handler)
            lost, gained = ([side[key] for key in side if key in keys] for side in (was, now))
            heads = {(act.version, one.line) for act, side in ((old, lost), (new, gained)) for one in side}
            if keys and keys not in told and not (lost and gained and heads <= edited):
                told.add(keys)
                yield Uncovering(old, new, lost, gained)

    def steady(self) -> list[tuple[Act, Act]]:
        """The acts that are the same, and that both sides have equally often, so that it is known which is which."""
        was, now = (Counter(self._keys[act] for act in version.acts) for version in self.pair)
        return [(old, new) for old, new in self.same if was[self._keys[old]] == now[self._keys[old]]]

    def stands_for(self, call: Act, moved: list[Act], helper: Version) -> bool:
        """Whether a call runs where the acts that moved into its function did, and in the same turn."""
        first = min((act for act in moved if act.kind != "guard"), key=lambda act: act.position, default=None)
        if first is None:
            return False
        inside = {id(act.source.test) for act in moved if isinstance(act.source, Guard)}
        conditions = {key for key, term in self._conditions(first).items() if id(term.guard.test) not in inside}
        has_covers = any(map(helper.covers, helper.acts))
        is_covered_alike = has_covers or self._covers(first).keys() == self._covers(call).keys()
        sides = (pair if first.version is self.pair.old else pair[::-1] for pair in self.steady())
        is_in_turn = all(
            (one.position < first.position) == (other.position < call.position)
            for one, other in sides
            if one.kind in ("call", "store")
        )
        return conditions == self._conditions(call).keys() and is_covered_alike and is_in_turn

    def rewritten(self) -> set[Act]:
        """The acts that have no equal, or have one only when variables stand for their values."""
        names = self.spelling.names
        kept = {act for old, new in self.same if names(old.tokens) == names(new.tokens) for act in (old, new)}
        keys = {key for act, key in self._keys.items() if act not in kept}  # of several alike, any may be the new one
        return {act for act, key in self._keys.items() if key in keys or act.version.predicates_in(act)}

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
        """Whether what a guard is shown to lead to now happens in fewer cases or in more, where its terms show that."""
        if not (isinstance(old.source, Guard) and isinstance(new.source, Guard)):
            return ""
        outcome = new.version.outcome(new.source)
        shown = outcome or new.version.otherwise(new.source)
        verb = _VERBS.get(shown.head[0], "leaves") if shown and shown.kind == "exit" else "runs"
        for operator in ("and", "or"):
            was, now = (
                {
                    self.spelling.of(version.tokens(one))
                    for one in operands(version.spelled_out(guard.condition), operator)
                }
                for version, guard in zip(self.pair, (old.source, new.source), strict=True)
                if guard.condition
            )
            if was != now and (was < now or now < was):
                is_wider = (was < now) == (operator == "or")
                return f"{verb} {'more' if is_wider == (shown is outcome) else 'less'} often"
        return ""


def _only_skips(act: Act) -> bool:
    """Whether the conditions of what follows an exit say all that it does. To return in a loop ends the loop too."""
    guards = act.source.guards if isinstance(act.source, Operation) else []
    return act.tokens == ("continue",) or (act.tokens == ("return",) and all(one.kind != "loop" for one in guards))


def _forks(acts: list[Act]) -> list[Tokens]:
    """Its loops and handlers, which no `if` can stand for."""
    return [act.head for act in acts if act.kind == "guard" and act.head != ("if",)]


def operands(node: Expression, *operators: str) -> list[Expression]:
    if isinstance(node, Binary) and node.operator in operators:
        return [leaf for operand in node.operands for leaf in operands(operand, *operators)]
    return [node]
