"""What an extractor learns from one file's bytes, in a form that is the same for every language.

Facts depend on nothing outside the file, so they are cached by content. Each field of `FileFacts` is stored and loaded
on its own, by its type, so a new kind of fact needs only a field here. Make it a `Fact` whose lines are called `line`,
`start` or `end`, and a notebook's are mapped back to its cells.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from typing import Final, Literal

from ethogram_handbook.model.chains import Fact
from ethogram_handbook.model.operations import Body, Guard, Operation
from ethogram_handbook.model.ordering import ordered
from ethogram_handbook.model.rendering import Dialect, render
from ethogram_handbook.model.scopes import Scope
from ethogram_handbook.model.trees import Expression, Fork, Statement
from ethogram_handbook.model.uses import Use

CONSTRUCTORS: Final = ("__init__", "constructor")
SymbolKind = Literal["module", "class", "function", "variable", "section"]


class ParameterKind(IntEnum):
    POSITIONAL = auto()
    KEYWORD_ONLY = auto()
    REST = auto()  # takes any further arguments by position
    REST_KEYWORDS = auto()


class Parameter(Fact, frozen=True):
    """As a caller sees it, so a method's receiver is none. Its default is the value of its operation."""

    name: str
    kind: ParameterKind = ParameterKind.POSITIONAL
    is_optional: bool = False

    @property
    def is_rest(self) -> bool:
        return self.kind in (ParameterKind.REST, ParameterKind.REST_KEYWORDS)

    def __str__(self) -> str:
        stars = {ParameterKind.REST: "*", ParameterKind.REST_KEYWORDS: "**"}.get(self.kind, "")
        return f"{stars}{self.name}{'=' if self.is_optional else ''}"


class Symbol(Fact, frozen=True):
    name: str  # dotted, inside the file; the file itself is symbol 0, named ""
    kind: SymbolKind
    start: int
    end: int
    doc: str = ""  # the first sentence of its documentation
    parameters: tuple[Parameter, ...] = ()
    decorators: tuple[str, ...] = ()
    is_test: bool = False  # a test that is written in a product file

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def parent(self) -> str:
        return self.name.rpartition(".")[0]


class Member(Fact, frozen=True):
    name: str  # a string's text, or the last name of a reference such as `Colour.RED`
    line: int
    is_text: bool = True
    value: str = ""  # the string that a named member stands for


EnumerationKind = Literal["enum", "union", "list", "keys", "cases"]


class Enumeration(Fact, frozen=True):
    """Two or more members of a set, written out together. `cases` is a `match`, a `switch` or a ladder of tests."""

    kind: EnumerationKind
    owner: int
    start: int
    end: int
    members: tuple[Member, ...]
    name: str = ""  # the variable or the keyword that it is given to, or what the cases test


class Declaration(Fact, frozen=True):
    """What other files can find this one by, without knowing its path. A language may add kinds of its own."""

    kind: str
    name: str
    detail: str = ""


MEMBER: Final = "member"  # of the class in `detail`. Every class's members are declared for it
FLAG: Final = "flag"  # the name that code reads a flag by, with the flag in `detail`
PARSED: Final = "parsed"  # a variable or a field of this name is given a parsed command line
COLUMN: Final = "column"  # of the table in `detail`
LISTENER: Final = "listener"  # for the event of this name
TAGGED: Final = "tagged"  # the class in `detail` has this tag
TESTED: Final = "tested"  # code compares this tag with the field or the key in `detail`, or else with a variable
PASSED: Final = "passed"  # a function is passed as this argument


def argument_key(callee: str, position_or_keyword: int | str) -> str:
    """What a function that is passed is filed under."""
    return f"{callee}({position_or_keyword})"


@dataclass
class FileFacts:
    symbols: list[Symbol] = field(default_factory=list)
    """Outer symbols come before those inside them."""
    scopes: dict[str, Scope] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    code: dict[int, list[Statement]] = field(default_factory=dict)
    """By the index of the function, class or module. Read it through `body` and `operations`."""
    dialect: Dialect = field(default_factory=lambda: "python")  # no class attribute, so that it loads as a part
    enumerations: list[Enumeration] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    problem: str = ""
    skipped: bool = False

    @staticmethod
    def refused(reason: str) -> "FileFacts":
        return FileFacts(problem=reason, skipped=True)

    @cached_property
    def named(self) -> dict[str, int]:
        """The index of each symbol. Of several with one name, such as a property's getter and setter, the first."""
        return {symbol.name: index for index, symbol in reversed(list(enumerate(self.symbols)))}

    @cached_property
    def by_short_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, symbol in enumerate(self.symbols):
            found.setdefault(symbol.short, []).append(index)
        return found

    @cached_property
    def _owners(self) -> list[int]:
        owners = [0] * (max((symbol.end for symbol in self.symbols), default=0) + 1)
        for index, symbol in enumerate(self.symbols):
            owners[symbol.start : symbol.end + 1] = [index] * (symbol.end + 1 - symbol.start)
        return owners

    def owner_of(self, start: int, end: int) -> int:
        """The index of the innermost symbol that holds these lines."""
        innermost = self._owners[start] if 0 <= start < len(self._owners) else 0
        for index in range(innermost, 0, -1):
            if self.symbols[index].start <= start and end <= self.symbols[index].end:
                return index
        return 0

    @cached_property
    def _bodies(self) -> dict[int, Body]:
        return {}

    @cached_property
    def _holders(self) -> dict[int, int]:
        """For each variable and field, the symbol in whose code it is assigned."""
        found = {}
        for index, code in self.code.items():
            pending = list(code)
            while pending:
                statement = pending.pop()
                found[statement.owner] = index
                if type(statement) is Fork:
                    pending += (inner for arm in statement.arms for inner in arm.code)
        return found

    def holder_of(self, symbol: int) -> int:
        """The symbol in whose code this one's operations stand."""
        return symbol if symbol in self.code else self._holders.get(symbol, symbol)

    def body(self, symbol: int) -> Body:
        """That of a variable or a field is the one around it."""
        code = self.code
        holder = self.holder_of(symbol)
        if holder not in self._bodies:
            self._bodies[holder] = ordered(code.get(holder, ()))
        return self._bodies[holder]

    def operations(self, symbol: int) -> list[Operation]:
        """A symbol's own, with those of its closures, and without those of the symbols inside it."""
        return self.body(symbol).by_owner.get(symbol, [])

    def operations_at(self, line: int) -> list[Operation]:
        return self.body(self.owner_of(line, line)).at(line)

    def guards_at(self, line: int) -> list[Guard]:
        """The branches of its own function that a line stands in, and the exits before it."""
        return self.body(self.owner_of(line, line)).guards_at(line)

    def render(self, node: Expression | None) -> str:
        return render(node, self.dialect)

    def scope(self, name: str) -> Scope:
        """The scope of this name, which is made if it is not there. It is for extractors."""
        found = self.scopes.get(name)
        if found is None:
            found = self.scopes[name] = Scope()
        return found

    def home_of(self, scope: str, name: str) -> str | None:
        """The nearest scope around this one that binds a name. A class's names are not in sight of its methods."""
        start = scope
        while True:
            found = self.scopes.get(scope)
            if found and name in found.names and (scope == start or not found.is_class):
                return scope
            if not scope:
                return None
            scope = scope.rpartition(".")[0]

    def declared(self, kind: str) -> Iterator[Declaration]:
        return (declaration for declaration in self.declarations if declaration.kind == kind)
