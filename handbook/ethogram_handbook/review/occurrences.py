"""Where each name stands in a file's code, what is done with it there, and what it stands beside.

It is read from the trees and the uses, one function at a time, so comments hold no names.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import count, pairwise
from operator import attrgetter
from string import punctuation
from typing import NamedTuple

from ethogram_handbook.index.excerpts import defining_line
from ethogram_handbook.index.files import File
from ethogram_handbook.model import trees
from ethogram_handbook.model.facts import CONSTRUCTORS, Symbol
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.trees import Expression, Statement, last_name, text_of
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import TOKEN, parts, whole
from ethogram_handbook.source.search import has_word

_LONGEST_NAME = 60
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
    HOLE = "hole"  # a variable of a template


DECLARING = (Role.DEFINITION, Role.FIELD, Role.PARAMETER)
READING = (Role.CALL, Role.MEMBER, Role.READ, Role.TEXT, Role.HOLE)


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


def _could_be_a_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and text.replace("-", "_").isidentifier() and key_of(text)[:1].isalpha()


def rarest_part(text: str) -> str:
    """The name by which the index finds a path, an event or other text of several names."""
    return text if text.isidentifier() else max(TOKEN.findall(text), key=len, default=text)


def called_as(symbol: Symbol) -> str:
    """A constructor is called by its class's name."""
    return symbol.parent.rpartition(".")[2] if symbol.short in CONSTRUCTORS else symbol.short


def is_origin(file: File, one: Occurrence) -> bool:
    """Whether the name is given a value there that is not its own, handed on."""
    if one.role not in (Role.ENTRY, Role.WRITE, Role.LOCAL):
        return one.role is Role.FIELD and one.group < 0  # a flag or a key of the settings
    return not any(other.key == one.key and other.role in READING for other in names_in(file).on(one.line))


def nodes_on(file: File, line: int) -> Iterator[Expression]:
    """Every expression of the operations that include a line."""
    return (node for operation in file.facts.operations_at(line) for node in trees.walk(operation.value))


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
            found = (one for reading in self._holding(name, key) for one in reading.found if one.key == key)
            self._named[key] = sorted(found, key=lambda one: one.line)
        return self._named[key]

    def on(self, line: int) -> list[Occurrence]:
        return self._around(line).by_line.get(line, []) if self.file.facts.symbols else []

    def within(self, owner: int) -> list[Occurrence]:
        """Those of a function, or of the class or module that declares a variable."""
        return self._reading(self._body_of(owner)).found

    def spelling(self, word: str) -> list[Occurrence]:
        """Those that are just this word, or a query's form of it, as `-created` and `created__gte` are."""
        found = (one for reading in self._holding(word) for one in reading.found)
        return [one for one in found if word in (one.name, one.name.removeprefix("-").partition("__")[0])]

    def lines_with(self, word: str) -> list[int]:
        """Where code has it as a name or in a string. In other text, where it stands as a whole word."""
        lines = self.file.lines
        if self.file.language.family == "text":
            return [number for number, text in enumerate(lines, 1) if word in text and has_word(text, word, "-")]
        spans = (span for reading in self._holding(word) for span, text in reading.texts if has_word(text, word, "-"))
        said = {number for span in spans for number in span if has_word(self.file.source(number, number), word)}
        return sorted(said.union(one.line for one in self.spelling(word)))

    def strings_on(self, line: int) -> list[str]:
        """Those that may reach this line."""
        return self._around(line).texts_by_line.get(line, []) if self.file.facts.symbols else []

    def words_on(self, line: int) -> list[str]:
        """Those of its strings."""
        texts = self.strings_on(line)
        words = (word.strip(punctuation) for word in self.file.source(line, line)[:400].split()) if texts else ()
        words = (word.replace("'", '"').rpartition('"')[2] for word in words)
        return [word for word in words if word and any(word in text for text in texts)]

    def traits(self, line: int) -> frozenset[tuple[str, str]]:
        """What a line of code is made of, so that two can be compared whatever their layout."""
        found = {(one.name, beside) for one in self.on(line) for beside in (one.role, one.holder or one.passed_to)}
        found.update((sign, "sign") for sign in (self._around(line).signs.get(line, ()) if found else ()))
        return frozenset(pair for pair in (*found, *pairwise(["text", *self.words_on(line)])) if pair[1])

    def _holding(self, name: str, key: str = "") -> list["_Reading"]:
        """The index finds a word inside longer names too. With its `key`, the trees of such symbols are not read."""
        owners: Iterable[int] = self.file.terms.by_symbol(whole(rarest_part(name)))
        if key and len(parts(name)) == 1:
            symbols, source = self.file.facts.symbols, self.file.source
            texts = ((at, source(symbols[at].start, symbols[at].end)) for at in owners)
            owners = [at for at, text in texts if has_word(text.lower().replace("_", ""), key)]
        return list(map(self._reading, dict.fromkeys(map(self._body_of, owners))))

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
        self.texts: list[tuple[range, str]] = []
        """Each string, with the lines that it may stand on."""
        self.signs: dict[int, list[str]] = defaultdict(list)
        """The operators, numbers and exits of each line."""
        for index in filter(None, symbols):
            self._declared(index)
        self._code(self._facts.code.get(body, ()))
        self._other_uses(uses)

    @cached_property
    def by_line(self) -> dict[int, list[Occurrence]]:
        return grouped(self.found, attrgetter("line"))

    @cached_property
    def texts_by_line(self) -> dict[int, list[str]]:
        found = defaultdict(list)
        for span, text in self.texts:
            for line in span:
                found[line].append(text)
        return found

    def _text(self, text: str, line: int) -> None:
        """A string that is written in pieces takes more lines than it holds."""
        last = min(self._end, line + text.count("\n") + len(text) // 25)
        self.texts.append((range(line, max(line, last) + 1), text))

    def _add(self, name: str, line: int, role: Role, holder: str = "", group: int = 0, passed_to: str = "") -> None:
        if len(name) > 1 and name not in OWN:
            self.found.append(Occurrence(key_of(name), name, line, self._owner, role, holder, group, passed_to))

    def _declared(self, index: int) -> None:
        symbol, self._owner = self._facts.symbols[index], index
        role = Role.DEFINITION if symbol.kind in ("function", "class") else Role.FIELD
        group = 1 + self._facts.named.get(symbol.parent, 0)
        self._add(symbol.short, defining_line(self._file, symbol.start), role, symbol.parent.rpartition(".")[2], group)

    def _other_uses(self, indexes: Iterable[int]) -> None:
        """Imports, types, and what templates and queries name."""
        seen: set[tuple[str, int, Role | None]] = {(one.key, one.line, None) for one in self.found}
        declared = {(one.name, one.line) for one in self.found if one.role is Role.FIELD}
        for use in (self._facts.uses[index] for index in indexes):
            role, self._owner, line = Role.IMPORT if use.kind is UseKind.IMPORT else Role.READ, use.owner, use.line
            if isinstance(use.subject, Named):
                names, role = [use.subject.name], Role.FIELD if use.kind is UseKind.DEFINE else Role.TEXT
                role = Role.HOLE if use.subject.within == "template" else role
            else:
                names = [] if use.is_implied else use.names
            for name in names:
                key = (key_of(name), line, role if role is Role.HOLE else None)
                is_new = key not in seen or (role is Role.FIELD and (name, line) not in declared)
                if is_new and name in self._file.source(line, line):  # a chain may have names that it does not spell
                    seen.add(key)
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
            elif isinstance(statement, trees.Exit):
                self.signs[statement.start].append(statement.how)
            self._read(statement.value)

    def _fork(self, fork: trees.Fork) -> None:
        self._read(fork.subject)
        group = next(self._groups) if fork.kind in ("match", "switch") else 0
        for arm in fork.arms:
            self._owner, self._end = fork.owner, arm.line
            self.signs[arm.line].append(arm.kind)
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
            case trees.Index() | trees.Unary():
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
            case trees.Index() if _could_be_a_name(text_of(node.index)):
                self._add(text_of(node.index), node.line, Role.MEMBER, last_name(node.value), group, to)
                self._read(node.value)
            case trees.Constant(value=str(text)):
                self._text(text, node.line)
                if _could_be_a_name(text):
                    self._add(text, node.line, Role.TEXT, "", group, to)
            case trees.Constant():
                self.signs[node.line].append(str(node.value))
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
                    self._text("".join(one if isinstance(one, str) else " " * 25 for one in node.parts), node.line)
                elif isinstance(node, trees.Unary | trees.Binary | trees.Compare):
                    self.signs[node.line].append(node.operator)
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
            self._add(entry.name, entry.line, Role.ENTRY, holder, group)
            self._read(entry.key, group, holder)
            self._read(entry.value, group, holder)
