"""The expressions and statements that every language is lowered to.

Two expressions are equal when they say the same, whatever their lines, layout, quotes and parentheses. Only an
extractor changes a node. `operations.py` puts statements in the order that they run, and is what analyses read.
"""

from collections.abc import Callable, Iterator
from typing import Any, Final, Literal

from msgspec import Struct
from msgspec.structs import replace

from ethogram_handbook.model.ids import StateKind

NO_USE: Final = -1
_INCIDENTAL: Final = frozenset({"line", "end", "scope", "use", "state", "write", "is_on_the_way", "written"})


class _Node(Struct, array_like=True, omit_defaults=True, gc=False, eq=False):
    def _meaning(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__struct_fields__ if name not in _INCIDENTAL)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Node) and type(other) is type(self) and other._meaning() == self._meaning()

    def __ne__(self, other: object) -> bool:  # the base class's own compares identities
        return not self == other

    def __hash__(self) -> int:
        return hash(self._meaning())


class Name(_Node, tag=1):
    """`facts.home_of(scope, name)` is the scope that binds it. A local variable on its own has no use."""

    name: str
    line: int = 0
    scope: str = ""
    use: int = NO_USE  # its index among the file's uses, which `Links.of_expression` turns into edges
    is_on_the_way: bool = False  # the use is that of a longer chain, as for `a` and `a.b` in `a.b.c`


class Attribute(_Node, tag=2):
    value: "Expression"
    name: str
    line: int = 0
    use: int = NO_USE
    is_on_the_way: bool = False
    joint: Literal[".", "?.", "::"] = "."


class Constant(_Node, tag=3):
    """A whole string, a number, a truth value, or the language's word for nothing."""

    value: str | int | float | bool | None
    line: int = 0
    written: str | None = None  # where the value alone would read differently: `0o644`, `undefined`, `/\d+/`

    def _meaning(self) -> tuple[object, ...]:
        return type(self.value) is bool, self.value


class Template(_Node, tag=4):
    """Text with holes."""

    parts: "tuple[str | Expression, ...]"
    line: int = 0
    formats: tuple[str, ...] = ()  # of each hole, such as `!r` or `:.2f`, if any has one


class Unary(_Node, tag=5):
    """`not`, `-`, `+`, `~`, `await`, `yield`, `yield from`, `typeof`, `void`, `delete`, `&`, `&mut`, `*`, `<-`, `?`.

    `...` spreads items, and `**` entries. The rest are spelled by no language: `each` is an item that a loop takes,
    `inner` what a pattern such as `Some(x)` takes out, `entered` what `with` gives, `raised` holds when one of these
    errors was raised, and `failed` when the operand of `?` is an error.
    """

    operator: str
    operand: "Expression"
    line: int = 0


class Binary(_Node, tag=6):
    """Two or more operands, taken from the left: `and`, `or`, `??`, arithmetic, a slice's `:` or a range's `..`.

    `:=`, `+=` and the like are assignments that have a value, and `<-` sends on a channel. In a pattern, `|` is a
    choice, `as` names a part, and `??` gives a default.
    """

    operator: str
    operands: "tuple[Expression, ...]"
    line: int = 0


class Compare(_Node, tag=7):
    """`==`, `!=`, `<`, `<=`, `>`, `>=`, `in`, `not in`, `is`, `is not` or `instanceof`.

    JavaScript's `===` is `==`, and its `==` is `loosely ==`. `matches` has a pattern on its right, and `each` is a
    loop's variable with what it runs over.
    """

    operator: str
    left: "Expression"
    right: "Expression"
    line: int = 0


class Entry(_Node, tag=8):
    """A keyword argument, or an entry of a `Record`. One with neither a name nor a key is a spread."""

    name: str
    value: "Expression"
    line: int = 0
    use: int = NO_USE  # the write of the key or the field. In a pattern it is the read
    key: "Expression | None" = None  # when it is no plain text


class Call(_Node, tag=9):
    callee: "Expression"
    arguments: "tuple[Expression, ...]" = ()
    line: int = 0  # where the callee's last name stands
    end: int = 0
    use: int = NO_USE
    keywords: tuple[Entry, ...] = ()
    state: int = NO_USE  # the use of the key, variable, flag or attribute that it names, as in `environ.get("HOME")`
    write: int = NO_USE  # the use of what it changes, as in `self.items.append(x)`
    form: Literal["", "new", "macro", "element"] = ""  # a JSX element's one argument is the record of its properties


class Index(_Node, tag=10):
    value: "Expression"
    index: "Expression"
    line: int = 0
    use: int = NO_USE  # of the key or the variable of the environment
    write: int = NO_USE  # of the container, when this is assigned to


class Items(_Node, tag=11):
    kind: Literal["list", "set", "tuple"]
    items: "tuple[Expression, ...]"
    line: int = 0


class Record(_Node, tag=12):
    """A dictionary, an object or a struct."""

    entries: tuple[Entry, ...]
    line: int = 0
    end: int = 0
    of_type: "Expression | None" = None
    use: int = NO_USE  # the call of the type


class Choice(_Node, tag=13):
    test: "Expression"
    then: "Expression"
    otherwise: "Expression"
    line: int = 0


class Clause(_Node, tag=14):
    target: "Expression"
    over: "Expression"
    tests: "tuple[Expression, ...]" = ()


class Comprehension(_Node, tag=15):
    """The element of a dictionary's is a `Record` of one entry."""

    kind: Literal["list", "set", "dict", "generator"]
    element: "Expression"
    clauses: tuple[Clause, ...]
    line: int = 0


class Closure(_Node, tag=16):
    """A function that has no symbol. Its statements are operations of the symbol around it."""

    parameters: tuple[Name, ...]
    code: "tuple[Statement, ...]"
    line: int = 0
    end: int = 0

    @property
    def result(self) -> "Expression | None":
        """What it gives, if that is all that it does."""
        match [one for one in self.code if type(one) is not Assignment or one.how != "parameter"]:
            case [Exit("return" | "fail", value) | Evaluation(value)]:
                return value
        return None

    def _meaning(self) -> tuple[object, ...]:
        return self.parameters, self.result


class Setting(_Node, tag=17):
    """A flag, a key or a variable of the environment that a declaration names, as a struct's tag does."""

    kind: StateKind
    name: str
    line: int = 0
    use: int = NO_USE


class Unlowered(_Node, tag=18):
    """Syntax that has no node of its own. Its value is taken to derive from its operands."""

    text: str
    operands: "tuple[Expression, ...]" = ()
    line: int = 0
    syntax: str = ""  # the grammar's name for it


Expression = (
    Name
    | Attribute
    | Constant
    | Template
    | Unary
    | Binary
    | Compare
    | Call
    | Index
    | Items
    | Record
    | Choice
    | Comprehension
    | Closure
    | Setting
    | Unlowered
)


class _Statement(Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class Assignment(_Statement, tag=1):
    """`how` is `=`, an operator such as `+=`, or one of these.

    A `parameter` has its default as the value, if there is one, and `declare` gives none. `default` is a flag's,
    `fill` gives a `Setting` to its field or parameter, `match` has a case's pattern, and `delete` has no value.
    """

    target: Expression  # it may be a pattern
    value: Expression | None
    start: int
    end: int
    owner: int
    how: str = "="


class Evaluation(_Statement, tag=2):
    value: Expression
    start: int
    end: int
    owner: int
    how: Literal["", "decorator", "defer", "go"] = ""


Leaving = Literal["return", "raise", "panic", "fail", "exit", "break", "continue"]
"""`raise` is also `throw`, `fail` returns an error, and `exit` ends the process."""


class Exit(_Statement, tag=3):
    how: Leaving
    value: Expression | None
    start: int
    end: int
    owner: int
    label: str = ""


class Arm(_Statement):
    """Its test is a condition, a case's pattern, a loop's variable or a handler's errors. `else` has none."""

    kind: Literal["if", "else", "case", "loop", "try", "handler", "finally"]
    test: Expression | None
    code: "tuple[Statement, ...]"
    line: int  # of its head
    end: int
    only_if: Expression | None = None  # a case's further condition
    falls_through: bool = False


class Fork(_Statement, tag=4):
    """`break` leaves a `switch`, and not a `match`. A `do` loop runs once before its test."""

    kind: Literal["if", "match", "switch", "while", "do", "for", "try"]
    arms: tuple[Arm, ...]
    owner: int
    subject: Expression | None = None  # what the cases test, or what `for` runs over
    line: int = 0
    label: str = ""
    step: "tuple[Statement, ...]" = ()  # what runs after each round


Statement = Assignment | Evaluation | Exit | Fork

OMITTED: Final = Constant(None, 0, "")
"""A bound that a slice or a range leaves out."""


def parts(node: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside one, in the order that they are evaluated. A closure has none."""
    match node:
        case Name() | Constant():  # half of all nodes, which would otherwise be tried against every case
            return ()
        case Attribute():
            return (node.value,)
        case Call():
            return (node.callee, *node.arguments, *(keyword.value for keyword in node.keywords))
        case Binary() | Unlowered():
            return node.operands
        case Compare():
            return (node.left, node.right)
        case Unary():
            return (node.operand,)
        case Index():
            return (node.value, node.index)
        case Items():
            return node.items
        case Record():
            return tuple(
                filter(None, (node.of_type, *(one for each in node.entries for one in (each.key, each.value))))
            )
        case Template():
            return tuple(part for part in node.parts if not isinstance(part, str))
        case Choice():
            return (node.test, node.then, node.otherwise)
        case Comprehension():
            return (*(one for each in node.clauses for one in (each.over, each.target, *each.tests)), node.element)
    return ()


def walk(node: Expression | None) -> Iterator[Expression]:
    """An expression and all that are inside it, outer ones first."""
    pending = [node] if node else []
    while pending:
        yield (current := pending.pop())
        pending += reversed(parts(current))


def rewritten(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy in which `change` was applied to each expression, inner ones first. Closures are entered too."""

    def copied(held: Any) -> Any:
        if type(held) is tuple:
            return tuple(map(copied, held))
        if not isinstance(held, _Node | _Statement):
            return held
        copy = replace(held, **{name: copied(getattr(held, name)) for name in held.__struct_fields__})
        return change(copy) if isinstance(copy, Expression) else copy

    result: Expression = copied(node)
    return result


def last_name(node: Expression | None) -> str:
    """`ask` for `self.io.ask`."""
    return node.name if type(node) is Name or type(node) is Attribute else ""


def dotted(node: Expression | None) -> str:
    """`self.io.ask`, with dots in every language. It is empty for anything but a chain of names."""
    names = []
    while type(node) is Attribute:
        names.append(node.name)
        node = node.value
    return ".".join([node.name, *reversed(names)]) if type(node) is Name else ""


def text_of(node: Expression | None) -> str:
    """The string that a constant is, or else an empty one."""
    return node.value if type(node) is Constant and type(node.value) is str else ""


def is_spread(node: Expression) -> bool:
    return type(node) is Unary and node.operator == "..."


def entries_of(node: Expression | None) -> tuple[Entry, ...]:
    """Those of a record, or the keywords of a call."""
    return node.entries if type(node) is Record else node.keywords if type(node) is Call else ()


def by_name(node: Expression | None) -> dict[str, Expression]:
    return {entry.name: entry.value for entry in entries_of(node)}


def how_assigned(node: Expression | None) -> str:
    """`=`, `+=` or the like for an expression that is an assignment, and otherwise nothing."""
    if type(node) is not Binary or not node.operator.endswith("=") or node.operator == "..=":
        return ""
    return node.operator.removeprefix(":")
