"""Which symbol before a change is which after it, and which names it only respelled or moved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.operations import Operation
from ethogram_handbook.model.scopes import Scope, Slot
from ethogram_handbook.review.behaviour.acts import Act, Tokens, Version, holds, shape_of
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
        self.versions: dict[tuple[File, int], Version] = {}
        self._now: dict[Version, Version] = {}
        self._edits = {edit.path: edit for edit in edits}
        for edit in edits:
            self._match_by_name(edit)
        self._moved: set[str] = set()
        self._renamed: dict[str, str] = {}
        self._match_by(lambda one: (one.symbol.name, one.symbol.kind))
        self._match_classes()
        self._match_by(self._name_now)
        self._match_by(lambda one: (self._home(one), one.symbol.short, _outline(one)))
        self._match_by(lambda one: (self._home(one), one.symbol.kind, (one.acts and _outline(one)) or id(one)))
        self._match_by_likeness()
        self._locals = {pair: self._respellings(pair) for pair in self.pairs}
        self._match_by(self._name_now)  # callers have shown what else was renamed
        known = len(self.pairs)
        self._match_by(self._place)
        self._replacements = set(self.pairs[known:])
        self._locals |= {pair: self._respellings(pair) for pair in self.pairs if pair not in self._locals}
        self._by_new = {pair.new: pair for pair in self.pairs}
        self._alone = {*self.removed, *self.added}
        self._lend_predicates()
        constants = (one for one in (*self.removed, *self.added) if one.symbol.kind == "variable" and one.acts)
        self._constants = {f"@{one.symbol.name}": one.acts[0] for one in constants if len(one.acts) == 1}

    def _match_by_name(self, edit: Edit) -> None:
        old, new = _versions(edit.old), _versions(edit.new)
        self.versions |= {(one.file, one.index): one for one in (*old.values(), *new.values())}
        self._now |= {version: new[key] for key, version in old.items() if key in new}
        self.removed += (version for key, version in old.items() if key not in new)
        self.added += (version for key, version in new.items() if key not in old)
        pairs = (Pair(version, new[key]) for key, version in old.items() if key in new)
        self.pairs += (pair for pair in pairs if _source(pair.old) != _source(pair.new))

    def _match_by(self, key: Callable[[Version], Hashable]) -> None:
        waiting = defaultdict(list)
        for version in reversed(self.added):
            waiting[key(version)].append(version)
        self._take([Pair(old, waiting[key(old)].pop()) for old in self.removed if old.index and waiting[key(old)]])

    def _name_now(self, version: Version) -> Hashable:
        names = (self._renamed.get(f"@{name}", f"@{name}") for name in version.symbol.name.split("."))
        return version.symbol.kind, *names

    def _place(self, version: Version) -> Hashable:
        """A function with the same parameters, whose head was written over another's, is held against that one."""
        edit, symbol = self._edits[version.file.path], version.symbol
        hunks = (one for one in edit.hunks if symbol.start in (one.went if version.file is edit.old else one.came))
        hunk = next(hunks, None) if symbol.kind == "function" and symbol.parameters else None
        return (edit.path, hunk, symbol.parent, symbol.parameters) if hunk else id(version)

    def _home(self, version: Version) -> str:
        """What holds it, if both sides have that. To go to another class or section is more than a move."""
        edit, parent = self._edits[version.file.path], version.symbol.parent
        return parent if parent and edit.old.symbol(parent) and edit.new.symbol(parent) else ""

    def _match_classes(self) -> None:
        """A class is known by the names of its members."""
        old, new = ([one for one in side if one.symbol.kind == "class"] for side in (self.removed, self.added))
        if len(old) * len(new) <= _MOST_COMPARISONS:
            names = {one: Counter(member.symbol.short for member in self.members(one)) for one in old + new}
            self._take_alike({one: found for one, found in names.items() if found})

    def _match_by_likeness(self) -> None:
        if len(self.removed) * len(self.added) <= _MOST_COMPARISONS:  # or else they are reported as removed and added
            every = (*self.removed, *self.added)
            self._take_alike({one: Counter(_outline(one)) for one in every if len(one.acts) > 2})

    def _take_alike(self, shapes: Mapping[Version, Counter[Any]]) -> None:
        scored = [
            (2 * (shapes[old] & shapes[new]).total() / (shapes[old].total() + shapes[new].total()), Pair(old, new))
            for old in self.removed
            if old in shapes
            for new in self.added
            if new in shapes and old.symbol.kind == new.symbol.kind and self._home(old) == self._home(new)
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
        self._now |= dict(pairs)
        for old, new in pairs:
            names = zip(reversed(old.symbol.name.split(".")), reversed(new.symbol.name.split(".")), strict=False)
            for was, now in names:
                if was == old.symbol.short or was not in new.file.facts.by_short_name:
                    self._rename(was, now)
            if old.file.path != new.file.path:
                self._moved.add(f"@{new.symbol.short}")

    def _lend_predicates(self) -> None:
        simple = (one for one in (*self.removed, *self.added) if [act.head for act in one.acts] == [("return",)])
        by_file = grouped(simple, lambda one: one.file)
        for version in (version for pair in self.pairs for version in pair if version.file in by_file):
            named = {one.symbol.short: one for one in by_file[version.file] if f"@{one.symbol.short}" in version.names}
            version.adopt(named)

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
        if len(old.parameters) == len(new.parameters):
            names = zip(old.parameters, new.parameters, strict=True)
            found |= {
                f"${was}": f"${now}" for was, now in names if was not in new.parameters and now not in old.parameters
            }
        for (gone, come), _ in Counter(_differing_names(pair) if old.names - new.names else ()).most_common():
            if gone in new.names or come in old.names or gone in found or come in found.values():
                continue
            if gone[0] == "$":
                if gone[1:] not in new.parameters and come[1:] not in old.parameters:
                    found[gone] = come
            elif (
                gone[0] == "@"
                and _is_only_in(gone[1:], old.file, new.file)
                and _is_only_in(come[1:], new.file, old.file)
            ):
                self._rename(gone[1:], come[1:])
        return found

    def now(self, version: Version) -> Version:
        """What it has become. One that is gone, or is of the new side, stands for itself."""
        return self._now.get(version, version)

    def is_told_whole(self, version: Version) -> bool:
        """Whether it is, or is in, a function, class or file that is new or gone."""
        if version.symbol.kind == "variable" and version in self._alone:
            holder = self.versions.get((version.file, version.file.facts.named.get(version.symbol.parent, 0)))
            return holder in self._alone
        return version in self._alone

    def members(self, version: Version) -> list[Version]:
        return self._members.get((version.file, version.symbol.name), [])

    @cached_property
    def _members(self) -> dict[tuple[File, str], list[Version]]:
        return grouped((one for one in self.versions.values() if one.index), lambda one: (one.file, one.symbol.parent))

    def redirected(self, old: File, new: File) -> list[str]:
        """The names that a file now has from elsewhere, and not because they were moved or renamed."""
        was, now = (file.facts.scopes.get("", Scope()).names for file in (old, new))
        followed = self._moved.union(self._renamed.values())
        others = (name for name in was if name in now and was[name].sources != now[name].sources)
        return [name for name in others if f"@{name}" not in followed]

    def unhooked(self) -> Iterator[Pair]:
        """What has another name that no use followed, where a base class or a decorator may know it by its name."""
        for pair in (pair for pair in self.pairs if pair.old.symbol.short != pair.new.symbol.short):
            symbol, scope = pair.new.symbol, pair.new.file.facts.scopes.get(pair.new.symbol.parent)
            bases = scope.get(Slot.BASES) if scope and symbol.parent else None
            is_hook = (bases and bases.sources) or symbol.decorators or pair.old.symbol.short.endswith("__")
            users = (new for _, new in self.pairs if new.symbol.short != symbol.short)
            if (is_hook or pair in self._replacements) and all(
                user.names.isdisjoint((f"@{symbol.short}", f"={symbol.short}")) for user in users
            ):
                yield pair

    def respelling(self, version: Version) -> Callable[[str], str]:
        """What a plain word in a symbol of the new side has become."""
        pair = self._by_new.get(version)
        own = {was[1:]: now[1:] for was, now in self._locals[pair].items()} if pair else {}
        return lambda word: own.get(word) or self._renamed_words.get(word, word)

    @cached_property
    def _renamed_words(self) -> dict[str, str]:
        return {was[1:]: now[1:] for was, now in self._renamed.items()}

    def spelling(self, pair: Pair | None = None) -> "Spelling":
        inlined, renamed = self._constants, self._renamed
        if pair:
            renamed = renamed | self._locals[pair]
            old, new = ({renamed.get(name, name) for name in version.names} for version in pair)
            inlined = inlined | {
                name: act
                for name, act in _temporaries(pair)
                if renamed.get(name, name) not in old & new and _can_be_inlined(act)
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


def _can_be_inlined(assignment: Act) -> bool:
    """Whether its value is the same where it is read. A call may give another each time, or after other calls."""
    acts = assignment.version.acts
    readers = [act for act in acts if act is not assignment for token in act.tokens if token == assignment.head[0]]
    between = [act for act in acts if readers and assignment.line < act.line < readers[-1].line]
    if "call" not in assignment.value:
        return not any(act.kind in ("store", "local") and holds(assignment.value, act.head) for act in between)
    is_once = len({act.line for act in readers}) == 1 and all(
        one.tokens.count(assignment.head[0]) == 1 for one in readers
    )
    is_next = all(act.kind == "local" for act in between)
    return is_once and is_next and _repeats(readers[0]) == _repeats(assignment)


def _repeats(act: Act) -> list[int]:
    """The lines of the loops and closures around it."""
    source = act.source
    guards = source.guards if isinstance(source, Operation) else act.version.file.facts.guards_at(act.line)
    return [guard.line for guard in guards if guard.kind in ("loop", "closure")]
