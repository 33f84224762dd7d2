"""Which symbol before a change is which after it, and which names it only respelled or moved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.review.behaviour.acts import Act, Tokens, Version, shape_of
from ethogram_handbook.review.change import Edit

_LEAST_LIKENESS = 0.6
_MOST_COMPARISONS = 40_000
_LONGEST_INLINED = 300


class Pair(NamedTuple):
    old: Version
    new: Version


class Matching:
    def __init__(self, edits: list[Edit]) -> None:
        self.pairs: list[Pair] = []
        self.removed: list[Version] = []
        self.added: list[Version] = []
        for edit in edits:
            self._match_by_name(edit)
        self._moved: set[str] = set()
        self._renamed: dict[str, str] = {}
        self._match_by(lambda one: (one.symbol.name, one.symbol.kind))
        self._match_by(lambda one: (one.symbol.short, _outline(one)))
        self._match_by(lambda one: (one.symbol.kind, (one.acts and _outline(one)) or id(one)))
        self._match_by_likeness()
        self._locals = {pair: self._respellings(pair) for pair in self.pairs}
        constants = (one for one in (*self.removed, *self.added) if one.symbol.kind == "variable" and one.acts)
        self._constants = {f"@{one.symbol.name}": one.acts[0] for one in constants if len(one.acts) == 1}

    def _match_by_name(self, edit: Edit) -> None:
        old, new = _versions(edit.old), _versions(edit.new)
        self.removed += (version for key, version in old.items() if key not in new)
        self.added += (version for key, version in new.items() if key not in old)
        pairs = (Pair(version, new[key]) for key, version in old.items() if key in new)
        self.pairs += (pair for pair in pairs if _source(pair.old) != _source(pair.new))

    def _match_by(self, key: Callable[[Version], Hashable]) -> None:
        waiting = defaultdict(list)
        for version in reversed(self.added):
            waiting[key(version)].append(version)
        self._take([Pair(old, waiting[key(old)].pop()) for old in self.removed if old.index and waiting[key(old)]])

    def _match_by_likeness(self) -> None:
        if len(self.removed) * len(self.added) > _MOST_COMPARISONS:
            return  # they are reported as removed and added
        shapes = {one: Counter(_outline(one)) for one in (*self.removed, *self.added) if len(one.acts) > 2}
        scored = [
            (2 * (shapes[old] & shapes[new]).total() / (len(old.acts) + len(new.acts)), Pair(old, new))
            for old in self.removed
            for new in self.added
            if old in shapes and new in shapes and old.symbol.kind == new.symbol.kind
        ]
        pairs, taken = [], set[Version]()
        for likeness, pair in sorted(scored, key=lambda one: -one[0]):
            if likeness >= _LEAST_LIKENESS and taken.isdisjoint(pair):
                pairs.append(pair)
                taken.update(pair)
        self._take(pairs)

    def _take(self, pairs: list[Pair]) -> None:
        taken = {version for pair in pairs for version in pair}
        self.removed = [version for version in self.removed if version not in taken]
        self.added = [version for version in self.added if version not in taken]
        self.pairs += pairs
        for old, new in pairs:
            names = zip(reversed(old.symbol.name.split(".")), reversed(new.symbol.name.split(".")), strict=False)
            for was, now in names:
                if was == old.symbol.short or was not in new.file.facts.by_short_name:
                    self._rename(was, now)
            if old.file.path != new.file.path:
                self._moved.add(f"@{new.symbol.short}")

    def _rename(self, was: str, now: str) -> None:
        if was != now:
            self._renamed |= {f"@{was}": f"@{now}", f"={was}": f"={now}"}

    def _respellings(self, pair: Pair) -> dict[str, str]:
        """Its renamed locals. Renamed parameters, fields and imports are noted for the whole change."""
        old, new = pair
        found: dict[str, str] = {}
        for was, now in zip(old.symbol.parameters, new.symbol.parameters, strict=False):
            if was.name not in _parameters(new) and now.name not in _parameters(old):
                found[f"${was.name}"], self._renamed[f"={was.name}"] = f"${now.name}", f"={now.name}"
        for (gone, come), _ in Counter(_differing_names(pair)).most_common():
            if gone in new.names or come in old.names or gone in found or come in found.values():
                continue
            if gone[0] == "$":
                found[gone] = come
            elif (
                gone[0] == "@"
                and _is_only_in(gone[1:], old.file, new.file)
                and _is_only_in(come[1:], new.file, old.file)
            ):
                self._rename(gone[1:], come[1:])
        return found

    def spelling(self, pair: Pair | None = None) -> "Spelling":
        inlined, renamed = self._constants, self._renamed
        if pair:
            renamed = renamed | self._locals[pair]
            old, new = ({renamed.get(name, name) for name in version.names} for version in pair)
            inlined = inlined | {
                name: act for name, act in _temporaries(pair) if renamed.get(name, name) not in old & new
            }
        return Spelling(renamed, self._moved, inlined)


class Spelling:
    """Writes both sides of a change in the same words. A variable that only one side has stands for its value."""

    def __init__(self, renamed: dict[str, str], moved: set[str], inlined: dict[str, Act]) -> None:
        self._renamed, self._moved, self._inlined = renamed, moved, inlined

    def definitions_in(self, act: Act) -> list[Act]:
        """The assignments of such variables that an act reads."""
        found = [act]
        for one in found:
            named = (self._inlined.get(token) for token in (one.value if one.kind == "local" else one.tokens))
            found += (other for other in dict.fromkeys(named) if other and other not in found)
        return found[1:]

    def names(self, tokens: Tokens) -> Tokens:
        """With no variable replaced by its value, as for what is assigned to."""
        return tuple(self._renamed.get(token, token) for token in tokens)

    def of(self, tokens: Tokens) -> Tokens:
        found: list[str] = []
        pending, room = list(reversed(tokens)), len(tokens) + _LONGEST_INLINED
        while pending:
            token = pending.pop()
            is_member = found[-1:] == ["."]
            if token in self._inlined and not is_member and (room := room - len(self._inlined[token].value)) > 0:
                pending += reversed(self._inlined[token].value)
                continue
            token = self._renamed.get(token, token)
            if is_member and token in self._moved and _drop_module(pending):
                found.pop()
            found.append(token)
        return tuple(found)


def _drop_module(pending: list[str]) -> bool:
    """Take away the dotted name that comes next, as what has moved may now be named through another module."""
    at = len(pending) - 1
    while at > 1 and pending[at] == ".":
        at -= 2
    if pending[at][0] != "@":
        return False
    del pending[at:]
    return True


def _versions(file: File) -> dict[tuple[str, int], Version]:
    """Of several symbols with one name, such as a getter and a setter, each is told by its turn."""
    turns, found = Counter[str](), {}
    tests = tuple(f"{symbol.name}." for symbol in file.facts.symbols if symbol.is_test)
    for index, symbol in enumerate(file.facts.symbols):
        if not symbol.is_test and not symbol.name.startswith(tests):
            turns[symbol.name] += 1
            found[symbol.name, turns[symbol.name]] = Version(file, index)
    return found


def _source(version: Version) -> list[str]:
    return version.file.lines[version.symbol.start - 1 : version.symbol.end]


def _parameters(version: Version) -> set[str]:
    return {parameter.name for parameter in version.symbol.parameters}


def _outline(version: Version) -> tuple[Tokens, ...]:
    """What it does, whatever it and its locals are called."""
    own = f"@{version.symbol.short}"
    return tuple(shape_of(tuple("@" if one == own else one for one in act.tokens), "$") for act in version.acts)


def _differing_names(pair: Pair) -> Iterator[tuple[str, str]]:
    old, new = ([shape_of(act.tokens) for act in version.acts] for version in pair)
    for start, other, length in SequenceMatcher(None, old, new, autojunk=len(old) > 500).get_matching_blocks():
        for was, now in zip(pair.old.acts[start : start + length], pair.new.acts[other:], strict=False):
            yield from (names for names in zip(was.tokens, now.tokens, strict=True) if names[0] != names[1])


def _is_only_in(name: str, file: File, other: File) -> bool:
    """Whether only this version of a file defines a name. To import another thing is not to rename it."""

    def defines(one: File) -> bool:
        bindings = (scope.names.get(name) for scope in one.facts.scopes.values())
        return any(binding and binding.marks.is_state for binding in bindings) or name in one.facts.by_short_name

    return defines(file) and not defines(other)


def _temporaries(pair: Pair) -> Iterator[tuple[str, Act]]:
    """The locals that are given a value once."""
    for version in pair:
        assigned = Counter(act.head for act in version.acts if act.kind in ("local", "default"))
        for act in (act for act in version.acts if act.kind == "local" and assigned[act.head] == 1):
            if act.head[0] not in act.value and act.head[0][1:] not in _parameters(version):
                yield act.head[0], act
