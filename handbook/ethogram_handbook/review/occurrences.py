"""Where each name stands in a file's code, what is done with it there, and what it stands beside.

It is read from the trees and the uses, one function at a time, so comments hold no names.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.trees import Expression, Statement, last_name, text_of
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import whole

_A_NAME = re.compile(r"-{0,2}[^\W\d][\w-]{1,60}")
COMMENT = re.compile(r"\s*(?:#|//|/?\*|--|<!--)")
_FLAGS = -1  # the group of the flags and keys that a file declares
OWN = ("self", "this", "cls", "Self")


class Role(StrEnum):
    IMPORT = "import"
    DEFINITION = "definition"  # of a function or a class
    FIELD = "field"  # a class's or a module's variable, or a flag, where it is declared
    PARAMETER = "parameter"
    LOCAL = "local"  # a local variable is given a value
    WRITE = "write"  # so is an attribute or a key
    ENTRY = "entry"  # a keyword argument, or a key of a new record
    CALL = "call"
    MEMBER = "member"  # an attribute or a key is read
    READ = "read"  # a bare name is read
    TEXT = "text"  # a string that could be a name


DECLARING = (Role.DEFINITION, Role.FIELD, Role.PARAMETER)
READING = (Role.CALL, Role.MEMBER, Role.READ, Role.TEXT)


class Occurrence(NamedTuple):
    key: str
    name: str
    line: int
    owner: int
    role: Role
    holder: str = ""
    """What it is taken from, declared in or, for an entry, given to."""
    group: int = 0
    """Tells apart the file's lists: of arguments, entries, items, parameters or members. A call has its arguments'."""
    passed_to: str = ""


@lru_cache(maxsize=1 << 16)
def key_of(name: str) -> str:
    """What `maxTurns`, `MAX_TURNS` and `--max-turns` have in common."""
    return name.replace("_", "").replace("-", "").lower()


def called_as(symbol: Symbol) -> str:
    """A constructor is called by its class's name."""
    return symbol.parent.rpartition(".")[2] if symbol.short in CONSTRUCTORS else symbol.short


@lru_cache(maxsize=400)
def names_in(file: File) -> "Names":
    return Names(file)


@lru_cache(maxsize=400)
def _already_read(key: bytes) -> "tuple[dict[int, _Reading], dict[str, list[Occurrence]]]":
    """The same few files are read by check after check, so the latest are kept, by their content."""
    return {}, {}


class Names:
    def __init__(self, file: File) -> None:
        self.file = file
        self._readings, self._named = _already_read(file.key)

    def of(self, name: str) -> list[Occurrence]:
        """Those of a name, in any spelling, by line."""
        if (key := key_of(name)) not in self._named:
            bodies = dict.fromkeys(map(self._body_of, self.file.terms.by_symbol(whole(name))))
            found = (one for body in bodies for one in self._reading(body).by_key.get(key, ()))
            self._named[key] = sorted(found, key=lambda one: one.line)
        return self._named[key]

    def on(self, line: int) -> list[Occurrence]:
        return self._around(line).by_line.get(line, []) if self.file.facts.symbols else []

    def within(self, owner: int) -> list[Occurrence]:
        """Those of a function, or of the class or module that declares a variable."""
        return self._reading(self._body_of(owner)).found

    def lines_with(self, word: re.Pattern[str]) -> list[int]:
        """The lines where some text stands outside comments."""
        lines = [number for number, code in enumerate(self.file.lines, 1) if word.search(code)]
        if not self.file.language.is_code:
            return lines
        if not self.file.facts.code:
            return [line for line in lines if not COMMENT.match(self.file.lines[line - 1])]
        return [line for line in lines if any(word.search(text) for text in self._said_on(line))]

    def _said_on(self, line: int) -> Iterator[str]:
        yield from (one.name for one in self.on(line))
        yield from (f'"{text}"' for start, end, text in self._around(line).texts if start <= line <= end)

    def _around(self, line: int) -> "_Reading":
        return self._reading(self._body_of(self.file.facts.owner_of(line, line)))

    def _body_of(self, owner: int) -> int:
        facts = self.file.facts
        while owner and facts.symbols[owner].kind not in ("function", "class"):
            owner = facts.named.get(facts.symbols[owner].parent, 0)
        return owner

    def _reading(self, body: int) -> "_Reading":
        if body not in self._readings:
            self._readings[body] = _Reading(self.file, body, *self._members.get(body, ((), ())))
        return self._readings[body]

    @cached_property
    def _members(self) -> dict[int, tuple[list[int], list[int]]]:
        """The symbols and the uses of each body, by their indexes."""
        found: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        bodies = [self._body_of(index) for index in range(len(self.file.facts.symbols))]
        for index, body in enumerate(bodies):
            found[body][0].append(index)
        for index, use in enumerate(self.file.facts.uses):
            found[bodies[use.owner]][1].append(index)
        return found


class _Reading:
    """Of one function, class or module."""

    def __init__(self, file: File, body: int, symbols: Iterable[int], uses: Iterable[int]) -> None:
        self._file, self._facts, self._owner, self._end = file, file.facts, body, 0
        self._groups = count((body + 1) << 20)
        self._parameters = next(self._groups)
        self.found: list[Occurrence] = []
        self.texts: list[tuple[int, int, str]] = []
        """Each string, with the lines that it may stand on."""
        for index in filter(None, symbols):
            self._declared(index)
        self._code(self._facts.code.get(body, ()))
        self._other_uses(uses)
        self.by_key: dict[str, list[Occurrence]] = defaultdict(list)
        self.by_line: dict[int, list[Occurrence]] = defaultdict(list)
        for one in self.found:
            self.by_key[one.key].append(one)
            self.by_line[one.line].append(one)

    def _add(self, name: str, line: int, role: Role, holder: str = "", group: int = 0, passed_to: str = "") -> None:
        if len(name) > 1 and name not in OWN:
            self.found.append(Occurrence(key_of(name), name, line, self._owner, role, holder, group, passed_to))

    def _declared(self, index: int) -> None:
        symbol, self._owner = self._facts.symbols[index], index
        lines = range(symbol.start, min(symbol.end, symbol.start + 60) + 1)
        naming = (n for n in lines if symbol.short in (code := self._file.lines[n - 1]) and not COMMENT.match(code))
        role = Role.DEFINITION if symbol.kind in ("function", "class") else Role.FIELD
        group = 1 + self._facts.named.get(symbol.parent, 0)
        self._add(symbol.short, next(naming, symbol.start), role, symbol.parent.rpartition(".")[2], group)

    def _other_uses(self, indexes: Iterable[int]) -> None:
        """Imports, types, and what templates and queries name."""
        seen, lines = {(one.key, one.line) for one in self.found}, self._file.lines
        declared = {(one.name, one.line) for one in self.found if one.role is Role.FIELD}
        for use in (self._facts.uses[index] for index in indexes):
            role, self._owner = Role.IMPORT if use.kind is UseKind.IMPORT else Role.READ, use.owner
            if isinstance(use.subject, Named):
                names, role = [use.subject.name], Role.FIELD if use.kind is UseKind.DEFINE else Role.TEXT
            else:
                names = [] if use.is_implied else use.names
            for name in names:
                line = use.line
                if role is Role.IMPORT:
                    line = next((n for n, code in enumerate(lines[line - 1 : line + 60], line) if name in code), line)
                is_new = (key_of(name), line) not in seen or (role is Role.FIELD and (name, line) not in declared)
                if is_new and line <= len(lines) and name in lines[line - 1]:
                    seen.add((key_of(name), line))
                    self._add(name, line, role, "", _FLAGS if role is Role.FIELD else 0)

    def _code(self, code: Iterable[Statement]) -> None:
        for statement in code:
            self._owner = statement.owner
            if isinstance(statement, trees.Fork):
                self._fork(statement)
                continue
            self._end = statement.end
            if isinstance(statement, trees.Assignment):
                self._target(statement.target, statement.how)
            self._read(statement.value)

    def _fork(self, fork: trees.Fork) -> None:
        self._read(fork.subject)
        group = next(self._groups) if fork.kind in ("match", "switch") else 0
        for arm in fork.arms:
            self._owner, self._end = fork.owner, arm.line
            self._read(arm.test, group)
            self._read(arm.only_if)
            self._code(arm.code)

    def _target(self, target: Expression, how: str) -> None:
        symbol = self._facts.symbols[self._owner]
        match target:
            case trees.Name() if how == "parameter":
                self._add(target.name, target.line, Role.PARAMETER, called_as(symbol), self._parameters)
            case trees.Name() if symbol.kind != "variable":
                self._add(target.name, target.line, Role.LOCAL)
            case trees.Attribute():
                self._add(target.name, target.line, Role.WRITE, last_name(target.value))
                self._read(target.value)
            case trees.Index() if text_of(target.index):
                self._add(text_of(target.index), target.line, Role.WRITE, last_name(target.value))
                self._read(target.value)
            case trees.Record():
                group = next(self._groups)
                for entry in target.entries:
                    self._add(entry.name, entry.line, Role.PARAMETER if how == "parameter" else Role.MEMBER, "", group)
            case trees.Setting():
                self._add(target.name, target.line, Role.FIELD, "", _FLAGS)
            case trees.Items():
                for item in target.items:
                    self._target(item, how)
            case trees.Index():
                self._read(target)

    def _read(self, node: Expression | None, group: int = 0, to: str = "") -> None:
        match node:
            case None:
                return
            case trees.Name():
                self._add(node.name, node.line, Role.READ, "", group, to)
            case trees.Attribute():
                self._add(node.name, node.line, Role.MEMBER, last_name(node.value), group, to)
                self._read(node.value)
            case trees.Index() if _A_NAME.fullmatch(text_of(node.index)):
                self._add(text_of(node.index), node.line, Role.MEMBER, last_name(node.value), group, to)
                self.texts.append((node.line, node.line, text_of(node.index)))
                self._read(node.value)
            case trees.Constant(value=str(text)):
                self.texts.append((node.line, max(node.line, self._end), text))
                if _A_NAME.fullmatch(text):
                    self._add(text, node.line, Role.TEXT, "", group, to)
            case trees.Call():
                self._call(node)
            case trees.Record():
                self._read(node.of_type)
                self._entries(node.entries, last_name(node.of_type) or to, next(self._groups))
            case trees.Closure():
                outer, self._parameters = self._parameters, next(self._groups)
                self._code(node.code)
                self._parameters = outer
            case _:
                if isinstance(node, trees.Template):
                    self.texts += (
                        (node.line, max(node.line, self._end), one) for one in node.parts if isinstance(one, str)
                    )
                inner = next(self._groups) if isinstance(node, trees.Items) else group
                for part in trees.parts(node):
                    self._read(part, inner, to)

    def _call(self, call: trees.Call) -> None:
        group, callee = next(self._groups), last_name(call.callee)
        receiver = call.callee.value if isinstance(call.callee, trees.Attribute) else None
        self._add(callee, call.line, Role.CALL, last_name(receiver), group)
        self._read(receiver if callee else call.callee)
        for argument in call.arguments:
            self._read(argument, group, callee)
        self._entries(call.keywords, callee, group)

    def _entries(self, entries: Iterable[trees.Entry], holder: str, group: int) -> None:
        for entry in entries:
            self.texts.append((entry.line, entry.line, entry.name))
            self._add(entry.name, entry.line, Role.ENTRY, holder, group)
            self._read(entry.key, group, holder)
            self._read(entry.value, group, holder)
