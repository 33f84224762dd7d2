"""Tests that compare something with a named limit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ethogram_handbook.claims.units import vocabulary as words
from ethogram_handbook.claims.units.vocabulary import words_in
from ethogram_handbook.model.facts import Branch, FileFacts

_COMPARES = re.compile(r"(?<![-=<>])[<>](?![<>])|\brange\(|\.\.")
_IS_SET = re.compile(r"[<>]=? *[01]\b(?!\.)|\b0 *<=?")
_QUOTED = re.compile(r"(?<![\[(])(?:\"[^\"]*\"|'[^']*')")
_LEAVING = frozenset({"raise", "return", "fail", "exit", "stop"})


@dataclass(frozen=True)
class Bound:
    """A branch that compares something with a named limit."""

    branch: Branch
    name: str
    weight: float  # how likely it is to bound a whole run
    leaves: bool
    is_alone: bool  # no other condition stands around it

    @property
    def told(self) -> str:
        """A bound that stands under other conditions is only said to be tested."""
        if self.branch.kind == "loop":
            return f"goes on only `{self.branch.test}`"
        return f"{'stops when' if self.leaves and self.is_alone else 'tests'} `{self.branch.test}`"


def bounds_in(facts: FileFacts, among: Iterable[Branch] | None = None) -> Iterator[Bound]:
    for branch in facts.branches if among is None else among:
        if branch.kind not in ("if", "loop") or not (_COMPARES.search(branch.test) or "xceed" in branch.test):
            continue
        test = _QUOTED.sub("", branch.test)
        names = [name for name in re.findall(r"\w+", test) if words.BOUNDS.intersection(words_in(name))]
        names = [name for name in names if name not in ("max", "Max") and not name.endswith(("Exceeded", "Error"))]
        if not names:
            continue
        name = max(names, key=_weight_of)
        weight = max(_weight_of(name), 0.7 * _weight_of(test))
        if _COMPARES.search(_IS_SET.sub("", test)) or "xceed" in test:
            ending = (note for note in facts.notes if note.end == branch.end and note.kind != "handler")
            is_direct = facts.conditions_at(branch.end)[-1:] == [branch]
            leaves = branch.kind == "loop" or (is_direct and any(note.action in _LEAVING for note in ending))
            around = (one for one in facts.conditions_at(branch.line) if one.kind in ("if", "else", "case", "handler"))
            yield Bound(branch, name, weight, leaves, all(one == branch for one in around))


def _weight_of(name: str) -> float:
    said = words_in(name)
    if {"depth", "length", "len", "size", "char", "byte", "line", "width"}.intersection(said):
        return 0.1
    return 1.0 if words.COUNTED.intersection(said) else 0.45 if words.SPENT.intersection(said) else 0.15
